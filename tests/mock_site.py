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
from ftbench.running import schedulers, settings
from programs import ROOT, script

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


@dataclass
class Started:
    """A command, in three parts."""

    variables: dict
    launcher: str
    arguments: list


class MockSite:
    def __init__(self, build, folder, monkeypatch, capsys):
        self.planner, self.folder = build.program("ft-mpi").path, folder
        self.monkeypatch, self.capsys = monkeypatch, capsys
        self.path, self.programs = folder / "path", folder / "programs"
        self.path.mkdir()
        self.programs.mkdir()
        inherited = (*settings.LIBRARY_PREFIXES, *schedulers.VARIABLES, "SLURM_", "PMIRUN_CMD")
        for name in list(os.environ):
            if name.startswith(inherited) and name != "LD_LIBRARY_PATH":
                monkeypatch.delenv(name)
        monkeypatch.setenv("PATH", str(self.path))
        monkeypatch.setenv("FTBENCH_BIN", str(self.programs))
        monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own handlers
        monkeypatch.chdir(folder)
        self.program("mpi", WITH_OPEN_MPI)

    def export(self, **variables):
        for name, value in variables.items():
            self.monkeypatch.setenv(name, str(value))

    def file(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def program(self, name, contents=""):
        """It can plan, as all of them do alike."""
        script(self.programs / f"ft-{name}", f'# {contents}\nexec {self.planner} "$@"')

    def launcher(self, name, version="", first="", blocks=(4, 4)):
        """Notes its arguments, runs `first`, and prints the record of a run on those nodes."""
        stored = (ROOT / "tests/data/released/records.jsonl").read_text()
        record = json.loads(stored.partition("\n")[0]) | {"ranks": sum(blocks)}
        record["environment"] |= {
            "nodes": len(blocks),
            "ranks_per_node": blocks[0],
            "rank_blocks": blocks,
        }
        lines = [
            f'[ "$1" = --version ] && echo {shlex.quote(version)} && exit',
            first,
            f'echo {name} "$@" >>{self.folder}/started',
            f"printf '%s\\n' {shlex.quote(json.dumps(record))}",
        ]
        script(self.path / name, "\n".join(lines))

    def started(self):
        """What the launchers were given, up to the program."""
        lines = (self.folder / "started").read_text().splitlines()
        return [self._tidied(line.partition(f" {self.programs}/")[0]) for line in lines]

    def _tidied(self, text):
        """The variables that Open MPI is told to pass on have tests of their own."""
        return text.replace(f"{self.path}/", "").partition(" -x ")[0]

    def tool(self, *words):
        self.capsys.readouterr()
        status = cli.run([str(word) for word in words])
        return subprocess.CompletedProcess(words, status, *self.capsys.readouterr())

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
