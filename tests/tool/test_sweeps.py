"""ftbench compare, sweep and doctor, on the real programs."""

import codecs
import os
import re
import shlex
import signal
import subprocess
import time

import pytest
from support.programs import ENVIRONMENT, run_job, script
from support.samples import NAS_LOG, read
from support.sweeps import HANG, TINY, is_running, sweep, troubled_sweep


@pytest.mark.slow
def test_doctor_launches_every_program(build, ftbench):
    result = ftbench("doctor", timeout=180)
    assert result.returncode == 0, result.stdout
    assert result.stdout.count("verified on 2 ranks") == len(list(build.folder.glob("bin/ft-*")))


@pytest.mark.parametrize("transport", ["upc-smp", "shmem"])
@pytest.mark.slow
def test_microbenchmarks_get_a_heap_beyond_the_default(build, ftbench, tmp_path, transport):
    build.program(f"net-{transport}")
    text = (
        f'[[net]]\ntransport = "{transport}"\nlaunches = 1\n'
        'test = "flood"\nsizes = "4M"\ndepth = 36\nmilliseconds = 1\n'
    )
    result = sweep(ftbench, tmp_path, text)
    assert result.returncode == 0, result.stderr
    assert {record["bytes"] for record in read(tmp_path / "out/records.jsonl")} == {4 * 2**20}


def test_doctor_launches_mpich(build, ftbench):
    result = ftbench("doctor", "--bin", build.program("ft-mpi", "mpich").path.parent)
    assert (result.returncode, result.stdout.count("verified on 2 ranks, MPICH")) == (0, 2)
    assert "missing  upc: get Berkeley UPC" in result.stdout


def test_compare_gives_records_a_page_and_a_verdict(ftbench, tmp_path):
    nas = script(
        tmp_path / "ft.S.x",
        f'[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ] || cat <<"END"\n{NAS_LOG}END'.replace(
            "512x 256x 256", "64x 64x 64"
        ).replace("=                       20", "= 6"),
    )
    result = ftbench(
        "compare",
        "--class",
        "s",
        "--quick",
        "--transport",
        "RMA,mpi",
        "--nas",
        nas,
        "--out",
        "out",
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    records = read(tmp_path / "out" / "records.jsonl")
    assert sum(record["benchmark"] == "ft" for record in records) == 2 * 3 + 2 + 2 + 1 + 1
    assert {record["test"] for record in records if record["benchmark"] == "net"} == {
        "latency",
        "flood",
    }
    for topic in (
        "Fastest",
        "One-sided against two-sided",
        "Overlap alone",
        "direct stores",
        "Against the NAS code",
    ):
        assert topic in result.stdout
    assert (tmp_path / "out" / "report.html").exists()


def test_launches_are_interleaved_in_shuffled_rounds(tool, tmp_path):
    options = ("--dry-run", "--no-micro", "--transport", "mpi", "--launches", 6, "--out", "out")
    lines = tool("compare", *options).stdout.splitlines()
    rounds = [tuple(lines[start : start + 9]) for start in range(0, len(lines), 9)]
    assert (len(rounds), len({frozenset(one) for one in rounds})) == (6, 1)
    assert len(set(rounds)) > 3
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_every_transport_crosses_the_link(build, ftbench, tmp_path):
    build.needs("link")
    result = sweep(
        ftbench,
        tmp_path,
        'class = "S"\nalgorithm = "slabs"\nlink = "2 Gbit/s"\nlaunches = 1\ndirect = [true, false]',
        timeout=240,
    )
    assert result.returncode == 0, result.stderr
    records = read(tmp_path / "out" / "records.jsonl")
    assert len(records) == len(
        [path for path in build.folder.glob("bin/ft-*") if not path.name.endswith("smp")]
    )
    for record in records:
        assert (record["link"]["rate"], record["link"]["expected_bytes"]) == (
            2e9,
            (7 if record["transport"] == "fftw-mpi" else 9) * 64**3 * 16 / 2,
        )
        assert record["link"]["bytes"] >= record["link"]["expected_bytes"]


@pytest.mark.parametrize("test", ["latency", "flood", "overlap", "alltoall"])
def test_microbenchmarks_expect_no_more_bytes_than_they_send(build, tool, tmp_path, test):
    build.needs("link")
    text = (
        f'[[net]]\ntransport = "mpi"\nlaunches = 1\nlink = "20gbit"\ntest = "{test}"\n'
        'sizes = "256K"\ndepth = 64\nmilliseconds = 1\n'
    )
    result = sweep(tool, tmp_path, text)
    assert result.returncode == 0, result.stderr
    counts = read(tmp_path / "out/records.jsonl")[0]["link"]
    assert 0 < counts["expected_bytes"] <= counts["bytes"]


def test_run_that_skips_the_link_is_rejected(build, tool, tmp_path):
    build.needs("link")
    build.program("ft-gasnet-udp")
    launcher = (
        "env GASNET_SUPERNODE_MAXSIZE=2 GASNET_SPAWNFN=L GASNET_MASTERIP=127.0.0.1 amudprun "
        "-np {ranks}"
    )
    result = sweep(
        tool,
        tmp_path,
        'class = "S"\nalgorithm = "slabs"\nlink = "4gbit"\ntransport = '
        f'"gasnet-udp"\nlaunches = 1\nlauncher = "{launcher}"',
    )
    assert result.returncode == 3
    assert "skipped the link" in result.stderr
    assert read(tmp_path / "out" / "records.jsonl") == []


def test_forbidden_namespaces_are_named(ftbench, tmp_path):
    script(tmp_path / "unshare", "echo 'unshare failed: Operation not permitted' >&2; exit 1")
    result = ftbench(
        "compare",
        "--link",
        "1gbit",
        "--out",
        "out",
        "--transport",
        "mpi",
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
    )
    assert result.returncode == 3
    assert "namespaces" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_sweep_file_from_windows_with_weak_scaling(tool, tmp_path, encoding):
    text = (
        '# für Jörg\r\nClasses = "s"\r\nRANKS = [1, "2", 6]\r\nScaling = "Weak"\r\nTransport = '
        '"MPI"\r\nalgorithm = "Slabs"\r\nlaunches = 1\r\n'
    )
    (tmp_path / "sweep.toml").write_bytes(codecs.encode(text, encoding))
    commands = [
        shlex.split(line) for line in tool("sweep", "sweep.toml", "--dry-run").stdout.splitlines()
    ]
    assert sorted(words[words.index("--grid") + 1] for words in commands) == [
        "64x192x128",
        "64x64x128",
        "64x64x64",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('algoritm = "slabs"', "unknown key 'algoritm'; did you mean 'algorithm'?"),
        ("[[ft]]\nwindw = 4", "did you mean 'window'?"),
        ('algorithm = "slab"', "not 'slab'"),
        ("ranks = 0", "'ranks' takes a whole number"),
        ("ranks = []", "'ranks' is empty"),
        ("ranks = 4\nnodes = 2\nranks_per_node = 4", "take 1 node, not 2"),
        ('link = "4gb"', "'4gb'"),
        ('launcher = "run -n {rank}"', "did you mean 'ranks'?"),
        ("class = B", "line 4"),
        ('algorithm = "exchange"\nbatch = 4', "nothing to run: --batch does not apply to exchange"),
    ],
)
def test_bad_sweep_file(tool, tmp_path, text, cause):
    result = sweep(tool, tmp_path, TINY + text)
    assert result.returncode == 2
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_programs_own_rules_decide_what_a_sweep_leaves_out(tool, tmp_path):
    result = sweep(tool, tmp_path, TINY + "direct = true\npipeline = true", "--dry-run")
    assert result.stdout.count("--direct on --pipeline on") == 2
    assert (
        "1 variant left out, since --pipeline on does not go with --algorithm exchange"
        in result.stderr
    )


def test_no_break_space_in_a_name_is_kept(tool, tmp_path):
    name = "my\xa0MPI"
    text = TINY + f'ranks = 1\nalgorithm = "slabs"\n[configuration."{name}"]\nenv.NOTE = "{name}"'
    assert sweep(tool, tmp_path, text).returncode == 0
    assert f"Fastest: {name}: mpi slabs" in tool("report", "out", "--figures", 0).stdout


def test_crash_and_hang_are_recorded_and_the_sweep_resumes(tool, tmp_path, monkeypatch):
    monkeypatch.setattr("ftbench.processes.sessions.GRACE_SECONDS", 0.3)
    text = troubled_sweep(
        tmp_path, f"*exchange*) echo boom >&2; kill -SEGV $$;; *pencils*) {HANG};;", 4
    )
    assert sweep(tool, tmp_path, text).returncode == 3
    failures = {failure["status"]: failure for failure in read(tmp_path / "out" / "failures.jsonl")}
    assert "boom" in failures[-11]["output"]
    assert failures[None]["problem"] == "it timed out"
    assert not is_running(tmp_path / "pid")
    (first,) = read(tmp_path / "out" / "records.jsonl")
    (tmp_path / "broken").unlink()
    assert sweep(tool, tmp_path, text).returncode == 0
    records = read(tmp_path / "out" / "records.jsonl")
    assert (records[0], len(records)) == (first, 3)


def test_interrupt_keeps_finished_runs_and_leaves_no_process(build, tmp_path):
    (tmp_path / "sweep.toml").write_text(
        troubled_sweep(tmp_path, f"*) [ -s out/records.jsonl ] && {{ {HANG}; }};;", 60)
    )
    command = [build.folder / "bin" / "ftbench", "sweep", "sweep.toml", "--out", "out"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=os.environ | ENVIRONMENT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (tmp_path / "pid").exists():
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert not is_running(tmp_path / "pid")
    assert len(read(tmp_path / "out" / "records.jsonl")) == 1


def test_batch_script_runs_resumes_and_keeps_text_as_text(tool, tmp_path):
    (tmp_path / "sweep.toml").write_text(
        TINY + 'ranks = [1, 2]\nlauncher = "env RANKS={ranks}"\n[slurm]\ntime = "0:10:00"\n'
    )
    folder = tmp_path / "a b'$(touch escaped)"
    assert tool("sweep", "sweep.toml", "--slurm", "--out", folder).returncode == 0
    job, _ = sorted(folder.glob("*.sh"))
    assert "#SBATCH --time=0:10:00\n" in job.read_text()
    assert [run_job([job], cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    assert len(read(next(folder.glob("*.jsonl")))) == 3
    assert not list(tmp_path.rglob("escaped"))


def test_batch_job_stores_the_nas_programs_record_and_runs_it_once(tool, tmp_path):
    log = re.sub(r"(?m)(?<= )2$", "1", NAS_LOG)
    log = log.replace("512x 256x 256", "64x 64x 64").replace("=                       20", "= 6")
    nas = script(tmp_path / "nas.x", f'echo >>{tmp_path}/runs; cat <<"END"\n{log}END')
    text = 'class = "S"\ntransport = "mpi"\nalgorithm = "slabs"\nranks = 1\nlaunches = 1\n'
    (tmp_path / "sweep.toml").write_text(text + f'nas = "{nas}"\nlauncher = "env N={{ranks}}"')
    assert tool("sweep", "sweep.toml", "--slurm", "--out", "out").returncode == 0
    for _ in range(2):
        result = run_job([tmp_path / "out/job-1-ranks.sh"])
        assert result.returncode == 0, result.stderr
    assert (tmp_path / "runs").read_text() == "\n"
    records = read(tmp_path / "out/records-1-ranks.jsonl")
    assert sorted(record["transport"] for record in records) == ["mpi", "nas"]
