"""Where a sweep's runs go: this machine, the user's hosts, an allocation or a private cluster."""

import bisect
import functools
import socket
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ftbench.errors import UserError
from ftbench.launching.runs import Placement
from ftbench.site import cluster
from ftbench.site.hosts import Host, read_hosts
from ftbench.site.schedulers import allocated_hosts, has_launch_node
from ftbench.wording import counted

_hosts_in = functools.cache(read_hosts)  # a pipe can be read only once


def _wrong_count(ranks: int, per_node: int, needed: int, nodes: int) -> str:
    verb = "take" + "s" * (ranks == 1)
    return (
        f"{counted(ranks, 'rank')} at {per_node} a node {verb} {counted(needed, 'node')}, "
        f"not {nodes}"
    )


def _filled(ranks: int, nodes: int, per_node: int) -> Placement:
    """Node after node, with `per_node` ranks on each but the last."""
    per_node = min(ranks, per_node)
    needed = -(-ranks // per_node)
    if nodes and nodes != needed:
        raise UserError(_wrong_count(ranks, per_node, needed, nodes))
    return Placement(ranks, needed, per_node)


def _roomiest(hosts: Sequence[Host], nodes: int, share: int) -> list[Host]:
    """The first hosts that have slots for `share` ranks, or else come closest, in their order."""
    if len(hosts) < nodes:
        raise UserError(f"{nodes} nodes are needed, with only {counted(len(hosts), 'host')} given")
    chosen = set(sorted(hosts, key=lambda host: -min(share, host.slots or share))[:nodes])
    return [host for host in hosts if host in chosen]


def _capacities(hosts: list[Host], ranks: int) -> list[int]:
    """The slots. Schedulers often count fewer than there are cores, so all may grow alike."""
    limits = [host.most or ranks for host in hosts]
    if sum(limits) < ranks:
        raise UserError(
            f"the host file's max_slots allow {sum(limits)} ranks on {len(hosts)} node(s), not "
            f"{ranks}; ask for fewer, or give --ranks-per-node"
        )
    slots = [host.slots or ranks for host in hosts]
    if sum(slots) < ranks:
        slots = [host.cpus or count for host, count in zip(hosts, slots, strict=True)]

    def grown(factor: int) -> list[int]:
        return [min(limit, factor * count) for limit, count in zip(limits, slots, strict=True)]

    return grown(bisect.bisect_left(range(ranks), ranks, key=lambda factor: sum(grown(factor))))


def _spread(ranks: int, nodes: int, hosts: Sequence[Host]) -> Placement:
    """As evenly as the slots allow."""
    count = nodes or min(len(hosts), ranks)
    chosen = _roomiest(hosts, count, -(-ranks // count))
    capacities = _capacities(chosen, ranks)
    level = bisect.bisect_left(
        range(ranks), ranks, key=lambda most: sum(min(most, room) for room in capacities)
    )
    blocks: list[int] = []
    left = ranks
    for room in capacities:
        if left:
            blocks.append(min(level, room, left))
            left -= blocks[-1]
    if nodes and nodes != len(blocks):
        raise UserError(_wrong_count(ranks, level, len(blocks), nodes))
    names = tuple(host.name for host in chosen[: len(blocks)])
    where = Placement(ranks, len(blocks), max(blocks), names)
    return where if where.blocks == blocks else replace(where, uneven=tuple(blocks))


@dataclass(frozen=True)
class Site:
    hosts: tuple[Host, ...] = ()
    cluster: int = 0
    allocated: bool = False
    launch_node: bool = False  # the first host is one, so it gets ranks only if the counts say so

    def _usable(self, ranks: int, nodes: int, per_node: int) -> tuple[Host, ...]:
        needed = nodes or (per_node and -(-ranks // per_node))
        takes_every_slot = not needed and ranks == sum(host.slots or 0 for host in self.hosts)
        takes_all = takes_every_slot or needed >= len(self.hosts)
        return self.hosts[1:] if self.launch_node and not takes_all else self.hosts

    def place(self, ranks: int, nodes: int, per_node: int) -> Placement:
        """Counts that were not given are 0."""
        hosts = self._usable(ranks, nodes, per_node)
        if not ranks and self.allocated and not (nodes or per_node):
            ranks = max(2, len(hosts))
        ranks = ranks or (nodes or len(hosts)) * (per_node or 1) or per_node or 2
        if hosts and not per_node:
            where = _spread(ranks, nodes, hosts)
        elif nodes or per_node:
            where = _filled(ranks, nodes, per_node or -(-ranks // nodes))
            chosen = _roomiest(hosts, len(where.blocks), per_node) if hosts else []
            where = replace(where, hosts=tuple(host.name for host in chosen))
        else:
            where = Placement(ranks)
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
        return Site(tuple(map(Host, cluster.hosts(private_nodes))), cluster=private_nodes)
    if hostfile:
        return Site(_hosts_in(hostfile))
    if batch or local:
        return Site(allocated=batch)
    hosts = allocated_hosts()
    if {host.name.partition(".")[0] for host in hosts} <= {socket.gethostname().split(".")[0]}:
        return Site()
    return Site(hosts, allocated=True, launch_node=has_launch_node(hosts))
