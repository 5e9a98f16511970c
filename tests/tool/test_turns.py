"""Jobs that take turns: the programs' part, and the tool's. None of this times anything; see
test_turns_soundness.py."""

import contextlib
import os
import secrets
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.machine import busy, processes_with
from support.programs import ACROSS_NODES, ENVIRONMENT, records_of, run, script, slow, words_of
from support.reference import checksums_of, nas_checksums
from support.samples import read, read_csv

SMALL = ["--class", "S", "--algorithm", "exchange", "--no-micro", "--out", "out"]
TWINS = ["--transport", "mpi", "--configuration", "one", "--configuration", "two"]


def together(*jobs):
    """Each job is a function of the option that seats it."""
    name = secrets.token_hex(4)
    with ThreadPoolExecutor(len(jobs)) as threads:
        seats = (f"--turns={name}:{place + 1}/{len(jobs)}" for place in range(len(jobs)))
        return list(threads.map(lambda job, seat: job(seat), jobs, seats))


def job_of(program, *arguments, ranks=2, **options):
    return lambda seat: program.launch(ranks, *arguments, seat, "--json", "-", **options)


def test_jobs_in_turns_match_nas_and_count_only_their_own_bytes(build):
    """Class W is long enough to be cut into turns."""
    names = ["mpi", "rma", "upc-smp", "gasnet-udp"]
    jobs = [job_of(build.program(f"ft-{name}"), "--class", "W") for name in names]
    records = [record for result in together(*jobs) for record in records_of(result)]
    for place, record in enumerate(records, 1):
        np.testing.assert_allclose(checksums_of(record), nas_checksums("W"), rtol=1e-12)
        assert record["bytes"]["messages"] == 7 * 128 * 128 * 32 * 16 // 2
        assert (record["standard"], record["turns"]["place"]) == (False, place)
    assert len({(len(one["seconds"]), one["turns"]["count"]) for one in records}) == 1


@pytest.mark.parametrize("other", ["--sync=signal", "--pipeline=on"])
def test_iterations_keep_their_numbers_in_any_cut(build, other):
    """The slow rank makes each transform a turn of its own, unless a pipeline needs them whole."""
    ft, problem = build.program("ft-mpi"), ("--class", "W", "--imbalance", 1000)
    results = together(job_of(ft, *problem), job_of(ft, *problem, other))
    for (record,) in map(records_of, results):
        np.testing.assert_allclose(checksums_of(record), nas_checksums("W"), rtol=1e-12)
        assert (record["turns"]["count"] == len(record["seconds"])) == (other == "--pipeline=on")


def test_sleeping_job_and_its_threads_use_no_cpu(build):
    spinning = {"OMP_WAIT_POLICY": "active", "GOMP_SPINCOUNT": "infinite"}
    job = job_of(build.program("ft-mpi"), "--class", "S", "--threads", 2, ranks=1, env=spinning)
    for (record,) in map(records_of, together(job, job)):
        assert record["turns"]["cpu_share_asleep"] < 0.05


def test_disturbed_turn_is_taken_again(build):
    cpu, path = min(os.sched_getaffinity(0)), build.program("ft-mpi").path
    words = ["taskset", "-c", cpu, path, "--class", "W", "--turns", f"{secrets.token_hex(4)}:1/1"]
    with busy(cpu):
        (record,) = records_of(run([*words, "--json", "-"]))
    assert 0 < record["turns"]["repeated"] <= 3 * record["turns"]["count"]
    assert record["bytes"]["own"] == 7 * 128 * 128 * 32 * 16


def test_job_that_has_fewer_turns_ends_the_other(build):
    ft = build.program("ft-mpi")
    jobs = (job_of(ft, "--class", "W", "--imbalance", 1000, "--iterations", n) for n in (1, 200))
    short, long = together(*jobs)
    assert (short.returncode, long.returncode) == (0, 3)
    assert "another job has ended" in long.stderr


@pytest.mark.parametrize("seat", ["a", "a:0/2", "a:3/2", ":1/2", "a:1/65", "a:1/2x"])
def test_bad_seat(build, seat):
    result = build.program("ft-mpi").alone("--turns", seat)
    assert result.returncode == 2
    assert "as in mine:1/2" in result.stderr


def groups_in(tmp_path):
    found = {}
    for record in read(tmp_path / "out/records.jsonl"):
        found.setdefault(record.get("turns", {}).get("group"), []).append(record)
    return found


@pytest.mark.parametrize("turns", ["on", "off"])
def test_compare_takes_turns_unless_told_not_to(tool, tmp_path, turns):
    words = ["--turns", "off"] * (turns == "off")
    assert tool("compare", *SMALL, *TWINS, "--ranks", 1, "--launches", 2, *words).returncode == 0
    groups = groups_in(tmp_path)
    assert sorted(map(len, groups.values())) == ([2, 2] if turns == "on" else [4])
    assert {one["standard"] for own in groups.values() for one in own} == {turns == "off"}
    rows = read_csv(tmp_path / "out/ft.csv")
    assert [row["launches_in_turns"] for row in rows] == ["2" if turns == "on" else "0"] * 2


OTHERS = [name for name in ACROSS_NODES if name not in ("mpi", "upc-udp")]


@pytest.mark.parametrize(
    "names", ["mpi,upc-udp", *(slow(",".join(OTHERS[n : n + 2])) for n in range(0, len(OTHERS), 2))]
)
def test_turns_across_nodes(build, on_cluster, tmp_path, names):
    """Three ranks, so that the nodes are uneven."""
    for name in names.split(","):
        build.program(f"ft-{name}")
    where = ["--cluster", 2, "--ranks", 3, "--link", "20gbit", "--transport", names]
    result = on_cluster("compare", *SMALL, *where, "--launches", 1)
    assert result.returncode == 0, result.stderr
    groups = groups_in(tmp_path)
    assert None not in groups, result.stderr
    records = [record for own in groups.values() for record in own]
    assert len(records) == 2 * len(names.split(","))  # with direct stores, and without
    for record in records:
        np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
        assert record["fabric"]["provider"] in ("tcp", "udp")


def compare_under(tool, tmp_path, body, *more):
    launcher = f"{script(tmp_path / 'launch', body)} env N={{ranks}}"
    return tool("compare", *SMALL, *TWINS, "--ranks", 1, "--launcher", launcher, *more)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ('s/"memory_bytes": [0-9]*, "shared/"memory_bytes": 1e8, "shared/', "holds no second job"),
        ('s/"room"/"other"/', "too old to take any"),
        ('s/"cpu_share_asleep": [^}]*/"cpu_share_asleep": 0.9/', "keeps a CPU busy"),
    ],
)
def test_jobs_that_cannot_share_are_launched_alone_and_the_verdict_says_why(
    tool, tmp_path, change, reason
):
    result = compare_under(tool, tmp_path, f"\"$@\" | sed '{change}'", "--launches", 1)
    assert result.returncode == 0, result.stderr
    assert list(groups_in(tmp_path)) == [None]
    assert reason in words_of(result.stdout)


def test_groups_that_keep_failing_give_way_to_plain_launches(tool, tmp_path):
    body = 'case "$*" in *--turns*) echo >>tries; echo error >&2; exit 1;; esac; exec "$@"'
    result = compare_under(tool, tmp_path, body, "--launches", 4)
    assert result.returncode == 0, result.stderr
    assert len(groups_in(tmp_path)[None]) == 8
    assert (tmp_path / "tries").read_text() == "\n" * 4
    assert "jobs fail when they share these nodes" in words_of(result.stdout)
    assert [one["status"] for one in read(tmp_path / "out/failures.jsonl")] == [1, 1]


@pytest.mark.slow
def test_group_has_no_more_logins_than_sshd_takes_at_once(tool, tmp_path):
    (tmp_path / "hosts").write_text("far\n")
    more = [word for number in range(5) for word in ("--configuration", f"other{number}")]
    words = "--launches", 1, "--hostfile", "hosts", *more
    result = compare_under(tool, tmp_path, 'exec "$@"', *words)
    assert result.returncode == 0, result.stderr
    assert sorted(map(len, groups_in(tmp_path).values())) == [2, 5]


def test_standard_times_are_not_pooled_with_turns(tool, tmp_path):
    words = "compare", *SMALL, *TWINS, "--ranks", 1, "--launches"
    assert tool(*words, 1).returncode == 0
    records = read(tmp_path / "out/records.jsonl")
    grid = "x".join(map(str, records[0]["grid"]))
    (tmp_path / "sweep.toml").write_text(f'grid = "{grid}"\ntransport = "mpi"')
    for plain in ((*words, 2, "--turns", "off"), ("sweep", "sweep.toml", "--out", "out")):
        result = tool(*plain)
        assert result.returncode == 2
        assert "must not be pooled with; choose another --out" in words_of(result.stderr)
    assert len(records) == 2
    assert read(tmp_path / "out/records.jsonl") == records


def test_budget_goes_by_what_launches_have_really_cost(tool, tmp_path, monkeypatch):
    words = "compare", "--class", "S", "--transport", "mpi", "--ranks", 1, "--out", "out"
    monkeypatch.setattr("ftbench.launching.lengths.START_SECONDS", 1000)
    assert tool(*words, "--budget", "4s", "--algorithm", "exchange,slabs").returncode == 0
    assert {one["algorithm"] for one in read(tmp_path / "out/records.jsonl")} == {
        "exchange",
        "slabs",
    }


def test_wrong_result_in_a_group_is_never_hidden_by_a_launch_alone(tool, tmp_path):
    body = """case "$*" in *:1/2) "$@" | sed 's/"passed"/"failed"/'; exit 1;; esac; exec "$@" """
    result = compare_under(tool, tmp_path, body, "--launches", 1)
    assert result.returncode == 1, result.stderr
    assert "failed verification" in words_of(result.stdout)


def ranks_in_turns(mark):
    found = []
    for process in processes_with(mark):
        with contextlib.suppress(OSError):
            is_rank = Path(os.readlink(process / "exe")).name.startswith("ft-")
            found += [process] * (is_rank and b"--turns" in (process / "cmdline").read_bytes())
    return found


@pytest.mark.parametrize("victim", ["tool", 0, slow(1), slow(2), slow(3)])
@pytest.mark.parametrize("where", [(), slow(("--cluster", "2"))], ids=["here", "cluster"])
def test_no_job_sleeps_on_after_kill(build, tmp_path, victim, where):
    build.needs("cluster")
    upc = "upc-udp" if where else "upc-smp"
    build.program(f"ft-{upc}")
    mark = f"UCX_MARK_OF_THIS_TEST={tmp_path}"
    words = ["compare", *SMALL, "--iterations", "5000", "--transport", f"mpi,{upc}", *where]
    with subprocess.Popen(
        [build.folder / "bin/ftbench", *words],
        cwd=tmp_path,
        env=os.environ | ({} if where else ENVIRONMENT) | dict([mark.split("=")]),
    ) as tool:
        while tool.poll() is None and not (tmp_path / "out/wisdom").exists():
            time.sleep(0.1)
        ranks = ranks_in_turns(mark)
        assert len(ranks) >= 4
        os.kill(tool.pid if victim == "tool" else int(ranks[victim].name), signal.SIGKILL)
        deadline = time.monotonic() + 30
        while set(ranks) & set(ranks_in_turns(mark)) and time.monotonic() < deadline:
            time.sleep(0.1)
        left = set(ranks) & set(ranks_in_turns(mark))
        tool.terminate()
    assert not left


@pytest.mark.slow
def test_ranks_end_by_themselves_when_a_partner_is_killed(build):
    """With no tool and no launcher, as on a node that has lost them."""
    words = [build.program("ft-mpi").path, "--class", "S", "--iterations", "20000", "--turns"]
    name = secrets.token_hex(4)
    jobs = [
        subprocess.Popen(
            [*words, f"{name}:{n}/3"], env=os.environ | ENVIRONMENT, stderr=subprocess.PIPE
        )
        for n in (1, 2, 3)
    ]
    assert b"iteration" in jobs[0].stderr.readline()
    jobs[1].kill()
    assert [job.wait(30) for job in jobs] == [3, -9, 3]
