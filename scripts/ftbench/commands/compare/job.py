"""A comparison as one batch job: its script, and what it does inside its allocation."""

import math
import shlex
import sys
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ftbench.campaigns.adaptive import inquire
from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.campaigns.conductor import Conductor, conducting
from ftbench.campaigns.estimates import Estimates
from ftbench.campaigns.priorities import by_need
from ftbench.commands.campaigns import estimates_for
from ftbench.commands.compare.variants import is_adaptive
from ftbench.commands.jobs import begin_job, rank_mb, script_for, write_scripts
from ftbench.commands.links.options import MARGIN
from ftbench.commands.links.result import print_survey
from ftbench.commands.links.surveys import run_to_survey_with, survey
from ftbench.errors import UserError, warn
from ftbench.report.reports import write_interim_report
from ftbench.report.terminal import print_lines
from ftbench.site.schedulers import seconds_left
from ftbench.statistics.medians import FEWEST_IN_TURNS
from ftbench.units import duration_text, size_text
from ftbench.wording import clean, counted

SCRIPT = "job.sh"
# Launches of contenders that settle the main questions: about 15 rounds of 6.
LATER_LAUNCHES = 90
SURVEY_SECONDS, SURVEY_SECONDS_A_NODE = 20, 0.5
TRIAL_SHARE = 0.25  # of its time-out, since some fail
CLOSING_SECONDS, CLOSING_SHARE = 40, 0.03  # are kept for the report, and a round that runs over
HANG_SHARE = 0.25  # of the job's time, that one launch may take
REPORTING_SHARE = 0.05  # likewise, for interim reports
MOST_FINDINGS = 5


def _budget(arguments: Namespace, campaign: Campaign, estimates: Estimates) -> float:
    """Seconds for the launches."""
    once = sum(map(estimates.seconds, campaign.runs))
    if not is_adaptive(arguments):
        return 2 * once  # the estimate is rough, and nothing else would end them in time
    essential = [estimates.seconds(run) for run, is_so in by_need(campaign.runs) if is_so]
    placements = {run.placement for run in campaign.runs}
    later = LATER_LAUNCHES * len(placements) * fmean(essential or [0])
    if arguments.budget and arguments.budget < (least := FEWEST_IN_TURNS * sum(essential)):
        warn(
            f"a budget of {duration_text(arguments.budget)} may settle nothing: the fewest rounds "
            f"that can are expected to take {duration_text(least)}"
        )
    return arguments.budget or once + max(once, later)


def write_job(arguments: Namespace, campaign: Campaign) -> int:
    commands, estimates = campaign.commands(), estimates_for(arguments, campaign)
    budget = _budget(arguments, campaign, estimates)
    nodes = max(run.placement.likely_nodes for run in campaign.runs)
    opening = TRIAL_SHARE * sum(map(campaign.trial_seconds, trials_for(campaign.runs)))
    opening += (SURVEY_SECONDS + SURVEY_SECONDS_A_NODE * nodes) * (nodes > 1)
    seconds = 60 * math.ceil((opening + budget + CLOSING_SECONDS) / (1 - CLOSING_SHARE) / 60)
    words = [*arguments.words, "--job", f"{budget:.0f}"]
    whole_nodes = replace(campaign, slurm={"mem": 0})  # for the jobs that take turns
    script = script_for(whole_nodes, "compare", campaign.runs, seconds, Path(), words)
    is_known = all(run.placement.nodes for run in campaign.runs)
    memory = 2**20 * max(rank_mb(campaign, run) for run in campaign.runs)
    ranks = max(run.placement.ranks for run in campaign.runs)
    if not (arguments.ranks or arguments.ranks_per_node):
        warn(f"the job has only {counted(ranks, 'rank')}; give --ranks to use its nodes' cores")
    cost = (
        f"The job asks for {duration_text(seconds)} on {'about ' * (not is_known)}"
        f"{counted(nodes, 'node')} for {counted(ranks, 'rank')}, which is "
        f"{seconds * nodes / 3600:,.2f} node-hours at most. In one launch, a rank needs up to "
        f"{size_text(memory)}, with its libraries. "
        f"{'One launch of everything' if is_adaptive(arguments) else 'It'} is "
        f"{estimates.summary(campaign.runs)}"
    )
    if arguments.dry_run:
        print(*(command for _, command in commands), sep="\n", flush=True)
        print(cost, file=sys.stderr)
        return 0
    write_scripts({campaign.folder / SCRIPT: script})
    print_lines([cost, "Submit it, with any options that your site needs, such as --account:"])
    print(f"sbatch {clean(shlex.quote(str(campaign.folder / SCRIPT)))}")
    return 0


def _check_links(conductor: Conductor, job: str) -> None:
    """Nothing here may cost the comparison its allocation."""
    campaign = conductor.campaign
    if not (run := run_to_survey_with(campaign.runs, conductor.can_run)):
        return
    folder = campaign.folder / f"links-{job}"
    own = replace(campaign, folder=folder, timeout=min(campaign.timeout, campaign.most_seconds))
    try:
        found, findings = survey(own, run, MARGIN)
    except UserError as error:
        warn(f"the links are not checked: {error}")
        conductor.note_nodes(run, [f"The links of job {job} could not be checked."])
        return
    print_survey(found, findings, folder)
    if findings:
        start = f"Some nodes of job {job} stand out, which may bias every time here."
        end = f"{folder.name}/links.json has all of their figures."
        conductor.note_nodes(run, [start, *(one.text for one in findings[:MOST_FINDINGS]), end])


class _InterimReports:
    """A job may be killed with no warning."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.due = folder, 0.0

    def __call__(self) -> None:
        if (start := time.monotonic()) >= self.due and write_interim_report(self.folder):
            self.due = start + (time.monotonic() - start) / REPORTING_SHARE


def carry_out_job(arguments: Namespace, campaign: Campaign) -> int:
    """For as long as the job lasts, or else for the budget that its script has."""
    limit = seconds_left()
    end = time.monotonic() + (1 - CLOSING_SHARE) * limit - CLOSING_SECONDS
    campaign.most_seconds = HANG_SHARE * limit
    with conducting(campaign) as conductor:
        job = begin_job(campaign, SCRIPT)
        try:
            conductor.resume()
            conductor.try_transports(campaign.runs)
            _check_links(conductor, job)
            conductor.on_results = _InterimReports(campaign.folder)
            if is_adaptive(arguments):
                budget = arguments.budget or (math.inf if math.isfinite(limit) else arguments.job)
                budget, seed = min(budget, end - time.monotonic()), arguments.seed or 1
                runs = campaign.runs
                inquire(
                    runs, conductor, time.monotonic, budget, False, seed, opens_with_curves=True
                )
            else:
                conductor.carry_out_rest()
        except KeyboardInterrupt:
            write_interim_report(campaign.folder)
            raise
        return conductor.status()
