"""The manual's links lead somewhere, and its quick commands print what it shows."""

import re
import sys

import pytest
from ftbench import declared
from ftbench.commands.parser import parser_of_all
from support.programs import ROOT, mpirun_beside, run

PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")]
PAGES += sorted((ROOT / "docs").rglob("*.md"))
QUICK = re.compile(r"^<!-- quick -->\n```(\w+)\n(.*?)^```", re.M | re.S)


def name_of(page):
    return str(page.relative_to(ROOT))


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    linked = set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (name_of(page), link)
            assert not anchor or anchor in anchors_in(target), (name_of(page), link)
            linked.add(target)
    assert {*PAGES[1:], *(ROOT / "results/figures").iterdir()} <= linked


def rows_under(heading):
    """The names in the first cell, and the second cell, of each row of those tables."""
    text = "".join(page.read_text() for page in PAGES if page.parent.name == "reference")
    tables = re.findall(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", text, re.M)
    rows = [line.split("|") for table in tables for line in table.splitlines()]
    return [(name, row[2].strip()) for row in rows for name in re.findall("`([^`]+)`", row[1])]


def flags_of(program):
    return set(re.findall(r"^  (--[\w-]+)", program.alone("--help").stdout, re.M))


def test_table_of_options_has_those_of_the_programs(build):
    names = [name for name, _ in rows_under("Option")]
    assert sorted(names) == sorted(flags_of(build.program("ft-mpi")) - {"--help", "--version"})


def test_tables_of_library_options_have_their_values_and_defaults():
    text = (ROOT / "common/options/options.def").read_text()
    expected = []
    for option in (option for option in declared.FT if option.role == "CALLS"):
        declaration = re.search(rf"^OPTION\({option.name},.*?\)$", text, re.M | re.S)[0]
        default = re.findall(r'otherwise = "(.*?)"', declaration)
        others = option.values.split("|") if option.kind == "CHOICE" else []
        expected.append((option.name, ", ".join(dict.fromkeys(default + others))))
    assert sorted(rows_under("Library option")) == sorted(expected)


def flags_in(parser):
    for action in parser._actions:
        yield from action.option_strings
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from flags_in(command)


def test_every_flag_in_the_manual_exists(build):
    """Those of launchers and other programs are told by their names here."""
    known = set(flags_in(parser_of_all())) | {
        "--mca",
        "--mpi",
        "--time",
        "--whole",
        "--trials",
        "--build",
    }
    known |= flags_of(build.program("ft-mpi")) | flags_of(build.program("net-mpi"))
    for page in (page for page in PAGES if page.name != "CHANGELOG.md"):
        prose = re.sub("```.*?```", "", page.read_text(), flags=re.S)
        named = set(re.findall(r"(?<![\w-])--(?!enable|with)[a-z][a-z-]+", prose))
        assert named <= known, name_of(page)


def pattern_of(line):
    """Figures may differ, and an ellipsis stands for anything."""
    words = re.escape(" ".join(line.split())).replace("…", ".*")
    return re.sub(r"\d+(\\\.\d+)?(e\\[+-]\d+)?", r"[\\d.e+-]+", words)


def program_in(page, language):
    return re.search(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)[1]


@pytest.mark.parametrize("page", [p for p in PAGES if QUICK.search(p.read_text())], ids=name_of)
def test_quick_commands(build, page, tmp_path):
    build.program("ft-mpi")
    if page.name == "drop-in.md":
        build.drop_in()
    (tmp_path / "build").symlink_to(build.folder)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "app.c").write_text(program_in(ROOT / "docs/library.md", "c"))
    variables = {"PKG_CONFIG_PATH": f"{build.folder}/installed/lib/pkgconfig"}
    for kind, block in QUICK.findall(page.read_text()):
        lines = block.splitlines()
        commands = [line[2:] for line in lines if line.startswith("$ ")] if kind != "sh" else lines
        text = "\n".join(["exec 2>&1", *commands]).replace("mpicc ", f"{build.mpicc} ")
        text = text.replace("mpirun ", f"{mpirun_beside(build.mpicc)} ")
        result = run(["sh", "-ec", text], variables, cwd=tmp_path)
        assert result.returncode == 0, result.stdout
        printed = [" ".join(line.split()) for line in result.stdout.splitlines()]
        for line in lines if kind != "sh" else []:
            is_there = any(re.fullmatch(pattern_of(line), one) for one in printed)
            assert is_there or line.startswith("$ "), (line, result.stdout)


def test_python_example(build, tmp_path):
    build.program("ft-mpi")
    (tmp_path / "app.py").write_text(program_in(ROOT / "docs/library.md", "python"))
    result = run([mpirun_beside(build.mpicc), "-np", 2, sys.executable, tmp_path / "app.py"])
    assert result.returncode == 0, result.stderr
