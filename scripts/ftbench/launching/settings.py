"""The libraries' variables: the user's, which every rank must see, and those that the tool adds.

What the tool adds holds for all of a transport's runs, and never replaces what the user has set.
"""

import os
import re

from ftbench.launching.runs import Run
from ftbench.launching.starters import scheduler_of, starter_of
from ftbench.site.libraries import launcher_of, uses_open_mpi

Settings = dict[str, str]

LIBRARY_PREFIXES = (
    *("OMPI_MCA_", "PMIX_MCA_", "PRTE_MCA_", "OPAL_", "HCOLL_", "UCC_", "HWLOC_"),
    *("MPIR_CVAR_", "MPICH_", "I_MPI_", "MV2_", "MVP_", "SHMEM_", "SMA_", "GASNET_", "UPC_"),
    *("UCX_", "FI_", "PSM2_", "PSM3_", "HFI_", "MLX5_", "IBV_", "RDMAV_"),
    *("OMP_", "GOMP_", "KMP_", "MALLOC_", "GLIBC_TUNABLES", "LD_LIBRARY_PATH", "LD_PRELOAD"),
    *("CUDA_", "CUFFT_", "OCL_ICD_", "OPENCL_", "POCL_"),
)
# A scheduler gives each node its own list of devices, which this node's must not replace.
DEVICE_LISTS = ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL")
# These libraries would pin each rank to one CPU as they start, before the programs share them out.
UNPINNED_PSM = {"HFI_NO_CPUAFFINITY": "1", "PSM3_NO_CPUAFFINITY": "1"}
UNPINNED_MVAPICH = {"MV2_ENABLE_AFFINITY": "0", "MVP_ENABLE_AFFINITY": "0"}
# Over TCP, the reply to a rendezvous waits in the socket behind the bulk data that goes the other
# way, so the two directions take turns. Eager messages need no reply.
EAGER_TCP = {
    f"OMPI_MCA_btl_tcp_{name}": str(4 * 2**20)
    for name in ("eager_limit", "rndv_eager_limit", "max_send_size")
}
# UCX would cut a row of 8 KiB into two writes to its socket.
WHOLE_ROWS = {"UCX_TCP_TX_SEG_SIZE": "64K"}
# This provider's thread would spin against its rank, for a time slice a message. The provider
# tcp;ofi_rxm is faster, but GASNet's makers advise against it.
YIELDING_SOCKETS = {"FI_SOCKETS_PE_WAITTIME": "0"}
ANY_UCX = {"OMPI_MCA_opal_common_ucx_tls": "any", "OMPI_MCA_opal_common_ucx_devices": "any"}


def forwarded_patterns(run: Run) -> list[str]:
    """The starts of the names that every rank must see, for Python and for upcrun's Perl."""
    if not scheduler_of(run):
        return [*LIBRARY_PREFIXES, *DEVICE_LISTS]
    return [name + "(?!VISIBLE_DEVICES)" * (name == "CUDA_") for name in LIBRARY_PREFIXES]


def forwarded(run: Run, environment: Settings) -> list[str]:
    """The names in a command's own `environment`, and then the user's."""
    wanted = re.compile("|".join(forwarded_patterns(run)))
    users = sorted(name for name in os.environ if wanted.match(name) and name.isidentifier())
    return list(dict.fromkeys([*environment, *users]))


def unless_set(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if name not in os.environ}


def unpinned(run: Run) -> Settings:
    if run.program.network in ("smp", "udp"):
        return {}
    return UNPINNED_PSM | ({} if uses_open_mpi(run.program) else UNPINNED_MVAPICH)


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
    by_srun = starter_of(run) == "srun" and run.program.network not in ("smp", "udp")
    plugins = ["pmix", "pmi2"] if by_srun else []
    return [
        library | launcher
        for launcher in [{}, *({"SLURM_MPI_TYPE": plugin} for plugin in plugins)]
        for library in [{}, *_for_library(run)]
    ]
