"""Which runs can share their nodes and take turns, and why the others cannot."""

import math
from dataclasses import dataclass, field

from ftbench.campaigns.campaign import Campaign
from ftbench.launching.group import NEVER_MET
from ftbench.launching.launch import Launch
from ftbench.launching.planning import plan_of
from ftbench.launching.runs import Run
from ftbench.launching.starters import scheduler_of
from ftbench.launching.trial import Trial, trial_run
from ftbench.problems import ONE_SIDED
from ftbench.records.types import FtRecord, Room
from ftbench.site.programs import Program

MOST_JOBS = 16  # in more, a job's turns would lie far from another's
# Without a scheduler, launchers log in to the nodes. By default, Dropbear takes 5 logins at once
# from one address, and OpenSSH 10 in all.
MOST_LOGINS = 5
USABLE_SHARE = 0.93  # of the free memory
LIBRARY_BYTES = 64 * 2**20  # that a rank needs beside its plan
PEERS_ARRAYS = 4
MOST_CPU_ASLEEP = 0.05
NO_ROOM = "a node's memory holds no second job"


@dataclass
class Sharing:
    campaign: Campaign
    trials: dict[Run, Trial]
    most_jobs: int = MOST_JOBS
    refusal: str = ""  # why no jobs can share these nodes
    loners: dict[Program, str] = field(default_factory=dict)
    failures_in_a_row: int = 0

    def _room(self, run: Run) -> Room | None:
        record = self.trials[trial_run(run)].launch.records[0]
        return record.room if isinstance(record, FtRecord) else None

    def _wants_turns(self, run: Run) -> bool:
        is_timed = run.benchmark in ("ft", "nas") and "--trace" not in run.arguments
        return self.campaign.takes_turns and is_timed

    def why_alone(self, run: Run) -> str:
        """Of a run that wants turns, and has had its trial."""
        if run.is_foreign:
            return "the NAS program cannot take any"
        if run.option("device"):
            return "each job takes a device's memory for its own"
        if scheduler_of(run) == "flux":
            return "Flux gives a job its nodes alone"
        if not self._room(run):
            return "that build is too old to take any"
        return self.refusal or self.loners.get(run.program, "")

    def _rank_bytes(self, run: Run) -> float:
        plan = plan_of(run, self.campaign.planner)
        if run.program.transport == "fftw-mpi":
            return PEERS_ARRAYS * 16 * math.prod(plan.grid) / plan.ranks
        return plan.memory_bytes

    def _fit_in_memory(self, runs: list[Run]) -> bool:
        where, rooms = runs[0].placement, [*filter(None, map(self._room, runs))]
        memory, shared_memory = (USABLE_SHARE * min(sizes) for sizes in zip(*rooms, strict=True))
        neighbours = max(where.blocks)
        mapped = (r for r in runs if r.program.transport in ONE_SIDED or r.option("direct"))
        needed = sum(self._rank_bytes(run) + LIBRARY_BYTES for run in runs)
        return (where.ranks if where.cluster else neighbours) * needed <= memory and (
            neighbours == 1 or neighbours * sum(map(self._rank_bytes, mapped)) <= shared_memory
        )

    def _can_share(self, run: Run) -> bool:
        return self._wants_turns(run) and not self.why_alone(run)

    def _most_beside(self, run: Run) -> int:
        logs_in = not (run.placement.is_local or run.placement.cluster or scheduler_of(run))
        return min(self.most_jobs, MOST_LOGINS) if logs_in else self.most_jobs

    def groups_of(self, runs: list[Run]) -> list[list[Run]]:
        """Each run joins the first group that has room."""
        groups: list[list[Run]] = []
        for run in runs:
            homes = (
                group
                for group in (groups if self._can_share(run) else [])
                if (group[0].placement, group[0].link) == (run.placement, run.link)
                and self._can_share(group[0])
                and len(group) < self._most_beside(run)
                and self._fit_in_memory([*group, run])
            )
            if home := next(homes, None):
                home.append(run)
            else:
                groups.append([run])
        return groups

    def count_groups(self, runs: list[Run]) -> int:
        """Of those that can share."""
        return len(self.groups_of([run for run in runs if self._can_share(run)]))

    def why_left_over(self, run: Run) -> str:
        """Of a run that is in no group. Empty if there was merely no other."""
        if not self._wants_turns(run):
            return ""
        return self.why_alone(run) or NO_ROOM * (not self._fit_in_memory([run, run]))

    def finds_restless(self, launches: list[Launch]) -> bool:
        """Whether a job has used a CPU in the others' turns. Its program then stays alone."""
        restless = {
            launch.run.program: "its library keeps a CPU busy while it should sleep"
            for launch in launches
            for record in launch.records
            if isinstance(record, FtRecord) and record.cpu_share_asleep > MOST_CPU_ASLEEP
        }
        self.loners |= restless
        return bool(restless)

    def learn_from(self, size: int, culprit: Launch | None) -> None:
        """`culprit` has failed in a group of that size, though all its runs work alone. One such
        failure may be chance. More may mean that a node has too little of something."""
        self.failures_in_a_row = self.failures_in_a_row + 1 if culprit else 0
        if culprit and NEVER_MET in culprit.outcome.errors:
            self.refusal = "the launcher does not start several jobs on the same nodes at once"
        elif culprit and self.failures_in_a_row > 1:
            self.most_jobs = size // 2
            if self.most_jobs < 2:
                self.refusal = f"jobs fail when they share these nodes ({culprit.problem})"
