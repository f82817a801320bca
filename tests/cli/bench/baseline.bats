#!/usr/bin/env bats
# ck bench on targets: --baseline, --check, and two build trees. The time comes from a library.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake expands its own variables
load ../../support/common
load ../../support/clock
load ../../support/projects

setup() {
    need jq git
    new_project 'my project' C <<'END'
enable_testing()
add_library(kernel SHARED kernel.c)
set_target_properties(kernel PROPERTIES LIBRARY_OUTPUT_DIRECTORY lib)
add_executable(timer timer.c)
target_link_libraries(timer kernel)
add_custom_command(OUTPUT table COMMAND cp ${CMAKE_SOURCE_DIR}/table.in table DEPENDS table.in)
add_custom_target(tables DEPENDS table)
add_dependencies(timer tables)
add_test(NAME right COMMAND timer)
add_test(NAME wrong COMMAND timer missing)
add_test(NAME skipped COMMAND timer missing)
set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 1)
END
    cat >timer.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int cost(void);
int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : getenv("TABLE");
    FILE *table = path ? fopen(path, "r") : NULL;
    int factor = 1;
    if (path && !(table && fscanf(table, "%d", &factor) == 1)) return 1;
    printf("Perf: %d ms\n", cost() * factor);
}
END
    echo 1 >table.in
    set_cost 100
    echo 'build*/' >.gitignore
    git init -q -b main . && commit
}

commit() {
    git add -A && git -c user.name=t -c user.email=t@example.org commit -qm step
}

set_cost() {
    next_tick
    echo "int cost(void) { return $1; }" >kernel.c
}

bench() {
    run --separate-stderr ck bench "$@"
}

assert_change() {
    assert_jq '.cases[] | "\(.verdict) \(.change_percent | round)"' "$1"
}

git_state() {
    git status --porcelain && git worktree list && git for-each-ref && git ls-files --stage && cat kernel.c
}

@test "a ref and the working tree each run with their own files, and a second call builds nothing" {
    set_cost 150
    local state
    state=$(git_state)
    bench --json --baseline HEAD timer
    assert_success
    assert_change 'slower 50'
    assert_jq .before.commit "$(git rev-parse HEAD)"
    assert_equal "$(git_state)" "$state"

    mkdir installed && cp build/lib/libkernel.so installed
    LD_LIBRARY_PATH=$PWD/installed:$PWD/build/lib bench --json --baseline main build/timer
    assert_change 'slower 50'
    assert_equal "$stderr" ''

    echo 2 >table.in
    bench --json --baseline HEAD timer build/table
    assert_change 'slower 200'
    TABLE=$PWD/build/table bench --json --baseline HEAD timer
    assert_change 'slower 200'

    bench --baseline HEAD true
    assert_status 1
    assert_contains 'needs a program that the project builds' "$stderr"
    echo 'add_executable(fresh timer.c kernel.c)' >>CMakeLists.txt
    bench --baseline HEAD fresh
    assert_status 1
    assert_contains 'builds no program fresh' "$stderr"
}

@test "--check must pass before anything is timed, and a skip is no pass" {
    bench --json --check right timer
    assert_success
    assert_jq '.cases | length' 1
    local name
    for name in wrong skipped; do
        bench --check right --check "$name" timer
        assert_status 2
        assert_equal "$output" ''
        assert_contains 'nothing was timed' "$stderr"
    done
    bench --check absent timer
    assert_status 1
}

@test "a copied tree keeps its own libraries, and Debug against Release has no verdict" {
    ck build timer
    cp -a build build-old
    set_cost 50
    bench --json build-old/timer --vs build/timer
    assert_change 'faster -50'
    cmake -S . -B build-debug -GNinja -DCMAKE_BUILD_TYPE=Debug && ninja -C build-debug
    bench --fail-over 5 build-debug/timer --vs timer
    assert_status 2
    assert_contains 'Unsure: the sides were built differently, Debug against Release.'

    local row
    for row in 'CMAKE_C_FLAGS:STRING=-Wall|Faster' 'CMAKE_C_FLAGS_RELEASE:STRING=-O0|, -O0 against -O3 -DNDEBUG.' \
        'CMAKE_C_COMPILER:FILEPATH=/opt/cc|, /opt/cc against /' 'GPU_TARGETS:STRING=gfx90a|, gfx90a against gfx942.'; do
        echo 'GPU_TARGETS:STRING=gfx942' >>build/CMakeCache.txt
        { grep -v "^${row%%:*}:" build/CMakeCache.txt && echo "${row%|*}"; } >build-old/CMakeCache.txt
        bench build-old/timer --vs build/timer
        assert_contains "${row#*|}"
    done
}

@test "the ref gets its own plug-in, source file, submodule and working folder" {
    git init -q -b main ../module
    (cd ../module && echo '#define FACTOR 1' >factor.h && commit)
    git -c protocol.file.allow=always submodule add -q ../module module
    echo 'add_custom_command(OUTPUT extra/plugin COMMAND cp ${CMAKE_SOURCE_DIR}/table.in extra/plugin DEPENDS table.in)
add_custom_target(plugins DEPENDS extra/plugin)' >>CMakeLists.txt
    printf '#include "module/factor.h"\nint cost(void) { return 100 * FACTOR; }\n' >kernel.c
    sed -i 's|^    FILE|    if (getenv("IN") \&\& chdir(getenv("IN"))) return 1;\n&|; s|getenv("TABLE");|&\n    if (getenv("NAME")) path = getenv("NAME");|; 1i #include <unistd.h>' timer.c
    commit
    ck build plugins
    next_tick
    echo 2 >table.in
    echo '#define FACTOR 3' >module/factor.h
    local state
    state=$(git_state && git -C module status --porcelain)
    bench --json --baseline HEAD timer
    assert_change 'slower 200'
    IN=$PWD/build/extra NAME=plugin bench --json --baseline HEAD timer
    assert_change 'slower 500'
    TABLE=$PWD/build/extra/plugin bench --json --baseline HEAD timer
    assert_change 'slower 500'
    bench --json --baseline HEAD timer table.in
    assert_change 'slower 500'
    assert_equal "$(git_state && git -C module status --porcelain)" "$state"
    cd build
    NAME=table bench --json --baseline HEAD timer
    assert_change 'slower 500'
    echo 7 >../untracked
    bench --json --baseline HEAD timer ../untracked
    assert_change 'slower 200'
}

@test "killed while it configures, builds or measures the ref, ck leaves git alone and works again" {
    # At the ref, each of the steps waits once if it is asked to.
    program ./pause <<END
if [ -e "$SCRATCH/pause-\$1" ] && [ "\${2#"$PWD"}" = "\$2" ]; then
    rm "$SCRATCH/pause-\$1"; echo \$\$ >"$SCRATCH/paused"; exec sleep 600
fi
END
    cat >>CMakeLists.txt <<'END'
execute_process(COMMAND ${CMAKE_SOURCE_DIR}/pause configure ${CMAKE_SOURCE_DIR})
add_custom_command(TARGET timer PRE_LINK COMMAND ${CMAKE_SOURCE_DIR}/pause build ${CMAKE_SOURCE_DIR} VERBATIM)
END
    sed -i "s|^    printf|    if (system(\"'$PWD/pause' measure\")) return 1;\n&|" timer.c
    commit
    set_cost 150
    local state step
    state=$(git_state)
    for step in configure build measure; do
        touch "$SCRATCH/pause-$step"
        in_background ck bench --baseline HEAD timer
        wait_until test -s "$SCRATCH/paused"
        kill -KILL "$PID"
        await_background
        wait_until process_gone "$(<"$SCRATCH/paused")"
        rm "$SCRATCH/paused"
        assert_equal "$(git_state)" "$state"
    done
    bench --json --baseline HEAD timer
    assert_change 'slower 50'
}
