"""Runs the command."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ftbench import outputs
from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conducting
from ftbench.campaigns.sweep import build_campaign
from ftbench.commands.check import result as checks
from ftbench.commands.check.nodes import standing_out
from ftbench.commands.check.repeats import measure_again, tables_for
from ftbench.commands.check.subjects import Subject, subjects_of
from ftbench.commands.links.surveys import command_of_survey, run_to_survey_with
from ftbench.commands.options import given, timeouts
from ftbench.errors import FOUND_SLOW, TOO_NOISY, UNVERIFIED, UserError, warn
from ftbench.launching.launch import counts_disturbed
from ftbench.launching.runs import Run
from ftbench.records import files
from ftbench.records.ledger import Ledger
from ftbench.series.groups import Groups, group
from ftbench.site import programs
from ftbench.site.configurations import table_from_words
from ftbench.statistics.regression import SLOWER
from ftbench.wording import clean, listed


def _baseline(path: Path, out: Path) -> Groups:
    """Earlier checks are no part of it, also if their folder lies inside it."""
    if path.resolve().is_relative_to(out.resolve()):
        raise UserError(f"the baseline {path} lies in --out; give the check a folder of its own")
    if not path.exists():
        raise UserError(f"the baseline {path} does not exist")
    own = path.resolve()

    def is_a_check(folder: Path) -> bool:
        return folder.is_relative_to(out.resolve()) or (
            folder != own and (folder / checks.FILE).exists()
        )

    sources = [
        file
        for file in files.files_in(path)
        if file == path or not is_a_check(file.resolve().parent)
    ]
    groups, _ = group(files.load(sources, ledger=Ledger(counts_disturbed())))
    if not groups:
        raise UserError(
            f"the baseline {path} has no verified records; 'ftbench compare' makes some"
        )
    return groups


def _subjects(arguments: Namespace, configured: set[str]) -> list[Subject]:
    found = subjects_of(
        [_baseline(path, arguments.out) for path in dict.fromkeys(arguments.baseline)]
    )
    if not found:
        raise UserError(
            "the baseline has nothing to measure again: that takes undisturbed runs of ftbench's "
            "own programs, which are not simulated, tuned, traced or on a scratch disk"
        )
    if arguments.transport:
        names = {name.strip().lower() for name in arguments.transport}
        known = sorted({one.before.variant.program for one in found})
        found = [
            s
            for s in found
            if names & {"all", s.before.variant.transport, s.before.variant.program}
        ]
        if not found:
            raise UserError(f"the baseline has no such transport; it has {listed(known, 20)}")
    found = [subject for subject in found if subject.scenario.grid or not arguments.no_micro]
    unknown = sorted({s.before.variant.configuration for s in found} - {"", *configured})
    found = [subject for subject in found if subject.before.variant.configuration not in unknown]
    text = f"records do not hold the settings of {listed(unknown)}; give them with --configuration"
    if not found:
        raise UserError(text if unknown else "--no-micro leaves nothing of this baseline")
    if unknown:
        warn(f"some runs are not checked: {text}")
    return found


def _campaign(arguments: Namespace) -> tuple[Campaign, dict[Run, list[Subject]]]:
    built = programs.require(arguments.bin)
    configurations = {
        one["name"]: one for one in map(table_from_words, arguments.configuration or [])
    }
    changes: dict[str, Any] = given(arguments, ["hostfile", "launcher", "link"]) | timeouts(
        arguments
    )
    runs: dict[Run, list[Subject]] = {}
    for table, subjects in tables_for(_subjects(arguments, set(configurations)), built[0]):
        if name := subjects[0].before.variant.configuration:
            table["configuration"] = [configurations[name]]
        try:
            campaign = build_campaign(table | changes, built, arguments.out, Path())
            campaign.commands()
        except UserError as error:
            what = f"{subjects[0].before.label} ({subjects[0].scenario.title})"
            raise UserError(f"cannot measure {what} again: {error}", error.status) from error
        runs.setdefault(campaign.runs[0], []).extend(subjects)
    return replace(campaign, runs=list(runs)), runs


def check(arguments: Namespace) -> int:
    campaign, runs = _campaign(arguments)
    if arguments.dry_run:
        print(*(command for _, command in campaign.commands()), sep="\n")
        if not arguments.no_micro and (run := run_to_survey_with(runs, bool)):
            print(command_of_survey(campaign, run))
        return 0
    outputs.check_replaceable(arguments.out / checks.FILE, checks.KIND)
    with conducting(campaign) as conductor:
        (arguments.out / checks.FILE).unlink(missing_ok=True)  # it must not pass for this check's
        measure_again(runs, conductor, arguments.margin, arguments.launches)
        findings = [] if arguments.no_micro else standing_out(conductor, arguments.margin)
        failure = conductor.status()
    subjects = [one for own in runs.values() for one in own]
    result = checks.judge(subjects, arguments.margin, findings)
    if result.outcome == SLOWER and failure != UNVERIFIED:
        status = FOUND_SLOW
    else:
        status = failure or TOO_NOISY * (result.outcome == checks.TOO_NOISY)
    checks.write_check(result, status, arguments.out)
    print(f"All figures: {clean(arguments.out / checks.FILE)}")
    return status
