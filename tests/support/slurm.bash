# shellcheck shell=bash
# A private Slurm without accounting, for setup_file or a benchmark. It is stopped at exit.
# The partition `gpu` has the nodes n1 and n2, each with 4 CPUs and 2 stand-in GPUs (gpu:mi300x).
#   slurm_start [SETTING...]   sets SLURM_CONF; a setting is a line of it, such as MaxArraySize=25
#   slurm_node_down NODE       marks the node down, which ends its jobs, and stops its daemon
#   slurm_node_up NODE         brings back a node that is down or drained
#   slurm_cancel_jobs          cancels every job and waits until the queue is empty
#   slurm_stop
# shellcheck source=tests/support/service.bash
source "${BASH_SOURCE[0]%/*}/service.bash"

slurm_start() {
    need_root
    need slurmctld slurmd sbatch munged mungekey ss
    SLURM_DIR=$(short_temp_dir slurm) || return
    local dir=$SLURM_DIR gpu
    export SLURM_DIR SLURM_CONF=$dir/slurm.conf
    at_exit slurm_stop
    mkdir -p "$dir"/{state,dev,spool/n1,spool/n2}
    for gpu in 0 1 2 3; do
        mknod "$dir/dev/gpu$gpu" c 1 3
    done
    printf "NodeName=%s Name=gpu Type=mi300x File=$dir/dev/gpu[%s]\n" n1 0-1 n2 2-3 >"$dir/gres.conf"
    { slurm_settings "$(three_free_ports)" && printf '%s\n' "$@"; } >"$SLURM_CONF"

    mungekey --create --keyfile "$dir/munge.key" || return
    in_service "$dir" munged --foreground --socket "$dir/munge.sock" --key-file "$dir/munge.key" \
        --pid-file "$dir/munge.pid" --seed-file "$dir/munge.seed"
    service_wait "$dir" test -S "$dir/munge.sock" || return
    in_service "$dir" slurmctld -D -c
    service_wait "$dir" grep -qs 'Running as primary' "$dir/slurmctld.log" || return
    in_service "$dir" slurmd -D -N n1
    in_service "$dir" slurmd -D -N n2
    service_wait "$dir" slurm_node_is_up n1 && service_wait "$dir" slurm_node_is_up n2
}

# Prints the first of them. They lie below the range that the kernel hands out by itself.
three_free_ports() {
    local port
    while :; do
        port=$((20000 + SRANDOM % 4000 * 3))
        [[ -n $(ss -Htan "sport >= :$port and sport <= :$((port + 2))") ]] || break
    done
    echo "$port"
}

slurm_settings() {
    local dir=$SLURM_DIR port=$1 host=${HOSTNAME%%.*}
    cat <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/%n.log
JobCompType=jobcomp/filetxt
JobCompLoc=$dir/jobcomp.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
GresTypes=gpu
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
NodeName=n[1-2] NodeHostname=$host NodeAddr=127.0.0.1 Port=[$((port + 1))-$((port + 2))] CPUs=4 RealMemory=2000 Gres=gpu:mi300x:2
PartitionName=gpu Nodes=ALL Default=YES State=UP
END
}

slurm_node_is_up() {
    [[ $(sinfo --noheader --nodes "$1" --format %t 2>/dev/null) =~ ^(idle|mix|alloc)$ ]]
}

slurm_node_down() {
    scontrol update "NodeName=$1" State=DOWN Reason=test && end_daemon "$SLURM_DIR/$1.pid"
}

slurm_node_up() {
    # Registering brings back a node that is down, but not one that is drained.
    [[ $(sinfo --noheader --nodes "$1" --format %t) != dr* ]] || scontrol update "NodeName=$1" State=UNDRAIN
    if [[ ! -s $SLURM_DIR/$1.pid ]] || process_gone "$(<"$SLURM_DIR/$1.pid")"; then
        in_service "$SLURM_DIR" slurmd -D -N "$1"
    fi
    service_wait "$SLURM_DIR" slurm_node_is_up "$1"
}

slurm_queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

slurm_cancel_jobs() {
    squeue --noheader --format %F | sort -u | xargs -r scancel --quiet && wait_until slurm_queue_is_empty
}

slurm_stop() {
    [[ -d ${SLURM_DIR:-} ]] || return 0
    SLURM_CONF=$SLURM_DIR/slurm.conf WAIT_SECONDS=10 slurm_cancel_jobs || true
    service_remove "$SLURM_DIR"
}
