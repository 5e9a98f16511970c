#!/busybox sh
# shellcheck shell=sh
# The first process of an emulated node. See guests.sh, which puts the files that it reads beside it.
set -e
/busybox mkdir /tools /host /proc
/busybox --install -s /tools
export PATH=/tools

share() {
    mkdir -p "/host$2"
    mount -t 9p -o "trans=virtio,msize=512000,$3" "$1" "/host$2"
}

# replace FILE: the node's own version of a file of the host's, from standard input.
replace() {
    cat >"/host/run/${1##*/}"
    mount --bind "/host/run/${1##*/}" "/host$1"
}

on_node() {
    chroot /host /usr/bin/env -i HOME=/run/home PATH=/usr/bin:/usr/sbin "$@"
}

while read -r module; do insmod "/modules/$module"; done </modules/order
share host / ro,cache=loose
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs dev /host/dev
mkdir /host/dev/shm /host/dev/pts
for folder in /dev/shm /run /tmp /var/tmp; do mount -t tmpfs none "/host$folder"; done
mount -t devpts pts /host/dev/pts
ln -s /proc/self/fd /host/dev/fd
share here "$(cat /folder)" ro,cache=loose
share shared "$(cat /shared-folder)" rw

printf '127.0.0.1 localhost\n192.0.2.1 node1\n192.0.2.2 node2\n' | replace /etc/hosts
printf 'root:x:0:0::/run/home:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n' | replace /etc/passwd
replace /etc/resolv.conf </host/dev/null || true
hostname "node$NODE"
ip link set lo up
ip address add "192.0.2.$NODE/24" dev eth0
ip link set eth0 mtu 4200 up
# Under a name of its own, so that only sysfs tells that it is software.
on_node rdma link add soft0 type rxe netdev eth0
# shellcheck disable=SC3045 # BusyBox has it
ulimit -l unlimited

ssh=/host/run/home/.ssh
mkdir -m 700 /host/run/home $ssh
cp /key $ssh/id_ed25519
cp /key.pub $ssh/authorized_keys
printf '%s\n' 'StrictHostKeyChecking no' 'LogLevel error' 'KexAlgorithms curve25519-sha256' >$ssh/config
on_node dropbearkey -t ed25519 -f /run/host-key >/host/dev/null
on_node dropbear -s -r /run/host-key
[ "$NODE" = 1 ] || exec sleep 999999999

cp /command /host/run/command
# shellcheck disable=SC2016 # the node's shell expands these
on_node bash -c 'cd "$0"
    for _ in {1..60}; do ssh node2 true 2>/dev/null && break; sleep 1; done
    bash /run/command </dev/null >>"$1/output" 2>&1
    echo $? >"$1/status"' "$(cat /folder)" "$(cat /shared-folder)"
poweroff -f
