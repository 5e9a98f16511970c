"""Slurm's batch scripts. Each only starts this tool again, on its job's first node."""

import itertools
import math
import os
import shlex
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ftbench import folders, outputs
from ftbench.campaigns.campaign import Campaign
from ftbench.errors import UserError, warn
from ftbench.launching.planning import heap_mb, plan_of
from ftbench.launching.runs import Run
from ftbench.site import sbatch
from ftbench.wording import clean

KIND, LOG = "batch script", "jobs.log"
LIBRARY_MB = 300  # a rank's, beside its arrays
NAS_ARRAYS = 2  # times our own
# `module` is a shell function, which a batch job has only if the shell that submitted it had.
FIND_MODULE = """for file in "${MODULESHOME:-}/init/bash" /etc/profile.d/*{lmod,modules}.sh; do
    command -v module >/dev/null || { [ -r "$file" ] && . "$file"; }
done"""


def rank_mb(campaign: Campaign, run: Run) -> int:
    heap = heap_mb(run, campaign.planner) or 0
    if run.benchmark == "net":  # its memory test copies between two private buffers
        return heap + 2 * 256 + LIBRARY_MB
    arrays = plan_of(run, campaign.planner).memory_bytes / 2**20
    is_peer = run.program.transport in ("nas", "fftw-mpi")
    heap = 0 if run.option("scratch") else heap
    return math.ceil(max(heap, arrays * (NAS_ARRAYS if is_peer else 1))) + LIBRARY_MB


def _directives(campaign: Campaign, name: str, runs: list[Run], seconds: float) -> list[str]:
    where = max((run.placement for run in runs), key=lambda one: (one.nodes or 0, one.ranks))
    threads = max(run.threads for run in runs)
    users = sbatch.checked({k: v for k, v in campaign.slurm.items() if k != "modules"})
    if seconds < sbatch.limit_seconds(users.get("time") or "unlimited") and "time-min" not in users:
        users["time"] = sbatch.limit_text(seconds)
    nodes = where.nodes or (1 if any(run.program.network == "smp" for run in runs) else None)
    counts = {
        "ntasks": where.ranks,
        "cpus-per-task": threads,
        "nodes": nodes,
        "ntasks-per-node": where.ranks_per_node,
        "threads-per-core": None if where.nodes or "hint" in users else 1,  # one excludes the other
    }
    options: dict[str, str | None] = {"job-name": f"ftbench-{name}"}
    options |= {key: str(count) for key, count in counts.items() if count} | {"exclusive": ""}
    if users.get("oversubscribe") is not None:  # likewise
        options["exclusive"] = None
    if not users.keys() & sbatch.MEMORY:
        each = max(rank_mb(campaign, run) for run in runs)
        if nodes:
            options["mem"] = f"{each * (where.ranks_per_node or where.ranks)}M"
        else:
            options["mem-per-cpu"] = f"{-(-each // threads)}M"
    options |= users
    sbatch.check_room(options, where.ranks, where.nodes)
    return [sbatch.directive(key, text) for key, text in options.items() if text is not None]


def _module_lines(modules: Any) -> list[str]:
    names = modules.replace(",", " ").split() if isinstance(modules, str) else modules
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise UserError(f"'modules' takes a list of names, as in [\"openmpi\"], not {modules!r}")
    return [FIND_MODULE, f"module load {shlex.join(names)} || exit 3"] if names else []


def script_for(
    campaign: Campaign,
    name: str,
    runs: list[Run],
    seconds: float,
    folder: Path,
    words: Sequence[str],
    given: str = "",
) -> str:
    """For a job of so many seconds, which runs the tool in `folder` with those words, and with
    `given` as its standard input."""
    if any(run.link for run in runs):
        raise UserError("--slurm does not go with a link; run that directly")
    programs = os.environ.get("FTBENCH_BIN")
    tool = [sys.executable, str(folders.ENTRY_POINT), *words]
    lines = [
        "#!/bin/bash",
        *_directives(campaign, name, runs, seconds),
        "# ftbench wrote this job. Submit it again, and it goes on from its records.",
        *_module_lines(campaign.slurm.get("modules", [])),
        f"cd {shlex.quote(str(folder.absolute()))} || exit 3",
        *([f"export FTBENCH_BIN={shlex.quote(os.path.abspath(programs))}"] if programs else []),
        f"exec {shlex.join(tool)}" + f" <<<{shlex.quote(given)}" * bool(given),
    ]
    return "\n".join([*lines, ""])


def _keep_earlier(path: Path, text: str) -> None:
    """Users add their account and their modules to a script."""
    if path.exists() and path.read_bytes() != os.fsencode(text):
        copies = (path.with_name(f"{path.name}.{number}") for number in itertools.count(1))
        copy = path.rename(next(one for one in copies if not os.path.lexists(one)))
        warn(f"the earlier {path.name} was different, and is kept as {clean(copy)}")


def write_scripts(scripts: dict[Path, str]) -> None:
    for path in scripts:
        outputs.check_replaceable(path, KIND)
    for path, text in scripts.items():
        _keep_earlier(path, text)
        outputs.write(path, KIND, text)
        mode = path.stat().st_mode
        path.chmod(mode | (mode & 0o444) >> 2)  # whoever may read it may run it


def begin_job(campaign: Campaign, script: str) -> str:
    """Logs it beside the records, which get published and so name no hosts. Returns its id."""
    if not (job := os.environ.get("SLURM_JOB_ID")):  # the ranks would start on a login node
        raise UserError(f"{script} is not inside a Slurm job; submit it with sbatch")
    needed = max(run.placement.nodes or 1 for run in campaign.runs)
    if (got := int(os.environ.get("SLURM_JOB_NUM_NODES", needed))) < needed:
        raise UserError(f"{script} needs {needed} nodes, and its job has {got}; leave them to it")
    nodes = os.environ.get("SLURM_JOB_NODELIST", "none")
    with (campaign.folder / LOG).open("a", errors="surrogateescape") as log:
        print(f"{datetime.now(UTC):%FT%TZ} script={script} job={job} nodes={nodes}", file=log)
    return job
