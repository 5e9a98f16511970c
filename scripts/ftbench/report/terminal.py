"""Text and tables that fit the terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table

WIDEST = 100
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=([mµn]?s|[KMG]i?B|B)\b)")


def width() -> int:
    return max(30, min(WIDEST, shutil.get_terminal_size((WIDEST, 0)).columns))


def print_lines(lines: Iterable[str]) -> None:
    """What a line is wrapped into is indented a little more than its start."""
    for line in lines:
        indent = line[: len(line) - len(line.lstrip())] + "  "
        tied = _BEFORE_UNIT.sub("\0", line)
        text = textwrap.fill(tied, width(), subsequent_indent=indent, break_on_hyphens=False)
        print(text.replace("\0", " "))


def print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    console = Console(markup=False, emoji=False, highlight=False, width=width())
    needed = sum(max(map(len, column)) + 2 for column in zip(headings, *rows, strict=True)) - 2
    gap = int(needed <= width())
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, gap, 0, 0))
    for column, heading in enumerate(headings):
        # A column of single words keeps them whole, and those of several give way.
        is_wordy = not column or " " in heading or any(" " in row[column] for row in rows)
        side: JustifyMethod = "right" if column else "left"
        table.add_column(heading, justify=side, overflow="fold", no_wrap=not is_wordy)
    for row in rows:
        table.add_row(*row)
    console.print(f"\n{title}", style="bold")
    console.print(table)
    console.print()
