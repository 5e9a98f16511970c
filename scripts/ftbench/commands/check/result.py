"""The result of a check: a few lines, and check.json."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ftbench import outputs
from ftbench.commands.check.blame import Difference, causes_of, differences_of, gap_of, rates_of
from ftbench.commands.check.nodes import on_the_slowest_link
from ftbench.commands.check.subjects import Figure, Subject, figures_of
from ftbench.commands.links.findings import CPU, Finding
from ftbench.records.types import Json
from ftbench.report.terminal import print_lines
from ftbench.series.groups import period_of
from ftbench.series.series import Series
from ftbench.statistics.regression import FINE, SLOWER, UNCLEAR
from ftbench.units import time_text
from ftbench.verdict.caveats import disturbance_lines
from ftbench.wording import counted

FILE, KIND = "check.json", "result of a check"
TOO_NOISY, INCOMPLETE = "too noisy", "incomplete"
MOST_SHOWN = 5


@dataclass
class Check:
    figures: list[Figure]  # FT's first, and then the largest losses
    differences: dict[Subject, list[Difference]]
    margin: float

    def having(self, outcome: str) -> list[Figure]:
        return [figure for figure in self.figures if figure.outcome == outcome]

    @property
    def outcome(self) -> str:
        if self.having(SLOWER):
            return SLOWER
        if any(not subject.now for subject in self.differences):
            return INCOMPLETE
        return TOO_NOISY if self.having(UNCLEAR) else FINE

    def causes_of(self, figure: Figure) -> list[Difference]:
        """A slow rank shows in FT alone, and slows the microbenchmarks too."""
        own = self.differences[figure.subject]
        ranks = [
            one for all_ in self.differences.values() for one in all_ if one.kind == "slow rank"
        ]
        return causes_of(figure, own + ranks) if figure.outcome == SLOWER else []

    @property
    def causes(self) -> list[Difference]:
        return _distinct([cause for figure in self.figures for cause in self.causes_of(figure)])

    @property
    def changes(self) -> list[Difference]:
        return _distinct([one for own in self.differences.values() for one in own])


def _distinct(found: list[Difference]) -> list[Difference]:
    """Measured ones differ in their digits from one figure to the next, and count once."""
    kept: dict[object, Difference] = {}
    for one in found:
        key = one.text.partition(" is ")[0] if one.kind == "rates" else one.text
        kept.setdefault(one.kind if one.kind == "slow rank" else key, one)
    return list(kept.values())


def judge(subjects: list[Subject], margin: float, findings: Sequence[Finding] = ()) -> Check:
    figures = figures_of(subjects, margin, is_final=True)
    figures = [on_the_slowest_link(figure, findings) for figure in figures]
    figures.sort(key=lambda one: (bool(one.size), -one.change.size if one.change else 0))
    odd = [Difference(f"slow {'node' if f.kind == CPU else 'link'}", f.text[:-1]) for f in findings]
    differences = {
        subject: odd * (subject.scenario.nodes > 1) + differences_of(subject, margin)
        for subject in subjects
    }
    return Check(figures, differences, margin)


def _figure_text(figure: Figure) -> str:
    name, change = f"{figure.name} ({figure.subject.scenario.title})", figure.change
    if not change:
        return f"{name} has {'no undisturbed launch' if figure.subject.now else 'failed to run'}."
    factor = math.exp(abs(change.size))
    text = (
        f"{name}: {figure.text_of(change.now)} against {figure.text_of(change.before)} before, "
        f"which is {factor:,.2f} times as {'slow' if change.size > 0 else 'fast'}."
    )
    if figure.outcome == UNCLEAR:
        text += " Cannot tell whether it is slower: its launches are too few, or differ too much."
    if figure.outcome == SLOWER and (gap := gap_of(figure)):
        text += f" Most of the loss is in {gap.activity}, up by {time_text(gap.loss)}."
    return text


def _headline(check: Check) -> str:
    count, outcome = counted(len(check.figures), "figure"), check.outcome
    when = period_of(series for subject in check.differences for series in subject.baselines)
    baseline = f"the baseline of {when}" if when else "the baseline"
    if outcome == SLOWER:
        return f"Slower than {baseline}: {len(check.having(SLOWER))} of {count}."
    if outcome == FINE:
        return f"Nothing is slower than {baseline}, in {count}."
    start = "Too noisy to tell" if outcome == TOO_NOISY else "Incomplete"
    return f"{start}: {len(check.having(UNCLEAR))} of {count} cannot be judged against {baseline}."


def _reach(check: Check) -> Iterator[str]:
    """What a clean result rules out."""
    for name, is_net in (("FT", False), ("the microbenchmarks", True)):
        if limits := [one.limit for one in check.having(FINE) if bool(one.size) == is_net]:
            usual = math.exp(min(median(limits), 10))
            yield (
                f"With this noise, {name} would typically have to be {usual:,.2f} times as slow "
                "as the baseline to count as slower."
            )


def _lines(check: Check) -> Iterator[str]:
    yield _headline(check)
    shown = (
        check.having(SLOWER) or check.having(UNCLEAR) or [f for f in check.figures if not f.size]
    )
    yield from (f"  {_figure_text(figure)}" for figure in shown[:MOST_SHOWN])
    if more := shown[MOST_SHOWN:]:
        yield f"  {len(more)} more are in {FILE}."
    causes = check.causes
    others = [one for one in check.changes if one not in causes]
    for title, own in (("Likely cause", causes), ("Also changed" if causes else "Changed", others)):
        if own:
            yield f"{title}: {'; '.join(one.text for one in own[:MOST_SHOWN])}."
    if check.outcome == FINE:
        yield from _reach(check)
    if not any(one.kind == "slow rank" for one in causes):
        own_runs = [
            subject.now for subject in check.differences if subject.now and subject.scenario.grid
        ]
        yield from disturbance_lines(own_runs)


def _rates(series: Series | None) -> Json:
    return (
        {name: median(own) if own else None for name, own in rates_of(series).items()}
        if series
        else {}
    )


def _figure_data(check: Check, figure: Figure) -> Json:
    subject, change = figure.subject, figure.change
    gap = gap_of(figure) if figure.outcome == SLOWER else None
    return {
        "scenario": subject.scenario.title,
        "name": figure.name,
        "benchmark": "net" if figure.size else "ft",
        "outcome": figure.outcome,
        "unit": figure.unit,
        "baseline": change and figure.value_of(change.before),
        "now": change and figure.value_of(change.now),
        "slowdown": change and math.exp(change.size),
        "margin": change and math.expm1(change.margin),
        "limit": math.exp(figure.limit) if figure.limit < 20 else None,
        "launches": change.launches if change else 0,
        "baselines": len(subject.baselines),
        "phase": gap and gap.activity,
        "causes": list(dict.fromkeys(cause.kind for cause in check.causes_of(figure))),
        "baseline_rates": _rates(subject.before),
        "rates": _rates(subject.now),
    }


def write_check(check: Check, status: int, folder: Path) -> None:
    lines = list(_lines(check))
    data = {
        "outcome": check.outcome,
        "status": status,
        "margin": check.margin,
        "summary": [line.strip() for line in lines],
        "causes": [one._asdict() for one in check.causes],
        "changes": [one._asdict() for one in check.changes],
        "figures": [_figure_data(check, figure) for figure in check.figures],
    }
    outputs.write(folder / FILE, KIND, json.dumps(data, indent=1) + "\n")
    print_lines(lines)
