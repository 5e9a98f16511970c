"""Small sweeps, and the ways to run them."""

from pathlib import Path

from support.programs import run_job, script

TINY = 'grid = "16x12x8"\ntransport = "mpi"\nlaunches = 1\n'


def sweep(ftbench, tmp_path, text, *options, **more):
    (tmp_path / "sweep.toml").write_text(text)
    return ftbench("sweep", "sweep.toml", "--out", "out", *options, **more)


def troubled_sweep(tmp_path, trouble, timeout):
    """A launcher that misbehaves, once `trouble` matches, for as long as the file `broken`
    exists."""
    (tmp_path / "broken").touch()
    launcher = script(
        tmp_path / "launch", f'shift\n[ -e broken ] && case "$*" in {trouble} esac\nexec "$@"'
    )
    return TINY + f'ranks = 1\ntimeout = {timeout}\nlauncher = "{launcher} {{ranks}}"\n'


HANG = "trap '' TERM; set -m; sleep 100 & echo $! >pid; wait"


def is_running(pid_file):
    status = Path("/proc", pid_file.read_text().strip(), "status")
    return status.exists() and "zombie" not in status.read_text()


ALONE = TINY + 'ranks = 1\nalgorithm = "slabs"\nlauncher = "env N={ranks}"\n'


def by_sweep(ftbench, tmp_path, text, env):
    result = sweep(ftbench, tmp_path, text, env=env)
    assert result.returncode == 0, result.stderr
    return result.stderr


def by_batch_script(ftbench, tmp_path, text, env):
    assert sweep(ftbench, tmp_path, text, "--slurm", env=env).returncode == 0
    result = run_job([tmp_path / "out/job-1-ranks.sh"], env)
    assert result.returncode == 0, result.stderr
    return result.stderr
