"""The commands report and import."""

from argparse import Namespace

from ftbench.errors import UserError, warn
from ftbench.problems import class_of
from ftbench.records import files, nas
from ftbench.records.types import FtRecord
from ftbench.textfiles import read_text
from ftbench.units import time_text


def report(arguments: Namespace) -> int:
    from ftbench.report.reports import write_report  # Matplotlib takes a second to load

    first = arguments.paths[0]
    folder = arguments.out or (first if first.is_dir() else first.parent)
    formats = arguments.format or ["png"]
    write_report(arguments.paths, folder, formats, arguments.figures, arguments.allow_disturbed)
    return 0


def import_logs(arguments: Namespace) -> int:
    found: dict[str, FtRecord] = {}
    unfinished = []
    for path in arguments.files:
        results = list(nas.parse(read_text(path), str(path)))
        found |= {record.run: record for record in results}
        if not results:
            unfinished.append(f"{path} holds no finished NAS FT result ('FT Benchmark Completed')")
    if not found:
        raise UserError("; ".join(unfinished))
    for text in unfinished:
        warn(text)
    stored = files.load([arguments.out]) if arguments.out.is_dir() else []
    new = list(nas.not_among(found.values(), stored))
    files.append(arguments.out / files.RECORDS, [record.stored for record in new])
    for record in new:
        print(
            f"class {class_of(record.grid)} on {record.ranks} rank(s) of {record.threads} "
            f"thread(s): {time_text(record.seconds[0])}, verification {record.verification}"
        )
    print(f"Added {len(new)} record(s); {len(found) - len(new)} were there already.")
    return 0
