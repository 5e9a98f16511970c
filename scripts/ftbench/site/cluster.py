"""Private nodes on this machine, each with its own name, network, shared memory and CPUs.

Every launch gets a new cluster inside a user namespace, so this needs no root, touches no host
interface, and leaves nothing behind.
"""

import os
import signal
from pathlib import Path

from ftbench.processes.process import Command
from ftbench.site.link import token_bucket

MOST_NODES = 64
MTU = 9000  # as in cluster.sh
SSH_FOLDER = "/run/ftbench/bin"  # which cluster.sh puts first on PATH
NAMESPACES = ["--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]


def hosts(nodes: int) -> tuple[str, ...]:
    return tuple(f"node{number + 1}" for number in range(nodes))


def _siblings(cpu: int) -> str:
    file = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return file.read_text() if file.exists() else str(cpu)


def cpu_shares(nodes: int) -> list[list[int]]:
    """Equal shares, with a core's threads together. Nodes that outnumber the CPUs take turns."""
    cpus = sorted(os.sched_getaffinity(0))
    cpus.sort(key=_siblings)
    each = max(1, len(cpus) // nodes)
    return [cpus[node * each % len(cpus) :][:each] for node in range(nodes)]


def wrap(command: Command, nodes: int, rate: int | None) -> Command:
    shares = " ".join(",".join(map(str, share)) for share in cpu_shares(nodes))
    script = [
        str(Path(__file__).with_suffix(".sh")),
        token_bucket(rate, 2 * MTU) if rate else "none",
        shares,
    ]
    return Command(
        ["unshare", "--map-root-user", *NAMESPACES, "--kill-child", "sh", *script, *command.words],
        command.environment,
        signal.SIGKILL,  # unshare ignores any other, and passes this one on to the whole cluster
    )
