"""Runs the command."""

import hashlib
import json
import os
import shlex
import shutil
import time
from argparse import Namespace
from dataclasses import dataclass, field, replace
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.adaptive import inquire
from ftbench.campaigns.campaign import Campaign
from ftbench.campaigns.conductor import conducting
from ftbench.campaigns.resuming import Store
from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.commands.application.program import (
    TRANSPORTS,
    Application,
    drop_in_files,
    has_launcher,
    program_in,
    programs_on_its_mpi,
    words_of,
)
from ftbench.commands.application.questions import QUESTIONS
from ftbench.commands.application.result import (
    FILE,
    KIND,
    LAUNCH_FIELDS,
    report_application,
    save_launches,
)
from ftbench.commands.compare.variants import PROBLEM
from ftbench.commands.options import Table, given, timeouts
from ftbench.errors import UserError, unknown, warn
from ftbench.launching import namespaces
from ftbench.launching.runs import Run, interleave
from ftbench.launching.settings import defaults, unless_set
from ftbench.launching.setups import setup_of
from ftbench.launching.trial import Trial, trial_run, try_out
from ftbench.records import files
from ftbench.records.types import DEFAULTS, FFTW, ApplicationRecord, Json
from ftbench.textfiles import read_text
from ftbench.verdict.caveats import failure_lines
from ftbench.wording import clean

ALGORITHMS = ["exchange", "slabs", "pencils", "chunks", "partitioned"]
DEFAULT_BUDGET = 600
FT_ONLY = [*PROBLEM, "configuration", "tune", "trace", "pipeline", "sync", "progress", "earlier"]


def _check(arguments: Namespace, words: list[str]) -> None:
    unwanted = [key for key in FT_ONLY if key != "threads"]
    for key in unwanted + PLACEMENT_KEYS * has_launcher(words):
        if getattr(arguments, key):
            reason = "is for the FT programs" if key in unwanted else "needs to form the launcher"
            raise UserError(
                f"--{key.replace('_', '-')} {reason}; leave it out with this --application"
            )
    if len(arguments.ranks or []) > 1:
        raise UserError("--application takes one count of --ranks")
    for kind, known in (("transport", TRANSPORTS), ("algorithm", ALGORITHMS)):
        for word in {word.lower() for word in getattr(arguments, kind) or []} - {*known}:
            raise UserError(unknown(f"{kind} for the drop-in", word, known))
    if not (arguments.out or arguments.dry_run):
        raise UserError("give --out DIR, for the launches and the verdict")
    if arguments.turns == "on":
        raise UserError("--turns on is for the FT programs; leave it out with this --application")
    stored = files.load([arguments.out]) if arguments.out and arguments.out.is_dir() else []
    if any(record.benchmark != "application" for record in stored):
        raise UserError(f"{arguments.out} holds records of FT, with their verdict; choose another")


def _campaign(arguments: Namespace, words: list[str], transports: list[str]) -> Campaign:
    """Of a tiny FT run on each transport, placed as the program will be."""
    sweep: Table = {"transport": transports, "class": "S", "algorithm": "slabs", "launches": 1}
    sweep |= given(arguments, PLACEMENT_KEYS) | timeouts(arguments)
    variables = os.environ | dict(word.split("=", 1) for word in words if "=" in word)
    threads = arguments.threads or variables.get("OMP_NUM_THREADS", "").split(",")[0]
    sweep |= {"threads": threads} if threads else {}
    built = programs_on_its_mpi(arguments.bin)
    return build_campaign(sweep, built, arguments.out or Path("out"), Path())


def _application(arguments: Namespace, words: list[str], transports: list[str]) -> Application:
    """All variants get the settings that the one-sided transport needs, which suit FFTW too."""
    campaign = _campaign(arguments, words, transports)
    run = max(campaign.runs, key=lambda one: one.program.transport == "rma")
    settings = unless_set(defaults(run))
    is_launched_by_us = not (arguments.dry_run or has_launcher(words))
    if is_launched_by_us:
        namespaces.require_for(run)
    if is_launched_by_us and run.program == run.program.ft:  # and not a stand-in
        trial = try_out(trial_run(run), run.program, campaign.trial_seconds(run))
        if trial.launch.problem and transports == TRANSPORTS:
            warn(f"rma is left out: {trial.launch.problem}")
            transports.remove("rma")
            return _application(arguments, words, transports)
        settings = trial.settings
    run = replace(run, benchmark="application")
    return Application(words, run, settings, campaign.folder, campaign.timeout)


def _setup(application: Application, variants: list[str]) -> str:
    """A digest of what launches must have in common, to be pooled."""
    digest = hashlib.sha256(json.dumps([application.run.id, *setup_of(application.run)]).encode())
    digest.update(json.dumps([*application.words, *map(application.options_of, variants)]).encode())
    program = Path(shutil.which(program_in(application.words)) or os.devnull)
    for path in (*drop_in_files(application.run.program), program):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _stored(path: Path, setup: str, variants: list[str]) -> tuple[list[Json], list[str]]:
    """The launches so far, and the variants that have not been left out."""
    outputs.check_replaceable(path, KIND)
    if not (path.exists() and path.stat().st_size):
        return [], variants
    try:
        stored = json.loads(read_text(path))
        fields = ("date", *LAUNCH_FIELDS)
        launches = [{name: one[name] for name in fields} for one in stored["launches"]]
        its_setup, kept = stored["setup"], [name for name in variants if name in stored["variants"]]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}); choose another --out") from error
    if its_setup != setup:
        raise UserError(
            f"{path} is of another command, build, placement or setting; choose another --out"
        )
    return launches, kept


def _records_in(folder: Path) -> list[ApplicationRecord]:
    return [one for one in files.load([folder]) if isinstance(one, ApplicationRecord)]


@dataclass
class _Launches:
    """A variant that serves no plan is launched only once."""

    application: Application
    variants: list[str]
    served: dict[str, bool] = field(default_factory=dict)

    def measure(self, run: Run, _: Trial | None) -> Json | None:
        variant = run.option("variant")
        if variant not in (FFTW, DEFAULTS) and self.served.get(variant) is False:
            return None
        fields = self.application.launch(variant)
        self.served[variant] = bool(fields["served"])
        if len(self.served) == len(self.variants) and not any(self.served.values()):
            raise UserError(clean(f"the drop-in serves no plan: {'; '.join(fields['reasons'])}"))
        return fields


def _compare(arguments: Namespace, application: Application, asked: list[str], title: str) -> None:
    folder, seed, setup = application.folder, arguments.seed or 1, _setup(application, asked)
    earlier, variants = _stored(folder / FILE, setup, asked)
    head = {"application": title, "setup": setup, "variants": variants}
    launches = _Launches(application, variants)
    own = {
        name: replace(application.run, options=(*application.run.options, ("variant", name)))
        for name in variants
    }
    rounds = arguments.launches or int(arguments.quick and not arguments.budget)
    later = interleave([(run, rounds) for run in own.values()], seed)[len(own) :]
    runs = [*own.values(), *later]  # FFTW comes first, so that it gets the blame for its own faults
    campaign = Campaign(runs, application.run.program, folder, application.timeout)
    with conducting(replace(campaign, measure=launches.measure)) as conductor:
        if not conductor.store.records:  # release 0.4 kept its launches in that file alone
            for one in (one for one in earlier if one["variant"] in own):
                run = replace(own[one["variant"]], launch=one["round"])
                conductor.record(run, one | {"environment": {"date": one["date"]}})
            conductor.store = Store(folder)
        try:
            if rounds:
                conductor.carry_out_rest()
            else:
                budget = arguments.budget or DEFAULT_BUDGET
                inquire(
                    runs, conductor, time.monotonic, budget, not arguments.budget, seed, QUESTIONS
                )
        finally:
            if records := _records_in(folder):
                save_launches(application, head, records)


def compare_application(arguments: Namespace) -> int:
    words = words_of(arguments.application)
    _check(arguments, words)
    asked = [word.lower() for word in arguments.transport or TRANSPORTS]
    transports = [name for name in TRANSPORTS if name in asked]
    application = _application(arguments, words, transports)
    algorithms = dict.fromkeys(word.lower() for word in arguments.algorithm or ALGORITHMS[:2])
    variants = [FFTW, DEFAULTS, *(f"{t} {a}" for t in transports for a in algorithms)]
    if arguments.dry_run:
        print(*(application.command(name, application.folder) for name in variants), sep="\n")
        return 0
    where = "" if has_launcher(words) else f", on {application.run.placement}"
    title, folder = f"{shlex.join(words)}{where}", application.folder
    outputs.check_replaceable(folder / "verdict.json", "verdict")
    _compare(arguments, application, variants, title)
    troubles = failure_lines(list(files.failures([folder])), [])
    report_application(application, title, _records_in(folder), troubles)
    return 0
