"""Launches the library and its peers on one shape."""

import hashlib
import importlib.util
import json
import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from ftbench.commands.application.program import drop_in_files, preload_beside
from ftbench.commands.library.cases import DROP_IN, OURS, Case, is_peer
from ftbench.commands.library.shapes import CUBES, Shape
from ftbench.errors import RUNTIME, UserError
from ftbench.launching.launchers import command_for
from ftbench.launching.runs import Run
from ftbench.launching.trial import Trial
from ftbench.processes.process import Command, execute
from ftbench.records.types import Json, Timing

ON_MPI, ON_THREADS = ("fftw-mpi", "heffte"), ("mkl", "ducc")
LARGEST_ERROR = 1e-12
REFUSAL = "ftbench: error: "


def _arguments(shape: Shape) -> dict[str, str]:
    """Of librarybench."""
    own = {name: str(value) for name, value in vars(shape).items() if name != "family"}
    return own | {"grid": "x".join(map(str, shape.grid))}


@dataclass(frozen=True)
class Race:
    run: Run  # of ft-mpi, for its placement
    layout: str
    peers: list[str]
    options: list[str]  # of the library, as NAME=VALUE
    rounds: int
    timeout: float
    has_drop_in: bool
    shapes: dict[str, Shape] = field(default_factory=dict)  # by their runs' ids

    def _surroundings(self) -> str:
        """A digest of what is raced beside the program, so that no change is resumed over."""
        files = drop_in_files(self.run.program) * self.has_drop_in
        ducc = importlib.util.find_spec("ducc0")
        found = [os.environ.get("MKLROOT", sys.prefix), ducc and ducc.origin]
        return hashlib.sha256(
            b"".join([repr(found).encode(), *map(Path.read_bytes, files)])
        ).hexdigest()[:8]

    def enter(self, shape: Shape) -> Run:
        path = self.run.program.path.with_name("librarybench")
        if not path.exists():
            raise UserError(f"{path} is not built; run make", RUNTIME)
        asked = json.dumps(
            [self.layout, self.peers, self.options, self.rounds, self._surroundings()]
        )
        digest = hashlib.sha256(asked.encode()).hexdigest()[:8]
        options = (*_arguments(shape).items(), ("family", shape.family), ("race", digest))
        program = replace(self.run.program, path=path)
        run = replace(self.run, program=program, benchmark="library", options=options)
        if shape.threads > 1:
            nodes = len(run.placement.blocks)
            one_a_node = replace(run.placement, ranks=nodes, ranks_per_node=1, uneven=())
            run = replace(run, placement=one_a_node)
        self.shapes[run.id] = shape
        return run

    def _commands(self, run: Run, shape: Shape) -> list[Command]:
        names = [",".join([OURS, *self.options]), *(p for p in self.peers if p in ON_MPI)]
        names += [DROP_IN] * self.has_drop_in
        words = [word for name, value in _arguments(shape).items() for word in (f"--{name}", value)]
        words += ["--layout", self.layout, "--rounds", str(self.rounds)]
        words += ["--contenders", " ".join(names)]
        preload = {"LD_PRELOAD": preload_beside(run.program)} if self.has_drop_in else {}
        commands = [command_for(run, words, None, preload)]
        if shape.family == CUBES and run.placement.is_local and self.layout != "bricks":
            module = [sys.executable, "-m", "ftbench.commands.library.threaded_peers"]
            found = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
            sizes = [str(shape.grid[0]), shape.type, str(run.placement.ranks), str(self.rounds)]
            commands += [
                Command([*module, p, *sizes], found) for p in self.peers if p in ON_THREADS
            ]
        return commands

    def measure(self, run: Run, _: Trial | None) -> Json:
        shape, timings = self.shapes[run.id], []
        for command in self._commands(run, shape):
            outcome = execute(command, self.timeout)
            if outcome.status != 0:
                said = [line for line in outcome.errors.splitlines() if line.strip("- ")]
                refusals = [line.removeprefix(REFUSAL) for line in said if line.startswith(REFUSAL)]
                if outcome.status == 2 and refusals:
                    raise UserError(refusals[0])
                cause = "timed out" if outcome.status is None else " ".join(said[:2])
                raise UserError(f"{command} failed: {cause}", RUNTIME)
            lines = (line for line in outcome.output.splitlines() if line.startswith('{"library"'))
            timings += [Timing(**json.loads(line)) for line in lines]
        right = verified(Case(shape, timings)).timings
        return {
            "verification": "passed",
            **shape.fields,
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
        problem = f"{name} is wrong at {case.shape}, by {timing.error}"
        if not is_peer(timing):
            raise UserError(problem, 1)
        print(f"ftbench: note: {problem}, and is left out", file=sys.stderr)
    return replace(case, timings=right)
