"""Files as users save them, and outputs that must not destroy them."""

import contextlib
import errno
import fcntl
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from ftbench.cli import run as run_tool
from ftbench.errors import UserError
from ftbench.records.files import load
from ftbench.report.reports import write_report
from ftbench.textfiles import read_text
from ftbench.units import parse_duration
from hypothesis import given, settings
from hypothesis import strategies as st
from support.programs import ROOT, run
from support.samples import (
    NAS_LOG,
    comparison,
    flood_record,
    ft_record,
    launches,
    read,
    read_csv,
    write,
)


def counts(ftbench, tmp_path, *paths):
    result = ftbench("report", *paths, "--out", "page", "--figures", 0)
    assert result.returncode == 0, result.stderr
    return [int(row["launches"]) for row in read_csv(tmp_path / "page/ft.csv")], result.stderr


def test_copies_of_a_launch_count_once(ftbench, tmp_path):
    record = ft_record("mpi", "slabs", 4)
    record["environment"]["date"] = "2026-01-01T00:00:00Z"
    folder = write(tmp_path / "runs", [record | {"run": "1", "round": 0}])
    for copy in range(5):
        write(folder / f"copy-{copy}", read(folder / "records.jsonl"))
    (tmp_path / "job.log").write_text(json.dumps(record, sort_keys=True))
    found, warnings = counts(ftbench, tmp_path, "job.log", folder)
    assert found == [1]
    assert "6 record(s) are copies" in warnings
    assert "6 record(s) are copies" in (tmp_path / "page/report.html").read_text()


@pytest.mark.parametrize(
    ("tag", "cut"),
    [("[1,0]<stdout>:", ""), ("[job@1,0]<stdout>: ", ""), ("[0] ", ""), ("0: ", "\n")],
)
def test_launchers_tags_inside_a_record(ftbench, tmp_path, tag, cut):
    whole, broken = map(json.dumps, launches("mpi", "slabs", 4, 2))
    broken = broken.replace("default", f"defa{cut}{tag}ult")
    (tmp_path / "job.log").write_text(f"{tag}{whole}\n{tag}{broken}\n")
    assert counts(ftbench, tmp_path, "job.log") == ([2], "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_in_every_usual_encoding(tmp_path, encoding):
    (tmp_path / "file").write_bytes('name = "Jörg €"\r\nlatency = "2 µs"\r\x1a'.encode(encoding))
    assert read_text(tmp_path / "file") == 'name = "Jörg €"\nlatency = "2 µs"\n'


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('class\xa0= "S"', "no-break space (U+00A0)"),
        ("class = \u201cS\u201d", "left double quotation"),
    ],
)
def test_lookalike_characters_are_named(tool, tmp_path, line, name):
    (tmp_path / "sweep.toml").write_text(line)
    result = tool("sweep", "sweep.toml", "--dry-run")
    assert result.returncode == 2
    assert name in result.stderr


def test_nas_results_are_imported_once_whatever_surrounds_them(tool, tmp_path):
    (tmp_path / "done.out").write_text(NAS_LOG)
    (tmp_path / "later.out").write_text(NAS_LOG + "site epilogue: job 1 ended\n")
    (tmp_path / "killed.out").write_text(NAS_LOG.partition(" FT Benchmark Completed")[0])
    (tmp_path / "twice.out").write_text(NAS_LOG * 2)
    result = tool("import", "done.out", "killed.out", "--out", "runs")
    assert result.returncode == 0
    assert "warning: killed.out holds no" in result.stderr
    for name, count in (("later.out", 1), ("twice.out", 2), ("twice.out", 2)):
        assert tool("import", name, "--out", "runs").returncode == 0
        assert len(read(tmp_path / "runs/records.jsonl")) == count


@pytest.mark.parametrize(
    ("lines", "shape"),
    [
        ("Threads = 8", (1, 8)),
        ("Total threads = 8\nAvail threads = 16", (1, 8)),
        ("Compiled procs = 16\nTotal processes = 8", (8, 1)),
    ],
)
def test_nas_labels_for_the_width_of_a_run(tool, tmp_path, lines, shape):
    kept = [line for line in NAS_LOG.splitlines() if "proc" not in line]
    (tmp_path / "nas.out").write_text("\n".join([*kept, lines]))
    assert tool("import", "nas.out", "--out", "runs").returncode == 0
    (record,) = read(tmp_path / "runs/records.jsonl")
    assert (record["ranks"], record["threads"]) == shape


@pytest.mark.parametrize(
    "change", [{"ranks": 0.5}, {"seconds": [10**400]}, {"grid": [1e300, 1, 1]}]
)
def test_absurd_numbers_are_skipped(ftbench, tmp_path, change):
    good = launches("mpi", "slabs", 4)
    found, warnings = counts(ftbench, tmp_path, write(tmp_path / "runs", [*good, good[0] | change]))
    assert found == [7]
    assert f"'{next(iter(change))}' is missing or wrong" in warnings


def places(value, path=()):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else []:
        yield from places(inner, (*path, key))


FULL = {
    "round": 1,
    "confirms": {"one_sided": "a"},
    "messages": {"max_bytes": 8},
    "bytes_between_nodes": 8,
    "link": {"rate": 0},
    "threads": 1,
    "imbalance": 0,
    "window": 1,
    "tune_given": {},
    "trace": None,
    "profile": {"ceiling_seconds": 1},
    "pairs": 1,
    "procs": [1, 2],
    "fabric": {"provider": "tcp", "rdma": False},
    "disturbance": {"cause": None, "copy_rate": 1, "lost_share": 0},
    "slowest_rank": {"rank": 0, "ratio": 1},
}
ODD = [
    None,
    True,
    -1,
    0,
    0.5,
    1e-320,
    1e29,
    10**400,
    float("nan"),
    "",
    "x\0",
    [],
    [[]],
    {},
    {"a": []},
]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.data())
@pytest.mark.slow
def test_no_field_of_a_record_can_crash_the_report(tmp_path_factory, data):
    found = [record | {"bytes": {"messages": 8}} for record in comparison()]
    found += [flood_record("mpi", 8, 5)]
    found = json.loads(json.dumps([r | FULL | {"run": str(i)} for i, r in enumerate(found)]))
    transport = data.draw(st.sampled_from(["mpi", "upc"]))
    *path, key = data.draw(st.sampled_from(sorted({p for r in found for p in places(r)})[1:]))
    value = data.draw(st.sampled_from(ODD))
    for table in [record for record in found if record["transport"] == transport]:
        with contextlib.suppress(KeyError, TypeError):
            for step in path:
                table = table[step]
            table[key] = value
    folder = write(tmp_path_factory.mktemp("runs"), found)
    with contextlib.suppress(UserError):
        write_report([folder], folder, most_figures=0)
        assert "NaN" not in (folder / "verdict.json").read_text()


def test_users_plotting_settings_are_ignored(ftbench, tmp_path):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nsavefig.bbox: tight\n")
    folder = write(tmp_path / "runs", comparison())
    result = ftbench("report", folder, "--figures", 1, env={"MPLBACKEND": "nonesuch"})
    assert (result.returncode, len(list(folder.glob("figures/*.png")))) == (0, 5), result.stderr


@pytest.mark.parametrize("option", ["--wisdom", "--trace", "--dump"])
@pytest.mark.parametrize("text", ["my notes\n", '{"format": 1}\n'])
def test_programs_replace_only_their_own_kind_of_file(build, tmp_path, option, text):
    ft, path = build.program("ft-mpi"), tmp_path / "file"
    path.write_text(text)
    result = ft.alone("--grid", "6x6x6", option, path)
    assert result.returncode == 2
    assert str(path) in result.stderr
    assert path.read_text() == text
    path.unlink()
    assert [ft.alone("--grid", "6x6x6", option, path).returncode for _ in range(2)] == [0, 0]
    assert ft.alone("--grid", "6x6x6", "--json", path).returncode == 2


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((name, "report runs --out .") for name in ("report.html", "ft.csv", "verdict.json")),
        ("report.html", "compare --quick --out ."),
        ("notes.svg", "model cpu-2020 --ranks 4 --plot notes.svg"),
        ("notes.txt", "calibrate --force --out notes.txt"),
        ("job-2-ranks.sh", "sweep sweep.toml --slurm --out ."),
    ],
)
def test_tool_replaces_only_its_own_kind_of_file(tool, tmp_path, name, command):
    write(tmp_path / "runs", comparison())
    (tmp_path / "sweep.toml").write_text('class = "S"\ntransport = "mpi"')
    (tmp_path / name).write_text("mine")
    result = tool(*command.split())
    assert result.returncode == 2, result.stderr
    assert name in result.stderr, result.stderr
    assert (tmp_path / name).read_text() == "mine"


def test_full_disk_names_the_file_and_keeps_the_last_page(build, tool, tmp_path):
    folder = write(tmp_path / "runs", comparison())
    assert tool("report", folder, "--figures", 0).returncode == 0
    before = (folder / "report.html").read_bytes()
    limited = ["prlimit", "--fsize=8000", build.folder / "bin/ftbench"]
    result = run([*limited, "report", folder, "--figures", 0])
    assert result.returncode == 3
    assert f"cannot write {folder}/" in result.stderr
    assert ((folder / "report.html").read_bytes(), list(folder.glob(".*"))) == (before, [])


def test_file_system_without_locks(build, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "sweep.toml").write_text(
        'grid = "8x8x8"\ntransport = "mpi"\nranks = 1\nlaunches = 1'
    )
    words = ["sweep", tmp_path / "sweep.toml", "--out", tmp_path, "--bin", build.folder / "bin"]
    assert run_tool(list(map(str, words))) == 0
    assert len(list(load([tmp_path]))) == 3


def old_pythons():
    places = [*os.get_exec_path(), *Path.home().glob(".pyenv/versions/*/bin")]
    found = (shutil.which(f"python3.{minor}", path=place) for minor in (6, 10) for place in places)
    return [path for path in found if path and not run([path, "-V"]).returncode]


@pytest.mark.slow
def test_old_python_hands_over_to_a_newer_one(build, tmp_path):
    if not (pythons := old_pythons()):
        build.missing("old-python", "no Python 3.6 or 3.10 is installed")
    for python in pythons:
        words, source = (
            [python, "-m", "ftbench", "--version"],
            {"PYTHONPATH": str(ROOT / "scripts")},
        )
        alone = run(words, source | {"PATH": str(tmp_path)})
        assert alone.returncode == 3
        assert "3.11 or later" in alone.stderr
        helped = run(words, source | {"PATH": str(Path(sys.executable).parent)})
        assert (helped.returncode, helped.stdout.split()[0]) == (0, "ftbench")


@pytest.mark.parametrize("text", ["5400", "5400s", "90m", "90 Minutes", "1.5h", "1h30m", "1:30:00"])
def test_times_as_people_type_them(text):
    assert parse_duration(text) == 5400


@pytest.mark.parametrize("text", ["", "0", "-5", "10:00", "5ms", "nan", "1e99", "soon"])
def test_ambiguous_or_bad_times(text):
    with pytest.raises(UserError, match="as in 90s"):
        parse_duration(text)
