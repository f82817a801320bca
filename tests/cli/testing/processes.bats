#!/usr/bin/env bats
# Nothing that a test starts outlives `ck test`.
# shellcheck disable=SC2016 # the text of other scripts
load ../../support/common
load ../../support/projects
load ../../support/script_tests

# Starts a process in a session of its own, whose parent goes at once, and which ignores SIGTERM.
DETACH='(setsid sh -c '\''trap "" TERM; echo $$ >pid.new; mv pid.new pid; exec sleep 600'\'' \
    </dev/null >/dev/null 2>&1 &)
    until test -e pid; do sleep 0.02; done'

setup() {
    need setsid
    script_project
}

@test "a fixture's server lasts for its tests, and ends with the run" {
    script_test start "$DETACH" FIXTURES_SETUP server
    script_test use 'kill -0 "$(cat pid)"' FIXTURES_REQUIRED server
    ck test use
    process_gone "$(<build/pid)"
}

@test "a timeout ends a test's detached processes before the next test" {
    script_test hang "$DETACH; echo ready; sleep 600"
    echo 'set_tests_properties(hang PROPERTIES TIMEOUT_AFTER_MATCH "0.1;ready")' >>CMakeLists.txt
    script_test next 'while kill -0 "$(cat pid)"; do sleep 0.02; done' DEPENDS hang TIMEOUT 30
    run -8 --separate-stderr ck test --all --json
    assert_statuses 'hang=timeout next=passed'
}

@test "they end when ck is stopped or killed, alone or with its process group" {
    script_test hang "trap '' INT TERM; $DETACH; echo \$\$ >self.new; mv self.new self; exec sleep 600"
    ck build
    mkdir tmp
    local how pid status
    for how in 'TERM 143 ' 'KILL 137 ' 'INT 130 -' 'KILL 137 -'; do
        read -r signal expected group <<<"$how"
        rm -f build/{pid,self}
        set -m
        TMPDIR=$PWD/tmp ck test hang --timeout 10m &>/dev/null 3>&- </dev/null &
        pid=$! status=0
        set +m
        wait_until test -e build/self
        kill "-$signal" -- "$group$pid"
        wait "$pid" || status=$?
        assert_equal "$status" "$expected"
        wait_until process_gone "$(<build/self)"
        wait_until process_gone "$(<build/pid)"
        wait_until rmdir tmp
        mkdir tmp
    done
}

@test "a test has a moment to tidy up after a signal" {
    script_test tidy 'trap "sleep 0.5; touch tidied; exit" TERM; touch started; while :; do sleep 0.05; done'
    ck test tidy &>/dev/null 3>&- </dev/null &
    wait_until test -e build/started
    kill -TERM $!
    wait $! || true
    [ -e build/tidied ]
}
