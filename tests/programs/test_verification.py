"""Verification fails when it should."""

import json

import numpy as np
import pytest
from support.faults import FIRST_ITERATION, LAST_ITERATION, strike
from support.programs import TRANSPORTS
from support.reference import checksum, checksums_of, nas_checksums


def faulty(build, name):
    return build.program(f"ft-{name}", folder="test")


@pytest.mark.parametrize(
    ("fault", "algorithm"), [("drop", "pencils"), ("corrupt", "exchange"), ("nan", "slabs")]
)
@pytest.mark.parametrize("name", TRANSPORTS)
def test_fault_in_the_last_iteration_fails(build, name, fault, algorithm):
    options = ("--class", "S", "--algorithm", algorithm)
    record = faulty(build, name).record(2, *options, env=strike(fault, LAST_ITERATION), status=1)
    assert (record["verification"], record["mops"]) == ("failed", None)


def test_whole_field_check_sees_what_the_checksums_miss(build):
    record = faulty(build, "mpi").record(
        2, "--class", "S", env=strike("corrupt", LAST_ITERATION), status=1
    )
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
    assert record["errors"]["field"] > 1e-12


@pytest.mark.parametrize("round_number", [FIRST_ITERATION - 1, FIRST_ITERATION])
def test_early_fault_fails_a_grid_without_references(build, round_number):
    env = strike("nan", round_number)
    record = faulty(build, "mpi").record(2, "--grid", "3x5x2", env=env, status=1)
    assert record["verification"] == "failed"


def test_fault_in_an_early_repetition_is_not_forgotten(build):
    env = strike("drop", FIRST_ITERATION)
    result = faulty(build, "mpi").launch(2, "--class", "S", "--repeat", 3, env=env)
    assert result.returncode == 1
    assert "UNSUCCESSFUL" in result.stdout
    assert "Mop/s" not in result.stdout


@pytest.mark.parametrize(("algorithm", "direct"), [("pencils", "off"), ("slabs", "on")])
@pytest.mark.parametrize("name", TRANSPORTS)
def test_slow_rank_changes_nothing(build, name, algorithm, direct):
    options = ("--class", "S", "--algorithm", algorithm, "--direct", direct)
    record = faulty(build, name).record(3, *options, env={"FAULT": "slow"})
    np.testing.assert_allclose(checksums_of(record), nas_checksums("S"), rtol=1e-12)
    assert record["seconds"][0] > 7 * 0.03


def test_iterations_beyond_the_references_are_probed(build):
    record = build.program("ft-mpi").record(2, "--class", "s", "--iterations", 30)
    assert record["verification"] == "passed"
    assert record["standard"] is False
    assert 0 < record["errors"]["probes"] < 1e-13
    np.testing.assert_allclose(checksums_of(record)[-1], checksum((64, 64, 64), 30), rtol=1e-13)


@pytest.mark.parametrize("round_number", [FIRST_ITERATION + 1, LAST_ITERATION])
def test_every_checksum_is_compared(build, round_number):
    record = faulty(build, "mpi").record(
        2, "--class", "S", "--algorithm", "exchange", env=strike("drop", round_number), status=1
    )
    errors = np.abs(np.divide(checksums_of(record), nas_checksums("S")) - 1)
    assert errors.argmax() == round_number - FIRST_ITERATION
    assert record["errors"]["checksums"] == pytest.approx(errors.max())


def test_tolerance_is_that_of_nas(build):
    def field_error(size, status):
        env = strike("corrupt", LAST_ITERATION) | {"FAULT_SIZE": str(size)}
        record = faulty(build, "mpi").record(2, "--class", "S", env=env, status=status)
        return record["errors"]["field"]

    for_one = field_error(1, status=1)
    assert field_error(1.5e-12 / for_one, status=1) == pytest.approx(1.5e-12, rel=0.2, abs=0)
    assert field_error(0.7e-12 / for_one, status=0) == pytest.approx(0.7e-12, rel=0.2, abs=0)


def test_probe_alone_fails_an_early_iteration_without_references(build):
    """A dropped message leaves finite, stale numbers on one rank, which holds half the probes."""
    options = ("--grid", "8x8x8", "--algorithm", "exchange", "--iterations", 12, "--json", "-")
    for iteration in range(1, 11):
        env = strike("drop", FIRST_ITERATION + iteration)
        record = json.loads(faulty(build, "mpi").launch(2, *options, env=env).stdout)
        if record["errors"]["probes"] > 1e-12:
            break
    assert record["errors"]["field"] < 1e-12
    assert record["verification"] == "failed"
