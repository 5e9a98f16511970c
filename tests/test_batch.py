"""Budgets and batch scripts. The scripts run here under a shell, and under Slurm elsewhere."""

import os
import re

import pytest
from programs import ROOT, run, script
from samples import launches, read, write

TINY = 'grid = "16x12x8"\ntransport = "mpi"\nranks = 1\n'
CLASS_B = 'class = "B"\ntransport = "mpi"\nranks = 2\nlaunches = 10\n'


def scripts(ftbench, tmp_path, text, *options, status=0):
    (tmp_path / "sweep.toml").write_text(text)
    result = ftbench("sweep", "sweep.toml", "--slurm", "--out", "out", *options)
    assert result.returncode == status, result.stderr
    return sorted(tmp_path.glob("out/*.sh")), result


def earlier(tmp_path, seconds):
    """Class B's 21 transforms. A launch has 5 more, and takes 2 s to start."""
    names = ("exchange", "slabs", "pencils")
    return "--earlier", write(
        tmp_path / "old", [r for n in names for r in launches("mpi", n, seconds)]
    )


def test_dry_run_gives_the_cost_from_earlier_records(ftbench, tmp_path):
    options = ("--transport", "mpi", "--algorithm", "exchange", "--no-micro", "--launches", 10)
    result = ftbench("compare", "--dry-run", *options, *earlier(tmp_path, 2100))
    assert len(result.stdout.splitlines()) == 10
    assert "10 launches and 1 trials: about 7.2 h and 7.23 node-hours" in result.stderr
    assert "earlier records" in result.stderr


def test_dry_run_without_records_goes_by_the_model(ftbench, tmp_path):
    def node_hours(*options):
        errors = ftbench(
            "compare", "--dry-run", "--no-micro", "--transport", "mpi", "--launches", 6, *options
        ).stderr
        assert "the model" in errors
        return float(re.search(r"([\d.]+) node-hours", errors)[1])

    # 36 launches send 26 x 512 MiB from each of two nodes, at 12.5 MB/s.
    wire = 36 * 26 * 2**29 / 12.5e6 * 2 / 3600
    assert wire < node_hours("--class", "C", "--cluster", 2, "--link", "100mbit") < 1.1 * wire
    assert not list(tmp_path.iterdir())


def test_work_is_split_by_whole_rounds(ftbench, tmp_path):
    """A round takes 3 x 262 s, so with the margin three fit an hour."""
    text = CLASS_B + '[slurm]\ntime = "1:00:00"'
    jobs, result = scripts(ftbench, tmp_path, text, *earlier(tmp_path, 210))
    rounds = [re.findall(r"^begin_round (\d+)", job.read_text(), re.M) for job in jobs]
    assert ["".join(part) for part in rounds] == ["012", "345", "678", "9"]
    assert sum(job.read_text().count("\nrun ") for job in jobs) == 30
    assert "30 launches" in result.stderr


@pytest.mark.parametrize("time", ['"13"', "13", '"13:00"', '"0:13:00"', "00:13:00", '"0-0:13"'])
def test_round_that_cannot_fit_is_refused(ftbench, tmp_path, time):
    text = CLASS_B + f"[slurm]\ntime = {time}"
    jobs, result = scripts(ftbench, tmp_path, text, *earlier(tmp_path, 420), status=2)
    assert (jobs, "take 26 min, and Slurm's time is 13 min" in result.stderr) == ([], True)


def test_committed_campaigns_fit_their_limits_and_ask_for_memory(ftbench, tmp_path):
    text = (ROOT / "results/cluster/class-d.toml").read_text()
    jobs, _ = scripts(ftbench, tmp_path, text)
    two_nodes = next(job for job in jobs if "-64-ranks" in job.name).read_text()
    # Exchange keeps three arrays of 32 GiB.
    assert 48 * 1024 < int(re.search(r"#SBATCH --mem=(\d+)M", two_nodes)[1]) < 96 * 1024


def test_modules_are_loaded_and_other_keys_are_options(ftbench, tmp_path):
    text = TINY + 'launches = 1\nlauncher = "env N={ranks}"\n[slurm]\n'
    text += 'modules = ["gcc/12", "a b;c"]\nmem = "3G"\nqos = "debug"'
    (job,), _ = scripts(ftbench, tmp_path, text)
    options = re.findall("#SBATCH (.*)", job.read_text())
    assert [word for word in options if re.match("--(mem|qos|mod)", word)] == [
        "--mem=3G",
        "--qos=debug",
    ]
    script(tmp_path / "module", f'printf "%s\\n" "$@" >{tmp_path}/loaded')
    assert run([job], env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).returncode == 0
    assert (tmp_path / "loaded").read_text().splitlines() == ["load", "gcc/12", "a b;c"]


def troubled(ftbench, tmp_path, trouble, more=""):
    """`trouble` runs before launch number $n, the trial being the first."""
    count = f"echo >>{tmp_path}/count; n=$(wc -l <{tmp_path}/count)"
    launcher = script(tmp_path / "launch", f'shift; {count}\n{trouble}\nexec "$@"')
    text = TINY + f'launches = 2\nlauncher = "{launcher} {{ranks}}"\n' + more
    return scripts(ftbench, tmp_path, text)[0][0]


def test_job_that_is_cut_off_leaves_whole_rounds(ftbench, tmp_path):
    job = troubled(ftbench, tmp_path, '[ "$n" = 7 ] && kill -9 "$JOB"')
    records = tmp_path / "out/records-1-ranks.jsonl"
    assert run(["sh", "-c", 'JOB=$$ exec "$0"', job]).returncode == -9
    assert [record["round"] for record in read(records)] == [0] * 3
    assert run([job]).returncode == 0
    assert [record["round"] for record in read(records)] == [0] * 3 + [1] * 3


def test_run_without_its_record_is_a_failure(ftbench, tmp_path):
    job = troubled(ftbench, tmp_path, '[ "$n" = 2 ] && exit 0')
    assert (run([job]).returncode, len(list(tmp_path.glob("out/logs/*.done")))) == (3, 5)
    assert run([job]).returncode == 0
    assert len(read(tmp_path / "out/records-1-ranks.jsonl")) == 6


def test_failed_trial_leaves_the_transport_out_of_the_job(ftbench, tmp_path):
    trouble = 'case "$*" in *ft-rma*) echo \'error: no "window" \\\' >&2; exit 1;; esac'
    job = troubled(ftbench, tmp_path, trouble, '[[ft]]\ntransport = ["mpi", "rma"]')
    assert run([job]).returncode == 3
    assert len(read(tmp_path / "out/records-1-ranks.jsonl")) == 6
    assert re.search("Left out: rma, .*error: no window", ftbench("report", "out").stdout)
