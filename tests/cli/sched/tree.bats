#!/usr/bin/env bats
# The launcher's place in a tree, other launchers, trees that ck did not configure, and the display.
# bats file_tags=slow
load ../../support/common
load ../../support/clock
load ../../support/hungry
load ../../support/hip

setup() {
    need cmake ninja
    export HUNGRY_LOG=$SCRATCH/events
}

launcher_of() {
    sed -n "s/^CMAKE_$1_COMPILER_LAUNCHER:[A-Z]*=//p" build/CMakeCache.txt
}

write_wrapper() {
    # shellcheck disable=SC2016 # for the wrapper
    printf '#!/bin/sh\necho "start wrapper" >>"$HUNGRY_LOG"\nexec "$@"\n' >wrapper
    chmod +x wrapper
}

# Two files that take a real g++ about 100 MiB each.
real_project() {
    need g++
    touch .ck-project-root
    export CK_GPU_TARGET=gfx90a CXX=g++
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(real CXX)' \
        'add_library(objects OBJECT real.cpp)' >CMakeLists.txt
    printf '#include <regex>\nint answer() { return 42; }\n' >real.cpp
}

# start_on_terminal COMMAND: in the background. What the terminal shows goes to the file `screen`.
start_on_terminal() {
    need script
    : >screen
    TERM=xterm script -qefc "stty cols 100 rows 30; $1" /dev/null </dev/null &>screen 3>&- &
}

# As `run` does, it sets `status` and `output`.
finish_on_terminal() {
    status=0
    wait $! || status=$?
    output=$(<screen)
}

on_terminal() {
    start_on_terminal "$1"
    finish_on_terminal
}

# screen_shows EXTENDED_REGEX
screen_shows() {
    [[ $(<screen) =~ $1 ]]
}

@test "plain ninja works in the tree, and a moved or deleted ck rebuilds nothing" {
    sources one 2 take 1
    hungry_project
    mkdir elsewhere && cp "$CK" elsewhere/ck
    elsewhere/ck build
    rm -r elsewhere
    next_tick
    touch one01.cpp
    PATH=/usr/bin:/bin ninja -C build
    rm build/.ck/{launch,hook.cmake}
    ck build
    ck configure
    ck build
    assert_equal "$(starts_of one)" 3
}

@test "a build directory with a blank and quotes in its name works" {
    sources one 1 take 10
    hungry_project
    ck build --build-dir "it's a build"
    grep -q 'whole CMakeFiles/objects.dir/one01.cpp.o' "it's a build/.ck/history"
}

@test "a launcher from -D is chained, kept by later runs, and removed by an empty value" {
    sources one 1 take 1
    hungry_project
    write_wrapper
    ck configure "-DCMAKE_CXX_COMPILER_LAUNCHER=env;$SCRATCH/wrapper"
    ck configure -DOTHER=1
    assert_equal "$(launcher_of CXX)" "env;$SCRATCH/wrapper"
    assert_equal "$(launcher_of HIP)" ''
    ck build
    assert_equal "$(starts_of wrapper)" 1
    ck configure -DCMAKE_CXX_COMPILER_LAUNCHER=
    assert_equal "$(launcher_of CXX)" ''
    assert_matches "^$SCRATCH/build/.ck/launch $CXX " "$(ninja -C build -t commands)"
}

@test "a launcher may start with an assignment, and an archive may need no ranlib" {
    sources one 1 take 1
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'set(CMAKE_CXX_COMPILER_LAUNCHER HUNGRY_LOG=${CMAKE_SOURCE_DIR}/other)' \
        'set(CMAKE_RANLIB :)' 'add_library(archive STATIC one01.cpp)'
    ck build archive
    ninja -C build clean
    ninja -C build archive
    assert_equal "$(HUNGRY_LOG=other starts_of one)" 2
}

a_hit_keeps_the_peak() {
    local peak
    peak=$(remembered_mib real.cpp)
    ((peak >= 60))
    ck build --clean
    assert_equal "$(remembered_mib real.cpp)" "$peak"
}

@test "a cache hit that is slow to arrive keeps the peak, and a miss lowers it" {
    sources hit 1 until 1.1
    sources miss 1 take 30
    hungry_project
    ck configure -DCMAKE_CXX_COMPILER_LAUNCHER=env
    remember 200 2000 hit01.cpp
    remember 200 1 miss01.cpp
    ck build
    assert_equal "$(remembered_mib hit01.cpp)" 200
    (($(remembered_mib miss01.cpp) < 40))
}

@test "under ccache a hit does not lower the remembered peak" {
    need ccache
    real_project
    touch -d '1 minute ago' real.cpp
    unset "${!CCACHE_@}"
    ck configure -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    ck build
    a_hit_keeps_the_peak
    assert_matches 'direct_cache_hit.1' "$(ccache --print-stats)"
}

sccache_is_measured() {
    start_on_terminal 'ck build'
    wait_until screen_shows ' 1[0-9][0-9] MiB  real.cpp'
    touch go
    finish_on_terminal
    assert_success
    # Behind sccache a hit is told by its speed.
    remember "$(remembered_mib real.cpp)" 3600000 real.cpp
    a_hit_keeps_the_peak
    assert_matches 'Cache hits +1' "$(sccache --show-stats)"
}

@test "without ccache --cache turns on sccache, whose server's compilers are measured" {
    need sccache unshare ip script
    need_root
    real_project
    # This g++ keeps its memory until ck has seen it.
    echo "take 120 await $SCRATCH/go" >hold
    mkdir bin
    cat >bin/g++ <<END
#!/bin/sh
case "\$*" in *"-c "*real.cpp*) "$CK_TEST_TOOLS/hungry-compiler" -o /dev/null -c "$SCRATCH/hold" ;; esac
exec $(command -v g++) "\$@"
END
    chmod +x bin/g++
    mkdir no-ccache && ln -s /usr/bin/* no-ccache && ln -sf "$(command -v sccache)" "$CK" no-ccache
    rm -f no-ccache/ccache
    PATH=$SCRATCH/no-ccache CXX=$SCRATCH/bin/g++ ck configure --cache
    assert_matches '^/[^;]*/sccache$' "$(launcher_of CXX)"
    export -f sccache_is_measured a_hit_keeps_the_peak remember remembered_mib start_on_terminal \
        finish_on_terminal screen_shows need wait_until assert_{equal,matches,success,status} \
        fail fail_showing_output start_sccache
    # Its server listens on a fixed port, so it gets a network of its own.
    unshare --net bash -ec 'ip link set lo up; trap "touch go; sccache --stop-server" EXIT
        start_sccache; sccache_is_measured' 3>&-
}

@test "someone else's tree is not reconfigured or rebuilt, and gets a safe -j" {
    sources one 6 await "$SCRATCH/go"
    touch go
    hungry_project
    cmake -S . -B build -GNinja -DCMAKE_BUILD_TYPE=Release
    ninja -C build
    cp build/CMakeCache.txt cache-before
    ck build
    cmp cache-before build/CMakeCache.txt
    ck configure -DOTHER=1
    ck build
    assert_equal "$(starts_of one)" 6
    assert_lacks .ck/launch "$(ninja -C build -t commands)"

    rm "$HUNGRY_LOG" go
    ck build --clean --memory 5G -j 6 --json >result 2>said 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until have_started one 2
    touch go
    wait $!
    run cat result
    assert_jq '[.scheduled, .max_jobs]' '[false,2]'
    assert_contains 'ck did not configure this tree' "$(<said)"
    assert_equal "$(most_at_once)" 2
    run ck build -j 900 --dry-run
    assert_contains ' -j900'
}

@test "the compilers of a project that sets its own launcher are scheduled too" {
    sources one 1 take 1 die 1
    hungry_project 'set(CMAKE_CXX_COMPILER_LAUNCHER env)'
    run --separate-stderr ck build --memory 3G -j 8 --json
    assert_jq '[.scheduled, .max_jobs, .restarts, .jobs_done]' '[true,8,1,1]'
}

@test "--cache puts someone else's tree under the scheduler" {
    need ccache
    real_project
    echo 'int answer;' >real.cpp
    cmake -S . -B build -GNinja
    ck configure --cache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
    assert_matches '/\.ck/launch ccache [^ ]*g\+\+ ' "$(ninja -C build -t commands)"
}

@test "a build inside a custom command does not wait for its own slot" {
    sources one 1 take 1
    echo take 1 >inner.txt
    # The compiler is called once ck shows the script as a running job.
    cat >inner.sh <<END
until [ -e ../go ]; do sleep 0.05; done
.ck/launch "$CK_TEST_TOOLS/hungry-compiler" -o inner.o -c ../inner.txt
END
    hungry_project 'add_custom_target(inner ALL sh ../inner.sh)'
    start_on_terminal 'ck build -j 1'
    at_exit touch "$SCRATCH/go"
    wait_until screen_shows 'B  cd [^[:cntrl:]]*inner.sh'
    touch go
    wait_until process_gone $!
    finish_on_terminal
    assert_success
    cmp inner.txt build/inner.o
}

@test "an ExternalProject gets a safe -j" {
    mkdir inner
    (cd inner && sources inner 3 until 0.1 && hungry_project)
    sources one 1 take 1
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'include(ExternalProject)' \
        'ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner INSTALL_COMMAND "")'
    run ck build --memory 3G -j 4 inner
    assert_success
    assert_equal "$(starts_of inner) $(most_at_once inner)" '3 1'
}

@test "a failure that a custom command puts up with does not stop the build" {
    mkdir inner
    printf 'rule refuse\n  command = false\nbuild a: refuse\nbuild b: refuse\n' >inner/build.ninja
    sources one 2 take 1
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'add_custom_target(probe ninja -k 0 -C ${CMAKE_SOURCE_DIR}/inner || true)'
    echo 'add_dependencies(objects probe)' >>CMakeLists.txt
    run --separate-stderr ck build --json
    assert_success
    assert_jq '[.jobs_done, .jobs_failed]' '[3,0]'
}

@test "nor does one of a ninja that has as many jobs as the build" {
    local pool
    mkdir inner
    printf 'rule refuse\n  command = false\n' >inner/build.ninja
    printf 'build %s: refuse\n' a b c >>inner/build.ninja
    sources one 2 take 1
    for pool in '' USES_TERMINAL; do
        hungry_project "add_custom_target(probe ninja -k 0 -C $PWD/inner || true $pool)"
        echo 'add_dependencies(objects probe)' >>CMakeLists.txt
        run --separate-stderr ck build --json --clean
        assert_success
        assert_contains '[3/3] false' "$stderr"
        assert_jq '[.jobs_done, .jobs_failed, .errors]' '[3,0,[]]'
    done
}

@test "a pipe gets plain lines, and stderr the slowest and largest files" {
    sources slow 1 await "$SCRATCH/go" say careful
    sources wide 1 take 30
    hungry_project
    ck configure
    ck build -j 2 >printed 2>said 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until have_started slow 1
    wait_until grep -qs 'wide01.cpp.o$' build/.ck/history
    # So slow01 takes longer than wide01, however long that took.
    sleep "$(awk '/wide01/ { print $2 / 1000 + 0.01 }' build/.ck/history)"
    touch go
    wait $!
    output=$(<printed) stderr=$(<said)
    assert_matches '\[[12]/2\] Building CXX object [^ ]*slow01.cpp.o.[^ ]*slow01.cpp:1:1: warning: careful'
    assert_lacks $'\e' "$output$stderr"
    assert_matches 'Slowest +Time +Memory.slow01.cpp' "$stderr"
    assert_matches 'Largest +Time +Memory.wide01.cpp .* 3[01].* MiB' "$stderr"
}

a_terminal_gets_the_live_display() {
    sources slow 2 take 10 until 0.1 say careful
    echo "await $SCRATCH/go1" >>slow01.cpp
    echo "await $SCRATCH/go2" >>slow02.cpp
    hungry_project
    touch go1 go2
    ck build
    rm go1 go2 build/CMakeFiles/objects.dir/*.o
    remember 11 6000000 slow02.cpp
    start_on_terminal 'ck build -j 1 --memory 200M'
    at_exit touch "$SCRATCH"/go{1,2}
    wait_until screen_shows '\[0/2\] ░'
    touch go1
    wait_until screen_shows '\[1/2\] █+░+  [0-9 min]+ s, about 1 h [34][0-9] min left  memory [0-9.]+ [KM]?i?B of 200 MiB'
    wait_until screen_shows ' s +1[01][0-9.]* MiB  slow02.cpp'
    touch go2
    finish_on_terminal
    assert_success
    assert_equal "$(grep -c '^.[12]/2. Building' build/.ck/build.log) $(wc -l <build/.ck/build.log)" '2 5'
    assert_contains $'slow01.cpp:1:1: \e[31mwarning:\e[0m careful\r\n'
    assert_contains 'slow01.cpp:1:1: warning: careful' "$(<build/.ck/build.log)"
    assert_lacks $'\e' "$(<build/.ck/build.log)"

    rm build/CMakeFiles/objects.dir/slow01.cpp.o
    NO_COLOR=1 on_terminal 'ck build'
    assert_contains ' warning: careful'
}

@test "a terminal gets one live display and coloured diagnostics, and the log has no colour" {
    a_terminal_gets_the_live_display
}

# bats test_tags=once
@test "a terminal gets one live display and coloured diagnostics with ninja 1.13" {
    need_new_ninja
    PATH=$NEW_NINJA_BIN:$PATH a_terminal_gets_the_live_display
}

@test "a real compiler's diagnostics are in colour on a terminal" {
    real_project
    echo 'int broken() { return missing; }' >real.cpp
    ck configure
    on_terminal 'ck build'
    assert_status 1
    assert_matches $'\e\\[[0-9;]*31m(\e\\[K)?error'
    on_terminal 'ck build --errors full'
    assert_matches $'\e\\[[0-9;]*31m(\e\\[K)?error'
    assert_contains 'real.cpp:1:23: error:' "$(<build/.ck/build.log)"
}

@test "the log grows as the build goes, and the next build replaces it" {
    sources first 1 say early
    sources second 1 await "$SCRATCH/go"
    hungry_project
    ck build -j 2 &>/dev/null 3>&- &
    at_exit touch "$SCRATCH/go"
    wait_until grep -qs 'warning: early' build/.ck/build.log
    touch go
    wait $!
    ck build
    assert_lacks early "$(<build/.ck/build.log)"
}

@test "a huge build.ninja gets one hint, and ninja runs once for a build" {
    sources one 1 take 1
    hungry_project
    ck configure
    truncate -s 2G build/build.ninja
    mkdir bin
    # shellcheck disable=SC2016 # for the stand-in
    printf '#!/bin/sh\necho "start ninja" >>"$HUNGRY_LOG"\n' >bin/ninja
    chmod +x bin/ninja
    sed -i "s|^\(CMAKE_MAKE_PROGRAM:[A-Z]*\)=.*|\1=$SCRATCH/bin/ninja|" build/CMakeCache.txt
    run ck build
    assert_contains 'build.ninja is 2'
    assert_lacks ENABLE_CLANG_CPP_CHECKS
    assert_equal "$(starts_of ninja)" 1
    run -0 ck build
    assert_lacks 'build.ninja is'

    rm build/.ck/manifest-hinted
    printf '%s\n' ENABLE_CLANG_CPP_CHECKS:UNINITIALIZED=ON BUILD_MHA_LIB:BOOL=true >>build/CMakeCache.txt
    run -0 ck build
    assert_lacks ENABLE_CLANG_CPP_CHECKS
    assert_contains -DBUILD_MHA_LIB=OFF

    rm build/.ck/manifest-hinted
    echo ENABLE_CLANG_CPP_CHECKS:BOOL=ON >>build/CMakeCache.txt
    run -0 ck build
    assert_contains -DENABLE_CLANG_CPP_CHECKS=OFF
}
