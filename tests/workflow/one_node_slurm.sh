#!/usr/bin/env bash
# Runs a command beside a real one-node SLURM, with two fake GPUs, the partitions `cpu`, `gpu` and
# `all`, and the partition `urgent`, whose jobs preempt and cancel the others.
# Needs root on Debian or Ubuntu. The cluster lives in namespaces of its own: it sees only
# loopback, hides any SLURM configuration of this machine, and ends with the command.
set -euo pipefail

if [[ $$ != 1 ]]; then
    if ! type slurmctld slurmd sbatch munged ip >/dev/null 2>&1; then
        apt-get update
        apt-get install --yes --no-install-recommends slurmctld slurmd slurm-client munge iproute2
    fi
    exec unshare --net --pid --mount-proc --kill-child bash "$0" "$@"
fi

ip link set lo up
# SLURM looks up no address on a machine that has only 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

state=/etc/slurm
mount -t tmpfs -o mode=755 tmpfs $state
mkdir $state/controller $state/spool
mknod $state/gpu0 c 1 3
mknod $state/gpu1 c 1 3
echo "Name=gpu Type=fake File=$state/gpu[0-1]" >$state/gres.conf
cat >$state/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
MinJobAge=86400
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 RealMemory=128000 Gres=gpu:fake:2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=cpu Nodes=localhost Default=YES
PartitionName=gpu Nodes=localhost
PartitionName=all Nodes=localhost
PartitionName=urgent Nodes=localhost PriorityTier=2
CONF

mungekey --create --keyfile $state/munge.key
munged --key-file $state/munge.key --socket $state/munge.socket --pid-file $state/munge.pid \
    --log-file $state/munge.log --seed-file $state/munge.seed
slurmctld
slurmd -N localhost
for _ in {1..60}; do
    if [[ $(sinfo --noheader --partition cpu --format %t) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
cat $state/*.log >&2
exit 1
