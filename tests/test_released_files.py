"""Files that 342a3f3 wrote or read, and a verdict of 560494f, still open whole."""

import json
import shutil

from programs import ROOT
from samples import comparison, read, read_csv, write

RELEASED = ROOT / "tests/data/released"


def test_folder_reports_and_is_kept_apart_from_new_runs(ftbench, tmp_path):
    shutil.copytree(RELEASED, tmp_path / "out")
    records = read(RELEASED / "records.jsonl")
    assert ftbench("report", "out", "--figures", 1).returncode == 0
    seconds = {float(row["seconds"]) for row in read_csv(tmp_path / "out/ft.csv")}
    assert seconds == {record["seconds"][0] for record in records if record["benchmark"] == "ft"}
    result = ftbench("sweep", "out/sweep.toml", "--out", "out")
    assert result.returncode == 0, result.stderr
    assert read(tmp_path / "out/records.jsonl")[: len(records)] == records
    assert ftbench("report", "out", "--figures", 0).returncode == 0
    rows = read_csv(tmp_path / "out/ft.csv")
    assert [row["launches"] for row in rows] == ["1"] * 2 * len(seconds)


def test_machine_file_feeds_the_model(tool):
    result = tool("model", RELEASED / "machine.toml")
    assert (result.returncode, "Xeon" in result.stdout) == (0, True)


def test_verdict_keeps_its_fields(tool, tmp_path):
    shutil.copy(RELEASED / "verdict.json", write(tmp_path / "out", comparison()))
    assert tool("report", "out", "--figures", 0).returncode == 0
    old, new = (json.loads((f / "verdict.json").read_text()) for f in (RELEASED, tmp_path / "out"))
    assert set().union(*old) <= set().union(*new)
