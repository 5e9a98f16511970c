#!/bin/sh
# install-components.sh FOLDER: installs Slurm and the MPIs that `make test-components` tests on.
# Slurm and MPICH 4 are Debian's, Open MPI 5 and MPICH 5 conda-forge's, with an FFTW for each, and Intel MPI is Intel's wheel.
set -eu
folder=$1

debian='slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge environment-modules iproute2 libmpich-dev mpich'
# shellcheck disable=SC2086 # a list of words
if ! dpkg --status $debian >/dev/null 2>&1; then
    if [ "$(id -u)" != 0 ]; then
        echo "Install these as root, then run make test-components again: $debian" >&2
        exit 1
    fi
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $debian
fi

from_conda() {
    name=$1
    shift
    [ ! -e "$folder/$name/lib/libfftw3_mpi.so" ] || return 0
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Installing $1 needs micromamba, mamba or conda on PATH" >&2
        exit 1
    fi
    "$conda" create --quiet --yes --prefix "$folder/$name" --override-channels --channel conda-forge "$@"
}
from_conda openmpi5 openmpi=5 ucx 'fftw=*=mpi_openmpi_*'
from_conda mpich5 mpich=5 'fftw=*=mpi_mpich_*'

if [ ! -x "$folder/intel/bin/mpicc" ]; then
    "${PYTHON:-python3}" -m venv "$folder/intel"
    "$folder/intel/bin/pip" install --quiet --disable-pip-version-check impi-rt impi-devel
fi
