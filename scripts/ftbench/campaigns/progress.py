"""Shows how far a list of runs has got."""

import sys
from collections.abc import Callable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ftbench.launching.runs import Run


def each(runs: list[Run], action: Callable[[Run], object], prefix: str = "") -> None:
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    # Drawn only between runs: a refreshing thread would take CPU time from the ranks.
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, speed_estimate_period=1e9
    ) as progress:
        task = progress.add_task("", total=len(runs))
        for number, run in enumerate(runs):
            progress.update(task, completed=number, description=f"{prefix}{run}", refresh=True)
            if not console.is_terminal:
                print(f"[{prefix}{number + 1}/{len(runs)}] {run}", file=sys.stderr, flush=True)
            action(run)
