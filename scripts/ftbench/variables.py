"""Which environment variables can change a program's times: those of its own libraries."""

import functools
import re

_OPEN_MPI = "OMPI_MCA_|OPAL_|HCOLL_|UCC_"
_OTHER_MPIS = "MPIR_CVAR_|MPICH_|I_MPI_|MV2_|MVP_"
_VERBS = "MLX5_|IBV_|RDMAV_"
_OFI = f"FI_|PSM2_|PSM3_|HFI_|{_VERBS}"
_MPI = f"{_OPEN_MPI}|{_OTHER_MPIS}|UCX_|{_OFI}"
_EVERYONES = "OMP_|GOMP_|KMP_|MALLOC_|GLIBC_TUNABLES|LD_PRELOAD"
_CONDUITS = {"mpi": _MPI, "ofi": _OFI, "ucx": f"UCX_|{_VERBS}", "ibv": _VERBS}
# Launchers and schedulers set some of these anew in each job, and heaps follow the plan.
_NOT_TUNING = (
    "OMPI_MCA_(plm|orte|ess|ras|rmaps|odls|oob|pmix|prte)|I_MPI_(HYDRA|PMI)|GASNET_SSH|"
    "GASNET_(MASTER|WORKER)IP|GASNET_MAX_SEGSIZE|UPC_SHARED_HEAP|UPC_NODE|SHMEM_SYMMETRIC"
)


def _patterns(transport: str, network: str) -> tuple[str, str]:
    """The starts of its names, and of the exceptions."""
    own = {"gasnet": "GASNET_", "upc": "GASNET_|UPC_", "shmem": f"{_MPI}|SHMEM_|SMA_"}
    names = [_EVERYONES, own.get(transport, _MPI), _CONDUITS.get(network)]
    others = [_NOT_TUNING]
    others += ["OMPI_MCA_osc"] * (transport != "rma")
    others += ["OMPI_MCA_(spml|sshmem|scoll|memheap)"] * (transport != "shmem")
    return f"^({'|'.join(filter(None, names))})", f"^({'|'.join(others)})"


@functools.lru_cache(maxsize=4096)
def concerns(name: str, transport: str, network: str) -> bool:
    names, others = _patterns(transport, network)
    return bool(re.match(names, name)) and not re.match(others, name)
