#!/usr/bin/env bats
# Trees that version 0.1 made, with its script first in CMAKE_<LANG>_COMPILER_LAUNCHER.
load ../../support/common
load ../../support/clock

# old_tree FOLDER [CMAKE_LINE]: as `ck configure -DCMAKE_CXX_COMPILER_LAUNCHER=env` left it, built.
old_tree() {
    need cmake ninja g++
    export CK_GPU_TARGET=gfx90a CXX=g++ CK_BUILD_DIR=$PWD/$1
    touch .ck-project-root
    echo 'int main() {}' >main.cpp
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(old CXX)' "${2-}" \
        'add_executable(main main.cpp)' >CMakeLists.txt
    mkdir "$1"
    cp -r "$BATS_TEST_DIRNAME/../../fixtures/tree-0.1" "$1/.ck"
    sed -i "s|@TREE@|$CK_BUILD_DIR|" "$1/.ck/launcher.cmake"
    cmake -S . -B "$1" -GNinja -DGPU_TARGETS=gfx90a -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=ON \
        -DCMAKE_CXX_COMPILER_LAUNCHER=env -C "$1/.ck/launcher.cmake"
    ninja -C "$1"
}

assert_compiles_are_scheduled() {
    next_tick
    touch main.cpp
    rm -f "$CK_BUILD_DIR/.ck/history"
    run --separate-stderr ck build --json
    assert_jq '[.scheduled, (.slowest | any(.name == "main.cpp"))]' '[true,true]'
}

@test "a tree of version 0.1 builds as it is, and configuring migrates it without a compile" {
    old_tree "it's \$old"
    run ck build
    assert_contains 'no work to do'
    assert_compiles_are_scheduled

    ck configure
    assert_equal "$(grep _COMPILER_LAUNCHER: "$CK_BUILD_DIR/CMakeCache.txt")" \
        CMAKE_CXX_COMPILER_LAUNCHER:STRING=env
    run --separate-stderr ck build --json
    assert_jq '[.jobs_done, .slowest[0].name]' '[1,"main"]'
    assert_compiles_are_scheduled
}

@test "a tree of version 0.1 is not migrated where that would compile again" {
    old_tree build 'set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE nice)'
    ck configure
    run ck build
    assert_contains 'no work to do'
    assert_compiles_are_scheduled

    ck configure --reconfigure
    assert_matches '^[^ ]*/\.ck/launch nice env [^ ]*g\+\+ ' "$(ninja -C build -t commands main)"
}
