#!/usr/bin/env bats
# bats file_tags=slow,once
# Plain CMake and ck configure the same project, and must give the same commands and the same cache.
# shellcheck disable=SC2016 # CMake's ${...}
load ../../support/common
load ../../support/machine
load ../../support/toolchains

setup() {
    need jq
    use_empty_machine
    export CMAKE_EXPORT_COMPILE_COMMANDS=ON
    echo 'int main(void) { return 0; }' >main.c
}

# project LANGUAGES: with stdin as the rest of its CMakeLists.txt.
project() {
    {
        echo 'cmake_minimum_required(VERSION 3.21)'
        printf 'set(CMAKE_%s ON)\n' {C,CXX,CUDA}_{ABI_COMPILED,COMPILER_WORKS}
        echo "project(small $1)"
        cat
    } >CMakeLists.txt
}

settings_of() {
    jq -r '.[].command' "$1/compile_commands.json" | sed "s|$PWD/$1|TREE|g"
    grep -v -e '^[#/]' -e '^$' -e :INTERNAL= "$1/CMakeCache.txt" | sed -e "s|$PWD/$1|TREE|g" -e 's/:[A-Z]*=/=/'
}

# assert_same PLAIN OURS: ours may also have the defaults of ck's that nobody chose.
assert_same() {
    local added='BUILD_TESTING|GPU_TARGETS|AMDGPU_TARGETS|CMAKE_HIP_ARCHITECTURES|CMAKE_CXX_COMPILER'
    [ "$(jq length "$1/compile_commands.json")" -gt 0 ]
    assert_equal "$(diff <(settings_of "$1") <(settings_of "$2") | grep '^[<>]' | grep -vE "^> ($added)=")" ''
}

# on_each_toolchain FUNCTION
on_each_toolchain() {
    local age
    for age in oldest newest; do
        use_toolchain "$age"
        rm -rf plain ours
        "$1"
    done
}

hip_package() {
    cmake -GNinja -B plain "-DCMAKE_CXX_COMPILER=$HIP_CXX" -DCMAKE_BUILD_TYPE=Release -D{AMD,}GPU_TARGETS=gfx90a
    CXX=$HIP_CXX run --separate-stderr -0 ck configure -B ours --gpu gfx90a --json
    assert_jq '[.gpu, .has_gpu_code, .compilers.CXX]' "[\"gfx90a\",true,\"$HIP_CXX\"]"
    assert_same plain ours
}

@test "HIP through its CMake package" {
    printf '#include <hip/hip_runtime.h>\n__global__ void scale() {}\n' >kernel.cpp
    project CXX <<'END'
execute_process(COMMAND cc -print-multiarch OUTPUT_VARIABLE CMAKE_LIBRARY_ARCHITECTURE OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(hip REQUIRED)
add_library(kernel OBJECT kernel.cpp)
target_link_libraries(kernel hip::device)
END
    export CMAKE_POLICY_VERSION_MINIMUM=3.5 # which HIP 5.2 needs under CMake 4
    # Else each of CMake's trials of hipcc asks the GPU driver.
    HCC_AMDGPU_TARGET=gfx908 on_each_toolchain hip_package
}

cuda_language() {
    cmake -GNinja -B plain -DCMAKE_BUILD_TYPE=Release '-DCMAKE_CUDA_ARCHITECTURES=80-real;90'
    run --separate-stderr -0 ck configure -B ours --gpu sm_80-real,sm_90 --json
    assert_jq .gpu '80-real;90'
    assert_same plain ours
}

@test "CUDA as a language" {
    touch kernel.cu
    project CUDA <<<'add_library(kernel OBJECT kernel.cu)'
    need_nvcc
    on_each_toolchain cuda_language
}

users_files() {
    local way
    for way in '--preset dev' "--toolchain $PWD/tools.cmake" '-C site.cmake' ''; do
        rm -rf plain ours
        # shellcheck disable=SC2086
        CMAKE_BUILD_TYPE=RelWithDebInfo CFLAGS=-DFROM_VARIABLE cmake -GNinja -B plain $way
        # shellcheck disable=SC2086
        CMAKE_BUILD_TYPE=RelWithDebInfo CFLAGS=-DFROM_VARIABLE ck configure -B ours $way
        assert_same plain ours
    done
}

@test "a preset, a toolchain file, an initial cache and the environment" {
    project C <<<'add_executable(main main.c)'
    printf '%s\n' 'set(CMAKE_BUILD_TYPE Debug)' 'set(CMAKE_C_FLAGS_INIT -DFROM_TOOLCHAIN)' 'set(GPU_TARGETS gfx908)' >tools.cmake
    printf 'set(%s CACHE STRING "")\n' 'CMAKE_BUILD_TYPE MinSizeRel' 'BUILD_TESTING OFF' 'GPU_TARGETS gfx908' >site.cmake
    cat >CMakePresets.json <<'END'
{"version": 3, "configurePresets": [
  {"name": "base", "hidden": true, "environment": {"CMAKE_BUILD_TYPE": "Debug", "CFLAGS": "-D$env{WORD}"}},
  {"name": "dev", "inherits": "base", "environment": {"WORD": "${presetName}"},
   "cacheVariables": {"BUILD_TESTING": false, "GPU_TARGETS": "gfx908", "CMAKE_HIP_ARCHITECTURES": "gfx90a"}}]}
END
    on_each_toolchain users_files
}

taken_over() {
    local tree
    for tree in plain ours; do
        CFLAGS=-DFROM_VARIABLE cmake -GNinja -B "$tree" -DFAST=ON "-DCMAKE_INSTALL_PREFIX=$PWD/$tree/prefix"
    done
    ck configure -B ours
    assert_equal "$(settings_of ours)" "$(settings_of plain)"
    ck build -B ours --reconfigure
    assert_equal "$(settings_of ours)" "$(settings_of plain)"
}

@test "a plain tree that ck takes over" {
    project C <<'END'
option(FAST "" OFF)
add_executable(main main.c)
target_compile_definitions(main PRIVATE FAST=${FAST})
END
    on_each_toolchain taken_over
}

@test "a preset's folder is CMake's, whichever file its macros are in" {
    use_toolchain newest
    project NONE </dev/null
    mkdir more
    local version dir
    for version in 11 12; do
        for dir in '${fileDir}/out' '${fileDir}/${generator}-${presetName}'; do
            jq -n --argjson version "$version" --arg dir "$dir" '{$version, configurePresets:
                [{name: "base", hidden: true, generator: "Ninja", binaryDir: $dir}]}' >more/base.json
            jq -n --argjson version "$version" '{$version, include: ["more/base.json"], configurePresets:
                [{name: "dev", inherits: "base"}, {name: "ide", binaryDir: "$vendor{x}"}]}' >CMakePresets.json
            dir=$(cmake --preset dev | sed -n 's/^-- Build files.*: //p')
            run -0 ck configure --list-presets --json
            assert_jq '.presets | map(.build_dir) | join(" ")' "$dir"
            run -0 ck build --preset dev --dry-run
            assert_contains "-C $dir "
        done
    done
}
