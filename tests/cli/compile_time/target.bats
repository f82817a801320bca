#!/usr/bin/env bats
# ck build-analysis TARGET, with real CMake, ninja and compilers.
# shellcheck disable=SC2154 # bats sets stderr
# bats file_tags=slow
load ../../support/common
load ../../support/toolchains
load ../../support/trace

setup() {
    need cmake ninja clang++-19
    mkdir "my project"
    cd "my project" || return
    cp -r "$FIXTURES/trace/project/." .
    touch .ck-project-root
}

configure() {
    cmake -S . -B build -GNinja -DCMAKE_CXX_COMPILER=clang++-19 "$@" >/dev/null
}

# Granularity 0 keeps every event, so that counts do not depend on the machine's speed.
analyse() {
    run --separate-stderr ck build-analysis --granularity 0 --json "$@"
}

assert_count() {
    assert_success
    assert_jq '.families[] | select(.name == "Count").count' "$1"
}

snapshot() {
    find "$1" -printf '%p %s %T@\n' | sort
}

check_both_passes() {
    ck build-analysis kernels --granularity 0 --json --top 1000000 >result.json
    run jq '{host, device, files, families}' result.json
    assert_jq '[.host.traces, .device.traces, .files[].name]' '[1,2,"kernel.cpp (kernels)"]'
    assert_jq '[.families[] | select(.name | test("^On(Device|Host)$")) | [.name, .host.count, .device.count]] | sort' \
        '[["OnDevice",0,2],["OnHost",1,0]]'
    local traces=build-trace/CMakeFiles/kernels.dir/kernel.cpp.o.traces
    check_totals result.json host $traces/host.json
    check_totals result.json device $traces/device-*.json
}

@test "clang 15: both device passes and the host pass match a separate calculation" {
    need hipcc
    export HCC_AMDGPU_TARGET=gfx90a
    configure -DCMAKE_CXX_COMPILER=hipcc
    check_both_passes
}

@test "clang 19: both device passes and the host pass match a separate calculation" {
    need_hip_clang
    configure -DCMAKE_CXX_COMPILER="$HIP_CLANG"
    check_both_passes
}

# bats test_tags=once
@test "under the new offload driver, the device's link counts as its code generation" {
    need clang++-22 /usr/lib/llvm-22/bin/llvm-offload-binary
    printf '%s\n' '#ifdef __HIP_DEVICE_COMPILE__' 'extern "C" int hipLaunchKernel(...);' \
        '__attribute__((global)) void scale(float *p) { p[1] *= p[0]; }' '#endif' >kernel.cpp
    echo 'target_compile_options(kernels PRIVATE --offload-new-driver -nogpuinc -nogpulib -O2)' >>CMakeLists.txt
    configure -DCMAKE_CXX_COMPILER=clang++-22
    analyse kernels
    assert_success
    assert_jq '[.host.traces, .device.traces, .skipped]' '[1,4,[]]'
    local links=(build-trace/CMakeFiles/kernels.dir/kernel.cpp.o.traces/device-link-*.json)
    assert_jq '.device.stages.code_generation_us' "$(jq -s '[.[].traceEvents[] |
        if .name == "LTO" then .dur elif .name == "opt" then -.dur else empty end] | add' "${links[@]}")"
}

@test "both steps of a C++ module are the host's" {
    echo 'export module sum; export int sum(int a, int b) { return a + b; }' >other.cpp
    echo 'target_compile_options(other PRIVATE -std=c++20 -x c++-module)' >>CMakeLists.txt
    configure
    analyse other
    assert_jq '[.host.traces, .device.traces]' '[2,0]'
}

# bats test_tags=once
@test "nvcc's one trace is divided between the host and the device" {
    need_nvcc
    printf '%s\n' '#include "count.hpp"' '__global__ void kernel(int *out) { *out = Count<int, 7>::value; }' >kernel.cu
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(traced CUDA)' 'add_library(kernels OBJECT kernel.cu)' >CMakeLists.txt
    CK_GPU_TARGET=sm_90 analyse kernels
    assert_count 8
    assert_jq '[.host.traces, .device.traces, .host.template_us, (.headers[].name | select(. == "count.hpp"))]' '[1,1,0,"count.hpp"]'
    local trace=build-trace/CMakeFiles/kernels.dir/kernel.cu.o.traces/nvcc.json
    assert_jq .host.compile_us "$(jq '[.traceEvents[] | select(.ph == "X" and (.name | test("^cudafe|compiling|preprocessing 4"))).dur] | add' $trace)"
    assert_jq .device.stages.code_generation_us "$(jq '[.traceEvents[] | select(.name == "NVVM CodeGen" or .name == "Total PTXAS Time").dur] | add' $trace)"
    run --separate-stderr ck build-analysis --traces $trace --pass host --json
    assert_jq '[.device.compile_us, .families]' '[0,[]]'
}

@test "a baseline of another granularity is refused before anything is compiled" {
    configure
    analyse other
    echo "$output" >before.json
    run -1 ck build-analysis other --granularity 500 --baseline before.json
    assert_contains 'Add --granularity 0'
    run --separate-stderr ck build-analysis --traces build-trace --json
    assert_count 3
}

@test "clang 14, which cannot be told where to write" {
    need clang++-14
    configure -DCMAKE_CXX_COMPILER=clang++-14
    analyse other
    assert_count 3
}

@test "build-analysis takes the settings of the user's tree, leaves that alone, and counts only the target" {
    configure -DDEPTH=10
    ninja -C build app
    before=$(snapshot build)
    analyse other
    assert_count 3
    cd lib || return
    analyse app
    cd .. || return
    assert_count 14
    assert_jq '[.files[].name] | sort' '["lib/main.cpp (counting)","main.cpp (app)"]'
    assert_lacks InOther
    assert_equal "$(snapshot build)" "$before"
    assert_contains '# Build time analysis of app' "$(<build_time_analysis_report.md)"
}

@test "the project's headers are named from its root, so a baseline holds in another checkout" {
    cp -r . ../second
    configure
    analyse other
    assert_jq '[.headers[].name | select(endswith("count.hpp"))]' '["count.hpp"]'
    echo "$output" >../before.json
    cd ../second || return
    configure
    analyse other
    (cd .. && ck build-analysis --traces second/build-trace --json >outside.json)
    for baseline in before.json 'my project/build-trace' outside.json; do
        analyse other --baseline "../$baseline"
        assert_jq '[.changes.headers[] | select(.before.count != .after.count)]' '[]'
    done
}

@test "with another preset than the tree has, nothing of the tree's preset is analysed" {
    echo '{"version": 3, "configurePresets": [{"name": "plain"},
      {"name": "deep", "cacheVariables": {"DEPTH": "10"}}]}' >CMakePresets.json
    ck configure --preset deep --gpu gfx908,gfx90a -DCMAKE_CXX_COMPILER=clang++-19
    analyse app
    assert_count 14
    analyse app --preset plain
    assert_count 9
    grep -qx 'DEPTH:.*=10' build/CMakeCache.txt
}

@test "a second run compiles only what changed or lost its trace" {
    configure
    analyse app
    assert_count 9
    library=$(snapshot build-trace/lib/CMakeFiles)
    analyse app
    assert_lacks Configuring "$stderr"
    rm -r build-trace/CMakeFiles/app.dir/main.cpp.o.traces
    analyse app
    assert_count 9
    sed -i 's/DEPTH>/DEPTH + 1>/' main.cpp
    echo 'add_library(added OBJECT other.cpp)' >>CMakeLists.txt
    analyse app
    assert_count 10
    assert_equal "$(snapshot build-trace/lib/CMakeFiles)" "$library"
    analyse added
    assert_count 3
}

@test "new settings are followed unless --no-reconfigure, and a granularity always is" {
    configure
    analyse app
    configure -DDEPTH=6
    run --separate-stderr ck-build-analysis app --no-reconfigure --json
    assert_count 9
    assert_jq .granularity_us 0
    analyse app
    assert_count 10
    analyse app --no-reconfigure --granularity=100000000
    assert_jq '[.template_us, .compile_us > 0]' '[0,true]'
}

@test "with no tree of the user's, none is made" {
    CXX=clang++-19 analyse other --output=named.md
    assert_count 3
    [[ ! -e build ]]
    [[ -s named.md ]]
}

@test "a compiler cache swallows no trace, however it is set up" {
    need ccache
    mkdir links
    ln -s "$(command -v ccache)" links/clang++-19
    configure -DUSE_CCACHE=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER="$PWD/links/clang++-19"
    for _ in 1 2; do
        analyse other
        assert_count 3
        ninja -C build-trace clean
    done
}

@test "sources that the user's tree has fetched are not fetched again" {
    tar -cf lib.tar lib
    printf '%s\n' 'include(FetchContent)' "FetchContent_Declare(Dep URL \"$PWD/lib.tar\" SOURCE_SUBDIR none)" \
        'FetchContent_MakeAvailable(Dep)' >>CMakeLists.txt
    configure
    rm lib.tar
    before=$(snapshot build)
    analyse other
    assert_count 3
    assert_equal "$(snapshot build)" "$before"
}

@test "a tree for make lends its settings too" {
    need make
    cmake -S . -B build -G'Unix Makefiles' -DCMAKE_CXX_COMPILER=clang++-19 -DDEPTH=1
    analyse app
    assert_count 5
}

@test "a wrong target, compiler or report name fails before anything is compiled" {
    # With the words in nvcc's order.
    configure -DCMAKE_CXX_COMPILER=g++ -DCMAKE_CXX_COMPILE_OBJECT='<CMAKE_CXX_COMPILER> -c <SOURCE> -o <OBJECT>'
    analyse app --output CMakeLists.txt
    assert_status 1
    [[ ! -e build-trace ]]
    analyse ap
    assert_status 1
    assert_contains "Did you mean 'app'" "$stderr"
    analyse app
    assert_status 1
    assert_contains 'nothing with a compiler that traces its time' "$stderr"
    assert_equal "$(find build-trace -name 'main.cpp.o')" ''
}

@test "failures of the compiler and of CMake show their output, and leave no report" {
    configure
    echo 'not C++' >>other.cpp
    analyse other
    assert_status 1
    assert_contains 'other.cpp:4:1' "$stderr"
    echo 'message(FATAL_ERROR "no good")' >>CMakeLists.txt
    analyse app
    assert_status 1
    assert_contains 'no good' "$stderr"
    [[ ! -e build_time_analysis_report.md ]]
}

@test "--dry-run prints the commands and changes nothing" {
    configure
    before=$(snapshot .)
    run ck build-analysis app --dry-run
    assert_success
    assert_matches 'cmake .*build-trace.*ninja .*build-trace.* app'
    assert_equal "$(snapshot .)" "$before"
}

@test "a folder of the user's is not taken over" {
    mkdir build-trace
    touch build-trace/CMakeCache.txt
    analyse app
    assert_status 1
    assert_contains 'build-trace is in the way' "$stderr"
    assert_equal "$(ls -A build-trace)" CMakeCache.txt
}

@test "usage errors" {
    for line in '' 'app other' 'app --wrong' 'app --granularity=fine' '--traces' '--traces . --granularity 1'; do
        # shellcheck disable=SC2086
        run ck-build-analysis $line
        assert_status 1
    done
    [[ ! -e build-trace ]]
}
