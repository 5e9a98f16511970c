"""The command that starts a run, with heap, placement and binding set alike under every launcher.

No launcher binds: the programs do, with --bind on. Only a NAS program relies on its launcher.
"""

import os
import shlex

from ftbench.errors import UserError, unknown
from ftbench.running.hosts import slurm_hosts
from ftbench.running.libraries import launcher_of, spawner_of
from ftbench.running.process import Command
from ftbench.running.runs import Run
from ftbench.running.settings import LIBRARY_PREFIXES, Settings, unless_set, users_variables

PLACEHOLDERS = (
    "ranks",
    "nodes",
    "ranks_per_node",
    "hosts",
    "threads",
    "heap_mb",
    "program",
    "arguments",
)


def is_crowded(run: Run) -> bool:
    """Whether this machine's CPUs are too few for a run that stays on it."""
    where = run.placement
    here = where.is_local or bool(where.cluster)
    return here and where.ranks * run.threads > len(os.sched_getaffinity(0))


def _in_slurm(run: Run) -> bool:
    """A batch script's placement is allocated, but has no hosts yet."""
    where = run.placement
    in_batch = where.allocated and not where.hosts
    return not where.cluster and (run.launcher == "srun" or in_batch or bool(slurm_hosts()))


def _forwarded(environment: Settings) -> list[str]:
    return list(dict.fromkeys([*environment, *users_variables()]))


def _open_mpi_flags(run: Run, binding: str, environment: Settings) -> list[str]:
    where = run.placement
    words = ["--bind-to", binding]
    if is_crowded(run):
        environment["OMPI_MCA_mpi_yield_when_idle"] = "1"
    if where.hosts:
        words += ["--host", ",".join(f"{host}:{where.ranks_per_node}" for host in where.hosts)]
    if where.is_local:
        words += ["--oversubscribe"] * (is_crowded(run) or _in_slurm(run))
    else:  # an allocation counts tasks, and often fewer than its nodes have cores
        words += [
            "--map-by",
            f"ppr:{where.ranks_per_node}:node" + ":oversubscribe" * _in_slurm(run),
        ]
        # It passes its own on by itself.
        names = [name for name in _forwarded(environment) if not name.startswith("OMPI_")]
        words += [word for name in names for word in ("-x", name)]
    if _in_slurm(run) and not is_crowded(run):
        environment |= unless_set({"OMPI_MCA_mpi_yield_when_idle": "0"})
    if os.geteuid() == 0 or run.link or where.cluster:  # in a namespace, every user looks like root
        environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return words


def _mpirun(run: Run, environment: Settings, count: str = "") -> list[str]:
    """mpirun or oshrun. Hydra, which MPICH and Intel MPI use, passes every variable on."""
    launcher, where = launcher_of(run.program), run.placement
    count = count or str(where.ranks)
    binding = "core" if run.benchmark == "nas" and not is_crowded(run) else "none"
    if launcher.family == "open-mpi":
        return [launcher.path, "-np", count, *_open_mpi_flags(run, binding, environment)]
    words = [launcher.path, "-n", count]
    if launcher.family == "other":
        return words
    if launcher.family == "intel":
        environment["I_MPI_PIN"] = "0" if binding == "none" else "1"
        environment["I_MPI_JOB_RESPECT_PROCESS_PLACEMENT"] = "0"
    else:
        words += ["-bind-to", binding]
    words += ["-ppn", str(where.ranks_per_node)] if where.ranks_per_node else []
    return words + (["-hosts", ",".join(where.hosts)] if where.hosts else [])


def _srun(run: Run) -> list[str]:
    """--cpus-per-task alone would pack the ranks onto hardware threads, two to a core."""
    where = run.placement
    words = ["srun", f"--ntasks={where.ranks}"]
    words += [f"--cpu-bind={'cores' if run.benchmark == 'nas' else 'none'}", "--kill-on-bad-exit"]
    words += ["--export=ALL", "--overlap"]  # this tool may itself be in a step
    if not (where.nodes and where.ranks_per_node):
        return [*words, f"--cpus-per-task={run.threads}", "--threads-per-core=1"]
    words += ["--whole", f"--nodes={where.nodes}"]
    if where.ranks % where.ranks_per_node:
        words += [f"--distribution=plane={where.ranks_per_node}"]
    else:
        words += [f"--ntasks-per-node={where.ranks_per_node}"]
    named = where.hosts and not where.allocated
    return words + ([f"--nodelist={','.join(where.hosts)}"] if named else [])


def _spawn_udp(run: Run, environment: Settings) -> None:
    where = run.placement
    if run.launcher == "srun" or (_in_slurm(run) and not where.is_local):
        environment["GASNET_SPAWNFN"] = "C"
        environment["GASNET_CSPAWN_CMD"] = f"{shlex.join(_srun(run))} --mpi=none %C"
        environment["GASNET_WORKER_RANK"] = "SLURM_PROCID"
    elif where.is_local:
        environment["GASNET_SPAWNFN"] = "L"
        environment |= {"GASNET_MASTERIP": "127.0.0.1", "GASNET_WORKERIP": "127.0.0.0"}
    elif where.hosts:
        # GASNet serves its own variables from this host. The rest ride in the ssh command, which
        # passes through a shell inside double quotes.
        values = os.environ | environment
        names = [name for name in _forwarded(environment) if not name.startswith(("GASNET", "UPC"))]
        command = shlex.join(["env", *(f"{name}={values[name]}" for name in names)])
        environment["GASNET_ENV_CMD"] = command.translate({ord(c): f"\\{c}" for c in '\\"$`'})
        environment["GASNET_SPAWNFN"] = "S"
        environment["GASNET_SSH_SERVERS"] = " ".join(where.hosts_by_rank)


def _spawn_by_ssh(run: Run, environment: Settings) -> list[str]:
    """Returns the launcher's flags."""
    where, network = run.placement, run.program.network
    if spawner_of(run.program) == "ssh":
        environment[f"GASNET_{network.upper()}_SPAWNER"] = "ssh"
    if where.hosts:
        environment["GASNET_SSH_SERVERS"] = " ".join(where.hosts)
    return [] if where.is_local else ["-N", str(where.nodes)]


def _upcrun(run: Run, heap_mb: int | None, environment: Settings) -> list[str]:
    network, spawner = run.program.network, spawner_of(run.program)
    words = ["upcrun", "-q", "-n", str(run.placement.ranks)]
    if spawner == "udp":
        _spawn_udp(run, environment)
    elif spawner == "mpi":
        # Left to itself upcrun adds a mapping, which clashes with ours and binds the ranks.
        environment["MPIRUN_CMD"] = " ".join([*_mpirun(run, environment, "%N"), "%C"])
        spawn = f"$(UPCR_HOME)/bin/gasnetrun_{network} -n %N -E %L %C"
        prefix = f"UPC_{network.upper()}_SPAWN"
        environment |= unless_set({f"{prefix}CMD": spawn, f"{prefix}_NODESCMD": spawn})
        if network != "mpi":
            environment[f"GASNET_{network.upper()}_SPAWNER"] = "mpi"
    elif spawner != "smp":
        words += _spawn_by_ssh(run, environment)
        environment |= unless_set(
            {"UPC_ENVPREFIX": ",".join([*LIBRARY_PREFIXES, *run.program.variables])}
        )
    words += ["-polite-sync"] * is_crowded(run)
    return words + (["-shared-heap", f"{heap_mb}MB"] if heap_mb else [])


def _gasnetrun(run: Run, environment: Settings) -> list[str]:
    network, spawner = run.program.network, spawner_of(run.program)
    ranks = str(run.placement.ranks)
    if spawner == "smp":  # this conduit forks by itself
        environment["GASNET_PSHM_NODES"] = ranks
        return []
    if spawner == "udp":
        _spawn_udp(run, environment)
        return ["amudprun", "-np", ranks]
    if spawner == "mpi":
        return _mpirun(run, environment)
    nodes = _spawn_by_ssh(run, environment)
    return [f"gasnetrun_{network}", "-n", ranks, *nodes, "-E", ",".join(_forwarded(environment))]


def _native(run: Run, heap_mb: int | None, environment: Settings) -> list[str]:
    if run.program.transport == "upc":
        return _upcrun(run, heap_mb, environment)
    if run.program.transport == "gasnet":
        return _gasnetrun(run, environment)
    return _mpirun(run, environment)


def check_template(template: str) -> None:
    if template in ("native", "srun"):
        return
    try:
        for word in shlex.split(template):
            word.format(**dict.fromkeys(PLACEHOLDERS, ""))
    except KeyError as error:
        raise UserError(unknown("launcher placeholder", error.args[0], PLACEHOLDERS)) from error
    except (ValueError, IndexError, AttributeError) as error:
        raise UserError(f"the launcher template '{template}' is malformed: {error}") from error
    if "{ranks}" not in template:
        raise UserError(
            f"launcher takes native, srun, or a template with {{ranks}} in it, not '{template}'"
        )


def _templated(run: Run, heap_mb: int | None, arguments: list[str]) -> list[str]:
    """The template is split into words first, so that nothing put into it is read as syntax."""
    where = run.placement
    values = (
        where.ranks,
        where.nodes or 1,
        where.ranks_per_node or where.ranks,
        ",".join(where.hosts) or "localhost",
        run.threads,
        heap_mb or 100,
        run.program.path,
        "",
    )
    template = shlex.split(run.launcher)
    template += [word for word in ("{program}", "{arguments}") if word not in run.launcher]
    filled = dict(zip(PLACEHOLDERS, values, strict=True))
    return [
        part
        for word in template
        for part in (arguments if word == "{arguments}" else [word.format(**filled)])
    ]


def command_for(
    run: Run, arguments: list[str], heap_mb: int | None, environment: Settings
) -> Command:
    environment = environment | run.program.variables
    transport = run.program.transport
    if heap_mb and transport == "shmem":
        environment |= dict.fromkeys(
            ["SHMEM_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE"], f"{heap_mb}M"
        )
    if heap_mb and transport == "gasnet":
        environment["GASNET_MAX_SEGSIZE"] = f"{heap_mb}MB"
    if heap_mb and transport == "upc" and run.launcher != "native":
        environment["UPC_SHARED_HEAP_SIZE"] = f"{heap_mb}MB"
    if transport in ("gasnet", "upc"):  # nodes from one image often share a host id
        environment |= unless_set({"GASNET_HOST_DETECT": "hostname"})
    if run.launcher not in ("native", "srun"):
        words = _templated(run, heap_mb, arguments)
    else:
        by_srun = run.launcher == "srun" and run.program.network not in ("smp", "udp")
        launcher = _srun(run) if by_srun else _native(run, heap_mb, environment)
        words = [*launcher, str(run.program.path), *arguments]
    if words[0] != str(run.program.path):
        words[1:1] = run.program.configuration.launcher_arguments
    return Command(words, environment | run.program.variables)
