"""Host files and allocations, and where their slots put the ranks."""

import shlex
import tracemalloc

import pytest
from ftbench.errors import UserError
from ftbench.launching.placements import Site, find_site
from ftbench.site.hosts import parse_hosts
from support.mock_site import HYDRA, OPEN_MPI
from support.programs import run

ALLOCATION = {"SLURM_JOBID": "7", "SLURM_NODELIST": "n[1-2]"}
WITH_LAUNCH_NODE = "launch1\n" + "c01\n" * 4 + "c02\n" * 4


def names(text):
    return [host.name for host in parse_hosts(text, "hosts")]


def layout(site, ranks=0, nodes=0, per_node=0):
    where = site.place(ranks, nodes, per_node)
    return " ".join(f"{host}:{n}" for host, n in zip(where.hosts, where.blocks, strict=True))


def allocation():
    return find_site(None, 0, batch=False, local=False)


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("node1\nnode2", None),
        ("node1 node2\n", None),
        ("node1,node2", None),
        ("node[1-2]\n", None),
        ("# rack 1\n\n\tnode1 \n\u00a0node2\n", None),
        ("node1 ansible_host=10.0.0.1\nnode2 ansible_host=10.0.0.2", None),
        ("node[1,2] slots=4", 4),
        ("login slots=0\nnode1 slots=2\nnode2 slots = 2 max_slots=4\n", 2),
        ("login max-slots=0\nnode1 max-slots=3\nnode2 max_slots=3\n", 3),
        ("login:0\nnode1:2\nnode2:2 ifhn=10.0.0.2 # MPICH\n", 2),
        ("node1:2:ib0,node2:2:ib0", 2),
        ("node1*2,node2*2", 2),
        ("node1 np=2\nnode2 ncpus=2", 2),
        ("node1\nnode1\nnode2\nnode2\n", 2),
        ("node1 4 all.q@node1 UNDEFINED\nnode2 4 all.q@node2 0,0:0,1\n", 4),
        ("node1 4 all.q@node1\nnode2 1 all.q@node2\nnode2 3 long.q@node2\n", 4),
        ("login 0 node1 2 node2 2", 2),
    ],
)
def test_host_files_of_launchers_and_schedulers(text, slots):
    found = [(host.name, host.slots) for host in parse_hosts(text, "hosts")]
    assert found == [("node1", slots), ("node2", slots)]


def test_names_keep_their_zeros_and_order():
    assert names("r[2-3]n[09-10],gpu7") == ["r2n09", "r2n10", "r3n09", "r3n10", "gpu7"]
    assert names("head\nn1 n2\nn3 n4") == ["head", "n1", "n2", "n3", "n4"]
    assert names("10.0.0.1 10.0.0.2\n10.0.0.3 10.0.0.4") == [f"10.0.0.{n}" for n in range(1, 5)]
    assert names("28\n28\n29\n") == ["28", "29"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\n-oProxyCommand", "line 2: '-oProxyCommand' is not a host name"),
        ("a$(reboot)", "is not a host name"),
        ("n[4-1]", "is not a range"),
        ("n[1-4", "is not a host name"),
        ("4 node1", "'4' comes before any host name"),
        ("login slots=0", "lists no hosts"),
        ("n1 slots=four", "'slots' takes a whole number, not 'four'"),
        ("fd00::1 slots=2\nfd00::2 slots=2", "'fd00::1' is an IPv6 address"),
        ("2001:0:0:0:0:0:0:1", "is an IPv6 address"),
        ("n1:n1:n2:n2", "colons do not separate hosts"),
        ("n1:2:n2:2", "colons do not separate hosts"),
        ("rank 0=n1 slot=0\nrank 1=n2 slot=0", "this is a rank file"),
        ("10.0.0.1 n1", "'n1' may be a remark on '10.0.0.1'"),
        ("n1.example.org n1", "'n1' may be a remark"),
        ("n1 idle\nn2 down", "line 1: 'idle' may be a remark on 'n1'"),
        ("n1\nn2 down", "line 2: 'down' may be a remark on 'n2'"),
        ("n1 gpu:4\nn2 gpu:4", "'gpu' may be a remark on 'n1'"),
        ("n1 mlx5_0:1", "'mlx5_0' may be a remark on 'n1'"),
        ("n1 slots=4 up\nn2 slots=4", "'up' may be a remark on 'n1'"),
        ("n1 1 debug idle", "'idle' may be a remark on 'n1'"),
        ("n1 32 64000", "'n1' has two counts"),
        ("hostname,slots\nn1,4", "line 1: 'hostname,slots' looks like a heading"),
        ("NODELIST\nn[1-2]", "looks like a heading"),
    ],
)
def test_bad_host_file(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_hosts(text, "hosts")


@pytest.mark.parametrize(
    "text",
    ["n[1-999999999]", "n[1-999][1-999][1-999]", "n" + "[1-999999]" * 100, "n[1,1-99999,7]\n" * 70],
)
def test_huge_ranges_are_refused_before_they_are_expanded(text):
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="limit of 100,000"):
            parse_hosts(text, "hosts")
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "counts", "expected"),
    [
        ("a b", {"ranks": 5}, "a:3 b:2"),
        ("a b c", {"ranks": 4}, "a:2 b:2"),
        ("a:7 b:1", {"ranks": 8}, "a:7 b:1"),
        ("a:1 b:7", {"ranks": 4}, "a:1 b:3"),
        ("a:8 b:8", {"ranks": 4}, "a:2 b:2"),
        ("a:1\nb", {"ranks": 4}, "a:1 b:3"),
        ("a:7 b:1", {"ranks": 8, "per_node": 4}, "a:4 b:4"),
        ("a:2 b:2 c:8", {"ranks": 4, "nodes": 2}, "a:2 b:2"),
        (WITH_LAUNCH_NODE, {"ranks": 8, "nodes": 2}, "c01:4 c02:4"),
        ("a:1 b:1", {"ranks": 64}, "a:32 b:32"),
        ("a:1 b:3", {"ranks": 8}, "a:2 b:6"),
        ("a slots=1 max-slots=1\nb slots=1", {"ranks": 4}, "a:1 b:3"),
        ("a max-slots=1\nb max-slots=1", {"ranks": 4, "per_node": 2}, "a:2 b:2"),
    ],
)
def test_slots_place_the_ranks(text, counts, expected):
    assert layout(Site(parse_hosts(text, "hosts")), **counts) == expected


def test_max_slots_are_never_exceeded():
    with pytest.raises(UserError, match="max_slots allow 2 ranks on 2 node"):
        Site(parse_hosts("a max-slots=1\nb max-slots=1", "hosts")).place(4, 0, 0)


@pytest.mark.parametrize(
    ("variable", "text", "counts", "expected"),
    [
        ("PBS_NODEFILE", "a\na\nb\nb\n", {"ranks": 4}, "a:2 b:2"),
        ("PBS_NODEFILE", "28\n28\n29\n29\n", {}, "28:1 29:1"),
        ("PBS_NODEFILE", "node\n29\n", {"ranks": 64}, "node:32 29:32"),
        ("PE_HOSTFILE", "a 1 all.q UNDEFINED\n7 3 all.q 0,0:0,1\n", {"ranks": 4}, "a:1 7:3"),
        ("LSB_DJOB_HOSTFILE", WITH_LAUNCH_NODE, {"ranks": 8, "nodes": 2}, "c01:4 c02:4"),
        ("LSB_DJOB_HOSTFILE", WITH_LAUNCH_NODE, {"ranks": 8}, "c01:4 c02:4"),
        ("LSB_DJOB_HOSTFILE", WITH_LAUNCH_NODE, {}, "c01:1 c02:1"),
        ("LSB_DJOB_HOSTFILE", WITH_LAUNCH_NODE, {"per_node": 4}, "c01:4 c02:4"),
        ("LSB_DJOB_HOSTFILE", WITH_LAUNCH_NODE, {"ranks": 9}, "launch1:1 c01:4 c02:4"),
        ("LSB_DJOB_HOSTFILE", "a\nb\n", {"ranks": 4}, "a:2 b:2"),
    ],
)
def test_node_files_of_schedulers(site, variable, text, counts, expected):
    site.export(**{variable: site.file("nodes", text)})
    assert layout(allocation(), **counts) == expected


@pytest.mark.parametrize(
    ("tasks", "cpus", "ranks", "expected"),
    [
        ("7,1", "7,1", 8, "n1:7 n2:1"),
        ("1(x2)", "", 128, "n1:64 n2:64"),
        ("2,1", "32(x2)", 64, "n1:32 n2:32"),  # sbatch -N 2 -n 3 --exclusive
        ("1", "2,6", 8, "n1:2 n2:6"),  # inside a step of one task
    ],
)
def test_slurms_counts(site, tasks, cpus, ranks, expected):
    site.export(**ALLOCATION, SLURM_TASKS_PER_NODE=tasks, SLURM_JOB_CPUS_PER_NODE=cpus)
    assert layout(allocation(), ranks) == expected


def test_lsf_without_a_node_file(site):
    site.export(LSB_MCPU_HOSTS="a 2 b 6 ")
    assert layout(allocation(), 8) == "a:2 b:6"


def test_missing_node_file_names_its_variable(site):
    site.export(PBS_NODEFILE="/nonexistent")
    with pytest.raises(UserError, match="PBS_NODEFILE: cannot read /nonexistent"):
        allocation()


@pytest.mark.parametrize(
    ("transport", "launcher", "expected"),
    [
        ("shmem", "native", "oshrun -np 8 --bind-to none --host n1:4,n2:4 --map-by ppr:4:node -x "),
        ("upc-udp", "native", "'GASNET_SSH_SERVERS=n1 n1 n1 n1 n2 n2 n2 n2' upcrun -q -n 8 "),
        ("gasnet-udp", "srun", "GASNET_CSPAWN_CMD=srun --ntasks=8"),
        ("mpi", "srun", "--whole --nodes=2 --ntasks-per-node=4 --nodelist=n1,n2"),
        ("mpi", "flux", "--exclusive -o exit-on-error --requires=host:n1,n2 /"),
        ("rma", "aprun -n {ranks} -N {ranks_per_node} '$x;y'", "aprun -n 8 -N 4 '$x;y' /"),
        ("rma", "run {ranks} {hosts}", "run 8 n1,n2 /"),
    ],
)
def test_commands_for_a_cluster(site, transport, launcher, expected):
    site.program(transport)
    site.launcher("oshrun", OPEN_MPI)
    hosts = site.file("hosts", "# rack 1\r\nn1 slots=4\r\nn1\r\n\r\nn2:4\r\n")
    result = site.dry_run(transport, "--ranks", 8, "--launcher", launcher, "--hostfile", hosts)
    assert expected in result.stdout
    assert "--bind on" in result.stdout


def test_piped_host_list_serves_every_run(build):
    tool = shlex.quote(str(build.folder / "bin" / "ftbench"))
    options = "--dry-run --class S --transport mpi --ranks 2 --hostfile /dev/stdin"
    lines = run(["sh", "-c", f"echo a b | {tool} compare {options}"]).stdout.splitlines()
    assert lines
    assert all("a:1,b:1" in line or "-hosts a,b" in line for line in lines)


def test_ranks_alone_use_the_allocation(site):
    site.program("gasnet-smp")
    site.export(**ALLOCATION)
    result = site.dry_run("all", "--ranks", 128)
    assert "n1:64,n2:64" in result.stdout
    assert "-smp" not in result.stdout


def test_plans_inside_a_job_step(build, site):
    site.export(**ALLOCATION, SLURM_STEP_ID=0)
    assert build.program("ft-mpi").alone("--plan", env=ALLOCATION | {"SLURM_STEP_ID": "0"}).stdout
    site.export(PMIX_RANK=0)
    site.launcher("mpirun", OPEN_MPI)
    assert "--host n1:1,n2:1" in site.command("mpi").launcher


def test_oshrun_of_another_maker_gets_its_own_flags(site):
    site.program("shmem")
    site.launcher("oshrun", HYDRA)
    site.export(**ALLOCATION)
    assert site.command("shmem").launcher == "oshrun -n 2 -bind-to none -ppn 1 -hosts n1,n2"


def test_tools_settings_give_way_to_the_users(site):
    name = "OMPI_MCA_btl_tcp_eager_limit"
    assert name not in site.dry_run("mpi", "--link", "4gbit").stdout
    site.export(**ALLOCATION)
    assert site.command("mpi").variables[name] == "4194304"
    site.export(**{name: 65536})
    assert name not in site.command("mpi").variables
