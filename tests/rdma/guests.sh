#!/bin/bash
# guests.sh CACHE SHARED COMMAND...
# Runs COMMAND on node1 of two emulated machines, node1 and node2, and returns its exit status.
# Each has a software RDMA card on the one cable between them, and no other network. They see this
# machine's files read-only, and may write to the folder SHARED. CACHE keeps Debian's kernel.
set -euo pipefail
cache=$(realpath -m "$1")
shared=$(realpath -m "$2")
shift 2
here=$(dirname "$(realpath "$0")")
seconds=${RDMA_SECONDS:-7200}
work=$(mktemp -d)
guests=()
trap 'kill "${guests[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

archive() {
    (cd "$1" && find . | busybox cpio -o -H newc 2>/dev/null)
}

# Copies a module into the first file system, after those that it needs. Built-in ones have no file.
add_module() {
    local file needed copy=$work/base/modules/$1
    file=$(find "$work/kernel" -name "${1//[-_]/[-_]}.ko*")
    [ -n "$file" ] && [ ! -e "$copy" ] || return 0
    xz -dcf "$file" >"$copy"
    for needed in $(tr '\0' '\n' <"$copy" | sed -n 's/^depends=//p' | tr ,- ' _'); do
        add_module "$needed"
    done
    echo "$1" >>"$work/base/modules/order"
}

# The package is only unpacked. Debian 12's default kernel is older than the one that it also has.
fetch_kernel() {
    local package=linux-image-6.12-amd64 image module
    apt-cache show "$package" >/dev/null 2>&1 || package=linux-image-amd64
    image=$(apt-cache depends "$package" | awk '/Depends: linux-image/ { print $2 }')
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$image")
    dpkg -x "$work"/*.deb "$work/kernel"
    mkdir -p "$cache" "$work/base/modules"
    for module in virtio_pci virtio_net 9pnet_virtio 9p crc32_generic rdma_rxe rdma_ucm; do
        add_module $module
    done
    cp "$(command -v busybox)" "$work/base/busybox"
    archive "$work/base" >"$cache/modules.cpio"
    cp "$work"/kernel/boot/vmlinuz-* "$cache/kernel"
}

# start NUMBER CABLE: more CPUs than the host has would only spin against each other.
start() {
    local share shares=() cpus=$(($(nproc) >= 4 ? 2 : 1))
    for share in host,readonly=on,path=/ "here,readonly=on,path=${PWD//,/,,}" \
        "shared,path=${shared//,/,,}"; do
        shares+=(-virtfs "local,mount_tag=$share,security_model=none,multidevs=remap")
    done
    # QEMU 7.2's cmpxchg16b can corrupt the flags, which crashes the kernel in its allocator.
    timeout --kill-after=10 "$seconds" qemu-system-x86_64 -accel tcg -cpu Nehalem -smp $cpus -m 3G \
        -nodefaults -display none -no-reboot -serial "file:$shared/console$1" "${shares[@]}" \
        -netdev "stream,id=cable,addr.type=unix,addr.path=$work/cable,$2" \
        -device "virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:00:00:0$1,host_mtu=4200" \
        -kernel "$cache/kernel" -initrd "$work/initrd" \
        -append "console=ttyS0 quiet panic=-1 mitigations=off clearcpuid=cx16 NODE=$1" </dev/null &
    guests+=($!)
}

[ -e "$cache/kernel" ] || fetch_kernel
mkdir -p "$shared" "$work/job"
rm -f "$shared/status"
: >"$shared/output"
install "$here/init.sh" "$work/job/init"
printf '%q ' env PATH="$PATH" "$@" >"$work/job/command"
echo "$PWD" >"$work/job/folder"
echo "$shared" >"$work/job/shared-folder"
ssh-keygen -q -t ed25519 -N '' -f "$work/job/key"
cat "$cache/modules.cpio" <(archive "$work/job") >"$work/initrd"

start 2 server=on
until [ -S "$work/cable" ]; do
    kill -0 "${guests[0]}"
    sleep 0.1
done
start 1 server=off
tail -n +1 -f --pid "${guests[1]}" "$shared/output" &
wait -n "${guests[@]}" || true
[ ! -s "$shared/status" ] || exit "$(cat "$shared/status")"
echo "An emulated node has failed, or took more than RDMA_SECONDS=$seconds. The consoles:" >&2
tail -n 60 "$shared"/console[12] >&2
exit 3
