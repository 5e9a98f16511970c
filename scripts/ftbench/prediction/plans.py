"""The steps of the programs' own plans, as plan-steps prints them."""

import json
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ftbench import folders
from ftbench.errors import RUNTIME, UserError
from ftbench.problems import Grid


@dataclass(frozen=True)
class Traffic:
    """The busiest rank's messages to the others, in one reshape."""

    messages: int
    bytes: float
    remote_bytes: float  # of those, to other nodes
    planes: int
    peers: int
    chunks: int  # 0 unless it leaves in chunks
    window: int  # the most messages in flight
    poll: int  # messages between two calls for progress


@dataclass(frozen=True)
class Step:
    elements: int
    levels: float  # the sum of log2(length) over its FFTs
    fused: bool
    traffic: Traffic | None = None


class Question(NamedTuple):
    grid: Grid
    rows: int
    columns: int
    algorithm: str
    planes: int | None = None  # in a chunk
    node_size: int = 1
    aggregate: bool = False

    @property
    def words(self) -> str:
        return (
            f"grid={'x'.join(map(str, self.grid))} procs={self.rows}x{self.columns} "
            f"algorithm={self.algorithm} planes={self.planes or 0} node_size={self.node_size} "
            f"aggregate={'on' if self.aggregate else 'off'}"
        )


_answers: dict[Question, list[Step]] = {}


def _step(printed: dict[str, Any]) -> Step:
    traffic = printed.pop("traffic", None)
    return Step(**printed, traffic=traffic and Traffic(**traffic))


def ask_together(questions: Iterable[Question]) -> None:
    """Starting the program costs more than a plan."""
    new = [question for question in questions if question not in _answers]
    if not new:
        return
    program = folders.installed("bin", "plan-steps") or shutil.which("plan-steps")
    if not program:
        raise UserError("plan-steps was not found; build it with make, which needs cc", RUNTIME)
    text = "".join(f"{question.words}\n" for question in new)
    result = subprocess.run([program], input=text, capture_output=True, text=True)
    if result.returncode:
        raise UserError(f"plan-steps failed: {result.stderr.strip()}", RUNTIME)
    for question, line in zip(new, result.stdout.splitlines(), strict=True):
        _answers[question] = [_step(printed) for printed in json.loads(line)]


def inverse_steps(question: Question) -> list[Step]:
    """On rank 0, which is the busiest."""
    ask_together([question])
    return _answers[question]
