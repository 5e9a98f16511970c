#!/bin/sh
# slurm-cluster.sh COMMAND...: runs it on the login host of a private cluster that has a real Slurm,
# with a slurmd on each of two nodes. It needs real root, since slurmd calls setgroups.
set -eu
if [ "$(hostname)" != login ]; then
    last=$(($(nproc) - 1))
    exec unshare --net --mount --uts --ipc --pid --fork --mount-proc --kill-child \
        sh "$(dirname "$0")/../scripts/ftbench/site/cluster.sh" none "0 $last" sh "$0" "$@"
fi

PATH=$PATH:/usr/sbin:/sbin
mkdir -p /run/munge /run/slurm/node1 /run/slurm/node2
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
export SLURM_CONF=/run/slurm/slurm.conf
# The nodes claim cores with two hardware threads, so that what a step is given can be checked.
cat >"$SLURM_CONF" <<END
ClusterName=private
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
SlurmctldPidFile=/run/slurm/controller.pid
SlurmdPidFile=/run/slurm/%n.pid
SlurmctldLogFile=/run/slurm/controller.log
SlurmdLogFile=/run/slurm/%n.log
SlurmdParameters=config_overrides
TmpFS=/run/slurm/%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
ReturnToService=2
KillWait=2
NodeName=node[1-2] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES State=UP
END
slurmctld
for node in node1 node2; do
    # shellcheck disable=SC2029 # the path is meant to be filled in here
    ssh "$node" "SLURM_CONF=$SLURM_CONF /usr/sbin/slurmd"
done
for _ in $(seq 100); do
    [ "$(sinfo --noheader --states idle --format %D 2>/dev/null)" = 2 ] && exec "$@"
    sleep 0.2
done
tail /run/slurm/*.log >&2
exit 3
