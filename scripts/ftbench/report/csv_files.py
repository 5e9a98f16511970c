"""The results as CSV, with every digit."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from ftbench import outputs
from ftbench.report.tables import PARTS, rate_of
from ftbench.series.groups import Groups
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.verdict.scaling import Study
from ftbench.verdict.verdict import copy_seconds_of

Row = dict[str, object]


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return "" if isinstance(value, float) and math.isnan(value) else value


def _common(scenario: Scenario, series: Series) -> Row:
    variant = series.variant
    return {
        "scenario": scenario.title,
        "machine": scenario.cpu,
        "source": series.example.source,
        "ranks": scenario.ranks,
        "nodes": scenario.nodes,
        "link_bits_per_second": scenario.link or "",
        "variant": series.label,
        "transport": variant.transport,
        "network": variant.network,
    }


def _date(series: Series) -> str:
    return f"{min(series.dates):%FT%TZ}" if series.dates else ""


def _ft_rows(scenario: Scenario, members: list[Series]) -> Iterator[Row]:
    copying = copy_seconds_of(members) or math.nan
    for series in members:
        variant, time = series.variant, series.time
        parts = {
            name: series.spent(*own) if series.has_phases else "" for name, own in PARTS.items()
        }
        yield _common(scenario, series) | {
            "algorithm": variant.algorithm,
            "direct": variant.direct,
            "overlap": variant.overlap,
            "launches": time.count,
            "seconds": time.median,
            "low": time.low,
            "high": time.high,
            "mops": rate_of(scenario, series),
            "computing_seconds": parts["Computing"],
            "exposed_seconds": parts["Exposed"],
            "memory_ceiling_share": copying / time.median,
            "configuration": variant.configuration,
            "traced": variant.traced,
            "bus_seconds": parts["Bus"],
            "checksum_seconds": parts["Checksum"],
            "disturbed_launches": series.disturbers.total(),
            "date": _date(series),
            "launches_in_turns": sum(bool(sample.group) for sample in series.counted),
        }


def _net_rows(scenario: Scenario, series: Series) -> Iterator[Row]:
    for size in sorted(series.points):
        value = series.at(size)
        yield _common(scenario, series) | {
            "test": series.curve.test,
            "operation": series.curve.operation,
            "bytes": size,
            "launches": value.count,
            "median": value.median,
            "low": value.low,
            "high": value.high,
            "unit": series.curve.unit,
            "configuration": series.variant.configuration,
            "date": _date(series),
        }


def _scaling_rows(study: Study) -> Iterator[Row]:
    for step in study.steps:
        scenario = step.verdict.scenario
        yield {
            "study": study.title,
            "machine": scenario.cpu,
            "scenario": scenario.title,
            "ranks": scenario.ranks,
            "nodes": scenario.nodes,
            "variant": step.fastest.label,
            "seconds": step.fastest.time.median,
            "speed_up": step.speed_up,
            "efficiency": step.efficiency,
        }


def _write(path: Path, found: Iterable[Row]) -> None:
    if rows := list(found):
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(rows[0])
        writer.writerows(map(_cell, row.values()) for row in rows)
        outputs.write(path, outputs.REPORT_FILES[path.name], text.getvalue())


def write_csv(groups: Groups, studies: list[Study], folder: Path) -> None:
    _write(
        folder / "ft.csv", (row for s, own in groups.items() if s.grid for row in _ft_rows(s, own))
    )
    curves = ((s, series) for s, own in groups.items() if not s.grid for series in own)
    _write(folder / "net.csv", (row for curve in curves for row in _net_rows(*curve)))
    _write(folder / "scaling.csv", (row for study in studies for row in _scaling_rows(study)))
