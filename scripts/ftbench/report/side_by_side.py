"""One problem on several machines, fabrics or campaigns: the paper's figures 4 and 7 to 10."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from matplotlib.figure import Figure

from ftbench.report import ft_charts, net_charts
from ftbench.report.style import Bar, Chart
from ftbench.series.groups import Groups
from ftbench.series.rankings import best_plain
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.units import size_text

Sites = dict[str, tuple[Scenario, list[Series]]]  # by a name that tells each from the others

MOST_SITES = 8


def _named(scenarios: list[Scenario], groups: Groups) -> Sites:
    parts = [[s.cpu, *s.title.split(", ")[1:]] for s in scenarios]
    names = (", ".join(p for p in own if not all(p in other for other in parts)) for own in parts)
    return {
        name or ", ".join(own[1:]): (s, groups[s])
        for name, own, s in zip(names, parts, scenarios, strict=True)
    }


def comparisons(groups: Groups) -> Iterator[tuple[str, Sites]]:
    """For each problem that ran in more than one place, its largest scenario in each."""
    families: dict[object, dict[object, Scenario]] = defaultdict(dict)
    for s in (s for s in groups if s.cpu and s.ranks > 1 and not (s.imbalance or s.oversubscribed)):
        if s.grid and not best_plain(groups[s]):
            continue
        site = s.cpu, s.source, s.private, s.link, s.loopback, s.nodes > 1, s.device, s.campaign
        families[s.grid, s.iterations, s.precision].setdefault(site, s)
    for sites in (list(family.values()) for family in families.values() if len(family) > 1):
        precision = f", {sites[0].precision} precision" * (sites[0].precision != "double")
        yield f"{sites[0].problem}{precision}, side by side", _named(sites, groups)


def _contenders(members: list[Series]) -> list[Series]:
    """Each side's best with each of the paper's algorithms."""
    kinds = [
        (side, (name,))
        for side in ("mpi", "one-sided")
        for name in ("exchange", "slabs", "pencils")
    ]
    return list(filter(None, (best_plain(members, *kind) for kind in kinds)))


def _speedups(members: list[Series], over_nas: bool) -> list[Bar]:
    baseline = (
        ft_charts.nas_code(members) if over_nas else best_plain(members, "mpi", ("exchange",))
    )
    return ft_charts.speedup_bars(_contenders(members), baseline) if baseline else []


def _profiled(members: list[Series]) -> list[Series]:
    return [series for series in _contenders(members) if series.has_phases]


def _draw(title: str, unit: str, parts: dict[str, list[Bar]]) -> Figure:
    bars = [bar for name, own in parts.items() for bar in (Bar.heading(name), *own)]
    return ft_charts.bar_chart(title, bars, unit)


def _charts(
    title: str,
    sites: Sites,
    kinds: Iterable[tuple[str, str, str, Callable[[list[Series]], list[Bar]]]],
) -> Iterator[Chart]:
    for name, caption, unit, bars_of in kinds:
        parts = {site: bars for site, (_, members) in sites.items() if (bars := bars_of(members))}
        if len(parts) > 1:
            left_out = f"; the first {MOST_SITES} of {len(parts)}" * (len(parts) > MOST_SITES)
            shown = dict(list(parts.items())[:MOST_SITES])
            yield Chart(name, caption + left_out, partial(_draw, title, unit, shown))


def side_by_side_charts(title: str, sites: Sites) -> Iterator[Chart]:
    if not next(iter(sites.values()))[0].grid:
        floods = [
            (
                f"flood-{size_text(size)}",
                f"Flood bandwidth at {size_text(size)} (as in Bell et al., figure 4)",
                net_charts.OF_PEAK,
                partial(net_charts.flood_bars, size=size),
            )
            for size in net_charts.FLOOD_SIZES
        ]
        return _charts(title, sites, floods)
    captions, seconds = ft_charts.CAPTIONS, ft_charts.SECONDS
    over_nas = all(ft_charts.nas_code(members) for _, members in sites.values())
    return _charts(
        title,
        sites,
        [
            (
                "best",
                captions["best"],
                seconds,
                lambda own: ft_charts.time_bars(ft_charts.champions(own)),
            ),
            (
                "speedup",
                captions["speedup-nas" if over_nas else "speedup"],
                f"speed-up over the same place's {'NAS code' if over_nas else 'MPI exchange'}",
                partial(_speedups, over_nas=over_nas),
            ),
            (
                "breakdown",
                captions["breakdown"],
                seconds,
                lambda own: ft_charts.breakdown_bars(_profiled(own)),
            ),
            (
                "exposed",
                captions["exposed"],
                ft_charts.EXPOSED,
                lambda own: ft_charts.exposed_bars(_profiled(own)),
            ),
        ],
    )
