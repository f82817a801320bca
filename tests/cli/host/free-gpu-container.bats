#!/usr/bin/env bats
# The host and a container take turns on one made-up GPU.
# shellcheck disable=SC2016 # for the stand-in's shell
# bats file_tags=engine,once
load ../../support/common
load ../../support/containers
load ../../support/machine

setup_file() {
    need jq
    start_engine busybox
}

@test "a GPU that is held in a container is held on the host, and the reverse" {
    new_checkout project
    at_exit remove_containers
    add_amd_gpus 1
    cp -r "$CK_SYSROOT/sys" .
    mkdir -p dev/dri && touch dev/kfd dev/dri/renderD128
    printf '%s\n' '#!/bin/sh' '[ "$1" != --version ] || exec echo "rocprofiler-compute version: 3.7.0"' \
        'touch started; exec sleep 300' >profiler
    chmod +x profiler
    caller_owns .
    ck start
    local machine=(env "CK_SYSROOT=$PWD" "CK_ROCPROF_BIN=$PWD/profiler" CK_GPU_WAIT=0)
    export CK_SYSROOT=$PWD CK_ROCPROF_BIN=$PWD/profiler CK_GPU_WAIT=0

    in_background ck exec "${machine[@]}" ck rocprof run inner true
    wait_until test -e started
    run -1 ck rocprof run outer true
    assert_matches "held by ck rocprof run inner \(pid [0-9]+ in $(container_name)\)"
    kill -KILL "$PID"
    wait_until eval 'ck gpus --json | jq -e ".gpus[0].holder == null"'
    rm started

    in_background ck rocprof run outer true
    wait_until test -e started
    run -1 ck exec "${machine[@]}" ck rocprof run inner true
    assert_contains "held by ck rocprof run outer (pid $PID)"
}
