"""What the tool says when a launch breaks down, and how long it waits for one."""

from dataclasses import replace

import pytest
from ftbench.processes.process import execute
from support.mock_site import OPEN_MPI, WITH_OPEN_MPI, with_gasnet
from support.programs import script
from support.samples import read

PRIMARY_JOB = "Primary job  terminated normally, but 1 process returned"
LOST_MESSAGE = "[n1:7] ORTE_ERROR_LOG: Out of resource in file util/show_help.c at line 501"
QUICK = ("--class", "S", "--algorithm", "exchange", "--no-micro", "--launches", 1, "--out", "out")


def complaint(site, trouble, transport="mpi"):
    site.launcher("mpirun", OPEN_MPI, first=trouble)
    result = site.tool("doctor", "--transport", transport)
    assert result.returncode == 3
    return result.stdout


@pytest.mark.parametrize(
    ("trouble", "expected"),
    [
        (f"echo '{PRIMARY_JOB}' >&2; exit 137", "signal 9 (SIGKILL), as happens when memory runs"),
        ("echo 'WITH THE EXIT STRING: Killed (signal 9)'; exit 9", "signal 9 (SIGKILL)"),
        ("echo '=   KILLED BY SIGNAL: 7 (Bus error)'; exit 255", "signal 7 (SIGBUS)"),
        ("echo 'n2: rank 5 died from signal 11' >&2; exit 143", "signal 11 (SIGSEGV)"),
        ("echo 'srun: error: n2: task 5: Killed' >&2; exit 137", "srun: error: n2: task 5"),
        ("kill -9 $$", "signal 9 (SIGKILL)"),
        (f"echo '{PRIMARY_JOB}' >&2; exit 255", "it exited with status 255\n"),
        (f"echo '{LOST_MESSAGE}' >&2; echo 'No card' >&2; exit 1", "status 1: No card"),
        ("echo 'ftbench: error: no room' >&2; exit 137", "status 137: ftbench: error: no room"),
    ],
)
def test_launchers_words_for_a_dead_rank(site, trouble, expected):
    text = complaint(site, trouble)
    assert expected in text
    assert "Primary job" not in text
    assert "on PATH" not in text


def test_rank_killed_under_a_real_launcher(build, ftbench, tmp_path):
    program = build.program("ft-mpi").path
    kill = 'case "$*" in *--bind*) kill -9 $$;; esac'
    script(tmp_path / "ft-mpi", f'# {WITH_OPEN_MPI}\n{kill}\nexec {program} "$@"')
    assert "killed by signal 9 (SIGKILL)" in ftbench("doctor", "--bin", tmp_path).stdout


@pytest.mark.parametrize(
    ("variable", "value", "sentence"),
    [
        ("OMPI_MCA_pml", "none_such", "was not found, or was unable to be opened. Remedy"),
        ("OMPI_MCA_btl", "self", "to reach each other for MPI communications. Remedy"),
    ],
)
def test_librarys_complaint_is_a_whole_sentence(
    ftbench, monkeypatch, tmp_path, variable, value, sentence
):
    """Open MPI 4.1 loses messages in one launch of four, which then has nothing to quote."""
    monkeypatch.setenv("OMPI_MCA_pml", "ob1")
    monkeypatch.setenv(variable, value)
    for folder in map(str, range(20)):
        result = ftbench("compare", "--class=S", "--transport=mpi", "--no-micro", "--out", folder)
        if "show_help.c" not in (tmp_path / folder / "failures.jsonl").read_text():
            break
    assert sentence in " ".join(result.stderr.split())


def test_openshmem_that_crashes_as_it_starts(site):
    frame = "[vm:04127] [ 2] /lib/liboshmem.so.40(mca_memheap_modex_recv_all+0x38b)[0x7fc62bdcccbb]"
    site.program("shmem", WITH_OPEN_MPI)
    site.launcher("oshrun", OPEN_MPI, first=f"echo '{frame}' >&2; exit 139")
    text = site.tool("doctor", "--transport", "shmem").stdout
    assert "set OMPI_MCA_orte_fork_agent to" in text
    assert "UCX_TLS" not in text


def test_missing_launcher_is_named(site):
    assert "put its launcher, mpirun, on PATH" in site.tool("doctor").stdout


@pytest.mark.parametrize(
    ("message", "chosen"),
    [
        ("  reason: No OFI providers found that could support the OFI conduit", "verbs"),
        ("*** FATAL ERROR: OFI provider 'cxi' selected at configure time is not available", ""),
    ],
)
def test_ofi_without_its_provider(site, message, chosen):
    site.program("gasnet-ofi", f"{WITH_OPEN_MPI} {with_gasnet('MPI', provider='cxi')}")
    site.export(FI_PROVIDER=chosen)
    text = complaint(site, f'echo "{message}" >&2; exit 3', "gasnet-ofi")
    assert f"built for 'cxi', and FI_PROVIDER is {repr(chosen) if chosen else 'not set'}" in text
    assert "set FI_PROVIDER to 'cxi'" in text
    assert "launcher" not in text


@pytest.mark.slow
def test_real_ofi_conduit_without_its_provider(build, ftbench):
    build.program("ft-gasnet-ofi")
    text = ftbench("doctor", "--transport", "gasnet-ofi", env={"FI_PROVIDER": "nosuch"}).stdout
    assert "GASNet was built for '" in text
    assert "FI_PROVIDER is 'nosuch'" in text
    assert "launcher" not in text


@pytest.fixture
def slow_start(site, monkeypatch):
    """The launcher takes 100 s by a clock that is never waited for."""
    site.launcher("mpirun", OPEN_MPI, blocks=[2])

    def late(command, timeout, watch):
        outcome = execute(command, timeout)
        is_cut_off = "--bind" in command.words and timeout < 100
        return replace(outcome, status=None) if is_cut_off else outcome

    monkeypatch.setattr("ftbench.launching.launch.execute", late)
    return site


def test_timeout_lengthens_the_doctors_trial(slow_start):
    cut = slow_start.tool("doctor").stdout
    assert "it timed out" in cut
    assert "raise --timeout" in cut
    assert "verified on 2 ranks" in slow_start.tool("doctor", "--timeout", 120).stdout


def test_timeout_lengthens_the_trials_of_compare(slow_start, monkeypatch):
    monkeypatch.setattr("ftbench.report.reports.write_report", lambda *_: None)
    assert slow_start.tool("compare", *QUICK).returncode == 3
    assert slow_start.tool("compare", *QUICK, "--timeout", 120).returncode == 0
    assert len(read(slow_start.folder / "out/records.jsonl")) == 2  # with direct stores too


def test_sweeps_trials_stay_short_unless_it_says_so(slow_start):
    for key, status in [("timeout", 3), ("trial_timeout", 0)]:
        file = slow_start.file("sweep.toml", f'class = "S"\nlaunches = 1\n{key} = 120')
        assert slow_start.tool("sweep", file, "--out", "out").returncode == status
