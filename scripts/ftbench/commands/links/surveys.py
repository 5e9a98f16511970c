"""Launches the survey of an allocation's nodes and links."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from ftbench.campaigns.campaign import Campaign
from ftbench.commands.links.findings import Survey, findings_in
from ftbench.errors import RUNTIME, UNVERIFIED, UserError
from ftbench.launching import namespaces
from ftbench.launching.diagnosis import breakdown, remedy
from ftbench.launching.launch import ended_well
from ftbench.launching.mpiruns import is_crowded
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial, trial_run, try_out
from ftbench.processes.process import execute
from ftbench.records.scanning import objects_in
from ftbench.wording import clean


def _by_number(host: str) -> list[Any]:
    """node2 comes before node10."""
    return [
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", host))
    ]


def _survey_from(nodes: list[dict[str, Any]], crowded: bool) -> Survey:
    order = sorted(range(len(nodes)), key=lambda index: _by_number(nodes[index]["host"]))
    memory, fft, latency, bandwidth = (
        np.array([nodes[index][key] for index in order], dtype=float)
        for key in ("memory_mb_s", "fft_mflop_s", "latency_us", "bandwidth_mb_s")
    )
    hosts = [clean(nodes[index]["host"]) for index in order]
    crowded = crowded or nodes[0]["oversubscribed"]
    return Survey(
        hosts,
        memory,
        fft,
        latency[:, order],
        bandwidth[:, order],
        nodes[0]["message_bytes"],
        crowded,
    )


def _launch(campaign: Campaign, run: Run, trial: Trial) -> Survey:
    command = campaign.command(run, trial)
    outcome = execute(command, campaign.timeout)
    nodes = [line for _, line in objects_in(outcome.output) if line and "bandwidth_mb_s" in line]
    if not (nodes and ended_well(outcome)):
        status = UNVERIFIED if "wrong payload" in outcome.errors else RUNTIME
        raise UserError(f"the survey failed: {breakdown(run, command, outcome)}", status)
    if len(nodes) != len(nodes[0]["bandwidth_mb_s"]):
        raise UserError("the launcher passed on only part of the survey's output", RUNTIME)
    return _survey_from(nodes, bool(run.placement.cluster) and is_crowded(run))


def survey(campaign: Campaign) -> Survey:
    """With its first run's program and placement. Whatever stands out is measured twice."""
    run = replace(campaign.runs[0], options=(("links", ""),))
    namespaces.require_for(run)
    trial = try_out(trial_run(run), campaign.planner, campaign.trial_seconds(run))
    if trial.launch.problem:
        raise UserError(
            f"{run.program.name} does not run on {run.placement}: {trial.launch.problem}. "
            f"Remedy: {remedy(run, trial.launch.outcome)}",
            RUNTIME,
        )
    first = _launch(campaign, run, trial)
    if not findings_in(first):
        return first
    second = _launch(campaign, run, trial)
    return first.best_with(second) if first.hosts == second.hosts else second
