"""The command that starts a run, with heap, placement and binding alike under every launcher."""

import os
import shlex
import socket

from ftbench.errors import UserError, unknown
from ftbench.launching.mpiruns import flux_run, is_crowded, mpirun, srun
from ftbench.launching.runs import Run
from ftbench.launching.settings import Settings, forwarded, forwarded_patterns, unless_set, unpinned
from ftbench.launching.starters import NAMED_LAUNCHERS, scheduler_of, starter_of, starts_by_pmi
from ftbench.processes.process import Command
from ftbench.site.libraries import launcher_of, spawner_of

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


def _spawn_udp(run: Run, environment: Settings) -> None:
    where, starter = run.placement, starter_of(run)
    if starter in ("srun", "flux"):
        words = [*srun(run), "--mpi=none"] if starter == "srun" else flux_run(run)
        environment["GASNET_SPAWNFN"] = "C"
        environment["GASNET_CSPAWN_CMD"] = f"{shlex.join(words)} %C"
        environment["GASNET_WORKER_RANK"] = (
            "SLURM_PROCID" if starter == "srun" else "FLUX_TASK_RANK"
        )
    elif where.is_local:
        environment["GASNET_SPAWNFN"] = "L"
        environment |= {"GASNET_MASTERIP": "127.0.0.1", "GASNET_WORKERIP": "127.0.0.0"}
    elif where.hosts:
        # GASNet serves its own variables from this host. The rest ride in the ssh command, which
        # passes through a shell inside double quotes.
        values = os.environ | environment
        names = [n for n in forwarded(run, environment) if not n.startswith(("GASNET", "UPC"))]
        command = shlex.join(["env", *(f"{name}={values[name]}" for name in names)])
        environment["GASNET_ENV_CMD"] = command.translate({ord(c): f"\\{c}" for c in '\\"$`'})
        environment["GASNET_SPAWNFN"] = "S"
        environment["GASNET_SSH_SERVERS"] = " ".join(where.hosts_by_rank)


def _spawn_by_script(run: Run, environment: Settings) -> list[str]:
    """Through ssh, or the site's PMIRUN_CMD. Returns the flags for gasnetrun or upcrun."""
    where, network = run.placement, run.program.network
    if spawner_of(run.program) == "ssh":
        environment[f"GASNET_{network.upper()}_SPAWNER"] = "ssh"
        if where.hosts and len(set(where.blocks)) > 1:  # it would even the nodes out
            environment["GASNET_SSH_KEEPDUP"] = "1"
            environment["GASNET_SSH_SERVERS"] = " ".join(where.hosts_by_rank)
            return []
    if where.hosts:
        environment["GASNET_SSH_SERVERS"] = " ".join(where.hosts)
    return [] if where.is_local else ["-N", str(where.nodes)]


def _lsf_slots(run: Run) -> Settings:
    """gasnetrun takes the first slots of LSF's list, and stops if there are too few."""
    if "LSB_MCPU_HOSTS" not in os.environ or scheduler_of(run) != "lsf":
        return {}
    pairs = zip(run.placement.hosts or [socket.gethostname()], run.placement.blocks, strict=False)
    return {"LSB_MCPU_HOSTS": " ".join(f"{host} {count}" for host, count in pairs)}


def _upcrun(run: Run, heap_mb: int | None, environment: Settings) -> list[str]:
    network, spawner = run.program.network, spawner_of(run.program)
    words = ["upcrun", "-q", "-n", str(run.placement.ranks)]
    if spawner == "udp":
        _spawn_udp(run, environment)
    elif spawner == "mpi":
        # Left to itself upcrun adds a mapping, which clashes with ours and binds the ranks.
        environment["MPIRUN_CMD"] = " ".join([*mpirun(run, environment, "%N"), "%C"])
        spawn = f"$(UPCR_HOME)/bin/gasnetrun_{network} -n %N -E %L %C"
        prefix = f"UPC_{network.upper()}_SPAWN"
        environment |= unless_set({f"{prefix}CMD": spawn, f"{prefix}_NODESCMD": spawn})
        if network != "mpi":
            environment[f"GASNET_{network.upper()}_SPAWNER"] = "mpi"
        environment |= _lsf_slots(run)
    elif spawner != "smp":
        words += _spawn_by_script(run, environment)
        environment |= unless_set(
            {"UPC_ENVPREFIX": ",".join([*forwarded_patterns(run), *run.program.variables])}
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
        return mpirun(run, environment)
    nodes = _spawn_by_script(run, environment)
    names = ",".join(forwarded(run, environment))
    return [f"gasnetrun_{network}", "-n", ranks, *nodes, "-E", names]


def _is_started_directly(run: Run) -> bool:
    """Whether a GASNet or UPC program gets the site's launcher, and no script of its library."""
    if run.program.network in ("smp", "udp"):
        return False
    if starter_of(run) != "native":
        return True
    return starts_by_pmi(run) and launcher_of(run.program).family == "pals"


def _launcher(run: Run, heap_mb: int | None, environment: Settings) -> list[str]:
    transport, starter = run.program.transport, starter_of(run)
    if transport == "upc" and not _is_started_directly(run):
        return _upcrun(run, heap_mb, environment)
    if transport == "gasnet" and not _is_started_directly(run):
        return _gasnetrun(run, environment)
    if starter == "native":
        return mpirun(run, environment)
    return srun(run) if starter == "srun" else flux_run(run)


def check_template(template: str) -> None:
    if template in NAMED_LAUNCHERS:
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
            f"launcher takes native, srun, flux, or a template with {{ranks}}, not '{template}'"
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
    environment = unless_set(unpinned(run)) | environment | run.program.variables
    transport = run.program.transport
    if heap_mb and transport == "shmem":
        environment |= dict.fromkeys(
            ["SHMEM_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE"], f"{heap_mb}M"
        )
    if heap_mb and transport == "gasnet":
        environment["GASNET_MAX_SEGSIZE"] = f"{heap_mb}MB"
    if heap_mb and transport == "upc" and (run.launcher != "native" or _is_started_directly(run)):
        environment["UPC_SHARED_HEAP_SIZE"] = f"{heap_mb}MB"
    if transport in ("gasnet", "upc"):  # nodes from one image often share a host id
        environment |= unless_set({"GASNET_HOST_DETECT": "hostname"})
    if spawner_of(run.program) == "pmi":  # a program that is not told so tries MPI first
        environment[f"GASNET_{run.program.network.upper()}_SPAWNER"] = "pmi"
    if run.launcher in NAMED_LAUNCHERS:
        words = [*_launcher(run, heap_mb, environment), str(run.program.path), *arguments]
    else:
        words = _templated(run, heap_mb, arguments)
    if words[0] != str(run.program.path):
        start = 2 if words[:2] == ["flux", "run"] else 1
        words[start:start] = run.program.configuration.launcher_arguments
    return Command(words, environment | run.program.variables)
