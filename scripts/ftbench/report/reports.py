"""Reads records, and gives their verdicts in every form: text, page, figures, JSON and CSV."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ftbench import outputs
from ftbench.errors import UserError, warn
from ftbench.records import files
from ftbench.records.ledger import Ledger
from ftbench.records.types import Failure, Record
from ftbench.report import tables
from ftbench.report.csv_files import write_csv
from ftbench.report.page import draw_figures, page_of, sections_of
from ftbench.report.terminal import print_lines, print_table
from ftbench.series.groups import Groups, group
from ftbench.series.variants import variant_of
from ftbench.verdict.caveats import failure_lines, happened_in
from ftbench.verdict.scaling import Study, studies
from ftbench.verdict.verdict import Verdict, verdicts
from ftbench.wording import clean

DEFAULT_FIGURES = 30
MOST_PRINTED = 20  # scenarios


def _noting_failures(found: Iterable[Record], failed: Counter[str]) -> Iterator[Record]:
    for record in found:
        if record.verification == "failed":
            failed[f"{record.transport} {variant_of(record).algorithm} on {record.ranks}"] += 1
        yield record


def _groups(paths: Sequence[Path], remarks: list[str], counts_disturbed: bool) -> Groups:
    failed: Counter[str] = Counter()
    groups, unverified = group(
        _noting_failures(files.load(paths, remarks, Ledger(counts_disturbed)), failed)
    )
    if not groups:
        left_out = f" ({unverified} unverified)" if unverified else ""
        advice = "NAS output goes through 'ftbench import'"
        advice = f"{files.FAILURES} says what failed" if any(files.failures(paths)) else advice
        raise UserError(f"no verified records in {', '.join(map(str, paths))}{left_out}; {advice}")
    if unverified:
        names = f" These failed verification: {'; '.join(list(failed)[:10])}." * bool(failed)
        remarks.append(f"{unverified} unverified record(s) are left out.{names}")
    return groups


def _stray_failures(groups: Groups, failures: list[Failure]) -> list[str]:
    """Those that no scenario's verdict names."""
    homes = [(scenario, members) for scenario, members in groups.items() if scenario.grid]
    return failure_lines([f for f in failures if not any(happened_in(*h, f) for h in homes)], [])


def _settled_first(judged: list[Verdict]) -> list[Verdict]:
    """The page opens on the largest one that has answers, and is neither outdated nor simulated."""
    latest = {v.scenario._replace(campaign=""): v for v in reversed(judged)}

    def merit(verdict: Verdict) -> tuple[bool, ...]:
        scenario, settled = verdict.scenario, [not answer.is_open for answer in verdict.main]
        is_real = scenario.source == "measured" and not scenario.oversubscribed
        is_latest = latest[scenario._replace(campaign="")] is verdict
        return is_latest, is_real, any(settled), bool(settled) and all(settled)

    first = [max(judged, key=merit)] if judged else []
    return first + [verdict for verdict in judged if verdict is not first[0]]


def _print(judged: list[Verdict], scaling: list[Study]) -> None:
    for verdict in judged[:MOST_PRINTED]:
        scenario = verdict.scenario
        known = [verdict.period, scenario.cpu]
        title = "\n".join(filter(None, [scenario.title, "; ".join(filter(None, known))]))
        if papers := tables.papers_table(verdict):
            print_table(title, papers.headings, papers.rows[:100])
            title = "All variants"
        print_table(title, *tables.ft_table(scenario, verdict.members[:100]))
        print_lines(verdict.lines())
        if verdict.main:
            advice = verdict.advice
            usage = [f"    Program: {advice.command}", f"    Library: {advice.library}"]
            print_lines([f"Recommendation: {advice.text}", *usage * bool(advice.command)])
    if len(judged) > MOST_PRINTED:
        print(f"\n{len(judged) - MOST_PRINTED} more scenarios are in the report.")
    for study in scaling[:MOST_PRINTED]:
        print_table(study.title, *tables.scaling_table(study))


def _write(
    groups: Groups, judged: list[Verdict], scaling: list[Study], page: str, to: Path
) -> None:
    data = [one for verdict in judged for one in verdict.as_data()]
    outputs.write(to / "verdict.json", "verdict", json.dumps(data, indent=1) + "\n")
    outputs.write(to / "report.html", "report", page)
    write_csv(groups, scaling, to)


def write_interim_report(folder: Path) -> bool:
    """Quickly and in silence, with no figures. Returns whether there was a verdict to write."""
    groups, _ = group(files.load([folder]))
    if not groups:
        return False
    failures = list(files.failures([folder]))
    judged = list(verdicts(groups, failures).values())
    scaling = list(studies(judged))
    sections = sections_of(groups, {v.scenario: v for v in _settled_first(judged)}, scaling)
    remark = "The job had not ended when this was written. 'ftbench report' adds the figures."
    page = page_of(sections, [remark, *_stray_failures(groups, failures)])
    _write(groups, judged, scaling, page, folder)
    return bool(judged)


def write_report(
    paths: Sequence[Path],
    folder: Path,
    formats: Sequence[str] = ("png",),
    most_figures: int = DEFAULT_FIGURES,
    counts_disturbed: bool = False,
) -> list[Verdict]:
    outputs.check_report_folder(folder)
    remarks: list[str] = []
    groups, failures = _groups(paths, remarks, counts_disturbed), list(files.failures(paths))
    judged = list(verdicts(groups, failures).values())
    scaling = list(studies(judged))
    sections = sections_of(groups, {v.scenario: v for v in _settled_first(judged)}, scaling)
    undrawn = draw_figures(sections, folder / "figures", formats, most_figures)
    remarks += _stray_failures(groups, failures)
    for remark in remarks[:20]:
        warn(remark)
    if undrawn and most_figures:
        warn(f"{undrawn} more figures were not drawn; --figures raises the limit")
    _write(groups, judged, scaling, page_of(sections, remarks), folder)
    _print(judged, scaling)
    print(f"\nReport: {clean(folder / 'report.html')}")
    return judged
