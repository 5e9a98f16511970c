"""The commands that run programs and report on them."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ftbench import nas, outputs, records
from ftbench.errors import UserError, warn
from ftbench.running import comparison, programs, slurm
from ftbench.running.adaptive import inquire
from ftbench.running.budget import Budget
from ftbench.running.campaign import Campaign, conduct
from ftbench.running.comparison import given
from ftbench.running.doctor import examine
from ftbench.running.launchers import check_template
from ftbench.running.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.textfiles import read_text, read_toml
from ftbench.units import duration_text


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


def _describe_budget(seconds: float, campaign: Campaign, is_default: bool) -> None:
    node_hours = seconds * (campaign.runs[0].placement.nodes or 1) / 3600
    print(
        f"That is the first round. Later ones go to the open questions, up to a budget of "
        f"{duration_text(seconds)} ({node_hours:,.2f} node-hours) in all"
        f"{', or twice the first round if that is more' * is_default}.",
        file=sys.stderr,
    )


def compare(arguments: Namespace) -> int:
    if arguments.quick and not arguments.out:
        arguments.out = Path("ftbench-quick")
    table = comparison.comparison_sweep(arguments)
    campaign = _campaign(arguments, table, Path())
    campaign.commands()
    if micro := comparison.micro_tables(arguments, campaign):
        campaign = _campaign(arguments, table | {"net": micro}, Path())
    adaptive = comparison.is_adaptive(arguments)
    budget = arguments.budget or comparison.default_budget(campaign)
    if arguments.dry_run:
        status = _dry_run(arguments, campaign)
        if adaptive:
            _describe_budget(budget, campaign, is_default=not arguments.budget)
        return status
    outputs.check_report_folder(campaign.folder)
    if adaptive:
        status = inquire(campaign, budget, not arguments.budget, arguments.seed or 1)
    else:
        status = conduct(campaign)
    try:
        _write_report([campaign.folder], campaign.folder)
    except UserError as error:
        raise UserError(str(error), status or error.status) from error
    return status


def sweep(arguments: Namespace) -> int:
    table = read_toml(arguments.file) | given(arguments, ["cluster", "link"])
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
    found: dict[str, records.Record] = {}
    unfinished = []
    for path in arguments.files:
        results = list(nas.parse(read_text(path), str(path)))
        found |= {record["run"]: record for record in results}
        if not results:
            unfinished.append(f"{path} holds no finished NAS FT result ('FT Benchmark Completed')")
    if not found:
        raise UserError("; ".join(unfinished))
    for text in unfinished:
        warn(text)
    stored = records.load([arguments.out]) if arguments.out.is_dir() else []
    new = list(nas.not_among(found.values(), stored))
    records.append(arguments.out / records.RECORDS, new)
    for record in new:
        print(
            f"class {record['class']} on {record['ranks']} rank(s) of {record['threads']} "
            f"thread(s): {record['seconds'][0]:.4g} s, verification {record['verification']}"
        )
    print(f"Added {len(new)} record(s); {len(found) - len(new)} were there already.")
    return 0


def doctor(arguments: Namespace) -> int:
    check_template(arguments.launcher or "native")
    sweep = given(arguments, ["transport", *PLACEMENT_KEYS]) | comparison.timeouts(arguments)
    return examine(arguments.bin, sweep)
