"""Writes a campaign as batch scripts: an allocation for each placement, with its runs interleaved.

The scripts need only a shell, and submitting one again resumes it.
"""

import json
import math
import re
import shlex
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ftbench import outputs
from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.errors import UserError
from ftbench.launching.planning import command_of, heap_mb, plan_of
from ftbench.launching.runs import Placement, Run
from ftbench.launching.settings import defaults, fallbacks
from ftbench.launching.setups import launching_of
from ftbench.launching.trial import left_out
from ftbench.site import sbatch
from ftbench.site.parameter_files import parameter_files
from ftbench.units import duration_text
from ftbench.variables import patterns

Cost = Callable[[Run], float]  # in seconds

MARGIN = 1.5  # on expected times, when rounds are shared out among jobs
LIBRARY_MB = 300  # a rank's, beside its arrays
NAS_ARRAYS = 2  # times our own
# `module` is a shell function, which a batch job has only if the shell that submitted it had.
FIND_MODULE = """for file in "${MODULESHOME:-}/init/bash" /etc/profile.d/*{lmod,modules}.sh; do
    command -v module >/dev/null || { [ -r "$file" ] && . "$file"; }
done"""


@dataclass
class Job:
    name: str
    rounds: list[list[Run]]

    @property
    def runs(self) -> list[Run]:
        return [run for one in self.rounds for run in one]


def _limit_seconds(value: object) -> float:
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


def _split(rounds: list[list[Run]], cost: Cost, limit: float) -> list[list[list[Run]]]:
    parts: list[list[list[Run]]] = []
    used = 0.0
    for one in rounds:
        seconds, trials = sum(map(cost, one)), sum(map(cost, trials_for(one)))
        if seconds + trials > limit:
            raise UserError(
                f"one round of {len(one)} launches on {one[0].placement} is expected to take "
                f"{duration_text(seconds + trials)}, and Slurm's time is {duration_text(limit)}; "
                "raise it, or choose fewer variants"
            )
        if not parts or MARGIN * (used + seconds) > limit:
            parts.append([])
            used = trials
        parts[-1].append(one)
        used += seconds
    return parts


def plan_jobs(campaign: Campaign, cost: Cost) -> list[Job]:
    if any(run.link for run in campaign.runs):
        raise UserError("--slurm does not go with a link; run that sweep directly")
    limit = _limit_seconds(campaign.slurm.get("time", "unlimited"))
    groups: dict[Placement, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in campaign.runs:
        groups[run.placement][run.launch].append(run)
    jobs: list[Job] = []
    names: set[str] = set()
    for where, rounds in groups.items():
        name = f"{where.ranks}-ranks" + (f"-{where.nodes}-nodes" if where.nodes else "")
        name += f"-{len(names)}" if name in names else ""
        names.add(name)
        parts = _split(list(rounds.values()), cost, limit)
        jobs += [
            Job(name + f"-part-{number}" * (len(parts) > 1), part)
            for number, part in enumerate(parts, 1)
        ]
    return jobs


def _rank_mb(campaign: Campaign, run: Run) -> int:
    heap = heap_mb(run, campaign.planner) or 0
    if run.benchmark == "net":  # its memory test copies between two private buffers
        return heap + 2 * 256 + LIBRARY_MB
    arrays = plan_of(run, campaign.planner).memory_bytes / 2**20
    is_peer = run.program.transport in ("nas", "fftw-mpi")
    heap = 0 if run.option("scratch") else heap
    return math.ceil(max(heap, arrays * (NAS_ARRAYS if is_peer else 1))) + LIBRARY_MB


def _directives(campaign: Campaign, job: Job) -> list[str]:
    runs = job.runs
    where, threads = runs[0].placement, max(run.threads for run in runs)
    users = sbatch.checked({k: v for k, v in campaign.slurm.items() if k != "modules"})
    nodes = where.nodes or (1 if any(run.program.network == "smp" for run in runs) else None)
    counts = {
        "ntasks": where.ranks,
        "cpus-per-task": threads,
        "nodes": nodes,
        "ntasks-per-node": where.ranks_per_node,
        "threads-per-core": None if where.nodes or "hint" in users else 1,  # one excludes the other
    }
    options: dict[str, str | None] = {"job-name": f"ftbench-{job.name}"}
    options |= {name: str(count) for name, count in counts.items() if count} | {"exclusive": ""}
    if users.get("oversubscribe") is not None:  # likewise
        options["exclusive"] = None
    if not users.keys() & sbatch.MEMORY:
        each = max(_rank_mb(campaign, run) for run in runs)
        if nodes:
            options["mem"] = f"{each * (where.ranks_per_node or where.ranks)}M"
        else:
            options["mem-per-cpu"] = f"{-(-each // threads)}M"
    options |= users
    sbatch.check_room(options, where.ranks, where.nodes)
    return [sbatch.directive(name, text) for name, text in options.items() if text is not None]


def _module_lines(modules: Any) -> list[str]:
    names = modules.replace(",", " ").split() if isinstance(modules, str) else modules
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UserError(f"'modules' takes a list of names, as in [\"openmpi\"], not {modules!r}")
    return [FIND_MODULE, f"module load {shlex.join(names)} || exit 3"] if names else []


def _expected(run: Run) -> str:
    """A pattern for the line that shows that it ran as it should."""
    where = run.placement
    if run.benchmark == "nas":
        return "Verification *= *SUCCESSFUL"
    return f'"ranks": {where.ranks},' + (f'.*"nodes": {where.nodes},' if where.nodes else "")


def _key(run: Run) -> str:
    """Names a transport's files in logs/. The runs that share it share a trial."""
    what = json.dumps([run.program.configuration.name, launching_of(run)]).encode()
    return f"{run.program.name}-{zlib.crc32(what):08x}"


def _setup_line(run: Run) -> str:
    program = run.program
    words = [f"{_key(run)}-{run.benchmark}", str(program.path), launching_of(run)]
    words += patterns(program.transport, program.network)
    words.append("\n".join(map(str, parameter_files(program).values())))
    return f"setup {shlex.join(words + [f'{k}={v}' for k, v in program.variables.items()])}"


def _run_line(campaign: Campaign, run: Run) -> str:
    labels, failure = (
        json.dumps(f)[1:-1] for f in (run.labels, run.whereabouts | {"what": str(run)})
    )
    words = [run.id, _key(run), run.benchmark, _expected(run), labels, failure]
    return f"run {shlex.join(words)} {command_of(run, campaign.planner, campaign.folder, {})}"


def _trial_line(campaign: Campaign, run: Run) -> str:
    choices = "\n".join(
        " ".join(f"{name}={value}" for name, value in (defaults(run) | fallback).items())
        for fallback in fallbacks(run)
    )
    seconds = f"{campaign.trial_seconds(run):.0f}"
    words = [_key(run), seconds, _expected(run), json.dumps(left_out(run)), choices]
    return f"trial {shlex.join(words)} {command_of(run, campaign.planner, None, {})}"


def _script(campaign: Campaign, job: Job) -> str:
    lines = [
        "#!/bin/bash",
        *_directives(campaign, job),
        *_module_lines(campaign.slurm.get("modules", [])),
        f"cd {shlex.quote(str(campaign.folder.absolute()))} || exit 3",
        f"name={job.name}",
        f"limit={campaign.timeout}",
        Path(__file__).with_name("job.sh").read_text().partition("\n")[2],
        *dict.fromkeys(map(_setup_line, job.runs)),
        *(_trial_line(campaign, run) for run in trials_for(job.runs)),
    ]
    for runs in job.rounds:
        lines += ["", f"begin_round {runs[0].launch}"]
        lines += [_run_line(campaign, run) for run in runs]
        lines += ["end_round"]
    return "\n".join([*lines, "end_job", ""])


def write_scripts(campaign: Campaign, jobs: list[Job]) -> list[Path]:
    scripts = {campaign.folder / f"job-{job.name}.sh": _script(campaign, job) for job in jobs}
    for path in scripts:
        outputs.check_replaceable(path, "batch script")
    for path, text in scripts.items():
        outputs.write(path, "batch script", text)
        path.chmod(0o755)
    return list(scripts)
