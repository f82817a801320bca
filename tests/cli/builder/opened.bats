#!/usr/bin/env bats
# Files that a program opens by itself, under ck test, run, bench and rocprof run.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake expands its own variables
load ../../support/common
load ../../support/clock
load ../../support/projects

# `host` takes its time from a plug-in and from the file FACTOR, and fails if that time is 13.
# The word before that path keeps ck from seeing one in the variable.
setup() {
    need jq git
    new_project 'my project' C <<'END'
enable_testing()
add_executable(host host.c)
target_compile_definitions(host PRIVATE "PLUGIN=\"$<TARGET_FILE_DIR:host>/libplugin.so\"")
target_link_libraries(host dl)
add_library(plugin MODULE plugin.c)
add_custom_command(OUTPUT other COMMAND cp ${CMAKE_SOURCE_DIR}/other.in other DEPENDS other.in)
add_custom_target(others ALL DEPENDS other)
add_test(NAME loads COMMAND host)
END
    cat >host.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    char path[4096] = PLUGIN;
    if (getenv("FROM")) sprintf(path, "%s/%s", getenv("FROM"), "libplugin.so");
    int *cost = dlsym(dlopen(path, RTLD_NOW), "cost"), factor = 1;
    FILE *file = getenv("FACTOR") ? popen("cat \"${FACTOR#in }\"", "r") : NULL;
    if (!cost || (file && fscanf(file, "%d", &factor) != 1)) return 2;
    if (getenv("THEN") && system(getenv("THEN"))) return 3;
    printf("Perf: %d ms\n", *cost * factor);
    return *cost == 13;
}
END
    touch other.in
    mkdir kernels && echo 1 >kernels/factor
    set_cost 100
    printf '%s\n' build/ ignored >.gitignore
    ck build
}

set_cost() {
    next_tick
    echo "int cost = $1;" >plugin.c
}

commit() {
    git init -q -b main . && git add -A && git -c user.name=t -c user.email=t@example.org commit -qm step
}

assert_change() {
    run --separate-stderr ck bench --json --baseline HEAD host
    assert_success
    assert_jq '.cases[] | "\(.verdict) \(.change_percent | round)"' "$1"
}

@test "a test's result is that of the plug-in as it is now, and nothing else is built" {
    echo new >other.in
    set_cost 13
    run -0 ck test --no-build loads
    run -1 --separate-stderr ck test --json loads
    assert_jq '[.tests[].status] | join(" ")' failed
    assert_contains 'out-of-date build/libplugin.so' "$stderr"
    set_cost 50
    run -0 ck test loads
    assert_equal "$(grep Perf <<<"$output")" 'Perf: 50 ms'
    assert_equal "$(<build/other)" ''

    rm -r build/.ck/opened
    set_cost broken
    run -1 --separate-stderr ck test --json loads
    assert_jq .tests '[]'
    set_cost 60
    THEN='cat' run -1 ck test loads <<<input
    assert_contains 'Run the command again'
}

@test "ck run fails once after an out-of-date plug-in, and then builds it first" {
    set_cost 50
    run -1 --separate-stderr ck run host
    assert_equal "$output" 'Perf: 100 ms'
    assert_contains 'out-of-date build/libplugin.so' "$stderr"
    set_cost 60
    run -0 --separate-stderr ck run host
    assert_equal "$output" 'Perf: 60 ms'

    sed -i /plugin.c/d CMakeLists.txt
    run -0 ck run host
}

@test "a copy that is made after linking stands for the plug-in" {
    echo 'add_custom_command(TARGET plugin POST_BUILD COMMAND cp $<TARGET_FILE:plugin> ../kernels)' >>CMakeLists.txt
    ck build
    set_cost 13
    FROM=$PWD/kernels run -1 ck test loads
    assert_contains 'Perf: 13 ms'
}

@test "neither a search of the tree nor an edit during the run spoils it" {
    next_tick
    echo new >other.in
    THEN='grep -r absent . || true' run -0 ck run host
    assert_equal "$(<build/other)" ''
    THEN='touch before; until [ plugin.c -nt before ]; do echo broken >plugin.c; done' run -0 ck run host
}

@test "a verdict is not given for a plug-in whose edit began before the run" {
    set_cost 50
    local edit="[ -e before ] || { touch before; until [ '$PWD/plugin.c' -nt before ]; do echo 'int cost = 13;' >'$PWD/plugin.c'; done; }"
    THEN=$edit run -1 ck test loads
    assert_contains 'Perf: 13 ms'
}

@test "a run may write to a built file that it has read" {
    next_tick
    THEN='cat other && echo seen >>other' run -0 ck test loads
    assert_equal "$(<build/other)" seen
}

@test "a test is not repeated after it has read what came down a pipe late" {
    set_cost 50
    mkfifo started
    THEN="[ ! -p '$PWD/started' ] || { echo >'$PWD/started'; rm '$PWD/started'; }; cat" \
        run -1 ck test loads < <(cat started)
    assert_contains 'Run the command again'
}

@test "a program that somebody else runs meanwhile is left alone, unless the run could start it" {
    cat >>CMakeLists.txt <<'END'
add_executable(waiter waiter.c)
add_test(NAME waits COMMAND waiter ../began ../ends)
add_library(shared SHARED plugin.c)
add_executable(tool tool.c)
target_link_libraries(tool -Wl,--no-as-needed shared)
END
    cat >waiter.c <<'END'
#include <fcntl.h>
#include <unistd.h>
int main(int argc, char **argv) {
    if (argc > 3) execv("--gtest_internal_run_death_test", argv); /* as in any GoogleTest program */
    close(open(argv[1], O_RDONLY));
    return open(argv[2], O_RDONLY) < 0;
}
END
    echo 'int main(void) { return 0; }' >tool.c
    ck build
    set_cost broken
    mkfifo began ends
    local command
    for command in 'run waiter began ends' 'test waits'; do
        { : >began && build/tool && : >ends; } 3>&- &
        # shellcheck disable=SC2086 # several words
        run -0 ck $command
        wait $!
    done

    set_cost 100
    run -1 ck run waiter build/tool tool.c
    assert_contains 'out-of-date build/tool'
    next_tick
    echo >>tool.c
    rm -r build/.ck/opened
    sed -i 's|argv\[1\]|"build/tool"|' waiter.c
    run -1 ck run waiter tool.c tool.c
    assert_contains 'out-of-date build/tool'

    ck build host plugin
    next_tick
    echo 'int main(void) { return 1; }' >tool.c
    THEN='./tool' run -3 ck test loads
    rm -r build/.ck/opened
    next_tick
    echo broken >tool.c
    THEN='./tool || true' run -1 ck test loads
    assert_contains 'so that run does not count'
}

@test "ck says so when inotify is at its limit" {
    unshare --user --map-root-user true || skip 'no user namespaces'
    local limit
    for limit in instances watches; do
        run -0 unshare --user --map-root-user sh -c "echo 0 >/proc/sys/user/max_inotify_$limit && exec ck run host"
        assert_contains "fs.inotify.max_user_$limit"
    done
}

@test "a script can use a read-only tree while that is up to date" {
    unshare --user --map-root-user true || skip 'no user namespaces'
    program ./start <<<'name=host; "build/$name"'
    local read_only=(unshare --user --map-root-user --mount sh -c 'mount --bind -o ro build build && exec ck bench ./start')
    ck bench ./start
    run -0 "${read_only[@]}"
    set_cost 50
    run -1 "${read_only[@]}"
    assert_contains 'Read-only file system'
}

@test "a profile is of the current program, also where a script computes its path" {
    need python3
    mkdir -p profiler/rocprof_compute_soc
    cp "$FIXTURES/rocprof/rocprof-compute" profiler
    cp -r "$FIXTURES/rocprof/defs" profiler/rocprof_compute_soc/analysis_configs
    echo 3.6.0 >profiler/VERSION
    program ./start <<<'name=host; "build/$name" >>seen'
    set_cost 50
    STAND_IN_COUNTERS=$FIXTURES/rocprof/wide PATH=$PWD/profiler:$PATH ck rocprof run base ./start
    assert_equal "$(<seen)" $'Perf: 100 ms\nPerf: 50 ms'
    assert_equal "$(ls -A build/workloads)" base
}

@test "each side of a benchmark has its own plug-in, up to date" {
    commit
    set_cost 150
    assert_change 'slower 50'
    FROM=build assert_change 'slower 50'
    rm -r build/.ck/opened
    set_cost 70
    run -0 --separate-stderr ck bench --json host
    assert_jq '.cases[].after.time_ns | round' 70000000
    THEN='touch build/libplugin.so' run -0 ck bench host
    assert_contains 'rebuilt while it was measured'
}

@test "a ref reads its own version of a changed file, or there is no verdict" {
    commit
    echo 2 >kernels/factor
    touch ignored
    FACTOR='in kernels/factor' THEN='cat ignored' assert_change 'slower 100'
    touch ../beside
    FACTOR='in kernels/factor' THEN='cat ../beside' assert_change 'slower 100'
    assert_equal "$(find "$HOME" -name mirror)" ''
    (cd kernels && FACTOR='in ../kernels/factor' assert_change 'slower 100')
    FACTOR="in $PWD/kernels/factor" run -2 ck bench --fail-over 5 --baseline HEAD host
    assert_contains "Unsure: both sides opened the working tree's kernels/factor"
    # As an editor would: during some runs, and not all.
    THEN="echo >>'$SCRATCH/runs'; [ \$(wc -l <'$SCRATCH/runs') -gt 5 ] || cat '$PWD/kernels/factor'" assert_change 'same 0'
}

@test "a ref finds a file that has since been deleted, and otherwise runs in the user's folder" {
    echo 2 >kernels/factor
    commit
    rm -r kernels
    THEN='[ ! -e kernels/factor ] || cat kernels/factor >>"$SCRATCH/read"' SCRATCH=$SCRATCH assert_change 'same 0'
    assert_equal "$(wc -l <"$SCRATCH/read")" $((1 + $(jq '.cases[0].before.runs' <<<"$output")))
    THEN='pwd -P >>"$SCRATCH/folders"' SCRATCH=$SCRATCH assert_change 'same 0'
    assert_equal "$(tail -n 4 "$SCRATCH/folders" | sort -u)" "$(pwd -P)"
}
