"""The model's view of the variants beyond the paper, and of measured ones."""

from ftbench.prediction.machine import Machine
from ftbench.prediction.model import Method, best_grid
from ftbench.problems import Grid
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.units import time_text

HEADINGS = ["Variant", "Process grid", "Time", "Gain over exchange", "Gain over slabs"]
VARIANTS = {
    "exchange": ("exchange", Method()),
    "slabs": ("slabs", Method()),
    "chunks": ("chunks", Method()),
    "partitioned": ("partitioned", Method()),
    "slabs, aggregated": ("slabs", Method(aggregate=True)),
    "slabs, pipelined": ("slabs", Method(pipeline=True)),
    "chunks, pipelined": ("chunks", Method(pipeline=True)),
    "slabs, by signals": ("slabs", Method(signals=True)),
    "slabs, with a thread on its own CPU": ("slabs", Method(thread=True)),
}


def gain_rows(
    machine: Machine, grid: Grid, iterations: int, ranks: int, common: Method
) -> list[list[str]]:
    """`common` gives the planes, the imbalance and the size of a node."""
    found = {}
    for name, (algorithm, own) in VARIANTS.items():
        if own.aggregate and not 1 < common.node_size < ranks:
            continue
        method = own._replace(
            planes=common.planes, imbalance=common.imbalance, node_size=common.node_size
        )
        found[name] = best_grid(machine, grid, iterations, ranks, algorithm, method)
    return [
        [name, f"{p.rows}x{p.columns}", time_text(p.seconds)]
        + [f"{found[base].seconds / p.seconds:.3f}x" for base in ("exchange", "slabs")]
        for name, p in found.items()
    ]


def method_of(scenario: Scenario, series: Series) -> Method:
    variant = series.variant
    return Method(
        planes=series.run.planes or None,
        pipeline=variant.pipeline,
        signals=variant.one_sided and variant.option("sync") == "signal",
        thread=variant.has_thread and series.run.progress_cpu,
        imbalance=scenario.imbalance,
        node_size=-(-scenario.ranks // scenario.nodes) if scenario.nodes > 1 else 1,
        aggregate=variant.is_aggregated,
    )
