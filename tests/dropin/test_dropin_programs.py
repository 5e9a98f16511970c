"""The drop-in's promise: a program that works on FFTW works on it, with the same bits each time."""

import pytest
from support.fftw_programs import (
    LARGE,
    PARITY,
    SELF,
    SMALL,
    assert_behave_as_on_fftw,
    build_interpreter,
    random_programs,
)
from support.programs import mpirun_beside, run, slow

ALWAYS = "transport=mpi"  # with any option, no plan is passed on for being slower


@pytest.fixture(scope="module")
def interpreter(build, tmp_path_factory):
    build.drop_in()
    return build_interpreter(build.mpicc, tmp_path_factory.mktemp("host") / "interpreter")


def launcher(build, interpreter, ranks, options):
    def launch(arguments, preloads):
        variables = ["FTBENCH_VERBOSE=1", f"FTBENCH_OPTIONS={options}"]
        variables += [f"LD_PRELOAD={build.drop_in()}"] * preloads
        words = [mpirun_beside(build.mpicc), "-np", ranks, "env", *variables, interpreter]
        return run([*words, *arguments], timeout=600)

    return launch


@pytest.mark.parametrize(
    ("count", "ranks", "is_multiple", "options"),
    [
        (40, 3, True, ALWAYS),
        (30, 2, False, "transport=RMA algorithm=pencils sync=signal"),
        (20, 3, False, "direct=off  algorithm=chunks"),
        slow(300, 1, True, ALWAYS),
        slow(400, 2, True, ALWAYS),
        slow(300, 2, False, ALWAYS),
        slow(250, 3, False, ALWAYS),
        slow(150, 4, True, ALWAYS),
        slow(100, 5, False, "direct=off algorithm=exchange"),
        slow(150, 3, True, "transport=rma direct=on"),
        slow(150, 2, True, "direct=off progress=thread algorithm=chunks"),
        slow(150, 4, False, "node_size=2 aggregate=on"),
    ],
)
def test_small_programs(build, interpreter, tmp_path, count, ranks, is_multiple, options):
    programs = random_programs(count, count + ranks, ranks, is_multiple, SMALL)
    launch = launcher(build, interpreter, ranks, options)
    errors = assert_behave_as_on_fftw(programs, launch, tmp_path)
    speakers = {PARITY: min(2, ranks), SELF: ranks}
    served = sum(speakers.get(call.comm, 1) for call in programs.calls if call.is_servable())
    assert errors.count("ftbench: served: ") == served
    assert errors.count(": rma ") == (served if "rma" in options.lower() else 0)
    assert "ftbench: error" not in errors


@pytest.mark.parametrize(("count", "is_multiple"), [(3, False), slow(25, False), slow(25, True)])
def test_large_programs_with_no_options(build, interpreter, tmp_path, count, is_multiple):
    programs = random_programs(count, count + is_multiple, 2, is_multiple, LARGE)
    errors = assert_behave_as_on_fftw(programs, launcher(build, interpreter, 2, ""), tmp_path)
    assert errors.count("ftbench: served: ") >= count
