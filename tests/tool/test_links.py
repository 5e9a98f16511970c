"""ftbench links: its analysis on made-up surveys, and the real one on a private cluster."""

import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from ftbench.commands.links.figures import Survey
from ftbench.commands.links.findings import findings_in
from ftbench.commands.links.options import MARGIN
from ftbench.commands.links.result import print_survey, write_survey
from ftbench.records.reading import parse
from ftbench.site import cluster
from support.machine import busy
from support.mock_site import OPEN_MPI, WITH_OPEN_MPI
from support.programs import ROOT, script, slow, words_of
from support.samples import read


def healthy(count, seed=0):
    """Nodes sit 20 to a switch, and a hop between switches doubles the latency."""
    noise = np.random.default_rng([count, seed]).lognormal
    switches = np.arange(count) // 20
    itself = np.where(np.eye(count), np.nan, 1)
    return Survey(
        [f"n{number}" for number in range(count)],
        memory=9000 * noise(0, 0.03, count),
        fft=20000 * noise(0, 0.03, count),
        lost=np.zeros(count),
        latency=np.where(switches[:, None] == switches, 2, 4)
        * noise(0, 0.08, (count, count))
        * itself,
        bandwidth=12000 * noise(0, 0.05, (count, count)) * itself,
        loaded=11000 * noise(0, 0.1, (count, count)) * itself,
        lone_pair=11800,
        message_bytes=2**20,
        oversubscribed=False,
    )


def standing_out(survey, margin=MARGIN):
    return {finding.hosts or finding.groups for finding in findings_in(survey, margin)}


def twice(count, seed, fault):
    """As it is measured where anything may stand out."""
    first, second = (healthy(count, 2 * seed + launch) for launch in (0, 1))
    fault(first), fault(second)
    return first.best_with(second)


@pytest.mark.parametrize("count", [2, 3, 4, 21, 1000])
def test_nothing_stands_out_in_a_healthy_machine(count):
    assert standing_out(healthy(count)) == set()


@pytest.mark.parametrize("count", [2, 3, 4, 50])
def test_node_that_sends_slowly_is_named_and_its_partners_are_not(count):
    survey = healthy(count)
    survey.bandwidth[1] /= 2
    assert standing_out(survey) == {("n1",)}


def test_of_two_nodes_the_sender_is_not_blamed_for_a_busy_receiver():
    survey = healthy(2)
    survey.bandwidth[0, 1] /= 4
    survey.fft[1] /= 2
    survey.lost[1] = 0.5
    assert standing_out(survey) == {("n1",)}


@pytest.mark.parametrize(("slower", "blamed"), [(1.5, {("n1",)}), (5, {("n0",), ("n1",)})])
def test_of_two_nodes_a_slow_cpu_explains_only_as_slow_a_link(slower, blamed):
    survey = healthy(2)
    survey.bandwidth[0, 1] /= slower
    survey.fft[1] /= 1.7
    assert standing_out(survey) == blamed


@pytest.mark.parametrize(
    ("count", "trials"), [(3, 20), (4, 20), (30, 20), (1000, 1), slow(1000, 20)]
)
def test_one_direction_at_70_percent_is_found_and_nothing_else(count, trials):
    def fault(survey):
        survey.bandwidth[2, 0] *= 0.7

    for seed in range(trials):
        assert standing_out(twice(count, seed, fault)) == {("n2", "n0")}
        assert standing_out(twice(count, seed, lambda _: None)) == set()


def test_threshold_follows_the_margin_and_the_spread():
    survey = healthy(30)
    survey.bandwidth[2, 0] = 0.58 * 12000
    assert standing_out(survey) == {("n2", "n0")}
    assert standing_out(survey, margin=0.8) == set()
    noisy = survey.bandwidth * np.random.default_rng(1).lognormal(0, 0.3, (30, 30))
    assert standing_out(replace(survey, bandwidth=noisy)) == set()


def behind_switches(labels, uplink):
    """Pairs that cross in the same round share each switch's uplink, which is so many links."""
    count, survey = len(labels), healthy(len(labels))
    survey.hosts[:] = map(str, range(count))
    for turn in range(count - 1):
        partners = (turn - np.arange(count)) % (count - 1)
        partners[-1] = turn * (count // 2) % (count - 1)
        partners[partners[-1]] = count - 1
        crossing = np.flatnonzero(labels != labels[partners])
        sharers = np.bincount(labels[crossing], minlength=labels.max() + 1)
        crowd = (sharers / uplink)[labels]
        ends = crossing, partners[crossing]
        survey.loaded[ends] /= np.maximum(1, np.maximum(crowd, crowd[partners]))[crossing]
        survey.bandwidth[ends] *= min(1, np.min(uplink))
    return survey


def named(labels):
    groups = (tuple(map(str, np.flatnonzero(labels == one))) for one in dict.fromkeys(labels))
    return tuple(groups)


@pytest.mark.parametrize(
    ("labels", "uplink"),
    [
        (np.array([0, 0, 1, 1]), 1),
        (np.array([0, 1, 1, 0]), 0.25),
        (np.array([0, 0, 0, 1, 0, 0, 0, 1]), 0.5),
        (np.arange(1000) // 500, 100),
        (np.arange(1000) // 20, 10),
    ],
    ids=["2+2", "thinner than a link", "6+2", "two halves", "50 switches"],
)
def test_groups_behind_thin_uplinks_are_named(labels, uplink):
    assert standing_out(behind_switches(labels, uplink)) == {named(labels)}


def test_one_weak_switch_among_fifty_and_a_bad_cable_beside_it():
    labels = np.arange(1000) // 20
    survey = behind_switches(labels, np.where(np.arange(50) == 7, 5, 20))
    survey.bandwidth[3, 900] /= 2
    assert standing_out(survey) == {named(labels == 7), ("3", "900")}


@pytest.mark.parametrize("count", [4, 5, 8])
def test_one_bad_cable_makes_no_groups(count):
    survey = healthy(count)
    for rates in (survey.bandwidth, survey.loaded):
        rates[[0, 1], [1, 0]] /= 10
    assert standing_out(survey) == {("n0", "n1"), ("n1", "n0")}


def test_round_trips_of_a_time_slice_are_put_down_to_the_disturbance(tmp_path, capsys, monkeypatch):
    survey = healthy(4)
    survey.latency[1] = survey.latency[2, 3] = 8000
    survey.bandwidth[0, 1] /= 3
    survey.lost[:] = 0.5
    assert standing_out(survey) == set()
    monkeypatch.setenv("FTBENCH_ALLOW_DISTURBED", "1")  # with which the status is 0
    print_survey(survey, [], tmp_path)
    assert capsys.readouterr().out.startswith("Nothing stands out")
    monkeypatch.delenv("FTBENCH_ALLOW_DISTURBED")
    print_survey(survey, [], tmp_path)
    said = words_of(capsys.readouterr().out)
    assert said.startswith("Cannot tell")
    assert "4 nodes lost up to 50%" in said
    assert "usual rate: n0 to n1" in said
    survey.lost[:] = 0, 0.5, 0, 0
    assert ("n1",) in standing_out(survey)


def test_records_with_no_figures_under_load_still_open():
    node = {"memory_mb_s": 1, "fft_mflop_s": 2, "latency_us": [3], "bandwidth_mb_s": [4]}
    data = {"format": 1, "benchmark": "links", "transport": "mpi", "ranks": 2, "nodes": [node]}
    (record,) = parse(json.dumps(data), "")
    assert record.nodes[0].bandwidth_mb_s == [4]


def faulty_thousand():
    survey = healthy(1000)
    survey.bandwidth[7] /= 4
    survey.bandwidth[:, 7] /= 4
    survey.bandwidth[:, 300] /= 2
    survey.latency[512] *= 3
    survey.latency[:, 512] *= 3
    survey.memory[999] /= 2
    survey.fft[40] /= 1.6
    survey.bandwidth[100, 200] /= 5
    return survey


def test_every_kind_of_fault_among_a_thousand_nodes():
    nodes = {(f"n{number}",) for number in (7, 40, 300, 512, 999)}
    assert standing_out(faulty_thousand()) == nodes | {("n100", "n200")}


def test_what_is_slow_only_once_does_not_stand_out():
    assert standing_out(faulty_thousand().best_with(healthy(1000))) == set()


def test_crowded_ranks_are_judged_by_their_bandwidth_alone():
    found = standing_out(replace(faulty_thousand(), oversubscribed=True))
    assert found == {("n7", "n300")}  # on so fast a network, a time slice explains the others
    slower = replace(faulty_thousand(), oversubscribed=True, message_bytes=2**26)
    assert standing_out(slower) == {("n7",), ("n300",), ("n100", "n200")}


@pytest.mark.parametrize("count", [5, slow(1000)])
def test_files(tmp_path, capsys, count):
    survey = healthy(count)
    survey.hosts[3] = 'a"b$\\c'
    survey.bandwidth[3] /= 3
    write_survey(survey, findings := findings_in(survey, MARGIN), MARGIN, tmp_path)
    print_survey(survey, findings, tmp_path)
    data = json.loads((tmp_path / "links.json").read_text())
    assert (data["slow_nodes"], len(data["pairs"])) == ([survey.hosts[3]], count * (count - 1))
    released = json.loads((ROOT / "tests/data/released/44cf281/links.json").read_text())
    assert data.keys() >= released.keys()
    assert data["pairs"][0].keys() >= released["pairs"][0].keys()
    assert data["worst_links"][0]["from"] == survey.hosts[3]
    pair = data["pairs"][3 * (count - 1) + 1]
    assert (pair["from"], pair["to"]) == (survey.hosts[3], "n1")
    assert pair["bandwidth_mb_s"] == pytest.approx(survey.bandwidth[3, 1], rel=1e-4)
    assert f"{survey.hosts[3]} sends at" in capsys.readouterr().out
    assert (tmp_path / "links.png").read_bytes().startswith(b"\x89PNG")


def test_one_node_is_refused(tool, build):
    result = tool("links", "--out", "out")
    assert result.returncode == 2
    assert "two nodes or more" in result.stderr
    result = build.program("net-mpi").launch(2, "--links")
    assert result.returncode == 2
    assert "all are on one" in result.stderr


@pytest.mark.parametrize(
    ("options", "left_out"),
    [("--ranks 2", ["c and d"]), ("--nodes 3", ["d"]), ("--ranks 5", ["d"]), ("--ranks 8", [])],
)
def test_hosts_that_get_no_rank_are_named(site, options, left_out):
    site.launcher("mpirun", OPEN_MPI, first="exit 1")
    script(site.programs / "net-mpi", f"# {WITH_OPEN_MPI}\necho 0")
    hosts = site.file("hosts", "a\nb\nc\nd\n")
    result = site.tool("links", "--out", "out", "--hostfile", hosts, *options.split())
    assert re.findall("the survey leaves out (.*);", result.stderr) == left_out


def survey_of(on_cluster, tmp_path, *words):
    result = on_cluster("links", "--out", "out", *words)
    assert result.returncode in (0, 4), result.stderr
    return result.returncode, json.loads((tmp_path / "out/links.json").read_text())


def with_launcher(tmp_path, host, command):
    """Runs the command on that host, before the ranks start."""
    on_host = command if host == "login" else f"ssh {host} {shlex.quote(command)}"
    mpirun = "mpirun --allow-run-as-root -np {ranks} --host {hosts} --bind-to none"
    before = script(tmp_path / "before", f'set -e; PATH=$PATH:/sbin\n{on_host}\nexec "$@"')
    return "--launcher", f"{before} {mpirun} --mca mpi_yield_when_idle 1"


@pytest.mark.slow
def test_private_cluster_with_one_node_throttled(on_cluster, tmp_path):
    throttle = "/sbin/tc qdisc replace dev eth0 root tbf rate 200mbit burst 256kb latency 100ms"
    words = ["--cluster", 3, "--link", "1gbit", *with_launcher(tmp_path, "node2", throttle)]
    status, data = survey_of(on_cluster, tmp_path, *words)
    assert status == 4
    assert data["findings"][0].startswith("node2 sends at 2")
    assert len(data["pairs"]) == 6
    stored = (tmp_path / "out/records.jsonl").read_text()
    assert [len(json.loads(line)["nodes"]) for line in stored.splitlines()] == [3, 3]
    assert not re.search(r"node\d", stored)


ONE_DIRECTION = """PATH=$PATH:/sbin; tc qdisc del dev eth0 root
tc qdisc add dev eth0 root handle 1: htb
tc class add dev eth0 parent 1: classid 1:1 htb rate 700mbit burst 64kb cburst 64kb quantum 60000
tc filter add dev eth0 parent 1: protocol ip u32 match ip dst 10.213.0.3 flowid 1:1"""
TWO_SWITCHES = """ip link add far mtu 9000 up type bridge
ip link add west mtu 9000 master switch up type veth peer name east mtu 9000
ip link set east master far up
for port in port2 port3; do ip link set $port master far; done
for end in west east; do tc qdisc add dev $end root tbf rate 1gbit burst 64k latency 100ms; done"""
FOUR_NODES = ["--cluster", 4, "--link", "1gbit"]


@pytest.mark.slow
@pytest.mark.alone
def test_private_cluster_with_one_direction_at_70_percent(on_cluster, tmp_path):
    words = [*FOUR_NODES, *with_launcher(tmp_path, "node2", ONE_DIRECTION)]
    status, data = survey_of(on_cluster, tmp_path, *words)
    assert (status, data["slow_links"], len(data["findings"])) == (4, [["node2", "node3"]], 1)


@pytest.mark.slow
@pytest.mark.alone
def test_private_cluster_of_two_switches(on_cluster, tmp_path):
    """The link between them is as fast as a node's, so no pair alone shows it."""
    words = [*FOUR_NODES, *with_launcher(tmp_path, "login", TWO_SWITCHES)]
    status, data = survey_of(on_cluster, tmp_path, *words)
    assert (status, data["groups"]) == (4, [["node1", "node4"], ["node2", "node3"]])
    assert (data["slow_nodes"], data["slow_links"]) == ([], [])
    assert data["loaded_mb_s"] == pytest.approx(0.6 * data["lone_pair_mb_s"], rel=0.15)


@pytest.mark.slow
@pytest.mark.alone
def test_load_test_on_two_switches(on_cluster, tmp_path):
    """One pattern of three stays within the switches, and in the others two pairs share a link."""
    launcher = with_launcher(tmp_path, "login", TWO_SWITCHES)[1]
    text = f'test = "load"\nsizes = "1M"\ndepth = 8\nlaunches = 1\nlauncher = "{launcher}"\n'
    (tmp_path / "s.toml").write_text(text + 'transport = "mpi"')
    result = on_cluster("sweep", "s.toml", "--out", "out", *FOUR_NODES)
    assert result.returncode == 0, result.stderr
    found = {one["operation"]: one["median"] for one in read(tmp_path / "out/records.jsonl")}
    expected = {"lone_pair": 125, "all_nodes": 75, "worst_pattern": 62.5}
    assert found == pytest.approx(expected, rel=0.12)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mpi", "rma", "shmem", "gasnet-udp", "upc-udp"])
def test_load_test_on_uneven_nodes(build, on_cluster, tmp_path, name):
    build.program(f"net-{name}")
    text = 'test = "load"\nsizes = 70000\ndepth = 3\nmilliseconds = 1\nlaunches = 1\nranks = 5\n'
    (tmp_path / "s.toml").write_text(text + f'transport = "{name}"')
    result = on_cluster("sweep", "s.toml", "--out", "out", "--cluster", 3)
    assert result.returncode == 0, result.stderr
    assert [one["verification"] for one in read(tmp_path / "out/records.jsonl")] == ["passed"] * 3


@pytest.mark.slow
@pytest.mark.alone
def test_check_names_the_node_whose_sending_is_slow(on_cluster, tmp_path):
    """The flood goes from the other one."""
    text = 'transport = "mpi"\ntest = "flood"\nsizes = "512K"\ndepth = 8\nmilliseconds = 20\n'
    (tmp_path / "s.toml").write_text(text + 'launches = 2\ncluster = 2\nlink = "2gbit"')
    assert on_cluster("sweep", "s.toml", "--out", "base").returncode == 0
    throttle = "/sbin/tc qdisc replace dev eth0 root tbf rate 400mbit burst 256kb latency 100ms"
    words = ["check", "--baseline", "base", "--out", "now"]
    assert on_cluster(*words).returncode == 0
    result = on_cluster(*words, *with_launcher(tmp_path, "node2", throttle))
    assert result.returncode == 4, result.stdout + result.stderr
    assert "Likely cause: node2 sends at" in words_of(result.stdout)
    (figure,) = json.loads((tmp_path / "now/check.json").read_text())["figures"]
    assert figure["slowdown"] == pytest.approx(5, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mpi", "rma", "gasnet-udp", "upc-udp"])
def test_private_cluster_gives_each_direction_its_links_rate(build, on_cluster, tmp_path, name):
    build.program(f"net-{name}")
    _, data = survey_of(
        on_cluster, tmp_path, "--cluster", 2, "--link", "400mbit", "--transport", name
    )
    assert [(pair["from"], pair["to"]) for pair in data["pairs"]] == [
        ("node1", "node2"),
        ("node2", "node1"),
    ]
    for pair in data["pairs"]:
        assert 5 < pair["bandwidth_mb_s"] < 53


@pytest.mark.slow
def test_crowded_upc_does_not_warn_of_the_tools_own_setting(build, on_cluster):
    build.program("net-upc-udp")
    result = on_cluster("links", "--out", "out", "--cluster", 3, "--transport", "upc-udp")
    assert "among 3 nodes" in result.stdout
    assert "POLITE" not in result.stderr


@pytest.mark.slow
@pytest.mark.alone
def test_private_cluster_with_one_cpu_kept_busy(on_cluster, tmp_path):
    cpus = cluster.cpu_shares(2)[1]
    with busy(cpus[0], count=8):
        status, data = survey_of(
            on_cluster, tmp_path, "--cluster", 2, "--ranks-per-node", len(cpus)
        )
    assert (status, data["slow_nodes"]) == (4, ["node2"])
