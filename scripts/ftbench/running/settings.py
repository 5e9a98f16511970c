"""The libraries' variables: the user's, which every rank must see, and those that the tool adds.

What the tool adds holds for all of a transport's runs, and never replaces what the user has set.
"""

import os

from ftbench.running.libraries import launcher_of, uses_open_mpi
from ftbench.running.runs import Run

Settings = dict[str, str]

LIBRARY_PREFIXES = (
    *("OMPI_MCA_", "PMIX_MCA_", "PRTE_MCA_", "OPAL_", "HCOLL_", "UCC_", "HWLOC_"),
    *("MPIR_CVAR_", "MPICH_", "I_MPI_", "MV2_", "MVP_", "SHMEM_", "SMA_", "GASNET_", "UPC_"),
    *("UCX_", "FI_", "PSM2_", "PSM3_", "HFI_", "MLX5_", "IBV_", "RDMAV_"),
    *("OMP_", "GOMP_", "KMP_", "MALLOC_", "GLIBC_TUNABLES", "LD_LIBRARY_PATH", "LD_PRELOAD"),
)
# Over TCP, the reply to a rendezvous waits in the socket behind the bulk data that goes the other
# way, so the two directions take turns. Eager messages need no reply.
EAGER_TCP = {
    f"OMPI_MCA_btl_tcp_{name}": str(4 * 2**20)
    for name in ("eager_limit", "rndv_eager_limit", "max_send_size")
}
# UCX would cut a row of 8 KiB into two writes to its socket.
WHOLE_ROWS = {"UCX_TCP_TX_SEG_SIZE": "64K"}
# This provider's thread would spin against its rank, for a time slice a message.
YIELDING_SOCKETS = {"FI_SOCKETS_PE_WAITTIME": "0"}
ANY_UCX = {"OMPI_MCA_opal_common_ucx_tls": "any", "OMPI_MCA_opal_common_ucx_devices": "any"}


def users_variables() -> list[str]:
    return sorted(
        name for name in os.environ if name.startswith(LIBRARY_PREFIXES) and name.isidentifier()
    )


def unless_set(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if name not in os.environ}


def defaults(run: Run) -> Settings:
    """What overlap needs between nodes. Each is without effect on any other fabric."""
    program = run.program
    if run.placement.is_local or program.network not in ("default", "mpi", "ucx", "ofi"):
        return {}
    if program.network == "ofi":
        return YIELDING_SOCKETS
    through_mpi = program.network != "ucx" and program.transport != "shmem"
    return WHOLE_ROWS | (EAGER_TCP if through_mpi and uses_open_mpi(program) else {})


def _for_library(run: Run) -> list[Settings]:
    program = run.program
    if program.transport == "rma" and uses_open_mpi(program):
        local = "" if run.on_loopback else "sm,"
        choices = [{"OMPI_MCA_osc": f"{local}ucx"} | ANY_UCX]
        if launcher_of(program).version < 5:
            choices.insert(0, {"OMPI_MCA_osc": f"{local}ucx"})
            choices.append({"OMPI_MCA_osc": f"{local}pt2pt"})
        return choices
    return []


def fallbacks(run: Run) -> list[Settings]:
    """What a trial goes through until the transport runs. The first adds nothing."""
    plugins = ["pmix", "pmi2"] if run.launcher == "srun" else []
    return [
        library | launcher
        for launcher in [{}, *({"SLURM_MPI_TYPE": plugin} for plugin in plugins)]
        for library in [{}, *_for_library(run)]
    ]
