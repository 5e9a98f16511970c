"""Launches the library and its peers on one size."""

import hashlib
import importlib.util
import json
import os
import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from ftbench.commands.application.program import drop_in_files, preload_beside
from ftbench.commands.library.cases import DROP_IN, OURS, Case, is_peer
from ftbench.errors import RUNTIME, UserError
from ftbench.launching.launchers import command_for
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial
from ftbench.processes.process import Command, execute
from ftbench.records.types import Json, Timing

ON_MPI, ON_THREADS = ("fftw-mpi", "heffte"), ("mkl", "ducc")
LARGEST_ERROR = 1e-12


def sampled_lengths(count: int, seed: int) -> list[int]:
    """Of those from 32 to 512 that have no prime factor over 7."""
    smooth = [n for n in range(32, 513) if 210**9 % n == 0]
    return sorted(random.Random(seed).sample(smooth, min(count, len(smooth))))


@dataclass(frozen=True)
class Race:
    run: Run  # of ft-mpi, for its placement
    layout: str
    peers: list[str]
    options: list[str]  # of the library, as NAME=VALUE
    rounds: int
    timeout: float
    has_drop_in: bool

    def _surroundings(self) -> str:
        """A digest of what is raced beside the program, so that no change is resumed over."""
        files = drop_in_files(self.run.program) * self.has_drop_in
        ducc = importlib.util.find_spec("ducc0")
        found = [os.environ.get("MKLROOT", sys.prefix), ducc and ducc.origin]
        return hashlib.sha256(
            b"".join([repr(found).encode(), *map(Path.read_bytes, files)])
        ).hexdigest()[:8]

    def run_of(self, length: int, kind: str) -> Run:
        path = self.run.program.path.with_name("librarybench")
        if not path.exists():
            raise UserError(f"{path} is not built; run make", RUNTIME)
        asked = json.dumps(
            [self.layout, self.peers, self.options, self.rounds, self._surroundings()]
        )
        digest = hashlib.sha256(asked.encode()).hexdigest()[:8]
        options = ("length", str(length)), ("type", kind), ("race", digest)
        program = replace(self.run.program, path=path)
        return replace(self.run, program=program, benchmark="library", options=options)

    def _commands(self, run: Run, length: int, kind: str) -> list[Command]:
        names = [",".join([OURS, *self.options]), *(p for p in self.peers if p in ON_MPI)]
        names += [DROP_IN] * self.has_drop_in
        words = ["--grid", "x".join([str(length)] * 3), "--type", kind, "--layout", self.layout]
        words += ["--rounds", str(self.rounds), "--contenders", " ".join(names)]
        preload = {"LD_PRELOAD": preload_beside(run.program)} if self.has_drop_in else {}
        commands = [command_for(run, words, None, preload)]
        if run.placement.is_local and self.layout != "bricks":
            module = [sys.executable, "-m", "ftbench.commands.library.threaded_peers"]
            found = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
            sizes = [str(length), kind, str(run.placement.ranks), str(self.rounds)]
            commands += [
                Command([*module, p, *sizes], found) for p in self.peers if p in ON_THREADS
            ]
        return commands

    def measure(self, run: Run, _: Trial | None) -> Json:
        length, kind, timings = int(run.option("length")), run.option("type"), []
        for command in self._commands(run, length, kind):
            outcome = execute(command, self.timeout)
            if outcome.status != 0:
                said = [line for line in outcome.errors.splitlines() if line.strip("- ")]
                cause = "timed out" if outcome.status is None else " ".join(said[:2])
                raise UserError(f"{command} failed: {cause}", 2 if outcome.status == 2 else RUNTIME)
            lines = (line for line in outcome.output.splitlines() if line.startswith('{"library"'))
            timings += [Timing(**json.loads(line)) for line in lines]
        right = verified(Case(length, kind, timings)).timings
        return {
            "verification": "passed",
            "length": length,
            "type": kind,
            "timings": [one._asdict() for one in right],
        }


def verified(case: Case) -> Case:
    """Without the peers' ways that computed wrongly. A wrong result of ours is an error."""
    right = []
    for timing in case.timings:
        if timing.error is not None and timing.error < LARGEST_ERROR:
            right.append(timing)
            continue
        name = ", ".join(filter(None, [timing.library, timing.setting]))
        problem = f"{name} is wrong at {case.length}^3 {case.type}, by {timing.error}"
        if not is_peer(timing):
            raise UserError(problem, 1)
        print(f"ftbench: note: {problem}, and is left out", file=sys.stderr)
    return replace(case, timings=right)
