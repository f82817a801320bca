#!/usr/bin/env bats
# Admission, the watch on memory, retries and history, with a stand-in compiler and real ninja.
# bats file_tags=slow
load ../../support/common
load ../../support/hungry
load ../../support/hip

setup() {
    need cmake ninja ps
    export HUNGRY_LOG=$SCRATCH/events
}

configured() {
    hungry_project "$@"
    ck configure >/dev/null 2>&1
}

small_jobs_pass_waiting_large_ones() {
    sources a-large 8 await "$SCRATCH/go" take 60
    sources small 4 take 2 await "$SCRATCH/go"
    configured
    remember 62 60000 a-large*.cpp
    remember 4 100 small*.cpp
    ck build --memory 160M -j 6 --json >result 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until have_started small 4
    wait_until have_started a-large 2
    touch go
    wait $!
    assert_equal "$(most_at_once a-large)" 2
    assert_equal "$(most_at_once)" 6
    run cat result
    assert_jq '[.jobs_done, .restarts, .scheduled]' '[12,0,true]'
}

@test "small jobs fill the slots around large ones that wait" {
    small_jobs_pass_waiting_large_ones
}

# bats test_tags=once
@test "small jobs fill the slots around large ones with ninja 1.13" {
    need_new_ninja
    PATH=$NEW_NINJA_BIN:$PATH small_jobs_pass_waiting_large_ones
}

@test "small jobs fill the slots when ninja is a script that runs the real one as its child" {
    mkdir bin
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\n"%s" "$@"\nexit $?\n' "$(command -v ninja)" >bin/ninja
    chmod +x bin/ninja
    PATH=$SCRATCH/bin:$PATH small_jobs_pass_waiting_large_ones
}

@test "a large job is not left until the small ones are all done" {
    sources a-small 4 await "$SCRATCH/go" take 8
    sources b-large 1 await "$SCRATCH/go" take 85
    sources c-small 30 await "$SCRATCH/go" take 8
    configured
    remember 10 100 a-small*.cpp c-small*.cpp
    remember 95 100 b-large01.cpp
    ck build --memory 100M -j 4 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until scheduler_knows $! 35
    touch go
    wait $!
    (($(sed '/^start b-large/q' "$HUNGRY_LOG" | grep -c '^start .-small') <= 4))
}

@test "-j holds for links and custom commands while ninja has spare slots" {
    sources large 2 take 1
    cat >step.sh <<'END'
until [ -e ../go ]; do sleep 0.05; done
echo "start step" >>"$HUNGRY_LOG"; sleep 0.1; echo "end step" >>"$HUNGRY_LOG"
END
    # shellcheck disable=SC2016 # for CMake
    configured 'foreach(n RANGE 5)' 'add_custom_target(t${n} sh ${CMAKE_SOURCE_DIR}/step.sh)' \
        'endforeach()'
    remember 9000 100 large*.cpp
    ck build --memory 10G -j 2 t{0..5} 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until scheduler_knows $! 4
    touch go
    wait $!
    assert_equal "$(starts_of step)" 6
    (($(most_at_once step) <= 2))
}

@test "a first build ends the youngest job before the budget is passed, and runs it again" {
    sources late 4 await "$SCRATCH/grow" take 60 await "$SCRATCH/go"
    configured
    ck build --memory 150M -j 4 --json >result 2>said 3>&- &
    at_exit touch "$SCRATCH/grow" "$SCRATCH/go"
    wait_until have_started late 4
    touch grow
    wait_until grep -q Stopped said
    touch go
    wait $!
    run cat result
    assert_jq '.jobs_done == 4 and .restarts >= 1'
    assert_matches 'Stopped late0[1-4].cpp at [0-9.]+ [KM]?i?B to stay within 150 MiB' "$(<said)"
    assert_lacks FAILED "$(<said)"
    cmp late01.cpp build/CMakeFiles/objects.dir/late04.cpp.o

    rm "$HUNGRY_LOG" go
    ck build --clean --memory 150M -j 4 --json >result 3>&- &
    wait_until have_started late 2
    touch go
    wait $!
    run cat result
    assert_jq '[.jobs_done, .restarts]' '[4,0]'
    assert_equal "$(most_at_once)" 2
}

outgrown_jobs_are_caught() {
    sources grown 3 await "$SCRATCH/grow" take 60 await "$SCRATCH/go"
    configured
    remember 5 800 grown*.cpp
    ck build --memory 150M -j 3 --json >result 3>&- &
    at_exit touch "$SCRATCH/grow" "$SCRATCH/go"
    wait_until have_started grown 3
    touch grow
    wait_until grep -qs 'Stopped grown' build/.ck/build.log
    touch go
    wait $!
    run cat result
    assert_jq '.jobs_done == 3 and .restarts >= 1'
    (($(remembered_mib grown03.cpp) >= 60))
}

@test "a job that has outgrown its history is caught too" {
    outgrown_jobs_are_caught
}

@test "a job that outgrows its history is caught on a kernel that does not list child processes" {
    mkdir root
    CK_SYSROOT=$SCRATCH/root outgrown_jobs_are_caught
}

@test "a killed compiler is named and run again, and its first output is dropped" {
    sources killed 1 say early die 1
    configured
    run ck build
    assert_success
    assert_contains 'killed01.cpp was killed at'
    assert_contains 'probably out of memory'
    assert_lacks 'unable to execute'
    assert_equal "$(grep -c 'warning: early' <<<"$output")" 1
    assert_equal "$(starts_of killed)" 2
}

@test "an ordinary error is never run again, whatever it says" {
    sources broken 1 fail Killed
    configured
    run ck build
    assert_status 1
    assert_contains 'broken01.cpp:1:1: error: Killed'
    assert_equal "$(starts_of broken)" 1
}

@test "a file that is killed even alone is named with its size" {
    sources huge 1 take 40 write half die 99
    sources small 3 until 0.2
    configured
    run ck build -j 4 -k 0
    assert_status 1
    assert_matches 'huge01.cpp does not fit in memory even alone: its compiler was killed at 4[01]'
    [[ ! -e build/CMakeFiles/objects.dir/huge01.cpp.o ]]
    (($(starts_of huge) <= 3))
    (($(remembered_mib huge01.cpp) >= 40))
}

@test "a file above the budget runs alone, and is named with its size" {
    sources huge 1 take 80 until 0.2
    sources small 3 until 0.2
    configured
    run ck build --memory 50M -j 4
    assert_success
    assert_matches 'huge01.cpp needs 8[01].* MiB: even alone it does not fit the budget of 50'
}

an_error_cancels_the_waiting_jobs() {
    sources a-broken 1 await "$SCRATCH/go" fail oops
    sources waiting 8 await "$SCRATCH/go"
    configured
    remember 99 500 a-broken01.cpp
    remember 60 100 waiting*.cpp
    ck build --memory 100M -j 2 &>said 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until scheduler_knows $! 9
    touch go
    status=0
    wait $! || status=$?
    output=$(<said)
    assert_status 1
    (($(starts_of waiting) <= 1))
    assert_equal "$(grep -c FAILED <<<"$output")" 1
    assert_contains 'the build failed in 1 job'
    assert_lacks 'not started'
    assert_matches '^start a-broken' "$(grep ^start "$HUNGRY_LOG" | tail -n 1)"

    run ck build --memory 100M -j 2 -k 0
    assert_status 1
    assert_equal "$(starts_of waiting)" 8
}

@test "after an error the waiting jobs do not start, unless -k says so" {
    an_error_cancels_the_waiting_jobs
}

# bats test_tags=once
@test "after an error the waiting jobs do not start with ninja 1.13" {
    need_new_ninja
    PATH=$NEW_NINJA_BIN:$PATH an_error_cancels_the_waiting_jobs
}

@test "the budget and the job count are the least over all ancestor cgroups" {
    sources small 1 take 1
    configured
    mkdir -p root/proc/self root/sys/fs/cgroup/outer/inner
    printf 'MemTotal: 67108864 kB\nMemAvailable: 67108864 kB\n' >root/proc/meminfo
    printf 'Cpus_allowed_list:\t0-63\n' >root/proc/self/status
    echo 0::/outer/inner >root/proc/self/cgroup
    echo 'cpu memory' >root/sys/fs/cgroup/cgroup.controllers
    echo max >root/sys/fs/cgroup/outer/inner/memory.max
    echo 1000000000 >root/sys/fs/cgroup/outer/memory.max
    echo '400000 100000' >root/sys/fs/cgroup/outer/cpu.max
    CK_SYSROOT=$SCRATCH/root run --separate-stderr ck build --json
    assert_jq '[.max_jobs, .memory_budget_bytes]' '[4,950000000]'
    CK_SYSROOT=$SCRATCH/root run --separate-stderr ck build --json -j
    assert_jq .max_jobs 4
    CK_JOBS=7 CK_MEMORY=2G run --separate-stderr ck build --json
    assert_jq '[.max_jobs, .memory_budget_bytes]' '[7,2147483648]'
}

@test "a bad limit is refused by name, before anything is configured" {
    hungry_project
    run ck build --memory lots
    assert_status 1
    assert_contains "--memory needs a size"
    CK_MEMORY=48 run ck build
    assert_contains "CK_MEMORY needs a size"
    CK_JOBS=many run ck build
    assert_contains CK_JOBS
}

@test "history survives --reconfigure and --clean, and a failure does not lower it" {
    # A peak is never below the size of the launcher, which the sanitizers make about 17 MiB.
    sources one 1 take 120
    configured
    ck build
    echo fail oops >one01.cpp
    run ck build --reconfigure
    assert_status 1
    ck configure --clean
    (($(remembered_mib one01.cpp) >= 120))
    echo take 5 >one01.cpp
    ck build
    (($(remembered_mib one01.cpp) < 40))
}

@test "history from a newer ck is named and left alone" {
    sources one 1 take 1
    configured
    echo 'ck-history 2' >build/.ck/history
    run ck build
    assert_success
    assert_contains 'history was written by a newer ck'
    assert_equal "$(<build/.ck/history)" 'ck-history 2'
}

# memory_is TOTAL_MIB AVAILABLE_MIB
memory_is() {
    mkdir -p root/proc
    printf 'MemTotal: %d kB\nMemAvailable: %d kB\n' $(($1 * 1024)) $(($2 * 1024)) >meminfo
    mv meminfo root/proc/
    export CK_SYSROOT=$SCRATCH/root
}

@test "a file that other programs crowd out waits for them, and is not called too large" {
    sources large 1 take 40 die 1
    configured
    memory_is 400 45
    ck build --json >result 2>said 3>&- &
    wait_until grep -qs 'waits for other programs' said
    assert_equal "$(starts_of large)" 1
    memory_is 400 400
    wait $!
    assert_matches 'killed at 4[01].* while other programs held 355 MiB' "$(<said)"
    run cat result
    assert_jq '[.jobs_done, .too_large]' '[1,[]]'
}

@test "a file that a build in another container crowds out waits for that build" {
    need_root
    mkdir -p other "$HOME/.local/state/ck/home/.ck-gpu-locks"
    (cd other && sources slow 1 await "$SCRATCH/go" && configured)
    sources large 1 take 40 die 1
    configured
    at_exit touch "$SCRATCH/go"
    (cd other && exec ck build 3>&-) &
    local other=$!
    wait_until have_started slow 1
    # Too little of it is held for any program but a ck to be waited for.
    memory_is 80 73
    unshare --pid --fork --mount-proc ck build --json >result 2>said 3>&- &
    wait_until eval 'grep -qs "waits for other programs" said || [[ -s result ]]'
    assert_equal "$(starts_of large)" 1
    touch go
    wait $! && wait "$other" || fail "$(<said)"
    assert_contains 'while other programs held 7' "$(<said)"
}
