"""The options of report and import."""

from pathlib import Path
from typing import Any

from ftbench.commands.options import add_command
from ftbench.commands.values import from_zero


def add(parsers: Any) -> None:
    parser = add_command(
        parsers, "report", "report.command.report", "make the page, figures and CSV from records"
    )
    parser.add_argument(
        "paths", type=Path, nargs="+", metavar="DIR", help="folders, record files or job logs"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the first folder")
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=["png", "svg", "pdf"],
        action="append",
        help="of the figure files; may be repeated",
    )
    parser.add_argument(
        "--figures",
        type=from_zero,
        default=30,
        metavar="N",
        help="most figures to draw beside the paper's (default 30); 0 gives the text alone",
    )
    parser.add_argument(
        "--allow-disturbed", action="store_true", help="count disturbed launches like the others"
    )

    parser = add_command(
        parsers, "import", "report.command.import_logs", "turn NAS 3.x FT output into records"
    )
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
