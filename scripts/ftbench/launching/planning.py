"""Turns runs into commands. The programs themselves check the options and size the heaps."""

import functools
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ftbench.errors import RUNTIME, UserError
from ftbench.launching.launchers import command_for
from ftbench.launching.namespaces import enclosed
from ftbench.launching.runs import Placement, Run
from ftbench.launching.settings import Settings
from ftbench.launching.setups import setup_of
from ftbench.processes.process import Command, execute
from ftbench.records.reading import parse, read_plan
from ftbench.records.scanning import objects_in
from ftbench.records.types import FtPlan
from ftbench.site import link
from ftbench.site.programs import Program
from ftbench.wording import is_one_line

HEAP_RESERVE_MB = 50
CLASH = "; keep one"  # ends the programs' refusal of options that do not go together
_plans: dict[tuple[Program, tuple[str, ...]], FtPlan | UserError] = {}


@functools.cache
def ask(program: Program, *arguments: str) -> str:
    """Puts a question such as --plan to a program. Only UPC's need a launcher for that."""
    command = Command([str(program.path), *arguments])
    if program.transport == "upc":
        command = command_for(Run(program, "ft", Placement(1)), list(arguments), None, {})
    outcome = execute(command, timeout=60)
    if outcome.status != 0:
        message = outcome.errors.strip().removeprefix("ftbench: error: ") or f"{command} failed"
        raise UserError(message, 2 if outcome.status == 2 else RUNTIME)
    return outcome.output


def _question(ranks: int, arguments: Iterable[str]) -> tuple[str, ...]:
    words = (word for word in arguments if word != "--trace")
    return *words, "--plan", "--ranks", str(ranks), "--json", "-"


def _plans_in(text: str, origin: str) -> list[FtPlan]:
    return [record for record in parse(text, origin) if isinstance(record, FtPlan)]


def _asked_alone(planner: Program, question: tuple[str, ...]) -> FtPlan | UserError:
    try:
        found = _plans_in(ask(planner, *question), planner.path.name)
    except UserError as error:
        return error
    return (
        found[0]
        if found
        else UserError(f"{planner.path} gave no plan; is it one of ftbench's?", RUNTIME)
    )


def plan(planner: Program, ranks: int, *arguments: str) -> FtPlan:
    key = planner, _question(ranks, arguments)
    found = _plans.get(key) or _plans.setdefault(key, _asked_alone(*key))
    if isinstance(found, UserError):
        raise UserError(str(found), found.status)
    return found


def plan_together(runs: Iterable[Run], planner: Program) -> None:
    """Starting a program costs more than a plan."""
    questions = {_question(run.placement.ranks, run.arguments) for run in runs}
    new = [q for q in questions if (planner, q) not in _plans and is_one_line("".join(q))]
    if len(new) < 2 or planner.transport == "upc":
        return
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(*("\t".join(question) for question in new), sep="\n", file=file, flush=True)
        outcome = execute(Command([str(planner.path), "--plans", file.name]), timeout=600)
    for question, (_, data) in zip(new, objects_in(outcome.output), strict=False):
        if data:
            refusal = data.get("refused")
            _plans[planner, question] = UserError(refusal) if refusal else read_plan(data)


def why_impossible(run: Run, planner: Program) -> str:
    """If the programs refuse its options together, though each may be right. Other faults raise."""
    try:
        plan_of(run, planner)
    except UserError as error:
        if not str(error).endswith(CLASH):
            raise
        return str(error).removesuffix(CLASH)
    if run.option("algorithm") == "partitioned" and not plan(run.program, 1).has_partitioned:
        return f"{run.program.title} has no partitioned messages"
    return ""


def plan_of(run: Run, planner: Program) -> FtPlan:
    return plan(planner, run.placement.ranks, *run.arguments)


def heap_mb(run: Run, planner: Program) -> int | None:
    """`planner` is any transport's FT program, since all of them plan alike."""
    if run.is_foreign:
        return None
    if run.benchmark == "ft":
        segment = plan_of(run, planner).segment_bytes
    else:
        question = [*run.arguments, "--segment-for", str(run.placement.ranks)]
        segment = int(ask(planner.microbenchmarks or run.program, *question).split()[-1])
    return -(-segment // 2**20) + HEAP_RESERVE_MB


def bare_command_of(
    run: Run, planner: Program, folder: Path | None, settings: Settings, seat: str = ""
) -> Command:
    """Without its link or cluster. Wisdom and traces go into `folder`."""
    arguments = [] if run.is_foreign else [*run.arguments, "--bind", "on", "--json", "-"]
    if run.benchmark == "ft" and folder:
        if "--trace" in arguments:  # the sweep says only whether, and each run gets its own file
            name = "-".join(["trace", run.id, *setup_of(run)])
            arguments.insert(arguments.index("--trace") + 1, f"{folder.absolute() / name}.json")
        arguments += ["--wisdom", str(folder.absolute() / "wisdom")]
        if run.program.transport == "fftw-mpi":  # its plans are many, and of no use to the others
            arguments[-1] += "-fftw-mpi"
    arguments += ["--turns", seat] * bool(seat)
    if run.on_loopback:
        if not run.placement.is_local or run.launcher in ("srun", "flux"):
            raise UserError(
                "the link is private to this machine; drop it, or the nodes, hosts and launcher, "
                "or give --cluster"
            )
        settings = link.environment_for(run.program) | settings
    return command_for(run, arguments, heap_mb(run, planner), settings)


def command_of(run: Run, planner: Program, folder: Path | None, settings: Settings) -> Command:
    return enclosed(bare_command_of(run, planner, folder, settings), run)
