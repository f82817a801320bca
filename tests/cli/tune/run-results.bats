#!/usr/bin/env bats
# What must hold before `ck tune run` calls a run done, and what it keeps when it cannot.
load ../../support/common
load ../../support/machine
load ../../support/tune

setup() {
    tune_setup 4
    add_amd_gpus 2
    RUN=(ck tune run gemm.yaml out --task-size 1 --tensile "$TUNER_SOURCE")
}

tear() {
    local file
    for file; do
        dd if=/dev/zero of="$file" bs="$(stat -c %s "$file")" count=1 status=none
    done
}

@test "a size that no task has a result for fails the run, and merges only with --partial" {
    # The other group covers the size 64.
    printf '%s\n' '8 64' '8 128' '16 128' >"$CONTROL/unfit"
    run -1 "${RUN[@]}"
    assert_contains '1 size has no result'
    assert_matches '\[128, 128, 1, 256\] +gemm_0001'
    assert_lacks '[64,'
    [ ! -e out/Results/Final ]
    run ck tune status out --json
    assert_jq '[.state, .missing_sizes]' '["failed",[{"size":"[128, 128, 1, 256]","task":"gemm_0001"}]]'
    run -1 ck tune merge -o merged out
    assert_contains '1 size has no result: [128, 128, 1, 256]'
    ck tune merge -o merged out --partial
    run -1 "${RUN[@]}" --partial
    diff -r merged out/Results/Final
    run_is out failed
    assert_each_finished_once 4
}

@test "a task with an impossible speed is measured again, and until then the run is not done" {
    task_does 0001 infinite infinite
    run -1 "${RUN[@]}" --retries 0 --partial
    assert_contains 'no GPU has the speed .inf'
    refute grep -r inf out/Results/Final
    run_is out failed
    "${RUN[@]}"
    assert_equal "$(starts_of 0001)" 3
    assert_same_as_undisturbed out
}

@test "default sizes and those of a convolution need a result too" {
    cp -R "$TUNER_SOURCE" source
    cat >>source/Tensile/bin/Tensile <<'END'
work=$output/1_BenchmarkProblems/Cijk_Ailk_Bjlk_SB_00/00_Final/source
mkdir -p "$work"
printf '%s\n' problem-size=64,64,1,64 a-strides=-1,64,-1 problem-size=128,128,1,128 >"$work/ClientParameters.ini"
sed -i 's/^- \[\]$/- [[[64, 64, 1, 64, 64, 64, 64, 64], [0, 1.5]]]/' "$output"/3_LibraryLogic/*
END
    local name type='{OperationType: GEMM, Batched: true}'
    echo "BenchmarkProblems: [[$type]]" >default.yaml
    echo "BenchmarkProblems: [[$type, {BenchmarkFinalParameters: [ProblemSizes: [Conv: {n: 1}]]}]]" >conv.yaml
    for name in default conv; do
        echo 'LibraryLogic: {}' >>$name.yaml
        run -1 ck tune run $name.yaml $name --tensile source
        assert_contains '1 size has no result'
        assert_contains '[128, 128, 1, 128]'
    done
    rm -r conv/Results/*/1_BenchmarkProblems
    run -1 ck tune run conv.yaml conv
    assert_contains '[128, 128, 1, 128]'
}

@test "ranges that are not expanded, and a library with no table, need a speed for each size" {
    cp -R "$TUNER_SOURCE" source
    cat >>source/Tensile/bin/Tensile <<'END'
data=$output/$(grep -ow Speeds "$config" || echo 2_BenchmarkData)
mkdir "$data"
{
    echo 'GFlops, SizeI, SizeJ, SizeK, SizeL, LDD, TotalFlops, WinnerIdx, Cijk_MT64, Cijk_MT128'
    echo '0, 64, 64, 1, 64, 64, 524288, 1, -1, 20.5'
    echo "1, 128, 128, 1, 128, 128, 4194304, 0, $([ "$task" = 0000 ] && echo -1 || echo 30), -1"
    echo '2, 192, 192, 1, 192, 192, 14155776, 0, -1, '
} >"$data/Cijk_00.csv"
sed -i "s/GEMM,/GEMM, TotalIndices: 4, $(grep -o 'GroupedGemm: true,' "$config")/" "$output/3_LibraryLogic/$LOGIC_NAME"
! grep -q FreeSize "$config" || echo '- FreeSize' >>"$output/3_LibraryLogic/$LOGIC_NAME"
END
    local problems='BenchmarkProblems: [[{OperationType: GEMM, Batched: true},
        {ForkParameters: [DepthU: [8, 16]], BenchmarkFinalParameters: [ProblemSizes: [Range: [[64, 256], 0, [1]]]]}]]'
    printf '%s\n' "$problems" 'GlobalParameters: {ExpandRanges: false}' 'LibraryLogic: {}' >ranges.yaml
    printf '%s\n' "$problems" 'LibraryLogic: {LibraryType: FreeSize}' >free.yaml
    run -1 ck tune run ranges.yaml ranges --tensile source
    assert_contains '3 sizes have no result'
    rm -r ranges/Results/*/2_BenchmarkData
    run -1 ck tune run ranges.yaml ranges
    assert_contains '3 sizes have no result'
    run -1 ck tune run free.yaml free --tensile source --split-by kernels --tasks 2
    run ck tune status free --json
    assert_jq '[.missing_sizes[].size]' '["[192, 192, 1, 192]","[256, 256, 1, 256]"]'
    sed -i 's/64, 256/64, 128/' free.yaml
    ck tune run free.yaml whole --tensile source --split-by kernels --tasks 2

    # What was done stays done, whatever becomes of the client's files.
    sed -i '3,$d' whole/Results/*/2_BenchmarkData/*
    run_is whole "done"
    ck tune run free.yaml whole
    rm -r whole/Results/*/2_BenchmarkData
    ck tune run free.yaml whole

    sed -i 's/ExpandRanges: false/&, BenchmarkDataPath: Speeds/' ranges.yaml
    run -1 ck tune run ranges.yaml renamed --tensile source
    assert_contains '3 sizes have no result'
    # The client times a grouped GEMM as one problem, which it names by the first size.
    sed -i 's/GEMM,/GEMM, GroupedGemm: true,/; s/64, 128/64, 256/' free.yaml
    ck tune run free.yaml grouped --tensile source
}

@test "under WSL, tasks never share the one GPU" {
    rm -r "${CK_SYSROOT:?}"/*
    machine_file /dev/dxg ''
    run -0 "${RUN[@]}" -j 2
    assert_contains 'here, 1 at a time'
    assert_lacks 'no AMD GPU'
}

@test "an argument that Tensile does not know is tried once" {
    task_dies 0000 'Tensile: error: unrecognized arguments: --devise'
    run -1 "${RUN[@]}" -j 1
    assert_contains 'would again: it exited with status 255: Tensile: error: unrecognized arguments'
    assert_equal "$(wc -l <"$CONTROL/started")" 1
}

@test "a fault in the config is shown, tried once, and spares its group's other tasks" {
    task_dies 0000 'Invalid parameter value: DepthU = 8' 'Valid values for DepthU are [16].'
    run -1 "${RUN[@]}" -j 1
    assert_contains 'gemm_0000 failed, and would again: it exited with status 255: Invalid parameter value: DepthU = 8'
    assert_contains '1 task was not started'
    assert_contains --amend
    assert_equal "$(cut -d' ' -f1 "$CONTROL/started" | xargs)" '0000 0002 0003'
    task_does 0000
    "${RUN[@]}"
    assert_each_finished_once 4
}

@test "a fault in a size stops one task, one in the installation all, and one of chance none" {
    task_dies 0000 "Tensile::FATAL: ExactSize [64] doesn't match indices of ProblemType"
    task_dies 0001 'Memory access fault by GPU node-2'
    run -1 "${RUN[@]}" -j 1 --retries 1
    assert_contains 'gemm_0001 failed on try 2 of 2: it exited with status 255: Memory access fault'
    assert_equal "$(starts_of 0000) $(starts_of 0001) $(starts_of '000[23]')" '1 2 2'
    rm -r out
    : >"$CONTROL/started"
    task_dies 0000 "ModuleNotFoundError: No module named 'msgpack'"
    run -1 "${RUN[@]}" -j 1
    assert_contains '3 tasks were not started'
    assert_equal "$(wc -l <"$CONTROL/started")" 1
}

@test "--amend keeps the tasks that a correction does not alter, wherever they now stand" {
    "${RUN[@]}"
    cp -r out/Results/gemm_0001 before
    # The first group loses one size and gains two.
    sed -i '0,/Exact: \[128.*/s//Exact: [192, 128, 1, 256]\n            - Exact: [320, 128, 1, 256]/' gemm.yaml
    run -1 "${RUN[@]}"
    assert_contains --amend
    cp -r out untouched
    "${RUN[@]}" --amend --dry-run
    diff -r --no-dereference out untouched
    run -0 "${RUN[@]}" --amend
    assert_contains 'Resuming: 3 of 5 tasks'
    assert_equal "$(tail -n +5 "$CONTROL/started" | cut -d' ' -f1 | sort | xargs)" '0004 0005'
    assert_same_as_undisturbed out
    diff -r before out/Results/gemm_0001
    assert_equal "$(jq .format {untouched,out}/.ck/run.json | xargs)" '1 2'
    rm -r out/{Tasks,Results}/gemm_0005 out/Results/gemm_0002
    ck tune run gemm.yaml out
    assert_equal "$(starts_of 0002) $(starts_of 0005) $(wc -l <"$CONTROL/started")" '2 2 8'
    diff -r undisturbed/Results/Final out/Results/Final
}

@test "--amend leaves no merged file of a problem type that is gone" {
    cp -R "$TUNER_SOURCE" source
    # shellcheck disable=SC2016 # for the tuner
    echo '! grep -q "DataType: h" "$config" || mv "$output"/3_*/*.yaml "$output/3_LibraryLogic/half.yaml"' \
        >>source/Tensile/bin/Tensile
    ck tune run gemm.yaml out --tensile source
    sed -i 's/DataType: s/DataType: h/' gemm.yaml
    ck tune run gemm.yaml out --amend
    assert_equal "$(ls out/Results/Final)" half.yaml
}

@test "whatever a power cut tears, the run resumes, and only a torn result is measured again" {
    "${RUN[@]}"
    tear out/Results/gemm_0001/3_LibraryLogic/* out/Tasks/gemm_0001/* out/.ck/tasks/0002.done.json \
        out/.ck/{run,options,final}.json out/Results/Final/*
    "${RUN[@]}"
    assert_equal "$(starts_of 0001) $(wc -l <"$CONTROL/started")" '2 5'
    tear out/.ck/config/gemm.yaml out/.ck/brief.json out/.ck/tasks/0003.*json
    "${RUN[@]}"
    assert_equal "$(starts_of '000[012]')" 4
    assert_same_as_undisturbed out
}

@test "a result is on the disk before the record that says so" {
    need strace
    # The leak checker of a sanitized ck cannot work under strace.
    strace -f -y -e trace=fsync,fdatasync,rename,renameat,renameat2 -o calls \
        "$CK_STATIC" "${RUN[@]:1}" -j 1 --task-size 2
    run grep -oE 'fsync.*gemm_0000/3_LibraryLogic/.*yaml|rename.*0000.done.json' calls
    assert_matches $'^fsync[^\n]*\nrename[^\n]*$'
}

@test "a retry removes nothing that the user wrote or edited" {
    "${RUN[@]}"
    echo '# edited' >>"out/Results/gemm_0000/3_LibraryLogic/$LOGIC_NAME"
    echo '# edited' >>out/Tasks/gemm_0001/gemm_0001.yaml
    rm -r out/Tasks/gemm_0002
    task_does 0000 succeed fail fail fail fail
    run -1 "${RUN[@]}" --retries 0
    echo 'my notes' >out/Results/gemm_0000/notes
    "${RUN[@]}" --retries 3
    assert_equal "$(grep -rl -e '# edited' -e 'my notes' out | wc -l)" 3
}

@test "a process that a task left in a session of its own ends with it, even when every ck is killed" {
    task_does 0000 stray stray
    touch "$CONTROL/go"
    "${RUN[@]}"
    process_gone "$(<"$CONTROL/0000.pid")"
    rm -r out "$CONTROL"/{go,0000.pid}
    in_background "${RUN[@]}" -j 1
    wait_until is_hanging 0000
    kill_all_at_once "$PID" "$(pgrep -P "$PID")"
    wait_until process_gone "$(<"$CONTROL/0000.pid")"
}

@test "another client, or an edit in Tensile's package, is refused; a copy or a new config there is not" {
    cp -R "$TUNER_SOURCE" source
    touch source/Tensile/{__init__,KernelWriter}.py
    install /bin/true client
    task_does 0003 fail
    run -1 ck tune run gemm.yaml out --task-size 1 --tensile source --client client --retries 0
    run -1 ck tune run gemm.yaml out --tensile source --client /bin/false
    assert_contains 'the benchmark client has changed'
    cp -R source copy
    echo 'depth = 2' >source/Tensile/KernelWriter.py
    run -1 ck tune run gemm.yaml out
    assert_contains 'Tensile has changed'
    cp gemm.yaml copy/Tensile
    ck tune run gemm.yaml out --tensile copy --client /bin/true
    assert_each_finished_once 4
}

@test "a run keeps to one model of GPU, and results of two are not merged" {
    echo 'device_id 29857' >>"$CK_SYSROOT$KFD_NODES/0/properties"
    echo 'device_id 29861' >>"$CK_SYSROOT$KFD_NODES/1/properties"
    run -1 "${RUN[@]}" --gpus 0,1
    assert_contains 'two models of GPU'
    [ ! -e out ]
    task_does 0003 fail
    run -1 "${RUN[@]}" --gpus 1 --retries 0
    ROCR_VISIBLE_DEVICES=0 run -1 "${RUN[@]}"
    assert_contains 'the finished tasks had a gfx942 with 304 compute units (device 74a5)'
    "${RUN[@]}"
    assert_equal "$(cut -d' ' -f2 "$CONTROL/started" | sort -u)" 1
    sed -i s/74a5/74a1/ out/.ck/tasks/0002.done.json
    run -1 ck tune merge -o merged out
    assert_contains 'gemm_0000 and gemm_0002 cannot be compared'
}

@test "a path that Tensile's scripts would split is refused before any work" {
    run -1 ck tune run gemm.yaml 'my runs' --tensile "$TUNER_SOURCE"
    assert_contains "cannot take the ' '"
    install /bin/true 'client(1)'
    run -1 "${RUN[@]}" --client 'client(1)'
    assert_contains "cannot take the '('"
    [ ! -e 'my runs' ]
    [ ! -e out ]
}

@test "tasks go to idle GPUs, and the run says why it has none" {
    amd_gpu_use 0 90
    amd_gpu_use 1 0
    "${RUN[@]}"
    assert_equal "$(cut -d' ' -f2 "$CONTROL/started" | sort -u)" 1
    rm -r out
    amd_gpu_use 1 80
    CK_GPU_WAIT=0 run -1 "${RUN[@]}"
    assert_contains 'GPU 1 is busy with another program (80%)'
    assert_equal "$(wc -l <"$CONTROL/started")" 4
}

@test "two runs never share a GPU" {
    task_does 0000 wait
    in_background "${RUN[@]}" --gpus 0
    wait_until has_started 0000
    CK_GPU_WAIT=0 run -1 ck tune run gemm.yaml second --tensile "$TUNER_SOURCE" --gpus 0
    assert_contains 'GPU 0 is held by ck tune run'
    touch "$CONTROL/go"
    await_background
    assert_success
}

@test "a task that was measured beside another program does not count, and is measured again" {
    amd_gpu_use 0 0
    task_does 0000 wait
    in_background "${RUN[@]}" -j 1
    wait_until has_started 0000
    amd_gpu_use 0 95
    touch "$CONTROL/go"
    await_background
    assert_success
    assert_contains 'gemm_0000 failed on try 1 of 3: another program used its GPU'
    assert_equal "$(grep ^0000 "$CONTROL/started" | cut -d' ' -f2 | xargs)" '0 1'
}

@test "what the first release called done is not, with a size missing or an impossible speed" {
    printf '%s\n' '8 128' '16 128' >"$CONTROL/unfit"
    run -1 "${RUN[@]}" --partial
    local record
    for record in out/.ck/tasks/*.done.json; do
        jq 'del(.missing_sizes)' "$record" >edited
        mv edited "$record"
    done
    touch out/.ck/merged
    run_is out failed
    run -1 ck tune merge -o merged out
    assert_contains '1 size has no result: [128, 128, 1, 256]'
    sed -i 's/\[0, ....\.5\]/[0,   .inf]/' out/Results/gemm_0000/3_LibraryLogic/*
    run -1 ck tune merge -o merged out
    assert_contains '1 task has no result: gemm_0000'
}

@test "a folder is a copy only when both its inode and its time are new" {
    # Jobs and containers carry an id. A copy drops the earlier ones, and a move adds one.
    assert_resumes_with_ids() {
        ck tune run gemm.yaml "$1"
        assert_equal "$(jq '.ids | length' "$1/.ck/run.json")" "$2"
    }
    "${RUN[@]}"
    # Restored at its own path, and then moved.
    cp -a out backup
    rm -r out
    mv backup out
    assert_resumes_with_ids out 1
    mv out moved
    assert_resumes_with_ids moved 2

    chmod -R g+w moved
    mv moved shared
    assert_resumes_with_ids shared 3

    # As through a mount that numbers the inodes in its own way.
    sed -i 's/"stamp": "/&9/' shared/.ck/run.json
    mv shared mounted
    assert_resumes_with_ids mounted 4

    cp -a mounted copy
    rm -r mounted
    assert_resumes_with_ids copy 1
}
