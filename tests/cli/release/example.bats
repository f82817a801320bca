#!/usr/bin/env bats
# examples/transpose with plain CMake, under each of its compilers.
# bats file_tags=once,slow
load ../../support/common
load ../../support/toolchains

build_example() {
    run cmake -S "$SOURCE_DIR/examples/transpose" -B build -GNinja "$@"
    assert_success
    ninja -C build -j2
}

offload_targets() {
    grep -aoE 'hipv4-amdgcn-amd-amdhsa--gfx[0-9a-f]+' "$1" | sed 's/.*--//' | sort -u | paste -sd' '
}

@test "hipcc is found, compiles for GPU_TARGETS, and the labelled host tests pass" {
    need hipcc
    build_example -DGPU_TARGETS=gfx908
    assert_lacks Traceback
    assert_equal "$(offload_targets build/bin/transpose_bench)" gfx908

    run ctest --test-dir build --show-only=json-v1
    assert_jq '[.tests[] | .name + ":" + (.properties[] | select(.name == "LABELS").value[])] | join(" ")' \
        'test_tiling:SMOKE_TEST test_bank_conflicts:REGRESSION_TEST test_transpose_gpu:SMOKE_TEST'
    ctest --test-dir build --exclude-regex gpu --no-tests=error

    ROCR_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1 run build/bin/test_transpose_gpu
    assert_status 77
    run build/bin/transpose_bench --pad 2
    assert_status 1
    assert_contains usage
}

@test "clang++ compiles the example for several targets, without GoogleTest" {
    need_hip_clang
    build_example -DCMAKE_CXX_COMPILER="$HIP_CLANG" -DGPU_TARGETS='gfx90a;gfx942' \
        -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON
    assert_contains 'leaving out the host tests'
    assert_equal "$(offload_targets build/bin/test_transpose_gpu)" 'gfx90a gfx942'
}

@test "with no HIP compiler the example is built as CUDA" {
    need_nvcc
    build_example -DCMAKE_CXX_COMPILER=g++ -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON
    assert_contains 'as CUDA'
    CUDA_VISIBLE_DEVICES=-1 run build/bin/test_transpose_gpu
    assert_status 77
}

@test "a guessed GPU that hipcc does not know is an error that --gpu mends, never CUDA" {
    need hipcc
    hipcc --offload-arch=gfx950 -x hip -nogpuinc -nogpulib -E /dev/null &>/dev/null && skip 'hipcc knows gfx950'
    copy_example transpose && cd transpose
    CK_SYSROOT=$SCRATCH run ck configure --native
    assert_status 1
    assert_contains 'too old for gfx950'
    assert_contains 'cannot compile for gfx950'
    run ck configure --native --gpu gfx90a
    assert_success
    assert_contains 'as HIP for gfx90a'
}
