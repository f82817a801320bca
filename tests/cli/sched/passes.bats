#!/usr/bin/env bats
# A HIP file's passes side by side, against the compiler's own way, and the headers of each pass.
# bats file_tags=slow,once
load ../../support/common
load ../../support/hungry
load ../../support/passes

CLANG_19=/usr/lib/llvm-19/bin/clang++
CLANG_22=/usr/lib/llvm-22/bin/clang++
OBJECT=build/CMakeFiles/one.dir/one.cpp.o

setup() {
    need cmake ninja jq flock pgrep hipcc ccache "$CLANG_19" "$CLANG_22"
    need_two_cores
    export TMPDIR=$SCRATCH/tmp CCACHE_DIR=$SCRATCH/ccache CK_JOBS=2
    mkdir tmp project
    cd project || return
}

configure() {
    ck configure "$@" &>../configure.log || fail "$(<../configure.log)"
}

# build [ARG...]: sets status, the JSON in output, and the build's own lines in stderr.
build() {
    run --separate-stderr ck build --json "$@"
}

assert_nothing_left() {
    assert_equal "$(find "$TMPDIR" build -name 'ck-passes-*' -o -name '*.ck-part' -o -name '*.ck-headers')" ''
}

# What a compile wrote, less the time trace's figures. Then removes it.
take_outputs() {
    find build/CMakeFiles/"$1".dir -type f ! -name '*.json' ! -name '*.d' -exec sha256sum {} + | sort
    find build/CMakeFiles/"$1".dir -name '*.json'
    find build/CMakeFiles/"$1".dir -type f -delete
}

compiler_lines() {
    sed -E '/^(Slowest|Largest) /,$d; /^(\[(info|warn|error)\]|\[[0-9]+\/|ninja: )/d'
}

# same_both_ways TARGET side-by-side|in-turn STATUS [TEXT]: plain ninja runs the same command in the
# same tree, untouched. TEXT is part of what the compiler must say.
same_both_ways() {
    local said files
    echo "case $1"
    run ninja -C build "$1"
    assert_status "$3"
    said=$(compiler_lines <<<"$output")
    assert_contains "${4-}" "$said"
    files=$(take_outputs "$1")
    (($3 != 0)) || assert_contains .cpp.o "$files"
    build "$1"
    assert_status "$3"
    assert_jq .side_by_side "$([[ $2 == side-by-side ]] && echo 1 || echo 0)"
    # shellcheck disable=SC2154 # set by run
    assert_equal "$(compiler_lines <<<"$stderr")" "$said"
    assert_equal "$(take_outputs "$1")" "$files"
    assert_nothing_left
}

cases_project() {
    passes_project "$1" 'object(one cases.cpp -g)' 'object(two cases.cpp --offload-arch=gfx908 -DWARN)' \
        'object(no_kernel empty.cpp)' 'object(host_error cases.cpp -DWARN -DHOST_ERROR)' \
        'object(device_error cases.cpp --offload-arch=gfx908 -DWARN -DDEVICE_ERROR)' \
        'object(link_error cases.cpp -DLINK_ERROR)' 'object(rdc cases.cpp -fgpu-rdc)' \
        'object(temps cases.cpp -save-temps=obj)' 'object(trace cases.cpp -ftime-trace)' \
        "object(response cases.cpp @$PWD/flags.rsp)" 'object(unused cases.cpp -lm)' \
        'object(recorded cases.cpp -g -grecord-command-line)' \
        'object(new_driver cases.cpp --offload-new-driver --offload-arch=gfx908)' \
        'object(compressed cases.cpp --offload-compress)'
    # shellcheck disable=SC2016 # for the compiler
    printf '%s\n' -DWARN '"-DTEXT=\"a \\\\ $b\""' >flags.rsp
    echo 'int host_only() { return 1; }' >empty.cpp
    cat >cases.cpp <<'END'
#include "kernel.h"
#if defined(WARN) && defined(__gfx908__)
#warning from gfx908
#elif defined(WARN) && defined(__gfx90a__)
#warning from gfx90a
#elif defined(WARN)
#warning from the host
#endif
#if defined(HOST_ERROR) && !defined(__HIP_DEVICE_COMPILE__)
#error only on the host
#endif
#if defined(DEVICE_ERROR) && defined(__gfx908__)
#error only on one GPU
#endif
#ifdef LINK_ERROR
__attribute__((device)) void missing();
__attribute__((global)) void call() { missing(); }
#endif
#ifdef TEXT
const char *text = TEXT;
#endif
END
    configure
}

common_cases() {
    same_both_ways one side-by-side 0
    same_both_ways two side-by-side 0 'from gfx90a'
    same_both_ways no_kernel side-by-side 0
    same_both_ways host_error side-by-side 1 'only on the host'
    same_both_ways device_error side-by-side 1 'only on one GPU'
    same_both_ways response side-by-side 0 'from the host'
    same_both_ways rdc in-turn 0
    same_both_ways temps in-turn 0
    same_both_ways trace in-turn 0
}

@test "hipcc gives the same object, diagnostics and status both ways" {
    cases_project "$(command -v hipcc)"
    common_cases
}

@test "clang 19 gives the same object, diagnostics and status both ways" {
    cases_project "$CLANG_19"
    common_cases
    same_both_ways unused side-by-side 0 'input unused'
    same_both_ways recorded in-turn 0
    same_both_ways new_driver side-by-side 0
    same_both_ways compressed side-by-side 0
    build link_error
    assert_status 1
    assert_contains 'amdgcn-link command failed with exit code 1' "$stderr"
}

@test "clang 22 gives the same object, diagnostics and status both ways" {
    cases_project "$CLANG_22"
    common_cases
    same_both_ways new_driver side-by-side 0
}

warning_on_terminal() {
    rm -f build/CMakeFiles/response.dir/*.o
    TERM=xterm script -qec 'ck build --json response >../result' /dev/null </dev/null | grep -ao 'cases.cpp:.*from .*'
}

@test "on a terminal the diagnostics keep their colour" {
    local in_turn
    need script
    cases_project "$CLANG_19"
    in_turn=$(CK_PARALLEL_PASSES=off warning_on_terminal)
    assert_contains $'\e[0;1;35mwarning' "$in_turn"
    assert_equal "$(warning_on_terminal)" "$in_turn"
    assert_equal "$(jq .side_by_side ../result)" 1
}

# device_project COMPILER [LINE...]: the target `one`, whose device pass alone reads a header.
device_project() {
    passes_project "$1" 'object(one one.cpp)' "${@:2}"
    echo 'constexpr int tile = 64;' >'tile #1.h'
    touch other_gpu.h
    cat >one.cpp <<'END'
#include "kernel.h"
#if defined(__HIP_DEVICE_COMPILE__) && defined(__gfx90a__)
#include "tile #1.h"
static_assert(tile == 64, "bad tile");
#elif defined(__gfx908__)
#include "other_gpu.h"
#endif
int main() {}
END
}

assert_sees_device_header() {
    build "$@"
    assert_jq .jobs_done 0
    echo 'constexpr int tile = 65;' >'tile #1.h'
    touch -r "$OBJECT" -d '+1 second' 'tile #1.h'
    build "$@"
    assert_status 1
    assert_contains 'bad tile' "$stderr"
    echo 'constexpr int tile = 64;' >'tile #1.h'
    assert_nothing_left
}

@test "a header of the device pass is a dependency, side by side or not" {
    local compiler
    for compiler in "$CLANG_19" "$CLANG_22"; do
        rm -rf build
        device_project "$compiler"
        configure
        build
        assert_jq .side_by_side 1
        assert_sees_device_header
        build -j 1
        assert_jq '[.status, .side_by_side]' '[0,0]'
        assert_sees_device_header -j 1
    done
}

@test "a header of the device pass is a dependency with hipcc, and with -fgpu-rdc" {
    device_project "$(command -v hipcc)" 'target_compile_options(one PRIVATE -fgpu-rdc)'
    configure
    build -j 1
    assert_success
    assert_sees_device_header -j 1
}

ccache_count() {
    ccache --print-stats | awk -v name="$1" '$1 ~ name { sum += $2 } END { print sum }'
}

@test "behind ccache a miss runs side by side, and a hit knows the device's headers" {
    device_project "$CLANG_19"
    configure -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    CCACHE_DIR=$SCRATCH/other-cache ninja -C build
    mv "$OBJECT" ../plain.o
    build
    assert_jq .side_by_side 1
    assert_equal "$(ccache_count '^cache_miss')" 1
    cmp ../plain.o "$OBJECT"
    rm "$OBJECT" build/.ninja_deps
    build
    assert_jq '[.jobs_done, .side_by_side]' '[1,0]'
    assert_equal "$(ccache_count '_cache_hit$')" 1
    assert_sees_device_header
}

@test "ccache keeps a prefix of the user's" {
    device_project "$CLANG_19"
    printf '#!/bin/sh\ntouch %s/prefixed\nexec "$@"\n' "$SCRATCH" >../prefix
    chmod +x ../prefix
    ccache --set-config "prefix_command=$SCRATCH/prefix"
    configure -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    build
    assert_jq '[.status, .side_by_side]' '[0,0]'
    [[ -e ../prefixed ]]
    assert_sees_device_header

    # The same from a configuration that only the command names.
    rm ../prefixed
    configure "-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_DIR=$CCACHE_DIR;CCACHE_RECACHE=1;ccache"
    CCACHE_DIR=$SCRATCH/other-cache build
    assert_jq '[.status, .side_by_side]' '[0,0]'
    [[ -e ../prefixed ]]
}

@test "ccache behind cmake -E env and with a base directory knows the device's headers" {
    device_project "$CLANG_19"
    configure "-DCMAKE_CXX_COMPILER_LAUNCHER=cmake;-E;env;CCACHE_BASEDIR=$PWD;ccache"
    build
    assert_jq .side_by_side 1
    rm "$OBJECT" build/.ninja_deps
    build
    assert_equal "$(ccache_count '_cache_hit$')" 1
    assert_sees_device_header
}

@test "behind sccache the passes stay in turn, and the device's headers are known" {
    need sccache unshare ip
    need_root
    export -f start_sccache
    # A network of its own keeps the server apart from any other.
    build() {
        run --separate-stderr unshare --net bash -c \
            'ip link set lo up; trap "sccache --stop-server >/dev/null" EXIT; start_sccache; ck build --json' 3>&-
    }
    device_project "$CLANG_19"
    configure -DCMAKE_CXX_COMPILER_LAUNCHER=sccache
    build
    assert_jq '[.status, .side_by_side]' '[0,0]'
    assert_sees_device_header
}

changed_tests() {
    ck test --changed HEAD --list --json | jq -c '[.. | objects | .name? // empty]'
}

@test "--changed follows the device pass's headers, whoever built the object" {
    need git
    device_project "$CLANG_19" 'add_executable(sum one.cpp)' 'add_test(NAME sum COMMAND sum)'
    : >kernel.h # a kernel would need HIP's library to link
    echo build >.gitignore
    git init -q && git add . && git -c user.name=ck -c user.email=ck@localhost commit -qm start
    # Edited before the build, so that ninja's record of the object is up to date.
    echo '// edited' >>'tile #1.h'
    configure
    ninja -C build sum
    assert_equal "$(changed_tests)" '["sum"]'
    rm build/CMakeFiles/sum.dir/*.o
    ck build sum
    assert_equal "$(changed_tests)" '["sum"]'

    git checkout -q .
    echo '// edited' >other_gpu.h
    ck build sum
    assert_equal "$(changed_tests)" '[]'
}

@test "a script that execs the compiler keeps its variables, and one that does more runs untouched" {
    mkdir bin include
    touch include/found.h
    printf '#!/bin/sh\nCPATH=%s/include SOURCE_DATE_EPOCH=86400 exec %s "$@"\n' "$PWD" "$CLANG_19" >bin/clang++
    chmod +x bin/clang++
    passes_project "$PWD/bin/clang++" 'object(one one.cpp)'
    printf '%s\n' '#include <found.h>' '#include "kernel.h"' 'const char *day = __DATE__;' >one.cpp
    configure
    same_both_ways one side-by-side 0
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\n%s -I%s/include "$@" || exit\n[ ! -e %s ] || echo stamp >>%s\n' \
        "$CLANG_19" "$PWD" "$PWD/$OBJECT" "$PWD/$OBJECT" >bin/clang++
    same_both_ways one in-turn 0
}

# script_of NAME LINE...: a shell script in the project.
script_of() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod +x "$1"
}

@test "a script that does more than exec runs once, whatever its name" {
    local name
    for name in clang++ hipcc; do
        rm -rf build runs
        script_of "$name" "echo run >>$PWD/runs" "exec $CLANG_19 \"\$@\""
        device_project "$PWD/$name"
        configure
        rm -f runs
        build
        assert_jq '[.status, .side_by_side]' '[0,0]'
        assert_equal "$(<runs)" run
    done
}

@test "a script that hipcc runs as its clang is never cut short" {
    local clang
    clang=$(command -v clang++-15)
    device_project "$(command -v hipcc)"
    configure
    mkdir bin
    ln -s "$clang" bin/clang
    ln -s "$clang" bin/clang++-15
    ln -s /usr/lib/llvm-15/lib lib
    HIP_ROCCLR_HOME=$PWD build
    assert_jq '[.status, .side_by_side]' '[0,1]'

    rm "$OBJECT" bin/clang++-15
    script_of bin/clang++-15 "mkdir $PWD/lock || exit" "$clang \"\$@\"" "rmdir $PWD/lock"
    HIP_ROCCLR_HOME=$PWD build
    assert_jq '[.status, .side_by_side]' '[0,0]'
    [[ -e $OBJECT && ! -e lock ]]
}

# Stand-ins, since no package has them: each is a program that runs clang as its child.
@test "ROCm's amdclang++ and its hipcc in C++ run side by side" {
    local name
    need cc
    cc -x c -o amdllvm -DCLANG="\"$CLANG_19\"" - <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **arguments) {
    int status, talks = strstr(arguments[0], "/hipcc") && getenv("HIPCC_VERBOSE");
    arguments[0] = CLANG;
    if (fork() == 0)
        execv(CLANG, arguments);
    wait(&status);
    if (talks)
        puts("hipcc-cmd: " CLANG " -c one.cpp\n");
    return WEXITSTATUS(status);
}
END
    ln -s amdllvm amdclang++
    cp amdllvm hipcc
    for name in amdclang++ hipcc; do
        rm -rf build
        device_project "$PWD/$name"
        configure
        same_both_ways one side-by-side 0
    done
    HIPCC_VERBOSE=1 same_both_ways one in-turn 0 hipcc-cmd
}

@test "a compile that writes its own database entry runs untouched" {
    device_project "$CLANG_19" 'target_compile_options(one PRIVATE -MJentry.json)'
    configure
    build
    assert_jq '[.status, .side_by_side]' '[0,0]'
    assert_contains one.cpp "$(<build/entry.json)"
}

@test "no core is lent when it is turned off, or when a second pass would not fit" {
    device_project "$CLANG_19"
    configure
    CK_PARALLEL_PASSES=off build
    assert_jq '[.jobs_done, .side_by_side]' '[1,0]'
    CK_PARALLEL_PASSES=perhaps run ck build
    assert_status 1
    assert_contains "CK_PARALLEL_PASSES must be on or off, not 'perhaps'"

    rm "$OBJECT"
    printf 'ck-history 1\n%d 1000 whole %s\n' $((600 << 20)) "${OBJECT#build/}" >build/.ck/history
    build --memory 1G
    assert_jq '[.jobs_done, .side_by_side]' '[1,0]'
    rm "$OBJECT"
    build --memory 1G
    assert_jq '[.jobs_done, .side_by_side]' '[1,1]'
}

# Each process of the build inherits a lock, which is free when the last of them has ended.
start_build() {
    set -m
    {
        flock 8
        exec ck build --json "$@" >../result 2>../said 3>&- </dev/null
    } 8>../family.lock &
    CK_PID=$!
    set +m
}

finish_build() {
    status=0
    wait_until process_gone "$CK_PID"
    wait "$CK_PID" || status=$?
    wait_until flock --nonblock ../family.lock true
}

# find_process PGREP_ARG...: those that belong to the build.
find_process() {
    pgrep "$@" | grep -Fx -f <(echo "$CK_PID" && descendants "$CK_PID")
}

host_waits_for_bundle() {
    [[ $(readlink "/proc/$(find_process -x ck-passes)"/fd/*) == */bundle* ]]
}

# The device pass is stuck in opening a header that is a FIFO, and the host pass waits for its code.
start_stuck_build() {
    rm -f "$OBJECT" gate.h
    mkfifo gate.h
    start_build
    wait_until host_waits_for_bundle
    rm gate.h
    touch gate.h
}

gated_project() {
    passes_project "$CLANG_19" 'object(one one.cpp)'
    printf '%s\n' '#include "kernel.h"' '#ifdef __HIP_DEVICE_COMPILE__' '#include "gate.h"' '#endif' >one.cpp
    touch gate.h
    configure
    ninja -C build one
    cp "$OBJECT" ../plain.o
}

assert_no_bad_object() {
    [[ ! -e $OBJECT ]] || cmp "$OBJECT" ../plain.o
    ((status != 0)) || [[ -e $OBJECT ]]
    ck build -j 1 one
    cmp "$OBJECT" ../plain.o
}

@test "killing any process while the host pass waits leaves no hang and no bad object" {
    local victim
    gated_project
    for victim in -fcuda-is-device -fcuda-include-gpubinary; do
        start_stuck_build
        kill -KILL "$(find_process -f -- "$victim")"
        finish_build
        assert_equal "$status" 0
        assert_no_bad_object
        assert_nothing_left
    done
    start_stuck_build
    # By this pipe the launcher knows when killed passes have given their memory back.
    assert_contains "$(readlink "/proc/$(find_process -x ck-passes)/fd/2")" \
        "$(readlink "/proc/$(find_process -f -- -fcuda-is-device)"/fd/*)"
    kill -INT -- "-$CK_PID"
    finish_build
    assert_equal "$status" 130
    assert_nothing_left
    for victim in ck-passes ck-launch ninja ck 'ck|ck-launch|ck-passes'; do
        start_stuck_build
        # shellcheck disable=SC2046 # several
        kill -KILL $(find_process -x "$victim") || true
        finish_build
        # The launcher takes the death of its child for want of memory, and compiles again.
        [[ $status != 0 || $victim == ck-passes ]]
        [[ $victim != ck-passes ]] || assert_nothing_left
        assert_no_bad_object
    done
}

@test "killing a process at a random moment leaves no hang and no bad object" {
    local round delay victims signals=(KILL TERM)
    gated_project
    RANDOM=15
    for round in {1..16}; do
        rm "$OBJECT"
        start_build
        printf -v delay 0.%03d $((RANDOM % 160)) # a subshell would draw from a new seed
        sleep "$delay"
        mapfile -t victims < <(echo "$CK_PID" && descendants "$CK_PID")
        kill "-${signals[round % 2]}" "${victims[RANDOM % ${#victims[@]}]}" || true
        finish_build
        assert_no_bad_object
    done
}

@test "passes that outgrow the budget together run again in turn" {
    local alone
    gated_project
    rm "$OBJECT"
    ck build -j 1
    alone=$(remembered_mib one.cpp)
    printf 'ck-history 1\n%d 1000 whole %s\n' $((1 << 20)) "${OBJECT#build/}" >build/.ck/history
    rm "$OBJECT" gate.h
    mkfifo gate.h
    start_build --memory "$((alone / 2))M"
    wait_until grep -q 'it will run again' ../said
    in_background tee gate.h </dev/null
    finish_build
    output=$(<../result)
    assert_jq '[.status, .restarts, .side_by_side]' '[0,1,0]'
    cmp "$OBJECT" ../plain.o
}
