#!/bin/sh
# judge-model.sh FTBENCH FOLDER: calibrates the model, measures other runs straight afterwards, and
# prints its errors on those. An interrupted run resumes.
set -eu
ftbench=$1
folder=$2

# calibrate NAME OPTION...
calibrate() {
    file=$folder/$1.toml
    shift
    [ -e "$file" ] || "$ftbench" calibrate --out "$file" "$@" >&2
}

calibrate shared-memory
calibrate shared-memory-upc --transport upc-smp
"$ftbench" sweep results/judging/shared-memory.toml --out "$folder/shared-memory" >&2
"$ftbench" model "$folder/shared-memory.toml" --one-sided "$folder/shared-memory-upc.toml" \
    --check "$folder/shared-memory"

# Open MPI's own limits over TCP, and the tool's.
for limits in 65536:131072 4194304:4194304; do
    eager=${limits%:*}
    export OMPI_MCA_btl_tcp_eager_limit="$eager" OMPI_MCA_btl_tcp_rndv_eager_limit="$eager"
    export OMPI_MCA_btl_tcp_max_send_size="${limits#*:}"
    calibrate "eager-$eager" --cluster 2 --link 5gbit
    "$ftbench" sweep results/judging/private-cluster.toml --out "$folder/eager-$eager" >&2
    printf '\nWith an eager limit of %s bytes:\n' "$eager"
    "$ftbench" model "$folder/eager-$eager.toml" --check "$folder/eager-$eager"
done
