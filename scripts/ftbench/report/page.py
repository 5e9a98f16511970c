"""Writes report.html, which needs no other file, and its verdict, figures and CSV beside it."""

import base64
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from ftbench import outputs, records
from ftbench.analysis import verdict as wording
from ftbench.analysis.caveats import failure_lines, happened_in
from ftbench.analysis.claims import Claim, claims
from ftbench.analysis.fields import clean, table
from ftbench.analysis.groups import Groups, group
from ftbench.analysis.questions import MAIN
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Series
from ftbench.analysis.verdict import Verdict, verdicts
from ftbench.errors import UserError, warn
from ftbench.report import style, tables
from ftbench.report.ft_charts import ft_charts
from ftbench.report.net_charts import net_charts
from ftbench.report.style import Chart
from ftbench.report.timeline import timeline_charts
from ftbench.report.trend_charts import trend_charts

DEFAULT_FIGURES = 30
MOST_ROWS = 2000


@dataclass
class Section:
    title: str
    machine: str = ""
    software: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
    claims: list[Claim] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    images: list[tuple[str, str]] = field(default_factory=list)  # caption, PNG in base64
    headings: Sequence[str] = ()
    rows: list[list[str]] = field(default_factory=list)


def _software(members: list[Series]) -> list[str]:
    users: dict[str, set[str]] = defaultdict(set)
    shared: dict[str, None] = {}
    for series in (series for series in members if series.variant.transport != "nas"):
        environment = table(series.example.get("environment"))
        libraries = table(environment.get("libraries"))
        if name := libraries.get("communication"):
            users[clean(name)].add(series.variant.transport)
        version = environment.get("version") and f"ftbench {environment['version']}"
        others = (libraries.get("fft"), environment.get("compiler"), version)
        shared |= dict.fromkeys(clean(text) for text in others if text)
    return [f"{name} ({', '.join(sorted(own))})" for name, own in users.items()] + list(shared)


def _section(scenario: Scenario, members: list[Series], verdict: Verdict | None) -> Section:
    section = Section(
        scenario.title,
        f"{scenario.cpu or 'Machine not recorded'}; {scenario.kind}",
        _software(members),
        verdict,
        claims(scenario, members, verdict.answers if verdict else {}),
    )
    if scenario.grid:
        section.charts = [*timeline_charts(scenario, members), *ft_charts(scenario, members)]
        section.headings, section.rows = tables.FT_HEADINGS, list(tables.ft_rows(scenario, members))
    else:
        section.charts = list(net_charts(scenario, members))
        section.headings, section.rows = tables.NET_HEADINGS, list(tables.net_rows(members))
    return section


def _render(chart: Chart, stem: Path, formats: Iterable[str]) -> str:
    figure = chart.draw()
    images = {kind: style.rendered(figure, kind) for kind in {"png", *formats}}
    for kind in formats:
        outputs.write(stem.with_suffix(f".{kind}"), kind, images[kind])
    return base64.b64encode(images["png"]).decode()


def _draw(sections: list[Section], folder: Path, formats: Sequence[str], most: int) -> int:
    """The trends and the first scenario come whole. The others take turns, a figure at a time.
    Returns how many it left out."""
    queue = sorted(
        (turn if section.machine and index else 0, bool(section.machine), index, turn)
        for index, section in enumerate(sections)
        for turn in range(len(section.charts))
    )
    names: Counter[str] = Counter()
    for _, _, index, turn in queue[:most]:
        section, chart = sections[index], sections[index].charts[turn]
        name = re.sub(
            r"[^a-z0-9]+", "-", f"{section.title if section.machine else ''} {chart.name}".lower()
        ).strip("-")[:150]
        names[name] += 1
        name += f"-{names[name]}" if names[name] > 1 else ""
        section.images.append((chart.caption, _render(chart, folder / name, formats)))
    return len(queue[most:])


def _noting_failures(
    found: Iterable[records.Record], failed: Counter[str]
) -> Iterator[records.Record]:
    for record in found:
        if record.get("verification") == "failed":
            words = (record.get(key) for key in ("transport", "algorithm", "test"))
            failed[clean(f"{' '.join(map(str, filter(None, words)))} on {record['ranks']}")] += 1
        yield record


def _page(sections: list[Section], remarks: list[str]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ftbench.report", "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        sections=[section for section in sections if section.machine or section.images],
        remarks=remarks,
        most_rows=MOST_ROWS,
        main=MAIN,
        wording=wording,
    )


def _stray_failures(groups: Groups, failures: list[records.Record]) -> list[str]:
    """Those that no scenario's verdict names."""
    scenarios = [scenario for scenario in groups if scenario.grid]
    return failure_lines([f for f in failures if not any(happened_in(s, f) for s in scenarios)], [])


def write_report(
    paths: Sequence[Path],
    folder: Path,
    formats: Sequence[str] = ("png",),
    most_figures: int = DEFAULT_FIGURES,
) -> None:
    outputs.check_report_folder(folder)
    remarks: list[str] = []
    failed: Counter[str] = Counter()
    groups, unverified = group(_noting_failures(records.load(paths, remarks), failed))
    if not groups:
        left_out = f" ({unverified} unverified)" if unverified else ""
        raise UserError(
            f"no verified records in {', '.join(map(str, paths))}{left_out}; NAS output goes "
            "through 'ftbench import'"
        )
    failures = list(records.failures(paths))
    judged = verdicts(groups, failures)
    sections = [_section(s, members, judged.get(s)) for s, members in groups.items()]
    sections.append(Section("Across scenarios", charts=list(trend_charts(groups))))
    undrawn = _draw(sections, folder / "figures", formats, most_figures)
    if unverified:
        names = f" These failed verification: {'; '.join(list(failed)[:10])}." * bool(failed)
        remarks.append(f"{unverified} unverified record(s) are left out.{names}")
    remarks += _stray_failures(groups, failures)
    for remark in remarks[:20]:
        warn(remark)
    if undrawn and most_figures:
        warn(f"{undrawn} more figures were not drawn; --figures raises the limit")
    data = [one for verdict in judged.values() for one in verdict.as_data()]
    outputs.write(folder / "verdict.json", "verdict", json.dumps(data, indent=1) + "\n")
    outputs.write(folder / "report.html", "report", _page(sections, remarks))
    tables.write_csv(groups, folder)
    tables.print_verdicts(list(judged.values()))
    print(f"\nReport: {clean(folder / 'report.html')}")
