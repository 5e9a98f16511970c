"""What a plan needs and sends, against what it says."""

import re

import pytest
from support.library_cases import assert_cases_match_numpy, bricks, checker
from support.programs import ROOT, Program, records_of, run, script, slow

BYTES = ("shared_bytes", "memory_bytes")


@pytest.mark.parametrize("plans", [60, slow(2000)])
def test_even_boxes_need_four_shares_and_their_tables(build, plans):
    result = run([build.folder / "test/memory_test", "bound", plans], timeout=1200)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("plans", [100, slow(1000)])
def test_every_table_of_a_rank_is_counted(build, plans):
    result = run([build.folder / "test/memory_test", "counted", plans], timeout=1200)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def observe(build, tmp_path_factory):
    """Has tests/hosts/described.c make the plans."""
    mpirun = build.program("ft-mpi").mpirun
    path, libraries = tmp_path_factory.mktemp("described") / "described", build.folder / "lib"
    words = [ROOT / "tests/hosts/described.c", f"-I{ROOT}/common/include", f"-I{ROOT}/mpi/include"]
    words += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lftbench-mpi", "-lftbench-rma"]
    result = run([*build.mpicc.split(), *words, "-lftbench", "-o", path])
    assert result.returncode == 0, result.stderr

    def launch(ranks, *cases):
        records = records_of(Program(path, "mpi", mpirun).launch(ranks, *cases))
        return dict(zip(cases, records, strict=True))

    return launch


def without(info, *keys):
    return {key: value for key, value in info.items() if key not in keys}


@pytest.mark.parametrize("ranks", [4, slow(1), slow(6), slow(9)])
def test_description_is_of_the_plan_that_is_made(observe, ranks):
    grids = ["16x16x16", "64x64x64", "128x128x128", "24x3x3", "64x48x1"]
    choices = ["", ",node_size=2", ",node_size=3", ",direct=off", ",type=real,order=natural"]
    cases = [grid + words for grid in grids for words in choices]
    for case, seen in observe(ranks, *cases).items():
        unknown = () if "node_size" in case else ("between_nodes",)
        described, made = (without(seen[key], *unknown, *BYTES) for key in ("described", "made"))
        assert described == made, case
        for key in BYTES:
            assert seen["made"][key] <= seen["described"][key], (case, key)


def test_described_bytes_are_enough_on_any_nodes_and_transport(observe):
    for grid in ("16x16x16", "72x64x64,order=natural"):
        ways = ["", ",node_size=2", ",node_size=3", ",+rma", ",+handed", ",+handed,node_size=2"]
        seen = observe(4, *(grid + words for words in ways))
        for key in BYTES:
            assert max(one["made"][key] for one in seen.values()) <= seen[grid]["described"][key]


def test_plan_allocates_no_more_than_it_says(observe):
    """The first plan is left out, as MPI and FFTW set themselves up in it."""
    cases = ["16x65536x1", "65536x16x1", "2048x2048x1,aggregate=on", "128x128x64,algorithm=chunks"]
    seen = observe(4, "17x17x17", *(f"{case},node_size=2,effort=estimate" for case in cases))
    for case, one in list(seen.items())[1:]:
        assert one["made"]["shared_bytes"] + one["heap_bytes"] <= one["made"]["memory_bytes"], case


@pytest.mark.parametrize(
    ("ranks", "case", "aggregated", "messages"),
    [
        # A leader has one target, and two chunks for it.
        (4, "16x16x16,node_size=2", 1, 2),
        (4, "16x16x16,node_size=2,order=natural", 2, 4),
        # Rows of the grid are nodes. Leaders serve the first move, which has 2 targets elsewhere.
        # The second is within the node. In the third, a rank has 2 chunks for each of 3 targets.
        (9, "18x18x18,node_size=3,procs=3x3,order=natural", 2, 2 * 2 + 2 * 3),
        # A brick goes to 4 slabs, 2 of them on another node. Then a leader has 3 targets.
        (8, "16x16x16,node_size=2,+bricks", 1, 2 + 3 * 2),
    ],
)
def test_messages_of_default_aggregation(observe, ranks, case, aggregated, messages):
    seen = observe(ranks, case)[case]
    made = seen["made"]
    assert seen["to_neighbours"] == 0
    assert seen["all_to_alls"] == 0
    assert seen["between_nodes"] == messages
    assert made["between_nodes"] == messages
    assert made["messages"] == messages
    assert made["largest_message"] == seen["largest_message"]
    assert made["aggregated_reshapes"] == aggregated


@pytest.mark.parametrize("name", ["mpi", slow("rma")])
def test_plans_that_aggregate_only_some_reshapes(build, name, tmp_path):
    grid = (16, 16, 16)
    boxes = list(zip(bricks(grid, (2, 2, 2)), bricks(grid, (2, 2, 2)), strict=True))
    methods = ["direct=on", "aggregate=on,algorithm=pencils,pipeline=on,+batch"]
    methods += ["aggregate=on,algorithm=exchange", "aggregate=on,sync=signal,window=1"]
    cases = [(grid, f"node_size=2,{words}", boxes) for words in methods]
    cases += [((18, 12, 20), f"node_size=3,procs=2x4,order=natural,{words}") for words in methods]
    assert_cases_match_numpy(checker(build, name), 8, cases, tmp_path, env={"FAULT": "delay"})


def in_cgroups(build, tmp_path, setup, joining):
    """Class A on two ranks, which need about 130 MiB each, with made-up files for the cgroups."""
    ft = build.program("ft-mpi")
    rank = script(tmp_path / "rank", joining)
    command = [*ft.launcher(2), rank, ft.path, "--class", "A", "--iterations", 1]
    return build.in_private_mounts(f"mount -t tmpfs none /sys/fs/cgroup && {setup}", command)


@pytest.mark.parametrize(("mib", "refusal"), [(200, None), (100, r"\(1 x .* has 100 MiB")])
def test_cgroup_limit_for_each_rank(build, tmp_path, mib, refusal):
    """The shell that has started a rank stays in its cgroup."""
    files = f"echo {mib << 20} >memory.max && echo $$ >cgroup.procs"
    start = script(tmp_path / "start", 'echo $$ >>cgroup.procs && exec "$@"')
    own = script(
        tmp_path / "own",
        f'mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && {files} && {start} "$@"\n'
        "exit $?",
    )
    result = in_cgroups(build, tmp_path, "true", f'exec unshare -m {own} "$@"')
    assert result.returncode == (3 if refusal else 0), result.stderr
    assert re.search(refusal or "SUCCESSFUL", result.stderr + result.stdout)


@pytest.mark.parametrize("below", ["", "rank$$"], ids=["together", "in groups of their own"])
def test_cgroup_limit_that_the_ranks_share(build, tmp_path, below):
    setup = f"cd /sys/fs/cgroup && echo {200 << 20} >memory.max && touch cgroup.procs"
    joining = f'mkdir -p ./{below} && echo $$ >>./{below}/cgroup.procs && exec "$@"'
    result = in_cgroups(build, tmp_path, setup, joining)
    assert result.returncode == 3
    assert re.search(r"\(2 x .* cgroup limit has 200 MiB", result.stderr)


@pytest.mark.parametrize("name", ["upc-smp", "gasnet-smp", slow("upc-udp"), slow("gasnet-mpi")])
def test_shared_segments_get_huge_pages_where_those_of_mpi_do(build, name):
    def huge_bytes(program, *more):
        words = "--grid", "128x128x128", "--iterations", 1, "--json", "-", *more
        (record,) = records_of(build.program(program).launch(2, *words))
        return record["huge_page_bytes"]

    share = 128**3 * 16 // 2
    if huge_bytes("ft-mpi", "--direct", "on") < 2 * share:
        pytest.skip("this machine gives shared memory no huge pages")
    assert huge_bytes(f"ft-{name}") >= 1.5 * share
