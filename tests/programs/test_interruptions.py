"""A signal in the middle of an output leaves the old file, and no draft."""

import os
import signal
import subprocess
import sys

import pytest
from support.programs import ENVIRONMENT, preloading, run

OLD = {"--dump": b"\x93NUMPY old", "--trace": b'{"otherData":{}}', "--wisdom": b"(fftw-old)\n"}


@pytest.fixture(scope="module")
def stalled(tmp_path_factory):
    return preloading("stalled_output", tmp_path_factory.mktemp("stalled"))


def interrupt(words, option, number, folder):
    """Returns the exit status."""
    path = folder / "output"
    path.write_bytes(OLD[option])
    command = [*map(str, words), "--grid", "6x6x6", option, path]
    # Open MPI's own default, which leaves ranks a moment between its SIGTERM and its SIGKILL.
    settings = os.environ | ENVIRONMENT | {"OMPI_MCA_odls_base_sigkill_timeout": "1"}
    with subprocess.Popen(
        command,
        env=settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores some
    ) as process:
        assert b"stalled\n" in process.stdout
        assert len(list(folder.glob("*.part"))) == 1
        process.send_signal(number)
        process.communicate(timeout=20)
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], OLD[option])
    return process.returncode


@pytest.mark.parametrize(
    ("option", "number"),
    [("--dump", signal.SIGINT), ("--trace", signal.SIGTERM), ("--wisdom", signal.SIGHUP)],
)
def test_signal_to_the_program(build, stalled, option, number, tmp_path):
    assert interrupt([*stalled, build.program("ft-mpi").path], option, number, tmp_path) == -number


@pytest.mark.slow
@pytest.mark.parametrize("flavour", [None, "mpich"])
def test_ctrl_c_to_the_launcher(build, stalled, flavour, tmp_path):
    program = build.program("ft-mpi", flavour)
    words = [*program.launcher(2), *stalled, program.path]
    interrupt(words, "--dump", signal.SIGINT, tmp_path)


STRUCK_AT_A_FORK = """
import os, signal, sys
from ftbench.cli import run
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGTERM))
sys.exit(run(sys.argv[1:]))
"""


def test_tool_ends_though_the_signal_strikes_as_it_starts_a_launch(build, tmp_path):
    programs = build.program("ft-mpi").path.parent
    words = ["compare", "--class", "S", "--transport", "mpi", "--algorithm", "slabs", "--no-micro"]
    words += ["--launches", 1, "--bin", programs, "--out", tmp_path]
    result = run([sys.executable, "-c", STRUCK_AT_A_FORK, *words])
    assert result.returncode == 130, result.stderr
