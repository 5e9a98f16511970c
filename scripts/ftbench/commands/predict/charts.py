"""The model's predictions: by rank count, and on other hardware."""

from pathlib import Path

from ftbench.prediction.model import Prediction
from ftbench.prediction.what_if import WORTH_HAVING, Curve
from ftbench.report import style

GREYS = ["#222222", "#777777", "#aaaaaa", "#cccccc", "#ffffff"]


def save_model_chart(title: str, predictions: dict[int, list[Prediction]], path: Path) -> None:
    """Each list has the best first. Colour means a transport elsewhere, so this has none."""
    figure, (left, right) = style.new_figure(title, 4.2, 2)
    for algorithm in ("exchange", "slabs", "pencils"):
        times = [
            next(p.seconds for p in found if p.algorithm == algorithm)
            for found in predictions.values()
        ]
        left.plot(
            list(predictions),
            times,
            color="black",
            linewidth=1,
            marker=style.MARKERS[algorithm],
            markerfacecolor="none",
            label=algorithm,
        )
    fewest, fastest = next((ranks, found[0].seconds) for ranks, found in predictions.items())
    ideal = [fastest * fewest / ranks for ranks in predictions]
    left.plot(list(predictions), ideal, color="grey", linestyle="--", linewidth=1, label="ideal")
    style.log_axis(left, "x", 2)
    style.log_times(left)
    left.set_xticks(list(predictions))
    left.set(xlabel="ranks", ylabel="seconds, on the best process grid")
    best = [found[0] for found in predictions.values()]
    below = [0.0] * len(best)
    for part, grey in zip(best[0].parts, GREYS, strict=True):
        shares = [100 * p.parts[part] / p.seconds for p in best]
        if any(shares):
            right.bar(
                [str(ranks) for ranks in predictions],
                shares,
                bottom=below,
                color=grey,
                edgecolor="black",
                linewidth=0.6,
                label=part,
            )
        below = [a + b for a, b in zip(below, shares, strict=True)]
    right.set(xlabel="ranks", ylabel="share of the best algorithm's time (%)")
    style.add_legend(figure)
    style.save(figure, path)


def save_what_if_chart(title: str, curves: list[Curve], path: Path) -> None:
    figure, panels = style.new_figure(title, 3.8, len(curves), share_y=True)
    for axes, curve in zip(panels, curves, strict=True):
        for name, gains in curve.gains.items():
            axes.plot(
                curve.values,
                gains,
                label=name,
                color=style.colour("upc" if name.startswith("One-sided") else "mpi"),
                linestyle="--" if "offload" in name else "-",
                linewidth=1.3,
            )
        if curve.logarithmic:
            style.log_axis(axes, "x", 10 if curve.values[-1] > 100 * curve.values[0] else 2)
        axes.axhline(
            WORTH_HAVING, color="black", linewidth=0.7, linestyle=":", label="worth having"
        )
        axes.axvline(curve.calibrated, color="grey", linewidth=0.8, label="as calibrated")
        axes.set_xlabel(curve.axis)
    panels[0].set_ylabel("modelled gain")
    style.add_legend(figure)
    style.save(figure, path)
