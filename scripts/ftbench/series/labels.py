"""Names for series, as short as can be told apart."""

from collections import defaultdict

from ftbench.series.series import Series
from ftbench.series.variants import Variant

# These say only that something differs, so a label has them only if nothing else tells twins apart.
DIGESTS = ("build", "variables", "files")


def plain_label(variant: Variant) -> str:
    words = [f"{variant.configuration}:"] * bool(variant.configuration) + [variant.program]
    if not variant.is_peer:
        words += [variant.algorithm.split(" ")[-1]] + ["direct"] * variant.direct
        words += ["pipelined"] * variant.pipeline + ["with a thread"] * variant.has_thread
        words += ["aggregated"] * variant.is_aggregated
        words += ["overlap off"] * (not variant.overlap)
    words += ["both ways"] * (("both_ways", "True") in variant.options)
    words += ["(imported)"] * (("source", "imported") in variant.setup)
    return " ".join(filter(None, words + ["(traced, not ranked)"] * variant.traced))


def label(members: list[Series]) -> None:
    """Names each series, adding whatever settings tell it from its twins."""
    twins: dict[str, list[Series]] = defaultdict(list)
    for series in members:
        series.label = plain_label(series.variant)
        twins[series.label + series.variant.algorithm].append(series)
    for alike in twins.values():
        shared = set.intersection(*(set(series.variant.settings) for series in alike))
        owns = [[pair for pair in s.variant.settings if pair not in shared] for s in alike]
        telling = [[pair for pair in own if pair[0] not in DIGESTS] for own in owns]
        suffices = len(set(map(tuple, telling))) == len(alike)
        for series, own in zip(alike, telling if suffices else owns, strict=True):
            series.telling = tuple(own)
            series.label += f" ({', '.join(map('='.join, own))})" if own else ""
            series.label += " (disturbed)" * series.is_disturbed
