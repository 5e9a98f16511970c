"""Private nodes, namespaces, load and processes on this machine."""

import contextlib
import shlex
import subprocess
from pathlib import Path

from ftbench.processes.process import Command
from ftbench.site import cluster
from support.programs import BARE, run

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def by_hand(build, *words, env=None):
    build.needs("cluster")
    command = cluster.wrap(Command([str(word) for word in words]), 2, None)
    return run(command.words, AS_ROOT | (env or {}), base=BARE, timeout=180)


def processes_with(word):
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [file.parent] if word.encode() in file.read_bytes() else []
        except OSError:
            continue
    return found


@contextlib.contextmanager
def busy(cpu, count=1):
    words = ["taskset", "-c", str(cpu), "sh", "-c", "while :; do :; done"]
    loops = [subprocess.Popen(words) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def in_namespace(build, preparation, *words, **options):
    build.needs("link")
    command = f"{preparation} && {shlex.join(map(str, words))}"
    return run(["unshare", "-rm", "sh", "-c", command], **options)
