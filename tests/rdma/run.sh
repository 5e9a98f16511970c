#!/bin/sh
# run.sh FOLDER COMMAND...
# Runs COMMAND where there is an RDMA card: on this machine if it has one, else in two emulated ones.
# FOLDER takes what it writes. Without arguments, this only installs what the emulation needs.
set -eu

has_card() {
    [ "${RDMA_EMULATE:-}" != yes ] && grep -qs ACTIVE /sys/class/infiniband/*/ports/*/state
}

if [ $# = 0 ]; then
    has_card || exec "$(dirname "$0")/../../scripts/install-packages.sh" test-rdma
    exit
fi
folder=$1
shift
mkdir -p "$folder/shared"
if has_card; then
    echo "Testing on this machine's card, with ${RDMA_HOSTS:-one node; RDMA_HOSTS names two}"
    exec "$@"
fi
echo 'Testing on two emulated nodes with software cards. Their times mean nothing.'
# Without the second variable, UCX drops all that the software card delivers.
exec "$(dirname "$0")/guests.sh" "$folder/kernel" "$folder/shared" env RDMA_HOSTS='node1 node2' \
    UCX_UD_VERBS_ETH_DGID_CHECK=n OMPI_MCA_mpi_yield_when_idle=1 "$@"
