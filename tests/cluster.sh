#!/usr/bin/env bash
# Runs a command against a one-node Slurm with four fake GPUs, and stops the daemons after it.
# Call it inside private mount and PID namespaces: the machine's own Slurm is then out of reach.
set -euo pipefail
[ $$ = 1 ] || { echo "Run this under: unshare --mount --pid --fork --kill-child" >&2; exit 2; }

# The daemons and this mount end with the namespaces. Removing the state by hand would race with
# the daemons, which save it as they stop.
mount -t tmpfs -o mode=755 tmpfs /etc/slurm
state=/etc/slurm/state
host=$(hostname -s)
mkdir -p "$state/controller" "$state/node"
for number in 0 1 2 3; do mknod "$state/gpu$number" c 1 3; done
echo "Name=gpu File=$state/gpu[0-3]" > /etc/slurm/gres.conf
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=200000 Gres=gpu:4
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=gpu Nodes=ALL State=UP MaxTime=8
PartitionName=urgent Nodes=ALL State=UP PriorityTier=2
PartitionName=cpu Nodes=ALL State=UP Default=YES
CONF

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --log-file "$state/munge.log" --seed-file "$state/munge.seed"
slurmctld
slurmd
for _ in $(seq 60); do
    [ "$(sinfo --noheader --partition gpu --format %T)" = idle ] && break
    sleep 0.5
done
"$@"
