"""What can be asked of a user's own program, on FFTW and on the drop-in."""

from ftbench.records.types import FFTW
from ftbench.series.series import TRANSFORMS
from ftbench.series.variants import Variant
from ftbench.verdict.questions import MAIN, Question


def _is_fftw(variant: Variant) -> bool:
    return variant.transport == FFTW


def _is_drop_in(variant: Variant) -> bool:
    return variant.transport != FFTW


QUESTIONS = [
    Question(
        "application_total",
        "The drop-in against FFTW, in total time",
        MAIN,
        _is_drop_in,
        _is_fftw,
        about_messages=False,
    ),
    Question(
        "application_transforms",
        "The drop-in against FFTW, in transforms",
        MAIN,
        _is_drop_in,
        _is_fftw,
        phases=(TRANSFORMS,),
        about_messages=False,
    ),
    Question(
        "one_sided",
        "One-sided against two-sided, in transforms",
        MAIN,
        lambda v: v.transport == "rma",
        lambda v: v.transport == "mpi",
        phases=(TRANSFORMS,),
        about_messages=False,
    ),
    Question(
        "overlap",
        "Overlapped against exchange, in transforms",
        MAIN,
        lambda v: v.algorithm not in ("", "exchange"),
        lambda v: v.algorithm == "exchange",
        phases=(TRANSFORMS,),
        about_messages=False,
    ),
]
