#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/projects

commit_and_add_worktrees() {
    git init -q . && git add -A && git commit -qm 'A step'
    local name
    for name; do git worktree add -q "../$name"; done
}

@test "a worktree's first configure takes the main checkout's options, with its own paths" {
    new_project main <<<'option(FAST "" OFF)'
    touch data.csv
    commit_and_add_worktrees second third fourth
    touch local.cmake
    ck configure --gpu gfx908 --build-type Debug -DFAST=ON "-DDATA=$PWD/data.csv" \
        "-DOUT=$PWD/build/out" --toolchain local.cmake

    cd ../second
    run -0 ck build
    assert_contains "Taking the options of $SCRATCH/main/build"
    for pair in GPU_TARGETS=gfx908 CMAKE_BUILD_TYPE=Debug FAST=ON "DATA=$PWD/data.csv" \
        "OUT=$PWD/build/out" "CMAKE_TOOLCHAIN_FILE=$SCRATCH/main/local.cmake"; do
        assert_cached "${pair%%=*}" "${pair#*=}"
    done
    run -0 ck configure --reconfigure
    assert_lacks Taking
    assert_cached FAST ON
    ck configure --fresh
    assert_cached FAST OFF

    cd ../third
    ck configure --gpu gfx90a
    assert_cached FAST OFF
    cd ../fourth
    CK_GPU_TARGET=gfx90a ck configure
    assert_cached FAST ON
    assert_cached GPU_TARGETS gfx90a
}

@test "a preset and a plain tree's values are taken too, but a guessed GPU is not" {
    new_project main <<<'option(FAST "" OFF)'
    write_presets
    commit_and_add_worktrees second third fourth
    ck configure -DFAST=ON
    run -0 ck configure -S ../second
    assert_contains 'no AMD GPU was found'
    assert_cached FAST ON ../second/build

    ck clean --all --force
    cmake -B build -GNinja -DFAST=ON -DGPU_TARGETS=gfx908 >/dev/null
    ck configure -S ../third
    assert_cached FAST ON ../third/build
    assert_cached GPU_TARGETS gfx908 ../third/build

    ck configure --preset own
    ck configure -S ../fourth
    assert_cached BUILD_DEV TRUE ../fourth/build
    assert_cached GPU_TARGETS gfx942 ../fourth/build
}

@test "with --cache a worktree reuses the main checkout's objects, and sees its own headers" {
    need ccache
    new_project main C <<<$'add_executable(main main.c)\ntarget_include_directories(main PRIVATE include)'
    mkdir include && echo '#define STATUS 0' >include/status.h
    printf '#include "status.h"\nint main(void) { return STATUS; }\n' >main.c
    commit_and_add_worktrees second
    ck configure --gpu gfx90a --cache
    ck build
    cd ../second
    ck configure
    ccache --zero-stats
    ck build
    assert_equal "$(ccache --print-stats | awk '/_cache_hit/ { n += $2 } END { print n }')" 1
    echo '#define STATUS 3' >include/status.h
    ck build --changed
    run -3 build/main
}

# bats test_tags=slow,once
@test "--cache keeps sccache only where it caches the tree's GPU code" {
    need sccache unshare ip clang++-19
    need_root
    export -f start_sccache
    local sccache ip
    sccache=$(command -v sccache) ip=$(command -v ip)
    new_project project CXX <<'END'
add_library(kernel OBJECT kernel.cpp)
target_compile_options(kernel PRIVATE -x hip --offload-arch=gfx90a -nogpuinc -nogpulib)
END
    touch kernel.cpp
    mkdir ../no-ccache && ln -s "$FILE_SCRATCH"/plain-path/* "$CK" "$sccache" ../no-ccache
    rm -f ../no-ccache/ccache
    # Its server listens on a fixed port, so it gets a network of its own.
    run env PATH="$SCRATCH/no-ccache" CXX=clang++-19 unshare --net bash -c \
        "$ip link set lo up; trap 'sccache --stop-server' EXIT; start_sccache; ck configure --gpu gfx90a --cache" 3>&-
    assert_status 1
    assert_contains 'this sccache does not cache the GPU code of'
    assert_lacks sccache "$(ninja -C build -t commands)"

    # Newer versions do, which a stand-in plays.
    rm ../no-ccache/sccache
    program ../no-ccache/sccache <<END
[ "\$1" != --show-stats ] || exec printf 'Requests  9\nCache hits     %s\n' "\$(wc -l <$SCRATCH/hits)"
echo >>$SCRATCH/hits
exec "\$@"
END
    PATH=$SCRATCH/no-ccache ck configure --cache
    assert_contains sccache "$(ninja -C build -t commands)"
    # One that preprocesses for a single pass returns the old object.
    sed -i 's/^echo >>.*/&; [ ! -e trial.o ] || exit 0/' ../no-ccache/sccache
    PATH=$SCRATCH/no-ccache run -1 ck configure --cache
    assert_contains 'overlooks edits'
}
