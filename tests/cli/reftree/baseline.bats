#!/usr/bin/env bats
# What the tree at a ref shares with the user's must not hide a change.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake's ${...}
# bats file_tags=slow
load ../../support/common
load ../../support/changed
load ../../support/clock
load ../../support/projects

setup() {
    need jq git
    new_project project C <<'END'
set(TILE 100 CACHE STRING "")
set(base 1)
set(SCALE ${base} CACHE STRING "")
add_executable(timer timer.c)
target_compile_definitions(timer PRIVATE COST=${TILE}*${SCALE})
END
    cat >timer.c <<<'int printf(const char *, ...); int main(void) { printf("Perf: %d ms\n", COST); }'
    printf '%s\n' 'build*/' local/ >.gitignore
}

assert_change() {
    run -0 --separate-stderr ck bench --json --baseline HEAD timer
    assert_jq '.cases[] | "\(.verdict) \(.change_percent | round)"' "$1"
}

assert_refused() {
    run -1 ck bench --baseline HEAD timer
    assert_contains "$1"
}

@test "a commit has its own defaults in a tree that plain CMake made, or ck refuses" {
    commit
    cmake -B build -GNinja >/dev/null
    next_tick
    sed -i s/100/150/ CMakeLists.txt
    assert_refused "the default of TILE has changed to '150' since, but your build tree still has '100'"
    cmake -B build -UTILE >/dev/null
    assert_change 'slower 50'
    assert_contains "the default of TILE is '100'" "$stderr"
    cmake -B build -DTILE=7 >/dev/null
    assert_change 'same 0'

    sed -i 's/base 1/base 2/' CMakeLists.txt
    cmake -B build -USCALE >/dev/null
    assert_refused 'may be a choice or a newer default: SCALE'
    eval "$(grep -o 'ck configure -D.*' <<<"$output")"
    assert_change 'same 0'
    ck configure --fresh -DTILE=7
    assert_change 'slower 100'
}

@test "a default among CMake's own variables is the commit's too" {
    echo 'set(CMAKE_C_FLAGS_INIT -DMORE=1)' >tools.cmake
    sed -i 's/COST/COST * MORE/' timer.c
    commit
    sed -i s/=1/=2/ tools.cmake
    ck configure --toolchain tools.cmake
    assert_change 'slower 100'
}

@test "a computed name in the code casts no doubt on values that it cannot be" {
    echo 'set(${kind}_FLAGS 1 CACHE STRING "")
        set(${any} 1 CACHE STRING "")' >unused.cmake
    commit
    cmake -B build -GNinja -DCMAKE_BUILD_TYPE=Debug -DTILE=7 >/dev/null
    sed -i s/1/2/ unused.cmake
    assert_change 'same 0'
}

@test "a help text is no part of a default" {
    echo 'option(CHECKS "Check" ${base})' >>CMakeLists.txt
    sed -i '/SCALE.*CACHE/s/""/"See timer.c"/' CMakeLists.txt
    commit
    cmake -B build -GNinja -DSCALE=3 -DCHECKS=OFF >/dev/null
    sed -i 's/"Check"/"Check more"/' CMakeLists.txt
    edit timer.c
    assert_change 'same 0'
}

@test "a shared toolchain file that leads to the user's changed files is an error" {
    mkdir local include
    echo 'include_directories(${CMAKE_CURRENT_LIST_DIR}/../include)' >local/tools.cmake
    echo '#define MORE 1' >include/more.h
    sed -i 's/COST/COST * MORE/; 1i #include <more.h>' timer.c
    commit
    ck configure --toolchain local/tools.cmake
    edit timer.c
    assert_change 'same 0'
    next_tick
    sed -i s/1/2/ include/more.h
    assert_refused "include/more.h changed, and this build uses it in place of the commit's own"
}
