"""Starts the real programs under their real launchers, on this machine's loopback only."""

import functools
import json
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from ftbench.errors import UserError
from ftbench.launching import namespaces

ROOT = Path(__file__).parents[2]
CONDUITS = ["smp", "udp", "mpi"]
ACROSS_NODES = ["mpi", "rma", "shmem"] + [
    f"{t}-{c}" for t in ["gasnet", "upc"] for c in ["udp", "mpi", "ofi", "ucx"]
]
TRANSPORTS = ["mpi", "rma", "shmem"] + [f"{t}-{c}" for t in ["gasnet", "upc"] for c in CONDUITS]

BARE = {"FTBENCH_ALLOW_DISTURBED": "1"}  # the tests run side by side
# Ranks outnumber cores here, so waiting ones must yield.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_mtl": "^ofi,psm,psm2",  # looking for these cards doubles the time of a launch
    "HWLOC_COMPONENTS": "-pci,-opencl,-gl,-linuxio,-x86",  # and for these, by half again
    "HWLOC_PLUGINS_PATH": "/nonexistent",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_NET_DEVICES": "lo",
    "FI_SOCKETS_IFACE": "lo",
    "UCX_LOG_LEVEL": "error",  # its warnings go to standard output
    "GASNET_SPAWNFN": "L",
    "GASNET_MASTERIP": "127.0.0.1",
    "GASNET_WORKERIP": "127.0.0.0",
    "GASNET_HOST_DETECT": "hostname",
    "OMP_WAIT_POLICY": "passive",
    **BARE,
    "ASAN_OPTIONS": "detect_leaks=0",  # MPI libraries leak
}
SOCKETS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "tcp,self",
    "MPIR_CVAR_NOLOCAL": "1",
    "UCX_TLS": "tcp,self",
    "GASNET_SUPERNODE_MAXSIZE": "1",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}


def run_job(command, env=None, **options):
    """A batch script, as if Slurm had started it."""
    return run(command, {"SLURM_JOB_ID": "5"} | (env or {}), **options)


def run(command, env=None, timeout=60, base=ENVIRONMENT, **options):
    """Like subprocess.run, but a hang takes the whole job down with it."""
    unwanted = ("MAKEFLAGS", "MAKELEVEL", "SLURM_", "PBS_", "LSB_", "PE_HOSTFILE", "FLUX_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
    with subprocess.Popen(
        [str(word) for word in command],
        env=environment | base | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
        **options,
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
            pytest.fail(f"hung: {command}\n{process.communicate()}")
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def words_of(text):
    """As if it had not been wrapped."""
    return " ".join(text.split())


def records_of(result, status=0):
    assert result.returncode == status, result.stdout + result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


@functools.cache
def mpirun_beside(mpicc):
    path = Path(shutil.which(mpicc.split()[0]))
    launcher = path.with_name(path.name.replace("mpicc", "mpirun"))
    return launcher if launcher.exists() else "mpirun"


@functools.cache
def device_problem(program, kind):
    errors = run([program, "--test=bus", "--device", kind, "--sizes=8", "--milliseconds=1"]).stderr
    return errors if re.search(r"this build has no|there is no \w+ device", errors) else None


def beside_gasnet(name):
    """Make exports GASNET when it was set on its command line."""
    return Path(os.environ["GASNET"], "bin", name) if os.environ.get("GASNET") else name


def slow(*case):
    """Leaves one case of a test to `make test-full`."""
    return pytest.param(*case, marks=pytest.mark.slow)


def preloading(name, folder):
    """The words that start a program with tests/c/NAME.c in front of its libraries."""
    source, library = ROOT / f"tests/c/{name}.c", folder / f"{name}.so"
    result = run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library, "-ldl"])
    assert result.returncode == 0, result.stderr
    return ["env", f"LD_PRELOAD={library}"]


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@dataclass
class Program:
    path: Path
    transport: str
    mpirun: str

    def launcher(self, ranks):
        conduit = self.path.name.split("-")[-1]
        if self.transport == "upc":
            return ["upcrun", "-q", "-polite-sync", "-n", ranks]
        if self.transport == "gasnet" and conduit == "smp":
            return ["env", f"GASNET_PSHM_NODES={ranks}"]
        if self.transport == "gasnet" and conduit == "udp":
            return [beside_gasnet("amudprun"), "-np", ranks]
        return [
            {"shmem": "oshrun", "gasnet": "mpirun"}.get(self.transport, self.mpirun),
            "-np",
            ranks,
        ]

    def launch(self, ranks, *arguments, fabric="memory", env=None, heap=(), **options):
        """`fabric` is memory, sockets, or mixed: pairs of ranks that share memory."""
        settings = dict(SOCKETS) if fabric == "sockets" else {}
        if fabric == "sockets":
            settings["OMPI_MCA_osc"] = "sm,pt2pt" if "on" in arguments else "pt2pt"
        if fabric == "mixed" and self.path.name.endswith(("-udp", "upc-mpi", "gasnet-mpi")):
            settings["GASNET_SUPERNODE_MAXSIZE"] = "2"
        elif fabric == "mixed" and self.path.name.startswith("ft"):
            arguments += ("--node-size", 2)
        command = [*self.launcher(ranks), *heap, self.path, *arguments]
        return run(command, settings | (env or {}), **options)

    def record(self, ranks, *arguments, status=0, **options):
        (record,) = records_of(self.launch(ranks, *arguments, "--json", "-", **options), status)
        return record

    def alone(self, *arguments, **options):
        return run([self.path, *arguments], **options)


@dataclass
class Build:
    folder: Path
    mpicc: str
    required: list

    def missing(self, toolchain, reason):
        (pytest.fail if toolchain in self.required else pytest.skip)(f"{toolchain}: {reason}")

    def needs(self, kind):
        """`kind` is link or cluster."""
        try:
            namespaces.check_available(kind)
        except UserError as error:
            self.missing("namespaces", str(error))

    def in_private_mounts(self, setup, command, **options):
        if run(["unshare", "-rm", "true"]).returncode:
            self.missing("namespaces", "unshare -rm is forbidden")
        words = ["unshare", "-rm", "sh", "-c", f'{setup} && exec "$@"', "sh", *command]
        return run(words, **options)

    def needs_device(self, kind):
        """Any other failure of a device is a test's failure."""
        if problem := device_problem(self.program("net-mpi").path, kind):
            self.missing(kind, problem)

    def drop_in(self):
        path = self.folder / "lib/libftbench-fftw3-mpi.so"
        if not (path.exists() and (self.folder / "bin/ft-fftw-mpi").exists()):
            self.missing("drop-in", "it was not built, or FFTW's MPI library was not found")
        return path

    def compile_on_fftw(self, source, program, *flags, compiler=None):
        self.drop_in()
        words = [*(compiler or self.mpicc).split(), source, "-o", program, *flags]
        result = run([*words, "-lfftw3_mpi", "-lfftw3", "-lm"], cwd=program.parent)
        assert result.returncode == 0, result.stderr
        return program

    def program(self, name, flavour=None, folder="bin"):
        """`name` is ft-mpi, say. A flavour is another build of it: mpich or sanitized."""
        path = self.folder / (flavour or "") / folder / name
        transport = name.split("-")[1].replace("fftw", "fftw-mpi")
        if not path.exists():
            self.missing(
                flavour or {"rma": "mpi"}.get(transport, transport), f"{name} was not built"
            )
        return Program(
            path, transport, mpirun_beside("mpicc.mpich" if flavour == "mpich" else self.mpicc)
        )


# Each new size has its kernels compiled.
PATIENCE = {"timeout": 600}


def plan(build, *arguments):
    (record,) = records_of(build.program("ft-mpi").alone("--plan", "--json", "-", *arguments))
    return record
