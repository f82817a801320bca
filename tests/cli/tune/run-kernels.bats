#!/usr/bin/env bats
# Runs that are split by kernels, around the stand-in tuner.
load ../../support/common
load ../../support/tune

setup() {
    export CK_SYSROOT=$SCRATCH/machine
    mkdir -p "$CK_SYSROOT"/{dev,sys,proc}
    tune_setup 6
    sed -i 's/DepthU: \[8\]/DepthU: [8, 24, 32, 40]/' gemm.yaml
    RUN=(ck tune run gemm.yaml out -j 2 --tensile "$TUNER_SOURCE" --split-by kernels --tasks 5)
}

# winners DIR: each size, with its solution's DepthU and speed.
winners() {
    tr -d ' \n' <"$1/Results/Final/$LOGIC_NAME" >flat
    local depths size solution speed
    mapfile -t depths < <(grep -o 'DepthU:[0-9]*' flat)
    grep -oE '\[[0-9,]+\]-\[[0-9]+,[0-9.]+\]' flat | sed -E 's/-\[([0-9]+),/ \1 /' | while read -r size solution speed; do
        echo "$size ${depths[solution]} $speed"
    done | sort
}

@test "the winners are an unsplit run's, though a task has no valid kernel, or none for a size" {
    echo 24 >"$CONTROL/invalid"
    printf '%s\n' '8 64' '32 64' '16 64' >"$CONTROL/unfit"
    run --separate-stderr "${RUN[@]}" --json
    assert_success
    assert_jq '[.state, [.tasks[] | .no_valid_kernel], ([.tasks[].attempts] | max)]' '["done",[false,true,false,false,false],1]'
    ck tune run gemm.yaml whole --tensile "$TUNER_SOURCE"
    assert_equal "$(winners out | wc -l)" 3
    assert_equal "$(winners out)" "$(winners whole)"
    rm -r out/Tasks
    ck tune run gemm.yaml out
    assert_equal "$(starts_of 0002) $(grep -o 'DepthU.*' out/Tasks/gemm_0002/*)" '1 DepthU: [32]'
    run_is out 'done'
    ck tune merge -o merged out
}

@test "a size that no task has a kernel for is named" {
    echo 8 >"$CONTROL/invalid"
    printf '%s 128\n' 16 24 32 40 >"$CONTROL/unfit"
    run -1 "${RUN[@]}"
    assert_matches '\[128, 128, 1, 256\].*1 size has no result'
    run_is out failed
}

@test "a group with no valid kernel at all fails, and an amendment keeps the others" {
    printf '%s\n' 8 24 32 40 >"$CONTROL/invalid"
    run -1 "${RUN[@]}"
    assert_matches 'no task of its group has a valid kernel: Your parameters.*4 of 5 tasks failed'
    run_is out failed
    run -1 ck tune merge -o merged out
    sed -i 's/40\]/48]/' gemm.yaml
    ck tune run gemm.yaml out --amend
    assert_equal "$(wc -l <"$CONTROL/started")" 6
}

@test "a bad value stops only its task, and a bad size all that share it" {
    task_dies 0000 'Invalid parameter value: DepthU = 8'
    run --separate-stderr "${RUN[@]}" --json
    assert_jq '[.done, .failed]' '[4,1]'
    rm -r out
    task_dies 0000 "ExactSize [1] doesn't match indices"
    run --separate-stderr "${RUN[@]}" -j 1 --json
    assert_jq '[.tasks[].attempts]' '[1,0,0,0,1]'
}

@test "a client that fails and leaves sizes out is not covered up by the other tasks" {
    sed -i 's/NumElementsToValidate: 0/ExitOnFails: 0/' gemm.yaml
    echo '8 64' >"$CONTROL/unfit"
    task_does 0000 wrong
    run -1 "${RUN[@]}" --retries 0
    assert_contains 'left sizes without a result'
}

@test "the way of splitting cannot change, and --force is refused" {
    run -1 "${RUN[@]}" --force
    assert_contains 'however slow'
    run -1 ck tune split gemm.yaml tasks --split-by kernels
    assert_contains 'needs --tasks'
    ck tune run gemm.yaml out --tasks 5 -j 2 --tensile "$TUNER_SOURCE"
    run -1 "${RUN[@]}"
    assert_contains 'was split by sizes'
}

@test "splitting by kernels is suggested only where it saves much" {
    run ck tune split gemm.yaml tasks --task-size 1
    [[ $output != *--split-by* ]]
    sed -i "s/DepthU: \[16\]/DepthU: [$(seq -s , 300)]/" gemm.yaml
    run ck tune split gemm.yaml tasks --task-size 1
    assert_matches 'compile up to 912 kernels.*--split-by kernels --tasks 8, the tasks would share 304'
    run --separate-stderr ck tune split gemm.yaml tasks --split-by kernels --tasks 8 --json
    assert_jq '[(.tasks | length), ([.tasks[].kernels] | add), ([.tasks[].sizes] | unique)]' '[8,304,[3]]'
    sed -i "s/DepthU: \[1,2,.*/DepthU: [$(seq -s , 600)]/" gemm.yaml
    run ck tune split gemm.yaml tasks
    assert_matches 'only 2 tasks, with 604 kernels.*--tasks 8, more GPUs can share'
}
