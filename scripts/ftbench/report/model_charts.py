"""The model's predictions by rank count."""

from pathlib import Path

from ftbench.errors import UserError
from ftbench.prediction.model import Prediction
from ftbench.report import style

GREYS = ["#222222", "#777777", "#aaaaaa", "#cccccc", "#ffffff"]


def save_model_chart(title: str, predictions: dict[int, list[Prediction]], path: Path) -> None:
    """Each list has the best first. Colour means a transport elsewhere, so this has none."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"--plot takes a .png, .svg or .pdf file, not {path}")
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
    style.log_axis(left, "x", 2)
    style.log_axis(left, "y", 2)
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
    figure.savefig(path, dpi=110)
