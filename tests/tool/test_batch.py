"""Budgets and batch scripts. The scripts run here under a shell, and under Slurm elsewhere."""

import os
import re
import shlex

import pytest
from support.mock_site import stored_record
from support.programs import ROOT, run_job, script, slow, words_of
from support.samples import launches, read, write

TINY = 'grid = "16x12x8"\ntransport = "mpi"\nranks = 1\n'
CLASS_B = 'class = "B"\ntransport = "mpi"\nranks = 2\nlaunches = 10\n'


def scripts(tool, tmp_path, text, *options, status=0):
    (tmp_path / "sweep.toml").write_text(text)
    result = tool("sweep", "sweep.toml", "--slurm", "--out", "out", *options)
    assert result.returncode == status, result.stderr
    return sorted(tmp_path.glob("out/*.sh")), result


def time_of(job):
    return re.search(r"#SBATCH --time=(.*)", job.read_text())[1]


def earlier(tmp_path, seconds):
    """Class B's 21 transforms. A launch has 5 more, and takes 2 s to start."""
    names = ("exchange", "slabs", "pencils")
    return "--earlier", write(
        tmp_path / "old", [r for n in names for r in launches("mpi", n, seconds)]
    )


def test_dry_run_gives_the_cost_from_earlier_records(tool, tmp_path):
    options = ("--transport", "mpi", "--algorithm", "exchange", "--no-micro", "--launches", 5)
    result = tool("compare", "--dry-run", *options, *earlier(tmp_path, 2100))
    assert len(result.stdout.splitlines()) == 2 * 5  # with direct stores, and without
    assert "10 launches and 1 trial: about 7.2 h and 7.23 node-hours" in result.stderr
    assert "earlier records" in result.stderr


def test_dry_run_without_records_goes_by_the_model(tool, tmp_path):
    def node_hours(*options):
        errors = tool(
            "compare", "--dry-run", "--no-micro", "--transport", "mpi", "--launches", 6, *options
        ).stderr
        assert "the model" in errors
        return float(re.search(r"([\d.]+) node-hours", errors)[1])

    # 36 launches send 26 x 512 MiB from each of two nodes, at 12.5 MB/s.
    wire = 36 * 26 * 2**29 / 12.5e6 * 2 / 3600
    assert wire < node_hours("--class", "C", "--cluster", 2, "--link", "100mbit") < 1.1 * wire
    assert not list(tmp_path.iterdir())


def test_work_is_split_by_whole_rounds(tool, tmp_path):
    """A round takes 3 x 262 s, so with the margin three fit an hour."""
    text = CLASS_B + '[slurm]\ntime = "1:00:00"'
    jobs, result = scripts(tool, tmp_path, text, *earlier(tmp_path, 210))
    rounds = [re.search(r"--job \S+ (\d+) (\d+)", job.read_text()).groups() for job in jobs]
    assert ["-".join(part) for part in rounds] == ["0-2", "3-5", "6-8", "9-9"]
    assert [time_of(job) for job in jobs] == ["1:00:00"] * 3 + ["0:37:00"]
    assert "30 launches" in result.stderr


@pytest.mark.parametrize("more", ["", '[slurm]\ntime = "8:00:00"'])
def test_limit_follows_the_estimate(tool, tmp_path, more):
    """30 launches of 28 s and a trial, twice, and 10 minutes."""
    (job,), _ = scripts(tool, tmp_path, CLASS_B + more, *earlier(tmp_path, 21))
    assert time_of(job) == "0:39:00"


def test_dry_run_has_the_commands_of_the_jobs(site):
    site.launcher("srun", blocks=[1, 1])
    text = 'class = "S"\nnodes = 2\nlaunches = 1\n[slurm]\ntime = 30'
    (job,), _ = scripts(site.tool, site.folder, text)
    printed = site.tool("sweep", "sweep.toml", "--dry-run", "--out", "out").stdout.splitlines()
    assert run_job([job], {"PATH": site.path}).returncode == 0
    started = (site.folder / "started").read_text().splitlines()
    assert [line[line.index("srun ") :] for line in printed] == started[1:]


@pytest.mark.parametrize("words", ["--slurm --out out", "--dry-run"])
def test_earlier_records_that_match_nothing_are_named(tool, tmp_path, words):
    options = ["compare", "--transport", "mpi", *words.split(), *earlier(tmp_path, 21)]
    assert "old is not used" in tool(*options, "--nodes", 2).stderr
    assert "is not used" not in tool(*options).stderr


def test_each_part_runs_its_own_rounds_of_the_file_as_it_was(tool, tmp_path):
    text = TINY + 'algorithm = "slabs"\nlaunches = 2\nlauncher = "env N={ranks}"\n'
    jobs, _ = scripts(tool, tmp_path, text + '[slurm]\ntime = "0:07"')
    (tmp_path / "sweep.toml").unlink()
    variables = {"SLURM_JOB_ID": "77", "SLURM_JOB_NODELIST": "n[3-4]"}
    assert [run_job([job], variables).returncode for job in reversed(jobs)] == [0, 0]
    stored = [read(path) for path in sorted(tmp_path.glob("out/records-*"))]
    assert [[record["round"] for record in own] for own in stored] == [[0], [1]]
    assert "job-1-ranks-part-2.sh job=77 nodes=n[3-4]" in (tmp_path / "out/jobs.log").read_text()
    assert "n[3-4]" not in str(stored)


@pytest.mark.parametrize("time", ['"13"', "13", '"13:00"', '"0:13:00"', "00:13:00", '"0-0:13"'])
def test_round_that_cannot_fit_is_refused(tool, tmp_path, time):
    text = CLASS_B + f"[slurm]\ntime = {time}"
    jobs, result = scripts(tool, tmp_path, text, *earlier(tmp_path, 420), status=2)
    assert "take 26 min, and Slurm's time is 13 min" in result.stderr
    assert jobs == []


def test_committed_campaigns_fit_their_limits_and_ask_for_memory(tool, tmp_path):
    text = (ROOT / "results/cluster/class-d.toml").read_text()
    jobs, _ = scripts(tool, tmp_path, text)
    two_nodes = next(job for job in jobs if "-64-ranks" in job.name).read_text()
    # Exchange keeps three arrays of 32 GiB.
    assert 48 * 1024 < int(re.search(r"#SBATCH --mem=(\d+)M", two_nodes)[1]) < 96 * 1024


def test_modules_are_loaded_and_other_keys_are_options(tool, tmp_path):
    text = TINY + 'launches = 1\nalgorithm = "slabs"\nlauncher = "env N={ranks}"\n[slurm]\n'
    text += 'modules = ["gcc/12", "a b;c"]\nmem = "3G"\nqos = "debug"'
    (job,), _ = scripts(tool, tmp_path, text)
    options = re.findall("#SBATCH (.*)", job.read_text())
    assert [word for word in options if re.match("--(mem|qos|mod)", word)] == [
        "--mem=3G",
        "--qos=debug",
    ]
    script(tmp_path / "module", f'printf "%s\\n" "$@" >{tmp_path}/loaded')
    assert run_job([job], env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).returncode == 0
    assert (tmp_path / "loaded").read_text().splitlines() == ["load", "gcc/12", "a b;c"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("ranks = 8\nranks_per_node = 4", "'ranks' is under [slurm]"),
        ("timeout = 60", "'timeout' is under [slurm]"),
        ('partiton = "debug"', "unknown sbatch option 'partiton'; did you mean 'partition'?"),
        ('wrap = "true"', "unknown sbatch option 'wrap'"),
        ("partition = true", "'partition' under [slurm] takes a value"),
        ('account = ""', "'account' under [slurm] takes a value"),
        ('contiguous = "always"', "takes true or false"),
        ('mem = "3.5 GB"', 'takes a size such as "4G"'),
        ('mem = "3G"\nmem_per_cpu = "1G"', "only one of mem and mem-per-cpu"),
        ("nodes = 4", "'nodes' under [slurm] does not suit the job of 2 rank(s)"),
        ("ntasks = 1", "'ntasks' under [slurm] does not suit"),
        ('account = "x\\nrm -r /tmp/x"', "sbatch cannot take"),
    ],
)
def test_script_that_sbatch_would_refuse_is_not_written(site, lines, cause):
    text = f'class = "S"\nlaunches = 1\n[slurm]\n{lines}'
    jobs, result = scripts(site.tool, site.folder, text, status=2)
    assert cause in result.stderr
    assert jobs == []


def test_misplaced_key_is_refused_without_a_script_too(site):
    result = site.tool("sweep", site.file("s.toml", TINY + "[slurm]\nranks = 8"), "--dry-run")
    assert "'ranks' is under [slurm]" in result.stderr


def test_options_of_plugins_and_short_names_are_passed_on(site):
    script(site.path / "sbatch", "echo 'Options provided by plugins:\n      --uenv=IMAGE'")
    text = TINY + '[slurm]\nuenv = "gnu"\npart = "debug"\nhint = "nomultithread"\nrequeue = "yes"'
    (job,), _ = scripts(site.tool, site.folder, text)
    options = re.findall("#SBATCH (.*)", job.read_text())
    assert options[-5:-1] == [
        "--uenv=gnu",
        "--partition=debug",
        "--hint=nomultithread",
        "--requeue",
    ]
    assert "--threads-per-core=1" not in options


def troubled(tool, tmp_path, trouble, more=""):
    """`trouble` runs before launch number $n, the trial being the first.

    The launcher prints a stored record and, like a real one, ends well even if that is lost.
    """
    (tmp_path / "record").write_text(stored_record([1]) + "\n")
    count = f"cd {tmp_path}; echo >>count; n=$(wc -l <count)"
    launcher = script(tmp_path / "launch", f"{count}\n{trouble}\ncat record; exit 0")
    text = TINY + f'launches = 2\nlauncher = "{launcher} {{ranks}}"\n' + more
    return scripts(tool, tmp_path, text)[0][0]


def test_job_that_is_cut_off_leaves_whole_rounds(tool, tmp_path):
    job = troubled(tool, tmp_path, '[ "$n" = 7 ] && kill -9 "$JOB"')
    records = tmp_path / "out/records-1-ranks.jsonl"
    assert run_job(["sh", "-c", 'JOB=$$ exec "$0"', job]).returncode == -9
    assert [record["round"] for record in read(records)] == [0] * 3
    assert run_job([job]).returncode == 0
    assert [record["round"] for record in read(records)] == [0] * 3 + [1] * 3


@pytest.mark.parametrize(
    ("trouble", "problem"),
    [
        ("exit 0", "no record"),
        ("sed 's/}$//' record; exit 0", "no record"),
        ("exit 137", "it was killed by signal 9 (SIGKILL)"),
    ],
)
def test_run_without_its_record_is_a_failure(tool, tmp_path, trouble, problem):
    job = troubled(tool, tmp_path, f'[ "$n" = 2 ] && {{ {trouble}; }}')
    records = tmp_path / "out/records-1-ranks.jsonl"
    assert (run_job([job]).returncode, len(read(records))) == (3, 5)
    (failure,) = read(tmp_path / "out/failures.jsonl")
    assert problem in failure["problem"]
    assert (run_job([job]).returncode, len(read(records))) == (0, 6)


@pytest.mark.parametrize(
    ("launch", "pages"), [slow(1, 0), (2, 0), slow(3, 1), (4, 2), slow(7, 1), (7, 0)]
)
def test_full_disk_loses_no_launch(build, tool, tmp_path, launch, pages):
    """The disk fills up, but for some pages, as that launch starts."""
    build.needs("link")
    fill = f"cat /dev/zero >out/fill 2>&-; truncate -s -{4096 * pages} out/fill"
    job = troubled(tool, tmp_path, f'[ "$n" = {launch} ] && {{ {fill}; }}')
    job = shlex.quote(str(job.rename(tmp_path / "job.sh")))
    twice = f"{job}; echo $? >status; rm out/fill; {job} && cp out/*.jsonl ."
    mount = "mount -t tmpfs -o size=1m none out"
    result = run_job(["unshare", "-rm", "sh", "-c", f"{mount} && {{ {twice}; }}"], cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "status").read_text() == "3\n"
    assert "cannot write" in result.stderr
    runs = [record["run"] for record in read(tmp_path / "records-1-ranks.jsonl")]
    assert (len(runs), len(set(runs))) == (6, 6)


def test_record_that_is_gone_is_measured_again(tool, tmp_path):
    job, records = troubled(tool, tmp_path, ""), tmp_path / "out/records-1-ranks.jsonl"
    assert run_job([job]).returncode == 0
    records.write_text(records.read_text()[:-100])
    assert run_job([job]).returncode == 0
    *_, cut, again = records.read_text().splitlines()
    assert again.startswith(cut)
    assert len(again) == len(cut) + 99


def test_failed_trial_leaves_the_transport_out_of_the_job(tool, tmp_path):
    trouble = 'case "$*" in *ft-rma*) echo \'error: no "window" \\\' >&2; exit 1;; esac'
    job = troubled(tool, tmp_path, trouble, '[[ft]]\ntransport = ["mpi", "rma"]')
    assert run_job([job]).returncode == 3
    assert len(read(tmp_path / "out/records-1-ranks.jsonl")) == 6
    verdict = tool("report", "out", "--figures", 0).stdout
    assert re.search("Left out: rma, .*error: no .window", words_of(verdict))
