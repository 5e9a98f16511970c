"""Real Slurm and other MPIs, on private nodes. `make test-components` installs and builds them."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from support.fftw_programs import (
    LIBRARIES,
    SMALL,
    assert_behave_as_on_fftw,
    build_interpreter,
    random_programs,
)
from support.machine import by_hand
from support.programs import ACROSS_NODES, BARE, ROOT, run
from support.samples import read

MPIS = {
    "openmpi5": "Open MPI v?5",
    "mpich4": r"MPICH Version:\s+4",
    "mpich5": r"MPICH Version:\s+5",
    "intel": r"Intel\(R\) MPI",
}
QUICK = ["compare", "--class", "S", "--quick", "--out", "out"]
HOUR = 3600
HOSTS = ROOT / "tests/hosts"
UNEVEN = "salloc -N2 --exclusive env SLURM_TASKS_PER_NODE=1,3"


@pytest.fixture(params=MPIS)
def mpi(request):
    """Its name, the tool's option for its programs, and what loading its module would set."""
    folder = Path(request.config.option.components).resolve()
    libraries = {"LD_LIBRARY_PATH": str(folder / request.param / "lib")}
    return request.param, ["--bin", folder / f"{request.param}-build/bin"], libraries


def under_slurm(tmp_path, command, env=None):
    if os.geteuid() != 0:
        pytest.skip("slurmd needs real root")
    words = [ROOT / "tests/slurm-cluster.sh", "bash", "-c", command]
    result = run(words, env, timeout=HOUR, base=BARE, cwd=tmp_path)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def tool(build, *words):
    return shlex.join(map(str, [build.folder / "bin/ftbench", *words]))


def built(build):
    return {name for name in ACROSS_NODES if (build.folder / f"bin/ft-{name}").exists()}


def assert_all_ran(tmp_path, names, blocks, kinds=("ft", "net")):
    files = tmp_path.glob("out/records*.jsonl")
    records = [r for file in files for r in read(file) if r["transport"] != "fftw-mpi"]
    ran = {
        (f"{r['transport']}-{r['network']}".removesuffix("-default"), r["benchmark"])
        for r in records
    }
    assert ran >= {(name, kind) for name in names for kind in kinds}
    for record in records:
        assert record["verification"] == "passed"
        assert sorted(record["environment"]["rank_blocks"]) == blocks
    return records


def test_partitioned(on_cluster, tmp_path, mpi):
    name, programs, env = mpi
    sweep = 'class = "S"\ntransport = "mpi"\nalgorithm = "partitioned"\nlaunches = 1\n'
    (tmp_path / "sweep.toml").write_text(
        sweep + 'ranks = 4\nprocs = ["1x4", "2x2"]\npoll = [1, 40]\ncluster = 2'
    )
    result = on_cluster("sweep", "sweep.toml", "--out", "out", *programs, env=env)
    if name == "intel" and "MPI_Psend_init" in result.stderr:
        pytest.skip("this MPI has no partitioned messages")
    assert result.returncode == 0, result.stderr
    for record in assert_all_ran(tmp_path, {"mpi"}, [2, 2], ["ft"]):
        assert name == "intel" or record["parts_leave_early"] == (name == "openmpi5")


@pytest.mark.parametrize(
    ("where", "blocks"), [("--cluster 2 --ranks 3", [1, 2]), ("--link 8gbit", [2])]
)
def test_other_mpis(on_cluster, tmp_path, mpi, where, blocks):
    name, programs, env = mpi
    result = on_cluster(*QUICK, *programs, *where.split(), env=env)
    assert result.returncode == 0, result.stderr
    names = {"mpi", "rma"} | ({"shmem"} if name == "openmpi5" else set())
    for record in assert_all_ran(tmp_path, names, blocks):
        assert re.search(MPIS[name], record["environment"]["libraries"]["communication"])
        assert record["fabric"]["provider"] == "tcp"


def test_other_mpis_follow_uneven_slots(build, tmp_path, mpi):
    _, programs, env = mpi
    (tmp_path / "hosts").write_text("node1 slots=1\nnode2 slots=3\n")
    words = ("doctor", "--ranks", 4, "--hostfile", tmp_path / "hosts", "--transport", "mpi")
    result = by_hand(build, build.folder / "bin/ftbench", *words, *programs, env=env)
    assert "mpi: verified on 4 ranks across 2 nodes" in result.stdout


def test_other_mpis_in_an_allocation(build, tmp_path, mpi):
    _, programs, env = mpi
    under_slurm(tmp_path, f"salloc -N2 {tool(build, *QUICK, '--ranks', 3, *programs)}", env)
    assert_all_ran(tmp_path, {"mpi", "rma"}, [1, 2])


@pytest.mark.parametrize(
    ("inside", "options", "blocks"),
    [
        ("salloc -N2", "--ranks 4 --nodes 2 --hostfile hosts", [2, 2]),
        ("salloc -N2 srun -N1 -n1 --mpi=pmix", "--ranks 2", [1, 1]),
        ("salloc -N2 --exclusive", "--ranks 3 --launcher srun", [1, 2]),
        (UNEVEN, "--ranks 4", [1, 3]),
        (UNEVEN, "--ranks 4 --launcher srun", [1, 3]),
    ],
)
def test_compare_in_an_allocation(build, tmp_path, inside, options, blocks):
    (tmp_path / "hosts").write_text("node[1-2]\n")
    under_slurm(tmp_path, f"{inside} {tool(build, *QUICK, '--algorithm', 'slabs')} {options}")
    records = assert_all_ran(tmp_path, built(build), blocks)
    assert not {record["why_alone"] for record in records if "why_alone" in record}
    assert sum("turns" in record for record in records) >= 2 * len(built(build))


@pytest.mark.parametrize("launcher", ["srun", "native"])
def test_batch_scripts(build, tmp_path, launcher):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/site").write_text("#%Module\nsetenv OMP_WAIT_POLICY passive\n")
    (tmp_path / "sweep.toml").write_text(
        f'nodes = 2\nranks = 2\nlaunches = 2\nlauncher = "{launcher}"\n'
        '[[ft]]\nclass = "S"\nalgorithm = "slabs"\n'
        '[[net]]\ntest = "latency"\nsizes = "8"\nmilliseconds = 1\nlaunches = 1\n'
        f'[slurm]\ntime = 30\nmodules = ["{tmp_path}/modules/site"]\n'
    )
    write = tool(build, "sweep", "sweep.toml", "--slurm", "--out", "out")
    under_slurm(tmp_path, f"{write} && sbatch --wait out/job-*.sh || {{ cat slurm-*.out; false; }}")
    records = assert_all_ran(tmp_path, built(build), [1, 1])
    assert {record["round"] for record in records} == {0, 1}
    assert {record["environment"]["tuning"]["OMP_WAIT_POLICY"] for record in records} == {"passive"}


ONE_JOB = ["compare", "--slurm", "--class", "S", "--nodes", 2, "--out", "out"]


def test_one_job_gives_the_whole_answer_and_names_a_slow_node(build, tmp_path):
    build.program("ft-upc-udp")
    limit = "/sbin/tc qdisc add dev eth0 root tbf rate {} burst 256kb latency 100ms"
    steps = [f"ssh node1 {limit.format('4gbit')}", f"ssh node2 {limit.format('2gbit')}"]
    steps += [tool(build, *ONE_JOB, "--transport", "mpi,upc-udp")]
    steps += ["sbatch --wait --time 3 out/job.sh", "scontrol show job >state"]
    under_slurm(tmp_path, " && ".join(steps) + " || { cat slurm-*.out; false; }")
    assert "JobState=COMPLETED" in (tmp_path / "state").read_text()
    records = assert_all_ran(tmp_path, {"mpi", "upc-udp"}, [1, 1])
    assert records[0]["benchmark"] == "net"
    assert any(record.get("test") == "load" for record in records)
    assert sum("turns" in record for record in records) > 12
    answers = json.loads((tmp_path / "out/verdict.json").read_text())
    assert {"one_sided", "overlap", "upc_against_mpi"} <= {one["question"] for one in answers}
    assert any(text.startswith("node2 sends at") for text in answers[0]["caveats"])
    assert "node2 sends at" in (tmp_path / "out/report.html").read_text()
    assert "job=1 nodes=node[1-2]" in (tmp_path / "out/jobs.log").read_text()
    assert not [path for path in tmp_path.rglob("records.jsonl") if "node2" in path.read_text()]


def test_one_job_that_is_cancelled_goes_on_when_it_is_submitted_again(build, tmp_path):
    write = tool(build, *ONE_JOB, "--transport", "mpi,rma", "--launcher", "srun", "--budget", 60)
    wait = "while squeue -h | grep -q . && ! grep -qs scenario {}; do sleep 0.2; done"
    steps = [write, "sbatch out/job.sh", wait.format("out/verdict.json"), "scancel 1"]
    steps += [wait.format("never"), "cp -r out cut", "sbatch --wait out/job.sh"]
    under_slurm(tmp_path, " && ".join(steps) + " || { cat slurm-*.out; false; }")
    assert "had not ended" in (tmp_path / "cut/report.html").read_text()
    before, after = (read(tmp_path / name / "records.jsonl") for name in ("cut", "out"))
    assert after[: len(before)] == before
    assert not {one["run"] for one in before} & {one["run"] for one in after[len(before) :]}
    assert "Resuming after" in (tmp_path / "slurm-2.out").read_text()
    assert len(list(tmp_path.glob("out/links-*/links.json"))) == 2


@pytest.mark.parametrize("options", ["--ranks 4 --nodes 2", "--ranks 4"])
def test_srun_gives_every_rank_a_core(build, ftbench, tmp_path, options):
    """The nodes have cores of two threads, so four ranks need eight of Slurm's CPUs."""
    words = ("compare", "--dry-run", "--transport", "mpi", "--launcher", "srun", *options.split())
    srun = re.search(r"srun( --\S+)*", ftbench(*words).stdout)[0]
    show = "sh -c 'scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID'"
    result = under_slurm(tmp_path, f"salloc -N2 --exclusive {srun} {show}")
    assert int(re.search(r" CPUs=(\d+)", result.stdout)[1]) >= 8


@pytest.fixture(
    params=[(n, is_right) for n in ("openmpi5", "mpich5") for is_right in (True, False)], ids=str
)
def other_fftw(build, request):
    """An MPI with its own FFTW, what starts its programs, and whether the drop-in is for it."""
    name, is_right = request.param
    folder = Path(request.config.option.components).resolve()
    drop_in = folder / f"{name}-build/lib" / build.drop_in().name if is_right else build.drop_in()
    prefix = folder / name
    variables = {"OMPI_CC": "cc", "OMPI_FC": "gfortran", "MPICH_CC": "cc", "MPICH_FC": "gfortran"}
    variables |= {"LD_LIBRARY_PATH": str(prefix / "lib"), "FTBENCH_VERBOSE": "1"}
    variables |= {"FTBENCH_OPTIONS": "transport=mpi", "FI_PROVIDER": "shm"}
    variables |= {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}

    def launch(words, preloads=True):
        preload = [f"LD_PRELOAD={drop_in}"] * preloads
        return run([prefix / "bin/mpirun", "-np", 2, "env", *preload, *words], variables, 600)

    return prefix, variables, launch, is_right


def assert_serves_only_its_own_mpi(errors, is_right):
    assert ("ftbench: served: " in errors) == is_right
    assert ("ftbench: nothing is served: " in errors) != is_right


@pytest.mark.parametrize("is_multiple", [False, True])
def test_drop_in_under_random_programs(other_fftw, tmp_path, is_multiple):
    prefix, variables, launch, is_right = other_fftw
    program = build_interpreter(str(prefix / "bin/mpicc"), tmp_path / "host", env=variables)
    programs = random_programs(100 if is_right else 10, 5, 2, is_multiple, SMALL)
    errors = assert_behave_as_on_fftw(
        programs, lambda words, preloads: launch([program, *words], preloads), tmp_path
    )
    assert_serves_only_its_own_mpi(errors, is_right)


def test_drop_in_under_python(other_fftw):
    _, _, launch, is_right = other_fftw
    result = launch([sys.executable, "-m", "mpi4py", HOSTS / "fftw_mpi_problems.py", 1, 40, 66])
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.split()) == 1, "the ranks were not one job"
    assert_serves_only_its_own_mpi(result.stderr, is_right)


def test_drop_in_under_a_private_module(other_fftw, tmp_path):
    """As in conda-forge's Dedalus, where only the module names the MPI, and FFTW does not."""
    prefix, variables, launch, is_right = other_fftw
    module = tmp_path / "heat.so"
    words = [prefix / "bin/mpicc", "-shared", "-fPIC", ROOT / "examples/heat.c", *LIBRARIES]
    assert run([*words, "-o", module], variables).returncode == 0
    arguments = "(ctypes.c_char_p * 4)(b'heat', b'32', b'2')"
    code = f"import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).main(3, {arguments}))"
    result = launch([sys.executable, "-c", code, module])
    assert result.returncode == 0, result.stderr
    assert_serves_only_its_own_mpi(result.stderr, is_right)


def test_drop_in_under_fortran(other_fftw, tmp_path):
    """conda-forge's module is for another compiler than the system's."""
    prefix, variables, launch, is_right = other_fftw
    source = (HOSTS / "fftw_mpi.f90").read_text().replace("    use mpi\n", "")
    (tmp_path / "waves.f90").write_text(source.replace("none\n", "none\ninclude 'mpif.h'\n"))
    words = [prefix / "bin/mpifort", "waves.f90", f"-I{prefix}/include", *LIBRARIES]
    result = run(words, variables, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    result = launch([tmp_path / "a.out"])
    assert result.returncode == 0, result.stderr
    assert_serves_only_its_own_mpi(result.stderr, is_right)
