"""A plan's arguments, from NumPy's order of axes to the library's. A 2D plan has one point in z."""

import operator
import os
from collections.abc import Sequence
from typing import Any

from ftbench.fft.library import CBox, Triple

_LARGEST = 2**62
# Options with a value for each axis: what joins them, and the value of a 2D plan's z.
_BY_AXIS = {"kinds": (",", "none"), "modes": ("x", "1")}


def _integer(value: Any) -> int:
    """What is out of range stays so, for the library to refuse."""
    return max(-1, min(operator.index(value), _LARGEST))


def sizes_of(shape: Sequence[int]) -> Any:
    try:
        sizes = [_integer(n) for n in shape]
    except TypeError:
        sizes = []
    if len(sizes) not in (2, 3):
        raise ValueError(f"shape takes two or three whole numbers, not {shape!r}")
    return Triple(*[*sizes[::-1], 1][:3])


def word_of(name: str, value: object, ndim: int) -> bytes:
    """A string passes as it is, and so has its axes in the library's order."""
    if isinstance(value, bool):
        value = ("off", "on")[value]
    elif isinstance(value, tuple | list) and name in _BY_AXIS:
        if len(value) != ndim:
            raise ValueError(f"{name} takes a value for each of {ndim} axes, not {value!r}")
        joint, of_z = _BY_AXIS[name]
        value = joint.join([*map(str, value[::-1]), of_z][:3])
    elif isinstance(value, tuple | list):
        value = ("x" if name == "procs" else ",").join(map(str, value))
    word = os.fsencode(str(value))
    if b"\0" in word:
        raise ValueError(f"an option cannot hold a null character, as {value!r} does")
    return word


def _spectrum_sizes(sizes: list[int], words: dict[str, bytes]) -> list[int]:
    """Options that are wrong count for nothing here, since the library refuses them."""
    modes = words.get("modes", b"").lower().split(b"x")
    if len(modes) == 3 and all(word.isdigit() for word in modes):
        sizes = [int(word) for word in modes]
    kinds = words.get("kinds", b"dft").lower().replace(b" ", b"").split(b",")[:3]
    if words.get("type", b"").lower() == b"real" and b"dft" in kinds:
        sizes[kinds.index(b"dft")] = sizes[kinds.index(b"dft")] // 2 + 1
    return sizes


def box_of(
    name: str, slices: Sequence[slice] | None, sizes: Any, words: dict[str, bytes], ndim: int
) -> CBox | None:
    """`slices` select it from the whole field or spectrum, as they would in NumPy."""
    if slices is None:
        return None
    if not isinstance(slices, tuple | list) or not (
        len(slices) == ndim and all(isinstance(s, slice) and s.step in (None, 1) for s in slices)
    ):
        raise ValueError(f"{name} takes {ndim} slices without steps, not {slices!r}")
    whole = list(sizes) if name == "field" else _spectrum_sizes(list(sizes), words)
    parts = [range(n)[part] for n, part in zip(whole, [*slices[::-1], slice(1)], strict=False)]
    return CBox(Triple(*(part.start for part in parts)), Triple(*map(len, parts)))
