"""The manual's links lead somewhere, and its quick commands print what it shows."""

import re
import sys

import pytest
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
