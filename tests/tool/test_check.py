"""ftbench check: its loop and its blame on a made-up machine, and real faults on this one."""

import json
import random
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from ftbench.commands.check.blame import gap_of
from ftbench.commands.check.repeats import measure_again
from ftbench.commands.check.result import judge
from ftbench.commands.check.subjects import subjects_of
from ftbench.launching.runs import Placement, Run
from ftbench.site.programs import Program
from support.programs import ROOT, script, words_of
from support.samples import flood_record, ft_record, groups_of, launches, loaded, read, write
from support.sweeps import sweep

MPI = Run(Program("mpi", "default", Path("ft-mpi")), "ft", Placement(2))
TWO_NODES = {"cpu": "Test CPU", "nodes": 2, "libraries": {"communication": "MPI 1"}}
LONE_VICTIM = {"cause": "other programs", "disturbed_ranks": 1, "worst_rank": 1, "lost_share": 0.5}


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.delenv("FTBENCH_ALLOW_DISTURBED", raising=False)


@dataclass
class Day:
    """A machine that computes for 3 s and waits for 1 s, if nothing is slower."""

    random: random.Random
    noise: float = 0.04
    computing: float = 1
    network: float = 1
    changes: dict = field(default_factory=dict)
    launched: int = 0

    def _noisy(self, value):
        return value * self.random.lognormvariate(0, self.noise)

    def data(self, benchmark):
        rates = {"copy_rate": self._noisy(9e9 / self.computing), "arithmetic_rate": 5e10}
        common = {"environment": TWO_NODES, "fabric": {"provider": "verbs"}, "disturbance": rates}
        common |= {"settings": {"btl in ~/file": "1"}} | self.changes
        if benchmark == "net":
            return flood_record("mpi", 2**20, self._noisy(5000 / self.network)) | common
        phases = {"first_pass": self._noisy(3 * self.computing), "wait": self._noisy(self.network)}
        means = {name: {"mean": value} for name, value in phases.items()}
        return ft_record("mpi", "slabs", sum(phases.values()), phases=means) | common

    def baseline(self, count=6):
        return groups_of([self.data(kind) for kind in ("ft", "net") for _ in range(count)])

    def can_run(self, run):
        return True

    def carry_out(self, runs):
        self.launched += len(runs)
        return {run: loaded([self.data(run.benchmark)]) for run in runs}

    def check(self, *baselines):
        subjects = subjects_of(list(baselines))
        runs = {replace(MPI, benchmark="ft" if s.scenario.grid else "net"): [s] for s in subjects}
        measure_again(runs, self, 0.1, 12)
        return judge(subjects, 0.1)


def day(seed=1, **settings):
    return Day(random.Random(seed), **settings)


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_unchanged_machine_raises_no_alarm(noise, count):
    """Though its days differ by up to 8%."""
    outcomes = [
        day(2 * seed, noise=noise, computing=1 + 0.002 * seed)
        .check(day(2 * seed + 1, noise=noise).baseline(count))
        .outcome
        for seed in range(40)
    ]
    assert "slower" not in outcomes
    assert outcomes.count("not slower") >= 36


@pytest.mark.parametrize(
    ("provider", "outcome"), [("shared memory", "not slower"), ("verbs", "slower")]
)
def test_small_messages_in_shared_memory_may_meet_other_cores(provider, outcome):
    changes = {"fabric": {"provider": provider}, "bytes": 8}
    baseline = groups_of([day(n, changes=changes).data("net") for n in range(6)])
    assert day(9, network=2.6, changes=changes).check(baseline).outcome == outcome


def test_clear_figures_get_few_launches():
    today = day(2)
    assert today.check(day().baseline()).outcome == "not slower"
    assert today.launched == 2 * 4


@pytest.mark.parametrize(
    ("fault", "phase", "kind", "said"),
    [
        ({"network": 3}, "waiting", "network", "messages travel more slowly"),
        (
            {"network": 3, "changes": {"fabric": {"provider": "tcp"}}},
            "waiting",
            "fabric",
            "now goes by tcp, and went by verbs",
        ),
        (
            {"network": 3, "changes": {"settings": {"btl in ~/file": "2"}}},
            "waiting",
            "settings",
            "~/file has changed in btl",
        ),
        (
            {"network": 3, "changes": {"environment": TWO_NODES | {"tuning": {"UCX_TLS": "ud"}}}},
            "waiting",
            "settings",
            "UCX_TLS is ud, and was not set",
        ),
        (
            {
                "network": 3,
                "changes": {"environment": TWO_NODES | {"libraries": {"communication": "MPI 2"}}},
            },
            "waiting",
            "software",
            "is MPI 2, and was MPI 1",
        ),
        ({"computing": 1.5}, "computing", "rates", "own copy rate is"),
        (
            {"computing": 1.5, "changes": {"settings": {"btl in ~/file": "2"}}},
            "computing",
            "rates",
            "own copy rate is",
        ),
        (
            {"computing": 1.5, "changes": {"environment": TWO_NODES | {"cpu": "Old CPU"}}},
            "computing",
            "cpu",
            "the CPU is Old CPU",
        ),
        (
            {"network": 3, "changes": {"slowest_rank": {"rank": 1, "node": 1, "ratio": 2}}},
            "waiting",
            "slow rank",
            "rank 1, on node 1, computes 2.00 times",
        ),
        (
            {"network": 3, "changes": {"disturbance": LONE_VICTIM}},
            "waiting",
            "slow rank",
            "50% of the CPU time of rank 1 alone",
        ),
    ],
)
def test_fault_is_caught_and_blamed(fault, phase, kind, said):
    check = day(2, **fault).check(day().baseline())
    assert check.outcome == "slower"
    assert gap_of(check.figures[0]).activity == phase
    assert [cause.kind for cause in check.causes] == [kind]
    assert said in check.causes[0].text


@pytest.mark.parametrize(
    "fault",
    [
        {"noise": 0.8},
        {"network": 3, "changes": {"disturbance": LONE_VICTIM | {"disturbed_ranks": 2}}},
    ],
    ids=["noise", "all ranks disturbed"],
)
def test_too_noisy_to_tell(fault):
    assert day(2, **fault).check(day().baseline()).outcome == "too noisy"


def test_noisy_microbenchmark_is_not_called_not_slower():
    baseline = groups_of([day(n, noise=2).data("net") for n in range(6)])
    (figure,) = day(9, noise=2).check(baseline).figures
    assert figure.outcome == "unclear"


def test_noise_does_not_hide_a_far_larger_gain():
    today = day(2, noise=1, computing=0.002, network=0.002)
    assert today.check(day().baseline()).having("not slower")[0].name == "mpi slabs"


def test_several_baselines_widen_the_margin_by_their_spread():
    steady, unsteady = (
        [day(n, computing=1 + step * n).baseline() for n in (-1, 0, 1)] for step in (0, 0.15)
    )
    assert day(2, computing=1.35).check(*steady).outcome == "slower"
    assert day(2, computing=1.35).check(*unsteady).outcome == "not slower"


def test_baselines_runs_are_formed_again_from_its_records(build, tool, tmp_path):
    ft = build.program("ft-rma")
    options = "--grid 16x12x8 --iterations 2 --algorithm pencils --direct on --precision single"
    record = ft.record(2, *options.split(), "--window", 3, "--stream", "on", "--engine", "vector")
    flood = ["--test", "flood", "--sizes", "8,64,4K", "--both-ways", "--depth", 3, "--json", "-"]
    lines = build.program("net-rma").launch(2, *flood, "--milliseconds", 1).stdout.splitlines()
    write(tmp_path / "base", [record, *map(json.loads, lines)])
    ft_command, net_command = tool(
        "check", "--baseline", "base", "--out", "o", "--dry-run"
    ).stdout.splitlines()
    arguments = ft_command.partition("ft-rma ")[2].split()
    again = ft.record(2, *arguments[: arguments.index("--bind")])
    assert loaded([again])[0].options == loaded([record])[0].options
    for key in ("grid", "iterations", "algorithm", "direct", "precision"):
        assert again[key] == record[key]
    assert "net-rma --test flood --sizes 64,4096 --depth 3 --both-ways" in net_command


def test_released_records_serve_as_a_baseline(tool):
    result = tool("check", "--baseline", ROOT / "tests/data/released", "--out", "o", "--dry-run")
    assert result.returncode == 0, result.stderr
    assert "ft-mpi" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--baseline nowhere --out o", "nowhere does not exist"),
        ("--baseline base --out base", "give the check a folder of its own"),
        ("--baseline base --out o --margin 0.1", "takes a percentage"),
        ("--baseline base --out o --launches 2", "takes 4 or more"),
        ("--baseline base --out o --transport rma", "no such transport; it has mpi"),
        ("--baseline named --out o", "settings of eager; give them with --configuration"),
        ("--baseline elsewhere --out o", "transport 'upc-aries' is not built"),
        ("--baseline simulated --out o", "nothing to measure again"),
    ],
)
def test_refusals(tool, tmp_path, words, cause):
    write(tmp_path / "base", launches("mpi", "slabs", 4))
    write(tmp_path / "named", launches("mpi", "slabs", 4, configuration="eager"))
    write(tmp_path / "elsewhere", launches("upc", "slabs", 4, network="aries"))
    write(tmp_path / "simulated", launches("mpi", "slabs", 4, source="simulated"))
    result = tool("check", *words.split())
    assert result.returncode == 2
    assert cause in result.stderr
    assert not (tmp_path / "o").exists()


def check(ftbench, tmp_path, *words, **options):
    result = ftbench(
        "check", "--baseline", "out", "--out", "out/now", *words, timeout=300, **options
    )
    return result, json.loads((tmp_path / "out/now/check.json").read_text())


def test_statuses_and_a_check_that_is_run_again_measures_again(ftbench, tmp_path):
    """The launcher gives every run the time that a variable says."""
    timed = script(
        tmp_path / "timed", '"$@" | sed "s/\\"seconds\\": \\[[^]]*/\\"seconds\\": [$TIME.00$$/"'
    )
    launcher = ["--launcher", f"{timed} env N={{ranks}}", "--launches", 4]
    text = 'grid = "8x8x8"\ntransport = "mpi"\nalgorithm = "slabs"\nranks = 1\nlaunches = 2\n'
    text += f'launcher = "{launcher[1]}"'
    assert sweep(ftbench, tmp_path, text, env={"TIME": "1"}).returncode == 0
    result, data = check(ftbench, tmp_path, *launcher, env={"TIME": "1"})
    assert (result.returncode, data["outcome"]) == (0, "not slower"), result.stdout + result.stderr
    result, data = check(ftbench, tmp_path, *launcher, env={"TIME": "2"})
    assert (result.returncode, data["status"], data["outcome"]) == (4, 4, "slower")
    assert data["figures"][0]["slowdown"] == pytest.approx(2, rel=0.02)
    assert "Slower than the baseline of 20" in words_of(result.stdout)
    assert len(read(tmp_path / "out/now/records.jsonl")) == 8
    result, data = check(ftbench, tmp_path, "--launcher", "false {ranks}")
    assert (result.returncode, data["outcome"]) == (3, "incomplete")


BASELINE = 'transport = "mpi"\nlaunches = 6\n[[ft]]\nclass = "W"\nalgorithm = "slabs"\n'


def causes_in(data):
    return {cause["kind"] for cause in data["causes"]}


@pytest.mark.slow
def test_slower_link(build, ftbench, tmp_path):
    build.needs("link")
    assert sweep(ftbench, tmp_path, 'link = "2gbit"\n' + BASELINE, timeout=300).returncode == 0
    result, data = check(ftbench, tmp_path, "--link", "200mbit")
    assert (result.returncode, causes_in(data)) == (4, {"link"}), result.stdout


@pytest.mark.slow
def test_fall_back_to_tcp_and_a_parameter_file_are_named(ftbench, tmp_path):
    home = {"HOME": str(tmp_path)}
    assert sweep(ftbench, tmp_path, BASELINE, env=home, timeout=300).returncode == 0
    (tmp_path / ".openmpi").mkdir()
    shutil.copy(ROOT / "tests/data/slow-mca-params.conf", tmp_path / ".openmpi/mca-params.conf")
    _, data = check(ftbench, tmp_path, "--launches", 4, env=home | {"OMPI_MCA_btl": "tcp,self"})
    said = [change["text"] for change in data["changes"]]
    assert "the data of mpi now goes by tcp, and went by shared memory" in said
    assert "OMPI_MCA_btl is tcp,self, and was not set" in said
    assert any(
        text.startswith("~/.openmpi/mca-params.conf has changed in btl_vader") for text in said
    )
