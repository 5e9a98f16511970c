"""How compare spends its launches, named configurations, and resuming, on the real programs."""

import json
import shutil
import subprocess
import time
from collections import Counter

import pytest
from support.programs import run_job, script, words_of
from support.samples import read, read_csv
from support.sweeps import ALONE, HANG, TINY, is_running, sweep, troubled_sweep

SLABS = ["--grid", "16x16x16", "--algorithm", "exchange", "--transport", "mpi", "--out", "out"]


def verdict(tmp_path):
    return {one["question"]: one for one in json.loads((tmp_path / "out/verdict.json").read_text())}


@pytest.mark.slow
def test_compare_stops_once_settled_and_says_why(ftbench, tmp_path):
    """The launcher of one configuration pads its rows to 250 times their length."""
    slowing = script(
        tmp_path / "slow", 'case $1 in */ft-mpi) exec "$@" --pad 1000;; esac; exec "$@"'
    )
    result = ftbench(
        *("compare", "--grid", "4x64x64", "--algorithm", "exchange", "--transport", "mpi"),
        *("--configuration", "usual", "--budget", "1min", "--out", "out", "--configuration"),
        f"slow 'launcher=mpirun -np {{ranks}} --bind-to none {slowing}'",
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    answer = verdict(tmp_path)["configuration"]
    assert (answer["a"], answer["b"]) == ("usual: mpi exchange", "slow: mpi exchange")
    assert answer["outcome"] == "faster"
    assert "sits in" in " ".join(answer["why"]) or "spread over" in " ".join(answer["why"])
    records = read(tmp_path / "out/records.jsonl")
    launches = [one for one in records if one["benchmark"] == "ft" and not one["direct"]]
    groups = Counter(record["turns"]["group"] for record in launches)
    # What is left of the budget goes to the controls, in groups with either of the two.
    assert (answer["method"], answer["launches"]) == ("turns", [*groups.values()].count(2))
    before = verdict(tmp_path)
    assert ftbench("report", "out", "--figures", 0).returncode == 0
    assert verdict(tmp_path) == before


@pytest.mark.slow
def test_transport_without_room_is_left_out_of_its_own_problem_only(ftbench, tmp_path):
    launcher = script(tmp_path / "late", 'sleep 3; exec "$@"')
    words = ["--class", "S", "--transport", "mpi,rma", "--no-micro", "--ranks", 1, "--budget", "3s"]
    result = ftbench("compare", *words, "--launcher", f"{launcher} env N={{ranks}}", "--out", "out")
    assert "as the budget had no room" in words_of(result.stdout), result.stderr
    (left_out,) = read(tmp_path / "out" / "failures.jsonl")
    assert left_out["grid"] == [64, 64, 64]


@pytest.mark.slow
def test_budget_ends_an_open_question_and_the_same_command_goes_on(ftbench, tmp_path):
    launcher = script(tmp_path / "late", 'sleep 0.7; exec "$@"')
    words = [*SLABS, "--no-micro", "--ranks", 1, "--budget", "6s", "--turns", "off"]
    words += ["--launcher", f"{launcher} env N={{ranks}}"]
    words += ["--configuration", "one", "--configuration", "two"]
    launched = []
    for _ in range(3):
        assert ftbench("compare", *words).returncode == 0
        launched.append(len(read(tmp_path / "out/records.jsonl")))
        if len(launched) == 1:
            assert verdict(tmp_path)["configuration"]["outcome"] == "undecided"
    assert launched[0] < launched[1] < launched[2] <= 3 * 6 / 0.7
    records = read(tmp_path / "out/records.jsonl")
    assert len({record["run"] for record in records}) == len(records)


def test_open_mpi_against_mpich_in_the_same_rounds(build, ftbench, tmp_path):
    mpich = build.program("ft-mpi", "mpich").path.parent
    text = TINY.replace("launches = 1", "launches = 2") + 'algorithm = "slabs"\n'
    text += f'[[configuration]]\nname = "MPICH"\nbin = "{mpich}"\n'
    text += '[[configuration]]\nname = "it\'s $small"\n'
    text += "Environment = { OMPI_MCA_btl_vader_eager_limit = 2048 }\n"
    text += 'launcher_arguments = "--mca btl_tcp_links 2"\n'
    result = sweep(ftbench, tmp_path, text)
    assert result.returncode == 0, result.stderr
    records = read(tmp_path / "out/records.jsonl")
    assert [record["round"] for record in records] == [0, 0, 1, 1]
    for record in records:
        seen, is_mpich = record["environment"], record["configuration"] == "MPICH"
        assert ("MPICH" in seen["libraries"]["communication"]) == is_mpich
        found = [
            seen["tuning"].get(f"OMPI_MCA_btl_{n}") for n in ("vader_eager_limit", "tcp_links")
        ]
        assert found == ([None, None] if is_mpich else ["2048", "2"])
    assert ftbench("report", "out", "--figures", 0).returncode == 0
    assert verdict(tmp_path)["configuration"]["method"] == "paired"


def test_batch_scripts_pair_with_their_configurations_and_resume_like_sweeps(ftbench, tmp_path):
    name = 'a/b & "c" \\ $(d)'
    text = ALONE + f"[configuration.One]\n[configuration.'{name}']\nenv.OMP_WAIT_POLICY = 'active'"
    assert sweep(ftbench, tmp_path, text, "--slurm").returncode == 0
    assert run_job([tmp_path / "out/job-1-ranks.sh"]).returncode == 0
    found = {
        r["configuration"]: (r["round"], r["environment"]["tuning"]["OMP_WAIT_POLICY"])
        for r in read(tmp_path / "out/records-1-ranks.jsonl")
    }
    assert found == {"One": (0, "passive"), name: (0, "active")}
    assert "has 2 of 2 runs" in sweep(ftbench, tmp_path, text).stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--configuration", "a", "--configuration", "a"], "two configurations are named 'a'"),
        (["--configuration", "UCX_TLS=tcp"], "starts with a name"),
        (["--configuration", "a --mca x y"], "put -- before"),
        (["--configuration", "a bin=nowhere"], "nowhere has no ft-* program"),
        (["--configuration", "a 'b"], "no closing quotation"),
        (["--budget", "1min", "--launches", 3], "not allowed with"),
    ],
)
def test_bad_comparison(ftbench, tmp_path, words, cause):
    result = ftbench("compare", *SLABS, *words)
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr, result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_resuming_never_mixes_builds_or_variables(build, ftbench, tmp_path):
    program = shutil.copy(build.program("ft-mpi").path, tmp_path)

    def launches(**env):
        assert sweep(ftbench, tmp_path, ALONE, "--bin", tmp_path, env=env).returncode == 0
        return len(read(tmp_path / "out/records.jsonl"))

    assert [launches(), launches(OMPI_MCA_osc="sm", GASNET_BARRIER="DISSEM")] == [1, 1]
    assert launches(OMPI_MCA_not_in_any_list="1") == 2
    with open(program, "ab") as file:
        file.write(b"rebuilt")
    assert [launches(), launches()] == [3, 3]
    assert ftbench("report", "out", "--figures", 0).returncode == 0
    assert len({row["scenario"] for row in read_csv(tmp_path / "out/ft.csv")}) == 3


@pytest.mark.slow
def test_failed_verification_is_run_again_and_stays_on_the_page(ftbench, tmp_path):
    spoil = """*slabs*) "$@" | sed 's/"passed"/"failed"/'; exit 1;;"""
    text = troubled_sweep(tmp_path, spoil, 60)
    assert [sweep(ftbench, tmp_path, text).returncode for _ in range(2)] == [1, 1]
    (tmp_path / "broken").unlink()
    assert sweep(ftbench, tmp_path, text).returncode == 0
    assert ftbench("report", "out", "--figures", 0).returncode == 0
    assert len(read_csv(tmp_path / "out/ft.csv")) == 3
    assert "Failed 2 times: ft-mpi on 1" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_tuned_runs_with_other_fixed_settings_are_kept_apart(ftbench, tmp_path):
    text = ALONE.replace("slabs", "auto") + "tune_seconds = 1\nwindow = [1, 64]"
    assert sweep(ftbench, tmp_path, text).returncode == 0
    assert ftbench("report", "out", "--figures", 0).returncode == 0
    labels = {row["variant"] for row in read_csv(tmp_path / "out/ft.csv")}
    assert labels == {"mpi auto (window=1)", "mpi auto (window=64)"}


def test_second_sweep_is_refused_and_a_killed_one_leaves_no_job(build, ftbench, tmp_path):
    (tmp_path / "sweep.toml").write_text(troubled_sweep(tmp_path, f"*) {HANG};;", 60))
    words = ["sweep", "sweep.toml", "--out", "out"]
    with subprocess.Popen([build.folder / "bin/ftbench", *words], cwd=tmp_path) as first:
        while first.poll() is None and not (tmp_path / "pid").exists():
            time.sleep(0.1)
        second = ftbench(*words)
        first.kill()
    assert second.returncode == 2
    assert "already running" in second.stderr
    deadline = time.monotonic() + 20
    while is_running(tmp_path / "pid") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not is_running(tmp_path / "pid")


def test_huge_requests_are_refused_before_they_are_expanded(build, ftbench, tmp_path):
    values = list(range(1, 201))
    for keys in (("poll", "window", "pad"), ("ranks", "nodes", "ranks_per_node")):
        result = sweep(ftbench, tmp_path, TINY + "".join(f"{key} = {values}\n" for key in keys))
        assert result.returncode == 2
        assert "over the limit of 100,000" in result.stderr
    result = build.program("ft-mpi").alone("--grid", "1048576x1x1")
    assert result.returncode == 2
    assert "limit of 131072" in result.stderr


def test_many_runs_are_planned_by_one_process(build, ftbench, tmp_path):
    real = build.program("ft-mpi").path
    script(tmp_path / "ft-mpi", f'echo >>{tmp_path}/starts; exec {real} "$@"')
    text = TINY + f"poll = {list(range(20))}\nwindow = {list(range(1, 18))}"
    result = sweep(ftbench, tmp_path, text, "--dry-run", "--bin", tmp_path)
    assert (len(result.stdout.splitlines()), (tmp_path / "starts").read_text()) == (1020, "\n")


def test_fftws_own_transform_claims_nothing_of_our_plan(build):
    record = build.program("ft-fftw-mpi").record(2, "--class", "S")
    keys = ("messages", "memory_bytes", "segment_bytes", "bytes")
    assert [record[key] for key in keys] == [None] * 4


@pytest.mark.parametrize(("name", "curves"), [("W", " --depth 8 "), ("A", ",4194304 --mill")])
def test_small_grids_get_short_curves(tool, name, curves):
    assert (
        f",32768,524288{curves}"
        in tool("compare", "--dry-run", "--class", name, "--transport", "mpi").stdout
    )


def test_scaling_study_is_one_command_with_one_table(ftbench, tmp_path):
    result = ftbench(
        "compare", *SLABS, "--ranks", "1,2", "--launches", 1, "--no-micro", timeout=200
    )
    assert result.returncode == 0, result.stderr
    one, two = read_csv(tmp_path / "out/scaling.csv")
    speed_up = float(one["seconds"]) / float(two["seconds"])
    assert (one["ranks"], two["ranks"], float(one["efficiency"])) == ("1", "2", 1)
    assert float(two["efficiency"]) == pytest.approx(speed_up / 2)
    table = result.stdout.partition("Strong scaling: 16x16x16")[2]
    assert f"{speed_up / 2:.0%}" in table
    assert max(map(len, result.stdout.splitlines())) <= 100


def test_one_rank_of_a_scaling_study_gets_no_controls_or_microbenchmarks(tool):
    commands = tool("compare", "--ranks", "1,2,4", "--transport", "mpi", "--dry-run").stdout
    alone = [line for line in commands.splitlines() if " -np 1 " in line]
    assert sorted(line.partition("--algorithm ")[2].split()[0] for line in alone) == [
        "exchange",
        "pencils",
        "slabs",
    ]
    assert commands.count("--both-ways") == 2
