"""Writes report.html, which needs no other file, and its figures and CSV beside it."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from ftbench import records
from ftbench.analysis.claims import Claim, claims
from ftbench.analysis.groups import Groups, Scenario, clean, group
from ftbench.analysis.verdict import verdict
from ftbench.errors import UserError, warn
from ftbench.report import tables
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
    lines: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    images: list[tuple[str, str]] = field(default_factory=list)  # caption, PNG in base64
    headings: Sequence[str] = ()
    rows: list[list[str]] = field(default_factory=list)


def _section(scenario: Scenario, groups: Groups, failures: list[records.Record]) -> Section:
    members = groups[scenario]
    section = Section(
        scenario.title, scenario.cpu or "Machine not recorded", claims=claims(scenario, members)
    )
    if scenario.grid:
        section.lines = verdict(scenario, members, failures)
        section.charts = [*timeline_charts(scenario, members), *ft_charts(scenario, members)]
        section.headings, section.rows = tables.FT_HEADINGS, list(tables.ft_rows(scenario, members))
    else:
        section.charts = list(net_charts(scenario, members))
        section.headings, section.rows = tables.NET_HEADINGS, list(tables.net_rows(members))
    return section


def _render(chart: Chart, stem: Path, formats: Iterable[str]) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # such as of glyphs that the font lacks
        figure = chart.draw()
        figure.savefig(image, format="png", dpi=110)
        for kind in formats:
            if kind == "png":
                stem.with_suffix(".png").write_bytes(image.getvalue())
            else:
                figure.savefig(stem.with_suffix(f".{kind}"))
    return base64.b64encode(image.getvalue()).decode()


def _draw(sections: list[Section], folder: Path, formats: Sequence[str], most: int) -> int:
    """Takes each section's first figure before any second one. Returns how many it left out."""
    queue = sorted(
        (
            (turn if section.machine else 0, index, turn)
            for index, section in enumerate(sections)
            for turn in range(len(section.charts))
        ),
        key=lambda entry: (entry[0], bool(sections[entry[1]].machine)),
    )
    folder.mkdir(exist_ok=True)
    names: set[str] = set()
    for _, index, turn in queue[:most]:
        section, chart = sections[index], sections[index].charts[turn]
        name = re.sub(
            r"[^a-z0-9]+", "-", f"{section.title if section.machine else ''} {chart.name}".lower()
        ).strip("-")[:150]
        name += f"-{sum(other.startswith(name) for other in names) + 1}" if name in names else ""
        names.add(name)
        section.images.append((chart.caption, _render(chart, folder / name, formats)))
    return len(queue[most:])


def write_report(
    paths: Sequence[Path],
    folder: Path,
    formats: Sequence[str] = ("png",),
    most_figures: int = DEFAULT_FIGURES,
) -> None:
    groups, unverified = group(records.load(paths))
    if not groups:
        left_out = f" ({unverified} unverified)" if unverified else ""
        raise UserError(
            f"no verified records in {', '.join(map(str, paths))}{left_out}; NAS output goes "
            "through 'ftbench import'"
        )
    failures = list(records.failures(paths))
    sections = [_section(scenario, groups, failures) for scenario in groups]
    if trends := list(trend_charts(groups)):
        sections.append(Section("Across scenarios", charts=trends))
    folder.mkdir(parents=True, exist_ok=True)
    undrawn = _draw(sections, folder / "figures", formats, most_figures)
    notes = {
        f"{unverified} unverified record(s) are left out.": unverified,
        f"{undrawn} more figures were not drawn; --figures raises the limit.": undrawn,
        f"{len(failures)} failed launch(es) are listed in {records.FAILURES}.": len(failures),
    }
    remarks = [note for note, count in notes.items() if count]
    for remark in remarks:
        warn(remark)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ftbench.report", "."), autoescape=True
    )
    page = templates.get_template("page.html").render(
        sections=sections, remarks=remarks, most_rows=MOST_ROWS
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
    tables.write_csv(groups, folder)
    tables.print_scenarios(groups, failures)
    print(f"\nReport: {clean(folder / 'report.html')}")
