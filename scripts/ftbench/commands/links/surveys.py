"""Launches the survey of an allocation's nodes and links."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ftbench import outputs
from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conducting
from ftbench.commands.links.figures import Survey
from ftbench.commands.links.findings import Finding, findings_in
from ftbench.commands.links.result import FILES, write_survey
from ftbench.errors import RUNTIME, UNVERIFIED, UserError
from ftbench.launching.diagnosis import breakdown
from ftbench.launching.launch import ended_well
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial
from ftbench.processes.process import Command, execute
from ftbench.records.scanning import objects_in
from ftbench.records.types import Json, LinksRecord, Node, Record
from ftbench.wording import clean

OPTIONS = (("links", ""),)


def _by_number(host: str) -> list[Any]:
    """node2 comes before node10."""
    return [
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", host))
    ]


def _survey_from(record: Record, hosts: list[str]) -> Survey:
    assert isinstance(record, LinksRecord)
    order = sorted(range(len(record.nodes)), key=lambda index: _by_number(hosts[index]))
    columns = zip(*(record.nodes[index] for index in order), strict=True)
    memory, fft, latency, bandwidth, lone_pairs, loaded, lost = (
        np.array(column, dtype=float) for column in columns
    )
    return Survey(
        [clean(hosts[index]) for index in order],
        memory,
        fft,
        lost,
        latency[:, order],
        bandwidth[:, order],
        loaded[:, order],
        float(np.nanmedian(lone_pairs)),
        record.message_bytes,
        record.environment.oversubscribed,
    )


def command_of_survey(campaign: Campaign, run: Run, trial: Trial | None = None) -> Command:
    """With that run's transport and placement."""
    program = run.program.microbenchmarks or run.program
    return campaign.command(replace(run, program=program, benchmark="net", options=OPTIONS), trial)


def _measure(campaign: Campaign, hosts: list[str], run: Run, trial: Trial | None) -> Json:
    """Leaves the nodes' names in `hosts`."""
    command = command_of_survey(campaign, run, trial)
    outcome = execute(command, campaign.timeout)
    nodes = [line for _, line in objects_in(outcome.output) if line and "bandwidth_mb_s" in line]
    if not (nodes and ended_well(outcome)):
        status = UNVERIFIED if "wrong payload" in outcome.errors else RUNTIME
        raise UserError(f"the survey failed: {breakdown(run, command, outcome)}", status)
    if "loaded_mb_s" not in nodes[0]:
        raise UserError(f"{run.program.path} is from an earlier release; build it again", RUNTIME)
    if len(nodes) != len(nodes[0]["bandwidth_mb_s"]):
        raise UserError("the launcher passed on only part of the survey's output", RUNTIME)
    hosts[:] = (node["host"] for node in nodes)
    return {
        "verification": "passed",
        "message_bytes": nodes[0]["message_bytes"],
        "nodes": [{name: node[name] for name in Node._fields} for node in nodes],
    }


def _measured(campaign: Campaign, run: Run, margin: float) -> Survey:
    """Whatever may stand out is measured twice. A survey is about the network as it is now, so it
    never goes on from a stored one."""
    run = replace(run, program=run.program.microbenchmarks or run.program, launch=0)
    run = replace(run, benchmark="links", options=OPTIONS)
    hosts: list[str] = []
    measure = partial(_measure, campaign, hosts)
    with conducting(replace(campaign, runs=[run], measure=measure)) as conductor:
        if not conductor.can_run(run):
            raise UserError(f"{run.program.name} does not run on {run.placement}", RUNTIME)
        first = _survey_from(conductor.carry_out([run])[run][0], hosts)
        is_even = np.nanmin(first.bandwidth) * (1 + margin) > np.nanmedian(first.bandwidth)
        if is_even and not (first.is_disturbed or findings_in(first, margin)):
            return first
        run = replace(run, launch=1)
        second = _survey_from(conductor.carry_out([run])[run][0], hosts)
    return first.best_with(second) if first.hosts == second.hosts else second


def survey(campaign: Campaign, run: Run, margin: float) -> tuple[Survey, list[Finding]]:
    """With that run's transport and placement. Its files go into the campaign's folder."""
    for name, kind in FILES.items():
        outputs.check_replaceable(campaign.folder / name, kind)
    found = _measured(campaign, run, margin)
    findings = findings_in(found, margin)
    write_survey(found, findings, margin, campaign.folder)
    return found, findings


def run_to_survey_with(runs: Iterable[Run], can_run: Callable[[Run], bool]) -> Run | None:
    """One on the most nodes, if those are several; by preference MPI's."""
    able = [r for r in runs if (r.placement.nodes or 1) > 1 and r.program.microbenchmarks]
    able.sort(key=lambda run: (-(run.placement.nodes or 1), run.program.name != "mpi"))
    return next((run for run in able if not run.is_foreign and can_run(run)), None)
