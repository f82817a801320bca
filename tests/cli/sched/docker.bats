#!/usr/bin/env bats
# Real g++ in a real container whose memory is limited.
# bats file_tags=engine
load ../../support/common
load ../../support/docker
load ../../support/manual

setup_file() {
    docker_start toolchain
}

# heavy_source FILE MILLIONS: so many tokens cost g++ much memory and little time.
heavy_source() {
    {
        echo '#define TEN(x) x x x x x x x x x x'
        echo '#define MILLION TEN(TEN(TEN(TEN(TEN(TEN(;))))))'
        printf 'MILLION\n%.0s' $(seq "$2")
    } >"$1"
}

# Each ends in a header that is a pipe, where g++ waits with all its memory until open_gate.
heavy_sources() {
    local number
    for number in {1..8}; do
        heavy_source "heavy$number.cpp" 2
        echo '#include "gate.h"' >>"heavy$number.cpp"
    done
    mkfifo gate.h
    at_exit open_gate
}

open_gate() {
    touch open.h
    { mv open.h gate.h; } 8<>gate.h
}

# run_until_it_says TEXT COMMAND...: as `run`, and opens the gate when TEXT has appeared.
run_until_it_says() {
    "${@:2}" &>said 3>&- </dev/null &
    wait_until grep -qs "$1" said
    open_gate
    status=0
    wait $! || status=$?
    output=$(<said)
}

setup() {
    export CK_DOCKER_IMAGE=localhost/toolchain:test CK_GPU_TARGET=gfx90a
    touch .ck-project-root
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(heavy CXX)
file(GLOB sources *.cpp)
add_library(heavy STATIC ${sources})
END
    at_exit docker_remove_containers
}

@test "what plain ninja -j8 cannot build, ck docker build -j8 builds the first time" {
    heavy_sources
    ck start --engine-arg=--memory=400m --engine-arg=--memory-swap=400m
    ck exec cmake -S . -B plain -GNinja
    run_until_it_says 'Killed signal terminated program cc1plus' ck exec ninja -C plain -j8
    assert_failure

    run --separate-stderr ck docker build -j8 --json
    assert_success
    assert_jq '.scheduled and .jobs_done == 9 and .memory_budget_bytes < 400 * 1048576'
    [[ -s build/libheavy.a ]]
}

@test "with too generous a budget the kernel kills compilers, and they are run again" {
    heavy_sources
    ck start --engine-arg=--memory=400m --engine-arg=--memory-swap=400m
    run_until_it_says 'probably out of memory' ck docker build -j8 --memory 4G
    assert_success
}

@test "a file that the container cannot hold is named with its size" {
    heavy_source giant.cpp 20
    ck start --engine-arg=--memory=200m --engine-arg=--memory-swap=200m
    run ck docker build
    assert_status 1
    assert_matches 'giant.cpp does not fit in memory even alone: its compiler was killed at [12][0-9][0-9] MiB'
}

# bats test_tags=once
@test "two builds whose files fit the container only one at a time both finish" {
    heavy_source large.cpp 4
    echo '#include "gate.h"' >>large.cpp
    mkfifo gate.h
    at_exit open_gate
    ck start --engine-arg=--memory=400m --engine-arg=--memory-swap=400m
    ck docker configure --build-dir first
    ck docker configure --build-dir second
    ck docker build --build-dir first &>>both 3>&- </dev/null &
    local first=$!
    ck docker build --build-dir second &>>both 3>&- </dev/null &
    wait_until grep -qs 'waits for other programs' both
    open_gate
    wait $! && wait "$first" || fail "$(<both)"
    run cat both
    assert_lacks 'even alone'
    assert_shows_block docs/guides/faster-builds.md two-builds
}
