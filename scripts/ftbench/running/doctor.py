"""Says what is built, what launches, and what to fix."""

import os
from pathlib import Path

from ftbench.errors import RUNTIME, UserError
from ftbench.running import link, programs
from ftbench.running.campaign import problem_with, records_of
from ftbench.running.launchers import command_for
from ftbench.running.process import execute
from ftbench.running.runs import Placement, Run

REMEDIES = {
    "mpi": "install an MPI library, or set MPICC",
    "rma": "install an MPI library, or set MPICC",
    "shmem": "install OpenSHMEM, or set OSHCC",
    "gasnet": "get GASNet-EX from https://gasnet.lbl.gov, and set GASNET",
    "upc": "get Berkeley UPC from https://upc.lbl.gov, and set UPCC",
    "fftw-mpi": "install FFTW's MPI library (Debian: libfftw3-mpi-dev)",
}


def _launches(program: programs.Program, launcher: str) -> bool:
    run = Run(program, "ft", Placement(2), launcher=launcher)
    command = command_for(run, ["--grid", "8x8x8", "--bind", "on", "--json", "-"], None, {})
    outcome = execute(command, timeout=30)
    found = records_of(run, outcome)
    if problem := problem_with(run, outcome, found):
        print(
            f"FAILS    {program.name}: {problem}\n         put its launcher on PATH, or try: "
            f"{command}"
        )
    else:
        print(
            f"ok       {program.name}: verified on 2 ranks, "
            f"{found[0]['environment']['libraries']['communication']}"
        )
    return not problem


def examine(folder: Path | None, launcher: str) -> int:
    built = programs.find(folder)
    healthy = [_launches(program, launcher) for program in built]
    for transport in programs.TRANSPORTS:
        if all(program.transport != transport for program in built):
            print(f"missing  {transport}: {REMEDIES[transport]}; then run make")
    try:
        link.check_available()
        print("ok       link: --link works here")
    except UserError as error:
        print(f"missing  link: {error}")
    print(
        f"note     {len(os.sched_getaffinity(0))} CPUs here; more ranks than that make times "
        "meaningless"
    )
    if not built:
        print("note     with no programs, report and import still work; --bin names their folder")
    return 0 if built and all(healthy) else RUNTIME
