"""ftbench report and ftbench import."""

import codecs
import json
import re
import shutil

import pytest
from ftbench.report.net_charts import flood_bars
from playwright.sync_api import sync_playwright
from support.programs import words_of
from support.samples import (
    NAS_LOG,
    comparison,
    flood_record,
    groups_of,
    launches,
    read,
    read_csv,
    write,
)

HOSTILE = (
    '=1+1<script>document.title="x"</script><img src=x onerror="document.title=1">$\\bad{$ '
    "[/bold]\x1b[2J\ud800"
)
FIRST_SCREEN = (
    "Class B",
    "4.00 (3.97 to 4.03)",
    "2026-05-01",
    "Test CPU",
    "Use one-sided communication: upc-smp pencils is 1.25 times as fast",
    "ft-upc-smp --class B --algorithm pencils",
    "ftb_plan_upc with algorithm=pencils",
    "says nothing about a network",
    "timed out",
)


@pytest.mark.slow
def test_page_in_a_browser(build, ftbench, tmp_path):
    records = comparison() + launches(HOSTILE, HOSTILE, 9) + launches("mpi", "slabs", 3.5, ranks=4)
    result = ftbench(
        "report", write(tmp_path / "runs", records), "--format", "svg", "--format", "PDF"
    )
    assert result.returncode == 0, result.stderr
    assert "\x1b" not in result.stdout
    figures = tmp_path / "runs" / "figures"
    assert len(list(figures.glob("*.svg"))) == len(list(figures.glob("*.pdf"))) == 8
    rows = read_csv(tmp_path / "runs" / "ft.csv")
    assert (rows[1]["variant"], float(rows[1]["seconds"]), float(rows[1]["low"])) == (
        "upc-smp pencils",
        4,
        3.97,
    )
    assert sum(row["transport"].startswith("'=1+1") for row in rows) == 1
    alone = shutil.move(tmp_path / "runs" / "report.html", tmp_path / "alone.html")
    if not shutil.which("chromium"):
        build.missing("chromium", "no browser")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 500, "height": 800}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        assert (requests, page.title(), page.locator("script").count()) == (
            [alone.as_uri()],
            "ftbench report",
            0,
        )
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [990] * 8
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 500
        assert "<script>" in page.inner_text("body")
        assert page.locator(".claims .status").nth(1).inner_text() == "not held"
    assert not any(b"/Type3" in file.read_bytes() for file in figures.glob("*.pdf"))


def test_page_opens_with_the_answer_on_one_screen(build, tool, tmp_path):
    small = [record | {"grid": [64, 64, 64]} for record in comparison()]
    environment = small[0]["environment"] | {"libraries": {"communication": "Test MPI 9.1"}}
    environment["date"] = "2026-05-01T10:00:00Z"
    records = small + [record | {"environment": environment} for record in comparison()]
    failure = {"what": "ft-rma", "problem": "it timed out", "ranks": 2, "link": 0, "private": False}
    write(write(tmp_path / "runs", records), [failure], "failures.jsonl")
    assert tool("report", "runs", "--figures", 0).returncode == 0
    assert not (tmp_path / "runs/figures").exists()
    first = json.loads((tmp_path / "runs/verdict.json").read_text())[0]
    assert (first["scenario"], first["question"], first["launches"]) == (
        "Class B, 2 ranks, shared memory",
        "one_sided",
        7,
    )
    assert 1 < first["ci95"][0] < first["ratio"] < first["ci95"][1] < 1.3
    if not shutil.which("chromium"):
        build.missing("chromium", "no browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, height in ((1280, 720), (390, 844)):
            page = browser.new_page(viewport={"width": width, "height": height})
            page.goto((tmp_path / "runs/report.html").as_uri())
            answer = page.locator("#answer")
            for text in FIRST_SCREEN:
                assert text in answer.inner_text()
            assert answer.bounding_box()["y"] + answer.bounding_box()["height"] < height
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert answer.locator(".chart .bar").count() == 2
            assert page.locator("img").count() == 0
            size = "part => parseFloat(getComputedStyle(part).fontSize)"
            caveat, body = (page.locator(n).first.evaluate(size) for n in (".fabric", "body"))
            assert caveat >= body
        assert "MPI 9.1" in page.inner_text("body")


def test_page_opens_on_what_is_settled(tool, tmp_path):
    large = [record | {"grid": [512] * 3} for record in comparison()[::7]]
    assert (
        tool("report", write(tmp_path / "runs", large + comparison()), "--figures", 0).returncode
        == 0
    )
    assert "<h2>Class B," in (tmp_path / "runs/report.html").read_text()


def test_dates_in_any_zone_and_whole_numbers_with_a_point_read_as_clean_ones(tool, tmp_path):
    def report(name, date, number):
        changes = {"window": number(8), "environment": {"cpu": "Test CPU", "date": date}}
        changes |= {"ranks": number(2), "grid": [*map(number, (512, 256, 256))]}
        records = [one | changes for one in comparison()]
        records += [one | changes | {"window": number(4)} for one in launches("mpi", "slabs", 7)]
        assert tool("report", write(tmp_path / name, records), "--figures", 0).returncode == 0
        return (tmp_path / name / "ft.csv").read_text()

    clean = report("a", "2026-05-01T10:00:00Z", int)
    assert report("b", "2026-05-01T12:00:00+02:00", float) == clean
    assert "window=8)" in clean


def test_what_a_budget_left_out_is_named_until_it_has_run(tool, tmp_path):
    folder, where = write(tmp_path / "runs", comparison()), {"ranks": 2, "nodes": 1}
    lines = [where | {"skipped": ["rma", "the microbenchmarks"]}, where | {"skipped": []}]
    for count, is_named in ((1, True), (2, False)):
        said = tool("report", write(folder, lines[:count], "failures.jsonl"), "--figures", 0).stdout
        assert ("Left out: rma and the microbenchmarks, as the budget" in said) == is_named


@pytest.mark.slow
def test_papers_figures_are_never_cut_and_figure_7_is_over_the_nas_code(tool, tmp_path):
    records = comparison() + launches("nas", "exchange", 16)
    assert tool("report", write(tmp_path / "runs", records), "--figures", 1).returncode == 0
    names = {path.stem.rpartition("memory-")[2] for path in tmp_path.glob("runs/figures/*")}
    assert names >= {"best", "speedup", "breakdown", "exposed", "overlap"}
    page = (tmp_path / "runs/report.html").read_text()
    (caption,) = set(re.findall(r"Speed-up[^<>]*?figure 7", page))
    assert "over the NAS code" in caption


def test_figure_4_is_scaled_to_the_peak():
    rates = {("mpi", 4096): 100, ("upc", 4096): 500, ("mpi", 2**22): 1000, ("upc", 2**22): 2000}
    (members,) = groups_of([flood_record(*key, rate) for key, rate in rates.items()]).values()
    assert [bar.value.median for bar in flood_bars(members, 4096)] == pytest.approx([5, 25])


def test_terminal_text_wraps(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "72")
    lines = tool(
        "report", write(tmp_path / "runs", comparison()), "--figures", 0
    ).stdout.splitlines()
    assert max(map(len, lines[:-1])) <= 72


def test_logs_with_noise_and_a_half_written_record(tool, tmp_path):
    lines = ["UPCR: UPC thread 0 of 2 {pid 7}"] + [
        f"[1,0]<stdout>:{json.dumps(r)}" for r in launches("mpi", "slabs", 4)
    ]
    lines += [
        '{"format": 1, "benchmark": "ft", "transport": "mpi", "ranks": "two"}',
        '{"format": 1, "benchm',
    ]
    (tmp_path / "job.log").write_bytes(codecs.BOM_UTF8 + "\r\n".join(lines).encode() + b"\xff")
    result = tool("report", "job.log", "job.log", "--out", "page", "--figures", 1)
    assert result.returncode == 0
    assert "line 9: skipped a record" in result.stderr
    assert "line 10: skipped a half-written" in result.stderr
    assert "line 1:" not in result.stderr
    assert read_csv(tmp_path / "page" / "ft.csv")[0]["launches"] == "7"


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"format": 2}], "format 2 is newer"),
        ([], "no verified records"),
        (launches("mpi", "slabs", 4, verification="failed"), "7 unverified"),
    ],
)
def test_nothing_to_report(tool, tmp_path, records, cause):
    result = tool("report", write(tmp_path / "runs", records))
    assert result.returncode == 2
    assert cause in result.stderr


def test_imported_baseline_joins_its_scenario_once(tool, tmp_path):
    folder = write(tmp_path / "runs", launches("mpi", "slabs", 4))
    failed = NAS_LOG.replace("  SUCCESSFUL", "UNSUCCESSFUL").replace("16.00", " 1.50")
    tagged = "".join(f"0: {line}\r\n" for line in (NAS_LOG + failed).splitlines())
    (tmp_path / "nas.out").write_text(tagged, encoding="utf-16")
    assert [tool("import", "nas.out", "--out", folder).returncode for _ in range(2)] == [0, 0]
    good, bad = read(folder / "records.jsonl")[7:]
    assert (good["source"], good["class"], good["ranks"], good["seconds"]) == (
        "imported",
        "B",
        2,
        [16],
    )
    assert good["mops"] == pytest.approx(5753.31, rel=1e-5)
    assert good["checksums"] == [[517.7643571579, 507.7803458597]]
    assert (bad["verification"], bad["mops"]) == ("failed", None)
    assert "is 4.00x as fast as nas (imported) (16.00 s)" in words_of(
        tool("report", folder, "--figures", 1).stdout
    )


def test_other_nas_benchmarks_are_not_imported(tool, tmp_path):
    (tmp_path / "cg.out").write_text(NAS_LOG.replace("FT Benchmark", "CG Benchmark"))
    result = tool("import", "cg.out", "--out", "runs")
    assert result.returncode == 2
    assert "no finished NAS FT result" in result.stderr
