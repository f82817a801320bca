#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets stderr; exports last for one test
load ../../support/common
load ../../support/clock
load ../../support/projects

setup() {
    new_project 'my project' <<'END'
foreach(name gemm_fp16 gemm_fp32 softmax)
  add_custom_command(OUTPUT ${name}.out COMMAND touch ${name}.out COMMAND echo ${name} >>made)
  add_custom_target(${name} ALL DEPENDS ${name}.out)
endforeach()
add_custom_target(broken COMMAND sh -c "echo it broke; exit 3" VERBATIM)
add_custom_target(slow COMMAND sh -c "touch started; until test -e go; do sleep 0.05; done" VERBATIM)
END
}

@test "the record of a tree's origin names the image, and one from before that still opens" {
    mkdir plain && cd plain
    printf 'cmake_minimum_required(VERSION 3.21)\nproject(plain NONE)\n' >CMakeLists.txt
    export CK_INSIDE_CONTAINER=box
    ck configure -S .
    assert_equal "$(jq -c . build/.ck/origin.json)" '{"format":1,"container":"box"}'
    CK_INSIDE_IMAGE=one CK_INSIDE_IMAGE_ID=1 run -0 ck build -S .
    assert_lacks 'was configured'
    CK_INSIDE_IMAGE=one CK_INSIDE_IMAGE_ID=1 ck configure -S .
    assert_equal "$(jq -c . build/.ck/origin.json)" '{"format":1,"container":"box","image":"one","image_id":"1"}'
}

@test "ck build configures on demand and builds only the named targets" {
    CK_GPU_TARGET='gfx90a;gfx942' ck-build -j2 gemm_fp16
    assert_cached GPU_TARGETS 'gfx90a;gfx942'
    assert_equal "$(<build/made)" gemm_fp16
    run ck build --configure -j 1 -v
    assert_success
    assert_contains 'touch softmax.out'
    assert_lacks 'cmake -S'
}

@test "a failure has ninja's status, and ninja's own options are passed on" {
    run ck build -k 0 broken softmax
    assert_failure
    assert_contains 'it broke'
    [ -e build/softmax.out ]
    ck build -n gemm_fp16
    [ ! -e build/gemm_fp16.out ]
    run ck build --reconfigur
    assert_status 1
    assert_contains "Did you mean '--reconfigure'"
    run -1 ck build --memroy=4G
    assert_contains "Did you mean '--memory'"
}

@test "an unknown target gets near misses, and nothing is removed for it" {
    run ck build gemm_fp61
    assert_status 1
    assert_matches "Did you mean.*gemm_fp16"
    ck build softmax
    for remover in --clean --reconfigure; do
        run ck build "$remover" softmx
        assert_status 1
        assert_matches "Did you mean.*softmax"
        run ck build "$remover" -n gemm_fp16
        assert_status 1
        run ck build "$remover" -nv gemm_fp16
        assert_status 1
        [ -e build/softmax.out ]
    done
}

@test "--clean and --reconfigure accept a target that is new" {
    ck configure
    next_tick
    echo 'add_custom_target(added)' >>CMakeLists.txt
    ck build --clean added
    printf '%s\n' 'if(GPU_TARGETS STREQUAL gfx942)' 'add_custom_target(xdl)' 'endif()' >>CMakeLists.txt
    CK_GPU_TARGET=gfx942 ck build --reconfigure xdl
}

@test "--clean works with a relative --build-dir" {
    ck build --build-dir build
    ck build --build-dir build --clean softmax
    [ -e build/softmax.out ]
    [ ! -e build/gemm_fp16.out ]
    assert_equal "$(grep -c softmax build/made)" 2
}

@test "--reconfigure starts afresh for the same GPU, once the options are known to be good" {
    ck configure --gpu gfx90a -DFOO=1
    touch build/CMakeFiles/stale
    for bad in -jmany --memory=lots --list; do
        run ck build --reconfigure "$bad"
        assert_status 1
        [ -e build/CMakeFiles/stale ]
    done
    ck build --reconfigure softmax
    [ ! -e build/CMakeFiles/stale ]
    [ -e build/softmax.out ]
    assert_cached GPU_TARGETS gfx90a
    assert_cached FOO 1
}

@test "--list shows all of 3,000 targets, or those that match, without ninja" {
    run ck build --list
    assert_status 1
    assert_contains 'ck configure'
    cat >>CMakeLists.txt <<'END'
foreach(i RANGE 1 3000)
  add_custom_target(many_${i})
endforeach()
END
    ck configure
    program "$CK_SYSROOT/bin/ninja" <<<'exit 9'
    run --separate-stderr ck build --list
    assert_success
    assert_equal "$(grep -c ^many_ <<<"$output")" 3000
    run -0 ck build --list fp
    assert_equal "$output" $'gemm_fp16\ngemm_fp32'
    run ck build --json --list 'many_*999'
    assert_jq .targets '["many_1999","many_2999","many_999"]'
}

@test "a second build waits, says why, and then goes on" {
    ck configure
    ck build slow >first.log 2>&1 3>&- &
    local first=$!
    at_exit touch "$PWD/build/go"
    wait_until test -e build/started
    ck build softmax >second.log 2>&1 3>&- &
    local second=$!
    wait_until grep -q 'Waiting for another ck' second.log
    [ ! -e build/softmax.out ]
    touch build/go
    wait "$first"
    wait "$second"
    [ -e build/softmax.out ]
}

@test "a tree for another GPU gets a warning with the fix, and stays as it is" {
    ck configure --gpu gfx90a
    add_amd_gpu 90402
    for command in 'build' 'test --all'; do
        # shellcheck disable=SC2086
        run --separate-stderr ck $command
        assert_contains 'configured for gfx90a, but this machine has gfx942' "$stderr"
        assert_contains 'ck configure --gpu gfx942' "$stderr"
    done
    assert_cached GPU_TARGETS gfx90a
    ck configure --gpu gfx90a,gfx942:xnack-
    run -0 ck build
    assert_lacks warn
    CK_GPU_TARGET=gfx908 run -1 ck build
    assert_contains 'CK_GPU_TARGET is gfx908, but this tree stays'
    CK_GPU_TARGET=gfx908 ck configure --gpu gfx942
    CK_GPU_TARGET=gfx908 ck build
}

@test "a tree for another NVIDIA GPU gets a warning, and the GPU is asked about once" {
    ck configure --gpu sm_90
    add_nvidia_gpu 8.6
    for _ in 1 2; do
        run ck build
        assert_contains 'ck configure --gpu sm_86'
    done
    assert_equal "$(wc -l <"$CK_SYSROOT/asked")" 1
}

@test "logs --follow loses nothing that is added while it prints the end" {
    mkdir -p build/.ck
    seq 100000 >build/.ck/build.log
    mkfifo pipe
    in_background sh -c 'exec ck logs --follow --tail all >pipe'
    local shown
    exec {shown}<pipe
    read -r -u "$shown"
    echo added >>build/.ck/build.log
    timeout 60 grep -qx added <&"$shown"
}

@test "a Makefile build is explained, never removed" {
    need make
    cmake -S . -B build -G 'Unix Makefiles'
    for command in build configure 'test --all'; do
        # shellcheck disable=SC2086
        run ck $command
        assert_status 1
        assert_contains 'Unix Makefiles'
        assert_contains --reconfigure
        [ -e build/Makefile ]
    done
    ck build --reconfigure
    [ -e build/softmax.out ]
}

@test "a tree that was configured at another path is explained" {
    ck build
    cp -a "$PWD" ../copy
    cd ../copy
    run ck build
    assert_status 1
    assert_contains "was configured as $SCRATCH/my project/build"
    ck build --reconfigure
    assert_cached CMAKE_HOME_DIRECTORY "$PWD"
    [ -e '../my project/build/made' ]
}

@test "a tree from the other side of a container is pointed out" {
    CK_INSIDE_CONTAINER=box ck configure --native
    run ck build --native
    assert_success
    assert_contains 'was configured in a container'
    echo 'CMAKE_HIP_COMPILER:FILEPATH=/only/inside/clang++' >>build/CMakeCache.txt
    run ck build --native
    assert_status 1
    assert_contains '/only/inside/clang++, which is not here'
    assert_contains 'ck docker build'
}

@test "a tree that CMake reached through a symlink is built and configured under that path" {
    ln -s "$PWD" ../link
    cmake -S "$SCRATCH/link" -B "$SCRATCH/link/build" -GNinja
    ck build
    ck configure --gpu gfx90a
    assert_cached CMAKE_HOME_DIRECTORY "$SCRATCH/link"
    assert_cached CMAKE_BUILD_TYPE ''
}

@test "a build with nothing to do reads CMake's cache once" {
    need python3
    ck build
    python3 - <<'END'
import ctypes, os, struct, subprocess
OPENED, CLOSED = 0x20, 0x10  # with both, inotify has no equal neighbours to merge
libc = ctypes.CDLL(None)
watch = libc.inotify_init1(os.O_NONBLOCK)
assert libc.inotify_add_watch(watch, b"build/CMakeCache.txt", OPENED | CLOSED) >= 0
subprocess.run(["ck", "build"], check=True)
events = [event[1] for event in struct.iter_unpack("iIII", os.read(watch, 4096))]
assert events == [OPENED, CLOSED], events
END
}

@test "--dry-run prints the commands and changes nothing" {
    run --separate-stderr ck build --dry-run 'odd; name'
    assert_success
    assert_matches "^cmake .*ninja .*'odd; name'"
    [ ! -e build ]
    ck build
    local before
    before=$(find build -printf '%p %T@\n')
    run ck build --dry-run --reconfigure
    assert_contains 'rm -rf'
    assert_equal "$(find build -printf '%p %T@\n')" "$before"
}
