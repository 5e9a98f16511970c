"""How fast a run moved its messages over a network, beside a flood of the same kind."""

import math
from typing import NamedTuple

from ftbench.series.scenarios import Scenario
from ftbench.series.series import COMMUNICATING, Series
from ftbench.units import size_text

SENDING_PASSES = ("first_pass", "middle_pass")
LEVEL_SIZE = 2**22  # from which a flood's rate hardly changes


class Bandwidth(NamedTuple):
    """A rank's, in bytes a second."""

    reached: float
    flood: float = 0  # if one like it was measured
    flood_size: int = 0


def _is_alike(scenario: Scenario, series: Series, flood: Series) -> bool:
    """As in FT, every rank sends and receives at once, and over the same kind of path."""
    own, other, curve = series.variant, flood.variant, flood.curve
    return (
        other.algorithm in ("flood put", "flood send")
        and (other.program, other.configuration) == (own.program, own.configuration)
        and curve.both_ways
        and 2 * curve.pairs == scenario.ranks
        and not (scenario.nodes > 1 and curve.same_node)
        and not flood.is_disturbed
    )


def _seconds_to_move(series: Series) -> float:
    """All of the time in which its messages may be under way."""
    seconds = series.spent(*COMMUNICATING, "checksum")
    if series.variant.overlap and series.run.algorithm != "exchange":
        seconds += series.spent(*SENDING_PASSES) + series.spent("bus") / 2  # the first pass's half
        seconds += series.spent("last_pass") * series.variant.pipeline
    return seconds


def bandwidth_of(scenario: Scenario, series: Series, micro: list[Series]) -> Bandwidth | None:
    """None in shared memory, where a message is only a copy."""
    run, size = series.run, series.run.message_bytes
    sent = run.sent_bytes
    if scenario.nodes > 1 and run.bytes_between_nodes is not None:
        sent = run.bytes_between_nodes
    has_network = scenario.nodes > 1 or scenario.link or run.fabric.provider in ("tcp", "udp")
    seconds = _seconds_to_move(series)
    if not (has_network and sent and seconds and size) or run.direct or series.variant.is_peer:
        return None
    floods = [
        (abs(math.log2(at / size)), at, 1e6 * flood.at(at).median / scenario.ranks)
        for flood in micro
        if _is_alike(scenario, series, flood)
        for at in flood.points
        if 1 / 2 <= at / size <= 2 or size > at >= LEVEL_SIZE
    ]
    _, at, rate = min(floods, default=(0, 0, 0))
    return Bandwidth(sent / scenario.ranks / seconds, max(0, rate), at)


def bandwidth_text(series: Series, found: Bandwidth) -> str:
    """A flood is a yardstick and no bound, so a run that passes it gets no share."""
    size = size_text(series.run.message_bytes)
    text = f"{series.label} sends {found.reached / 1e6:,.0f} MB/s a rank in messages of {size}"
    if not found.flood:
        return text + "."
    other = f" of {size_text(found.flood_size)}" * (size_text(found.flood_size) != size)
    share = found.reached / found.flood
    return (
        f"{text}, {f'{share:.0%} of' if share <= 1 else 'no less than'} the "
        f"{found.flood / 1e6:,.0f} MB/s that a two-way flood{other} reaches."
    )
