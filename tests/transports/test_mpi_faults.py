"""Our defaults stay right where an MPI has a fault or a limit, or is started wrongly."""

import re

import pytest
from support.programs import Program, run, script

ON_UCX = {
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_osc": "ucx",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
}


@pytest.fixture
def check(build):
    program = Program(build.folder / "test/mpi_check", "mpi", build.program("ft-mpi").mpirun)

    def lines(ranks, *arguments, **options):
        result = program.launch(ranks, *arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return lines


def open_mpi_release(build):
    text = build.program("ft-mpi").alone("--version").stdout
    if not (found := re.search(r"Open MPI v(\d+)\.(\d+)\.(\d+)", text)):
        build.missing("open-mpi", "this is another MPI")
    return tuple(map(int, found.groups()))


@pytest.mark.parametrize("env", [{}, {"OMPI_MCA_osc": "rdma"}], ids=["default", "rdma"])
def test_sibling_communicators_plan_at_once(check, env):
    cases = ["direct=off", "memory"] + ["direct=on"] * (not env)
    assert check(4, "siblings", *cases, env=env) == ["0 wrong, 0 refused"] * len(cases)


def test_window_that_is_not_private_is_refused(check, tmp_path):
    (message,) = check(2, "aliased", tmp_path / "window")
    assert "a window whose memory is another's too" in message


def test_window_with_a_separate_public_copy_is_refused(check):
    with_signals, with_barriers = check(2, "separate", "signal", "barrier")
    assert "lack the unified memory model" in with_signals
    assert "lack the unified memory model" in with_barriers


def test_progress_thread_passes_on_a_failure_to_attach(check):
    assert check(2, "failing", "flushes") == ["the communication library reported an error"]


def test_plan_notices_that_a_later_one_has_its_window(check, tmp_path):
    first, second, outcome = check(2, "overwritten", tmp_path)
    assert (first, outcome) == ("planned", "right, then an error")
    assert "a window whose memory is another's too" in second


@pytest.mark.parametrize(
    ("options", "osc"),
    [("--direct on", "sm,rdma"), ("--direct on --node-size 1", "sm,rdma"), ("", "sm")],
)
def test_small_dev_shm_is_refused_before_the_call_that_would_hang(build, options, osc):
    program = build.program("ft-rma")
    words = ["env", f"OMPI_MCA_osc={osc}", *program.launcher(2), program.path, *options.split()]
    result = build.in_private_mounts("mount -t tmpfs -o size=64m none /dev/shm", words)
    assert result.returncode == 3, result.stderr
    assert "but /dev/shm has" in result.stderr


def test_every_poll_enters_the_engine(build, check):
    open_mpi_release(build)
    assert check(2, "polls", "rma", "mpi", env=ON_UCX) == ["1000", "1000"]


def test_posted_receives_are_bounded_for_each_node(check):
    sharers = [1, 32, 128]
    counts = [tuple(map(int, line.split())) for line in check(1, "receives", *sharers)]
    assert counts == [(4096, 10_000), (384, 10_000), (96, 10_000)]


@pytest.mark.parametrize("layers", [["pml", "osc"], ["osc"]], ids=["messages", "windows"])
def test_library_refuses_a_thread_that_ucx_cannot_bear(build, check, layers):
    release = open_mpi_release(build)
    is_unsafe = release <= (4, 1, 6) or (5, 0, 0) <= release <= (5, 0, 9)
    env = ON_UCX | ({} if "pml" in layers else {"OMPI_MCA_pml": "ob1"})
    (outcome,) = check(2, "thread", "serialized", env=env)
    assert ("needs MPI_THREAD_MULTIPLE" if is_unsafe else "planned") in outcome


@pytest.mark.parametrize("name", ["ft-mpi", "ft-rma"])
def test_programs_ask_for_the_level_that_ucx_needs(build, name):
    open_mpi_release(build)
    options = ("--grid", "8x8x8", "--progress", "thread")
    record = build.program(name).record(2, *options, env=ON_UCX)
    assert (record["fabric"]["layer"], record["verification"]) == ("ucx", "passed")


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("ft-mpi --class S", "ft-mpi --class W", "different arguments, as for --class"),
        ("ft-rma --class S", "ft-rma --class S --repeat 2", "as for --repeat"),
        ("ft-mpi --class S --trace t", "ft-mpi --class S", "as for --trace"),
        ("ft-mpi --help", "ft-mpi", "as for --help"),
        ("net-mpi --test flood", "net-mpi --test latency", "as for --test"),
        ("ft-mpi --class S", "ft-rma --class S", "different programs"),
        ("ft-mpi", "net-mpi", "different programs"),
        ("ft-mpi --class S", "ft-mpi --class S --json out", "as for --json"),
        ("ft-mpi --class s --json a --bind on", "ft-mpi --bind=ON --json b --class S", None),
    ],
)
def test_ranks_with_different_arguments(build, tmp_path, first, second, cause):
    a, b = ([build.program(name).path, *rest] for name, *rest in map(str.split, (first, second)))
    result = run([*build.program("ft-mpi").launcher(1), *a, ":", "-np", 1, *b], cwd=tmp_path)
    assert result.returncode == (2 if cause else 0), result.stderr
    assert not cause or cause in result.stderr


@pytest.mark.parametrize(
    ("built", "launching", "named"),
    [(None, "mpich", "MPICH's mpiexec"), ("mpich", None, "Open MPI's mpirun")],
)
def test_another_librarys_launcher_is_refused(build, built, launching, named):
    open_mpi_release(build)
    program, launcher = build.program("ft-mpi", built), build.program("ft-mpi", launching)
    result = run([*launcher.launcher(2), program.path, "--class", "S", "--json", "-"])
    assert (result.returncode, result.stdout) == (2, "")
    assert re.search(f"{named},? started 2 processes, but each is a job of one", result.stderr)


def test_srun_without_the_plugin_is_refused_but_a_shell_in_a_step_is_not(build, tmp_path):
    words = [build.program("ft-mpi").path, "--grid", "4x4x4"]
    env = {"SLURM_STEP_NUM_TASKS": "2"}
    daemon = script(tmp_path / "slurmstepd", '"$@"; exit $?')
    assert "srun started 2 processes" in run([daemon, *words], env).stderr
    assert run(words, env).returncode == 0


def test_ofi_conduit_without_its_provider_names_both(build):
    result = build.program("ft-gasnet-ofi").launch(2, env={"FI_PROVIDER": "nosuch"})
    assert result.returncode == 3
    assert re.search(r"built for '\w[^']*', and FI_PROVIDER is nosuch", result.stderr)
