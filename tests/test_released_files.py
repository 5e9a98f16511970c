"""Files that release 342a3f3 wrote, or read, still open whole."""

import shutil

from programs import ROOT
from samples import read, read_csv

RELEASED = ROOT / "tests/data/released"


def test_folder_resumes_and_reports(ftbench, tmp_path):
    shutil.copytree(RELEASED, tmp_path / "out")
    result = ftbench("sweep", "out/sweep.toml", "--out", "out")
    assert (result.returncode, "has 3 of 3 runs" in result.stderr) == (0, True), result.stderr
    records = read(tmp_path / "out/records.jsonl")
    assert records == read(RELEASED / "records.jsonl")
    assert ftbench("report", "out", "--figures", 1).returncode == 0
    seconds = {float(row["seconds"]) for row in read_csv(tmp_path / "out/ft.csv")}
    assert seconds == {record["seconds"][0] for record in records if record["benchmark"] == "ft"}


def test_machine_file_feeds_the_model(ftbench):
    result = ftbench("model", RELEASED / "machine.toml")
    assert (result.returncode, "Xeon" in result.stdout) == (0, True)
