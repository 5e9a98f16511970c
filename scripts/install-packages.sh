#!/bin/sh
# Installs the system packages that `make demo`, `make lint` or one of the tests lacks.
# Make says in HAVE_FFTW and HAVE_MPI what it found, so a site's own libraries are left alone.
set -eu
purpose=$1
has() { command -v "$1" >/dev/null 2>&1; }

debian=''
fedora=''
need() {
    debian="$debian $1"
    fedora="$fedora $2"
}

compiler=${CC:-cc}
has "${compiler%% *}" || need 'gcc libc6-dev' gcc
[ -n "${HAVE_FFTW:-}" ] || need libfftw3-dev fftw-devel
[ -n "${HAVE_MPI:-}" ] || need 'libopenmpi-dev openmpi-bin' openmpi-devel
"${PYTHON:-python3}" -c 'import ensurepip, venv' 2>/dev/null || need 'python3 python3-venv' python3
has pkg-config || need pkg-config pkgconf
if [ "$purpose" = lint ]; then
    has clang-format || need clang-format clang-tools-extra
    has clang-tidy || need clang-tidy clang-tools-extra
    has shellcheck || need shellcheck ShellCheck
fi
# A real program for the drop-in. Its test is skipped where there is no such package.
if [ "$purpose" = test-full ] && has apt-get; then
    has mpb-mpi || need mpb-mpi ''
fi
if [ "$purpose" = test-rdma ]; then
    if ! has apt-get; then
        echo 'This machine has no RDMA card, and emulating one needs Debian.' >&2
        exit 1
    fi
    for package in qemu-system-x86 busybox-static ibverbs-providers iproute2 xz-utils dropbear-bin openssh-client; do
        dpkg-query --show --showformat='${Status}' $package 2>/dev/null | grep -q 'ok installed' || need $package ''
    done
fi
[ -n "$debian" ] || exit 0

if has apt-get; then
    command="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends$debian"
elif has dnf; then
    command="dnf install -y$fedora"
else
    echo "Install these (the names are Debian's), then run make $purpose again:$debian" >&2
    exit 1
fi

if [ "$(id -u)" = 0 ]; then
    echo "Installing: $command"
    sh -c "$command"
elif sudo -n true 2>/dev/null; then
    echo "Installing with sudo: $command"
    sudo sh -c "$command"
else
    echo "Packages are missing, and installing them needs root. Run this, then make $purpose again:" >&2
    echo "  sudo sh -c '$command'" >&2
    exit 1
fi
