"""Which of a folder's records a campaign may go on from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ftbench.launching.runs import Run
from ftbench.launching.setups import setup_of
from ftbench.records.files import load
from ftbench.records.ledger import Ledger, fits
from ftbench.records.types import Processor, Record, StoredCampaign
from ftbench.wording import listed, period_text

CHANGES = ("another build", "other variables", "other parameter files")  # as in Setup


@dataclass
class Store:
    folder: Path
    ledger: Ledger = field(default_factory=Ledger)
    records: list[Record] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.folder.is_dir():
            self.records = list(load([self.folder], ledger=self.ledger))

    @property
    def campaigns(self) -> list[StoredCampaign]:
        """The latest first."""
        return self.ledger.by_folder[str(self.folder.resolve())][::-1]

    def fitting(
        self, runs: list[Run], processors: Mapping[int, Processor]
    ) -> StoredCampaign | None:
        """A change to any program starts anew, since rounds must be of one period."""
        setups = {run.maker: setup_of(run) for run in runs}
        return next((one for one in self.campaigns if fits(one, setups, processors)), None)

    def pending(self, runs: list[Run]) -> list[Run]:
        """As far as can be told without a launch."""
        campaign = self.fitting(runs, {})
        return [run for run in runs if not campaign or run.id not in campaign.finished]


def provenance(campaign: StoredCampaign) -> str:
    machines = listed(list(dict.fromkeys(map(str, campaign.processors.values()))))
    when = period_text(campaign.dates) or "at an unknown date"
    return f"measured {when} on {machines or 'an unknown machine'}"


def changes_since(
    campaign: StoredCampaign, runs: list[Run], processors: Mapping[int, Processor]
) -> str:
    found = {
        name: None
        for run in runs
        for name, old, new in zip(
            CHANGES, campaign.setups.get(run.maker, setup_of(run)), setup_of(run), strict=True
        )
        if old != new
    }
    return listed([*found, *["another CPU"] * (not fits(campaign, {}, processors))])
