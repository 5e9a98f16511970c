"""How long a launch may take, and how long it may make no progress."""

from dataclasses import dataclass, field, replace

from ftbench.campaigns.campaign import Campaign
from ftbench.launching.launch import Launch
from ftbench.launching.lengths import rough_seconds
from ftbench.launching.runs import Run
from ftbench.processes.stalls import Watch

# As multiples of a launch's expected length: its longest silence, and its whole time by default.
PATIENCE, MOST_LENGTHS = 3, 10


def _variant(run: Run) -> Run:
    return replace(run, launch=0, roles=())


@dataclass
class Limits:
    campaign: Campaign
    longest: dict[Run, float] = field(default_factory=dict)  # of each variant's good launches

    def learn_from(self, launch: Launch) -> None:
        if not launch.problem:
            variant = _variant(launch.run)
            self.longest[variant] = max(self.longest.get(variant, 0), launch.outcome.seconds)

    def _expected(self, run: Run) -> float:
        return self.longest.get(_variant(run)) or rough_seconds(run, self.campaign.planner)

    def timeout(self, run: Run) -> float:
        if self.campaign.is_timeout_given:
            return self.campaign.timeout
        return max(self.campaign.timeout, MOST_LENGTHS * self._expected(run))

    def watch(self, run: Run, trial: Launch) -> Watch | None:
        """Only a run over sockets shows its progress. GASNet's ofi conduit is known to hang there,
        so on other machines it is held to the length of its own earlier launches."""
        if trial.records[0].fabric.provider not in ("tcp", "udp"):
            return None
        patience = PATIENCE * self._expected(run) + self.campaign.trial_seconds(run)
        presumes_silence = run.program.network == "ofi" and _variant(run) in self.longest
        return Watch(run.program.path, patience, presumes_silence)
