"""Shared heaps and segments that are too small."""

import pytest
from support.programs import TRANSPORTS, records_of

PROBLEM = ("--grid", "256x128x256", "--iterations", 1)
TOO_SMALL = {
    "upc": "-shared-heap 64MB",
    "gasnet": "GASNET_MAX_SEGSIZE=64MB",
    "shmem": "SHMEM_SYMMETRIC_HEAP_SIZE=64M",
}


def applied(setting):
    return (
        {"heap": setting.split()}
        if setting.startswith("-")
        else {"env": dict([setting.split("=")])}
    )


@pytest.mark.parametrize("name", [name for name in TRANSPORTS if name not in ("mpi", "rma")])
def test_small_heap_names_a_setting_that_works(build, name):
    program = build.program(f"ft-{name}")
    setting = program.record(2, *PROBLEM, "--plan")["launcher_setting"]
    refused = program.launch(2, *PROBLEM, **applied(TOO_SMALL[program.transport]))
    assert (refused.returncode, refused.stderr.count(f"with {setting}\n")) == (3, 1)
    (record,) = records_of(program.launch(2, *PROBLEM, "--json", "-", **applied(setting)))
    conduit = name.partition("-")[2] or "default"
    assert (record["verification"], record["network"]) == ("passed", conduit)
    assert record["emulated"] == (conduit in ("udp", "mpi"))
