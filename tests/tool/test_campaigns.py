"""Campaigns are kept apart and dated, and only the same machine and set-up is resumed."""

import json

import pytest
from ftbench.records.files import read_failure
from ftbench.verdict.scaling import studies
from ftbench.verdict.verdict import verdicts
from support.programs import script, words_of
from support.samples import (
    comparison,
    ft_record,
    groups_of,
    launches,
    read,
    read_csv,
    verdict_of,
    write,
)
from support.sweeps import ALONE, by_batch_script, by_sweep


def dated(records, day, **changes):
    return [
        record
        | {"environment": record["environment"] | {"date": f"2026-{day}T10:00:00Z"}}
        | changes
        for record in records
    ]


def campaign(seconds, day, transport="mpi", **changes):
    rounds = enumerate(launches(transport, "slabs", seconds))
    return dated(
        [one | {"run": f"{transport}{n}", "round": n} for n, one in rounds], day, **changes
    )


def times_by_title(groups):
    return {s.title: [round(one.time.median, 2) for one in own] for s, own in groups.items()}


def test_two_folders_of_the_same_runs_stand_side_by_side(tool, tmp_path):
    write(tmp_path / "may", campaign(4, "05-01"))
    write(tmp_path / "june", campaign(36, "06-01"))
    said = words_of(tool("report", "may", "june", "--out", "page", "--figures", 0).stdout)
    assert {
        r["scenario"]: round(float(r["seconds"])) for r in read_csv(tmp_path / "page/ft.csv")
    } == {
        "Class B, 2 ranks, shared memory, 2026-05-01 10:00 UTC in may": 4,
        "Class B, 2 ranks, shared memory, 2026-06-01 10:00 UTC in june": 36,
    }
    assert said.index("2026-06-01") < said.index("2026-05-01")
    assert "Class B, side by side" in (tmp_path / "page/report.html").read_text()


@pytest.mark.parametrize("change", [{}, {"build": "new"}, {"files": "new"}], ids=str)
def test_runs_that_were_made_again_in_one_file_are_a_new_campaign(change):
    groups = groups_of(campaign(4, "05-01") + campaign(36, "05-02", **change))
    assert list(times_by_title(groups).values()) == [[36], [4]]


def test_campaigns_of_other_variants_complete_each_other_and_say_so(tool, tmp_path):
    write(tmp_path / "a", campaign(4, "05-01", "upc"))
    write(tmp_path / "b", campaign(8, "06-01"))
    said = words_of(tool("report", "a", "b", "--out", "page", "--figures", 0).stdout)
    answer = json.loads((tmp_path / "page/verdict.json").read_text())[0]
    assert (answer["outcome"], answer["method"]) == ("faster", "unpaired")
    assert answer["dates"] == ["2026-05-01T10:00:00Z", "2026-06-01T10:00:00Z"]
    assert "from different campaigns" in said


def test_runs_by_hand_are_parted_by_their_dates_or_said_to_differ():
    early, late = launches("mpi", "slabs", 4), launches("mpi", "slabs", 36)
    assert len(groups_of(dated(early, "05-01") + dated(late, "06-01"))) == 2
    verdict = verdict_of(dated(early, "05-01") + dated(late, "05-02"))
    assert "range from 3.97 s to 36.0 s" in " ".join(verdict.caveats)


def test_scaling_study_stays_within_its_campaign():
    alone = [one | {"ranks": 1, "run": f"alone{one['run']}"} for one in campaign(6, "05-01")]
    groups = groups_of(alone + campaign(4, "05-01") + campaign(36, "06-01"))
    (study,) = studies(verdicts(groups).values())
    assert [step.efficiency for step in study.steps] == pytest.approx([1, 0.75])


def test_variants_of_other_rounds_are_put_on_one_scale():
    """The machine is twice as slow in the later rounds, which the slowest variant did not share."""
    records = [
        ft_record("mpi", name, seconds * (1 + (number > 1)), round=number)
        for name, seconds, rounds in (("slabs", 4, 9), ("pencils", 5, 9), ("exchange", 6, 2))
        for number in range(rounds)
    ]
    assert list(times_by_title(groups_of(records)).values()) == [[8, 10, 12]]


@pytest.mark.parametrize("slow", ["a", "b"])
def test_configurations_on_other_fabrics_are_compared_and_the_winner_is_named(slow):
    fast = "ab".replace(slow, "")
    records = launches("mpi", "slabs", 14, configuration=slow, fabric={"provider": "tcp"})
    records += launches("mpi", "slabs", 4, configuration=fast, fabric={"provider": "shared memory"})
    verdict = verdict_of(records)
    text = "\n".join(verdict.lines())
    assert verdict.scenario.fabric == "shared memory and loopback sockets"
    assert (
        f"Configurations: '{fast}' is faster than '{slow}'. {fast}: mpi slabs (4.00 s) is 3.50x"
        in text
    )
    assert f"{slow}: mpi slabs by tcp" in text
    assert verdict.advice.text.startswith(f"Use the configuration '{fast}'")


def test_recommendation_gives_the_flags_that_make_the_winner():
    records = [one for one in comparison() if one["transport"] == "mpi"]
    records += launches("rma", "slabs", 3.5, window=8) + launches("rma", "slabs", 4.5, window=2)
    advice = verdict_of(records).advice
    assert advice.command == "ft-rma --class B --algorithm slabs --window 8"
    assert advice.library == "ftb_plan_rma with algorithm=slabs, window=8"


@pytest.mark.parametrize(
    "launch", [by_sweep, pytest.param(by_batch_script, marks=pytest.mark.slow)]
)
def test_neither_another_cpu_nor_another_parameter_file_is_resumed(ftbench, tmp_path, launch):
    relabel = script(tmp_path / "on", '"$@" | sed "s/\\"cpu\\": \\"/&$CPU/"')
    text = ALONE.replace("env N=", f"{relabel} env N=")

    def count(cpu=""):
        said = launch(ftbench, tmp_path, text, {"HOME": str(tmp_path), "CPU": cpu})
        return sum(len(read(path)) for path in tmp_path.glob("out/records*.jsonl")), said

    counts = [count(), count(), count("Other ")]
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi/mca-params.conf").write_text("btl_vader_eager_limit = 2048\n")
    counts.append(count("Other "))
    assert [number for number, _ in counts] == [1, 1, 2, 3]
    assert len(groups_of(read(next(tmp_path.glob("out/records*.jsonl"))))) == 3
    if launch is by_sweep:
        assert "going on from runs that were measured 20" in counts[1][1]
        assert "with another CPU. They are kept apart" in counts[2][1]
        assert "with other parameter files" in counts[3][1]
        last = read(tmp_path / "out/records.jsonl")[-1]
        assert "btl_vader_eager_limit in ~/.openmpi/mca-params.conf" in last["settings"]
        assert str(tmp_path) not in json.dumps(last)


@pytest.mark.parametrize("launch", [by_sweep, by_batch_script])
def test_job_that_gasnet_aborts_after_it_has_ended_well_counts(ftbench, tmp_path, launch):
    """As srun and Open MPI report it."""
    late = script(tmp_path / "on", '"$@"; echo "with errorcode $CODE." >&2; exit 137')
    text = ALONE.replace("env N=", f"{late} env N=")
    with pytest.raises(AssertionError, match="signal 9"):
        launch(ftbench, tmp_path, text, {"CODE": "1"})
    launch(ftbench, tmp_path, text, {"CODE": "0"})
    assert len(read(next(tmp_path.glob("out/records*")))) == 1


def test_failures_stay_with_their_campaign():
    groups = groups_of(campaign(1, "03-01") + campaign(2, "04-01"))
    line = {"ranks": 2, "nodes": 1, "what": "ft-rma", "campaign": 1}
    judged = verdicts(groups, [read_failure(line, next(iter(groups.values()))[0].example.folder)])
    assert {one.period[:10]: len(one.troubles) for one in judged.values()} == {
        "2026-03-01": 0,
        "2026-04-01": 1,
    }
