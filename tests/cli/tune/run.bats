#!/usr/bin/env bats
# `ck tune run`, `status` and `cancel` on this machine, with no container.
# bats file_tags=slow
load ../../support/common
load ../../support/machine
load ../../support/tune

setup() {
    tune_setup 6
    add_amd_gpus 2
    RUN=(ck tune run gemm.yaml out --task-size 1 --tensile "$TUNER_SOURCE")
}

@test "a run splits, tunes and merges, in upstream's layout" {
    run "${RUN[@]}" --tensile-arg=--verbose
    assert_success
    assert_each_finished_once 6
    [ -f out/Tasks/gemm_0005/gemm_0005.yaml ]
    [ -f "out/Results/gemm_0005/3_LibraryLogic/$LOGIC_NAME" ]
    assert_contains 'with options: --verbose' "$(<out/Logs/gemm_0005/runlog.log)"
    # Of 1027.5 and 1054.5, 1054.5 and 1011.5, 1081.5 and 1065.5, the faster.
    assert_equal "$(grep -o '1[0-9]*\.5' "out/Results/Final/$LOGIC_NAME" | xargs)" '1054.5 1054.5 1081.5'
    run ck tune status out --json
    assert_jq '[.state, .done, .total, .result]' "[\"done\",6,6,\"$SCRATCH/out/Results/Final\"]"
}

@test "a run whose merged logic was removed is not done until it has merged again" {
    "${RUN[@]}"
    mv "out/Results/Final/$LOGIC_NAME" out/Results/Final/other.yaml
    run ck tune status out --json
    assert_jq '[.state, .done, .result]' '["stopped",6,null]'
    rm -r out/Results/Final
    run -1 ck tune status out --watch
    assert_contains "until 'ck tune run' resumes"
    "${RUN[@]}"
    run_is out 'done'
    [ -f "out/Results/Final/$LOGIC_NAME" ]
    assert_each_finished_once 6
}

@test "each GPU has one task at a time, under a single mask" {
    add_amd_gpus 6
    task_does 0000 wait
    task_does 0001 wait
    ROCR_VISIBLE_DEVICES=3,4,5 CUDA_VISIBLE_DEVICES=1,2 in_background "${RUN[@]}"
    wait_until has_started 0000
    wait_until has_started 0001
    run ck tune status out --json
    assert_jq '[.state, .running, .waiting]' '["running",2,4]'
    assert_equal "$(sort "$CONTROL/started")" $'0000 4 unset unset\n0001 5 unset unset'
    touch "$CONTROL/go"
    await_background
    assert_success
}

@test "--gpus and --throttle narrow the GPUs, and masks that leave none are an error" {
    run "${RUN[@]}" --gpus 7
    assert_status 1
    assert_contains "--gpus: there is no GPU '7': the visible ones are 0 to 1"
    ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1 run "${RUN[@]}"
    assert_status 1
    assert_contains 'leave no AMD GPU'
    [ ! -e out ]
    run "${RUN[@]}" --gpus 1,0 --throttle 1
    assert_success
    assert_equal "$(cut -d' ' -f2 "$CONTROL/started" | sort -u)" 1
}

@test "--gpus counts the visible GPUs, as ck gpus does" {
    ROCR_VISIBLE_DEVICES=1 run "${RUN[@]}" --gpus 0
    assert_success
    assert_equal "$(cut -d' ' -f2 "$CONTROL/started" | sort -u)" 1
}

@test "a task is done only when its status, its log and its logic all say so" {
    task_does 0000 fail
    task_does 0001 wrong
    task_does 0002 half
    task_does 0003 silent
    run "${RUN[@]}" --retries 0
    assert_status 1
    assert_contains '4 of 6 tasks failed'
    [ ! -e out/Results/Final ]
    run ck tune status out --json
    assert_jq .state failed
    assert_jq '.tasks[0].reason' 'it exited with status 3'
    assert_jq '.tasks[1].reason' 'the benchmark client reported failures'
    assert_jq '.tasks[2].reason | startswith("its logic file is incomplete")'
    assert_jq '.tasks[3].reason' 'its log does not show a finished benchmark'
    run ck tune status out
    assert_contains 'gemm_0000 failed'
    assert_contains 'Traceback: the stand-in failed on task 0000'
}

@test "failures are retried up to the limit, and again on resuming" {
    task_does 0002 fail fail fail fail
    run "${RUN[@]}"
    assert_status 1
    assert_contains 'gemm_0002 failed on try 3 of 3'
    assert_equal "$(starts_of 0002)" 3
    run ck tune run gemm.yaml out
    assert_success
    assert_contains '5 of 6 tasks are already done'
    assert_each_finished_once 6
    assert_contains Traceback "$(<out/Logs/gemm_0002/runlog.4.log)"
    assert_same_as_undisturbed out
}

@test "broken GPUs do not use up the retries" {
    add_amd_gpus 3
    touch "$CONTROL"/broken-gpu{1,2}
    task_does 0000 wait
    in_background "${RUN[@]}"
    wait_until has_started 0005 2
    touch "$CONTROL/go"
    await_background
    assert_success
    assert_contains 'failed on try 2 of 3'
    assert_each_finished_once 6
}

@test "a full disk is named, and loses no finished task" {
    need_root
    mkdir out
    mount -t tmpfs -o size=1m tmpfs out || skip 'cannot mount a small file system'
    at_exit umount --lazy "$SCRATCH/out"
    task_does 0003 wait
    in_background "${RUN[@]}" -j 1
    wait_until has_started 0003
    refute cp /dev/zero out/filler
    touch "$CONTROL/go"
    await_background
    assert_status 1
    assert_contains 'No space left on device'
    rm out/filler
    "${RUN[@]}"
    assert_equal "$(starts_of '000[012]')" 3
    assert_same_as_undisturbed out
}

@test "missing tasks merge only with --partial" {
    task_does 0002 fail fail fail
    run "${RUN[@]}" --retries 0
    run ck tune merge -o merged out
    assert_status 1
    assert_contains gemm_0002
    run ck tune merge -o merged out --partial
    assert_success
    run ck tune run gemm.yaml out --partial
    assert_status 1
    diff -r merged out/Results/Final
    run_is out failed
}

@test "a result that was cut short or a task file that was removed or emptied is made again" {
    "${RUN[@]}"
    truncate -s 200 "out/Results/gemm_0001/3_LibraryLogic/$LOGIC_NAME"
    rm -r out/Tasks/gemm_0001
    run "${RUN[@]}"
    assert_success
    assert_equal "$(wc -l <"$CONTROL/started") $(starts_of 0001)" '7 2'
    rm -r out/Results/gemm_0002
    : >out/Tasks/gemm_0002/gemm_0002.yaml
    "${RUN[@]}"
    assert_same_as_undisturbed out
}

@test "--timeout ends a task with all its processes" {
    time_out_task 0000 "${RUN[@]}"
    assert_status 1
    assert_contains "gemm_0000 failed on try 1 of 1: it timed out after $TIMEOUT s"
    wait_until process_gone "$(<"$CONTROL/0000.pid")"
    task_does 0000
    "${RUN[@]}" --timeout 1h --retries 0
    assert_same_as_undisturbed out
}

@test "a changed config or split is refused with the reason; comments and CRLF are no change" {
    "${RUN[@]}"
    { echo '# a comment' && cat gemm.yaml; } | sed 's/$/\r/' >saved.yaml
    run ck tune run saved.yaml out
    assert_success
    run ck tune run gemm.yaml out --task-size 2
    assert_status 1
    assert_contains 'was split with --task-size 1'
    sed -i 's/DepthU: \[16\]/DepthU: [32]/' gemm.yaml
    run "${RUN[@]}"
    assert_status 1
    assert_contains "BenchmarkProblems[0][2].ForkParameters[0].DepthU[0] was '16' and is now '32'"
    assert_each_finished_once 6
}

@test "resuming is refused when Tensile's checkout is at another commit" {
    cp -R "$TUNER_SOURCE" source
    git init -q source
    git -C source add -A
    git -C source commit -qm first
    task_does 0005 fail
    run ck tune run gemm.yaml out --task-size 1 --tensile source --retries 0
    git -C source commit -q --allow-empty -m second
    run -1 ck tune run gemm.yaml out
    assert_contains "it is now $SCRATCH/source/Tensile/bin/Tensile (commit $(git -C source rev-parse --short=12 HEAD))"
    assert_contains "(commit $(git -C source rev-parse --short=12 HEAD~)): 5 tasks"
    assert_equal "$(starts_of 0005)" 1
    git -C source checkout -q HEAD~
    ck tune run gemm.yaml out
}

@test "no task runs on a checkout that has moved on during the run" {
    cp -R "$TUNER_SOURCE" source
    git init -q source
    git -C source add -A
    git -C source commit -qm first
    ln -s source/Tensile/bin/Tensile linked
    task_does 0000 wait
    in_background ck tune run gemm.yaml out --task-size 1 --tensile ./linked -j 1
    wait_until has_started 0000
    git -C source commit -q --allow-empty -m second
    touch "$CONTROL/go"
    await_background
    assert_status 1
    assert_contains 'Tensile has changed since the run was started'
    assert_equal "$(wc -l <"$CONTROL/started")" 1
    run ck tune status out --json
    assert_jq '.tasks[0, 1].commit' "$(git -C source rev-parse HEAD~ HEAD)"
}

@test "bad input is reported, and nothing is written" {
    printf 'BenchmarkProblems:\n  - [a\n b: 1\n' >bad.yaml
    run ck tune run bad.yaml out --tensile "$TUNER_SOURCE"
    assert_status 1
    assert_matches 'bad.yaml:[0-9]+:[0-9]+: '
    local options
    for options in '--partition gpu' '--timeout soon' '--image x' '--runtime lxc' '--client none' stray; do
        # shellcheck disable=SC2086 # each is several words
        run "${RUN[@]}" $options
        assert_status 1
    done
    run ck tune run gemm.yaml out --tensile nowhere
    assert_contains 'nowhere is not a program'
    [ ! -e out ]
    run ck tune status .
    assert_status 1
    assert_contains 'not the folder of a tuning run'
}

@test "somebody else's results are left alone, and a newer folder is refused" {
    mkdir -p out/Results/mine
    run "${RUN[@]}"
    assert_status 1
    assert_contains 'that ck did not make'
    assert_equal "$(ls -A out)" Results
    rm -r out
    "${RUN[@]}"
    sed -i 's/"format": 1/"format": 4/' out/.ck/run.json
    run "${RUN[@]}"
    assert_status 1
    assert_contains 'has format 4'
}

@test "--dry-run prints each task's command and writes nothing" {
    run --separate-stderr "${RUN[@]}" --dry-run
    assert_success
    assert_equal "${#lines[@]}" 6
    assert_matches 'ROCR_VISIBLE_DEVICES=1 .*/out/Tasks/gemm_0001/gemm_0001.yaml' "${lines[1]}"
    [ ! -e out ]
}

@test "two runs on one folder cannot both go ahead" {
    task_does 0000 wait
    local pids=() pid refused=0
    for pid in 1 2 3; do
        in_background "${RUN[@]}"
        pids+=("$PID")
    done
    # shellcheck disable=SC2317 # called by wait_until
    two_refused() { (($(grep -c 'another ck' background.log) == 2)); }
    wait_until two_refused
    touch "$CONTROL/go"
    for pid in "${pids[@]}"; do
        wait "$pid" || refused=$((refused + 1))
    done
    assert_equal "$refused" 2
    assert_each_finished_once 6
    assert_same_as_undisturbed out
}

@test "an interrupt stops the tasks and loses nothing" {
    task_does 0003 hang
    in_background "${RUN[@]}"
    wait_until have_finished 5
    wait_until is_hanging 0003
    kill -TERM "$PID"
    await_background
    assert_status 143
    wait_until process_gone "$(<"$CONTROL/0003.pid")"
    run ck tune status out --json
    assert_jq '[.state, .done, .waiting]' '["stopped",5,1]'
    "${RUN[@]}"
    assert_each_finished_once 6
}

# Task 0000 has written its results by then, and 0001 has not.
start_run_and_kill_every_ck() {
    task_does 0000 linger
    task_does 0001 hang
    in_background "${RUN[@]}"
    wait_until have_finished 1
    wait_until is_hanging 0001
    local workers
    mapfile -t workers < <(pgrep -P "$PID")
    kill_all_at_once "$PID" "${workers[@]}"
    wait_until process_gone "$(<"$CONTROL/0001.pid")"
    wait_until run_is out stopped
}

@test "a task that finished just as every ck was killed is not run again" {
    start_run_and_kill_every_ck
    run ck tune status out --json
    assert_jq '[.tasks[0, 1].reason]' '["it was killed","it was killed"]'
    "${RUN[@]}"
    assert_equal "$(starts_of 0000) $(starts_of 0001)" '1 2'
    assert_each_finished_once 6
}

@test "of killed tasks, only those that are kept count in the refusal of another Tensile" {
    cp -R "$TUNER_SOURCE" other
    echo '# changed' >>other/Tensile/bin/Tensile
    start_run_and_kill_every_ck
    run -1 ck tune run gemm.yaml out --tensile other
    assert_contains $': 1 task\n'
    run -0 "${RUN[@]}"
    assert_contains 'Resuming: 1 of 6 tasks'
}

@test "a detached run can be watched, cancelled and resumed" {
    task_does 0004 hang
    at_exit ck tune cancel out
    run "${RUN[@]}" --detach
    assert_success
    wait_until have_finished 5
    wait_until is_hanging 0004
    run ck tune status out --json
    assert_jq '.state == "running" and .seconds_left >= 0'
    run ck tune cancel out
    assert_success
    wait_until process_gone "$(<"$CONTROL/0004.pid")"
    run ck tune status out --watch
    assert_status 1
    assert_contains cancelled
    run ck tune run gemm.yaml out --detach
    run ck tune status out --watch
    assert_success
    assert_each_finished_once 6
    assert_same_as_undisturbed out
}

@test "progress is live on a terminal" {
    need script
    TERM=xterm run script -qec "stty cols 100 rows 30; ${RUN[*]@Q}" /dev/null
    assert_success
    assert_contains '░░░░ 0 of 6 done, 2 running, 4 waiting'
}

@test "without LibraryLogic there is nothing to merge, and ExitOnFails can be turned off" {
    grep -v ^LibraryLogic gemm.yaml >bare.yaml
    run ck tune run bare.yaml bare --tensile "$TUNER_SOURCE"
    assert_success
    assert_contains 'nothing to merge'
    run_is bare 'done'
    sed -i 's/NumElementsToValidate: 0/ExitOnFails: false/' gemm.yaml
    task_does 0005 wrong
    run --separate-stderr "${RUN[@]}" --retries 0 --json
    assert_success
    assert_jq '[.state, (.files | length)]' '["done",1]'
}
