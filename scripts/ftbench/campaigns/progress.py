"""Shows how far a list of runs has got."""

import sys
from collections.abc import Callable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ftbench.launching.runs import Run


def each(groups: list[list[Run]], action: Callable[[list[Run]], object], prefix: str = "") -> None:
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
        total, done = sum(map(len, groups)), 0
        task = progress.add_task("", total=total)
        for group in groups:
            others = f", and {len(group) - 1} more in turns" * (len(group) > 1)
            progress.update(
                task, completed=done, description=f"{prefix}{group[0]}{others}", refresh=True
            )
            for run in group:
                done += 1
                if not console.is_terminal:
                    print(f"[{prefix}{done}/{total}] {run}", file=sys.stderr, flush=True)
            action(group)
