"""A real network on one machine: a private loopback interface with a rate limit.

Each run gets a new user and network namespace, so this needs no root and touches no host interface.
"""

import math
import re
import subprocess

from ftbench.errors import RUNTIME, UserError
from ftbench.records import Record
from ftbench.running.launchers import Command

# What forces each library off shared memory. Without osc, RMA would skip the link silently.
ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "tcp,self",
    "OMPI_MCA_osc": "pt2pt",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "MPIR_CVAR_NOLOCAL": "1",
    "UCX_TLS": "tcp,self",
    "UCX_NET_DEVICES": "lo",
    "FI_PROVIDER": "tcp",
    "GASNET_SUPERNODE_MAXSIZE": "1",
}
# Everyone is root in the namespace, so Open MPI's files need a folder of their own.
_SCRIPT = (
    'PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && tc qdisc add dev lo root tbf rate "$1" '
    "burst 256kb latency 100ms && TMPDIR=$(mktemp -d) && export TMPDIR || exit 3; shift; "
    'trap \'rm -rf "$TMPDIR"\' EXIT; trap exit TERM; "$@"; status=$?; tc -s qdisc show dev '
    "lo >&2; exit $status"
)
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}


def parse_rate(text: str) -> int:
    """Bits a second, from 4gbit or 500 Mbit/s."""
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([kmg]?)bit(?:/s)?\s*", text.lower())
    rate = round(float(match[1]) * _PREFIXES[match[2]]) if match else 0
    if not 10**6 <= rate <= 10**12:
        raise UserError(
            f"a link rate is from 1mbit to 1000gbit, as in 4gbit or 500mbit, not '{text}'"
        )
    return rate


def rate_text(rate: float) -> str:
    return f"{rate / 1e9:g} Gbit/s" if rate >= 1e9 else f"{rate / 1e6:g} Mbit/s"


def wrap(command: Command, rate: int) -> Command:
    return Command(
        ["unshare", "-rn", "sh", "-c", _SCRIPT, "link", f"{rate}bit", *command.words],
        command.environment,
    )


def check_available() -> None:
    try:
        result = subprocess.run(
            wrap(Command(["true"]), 10**9).words, capture_output=True, text=True, check=False
        )
    except FileNotFoundError as error:
        raise UserError("the link needs unshare, from util-linux", RUNTIME) from error
    if result.returncode:
        raise UserError(
            f"cannot make a private link ({result.stderr.strip()}). It needs ip and tc, from "
            "iproute2, "
            "and user and network namespaces, which some sites and containers forbid",
            RUNTIME,
        )


def _expected_bytes(record: Record) -> float:
    """The payload alone: a lower bound."""
    ranks = record["ranks"]
    if record["benchmark"] == "net":
        if record["operation"] == "finish":  # it times the very transfers that "start" does
            return 0
        peers = {"alltoall": ranks * (ranks - 1), "memory": 0}.get(record["test"], 1)
        return float(
            record["bytes"] * record["depth"] * record["repeats"] * record["samples"] * peers
        )
    transforms = record["iterations"] + 1
    if record["transport"] not in ("nas", "fftw-mpi"):
        warm_up = 0 if record.get("scratch") else 2 / transforms
        return float(record["bytes"]["messages"] * (len(record["seconds"]) + warm_up))
    return float(16 * math.prod(record["grid"]) * (ranks - 1) / ranks * transforms)


def account(records: list[Record], rate: int, errors: str) -> str | None:
    """Adds `link` to a run's records. Returns what is wrong if its traffic went another way."""
    counts = re.findall(r"^ Sent (\d+) bytes", errors, re.MULTILINE)
    counted = int(counts[-1]) if counts else 0
    expected = round(sum(map(_expected_bytes, records)))
    for record in records:
        record["link"] = {"rate": rate, "bytes": counted, "expected_bytes": expected}
    if counted < expected:
        return f"its traffic skipped the link: {counted} bytes crossed, of {expected} expected"
    return None
