"""A ReFrame check: a comparison runs, every transport in it verifies, and its verdict is settled.

    reframe -c examples/acceptance.py -r -S problem=C -S num_tasks=64 -S num_tasks_per_node=32

It needs ftbench on the PATH. The ratios are performance figures, for a site's own references.
"""

import json
import shlex
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
import reframe.utility.typecheck as types
from reframe.core.backends import getlauncher
from reframe.core.builtins import run_before, sanity_function, variable

QUESTIONS = ("one_sided", "overlap")


@rfm.simple_test
class Ftbench(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]  # noqa: RUF012
    executable = "ftbench"
    sourcesdir = None
    num_tasks = 2
    problem = variable(str, value="A")
    budget = variable(str, value="10min")
    transports = variable(str, value="all")
    require_settled = variable(types.Bool, value=True)

    @run_before("run")
    def compare(self) -> None:
        # The tool starts the ranks itself, on the nodes of the job.
        self.job.launcher = getlauncher("local")()
        words = ["compare", "--class", self.problem, "--ranks", self.num_tasks, "--no-micro"]
        words += ["--budget", self.budget, "--transport", self.transports, "--out", "results"]
        self.executable_opts = [shlex.quote(str(word)) for word in words]
        self.perf_variables = {
            name: sn.make_performance_function(
                lambda test, name=name: test.answers()[name]["ratio"], "x"
            )
            for name in QUESTIONS
        }

    def answers(self) -> dict[str, Any]:
        verdict = Path(self.stagedir, "results", "verdict.json")
        return {answer["question"]: answer for answer in json.loads(verdict.read_text())}

    @sanity_function
    def has_a_verdict(self) -> Any:
        sn.evaluate(sn.assert_eq(self.job.exitcode, 0, "a run failed, or a transport was left out"))
        answers = self.answers()
        for name in QUESTIONS:
            sn.evaluate(sn.assert_in(name, answers, f"no answer to {name}"))
            is_open = self.require_settled and answers[name]["outcome"] == "undecided"
            sn.evaluate(sn.assert_false(is_open, f"{name} is undecided; raise the budget"))
        return True
