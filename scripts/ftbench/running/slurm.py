"""Writes a campaign as batch scripts: one allocation for each placement, with its runs interleaved.

The scripts need only a shell, and submitting one again resumes it.
"""

import re
import shlex
from collections import defaultdict
from pathlib import Path

from ftbench.errors import UserError
from ftbench.running.campaign import Campaign
from ftbench.running.launchers import Command
from ftbench.running.runs import Placement, Run

_FUNCTION = r"""
mkdir -p logs
failed=0
run() {
    id=$1
    shift
    [ -e "logs/$id.done" ] && return
    timeout --kill-after=10 "$limit" "$@" >"logs/$id.log" 2>&1 </dev/null
    status=$?
    if [ "$status" -le 1 ]; then
        sed -n "s/^[^{]*{\"format\"/{\"run\": \"$id\", \"format\"/p" "logs/$id.log" >>"$records"
    fi
    if [ "$status" = 0 ]; then
        touch "logs/$id.done"
    else
        echo "status $status, output in logs/$id.log: $*" >&2
        failed=3
    fi
}
"""


def _directive(name: str, value: str) -> str:
    if (
        not re.fullmatch(r"[a-z][a-z_-]*", name)
        or not value.isprintable()
        or set(value) & set('"\\')
    ):
        raise UserError(
            f"the Slurm option {name!r} = {value!r} has characters that sbatch cannot take"
        )
    flag = f"#SBATCH --{name.replace('_', '-')}"
    return (
        flag
        if value == "True"
        else f"{flag}={value}"
        if re.fullmatch(r"[\w:.,-]+", value)
        else f'{flag}="{value}"'
    )


def _script(campaign: Campaign, name: str, commands: list[tuple[Run, Command]]) -> str:
    where = commands[0][0].placement
    threads = max(int(run.option("threads", "1")) for run, _ in commands)
    needs_one_node = any(run.program.network == "smp" for run, _ in commands)
    options = {
        "job_name": f"ftbench-{name}",
        "ntasks": where.ranks,
        "cpus_per_task": threads,
        "nodes": where.nodes or (needs_one_node and 1),
        "ntasks_per_node": where.ranks_per_node or False,
        "exclusive": True,
    } | campaign.slurm
    lines = ["#!/bin/sh"]
    lines += [
        _directive(key, str(value)) for key, value in options.items() if str(value) != "False"
    ]
    lines += [
        f"cd {shlex.quote(str(campaign.folder.absolute()))} || exit 3",
        f"records=records-{name}.jsonl",
        f"limit={campaign.timeout}",
        _FUNCTION,
    ]
    lines += [f"run {run.id} {command}" for run, command in commands]
    return "\n".join([*lines, 'exit "$failed"', ""])


def write_scripts(campaign: Campaign) -> list[Path]:
    if any(run.link for run in campaign.runs):
        raise UserError("--slurm does not go with a link; run that sweep directly")
    groups: dict[Placement, list[tuple[Run, Command]]] = defaultdict(list)
    for run, command in campaign.commands():
        groups[run.placement].append((run, command))
    scripts: dict[str, str] = {}
    for where, commands in groups.items():
        name = f"{where.ranks}-ranks" + (f"-{where.nodes}-nodes" if where.nodes else "")
        name += f"-{len(scripts)}" if name in scripts else ""
        scripts[name] = _script(campaign, name, commands)
    campaign.folder.mkdir(parents=True, exist_ok=True)
    paths = [campaign.folder / f"job-{name}.sh" for name in scripts]
    for path, text in zip(paths, scripts.values(), strict=True):
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        path.chmod(0o755)
    return paths
