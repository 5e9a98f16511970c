"""The tables of a scenario: on the terminal, in the page, and as CSV."""

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from ftbench import nas, outputs
from ftbench.analysis.fields import clean
from ftbench.analysis.groups import Groups
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import COMMUNICATING, COMPUTING, Series
from ftbench.analysis.verdict import Verdict

FT_HEADINGS = [
    "Variant",
    "Launches",
    "Seconds",
    "95% interval",
    "Mop/s",
    "Computing s",
    "Exposed s",
    "Of memory ceiling",
    "Verified",
]
NET_HEADINGS = ["Test", "Variant", "Bytes", "Launches", "Median", "95% interval", "Unit"]


def _figure(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.4g}"


def _interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{low:.4g} to {high:.4g}"


def _rate(scenario: Scenario, series: Series) -> float:
    if scenario.source == "simulated":
        return math.nan
    return nas.mops(math.prod(scenario.grid), scenario.iterations, series.time.median)


def ft_rows(scenario: Scenario, members: list[Series]) -> Iterator[list[str]]:
    for series in members:
        time, rate = series.time, _rate(scenario, series)
        yield [
            series.label,
            str(time.count),
            _figure(time.median),
            _interval(time.low, time.high),
            "" if math.isnan(rate) else f"{rate:.0f}",
            _figure(series.spent(*COMPUTING).median),
            _figure(series.spent(*COMMUNICATING).median),
            f"{series.ceiling_share:.0%}" if series.ceilings else "",
            "simulated" if scenario.source == "simulated" else "yes",
        ]


def net_rows(members: list[Series]) -> Iterator[list[str]]:
    for series in sorted(members, key=lambda series: series.variant.algorithm):
        for size in sorted(series.points):
            value = series.at(size)
            yield [
                series.variant.algorithm.split(" ")[0],
                series.label,
                str(size),
                str(value.count),
                _figure(value.median),
                _interval(value.low, value.high),
                clean(series.points[size][0]["unit"]),
            ]


def print_table(title: str, headings: list[str], rows: list[list[str]]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    table = Table(box=box.SIMPLE_HEAD)
    for column, heading in enumerate(headings):
        table.add_column(heading, justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console.print(f"\n{title}", style="bold")
    console.print(table)


def print_verdicts(verdicts: list[Verdict], most: int = 20) -> None:
    for verdict in verdicts[:most]:
        rows = list(ft_rows(verdict.scenario, verdict.members[:100]))
        print_table(verdict.scenario.title, FT_HEADINGS, rows)
        print(*verdict.lines(), sep="\n")
    if len(verdicts) > most:
        print(f"\n{len(verdicts) - most} more scenarios are in the report.")


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return "" if isinstance(value, float) and math.isnan(value) else value


def _csv_rows(groups: Groups, ft: bool) -> Iterator[dict[str, object]]:
    for scenario in (scenario for scenario in groups if bool(scenario.grid) == ft):
        for series in groups[scenario]:
            variant = series.variant
            common = {
                "scenario": scenario.title,
                "machine": scenario.cpu,
                "source": dict(variant.settings).get("source", scenario.source),
                "ranks": scenario.ranks,
                "nodes": scenario.nodes,
                "link_bits_per_second": scenario.link or "",
                "variant": series.label,
                "transport": variant.transport,
                "network": variant.network,
            }
            if ft:
                time = series.time
                yield common | {
                    "algorithm": variant.algorithm,
                    "direct": variant.direct,
                    "overlap": variant.overlap,
                    "launches": time.count,
                    "seconds": time.median,
                    "low": time.low,
                    "high": time.high,
                    "mops": _rate(scenario, series),
                    "computing_seconds": series.spent(*COMPUTING).median,
                    "exposed_seconds": series.spent(*COMMUNICATING).median,
                    "memory_ceiling_share": series.ceiling_share,
                    "configuration": variant.configuration,
                    "traced": variant.traced,
                }
            for size in sorted(series.points):
                value = series.at(size)
                test, _, operation = variant.algorithm.partition(" ")
                yield common | {
                    "test": test,
                    "operation": operation,
                    "bytes": size,
                    "launches": value.count,
                    "median": value.median,
                    "low": value.low,
                    "high": value.high,
                    "unit": clean(series.points[size][0]["unit"]),
                    "configuration": variant.configuration,
                }


def write_csv(groups: Groups, folder: Path) -> None:
    for name in ("ft", "net"):
        if rows := list(_csv_rows(groups, name == "ft")):
            text = io.StringIO()
            writer = csv.writer(text)
            writer.writerow(rows[0])
            writer.writerows(map(_cell, row.values()) for row in rows)
            outputs.write(folder / f"{name}.csv", "table of results", text.getvalue())
