"""The transports over verbs, on the two nodes that RDMA_HOSTS names or else within this one.

`make test-rdma` finds or emulates the cards. No time from here is a result.
"""

import os
import re
import shutil
import socket
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from ftbench.launching.launchers import command_for
from ftbench.launching.runs import Placement, Run
from ftbench.site import programs
from support.library_cases import assert_cases_match_numpy
from support.programs import BARE, Program, records_of, run
from support.reference import assert_matches_numpy, checksums_of, nas_checksums
from support.samples import read

NAMES = ["mpi", "rma", "shmem", "gasnet-ucx", "upc-ucx", "gasnet-ofi", "upc-ofi"]
HOSTS = tuple(os.environ.get("RDMA_HOSTS", "").replace(",", " ").split()[:2])
RANKS, MINUTE = 4, 60
# They leave no way between nodes but verbs. What the user has set comes first.
OVER_VERBS = {
    "UCX_TLS": "ib,sm,self",
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_osc": "sm,ucx",
    "OMPI_MCA_btl": "self",
    "OMPI_MCA_mtl": "^ofi,psm,psm2",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
    "UCX_LOG_LEVEL": "error",
}
NO_SHARED_MEMORY = {"UCX_TLS": "ib,self", "OMPI_MCA_osc": "ucx", "GASNET_SUPERNODE_MAXSIZE": "1"}
SETTINGS = {k: os.environ.get(k, v) for k, v in OVER_VERBS.items()} | (
    {} if HOSTS else NO_SHARED_MEMORY
)
CARDS = Path("/sys/class/infiniband")
# Root may lock any amount, so it must give that up for a limit to hold.
UNPRIVILEGED = ["setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock"] * (os.geteuid() == 0)

needs_two_nodes = pytest.mark.skipif(not HOSTS, reason="RDMA_HOSTS names no two nodes")


@dataclass
class OverVerbs(Program):
    """Starts as the tool would start it."""

    def launch(self, ranks, *arguments, hosts=HOSTS, env=None, around=(), before=()):
        network = self.path.name.rpartition("-")[2]
        network = network if self.transport in ("gasnet", "upc") else "default"
        where = Placement(ranks, 2, ranks // 2, hosts) if hosts else Placement(ranks)
        job = Run(programs.Program(self.transport, network, self.path), "ft", where)
        command = command_for(job, list(map(str, arguments)), 100, SETTINGS | (env or {}))
        at = command.words.index(str(self.path))
        words = [*around, *command.words[:at], *before, *command.words[at:]]
        return run(words, command.environment, timeout=10 * MINUTE, base=BARE)


def uses_verbs(path):
    providers = re.search(rb"GASNetOfiProvidersSupported: ([^$]*)", path.read_bytes())
    return not providers or b"verbs" in providers[1]


def over_verbs(build, name, *where):
    found = build.program(name, *where)
    if not uses_verbs(found.path):
        build.missing("ofi-verbs", "this ofi conduit was built for another provider")
    return OverVerbs(found.path, found.transport, found.mpirun)


def counters():
    """Those of all ports of the nodes, added up."""
    command = f"grep -s . {CARDS}/*/ports/*/counters/* {CARDS}/*/ports/*/hw_counters/*"
    found = Counter()
    for host in HOSTS or [socket.gethostname()]:
        shell = ["sh", "-c"] if host == socket.gethostname() else ["ssh", host]
        for name, count in re.findall(r"(\w+):(\d+)$", run([*shell, command]).stdout, re.M):
            found[name] += int(count)
    return found


def assert_went_over_verbs(record):
    fabric = record["fabric"]
    card = CARDS / str(fabric["device"])
    assert fabric["provider"] == "verbs", record
    assert card.exists(), record
    assert fabric["mixed"] is False, record
    is_software = "/devices/virtual/" in str(card.resolve())
    assert fabric["software"] == is_software
    assert fabric["rdma"] != is_software
    assert record["emulated"] is False
    assert record["verification"] == "passed"


@pytest.mark.parametrize("name", NAMES)
def test_rows_go_through_the_card_and_puts_as_writes(build, name):
    """Two-sided MPI is the control: its rows are too short for anything but sends."""
    options = ("--grid", "32x64x64", "--iterations", 2, "--algorithm", "pencils")
    program, before = over_verbs(build, f"ft-{name}"), counters()
    record = program.record(RANKS, *options)
    grown = counters() - before
    assert_went_over_verbs(record)
    payload = record["bytes_between_nodes"] if HOSTS else record["bytes"]["messages"]
    rows = payload // (32 * 16)
    assert rows == 3 * 64 * 64 * (2 if HOSTS else 3) // RANKS
    if record["fabric"]["software"]:
        # A send uses up a receive at its target, and so does a request to read. A write does not.
        assert min(grown["sent_pkts"], grown["rcvd_pkts"]) >= rows
        are_writes = grown["rdma_recvs"] < rows / 2
    else:
        assert not HOSTS or 4 * min(grown["port_xmit_data"], grown["port_rcv_data"]) >= payload
        if "rx_write_requests" not in before:
            pytest.skip("this card does not count writes")
        are_writes = grown["rx_write_requests"] >= rows
    assert are_writes == (name != "mpi"), grown


@pytest.mark.parametrize(
    "options",
    [
        "--algorithm slabs --pipeline on --sync signal --direct on",
        "--algorithm pencils --procs 2x2 --sync signal --window 1",
        "--algorithm slabs --aggregate on",
    ],
)
@pytest.mark.parametrize("name", NAMES)
def test_signals_and_the_pipeline(build, name, options, tmp_path):
    program = over_verbs(build, f"ft-{name}")
    record = assert_matches_numpy(program, RANKS, (128, 24, 20), tmp_path, *options.split())
    assert_went_over_verbs(record)
    if HOSTS:
        assert record["environment"]["rank_blocks"] == [2, 2]
        assert (record["bytes"]["direct"] > 0) == (
            "--direct" in options or "--aggregate" in options
        )


def test_partitioned(build, tmp_path):
    if not records_of(build.program("ft-mpi").alone("--plan", "--json", "-"))[0]["has_partitioned"]:
        pytest.skip("this MPI has no partitioned messages")
    program, options = over_verbs(build, "ft-mpi"), ("--algorithm", "partitioned")
    assert_went_over_verbs(assert_matches_numpy(program, RANKS, (128, 24, 20), tmp_path, *options))


@pytest.mark.parametrize("name", NAMES)
def test_progress_thread(build, name, tmp_path):
    program = over_verbs(build, f"ft-{name}", *["par"] * name.startswith("gasnet"))
    options = ("--progress", "thread", "--algorithm", "chunks", "--planes", 2)
    if name.startswith("upc"):
        refused = program.launch(RANKS, "--class", "S", *options)
        assert (refused.returncode, refused.stderr.count("cannot work in UPC")) == (2, 1)
    else:
        record = assert_matches_numpy(program, RANKS, (128, 24, 20), tmp_path, *options)
        assert_went_over_verbs(record)


@pytest.mark.parametrize("name", NAMES)
def test_library(build, name, tmp_path):
    cases = [
        ((128, 32, 5), "algorithm=exchange,type=real,sync=barrier"),
        ((256, 8, 12), "algorithm=slabs,precision=single,sync=signal,+in_place"),
        ((9, 7, 32), "algorithm=pencils,direct=on,sync=signal,+scaled"),
        ((67, 6, 6), "algorithm=chunks,procs=2x2,type=real"),
        ((6, 2, 11), "algorithm=pencils,overlap=off,layout=own"),
    ]
    program = over_verbs(build, f"library-{name}", None, "test")
    assert_cases_match_numpy(program, RANKS, cases, tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_microbenchmarks(build, name):
    options = ("--sizes", "32K", "--depth", 2, "--milliseconds", 1, "--json", "-")
    options += ("--test", "latency,flood,overlap,alltoall")
    records = records_of(over_verbs(build, f"net-{name}").launch(RANKS, *options))
    assert {record["test"] for record in records} == set(options[-1].split(","))
    for record in records:
        assert_went_over_verbs(record)


@pytest.mark.parametrize("name", ["mpi", "rma", "gasnet-ucx"])
def test_verbs_within_a_node_is_named(build, name):
    program = over_verbs(build, f"ft-{name}")
    assert_went_over_verbs(program.record(2, "--grid", "64x32x32", hosts=(), env=NO_SHARED_MEMORY))


def test_an_idle_card_is_not_named(build):
    env = {"UCX_TLS": "ib,sm,self"}
    record = over_verbs(build, "ft-mpi").record(2, "--grid", "64x32x32", hosts=(), env=env)
    assert record["fabric"]["provider"] == "shared memory"


@pytest.mark.parametrize(
    ("name", "kib"),
    [("mpi", 64), ("rma", 8192), ("shmem", 8192), ("gasnet-ucx", 64), ("upc-ucx", 8192)],
)
def test_low_limit_on_locked_memory_is_named(build, name, kib):
    limited = ["prlimit", f"--memlock={1024 * kib}", *UNPRIVILEGED]
    program = over_verbs(build, f"ft-{name}")
    result = program.launch(2, "--class", "S", hosts=(), env=NO_SHARED_MEMORY, around=limited)
    assert result.returncode == 3, result.stderr
    assert f"ulimit -l allows {'64 KiB' if kib == 64 else '8 MiB'}" in result.stderr


def test_low_limit_stops_no_run_that_leaves_the_card_alone(build):
    limited = ["prlimit", "--memlock=65536", *UNPRIVILEGED]
    program, env = over_verbs(build, "ft-mpi"), {"UCX_TLS": "sm,tcp,self"}
    record = program.record(2, "--class", "S", "--repeat", 4, hosts=(), env=env, around=limited)
    assert record["verification"] == "passed"


@needs_two_nodes
def test_limit_that_cannot_hold_the_arrays_is_named(build):
    limited = [shutil.which("prlimit"), f"--memlock={160 * 2**20}", *UNPRIVILEGED]
    result = over_verbs(build, "ft-rma").launch(2, "--class", "A", before=limited)
    assert (result.returncode, result.stderr.count("ulimit -l allows 160 MiB")) == (3, 1)


@pytest.fixture
def on_verbs(build, ftbench, tmp_path):
    """Runs the tool with one rank a node on every transport that can use verbs, and names those."""
    paths = {name: build.folder / f"bin/ft-{name}" for name in NAMES}
    names = [name for name, path in paths.items() if path.exists() and uses_verbs(path)]
    (tmp_path / "hosts").write_text("\n".join(HOSTS))
    options = ["--transport", ",".join(names), "--timeout", 20 * MINUTE]
    options += ["--hostfile", "hosts"] if HOSTS else []

    def start(*words):
        result = ftbench(*words, *options, env=SETTINGS, base=BARE, timeout=120 * MINUTE)
        assert result.returncode == 0, result.stdout + result.stderr
        return names, result.stdout

    return start


def test_doctor(on_verbs):
    names, said = on_verbs("doctor")
    assert len(re.findall(r" over verbs \(\w+\), RDMA( in software)?; ", said)) == len(names), said


def test_compare(on_verbs, tmp_path):
    """Every algorithm and every microbenchmark."""
    names, said = on_verbs("compare", "--class", "S", "--launches", 1, "--out", "out")
    ran = set()
    for record in read(tmp_path / "out/records.jsonl"):
        name = f"{record['transport']}-{record['network']}".removesuffix("-default")
        ran.add((name, record.get("algorithm") or record["test"]))
        assert record["environment"]["nodes"] == max(1, len(HOSTS))
        if record["benchmark"] == "ft":
            np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
        if record.get("test") != "memory":
            assert_went_over_verbs(record)
            assert ("only software" in said) == record["fabric"]["software"]
    kinds = ["exchange", "slabs", "pencils", "latency", "flood", "overlap", "alltoall"]
    assert ran >= {(name, kind) for name in names for kind in kinds}
    assert "has failed in a group" not in " ".join(said.split())


def test_turns(on_verbs, tmp_path):
    """A sleeping job's card must need nothing of it, and its traffic is not another job's."""
    words = "--class", "S", "--algorithm", "exchange", "--no-micro", "--launches", 1
    names, _ = on_verbs("compare", *words, "--out", "out")
    records = read(tmp_path / "out/records.jsonl")
    assert [record.get("why_alone") for record in records if "turns" not in record] == []
    assert len(records) >= len(names)
    for record in records:
        np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
        assert_went_over_verbs(record)
