#!/usr/bin/env bats
# The GPUs and the build type that were asked for are in the generated commands, or ck fails.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; CMake's ${...}; one test each
load ../../support/common
load ../../support/projects
load ../../support/toolchains

# kernel_project FLAGS: nothing is compiled, so the C compiler serves. Stdin comes before the target.
kernel_project() {
    new_project project C
    touch kernel.c
    printf 'add_library(kernel OBJECT kernel.c)\ntarget_compile_options(kernel PRIVATE %s)\n' "$1" >>CMakeLists.txt
}

# follow_hint LEAD: run the command that the last output gives after these words.
follow_hint() {
    local command
    command=$(sed -n "s/^ *$1: //p" <<<"$output")
    [[ $command ]] || fail_showing_output "no hint '$1'" || return
    run -0 eval "$command"
}

@test "a project's own list of GPUs fails --gpu, and every build, until the hint is followed" {
    kernel_project '--offload-arch=${OWN_ARCH}' <<'END'
set(OWN gfx908 CACHE STRING "")
set(OWN_ARCH ${OWN} CACHE STRING "Derived, and then cached")
END
    run -1 ck configure --gpu gfx90a -B 'my tree'
    assert_contains 'gfx90a was asked for, but the project compiles for gfx908'
    run -1 ck build -B 'my tree' -n
    assert_contains 'compiles for gfx908'
    follow_hint 'The project has a variable of its own'
    assert_contains 'Configured my tree: Release, for gfx90a'
    assert_cached OWN_ARCH gfx90a 'my tree'
    ck build -B 'my tree' -n
}

@test "a preset's tree that failed --gpu is still the one that a build goes on in" {
    kernel_project --offload-arch=gfx908 </dev/null
    write_presets
    run -1 ck configure --preset own --gpu gfx90a
    follow_hint 'To take the tree as it is'
    run -0 ck build --dry-run
    assert_matches "^ninja -C $PWD/build/own "
}

@test "the hint writes an NVIDIA GPU as the project's variable does" {
    kernel_project -arch=sm_80 </dev/null
    for pair in '80;86=90' sm_80=sm_90 8.0=9.0; do
        run -1 ck configure --fresh --gpu sm_90 "-DOWN_ARCHS=${pair%=*}"
        assert_contains "ck configure --gpu sm_90 -DOWN_ARCHS=${pair#*=}"
    done
    run -1 ck configure --fresh --gpu sm_90 -DOWN_ARCH_AMPERE80=ON
    assert_contains 'takes its GPUs from OWN_ARCH_AMPERE80'
}

@test "further GPUs fail an option or a variable but not a setting, and the report has them all" {
    kernel_project '-gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75' </dev/null
    CK_GPU_TARGET=sm_90 run -1 ck configure
    assert_contains 'compiles for sm_75, sm_90'
    follow_hint 'To take the tree as it is'
    printf '[build]\ngpu = sm_90\n' >.ck.ini
    run --separate-stderr -0 ck configure --fresh --json
    assert_jq '[.gpu, .has_gpu_code, (.compilers.C | endswith("/cc"))]' '["75;90-real",true,true]'
    sed -i s/sm_90/sm_80/ .ck.ini
    run -1 ck configure --fresh
    assert_contains 'sm_80 was asked for'
}

@test "GPU code that names no GPU fails --gpu, but plain C++ under hipcc does not" {
    new_project project CXX <<<'add_library(kernel OBJECT "the kernel.cpp")'
    program "$CK_SYSROOT/bin/hipcc" <<<'exec c++ "$@"'
    export CXX=hipcc
    echo 'int plain;' >'the kernel.cpp'
    run -0 ck configure --gpu gfx90a
    assert_contains 'no command compiles for a GPU'
    echo '__global__ void scale() {}' >'the kernel.cpp'
    run -1 ck configure --gpu gfx90a
    assert_contains "compiles for the compiler's default GPU"
    follow_hint 'Tell the compiler itself'
    assert_contains 'for gfx90a'
}

@test "a variant that was asked for must be in the commands" {
    kernel_project '${OWN_FLAG}${OWN_ARCHS}' </dev/null
    run -1 ck configure --gpu sm_90a -DOWN_FLAG=-arch=sm_ -DOWN_ARCHS=90
    assert_contains 'sm_90a was asked for, but the project compiles for sm_90'
    follow_hint 'The project has a variable of its own'
    ck configure --gpu sm_90
    run -1 ck configure --fresh --gpu gfx90a:xnack+ -DOWN_FLAG=--offload-arch= -DOWN_ARCHS=gfx90a:xnack-
    follow_hint 'The project has a variable of its own'
}

@test "GPUs are found in response files" {
    kernel_project '@${CMAKE_SOURCE_DIR}/outer.rsp' </dev/null
    printf -- '@%s/outer.rsp\r\n--options-file %s/inner.rsp\r\n' "$PWD" "$PWD" >outer.rsp
    echo -arch=sm_80 >inner.rsp
    run -1 ck configure --gpu sm_90
    assert_contains 'compiles for sm_80'
    run -0 ck configure --gpu sm_80 -DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON
    assert_matches 'C compiler: /[^ ]*/cc'
}

# bats test_tags=slow,once
@test "GPUs are found in the scripts of FindCUDA and FindHIP" {
    need_nvcc
    need hipcc
    local nvcc
    nvcc=$(command -v nvcc)
    new_project project CXX <<'END'
if(MODULE STREQUAL CUDA)
  find_package(CUDA REQUIRED)
  cuda_add_library(kernel kernel.cu)
else()
  list(APPEND CMAKE_MODULE_PATH /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/cmake/hip)
  find_package(HIP MODULE REQUIRED)
  set_source_files_properties(kernel.cu PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
  hip_add_library(kernel kernel.cu)
endif()
END
    touch kernel.cu
    export CUDA_PATH=${nvcc%/bin/*} HIP_PATH=/usr
    for pair in CUDA=sm_90 HIP=gfx90a; do
        CXX=c++ run -1 ck configure -B "${pair%=*}" "-DMODULE=${pair%=*}" --gpu "${pair#*=}"
        assert_contains "compiles for the compiler's default GPU"
        follow_hint 'Tell the compiler itself'
        assert_contains "Release, for ${pair#*=}"
    done
}

@test "a build goes on once the project itself has been put right" {
    kernel_project --offload-arch=gfx908 </dev/null
    CK_GPU_TARGET=gfx90a run -1 ck build -n
    assert_contains 'No variable in the cache'
    sed -i 's/gfx908/${GPU_TARGETS}/' CMakeLists.txt
    touch -d '1 hour ago' build/build.ninja
    ck build -n
}

@test "the warning about this machine's GPU goes by the commands, not by the cache" {
    kernel_project --offload-arch=gfx908 </dev/null
    add_amd_gpu 90402
    run -0 ck build -n
    assert_cached GPU_TARGETS gfx942
    assert_contains 'configured for gfx908, but this machine has gfx942'
    run ck doctor
    assert_contains 'built for gfx908'
}

@test "a family or an unknown GPU is refused with the right names, unless the compiler knows it" {
    new_project project </dev/null
    need_no_rocm
    local pair
    for pair in 'gfx94X=gfx942, gfx940, gfx941' 'gfx110X-dgpu=gfx1100, gfx1101' gfx12=gfx1201 \
        "gfx492=Did you mean 'gfx942'" gfx90a:xnak+=xnack+ "sm_91=Did you mean" "sm_80a='sm_80'"; do
        run -1 ck configure --gpu "${pair%=*}"
        assert_contains "${pair#*=}"
    done
    [ ! -e build ]
    ck configure --dry-run -DGPU_TARGETS=gfx1399
    program "$CK_SYSROOT/bin/amdclang++" <<<'[ "$1" = --offload-arch=gfx1399 ]'
    ck configure --dry-run --gpu gfx1399
    run -1 ck configure --dry-run --gpu gfx1398
}

@test "a guessed GPU gives way at the next build, and nothing is tested for it meanwhile" {
    new_project project <<'END'
enable_testing()
set(OWN_COPY ${GPU_TARGETS} CACHE STRING "")
add_test(NAME check COMMAND touch ran-for-${OWN_COPY})
END
    ck build
    run -0 ck build
    assert_lacks 'cmake -S'
    add_amd_gpu 90010
    run -1 ck test --all --no-build
    assert_contains 'this machine has gfx90a'
    ck test --all
    assert_equal "$(cd build && echo ran-for-*)" ran-for-gfx90a
    run -0 ck build
    assert_lacks 'cmake -S'
}

@test "a build type that has no flags is refused, from an option or a setting" {
    kernel_project -Wall </dev/null
    printf '[build]\ntype = Relaese\n' >.ck.ini
    run -1 ck build
    assert_contains "Did you mean 'Release'"
    [ ! -e build ]
    rm .ck.ini
    run -1 ck configure --build-type Fastest
    assert_contains "no flags for the build type 'Fastest'"
    run -1 ck build
    ck configure --build-type Fastest -DCMAKE_C_FLAGS_FASTEST=-ffast-math
    ck configure -DCMAKE_BUILD_TYPE=Other
}

@test "a build type is never ignored: not by a tree that has another, nor by the project" {
    kernel_project -Wall </dev/null
    ck configure
    CK_BUILD_TYPE=Debug run -1 ck test --all --no-build
    assert_contains 'Debug was asked for, but this tree has Release'
    CK_BUILD_TYPE=Debug ck build
    assert_cached CMAKE_BUILD_TYPE Debug
    ck build --config MinSizeRel
    assert_cached CMAKE_BUILD_TYPE MinSizeRel
    echo 'set(CMAKE_BUILD_TYPE Release)' >>CMakeLists.txt
    run -1 ck configure --build-type Debug
    assert_contains 'the project sets Release itself'
    run --separate-stderr -0 ck configure --json
    assert_jq .build_type Release
}

@test "what CMake enables decides between HIP and CUDA, and a guess gives way there too" {
    need_nvcc
    CUDACXX=$(command -v nvcc)
    export CUDACXX
    new_project project <<'END'
set(CMAKE_HIP_ARCHITECTURES gfx900 CACHE STRING "Only for HIP")
set(CMAKE_CUDA_ABI_COMPILED ON)
set(CMAKE_CUDA_COMPILER_WORKS ON)
string(TOUPPER cuda language)
enable_language(${language})
add_library(kernel OBJECT kernel.cu)
END
    touch kernel.cu
    program "$CK_SYSROOT/bin/hipcc" </dev/null
    add_amd_gpu 90402
    run -0 ck configure
    assert_contains 'The project uses CUDA'
    assert_cached CMAKE_CXX_COMPILER ''
    assert_cached GPU_TARGETS ''
    run -1 ck configure --gpu native
    assert_contains 'no NVIDIA GPU'
    add_nvidia_gpu 9.0
    run -0 ck build -n
    assert_contains 'Release, for sm_90'
    assert_lacks warn]
    run -0 ck configure --reconfigure --dry-run
    assert_matches 'CMAKE_CUDA_ARCHITECTURES[:A-Z]*=90'
}

@test "an option of the user's that turns CUDA on keeps ROCm's compiler away from the start" {
    new_project project </dev/null
    program "$CK_SYSROOT/bin/hipcc" </dev/null
    for define in Lib_ENABLE_CUDA=ON MODEL=cuda; do
        run -0 ck configure --dry-run "-D$define"
        assert_lacks hipcc
    done
    need_no_rocm
    run -0 ck configure --dry-run -DLib_ENABLE_CUDA=OFF
    assert_contains hipcc
}
