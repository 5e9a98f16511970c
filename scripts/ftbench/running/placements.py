"""Where a sweep's runs go: this machine, the user's hosts, an allocation or a private cluster."""

import functools
import socket
from dataclasses import dataclass, replace
from pathlib import Path

from ftbench.errors import UserError
from ftbench.running import cluster
from ftbench.running.hosts import allocated_hosts, read_hosts
from ftbench.running.runs import Placement, place

_hosts_in = functools.cache(read_hosts)  # a pipe can be read only once


@dataclass(frozen=True)
class Site:
    hosts: tuple[str, ...] = ()
    cluster: int = 0
    allocated: bool = False

    def place(self, ranks: int, nodes: int, per_node: int) -> Placement:
        """Counts that were not given are 0."""
        if not ranks and self.allocated and not (nodes or per_node):
            ranks = max(2, len(self.hosts))
        ranks = ranks or (nodes or len(self.hosts)) * (per_node or 1) or per_node or 2
        where = place(ranks, nodes or None, per_node or None, self.hosts)
        return replace(where, cluster=self.cluster, allocated=self.allocated)


def find_site(hostfile: Path | None, private_nodes: int, batch: bool, local: bool) -> Site:
    """`batch` is for a job that has yet to be submitted, and `local` for the shaped loopback."""
    if private_nodes and (hostfile or batch):
        raise UserError(
            "a private cluster has its own hosts; drop it, or the host file and --slurm"
        )
    if private_nodes > cluster.MOST_NODES:
        raise UserError(f"a private cluster has at most {cluster.MOST_NODES} nodes")
    if private_nodes:
        return Site(cluster.hosts(private_nodes), cluster=private_nodes)
    if hostfile:
        return Site(_hosts_in(hostfile))
    if batch or local:
        return Site(allocated=batch)
    hosts = allocated_hosts()
    only_here = {host.partition(".")[0] for host in hosts} <= {socket.gethostname().split(".")[0]}
    return Site() if only_here else Site(hosts, allocated=True)
