#!/bin/bash
# Selecting the tests that a change affects, in a built tree of 8,000 sources and 2,000 tests,
# against a ninja run that has nothing to do there.
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"
need cmake ninja git awk

# 40 groups, each with 25 headers, a library of 150 sources and 50 tests of one source.
write_project() {
    mkdir -p include/g{0..39} src/g{0..39}
    touch .ck-project-root
    awk 'function source(path, group, n,    k) {
        for (k = 0; k < 20; k++) printf "#include \"g%d/h%d.h\"\n", group, (n + k) % 25 >path
        close(path)
    }
    BEGIN {
        top = "CMakeLists.txt"
        print "cmake_minimum_required(VERSION 3.21)\nproject(large C)\nenable_testing()" >top
        print "include_directories(include)" >top
        print "set(CMAKE_C_COMPILE_OBJECT \"sh ${CMAKE_SOURCE_DIR}/compile <SOURCE> <OBJECT>\")" >top
        print "set(CMAKE_DEPFILE_FLAGS_C \" \")" >top
        print "set(CMAKE_C_LINK_EXECUTABLE \"touch <TARGET>\")" >top
        print "set(CMAKE_C_CREATE_STATIC_LIBRARY \"touch <TARGET>\")" >top
        for (g = 0; g < 40; g++) {
            dir = "src/g" g
            list = dir "/CMakeLists.txt"
            print "add_subdirectory(" dir ")" >top
            for (n = 0; n < 25; n++) { h = "include/g" g "/h" n ".h"; print "#pragma once" >h; close(h) }
            print "add_library(lib" g " STATIC" >list
            for (n = 0; n < 150; n++) { source(dir "/s" n ".c", g, n); print "s" n ".c" >list }
            print ")" >list
            for (n = 0; n < 50; n++) {
                t = "test_" g "_" n
                source(dir "/" t ".c", g, n)
                print "add_executable(" t " " t ".c)\ntarget_link_libraries(" t " lib" g ")" >list
                print "add_test(NAME " t " COMMAND " t ")" >list
                print "set_tests_properties(" t " PROPERTIES LABELS SMOKE_TEST)" >list
            }
            close(list)
        }
    }'
    # In place of a compiler, which would take minutes: it writes the true list of headers.
    cat >compile <<'END'
deps="$2: $1"
while IFS='"' read -r _ header; do deps="$deps ${0%/*}/include/${header%\"}"; done <"$1"
echo "$deps" >"$2.d"
: >"$2"
END
}

# compare TITLE [MOST_RATIO]
compare() {
    local selected
    [[ $(ninja -C build) == *'no work to do'* ]] || fail 'the tree is not up to date'
    selected=$(ck test --changed --list --json 2>/dev/null | jq '.tests | length')
    ((selected == 50)) || fail "selected $selected tests, not 50"
    time_commands --runs 10 'ck test --changed --list' 'ninja -C build'
    report_ratio "$1" "${TIMES[0]}" "${TIMES[1]}" at-most "${2:-3}"
    report_ratio '  in CPU time' "${CPU_TIMES[0]}" "${CPU_TIMES[1]}" at-most "${2:-3}"
}

write_project
git init -q . && git add . && git commit -qm 'A large project'
cmake -S . -B build -GNinja >/dev/null
echo '*' >build/.gitignore
ninja -C build >/dev/null

# The edit is built too, so that ninja has nothing to do.
echo '/* edited */' >>include/g7/h3.h
ninja -C build >/dev/null
compare 'ck test --changed --list / no-op ninja'

# After CMake has run again, the recorded headers are no longer trusted and every source is read.
cmake -S . -B build >/dev/null
compare 'the same, just after CMake ran'

# One more source for one library. The first call, which is not timed, configures the tree at HEAD.
git checkout -q .
echo 'target_sources(lib7 PRIVATE test_7_0.c)' >>src/g7/CMakeLists.txt
ninja -C build >/dev/null
compare 'the same, compared with the tree at HEAD' 10
