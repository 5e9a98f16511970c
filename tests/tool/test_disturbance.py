"""Launches that did not have the machine to themselves."""

import os

import pytest
from support.machine import busy
from support.programs import records_of, run, script
from support.samples import groups_of, launches, loaded, read, read_csv, verdict_of, write
from support.sweeps import ALONE, by_batch_script, by_sweep

STRICT = {"FTBENCH_ALLOW_DISTURBED": ""}
DISTURBED = {"disturbance": {"cause": "other programs"}}


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.delenv("FTBENCH_ALLOW_DISTURBED", raising=False)


@pytest.mark.parametrize(
    ("name", "options"),
    [("ft-mpi", "--class W --repeat 3"), ("net-mpi", "--test memory --sizes 1M --milliseconds 40")],
)
def test_program_sees_another_one_on_its_cpu(build, name, options):
    cpu = min(os.sched_getaffinity(0))
    with busy(cpu):
        result = run(
            ["taskset", "-c", cpu, build.program(name).path, *options.split(), "--json", "-"]
        )
    found = records_of(result)[0]["disturbance"]
    assert (found["cause"], found["disturbed_ranks"]) == ("other programs", 1)
    assert found["cpu_share"] < 0.75 < 0.5 + found["lost_share"]
    assert found["cpu_share"] + found["lost_share"] <= 1.01
    assert found["involuntary_switches"] >= 2
    assert 1e8 < found["copy_rate"] < 1e12
    assert 1e8 < found["arithmetic_rate"] < 1e12


def test_ranks_that_outnumber_their_cpus_do_not_disturb_each_other(build):
    ft = build.program("ft-mpi")
    words = ["taskset", "-c", min(os.sched_getaffinity(0)), *ft.launcher(2), ft.path]
    (record,) = records_of(run([*words, "--class", "W", "--json", "-"]))
    assert record["environment"]["oversubscribed"]
    assert record["disturbance"]["cause"] != "other programs"


def test_run_names_its_slowest_rank(build):
    slowest = build.program("ft-mpi").record(3, "--class", "W", "--imbalance", 1000)["slowest_rank"]
    assert (slowest["rank"], slowest["node"]) == (2, 0)
    assert slowest["ratio"] > 2


def test_disturbed_launches_take_no_part_unless_that_is_asked_for(monkeypatch):
    records = launches("mpi", "slabs", 4) + launches("mpi", "slabs", 9, 9, **DISTURBED)
    records += launches("upc", "slabs", 3.1, **DISTURBED)
    verdict = verdict_of(records)
    assert [(s.label, s.time.median) for s in verdict.members] == [
        ("mpi slabs", 4),
        ("upc-smp slabs (disturbed)", 3.1),
    ]
    assert verdict.answers["one_sided"].outcome == "undecided"
    assert verdict.troubles == [
        "Disturbed by other programs: 16 of 23 launches. Those settle nothing."
    ]
    monkeypatch.setenv("FTBENCH_ALLOW_DISTURBED", "1")  # which is for launching
    assert verdict_of(records).troubles == verdict.troubles
    verdict = verdict_of([record | {"counts_disturbed": True} for record in records])
    assert [series.time.count for series in verdict.members] == [7, 16]
    assert "count like the others" in verdict.troubles[0]
    verdict = verdict_of([*records[:-2], *(r | {"counts_disturbed": True} for r in records[-2:])])
    assert verdict.troubles[0].endswith("Of those, 2 count, as was asked when they ran.")


def test_report_that_counts_disturbed_launches_keeps_their_campaign_whole(tool, tmp_path):
    """A disturbed run was launched again, which must not look like a second comparison."""
    records = [
        record | {"run": f"r{number}", "round": number} | changes
        for number, record in enumerate(launches("mpi", "slabs", 4))
        for changes in (DISTURBED, {})
    ]

    def counts(*flags):
        assert (
            tool("report", write(tmp_path / "r", records), "--figures", 0, *flags).returncode == 0
        )
        return [row["launches"] for row in read_csv(tmp_path / "r/ft.csv")]

    assert (counts(), counts("--allow-disturbed")) == (["7"], ["14"])


def always_disturbed(tmp_path):
    body = """mpirun -np "$@" | sed 's/"cause": [^,]*/"cause": "other virtual machines"/' """
    return ["--transport", "mpi", "--launcher", f"{script(tmp_path / 'on', body)} {{ranks}}"]


def test_comparison_that_is_always_disturbed_has_status_5(ftbench, tmp_path):
    words = ["--grid", "8x8x8", "--algorithm", "exchange", "--no-micro", "--launches", 1]
    result = ftbench("compare", *words, *always_disturbed(tmp_path), "--out", "out", env=STRICT)
    assert result.returncode == 5, result.stderr
    assert "Those settle nothing" in result.stdout


def test_doctor_says_that_its_bandwidth_was_disturbed(ftbench, tmp_path):
    assert (
        "the bandwidth may be far too low" in ftbench("doctor", *always_disturbed(tmp_path)).stdout
    )


@pytest.mark.slow
def test_calibration_on_a_busy_machine_writes_nothing(ftbench, tmp_path):
    result = ftbench("calibrate", *always_disturbed(tmp_path), env=STRICT, timeout=600)
    assert result.returncode == 5, result.stderr
    assert "nothing was written" in result.stderr
    assert not (tmp_path / "machine.toml").exists()


def test_crowded_private_nodes_are_not_disturbed_by_each_other():
    crowded = {"environment": {"cpu": "Test CPU", "oversubscribed": True}}
    ((series,),) = groups_of(launches("mpi", "slabs", 4, **DISTURBED, **crowded)).values()
    assert len(series.samples) == 7


def test_launch_whose_own_copy_rate_collapses_is_disturbed():
    rates = [9e9, 8e9, 9e9, 7e9, 9e9, 5e9, 2e9]
    pairs = zip(launches("mpi", "slabs", 4), rates, strict=True)
    found = loaded([record | {"disturbance": {"copy_rate": rate}} for record, rate in pairs])
    assert [one.disturbed_by for one in found] == [""] * 6 + ["a spell of slow memory"]


@pytest.mark.parametrize("launch", [by_sweep, by_batch_script])
def test_disturbed_launch_is_kept_and_repeated(ftbench, tmp_path, launch):
    """The launcher says so of as many launches as a file has lines."""
    body = f"""cause=null
case $* in *wisdom*) [ ! -s {tmp_path}/spell ] || cause='"other programs"'
    sed -i 1d {tmp_path}/spell;; esac
"$@" | sed "s/\\"cause\\": [^,]*/\\"cause\\": $cause/" """
    text = ALONE.replace("env N=", f"{script(tmp_path / 'on', body)} env N=")

    def causes():
        assert "disturbed" in launch(ftbench, tmp_path, text, STRICT)
        return [bool(r["disturbance"]["cause"]) for r in read(next(tmp_path.glob("out/records*")))]

    (tmp_path / "spell").write_text("\n" * 4)
    assert causes() == [True] * 3
    assert causes() == [True] * 4 + [False]
    ((series,),) = groups_of(read(next(tmp_path.glob("out/records*")))).values()
    assert (len(series.samples), len(series.set_aside)) == (1, 4)
