"""A signal in the middle of an output leaves the old file, and no draft."""

import os
import signal
import subprocess

import pytest
from programs import ENVIRONMENT, preloading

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
