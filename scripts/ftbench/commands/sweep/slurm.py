"""A sweep as batch jobs: an allocation for each placement, with its runs interleaved."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from ftbench.campaigns.campaign import Campaign, trials_for
from ftbench.campaigns.conductor import conducting
from ftbench.commands.jobs import begin_job, script_for
from ftbench.errors import UserError
from ftbench.launching.runs import Placement, Run
from ftbench.site import sbatch
from ftbench.units import duration_text

Cost = Callable[[Run], float]  # in seconds

MARGIN = 1.5  # on expected times, when rounds are shared out among jobs
# A job asks for so many times what it is expected to need, and so many seconds more.
ALLOWANCE, SPARE = 2, 600
PART = "-part-"


@dataclass
class Job:
    name: str
    rounds: list[list[Run]]
    seconds: float  # to ask for

    @property
    def runs(self) -> list[Run]:
        return [run for one in self.rounds for run in one]

    def script(self, campaign: Campaign, arguments: Namespace, sweep: str) -> str:
        """It holds the sweep's text, so the file may be edited while the job waits."""
        words = ["sweep", "/dev/stdin", "--out", str(campaign.folder.absolute())]
        words += ["--bin", str(arguments.bin.absolute())] if arguments.bin else []
        words += ["--job", self.name, str(self.runs[0].launch), str(self.runs[-1].launch)]
        folder = arguments.file.parent
        return script_for(campaign, self.name, self.runs, self.seconds, folder, words, sweep)


def _split(rounds: list[list[Run]], cost: Cost, limit: float) -> list[list[list[Run]]]:
    parts: list[list[list[Run]]] = []
    used = 0.0
    for one in rounds:
        seconds, trials = sum(map(cost, one)), sum(map(cost, trials_for(one)))
        if seconds + trials > limit:
            raise UserError(
                f"one round of {len(one)} launches on {one[0].placement} is expected to take "
                f"{duration_text(seconds + trials)}, and Slurm's time is {duration_text(limit)}; "
                "raise it, or choose fewer variants"
            )
        if not parts or MARGIN * (used + seconds) > limit:
            parts.append([])
            used = trials
        parts[-1].append(one)
        used += seconds
    return parts


def _by_placement(campaign: Campaign) -> dict[str, list[list[Run]]]:
    """The rounds of each, by its name."""
    groups: dict[Placement, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in campaign.runs:
        groups[run.placement][run.launch].append(run)
    named: dict[str, list[list[Run]]] = {}
    for where in sorted(groups, key=lambda one: (one.ranks, one.nodes or 0, one.blocks, one.hosts)):
        name = f"{where.ranks}-ranks" + (f"-{where.nodes}-nodes" if where.nodes else "")
        named[name + f"-{len(named)}" * (name in named)] = list(groups[where].values())
    return named


def plan_jobs(campaign: Campaign, cost: Cost) -> list[Job]:
    limit = sbatch.limit_seconds(campaign.slurm.get("time", "unlimited"))
    jobs: list[Job] = []
    for name, rounds in _by_placement(campaign).items():
        parts = _split(rounds, cost, limit)
        for number, part in enumerate(parts, 1):
            runs = [run for one in part for run in one]
            seconds = ALLOWANCE * sum(map(cost, runs + trials_for(runs))) + SPARE
            jobs.append(Job(name + f"{PART}{number}" * (len(parts) > 1), part, seconds))
    return jobs


def carry_out_job(campaign: Campaign, name: str, first: str, last: str) -> int:
    """From its first round to its last. Returns the exit status."""
    rounds = _by_placement(campaign).get(name.partition(PART)[0], [])
    runs = [run for one in rounds for run in one if int(first) <= run.launch <= int(last)]
    if not runs:
        raise UserError(f"job-{name}.sh has nothing to run with these programs; write it again")
    with conducting(replace(campaign, runs=runs, job=name)) as conductor:
        begin_job(conductor.campaign, f"job-{name}.sh")
        conductor.carry_out_rest()
        return conductor.status()
