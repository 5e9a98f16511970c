"""Takes records in the order of their launches, and finds each one's campaign and disturbance."""

from collections import defaultdict, deque
from collections.abc import Mapping
from datetime import timedelta
from statistics import median

from ftbench.records.types import FtPlan, NetRecord, Processor, Record, Setup, StoredCampaign

OTHER_PROGRAMS = "other programs"
# A launch's own rates are set beside those of the last launches of its kind. Undisturbed ones come
# down to half, where the other thread of a core is another virtual machine's.
FEWEST_RATES, MOST_RATES, LOW_RATE = 5, 15, 0.4
# Runs that were started by hand may have waited in a queue for days.
LONGEST_GAP = timedelta(days=7)


def fits(
    campaign: StoredCampaign,
    setups: Mapping[tuple[str, ...], Setup],
    processors: Mapping[int, Processor],
) -> bool:
    """Whether launches with these set-ups, on these processors, can be part of it."""
    return all(campaign.setups.get(maker, new) == new for maker, new in setups.items()) and all(
        new.may_be(campaign.processors.get(ranks, new)) for ranks, new in processors.items()
    )


def disturber_of(record: Record) -> str:
    """As its program found. Ranks that outnumber their CPUs take them from each other."""
    cause = record.disturbance.cause
    return "" if record.environment.oversubscribed and cause == OTHER_PROGRAMS else cause


def _result(record: Record) -> tuple[object, ...]:
    return (record.test, record.operation, record.bytes) if isinstance(record, NetRecord) else ()


class Ledger:
    def __init__(self, counts_disturbed: bool = False) -> None:
        self._counts_disturbed = counts_disturbed
        self.by_folder: dict[str, list[StoredCampaign]] = defaultdict(list)
        self._by_hand: list[StoredCampaign] = []
        self._rates: dict[object, deque[float]] = defaultdict(lambda: deque(maxlen=MOST_RATES))

    def _campaign_of_run(self, record: Record) -> StoredCampaign:
        """A run that was finished before, or has another set-up or machine, starts a new one."""
        processor = record.environment.processor
        processors = {record.ranks: processor} if processor.name else {}
        campaigns = self.by_folder[record.folder]
        for campaign in reversed(campaigns):
            if fits(campaign, {record.maker: record.setup}, processors):
                is_again = _result(record) in campaign.finished.get(record.run, ())
                break
        else:
            is_again = True
        if is_again:
            campaigns.append(campaign := StoredCampaign(record.folder, len(campaigns)))
        campaign.processors |= processors
        campaign.setups[record.maker] = record.setup
        return campaign

    def _campaign_by_date(self, record: Record) -> StoredCampaign:
        for campaign in self._by_hand:
            dates, date = campaign.dates, record.date
            if not (date and dates) or max(dates[0] - date, date - dates[-1]) <= LONGEST_GAP:
                return campaign
        self._by_hand.append(StoredCampaign())
        return self._by_hand[-1]

    def _low_rate(self, record: Record) -> str:
        grid = record.grid if isinstance(record, FtPlan) else _result(record)
        kind = record.campaign, record.maker, record.ranks, record.cluster, record.device, grid
        kind_of_work = (record.precision, record.threads) if isinstance(record, FtPlan) else ()
        own, cause = record.disturbance, ""
        for name, rate in (("memory", own.copy_rate), ("arithmetic", own.arithmetic_rate)):
            if rate:
                earlier = self._rates[kind, kind_of_work, name]
                if len(earlier) >= FEWEST_RATES and rate < LOW_RATE * median(earlier):
                    cause = f"a spell of slow {name}"
                earlier.append(rate)
        return cause

    def admit(self, record: Record, folder: str) -> Record:
        record.folder = folder
        is_the_tools = record.run and record.source == "measured"
        campaign = self._campaign_of_run(record) if is_the_tools else self._campaign_by_date(record)
        record.campaign = campaign
        low_rate = "" if record.environment.oversubscribed else self._low_rate(record)
        record.disturbed_by = disturber_of(record) or low_rate
        record.is_set_aside = bool(record.disturbed_by) and not record.counts_disturbed
        if record.date:
            dates = [*campaign.dates, record.date]
            campaign.dates = [min(dates), max(dates)]
        if is_the_tools and record.is_finished:
            campaign.finished.setdefault(record.run, set()).add(_result(record))
        record.is_set_aside &= not self._counts_disturbed  # only now, or it would part campaigns
        return record
