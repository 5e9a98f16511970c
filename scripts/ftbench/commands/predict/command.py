"""The commands calibrate, model and simulate."""

import math
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.conductor import conduct
from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.errors import RUNTIME, TOO_NOISY, UserError
from ftbench.launching.planning import plan
from ftbench.prediction import gains, paper, what_if
from ftbench.prediction.calibrate import calibration_sweep, machine_from
from ftbench.prediction.machine import Machine, load_machine
from ftbench.prediction.model import Method, best_grid, predict
from ftbench.prediction.simulate import MOST_RANKS, method_of_plan
from ftbench.prediction.simulate import simulate as run_simulation
from ftbench.problems import ALGORITHMS, GRIDS, ITERATIONS, ONE_SIDED, Grid, grid_from
from ftbench.records import files
from ftbench.report.terminal import print_lines, print_table
from ftbench.series.groups import group
from ftbench.series.labels import plain_label
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series
from ftbench.site import link, programs
from ftbench.units import time_text
from ftbench.wording import clean

KINDS = [*ALGORITHMS, "chunks", "partitioned"]


def calibrate(arguments: Namespace) -> int:
    if arguments.out.exists() and not arguments.force:
        raise UserError(f"{arguments.out} exists; choose another name, or give --force")
    outputs.check_replaceable(arguments.out, "machine file")
    built = programs.require(arguments.bin)
    chosen = programs.select(built, arguments.transport)
    if len(chosen) > 1 or not chosen[0].microbenchmarks:
        raise UserError(
            f"--transport must name one program that has microbenchmarks, such as {built[0].name}"
        )
    if not 2 <= arguments.ranks <= 128:
        raise UserError("calibrate takes from 2 to 128 ranks, since it shares out class A's planes")
    keys = ("transport", "device", *PLACEMENT_KEYS)
    settings = {key: getattr(arguments, key) for key in keys if getattr(arguments, key)}
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the result, where other nodes can see the wisdom.
    folder = Path(tempfile.mkdtemp(prefix="calibration-", dir=arguments.out.parent))
    failures = folder / files.FAILURES
    try:
        if status := conduct(build_campaign(calibration_sweep(settings), built, folder, Path())):
            raise UserError(
                "a calibration run failed, so nothing was written; try 'ftbench doctor'", status
            )
        records = list(files.load([folder]))
        calm = {record.run for record in records if record.is_finished}
        if causes := [
            one.disturbed_by for one in records if one.is_set_aside and one.run not in calm
        ]:
            raise UserError(
                f"a calibration run stayed disturbed by {causes[0]}, so nothing was written; stop "
                "what else runs on these CPUs",
                TOO_NOISY,
            )
        machine = machine_from(
            [record for record in records if record.is_finished],
            chosen[0].name,
            link.parse_rate(arguments.link) if arguments.link else None,
        )
    finally:
        if not failures.exists():
            shutil.rmtree(folder)
    outputs.write(arguments.out, "machine file", machine.as_toml())
    print(machine.as_toml(), end="")
    return 0


def _problem(arguments: Namespace) -> tuple[Grid, int]:
    grid = (
        grid_from(arguments.grid) if arguments.grid else GRIDS[getattr(arguments, "class") or "B"]
    )
    known = next((ITERATIONS[name] for name, size in GRIDS.items() if size == grid), 6)
    return grid, arguments.iterations or known


def _measured(machine: Machine, paths: list[Path]) -> Iterator[tuple[Scenario, str, Series]]:
    """The best run of each kind by the machine's transport, on its kind of network."""
    groups, _ = group(files.load(paths))
    for s, members in groups.items():
        usual = (
            s.source == "measured"
            and s.precision == "double"
            and bool(s.device) == math.isfinite(machine.io_bandwidth)
            and s.threads == 1
            and not (s.oversubscribed or s.loopback)
        )
        rate = machine.private_link if s.private else machine.shaped_link
        alike = s.private == machine.private and math.isclose(s.link, rate, rel_tol=1e-3)
        if usual and s.grid and alike:
            kinds: dict[str, Series] = {}
            for series in members:
                v = series.variant
                if (
                    v._replace(pipeline=False).is_plain
                    and v.algorithm in KINDS
                    and machine.transport in (v.transport, v.program)
                ):
                    name = plain_label(v._replace(configuration="")).partition(" ")[2]
                    kinds.setdefault(name + " by signals" * (v.option("sync") == "signal"), series)
            for name in sorted(kinds, key=lambda name: (KINDS.index(name.split()[0]), name)):
                yield s, name, kinds[name]


def _check(machine: Machine, paths: list[Path]) -> None:
    rows = []
    for scenario, algorithm, series in _measured(machine, paths):
        seconds, method = series.time.median, gains.method_of(scenario, series)
        rows_of_ranks, columns = series.run.procs or (1, scenario.ranks)
        problem = scenario.grid, scenario.iterations, rows_of_ranks, columns
        sent_as = "exchange" if series.run.parts_held_back else series.variant.algorithm
        modelled = predict(machine, *problem, sent_as, method).seconds
        rows.append(
            [
                scenario.title,
                algorithm,
                time_text(seconds),
                time_text(modelled),
                f"{modelled / seconds - 1:+.0%}",
            ]
        )
    if not rows:
        raise UserError(
            f"the records have no plain runs of {machine.transport} on this machine's network"
        )
    print_table(
        "Modelled against measured",
        ["Scenario", "Algorithm", "Measured", "Modelled", "Error"],
        rows,
    )


def _what_if(arguments: Namespace, machine: Machine, grid: Grid, ranks: int) -> None:
    one_sided = load_machine(arguments.one_sided) if arguments.one_sided else machine
    if arguments.one_sided and not one_sided.transport.startswith(ONE_SIDED):
        raise UserError(
            f"{arguments.one_sided} was calibrated with {clean(one_sided.transport)}; --one-sided "
            "takes a file from 'calibrate --transport' with a one-sided transport"
        )
    if arguments.one_sided and arguments.year:
        one_sided = one_sided.projected(arguments.year)
    curves = what_if.curves(what_if.Study(machine, one_sided, grid, ranks))
    title = f"Modelled, not measured: {'x'.join(map(str, grid))} on {ranks} ranks"
    for curve in curves:
        heading = curve.axis[0].upper() + curve.axis[1:]
        print_table(f"What if. {title}", [heading, *curve.gains], curve.rows())
        for name in (name for name in curve.gains if name.startswith("Overlap")):
            worth = f"worth having ({what_if.WORTH_HAVING:.2f}x or more)"
            print_lines([f"{name}: {worth} {curve.worthwhile(name)}."])
    if not arguments.one_sided:
        print("\nOne-sided messages start from this file's costs; --one-sided gives measured ones.")
    if arguments.plot_what_if:
        from ftbench.commands.predict.charts import save_what_if_chart

        save_what_if_chart(title, curves, arguments.plot_what_if)


def model(arguments: Namespace) -> int:
    machine = load_machine(arguments.machine)
    machine = machine.projected(arguments.year) if arguments.year else machine
    if arguments.check:
        _check(machine, arguments.check)
        return 0
    grid, iterations = _problem(arguments)
    counts = sorted(set(arguments.ranks or [machine.ranks]))
    title = f"Modelled: {'x'.join(map(str, grid))} on {clean(machine.name)}"
    terms = [paper.equations(machine, math.prod(grid), ranks) for ranks in counts]
    print_table(
        f"{title}. One transform by the paper's equations",
        ["Term", *(f"{ranks} ranks" for ranks in counts)],
        [[name, *(time_text(term[name]) for term in terms)] for name in terms[0]],
    )
    method = Method(
        planes=arguments.planes, imbalance=arguments.imbalance, node_size=arguments.node_size or 1
    )
    slow = f", one rank {method.imbalance}% slower" * bool(method.imbalance)
    predictions = {
        ranks: sorted(
            (best_grid(machine, grid, iterations, ranks, name, method) for name in ALGORITHMS),
            key=lambda p: p.seconds,
        )
        for ranks in counts
    }
    rows = [
        [
            str(ranks),
            p.algorithm + " (best)" * (p is found[0]),
            f"{p.rows}x{p.columns}",
            time_text(p.seconds),
            p.bottleneck,
        ]
        for ranks, found in predictions.items()
        for p in found
    ]
    print_table(
        f"The whole benchmark, {iterations} iterations{slow}",
        ["Ranks", "Algorithm", "Process grid", "Time", "Bottleneck"],
        rows,
    )
    if arguments.plot:
        from ftbench.commands.predict.charts import save_model_chart

        save_model_chart(title, predictions, arguments.plot)
    if counts[-1] > 1 and math.prod(grid[1:]) > 1:
        print_table(
            f"Beyond the paper. Modelled, on {counts[-1]} ranks{slow}",
            gains.HEADINGS,
            gains.gain_rows(machine, grid, iterations, counts[-1], method),
        )
        _what_if(arguments, machine, grid, counts[-1])
    elif arguments.plot_what_if:
        raise UserError("--plot-what-if needs messages: give --ranks 2 or more, and a 3D grid")
    return 0


def simulate(arguments: Namespace) -> int:
    machine = load_machine(arguments.machine)
    if (most := max(arguments.ranks or [machine.ranks])) > MOST_RANKS:
        raise UserError(
            f"the simulator takes up to {MOST_RANKS:,} ranks, not {most:,}; give --ranks, such as "
            "256, or use 'ftbench model'"
        )
    planner = programs.require(arguments.bin)[0]
    program = planner.path.with_name("simulated-ft")
    if not program.exists():
        raise UserError(
            "simulated-ft is not built; install SimGrid (Debian: libsimgrid-dev), and run make",
            RUNTIME,
        )
    platform = arguments.platform or {"full": "fat-tree", "shared": "shared"}.get(
        machine.topology, "torus"
    )
    grid, iterations = _problem(arguments)
    options = ["--grid", "x".join(map(str, grid)), "--iterations", str(iterations)]
    options += [
        word
        for key in ("procs", "window", "imbalance", "pipeline", "aggregate", "node_size")
        if getattr(arguments, key)
        for word in (f"--{key.replace('_', '-')}", str(getattr(arguments, key)))
    ]
    usual = ALGORITHMS[1:] if arguments.pipeline == "on" else ALGORITHMS
    names = [name.lower() for name in arguments.algorithm or usual]
    if arguments.planes and "chunks" not in names:
        raise UserError("--planes goes with --algorithm chunks")
    if bool(arguments.node_size) != (arguments.aggregate == "on"):
        raise UserError("the simulator takes --aggregate on and --node-size together")
    if "auto" in names:
        raise UserError("the simulator cannot tune; name the algorithms")
    planes = ["--planes", str(arguments.planes)] * bool(arguments.planes)
    plans = [
        plan(planner, ranks, *options, "--algorithm", name, *(planes * (name == "chunks")))
        for ranks in arguments.ranks or [machine.ranks]
        for name in names
    ]
    if arguments.out:
        files.append(arguments.out / files.RECORDS, [])
    for one in plans:
        record = run_simulation(program, machine, platform, one, arguments.timeout)
        method = method_of_plan(one)
        rows, columns = one.procs
        modelled = predict(machine, grid, iterations, rows, columns, one.algorithm, method).seconds
        print(
            f"Simulated: {one.algorithm}{' pipelined' * one.pipeline}"
            f"{' aggregated' * method.aggregate} "
            f"on {one.ranks} ranks, {platform}: "
            f"{time_text(record.seconds[0])} (modelled {time_text(modelled)})",
            flush=True,
        )
        if arguments.out:
            files.append(arguments.out / files.RECORDS, [record.stored])
    return 0
