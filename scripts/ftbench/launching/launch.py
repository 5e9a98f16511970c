"""One launch, and whether its records may be believed."""

import os
import re
from dataclasses import dataclass

from ftbench.launching import traffic
from ftbench.launching.diagnosis import breakdown
from ftbench.launching.mpiruns import is_crowded
from ftbench.launching.runs import Run
from ftbench.launching.setups import settings_of, setup_of
from ftbench.launching.starters import NAMED_LAUNCHERS
from ftbench.problems import GRIDS, class_of
from ftbench.processes.process import Command, Outcome, execute
from ftbench.processes.stalls import Watch
from ftbench.records import nas
from ftbench.records.ledger import disturber_of
from ftbench.records.reading import amended, parse
from ftbench.records.types import Environment, FtRecord, Json, Record

KEPT_OUTPUT = 20_000
ALLOWANCE = "FTBENCH_ALLOW_DISTURBED"
# GASNet goes on in indented lines.
_WARNING = re.compile(
    r"^(?:\*\*\* )?(?:ftbench: warning|WARNING)[^:\n]*: *(.+(?:\n +WARNING:.+)*)", re.M
)


@dataclass
class Launch:
    run: Run
    command: Command
    outcome: Outcome
    records: list[Record]  # those worth keeping, even if there is a problem
    problem: str | None

    @property
    def unverified(self) -> bool:
        return any(record.verification == "failed" for record in self.records)

    @property
    def warnings(self) -> list[str]:
        """The program's and its library's."""
        found = _WARNING.findall(self.outcome.errors)
        if "-polite-sync" in self.command.words:  # UPC then warns of what we have asked for
            found = [text for text in found if not text.startswith("UPC_POLITE_SYNC=")]
        return list(dict.fromkeys(re.sub(r"\s+WARNING: *", " ", text) for text in found))

    @property
    def failure(self) -> Json:
        return self.run.whereabouts | {
            "run": self.run.id,
            "what": str(self.run),
            "problem": self.problem,
            "status": self.outcome.status,
            "command": str(self.command),
            "output": (self.outcome.output + self.outcome.errors)[-KEPT_OUTPUT:],
        }


def records_of(run: Run, outcome: Outcome) -> list[Record]:
    if run.benchmark != "nas":
        return list(parse(outcome.output, str(run)))
    return [amended(one, {"source": "measured"}) for one in nas.parse(outcome.output, str(run))]


def _misplacement(run: Run, seen: Environment) -> str | None:
    where, blocks = run.placement, list(seen.rank_blocks)
    if not (where.nodes and where.ranks_per_node and seen.nodes):
        return None
    if seen.nodes != where.nodes:
        return f"it ran on {seen.nodes} node(s), not {where.nodes}; check the launcher's hosts"
    if (most := max([seen.ranks_per_node, *blocks])) > where.ranks_per_node:
        return f"it ran {most} ranks on one node, not {where.ranks_per_node}"
    if len(blocks) > where.nodes and run.launcher in NAMED_LAUNCHERS:
        return "its ranks were dealt out in turn, where the other transports fill node after node"
    if where.uneven and len(blocks) == where.nodes and sorted(blocks) != sorted(where.uneven):
        return f"its nodes had {blocks} ranks, where their slots ask for {where.blocks}"
    return None


def _mismatch(run: Run, record: Record) -> str | None:
    if record.ranks != run.placement.ranks:
        return f"it ran on {record.ranks} rank(s); is the launcher that of its library?"
    wanted = GRIDS.get(run.option("class").upper())
    if (
        run.benchmark == "nas"
        and isinstance(record, FtRecord)
        and wanted not in (None, record.grid)
    ):
        return f"the NAS program is for class {class_of(record.grid)}, not {run.option('class')}"
    return _misplacement(run, record.environment)


def counts_disturbed() -> bool:
    return bool(os.environ.get(ALLOWANCE))


def labels_of(run: Run) -> Json:
    """What the tool adds to each of a run's records."""
    labels = run.labels | setup_of(run)._asdict() | {"settings": settings_of(run.program)}
    return labels | ({"counts_disturbed": True} if counts_disturbed() else {})


def _labelled(record: Record, run: Run, outcome: Outcome, fields: Json) -> Record:
    fields = fields | labels_of(run)
    if run.placement.cluster and is_crowded(run):
        fields["environment"] = {"oversubscribed": True}  # which no single node can see
    provider = re.search(r"Using OFI provider \((\S+)\)", outcome.errors)
    if provider and record.fabric.provider:  # GASNet tells this only in a warning
        fields["fabric"] = {"layer": f"ofi ({provider[1]})"}
    return amended(record, fields)


def ended_well(outcome: Outcome) -> bool:
    """GASNet's ofi conduit can lose the last message of its own shutdown. It then aborts the job
    with the program's status, and srun reports the killed ranks in place of that."""
    aborts = set(re.findall(r"^with errorcode (\d+)\.", outcome.errors, re.M))
    return outcome.status == 0 or (outcome.status is not None and aborts == {"0"})


def judged(
    run: Run,
    command: Command,
    outcome: Outcome,
    found: list[Record],
    crossed: tuple[Json, str | None],
) -> Launch:
    """`crossed` is the account of its traffic."""
    fields, detour = crossed
    invalid = (_mismatch(run, found[0]) if found else None) or detour
    broke = None if found and ended_well(outcome) else breakdown(run, command, outcome)
    found = [_labelled(record, run, outcome, fields) for record in found]
    result = Launch(run, command, outcome, found, broke or invalid)
    # Each test's records are written as it ends, and the launch will be repeated for one of them.
    is_disturbed = any(disturber_of(record) and not record.counts_disturbed for record in found)
    if run.benchmark == "net" and (broke or result.unverified or is_disturbed):
        result.records = [amended(record, {"partial": True}) for record in found]
    if result.unverified:
        result.problem = "it failed verification"
    elif invalid or (broke and run.benchmark != "net"):
        result.records = []
    return result


def launch(run: Run, command: Command, timeout: float, watch: Watch | None = None) -> Launch:
    outcome = execute(command, timeout, watch)
    found = records_of(run, outcome)
    return judged(run, command, outcome, found, traffic.account({run: found}, outcome.errors))
