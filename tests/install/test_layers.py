"""Calls go down only, and options are declared once."""

import ast
import re

import pytest
from ftbench import declared
from ftbench.records.reading import read_record
from ftbench.series.scenarios import scenario_of
from ftbench.series.variants import variant_of
from support.programs import ROOT, records_of

BASICS = {"base", "geometry", "machine"}
EXECUTION = BASICS | {"plan", "engine", "transport", "execute"}
PROGRAM = BASICS | {"runtime", "transport"}
# What each folder may include, beside itself and the public headers.
ALLOWED = {
    "common/include": set(),
    "common/base": set(),
    "common/geometry": {"base"},
    "common/machine": {"base", "geometry"},
    "common/plan": {"base", "geometry"},
    "common/device": BASICS,
    "common/engine": BASICS | {"device"},
    "common/transport": BASICS,
    "common/execute": EXECUTION,
    "common/options": EXECUTION | {"device"},
    "common/api": EXECUTION | {"device", "options"},
    "common/predict": {"base", "geometry", "plan"},
    "common/runtime": PROGRAM,
    "common/nas": BASICS | {"runtime"},
    "common/ft": PROGRAM | {"nas"},
    "microbench": PROGRAM | {"device"},
    "microbench/kernels": BASICS | {"runtime", "engine", "nas"},
}


def includes(path):
    return re.findall(r'^#\s*include ["<](.*)[">]', path.read_text(), re.M)


def layers(path):
    names = {name.split("/")[0] for name in includes(path)}
    return {name for name in names if (ROOT / "common" / name).is_dir()}


def test_every_shared_folder_is_a_layer():
    folders = {f"common/{path.name}" for path in (ROOT / "common").iterdir()}
    assert folders == {folder for folder in ALLOWED if folder.startswith("common/")}


@pytest.mark.parametrize("folder", ALLOWED)
def test_includes_go_down_only(folder):
    for path in (ROOT / folder).glob("*.[ch]" if folder == "microbench" else "**/*.[ch]"):
        assert layers(path) <= ALLOWED[folder] | {folder.split("/")[-1]}, path
        assert not [name for name in includes(path) if re.match("mpi|shmem|gasnet|upc|\\.", name)]
        assert folder in (
            "common/engine",
            "microbench/kernels",
            "microbench",
        ) or "fftw3.h" not in includes(path)


def test_drop_ins_shim_uses_nothing_of_the_library():
    for path in (ROOT / "mpi/dropin/shim").glob("*.[ch]"):
        inner = {name for name in includes(path) if "/" in name}
        assert inner <= {"engine/real.h", "../interface.h"}, path


def test_ft_knows_nothing_of_transports_but_how_to_get_a_plan():
    names = {name for path in (ROOT / "common/ft").iterdir() for name in includes(path)}
    assert {name for name in names if name.startswith("transport/")} == {"transport/all_ranks.h"}


@pytest.mark.parametrize("folder", ["mpi", "shmem", "gasnet", "upc"])
def test_transports_know_neither_plan_nor_engine(folder):
    for path in (ROOT / folder).glob("*.*"):
        if path.stem not in ("simulated", "fftw_solver"):  # programs of their own
            extra = {"api"} if path.stem.endswith("api") else set()
            extra |= {"runtime"} if path.stem.endswith(("runtime", "loops")) else set()
            assert layers(path) <= BASICS | {"transport"} | extra, path


# A package of the tool may import those of the tiers before its own. Loose modules come first.
TIERS = [{"records", "statistics"}, {"site", "series"}, {"launching", "verdict"}, {"prediction"}]
TIERS += [{"campaigns", "report"}, {"commands"}, {"cli"}, {"__main__"}]


def tier_of(name):
    return next((number for number, names in enumerate(TIERS) if name in names), -1)


def own_imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            assert not getattr(node, "level", 0), path
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (f"{start}{alias.name}".split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "ftbench")


def test_the_tools_packages_depend_one_way():
    package = ROOT / "scripts/ftbench"
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for other in own_imports(path):
            assert other == own or tier_of(other) < max(0, tier_of(own)), f"{path} imports {other}"


def test_only_loading_reads_a_records_json():
    for path in (ROOT / "scripts/ftbench").rglob("*.py"):
        if path.parent.name != "records":
            assert not re.search(r"\.stored(\[|\.get)", path.read_text()), path


@pytest.mark.parametrize(("name", "options"), [("ft-mpi", declared.FT), ("net-mpi", declared.NET)])
def test_tool_reads_the_options_that_the_programs_have(build, name, options):
    flags = set(re.findall(r"^  --([\w-]+)", build.program(name).alone("--help").stdout, re.M))
    read = {option.name.replace("_", "-") for option in options if option.role != "CALLS"}
    assert flags == read | {"json", "bind", "help", "version"}


def test_enums_follow_the_words_of_their_options():
    headers = ("common/options/options.h", "common/geometry/element.h")
    text = "".join((ROOT / name).read_text() for name in headers)
    words = {option.name: option.values.upper().split("|") for option in declared.FT}
    enums = re.findall(r"enum \{ (([A-Z]+)_\w+, .*) \}", text, re.M)
    assert enums
    for members, name in enums:
        assert members.split(", ") == [f"{name}_{word}" for word in words[name.lower()]]
    assert ["ON", "OFF"] not in words.values()


# Two values of those whose declaration gives none.
VALUES = {
    "grid": ["8x8x8", "8x8x9"],
    "procs": ["1x4", "2x2"],
    "scratch": [None, "."],
    "device_memory": ["1G", "2G"],
}
ALONGSIDE = {"tune_seconds": ["--algorithm", "auto"], "planes": ["--algorithm", "chunks"]}
ALONGSIDE |= {name: ["--device", "opencl"] for name in ("device_memory", "device_index")}


@pytest.mark.parametrize(
    "option",
    [option for option in declared.FT if option.role in ("PROBLEM", "METHOD", "TUNED")],
    ids=lambda option: option.name,
)
def test_runs_that_differ_in_any_option_are_never_pooled(build, option):
    program = build.program("ft-mpi", "portable")
    words = option.values.split("|")[:2] if option.kind == "CHOICE" else [1, 2]
    keys = set()
    for value in VALUES.get(option.name, words):
        given = [f"--{option.name.replace('_', '-')}", value] if value else []
        given += ALONGSIDE.get(option.name, [])
        if option.name == "tune_seconds":
            record = program.record(1, "--grid", "4x4x4", *given)
        else:
            (record,) = records_of(program.alone("--plan", "--ranks", 4, "--json", "-", *given))
        record = read_record(record | {"benchmark": "ft", "transport": "rma", "seconds": [1]})
        keys.add((scenario_of(record), variant_of(record)))
    assert len(keys) == 2
