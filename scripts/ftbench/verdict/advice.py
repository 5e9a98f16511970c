"""One recommendation for a scenario, from what is settled and nothing else."""

from typing import NamedTuple

from ftbench.problems import problem_options
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.series.variants import flags_for
from ftbench.statistics.intervals import FASTER, SLOWER, TIE
from ftbench.verdict.answers import Answer
from ftbench.verdict.sentences import winner_and_loser


class Advice(NamedTuple):
    text: str
    command: str = ""  # for the user's own launcher
    library: str = ""


def _gain(answer: Answer) -> str:
    return f"{max(answer.ratio, 1 / answer.ratio):,.2f} times as fast"


def _method_of(series: Series) -> dict[str, str]:
    """The options that make this variant, as the library names them."""
    run = series.run
    if run.tuned:
        words = run.tuned_flags.split()
        return {
            n.removeprefix("--").replace("-", "_"): v
            for n, v in zip(words[::2], words[1::2], strict=False)
        }
    own = [pair for pair in series.telling if pair in run.options]
    own += [("progress", "thread")] * series.variant.has_thread
    return {"algorithm": run.algorithm} | flags_for(own)


def _with_usage(text: str, scenario: Scenario, series: Series) -> Advice:
    run, variant = series.run, series.variant
    usual = {"precision": "double", "threads": "1", "device": "", "device_memory": "0"}
    own = {name: str(getattr(run, name)) for name in usual}
    options = _method_of(series) | {k: v for k, v in own.items() if v != usual[k]}
    flags = problem_options(scenario.grid, scenario.iterations) | options
    words = (f"--{name.replace('_', '-')} {value}" for name, value in flags.items())
    settings = ", ".join(f"{name}={value}" for name, value in options.items())
    return Advice(
        text,
        f"ft-{variant.program} {' '.join(words)}",
        f"ftb_plan_{variant.transport} with {settings}",
    )


def _by_configuration(answer: Answer) -> str:
    first, second = (series.variant.configuration for series in winner_and_loser(answer))
    if answer.outcome == TIE:
        return f"Use either of the configurations '{first}' and '{second}': they are within 3%."
    return f"Use the configuration '{first}': it is {_gain(answer)} as '{second}'."


def _by_sides(answer: Answer) -> str:
    return {
        FASTER: f"Use one-sided communication: {answer.a.label} is {_gain(answer)} as the best "
        "two-sided MPI.",
        SLOWER: f"Stay with two-sided MPI: {answer.b.label} is {_gain(answer)} as the best "
        "one-sided variant.",
        TIE: "Stay with two-sided MPI: the best one-sided variant is within 3% of it.",
    }[answer.outcome]


def _by_overlap(answer: Answer) -> str:
    a, b = answer.a.label, answer.b.label
    return {
        FASTER: f"Overlap communication with computing: {a} is {_gain(answer)} as {b}.",
        SLOWER: f"Stay with one exchange: {b} is {_gain(answer)} as {a}.",
        TIE: f"Stay with one exchange: {b} is within 3% of {a}.",
    }[answer.outcome]


WORDINGS = {"configuration": _by_configuration, "one_sided": _by_sides, "overlap": _by_overlap}


def advice_for(scenario: Scenario, answers: dict[str, Answer]) -> Advice:
    """From the first main question that is settled. A tie between configurations comes last."""
    main = [answers[name] for name in WORDINGS if name in answers]
    if not main:
        return Advice("These runs compare no ways of communicating, so they recommend none.")
    settled = [answer for answer in main if not answer.is_open]
    if not settled:
        return Advice("Change nothing yet: none of the main questions is settled.")
    chosen = min(settled, key=lambda one: one.question.across_configurations and one.outcome == TIE)
    text = WORDINGS[chosen.question.name](chosen)
    if "one_sided" in answers and answers["one_sided"].is_open:
        text += " Whether one-sided beats two-sided is not settled."
    return _with_usage(text, scenario, chosen.a if chosen.outcome == FASTER else chosen.b)
