"""report.html, which needs no other file, and the figures beside it."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from ftbench import outputs
from ftbench.report import style, tables
from ftbench.report.ft_charts import ft_charts
from ftbench.report.net_charts import net_charts
from ftbench.report.ratio_chart import ratio_chart
from ftbench.report.side_by_side import comparisons, side_by_side_charts
from ftbench.report.style import Chart
from ftbench.report.timeline import timeline_charts
from ftbench.report.trend_charts import trend_charts
from ftbench.series.groups import Groups, period_of
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.units import time_text
from ftbench.verdict import sentences
from ftbench.verdict.caveats import disturbance_lines, fabric_caveat
from ftbench.verdict.claims import Claim, claims
from ftbench.verdict.scaling import Study
from ftbench.verdict.verdict import Verdict

MOST_ROWS = 2000


@dataclass
class Section:
    title: str
    machine: str = ""  # only a scenario's section has one
    period: str = ""
    fabric: str = ""
    troubles: list[str] = field(default_factory=list)
    software: list[str] = field(default_factory=list)
    verdict: Verdict | None = None
    claims: list[Claim] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    images: list[tuple[str, str]] = field(default_factory=list)  # caption, PNG in base64
    table: tables.Table | None = None
    papers_table: tables.Table | None = None
    messages_table: tables.Table | None = None
    names_files: bool = True


def _software(members: list[Series]) -> list[str]:
    users: dict[str, set[str]] = defaultdict(set)
    shared: dict[str, None] = {}
    for series in (series for series in members if series.variant.transport != "nas"):
        environment = series.example.environment
        libraries = dict(environment.libraries)
        if name := libraries.get("communication"):
            users[name].add(series.variant.transport)
        version = environment.version and f"ftbench {environment.version}"
        shared |= dict.fromkeys(filter(None, (libraries.get("fft"), environment.compiler, version)))
    return [f"{name} ({', '.join(sorted(own))})" for name, own in users.items()] + list(shared)


def _scenario_section(
    scenario: Scenario, members: list[Series], verdict: Verdict | None
) -> Section:
    section = Section(
        scenario.title,
        scenario.cpu or "a machine that is not recorded",
        period_of(members),
        fabric_caveat(scenario, members),
        verdict.troubles if verdict else list(disturbance_lines(members)),
        _software(members),
        verdict,
        claims(scenario, members, verdict.answers if verdict else {}),
    )
    if scenario.grid:
        section.charts = [*timeline_charts(scenario, members), *ft_charts(scenario, members)]
        section.table = tables.ft_table(scenario, members)
        section.papers_table = tables.papers_table(verdict) if verdict else None
        section.messages_table = tables.messages_table(members) if scenario.ranks > 1 else None
    else:
        section.charts, section.table = (
            list(net_charts(scenario, members)),
            tables.net_table(members),
        )
    return section


def sections_of(
    groups: Groups, judged: dict[Scenario, Verdict], studies: list[Study]
) -> list[Section]:
    """The first scenario of `judged` opens the page. What spans scenarios follows it."""
    order = [*judged, *(scenario for scenario in groups if scenario not in judged)]
    first, *others = (_scenario_section(s, groups[s], judged.get(s)) for s in order)
    across = [Section(study.title, table=tables.scaling_table(study)) for study in studies]
    for title, sites in comparisons(groups):
        own = {name: judged[s] for name, (s, _) in sites.items() if s in judged}
        table = tables.sites_table(own) if own else None
        across.append(Section(title, charts=list(side_by_side_charts(title, sites)), table=table))
    across.append(
        Section("Trends across scenarios", charts=list(trend_charts(groups)), names_files=False)
    )
    return [first, *across, *others]


def _render(chart: Chart, stem: Path, formats: Iterable[str]) -> str:
    figure = chart.draw()
    images = {kind: style.rendered(figure, kind) for kind in {"png", *formats}}
    for kind in formats:
        outputs.write(stem.with_suffix(f".{kind}"), kind, images[kind])
    return base64.b64encode(images["png"]).decode()


def draw_figures(sections: list[Section], folder: Path, formats: Sequence[str], most: int) -> int:
    """The paper's figures are all drawn, unless none is wanted. Of the others, the trends and the
    first scenario's come first, and the rest a figure at a time. Returns how many it left out."""
    queue = sorted(
        (turn if section.names_files and index else 0, section.names_files, index, turn)
        for index, section in enumerate(sections)
        for turn in range(len(section.charts))
    )
    names: Counter[str] = Counter()
    charts = [(sections[index], sections[index].charts[turn]) for _, _, index, turn in queue]
    cut = {
        id(chart) for _, chart in [c for c in charts if not (most and c[1].is_the_papers)][most:]
    }
    for section, chart in (pair for pair in charts if id(pair[1]) not in cut):
        name = re.sub(
            r"[^a-z0-9]+", "-", f"{section.title * section.names_files} {chart.name}".lower()
        ).strip("-")[:150]
        names[name] += 1
        name += f"-{names[name]}" if names[name] > 1 else ""
        section.images.append((chart.caption, _render(chart, folder / name, formats)))
    return len(cut)


def page_of(sections: list[Section], remarks: list[str]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ftbench.report", "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        sections=[section for section in sections if section.table or section.images],
        remarks=remarks,
        most_rows=MOST_ROWS,
        ratio_chart=ratio_chart,
        sentences=sentences,
        time_text=time_text,
    )
