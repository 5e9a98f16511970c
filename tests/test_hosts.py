"""Host files, allocations, and the commands that they lead to."""

import os
import shlex

import pytest
from ftbench.errors import UserError
from ftbench.running.hosts import parse_hosts
from programs import run, script

ALLOCATION = {"SLURM_JOBID": "7", "SLURM_NODELIST": "n[1-2]"}


@pytest.mark.parametrize(
    "text",
    [
        "node1\nnode2",
        "node1 node2\n",
        "node1,node2",
        "node[1-2]\n",
        "node[1,2] slots=4",
        "login slots=0\nnode1 slots=2\nnode2 slots = 2 max_slots=4\n",
        "login:0\nnode1:2\nnode2:2 ifhn=10.0.0.2 # MPICH\n",
        "node1:2:ib0,node2:2:ib0",
        "node1\nnode1\nnode2\nnode2\n",
        "node1 4 all.q@node1 UNDEFINED\nnode2 4 all.q@node2 0,0:0,1\n",
        "login 0 node1 2 node2 2",
        "# rack 1\n\n\tnode1 \n\u00a0node2\n",
    ],
)
def test_host_files_of_launchers_and_schedulers(text):
    assert parse_hosts(text, "hosts") == ("node1", "node2")


def test_ranges_keep_their_zeros_and_order():
    assert parse_hosts("r[2-3]n[09-10],gpu7", "") == ("r2n09", "r2n10", "r3n09", "r3n10", "gpu7")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\n-oProxyCommand", "line 2: '-oProxyCommand' is not a host name"),
        ("a$(reboot)", "is not a host name"),
        ("n[4-1]", "is not a range"),
        ("n[1-4", "is not a host name"),
        ("n[1-999999999]", "limit of 100,000"),
        ("n[1-999][1-999][1-999]", "limit of 100,000"),
        ("4 node1", "'4' comes before any host name"),
        ("login slots=0", "lists no hosts"),
    ],
)
def test_bad_host_file(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_hosts(text, "hosts")


def first_command(ftbench, transport, *options, **more):
    result = ftbench(
        "compare", "--class", "C", "--dry-run", "--transport", transport, *options, **more
    )
    assert result.returncode == 0, result.stderr
    return next(line for line in result.stdout.splitlines() if "--class" in line)


@pytest.mark.parametrize(
    ("transport", "launcher", "expected"),
    [
        ("shmem", "native", "oshrun -np 8 --bind-to none --host n1:4,n2:4 --map-by ppr:4:node -x "),
        ("upc-udp", "native", "'GASNET_SSH_SERVERS=n1 n1 n1 n1 n2 n2 n2 n2' upcrun -q -n 8 "),
        ("gasnet-udp", "srun", "GASNET_CSPAWN_CMD=srun --ntasks=8"),
        ("mpi", "srun", "--whole --nodes=2 --ntasks-per-node=4 --nodelist=n1,n2"),
        ("rma", "aprun -n {ranks} -N {ranks_per_node} '$x;y'", "aprun -n 8 -N 4 '$x;y' /"),
        ("rma", "run {ranks} {hosts}", "run 8 n1,n2 /"),
    ],
)
def test_commands_for_a_cluster(build, ftbench, tmp_path, transport, launcher, expected):
    build.program(f"ft-{transport}")
    (tmp_path / "hosts").write_bytes(b"# rack 1\r\nn1 slots=4\r\nn1\r\n\r\nn2:4\r\n")
    options = ("--ranks", 8, "--launcher", launcher, "--hostfile", "hosts")
    command = first_command(ftbench, transport, *options)
    assert expected in command
    assert "--bind on" in command


def test_piped_host_list_serves_every_run(build):
    tool = shlex.quote(str(build.folder / "bin" / "ftbench"))
    options = "--dry-run --transport mpi --ranks 2 --hostfile /dev/stdin"
    lines = run(["sh", "-c", f"echo a b | {tool} compare {options}"]).stdout.splitlines()
    assert lines
    assert all("a:1,b:1" in line or "-hosts a,b" in line for line in lines)


def test_ranks_alone_use_the_allocation(ftbench):
    result = ftbench("compare", "--ranks", 128, "--dry-run", env=ALLOCATION)
    assert "n1:64,n2:64" in result.stdout
    assert "-smp" not in result.stdout


def test_allocations_of_other_schedulers(ftbench, tmp_path):
    (tmp_path / "nodes").write_text("a\na\nb\nb\n")
    env = {"PBS_NODEFILE": str(tmp_path / "nodes")}
    assert "a:2,b:2" in first_command(ftbench, "mpi", "--ranks", 4, env=env)


def test_plans_inside_a_job_step(build, ftbench):
    step = ALLOCATION | {"SLURM_STEP_ID": "0"}
    assert build.program("ft-mpi").alone("--plan", env=step).returncode == 0
    assert "n1:1,n2:1" in first_command(ftbench, "mpi", env=step | {"PMIX_RANK": "0"})


def test_oshrun_of_another_maker_gets_its_own_flags(build, ftbench, tmp_path):
    build.program("ft-shmem")
    script(tmp_path / "oshrun", "echo 'HYDRA build details:'")
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"} | ALLOCATION
    assert "oshrun -n 2 -bind-to none -ppn 1 -hosts n1,n2" in first_command(
        ftbench, "shmem", env=env
    )


def test_tools_settings_give_way_to_the_users(ftbench):
    name = "OMPI_MCA_btl_tcp_eager_limit"
    assert f"{name}=4194304" in first_command(ftbench, "mpi", env=ALLOCATION)
    assert name not in first_command(ftbench, "mpi", env=ALLOCATION | {name: "65536"})
    assert name not in first_command(ftbench, "mpi", "--link", "4gbit")
