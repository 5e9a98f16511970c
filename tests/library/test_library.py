"""libftbench through its public interface, against NumPy."""

import itertools
import os
import random
import re

import pytest
from support.library_cases import (
    assert_cases_match_numpy,
    checker,
    random_cases,
)
from support.programs import ACROSS_NODES, TRANSPORTS


@pytest.fixture
def count(request):
    return 60 if request.config.getoption("full") else 12


@pytest.mark.parametrize(("ranks", "fault"), [(1, None), (3, "slow"), (4, "delay")])
@pytest.mark.parametrize("name", TRANSPORTS)
def test_spectra(build, name, ranks, fault, count, tmp_path):
    cases = random_cases(f"{name} {ranks}", ranks, count)
    env = {"FAULT": fault} if fault else {}
    assert_cases_match_numpy(checker(build, name), ranks, cases, tmp_path, env=env)


@pytest.mark.parametrize("name", ["mpi", "rma"])
@pytest.mark.parametrize(("flavour", "ranks"), [("sanitized", 2), ("sanitized", 6), ("mpich", 2)])
def test_spectra_in_other_builds(build, name, flavour, ranks, count, tmp_path):
    cases = random_cases(
        f"{name} {flavour} {ranks}", ranks, count if flavour == "mpich" else 2 * count
    )
    assert_cases_match_numpy(checker(build, name, flavour), ranks, cases, tmp_path)


@pytest.mark.parametrize("name", [name for name in ACROSS_NODES if name[-3:] in ("ofi", "ucx")])
def test_spectra_on_other_conduits(build, name, tmp_path):
    assert_cases_match_numpy(checker(build, name), 2, random_cases(name, 2, 6), tmp_path)


def random_resampling(draw, ranks):
    """Mostly even numbers of modes, on every kind of kernel and with any axis as the halved one."""
    grid = [draw.choice([1, 3, 4, 7, 12, 17, 20]) for _ in range(3)]
    longest = draw.choice([9, 32, 34, 45, 96, 128, 2048])
    grid = [min(n, 4) for n in grid] if longest > 128 else grid
    grid[draw.randrange(3)] = longest
    modes = [
        draw.choice([n, draw.randint(1, n), *3 * [2 * draw.randint(1, n // 2 or 1)]]) for n in grid
    ]
    rows = draw.choice([rows for rows in range(1, ranks + 1) if ranks % rows == 0])
    choices = [
        ["type=real"] * 5 + ["type=complex"],
        ["modes=" + "x".join(str(min(pair)) for pair in zip(modes, grid, strict=True))],
        ["effort=estimate"],
        ["order=natural", "order=transposed"],
        ["precision=double", "precision=single"],
        ["", "", f"procs={rows}x{ranks // rows}"],
        ["", "", "", "kinds=dct2;dft;dft", "kinds=dft;dst1;dft"],
        ["", "algorithm=slabs", "algorithm=pencils,direct=off", "stream=on"],
        ["", "", "threads=2", "engine=fftw", "vector_width=128"],
        ["", "+scaled", "+in_place", "+shifted"],
    ]
    return grid, ",".join(filter(None, map(draw.choice, choices)))


@pytest.mark.parametrize(("ranks", "flavour"), [(1, None), (3, None), (4, None), (2, "sanitized")])
def test_real_fields_resample_as_in_scipy(build, ranks, flavour, count, tmp_path):
    draw = random.Random(ranks)
    cases = [random_resampling(draw, ranks) for _ in range(3 * count)]
    assert_cases_match_numpy(checker(build, "mpi", flavour), ranks, cases, tmp_path, timeout=300)


@pytest.mark.parametrize("ranks", [1, 2])
def test_columns_that_stream(build, ranks, tmp_path):
    """With rows on cache lines and off them, and with ragged last tiles."""
    problems = ["type=complex", "type=real", "type=real,kinds=dct2;dst3;dct4", "components=2"]
    ways = itertools.cycle(["threads=1", "stream=on", "stream=on,+in_place", "stream=on,threads=2"])
    grids = [(45, 40, 38), (52, 48, 30), (64, 35, 60)]
    cases = [(grid, f"{one},{next(ways)}") for one in problems for grid in grids]
    assert_cases_match_numpy(checker(build, "mpi"), ranks, cases, tmp_path)


def test_chunks_with_groups_that_own_nothing(build, tmp_path):
    cases = [((2, 1, 1), f"algorithm=chunks,procs={procs}") for procs in ("2x2", "1x4", "4x1")]
    assert_cases_match_numpy(checker(build, "mpi"), 4, cases, tmp_path)


@pytest.mark.parametrize("flavour", ["portable", None, "sanitized"])
def test_radices_3_and_5_at_every_width(build, flavour, tmp_path):
    """Each odd radix first, in the middle and repeated; in rows, in columns, and in tiles."""
    grids = [(192, 96, 2), (320, 2, 160), (384, 3, 32), (640, 384, 1), (768, 1, 640)]
    grids += [(960, 288, 1), (1280, 1, 2), (2304, 2, 1), (9, 768, 1), (3, 1, 2400), (3200, 1, 1)]
    widths = ["vector_width=128", "vector_width=256", "vector_width=512"]
    settings = itertools.product(
        grids, widths if flavour == "portable" else ["stream=on"], ["single", "double"]
    )
    kinds = itertools.cycle(
        ["type=complex,+scaled", "type=real", "layout=own", "type=complex", "+shifted"]
    )
    cases = [
        (grid, f"{one},precision={precision},{next(kinds)}") for grid, one, precision in settings
    ]
    assert_cases_match_numpy(checker(build, "mpi", flavour), 2, cases, tmp_path)


def test_real_rows_at_every_width(build, tmp_path):
    settings = itertools.product(
        [128, 256, 384, 512, 1024, 1536], [128, 256, 512], ["single", "double"]
    )
    cases = [
        ((nx, 5, 3), f"type=real,vector_width={bits},precision={precision},+scaled")
        for nx, bits, precision in settings
    ]
    assert_cases_match_numpy(checker(build, "mpi", "portable"), 2, cases, tmp_path)


@pytest.mark.parametrize("algorithm", ["exchange", "slabs", "pencils", "chunks"])
def test_every_algorithm_bears_late_completions(build, algorithm, tmp_path):
    words = [f"algorithm={algorithm},procs={procs},window=2" for procs in ("1x4", "2x2")]
    cases = [((64, 9, 10), line) for line in words]
    assert_cases_match_numpy(checker(build, "rma"), 4, cases, tmp_path, env={"FAULT": "delay"})


@pytest.mark.parametrize(("ranks", "procs", "flavour"), [(4, "2x2", None), (3, "3x1", "sanitized")])
def test_parts_are_complete_when_they_are_marked(build, ranks, procs, flavour, tmp_path):
    """The delaying transport has channels of its own, so this needs no MPI that has them."""
    problems = [
        ((64, 9, 10), "type=complex"),
        ((128, 32, 7), "type=real,threads=2,stream=on"),
        ((12, 7, 9), "+batch,pipeline=on"),
        ((20, 6, 11), "order=natural,precision=single"),
        ((96, 70, 1), "engine=fftw"),
    ]
    problems.append(((2, 17003, 8), "type=complex"))  # more planes than a message may have parts
    ways = ["direct=off", f"direct=off,procs={procs}", "direct=on,node_size=2"]
    ways += ["aggregate=on,node_size=2", f"aggregate=on,node_size=2,procs={procs}"]
    cases = [
        (grid, f"algorithm=partitioned,effort=estimate,{words},{way}")
        for (grid, words), way in itertools.product(problems, ways)
    ]
    program = checker(build, "mpi", flavour)
    assert_cases_match_numpy(program, ranks, cases, tmp_path, env={"FAULT": "delay"})


@pytest.mark.parametrize(
    "words", ["check=on,sync=barrier", "check=off,sync=barrier", "check=off,sync=signal"]
)
def test_next_transform_waits_for_a_slow_rank(build, words, tmp_path):
    cases = [((64, 9, 10), words)]
    assert_cases_match_numpy(checker(build, "rma"), 2, cases, tmp_path, env={"FAULT": "slow"})


@pytest.mark.parametrize("name", TRANSPORTS)
def test_batches_with_one_rank_far_behind(build, name, tmp_path):
    methods = ["algorithm=exchange", "pipeline=on", "pipeline=on,algorithm=chunks,type=real"]
    settings = itertools.product(methods, ["barrier", "signal"], ["1x4", "2x2"])
    cases = [
        ((12, 7, 9), f"+batch,{one},sync={sync},procs={procs}") for one, sync, procs in settings
    ]
    env = {"FAULT": "delay", "BEHIND": "1"}
    assert_cases_match_numpy(checker(build, name), 4, cases, tmp_path, env=env)


@pytest.mark.parametrize("sync", ["barrier", "signal"])
def test_batches_wait_for_a_rank_that_is_slow_to_read(build, sync, tmp_path):
    settings = itertools.product(["off", "on"], ["1x4", "2x2"], ["off", "on"])
    words = "+batch,check=off,sync={},pipeline={},procs={},direct={}"
    cases = [((12, 7, 9), words.format(sync, *one)) for one in settings]
    assert_cases_match_numpy(checker(build, "rma"), 4, cases, tmp_path, env={"FAULT": "slow"})


def assert_pending_message_gets_through(program, ranks, *methods, fabric):
    lists = [f"check=off,fence=off,{method}" for method in methods]
    result = program.launch(ranks, "pending", *lists, fabric=fabric, timeout=40)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "done\n"


@pytest.mark.parametrize("name", TRANSPORTS)
def test_waits_move_the_programs_own_message(build, name):
    methods = ["algorithm=slabs", "algorithm=exchange", "algorithm=chunks,sync=signal"]
    methods += ["direct=off", "procs=2x2", "sync=signal,procs=2x2"]
    assert_pending_message_gets_through(checker(build, name), 4, *methods, fabric="sockets")


@pytest.mark.parametrize("flavour", [None, "mpich"])
def test_waits_on_a_node_move_the_programs_own_message(build, flavour):
    methods = ["algorithm=slabs", "progress=thread", "aggregate=on,node_size=2"]
    assert_pending_message_gets_through(
        checker(build, "mpi", flavour), 4, *methods, fabric="memory"
    )


def test_real_transforms_send_half_the_bytes(build, tmp_path):
    cases = [((128, 6, 4), "type=complex"), ((128, 6, 4), "type=real")]
    sent = assert_cases_match_numpy(checker(build, "mpi"), 2, cases, tmp_path)
    assert sent == [2 * 16 * width * 6 * 4 for width in (128, 65)]


@pytest.mark.parametrize("name", ["mpi", "upc-smp"])
def test_tuner_and_wisdom(build, name, tmp_path):
    wisdom = tmp_path / "wisdom"
    cases = [((34, 12, 8), f"type=real,engine=fftw,algorithm=auto,tune_seconds=1,wisdom={wisdom}")]
    assert_cases_match_numpy(checker(build, name), 4, cases, tmp_path)
    assert wisdom.read_text().count("fftw_codelet_r2c") >= 2


def test_wisdom_never_replaces_another_file(build, tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = checker(build, "mpi").launch(
        1, "transform", tmp_path, f"4x4x4,wisdom={tmp_path}/notes"
    )
    assert "not FFTW wisdom" in result.stderr
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("name", TRANSPORTS)
def test_errors_reach_all_ranks_and_print_nothing(build, name):
    result = checker(build, name).launch(2, "errors")
    noise = [
        line for line in result.stderr.splitlines() if not re.search("outnumber|(?i:polite)", line)
    ]
    assert (result.returncode, result.stdout, noise) == (0, "done\n", [])


def keep_to_one_cpu():
    """There ranks yield while they wait, where on busy CPUs each wait would last a time slice."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


@pytest.mark.parametrize("name", ["mpi", "rma", "shmem", "gasnet-smp", "upc-smp"])
def test_plans_leave_nothing(build, name, request):
    """A thousand plans' shared memory is more than the heap. MPI libraries keep a little of every
    communicator, far less than one that was never freed."""
    plans = 1000 if request.config.getoption("full") or name.endswith("smp") else 100
    warm_up = 1800 if name.endswith("smp") else 60  # until GASNet's own pools have stopped growing
    env = {"GASNET_MAX_SEGSIZE": "64MB", "SHMEM_SYMMETRIC_HEAP_SIZE": "64M"}
    program = checker(build, name)
    result = program.launch(
        2, "lifetimes", warm_up, plans, env=env, timeout=600, preexec_fn=keep_to_one_cpu
    )
    assert result.returncode == 0, result.stderr
    heap, mapped, descriptors = map(int, result.stdout.split()[:3])
    assert heap < (16_000 if name.endswith("smp") else 150_000 + 200 * plans)
    assert mapped < 2**21
    assert descriptors == 0


@pytest.mark.parametrize("name", ["mpi", "rma"])
def test_leak_sanitizer_finds_nothing_of_ours(build, name):
    """MPI libraries leak by themselves, so only blocks that our code allocated count."""
    env = {"ASAN_OPTIONS": "detect_leaks=1", "LSAN_OPTIONS": "exitcode=0"}
    for arguments in (["lifetimes", 60, 8], ["errors"]):
        result = checker(build, name, "sanitized").launch(2, *arguments, env=env)
        assert "done" in result.stdout, result.stderr
        callers = re.findall(r"#1 \S+ in .*", result.stderr)
        ours = (" common/", " mpi/", str(build.folder.parent))
        assert [line for line in callers if any(mark in line for mark in ours)] == []
