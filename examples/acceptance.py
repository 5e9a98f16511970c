"""ReFrame checks. Both need ftbench on the PATH, and give figures for a site's own references.

With a baseline, nothing may be slower than in it:

    reframe -c examples/acceptance.py -r -S baseline=$HOME/accepted -S num_tasks=64

Without one, a comparison must run, verify and settle. Its folder can be the next baseline:

    reframe -c examples/acceptance.py -r -S problem=C -S num_tasks=64 -S num_tasks_per_node=32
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
    keep_files = ["results"]  # noqa: RUF012
    num_tasks = 2
    transports = variable(str, value="all")
    baseline = variable(str, value="")
    margin = variable(str, value="10")
    problem = variable(str, value="A")
    budget = variable(str, value="10min")
    require_settled = variable(types.Bool, value=True)

    @run_before("run")
    def choose_command(self) -> None:
        # The tool starts the ranks itself, on the nodes of the job.
        self.job.launcher = getlauncher("local")()
        if self.baseline:
            words = ["check", "--baseline", Path(self.baseline).absolute(), "--margin", self.margin]
        else:
            words = ["compare", "--class", self.problem, "--ranks", self.num_tasks, "--no-micro"]
            words += ["--budget", self.budget]
        words += ["--transport", self.transports, "--out", "results"]
        self.executable_opts = [shlex.quote(str(word)) for word in words]

    def result(self, name: str) -> Any:
        path = Path(self.stagedir, "results", name)
        sn.evaluate(sn.assert_true(path.exists(), f"ftbench failed; see {self.stderr}"))
        return json.loads(path.read_text())

    def answers(self) -> dict[str, Any]:
        return {answer["question"]: answer for answer in self.result("verdict.json")}

    def has_a_verdict(self) -> None:
        sn.evaluate(sn.assert_eq(self.job.exitcode, 0, "a run failed, or a transport was left out"))
        answers = self.answers()
        for name in QUESTIONS:
            sn.evaluate(sn.assert_in(name, answers, f"no answer to {name}"))
            is_open = self.require_settled and answers[name]["outcome"] == "undecided"
            sn.evaluate(sn.assert_false(is_open, f"{name} is undecided; raise the budget"))

    @sanity_function
    def is_as_it_should_be(self) -> bool:
        if not self.baseline:
            self.has_a_verdict()
        elif (check := self.result("check.json"))["status"]:
            summary = " ".join(check["summary"])
            sn.evaluate(sn.assert_true(False, summary.replace("{", "{{").replace("}", "}}")))
        return True

    def figures(self) -> dict[str, tuple[float, str]]:
        if self.baseline:
            figures = self.result("check.json")["figures"]
            return {f"{f['name']} ({f['scenario']})": (f["now"], f["unit"]) for f in figures}
        found = {}
        for name, answer in ((name, self.answers()[name]) for name in QUESTIONS):
            found[name] = answer["ratio"], "x"
            found |= {f"{name}_{side}": (answer[f"{side}_seconds"], "s") for side in "ab"}
        return found

    @run_before("performance")
    def give_figures(self) -> None:
        self.perf_variables = {
            name: sn.make_performance_function(sn.defer(value), unit)
            for name, (value, unit) in self.figures().items()
        }
