"""The table, the sentences and the verdict.json of `compare --application`."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from ftbench import outputs
from ftbench.commands.application.program import Application, preload_beside
from ftbench.commands.application.questions import FFTW, Finding, Launch, findings, times_of
from ftbench.records.types import Json
from ftbench.report.terminal import print_lines, print_table
from ftbench.statistics.intervals import FASTER, UNDECIDED
from ftbench.units import time_text
from ftbench.verdict.sentences import interval_text, ratio_text
from ftbench.wording import clean, counted

MEASURES = {"Total": "seconds", "Transforms": "transform_seconds", "Planning": "plan_seconds"}


def _sentence(finding: Finding) -> str:
    a, b = map(time_text, finding.seconds)
    rounds = counted(finding.difference.launches, "paired round")
    return (
        f"{finding.question.title}: {finding.outcome}. {finding.a} ({a}) is "
        f"{ratio_text(finding)}x as fast as {finding.b} ({b}); {interval_text(finding)}, from "
        f"{rounds}."
    )


def _caveats(application: Application, launches: list[Launch], notes: list[str]) -> Iterator[str]:
    yield (
        "The program's output has not been verified. Compare it yourself: each variant's last is "
        f"in {clean(application.output_file(FFTW).parent)}."
    )
    yield from notes
    if len({launch.round for launch in launches}) < 6:
        yield "Fewer than six rounds decide nothing; raise --launches or --budget to go on."
    if application.run.placement.cluster or application.run.link:
        yield "This network is one machine's sockets: a rehearsal, without RDMA."


def _advice(application: Application, total: Finding) -> list[str]:
    if total.outcome == UNDECIDED:
        return ["Recommendation: none yet, since the total time is undecided."]
    if total.outcome != FASTER:
        return ["Recommendation: Keep FFTW: the drop-in does not shorten this program."]
    variables = {
        "LD_PRELOAD": preload_beside(application.run.program),
        "FTBENCH_OPTIONS": application.options_of(total.a),
    }
    words = [f"{name}={shlex.quote(value)}" for name, value in variables.items() if value]
    return ["Recommendation: Start each rank with", f"    env {' '.join(words)}"]


def _as_data(finding: Finding, title: str, dates: list[str], caveats: list[str]) -> Json:
    is_open = finding.outcome == UNDECIDED
    return {
        "scenario": title,
        "question": finding.question.name,
        "a": finding.a,
        "b": finding.b,
        "ratio": finding.ratio,
        "ratio_without_luck": finding.ratio_without_luck,
        "ci95": finding.interval,
        "outcome": finding.outcome,
        "launches": finding.difference.launches,
        "launches_to_settle": finding.difference.launches_to_settle() if is_open else None,
        "a_seconds": finding.seconds[0],
        "b_seconds": finding.seconds[1],
        "method": "paired",
        "choices": int(finding.difference.choices),
        "machine": None,
        "kind": "measured, and not verified",
        "dates": [min(dates), max(dates)],
        "why": [],
        "caveats": caveats,
    }


def report_application(
    application: Application, title: str, launches: list[Launch], notes: list[str]
) -> None:
    times = {heading: times_of(launches, measure) for heading, measure in MEASURES.items()}
    last = {launch.variant: launch for launch in launches}
    rows = [
        [
            name,
            *(time_text(column[name]) for column in times.values()),
            f"{last[name].served} of {last[name].served + last[name].passed}",
        ]
        for name in sorted(last, key=times["Total"].__getitem__)
    ]
    found, caveats = findings(launches), list(_caveats(application, launches, notes))
    dates = [launch.date for launch in launches]
    data = [_as_data(finding, title, dates, caveats) for finding in found]
    verdict = Path(application.folder, "verdict.json")
    outputs.write(verdict, "verdict", json.dumps(data, indent=1) + "\n")
    print_table(clean(title), ["Variant", *times, "Plans served"], rows)
    print_lines([*map(_sentence, found), *caveats])
    print(*_advice(application, found[0]), sep="\n")
