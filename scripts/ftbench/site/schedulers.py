"""The scheduler's allocation that this tool runs in, and its hosts."""

import math
import os
import re
from dataclasses import replace
from pathlib import Path

from ftbench.errors import RUNTIME, UserError
from ftbench.processes.process import Command, execute
from ftbench.site import sbatch
from ftbench.site.hosts import LARGEST_FILE, MOST_HOSTS, Host, parse_counted, parse_names
from ftbench.textfiles import read_text

# Flux comes first, since it often runs inside another scheduler's job.
VARIABLES = {
    "FLUX_URI": "flux",
    "SLURM_JOB_NODELIST": "slurm",
    "SLURM_NODELIST": "slurm",
    "PBS_NODEFILE": "pbs",
    "PE_HOSTFILE": "grid-engine",
    "LSB_DJOB_HOSTFILE": "lsf",
    "LSB_MCPU_HOSTS": "lsf",
}


def _variable() -> str | None:
    return next((name for name in VARIABLES if os.environ.get(name)), None)


def scheduler() -> str | None:
    name = _variable()
    return VARIABLES[name] if name else None


def _slurm_counts(name: str, nodes: int) -> list[int] | None:
    """From the form 4(x2),1. Inside a job step, the tasks may be those of fewer nodes."""
    counts: list[int] = []
    for part in os.environ.get(name, "").split(","):
        match = re.fullmatch(r"([1-9][0-9]{0,8})(?:\(x([0-9]{1,9})\))?", part)
        if not match or len(counts) + int(match[2] or 1) > MOST_HOSTS:
            return None
        counts += [int(match[1])] * int(match[2] or 1)
    return counts if len(counts) == nodes else None


def _slurm_hosts(name: str) -> tuple[Host, ...]:
    hosts = parse_names(os.environ[name], name)
    cpus = _slurm_counts("SLURM_JOB_CPUS_PER_NODE", len(hosts))
    tasks = _slurm_counts("SLURM_TASKS_PER_NODE", len(hosts)) or cpus
    return tuple(
        replace(host, slots=tasks[n] if tasks else None, cpus=cpus[n] if cpus else None)
        for n, host in enumerate(hosts)
    )


def _flux_hosts() -> tuple[Host, ...]:
    command = Command(["flux", "getattr", "hostlist"])
    outcome = execute(command, timeout=60)
    if outcome.status != 0:
        cause = outcome.errors.strip() or "no answer"
        raise UserError(f"FLUX_URI is set, but '{command}' failed: {cause}", RUNTIME)
    return tuple(Host(host.name) for host in parse_names(outcome.output, str(command)))


def _file_hosts(name: str) -> tuple[Host, ...]:
    origin = f"{name} ({os.environ[name]})"
    try:
        text = read_text(Path(os.environ[name]), LARGEST_FILE)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
    if name != "PE_HOSTFILE":
        return parse_names(text, origin)
    rows = filter(None, map(str.split, text.splitlines()))  # host, slots, queue and binding
    return parse_counted(((row[0], row[1] if row[1:] else None) for row in rows), origin)


def allocated_hosts() -> tuple[Host, ...]:
    name = _variable()
    if not name:
        return ()
    if name == "LSB_MCPU_HOSTS":
        words = os.environ[name].split()
        return parse_counted(zip(words[::2], words[1::2], strict=False), name)
    if name == "FLUX_URI":
        return _flux_hosts()
    return _slurm_hosts(name) if VARIABLES[name] == "slurm" else _file_hosts(name)


def seconds_left() -> float:
    """In this Slurm job, whose limit may not be the one that its script asked for."""
    if job := os.environ.get("SLURM_JOB_ID"):
        words = ["squeue", "--noheader", f"--jobs={job}", "--format=%L"]
        answer = execute(Command(words), timeout=60).output.strip()
        if re.fullmatch(r"([0-9]+-)?[0-9]+(:[0-9]+){1,2}", answer):
            return sbatch.limit_seconds(answer)
    return math.inf


def has_launch_node(hosts: tuple[Host, ...]) -> bool:
    """Some LSF sites run the job's script on a shared node, which they list first with one slot."""
    slots = [host.slots or 1 for host in hosts]
    return scheduler() == "lsf" and slots[0] == 1 < min(slots[1:], default=1)
