#!/usr/bin/env bats
# `ck tune config`
load ../../support/common

setup() {
    cp -r "$SOURCE_DIR"/examples/tuning/* .
    CONFIG=(ck tune config --template search.yaml -o out.yaml)
}

# written: out.yaml on one line.
written() {
    tail -n +2 out.yaml | xargs
}

# type_of LINE: the problem type that a log of that line gets.
type_of() {
    "${CONFIG[@]}" - <<<"$1" &>/dev/null && written | grep -o '{OperationType[^}]*}'
}

# for_any_type: the template's search space then goes to every input type.
for_any_type() {
    sed -i '/MatrixInstruction/,+2d' search.yaml
}

@test "sizes are counted over all logs, the heaviest come first, and the shares add up" {
    gzip -k train.log
    run --separate-stderr "${CONFIG[@]}" train.log train.log.gz --top 2 --skip-tuned library --json
    assert_success
    assert_jq '[.calls, .covered.calls, .already_tuned.sizes, .beyond_top.sizes]' '[34,16,1,1]'
    assert_jq '.covered.flops' $((8 * 2 * 2048 * 4096 * (1024 + 1000)))
    assert_jq '[.covered, .already_tuned, .beyond_top | .work_percent] | add | round' 100
    assert_jq '.not_expressed | map([.place, .calls, .reason])' '[["train.log:19",2,"a damaged line: it lacks --compute_type"]]'
    assert_contains 'DepthU: [8, 16, 32, 64] BenchmarkFinalParameters: - ProblemSizes: - Exact: [4096, 2048, 1, 1024] - Exact: [1000, 2048, 1, 4096] LibraryLogic' "$(written)"
    ck tune split out.yaml tasks
}

@test "each kind of call gets the problem type that can run it" {
    for_any_type
    local rocblas='./rocblas-bench -m 8 -n 8 -k 8 --ldc 8' lt='hipblaslt-bench -m 8 -n 8 -k 8'
    assert_matches 'DataType: Z.*ComplexConjugateA: true, TransposeA: true, TransposeB: false' "$(type_of "$rocblas -f gemm -r z --transposeA C")"
    assert_matches 'DataType: H.*ComputeDataType: S, HighPrecisionAccumulate: true, StridedBatched: false, Fp16AltImpl: true' \
        "$(type_of "$rocblas -f gemm_batched_ex -r f16_r --compute_type f32_r --batch_count 2 --flags 4")"
    assert_contains 'F32XdlMathOp: X' "$(type_of "$lt -r f32_r --compute_type xf32_r")"
    assert_matches 'DataType: B.*DataTypeA: S, DataTypeB: S, DestDataType: S' "$(type_of "$lt -r f32_r --compute_type f32_bf16_r")"
    assert_matches 'DataType: F8B8N.*DestDataType: B.*UseBias: 1, Activation: true, UseScaleAB: Vector.*BiasDataTypeList: \[S, H, B\]' \
        "$(type_of "$lt -r bf16_r --a_type f8_r --b_type bf8_r --scaleA 2 --scaleB 2 --bias_vector --bias_type f16_r --activation_type gelu")"
    assert_contains 'BiasTypeArgs: [S] - ActivationArgs: [[{Enum: none}]]' "$(written)"
}

@test "8-bit floats are named as in the template, or else as the library names the GPU's" {
    local types='-m 8 -n 8 -k 8 --ldc 8 -r f16_r --a_type f8_r --b_type f8_r --compute_type f32_r'
    for_any_type
    assert_contains 'DataType: F8N,' "$(type_of "hipblaslt-bench $types")"
    assert_contains 'DataType: F8,' "$(type_of "rocblas-bench -f gemm_ex $types")"
    sed -i 's/DataType: s/DataType: B8/' search.yaml
    assert_contains 'DataType: F8,' "$(type_of "hipblaslt-bench $types")"
    sed -i 's/DataType: B8/DataType: s/; s/gfx942/gfx950/' search.yaml
    assert_contains 'DataType: F8,' "$(type_of "hipblaslt-bench $types")"
    sed -i 's/DataType: s/DataType: B8N/' search.yaml
    assert_contains 'DataType: F8N,' "$(type_of "hipblaslt-bench $types")"
}

@test "a call never gets the matrix instructions of another type" {
    printf 'hipblaslt-bench -n 8 -k 8 %s\n' '-m 8 -r s' '-m 8 -r bf16_r' '-m 16 -r bf16_r' '-m 8 -r s --compute_type xf32_r' >log
    run --separate-stderr "${CONFIG[@]}" log --json
    assert_jq '[.covered.work_percent, .problems[].type]' '[20,"NN SSS"]'
    assert_jq '.not_expressed | map([.reason, .place, .work_percent])' \
        '[["the template has no problem for DataType B","log:2",60],["the template has no problem for F32XdlMathOp X","log:4",20]]'
    run -1 "${CONFIG[@]}" - <<<'hipblaslt-bench -m 8 -n 8 -k 8 -r h'
    sed -i '/^LibraryLogic/i\  - [{OperationType: GEMM, DataType: h}, {ForkParameters: [Groups: [[MatrixInstruction: [16, 16, 16, 1]]]]}]' search.yaml
    run --separate-stderr "${CONFIG[@]}" log --json
    assert_jq '[.covered.work_percent, .problems[].type]' '[80,"NN BBS","NN SSS"]'
    assert_matches 'DataType: B.*16, 16, 16, 1.*DataType: s' "$(written)"
}

@test "TensileLite's types for each matrix's products give way to the call's" {
    for_any_type
    local lt='hipblaslt-bench -m 8 -n 8 -k 8'
    sed -i 's/DataType: s/DataType: F8, MacDataTypeA: F8, MacDataTypeB: F4, DestDataType: s/' search.yaml
    assert_matches 'GEMM, DataType: F8, DestDataType: S' "$(type_of "$lt -r f32_r --a_type f8_r --b_type f8_r")"
    assert_matches 'GEMM, DataType: B, DestDataType: B' "$(type_of "$lt -r bf16_r")"
}

@test "profiles and counted lines keep their counts, and a size gets its commonest leading dimensions" {
    cat >log <<'END'
      5 ./rocblas-bench -f gemm -r s -m 8 -n 9 -k 10 --lda 16 --ldb 10 --ldc 8
2: ./rocblas-bench -f gemm -r s -m 8 -n 9 -k 10 --lda 8 --ldb 10 --ldc 8
- { rocblas_function: "rocblas_sgemm", transA: 'N', transB: 'N', M: 8, N: 9, K: 10, ldc: 32, call_count: 3 }
# ./rocblas-bench -f gemm -r s -m 1 -n 1 -k 1 --ldc 1
- { function: matmul, M: 2, N: 2, K: 2, a_type: f32_r, b_type: f32_r, c_type: f32_r, d_type: f32_r, compute_type: c_f32_r, bias_vector: false, call_count: 7 }
END
    run --separate-stderr "${CONFIG[@]}" log --json
    assert_jq '[.problems[].sizes[] | [.size, .calls]]' '[[[8,9,1,10],9],[[2,2,1,2],7]]'
    assert_contains 'Exact: [8, 9, 1, 10, 8, 8, 16, 10]' "$(written)"
    run --separate-stderr "${CONFIG[@]}" log --json --library hipblaslt
    assert_jq .calls 7
}

@test "a count may precede a rank's prefix, and a line's number is no count" {
    local call='./rocblas-bench -f gemm_batched -r s -m 8 -n 8 -k 8 --ldc 8 --batch_count 12'
    printf '%s\n' "[rank0]: $call"{,,} " 1: $call"{,} "$call; $call" >log
    uniq -c log | head -2 >counted
    cat -n log | sed 's/\[rank0\]: //' >numbered
    run --separate-stderr "${CONFIG[@]}" counted --json
    assert_jq .covered.calls 5
    run --separate-stderr "${CONFIG[@]}" numbered --json
    assert_jq .covered.calls 7
}

@test "a profile names rocBLAS's flags, and may not repeat the commands' calls" {
    for_any_type
    local call='- { rocblas_function: "rocblas_gemm_ex", a_type: "f16_r", b_type: "f16_r", c_type: "f16_r", d_type: "f16_r", compute_type: "f32_r", M: 8, N: 8, K: 8, ldc: 8'
    printf "%s, flags: %s, call_count: %s }\n" "$call" fp16_alt_impl 5 "$call" use_cu_efficiency 3 \
        "$call" invalid 7 "${call//f16/bf16}" invalid 2 >log
    run --separate-stderr "${CONFIG[@]}" log --json
    assert_jq '[.problems[] | [.type, .calls]]' '[["NN HHS alt",5],["NN HHS",3],["NN BBS",2]]'
    assert_jq '[.not_expressed[] | [.calls, (.reason | contains("several flags"))]]' '[[7,true]]'
    run "${CONFIG[@]}" log
    [[ $output != *twice* ]]
    run "${CONFIG[@]}" log - <<<'./rocblas-bench -f gemm -r s -m 8 -n 8 -k 8 --ldc 8'
    assert_matches 'GEMM calls +18'
    rm out.yaml
    echo './rocblas-bench -f gemm_ex -r f16_r --compute_type f32_r -m 8 -n 8 -k 8 --ldc 8' >commands
    run -1 "${CONFIG[@]}" commands log
    assert_matches "log:2: .*count twice.*zgrep -ahv '\{ rocblas_function:'"
    [[ ! -e out.yaml ]]
    # The hint keeps the other library's profile, and what follows a byte that is no text.
    printf '\0\n- { function: matmul, M: 8, N: 8, K: 8, a_type: f32_r, b_type: f32_r, c_type: f32_r, d_type: f32_r, call_count: 4 }\n' >>log
    gzip commands
    run --separate-stderr "${CONFIG[@]}" - --json < <(zgrep -ahv '{ rocblas_function:' commands.gz log)
    assert_jq .calls 5
}

@test "a type gets the search space most like it, and calls that its kernels serve share a problem" {
    cat >search.yaml <<'END'
BenchmarkProblems:
- [{OperationType: GEMM, DataType: s}, {ForkParameters: [DepthU: [8]]}]
- - {OperationType: GEMM, DataType: h, HighPrecisionAccumulate: true, TransposeB: false, UseBias: 1}
  - {ForkParameters: [DepthU: [64]], CustomKernels: [mine]}
END
    printf 'hipblaslt-bench -r f16_r -n 8 -k 8 %s\n' '-m 32' '-m 16 --bias_vector' '-m 8 --transA T' >log
    run --separate-stderr "${CONFIG[@]}" log --json
    assert_jq '[.problems[] | [.type, .calls]]' '[["NN HHS bias",2],["TN HHS bias",1]]'
    assert_equal "$(grep -c 'DepthU: \[64\]' out.yaml) $(grep -c mine out.yaml)" '2 1'
}

@test "only logic for the architecture whose kernels can run a call makes it tuned" {
    local call='hipblaslt-bench -r f32_r -m 1024 -n 1024 -k 1024'
    printf '%s\n' "$call --transB T" "$call --transB N" "$call --transB T --bias_vector" >log
    run --separate-stderr "${CONFIG[@]}" log --skip-tuned library --json
    assert_jq '[.already_tuned.calls, (.problems | map(.type) | sort)]' '[1,["NN SSS","NT SSS bias"]]'
    run -1 "${CONFIG[@]}" - --skip-tuned library <<<"$call --transB T"
    assert_contains 'no size is left to tune'
    sed -i s/gfx942/gfx90a/ library/*
    run "${CONFIG[@]}" log --skip-tuned library
    assert_matches "no logic for the template's gfx942.*Covered +100.0%"
}

@test "only logic for the GPU's number of compute units makes a size tuned" {
    printf 'hipblaslt-bench -r f32_r --transB T -n 1024 -k 1024 -m %s\n' 1024 512 256 >log
    mkdir library/80cu
    sed 's/^- gfx942/- {Architecture: gfx942, CUCount: 80}/; s/\[1024, 1024/[512, 1024/' library/*.yaml >library/80cu/sb.yaml
    local skip=("${CONFIG[@]}" log --json --skip-tuned library) left='[.problems[].sizes[].size[0]]'
    run -1 "${skip[@]}"
    assert_matches 'only for GPUs with 80 compute units.*--cu-count N'
    run --separate-stderr "${skip[@]}" --cu-count 304
    assert_jq "$left" '[512,256]'
    run --separate-stderr "${skip[@]}" --cu-count 80
    assert_jq "$left" '[1024,256]'
    sed -i 's/gfx942/{Architecture: gfx942, CUCount: 80}/' search.yaml
    sed 's/gfx942/gfx90a/; s/\[512, 1024/[256, 1024/' library/80cu/sb.yaml >library/80cu/other.yaml
    run --separate-stderr "${skip[@]}"
    assert_jq "$left" '[1024,256]'
    sed -i /ArchitectureName/d search.yaml
    run -1 "${skip[@]}" --cu-count 80
    assert_contains 'are for different GPUs'
}

@test "a command whose rest follows other output is damaged" {
    local lt='hipblaslt-bench --api_method c -m 8 -n 8 -k 8 -r s' rocblas='./rocblas-bench -f gemm_ex -m 8 -n 8 -k 8 --ldc 8 -r s'
    printf '%s\n' "$lt --compute_type f32_r step 1" '--activation_type gelu' "$rocblas --algo 0 step 2" ' --flags 4' \
        "$lt --bias_vectorstep 3 --compute_type f32_r" "$lt --batch_count 4 % 16 --compute_type f32_r" \
        "$lt --compute_type f32_r \$MORE" '# --activation_type gelu' "$rocblas" 'step 4' \
        "${lt/--/--gradient--} --compute_type f32_r" >log
    run --separate-stderr "${CONFIG[@]}" log --json
    assert_jq '[.covered.calls, ([.not_expressed[] | select(.reason | startswith("a damaged")).place] | sort)]' \
        '[2,["log:1","log:11","log:3","log:5","log:6"]]'
}

@test "calls that no config can express are named, and count against the coverage" {
    local lt='hipblaslt-bench -m 8 -n 8 -k 8'
    printf '%s\n' "$lt -r s" "$lt -r f4_r" "$lt -r h --scaleA 3" "$lt -r h --grouped_gemm -m 8 -n 8 -k 8" "$lt -r h --alpha 0" \
        "$lt -r h -m 9" './rocblas-bench -f axpy -n 1' './rocblas-bench -f axpy -n 2' >log
    run "${CONFIG[@]}" log
    assert_success
    assert_matches 'Covered +20.0%.*grouped GEMM +log:4 +1 +40.0%.*f4_r.*block scales.*axpy is no GEMM +log:7 +2.*alpha is 0.*-m has two values'
}

@test "nothing is written over a file of the user's, or from bad input" {
    "${CONFIG[@]}" train.log --dry-run
    echo 'loss 0.3' >empty.log
    run -1 "${CONFIG[@]}" empty.log
    assert_contains HIPBLASLT_LOG_MASK=32
    run -1 "${CONFIG[@]}" train.log --template library/*
    assert_contains 'must be a tuning config'
    [[ ! -e out.yaml ]]
    "${CONFIG[@]}" train.log
    "${CONFIG[@]}" train.log --top 1
    echo '# mine' >>out.yaml
    run -1 "${CONFIG[@]}" train.log
    assert_equal "$(tail -1 out.yaml)" '# mine'
}
