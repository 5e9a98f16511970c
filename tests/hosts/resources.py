"""A Plan as a Python resource, and bad arguments on the last rank alone."""

import copy
import gc
import mmap
import warnings

import numpy as np
import pytest
from ftbench.fft import FftError, Plan
from mpi4py import MPI

world = MPI.COMM_WORLD
last = world.rank == world.size - 1
whole = np.random.default_rng(1).normal(size=(6, 5, 4))
expected = np.fft.fftn(whole)
LARGE = (128, 128, 128)


class Unreadable:
    def __array__(self, *arguments, **options):
        raise OSError("the disk is gone")

    def __str__(self):
        raise OSError("the disk is gone")


def assert_works(plan):
    spectrum = plan.forward(whole[plan.field.slices])
    np.testing.assert_allclose(spectrum, expected[plan.spectrum.slices], atol=1e-12)
    return spectrum


def check_bad_arguments(plan):
    good = plan.spectrum.zeros()
    for method, right, wrong, cause in [
        *(
            (plan.backward, (good,), (good, None, scale), "scale must be a real number")
            for scale in (None, "2", 1j, np.complex128(2j), 10**400, np.ones(2))
        ),
        (plan.backward, (good,), (good, plan.field.zeros().tolist()), "out must be"),
        (plan.backward, (good,), (Unreadable(),), "the disk is gone"),
        (plan.backward_batch, ([good],), (None,), "not iterable"),
        (plan.backward_batch, ([good],), ([Unreadable()],), "the disk is gone"),
    ]:
        with pytest.raises(FftError, match=f"on rank {world.size - 1}, .*{cause}"):
            method(*(wrong if last else right))
    assert_works(plan)


def check_bad_plans():
    for wrong, own_kind, cause in [
        ({"transport": "pigeon"}, ValueError, "pigeon"),
        ({"transport": "rma"}, FftError, "disagree on `transport`"),
        ({"algorithm": Unreadable()}, OSError, "the disk is gone"),
        ({"wisdom": "a\0b"}, ValueError, "null character"),
    ]:
        with pytest.raises(own_kind if last else FftError, match=cause):
            Plan(whole.shape, **(wrong if last else {}))
    with pytest.raises(FftError, match="MPI_COMM_NULL"):
        Plan(whole.shape, MPI.COMM_NULL)


def check_closing(plan):
    twin, spectrum = copy.copy(plan), assert_works(plan)
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.deepcopy(plan)
    for reference in (plan, twin, plan):
        reference.close()
    assert twin.closed
    for use in (twin.forward, twin.backward_batch, lambda _: twin.__enter__()):
        with pytest.raises(ValueError, match="closed"):
            use(spectrum)
    np.testing.assert_allclose(spectrum, expected[plan.spectrum.slices], atol=1e-12)


def mapped_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[0]) * mmap.PAGESIZE


def leave_by_exception_on_one_rank(transport):
    try:
        with Plan(LARGE, transport=transport, touch=False):
            if last:
                raise KeyError
    except KeyError:
        assert last
    world.barrier()


def close_on_one_rank(transport):
    with Plan(LARGE, transport=transport, touch=False) as plan:
        if not last:
            with pytest.raises(FftError, match=f"rank {world.size - 1} has left the plan"):
                plan.forward_batch([])


def never_close(transport):
    with pytest.warns(ResourceWarning, match="unclosed"):
        Plan(LARGE, transport=transport, touch=False)


def check_nothing_leaks(leave, transport):
    """A plan that a rank has left is freed with the next one."""
    sizes = []
    for _ in range(3):
        leave(transport)
        sizes.append(mapped_bytes())
    one_array = 16 * np.prod(LARGE) // world.size
    assert sizes[-1] - sizes[0] < one_array, (leave, sizes)


check_bad_plans()
for transport in ("mpi", "rma"):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", ResourceWarning)
        plan = Plan(whole.shape, transport=transport, check=transport == "mpi")
        check_bad_arguments(plan)
        check_closing(plan)
        del plan
        gc.collect()
    assert [one for one in warned if one.category is ResourceWarning] == []
    for leave in (leave_by_exception_on_one_rank, close_on_one_rank, never_close):
        check_nothing_leaks(leave, transport)

outliving = Plan(whole.shape)
MPI.Finalize()
with pytest.raises(ValueError, match="closed"):
    assert_works(outliving)
outliving.close()
if last:
    print("done")
