"""Launches the library and its peers on one size."""

import json
import os
import random
import sys
from dataclasses import dataclass, replace

from ftbench.commands.application.program import preload_beside
from ftbench.commands.library.cases import DROP_IN, OURS, Case, Timing
from ftbench.errors import RUNTIME, UserError
from ftbench.launching.launchers import command_for
from ftbench.launching.runs import Run
from ftbench.processes.process import Command, execute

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

    def _commands(self, length: int, kind: str) -> list[Command]:
        path = self.run.program.path.with_name("librarybench")
        if not path.exists():
            raise UserError(f"{path} is not built; run make", RUNTIME)
        names = [",".join([OURS, *self.options]), *(p for p in self.peers if p in ON_MPI)]
        names += [DROP_IN] * self.has_drop_in
        words = ["--grid", "x".join([str(length)] * 3), "--type", kind, "--layout", self.layout]
        words += ["--rounds", str(self.rounds), "--contenders", " ".join(names)]
        run = replace(self.run, program=replace(self.run.program, path=path))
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

    def measure(self, length: int, kind: str) -> Case:
        timings = []
        for command in self._commands(length, kind):
            outcome = execute(command, self.timeout)
            if outcome.status != 0:
                said = [line for line in outcome.errors.splitlines() if line.strip("- ")]
                cause = "timed out" if outcome.status is None else " ".join(said[:2])
                raise UserError(f"{command} failed: {cause}", 2 if outcome.status == 2 else RUNTIME)
            lines = (line for line in outcome.output.splitlines() if line.startswith('{"library"'))
            timings += [Timing(**json.loads(line)) for line in lines]
        return verified(Case(length, kind, timings))


def verified(case: Case) -> Case:
    """Without the peers' ways that computed wrongly. A wrong result of ours is an error."""
    right = []
    for timing in case.timings:
        if timing.error is not None and timing.error < LARGEST_ERROR:
            right.append(timing)
            continue
        name = ", ".join(filter(None, [timing.library, timing.setting]))
        problem = f"{name} is wrong at {case.length}^3 {case.type}, by {timing.error}"
        if not timing.is_peer:
            raise UserError(problem, 1)
        print(f"ftbench: note: {problem}, and is left out", file=sys.stderr)
    return replace(case, timings=right)
