#!/usr/bin/env bats
# ck build FILE, and compile_commands.json.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake's ${...}
load ../../support/common
load ../../support/clock
load ../../support/projects

setup() {
    new_project 'my project' C <<'END'
include_directories(include)
add_library(one STATIC src/small.c src/large.c src/other.c src/guarded.c)
add_library(two OBJECT EXCLUDE_FROM_ALL src/other.c)
END
    mkdir include src
    echo '#include "inner.h"' >include/outer.h
    touch include/{inner,unused,windows}.h
    echo '#include "outer.h" /* small */' >src/small.c
    echo '#include "outer.h" /* a good deal larger than the other, and than the guarded one */' >src/large.c
    echo 'int other;' >src/other.c
    printf '%s\n' '#if 0' '#include "windows.h"' '#endif' >src/guarded.c
}

objects() {
    find build -name '*.c.o' -path '*.dir/*' | sed 's|.*CMakeFiles/||; s|.dir/src||' | sort | xargs
}

@test "a source is compiled for each of its targets, from any folder, and nothing else is" {
    (cd src && ck build other.c)
    assert_equal "$(objects)" 'one/other.c.o two/other.c.o'
    [ ! -e build/libone.a ]
    next_tick
    echo 'not C' >src/other.c
    run -1 ck build -k 0 "$PWD/src/other.c"

    echo 'int added;' >src/added.c
    run -1 ck build src/added.c
    assert_contains 'nothing in build compiles or includes src/added.c'
    next_tick
    echo 'add_library(three OBJECT src/added.c)' >>CMakeLists.txt
    ck build src/added.c
    assert_contains three/added.c.o "$(objects)"
}

@test "a header is compiled through the smallest source, and later through the quickest" {
    run -0 ck build include/inner.h
    assert_contains 'Compiling src/small.c'
    assert_equal "$(objects)" one/small.c.o
    ck build
    printf '%s\n' '1000 90000 whole CMakeFiles/one.dir/src/small.c.o' >>build/.ck/history
    next_tick
    echo 'not C' >include/inner.h
    run -1 ck build include/inner.h
    assert_contains 'Compiling src/large.c'
    assert_contains 'failed in 1 job'
}

@test "with no times to go by, a small target comes before a small file" {
    cp src/large.c src/example.c
    echo 'add_library(example OBJECT src/example.c)' >>CMakeLists.txt
    ck build include/inner.h
    assert_equal "$(objects)" example/example.c.o
}

@test "a header that the compiler does not read is no success" {
    run -1 ck build include/unused.h
    assert_equal "$(objects)" ''
    run -1 ck build include/windows.h
    assert_contains 'did not read include/windows.h'
    next_tick
    echo '#include "windows.h"' >>src/large.c
    run -0 ck build include/windows.h
    assert_contains 'Compiling src/large.c'
}

@test "a header that CMake reads or writes is compiled like any other" {
    echo 'configure_file(include/inner.h made/copy.h)
        target_include_directories(one PRIVATE ${CMAKE_BINARY_DIR}/made)' >>CMakeLists.txt
    echo 'not C' >include/inner.h
    echo '#include "copy.h"' >>src/guarded.c
    run -1 ck build "$PWD/include/inner.h"
    assert_contains 'failed in 1 job'
    run -1 ck build build/made/copy.h
    assert_contains 'failed in 1 job'
}

@test "a header may be read through a precompiled one" {
    echo 'target_precompile_headers(two PRIVATE include/unused.h)' >>CMakeLists.txt
    ck build include/unused.h
    next_tick
    echo 'not C' >include/unused.h
    run -1 ck build include/unused.h
    assert_contains 'failed in 1 job'
}

@test "a target that this configuration leaves out is no typo" {
    cat >>CMakeLists.txt <<'END'
function(add_example_executable name source)
  message("adding example ${name}")
  message("removing wmma example ${source} ")
endfunction()
add_example_executable(example_wmma wmma.cpp)
message(STATUS "Skipping example_fp8: it needs gfx942")
END
    git init -q && git add -A
    run -0 --separate-stderr ck configure
    assert_contains Skipping
    assert_contains removing "$stderr"
    for command in build run test; do
        run -1 ck "$command" example_wmma
        assert_matches $'CMakeLists.txt:[0-9]+ adds it.*\n *CMake said: removing wmma example wmma.cpp$'
    done
    run -1 ck build example_fp8
    assert_contains 'CMake said: Skipping example_fp8: it needs gfx942'
    run -1 ck build onee
    assert_matches "Did you mean '?one"
}

@test "CMake's two streams keep their lines apart in the log" {
    echo 'printf half >&2; sleep 0.1; echo whole; sleep 0.1; echo " a line" >&2' >talk.sh
    echo "execute_process(COMMAND sh \"$PWD/talk.sh\")" >>CMakeLists.txt
    run -0 --separate-stderr ck configure
    grep -qx whole build/.ck/configure.log
    grep -qx 'half a line' build/.ck/configure.log
}

@test "a target or an output wins over a file of its name" {
    touch one all
    ck build one all
    [ -e build/libone.a ]
    next_tick
    echo 'int changed;' >>src/other.c
    ck build build/libone.a
    nm build/libone.a | grep -q changed
}

@test "a new tree has compile_commands.json, unless something says otherwise" {
    ck configure
    assert_equal "$(jq length build/compile_commands.json)" 5
    ck configure -B by-option -DCMAKE_EXPORT_COMPILE_COMMANDS=OFF
    ck configure -B by-option --reconfigure
    CMAKE_EXPORT_COMPILE_COMMANDS=OFF ck configure -B by-variable
    echo '{"version": 3, "configurePresets": [{"name": "off", "binaryDir": "by-preset",
        "cacheVariables": {"CMAKE_EXPORT_COMPILE_COMMANDS": false}}]}' >CMakePresets.json
    ck configure --preset off
    cmake -B plain -G Ninja .
    ck configure -B plain
    assert_equal "$(echo ./*/compile_commands.json)" ./build/compile_commands.json
}
