"""Launches a user's own program, with the drop-in for FFTW-MPI preloaded."""

import itertools
import json
import os
import re
import shlex
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ftbench import folders, outputs
from ftbench.errors import RUNTIME, UserError
from ftbench.launching.planning import command_of
from ftbench.launching.runs import Run
from ftbench.launching.settings import DEVICE_LISTS, Settings
from ftbench.processes.process import Command, Outcome, execute, inherited_variables
from ftbench.records.types import DEFAULTS, FFTW, Json
from ftbench.site import programs
from ftbench.site.libraries import launcher_of
from ftbench.site.programs import Program
from ftbench.wording import clean, counted

DROP_IN, TRANSPORTS = "libftbench-fftw3-mpi", ["mpi", "rma"]
LAUNCHERS = re.compile(r"(mpirun|mpiexec)(\.\w+)?|srun|aprun")
WORD_AS_TYPED = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\S)+""", re.DOTALL)
SHELL_SYNTAX = re.compile(r"\d?[<>].*|[|;&]|\|\||&&")
RANK_COUNT = re.compile(r"(?:^| )(?:--?np?|--ntasks)[ =]?(\d+)(?= |$)")
# What each node, or its scheduler, sets for itself. Open MPI passes its own on.
NOT_FOR_OTHER_NODES = re.compile(
    r"(_|HOST|HOSTNAME|PWD|OLDPWD|SHLVL|TMPDIR|DISPLAY|OMPI_\w*|(SSH|XDG|SLURM|PBS|LSB|SGE|PE)_\w*)"
)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
SHOWN_LINES = 12


def _not_built() -> UserError:
    remedy = folders.why_not_built() or "run 'make drop-in'"
    return UserError(f"the drop-in for FFTW-MPI is not built; {remedy}", RUNTIME)


def drop_in_files(program: Program) -> list[Path]:
    """Of that build: the back ends, and then what is preloaded."""
    return sorted(program.path.parent.parent.glob(f"lib/{DROP_IN}*.so*"))


def programs_on_its_mpi(folder: Path | None) -> list[Program]:
    """The FT programs of the drop-in's build. Where one is missing, a back end stands in for it,
    which shows the MPI as well, but cannot be run."""
    built = programs.find(folder)
    if not (folder := folder or (built[0].path.parent if built else None)):
        library = folders.installed("lib", f"{DROP_IN}.so")
    else:
        library = folder.absolute().parent / "lib" / f"{DROP_IN}.so"
    if not (library and (files := drop_in_files(Program("mpi", "default", library)))):
        raise _not_built()
    by_name = {program.name: program for program in built}
    return [by_name.get(name, Program(name, "default", files[0])) for name in TRANSPORTS]


def preload_beside(program: Program) -> str:
    """The value of LD_PRELOAD that puts that build's drop-in first."""
    library = next(program.path.parent.parent.glob(f"lib/{DROP_IN}.so.*"), None)
    if not library:
        raise _not_built()
    if re.search(r"[\s:]", str(library)):
        raise UserError(f"LD_PRELOAD cannot name '{library}'; move it to a path without ' ' or ':'")
    return ":".join(filter(None, [str(library), os.environ.get("LD_PRELOAD")]))


def words_of(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UserError(f"--application cannot be split into words: {error}") from error
    if syntax := next(filter(SHELL_SYNTAX.fullmatch, WORD_AS_TYPED.findall(text)), None):
        raise UserError(f"no shell reads --application, so '{syntax}' needs sh -c '…' around it")
    if not (program := program_in(words)):
        raise UserError("--application takes a program and its arguments, as in './solver input'")
    if not shutil.which(program):
        here = f"; write ./{program}" * bool(shutil.which(f"./{program}"))
        raise UserError(f"--application names '{program}', which is no program that can run{here}")
    return words


def program_in(words: list[str]) -> str:
    return next((word for word in words if not ASSIGNMENT.match(word)), "")


def has_launcher(words: list[str]) -> bool:
    return bool(LAUNCHERS.fullmatch(Path(program_in(words)).name))


def _ranks_asked_of_launcher(words: list[str]) -> int | None:
    """None if they are left to the launcher, or several programs share them."""
    after = words[words.index(program_in(words)) + 1 :]
    flags = " ".join(itertools.takewhile(lambda word: not shutil.which(word), after))
    count = RANK_COUNT.search(flags)
    return int(count[1]) if count and ":" not in words else None


@dataclass(frozen=True)
class Application:
    words: list[str]
    run: Run  # of an FT program on the same MPI, for its placement and launcher
    settings: Settings
    folder: Path
    timeout: float

    def options_of(self, variant: str) -> str:
        """The user's own options hold for every variant, unless that sets them."""
        if variant == FFTW:
            return "transport=fftw"
        words = os.environ.get("FTBENCH_OPTIONS", "").split()
        if variant != DEFAULTS:
            transport, algorithm = variant.split()
            words += [f"transport={transport}", f"algorithm={algorithm}"]
        # Stores would bypass both the transport and the shaped link.
        return " ".join(words + ["direct=off"] * (variant != DEFAULTS or self.run.on_loopback))

    def command(self, variant: str, times: Path) -> Command:
        variables = {
            "LD_PRELOAD": preload_beside(self.run.program),
            "FTBENCH_OPTIONS": self.options_of(variant),
            "FTBENCH_TIMES": str(times.absolute()),
            "FTBENCH_VERBOSE": "1",
        }
        start = ["env", *map("=".join, variables.items())]
        if has_launcher(self.words):
            return Command([*start, *self._passing_on(list(variables))], self.settings)
        command = command_of(self.run, self.run.program, None, self.settings)
        if (program := str(self.run.program.path)) not in command.words:
            raise UserError("with --application, a launcher's {program} must be a word of its own")
        place = command.words.index(program)
        command.words[place : place + 1] = [*start, *self.words]
        launcher = launcher_of(self.run.program)
        is_ours = self.run.launcher == "native" and launcher.path in command.words[:place]
        if is_ours and launcher.family == "open-mpi" and not self.run.placement.is_local:
            command.words[place:place] = _users_variables_for_open_mpi(command.words[:place])
        return command

    def _passing_on(self, names: list[str]) -> list[str]:
        """Of the launchers, only Open MPI's keeps variables from other nodes."""
        after = self.words.index(launcher := program_in(self.words)) + 1
        is_open = launcher_of(self.run.program).family == "open-mpi"
        needed = names * (is_open and Path(launcher).name.startswith("mpi"))
        flags = [word for name in needed for word in ("-x", name)]
        return [*self.words[:after], *flags, *self.words[after:]]

    def output_file(self, variant: str) -> Path:
        return self.folder / "output" / f"{variant.lower().replace(' ', '-')}.txt"

    def _failure(self, variant: str, outcome: Outcome) -> UserError:
        how = f"failed with status {outcome.status}"
        if outcome.status is None:
            how = f"had not ended after {self.timeout:.0f} s, which --timeout sets,"
        lines = [line for line in outcome.errors.splitlines() if line.strip("- ")]
        lines = [line for line in lines if not line.startswith(("ftbench: served", "ftbench: pas"))]
        where = "on FFTW itself" if variant == FFTW else f"on the drop-in ({variant})"
        if "recursive calls" in outcome.errors:
            lines = ["The tool adds the launcher, so your script must not start one of its own."]
        said = "".join(f"\n    {line}" for line in lines[:SHOWN_LINES])
        return UserError(
            f"the program {how} {where}; its output is in {self.output_file(variant)}{said}",
            RUNTIME,
        )

    def _check_ranks(self, variant: str, files: list[dict[str, int]]) -> None:
        """Under another MPI's launcher, each process takes itself for a whole job."""
        asked: int | None = self.run.placement.ranks
        if has_launcher(self.words):
            asked = _ranks_asked_of_launcher(self.words)
        sizes = {totals["ranks"] for totals in files}
        if asked and (wrong := sizes - {asked}):
            raise UserError(
                f"the program ran on {counted(min(wrong), 'rank')}, not {asked}; is the launcher "
                f"that of its MPI? Its output is in {self.output_file(variant)}",
                RUNTIME,
            )

    def launch(self, variant: str) -> Json:
        """Returns its record's own fields."""
        with tempfile.TemporaryDirectory(prefix=".times-", dir=self.folder) as times:
            command = self.command(variant, Path(times))
            outcome = execute(command, self.timeout)
            text = f"# ftbench ran: {command}\n{outcome.output}{outcome.errors}"
            outputs.write(self.output_file(variant), "program's output", text)
            if refusal := re.search(r"^ftbench: (nothing is served: .*)", outcome.errors, re.M):
                raise UserError(clean(refusal[1]), RUNTIME)
            if outcome.status != 0:
                raise self._failure(variant, outcome)
            texts = filter(None, map(Path.read_text, Path(times).iterdir()))
            files = [json.loads(text) for text in texts]
        self._check_ranks(variant, files)
        most = _largest_totals(files)
        if complaint := re.search(r"^ftbench: error: (.*)\. FFTW does", outcome.errors, re.M):
            if variant == DEFAULTS:
                raise UserError(complaint[1])
        elif files and not most["transforms"]:
            raise UserError(
                "the program made MPI plans, but ran none where the drop-in could see it; a call "
                "through a handle of FFTW's library, as from ctypes, goes straight to FFTW"
            )
        elif not files:
            raise UserError(
                "the program ran no MPI plan of a shared FFTW, in double or single precision, or "
                "its ranks did not end by exit(), or cannot write into --out; its output is in "
                f"{self.output_file(variant)}"
            )
        reasons = re.findall(r"^ftbench: passed to FFTW: (.*)", outcome.errors, re.M)
        return {
            "verification": "none",
            "variant": variant,
            "seconds": outcome.seconds,
            "transform_seconds": most["transform_nanoseconds"] / 1e9,
            "plan_seconds": most["plan_nanoseconds"] / 1e9,
            "served": most["served"],
            "passed": most["passed"],
            "reasons": list(dict.fromkeys(reasons))[:3],
        }


def _users_variables_for_open_mpi(flags: list[str]) -> list[str]:
    """The other launchers give every node the user's environment by themselves."""
    names = filter(str.isidentifier, sorted(inherited_variables().keys() - {*flags, *DEVICE_LISTS}))
    wanted = itertools.filterfalse(NOT_FOR_OTHER_NODES.fullmatch, names)
    return [word for name in wanted for word in ("-x", name)]


def _largest_totals(files: list[dict[str, int]]) -> Counter[str]:
    """A command may run several programs, one after another."""
    by_rank: dict[int, Counter[str]] = {}
    for totals in files:
        by_rank.setdefault(totals["rank"], Counter()).update(totals)
    most: Counter[str] = Counter()
    for totals in by_rank.values():
        most |= totals
    return most
