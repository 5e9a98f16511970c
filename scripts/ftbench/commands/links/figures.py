"""What a survey of an allocation has measured."""

from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float64]
Flags = npt.NDArray[np.bool_]

ROBBED = 0.25  # of a node's CPU time


@dataclass(frozen=True)
class Survey:
    """Its matrices go by the sender and then the receiver, and have NaN on their diagonals."""

    hosts: list[str]
    memory: Array  # MB/s, of each node's slowest rank
    fft: Array  # Mflop/s, likewise
    lost: Array  # the share of CPU time that others took, likewise
    latency: Array  # µs for a round trip
    bandwidth: Array  # MB/s one way, while few other nodes send
    loaded: Array  # MB/s, while all nodes send both ways
    lone_pair: float  # the same, while no others do
    message_bytes: int
    oversubscribed: bool

    @property
    def robbed(self) -> Flags:
        return self.lost > ROBBED

    @property
    def is_disturbed(self) -> bool:
        """What hits most nodes is no fault of one. Ranks that are known to outnumber the CPUs take
        them from each other."""
        return not self.oversubscribed and bool(self.robbed.mean() > 0.5)

    @property
    def shares_cpus(self) -> bool:
        """Then only the bandwidths are judged."""
        return self.oversubscribed or self.is_disturbed

    @property
    def kept(self) -> Array:
        """MB/s that each node sends under load, if it sends as much to every other."""
        return np.asarray(1 / np.nanmean(1 / self.loaded, axis=1))

    def best_with(self, other: "Survey") -> "Survey":
        """Of the same hosts. What is really slow is slow both times."""
        return replace(
            self,
            memory=np.maximum(self.memory, other.memory),
            fft=np.maximum(self.fft, other.fft),
            lost=np.minimum(self.lost, other.lost),
            latency=np.minimum(self.latency, other.latency),
            bandwidth=np.maximum(self.bandwidth, other.bandwidth),
            loaded=np.maximum(self.loaded, other.loaded),
            lone_pair=max(self.lone_pair, other.lone_pair),
        )
