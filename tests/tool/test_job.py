"""compare --slurm. Its job runs here among mocks, and under the real Slurm in test_components."""

import json
import os
import re
import shlex

import pytest
from ftbench.records.files import read_failure
from ftbench.verdict.verdict import verdicts
from support.programs import run, run_job, script, words_of
from support.samples import comparison, groups_of, read

SMALL = ["--grid", "16x12x8", "--ranks", 1, "--transport", "mpi", "--turns", "off"]


def options_of(job):
    return dict(re.findall(r"#SBATCH --([\w-]+)=?(.*)", job.read_text()))


def minutes_of(job):
    hours, minutes, _ = map(int, options_of(job)["time"].split(":"))
    return 60 * hours + minutes


def test_class_d_is_one_job_that_asks_for_whole_nodes_and_the_time_that_it_needs(tool, tmp_path):
    names = []

    def written(*words):
        result = tool("compare", "--class", "D", "--slurm", "--out", "out", *words)
        assert result.returncode == 0, result.stderr
        names.append(f"job.sh.{len(names)}" if names else "job.sh")
        assert sorted(path.name for path in (tmp_path / "out").iterdir()) == names
        return tmp_path / "out/job.sh", words_of(result.stdout)

    job, said = written("--ranks", 256, "--nodes", 8)
    wanted = {"nodes": "8", "ntasks-per-node": "32", "exclusive": "", "mem": "0"}
    assert options_of(job).items() >= wanted.items()
    few = minutes_of(job)
    assert f"{8 * few / 60:.2f} node-hours at most" in said
    assert minutes_of(written("--ranks", 1024, "--nodes", 32)[0]) < few / 2
    assert 60 < minutes_of(written("--ranks", 256, "--nodes", 8, "--budget", "1h")[0]) < 70


def test_microbenchmarks_fit_a_nodes_memory_on_many_ranks(build, tool):
    """All-to-all in messages of 4 MiB would take 40 GiB of each of these ranks."""
    words = ["--class", "D", "--ranks", 1024, "--nodes", 32, "--transport", "mpi", "--dry-run"]
    lines = tool("compare", "--slurm", *words).stdout.splitlines()
    launches = [shlex.split(line.partition("net-mpi ")[2]) for line in lines if "net-mpi " in line]
    tests = ",".join(words[words.index("--test") + 1] for words in launches).split(",")
    assert {"latency", "flood", "overlap", "alltoall", "load", "memory"} == set(tests)
    for words in launches:
        assert int(build.program("net-mpi").alone(*words, "--segment-for", 1024).stdout) < 2**28


@pytest.mark.parametrize("more", ["--cluster 2", "--link 1gbit", "--hostfile h", "--application a"])
def test_what_has_no_place_in_a_job(tool, tmp_path, more):
    result = tool("compare", "--slurm", "--out", "out", *more.split())
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert f"does not go with {more.split()[0]}" in result.stderr


def test_job_that_cannot_succeed_is_named(tool, tmp_path):
    words = ["--class", "D", "--ranks", 256, "--nodes", 8, "--transport", "mpi", "--budget", 30]
    assert "may settle nothing" in tool("compare", "--slurm", "--out", "out", *words).stderr
    result = run_job([tmp_path / "out/job.sh"], {"SLURM_JOB_NUM_NODES": "1"})
    assert (result.returncode, "needs 8 nodes, and its job has 1" in result.stderr) == (2, True)


@pytest.fixture(params=[["compare", *SMALL], ["sweep", "sweep.toml"]], ids=["compare", "sweep"])
def write_script(request, tool, tmp_path):
    """Returns the script, and what the tool warned of."""
    (tmp_path / "sweep.toml").write_text('class = "S"\nranks = 1\nlauncher = "env N={ranks}"')

    def write():
        result = tool(*request.param, "--slurm", "--out", "out")
        assert result.returncode == 0, result.stderr
        return next(tmp_path.glob("out/*.sh")), result.stderr

    return write


def test_job_outside_slurm_starts_nothing(write_script):
    job, _ = write_script()
    result = run([job])
    assert (result.returncode, "submit it with sbatch" in result.stderr) == (2, True)
    assert "trial" not in result.stderr
    assert [path for path in job.parent.iterdir() if path.stat().st_size] == [job]


def test_edits_to_a_script_are_kept_when_it_is_written_again(write_script):
    job, _ = write_script()
    assert "is kept" not in write_script()[1]
    written = job.read_bytes()
    edits = [
        written.replace(b"\n", b" -l\n# caf\xe9\n\n#SBATCH -A ours\n", 1),
        b"\xef\xbb\xbf" + written.replace(b"\n", b"\r\n"),
        re.sub(rb"# ftbench wrote.*\n", b"", written),
        re.sub(rb"job-name=.*", b"job-name=mine", written),
    ]
    for number, edited in enumerate(edits, 1):
        job.write_bytes(edited)
        assert f"is kept as out/{job.name}.{number}" in write_script()[1]
    assert [path.read_bytes() for path in sorted(job.parent.iterdir())] == [written, *edits]


def test_edited_script_that_is_a_link_stays_as_it_is(write_script, tmp_path):
    job, _ = write_script()
    written, mine = job.read_text(), tmp_path / "mine.sh"
    mine.write_text(written + "# mine")
    job.unlink()
    job.symlink_to(mine)
    write_script()
    assert (job.read_text(), mine.read_text()) == (written, written + "# mine")


def test_costly_slips_are_named(build, ftbench):
    def said(*words):
        return words_of(ftbench("compare", "--slurm", "--dry-run", "--nodes", 8, *words).stderr)

    assert "only 8 ranks; give --ranks" in said("--transport", "mpi")
    assert "options go to sbatch" in said("--account", "ours")
    build.program("ft-gasnet-smp")
    text = said("--ranks", 16, "--transport", "mpi,gasnet-smp")
    assert "gasnet-smp is left out, since the smp network needs one node" in text
    assert "on 8 nodes for 16 ranks" in text
    assert "give --ranks" not in text


def submit(tool, tmp_path, trouble, left, problem=SMALL):
    """`trouble` runs before launch number $n, and squeue says that so much time is `left`."""
    count = f"echo >>{tmp_path}/count; n=$(wc -l <{tmp_path}/count)"
    launcher = script(tmp_path / "launch", f'{count}\n{trouble}\nshift; exec "$@"')
    script(tmp_path / "squeue", f"echo {left}")
    words = [*problem, "--launcher", f"{launcher} {{ranks}}", "--slurm", "--out", "a b'$(c)"]
    assert tool("compare", *words).returncode == 0
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    job = tmp_path / "a b'$(c)/job.sh"
    return run_job(["sh", "-c", 'JOB=$$ exec "$0"', job], variables, cwd="/")


@pytest.mark.parametrize(
    ("signal", "status"), [("KILL", -9), pytest.param("TERM", 130, marks=pytest.mark.slow)]
)
def test_job_that_is_cut_off_leaves_its_page_and_goes_on(tool, tmp_path, signal, status):
    out = tmp_path / "a b'$(c)"
    result = submit(tool, tmp_path, f'[ "$n" = 4 ] && kill -{signal} "$JOB" && sleep 9', "1:00:00")
    assert (result.returncode, len(read(out / "records.jsonl"))) == (status, 2), result.stderr
    assert "had not ended" in (out / "report.html").read_text()
    assert json.loads((out / "verdict.json").read_text()) == []  # one rank has no questions
    result = submit(tool, tmp_path, "", "0:30")
    assert (result.returncode, len(read(out / "records.jsonl"))) == (0, 2), result.stderr
    assert "Resuming after 2 launches" in result.stderr
    assert "as the budget had no room" in words_of(result.stdout)
    assert "had not ended" not in (out / "report.html").read_text()
    assert len((out / "jobs.log").read_text().splitlines()) == 2


@pytest.mark.slow
def test_job_that_is_cut_off_before_any_transform_leaves_its_microbenchmarks(tool, tmp_path):
    out = tmp_path / "a b'$(c)"
    kill = 'case "$*" in *ft-mpi*16x12x8*) kill -KILL "$JOB"; exit;; esac'
    trouble = f'{kill}\nshift; exec mpirun --oversubscribe -np 2 "$@"'
    words = ["--grid", "16x12x8", "--ranks", 2, "--transport", "mpi", "--turns", "off"]
    assert submit(tool, tmp_path, trouble, "1:00:00", words).returncode == -9
    assert {record["benchmark"] for record in read(out / "records.jsonl")} == {"net"}
    page = (out / "report.html").read_text()
    assert "had not ended" in page
    assert "<table" in page
    assert json.loads((out / "verdict.json").read_text()) == []


def test_verdict_says_what_stood_out_among_its_nodes():
    groups = groups_of(comparison())
    line = {"ranks": 2, "nodes": 1, "standing_out": ["n7 sends at 3 MB/s."]}
    (verdict,) = verdicts(groups, [read_failure(line, "")]).values()
    assert verdict.troubles == ["n7 sends at 3 MB/s."]
    assert "n7 sends at 3 MB/s." in next(verdict.as_data())["caveats"]
