"""Reads the verdict of made-up records."""

from ftbench.verdict.claims import claims
from support.samples import groups_of, verdict_of


def only_scenario(records):
    groups = groups_of(records)
    ((scenario, members),) = groups.items()
    return scenario, members


def statuses(records):
    scenario, members = only_scenario(records)
    answers = verdict_of(records).answers if scenario.grid else {}
    return [claim.status for claim in claims(scenario, members, answers)]


def pairs_of(records):
    return {one["question"]: (one["a"], one["b"]) for one in verdict_of(records).as_data()}
