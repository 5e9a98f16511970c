"""The table, the sentences and the files of `compare --application`."""

import json
import shlex
from collections.abc import Iterator

from ftbench import outputs
from ftbench.commands.application.program import Application, preload_beside
from ftbench.commands.application.questions import QUESTIONS
from ftbench.records.types import DEFAULTS, FFTW, ApplicationRecord, Json
from ftbench.report.terminal import print_lines, print_table
from ftbench.series.groups import Pool
from ftbench.series.series import PLANNING, TRANSFORMS, Series
from ftbench.statistics.intervals import FASTER
from ftbench.units import time_text
from ftbench.verdict.answers import Answer, answers
from ftbench.verdict.sentences import answer_text
from ftbench.verdict.verdict import answer_data
from ftbench.wording import clean

FILE, KIND = "application.json", "comparison of an application"
LAUNCH_FIELDS = (
    "variant",
    "round",
    "seconds",
    "transform_seconds",
    "plan_seconds",
    "served",
    "passed",
)


def _notes(records: list[ApplicationRecord]) -> list[str]:
    notes = []
    for record in records:
        if not record.is_usable:
            notes.append(f"{record.variant} is left out: {'; '.join(record.reasons[:1])}")
        elif record.variant == DEFAULTS:
            notes += [f"With its defaults, the drop-in leaves to FFTW {r}." for r in record.reasons]
    return list(dict.fromkeys(notes))


def save_launches(application: Application, head: Json, records: list[ApplicationRecord]) -> None:
    usable = [record for record in records if record.is_usable]
    launches = [
        {name: getattr(one, name) for name in LAUNCH_FIELDS} | {"date": f"{one.date:%FT%TZ}"}
        for one in usable
    ]
    left_out = {record.variant for record in records if not record.is_usable}
    variants = [name for name in head["variants"] if name not in left_out]
    data = head | {"variants": variants, "launches": launches, "notes": _notes(records)}
    outputs.write(application.folder / FILE, KIND, json.dumps(data) + "\n")


def _caveats(application: Application, members: list[Series]) -> Iterator[str]:
    yield (
        "The program's output has not been verified. Compare it yourself: each variant's last is "
        f"in {clean(application.output_file(FFTW).parent)}."
    )
    if not any(series.is_measured for series in members):
        yield "Fewer than six rounds decide nothing; raise --launches or --budget to go on."
    if application.run.placement.cluster or application.run.link:
        yield "This network is one machine's sockets: a rehearsal, without RDMA."


def _advice(application: Application, total: Answer | None) -> list[str]:
    if not total or total.is_open:
        return ["Recommendation: none yet, since the total time is undecided."]
    if total.outcome != FASTER:
        return ["Recommendation: Keep FFTW: the drop-in does not shorten this program."]
    variables = {
        "LD_PRELOAD": preload_beside(application.run.program),
        "FTBENCH_OPTIONS": application.options_of(total.a.label),
    }
    words = [f"{name}={shlex.quote(value)}" for name, value in variables.items() if value]
    return ["Recommendation: Start each rank with", f"    env {' '.join(words)}"]


def report_application(
    application: Application, title: str, records: list[ApplicationRecord], troubles: list[str]
) -> None:
    pool = Pool(is_one_campaign=True)
    last = {pool.add(record): record for record in records}
    ((scenario, members),) = pool.groups().items()
    rows = [
        [
            series.label,
            *map(time_text, (series.seconds, series.spent(TRANSFORMS), series.spent(PLANNING))),
            f"{last[series].served} of {last[series].served + last[series].passed}",
        ]
        for series in members
    ]
    found = answers(scenario, members, QUESTIONS)
    caveats = [*_caveats(application, members), *_notes(records), *troubles]
    where = title, "", "measured, and not verified"
    data = [answer_data(answer, members, where, [], caveats) for answer in found.values()]
    outputs.write(application.folder / "verdict.json", "verdict", json.dumps(data, indent=1) + "\n")
    print_table(clean(title), ["Variant", "Total", "Transforms", "Planning", "Plans served"], rows)
    print_lines([*map(answer_text, found.values()), *caveats])
    print(*_advice(application, found.get("application_total")), sep="\n")
