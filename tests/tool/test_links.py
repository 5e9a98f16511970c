"""ftbench links: its analysis on made-up surveys, and the real one on a private cluster."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from ftbench.commands.links.findings import Survey, findings_in
from ftbench.commands.links.result import write_survey
from ftbench.site import cluster
from support.machine import busy
from support.programs import script, slow


def healthy(count):
    """Nodes sit 20 to a switch, and a hop between switches doubles the latency."""
    noise = np.random.default_rng(count).lognormal
    switches = np.arange(count) // 20
    itself = np.where(np.eye(count), np.nan, 1)
    return Survey(
        [f"n{number}" for number in range(count)],
        memory=9000 * noise(0, 0.03, count),
        fft=20000 * noise(0, 0.03, count),
        latency=np.where(switches[:, None] == switches, 2, 4)
        * noise(0, 0.08, (count, count))
        * itself,
        bandwidth=12000 * noise(0, 0.05, (count, count)) * itself,
        message_bytes=2**20,
        oversubscribed=False,
    )


def standing_out(survey):
    return {finding.hosts for finding in findings_in(survey)}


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
    assert standing_out(survey) == {("n1",)}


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
    assert found == {("n7",), ("n300",), ("n100", "n200")}


@pytest.mark.parametrize("count", [5, slow(1000)])
def test_files(tmp_path, capsys, count):
    survey = healthy(count)
    survey.hosts[3] = 'a"b$\\c'
    survey.bandwidth[3] /= 3
    write_survey(survey, findings_in(survey), tmp_path)
    data = json.loads((tmp_path / "links.json").read_text())
    assert (data["slow_nodes"], len(data["pairs"])) == ([survey.hosts[3]], count * (count - 1))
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


def survey_of(on_cluster, tmp_path, *words):
    result = on_cluster("links", "--out", "out", *words)
    assert result.returncode in (0, 4), result.stderr
    return result.returncode, json.loads((tmp_path / "out/links.json").read_text())


def with_launcher(tmp_path, host, command):
    """Runs the command on that node, before its rank."""
    before = script(tmp_path / "before", f'[ "$(hostname)" != {host} ] || {command}\nexec "$@"')
    mpirun = "mpirun --allow-run-as-root -np {ranks} --host {hosts} --bind-to none"
    return "--launcher", f"{mpirun} {before}"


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
@pytest.mark.alone
def test_private_cluster_with_one_cpu_kept_busy(on_cluster, tmp_path):
    cpus = cluster.cpu_shares(2)[1]
    with busy(cpus[0], count=8):
        status, data = survey_of(
            on_cluster, tmp_path, "--cluster", 2, "--ranks-per-node", len(cpus)
        )
    assert (status, data["slow_nodes"]) == (4, ["node2"])
