#!/usr/bin/env bats
# A full disk, a read-only folder and a closed pipe give a clear error or a quiet exit, and lose nothing.
load ../../support/common
load ../../support/tune

setup() {
    need_root
    mkdir disk
    mount -t tmpfs -o size=2m none disk
    at_exit umount -l "$PWD/disk"
    tune_setup 4
    RECORDING=$SOURCE_DIR/examples/recordings/padded
}

fill_disk() {
    refute cat /dev/zero >disk/filler 2>/dev/null
}

contents() {
    find disk -type f ! -name filler -size +0 -exec cksum {} + | sort
}

# survives CK_WORD...: the line works, then fails for the right cause and changes nothing on a full
# disk and on a read-only one, and then works again.
survives() {
    run -0 ck "$@"
    local before
    before=$(contents)
    [[ -n $before ]]
    # So that a split and a merge have something new to write.
    sed -i 's/256/512/' gemm.yaml
    [[ ! -d run ]] || { rm -r run && ck tune run gemm.yaml run --tensile "$TUNER_SOURCE"; }
    fill_disk
    run ck "$@"
    assert_failure
    assert_contains 'No space left on device'
    assert_equal "$(contents)" "$before"

    rm disk/filler
    mount -o remount,ro disk
    run ck "$@"
    assert_failure
    assert_contains 'Read-only file system'
    assert_equal "$(contents)" "$before"

    mount -o remount,rw disk
    run -0 ck "$@"
}

@test "a profile's page" {
    survives rocprof analyze "$RECORDING" --html disk/page.html
}

@test "a build analysis" {
    survives build-analysis --traces "$FIXTURES/trace/nested.json" --output disk/report.md
}

@test "merged logic" {
    ck tune run gemm.yaml run --tensile "$TUNER_SOURCE"
    survives tune merge -o disk/merged run
}

@test "a split config" {
    survives tune split gemm.yaml disk/tasks
}

@test "a build" {
    cp -R "$FIXTURES/containers/project" project && cd project
    export CK_BUILD_DIR=$SCRATCH/disk/build CK_GPU_TARGET=gfx90a CXX=g++
    ck build hello
    cd .. && fill_disk && cd project
    echo 'int added;' >>hello.cpp
    run ck build hello
    assert_failure
    assert_contains 'No space left on device'
    rm ../disk/filler
    ck build hello
    nm ../disk/build/bin/hello | grep -w added

    mount -o remount,ro ../disk
    run -1 ck build hello
    assert_contains 'Read-only file system'
    assert_contains hello "$(ck build --list)"
}

@test "a closed pipe" {
    local line
    mkfifo pipe
    # Opened for reading only for as long as it takes to open it for writing.
    # shellcheck disable=SC2094
    exec 7<>pipe 8>pipe 7<&-
    for line in --help gpus "rocprof analyze $RECORDING all" "tune split gemm.yaml tasks --json" \
        "build-analysis --traces $FIXTURES/trace/nested.json --json"; do
        run -141 --separate-stderr env --default-signal=PIPE bash -c "ck $line >&8"
        assert_lacks error "$stderr"
    done
    exec 8>&-
    [[ -s tasks/gemm_0001.yaml ]]
}

@test "--junit replaces only an earlier report" {
    cp -R "$FIXTURES/containers/project" project && cd project
    run -1 ck test --all --junit hello.cpp
    assert_contains 'not an earlier report'
    cmp hello.cpp "$FIXTURES/containers/project/hello.cpp"
}
