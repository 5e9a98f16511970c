"""compare --application."""

import json
import math
import random
import shlex

import pytest
from ftbench.analysis.application import Launch, findings
from ftbench.commands.application import Rounds, run_rounds
from programs import ROOT, script, words_of

VARIANTS = ["FFTW", "drop-in", "mpi exchange", "mpi slabs", "rma exchange", "rma slabs"]


@pytest.fixture(scope="module")
def heat(build, tmp_path_factory):
    path = tmp_path_factory.mktemp("a folder") / "heat"
    return shlex.quote(str(build.compile_on_fftw(ROOT / "examples/heat.c", path)))


def made_up(transforms, noise, seed, rest=0.0, most=math.inf):
    """The real loop, on a program whose transforms take so many seconds in each variant."""
    rounds, dice = Rounds(list(VARIANTS)), random.Random(seed)

    def launch(variant, number):
        slowdown = math.exp(dice.gauss(0, noise)) * (1 + 0.2 * math.sin(number))
        seconds = transforms[VARIANTS.index(variant)] * slowdown
        total = seconds + rest * math.exp(dice.gauss(0, noise))
        rounds.admit(Launch(variant, number, "", total, seconds, 0, variant != "FFTW", 0), [])

    run_rounds(rounds, launch, most, 3600, seed)
    return rounds.launches, {one.question.name: one for one in findings(rounds.launches)}


def test_stops_when_all_is_settled():
    launches, found = made_up([2, 1, 1.5, 1.2, 1.5, 1.4], 0.01, 1, rest=100, most=200)
    assert {name: one.outcome for name, one in found.items()} == {
        "application_total": "tie",
        "application_transforms": "faster",
        "one_sided": "slower",
        "overlap": "faster",
    }
    best = found["application_transforms"]
    assert (best.a, best.b, best.ratio) == ("drop-in", "FFTW", pytest.approx(2, rel=0.03))
    assert best.interval[0] <= best.ratio <= best.interval[1]
    assert 6 * 6 <= len(launches) < 200 * 6
    assert [one.variant for one in launches[:6]] == VARIANTS != [x.variant for x in launches[6:12]]


def test_the_best_of_equal_variants_is_seldom_called_faster():
    outcomes = [made_up([1] * 6, 0.1, seed, most=10)[1]["application_total"] for seed in range(40)]
    assert sum(one.outcome in ("faster", "slower") for one in outcomes) <= 2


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
    assert (again.stdout, "[round" in again.stderr) == (result.stdout, False)
    other = tool(*words, "--launches", 1, "--ranks", 1)
    assert (other.returncode, "choose another --out" in other.stderr) == (2, True)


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
        (["true 'open"], "cannot be split"),
        (["true", "--class", "A"], "--class is for the FT programs"),
        (["true", "--transport", "upc"], "transport for the drop-in 'upc'"),
        (["mpirun -np 2 true", "--ranks", 4], "--ranks needs to form the launcher"),
    ],
)
def test_bad_requests(build, tool, words, cause):
    build.drop_in()
    result = tool("compare", "--out", "o", "--application", *words)
    assert (result.returncode, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("command", "binding"), [("true", "core"), ("OMP_NUM_THREADS=2 true", "none")]
)
def test_threads_are_not_bound_to_one_core(build, tool, command, binding):
    build.drop_in()
    result = tool("compare", "--dry-run", "--ranks", 1, "--application", command)
    assert result.stdout.count(f"bind-to {binding}") == len(VARIANTS)


def test_arguments_stay_text(build, tool):
    build.drop_in()
    arguments = ["a b", "$(touch x)", "{ranks}", "*"]
    command = shlex.join(["true", *arguments])
    result = tool("compare", "--dry-run", "--application", command, "--launcher", "go -n {ranks}")
    lines = [shlex.split(line) for line in result.stdout.splitlines()]
    assert [line[-5:] for line in lines] == [["true", *arguments]] * len(VARIANTS)
