"""The commands calibrate and simulate."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from ftbench import outputs
from ftbench.campaigns.conductor import conduct
from ftbench.campaigns.sweep import PLACEMENT_KEYS, build_campaign
from ftbench.commands.predict.problem import problem_of
from ftbench.errors import RUNTIME, TOO_NOISY, UserError
from ftbench.launching.planning import plan
from ftbench.prediction.calibrate import calibration_sweep, machine_from
from ftbench.prediction.machine import load_machine
from ftbench.prediction.model import predict
from ftbench.prediction.simulate import MOST_RANKS, method_of_plan
from ftbench.prediction.simulate import simulate as run_simulation
from ftbench.problems import ALGORITHMS
from ftbench.records import files
from ftbench.site import link, programs
from ftbench.units import time_text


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
    grid, iterations = problem_of(arguments)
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
