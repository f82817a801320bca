#!/usr/bin/env bats
# ck kernels on CMake targets, which it builds first, and against a git ref.
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/hip

setup_file() {
    need jq cmake ninja git
    need_hip_clang
}

# kernel NAME VALUE: writes NAME.cpp.
kernel() {
    echo "extern \"C\" __global__ void $1(int *data) { *data = $2; }" >"$1.cpp"
}

make_project() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
set(CMAKE_CXX_COMPILER $HIP_CLANG)
set(CMAKE_CXX_COMPILER_FORCED ON)
project(demo CXX)
add_compile_options("SHELL:-x hip" -nogpuinc -nogpulib --offload-arch=gfx942 "SHELL:-include $FIXTURES/kernels/device.h")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(parts OBJECT \${sources})
add_library(both STATIC \$<TARGET_OBJECTS:parts>)
add_custom_target(group DEPENDS both)
add_custom_target(chore COMMAND true)
END
    kernel one 1
    kernel two 2
    echo /build >.gitignore
    git init -q && git add -A && git commit -qm Start
}

@test "a source file stands for its objects, here and at a ref" {
    make_project
    kernel one 3
    run -0 --separate-stderr ck kernels one.cpp --json --baseline HEAD
    assert_jq '[.kernels[] | .name, .change]' '["one","changed"]'
    [[ ! -e build/CMakeFiles/parts.dir/two.cpp.o ]]
    touch stray.cu
    run -1 ck kernels stray.cu
    assert_contains 'nothing in build compiles stray.cu'
    kernel three 3
    run -0 --separate-stderr ck kernels three.cpp --json
    assert_jq '[.kernels[].name]' '["three"]'
}

@test "a target is built first, and left-over files are not read" {
    make_project
    cmake -B build -GNinja
    run -0 --separate-stderr ck kernels parts --json --gpu gfx942
    assert_jq '[.kernels[].name]' '["one","two"]'
    echo "$output" >before.json
    rm two.cpp
    kernel one 3
    for target in parts both group; do
        run -0 --separate-stderr ck kernels $target --json --baseline before.json
        assert_jq '[.kernels[], .removed[] | .change]' '["changed","removed"]'
    done
    [[ -e build/CMakeFiles/parts.dir/two.cpp.o ]]

    cp build/libboth.a build/libchore.a
    run -1 ck kernels chore
    assert_contains "no program, library or object for target 'chore'"
    run -1 ck kernels prats
    assert_contains parts
    kernel one broken
    run -0 ck kernels both --dry-run
    assert_contains ninja
    run -1 --separate-stderr ck kernels both
    assert_equal "$output" ''
    assert_contains broken "$stderr"
}

@test "--baseline builds the target at a git ref, and leaves the checkout alone" {
    make_project
    cmake -B build -GNinja -DCMAKE_BUILD_TYPE=Release
    run -0 ck kernels both --baseline HEAD --fail-on-change
    assert_contains '0 changed, 0 added, 0 removed, 2 unchanged'
    kernel two 5
    run -2 ck kernels both --baseline main --fail-on-change --diff
    assert_matches 'two +gfx942 +changed.*-     v_mov_b32_e32 v1, 2.\+     v_mov_b32_e32 v1, 5'
    run -2 ck kernels build/libboth.a --baseline main --fail-on-change
    assert_equal "$(git status --short)" ' M two.cpp'

    run -1 ck kernels both --baseline mian
    assert_contains "'mian' is neither a file nor a git ref"
    cp build/libboth.a main
    run -0 ck kernels both --baseline main --fail-on-change
    run -1 ck kernels main --baseline HEAD
    assert_contains 'main cannot be built at a git ref'
}

@test "targets are those of the preset's tree, and of the configuration that ck builds" {
    make_project
    echo '{"version": 3, "configurePresets": [{"name": "dev", "generator": "Ninja Multi-Config",
        "binaryDir": "build/dev", "cacheVariables": {"CMAKE_DEFAULT_BUILD_TYPE": "Release"}}]}' >CMakePresets.json
    cmake --preset dev
    run -0 --separate-stderr ck kernels both parts --preset dev --json --filter one
    assert_jq '[.kernels[].file]' '["build/dev/Release/libboth.a(one.cpp.o)","build/dev/CMakeFiles/parts.dir/Release/one.cpp.o"]'
}

@test "ck bench --baseline names the kernels that changed, also in the program's libraries" {
    make_project
    echo 'extern "C" int puts(const char *); int main() { puts("Perf: 1 ms"); }' >timer.cc
    cat >>CMakeLists.txt <<'END'
set_target_properties(parts PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(shared SHARED $<TARGET_OBJECTS:parts>)
set_target_properties(shared PROPERTIES VERSION 1.0)
target_link_libraries(shared PRIVATE amdhip64)
add_executable(timer timer.cc)
target_link_libraries(timer shared)
END
    git add -A && git commit -qm Timer
    cmake -B build -GNinja
    kernel two 5
    run -0 --separate-stderr ck bench --baseline HEAD --max-runs 6 --json --markdown report.md timer
    assert_jq '.kernels | map("\(.name) \(.change)")' '["one same","two changed"]'
    assert_matches 'Kernels: 1 changed, 0 added, 0 removed, 1 unchanged.*two on gfx942: changed' "$(<report.md)"
}
