"""compare --application: what would the user's own FFTW-MPI program gain?"""

import hashlib
import json
import math
import os
import random
import shlex
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.campaign import Campaign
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
from ftbench.commands.application.questions import DEFAULTS, FFTW, Launch, findings
from ftbench.commands.application.result import report_application
from ftbench.commands.compare.variants import PROBLEM
from ftbench.commands.options import Table, given, timeouts
from ftbench.errors import UserError, unknown, warn
from ftbench.launching import namespaces
from ftbench.launching.settings import defaults, unless_set
from ftbench.launching.setups import setup_of
from ftbench.launching.trial import trial_run, try_out
from ftbench.records.files import RECORDS
from ftbench.statistics.intervals import UNDECIDED
from ftbench.textfiles import read_text
from ftbench.wording import clean, counted

FILE, KIND = "application.json", "comparison of an application"
ALGORITHMS = ["exchange", "slabs", "pencils", "chunks", "partitioned"]
DEFAULT_BUDGET = 600
FT_ONLY = [*PROBLEM, "configuration", "tune", "trace", "pipeline", "sync", "progress", "earlier"]


@dataclass
class Rounds:
    """Each has every variant once, FFTW first in the first, and otherwise in a shuffled order."""

    variants: list[str]
    launches: list[Launch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def pending(self, number: int, seed: int) -> list[str]:
        done = {launch.variant for launch in self.launches if launch.round == number}
        order = random.Random(f"{seed} {number}").sample(self.variants, len(self.variants))
        return [name for name in (order if number else self.variants) if name not in done]

    def admit(self, launch: Launch, reasons: list[str]) -> None:
        if launch.variant not in (FFTW, DEFAULTS) and not launch.served:
            self.variants.remove(launch.variant)
            self.launches = [one for one in self.launches if one.variant != launch.variant]
            self.notes.append(clean(f"{launch.variant} is left out: {'; '.join(reasons[:1])}"))
            if len(self.variants) == 2 and not any(one.served for one in self.launches):
                raise UserError(clean(f"the drop-in serves no plan: {'; '.join(reasons[:3])}"))
            return
        self.launches.append(launch)
        if launch.variant == DEFAULTS and not launch.round:
            self.notes += [
                clean(f"With its defaults, the drop-in leaves to FFTW {reason}.")
                for reason in reasons[:3]
            ]


def run_rounds(
    rounds: Rounds, launch: Callable[[str, int], None], most: float, budget: float, seed: int
) -> None:
    """With a budget, it stops once all is settled, or before a round that would not fit."""
    start, number, launched = time.monotonic(), 0, 0
    while number < most:
        if pending := rounds.pending(number, seed):
            spent = time.monotonic() - start
            is_whole = len(pending) == len(rounds.variants)
            found = findings(rounds.launches)
            is_settled = found and all(one.outcome != UNDECIDED for one in found)
            is_late = launched and spent * (1 + len(pending) / launched) > budget
            if budget < math.inf and is_whole and (is_settled or is_late):
                return
            for variant in pending:
                launch(variant, number)
            launched += len(pending)
        number += 1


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
    if arguments.out and (arguments.out / RECORDS).exists():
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
    return Application(
        words, replace(run, benchmark="nas"), settings, campaign.folder, campaign.timeout
    )


def _setup(application: Application, variants: list[str]) -> str:
    """A digest of what launches must have in common, to be pooled."""
    digest = hashlib.sha256(json.dumps([application.run.id, *setup_of(application.run)]).encode())
    digest.update(json.dumps([*application.words, *map(application.options_of, variants)]).encode())
    program = Path(shutil.which(program_in(application.words)) or os.devnull)
    for path in (*drop_in_files(application.run.program), program):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _resume(path: Path, setup: str, variants: list[str]) -> Rounds:
    outputs.check_replaceable(path, KIND)
    if not (path.exists() and path.stat().st_size):
        return Rounds(variants)
    try:
        stored = json.loads(read_text(path))
        launches = [Launch(**one) for one in stored["launches"]]
        rounds, its_setup = Rounds(stored["variants"], launches, stored["notes"]), stored["setup"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}); choose another --out") from error
    if its_setup != setup:
        raise UserError(
            f"{path} is of another command, build, placement or setting; choose another --out"
        )
    count = counted(len(launches), "launch")
    print(f"Resuming: {path} has {count}; another --out starts anew", file=sys.stderr)
    return rounds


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
    title, path = f"{shlex.join(words)}{where}", application.folder / FILE
    setup = _setup(application, variants)
    outputs.check_replaceable(application.folder / "verdict.json", "verdict")

    def launch(variant: str, number: int) -> None:
        print(f"[round {number + 1}] {variant}", file=sys.stderr, flush=True)
        rounds.admit(*application.launch(variant, number))
        stored = {"application": title, "setup": setup} | asdict(rounds)
        outputs.write(path, KIND, json.dumps(stored) + "\n")

    with outputs.exclusive(application.folder):
        rounds = _resume(path, setup, variants)
        most = arguments.launches or (1 if arguments.quick and not arguments.budget else math.inf)
        budget = arguments.budget or (DEFAULT_BUDGET if most == math.inf else math.inf)
        run_rounds(rounds, launch, most, budget, arguments.seed or 1)
        report_application(application, title, rounds.launches, rounds.notes)
    return 0
