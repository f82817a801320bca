#!/usr/bin/env bats
# Headers that only a device pass reads, in objects whose record ck's launcher has not completed.
# bats file_tags=once
load ../../support/common
load ../../support/passes

CLANG=/usr/lib/llvm-19/bin/clang++

setup() {
    need cmake ninja jq "$CLANG"
    export CCACHE_DIR=$SCRATCH/ccache
    mkdir -p project/{include,elsewhere}
    cd project || return
    echo 'constexpr int tile = 64;' | tee include/tile.h >elsewhere/tile.h
    echo 'int plain;' >plain.cpp
    device_source '#include "tile.h"'
}

# device_source LINE...: one.cpp, in which those lines must give the device pass a tile of 64.
device_source() {
    printf '%s\n' '#ifdef __gfx90a__' "$@" 'static_assert(tile == 64, "bad tile");' '#endif' >one.cpp
}

project() {
    passes_project "$CLANG" 'object(one one.cpp)' 'target_include_directories(one PRIVATE include)' \
        'object(plain plain.cpp)' 'target_include_directories(plain PRIVATE elsewhere)' "$@"
}

built_without_ck() {
    cmake -G Ninja -B build >/dev/null
    ninja -C build
}

# newer_than_object FILE [TARGET]
newer_than_object() {
    touch "$1"
    [[ $1 -nt build/CMakeFiles/${2:-one}.dir/${2:-one}.cpp.o ]]
}

# edit FILE TEXT
edit() {
    echo "$2" >"$1"
    wait_until newer_than_object "$1"
}

# assert_builds JOBS [ARG...]
assert_builds() {
    run --separate-stderr ck build --json "${@:2}"
    assert_success
    assert_jq .jobs_done "$1"
}

assert_fails_with() {
    run ck build
    assert_status 1
    assert_contains "$1"
}

@test "in a tree that ck did not configure, an edit compiles what may read it, once" {
    project
    built_without_ck
    assert_builds 0
    edit elsewhere/tile.h ''
    assert_builds 0
    edit include/tile.h 'constexpr int tile = 65;'
    assert_builds 0 plain
    assert_fails_with 'bad tile'
    assert_fails_with 'bad tile'
    edit include/tile.h 'constexpr int tile = 64;'
    touch -d tomorrow include/tile.h
    assert_builds 1
    assert_builds 0
    rm include/tile.h
    assert_fails_with "'tile.h' file not found"
}

@test "an object that plain ninja compiled in ck's tree is compiled again, past a cache" {
    need ccache
    # In this mode ccache knows only the depfile's headers. It passes over files that are too new.
    export CCACHE_DEPEND=1
    touch -d yesterday one.cpp include/tile.h
    project
    ck configure -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    ninja -C build one
    edit include/tile.h 'constexpr int tile = 65;'
    assert_builds 1 plain
    rm build/CMakeFiles/plain.dir/*.o
    assert_builds 1 plain
    assert_contains $'direct_cache_hit\t1' "$(ccache --print-stats)"
    assert_fails_with 'bad tile'
}

@test "a header that a macro names is seen, as is one that the build writes" {
    device_source '#include FIRST'
    printf '%s\n' '#define SECOND <made.h>' '#include SECOND' >first.h
    # shellcheck disable=SC2016 # for CMake
    project 'target_compile_options(one PRIVATE -I. [[-DFIRST="first.h"]])' \
        'add_custom_command(OUTPUT made.h DEPENDS include/tile.h
           COMMAND cp ${CMAKE_SOURCE_DIR}/include/tile.h made.h)' 'target_sources(one PRIVATE made.h)'
    built_without_ck
    edit include/tile.h 'constexpr int tile = 65;'
    assert_fails_with 'bad tile'
}

@test "a file that only a device pass embeds or looks for is seen, whoever compiled it" {
    local builder
    device_source '#if !__has_include("wanted.h")' '#error no longer there' '#endif' \
        'constexpr int tile =' '#embed <tile.bin> limit(1)' ';'
    project "target_compile_options(one PRIVATE -w --embed-dir=$PWD/elsewhere)"
    ck configure
    for builder in 'ck build' 'ninja -C build'; do
        echo @ >elsewhere/tile.bin
        touch include/wanted.h one.cpp
        $builder
        assert_builds 0
        edit elsewhere/tile.bin A
        assert_fails_with 'bad tile'
        echo @ >elsewhere/tile.bin
        $builder
        assert_builds 0
        rm include/wanted.h
        assert_fails_with 'no longer there'
    done
}

@test "-n lists the job, and leaves ninja's files as they were" {
    local before
    project
    built_without_ck
    edit include/tile.h 'constexpr int tile = 64; // edited'
    before=$(stat -c '%n %s %y' build/.ninja_*)
    run ck build -n
    assert_success
    assert_contains '1 job would run'
    ck build --dry-run
    assert_equal "$(stat -c '%n %s %y' build/.ninja_*)" "$before"
    [[ ! -e build/.ck/device-headers.json ]]
    assert_builds 1
}

@test "a file that is made from the object, and named under a false condition, rebuilds nothing" {
    local builder
    device_source '#include "tile.h"' '#ifdef LOADER' '#embed <blob.bin>' '#endif'
    # shellcheck disable=SC2016 # for CMake
    project 'target_compile_options(one PRIVATE --embed-dir=.)' \
        'add_custom_command(OUTPUT blob.bin DEPENDS one $<TARGET_OBJECTS:one>
           COMMAND sh -c "until [ blob.bin -nt $0 ]; do cp $0 blob.bin; done" $<TARGET_OBJECTS:one> VERBATIM)' \
        'add_custom_target(blob ALL DEPENDS blob.bin)'
    ck configure
    for builder in 'ninja -C build' 'ck build'; do
        edit one.cpp "$(<one.cpp)"
        $builder
        assert_builds 0
    done
    edit include/tile.h 'constexpr int tile = 65;'
    assert_fails_with 'bad tile'
}

@test "the other objects of a build still come from the cache" {
    need ccache
    # ccache passes over files that are too new.
    touch -d yesterday ./*.cpp include/tile.h
    project
    CMAKE_CXX_COMPILER_LAUNCHER=ccache built_without_ck
    edit include/tile.h 'constexpr int tile = 64, more = 1;'
    rm build/CMakeFiles/plain.dir/*.o
    assert_builds 2
    assert_equal "$(ccache --print-stats | awk '/_cache_hit\t/ { hits += $2 } END { print hits }')" 1
}

@test "--cache gives no old object after an edit to what is embedded or looked for" {
    need ccache
    device_source '#if !__has_include("wanted.h")' '#error no longer there' '#endif' '#include "tile.h"'
    printf '%s\n' 'constexpr int size =' '#embed "size.bin" limit(1)' ';' \
        'static_assert(size == 64, "bad size");' >host.cpp
    echo @ >size.bin
    # ccache passes over files that are too new.
    touch -d yesterday ./*.cpp size.bin include/{tile,wanted}.h
    project 'object(host host.cpp)' 'set_target_properties(host PROPERTIES COMPILE_OPTIONS -w)'
    ck configure --cache
    assert_builds 3
    echo A >size.bin
    wait_until newer_than_object size.bin host
    assert_fails_with 'bad size'
    assert_fails_with 'bad size'
    echo @ >size.bin
    assert_builds 1
    assert_contains $'cache_miss\t3' "$(ccache --print-stats | grep ^cache_miss)"
    rm include/wanted.h
    assert_fails_with 'no longer there'
}
