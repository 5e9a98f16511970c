"""The life of a plan in the library, and the votes that keep its ranks in step.

Freeing a plan is collective, but an exception or the garbage collector can take it from one rank
alone, which must then not wait for the others. So every call and every close starts with a vote.
A rank that has to leave casts its vote without waiting. That *abandons* the plan on all ranks,
and it is freed when they next make a plan together.
"""

import atexit
import contextlib
import ctypes
import sys
import threading
import time
import uuid
import warnings
import weakref
from array import array
from collections.abc import Iterator
from typing import NoReturn

from mpi4py import MPI
from mpi4py.run import set_abort_status

from ftbench.fft.library import BAD_ARGUMENT, RANKS_DISAGREE, RUNTIME_ERROR, FftError

# A ballot has a place for each of these. After the count, it holds a rank that voted so.
_CALLS, _REFUSES, _CLOSES, _ABANDONS = _CHOICES = range(4)
_NOBODY = -1
_SECONDS_TO_VOTE_AT_EXIT = 1.0
_UNCLOSED = "unclosed ftbench.fft.Plan"

_open: weakref.WeakSet["Handle"] = weakref.WeakSet()
_abandoned: dict[str, "Handle"] = {}


def _mpi_is_running() -> bool:
    return MPI.Is_initialized() and not MPI.Is_finalized()


@contextlib.contextmanager
def _abandoned_plans() -> Iterator[dict[str, "Handle"]]:
    """Takes them out for a while, so that no other thread frees the same one."""
    plans = {name: handle for name in list(_abandoned) if (handle := _abandoned.pop(name, None))}
    try:
        yield plans
    finally:
        _abandoned.update(plans)


def meet_to_plan(comm: MPI.Comm, transport: str, problem: Exception | None) -> str:
    """Raises any rank's `problem` on all, and frees the plans that all have abandoned.

    Returns a name for the new plan, which is the same on all ranks.
    """
    if not _mpi_is_running():
        raise FftError(RUNTIME_ERROR, "MPI is not running; plan between MPI.Init and MPI.Finalize")
    if comm == MPI.COMM_NULL or comm.Is_inter():
        raise FftError(BAD_ARGUMENT, "the communicator is MPI_COMM_NULL or an intercommunicator")
    with _abandoned_plans() as plans:
        left = {name for name, handle in plans.items() if handle.spans(comm)}
        mine = (None if problem is None else str(problem), transport, left, uuid.uuid4().hex)
        causes, transports, lefts, names = zip(*comm.allgather(mine), strict=True)
        for name in sorted(set.intersection(*lefts)):
            plans.pop(name).free()
    if problem is not None:
        raise problem
    for rank, cause in enumerate(causes):
        if cause is not None:
            raise FftError(BAD_ARGUMENT, f"on rank {rank}, {cause}")
    if len(set(transports)) > 1:
        raise FftError(RANKS_DISAGREE, "the ranks disagree on `transport`")
    return str(names[0])


class Handle:
    """Owns an ftb_plan. Copies of a Plan share it, so that it is freed once."""

    def __init__(self, library: ctypes.CDLL, pointer: int, comm: MPI.Comm, name: str) -> None:
        self._is_open = False
        self._library, self._pointer, self._name = library, pointer, name
        self._comm = comm.Dup()
        self._ballot = array("i")
        self._count = MPI.Request()
        self._lock = threading.RLock()  # ctypes lets other threads run during a transform
        self._is_open = True
        _open.add(self)

    @property
    def closed(self) -> bool:
        return not (self._is_open and _mpi_is_running())

    def require_open(self) -> None:
        if self.closed:
            raise ValueError("the plan is closed")

    def spans(self, comm: MPI.Comm) -> bool:
        return self._comm.Compare(comm) != MPI.UNEQUAL

    def _vote(self, choice: int) -> None:
        self._ballot = array("i", (self._comm.rank if c == choice else _NOBODY for c in _CHOICES))
        self._count = self._comm.Iallreduce(MPI.IN_PLACE, self._ballot, MPI.MAX)

    def is_counted(self) -> bool:
        return self._count.Test()

    @contextlib.contextmanager
    def call(self, problem: Exception | None) -> Iterator[int]:
        """Gives the ftb_plan if all ranks can go on. Else raises the same error on all."""
        with self._lock:
            self.require_open()
            self._vote(_CALLS if problem is None else _REFUSES)
            self._count.Wait()
            if (leaver := max(self._ballot[_CLOSES], self._ballot[_ABANDONS])) != _NOBODY:
                self._set_aside()
                raise FftError(RANKS_DISAGREE, f"rank {leaver} has left the plan") from problem
            if (refuser := self._ballot[_REFUSES]) != _NOBODY:
                cause = self._comm.bcast(str(problem) or repr(problem), refuser)
                raise FftError(BAD_ARGUMENT, f"on rank {refuser}, {cause}") from problem
            yield self._pointer

    def close(self, wait: bool) -> None:
        """Without `wait` it returns at once, whatever the other ranks do."""
        with self._lock:
            if self.closed:
                return
            wait = wait or self._comm.size == 1
            self._is_open = all_close = False
            try:
                self._vote(_CLOSES if wait else _ABANDONS)
                if wait:
                    self._count.Wait()
                    all_close = all(self._ballot[c] == _NOBODY for c in _CHOICES if c != _CLOSES)
            finally:
                if all_close:
                    self.free()
                else:
                    self._set_aside()

    def _set_aside(self) -> None:
        self._is_open = False
        _abandoned[self._name] = self

    def free(self) -> None:
        """Collective, after every rank has cast its last vote."""
        self._count.Wait()
        self._library.ftb_destroy(self._pointer)
        self._comm.Free()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a plan cannot be pickled or deeply copied; make another")

    def __del__(self) -> None:
        if not self._is_open:
            return
        if not self.closed and (MPI.Is_thread_main() or MPI.Query_thread() == MPI.THREAD_MULTIPLE):
            self.close(wait=False)
        warnings.warn(_UNCLOSED, ResourceWarning, stacklevel=2)


@atexit.register
def _leave() -> None:
    """Runs before mpi4py's MPI_Finalize, which would wait for ranks that wait for this one."""
    if not _mpi_is_running():
        return
    unclosed = [handle for handle in _open if not handle.closed]
    for handle in unclosed:
        handle.close(wait=False)
    if hasattr(sys, "last_value") and not hasattr(sys, "ps1"):
        set_abort_status(1)  # an exception was not caught
    deadline = time.monotonic() + _SECONDS_TO_VOTE_AT_EXIT
    while time.monotonic() < deadline and not all(h.is_counted() for h in _abandoned.values()):
        time.sleep(0.001)
    for _ in unclosed:
        warnings.warn(_UNCLOSED, ResourceWarning, stacklevel=1)
