"""The command that starts a run, with heap, placement and binding set alike under every launcher.

No launcher binds: the programs do, with --bind on. Only a NAS program relies on its launcher.
"""

import os
import shlex
import shutil
from dataclasses import dataclass, field

from ftbench.errors import UserError, unknown
from ftbench.running.programs import uses_open_mpi
from ftbench.running.runs import Run

PLACEHOLDERS = ("ranks", "nodes", "ranks_per_node", "threads", "heap_mb", "program", "arguments")


@dataclass
class Command:
    words: list[str]
    environment: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join(["env", *settings, *self.words] if settings else self.words)


def _first_on_path(*names: str) -> str:
    return next((name for name in names if shutil.which(name)), names[-1])


def _threads(run: Run) -> int:
    return int(run.option("threads", "1"))


def _open_mpi(run: Run, launcher: str, environment: dict[str, str]) -> list[str]:
    where = run.placement
    crowded = where.is_local and where.ranks * _threads(run) > len(os.sched_getaffinity(0))
    binding = "core" if run.benchmark == "nas" and not crowded else "none"
    words = [launcher, "-np", str(where.ranks), "--bind-to", binding]
    if crowded:
        words += ["--oversubscribe"]
        environment["OMPI_MCA_mpi_yield_when_idle"] = "1"
    if where.hosts:
        words += ["--host", ",".join(f"{host}:{where.ranks_per_node}" for host in where.hosts)]
    if not where.is_local:
        words += ["--map-by", f"ppr:{where.ranks_per_node}:node"]
        words += [word for name in environment for word in ("-x", name)]
    if os.geteuid() == 0 or run.link:  # on the link, every user looks like root
        environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return words


def _mpirun(run: Run, environment: dict[str, str]) -> list[str]:
    if uses_open_mpi(run.program.path):
        # Debian names each MPI's launcher; a site's module puts a plain one first on PATH.
        plain = shutil.which("mpirun") or "/usr/bin/"
        name = (
            _first_on_path("mpirun.openmpi", "mpirun")
            if plain.startswith(("/usr/bin/", "/bin/"))
            else "mpirun"
        )
        return _open_mpi(run, name, environment)
    plain = shutil.which("mpiexec") or "/usr/bin/"
    name = (
        _first_on_path("mpiexec.mpich", "mpiexec")
        if plain.startswith(("/usr/bin/", "/bin/"))
        else "mpiexec"
    )
    where = run.placement
    words = [name, "-n", str(where.ranks), "-bind-to", "core" if run.benchmark == "nas" else "none"]
    words += ["-ppn", str(where.ranks_per_node)] if where.ranks_per_node else []
    return words + (["-hosts", ",".join(where.hosts)] if where.hosts else [])


def _srun(run: Run) -> list[str]:
    where = run.placement
    words = ["srun", f"--ntasks={where.ranks}", f"--cpus-per-task={_threads(run)}"]
    words += [f"--cpu-bind={'cores' if run.benchmark == 'nas' else 'none'}", "--kill-on-bad-exit"]
    if where.nodes:
        words += [f"--nodes={where.nodes}", f"--ntasks-per-node={where.ranks_per_node}"]
    return words + ([f"--nodelist={','.join(where.hosts)}"] if where.hosts else [])


def _gasnet_spawning(run: Run, environment: dict[str, str]) -> None:
    """Tells GASNet's and UPC's launchers where to start ranks."""
    where, network = run.placement, run.program.network
    environment["GASNET_HOST_DETECT"] = "hostname"
    if network == "udp" and run.launcher == "srun":
        environment |= {"GASNET_SPAWNFN": "C", "GASNET_CSPAWN_CMD": f"{shlex.join(_srun(run))} %C"}
    elif network == "udp" and where.is_local:
        environment |= {
            "GASNET_SPAWNFN": "L",
            "GASNET_MASTERIP": "127.0.0.1",
            "GASNET_WORKERIP": "127.0.0.0",
        }
    elif network == "mpi":
        launcher, count_flag, _, *rest = _mpirun(run, environment)
        environment["MPIRUN_CMD"] = shlex.join([launcher, count_flag, "%N", *rest, "%C"])
    elif where.hosts:
        hosts = [host for host in where.hosts for _ in range(where.ranks_per_node or 1)]
        environment["GASNET_SSH_SERVERS"] = " ".join(
            hosts[: where.ranks] if network == "udp" else where.hosts
        )


def _native(run: Run, heap_mb: int | None, environment: dict[str, str]) -> list[str]:
    transport, network, where = run.program.transport, run.program.network, run.placement
    if transport == "shmem":
        return _open_mpi(run, "oshrun", environment)
    if transport not in ("upc", "gasnet") or (transport, network) == ("gasnet", "mpi"):
        return _mpirun(run, environment)
    _gasnet_spawning(run, environment)
    size = ["-n", str(where.ranks)] + ([] if where.is_local else ["-N", str(where.nodes)])
    if transport == "upc":
        heap = ["-shared-heap", f"{heap_mb}MB"] if heap_mb else []
        per_node = [] if where.is_local else ["-c", str(where.ranks_per_node)]
        return ["upcrun", "-q", *size, *per_node, *heap]
    if network == "smp":  # this conduit forks by itself
        environment["GASNET_PSHM_NODES"] = str(where.ranks)
        return []
    if network == "udp":
        return ["amudprun", "-np", str(where.ranks)]
    return [f"gasnetrun_{network}", *size]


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
        _threads(run),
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
    run: Run, arguments: list[str], heap_mb: int | None, environment: dict[str, str]
) -> Command:
    environment = dict(environment)
    transport = run.program.transport
    if heap_mb and transport == "shmem":
        environment |= dict.fromkeys(
            ["SHMEM_SYMMETRIC_SIZE", "SHMEM_SYMMETRIC_HEAP_SIZE"], f"{heap_mb}M"
        )
    if heap_mb and transport == "gasnet":
        environment["GASNET_MAX_SEGSIZE"] = f"{heap_mb}MB"
    if heap_mb and transport == "upc" and run.launcher != "native":
        environment["UPC_SHARED_HEAP_SIZE"] = f"{heap_mb}MB"
    if transport == "gasnet":
        environment["GASNET_HOST_DETECT"] = "hostname"
    if run.launcher not in ("native", "srun"):
        return Command(_templated(run, heap_mb, arguments), environment)
    by_srun = run.launcher == "srun" and run.program.network not in ("smp", "udp")
    launcher = _srun(run) if by_srun else _native(run, heap_mb, environment)
    return Command([*launcher, str(run.program.path), *arguments], environment)
