"""Chooses what starts a run's ranks: its library's own launcher, or the scheduler's."""

import os
import shutil

from ftbench.launching.runs import Run
from ftbench.site.libraries import launcher_of, spawner_of
from ftbench.site.schedulers import scheduler

NAMED_LAUNCHERS = ("native", "srun", "flux")
OF_SCHEDULER = {"slurm": "srun", "flux": "flux"}


def is_batch(run: Run) -> bool:
    """A batch script's placement is allocated, but has no hosts yet."""
    return run.placement.allocated and not run.placement.hosts


def scheduler_of(run: Run) -> str | None:
    """The one whose allocation the run is in."""
    if run.placement.cluster:
        return None
    if run.launcher == "flux":
        return "flux"
    return "slurm" if run.launcher == "srun" or is_batch(run) else scheduler()


def starts_by_pmi(run: Run) -> bool:
    """Whether GASNet's ranks get the tool's launcher, rather than the user's PMIRUN_CMD."""
    own = (os.environ | run.program.variables).get("PMIRUN_CMD")
    return spawner_of(run.program) == "pmi" and not own


def _lacks_launcher(run: Run) -> bool:
    program = run.program
    if program.transport == "upc" and not shutil.which("upcrun", path=program.path_variable):
        return True
    is_mpis = program.transport not in ("upc", "gasnet") or spawner_of(program) == "mpi"
    return is_mpis and not launcher_of(program).found


def starter_of(run: Run) -> str:
    """native, srun, flux, or the user's template."""
    alternative = OF_SCHEDULER.get(scheduler_of(run) or "")
    if run.launcher != "native" or not alternative or run.on_loopback:
        return run.launcher
    spawner = spawner_of(run.program)
    if spawner in ("smp", "ssh") or (spawner == "pmi" and not starts_by_pmi(run)):
        return "native"
    if spawner == "udp":
        return "native" if run.placement.is_local else alternative
    # No mpirun can start its daemons through Flux.
    if spawner == "pmi" or (alternative == "flux" and run.placement.allocated):
        return alternative
    stands_in = _lacks_launcher(run) and shutil.which(alternative)
    return alternative if stands_in else "native"
