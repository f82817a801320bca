# shellcheck shell=bash
# What the private engines share: running daemons, and leaving no process, mount or cgroup.
# shellcheck source=tests/support/base.bash
source "${BASH_SOURCE[0]%/*}/base.bash"

# in_service DIR COMMAND...: start a daemon that holds none of our descriptors, so that bats does
# not wait for it. It and its descendants carry DIR in their environment, for service_processes.
in_service() {
    local dir=$1
    shift
    (
        cd / || exit
        for fd in /proc/"$BASHPID"/fd/*; do
            fd=${fd##*/}
            ((fd <= 2 || fd == 255)) || exec {fd}>&-
        done
        TEST_SERVICE=$dir exec setsid -f "$@"
    ) </dev/null >>"$dir/service.log" 2>&1
}

# service_processes DIR: print the ids of the processes marked with DIR, and of their descendants.
# Podman hands TEST_SERVICE neither to conmon nor to the `container cleanup` that conmon starts.
service_processes() {
    local pids
    pids=$(grep -lsxz -e "TEST_SERVICE=$1" -e "CONTAINERS_CONF=$1/.*" /proc/[0-9]*/environ |
        cut -d/ -f3 | paste -sd,) || true
    while [[ -n $pids ]]; do
        tr , '\n' <<<"$pids"
        pids=$(pgrep -d, -P "$pids") || true
    done
}

service_killed() {
    local pids
    mapfile -t pids < <(service_processes "$1")
    ((${#pids[@]} > 0)) || return 0
    kill -KILL "${pids[@]}" 2>/dev/null || true
    return 1
}

# service_wait DIR COMMAND...: wait_until, showing the logs when it fails.
service_wait() {
    wait_until "${@:2}" || fail "$(tail -n 20 "$1"/*.log)"
}

# end_daemon PID_FILE: ask it to stop, and wait.
end_daemon() {
    local pid
    { pid=$(<"$1"); } 2>/dev/null && kill "$pid" 2>/dev/null || return 0
    wait_until process_gone "$pid"
}

cgroups_removed() {
    find /sys/fs/cgroup -depth -type d \( -name "$1" -o -path "*/$1/*" \) -delete 2>/dev/null || true
    [[ -z $(find /sys/fs/cgroup -name "$1" 2>/dev/null) ]]
}

service_mounts() {
    awk -v dir="$1/" 'index($2, dir) == 1 { print $2 }' /proc/mounts | sort -r
}

# One look can miss a process that is just starting. It may then mount again, or make DIR anew.
service_cleared() {
    service_killed "$1" || return
    service_mounts "$1" | xargs -r umount -l
    [[ -z $(service_mounts "$1") ]] && rm -rf "$1" && service_killed "$1" && [[ ! -e $1 ]]
}

# service_remove DIR: end what still runs, then remove its mounts, DIR, and the cgroups named like it.
service_remove() {
    wait_until service_cleared "$1" && wait_until cgroups_removed "${1##*/}"
}
