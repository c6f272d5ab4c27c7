#!/bin/sh
# one_node.sh FOLDER COMMAND...: runs COMMAND beside a one-node SLURM that keeps its state in FOLDER.
# It needs network, mount and process namespaces of its own, so that it touches no real cluster
# and its daemons end with it.
set -eu
state=$1
shift
host=$(hostname -s)

ip link set lo up
ip address add 127.0.0.2/8 dev lo  # with 127.0.0.1 alone, SLURM resolves no address

# The executor drops SLURM_CONF, so the file has to be in the default place.
mount -t tmpfs none /etc/slurm
cat > /etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=600
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$state/finished
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=debug Nodes=ALL Default=YES State=UP
END

mkdir "$state/controller" "$state/node"
mungekey --create --keyfile "$state/key"
munged --force --key-file "$state/key" --socket "$state/socket" --pid-file "$state/munge.pid" \
    --seed-file "$state/seed" --log-file "$state/munge.log"
slurmctld -D > "$state/controller.log" 2>&1 &
slurmd -D > "$state/node.log" 2>&1 &
timeout 60 sh -c 'until sinfo --noheader --format=%t | grep -qx idle; do sleep 0.5; done' || {
    tail "$state"/*.log
    exit 1
}
"$@"
