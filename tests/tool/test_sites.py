"""The commands that make, doctor and compare form at real sites.

The mocks follow srun(1), sbatch(1), sge_pe(5) and flux-run(1); the manuals of Cray OpenSHMEMX and
Platform LSF; the help text of PALS and Argonne's user guides; GASNet's launch scripts; and the
launch scripts that users of PBS and of AWS EFA have published.
"""

import os
import re

import pytest
from support.machine import by_hand
from support.mock_site import (
    HYDRA,
    INTEL,
    OPEN_MPI,
    PALS,
    WITH_CRAY_MPICH,
    WITH_OPEN_MPI,
    with_gasnet,
)
from support.programs import ROOT, run, script

SRUN = "srun --ntasks=8 --cpu-bind=none --kill-on-bad-exit --export=ALL --overlap --whole"
EVEN_SRUN = f"{SRUN} --nodes=2 --ntasks-per-node=4 --nodelist=n1,n2"
PALS_MPIEXEC = "mpiexec -n 8 --cpu-bind none --ppn 4 --hosts n1,n2"
MPIRUN = "mpirun -np 8 --bind-to none --host n1:4,n2:4 --map-by ppr:4:node"
FLUX_RUN = "flux run --ntasks=8 --nodes=2 --exclusive -o exit-on-error"
FOR_PMI = with_gasnet("MPI", "SSH", "PMI", configured="--with-ofi-spawner=pmi", provider="cxi")


def allocate(site, scheduler):
    """Two nodes, each with one slot, as select=2:ncpus=32 and its like give."""
    if scheduler == "slurm":
        site.export(SLURM_JOB_NODELIST="n[1-2]", SLURM_TASKS_PER_NODE="1(x2)")
        site.launcher("srun")
    elif scheduler == "pbs":
        site.export(PBS_NODEFILE=site.file("nodes", "n1\nn2\n"))
    elif scheduler == "lsf":
        site.export(LSB_DJOB_HOSTFILE=site.file("nodes", "n1\nn2\n"), LSB_MCPU_HOSTS="n1 1 n2 1")
    elif scheduler == "grid-engine":
        rows = "n1 1 all.q@n1 UNDEFINED\nn2 1 all.q@n2 UNDEFINED\n"
        site.export(PE_HOSTFILE=site.file("nodes", rows))
    else:  # as often, inside a larger job of Slurm
        site.export(FLUX_URI="local:///nonexistent/local-0", SLURM_JOB_NODELIST="n[1-9]")
        site.launcher("flux", first='[ "$*" = "getattr hostlist" ] && echo "n[1-2]" && exit')


def assert_starts(site, transport, expected):
    assert site.command(transport, "--ranks", 8).launcher == expected
    result = site.tool("doctor", "--ranks", 8, "--transport", transport)
    assert f"{transport}: verified on 8 ranks across 2 nodes" in result.stdout
    assert site.started() == [expected]


@pytest.mark.parametrize(
    ("transport", "library"),
    [
        ("mpi", WITH_CRAY_MPICH),
        ("shmem", "libsma.so.0"),
        ("gasnet-ofi", FOR_PMI),
        ("upc-ofi", FOR_PMI),
    ],
    ids=["mpi", "shmem", "gasnet", "upc"],
)
@pytest.mark.parametrize(
    ("scheduler", "expected"),
    [("slurm", EVEN_SRUN), ("pbs", PALS_MPIEXEC), ("flux", FLUX_RUN)],
    ids=["slurm", "pals", "flux"],
)
def test_cray_ex(site, transport, library, scheduler, expected):
    site.program(transport, library)
    allocate(site, scheduler)
    if scheduler == "pbs":
        site.launcher("mpiexec", PALS)
    assert_starts(site, transport, expected)
    variables = site.command(transport, "--ranks", 8).variables
    assert variables.get("GASNET_OFI_SPAWNER") == ("pmi" if library == FOR_PMI else None)
    assert ("UPC_SHARED_HEAP_SIZE" in variables) == (transport == "upc-ofi")


def test_cray_program_is_not_given_to_another_mpis_launcher(site):
    site.program("mpi", WITH_CRAY_MPICH)
    site.launcher("mpiexec", HYDRA)
    allocate(site, "slurm")
    assert_starts(site, "mpi", EVEN_SRUN)


def test_srun_that_stands_in_tries_its_plugins(site):
    allocate(site, "slurm")
    site.launcher("srun", first='[ "$SLURM_MPI_TYPE" = pmi2 ] || exit 1')
    assert "needs SLURM_MPI_TYPE=pmi2" in site.tool("doctor", "--ranks", 8).stdout


def test_login_node_submits_no_job_by_itself(site):
    site.program("mpi", WITH_CRAY_MPICH)
    site.launcher("srun")
    assert "run inside an allocation" in site.tool("doctor").stdout
    assert not (site.folder / "started").exists()


@pytest.mark.parametrize("scheduler", ["slurm", "pbs", "lsf", "grid-engine"])
@pytest.mark.parametrize(
    ("library", "version", "expected"),
    [
        (WITH_OPEN_MPI, OPEN_MPI, f"{MPIRUN}:oversubscribe"),
        ("", HYDRA, "mpiexec -n 8 -bind-to none -ppn 4 -hosts n1,n2"),
        ("", INTEL, "mpiexec -n 8 -ppn 4 -hosts n1,n2"),
    ],
    ids=["open-mpi", "mvapich", "intel"],
)
def test_infiniband_with_fewer_slots_than_ranks(site, scheduler, library, version, expected):
    site.program("mpi", library)
    site.launcher(expected.split()[0], version)
    allocate(site, scheduler)
    assert_starts(site, "mpi", expected)


@pytest.mark.slow
@pytest.mark.parametrize("slots", [(1, 1), (1, 3)], ids=str)
def test_real_open_mpi_in_an_allocation_of_grid_engine(build, tmp_path, slots):
    """Open MPI reads these variables itself, and then holds the launch to their slots."""
    rows = (f"node{n} {count} all.q@node{n} UNDEFINED\n" for n, count in enumerate(slots, 1))
    (tmp_path / "nodes").write_text("".join(rows))
    env = {"SGE_ROOT": str(tmp_path), "ARC": "lx-amd64", "JOB_ID": "7"}
    env |= {"PE_HOSTFILE": str(tmp_path / "nodes"), "OMPI_MCA_plm_rsh_disable_qrsh": "1"}
    env |= {"OMPI_MCA_mpi_yield_when_idle": "1"}
    (tmp_path / "ft-mpi").symlink_to(build.program("ft-mpi").path)
    doctor = [build.folder / "bin/ftbench", "doctor", "--ranks", 4, "--bin", tmp_path]
    result = by_hand(build, "env", *(f"{name}={value}" for name, value in env.items()), *doctor)
    assert "verified on 4 ranks across 2 nodes" in result.stdout


def test_one_node_with_one_slot(site):
    site.export(PBS_NODEFILE=site.file("nodes", os.uname().nodename))
    assert site.command("mpi").launcher == "mpirun -np 2 --bind-to none --oversubscribe"


def test_upc_on_infiniband_under_lsf(site):
    site.program("upc-ibv", f"{WITH_OPEN_MPI} {with_gasnet('MPI', 'SSH')}")
    site.launcher("mpirun", OPEN_MPI)
    allocate(site, "lsf")
    command = site.command("upc-ibv", "--ranks", 8)
    assert command.launcher.startswith("upcrun -q -n 8 -shared-heap")
    assert "-np %N --bind-to none --host n1:4,n2:4" in command.variables["MPIRUN_CMD"]
    assert command.variables["LSB_MCPU_HOSTS"] == "n1 4 n2 4"


def test_aws_efa(site):
    site.launcher("mpirun", OPEN_MPI)
    site.export(FI_PROVIDER="efa", FI_EFA_USE_DEVICE_RDMA=1, RDMAV_FORK_SAFE=1)
    options = ("--ranks", 8, "--hostfile", site.file("hosts", "192.0.2.1\n192.0.2.2\n"))
    passed = " ".join(site.command("mpi", *options).arguments)
    assert "-x FI_EFA_USE_DEVICE_RDMA -x FI_PROVIDER " in passed
    assert "-x RDMAV_FORK_SAFE" in passed
    assert site.tool("doctor", *options).returncode == 0
    assert site.started() == [MPIRUN.replace("n1:4,n2:4", "192.0.2.1:4,192.0.2.2:4")]


def test_flux_starts_every_library(site):
    site.program("gasnet-udp")
    site.launcher("mpirun", "mpirun (Open MPI) 5.0.7")
    allocate(site, "flux")
    assert_starts(site, "mpi", f"{FLUX_RUN} -o pmi=pmix")
    spawning = site.command("gasnet-udp", "--ranks", 8).variables
    assert spawning["GASNET_CSPAWN_CMD"] == f"{FLUX_RUN} %C"
    assert spawning["GASNET_WORKER_RANK"] == "FLUX_TASK_RANK"
    options = ("--ranks", 5, "--ranks-per-node", 4, "--configuration", "a -- --label-io")
    uneven = site.command("mpi", *options).launcher
    assert uneven.startswith("flux run --label-io --ntasks=5 --nodes=2")
    assert "--taskmap=manual:[[0,1,4,1],[1,1,1,1]]" in uneven


def test_flux_that_does_not_answer_is_named(site):
    site.export(FLUX_URI="local:///nonexistent/local-0")
    assert "FLUX_URI is set, but 'flux getattr hostlist' failed" in site.dry_run("mpi").stderr


@pytest.mark.parametrize(
    ("version", "options", "expected"),
    [
        (OPEN_MPI, [], "-np 8 --bind-to none --host n1:2,n2:6 --map-by slot:oversubscribe"),
        (HYDRA, [], "-n 8 -bind-to none -hosts n1:2,n2:6"),
        (INTEL, [], "-n 8 -ppn 1 -hosts n1,n1" + ",n2" * 6),
        (HYDRA, ["--launcher", "srun"], "--distribution=arbitrary --nodelist=n1,n1" + ",n2" * 6),
    ],
)
def test_uneven_slots_reach_the_launcher(site, version, options, expected):
    site.launcher("mpirun", version)
    site.export(SLURM_JOB_NODELIST="n[1-2]", SLURM_TASKS_PER_NODE="2,6")
    assert site.command("mpi", "--ranks", 8, *options).launcher.endswith(expected)


def test_launcher_that_cannot_follow_uneven_slots_is_refused(site):
    site.launcher("mpiexec", PALS)
    site.export(PBS_NODEFILE=site.file("nodes", "n1\nn2\nn2\nn2\n"))
    assert "n1:1,n2:3, but the mpiexec of PALS takes" in site.dry_run("mpi", "--ranks", 4).stderr


@pytest.mark.parametrize(
    ("library", "variables", "spawner", "start"),
    [
        (with_gasnet("MPI", "SSH", "PMI"), {}, None, "mpirun -np 8"),
        (with_gasnet("SSH", "PMI"), {}, "ssh", "gasnetrun_ofi -n 8 -N 2"),
        (with_gasnet("MPI", "SSH", configured="--with-ofi-spawner=ssh"), {}, "ssh", "gasnetrun"),
        (with_gasnet("MPI", "PMI", configured="--with-ibv-spawner=pmi"), {}, None, "mpirun"),
        (FOR_PMI, {}, "pmi", "srun"),
        (FOR_PMI, {"PMIRUN_CMD": "srun -K0 -n %N %C"}, "pmi", "gasnetrun_ofi -n 8 -N 2"),
        (FOR_PMI, {"GASNET_OFI_SPAWNER": "mpi"}, None, "mpirun"),
    ],
    ids=range(7),
)
def test_gasnets_configured_spawner_stands(site, library, variables, spawner, start):
    site.program("gasnet-ofi", f"{WITH_OPEN_MPI} {library}")
    site.launcher("mpirun", OPEN_MPI)
    allocate(site, "slurm")
    site.export(**variables)
    command = site.command("gasnet-ofi", "--ranks", 8)
    assert command.launcher.startswith(start)
    assert command.variables.get("GASNET_OFI_SPAWNER") == spawner


def test_spawner_that_only_gasnetrun_shows(site):
    site.program("gasnet-ofi", with_gasnet("MPI", "SSH", "PMI"))
    script(site.path / "gasnetrun_ofi", 'GASNET_OFI_SPAWNER="${GASNET_OFI_SPAWNER:-pmi}"')
    assert site.command("gasnet-ofi").variables["GASNET_OFI_SPAWNER"] == "pmi"


def test_libraries_do_not_pin_ranks_unless_the_user_says_so(site):
    site.program("rma")
    names = ("HFI_NO_CPUAFFINITY", "PSM3_NO_CPUAFFINITY", "MV2_ENABLE_AFFINITY")
    variables = site.command("rma").variables
    assert [variables[name] for name in (*names, "MVP_ENABLE_AFFINITY")] == ["1", "1", "0", "0"]
    site.export(MV2_ENABLE_AFFINITY=1)
    assert "MV2_ENABLE_AFFINITY" not in site.command("rma").variables


@pytest.mark.parametrize("allocated", [False, True])
def test_device_variables_reach_other_nodes_but_not_a_schedulers_list(site, allocated):
    for name in ("gasnet-udp", "gasnet-ibv", "upc-ibv"):
        site.program(name, with_gasnet("SSH"))
    users = {"CUDA_CACHE_PATH", "OCL_ICD_VENDORS", "CUDA_VISIBLE_DEVICES"}
    site.export(**dict.fromkeys(users, 1))
    hosts = site.file("hosts", "n1\nn2\n")
    site.export(**{"PBS_NODEFILE" if allocated else "UNUSED": hosts})
    expected = users - {"CUDA_VISIBLE_DEVICES"} if allocated else users
    for transport in ("mpi", "gasnet-udp", "gasnet-ibv"):
        command = site.dry_run(transport, "--hostfile", hosts).stdout
        assert {name for name in users if name in command} == expected, transport
    patterns = site.command("upc-ibv", "--hostfile", hosts).variables["UPC_ENVPREFIX"]
    assert {name for name in users if re.match(patterns.replace(",", "|"), name)} == expected


def test_make_on_cray_ex_uses_cc_and_the_fftw_module(tmp_path):
    """This cc accepts every program, as Cray's does once the modules are loaded."""
    script(tmp_path / "cc", "exit 0")
    for folder in ("include", "lib"):
        (tmp_path / folder).mkdir()
    (tmp_path / "include/fftw3.h").touch()
    modules = {"CRAYPE_VERSION": "2.7.33", "PE_ENV": "GNU", "FFTW_ROOT": str(tmp_path)}
    modules["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    settings = [f"BUILD={tmp_path}/build", "UPCC=false", "GASNET=/nonexistent", "OPENCL=no"]
    unset = ["env", "-u", "MPICC", "-u", "OSHCC", "-u", "FFTW", "-u", "CC"]
    make = [*unset, "make", "-C", ROOT, "--dry-run", "V=1", *settings, "mpi", "shmem"]
    commands = run(make, modules).stdout
    assert re.search(rf"^cc .* -I{tmp_path}/include .*common/engine/fftw.c", commands, re.M)
    for program in ("ft-mpi", "ft-rma", "ft-shmem"):
        assert re.search(rf"^cc .*/bin/{program} .* -L{tmp_path}/lib .*-lfftw3 ", commands, re.M)
