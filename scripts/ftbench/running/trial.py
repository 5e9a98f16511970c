"""A tiny run that finds whether a transport works where it is to run, and with which settings."""

from dataclasses import dataclass, replace

from ftbench.records import Record
from ftbench.running.launch import Launch, launch
from ftbench.running.planning import command_of
from ftbench.running.programs import Program
from ftbench.running.runs import Run
from ftbench.running.settings import Settings, defaults, fallbacks, unless_set


def trial_run(run: Run) -> Run:
    """The same for all of a transport's runs at one placement. Every rank sends to every other."""
    side = max(16, run.placement.ranks)
    options = (("grid", f"16x{side}x{side}"), ("iterations", "1"))
    return replace(run, program=run.program.ft, benchmark="ft", options=options, launch=0, roles=())


def trial_timeout(run: Run, timeout: float) -> float:
    return min(timeout, 30 + run.placement.ranks // 8)


def remedy(run: Run) -> str:
    program, where = run.program, run.placement
    if run.launcher == "srun" and program.network not in ("smp", "udp"):
        return "set SLURM_MPI_TYPE to its library's plugin (srun --mpi=list), or launcher to native"
    if run.launcher not in ("native", "srun"):
        return "check the launcher template, which must suit this library and place the ranks"
    advice = {
        "rma": "give MPI a one-sided component for this network, as OMPI_MCA_osc does",
        "shmem": "check UCX_TLS and UCX_NET_DEVICES against ucx_info -d",
        "ucx": "check UCX_TLS and UCX_NET_DEVICES against ucx_info -d",
        "ofi": "check FI_PROVIDER against fi_info",
        "ibv": "check that ibv_devinfo shows an active port, and that ulimit -l is unlimited",
        "udp": "set GASNET_MASTERIP to an address of this host that the nodes can reach",
    }
    hints = [advice.get(program.network) or advice.get(program.transport)]
    hints += ["put its launcher on PATH"]
    if not (where.is_local or where.cluster):
        hints += ["check that every node lets you in, and sees the programs"]
    return "; ".join(filter(None, hints))


@dataclass
class Trial:
    launch: Launch  # the one that worked, or else the first
    settings: Settings
    fallback: Settings  # the part of them without which it did not run

    @property
    def fallback_text(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.fallback.items())


def left_out(run: Run) -> Record:
    """What a failure needs beside its problem, so that a verdict can name the transport."""
    return {"left_out": run.program.name, "remedy": remedy(run)} | run.whereabouts


def try_out(run: Run, planner: Program, timeout: float) -> Trial:
    failed = []
    for fallback in fallbacks(run):
        if unless_set(fallback) != fallback or fallback.keys() & run.program.variables.keys():
            continue
        settings = unless_set(defaults(run)) | fallback
        command = command_of(run, planner, None, settings)
        trial = Trial(launch(run, command, trial_timeout(run, timeout)), settings, fallback)
        if not trial.launch.problem:
            return trial
        failed.append(trial)
    return failed[0]
