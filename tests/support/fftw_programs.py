"""Seeded random FFTW-MPI programs, as scripts for hosts/fftw_interpreter.c."""

import random
from dataclasses import dataclass, field, replace

from support.programs import ROOT, run

DFT, R2C, C2R, R2R, TRANSPOSE = range(5)
WORLD, COPY, REVERSED, PARITY, SELF, COMMS = range(6)
GENERAL, ANY_RANK, FIXED_RANK, FORTRAN = range(4)
OWN_ARRAYS, NEW_ARRAYS, OLD_FORTRAN, BY_HANDLE = range(4)
DESTROY_INPUT, UNALIGNED, ESTIMATE, WISDOM_ONLY = 1, 2, 64, 1 << 21
SWAPS = (1 << 29, 1 << 30)
SMALL = [5, 6, 8, 9, 10, 12, 14, 15, 16, 17, 20, 24, 32, 38]
LARGE = [48, 50, 54, 56, 60, 64]  # on two ranks, the default rule serves most of these
FIRST_COSINE = 3  # of the kinds of R2R
LIBRARIES = [f"-lfftw3{p}{part}" for p in ("", "f") for part in ("_mpi", "_threads", "")]


@dataclass(frozen=True)
class Call:
    comm: int
    is_single: bool
    family: int
    n: tuple
    howmany: int = 1
    blocks: tuple = (0, 0)
    flags: int = ESTIMATE
    sign: int = -1
    kinds: tuple = (0, 0, 0, 0)
    in_place: bool = False
    threads: int = 1
    form: int = GENERAL
    in_passed_half: bool = False

    def line(self, slot, passes_half):
        is_passed = passes_half and self.in_passed_half
        numbers = [slot, self.comm, self.is_single, self.family, len(self.n)]
        numbers += [*(*self.n, 0, 0, 0)[:4], self.howmany, *self.blocks, self.flags, self.sign]
        numbers += [*self.kinds, self.in_place, self.threads]
        numbers += [GENERAL if is_passed else self.form, is_passed]
        return " ".join(["plan", *(str(int(number)) for number in numbers)])

    def is_servable(self):
        """As the manual says."""
        has_kinds = self.family != R2R or min(self.kinds[: len(self.n)]) >= FIRST_COSINE
        return has_kinds and len(self.n) in (2, 3) and min(self.n) >= 4


@dataclass
class Result:
    """What one line of a rank's results is about."""

    step: str
    call: Call | None = None
    bypasses: bool = False


@dataclass
class Programs:
    """Each begins where the last has ended, with whatever that has left in the drop-in."""

    seed: int
    ranks: int
    is_multiple: bool
    lengths: list
    steps: list = field(default_factory=list)
    calls: list = field(default_factory=list)
    results: list = field(default_factory=list)

    def __post_init__(self):
        self.random = random.Random(self.seed)

    def chance(self, share):
        return self.random.random() < share

    def blocks_for(self, comm, stored, axes):
        """FFTW's sizes take a block of a whole axis to mean that nothing is transposed."""
        fewest_ranks = {PARITY: max(1, self.ranks // 2), SELF: 1}.get(comm, self.ranks)
        least = [-(-stored[axis] // fewest_ranks) for axis in axes]
        blocks = [self.random.choice([0, 0, 0, block, block + 1]) for block in least]
        return tuple(b * (b < stored[axis]) for b, axis in zip(blocks, axes, strict=True))

    def new_call(self):
        pick = self.random.choice
        family = pick([DFT, R2C, C2R, R2R] * 2 + [TRANSPOSE])
        is_large = self.lengths is LARGE
        rank = 3 if is_large else pick([2, 3, 3] * 4 + [4] + [1] * (family == DFT))
        n = [
            pick(self.lengths if rank < 4 else range(2, 7))
            for _ in range(2 if family == TRANSPOSE else rank)
        ]
        if family < R2R and rank in (2, 3) and self.chance(0.1):
            n[self.random.randrange(rank - (family != DFT))] = 1
        call = Call(pick([WORLD, WORLD, *range(COMMS)]), self.chance(0.3), family, tuple(n))
        call = replace(
            call,
            sign=pick([-1, 1]),
            kinds=tuple(pick([*range(11), *range(FIRST_COSINE, 11)]) for _ in range(4)),
        )
        if len(n) == 1:
            return call
        swaps = [self.chance(0.5) and family != other for other in (R2C, C2R)]
        stored = [*n[:-1], n[-1] // 2 + 1] if family in (R2C, C2R) else n
        blocks = self.blocks_for(call.comm, stored, (0, 1) if family == TRANSPOSE else swaps)
        if family in (R2C, C2R) and not any(swaps):  # FFTW's c2r takes one block for the other
            blocks = (blocks[0], blocks[0])
        return replace(
            call,
            howmany=pick([1] * 6 + [2, 3, 3, 9]),
            blocks=blocks,
            flags=ESTIMATE | SWAPS[0] * swaps[0] | SWAPS[1] * swaps[1],
            threads=pick([1, 1, 1, 2, 3]),
        )

    def partner_of(self, call):
        """The plan that undoes it."""
        if len(call.n) == 1:
            return call
        swaps = SWAPS[0] * bool(call.flags & SWAPS[1]) | SWAPS[1] * bool(call.flags & SWAPS[0])
        return replace(
            call,
            family={R2C: C2R, C2R: R2C}.get(call.family, call.family),
            n=call.n[::-1] if call.family == TRANSPOSE else call.n,
            kinds=tuple({4: 5, 5: 4, 8: 9, 9: 8}.get(kind, kind) for kind in call.kinds),
            sign=-call.sign,
            blocks=call.blocks[::-1],
            flags=ESTIMATE | swaps,
        )

    def plan(self, slot):
        pick = self.random.choice
        is_partner = self.calls and self.chance(0.4)
        call = self.partner_of(pick(self.calls[-4:])) if is_partner else self.new_call()
        flags = call.flags & sum(SWAPS) | pick([0, 0, DESTROY_INPUT, UNALIGNED])
        may_measure = max(call.n) <= 16 and min(call.n) > 2 and call.threads == 1
        flags |= pick([ESTIMATE] * 12 + [0, WISDOM_ONLY]) if may_measure else ESTIMATE
        forms = [GENERAL, FORTRAN]
        if call.howmany == 1 and call.blocks == (0, 0) and call.family != TRANSPOSE:
            forms += [ANY_RANK] + [FIXED_RANK] * (call.family < R2R and len(call.n) in (2, 3))
        call = replace(
            call,
            flags=flags,
            form=pick(forms),
            in_place=self.chance(0.5),
            in_passed_half=self.chance(0.5),
        )
        self.calls.append(call)
        self.steps.append((slot, call))
        return call

    def say(self, step, *results):
        self.steps.append(step)
        self.results += [Result(step, *result) for result in results]

    def add_program(self):
        pick = self.random.choice
        live, half_destroyed, has_halo = {}, [], False
        for slot in range(self.random.randint(4, 24)):
            action = pick(["plan"] * 4 + ["run"] * 6 + ["destroy", "together", "halo", "other"] * 2)
            if action == "plan" or not live:
                live[slot] = self.plan(slot)
            elif action == "together" and self.is_multiple and len(live) > 1:
                pair = self.random.sample(list(live), 2)
                step = f"together {pair[0]} {pair[1]} {pick([-1, 0, 1])}"
                self.say(step, *((live[one],) for one in pair))
            elif action in ("run", "together"):
                one, way = pick(list(live)), pick([OWN_ARRAYS, NEW_ARRAYS, *range(4)])
                self.say(f"run {one} {way}", (live[one], way == BY_HANDLE))
            elif action == "destroy":
                one, parity = pick(list(live)), pick([0, 1, 2, 2])
                del live[one]
                self.say(f"destroy {one} {parity} {pick([0, 1])}")
                half_destroyed += [f"destroy {one} {1 - parity} 0"] * (parity < 2)
                self.say(f"serial {pick([0, 1])}", ())
            elif action == "halo":
                self.say(f"halo {COMMS if has_halo else pick(range(COMMS))}", *[()] * has_halo)
                has_halo = not has_halo
            elif not has_halo and self.chance(0.5):
                self.say(f"wisdom {pick([0, 1])}", ())
            elif not has_halo:
                self.say(f"renew {pick(range(COPY, COMMS))}")
        for one, call in live.items():
            self.say(f"run {one} {OWN_ARRAYS}", (call,))
        if has_halo:
            self.say(f"halo {COMMS}", ())
        self.steps += half_destroyed + [f"destroy {one} 2 0" for one in live]
        if self.chance(0.1):
            self.say("cleanup 0")

    def script(self, passes_half):
        lines = (s if isinstance(s, str) else s[1].line(s[0], passes_half) for s in self.steps)
        return "\n".join(lines) + "\n"


def random_programs(count, *arguments):
    programs = Programs(*arguments)
    for _ in range(count):
        programs.add_program()
    return programs


def build_interpreter(mpicc, path, *flags, env=None):
    words = [*mpicc.split(), "-O2", "-D_GNU_SOURCE", ROOT / "tests/hosts/fftw_interpreter.c"]
    words += ["-o", path, *flags, "-Wl,--no-as-needed", *LIBRARIES, "-lm", "-ldl", "-lpthread"]
    result = run(words, env)
    assert result.returncode == 0, result.stderr
    return path


def read_results(stem, rank):
    rows = map(str.split, stem.with_name(f"{stem.name}.{rank}").read_text().splitlines())
    return [
        (float(projection), float(length), bits, rest) for projection, length, bits, rest in rows
    ]


def assert_behave_as_on_fftw(programs, launch, folder):
    """`launch` takes the interpreter's arguments, and whether to preload the drop-in. Returns the
    standard error of the run in which no plan bypasses it."""
    errors = {}
    for name in ("fftw", "drop-in", "half"):
        (folder / f"{name}.txt").write_text(programs.script(name == "half"))
        level = "multiple" if programs.is_multiple else "funneled"
        result = launch([folder / f"{name}.txt", folder / name, level], name != "fftw")
        assert result.returncode == 0, f"{name}: {result.stderr[-2000:]}"
        errors[name] = result.stderr
    for rank in range(programs.ranks):
        found = (read_results(folder / name, rank) for name in errors)
        for about, right, whole, half in zip(programs.results, *found, strict=True):
            call = about.call
            limit = right[1] * (0 if not call else 4e-6 if call.is_single else 1e-14)
            for projection, length, _, rest in (whole, half):
                assert abs(projection - right[0]) <= limit, (rank, about)
                assert abs(length - right[1]) <= limit, (rank, about)
                assert rest == "intact", (rank, about)
            if call and call.is_servable() and not (about.bypasses or call.in_passed_half):
                assert whole[2] == half[2], f"other bits on rank {rank}: {about}"
    return errors["drop-in"]
