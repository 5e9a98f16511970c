#!/bin/sh
# Runs class A in every variant and prints the verified times.
set -eu
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
printf '%-10s %-10s %10s %12s  %s\n' transport algorithm seconds Mop/s verification
for transport in mpi rma; do
    for algorithm in exchange slabs pencils; do
        report=$(${MPIRUN:-mpirun} -np 2 "$1/ft-$transport" --class A --algorithm "$algorithm")
        echo "$report" | awk -v t="$transport" -v a="$algorithm" '/Time in seconds/ { s = $NF }
            /Mop.s total/ { m = $NF } /Verification/ { printf "%-10s %-10s %10s %12s  %s\n", t, a, s, m, $NF }'
    done
done
