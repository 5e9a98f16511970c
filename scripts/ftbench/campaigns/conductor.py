"""Carries out a campaign's runs, keeping each result as soon as it exists."""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ftbench import outputs
from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.campaigns.limits import Limits
from ftbench.campaigns.progress import each
from ftbench.campaigns.resuming import Store, changes_since, provenance
from ftbench.campaigns.sharing import Sharing
from ftbench.errors import RUNTIME, UNVERIFIED, UserError, warn
from ftbench.launching import namespaces
from ftbench.launching.group import culprit_in, launch_group
from ftbench.launching.launch import ALLOWANCE, Launch, labels_of, launch
from ftbench.launching.planning import plan_of
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial, left_out, trial_run, try_out
from ftbench.processes.stalls import Watch
from ftbench.records import files
from ftbench.records.reading import FORMAT, amended, environment_beside, read_record
from ftbench.records.types import FtRecord, Json, Processor, Record, StoredCampaign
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
    sharing: Sharing = field(init=False)
    stored: StoredCampaign | None = None  # that the runs go into
    held: list[Json] = field(default_factory=list)  # records that wait for their round's end
    on_results: Callable[[], None] | None = None  # is called between launches

    def __post_init__(self) -> None:
        self.sharing = Sharing(self.campaign, self.trials)

    def _show_warnings(self, result: Launch) -> None:
        """Once each. Ours say the same of every transport."""
        name = result.run.program.title
        for text in result.warnings:
            key = ("" if f"ftbench: warning: {text}" in result.outcome.errors else name, text)
            if key not in self.warned:
                self.warned.add(key)
                warn(f"{name}: {text}")

    def _log_failures(self, lines: Iterable[Json]) -> None:
        folder = self.campaign.folder
        number = self.stored.number if self.stored else len(self.store.campaigns)
        files.append(folder / files.FAILURES, (line | {"campaign": number} for line in lines))

    def _fail(self, result: Launch, details: Json) -> None:
        self._log_failures([result.failure | details])
        self.statuses.append(UNVERIFIED if result.unverified else RUNTIME)

    def can_run(self, run: Run) -> bool:
        if run.is_foreign:
            return True
        if trial_run(run) not in self.trials:
            self._try_out(trial_run(run))
        return not self.trials[trial_run(run)].launch.problem

    def try_transports(self, runs: list[Run]) -> None:
        each([[run] for run in trials_for(runs)], lambda one: self.can_run(*one), "trial ")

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
        """The records that the folder had for runs of this campaign."""
        return list(self._resumed)

    @functools.cached_property
    def _resumed(self) -> list[Record]:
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
        self.stored = stored
        records = [one for one in self.store.records if one.campaign is stored and one.is_finished]
        self._refuse_to_pool(records)
        if any(run.id in stored.finished for run in runs):
            _note(f"going on from runs that were {provenance(stored)}; another --out starts anew")
        return records

    def _refuse_to_pool(self, records: list[Record]) -> None:
        grids = {one.grid for one in records if isinstance(one, FtRecord) and one.group}
        runs = [] if self.campaign.takes_turns or not grids else self.campaign.runs
        if any(self._grid_of(run) in grids for run in runs):
            raise UserError(
                f"{self.campaign.folder} holds launches in turns, which standard times must not be "
                "pooled with; choose another --out"
            )

    def _grid_of(self, run: Run) -> object:
        """Ties a failure to its own problem, in a folder that holds several."""
        return plan_of(run, self.campaign.planner).grid if run.benchmark == "ft" else None

    def _watch(self, runs: list[Run]) -> Watch | None:
        trials = {run: self.trials[trial_run(run)].launch for run in runs if not run.is_foreign}
        return self.limits.watch(trials)

    def _launch(self, run: Run) -> Launch:
        """A library's hang is a matter of chance, so such a launch is made again."""
        command = self.campaign.command(run, self.trials.get(trial_run(run)))
        for attempt in range(1, MOST_ATTEMPTS + 1):
            result = launch(run, command, self.limits.timeout(run), self._watch([run]))
            if not result.outcome.has_stalled or result.unverified or attempt == MOST_ATTEMPTS:
                break
            _note(f"{run}: {result.problem}; it is launched again")
        self.limits.learn_from([result])
        return result

    def _write_held(self) -> None:
        held, self.held = self.held, []
        files.append(self.campaign.records_file, held)

    def _store(self, records: list[Record]) -> list[Record]:
        self.held += (record.stored for record in records)
        if not self.campaign.job:
            self._write_held()
        for record in records:
            self.store.ledger.admit(record, str(self.campaign.folder.resolve()))
            self.stored = record.campaign
        return records

    def _keep(self, result: Launch) -> list[Record]:
        """Its records, or none if it failed."""
        records = self._store(result.records)
        self._show_warnings(result)
        if result.problem:
            warn(f"{result.run}: {result.problem}")
            self._fail(result, {"grid": self._grid_of(result.run)})
            return []
        for cause in [one.disturbed_by for one in records if one.is_set_aside][:1]:
            _note(f"{result.run} was disturbed by {cause}")
        return records

    def _count_in_vain(self, is_in_vain: bool) -> None:
        self.in_vain = self.in_vain + 1 if is_in_vain else 0
        if self.in_vain == MOST_IN_VAIN:
            warn(
                "launches keep being disturbed, and those settle nothing. Stop what else runs on "
                f"these CPUs, or set {ALLOWANCE}=1 to count the later ones all the same"
            )

    def _alone(self, run: Run, reason: str) -> list[Record]:
        """The records of all its attempts, or none if it failed."""
        if reason and ("", reason) not in self.warned:
            self.warned.add(("", reason))
            _note(f"{run} takes no turns, since {reason.replace(str(run), 'it')}")
        records: list[Record] = []
        for _ in range(MOST_ATTEMPTS if self.in_vain < MOST_IN_VAIN else 1):
            result = self._launch(run)
            if reason:
                result.records = [amended(one, {"why_alone": reason}) for one in result.records]
            if not (own := self._keep(result)):
                return []
            records += own
            if not (is_disturbed := any(one.is_set_aside for one in own)):
                break
        self._count_in_vain(is_disturbed)
        return records

    def _together(self, runs: list[Run]) -> dict[Run, list[Record]]:
        """What fails in a group is launched alone, which shows whose fault it was."""
        launches = launch_group(
            runs,
            lambda run, seat: self.campaign.bare_command(run, self.trials[trial_run(run)], seat),
            self.limits.timeout(*runs),
            self._watch(runs),
        )
        self.limits.learn_from(launches)
        is_spoiled, culprit = self.sharing.finds_restless(launches), culprit_in(launches)
        ended = (one for one in launches if one.unverified or not (one.problem or is_spoiled))
        found = {one.run: self._keep(one) for one in ended}
        if records := [record for own in found.values() for record in own]:
            self._count_in_vain(all(record.is_set_aside for record in records))
        rest = [run for run in runs if run not in found]
        if is_spoiled or (culprit and culprit.unverified):
            return found | self.carry_out(rest)
        reason = f"{culprit.run} has failed in a group" if culprit else ""
        found |= {run: self._alone(run, reason) for run in rest}
        if culprit and found[culprit.run]:  # or it has been logged as failing alone
            self._log_failures([culprit.failure | {"grid": self._grid_of(culprit.run)}])
        if all(found.values()):
            self.sharing.learn_from(len(runs), culprit)
        return found

    def record(self, run: Run, fields: Json) -> list[Record]:
        """Stores the result of a run that prints no record of its own."""
        trial, program = self.trials.get(trial_run(run)), run.program
        data = {
            "format": FORMAT,
            "benchmark": run.benchmark,
            "transport": program.transport,
            "network": program.network,
            "ranks": run.placement.ranks,
            "environment": environment_beside(trial.launch.records[0] if trial else None),
        }
        return self._store([read_record(data | fields | labels_of(run))])

    def carry_out(self, runs: list[Run]) -> dict[Run, list[Record]]:
        """They have had their trials, and take turns as far as they can. One that has failed has no
        records."""
        found: dict[Run, list[Record]] = {}
        for run, *others in self.sharing.groups_of(runs):
            if measure := self.campaign.measure:
                fields = measure(run, self.trials.get(trial_run(run)))
                found[run] = self.record(run, fields) if fields else []
            elif others:
                found |= self._together([run, *others])
            else:
                found[run] = self._alone(run, self.sharing.why_left_over(run))
            if self.on_results:
                self.on_results()
        return found

    def fit_in_a_round(self, runs: list[Run]) -> bool:
        return self.sharing.count_groups(runs) <= 1

    def expected_seconds(self, run: Run) -> float:
        return self.limits.estimate(run)

    def leave_out(self, skipped: dict[Run, list[str]]) -> None:
        """For want of time, by a run of each scenario. It replaces what the verdict said before."""
        said = any(one.skipped for one in files.failures([self.campaign.folder]))
        if said or any(skipped.values()):
            self._log_failures(
                {"skipped": names, "grid": self._grid_of(run)} | run.whereabouts
                for run, names in skipped.items()
            )

    def note_nodes(self, run: Run, sentences: list[str]) -> None:
        """For the verdict on that run's placement: what stands out among its nodes."""
        self._log_failures([{"standing_out": sentences} | run.whereabouts])

    def carry_out_rest(self) -> list[Record]:
        """Skips the runs that the folder has records of. Returns the records of all."""
        runs, stored = self.campaign.runs, self.resume()
        finished = {record.run for record in stored}
        pending = [run for run in runs if run.id not in finished]
        if done := len(runs) - len(pending):
            total = counted(len(runs), "run")
            print(f"Resuming: {self.campaign.folder} has {done} of {total}", file=sys.stderr)
        self.try_transports(pending)
        rounds = itertools.groupby(filter(self.can_run, pending), lambda run: run.launch)
        groups = [self.sharing.groups_of(list(own)) for _, own in rounds]
        ends = {own[-1][0] for own in groups}

        def carry_out(group: list[Run]) -> None:
            stored.extend(itertools.chain(*self.carry_out(group).values()))
            if group[0] in ends:
                self._write_held()

        each(list(itertools.chain(*groups)), carry_out)
        return stored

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
    with outputs.exclusive(campaign.folder, campaign.job):
        files.append(campaign.records_file, [])
        yield Conductor(campaign, Store(campaign.folder), Limits(campaign))


def conduct(campaign: Campaign) -> int:
    """Returns the exit status."""
    with conducting(campaign) as conductor:
        conductor.carry_out_rest()
        return conductor.status()
