from pathlib import Path

import pytest
from programs import Build, run


def pytest_addoption(parser):
    parser.addoption("--build", default="build", help="the folder that make built into")
    parser.addoption("--mpicc", default="mpicc", help="the MPI wrapper that it used")
    parser.addoption("--require", default="", help="toolchains whose absence is a failure")
    parser.addoption("--full", action="store_true", help="every combination, not every pair")
    parser.addoption("--components", help="the folder of make test-components")


def pytest_ignore_collect(collection_path, config):
    return (collection_path.name == "test_components.py" and not config.option.components) or None


@pytest.fixture(scope="session")
def build(request):
    option = request.config.getoption
    return Build(Path(option("build")).resolve(), option("mpicc"), option("require").split())


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")


@pytest.fixture
def ftbench(build, tmp_path):
    """Runs the tool as users do, in a scratch folder."""
    return lambda *arguments, **options: run(
        [build.folder / "bin" / "ftbench", *arguments], cwd=tmp_path, **options
    )


@pytest.fixture
def on_cluster(build, ftbench):
    """The tool with nothing set, for runs that stay inside a private cluster."""
    build.needs("cluster")
    return lambda *arguments, **options: ftbench(*arguments, base={}, timeout=300, **options)
