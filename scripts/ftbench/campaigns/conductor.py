"""Carries out a campaign's runs, keeping each result as soon as it exists."""

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from ftbench import outputs
from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.campaigns.limits import Limits
from ftbench.campaigns.progress import each
from ftbench.campaigns.resuming import Store, changes_since, provenance
from ftbench.errors import RUNTIME, UNVERIFIED, warn
from ftbench.launching import namespaces
from ftbench.launching.launch import Launch, launch
from ftbench.launching.planning import plan_of
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial, left_out, trial_run, try_out
from ftbench.records import files
from ftbench.records.ledger import ALLOWANCE
from ftbench.records.types import Json, Processor, Record
from ftbench.wording import counted

MOST_ATTEMPTS = 3  # of a run that is disturbed, or stalls
# After so many runs in a row that stayed disturbed, none is repeated until one is left alone.
MOST_IN_VAIN = 2


def _note(text: str) -> None:
    print(f"ftbench: note: {text}", file=sys.stderr, flush=True)


@dataclass
class Conductor:
    campaign: Campaign
    store: Store
    limits: Limits
    trials: dict[Run, Trial] = field(default_factory=dict)
    warned: set[tuple[str, str]] = field(default_factory=set)
    statuses: list[int] = field(default_factory=list)  # of what failed
    in_vain: int = 0

    def _show_warnings(self, result: Launch) -> None:
        """Once each. Ours say the same of every transport."""
        name = result.run.program.title
        for text in result.warnings:
            key = ("" if f"ftbench: warning: {text}" in result.outcome.errors else name, text)
            if key not in self.warned:
                self.warned.add(key)
                warn(f"{name}: {text}")

    def _fail(self, result: Launch, details: Json) -> None:
        files.append(self.campaign.folder / files.FAILURES, [result.failure | details])
        self.statuses.append(UNVERIFIED if result.unverified else RUNTIME)

    def can_run(self, run: Run) -> bool:
        if run.benchmark == "nas":
            return True
        if trial_run(run) not in self.trials:
            self._try_out(trial_run(run))
        return not self.trials[trial_run(run)].launch.problem

    def _try_out(self, run: Run) -> None:
        seconds = self.campaign.trial_seconds(run)
        trial = self.trials[run] = try_out(run, self.campaign.planner, seconds)
        name = run.program.title
        if trial.launch.problem:
            details = left_out(run, trial.launch.outcome)
            warn(
                f"{name} is left out on {run.placement}: {trial.launch.problem}. "
                f"Remedy: {details['remedy']}"
            )
            self._fail(trial.launch, details)
            return
        self._show_warnings(trial.launch)
        if trial.fallback:
            _note(f"{name} needs {trial.fallback_text} here")

    def _processors(self) -> dict[int, Processor]:
        """Only a launch can tell, since the ranks need not run where the tool does."""
        found: dict[int, Processor] = {}
        for run in sorted(
            trials_for(self.campaign.runs), key=lambda run: run.program.name != "mpi"
        ):
            if run.placement.ranks not in found and self.can_run(run):
                found[run.placement.ranks] = (
                    self.trials[run].launch.records[0].environment.processor
                )
        return found

    def resume(self) -> list[Record]:
        """The folder's records that stand for runs of this campaign."""
        if not self.store.campaigns:
            return []
        runs, processors = self.campaign.runs, self._processors()
        if not (stored := self.store.fitting(runs, processors)):
            last = self.store.campaigns[0]
            _note(
                f"the runs in {self.campaign.folder} were {provenance(last)}, with "
                f"{changes_since(last, runs, processors)}. They are kept apart, and all runs are "
                "launched anew"
            )
            return []
        if any(run.id in stored.finished for run in runs):
            _note(f"going on from runs that were {provenance(stored)}; another --out starts anew")
        return [one for one in self.store.records if one.campaign is stored and one.is_finished]

    def _grid_of(self, run: Run) -> object:
        """Ties a failure to its own problem, in a folder that holds several."""
        return plan_of(run, self.campaign.planner).grid if run.benchmark == "ft" else None

    def _launch(self, run: Run) -> Launch:
        """A library's hang is a matter of chance, so such a launch is made again."""
        trial = self.trials.get(trial_run(run))
        command = self.campaign.command(run, trial)
        for attempt in range(1, MOST_ATTEMPTS + 1):
            watch = self.limits.watch(run, trial.launch) if trial else None
            result = launch(run, command, self.limits.timeout(run), watch)
            if not result.outcome.has_stalled or result.unverified or attempt == MOST_ATTEMPTS:
                break
            _note(f"{run}: {result.problem}; it is launched again")
        self.limits.learn_from(result)
        return result

    def _attempt(self, run: Run) -> Launch:
        result = self._launch(run)
        files.append(self.campaign.folder / files.RECORDS, [one.stored for one in result.records])
        for record in result.records:
            self.store.ledger.admit(record, str(self.campaign.folder.resolve()))
        self._show_warnings(result)
        if result.problem:
            warn(f"{run}: {result.problem}")
            self._fail(result, {"grid": self._grid_of(run)})
        return result

    def carry_out(self, run: Run) -> list[Record]:
        """The records of all its attempts, or none if it failed."""
        records: list[Record] = []
        for _ in range(MOST_ATTEMPTS if self.in_vain < MOST_IN_VAIN else 1):
            result = self._attempt(run)
            if result.problem:
                return []
            records += result.records
            if not (causes := [one.disturbed_by for one in result.records if one.is_set_aside]):
                self.in_vain = 0
                return records
            _note(f"{run} was disturbed by {causes[0]}")
        self.in_vain += 1
        if self.in_vain == MOST_IN_VAIN:
            warn(
                "launches keep being disturbed, and those settle nothing. Stop what else runs on "
                f"these CPUs, or set {ALLOWANCE}=1 to count them all the same"
            )
        return records

    def leave_out(self, runs: list[Run]) -> None:
        """For want of time. Their transports are named in the verdict."""
        note = {"problem": "the budget had no room for it", "remedy": "raise --budget"}
        lines = [left_out(run) | note | {"grid": self._grid_of(run)} for run in runs]
        files.append(self.campaign.folder / files.FAILURES, lines)

    def status(self) -> int:
        if self.statuses:
            warn(
                f"{len(self.statuses)} trial(s) or launch(es) failed; their output is in "
                f"{self.campaign.folder / files.FAILURES}"
            )
        return min(self.statuses, default=0)


@contextlib.contextmanager
def conducting(campaign: Campaign) -> Iterator[Conductor]:
    """Checks all that it can before any time is spent, and keeps other campaigns out."""
    campaign.commands()
    for run in campaign.runs:
        namespaces.require_for(run)
    with outputs.exclusive(campaign.folder):
        files.append(campaign.folder / files.RECORDS, [])
        yield Conductor(campaign, Store(campaign.folder), Limits(campaign))


def conduct(campaign: Campaign) -> int:
    """Skips the runs that the folder has records of. Returns the exit status."""
    with conducting(campaign) as conductor:
        finished = {record.run for record in conductor.resume()}
        pending = [run for run in campaign.runs if run.id not in finished]
        if done := len(campaign.runs) - len(pending):
            total = counted(len(campaign.runs), "run")
            print(f"Resuming: {campaign.folder} has {done} of {total}", file=sys.stderr)
        each(trials_for(pending), conductor.can_run, "trial ")
        each(list(filter(conductor.can_run, pending)), conductor.carry_out)
        return conductor.status()
