#!/usr/bin/env bats
# ck clean, and every other way to have a tree removed.
# shellcheck disable=SC2016 # CMake's ${...}
load ../../support/common
load ../../support/projects

setup() {
    new_project outer/project <<'END'
add_custom_command(OUTPUT made COMMAND touch made)
add_custom_target(thing ALL DEPENDS made)
add_custom_target(slow COMMAND sh -c "touch started; until test -e go; do sleep 0.05; done" VERBATIM)
END
}

REMOVERS=('clean --all -f' 'configure --clean' 'build --reconfigure')

@test "clean removes what was built, with no container, in CK_BUILD_DIR too" {
    run ck-clean
    assert_success
    assert_contains 'Nothing to clean'
    mkdir build
    run ck clean
    assert_status 1
    assert_contains 'not configured'
    CK_BUILD_DIR=out ck build
    CK_BUILD_DIR=out ck clean
    [ ! -e out/made ]
    [ -e out/build.ninja ]
}

@test "--all asks, and removes nothing without a yes" {
    ck configure
    run ck clean --all </dev/null
    assert_status 1
    assert_contains --force
    run ck clean --all <<<n
    assert_success
    ck clean --all --dry-run
    [ -e build/build.ninja ]
    ck clean --all <<<y
    [ ! -e build ]
}

@test "the source, its ancestors, the home and plain folders are never removed" {
    mkdir data sub
    touch data/results sub/CMakeLists.txt {.,..,sub,"$HOME"}/CMakeCache.txt
    ln -s .. up
    local before dir command
    before=$(find "$SCRATCH" "$HOME" | sort)
    for dir in . .. up sub data "$HOME"; do
        for command in "${REMOVERS[@]}"; do
            # shellcheck disable=SC2086
            CK_BUILD_DIR=$dir run ck $command
            assert_status 1
            assert_contains 'will not remove'
        done
    done
    assert_equal "$(find "$SCRATCH" "$HOME" | sort)" "$before"
}

@test "another project's tree is never removed" {
    ck configure
    new_project ../second </dev/null
    for command in "${REMOVERS[@]}"; do
        # shellcheck disable=SC2086
        CK_BUILD_DIR=../project/build run ck $command
        assert_status 1
        assert_contains 'another source folder'
    done
    [ -e ../project/build/build.ninja ]
}

@test "profiles, presets' trees and history stay; fetched projects and links go" {
    write_presets
    ck configure --preset own
    cmake --preset other -GNinja
    export CK_WORKLOAD_DIR=$PWD/build/saved/profiles
    mkdir precious && touch precious/file
    for command in 'clean --all -f' 'configure --clean'; do
        ck configure
        mkdir -p build/workloads/run "$CK_WORKLOAD_DIR/run" build/_deps/sub
        echo CMAKE_HOME_DIRECTORY:INTERNAL=/elsewhere >build/_deps/sub/CMakeCache.txt
        touch build/.ck/history
        ln -s ../precious build/link
        # shellcheck disable=SC2086
        run ck $command
        assert_success
        assert_contains 'Keeping build/workloads'
        ls -d build/workloads/run "$CK_WORKLOAD_DIR/run" build/{own,other}/build.ninja \
            build/.ck/history precious/file
        [ ! -e build/_deps ]
        [ ! -L build/link ]
    done
}

@test "runs that were saved elsewhere in the tree stay" {
    ck configure
    mkdir -p build/gfx/workloads/old build/x/new
    touch build/gfx/workloads/old/pmc_perf.csv build/x/new/ck-run.json build/x/stray.o
    ck clean --all -f
    ls build/gfx/workloads/old/pmc_perf.csv build/x/new/ck-run.json
    [ ! -e build/x/stray.o ]
}

@test "what is mounted in the tree stays" {
    need_root
    ck configure
    mkdir -p ../data build/data 'build/a/b/c/more data' && echo 42 >../data/results
    unshare --mount sh -ec 'mount --bind ../data build/data; mount --bind ../data build/a/b/c/more*
        ck configure --clean; ck clean --all -f'
    assert_equal "$(<../data/results)" 42
    [ ! -e build/CMakeCache.txt ]
}

@test "what a folder held before it became a tree stays" {
    mkdir data && echo 42 >data/results
    ck build --build-dir data
    ck configure --build-dir data --clean
    ck clean --build-dir data --all -f
    assert_equal "$(ls data)" results
}

@test "a removal waits for a build, and a build that waited for the removal still works" {
    ck configure
    ck build slow >build.log 2>&1 3>&- &
    local first=$!
    at_exit bash -c "touch '$PWD/build/go' || true"
    wait_until test -e build/started
    ck clean --all -f >clean.log 2>&1 3>&- &
    local second=$!
    wait_until grep -q Waiting clean.log
    ck build thing >again.log 2>&1 3>&- &
    local third=$!
    wait_until grep -q Waiting again.log
    [ -e build/build.ninja ]
    touch build/go
    wait "$first"
    wait "$second"
    wait "$third" || fail "$(<again.log)"
    [ ! -e build/started ]
}

@test "a stale CK_BUILD_DIR does not clean another project's outputs" {
    ck build
    tree=$PWD/build
    new_project ../second </dev/null
    CK_BUILD_DIR=$tree run ck clean
    assert_status 1
    [ -e "$tree/made" ]
}

@test "--reconfigure removes what CMake and ninja made, and no other file" {
    cat >>CMakeLists.txt <<'END'
file(APPEND ${CMAKE_BINARY_DIR}/list.txt "entry\n")
add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/in-source COMMAND touch ${CMAKE_SOURCE_DIR}/in-source)
add_custom_command(OUTPUT results COMMAND mkdir -p results)
add_custom_target(more ALL DEPENDS ${CMAKE_SOURCE_DIR}/in-source results)
add_subdirectory(sub)
END
    mkdir sub && touch sub/CMakeLists.txt
    write_presets
    ck build
    ck configure --preset own --build-dir build/own
    mkdir -p build/workloads/run build/backup
    local mine=(build/{notes.txt,Makefile,results/sweep.csv,sub/plot.py,backup/CMakeCache.txt,.ck/history})
    touch "${mine[@]}" build/sub/CMakeFiles/stale
    ck configure --reconfigure
    ls -d "${mine[@]}" in-source build/workloads/run build/own/{build.ninja,CMakeFiles}
    [ ! -e build/made ]
    [ ! -e build/sub/CMakeFiles/stale ]
    assert_equal "$(<build/list.txt)" entry
}

@test "the same clean twice removes one tree, and a build then makes that one again" {
    write_presets
    ck configure --gpu gfx90a
    ck configure --preset own
    ck clean --all -f
    run -0 ck clean --all -f
    assert_contains 'Nothing to clean'
    [ -e build/build.ninja ]
    ck build
    assert_cached BUILD_DEV TRUE build/own

    printf '[build]\npreset = own\n' >.ck.ini
    ck configure --preset dev
    for _ in 1 2; do
        ck clean --all -f
        [ ! -e build/build.ninja ]
        [ -e build/own/build.ninja ]
    done
}
