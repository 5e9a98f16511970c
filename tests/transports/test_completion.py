"""One-sided transports ask their library for every completion that they rely on."""

import numpy as np
import pytest
from support.programs import ROOT, records_of, run
from support.reference import checksums_of, nas_checksums

METHODS = ["pencils --sync barrier", "slabs --sync signal", "exchange"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("library", ["gasnet", "upc"])
def test_static_librarys_puts_that_complete_only_when_they_must(build, library, method):
    program = build.program(f"late-{library}-smp", folder="test")
    record = program.record(3, "--class", "S", "--algorithm", *method.split())
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["rma", "shmem"])
def test_puts_that_complete_only_when_they_must(build, name, method, tmp_path):
    program = build.program(f"ft-{name}")
    compiler = {"rma": build.mpicc, "shmem": "oshcc -DSHMEM"}[name].split()
    library = tmp_path / "late_puts.so"
    result = run([*compiler, "-shared", "-fPIC", ROOT / "tests/c/late_puts.c", "-o", library])
    assert result.returncode == 0, result.stderr
    words = ["env", f"LD_PRELOAD={library}", program.path, "--class", "S", "--json", "-"]
    (record,) = records_of(run([*program.launcher(3), *words, "--algorithm", *method.split()]))
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
