"""Files that releases wrote still open whole: those of 342a3f3, a verdict of 560494f, and the
folder 44cf281."""

import json
import shutil

import pytest
from ftbench import outputs
from ftbench.commands.application import command as application
from ftbench.commands.check import result as checks
from ftbench.commands.library import result as peers
from ftbench.commands.links import result as links
from ftbench.errors import UserError
from support.programs import ROOT
from support.samples import comparison, read, read_csv, write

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
    assert result.returncode == 0
    assert "Xeon" in result.stdout


def fields_of(verdict):
    return set().union(*json.loads(verdict.read_text()))


@pytest.mark.parametrize("name", ["verdict.json", "44cf281/verdict.json"])
def test_verdict_keeps_its_fields(tool, tmp_path, name):
    shutil.copy(RELEASED / name, write(tmp_path / "out", comparison()))
    assert tool("report", "out", "--figures", 0).returncode == 0
    missing = fields_of(RELEASED / name) - fields_of(tmp_path / "out/verdict.json")
    assert not missing, f"verdict.json has lost {sorted(missing)}"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (checks.FILE, checks.KIND),
        ("links.json", links.FILES["links.json"]),
        ("library.json", peers.FILES["library.json"]),
    ],
)
def test_commands_know_their_earlier_results_from_other_files(name, kind):
    """They read no more of them than that, before they replace them."""
    outputs.check_replaceable(RELEASED / "44cf281" / name, kind)
    with pytest.raises(UserError, match="is in the way"):
        outputs.check_replaceable(RELEASED / "44cf281" / application.FILE, kind)


def test_application_resumes_unless_the_build_has_changed(build, tool, tmp_path, monkeypatch):
    build.drop_in()
    stored, verdict = (
        RELEASED / "44cf281" / n for n in (application.FILE, "application-verdict.json")
    )
    (tmp_path / "o").mkdir()
    shutil.copy(stored, tmp_path / "o")
    shutil.copy(verdict, tmp_path / "o/verdict.json")
    words = ["compare", "--application", "mpirun -np 2 false", "--launches", 1, "--out", "o"]
    assert "is of another command, build" in tool(*words).stderr
    monkeypatch.setattr(application, "_setup", lambda *_: json.loads(stored.read_text())["setup"])
    result = tool(*words)
    assert result.returncode == 0, result.stderr
    answers = (json.loads(path.read_text()) for path in (verdict, tmp_path / "o/verdict.json"))
    for old, new in zip(*answers, strict=True):
        # That release counted no choice in a first round.
        assert (old["choices"], new["choices"]) in ((1, 1), (1, 2))
        # These two name the command and the folder.
        for field in old.keys() - {"scenario", "caveats", "choices"}:
            is_figure = isinstance(old[field], float)
            assert new[field] == (
                pytest.approx(old[field], rel=1e-12) if is_figure else old[field]
            ), field
