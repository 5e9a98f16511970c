"""The transports across the nodes of a private cluster, with nothing set by hand."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support.machine import by_hand, processes_with
from support.programs import ACROSS_NODES, ROOT, records_of, script, slow, words_of
from support.reference import checksums_of, nas_checksums
from support.samples import read

SMALL = 'class = "S"\nalgorithm = "slabs"\nlaunches = 1\n'
# The quick tests run each of these conduits under either GASNet or UPC.
SECOND_USERS = ("gasnet-mpi", "gasnet-ofi", "gasnet-ucx", "upc-ofi", "upc-mpi")


def sweep(on_cluster, tmp_path, text, *options, status=0, **more):
    (tmp_path / "sweep.toml").write_text(text)
    result = on_cluster("sweep", "sweep.toml", "--out", "out", "--cluster", 2, *options, **more)
    assert result.returncode == status, result.stderr
    return read(tmp_path / "out/records.jsonl"), result


@pytest.mark.parametrize("name", [slow(n) if n in SECOND_USERS else n for n in ACROSS_NODES])
def test_transport_across_two_nodes(build, on_cluster, tmp_path, name):
    """Three ranks, so that shares and nodes are uneven, with stores inside the fuller node."""
    build.program(f"ft-{name}")
    text = (
        f'transport = "{name}"\nranks = 3\nlaunches = 1\n'
        '[[ft]]\nclass = "S"\nalgorithm = "pencils"\ndirect = true\n'
        '[[ft]]\nclass = "S"\nalgorithm = "slabs"\n'
        '[[net]]\ntest = "latency,alltoall"\nsizes = "8"\nmilliseconds = 1\n'
    )
    users = {"OMP_WAIT_POLICY": "passive", "UCX_RNDV_THRESH": "inf"}
    records, _ = sweep(on_cluster, tmp_path, text, "--link", "20gbit", env=users)
    assert {record.get("test") for record in records} == {None, "latency", "alltoall"}
    for record in records:
        seen, fabric = record["environment"], record["fabric"]
        assert (seen["nodes"], sorted(seen["rank_blocks"])) == (2, [1, 2])
        assert users.items() <= seen["tuning"].items()
        assert seen["tuning_differs"] == []
        assert fabric["provider"] == ("udp" if "udp" in name else "tcp")
        assert fabric["rdma"] is False
        assert record["emulated"] == (name != "mpi")
        assert record["cluster"]["bytes"] >= record["link"]["expected_bytes"] > 0
    runs = [record for record in records if record["benchmark"] == "ft"]
    assert len(runs) == 2
    for record in runs:
        np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
        alone = 21 if record["environment"]["rank_blocks"] == [2, 1] else 22  # of 64 planes
        assert record["bytes_between_nodes"] == 7 * 2 * alone * (64 - alone) * 64 * 16
        assert (record["bytes"]["direct"] > 0) == record["direct"]


@pytest.mark.parametrize("name", ["rma", slow("shmem"), "gasnet-udp", "upc-udp"])
def test_process_grid_across_nodes(build, on_cluster, tmp_path, name):
    build.program(f"ft-{name}")
    text = SMALL + f'transport = "{name}"\nranks = 6\nprocs = "2x3"'
    ((record,), _) = sweep(on_cluster, tmp_path, text)
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)


def test_mpich_across_nodes(build, on_cluster, tmp_path):
    folder = build.program("ft-mpi", "mpich").path.parent
    records, _ = sweep(on_cluster, tmp_path, SMALL, "--bin", folder)
    assert sorted((r["transport"], r["environment"]["nodes"]) for r in records) == [
        ("mpi", 2),
        ("rma", 2),
    ]


@pytest.mark.alone
@pytest.mark.parametrize("nodes", [2, slow(3)])
def test_each_node_has_the_rate_in_each_direction(on_cluster, tmp_path, nodes):
    """Both ways together beat one link's, or they would share it."""
    text = (
        'transport = "mpi"\nlaunches = 1\ntest = "flood"\nsizes = "1M"\ndepth = 2\n'
        "milliseconds = 1\nboth_ways = [false, true]"
    )
    records, _ = sweep(on_cluster, tmp_path, text, "--cluster", nodes, "--link", "200mbit")
    rates = {record["both_ways"]: record["median"] / 25 for record in records}
    assert rates[False] < 1.15 < rates[True] < 2.3


def test_transport_that_cannot_run_is_left_out_and_named(build, on_cluster, tmp_path):
    """The variable must reach the nodes, or the run would pass on the default device."""
    build.program("ft-shmem")
    options = ("--class", "S", "--quick", "--no-micro", "--cluster", 2, "--out", "out")
    env = {"UCX_NET_DEVICES": "nosuch0"}
    result = on_cluster("compare", *options, "--transport", "mpi,shmem", env=env)
    assert result.returncode == 3
    assert "private cluster of 2 nodes" in result.stdout
    for text in (words_of(result.stdout), (tmp_path / "out/report.html").read_text()):
        assert "Left out: shmem, as it" in text
        assert "Remedy: check UCX_TLS and UCX_NET_DEVICES" in text
    assert len(read(tmp_path / "out/failures.jsonl")) == 1
    assert {record["transport"] for record in read(tmp_path / "out/records.jsonl")} == {"mpi"}


@pytest.mark.parametrize(
    ("hosts", "cause"),
    [("node1:4", "ran on 1 node(s), not 2"), ("node1:3,node2:1", "3 ranks on one node, not 2")],
)
def test_misplaced_run_is_rejected(on_cluster, tmp_path, hosts, cause):
    launcher = f"mpirun --allow-run-as-root --bind-to none -np {{ranks}} --host {hosts}"
    text = SMALL + f'transport = "mpi"\nranks = 4\nlauncher = "{launcher}"'
    records, result = sweep(on_cluster, tmp_path, text, status=3)
    assert records == []
    assert cause in result.stderr


@pytest.mark.slow
def test_finished_microbenchmarks_survive_a_hang(on_cluster, tmp_path):
    hang = 'case "$*" in *net-mpi*) [ -e broken ] && sleep 100;; esac'
    mpirun = "mpirun --allow-run-as-root --bind-to none --host node1,node2 -np"
    launcher = script(tmp_path / "launch", f'{mpirun} "$@"\n{hang}\nexit 0')
    (tmp_path / "broken").touch()
    text = (
        f'transport = "mpi"\nlaunches = 1\ntimeout = 8\nlauncher = "{launcher} {{ranks}}"\n'
        'test = "latency"\nsizes = "8"\nmilliseconds = 1'
    )
    kept, result = sweep(on_cluster, tmp_path, text, status=3)
    assert {record["partial"] for record in kept} == {True}
    assert "timed out" in result.stderr
    (tmp_path / "broken").unlink()
    records, _ = sweep(on_cluster, tmp_path, text)
    assert [record.get("partial") for record in records] == [True] * len(kept) + [None] * len(kept)


def test_kill_leaves_nothing_behind(build, tmp_path):
    build.needs("cluster")
    (tmp_path / "tmp").mkdir()
    interfaces = os.listdir("/sys/class/net")
    mark = {"UCX_MARK_OF_THIS_TEST": str(tmp_path), "TMPDIR": str(tmp_path / "tmp")}
    (tmp_path / "sweep.toml").write_text(SMALL + 'transport = "mpi"\nrepeat = 77777\ncluster = 2')
    command = [build.folder / "bin/ftbench", "sweep", "sweep.toml", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | mark) as tool:
        while tool.poll() is None and not (tmp_path / "out/wisdom").exists():
            time.sleep(0.1)
        assert len(processes_with(f"TEST={tmp_path}")) >= 6  # the launchers, and the ranks
        tool.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 10
    while processes_with(f"TEST={tmp_path}") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert processes_with(f"TEST={tmp_path}") == []
    assert (os.listdir(tmp_path / "tmp"), os.listdir("/sys/class/net")) == ([], interfaces)
    assert not Path("/run/ftbench").exists()


def test_doctor_names_the_fabric_and_shows_warnings(build, on_cluster):
    build.program("ft-gasnet-ucx")
    result = on_cluster("doctor", "--cluster", 2, "--link", "1gbit", "--transport", "gasnet-ucx")
    assert "verified on 2 ranks across 2 nodes" in result.stdout
    rate = result.stdout.partition("ucx over tcp (eth0), not RDMA; ")[2].partition(" MB/s")[0]
    assert 0 < float(rate) < 140
    assert "should not be used for performance measurements" in result.stdout


def test_doctor_warns_of_sockets_on_a_users_own_hosts(build, tmp_path):
    (tmp_path / "hosts").write_text("node[1-2]")
    tool = build.folder / "bin/ftbench"
    result = by_hand(build, tool, "doctor", "--hostfile", tmp_path / "hosts", "--transport", "mpi")
    assert result.returncode == 0
    assert "sockets, and not RDMA, carry" in result.stdout


@pytest.mark.parametrize("name", ["ft-gasnet-ucx", slow("net-gasnet-ofi")])
def test_ranks_of_the_ssh_spawner_get_their_arguments(build, name):
    path, conduit = build.program(name).path, name.rpartition("-")[2]
    asked = "--class S" if name.startswith("ft") else "--test latency --sizes 8 --milliseconds 1"
    launcher = (f"gasnetrun_{conduit}", "-spawner=ssh", "-n", 2, "-N", 2)
    env = {"GASNET_SSH_SERVERS": "node1 node2", "GASNET_HOST_DETECT": "hostname"}
    env["FI_SOCKETS_PE_WAITTIME"] = "0"
    record = records_of(by_hand(build, *launcher, path, *asked.split(), "--json", "-", env=env))[0]
    assert record.get("class", record.get("test")) == asked.split()[1]


@pytest.mark.parametrize("name", ["gasnet-ucx", "upc-ucx"])
def test_tool_uses_the_spawner_that_the_user_chose(build, on_cluster, tmp_path, name):
    build.program(f"ft-{name}")
    env = {"GASNET_UCX_SPAWNER": "ssh", "OMP_WAIT_POLICY": "passive"}
    ((record,), _) = sweep(on_cluster, tmp_path, SMALL + f'transport = "{name}"', env=env)
    assert record["environment"]["tuning"]["OMP_WAIT_POLICY"] == "passive"


def test_any_text_in_a_variable_crosses_ssh_as_text(build, on_cluster, tmp_path):
    build.program("ft-gasnet-udp")
    env = {"UCX_TLS": f"a 'b' \"c\" $(touch {tmp_path}/x) `id` \\"}
    ((record,), _) = sweep(on_cluster, tmp_path, SMALL + 'transport = "gasnet-udp"', env=env)
    assert record["environment"]["tuning"]["UCX_TLS"] == env["UCX_TLS"]


def test_ranks_that_see_different_variables_say_so(build):
    program = [build.program("ft-mpi").path, "--class", "S", "--json", "-"]
    words = ["mpirun", "--host", "node1", *program, ":", "--host", "node2", "env", "UCX_TLS=x"]
    result = by_hand(build, *words, *program)
    assert json.loads(result.stdout)["environment"]["tuning_differs"] == ["UCX_TLS"]
    assert "UCX_TLS is not the same on all ranks" in result.stderr


@pytest.mark.slow
def test_siblings_that_share_two_nodes_take_turns_without_deadlock(build):
    where = ["--host", "node1:4,node2:4", "--bind-to", "none", "--mca", "osc", "sm,ucx"]
    check = [build.folder / "test/mpi_check", "siblings", "direct=off", "direct=on"]
    result = by_hand(build, "mpirun", *where, *check, env={"OMPI_MCA_mpi_yield_when_idle": "1"})
    assert result.stdout.count("0 wrong, 0 refused") == 2, result.stdout + result.stderr


def test_trace_costs_what_was_written(build, on_cluster, tmp_path):
    """Its capacity is 3.2 MB."""
    build.program("ft-gasnet-udp")
    text = (
        'grid = "8x8x8"\nalgorithm = "slabs"\nlaunches = 1\ntransport = "gasnet-udp"\ntrace = true'
    )
    ((record,), _) = sweep(on_cluster, tmp_path, text)
    events = json.loads((tmp_path / "out" / record["trace"]).read_text())["traceEvents"]
    assert {event["pid"] for event in events} == {0, 1}
    assert record["cluster"]["bytes"] < 500_000


@pytest.mark.slow
def test_commands_of_the_manual_work(build):
    section = (
        (ROOT / "docs/reference/running.md").read_text().partition("## Across nodes, by hand")[2]
    )
    lines = section.split("```")[1].splitlines()[1:]
    wanted = [re.search(r"build/(bin/\S+)", line) for line in lines]
    kept = [
        line.replace("build/", f"{build.folder}/")
        for line, name in zip(lines, wanted, strict=True)
        if not name or (build.folder / name[1]).exists()
    ]
    result = by_hand(build, "sh", "-ec", "\n".join(kept), env={"OMPI_MCA_mpi_yield_when_idle": "1"})
    assert result.returncode == 0, result.stderr
    runs = sum("--class" in line for line in kept)
    assert len(re.findall(r"Nodes += 2.*?SUCCESSFUL", result.stdout, re.S)) == runs > 0


@pytest.mark.slow
def test_calibration_on_private_nodes_is_labelled(on_cluster, tmp_path):
    assert on_cluster("calibrate", "--cluster", 2, "--link", "8gbit").returncode == 0
    lines = (tmp_path / "machine.toml").read_text().splitlines()
    assert {'link_bandwidth = "1 GB/s"', 'topology = "full"', "private = true"} <= set(lines)
    assert on_cluster("model", "machine.toml").returncode == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--cluster 1", "from 2 up"),
        ("--cluster 65", "at most 64"),
        ("--cluster 2 --nodes 3", "only 2 hosts"),
        ("--cluster 2 --hostfile x", "its own hosts"),
        ("--cluster 2 --launcher srun", "no Slurm"),
        ("--nodes 2 --link 1gbit", "give --cluster"),
    ],
)
def test_bad_cluster_request(tool, options, cause):
    result = tool("compare", "--dry-run", *options.split())
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr, result.stderr
