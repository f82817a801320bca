#!/usr/bin/env bats
# `ck tune run --tensile` on a source that is laid out as TensileLite's.
load ../../support/common
load ../../support/tune

setup() {
    export CK_SYSROOT=$SCRATCH/machine
    mkdir -p "$CK_SYSROOT"/{dev,sys,proc}
    unset PYTHONPATH
    tune_setup 2
    LITE=$SCRATCH/hipblaslt/tensilelite
    mkdir -p "$LITE"/{rocisa,Tensile/bin}
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\necho "imports from $PYTHONPATH."\nexec %s "$@"\n' "$TUNER_SOURCE/Tensile/bin/Tensile" >"$LITE/Tensile/bin/Tensile"
    chmod +x "$LITE/Tensile/bin/Tensile"
}

# build FOLDER MODULE
build() {
    install -D /bin/true "$1/tensilelite/client/tensilelite-client"
    install -D /dev/null "$1/tensilelite/rocisa/$2"
}

@test "the client and module are found in either layout, and a rebuilt module is another Tensile" {
    build hipblaslt/build/release lib/rocisa.cpython-312-x86_64-linux-gnu.so
    ck tune run gemm.yaml first --tensile hipblaslt
    assert_matches 'from /.*/build/release/tensilelite/rocisa/lib\..*--prebuilt-client=.*/release/tensilelite/client/tensilelite-client' \
        "$(<first/Logs/gemm_0000/runlog.log)"
    build "$LITE/build_tmp" _rocisa.abi3.so
    task_does 0001 succeed fail
    PYTHONPATH=/mine run -1 ck tune run gemm.yaml second --tensile "$LITE" --retries 0
    assert_contains "from $LITE/build_tmp/tensilelite:/mine." "$(<second/Logs/gemm_0000/runlog.log)"
    echo changed >"$LITE/build_tmp/tensilelite/rocisa/_rocisa.abi3.so"
    run -1 ck tune run gemm.yaml second
    assert_contains 'Tensile has changed'
}

@test "of several builds, --client picks one, and PYTHONPATH picks the module" {
    build "$LITE/build_a" lib/rocisa.so
    build "$LITE/build_b" lib/rocisa.so
    run -1 ck tune run gemm.yaml out --tensile "$LITE"
    assert_contains 'Name one with --client'
    local client=(--tensile "$LITE" --client "$LITE/build_b/tensilelite/client/tensilelite-client")
    ck tune run gemm.yaml out "${client[@]}"
    assert_contains "from $LITE/build_b/tensilelite/rocisa/lib." "$(<out/Logs/gemm_0000/runlog.log)"
    PYTHONPATH=$LITE/build_a/tensilelite/rocisa/lib ck tune run gemm.yaml other "${client[@]}"
    assert_contains "from $LITE/build_a/" "$(<other/Logs/gemm_0000/runlog.log)"
}
