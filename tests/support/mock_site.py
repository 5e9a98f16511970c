"""A site of mock launchers and variables, with the tool called in this process.

PATH holds nothing but the mocks, so no host that a test names is ever contacted.
"""

import json
import os
import shlex
import signal
import subprocess
from dataclasses import dataclass

from ftbench import cli
from ftbench.launching import settings
from ftbench.site import schedulers
from support.programs import ENVIRONMENT, ROOT, script

# What each launcher answers to --version.
OPEN_MPI = "mpirun (Open MPI) 4.1.6"
HYDRA = "HYDRA build details:"
INTEL = "Intel(R) MPI Library for Linux* OS, Version 2021.13"
PALS = "mpiexec version 1.8.0 revision 7ba1d6b"
# What a program has in it, by the library that it was built with.
WITH_OPEN_MPI = "ompi_mpi_comm_world"
WITH_CRAY_MPICH = "libmpi_gnu_123.so.12"


def with_gasnet(*spawners, configured="", provider="sockets"):
    strings = [f"GASNet{name}Spawner: 1" for name in spawners]
    strings += [f"GASNetConfigureArgs: '--prefix=/opt' '{configured}'"]
    strings += [f"GASNetOfiProvidersSupported: {provider}"]
    return " ".join(f"${text} $" for text in strings)


def stored_record(blocks):
    """A real run's line, as if it had had so many ranks on each node."""
    line = (ROOT / "tests/data/released/records.jsonl").read_text().partition("\n")[0]
    record = json.loads(line) | {"ranks": sum(blocks)}
    del record["run"], record["link"]
    nodes = {"nodes": len(blocks), "ranks_per_node": blocks[0], "rank_blocks": blocks}
    return json.dumps(record | {"environment": record["environment"] | nodes})


@dataclass
class Started:
    """A command, in three parts."""

    variables: dict
    launcher: str
    arguments: list


class InProcess:
    """The tool as a call, which spares a test the second that its imports take."""

    def __init__(self, programs, folder, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys
        for name in list(os.environ):
            if name.startswith((*schedulers.VARIABLES, "SLURM_")):
                monkeypatch.delenv(name)
        self.export(**ENVIRONMENT, FTBENCH_BIN=programs)
        monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own handlers
        monkeypatch.chdir(folder)

    def export(self, **variables):
        for name, value in variables.items():
            self.monkeypatch.setenv(name, str(value))

    def tool(self, *words):
        self.capsys.readouterr()
        try:
            status = cli.run([str(word) for word in words])
        except SystemExit as refusal:
            status = refusal.code
        return subprocess.CompletedProcess(words, status, *self.capsys.readouterr())


class MockSite(InProcess):
    def __init__(self, build, folder, monkeypatch, capsys):
        super().__init__(folder / "programs", folder, monkeypatch, capsys)
        self.planner, self.folder = build.program("ft-mpi").path, folder
        self.path, self.programs = folder / "path", folder / "programs"
        self.path.mkdir()
        self.programs.mkdir()
        for name in list(os.environ):
            if name.startswith((*settings.LIBRARY_PREFIXES, "PMIRUN")) and "LD_" not in name:
                monkeypatch.delenv(name)
        self.export(PATH=self.path)
        self.program("mpi", WITH_OPEN_MPI)

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def program(self, name, contents=""):
        """It can plan, as all of them do alike."""
        script(self.programs / f"ft-{name}", f'# {contents}\nexec {self.planner} "$@"')

    def launcher(self, name, version="", first="", blocks=(4, 4)):
        """Notes its arguments, runs `first`, and prints the record of a run on those nodes."""
        lines = [
            f'[ "$1" = --version ] && echo {shlex.quote(version)} && exit',
            first,
            f'echo {name} "$@" >>{self.folder}/started',
            f"printf '%s\\n' {shlex.quote(stored_record(blocks))}",
        ]
        script(self.path / name, "\n".join(lines))

    def started(self):
        """What the launchers were given, up to the program."""
        lines = (self.folder / "started").read_text().splitlines()
        return [self._tidied(line.partition(f" {self.programs}/")[0]) for line in lines]

    def _tidied(self, text):
        """The variables that Open MPI is told to pass on have tests of their own."""
        return text.replace(f"{self.path}/", "").partition(" -x ")[0]

    def dry_run(self, transport, *options):
        narrow = ("--class", "S", "--algorithm", "exchange", "--no-micro", "--launches", 1)
        return self.tool("compare", "--dry-run", *narrow, "--transport", transport, *options)

    def command(self, transport, *options):
        """The first that compare would run."""
        result = self.dry_run(transport, *options)
        assert result.returncode == 0, result.stderr
        words = shlex.split(result.stdout.splitlines()[0])
        start = next(n for n, word in enumerate(words) if word != "env" and "=" not in word)
        end = words.index(str(self.programs / f"ft-{transport}"))
        variables = dict(word.split("=", 1) for word in words[1:start])
        return Started(variables, self._tidied(" ".join(words[start:end])), words[start:])
