# shellcheck shell=bash
# Tuning runs around the stand-in tuner in tests/fixtures/tune-run, which says how it is steered.
TUNER_SOURCE=$FIXTURES/tune-run/source
LOGIC_NAME=aquavanjaram_Cijk_Ailk_Bjlk_SB.yaml
export TUNER_SOURCE LOGIC_NAME
# One wait can span dozens of containers.
WAIT_SECONDS=${WAIT_SECONDS:-180}

# tune_config COUNT: print a config with two groups that share COUNT / 2 sizes.
tune_config() {
    local depth size
    printf '%s\n' 'GlobalParameters: {NumElementsToValidate: 0}' 'BenchmarkProblems:' \
        '  - - {OperationType: GEMM, DataType: s, Batched: true}'
    for depth in 8 16; do
        printf '%s\n' '    - ForkParameters:' "        - DepthU: [$depth]" \
            '      BenchmarkFinalParameters:' '        - ProblemSizes:'
        for ((size = 1; size <= $1 / 2; size++)); do
            echo "            - Exact: [$((size * 64)), 128, 1, 256]"
        done
    done
    echo 'LibraryLogic: {ScheduleName: aquavanjaram, ArchitectureName: gfx942}'
}

# tune_setup COUNT: write gemm.yaml for COUNT tasks of one size, and make the tuner's CONTROL folder.
tune_setup() {
    tune_config "$1" >gemm.yaml
    CONTROL=$SCRATCH/control
    export STAND_IN_CONTROL=$CONTROL
    mkdir -m 777 "$CONTROL"
    local record
    for record in started writing finished; do
        install -m 666 /dev/null "$CONTROL/$record"
    done
}

# tune_build_image [OPTION...]: build the default image around the stand-in.
tune_build_image() {
    ck tune image --base localhost/busybox:test --source "$TUNER_SOURCE" \
        --client "$TUNER_SOURCE/Tensile/bin/Tensile" "$@"
}

# task_does NNNN ACT...: what that task does on each attempt, before it succeeds.
task_does() {
    printf '%s\n' "${@:2}" >"$CONTROL/$1"
}

starts_of() {
    grep -c "^$1 " "$CONTROL/started" || true
}

# has_started NNNN [TIMES]
has_started() {
    (($(starts_of "$1") >= ${2:-1}))
}

# is_hanging NNNN: by now only SIGKILL ends it, and NNNN.pid names its child.
is_hanging() {
    [[ -s $CONTROL/$1.pid ]]
}

# time_out_task NNNN COMMAND...: `run` it with a --timeout that the task, which hangs, runs into.
# A busy machine can use a short one up before the task begins, so it grows. Sets TIMEOUT.
time_out_task() {
    task_does "$1" hang hang hang hang
    for TIMEOUT in 2 8 32 128; do
        run "${@:2}" --retries 0 --timeout "$TIMEOUT"
        ! is_hanging "$1" || return 0
    done
    fail_showing_output 'the task never began'
}

# kill_all_at_once PID...: parents first. None lives to see the end of another.
kill_all_at_once() {
    local i
    kill -STOP "$@"
    for ((i = $#; i > 0; i--)); do
        kill -KILL "${!i}"
    done
}

# have_finished COUNT
have_finished() {
    (($(wc -l <"$CONTROL/finished") >= $1))
}

# assert_each_finished_once COUNT: a kill can land after a task's results are whole and before the
# tuner records that, so `finished` may lack a task that is rightly never run again.
assert_each_finished_once() {
    assert_equal "$(sort -u "$CONTROL/writing")" "$(seq -f %04g 0 $(($1 - 1)))" || return
    assert_equal "finished twice: $(sort "$CONTROL/finished" | uniq -d)" 'finished twice: '
}

# assert_same_as_undisturbed DIR: its merged logic is that of a plain run of gemm.yaml.
assert_same_as_undisturbed() {
    STAND_IN_CONTROL=/nowhere ck tune run gemm.yaml undisturbed --task-size 1 -j 2 \
        --tensile "$TUNER_SOURCE" &>undisturbed.log || fail "$(<undisturbed.log)" || return
    diff -r undisturbed/Results/Final "$1/Results/Final"
}

no_containers() {
    [[ -z $(docker ps -aq) ]]
}

# run_is DIR STATE
run_is() {
    [[ $(ck tune status --json "$1" | jq -r .state) == "$2" ]]
}

# task_dies NNNN LINE...: on every attempt, with those lines in the middle of its log.
task_dies() {
    task_does "$1" die die die die
    printf '%s\n' "${@:2}" >"$CONTROL/$1.says"
}
