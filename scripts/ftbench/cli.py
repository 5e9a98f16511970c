"""Runs a command, and turns what goes wrong into a message and a status."""

import importlib
import os
import signal
import sys

from ftbench.commands.parser import parser_of_all
from ftbench.errors import RUNTIME, UserError

INTERRUPTED = 130


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that strikes in a finaliser, or in a hook around a fork."""
    if lost.exc_type is KeyboardInterrupt:
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
    else:
        sys.__unraisablehook__(lost)


def run(words: list[str]) -> int:
    arguments, others = parser_of_all().parse_known_args(words)
    if others:  # with the command's own usage, which parse_args would not show
        hint = ". Slurm's options go to sbatch, and --budget sets the time" * ("--slurm" in words)
        arguments.refuse(f"unrecognized arguments: {' '.join(others)}{hint}")
    arguments.words = words
    for request in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(request) != signal.SIG_IGN:  # as under nohup
            signal.signal(request, signal.default_int_handler)
    sys.unraisablehook = _interrupt_again
    if getattr(arguments, "application", None) is None:  # the user's program may draw too
        os.environ.pop("MPLBACKEND", None)  # figures go to files, and a notebook's would not load
    try:
        module, _, function = arguments.action.rpartition(".")
        status: int = getattr(importlib.import_module(f"ftbench.commands.{module}"), function)(
            arguments
        )
        sys.stdout.flush()
        return status
    except UserError as error:
        print(f"ftbench: error: {error}", file=sys.stderr)
        return error.status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return RUNTIME
    except OSError as error:
        where = error.filename or "standard output, or a temporary file"
        print(f"ftbench: error: {where}: {error.strerror}", file=sys.stderr)
        return RUNTIME
    except KeyboardInterrupt:
        resumes = arguments.action.startswith(("compare.", "sweep."))
        kept = "; finished runs are kept, and the same command resumes" * resumes
        if getattr(arguments, "job", None):
            kept = "; submit the job again, and it goes on from its records"
        print(f"ftbench: interrupted{kept}", file=sys.stderr)
        return INTERRUPTED
