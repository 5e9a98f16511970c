"""One launch, and whether its records may be believed."""

import re
from dataclasses import dataclass

from ftbench import nas, records
from ftbench.records import Record
from ftbench.running import traffic
from ftbench.running.diagnosis import breakdown
from ftbench.running.mpiruns import is_crowded
from ftbench.running.process import Command, Outcome, execute
from ftbench.running.runs import Run
from ftbench.running.setups import setup_of
from ftbench.running.starters import NAMED_LAUNCHERS

KEPT_OUTPUT = 20_000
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
        return any(record.get("verification") == "failed" for record in self.records)

    @property
    def warnings(self) -> list[str]:
        """The program's and its library's."""
        found = _WARNING.findall(self.outcome.errors)
        return list(dict.fromkeys(re.sub(r"\s+WARNING: *", " ", text) for text in found))

    @property
    def failure(self) -> Record:
        return self.run.whereabouts | {
            "run": self.run.id,
            "what": str(self.run),
            "problem": self.problem,
            "status": self.outcome.status,
            "command": str(self.command),
            "output": (self.outcome.output + self.outcome.errors)[-KEPT_OUTPUT:],
        }


def _records_of(run: Run, outcome: Outcome) -> list[Record]:
    if run.benchmark != "nas":
        return list(records.parse(outcome.output, str(run)))
    return [record | {"source": "measured"} for record in nas.parse(outcome.output, str(run))]


def _misplacement(run: Run, seen: Record) -> str | None:
    where = run.placement
    if not (where.nodes and where.ranks_per_node and "nodes" in seen):
        return None
    if seen["nodes"] != where.nodes:
        return f"it ran on {seen['nodes']} node(s), not {where.nodes}; check the launcher's hosts"
    blocks = seen.get("rank_blocks") or []
    if (most := max([seen["ranks_per_node"], *blocks])) > where.ranks_per_node:
        return f"it ran {most} ranks on one node, not {where.ranks_per_node}"
    if len(blocks) > where.nodes and run.launcher in NAMED_LAUNCHERS:
        return "its ranks were dealt out in turn, where the other transports fill node after node"
    if where.uneven and len(blocks) == where.nodes and sorted(blocks) != sorted(where.uneven):
        return f"its nodes had {blocks} ranks, where their slots ask for {where.blocks}"
    return None


def _mismatch(run: Run, record: Record) -> str | None:
    if record["ranks"] != run.placement.ranks:
        return f"it ran on {record['ranks']} rank(s); is the launcher that of its library?"
    wanted = nas.GRIDS.get(run.option("class").upper())
    if run.benchmark == "nas" and wanted and tuple(record["grid"]) != wanted:
        return f"the NAS program is for class {record['class']}, not {run.option('class')}"
    return _misplacement(run, record.get("environment") or {})


def launch(run: Run, command: Command, timeout: float) -> Launch:
    outcome = execute(command, timeout)
    found = _records_of(run, outcome)
    invalid = (_mismatch(run, found[0]) if found else None) or traffic.account(
        found, run, outcome.errors
    )
    broke = None if found and outcome.status == 0 else breakdown(run, command, outcome)
    result = Launch(run, command, outcome, found, broke or invalid)
    provider = re.search(r"Using OFI provider \((\S+)\)", outcome.errors)
    for record in found:
        record |= run.labels | setup_of(run)
        if run.placement.cluster and is_crowded(run) and record.get("environment"):
            record["environment"]["oversubscribed"] = True  # which no single node can see
        if provider and record.get("fabric"):  # GASNet tells this only in a warning
            record["fabric"]["layer"] = f"ofi ({provider[1]})"
        # Each test's records are written as it ends.
        if (broke or result.unverified) and run.benchmark == "net":
            record["partial"] = True
    if result.unverified:
        result.problem = "it failed verification"
    elif invalid or (broke and run.benchmark != "net"):
        result.records = []
    return result
