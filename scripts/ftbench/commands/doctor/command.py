"""Says what is built, what launches, over which fabric, and what to fix."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.commands.options import given, timeouts
from ftbench.errors import RUNTIME, UserError
from ftbench.launching import namespaces
from ftbench.launching.diagnosis import remedy
from ftbench.launching.launch import Launch, launch
from ftbench.launching.launchers import check_template
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial, try_out
from ftbench.problems import TRANSPORTS
from ftbench.records.ledger import disturber_of
from ftbench.records.types import Fabric, NetRecord
from ftbench.site import programs

REMEDIES = {
    "mpi": "install an MPI library, or set MPICC",
    "rma": "install an MPI library, or set MPICC",
    "shmem": "install OpenSHMEM, or set OSHCC",
    "gasnet": "get GASNet-EX from https://gasnet.lbl.gov, and set GASNET",
    "upc": "get Berkeley UPC from https://upc.lbl.gov, and set UPCC",
    "fftw-mpi": "install FFTW's MPI library (Debian: libfftw3-mpi-dev)",
}
FLOOD = (("test", "flood"), ("sizes", "1M"), ("depth", "8"), ("milliseconds", "100"))
RDMA_TEXTS = {True: "RDMA", False: "not RDMA", None: "RDMA unknown"}


def _say(status: str, text: str) -> None:
    print(f"{status:8} {text}", flush=True)


def _fabric_text(fabric: Fabric) -> str:
    path = " over ".join(dict.fromkeys(filter(None, [fabric.layer, fabric.provider])))
    device = f" ({fabric.device})" if fabric.device else ""
    rdma = "RDMA in software" if fabric.software else RDMA_TEXTS[fabric.rdma]
    return f"{path}{device}{' on some nodes' * fabric.mixed}, {rdma}"


def _flood(campaign: Campaign, run: Run, trial: Trial) -> Launch | None:
    if not run.program.microbenchmarks or run.placement.ranks < 2:
        return None
    flood = replace(run, program=run.program.microbenchmarks, benchmark="net", options=FLOOD)
    return launch(flood, campaign.command(flood, trial), 2 * campaign.trial_seconds(run))


def _examine(campaign: Campaign, run: Run) -> Fabric | None:
    """Returns its fabric, or None if it does not run."""
    name, trial = run.program.name, try_out(run, campaign.planner, campaign.trial_seconds(run))
    last = (None if trial.launch.problem else _flood(campaign, run, trial)) or trial.launch
    if last.problem:
        _say("FAILS", f"{name}: {last.problem}")
        _say("", f"{remedy(run, last.outcome)}. To see all of its output: {last.command}")
        return None
    record = last.records[0]
    library = dict(record.environment.libraries).get("communication")
    _say("ok", f"{name}: verified on {run.placement}, {library}")
    fabric = record.fabric
    rate = (
        f"; {record.median:.0f} MB/s with 1 MiB messages" if isinstance(record, NetRecord) else ""
    )
    lines = [_fabric_text(fabric) + rate] if fabric.provider else []
    lines += [f"needs {trial.fallback_text}"] if trial.fallback else []
    for line in [*lines, *(f"warning: {text}" for text in last.warnings)]:
        _say("", line)
    if rate and (cause := disturber_of(record)):
        _say("note", f"{cause} took CPU time from that test, so the bandwidth may be far too low")
    return fabric


def _launch_all(built: list[programs.Program], placement: dict[str, Any]) -> bool:
    sweep = placement | {"class": "S", "algorithm": "slabs", "launches": 1}
    campaign = build_campaign(sweep, built, Path(), Path())
    campaign.commands()
    runs = sorted(trials_for(campaign.runs), key=lambda run: built.index(run.program))
    namespaces.require_for(runs[0])
    fabrics = {run.program.name: _examine(campaign, run) for run in runs}
    untried = [] if "transport" in placement else [p for p in built if p.name not in fabrics]
    for program in untried:
        _say("note", f"{program.name} is for one node's shared memory, so it was not tried")
    on_sockets = [name for name, f in fabrics.items() if f and f.provider in ("tcp", "udp")]
    where = runs[0].placement
    if on_sockets and not (where.is_local or where.cluster):
        _say(
            "WARNING",
            f"sockets, and not RDMA, carry the data of {', '.join(on_sockets)}. If these nodes "
            "have a faster network, mend that before you spend an allocation",
        )
    return None not in fabrics.values()


def doctor(arguments: Namespace) -> int:
    check_template(arguments.launcher or "native")
    placement = given(arguments, ["transport", *PLACEMENT_KEYS]) | timeouts(arguments)
    built = programs.find(arguments.bin)
    healthy = bool(built) and _launch_all(built, placement)
    for transport in TRANSPORTS:
        if all(program.transport != transport for program in built):
            _say("missing", f"{transport}: {REMEDIES[transport]}; then run make")
    for kind in ("link", "cluster"):
        try:
            namespaces.check_available(kind)
            _say("ok", f"{kind}: --{kind} works here")
        except UserError as error:
            _say("missing", f"{kind}: {error}")
    cpus = len(os.sched_getaffinity(0))
    _say("note", f"{cpus} CPUs here; more ranks than that make times meaningless")
    if not built:
        _say("note", "with no programs, report and import still work; --bin names their folder")
    return 0 if healthy else RUNTIME
