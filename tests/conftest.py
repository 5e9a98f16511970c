import fcntl
from pathlib import Path

import pytest
from support.mock_site import InProcess, MockSite
from support.programs import BARE, ROOT, Build, run

OTHER_CONDUITS = ("gasnet-smp", "gasnet-mpi", "upc-udp", "upc-mpi")
EVERY_CONDUIT = ("test_process_grid", "test_transport_across_two_nodes")


def pytest_addoption(parser):
    parser.addoption("--build", default="build", help="the folder that make built into")
    parser.addoption("--mpicc", default="mpicc", help="the MPI wrapper that it used")
    parser.addoption("--require", default="", help="toolchains whose absence is a failure")
    parser.addoption("--full", action="store_true", help="every combination, not every pair")
    parser.addoption("--cuda", default="", help="the flags that link CUDA, if the build has it")
    parser.addoption("--trials", type=int, help="of each simulated comparison")
    parser.addoption("--components", help="the folder of make test-components")


def pytest_ignore_collect(collection_path):
    """Files that are named on the command line run all the same."""
    return (
        collection_path.name in ("test_components.py", "test_rdma.py", "test_turns_soundness.py")
        or None
    )


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        kinds = ["opencl", "cuda"] if metafunc.config.option.cuda else ["opencl"]
        metafunc.parametrize("device", kinds, indirect=True)


def is_slow(item):
    """Outside the matrix, one conduit each stands for GASNet and UPC: udp and smp."""
    name = getattr(item, "callspec", None) and item.callspec.params.get("name")
    repeats = name in OTHER_CONDUITS and item.originalname not in EVERY_CONDUIT
    return repeats or item.get_closest_marker("slow")


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: not item.get_closest_marker("alone"))  # before any long test
    if not config.option.full:
        config.hook.pytest_deselected(items=list(filter(is_slow, items)))
        items[:] = [item for item in items if not is_slow(item)]


@pytest.fixture(autouse=True)
def share_of_the_machine(request, tmp_path_factory):
    """A test that is marked `alone` holds the gate until the others have ended."""
    if not hasattr(request.config, "workerinput"):
        yield
        return
    folder = tmp_path_factory.getbasetemp().parent
    with open(folder / "gate.lock", "w") as gate, open(folder / "machine.lock", "w") as machine:
        fcntl.flock(gate, fcntl.LOCK_EX)
        is_alone = request.node.get_closest_marker("alone")
        fcntl.flock(machine, fcntl.LOCK_EX if is_alone else fcntl.LOCK_SH)
        fcntl.flock(gate, fcntl.LOCK_UN)
        yield


@pytest.fixture(scope="session")
def build(request):
    option = request.config.getoption
    return Build(Path(option("build")).resolve(), option("mpicc"), option("require").split())


@pytest.fixture
def device(build, request):
    """Each kind of device that the build has."""
    build.needs_device(request.param)
    return request.param


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")


@pytest.fixture
def spy(build, tmp_path):
    """The words that make a program name its MPI collectives on standard error."""
    source, library = ROOT / "tests/c/collective_spy.c", tmp_path / "spy.so"
    assert run([*build.mpicc.split(), "-shared", "-fPIC", source, "-o", library]).returncode == 0
    return ["env", f"LD_PRELOAD={library}"]


@pytest.fixture
def ftbench(build, tmp_path):
    """Runs the tool as users do, in a scratch folder."""
    return lambda *arguments, **options: run(
        [build.folder / "bin" / "ftbench", *arguments], cwd=tmp_path, **options
    )


@pytest.fixture
def tool(build, tmp_path, monkeypatch, capsys):
    """Like ftbench, but called in this process."""
    return InProcess(build.folder / "bin", tmp_path, monkeypatch, capsys).tool


@pytest.fixture
def site(build, tmp_path, monkeypatch, capsys):
    return MockSite(build, tmp_path, monkeypatch, capsys)


@pytest.fixture
def on_cluster(build, ftbench):
    """The tool with nothing set, for runs that stay inside a private cluster."""
    build.needs("cluster")
    return lambda *arguments, **options: ftbench(*arguments, base=BARE, timeout=300, **options)
