"""Launches the survey of an allocation's nodes and links."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conducting
from ftbench.commands.links.findings import Survey, findings_in
from ftbench.errors import RUNTIME, UNVERIFIED, UserError
from ftbench.launching.diagnosis import breakdown
from ftbench.launching.launch import ended_well
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial
from ftbench.processes.process import execute
from ftbench.records.scanning import objects_in
from ftbench.records.types import Json, LinksRecord, Node, Record
from ftbench.wording import clean


def _by_number(host: str) -> list[Any]:
    """node2 comes before node10."""
    return [
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", host))
    ]


def _survey_from(record: Record, hosts: list[str]) -> Survey:
    assert isinstance(record, LinksRecord)
    order = sorted(range(len(record.nodes)), key=lambda index: _by_number(hosts[index]))
    columns = zip(*(record.nodes[index] for index in order), strict=True)
    memory, fft, latency, bandwidth = (np.array(column, dtype=float) for column in columns)
    return Survey(
        [clean(hosts[index]) for index in order],
        memory,
        fft,
        latency[:, order],
        bandwidth[:, order],
        record.message_bytes,
        record.environment.oversubscribed,
    )


def _measure(campaign: Campaign, hosts: list[str], run: Run, trial: Trial | None) -> Json:
    """Leaves the nodes' names in `hosts`."""
    command = campaign.command(replace(run, benchmark="net"), trial)
    outcome = execute(command, campaign.timeout)
    nodes = [line for _, line in objects_in(outcome.output) if line and "bandwidth_mb_s" in line]
    if not (nodes and ended_well(outcome)):
        status = UNVERIFIED if "wrong payload" in outcome.errors else RUNTIME
        raise UserError(f"the survey failed: {breakdown(run, command, outcome)}", status)
    if len(nodes) != len(nodes[0]["bandwidth_mb_s"]):
        raise UserError("the launcher passed on only part of the survey's output", RUNTIME)
    hosts[:] = (node["host"] for node in nodes)
    return {
        "verification": "passed",
        "message_bytes": nodes[0]["message_bytes"],
        "nodes": [{name: node[name] for name in Node._fields} for node in nodes],
    }


def survey(campaign: Campaign) -> Survey:
    """With its first run's program and placement. Whatever stands out is measured twice. A survey
    is about the network as it is now, so it never goes on from a stored one."""
    run = replace(campaign.runs[0], benchmark="links", options=(("links", ""),))
    hosts: list[str] = []
    measure = partial(_measure, campaign, hosts)
    with conducting(replace(campaign, runs=[run], measure=measure)) as conductor:
        if not conductor.can_run(run):
            raise UserError(f"{run.program.name} does not run on {run.placement}", RUNTIME)
        first = _survey_from(conductor.carry_out([run])[run][0], hosts)
        if not findings_in(first):
            return first
        run = replace(run, launch=1)
        second = _survey_from(conductor.carry_out([run])[run][0], hosts)
    return first.best_with(second) if first.hosts == second.hosts else second
