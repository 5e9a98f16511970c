"""A file of wisdom loses nothing that is valid, whoever wrote it."""

import fcntl
import re
import stat
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support.programs import preloading, run
from support.wisdom import lists_in, plans_in


@pytest.fixture
def wisdom(tmp_path):
    return tmp_path / "wisdom"


@pytest.fixture
def plan(build, wisdom):
    """Runs a program with the file, and returns its warnings."""

    def plan(grid, *options, name="ft-mpi", before=()):
        program = build.program(name)
        words = [program.path, "--grid", grid, "--iterations", 1, "--wisdom", wisdom, *options]
        words += ["--engine", "fftw"] * (name == "ft-mpi")
        result = run([*program.launcher(1), *before, *words])
        assert result.returncode == 0, result.stderr
        return result.stderr

    return plan


def test_programs_share_a_file(plan, wisdom):
    assert plan("5x5x5", name="ft-fftw-mpi") == ""
    of_the_peer = plans_in(wisdom)
    assert plan("5x5x5") == ""
    of_both = plans_in(wisdom)
    assert set() < of_the_peer < of_both
    assert plan("5x5x5", name="ft-fftw-mpi") == ""
    assert plans_in(wisdom) == of_both


def test_only_damaged_lists_are_dropped_and_the_rest_keep_their_places(plan, wisdom):
    plan("5x5x5", "--precision", "single")
    (single,) = (one for one in lists_in(wisdom) if "fftwf_wisdom" in one)
    foreign = [re.sub(r"fftw-[\d.]+", "fftw-3.2.2", single), single.replace("fftwf", "fftwl")]
    cut_short, garbled = single[:-30] + "\0\n", single.replace("codelet", "cutlet")
    wisdom.write_text(single + foreign[0] + "my notes\n" + cut_short + garbled + foreign[1])
    wisdom.chmod(0o640)
    assert "damaged" in plan("7x5x5", "--precision", "single")
    first, *others, double = lists_in(wisdom)
    assert set(single.splitlines()) < set(first.splitlines())
    assert (others, double.split()[1]) == (foreign, "fftw_wisdom")
    assert wisdom.read_text() == first + foreign[0] + "my notes\n" + foreign[1] + double
    assert stat.S_IMODE(wisdom.stat().st_mode) == 0o640


@pytest.mark.slow
def test_run_waits_for_another_that_is_saving(plan, wisdom, tmp_path):
    added = "(fftw-3.2.2 fftw_wisdom\n  (fftw_codelet_n1_4 0 #x1040 #x1040 #x0)\n)\n"
    with ThreadPoolExecutor(1) as pool, wisdom.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        running = pool.submit(plan, "5x5x5")
        assert not wait([running], timeout=2).done
        (tmp_path / "draft").write_text(added)
        (tmp_path / "draft").replace(wisdom)
    assert running.result() == ""
    assert lists_in(wisdom)[0] == added
    assert len(plans_in(wisdom)) > 1


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return preloading("no_wisdom", tmp_path_factory.mktemp("stand-in"))


def test_peer_refuses_a_stand_in_for_fftw(build, stand_in):
    result = run([*stand_in, build.program("ft-fftw-mpi").path, "--grid", "5x5x5"])
    assert result.returncode == 3, result.stderr
    assert "stands in for FFTW" in result.stderr, result.stderr


def test_fftw_without_wisdom_leaves_the_file_alone(plan, wisdom, stand_in):
    text = "(fftw-3.3.10 fftw_wisdom #x1 #x2 #x3 #x4\n)\n"
    wisdom.write_text(text)
    assert plan("5x5x5", before=stand_in) == ""
    assert wisdom.read_text() == text
