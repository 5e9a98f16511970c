"""Expands a sweep, which is a product of settings, into runs."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ftbench import declared
from ftbench.campaigns.campaign import Campaign
from ftbench.errors import UserError, unknown
from ftbench.launching.launchers import check_template
from ftbench.launching.placements import Site, find_site
from ftbench.launching.planning import plan_together, why_impossible
from ftbench.launching.runs import Options, Placement, Run, interleave
from ftbench.launching.starters import NAMED_LAUNCHERS
from ftbench.problems import (
    ALGORITHMS,
    GRIDS,
    ITERATIONS,
    MOST_RANKS,
    grid_from,
    grown,
    whole_number,
)
from ftbench.site import link, programs, sbatch
from ftbench.site.configurations import Configuration, read_configurations
from ftbench.site.programs import Program
from ftbench.wording import is_one_line

Table = dict[str, Any]

PROBLEM_KEYS = ["class", "grid", "iterations", "repeat"]
SWEPT_ROLES = ("PROBLEM", "SAMPLING", "METHOD", "TUNED")
OPTION_KEYS = {
    "ft": [*declared.named(declared.FT, *SWEPT_ROLES), "trace"],
    "net": declared.named(declared.NET, *SWEPT_ROLES),
}
FLAGS = {"trace", *(option.name for option in declared.NET if option.kind == "FLAG")}
SWITCHES = {*FLAGS, *(option.name for option in declared.FT if option.values == "off|on")}
DEFAULTS = {
    ("direct", "off"),
    ("aggregate", "off"),
    ("overlap", "on"),
    ("pipeline", "off"),
    ("progress", "poll"),
    ("device", "none"),
}
PLACEMENT_KEYS = ["ranks", "nodes", "ranks_per_node", "hostfile", "cluster", "link", "launcher"]
LAUNCH_KEYS = ["transport", *PLACEMENT_KEYS, "launches"]
KEYS = {
    "ft": [*LAUNCH_KEYS, *OPTION_KEYS["ft"], "scaling", "nas"],
    "net": LAUNCH_KEYS + OPTION_KEYS["net"],
}
FILE_KEYS = ["ft", "net", "slurm", "timeout", "trial_timeout", "seed", "configuration"]
PLURALS = {
    "classes": "class",
    "grids": "grid",
    "transports": "transport",
    "algorithms": "algorithm",
    "links": "link",
    "tests": "test",
    "configurations": "configuration",
}
DEFAULT_LAUNCHES, DEFAULT_TIMEOUT, MOST_RUNS = 6, 3600, 100_000


@dataclass(frozen=True)
class _Context:
    built: list[Program]
    configurations: list[Configuration]
    base: Path  # where relative paths start
    batch: bool


def _checked(table: Table, known: list[str]) -> Table:
    result = {}
    for key, value in table.items():
        name = PLURALS.get(key, key)
        if name not in known:
            plurals = [plural for plural, singular in PLURALS.items() if singular in known]
            raise UserError(unknown("key", key, known + plurals))
        if name in result:
            raise UserError(f"'{name}' is given twice; keep one")
        if value in ([], ""):
            raise UserError(f"'{key}' is empty; give it a value, or leave it out")
        result[name] = value
    return result


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _word(key: str, value: Any) -> str:
    """A value as the programs spell it."""
    if isinstance(value, dict | list):
        raise UserError(f"'{key}' takes a value or a list of values, not {value!r}")
    text = str(value).strip()
    if not is_one_line(text):
        raise UserError(f"'{key}' has a control character in it: {value!r}")
    if key in SWITCHES:
        text = {"true": "on", "yes": "on", "false": "off", "no": "off"}.get(text.lower(), text)
    if key in FLAGS and text.lower() not in ("on", "off"):
        raise UserError(f"'{key}' takes true or false, not {value!r}")
    return text.upper() if key == "class" else text if key == "scratch" else text.lower()


def _option_sets(table: Table, keys: list[str]) -> Iterator[Options]:
    choices = []
    for key in (key for key in keys if key in table):
        words = [_word(key, value) for value in _listed(table[key])]
        words = (
            [",".join(words)] if key in ("test", "sizes") else words
        )  # one launch takes them all
        choices.append([(key, word) for word in words])
    for chosen in itertools.product(*choices):
        yield tuple(
            (key.replace("_", "-"), "" if key in FLAGS else word)
            for key, word in chosen
            if (key, word) not in DEFAULTS and not (key in FLAGS and word == "off")
        )


def site_of(table: Table, base: Path, batch: bool = False, shaped: bool = False) -> Site:
    return find_site(
        base / str(table["hostfile"]) if "hostfile" in table else None,
        whole_number("cluster", table["cluster"], least=2) if "cluster" in table else 0,
        batch,
        local=shaped,
    )


def _placements(table: Table, site: Site) -> list[Placement]:
    counts = [
        [whole_number(key, value, most=MOST_RANKS) for value in _listed(table[key])]
        if key in table
        else [0]
        for key in ("ranks", "nodes", "ranks_per_node")
    ]
    return [site.place(*chosen) for chosen in itertools.product(*counts)]


def _scaled_weakly(options: Options, ranks: int, fewest: int) -> Options:
    settings = dict(options)
    name, size = settings.pop("class", "A"), settings.pop("grid", None)
    if ranks % fewest:
        raise UserError(
            f"weak scaling needs multiples of the smallest rank count, {fewest}, not {ranks}"
        )
    if name not in GRIDS:
        raise UserError(unknown("class", name, GRIDS))
    grid = grid_from(size) if size else GRIDS[name]
    settings.setdefault("iterations", "6" if size else str(ITERATIONS[name]))
    return (("grid", "x".join(map(str, grown(grid, ranks // fewest)))), *settings.items())


def _nas_program(template: str, options: Options, ranks: int, base: Path) -> Program:
    settings = dict(options)
    if "grid" in settings or "iterations" in settings:
        raise UserError(
            "the NAS program runs whole classes only; drop it, or the grid, iterations and "
            "weak scaling"
        )
    name = template.replace("{class}", settings.get("class", "A")).replace("{ranks}", str(ranks))
    path = (base / os.path.expandvars(name)).expanduser()
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise UserError(f"the NAS program {path} does not exist, or is not executable")
    return Program("nas", "default", path.absolute())


def _suits_peers(options: Options) -> bool:
    """The NAS code and ft-fftw-mpi have one precision, one thread, no device and no slow rank."""
    usual = {"precision": "double", "threads": "1", "imbalance": "0", "device": "none"}
    return all(value == usual.get(key, value) for key, value in options)


def _runs_at(
    table: Table, benchmark: str, chosen: list[Program], where: Placement, fewest: int, base: Path
) -> Iterator[tuple[Program, str, Options]]:
    scaling = _word("scaling", table.get("scaling", "strong"))
    if scaling not in ("strong", "weak"):
        raise UserError(unknown("scaling", scaling, ["strong", "weak"]))
    for options in _option_sets(table, OPTION_KEYS[benchmark]):
        options = _scaled_weakly(options, where.ranks, fewest) if scaling == "weak" else options
        for program in chosen:
            if benchmark == "net" and program.microbenchmarks:
                yield program.microbenchmarks, "net", options
            elif benchmark == "ft":
                peer = program.transport == "fftw-mpi"
                if peer and not _suits_peers(options):
                    continue
                yield program, "ft", tuple(o for o in options if not peer or o[0] in PROBLEM_KEYS)
        if "nas" in table and _suits_peers(options):
            yield (
                _nas_program(str(table["nas"]), options, where.ranks, base),
                "nas",
                tuple(o for o in options if o[0] == "class"),
            )


def _launcher(value: Any, table: Table) -> str:
    launcher = str(value).strip()
    launcher = launcher.lower() if launcher.lower() in NAMED_LAUNCHERS else launcher
    check_template(launcher)
    if launcher == "srun" and "cluster" in table:
        raise UserError("a private cluster has no Slurm; drop it, or srun and --slurm")
    if launcher == "flux" and "cluster" in table:
        raise UserError("a private cluster has no Flux; drop it, or that launcher")
    return launcher


def _check_size(count: int) -> None:
    if count > MOST_RUNS:
        raise UserError(
            f"the sweep has {count:,} runs or more, over the limit of {MOST_RUNS:,}; split it"
        )


def _expand(table: Table, benchmark: str, context: _Context) -> Iterator[tuple[Run, int]]:
    table = ({"algorithm": ALGORITHMS} if benchmark == "ft" else {}) | table
    names = [str(name) for name in _listed(table.get("transport", "all"))]
    chosen = list(dict.fromkeys(programs.configured(context.built, context.configurations, names)))
    factors = (value for key, value in table.items() if key not in ("transport", "test", "sizes"))
    _check_size(len(chosen) * math.prod(len(_listed(value)) for value in factors))
    rates = [
        None if _word("link", rate) in ("none", "off", "false") else link.parse_rate(str(rate))
        for rate in _listed(table.get("link", "none"))
    ]
    launchers = {
        own: _launcher(own or table.get("launcher", "native"), table)
        for own in [None, *(configuration.launcher for configuration in context.configurations)]
    }
    launches = whole_number("launches", table.get("launches", DEFAULT_LAUNCHES))
    placements = _placements(table, site_of(table, context.base, context.batch, any(rates)))
    fewest = min(where.ranks for where in placements)
    for where, rate in itertools.product(placements, rates):
        for program, kind, options in _runs_at(
            table, benchmark, chosen, where, fewest, context.base
        ):
            launcher = launchers[program.configuration.launcher]
            yield Run(program, kind, where, options, rate, launcher), launches


def _without_corners(
    variants: dict[Run, int], planner: Program
) -> tuple[dict[Run, int], Counter[str]]:
    """Also counts those that cannot run, or would only repeat another, by the reason."""
    asked = [run for run in variants if run.benchmark == "ft" and not run.why_pointless]
    asked *= planner == planner.ft  # the drop-in's stand-in cannot plan
    plan_together(asked, planner)
    reasons = {run: run.why_pointless for run in variants}
    reasons |= {run: why_impossible(run, planner) for run in asked}
    dropped = Counter(filter(None, reasons.values()))
    if dropped.total() == len(variants):
        raise UserError(f"nothing to run: {'; '.join(list(dropped)[:4]) or 'no program suits it'}")
    return {run: count for run, count in variants.items() if not reasons[run]}, dropped


def _slurm_table(sweep: Table) -> Table:
    """In TOML a key belongs to the table above it, so one added at the file's end lands here."""
    table = sweep.get("slurm", {})
    if not isinstance(table, dict):
        raise UserError("'slurm' must be a table: start it with the line [slurm]")
    ours = {*FILE_KEYS, *KEYS["ft"], *KEYS["net"], *PLURALS} - sbatch.TAKES.keys()
    if misplaced := [key for key in table if key in ours]:
        raise UserError(
            f"'{misplaced[0]}' is under [slurm], where keys are options of sbatch; move it above "
            "the first table"
        )
    return table


def build_campaign(
    sweep: Table, built: list[Program], folder: Path, base: Path, batch: bool = False
) -> Campaign:
    """Keys outside the [[ft]] and [[net]] tables are their defaults. Paths start from `base`."""
    sweep = _checked(sweep, FILE_KEYS + KEYS["ft"] + KEYS["net"])
    slurm = _slurm_table(sweep)
    kinds = [kind for kind in KEYS if kind in sweep]
    if not kinds:
        kinds = [kind for kind in KEYS if set(sweep) & set(OPTION_KEYS[kind])]
    if not kinds:
        raise UserError('the sweep names no problem; add a line such as class = "A"')
    if unused := set(sweep) - {*FILE_KEYS, *(key for kind in kinds for key in KEYS[kind])}:
        raise UserError(f"'{min(unused)}' belongs to a kind of table that this sweep does not have")
    context = _Context(
        built, read_configurations(sweep.get("configuration", []), base), base, batch
    )
    variants: dict[Run, int] = {}
    for kind in kinds:
        for table in _listed(sweep.get(kind, {})):
            if not isinstance(table, dict):
                raise UserError(f"'{kind}' must be a table: start it with the line [[{kind}]]")
            own = _checked(table, KEYS[kind])
            replaced = {"class", "grid"} if own.keys() & {"class", "grid"} else set()
            defaults = {
                key: value
                for key, value in sweep.items()
                if key in KEYS[kind] and key not in replaced
            }
            variants |= dict(_expand(defaults | own, kind, context))
            _check_size(sum(variants.values()))
    variants, dropped = _without_corners(variants, built[0])
    runs = interleave(list(variants.items()), whole_number("seed", sweep.get("seed", 1), least=0))
    timeout = whole_number("timeout", sweep.get("timeout", DEFAULT_TIMEOUT), most=2**31)
    for_trials = None
    if "trial_timeout" in sweep:
        for_trials = whole_number("trial_timeout", sweep["trial_timeout"], most=2**31)
    return Campaign(
        runs, built[0], folder, timeout, slurm, for_trials, "timeout" in sweep, dropped=dropped
    )
