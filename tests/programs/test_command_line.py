"""Bad requests, missing resources, and what is printed and recorded."""

import json
import math
import re
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.programs import ROOT, TRANSPORTS, records_of, run


@pytest.fixture
def ft(build):
    return build.program("ft-mpi")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--clas S", "'--clas'"),
        ("S", "'S'"),
        ("--class G", "'G'"),
        ("--class", "needs a value"),
        ("--json --class S", "--json needs a value"),
        ("--class S --class A", "both"),
        ("--class S --grid 8x8x8", "contradicts"),
        *(
            (f"--grid {grid}", grid)
            for grid in ["8x8", "8x8x8x8", "0x8x8", "8x-8x8", "8x8x8.5", "8x8x"]
        ),
        ("--grid 4294967297x1x1", "4294967297"),
        ("--grid 2000000000x2000000000x2000000000", "2^44"),
        *((f"--iterations {n}", f"'{n}'") for n in ["0", "-1", "1e3", "6x", str(2**64 + 6)]),
        ("--repeat 0", "--repeat"),
        ("--window 0", "--window"),
        ("--pad -1", "--pad"),
        ("--direct maybe", "off|on"),
        ("--plan=yes", "no value"),
        ("--ranks 4", "--plan"),
        ("--plan --ranks 0", "--ranks"),
        ("--plan --dump x.npy", "--dump"),
        ("--json out --dump ./out", "both name"),
    ],
)
def test_bad_request(ft, arguments, cause, tmp_path):
    result = ft.alone(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", TRANSPORTS)
def test_errors_and_help_are_printed_once(build, name):
    program = build.program(f"ft-{name}")
    result = program.launch(3, "--nonsense")
    assert (result.returncode, result.stderr.count("unknown option")) == (2, 1)
    result = program.launch(3, "--class", "F")
    assert (result.returncode, result.stderr.count("ftbench: error")) == (3, 1)
    assert re.search(r"needs [\d.]+ TiB .* has [\d.]+ [MG]iB available", result.stderr)
    result = program.launch(2, "--help")
    assert (result.returncode, result.stdout.count("Exit status")) == (0, 1)


def test_version(ft):
    assert f"ftbench {(ROOT / 'VERSION').read_text().strip()}" in ft.alone("--version").stdout


@pytest.mark.parametrize("option", ["--json", "--dump", "--wisdom"])
@pytest.mark.parametrize("path", ["missing/file", "."])
def test_unwritable_output_is_found_before_the_run(ft, option, path, tmp_path):
    result = ft.alone("--class", "S", option, path, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (3, "")
    assert f"cannot write '{path}'" in result.stderr


def test_small_dev_shm_is_not_a_bus_error(build):
    rma = build.program("ft-rma")
    result = build.in_private_mounts(
        "mount -t tmpfs -o size=64m none /dev/shm",
        [rma.mpirun, "-np", 2, rma.path, "--class", "A"],
    )
    assert result.returncode == 3
    assert re.search(r"needs 2\d\d[\d.]* MiB .* /dev/shm has", result.stderr)


@pytest.mark.parametrize("limit_file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_cgroup_limit_is_respected(build, ft, limit_file):
    setup = "mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory"
    setup += f" && echo {100 << 20} >{limit_file}"
    if "/" in limit_file:  # a machine with cgroup version 2 alone never looks into memory/
        setup += " && cp memory/* ."
    result = build.in_private_mounts(setup, [ft.path, "--class", "A"])
    assert result.returncode == 3
    assert "cgroup limit has 100 MiB" in result.stderr


def test_large_library_is_not_taken_for_a_heap(build, ft, tmp_path):
    (tmp_path / "large.c").write_text(
        "#include <sys/mman.h>\n"
        "__attribute__((constructor)) static void load(void) {\n"
        f'    int file = open("{tmp_path}/code", O_RDONLY);\n'
        "    mmap(0, 64 << 20, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);\n"
        "}\n"
    )
    (tmp_path / "code").write_bytes(bytes(64 << 20))
    compiler = ["cc", "-shared", "-fPIC", "-include", "fcntl.h", "large.c", "-o", "large.so"]
    assert run(compiler, cwd=tmp_path).returncode == 0
    setup = f"mount -t tmpfs none /sys/fs/cgroup && echo {100 << 20} >/sys/fs/cgroup/memory.max"
    command = ["env", f"LD_PRELOAD={tmp_path}/large.so", ft.path, "--class", "A"]
    assert "cgroup limit has 100 MiB" in build.in_private_mounts(setup, command).stderr


def test_failed_window_names_the_setting(build):
    env = {"OMPI_MCA_osc": "sm"}
    result = build.program("ft-rma").launch(
        4, "--class", "S", "--direct", "on", fabric="mixed", env=env
    )
    if "Open MPI" not in build.program("ft-rma").alone("--version").stdout:
        build.missing("openmpi", "the main build uses another MPI")
    assert result.returncode == 3
    assert "--mca osc" in result.stderr


def test_appending_keeps_earlier_and_half_written_records(ft, tmp_path):
    path = tmp_path / "records.jsonl"
    path.write_text('{"format": 1}\n{"half')
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda ranks: ft.alone("--plan", "--ranks", ranks, "--json", path), range(1, 9)
            )
        )
    first, half, *added = path.read_text().splitlines()
    assert (first, half) == ('{"format": 1}', '{"half')
    assert sorted(json.loads(line)["ranks"] for line in added) == list(range(1, 9))


def test_record_that_does_not_fit_is_taken_back(ft, tmp_path):
    path = tmp_path / "records.jsonl"
    path.write_text('{"format": 1}\n')
    result = ft.alone(
        "--plan",
        "--json",
        path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (result.returncode, path.read_text()) == (3, '{"format": 1}\n')


def test_tuning_variables_stay_text_and_secrets_stay_out(ft):
    value = 'a"b\\c\n\t</script> é'
    env = {"UCX_TLS": value + "\udcff", "OMPI_MCA_orte_precondition_transports": "secret"}
    result = ft.alone("--plan", "--json", "-", env=env)
    assert records_of(result)[0]["environment"]["tuning"]["UCX_TLS"] == value + "\ufffd"
    assert "secret" not in result.stdout


def test_wisdom_survives_damage_and_concurrent_runs(ft, tmp_path):
    path = tmp_path / "wisdom"
    path.write_bytes(b"(fftw-3.3.10 fftw_wisdom #x\xff\x00 cut sho")
    options = ("--grid", "12x10x6", "--engine", "fftw", "--wisdom", path)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: ft.launch(1, *options), range(2)))
    assert [result.returncode for result in results] == [0, 0]
    assert any("damaged" in result.stderr for result in results)
    plans = sorted(path.read_text().splitlines())
    again = ft.launch(1, *options)
    assert (again.returncode, again.stderr) == (0, "")
    assert sorted(path.read_text().splitlines()) == plans
    assert len(plans) > 2
    assert list(tmp_path.iterdir()) == [path]


def test_report_and_record(ft, tmp_path):
    path = tmp_path / "records.jsonl"
    result = ft.launch(2, "--class", "w", "--algorithm", "Pencils", "--repeat", 3, "--json", path)
    record = json.loads(path.read_text())
    expected = {
        "format": 1,
        "benchmark": "ft",
        "transport": "mpi",
        "emulated": False,
        "source": "measured",
        "class": "W",
        "grid": [128, 128, 32],
        "iterations": 6,
        "algorithm": "pencils",
        "direct": False,
        "overlap": True,
        "standard": True,
    }
    assert record | expected == record
    seconds, n = sorted(record["seconds"])[1], 128 * 128 * 32
    operations = n * (14.8157 + 7.19641 * math.log(n) + (5.23518 + 7.21113 * math.log(n)) * 6)
    assert record["mops"] == pytest.approx(1e-6 * operations / seconds)
    assert (
        sum(phase["mean"] for phase in record["phases"].values())
        <= sum(record["seconds"]) / 3 * 1.001
    )
    assert record["peak_rss_bytes"] > record["segment_bytes"] > n * 16
    assert f"Time in seconds = {seconds:.4f}" in result.stdout
    assert f"Mop/s total     = {record['mops']:.2f}" in result.stdout
    assert "Verification    = SUCCESSFUL" in result.stdout


def test_oversubscription_is_reported(ft):
    result = run(
        ["taskset", "-c", "0", ft.mpirun, "-np", 2, ft.path, "--grid", "4x4x4", "--json", "-"]
    )
    assert records_of(result)[0]["environment"]["oversubscribed"] is True
    assert result.stderr.count("outnumber") == 1


def test_puts_over_sockets_are_marked_emulated(build):
    rma = build.program("ft-rma")
    record = rma.record(2, "--grid", "4x4x4", fabric="sockets")
    assert record["emulated"] == ("Open MPI" in record["environment"]["libraries"]["communication"])
    assert rma.record(2, "--grid", "4x4x4")["emulated"] is False
