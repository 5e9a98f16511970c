"""Records as users' own tools save them, and NAS results that differ only in their last digits."""

import json

import pytest
from ftbench.records import files, nas
from ftbench.records.reading import parse
from support.samples import NAS_LOG, launches, read, write

SAVED = launches("mpi", "slabs", 5, count=3)
LINES = [json.dumps(record) for record in SAVED]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(SAVED),
        json.dumps(SAVED, separators=(",", ":"), sort_keys=True),
        json.dumps(SAVED, indent=2),
        json.dumps(SAVED, indent="\t", sort_keys=True),
        json.dumps(SAVED, indent=1).replace("},\n {", "}, {").replace("[\n {", "[{"),
        "\n".join(json.dumps(record, indent=4) for record in SAVED),
        "[\n" + ",\n".join(LINES) + "\n]",
        "".join(LINES),
        "".join(f"[1,0]<stdout>:{line}" for line in LINES),
        f"0: {LINES[0]} noise {LINES[1]}\n{json.dumps(SAVED[2], indent=2)}",
        json.dumps(SAVED[:2], indent=2) + "\n" + LINES[2],
    ],
    ids=range(11),
)
def test_every_record_is_read(text, capsys):
    assert [record.stored for record in parse(text, "file")] == SAVED
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (json.dumps(SAVED)[:-40], SAVED[:2]),
        (json.dumps(SAVED, indent=2)[:-40], SAVED[:2]),
        (LINES[0][:-40] + "".join(LINES[1:]), SAVED[1:]),
        (LINES[0].partition("256, ")[0] + "\n" + "\n".join(LINES[1:]), SAVED[1:]),
    ],
    ids=range(4),
)
def test_damage_costs_one_record_and_is_named(text, kept, capsys):
    assert [record.stored for record in parse(text, "file")] == kept
    assert capsys.readouterr().err.count("damaged record") == 1


def test_indented_failures_count_once_each(tmp_path):
    failures = [{"problem": "it timed out", "ranks": ranks} for ranks in (2, 4)]
    (tmp_path / files.FAILURES).write_text(json.dumps(failures, indent=2))
    assert [one.ranks for one in files.failures([tmp_path])] == [2, 4]


@pytest.mark.parametrize(
    "other",
    [
        NAS_LOG.replace("5753.31", "5751.02"),
        NAS_LOG.replace(" Version ", " Total threads = 4\n Version "),
        NAS_LOG.replace("      3.4", "    3.3.1"),
    ],
    ids=["rate", "threads", "version"],
)
def test_nas_results_of_equal_seconds_are_two(tool, tmp_path, other):
    (tmp_path / "a").write_text(NAS_LOG)
    (tmp_path / "b").write_text(other)
    assert "Added 2 record(s)" in tool("import", "a", "b", "--out", "out").stdout
    assert "Added 0 record(s)" in tool("import", "b", "--out", "out").stdout
    assert len(list(files.load([tmp_path / "out"]))) == 2


def test_stored_nas_result_without_its_rate_accounts_for_one_of_a_tie(tool, tmp_path):
    stored = next(nas.parse(NAS_LOG, "log")).stored
    del stored["printed_mops"]
    write(tmp_path / "out", [stored])
    (tmp_path / "both").write_text(NAS_LOG + NAS_LOG.replace("5753.31", "5751.02"))
    tool("import", "both", "--out", "out")
    assert len(read(tmp_path / "out/records.jsonl")) == 2
