"""A launch that hangs is ended soon, and one that is only slow is left alone."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from ftbench.campaigns.limits import Limits
from ftbench.campaigns.sweep import build_campaign
from ftbench.launching.launch import Launch
from ftbench.processes.process import Command, Outcome, execute
from ftbench.processes.stalls import Watch
from ftbench.site import programs
from support.programs import preloading, script
from support.samples import ft_record, loaded, read

PATIENCE = 0.8
SEND = """\
import socket, time
sender, end = socket.socket(type=socket.SOCK_DGRAM), time.monotonic() + 2.5
while time.monotonic() < end:
    sender.sendto(bytes(20000), ("127.0.0.1", 9))
    time.sleep(0.01)
"""


def on_own_loopback(build, *words):
    build.needs("link")
    setup = 'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$@"'
    return Command(["unshare", "-rn", "sh", "-c", setup, "sh", *map(str, words)])


def test_silent_launch_is_ended(build, tmp_path):
    program = Path(shutil.copy(shutil.which("sleep"), tmp_path))
    outcome = execute(on_own_loopback(build, program, 60), 60, Watch([program], PATIENCE, False))
    assert outcome.has_stalled


def test_launch_that_keeps_sending_outlasts_the_patience(build, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHOME", sys.base_prefix)
    program = Path(shutil.copy(sys.executable, tmp_path))
    command = on_own_loopback(build, program, "-S", "-c", SEND)
    outcome = execute(command, 60, Watch([program], PATIENCE, True))
    assert outcome.status == 0, outcome.errors


@pytest.mark.parametrize("presumes_silence", [False, True])
def test_ranks_on_other_machines_show_no_traffic(tmp_path, presumes_silence):
    watch = Watch([tmp_path / "elsewhere"], PATIENCE, presumes_silence)
    assert any(watch.finds_stall() for _ in range(100)) == presumes_silence


def limits_of(build, **sweep):
    sweep |= {"transport": "mpi", "algorithm": "pencils", "launches": 1}
    campaign = build_campaign(sweep, programs.find(build.folder / "bin"), Path("out"), Path())
    return Limits(campaign), campaign.runs[0]


def trial_over(provider):
    records = loaded([ft_record("mpi", "slabs", 4, fabric={"provider": provider})])
    return SimpleNamespace(records=records)


def test_class_d_may_compute_for_long_and_take_hours(build):
    limits, run = limits_of(build, **{"class": "D"})
    assert limits.watch({run: trial_over("tcp")}).interval > 300
    assert limits.timeout(run) > 3 * 3600


def test_users_timeout_stands(build):
    limits, run = limits_of(build, timeout=50, **{"class": "D"})
    assert limits.timeout(run) == 50


@pytest.mark.parametrize("provider", ["verbs", "shared memory", ""])
def test_silence_is_no_sign_where_sockets_do_not_carry_the_data(build, provider):
    limits, run = limits_of(build, **{"class": "S"})
    assert limits.watch({run: trial_over(provider)}) is None


@pytest.mark.parametrize(("network", "is_held"), [("ofi", True), ("udp", False)])
def test_unseen_ofi_launch_is_held_to_its_own_earlier_length(build, tmp_path, network, is_held):
    limits, run = limits_of(build, **{"class": "S"})
    run = replace(run, program=programs.Program("gasnet", network, tmp_path / "ft"))

    def looks_until_ended():
        watch = limits.watch({replace(run, launch=3): trial_over("tcp")})
        return next((n * watch.interval for n in range(1, 100) if watch.finds_stall()), None)

    assert looks_until_ended() is None
    limits.learn_from([Launch(run, Command([]), Outcome(0, "", "", 100), [], None)])
    assert looks_until_ended() == (3 * 100 + 30 if is_held else None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        ["compare", "--class", "S", "--algorithm", "exchange", "--no-micro", "--launches", 1],
        ["calibrate"],
    ],
    ids=lambda words: words[0],
)
def test_hung_launch_is_made_again_under_default_settings(build, ftbench, tmp_path, words):
    """In the first launch after the trial, the ranks hang as they start."""
    build.needs("link")
    _, preload = preloading("stalled_rank", tmp_path)
    launcher = script(
        tmp_path / "launch",
        f'ranks=$1; shift; case "$*" in *--wisdom*) mkdir hung && stop={preload};; esac\n'
        'exec mpirun -np $ranks env $stop "$@"',
    )
    where = ["--transport", "mpi", "--link", "4gbit", "--launcher", f"{launcher} {{ranks}}"]
    result = ftbench(*words, *where, "--out", "out", timeout=900)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("had stopped making progress") == 1
    if words[0] == "compare":
        assert len(read(tmp_path / "out/records.jsonl")) == 1
