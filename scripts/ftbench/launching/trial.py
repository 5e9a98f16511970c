"""A tiny run that finds whether a transport works where it is to run, and with which settings."""

from dataclasses import dataclass, replace

from ftbench.launching.diagnosis import remedy
from ftbench.launching.launch import Launch, launch
from ftbench.launching.planning import command_of
from ftbench.launching.runs import Run
from ftbench.launching.settings import Settings, defaults, fallbacks, unless_set
from ftbench.processes.process import Outcome
from ftbench.records.types import Json
from ftbench.site.programs import Program


def trial_run(run: Run) -> Run:
    """The same for all of a transport's runs at one placement. Every rank sends to every other."""
    side = max(16, run.placement.ranks)
    options = (("grid", f"16x{side}x{side}"), ("iterations", "1"))
    return replace(run, program=run.program.ft, benchmark="ft", options=options, launch=0)


@dataclass
class Trial:
    launch: Launch  # the one that worked, or else the first of those that got furthest
    settings: Settings
    fallback: Settings  # the part of them without which it did not run

    @property
    def fallback_text(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.fallback.items())


def left_out(run: Run, outcome: Outcome) -> Json:
    """What a failure needs beside its problem, so that a verdict can name the transport."""
    return {"left_out": run.program.name, "remedy": remedy(run, outcome)} | run.whereabouts


def try_out(run: Run, planner: Program, timeout: float) -> Trial:
    failed = []
    for fallback in fallbacks(run):
        if unless_set(fallback) != fallback or fallback.keys() & run.program.variables.keys():
            continue
        settings = unless_set(defaults(run)) | fallback
        command = command_of(run, planner, None, settings)
        trial = Trial(launch(run, command, timeout), settings, fallback)
        if not trial.launch.problem:
            return trial
        failed.append(trial)
    return max(failed, key=lambda trial: bool(trial.launch.records or trial.launch.outcome.output))
