#!/usr/bin/env bats
# Signals to ck, ninja and the launchers, in the middle of a build.
# bats file_tags=slow
load ../../support/common
load ../../support/hungry
load ../../support/hip

OBJECTS=build/CMakeFiles/objects.dir

setup() {
    need cmake ninja pgrep ps flock
    export HUNGRY_LOG=$SCRATCH/events
    at_exit touch "$SCRATCH/go"
}

# Two compilers have written half an object, and two more launchers wait. Sets CK_PID and FAMILY.
start_stuck_build() {
    sources job 4 write half await "$SCRATCH/go" take 40
    hungry_project
    touch go
    ck build -j 4 objects &>/dev/null
    rm go "$HUNGRY_LOG" "$OBJECTS"/*.o
    start_build --memory 100M -j 4
    wait_until two_are_half_written
    wait_until scheduler_knows "$CK_PID" 4
    mapfile -t FAMILY < <(descendants "$CK_PID")
}

# With job control, as from a shell: a group of its own, and SIGINT not ignored. Every process of
# the build inherits a lock, which is therefore free when the last of them has ended.
start_build() {
    set -m
    {
        flock 8
        ck build "$@" &>said 3>&- </dev/null &
    } 8>family.lock
    CK_PID=$!
    set +m
}

wait_for_family() {
    wait_until flock --nonblock family.lock true
}

two_are_half_written() {
    (($(grep -slx half "$OBJECTS"/*.o | wc -l) == 2))
}

parent_of() {
    awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"
}

first_worker() {
    awk '$1 == "start" { print $3; exit }' "$HUNGRY_LOG"
}

is_stopped() {
    grep -q '^State:.T' "/proc/$1/status"
}

# assert_recovers STATUS
assert_recovers() {
    local result=0
    wait "$CK_PID" || result=$?
    assert_equal "$result" "$1"
    wait_for_family
    refute grep -slx half "$OBJECTS"/*.o
    assert_whole_after_rebuild
}

assert_whole_after_rebuild() {
    local source
    for source in job*.cpp; do
        (($(remembered_mib "$source") >= 40))
    done
    touch go
    run ck build --memory 100M -j 4
    assert_success
    assert_lacks '[warn]'
    for source in job*.cpp; do
        cmp "$source" "$OBJECTS/$source.o"
    done
}

@test "SIGINT to the whole group, as from Ctrl-C" {
    start_stuck_build
    kill -INT -- "-$CK_PID"
    assert_recovers 130
}

@test "SIGTERM to ck" {
    start_stuck_build
    kill -TERM "$CK_PID"
    assert_recovers 143
}

@test "SIGKILL to ck" {
    start_stuck_build
    kill -KILL "$CK_PID"
    assert_recovers 137
}

@test "SIGKILL to ninja" {
    start_stuck_build
    kill -KILL "$(pgrep -P "$CK_PID" -x ninja)"
    assert_recovers 137
    assert_contains 'ninja was killed' "$(<said)"
}

@test "SIGKILL to ck and ninja at once" {
    start_stuck_build
    kill -KILL -- "-$CK_PID"
    assert_recovers 137
}

@test "SIGKILL to a launcher ends its compiler, and frees its room" {
    local worker
    start_stuck_build
    worker=$(first_worker)
    kill -KILL "$(parent_of "$(parent_of "$worker")")"
    wait_until process_gone "$worker"
    touch go
    assert_recovers 1
}

@test "SIGKILL to every process at once leaves half objects that are not trusted" {
    start_stuck_build
    kill -STOP "$CK_PID" "${FAMILY[@]}"
    kill -KILL "$CK_PID" "${FAMILY[@]}" || true
    wait_for_family
    assert_whole_after_rebuild
}

@test "Ctrl-Z stops the compilers too, and fg lets them go on" {
    start_stuck_build
    kill -TSTP -- "-$CK_PID"
    wait_until is_stopped "$CK_PID"
    wait_until is_stopped "$(first_worker)"
    touch go
    kill -CONT -- "-$CK_PID"
    wait_until process_gone "$CK_PID"
    assert_contains 'Built 4 jobs' "$(<said)"
}

# One custom command has written half of its output, and ignores SIGTERM. Two more wait.
start_stuck_generators() {
    sources job 1 take 1
    cat >generate.sh <<END
echo half >\$1
trap '' TERM
until [ -e "$SCRATCH/go" ]; do sleep 0.05; done
echo whole >\$1
END
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'foreach(n a b c)' 'add_custom_command(OUTPUT ${n}.inc COMMAND sh ../generate.sh ${n}.inc)' \
        'add_custom_target(${n} DEPENDS ${n}.inc)' 'endforeach()'
    touch go
    ck build a b c &>/dev/null
    rm go build/*.inc build/.ck/history
    start_build --memory 100M -j 3 a b c
    wait_until grep -qs half build/{a,b,c}.inc
    wait_until scheduler_knows "$CK_PID" 2
}

assert_generated_whole() {
    touch go
    "$@" a b c
    assert_equal "$(cat build/*.inc | xargs)" 'whole whole whole'
}

@test "SIGKILL to ninja ends its custom commands, and not even plain ninja trusts their output" {
    start_stuck_generators
    kill -KILL "$(pgrep -P "$CK_PID" -x ninja)"
    wait "$CK_PID" || true
    flock --nonblock family.lock true
    assert_generated_whole ninja -C build
}

ck_and_ninja_are_killed() {
    start_stuck_generators
    kill -KILL -- "-$CK_PID"
    wait_for_family
    assert_generated_whole ck build
}

@test "SIGKILL to ck and ninja ends the custom commands, and the next build makes their output" {
    ck_and_ninja_are_killed
}

# bats test_tags=once
@test "SIGKILL to ck and ninja 1.13 leaves no output that is trusted" {
    need_new_ninja
    PATH=$NEW_NINJA_BIN:$PATH ck_and_ninja_are_killed
}

@test "a paused job does not outlive a killed ck" {
    local pid
    sources job 4 await "$SCRATCH/go"
    # Compilers with no launcher, as where CMake's instrumentation has replaced it.
    hungry_project
    ck configure
    sed -i 's|[^ ]*/.ck/launch ||' build/CMakeFiles/rules.ninja
    start_build --memory 100M -j 4
    wait_until jobs_are_paused "$CK_PID" 3
    mapfile -t FAMILY < <(descendants "$CK_PID")
    kill -KILL "$CK_PID"
    for pid in "${FAMILY[@]}"; do
        wait_until process_gone "$pid"
    done
}

@test "killing a process at a random moment never spoils the next build" {
    local round delay victims
    sources job 6 write half take 40 until 0.05
    hungry_project
    ck build &>/dev/null
    RANDOM=4
    for round in {1..10}; do
        rm "$OBJECTS"/*.o
        start_build --memory 100M -j 4
        printf -v delay 0.%03d $((RANDOM % 150)) # a subshell would draw from a new seed
        sleep "$delay"
        mapfile -t victims < <(descendants "$CK_PID")
        ((round % 3 && ${#victims[@]})) || victims=("$CK_PID")
        kill -KILL "${victims[RANDOM % ${#victims[@]}]}" || true
        wait "$CK_PID" || true
        wait_for_family
        assert_whole_after_rebuild
    done
}
