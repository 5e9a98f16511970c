"""compare --application."""

import json
import math
import os
import random
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest
from ftbench.campaigns.adaptive import inquire
from ftbench.commands.application.questions import QUESTIONS
from ftbench.launching.runs import Placement, Run
from ftbench.records.reading import read_record
from ftbench.series.groups import Pool
from ftbench.site.programs import Program
from ftbench.verdict.answers import answers
from support.programs import ROOT, run, script, words_of
from support.simulation import Machine

VARIANTS = ["FFTW", "drop-in", "mpi exchange", "mpi slabs", "rma exchange", "rma slabs"]


@pytest.fixture(scope="module")
def heat(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("a folder") / "heat"
    return shlex.quote(str(build.compile_on_fftw(ROOT / "examples/heat.c", path)))


class MadeUp(Machine):
    """A program whose transforms take so many seconds in each variant, and the rest `rest`."""

    def __init__(self, transforms, noise, seed, rest=0.0):
        super().__init__(random.Random(seed), [], [], noise, False)
        self.transforms, self.rest = dict(zip(VARIANTS, transforms, strict=True)), rest

    @property
    def variants(self):
        program = Program("mpi", "default", Path("ft-mpi"))
        return [Run(program, "application", Placement(2), (("variant", n),)) for n in VARIANTS]

    def _launch(self, run, _):
        self.launched.append(run)
        first, second = (math.exp(self.random.gauss(0, self.noise)) for _ in range(2))
        seconds = self.transforms[str(run)] * first * (1 + 0.2 * math.sin(run.launch))
        data = {"benchmark": "application", "transport": "mpi", "ranks": 2, "variant": str(run)}
        data |= {"seconds": seconds + self.rest * second, "transform_seconds": seconds, "served": 1}
        self.records.append(read_record(data | run.labels))
        return self.records[-1:]

    def answers(self):
        pool = Pool(is_one_campaign=True)
        for record in self.records:
            pool.add(record)
        return answers(*next(iter(pool.groups().items())), QUESTIONS)


def made_up(transforms, noise, seed, rounds):
    program = MadeUp(transforms, noise, seed)
    for number in range(rounds):
        program.carry_out([replace(run, launch=number) for run in program.variants])
    return program.answers()


def test_stops_when_all_is_settled():
    program = MadeUp([2, 1, 1.5, 1.2, 1.5, 1.4], 0.01, 1, rest=100)
    inquire(program.variants, program, program.clock, 3600, False, 1, QUESTIONS)
    found = program.answers()
    assert {name: one.outcome for name, one in found.items()} == {
        "application_total": "tie",
        "application_transforms": "faster",
        "one_sided": "slower",
        "overlap": "faster",
    }
    best = found["application_transforms"]
    assert (best.a.label, best.b.label, best.ratio) == (
        "drop-in",
        "FFTW",
        pytest.approx(2, rel=0.03),
    )
    assert best.interval[0] <= best.ratio <= best.interval[1]
    assert 6 * 6 <= len(program.launched) < 200 * 6
    order = list(map(str, program.launched))
    assert order[:6] == VARIANTS != order[6:12]


def test_the_best_of_equal_variants_is_seldom_called_faster():
    outcomes = [made_up([1] * 6, 0.1, seed, 10)["application_total"] for seed in range(40)]
    assert sum(one.outcome in ("faster", "slower") for one in outcomes) <= 2


def test_ratio_without_luck_gives_many_equal_variants_no_edge():
    found = [made_up([1] * 6, 0.1, seed, 6)["application_total"] for seed in range(100)]
    assert fmean(math.log(one.ratio) for one in found) > 0.03
    assert abs(fmean(math.log(one.fair_ratio) for one in found)) < 0.015


def test_ratio_without_luck_keeps_a_true_gain():
    found = made_up([2, 1, 1.5, 1.2, 1.5, 1.4], 0.01, 1, 6)
    assert found["application_total"].fair_ratio == pytest.approx(2, rel=0.03)


def test_times_a_program_and_resumes(tool, heat, tmp_path):
    words = ["compare", "--application", f"{heat} 48 3", "--algorithm", "slabs", "--out", "o"]
    result = tool(*words, "--launches", 1)
    assert result.returncode == 0, result.stderr
    assert "output has not been verified" in words_of(result.stdout)
    launches = json.loads((tmp_path / "o/application.json").read_text())["launches"]
    served = {one["variant"]: (one["served"], one["passed"]) for one in launches}
    assert served == {"FFTW": (0, 2), "drop-in": (2, 0), "mpi slabs": (2, 0), "rma slabs": (2, 0)}
    assert all(0 < one["transform_seconds"] < one["seconds"] / 2 for one in launches)
    verdict = {
        one["question"]: one for one in json.loads((tmp_path / "o/verdict.json").read_text())
    }
    assert [*verdict] == ["application_total", "application_transforms", "one_sided"]
    assert {one["outcome"] for one in verdict.values()} == {"undecided"}
    assert verdict["application_total"]["b_seconds"] == pytest.approx(launches[0]["seconds"])
    output = (tmp_path / "o/output/rma-slabs.txt").read_text()
    assert "the wave is right" in output
    assert ": rma slabs, with" in output

    again = tool(*words, "--launches", 1)
    assert again.stdout == result.stdout
    assert len((tmp_path / "o/records.jsonl").read_text().splitlines()) == len(launches)
    other = tool(*words, "--launches", 1, "--ranks", 1)
    assert other.returncode == 2
    assert "choose another --out" in other.stderr


@pytest.mark.slow
@pytest.mark.parametrize("where", ["own launcher", "cluster"])
def test_other_placements(build, ftbench, on_cluster, heat, tmp_path, where):
    start = ["compare", "--quick", "--algorithm", "pencils", "--out", "o", "--application"]
    if where == "cluster":
        result = on_cluster(*start, f"{heat} 32 2", "--cluster", 2, "--ranks", 3)
    else:
        result = ftbench(*start, f"mpirun -np 3 {heat} 32 2")
    assert result.returncode == 0, result.stderr
    assert "on 3 ranks: rma pencils" in (tmp_path / "o/output/rma-pencils.txt").read_text()


ONE_ROUND = ["compare", "--launches", 1, "--transport", "mpi", "--algorithm", "slabs", "--out", "o"]


def output_on_fftw(tmp_path):
    return (tmp_path / "o/output/fftw.txt").read_text().partition("\n")[2]


@pytest.mark.parametrize(
    "own",
    [{}, {"PYTHONPATH": "my modules", "MPLBACKEND": "pdf", "LC_CTYPE": "POSIX"}],
    ids=["bare", "set"],
)
def test_program_gets_the_users_environment(build, tmp_path, own):
    """Under a launcher that adds nothing. The program imports a module from beside itself."""
    build.drop_in()
    (tmp_path / "beside.py").touch()
    (tmp_path / "app.py").write_text("import beside")
    launcher = script(tmp_path / "mpirun", f"env -0 >seen; exec {sys.executable} app.py")
    bare = ["env", "-i", f"PATH={os.environ['PATH']}", *map("=".join, own.items())]

    def seen():
        return dict(one.split("=", 1) for one in (tmp_path / "seen").read_text().split("\0")[:-1])

    assert run([*bare, launcher], cwd=tmp_path).returncode == 0
    users = seen()
    words = [build.folder / "bin/ftbench", *ONE_ROUND, "--application", launcher]
    assert "ran no MPI plan" in run([*bare, *words], cwd=tmp_path).stderr
    for_the_drop_in = {"LD_PRELOAD", "FTBENCH_OPTIONS", "FTBENCH_TIMES", "FTBENCH_VERBOSE"}
    differing = {name for name, _ in seen().items() ^ users.items()}
    assert differing - {"SHLVL", "_"} == for_the_drop_in


@pytest.mark.slow
def test_other_nodes_get_the_users_environment(on_cluster, heat, tmp_path):
    """The private cluster's ssh passes on nothing."""
    script(tmp_path / "mine", f'echo "case $CASE"; exec {heat} 64 1')
    own = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CASE": "a b"}
    result = on_cluster(*ONE_ROUND, "--application", "mine", "--cluster", 2, env=own)
    assert result.returncode == 0, result.stderr
    assert output_on_fftw(tmp_path).count("case a b") == 2


@pytest.mark.parametrize("has_own_launcher", [False, True])
def test_jobs_of_one_rank_are_not_taken_for_the_ranks_asked_for(
    tool, heat, tmp_path, has_own_launcher
):
    """As under another MPI's launcher, which the program does not recognise."""
    lines = ["unset $(env | grep -Eo '^(OMPI_(MCA_(orte|ess|pmix)|COMM)|PMIX_)[^=]*')"]
    alone = script(tmp_path / "alone", "\n".join([*lines, f"exec {heat} 16 1"]))
    command = f"mpirun -np 2 {alone} -n 1" if has_own_launcher else alone
    result = tool(*ONE_ROUND, "--application", command)
    assert "ran on 1 rank, not 2" in result.stderr
    assert result.returncode == 3


def test_stops_if_no_back_end_suits_the_programs_mpi(build, tool, heat, tmp_path):
    """The build has lost its back ends."""
    shutil.copytree(build.folder / "lib", tmp_path / "lib", symlinks=True)
    for back_end in tmp_path.glob("lib/libftbench-fftw3-mpi-*"):
        back_end.unlink()
    (tmp_path / "bin").mkdir()
    for name in ("ft-mpi", "ft-rma"):
        shutil.copy(build.program(name).path, tmp_path / "bin")
    result = tool(*ONE_ROUND, "--application", f"{heat} 16 1", "--bin", tmp_path / "bin")
    assert "error: nothing is served: " in result.stderr
    assert result.returncode == 3


def test_drop_in_alone_is_enough(build, tool, heat, tmp_path):
    (tmp_path / "lib").symlink_to(build.folder / "lib")
    result = tool(*ONE_ROUND, "--application", f"{heat} 16 1", "--bin", tmp_path / "bin")
    assert result.returncode == 0, result.stderr
    assert "on 2 ranks: mpi slabs" in (tmp_path / "o/output/mpi-slabs.txt").read_text()


def test_fftws_row_keeps_its_cpus_under_omp_proc_bind(build, tool, tmp_path, monkeypatch):
    """Neither in a wrapper script, nor in a program without OpenMP, after it has planned."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    program = build.compile_on_fftw(ROOT / "tests/hosts/planned_cpus.c", tmp_path / "cpus")
    wrapper = script(tmp_path / "wrapper", str(program))
    result = tool(*ONE_ROUND, "--application", f"mpirun -np 2 --bind-to none {wrapper}")
    assert result.returncode == 0, result.stderr
    assert output_on_fftw(tmp_path).count(f"on {len(os.sched_getaffinity(0))} CPUs") == 2


def test_plans_that_never_reach_the_drop_ins_executor_are_named(build, tool, tmp_path):
    source = ROOT / "tests/hosts/planned_cpus.c"
    program = build.compile_on_fftw(source, tmp_path / "idle", "-Dfftw_execute=fftw_print_plan")
    assert "made MPI plans, but ran none" in tool(*ONE_ROUND, "--application", program).stderr


def test_stops_if_the_program_fails(tool, heat, tmp_path):
    program = script(tmp_path / "fussy", f'[ "$FTBENCH_OPTIONS" ] || exit 7\nexec {heat} 32 1')
    result = tool("compare", "--application", program, "--transport", "mpi", "--out", "o")
    assert result.returncode == 3
    assert "failed with status 7 on the drop-in" in result.stderr
    assert not (tmp_path / "o/verdict.json").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["true", "--transport", "mpi"], "ran no MPI plan"),
        ([""], "takes a program"),
        (["./missing 3"], "'./missing', which is no program"),
        (["true < input"], "'<' needs sh -c"),
        (["true '>' >'a b'"], "'>'a b'' needs sh -c"),
        (["true 'open"], "cannot be split"),
        (["true", "--class", "A"], "--class is for the FT programs"),
        (["true", "--transport", "upc"], "transport for the drop-in 'upc'"),
        (["mpirun -np 2 true", "--ranks", 4], "--ranks needs to form the launcher"),
    ],
)
def test_bad_requests(build, tool, words, cause):
    build.drop_in()
    result = tool("compare", "--out", "o", "--application", *words)
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr, result.stderr


@pytest.mark.parametrize(
    ("command", "binding"), [("true", "core"), ("OMP_NUM_THREADS=2 true", "none")]
)
def test_threads_are_not_bound_to_one_core(build, tool, command, binding):
    build.drop_in()
    result = tool("compare", "--dry-run", "--ranks", 1, "--application", command)
    assert result.stdout.count(f"bind-to {binding}") == len(VARIANTS)


def test_arguments_stay_text(build, tool):
    build.drop_in()
    arguments = ["a b", "$(touch x)", "{ranks}", "*", ">", "2>&1", "|", "<a b"]
    command = shlex.join(["true", *arguments])
    result = tool("compare", "--dry-run", "--application", command, "--launcher", "go -n {ranks}")
    lines = [shlex.split(line) for line in result.stdout.splitlines()]
    assert [line[-9:] for line in lines] == [["true", *arguments]] * len(VARIANTS)
