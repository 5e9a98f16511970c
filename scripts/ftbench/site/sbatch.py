"""Turns options into #SBATCH lines, and refuses those that sbatch would refuse."""

import math
import re
from typing import Any

from ftbench.errors import UserError, unknown
from ftbench.processes.process import Command, execute
from ftbench.wording import is_one_line

# From sbatch(1) of Slurm 22.05 and later, without those that would run no script.
_FLAGS = """
    consolidate-segments contiguous hold ignore-pbs no-requeue overcommit oversubscribe parsable
    quiet reboot spread-job spread-segments stepmgr use-min-nodes verbose wait
"""
_MAY_TAKE_VALUES = "get-user-env nice no-kill oom-kill-step propagate requeue resv-ports"
_COUNTS = """
    core-spec cores-per-socket cpus-per-gpu cpus-per-task mincpus ntasks ntasks-per-core
    ntasks-per-gpu ntasks-per-node ntasks-per-socket sockets-per-node thread-spec threads-per-core
"""
_SIZES = "mem mem-per-cpu mem-per-gpu tmp"
_TEXTS = """
    account acctg-freq array batch bb bbf begin chdir cluster-constraint clusters comment
    constraint container container-id cpu-freq deadline delay-boot dependency distribution error
    exclude export export-file extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node
    gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep licenses
    mail-type mail-user mcs-label mem-bind mem-update network nodefile nodelist open-mode
    output partition power prefer priority profile qos reservation resources runtime segment signal
    switches time time-min tres-bind tres-per-task uid wait-all-nodes wckey
"""
# What each option takes: a pattern, in which true is empty, and the same in words.
TAKES = {
    name: (pattern, words)
    for names, pattern, words in [
        (_FLAGS, "", "true or false"),
        (_MAY_TAKE_VALUES, ".*", "true, false or a value"),
        ("exclusive", "|user|mcs|topo", "true, false, user, mcs or topo"),
        ("nodes", "[0-9][0-9,:kK-]*", "a whole number or a range"),
        (_COUNTS, "[0-9]+", "a whole number"),
        (_SIZES, "(?i)[0-9]+([KMGT]B?)?", 'a size such as "4G"'),
        (_TEXTS, ".+", "a value"),
    ]
    for name in names.split()
}
MEMORY = ("mem", "mem-per-cpu", "mem-per-gpu")


def _is_a_plugins(name: str) -> bool:
    """A site's plugins add options, which only its own sbatch lists."""
    listed = execute(Command(["sbatch", "--help"]), timeout=30).output
    plugins = listed.partition("Options provided by plugins")[2].partition("Help options")[0]
    return name in re.findall(r"--([a-z][a-z0-9_-]*)", plugins)


def _full_name(key: str) -> str:
    """sbatch also takes any start of a name that fits only one."""
    name = key.replace("_", "-")
    longer = [known for known in TAKES if known.startswith(name)]
    if name in TAKES or len(longer) == 1:
        return name if name in TAKES else longer[0]
    if _is_a_plugins(name):
        return name
    known = [known.replace("-", "_") for known in TAKES]
    raise UserError(f"[slurm] has an {unknown('sbatch option', key, [*known, 'modules'])}")


def checked(table: dict[str, Any]) -> dict[str, str | None]:
    """The user's options by their full names. A flag is empty, and None turns an option off."""
    options: dict[str, str | None] = {}
    for key, value in table.items():
        name = _full_name(key)
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        if isinstance(value, dict) or not is_one_line(text) or set(text) & set('"\\'):
            raise UserError(
                f"the Slurm option {key!r} = {text!r} has characters that sbatch cannot take"
            )
        pattern, words = TAKES.get(name, (".*", "a value"))
        if name in TAKES and re.fullmatch(pattern, ""):
            text = {"yes": "true", "on": "true", "no": "false", "off": "false"}.get(text, text)
        if text.lower() == "false":
            options[name] = None
            continue
        options[name] = given = "" if text.lower() == "true" else text
        if not text or not re.fullmatch(pattern, given):
            raise UserError(f"'{key}' under [slurm] takes {words}, not {value!r}")
    if len(sizes := [name for name in MEMORY if options.get(name)]) > 1:
        raise UserError(f"sbatch takes only one of {' and '.join(sizes)}; keep one under [slurm]")
    return options


def check_room(options: dict[str, str | None], ranks: int, nodes: int | None) -> None:
    """The user's counts replace the script's own, but must leave a job that holds its runs."""
    tasks, job_nodes, each = (
        int(text) if (text := options.get(name) or "").isdecimal() else 0
        for name in ("ntasks", "nodes", "ntasks-per-node")
    )
    flaws = {
        "ntasks": 0 < tasks < ranks,
        "nodes": 0 < tasks < job_nodes or 0 < job_nodes < (nodes or 1),
        "ntasks_per_node": 0 < job_nodes * each < tasks,
    }
    for key, is_wrong in flaws.items():
        if is_wrong:
            raise UserError(
                f"'{key}' under [slurm] does not suit the job of {ranks} rank(s); set ranks, "
                "nodes and ranks_per_node above the first table instead"
            )


def limit_seconds(value: object) -> float:
    """In sbatch's forms."""
    text = str(value).strip().lower()
    if text in ("0", "false", "unlimited", "infinite"):
        return math.inf
    match = re.fullmatch(r"(?:([0-9]{1,9})-)?([0-9]{1,9}(?::[0-9]{1,9}){0,2})", text)
    if not match:
        raise UserError(f"Slurm's time takes minutes, H:MM:SS or D-H:MM:SS, not {value!r}")
    parts = [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if match[1] or len(parts) == 3 else (60, 1)
    return 86400 * int(match[1] or 0) + sum(n * unit for n, unit in zip(parts, units, strict=False))


def limit_text(seconds: float) -> str:
    """Rounded up to minutes."""
    return "{}:{:02}:00".format(*divmod(math.ceil(seconds / 60), 60))


def directive(name: str, text: str) -> str:
    if not text:
        return f"#SBATCH --{name}"
    return f"#SBATCH --{name}=" + (text if re.fullmatch(r"[\w:.,-]+", text) else f'"{text}"')
