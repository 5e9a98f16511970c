"""A real network on one machine: a private loopback interface with a rate limit.

Each run gets a new user and network namespace, so this needs no root and touches no host interface.
"""

import re

from ftbench.errors import UserError
from ftbench.processes.process import Command
from ftbench.site.libraries import launcher_of, ofi_providers
from ftbench.site.programs import Program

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
# Everyone is root in the namespace, so Open MPI's files need a folder of their own. Where TCP's
# default is BBR, it would pace the bursts of exchange below the link's rate; Reno is always there.
_SCRIPT = (
    "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && tc qdisc add dev lo root tbf $1 "
    "&& ip route replace local 127.0.0.1 dev lo table local congctl reno "
    "&& TMPDIR=$(mktemp -d) && export TMPDIR || exit 3; shift; "
    'trap \'rm -rf "$TMPDIR"\' EXIT; trap : TERM; "$@"; status=$?; tc -s qdisc show dev '
    "lo >&2; exit $status"
)
SAVED_SECONDS = 400e-6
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


def token_bucket(rate: int, largest_packet: int) -> str:
    """The words for tc's tbf. An idle link saves up credit, which would hide a transfer behind the
    computing before it. So the bucket is as small as the kernel's timers can keep up with."""
    burst = max(round(rate / 8 * SAVED_SECONDS), largest_packet + 4096)
    return f"rate {rate}bit burst {burst} latency 100ms"


def wrap(command: Command, rate: int) -> Command:
    return Command(
        ["unshare", "-rn", "sh", "-c", _SCRIPT, "link", token_bucket(rate, 65536), *command.words],
        command.environment,
    )


def environment_for(program: Program) -> dict[str, str]:
    if ofi_providers(program) == ["sockets"]:  # such a GASNet takes no other provider
        sockets = {"FI_PROVIDER": "sockets", "FI_SOCKETS_IFACE": "lo"}
        return ENVIRONMENT | sockets | {"FI_SOCKETS_PE_WAITTIME": "0"}
    launcher = launcher_of(program)
    if launcher.family == "intel":
        return ENVIRONMENT | {"I_MPI_FABRICS": "ofi"}
    if launcher.version >= 5:  # Open MPI 5 has no pt2pt, and its rdma goes through shared memory
        return ENVIRONMENT | {"OMPI_MCA_osc": "ucx"}
    return ENVIRONMENT
