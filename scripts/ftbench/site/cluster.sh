#!/bin/sh
# cluster.sh LIMIT "CPUS..." COMMAND...
# Runs COMMAND on the login host of a private cluster that has a node for each CPU list.
# LIMIT is none, or the words for a token bucket of tc.
# It must be the first process of new mount, network, UTS, IPC and PID namespaces. All that it makes
# lives in them, so it is gone when they end.
set -eu
bucket=$1
cpu_lists=$2
shift 2
trap 'exit 3' EXIT
state=/run/ftbench
users_path=$PATH
PATH=$PATH:/usr/sbin:/sbin

mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
mkdir -p "$state/bin" "$state/cgroup" "$state/login/tmp"
install "$(dirname "$0")/cluster-ssh.sh" "$state/bin/ssh"
mount --rbind /sys/fs/cgroup "$state/cgroup"

# A new sysfs shows the namespace's own interfaces. The cgroups' limits must stay in sight.
own_sysfs="mount -t sysfs none /sys && mount --rbind $state/cgroup /sys/fs/cgroup"
eval "$own_sysfs"
hostname login
ip link set lo up
ip link add switch mtu 9000 type bridge
ip address add 10.213.0.254/24 dev switch
ip link set switch up
# A switch has no firewall, and the ranks' own CPUs would pay for one.
for filter in /proc/sys/net/bridge/bridge-nf-call-*; do
    [ ! -w "$filter" ] || echo 0 >"$filter"
done
printf '127.0.0.1 localhost\n10.213.0.254 login\n' >"$state/hosts"
mount --bind "$state/hosts" /etc/hosts

limit() {
    [ "$bucket" = none ] || echo "tc qdisc add dev $1 root tbf $bucket"
}

number=0
for cpus in $cpu_lists; do
    number=$((number + 1))
    node=$state/node$number
    mkdir -p "$node/tmp"
    echo "10.213.0.$number node$number" >>"$state/hosts"
    echo "$cpus" >"$node/cpus"
    cat /proc/sys/kernel/random/uuid >"$node/boot_id"
    # The pipe closes once the node's namespaces exist.
    pid=$(unshare --net --mount --uts --ipc sh -c 'echo $$; exec sleep infinity >&-' &)
    echo "$pid" >"$node/pid"
    ip link add "port$number" mtu 9000 master switch up type veth peer eth0 mtu 9000 netns "$pid"
    # With one other node, its limit is already this one's.
    [ "$(echo "$cpu_lists" | wc -w)" = 2 ] || eval "$(limit "port$number")"
    # UCX tells machines apart by their boot id. See link.py for Reno.
    nsenter --target "$pid" --net --mount --uts --ipc sh -ec "
        hostname node$number
        $own_sysfs
        mount -t tmpfs none /dev/shm
        mount --bind $node/boot_id /proc/sys/kernel/random/boot_id
        ip link set lo up
        ip address add 10.213.0.$number/24 dev eth0
        ip link set eth0 up
        ip route replace 10.213.0.0/24 dev eth0 congctl reno
        ip route add default via 10.213.0.254
        $(limit eth0)"
done

# What the nodes have sent, as tc would print it.
trap 'cat /sys/class/net/port*/statistics/rx_bytes |
    awk "{ sum += \$1 } END { printf \"\\n Sent %.0f bytes\\n\", sum }" >&2' EXIT
trap 'exit 143' TERM
# Launchers must not go to the scheduler of the real machine.
for name in $(env | sed -n 's/^\(\(SLURM\|PBS\|LSB\|PE\|SGE\)_[A-Za-z0-9_]*\)=.*/\1/p'); do
    unset "$name"
done
PATH=$state/bin:$users_path TMPDIR=$state/login/tmp "$@" &
wait $!
