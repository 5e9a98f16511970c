"""Puts a command on the shaped link or the private cluster that its run asks for."""

import functools

from ftbench.errors import RUNTIME, UserError
from ftbench.launching.runs import Run
from ftbench.processes.process import Command, execute
from ftbench.site import cluster, link


def enclosed(command: Command, run: Run) -> Command:
    if run.placement.cluster:
        return cluster.wrap(command, run.placement.cluster, run.link)
    return link.wrap(command, run.link) if run.link else command


@functools.cache
def check_available(kind: str) -> None:
    """`kind` is link or cluster."""
    nothing = Command(["true"])
    command = link.wrap(nothing, 10**9) if kind == "link" else cluster.wrap(nothing, 2, 10**9)
    outcome = execute(command, timeout=60)
    if outcome.status != 0:
        raise UserError(
            f"cannot make a private {kind} ({outcome.errors.strip()}). It needs unshare and "
            "nsenter, from util-linux; ip and tc, from iproute2; and user and network "
            "namespaces, which some sites and containers forbid",
            RUNTIME,
        )


def require_for(run: Run) -> None:
    if run.placement.cluster or run.link:
        check_available("cluster" if run.placement.cluster else "link")
