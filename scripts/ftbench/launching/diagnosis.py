"""Says why a launch broke down, and what to do about a transport that cannot run."""

import os
import re
import signal

from ftbench.launching.runs import Run
from ftbench.launching.starters import NAMED_LAUNCHERS, scheduler_of, starter_of
from ftbench.processes.process import Command, Outcome
from ftbench.site.libraries import ofi_providers, spawner_of

_TELLING = re.compile(r"error|fatal|cannot|unable|failed|not found", re.IGNORECASE)
# The shaped link's counters, and what Open MPI says of every failure, or of a message it has lost.
_IDLE = re.compile(r"Sent \d|Primary job +terminated normally|Per user-direction|.*show_help\.c at")
_BOX = re.compile(r"^-{20,}$.*?^-{20,}$", re.MULTILINE | re.DOTALL)
_WRAP = re.compile(r"(?<=.{50}[^-\n])\n(?=[\w(])")
# In the words of Open MPI, Hydra, Intel MPI, PALS and GASNet.
_SIGNAL = re.compile(
    r"(?:exited on signal |EXIT STRING: .*\(signal |KILLED BY SIGNAL: |died from signal |"
    r"Caught a fatal signal.*: SIG\w+\()(\d{1,2})"
)
_NO_PROVIDER = re.compile(r"No OFI providers found|OFI provider '.*' selected at configure time")
# From this tool, a shell, and GASNet's scripts.
_NO_COMMAND = re.compile(
    r"^cannot start (\S+): No such file|^\S+: (?:line )?\d+: (?:exec: )?(\S+): .*not found$|"
    r"^gasnetrun: exec\((\S+) .*failed: No such file",
    re.MULTILINE,
)
_ADVICE = {
    "rma": "give MPI a one-sided component for this network, as OMPI_MCA_osc does",
    "shmem": "check UCX_TLS and UCX_NET_DEVICES against ucx_info -d",
    "ucx": "check UCX_TLS and UCX_NET_DEVICES against ucx_info -d",
    "ofi": "check FI_PROVIDER against fi_info",
    "ibv": "check that ibv_devinfo shows an active port, and that ulimit -l is unlimited",
    "udp": "set GASNET_MASTERIP to an address of this host that the nodes can reach",
}


def _signal_of(outcome: Outcome) -> signal.Signals | None:
    """Launchers end with 128 plus the signal that killed a rank, or else they say so."""
    status = outcome.status or 0
    said = _SIGNAL.search(outcome.errors + outcome.output)
    number = -status if status < 0 else int(said[1]) if said else status - 128
    return signal.Signals(number) if status and 0 < number <= signal.SIGSYS else None


def _ending(outcome: Outcome) -> str:
    if killer := _signal_of(outcome):
        hint = ", as happens when memory runs out" * (killer == signal.SIGKILL)
        return f"it was killed by signal {killer.value} ({killer.name}){hint}"
    return f"it exited with status {outcome.status}" if outcome.status else "it gave no record"


def _unwrapped(errors: str) -> str:
    """With a line for each sentence of Open MPI's boxes, which break theirs at any word."""

    def sentences(box: re.Match[str]) -> str:
        return re.sub(r"(?<=\.) +(?=[A-Z])", "\n", _WRAP.sub(" ", box[0]))

    return _BOX.sub(sentences, errors)


def _built_for(run: Run) -> str:
    return " or ".join(f"'{name}'" for name in ofi_providers(run.program)) or "its own provider"


def breakdown(run: Run, command: Command, outcome: Outcome) -> str:
    """For a launch that failed, or gave no record."""
    if outcome.has_stalled:
        return f"it had stopped making progress, and was ended after {outcome.seconds:.0f} s"
    if outcome.status is None:
        return "it timed out"
    if _NO_PROVIDER.search(outcome.errors):
        chosen = (os.environ | command.environment).get("FI_PROVIDER")
        return (
            f"libfabric offered no provider that it can use: GASNet was built for {_built_for(run)}"
            f", and FI_PROVIDER is {f'{chosen!r}' if chosen else 'not set'}"
        )
    lines = [line.strip() for line in _unwrapped(outcome.errors).splitlines()]
    lines = [line for line in lines if any(map(str.isalpha, line)) and not _IDLE.match(line)]
    if ours := [line for line in lines if "ftbench: error" in line]:
        # The launcher then kills the other ranks, which is not the cause.
        return f"it exited with status {outcome.status}: {ours[0]}"
    telling = [line for line in [*lines, *outcome.output.splitlines()] if _TELLING.search(line)]
    return ": ".join([_ending(outcome), *(telling or lines)[:1]]).rstrip(".:")


def _certain_remedy(run: Run, outcome: Outcome) -> str | None:
    if _NO_PROVIDER.search(outcome.errors):
        return (
            f"set FI_PROVIDER to {_built_for(run)} if fi_info lists it on the nodes, or else build "
            "GASNet again with --with-ofi-provider set to one that it lists"
        )
    if _signal_of(outcome) == signal.SIGSEGV and "mca_memheap_modex_recv_all" in outcome.errors:
        return (
            "this OpenSHMEM crashes if its ranks' memory is laid out differently; set "
            "OMPI_MCA_orte_fork_agent to 'env MALLOC_ARENA_MAX=1 setarch -R'"
        )
    if missing := _NO_COMMAND.search(outcome.errors):
        return (
            f"put its launcher, {''.join(missing.groups(''))}, on PATH; where only the scheduler "
            "starts ranks, run inside an allocation"
        )
    if _signal_of(outcome) == signal.SIGKILL and "ftbench: error" not in outcome.errors:
        return "check the job's memory limit, and the nodes' free memory"
    return None


def _launching_advice(run: Run) -> str | None:
    starter, spawner = starter_of(run), spawner_of(run.program)
    if starter not in NAMED_LAUNCHERS:
        return "check the launcher template, which must suit this library and place the ranks"
    if starter == "srun" and spawner not in ("smp", "udp"):
        other = ", or launcher to native" * (run.launcher == "srun")
        return f"set SLURM_MPI_TYPE to its library's plugin (srun --mpi=list){other}"
    if starter == "flux" and spawner not in ("smp", "udp"):
        return "check that Flux has a PMI plugin that its library speaks (flux run -o pmi=)"
    if starter == "native" and spawner == "pmi":
        return "check that PMIRUN_CMD, GASNet's command for starting ranks, suits these hosts"
    if starter == "native" and not (
        run.placement.is_local or run.placement.hosts or scheduler_of(run)
    ):
        return "name the nodes with --hostfile, or run inside an allocation"
    if starter == "native" and not (run.placement.is_local or run.placement.cluster):
        return "check that every node lets you in, and sees the programs"
    return None


def remedy(run: Run, outcome: Outcome) -> str:
    if certain := _certain_remedy(run, outcome):
        return certain
    hints = [_ADVICE.get(run.program.network) or _ADVICE.get(run.program.transport)]
    hints += [f"GASNet was built for {_built_for(run)}"] * (run.program.network == "ofi")
    hints.append(_launching_advice(run))
    if outcome.status is None:
        hints.insert(
            0, "if ranks are slow to start here, raise --timeout (a sweep's trial_timeout)"
        )
    return "; ".join(filter(None, hints)) or "run its command by hand, and mend what that reports"
