"""A flood runs one way between two nodes. A survey of the links covers the other ways and nodes."""

import math
from collections.abc import Iterable
from dataclasses import replace

from ftbench.campaigns.conductor import Conductor
from ftbench.commands.check.subjects import Figure
from ftbench.commands.links.findings import BANDWIDTH, Finding
from ftbench.commands.links.options import MARGIN
from ftbench.commands.links.surveys import run_to_survey_with, survey
from ftbench.errors import UserError, warn
from ftbench.statistics.regression import SLOWER

FOLDER = "links"
LARGE = 2**16  # bytes, from which a flood is bound by the link as the survey's messages are


def standing_out(conductor: Conductor, margin: float) -> list[Finding]:
    """Groups may be the network's design, and no baseline can tell."""
    campaign = replace(conductor.campaign, folder=conductor.campaign.folder / FOLDER)
    if not (run := run_to_survey_with(campaign.runs, conductor.can_run)):
        return []
    try:
        _, findings = survey(campaign, run, max(margin, MARGIN))
    except UserError as error:
        warn(f"the nodes are not compared with each other: {error}")
        return []
    return [finding for finding in findings if finding.hosts]


def _is_like_the_survey(figure: Figure) -> bool:
    if figure.size < LARGE or figure.subject.scenario.nodes < 2:
        return False
    curve = figure.subject.before.curve
    return curve.test == "flood" and not (curve.both_ways or curve.same_node or curve.pairs > 1)


def on_the_slowest_link(figure: Figure, findings: Iterable[Finding]) -> Figure:
    """If a link that stands out is slower than the baseline's flood, it stands for that figure."""
    slowest = min((f for f in findings if f.kind == BANDWIDTH), key=lambda f: f.rate, default=None)
    if not (slowest and figure.change and _is_like_the_survey(figure)):
        return figure
    change = replace(figure.change, now=-math.log(slowest.rate))
    if change.size <= max(change.margin, figure.change.size):
        return figure
    return figure._replace(change=change, outcome=SLOWER, hosts=slowest.hosts)
