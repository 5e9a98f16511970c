"""CPUs, threads and limits of memory, as the ranks really find them."""

import os
import re

import pytest
from support.machine import in_namespace
from support.programs import records_of, run

SMALL = ("--grid", "16x8x8")
LARGE = ("--grid", "512x256x256", "--iterations", 1)
CPUS = sorted(os.sched_getaffinity(0))
two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


@two_cpus
@pytest.mark.parametrize(
    "env", [{}, {"OMP_PLACES": "cores"}, {"OMP_PROC_BIND": "true"}], ids=lambda env: str(*env)
)
def test_each_rank_gets_its_own_cpus(build, env):
    seen = build.program("ft-mpi").record(2, *SMALL, "--bind", "on", env=env)["environment"]
    assert seen["binding"] == "own CPUs"
    assert seen["oversubscribed"] is False


@two_cpus
@pytest.mark.parametrize(("bind", "count"), [("on", 1), ("off", 2)])
def test_kernel_sees_the_binding(build, bind, count):
    program = build.program("ft-mpi", folder="test")
    pair = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    result = program.launch(2, *SMALL, "--bind", bind, heap=pair, env={"FAULT": "tell"})
    (allowed,) = set(re.findall(r"on CPUs (\S+)", result.stderr))
    assert re.split("[-,]", allowed) == [str(cpu) for cpu in CPUS[2 - count : 2]]


@two_cpus
def test_ranks_with_equal_masks_share_them_out(build):
    """A third rank has another mask, as on a second socket. Rank 0's CPUs are recorded."""
    program = build.program("ft-mpi")
    words = [program.path, *SMALL, "--bind", "on", "--json", "-"]
    pair, other = (["taskset", "-c", ",".join(map(str, CPUS[:n])), *words] for n in (2, 1))
    (record,) = records_of(run([*program.launcher(2), *pair, ":", "-np", 1, *other]))
    assert record["environment"]["cpus_per_rank"] == 1


@two_cpus
def test_hardware_threads_of_one_core_are_told(build, tmp_path):
    program, pair = build.program("ft-mpi"), f"{CPUS[0]},{CPUS[1]}"
    (tmp_path / "siblings").write_text(f"{pair}\n")
    file = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    mounts = " && ".join(f"mount --bind {tmp_path}/siblings {file.format(cpu)}" for cpu in CPUS[:2])
    words = ["taskset", "-c", pair, program.path, *SMALL, "--bind", "on", "--json", "-"]
    result = in_namespace(build, mounts, *program.launcher(2), *words)
    assert records_of(result)[0]["environment"]["shared_cores"]
    assert "hardware threads of one core" in result.stderr


@pytest.mark.parametrize("name", ["OMP_THREAD_LIMIT=1", "OMP_MAX_ACTIVE_LEVELS=0"])
def test_fewer_threads_than_asked_are_refused(build, name):
    result = build.program("ft-mpi").launch(1, *SMALL, "--threads", 2, env=dict([name.split("=")]))
    assert result.returncode == 2
    assert name.partition("=")[0] in result.stderr


def limited(kib, words, **options):
    return run(["sh", "-c", f'ulimit -v {kib}; exec "$@"', "sh", *words], **options)


def test_threads_that_cannot_start_are_not_a_wrong_answer(build):
    program = build.program("ft-mpi")
    words = [*program.launcher(1), program.path, *SMALL, "--threads", 2]
    result = limited(8_000_000, words, env={"OMP_STACKSIZE": "16G"})
    assert result.returncode == 3
    assert "cannot start 2 threads" in result.stderr


@pytest.mark.parametrize("name", ["mpi", "rma", "shmem", "gasnet-smp"])
def test_address_space_limit_is_named(build, name):
    program = build.program(f"ft-{name}")
    words = [*program.launcher(2), program.path, *LARGE]
    result = limited(700_000, words, env={"SHMEM_SYMMETRIC_HEAP_SIZE": "600M"})
    assert result.returncode == 3, result.stderr
    assert "raise ulimit -v" in result.stderr, result.stderr


@pytest.mark.parametrize(("name", "heap"), [("upc-smp", "-shared-heap 600MB"), ("gasnet-smp", "")])
def test_small_dev_shm_is_named_and_not_the_heap(build, name, heap):
    program = build.program(f"ft-{name}")
    words = [*program.launcher(2), *heap.split(), program.path, *LARGE]
    result = in_namespace(build, "mount -t tmpfs -o size=64m none /dev/shm", *words)
    assert result.returncode == 3
    assert "but /dev/shm has" in result.stderr


def test_dev_shm_does_not_limit_a_window_that_lies_elsewhere(build):
    program = build.program("ft-rma")
    words = [*program.launcher(2), program.path, "--class", "A", "--iterations", 1]
    shrink = "mount -t tmpfs -o size=64m none /dev/shm"
    assert in_namespace(build, shrink, *words, env={"OMPI_MCA_osc": "pt2pt"}).returncode == 0


@pytest.mark.parametrize(("fault", "status"), [("pin", 0), ("none", 3)])
def test_pinned_heap_is_counted_once(build, tmp_path, fault, status):
    """The run needs 2 x 134 MiB, /dev/shm holds little more, and the node has 100 MiB free."""
    program = build.program("ft-upc-smp", folder="test")
    (tmp_path / "meminfo").write_text("MemAvailable: 102400 kB\n")
    mounts = "mount -t tmpfs -o size=440m none /dev/shm && "
    mounts += f"mount --bind {tmp_path}/meminfo /proc/meminfo"
    words = [*program.launcher(2), "-shared-heap", "200MB", program.path, "--iterations", 1]
    result = in_namespace(build, mounts, *words, env={"FAULT": fault})
    assert result.returncode == status, result.stderr


def test_plan_states_the_limits_of_upc(build):
    program = build.program("ft-upc-smp")
    fits, beyond = (
        program.launch(1, "--plan", "--class", "D", "--ranks", n).stdout for n in (1024, 2048)
    )
    assert re.search("Linux only.*1024 threads and 16 GB.*Slingshot-11.*PHYSMEM_MAX", fits, re.S)
    assert "--enable-sptr-struct" not in fits
    assert "--enable-sptr-struct" in beyond
