#!/usr/bin/env bats
# Errors that fit a screen: of real compilers, and of CMake.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake expands its own variables
load ../../support/common
load ../../support/clock
load ../../support/toolchains

# project LANGUAGE LINE...
project() {
    need cmake ninja
    touch .ck-project-root
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' "set(CMAKE_$1_ABI_COMPILED ON)" \
        "set(CMAKE_$1_COMPILER_WORKS ON)" "project(small $1)" "${@:2}" >CMakeLists.txt
}

# wrong_tile SOURCE: its line 5 leads to an assertion in a library, through long names.
wrong_tile() {
    mkdir -p include src
    cat >include/tile.hpp <<'END'
namespace library { namespace detail {
template <int... N> struct Sequence {};
template <typename Lengths, int Rows> struct Tile {
    static_assert(Rows > 0 &&
                  Rows % 32 == 0, "wrong tile size");
    static constexpr int rows = Rows;
};
template <typename Lengths, int Rows> struct Grid {
    static int run() { return Tile<Lengths, Rows>::rows; }
};
} template <typename Gemm> int launch(Gemm) { return Gemm::run(); } }
END
    cat >"$1" <<END
#include "../include/tile.hpp"
using namespace library::detail;
int main() {
    int unused;
    return library::launch(Grid<Sequence<$(seq -s , 1001 1200)>, 200>{});
}
END
}

on_terminal() {
    need script
    TERM=xterm run script -qefc "stty cols 80 rows 25; $1" /dev/null </dev/null
}

assert_fits_screen() {
    (($(fold -w 80 <<<"$1" | wc -l) <= 25)) || fail "more than 25 rows:" "$1"
}

digest_leads_to_the_users_line() {
    ck configure "${@:2}"
    run -1 ck build --errors short
    assert_fits_screen "$output"
    assert_equal "$(grep -c 'error: static assertion failed' <<<"$output")" 1
    assert_matches $'\ninclude/tile.hpp:[45]:'
    assert_contains 'Rows % 32 == 0'
    assert_matches $'\n'"$1:5:.*"$'\n    5 [|] return library::launch'
    assert_lacks 1100
    assert_lacks ' -o '
    assert_contains 'build/.ck/build.log'
    assert_contains 1100 "$(<build/.ck/build.log)"
    run -1 --separate-stderr ck build --json
    assert_contains 1100 "$stderr"
    assert_contains ' -o ' "$stderr"
    assert_jq '.errors | length' 1
    assert_jq '.errors[0] | [.file, .from[-1].file, .from[-1].line]' "[\"$PWD/include/tile.hpp\",\"$PWD/$1\",5]"
    assert_jq '.errors[0] | .line >= 4 and .line <= 5 and (.message | contains("wrong tile size"))'
}

@test "gcc's error is short, and leads to the user's line" {
    wrong_tile src/a.cpp
    project CXX 'add_executable(a src/a.cpp)' 'target_compile_options(a PRIVATE -Wall -fdiagnostics-color)'
    CXX=g++ digest_leads_to_the_users_line src/a.cpp
}

# bats test_tags=once
@test "so is clang's, for two GPUs" {
    need_hip_clang
    wrong_tile src/a.cpp
    project CXX 'add_executable(a src/a.cpp)' \
        'target_compile_options(a PRIVATE -Wall -xhip -nogpuinc --offload-arch=gfx90a --offload-arch=gfx942)'
    CXX=$HIP_CLANG digest_leads_to_the_users_line src/a.cpp --gpu gfx90a,gfx942
}

# bats test_tags=once
@test "so is nvcc's" {
    need_nvcc
    wrong_tile src/a.cu
    project CXX 'add_executable(a src/a.cu)' 'set_source_files_properties(src/a.cu PROPERTIES LANGUAGE CXX)' \
        'set(CMAKE_CXX_COMPILE_OBJECT "nvcc -arch=sm_90 -c <SOURCE> -o <OBJECT>")'
    CXX=g++ digest_leads_to_the_users_line src/a.cu
}

@test "a terminal gets one digest for one cause, and warnings of other files whole" {
    echo 'int broken = ;' >bad.h
    echo '#include "bad.h"' | tee a.c b.c >c.c
    echo '#warning careful' >d.c
    project C 'add_library(all_four OBJECT a.c b.c c.c d.c)'
    CC=gcc ck configure
    NO_COLOR=1 on_terminal 'ck build -k 0'
    assert_status 1
    assert_equal "$(grep -c 'bad.h:1:14: error: expected expression' <<<"$output")" 1
    assert_contains '2 of them began with an error that is shown above'
    assert_contains 'd.c:1:2: warning: #warning careful'
    assert_lacks ' -o '
    on_terminal 'ck build -k 0 --errors full'
    assert_equal "$(grep -c 'expected expression' <<<"$output") $(grep -c ' -o ' <<<"$output")" '3 3'
    run -1 --separate-stderr ck build -k 0 --json
    assert_jq '[.jobs_failed, (.errors | length)]' '[3,1]'
    run -1 ck build --errors brief
    assert_contains short
}

@test "the digest does not wait for other jobs" {
    echo 'int broken = ;' >a.c
    project C 'add_library(a OBJECT a.c)' \
        'add_custom_target(slow ALL COMMAND sh -c "until test -e ../go; do sleep 0.05; done" VERBATIM)'
    at_exit touch go
    in_background ck build -j 2 -k 0 --errors short
    wait_until grep -q '^a.c:1:14: error' background.log
    touch go
    await_background
    assert_status 1
}

@test "a failure that names no line is shown whole, and is in the JSON" {
    echo 'int missing(void); int main(void) { return missing(); }' | tee a.c >b.c
    project C 'add_executable(a a.c)' 'add_executable(b b.c)' 'target_compile_options(b PRIVATE -fnope)' \
        'add_custom_target(c COMMAND sh -c "echo x.py:1: error: why; echo because; false" VERBATIM)'
    CC=gcc ck configure
    run -1 --separate-stderr ck build a --errors short --json
    assert_contains 'undefined reference to' "$stderr"
    assert_lacks ' -o a' "$stderr"
    assert_jq '.errors[0] | .file == null and .line == null and (.message | contains("undefined reference"))'
    run -1 --separate-stderr ck build b --errors short --json
    assert_contains 'unrecognized command-line option' "$stderr"
    assert_jq '.errors[0].file' "$PWD/b.c"
    run -1 ck build c --errors short
    assert_matches $'echo because.*\nbecause'
    echo 'int main(void) { return 0; }' >a.c
    run -0 --separate-stderr ck build a --json
    assert_jq .errors '[]'
}

@test "an error that names no line is not hidden behind a later one that does" {
    echo 'int a = missing;' >a.c
    project C 'add_library(a OBJECT a.c)' 'target_compile_options(a PRIVATE -Werror -Wnon-virtual-dtor)'
    CC=gcc ck configure
    run -1 --separate-stderr ck build --errors short --json
    assert_matches 'non-virtual-dtor.*missing' "$stderr"
    assert_jq '[.errors[].line]' '[null,1]'
}

@test "an error in inline assembly shows the instruction" {
    need clang-19
    printf '%s\n' 'void f(void) { __asm__("nop\n"' '"bogus" " here"); }' >a.c
    project C 'add_library(a OBJECT a.c)'
    CC=clang-19 ck configure
    run -1 ck build --errors short
    assert_matches $'\n<inline asm>:2:1: note: [^|]*[|] bogus here'
}

@test "on a terminal CMake's remarks go to a log, and its warnings and errors are whole" {
    project NONE 'foreach(i RANGE 300)' 'message("adding instance ${i}")' 'endforeach()' \
        'message(WARNING "first paragraph\nsecond paragraph")' 'message(STATUS "looking for x")' \
        'if(FAIL)' 'message(FATAL_ERROR "no x")' 'endif()'
    # Each line of the live display ends by erasing to the right.
    lasting() { grep -av $'\e\\[K' <<<"$output"; }
    on_terminal 'ck configure'
    assert_success
    assert_lacks 'adding instance' "$(lasting)"
    assert_matches 'CMake Warning at.*first paragraph.*second paragraph.*build/.ck/configure.log.*Configured build'
    assert_equal "$(grep -c 'adding instance' build/.ck/configure.log)" 301

    next_tick
    touch CMakeLists.txt
    on_terminal 'ck build'
    assert_lacks 'adding instance'
    assert_contains 'second paragraph'
    assert_contains 'adding instance 300' "$(<build/.ck/build.log)"

    on_terminal 'ck configure -v'
    assert_contains 'adding instance 7' "$(lasting)"
    run -0 ck configure
    assert_contains 'adding instance 7'
    on_terminal 'ck configure -DFAIL=ON'
    assert_status 1
    assert_matches 'looking for x.*CMake Error at.*no x' "$(lasting)"
}

# bats test_tags=once
@test "the newest CMake's warnings are whole too" {
    use_toolchain newest
    project NONE 'message(DEPRECATION "old")' 'message("a remark")' 'message(AUTHOR_WARNING "odd")'
    local line expected
    expected=$(cmake -B plain -G Ninja . 2>&1 >/dev/null | grep -v 'a remark')
    assert_contains 'suppress it' "$expected"
    on_terminal 'ck configure'
    output=$(grep -av $'\e\\[K' <<<"$output")
    while read -r line; do
        assert_contains "$line"
    done <<<"$expected"
    assert_lacks 'a remark'
}
