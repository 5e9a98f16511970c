"""How each maker's mpirun, and each scheduler's own launcher, is told where the ranks go.

No launcher binds: the programs do, with --bind on. Only others' programs rely on their launcher.
"""

import os

from ftbench.errors import UserError
from ftbench.launching.runs import Placement, Run
from ftbench.launching.settings import Settings, forwarded, unless_set
from ftbench.launching.starters import scheduler_of
from ftbench.site.libraries import launcher_of


def is_crowded(run: Run) -> bool:
    """Whether this machine's CPUs are too few for a run that stays on it."""
    where = run.placement
    here = where.is_local or bool(where.cluster)
    return here and where.ranks * run.threads > len(os.sched_getaffinity(0))


def _counted_hosts(where: Placement) -> str:
    counts = where.uneven or [where.ranks_per_node] * len(where.hosts)
    return ",".join(f"{host}:{count}" for host, count in zip(where.hosts, counts, strict=True))


def _open_mpi_flags(run: Run, binding: str, environment: Settings) -> list[str]:
    where, allocated = run.placement, bool(scheduler_of(run))
    words = ["--bind-to", binding]
    if is_crowded(run):
        environment["OMPI_MCA_mpi_yield_when_idle"] = "1"
    if where.hosts:
        words += ["--host", _counted_hosts(where)]
    # An allocation counts tasks, and often fewer than its nodes have cores.
    if where.is_local:
        words += ["--oversubscribe"] * (is_crowded(run) or allocated)
    else:
        mapping = "slot" if where.uneven else f"ppr:{where.ranks_per_node}:node"
        words += ["--map-by", mapping + ":oversubscribe" * allocated]
        # It passes its own on by itself.
        names = [name for name in forwarded(run, environment) if not name.startswith("OMPI_")]
        words += [word for name in names for word in ("-x", name)]
    if allocated and not is_crowded(run):
        environment |= unless_set({"OMPI_MCA_mpi_yield_when_idle": "0"})
    if os.geteuid() == 0 or run.link or where.cluster:  # in a namespace, every user looks like root
        environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return words


def _require_even(where: Placement, launcher: str) -> None:
    if where.uneven:
        raise UserError(
            f"the hosts' slots ask for {_counted_hosts(where)}, but {launcher} takes one count "
            "for all nodes; give --ranks-per-node"
        )


def _pals_flags(where: Placement, binding: str) -> list[str]:
    _require_even(where, "the mpiexec of PALS")
    words = ["--cpu-bind", binding]
    words += ["--ppn", str(where.ranks_per_node)] if where.ranks_per_node else []
    return words + (["--hosts", ",".join(where.hosts)] if where.hosts else [])


def _hydra_flags(where: Placement, family: str) -> list[str]:
    if where.uneven and family == "intel":  # it passes over counts in -hosts
        return ["-ppn", "1", "-hosts", ",".join(where.hosts_by_rank)]
    if where.uneven:
        return ["-hosts", _counted_hosts(where)]
    words = ["-ppn", str(where.ranks_per_node)] if where.ranks_per_node else []
    return words + (["-hosts", ",".join(where.hosts)] if where.hosts else [])


def mpirun(run: Run, environment: Settings, count: str = "") -> list[str]:
    """Or oshrun. PALS and Hydra, which MPICH and Intel MPI use, pass every variable on."""
    launcher, where = launcher_of(run.program), run.placement
    count = count or str(where.ranks)
    binding = "core" if run.is_bound_by_launcher and not is_crowded(run) else "none"
    if launcher.family == "open-mpi":
        return [launcher.path, "-np", count, *_open_mpi_flags(run, binding, environment)]
    words = [launcher.path, "-n", count]
    if launcher.family == "other":
        return words
    if launcher.family == "pals":
        return words + _pals_flags(where, binding)
    if launcher.family == "intel":
        environment["I_MPI_PIN"] = "0" if binding == "none" else "1"
        environment["I_MPI_JOB_RESPECT_PROCESS_PLACEMENT"] = "0"
    else:
        words += ["-bind-to", binding]
    return words + _hydra_flags(where, launcher.family)


def srun(run: Run) -> list[str]:
    """--cpus-per-task alone would pack the ranks onto hardware threads, two to a core."""
    where = run.placement
    words = ["srun", f"--ntasks={where.ranks}"]
    words += [f"--cpu-bind={'cores' if run.is_bound_by_launcher else 'none'}", "--kill-on-bad-exit"]
    words += ["--export=ALL", "--overlap"]  # this tool may itself be in a step
    if not (where.nodes and where.ranks_per_node):
        return [*words, f"--cpus-per-task={run.threads}", "--threads-per-core=1"]
    words += ["--whole"]
    if where.uneven:
        return [*words, "--distribution=arbitrary", f"--nodelist={','.join(where.hosts_by_rank)}"]
    words += [f"--nodes={where.nodes}"]
    if where.ranks % where.ranks_per_node:
        words += [f"--distribution=plane={where.ranks_per_node}"]
    else:
        words += [f"--ntasks-per-node={where.ranks_per_node}"]
    return words + ([f"--nodelist={','.join(where.hosts)}"] if where.hosts else [])


def flux_run(run: Run) -> list[str]:
    """By default Flux lets each rank use all of the job's cores, which the programs share out."""
    where, launcher = run.placement, launcher_of(run.program)
    _require_even(where, "flux run")
    words = ["flux", "run", f"--ntasks={where.ranks}", f"--nodes={where.nodes or 1}", "--exclusive"]
    words += ["-o", "exit-on-error"]
    words += ["-o", "cpu-affinity=per-task"] * (run.is_bound_by_launcher)
    words += ["-o", "pmi=pmix"] * (launcher.version >= 5)  # Open MPI 5 speaks nothing else
    if len(set(blocks := where.blocks)) > 1:  # Flux would even the nodes out
        last = len(blocks) - 1
        words += [f"--taskmap=manual:[[0,{last},{blocks[0]},1],[{last},1,{blocks[-1]},1]]"]
    named = where.hosts and not where.allocated
    return words + ([f"--requires=host:{','.join(where.hosts)}"] if named else [])
