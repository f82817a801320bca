#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; CMake's ${...}; one test each
load ../../support/common
load ../../support/projects

setup() {
    new_project project </dev/null
}

@test "with no GPU it warns plainly, uses gfx950 and never says detected" {
    run --separate-stderr ck configure
    assert_success
    assert_contains 'no AMD GPU was found' "$stderr"
    assert_contains '--gpu' "$stderr"
    assert_lacks etected "$stderr$output"
    assert_cached GPU_TARGETS gfx950
    assert_cached CMAKE_BUILD_TYPE Release
    assert_cached BUILD_TESTING ON
    assert_cached CMAKE_GENERATOR Ninja
}

@test "a guess gives way to a GPU that turns up, but a choice does not" {
    ck configure
    add_amd_gpu 90402
    ck configure
    assert_cached GPU_TARGETS gfx942
    ck configure --gpu gfx950
    ck configure
    assert_cached GPU_TARGETS gfx950
}

@test "several architectures give a list, without the integrated GPU" {
    add_amd_gpu 90012 32
    add_amd_gpu 90010 400
    add_amd_gpu 90402 1216
    add_amd_gpu 90402 1216
    run ck configure
    assert_success
    assert_contains gfx90c
    assert_cached GPU_TARGETS 'gfx942;gfx90a'
    ROCR_VISIBLE_DEVICES=1 ck configure --clean
    assert_cached GPU_TARGETS gfx90a
}

@test "the target comes from --gpu, CK_GPU_TARGET, GPU_TARGET, then the machine" {
    add_amd_gpu 90402
    run ck configure --dry-run
    assert_contains -DGPU_TARGETS=gfx942
    export GPU_TARGET=gfx908
    run ck configure --dry-run
    assert_contains -DGPU_TARGETS=gfx908
    export CK_GPU_TARGET=gfx1100
    run ck configure --dry-run
    assert_contains -DGPU_TARGETS=gfx1100
    run ck configure --dry-run --gpu=gfx90a:xnack+
    assert_contains -DGPU_TARGETS=gfx90a:xnack+
    [ ! -e build ]
}

@test "lists take commas or semicolons, and no shell sees them" {
    ck-configure --gpu gfx90a,gfx942 --dtypes fp16,fp32 -D 'NOTE=a b; touch x'
    assert_cached GPU_TARGETS 'gfx90a;gfx942'
    assert_cached DTYPES 'fp16;fp32'
    assert_cached NOTE 'a b; touch x'
    CK_GPU_TARGET='gfx908;gfx11-generic' ck configure --dtypes 'int8;bf16'
    assert_cached GPU_TARGETS 'gfx908;gfx11-generic'
    assert_cached DTYPES 'int8;bf16'
    [ ! -e x ]
}

@test "cached values are kept, and a variable changes them" {
    ck configure --gpu gfx942 --build-type Debug --dtypes fp16 -DBUILD_TESTING=OFF
    add_amd_gpu 90010
    ck configure -DFOO=1
    assert_cached GPU_TARGETS gfx942
    assert_cached CMAKE_BUILD_TYPE Debug
    assert_cached DTYPES fp16
    assert_cached BUILD_TESTING OFF
    assert_cached FOO 1
    CK_GPU_TARGET=gfx1100 ck configure
    assert_cached GPU_TARGETS gfx1100
}

@test "a settings file gives defaults for a new tree, and overrides neither cache nor preset" {
    printf '[build]\ngpu = gfx908\ntype = Debug\n' >.ck.ini
    ck configure
    assert_cached GPU_TARGETS gfx908
    assert_cached CMAKE_BUILD_TYPE Debug
    ck configure --gpu gfx90a
    ck configure
    assert_cached GPU_TARGETS gfx90a
    write_presets
    ck configure --preset own
    assert_cached GPU_TARGETS gfx942 build/own
}

@test "-D comes last and wins, and the other names of the target follow it" {
    ck configure --build-type Debug -DCMAKE_BUILD_TYPE=MinSizeRel -D GPU_TARGETS=gfx908
    assert_cached CMAKE_BUILD_TYPE MinSizeRel
    assert_cached AMDGPU_TARGETS gfx908
    ck configure -DGPU_TARGETS=gfx908 -DAMDGPU_TARGETS=gfx90a
    ck configure
    assert_cached AMDGPU_TARGETS gfx90a
    run ck configure --clean --dry-run -DGPU_ARCHS=gfx90a
    assert_success
    assert_lacks GPU_TARGETS
}

@test "--reconfigure keeps the options and --clean forgets them" {
    ck configure --gpu gfx942 --build-type Debug -DFOO=1
    ck configure -DBAR:BOOL=ON -DFOO=2
    touch build/CMakeFiles/stale
    ck configure --reconfigure
    [ ! -e build/CMakeFiles/stale ]
    assert_cached GPU_TARGETS gfx942
    assert_cached CMAKE_BUILD_TYPE Debug
    assert_cached FOO 2
    assert_cached BAR ON
    ck configure --clean
    assert_cached GPU_TARGETS gfx950
    assert_cached FOO ''
}

@test "options win over a preset, also after a reconfigure" {
    write_presets
    ck configure --preset dev
    assert_cached GPU_TARGETS 'gfx908;gfx90a'
    assert_cached CMAKE_BUILD_TYPE RelWithDebInfo
    ck configure --preset dev --gpu gfx1100 --build-type Debug --dtypes fp16
    ck configure -DFOO=1
    ck configure --reconfigure
    assert_cached GPU_TARGETS gfx1100
    assert_cached CMAKE_BUILD_TYPE Debug
    assert_cached DTYPES fp16
    assert_cached BUILD_DEV TRUE
    CK_GPU_TARGET=gfx1030 ck configure --preset dev
    assert_cached GPU_TARGETS gfx1030
}

@test "a preset gets its own folder, where build then goes on" {
    write_presets
    echo 'add_custom_target(mark ALL touch marked)' >>CMakeLists.txt
    ck configure --preset own
    assert_cached GPU_TARGETS gfx942 build/own
    ck build
    [ -e build/own/marked ]
    [ ! -e build/CMakeCache.txt ]
    ck build --preset other
    [ -e build/other/marked ]
    ck configure --preset own --build-dir elsewhere
    assert_cached GPU_TARGETS gfx942 elsewhere
    ck configure
    ck build
    [ -e build/marked ]
}

# Presets a and b share ROOT/build; c and d have folders of their own.
write_rival_presets() {
    echo 'add_custom_target(mark ALL sh -c "echo ${WHO} >marked" VERBATIM)' >>CMakeLists.txt
    cat >CMakePresets.json <<'END'
{"version": 3, "configurePresets": [
  {"name": "a", "cacheVariables":
    {"WHO": "a", "ONLY_A": "1", "GPU_TARGETS": "gfx908", "CMAKE_BUILD_TYPE": "Debug"}},
  {"name": "b", "cacheVariables": {"WHO": "b"}},
  {"name": "c", "binaryDir": "out/${presetName}", "cacheVariables": {"WHO": "${presetName}"}},
  {"name": "d", "inherits": "c"}]}
END
}

set_preset() {
    printf '[build]\npreset = %s\n' "$1" >.ck.ini
}

@test "CK_PRESET switches a tree: the old preset's values go, and the user's stay" {
    write_rival_presets
    add_amd_gpu 90402
    ck configure --preset a --dtypes fp16 -DFOO=1
    export CK_PRESET=b
    run ck test --list
    assert_contains "configured with the preset a, not b"
    ck build
    assert_equal "$(<build/marked)" b
    assert_cached ONLY_A ''
    assert_cached AMDGPU_TARGETS gfx942
    assert_cached CMAKE_BUILD_TYPE Release
    assert_cached DTYPES fp16
    assert_cached FOO 1
    run -0 ck build
    assert_lacks 'cmake -S'
    ck build --preset a
    assert_equal "$(<build/marked)" a
}

@test "a switch that CMake refuses is never taken for done" {
    write_rival_presets
    printf '%s\n' 'if(WHO STREQUAL b)' 'message(FATAL_ERROR refused)' 'endif()' >>CMakeLists.txt
    ck build --preset a
    for _ in 1 2; do
        CK_PRESET=b run ck build
        assert_status 1
        assert_contains refused
    done
    CK_PRESET=a ck build
    assert_cached WHO a
}

@test "the old preset's values go even when it has been edited or removed since" {
    write_rival_presets
    add_amd_gpu 90402
    ck configure --preset a
    sed -i 's/"name": "a"/"name": "renamed"/' CMakePresets.json
    ck build --preset b
    assert_cached GPU_TARGETS gfx942
    assert_cached CMAKE_BUILD_TYPE Release
}

@test "the user's options outlive a CMake that is ended before it writes its new cache" {
    write_rival_presets
    program ./die <<<'[ ! -e doomed ] || kill -KILL $PPID'
    echo 'execute_process(COMMAND ./die WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})' >>CMakeLists.txt
    sed -i 's|"binaryDir": "out/${presetName}", ||' CMakePresets.json
    ck configure --preset b --gpu gfx90a --dtypes fp16 --build-type Debug
    for words in '--preset c' --reconfigure; do
        touch doomed
        # shellcheck disable=SC2086
        run -137 ck build $words
        [ ! -e build/CMakeCache.txt ]
        rm doomed
        ck build
        assert_cached WHO c
        assert_cached GPU_TARGETS gfx90a
        assert_cached DTYPES fp16
        assert_cached CMAKE_BUILD_TYPE Debug
    done
}

@test "a tree follows the preset setting, unless a flag or variable chose its preset" {
    write_rival_presets
    for pair in a:build b:build c:out/c d:out/d; do
        set_preset "${pair%:*}"
        ck build
        assert_equal "$(<"${pair#*:}/marked")" "${pair%:*}"
        ck configure
    done
    assert_cached WHO c out/c
    ck configure --preset a
    for preset in b c; do
        set_preset "$preset"
        rm build/marked
        ck build
        assert_equal "$(<build/marked)" a
    done
}

@test "native stands for this machine's GPUs, in the option, the variable and the setting" {
    ck configure --gpu gfx908
    run ck configure --clean --gpu native
    assert_status 1
    assert_contains "'native' means this machine's GPUs, and no"
    assert_cached GPU_TARGETS gfx908
    add_amd_gpu 90402
    ck configure --gpu native
    assert_cached GPU_TARGETS gfx942
    ck configure --gpu gfx90a,Native
    assert_cached GPU_TARGETS 'gfx90a;gfx942'
    CK_GPU_TARGET=native ck configure
    assert_cached GPU_TARGETS gfx942
    printf '[build]\ngpu = native\n' >.ck.ini
    ck build --build-dir other
    assert_cached GPU_TARGETS gfx942 other
}

@test "--list-presets shows the usable ones, the user's and included ones too" {
    run ck configure --list-presets
    assert_status 1
    assert_contains 'has no CMakePresets.json'
    write_presets
    mkdir more
    echo '{"version": 4, "configurePresets": [{"name": "included"}]}' >more/p.json
    printf '\xef\xbb\xbf{"version": 4, "include": ["more/p.json"],\r\n%s\r\n' \
        '"configurePresets": [{"name": "mine", "inherits": "own"}]}' >CMakeUserPresets.json
    run -0 ck configure --list-presets
    assert_equal "${lines[*]:1}" '  dev   own   other   mine   included'
    assert_equal "$(printf '%s\n' "${lines[@]:1}" | sort)" "$(cmake --list-presets | tr -d '"' | grep '^  ' | sort)"
    run ck configure --list-presets --json
    assert_jq '.presets[3].build_dir' "$PWD/build/mine"
    [ ! -e build ]
}

@test "a bad argument stops --clean before anything is removed" {
    write_presets
    ck configure --gpu gfx90a
    for bad in '--preset=dve' '--preset=use-gfx942' '--gpu=MI300' '--gpu=gfx90a,sm_90' '--gpu=,' \
        '--dtypes=fp61' '-DFOO' '--gpu' '--wat' 'word' '-DCMAKE_CXX_COMPILER=/no/such'; do
        run ck configure --clean "$bad"
        assert_status 1
        [ -e build/build.ninja ] || fail "$bad removed the tree"
    done
    run ck configure --clean --preset dve
    assert_contains "Did you mean 'dev'"
    run ck configure --gpu
    assert_contains '--gpu needs a value'
    sed -i 's/"version": 3/"version": 3, "unheard-of": 1/' CMakePresets.json
    run ck configure --clean --preset dev
    assert_failure
    [ -e build/build.ninja ]
}

@test "--build-dir and CK_BUILD_DIR start at the working directory" {
    mkdir sub && cd sub
    ck configure --build-dir out
    ck build --build-dir out
    CK_BUILD_DIR=again ck configure
    [ -e out/build.ninja ]
    [ -e again/build.ninja ]
    assert_equal "$(ls ..)" $'CMakeLists.txt\nsub'
}

@test "CMake's failure keeps its status and its whole output, and stops a build" {
    printf 'message(FATAL_ERROR "first\n%s")\n' "$(seq 100)" >>CMakeLists.txt
    for command in configure build; do
        run ck "$command"
        assert_status 1
        assert_contains first
        assert_lacks 'ninja:'
    done
}

@test "the compiler comes from ROCM_PATH, then PATH, unless somebody names one" {
    program "$SCRATCH/rocm/llvm/bin/clang++" </dev/null
    program "$CK_SYSROOT/bin/hipcc" </dev/null
    export ROCM_PATH=$SCRATCH/rocm
    run ck configure --dry-run
    assert_contains "-DCMAKE_CXX_COMPILER=$SCRATCH/rocm/llvm/bin/clang++"
    CXX=c++ run -0 ck configure --dry-run
    assert_lacks CMAKE_CXX_COMPILER
    run -0 ck configure --dry-run -DCMAKE_CXX_COMPILER=c++
    assert_lacks clang++
    echo '{"version": 3, "configurePresets": [{"name": "p", "environment": {"CXX": "c++"}},
        {"name": "t", "toolchainFile": "t.cmake"}]}' >CMakePresets.json
    for preset in p t; do
        run ck configure --dry-run --preset "$preset"
        assert_success
        assert_lacks clang++
    done
    need_no_rocm
    ROCM_PATH=/nowhere run ck configure --dry-run --gpu gfx90a
    assert_contains "-DCMAKE_CXX_COMPILER=$CK_SYSROOT/bin/hipcc"
    assert_contains -DAMDGPU_TARGETS=gfx90a
}

@test "a project in CMake's HIP language gets its compiler and architectures" {
    new_project ../hip 'CXX HIP' </dev/null
    program "$SCRATCH/rocm/lib/llvm/bin/clang++" </dev/null
    ROCM_PATH=$SCRATCH/rocm run ck configure --dry-run --gpu gfx942
    assert_contains "HIPCXX=$SCRATCH/rocm/lib/llvm/bin/clang++"
    assert_contains -DCMAKE_HIP_ARCHITECTURES=gfx942
    assert_contains "CMAKE_PREFIX_PATH=$SCRATCH/rocm "
}

@test "with no GPU compiler, a HIP project gets a clear error" {
    need_no_rocm
    new_project ../hip 'CXX HIP' </dev/null
    run ck configure
    assert_status 1
    assert_contains 'No GPU compiler was found'
    assert_contains 'ck docker build'
    CK_INSIDE_CONTAINER=box run ck configure
    assert_contains 'ck start --recreate --image'
    new_project ../package <<<'find_package(hip_or_nothing REQUIRED)'
    run ck configure
    assert_status 1
    assert_contains 'No GPU compiler was found'
    program "$SCRATCH/rocm/llvm/bin/clang++" <<<'exec c++ "$@"'
    mkdir -p "$SCRATCH/rocm/lib/cmake/hip_or_nothing"
    touch "$SCRATCH/rocm/lib/cmake/hip_or_nothing/hip_or_nothing-config.cmake"
    ROCM_PATH=$SCRATCH/rocm ck configure
    assert_cached CMAKE_CXX_COMPILER "$SCRATCH/rocm/llvm/bin/clang++"
}

@test "a host project that fails with ROCm's compiler is told how to get the host's" {
    need_no_rocm
    program "$SCRATCH/rocm/llvm/bin/clang++" <<<'exec c++ "$@"'
    new_project ../host <<<'if(CMAKE_CXX_COMPILER MATCHES rocm/llvm)
        message(FATAL_ERROR "no OpenMP")
    endif()'
    export ROCM_PATH=$SCRATCH/rocm
    run ck configure
    assert_status 1
    assert_contains "ck chose $ROCM_PATH/llvm/bin/clang++ to compile C++"
    assert_contains 'add -DCMAKE_CXX_COMPILER=c++'
    ck configure -DCMAKE_CXX_COMPILER=c++
}

@test "a ROCm that pip installed is found through rocm-sdk" {
    need_no_rocm
    local sdk=$SCRATCH/site-packages/sdk
    program "$sdk/lib/llvm/bin/clang++" </dev/null
    program "$CK_SYSROOT/bin/rocm-sdk" <<<"[ \"\$*\" = 'path --root' ] && echo $sdk"
    run -0 ck configure --dry-run --gpu gfx942
    for part in CMAKE_CXX_COMPILER="$sdk/lib/llvm/bin/clang++" {ROCM,CMAKE_PREFIX}_PATH="$sdk "; do
        assert_contains "$part"
    done
}

@test "with no GPU compiler plain C++ configures, and a change of compiler loses no option" {
    need_no_rocm
    new_project ../plain CXX <<<'# This is not for HIP.'
    ck configure --gpu gfx942 -DFOO=1
    program "$SCRATCH/other++" <<<'exec c++ "$@"'
    ck configure -DCMAKE_CXX_COMPILER="$SCRATCH/other++"
    assert_cached CMAKE_CXX_COMPILER "$SCRATCH/other++"
    assert_cached GPU_TARGETS gfx942
    assert_cached FOO 1
}

@test "on an NVIDIA machine a CUDA project gets its architecture, and nothing of ROCm's" {
    new_project ../cuda 'CXX CUDA' </dev/null
    add_nvidia_gpu 9.0
    program "$CK_SYSROOT/bin/hipcc" </dev/null
    program "$CK_SYSROOT/bin/nvcc" </dev/null
    run ck configure --dry-run
    assert_success
    assert_contains -DCMAKE_CUDA_ARCHITECTURES=90
    for word in gfx hipcc GPU_TARGETS warn]; do
        assert_lacks "$word"
    done
    run ck configure --dry-run --gpu sm_80,90a
    assert_contains "CMAKE_CUDA_ARCHITECTURES=80;90a"
}

@test "--cache chains a compiler cache, and a reconfigure keeps it" {
    program "$CK_SYSROOT/bin/sccache" <<<'exec "$@"'
    cp "$CK_SYSROOT"/bin/{s,}ccache
    ck configure --cache
    ck configure --reconfigure
    assert_cached CMAKE_HIP_COMPILER_LAUNCHER "$CK_SYSROOT/bin/ccache"
}

@test "--json leaves stdout to the result, and git does not see the tree" {
    git init -q .
    run --separate-stderr ck configure --json --gpu gfx90a
    assert_jq '[.gpu, .build_type, .build_dir]' "[\"gfx90a\",\"Release\",\"$PWD/build\"]"
    assert_lacks build "$(git status --short)"
}

@test "a newer ck's record is refused, not overwritten" {
    ck configure
    echo '{"format": 99}' >build/.ck/configure.json
    run ck configure
    assert_status 1
    assert_contains configure.json
    assert_equal "$(<build/.ck/configure.json)" '{"format": 99}'
}

@test "git does not see a tree that kept profiles through --reconfigure" {
    git init -q
    ck configure
    mkdir build/workloads
    ck configure --reconfigure
    git check-ignore -q build/CMakeCache.txt
}

@test "another vendor's GPU needs --clean" {
    ck configure --gpu gfx90a
    run ck configure --gpu sm_90
    assert_status 1
    assert_contains --clean
    ck configure --clean --gpu sm_90
    assert_cached GPU_TARGETS ''
    assert_cached CMAKE_CUDA_ARCHITECTURES 90
}
