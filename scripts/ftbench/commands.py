"""The commands that run programs and report on them."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ftbench import nas, records
from ftbench.errors import UserError
from ftbench.running import programs, slurm
from ftbench.running.budget import Budget
from ftbench.running.campaign import Campaign, conduct
from ftbench.running.doctor import examine
from ftbench.running.launchers import check_template
from ftbench.running.sweep import ALGORITHMS, LAUNCH_KEYS, PLACEMENT_KEYS, build_campaign
from ftbench.textfiles import read_text, read_toml

PASSED_ON = [*LAUNCH_KEYS, "timeout", "seed"]
PROBLEM = [
    "class",
    "grid",
    "iterations",
    "nas",
    "engine",
    "precision",
    "threads",
    "procs",
    "imbalance",
]
MICRO_SIZES = "8,64,512,4K,32K,512K,4M"


def _given(arguments: Namespace, keys: list[str]) -> dict[str, Any]:
    return {key: getattr(arguments, key) for key in keys if getattr(arguments, key) is not None}


def comparison_sweep(arguments: Namespace) -> dict[str, Any]:
    """The comparison is a sweep like any other."""
    quick = arguments.quick
    problem = _given(arguments, PROBLEM)
    if not problem.keys() & {"class", "grid"}:
        problem["class"] = "A" if quick else "B"
    algorithms = arguments.algorithm or ALGORITHMS
    overlapped = [name for name in algorithms if name.lower() in ("slabs", "pencils")]
    sweep: dict[str, Any] = {"launches": 1 if quick else 6} | _given(arguments, PASSED_ON)
    sweep["ft"] = [problem | {"algorithm": algorithms}]
    if overlapped:
        sweep["ft"].append(
            problem | {"algorithm": overlapped[:1] if quick else overlapped, "overlap": "off"}
        )
    sweep["ft"].append(
        problem | {"algorithm": algorithms[-1:] if quick else algorithms, "direct": "on"}
    )
    if arguments.tune:
        sweep["ft"].append(problem | {"algorithm": "auto", "tune_seconds": arguments.tune})
    if arguments.trace:
        sweep["ft"].append(problem | {"algorithm": algorithms, "trace": True, "launches": 1})
    if not arguments.no_micro and arguments.ranks != 1:
        sweep["net"] = {
            "test": "latency,flood" if quick else "all",
            "sizes": MICRO_SIZES,
            "milliseconds": 5 if quick else 20,
        }
        sweep["net"] |= {"depth": 8} if arguments.link or quick else {}
    return sweep


def _write_report(paths: list[Path], folder: Path, **options: Any) -> None:
    from ftbench.report.page import write_report  # Matplotlib takes a second to load

    write_report(paths, folder, **options)


def _budget(arguments: Namespace, campaign: Campaign) -> Budget:
    own = [arguments.out] if arguments.out and arguments.out.is_dir() else []
    return Budget(campaign, records.load(own + (arguments.earlier or [])))


def _dry_run(arguments: Namespace, campaign: Campaign) -> int:
    for _, command in campaign.commands():
        print(command)
    sys.stdout.flush()
    runs = campaign.pending() if arguments.out else campaign.runs
    print(_budget(arguments, campaign).summary(runs), file=sys.stderr)
    return 0


def _write_batch_scripts(arguments: Namespace, campaign: Campaign) -> int:
    budget = _budget(arguments, campaign)
    jobs = slurm.plan_jobs(campaign, budget)
    for job in jobs:
        summary = budget.summary(job.runs).partition(", going by")[0]
        print(f"job-{job.name}.sh: {len(job.rounds)} round(s), {summary}", file=sys.stderr)
    if arguments.dry_run:
        return _dry_run(arguments, campaign)
    print(budget.summary(campaign.runs), file=sys.stderr)
    print("Submit each of these with sbatch:", *slurm.write_scripts(campaign, jobs), sep="\n")
    return 0


def _campaign(arguments: Namespace, sweep: dict[str, Any], base: Path) -> Campaign:
    if not arguments.out and not arguments.dry_run:
        raise UserError("give --out DIR, for the records")
    built, batch = programs.require(arguments.bin), getattr(arguments, "slurm", False)
    return build_campaign(sweep, built, arguments.out or Path("out"), base, batch)


def compare(arguments: Namespace) -> int:
    if arguments.quick and not arguments.out:
        arguments.out = Path("ftbench-quick")
    campaign = _campaign(arguments, comparison_sweep(arguments), Path())
    if arguments.dry_run:
        return _dry_run(arguments, campaign)
    status = conduct(campaign)
    try:
        _write_report([campaign.folder], campaign.folder)
    except UserError as error:
        raise UserError(str(error), status or error.status) from error
    return status


def sweep(arguments: Namespace) -> int:
    table = read_toml(arguments.file) | _given(arguments, ["cluster", "link"])
    if arguments.slurm:
        table.setdefault("launcher", "srun")
    try:
        campaign = _campaign(arguments, table, arguments.file.parent)
        campaign.commands()
    except UserError as error:
        raise UserError(f"{arguments.file}: {error}", error.status) from error
    if arguments.slurm:
        return _write_batch_scripts(arguments, campaign)
    if arguments.dry_run:
        return _dry_run(arguments, campaign)
    status = conduct(campaign)
    print(f"Records are in {campaign.folder}; 'ftbench report' makes their page.")
    return status


def report(arguments: Namespace) -> int:
    first = arguments.paths[0]
    folder = arguments.out or (first if first.is_dir() else first.parent)
    _write_report(
        arguments.paths, folder, formats=arguments.format or ["png"], most_figures=arguments.figures
    )
    return 0


def import_logs(arguments: Namespace) -> int:
    """Checks every file before it adds anything."""
    found: dict[str, records.Record] = {}
    for path in arguments.files:
        results = list(nas.parse(read_text(path), str(path)))
        if not results:
            raise UserError(f"{path} holds no finished NAS FT result ('FT Benchmark Completed')")
        found |= {record["run"]: record for record in results}
    known = records.run_ids(arguments.out)
    new = [record for run, record in found.items() if run not in known]
    records.append(arguments.out / records.RECORDS, new)
    for record in new:
        print(
            f"class {record['class']} on {record['ranks']} rank(s): "
            f"{record['seconds'][0]:.4g} s, verification {record['verification']}"
        )
    print(f"Added {len(new)} record(s); {len(found) - len(new)} were there already.")
    return 0


def doctor(arguments: Namespace) -> int:
    check_template(arguments.launcher or "native")
    return examine(arguments.bin, _given(arguments, ["transport", *PLACEMENT_KEYS]))
