#!/usr/bin/env bats
# The example's HIP kernels in a container, from the build to a profile, for a user who is not root.
# The compiler is the real hipcc: this machine's /usr, read-only, over an image of the same
# distribution. The profiler is the stand-in, which only the container has.
# shellcheck disable=SC2016,SC2154,SC2030,SC2031 # for the shell inside; bats sets stderr
# bats file_tags=engine,slow
load ../../support/common
load ../../support/containers

setup_file() {
    need /usr/bin/hipcc jq
    CK_TEST_ENGINE=docker start_engine toolchain
    local profiler=$SCRATCH/profiler
    mkdir -p "$profiler/rocprof_compute_soc"
    cp -R "$FIXTURES"/rocprof/{rocprof-compute,wide} "$profiler"
    cp -R "$FIXTURES/rocprof/defs" "$profiler/rocprof_compute_soc/analysis_configs"
    echo 3.6.0 >"$profiler/VERSION"
    export PROJECT=$SCRATCH/transpose PROFILER=$profiler
    new_example "$PROJECT"
    ck start --gpus none --mount /usr:ro --mount /etc/alternatives:ro \
        --mount "$PROFILER:/opt/rocm/bin:ro" --env STAND_IN_COUNTERS=/opt/rocm/bin/wide
    ck docker build transpose_bench
}

setup() {
    cd "$PROJECT" || return
}

new_example() {
    copy_example "$1" && caller_owns "$SCRATCH" && cd "$1" &&
        git init -q && git add -A && git commit -qm 'First commit'
}

# A tile is 32 rows of 32 floats, or of 33 with padding.
assert_transpose_kernels() {
    assert_jq '.kernels | map([.name, .target, .lds_bytes])' \
        '[["transpose_kernel<0>","gfx90a",4096],["transpose_kernel<1>","gfx90a",4224]]'
}

# Granularity 0 keeps every event, so that nothing depends on the machine's speed.
analyse() {
    run -0 --separate-stderr "$@" transpose_kernels --granularity 0 --top 100000 --json
    assert_jq '[.host.traces, .device.traces, .files[].name]' '[1,1,"src/transpose_kernels.cpp (transpose_kernels)"]'
    assert_jq '.families | any(.name == "transpose::transpose_kernel" and .device.count >= 2)'
}

@test "kernels that were built in the container read the same there and on the host" {
    assert_equal "$(jq -r .container build/.ck/origin.json)" "ck_${CALLER}_main"
    assert_equal "$(stat -c %u build/bin/transpose_bench)" "$CALLER_UID"
    run -0 ck docker kernels transpose_bench --json
    assert_transpose_kernels
    assert_equal "$(ck kernels transpose_bench --json)" "$output"
    cd src
    run -0 ck kernels transpose_kernels --json
    assert_transpose_kernels
    run -0 ck-docker kernels "$PROJECT/build/lib/libtranspose_kernels.a" --json
    assert_transpose_kernels
}

@test "a file in the tree is disassembled in the container, and a ref is built there" {
    # On the host, the disassembler would have nowhere to get its input.
    local loops=(as_user env TMPDIR=/nonexistent "PATH=${PATH#*/shims:}" "$TEST_USER_DIR/bin/ck" kernels
        build/lib/libtranspose_kernels.a --loops)
    run -1 "${loops[@]}" --native
    assert_contains /nonexistent
    run "${loops[@]}"
    assert_success
    assert_contains 'Hot loops'
    run -0 ck kernels transpose_kernels --baseline HEAD --fail-on-change
    assert_contains '2 unchanged'
}

@test "build-analysis traces both passes in the container, and its reports are on the host" {
    local before inside
    before=$(find build -printf '%p %s %T@\n')
    cd src
    analyse ck docker build-analysis --html times.html
    inside=$(jq .compile_us <<<"$output")
    cd "$OLDPWD"
    assert_contains "Wrote $PROJECT/build_time_analysis_report.md" "$stderr"
    assert_contains '# Build time analysis of transpose_kernels' "$(head -n 1 build_time_analysis_report.md)"
    grep -qF 'transpose::transpose_kernel' src/times.html
    assert_equal "$(stat -c %u build_time_analysis_report.md src/times.html | xargs)" "$CALLER_UID $CALLER_UID"
    assert_equal "$(find build -printf '%p %s %T@\n')" "$before"

    # The tree decides where it runs, and nothing is compiled again.
    analyse ck-build-analysis --output "$PROJECT/named.md"
    assert_jq .compile_us "$inside"
    assert_equal "$(jq -r .container build-trace/.ck/origin.json)" "ck_${CALLER}_main"
    [[ -s named.md ]]
    run -0 ck build-analysis --traces build-trace --json
    assert_jq .compile_us "$inside"

    run -1 ck docker build-analysis transpose_kernels --html "$SCRATCH/times.html"
    assert_contains "would stay in container"
}

@test "a run that is recorded in the container is listed and analysed on the host" {
    ck docker rocprof setup
    run -0 ck docker rocprof run base sh -c 'printf "[%s]" "$CK_INSIDE_CONTAINER" "$@" >seen' sh 'a b' --name x
    assert_lacks "not mounted"
    assert_equal "$(<seen)" "[ck_${CALLER}_main][a b][--name][x]"
    assert_equal "$(find build/workloads ! -uid "$CALLER_UID")" ""
    ck-docker exec ck-rocprof run second true

    run -0 ck rocprof list --json
    assert_jq '.runs | map([.name, .has_data, .commit]) | sort' \
        "[[\"base\",true,\"$(git rev-parse HEAD)\"],[\"second\",true,\"$(git rev-parse HEAD)\"]]"
    # Only the definitions that came with the run describe this metric.
    run -0 --separate-stderr ck rocprof analyze base 17.1.0 --json
    assert_jq '.metrics[0].values.Value' 11
    run -0 --separate-stderr ck-docker exec ck-rocprof compare base second l2 --json
    assert_jq '.metrics[0] | [.before.Value, .after.Value]' '[11,11]'

    # The program itself starts, and finds no GPU.
    run -77 ck docker rocprof run base "$PROJECT/build/bin/transpose_bench"
    assert_contains "no GPU"
    assert_contains "The earlier run 'base' is unchanged."
    # A target is profiled where its tree lives.
    run -77 ck rocprof run base transpose_bench
    assert_contains "no GPU"
}

@test "on a host without a profiler, setup, run and status point to the container" {
    export CK_PROFILE_VENV=$PROJECT/other-venv
    [[ $(ck rocprof status --json | jq .path) == null ]] || skip 'a real profiler is installed'
    run -1 ck rocprof setup
    assert_contains "ck docker rocprof setup"
    run -1 ck rocprof run here true
    assert_contains "ck docker rocprof run"
    ck docker rocprof setup
    run -127 ck rocprof run here true
    assert_contains "ck docker rocprof run"
    run -0 ck rocprof status
    assert_contains "ck docker rocprof status"
}

@test "a run that would be lost with the container is refused" {
    export CK_BUILD_DIR=/tmp/not-mounted
    run -1 ck docker rocprof run base true
    assert_contains "would stay in container ck_${CALLER}_main"
    run -1 ck exec ck-rocprof run base true
    assert_contains "would stay in container ck_${CALLER}_main"
}

@test "in a container of the scripts', reports and runs are found by the host's paths" {
    new_example "$SCRATCH/old"
    git checkout -qb legacy
    old_script_container "ck_${CALLER}_legacy" -v /usr:/usr:ro -v /etc/alternatives:/etc/alternatives:ro \
        -v "$PROFILER:/opt/rocm/bin:ro" -e STAND_IN_COUNTERS=/opt/rocm/bin/wide
    cd src
    analyse ck docker build-analysis --html "$PWD/times.html"
    cd "$OLDPWD"
    assert_contains CMAKE_HOME_DIRECTORY:INTERNAL=/workspace "$(<build-trace/CMakeCache.txt)"
    assert_contains "Wrote $PWD/build_time_analysis_report.md" "$stderr"
    assert_jq '.headers | any(.name == "include/transpose/tile.hpp")'
    run -1 grep -l /workspace/include build_time_analysis_report.md src/times.html

    run -0 ck kernels transpose_kernels --build-dir build-trace --json
    assert_transpose_kernels
    run -0 --separate-stderr ck docker rocprof run --json base true
    assert_jq .path "$PWD/build/workloads/base"
    run -0 ck rocprof list --json
    assert_jq '.runs[0].commit' "$(git rev-parse HEAD)"
}
