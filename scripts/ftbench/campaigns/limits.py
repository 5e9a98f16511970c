"""How long a launch may take, and how long it may make no progress."""

from dataclasses import dataclass, field

from ftbench.campaigns.campaign import Campaign
from ftbench.launching.launch import Launch
from ftbench.launching.lengths import rough_seconds
from ftbench.launching.runs import Run
from ftbench.processes.stalls import Watch

# As multiples of a launch's expected length: its longest silence, and its whole time by default.
PATIENCE, MOST_LENGTHS = 3, 10


@dataclass
class Limits:
    campaign: Campaign
    longest: dict[Run, float] = field(default_factory=dict)  # of each variant's good launches

    def learn_from(self, launches: list[Launch]) -> None:
        """Those of a group all last as long as the group."""
        for launch in (one for one in launches if not one.problem):
            variant, seconds = launch.run.variant, launch.outcome.seconds / len(launches)
            self.longest[variant] = max(self.longest.get(variant, 0), seconds)

    def estimate(self, run: Run) -> float:
        """Of FT or a microbenchmark. For another kind, only its own launches can tell."""
        return 1 if self.campaign.measure else rough_seconds(run, self.campaign.planner)

    def expected(self, run: Run) -> float:
        return self.longest.get(run.variant) or self.estimate(run)

    def timeout(self, *together: Run) -> float:
        campaign, lengths = self.campaign, list(map(self.expected, together))
        if campaign.is_timeout_given:
            return campaign.timeout * len(together)
        usual = sum(max(campaign.timeout, MOST_LENGTHS * length) for length in lengths)
        return min(usual, max(campaign.most_seconds, PATIENCE * sum(lengths)))

    def watch(self, trials: dict[Run, Launch]) -> Watch | None:
        """For runs that start together. Only a run over sockets shows its progress. GASNet's ofi
        conduit is known to hang there, so on other machines it is held to the length of its own
        earlier launches."""
        if all(trial.records[0].fabric.provider not in ("tcp", "udp") for trial in trials.values()):
            return None
        runs = list(trials)
        patience = PATIENCE * sum(map(self.expected, runs)) + self.campaign.trial_seconds(runs[0])
        may_hang = any(run.program.network == "ofi" for run in runs)
        presumes_silence = may_hang and all(run.variant in self.longest for run in runs)
        return Watch([run.program.path for run in runs], patience, presumes_silence)
