#!/usr/bin/env bats
# Trees of the generator "Ninja Multi-Config".
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake's ${...}
load ../../support/common
load ../../support/projects

# Each program prints its configuration. `tool` is unknown to ctest.
setup() {
    new_project project C <<'END'
enable_testing()
add_compile_definitions(CONFIG="$<CONFIG>")
foreach(name test_a test_old test_path tool)
  add_executable(${name} ${name}.c)
endforeach()
set_target_properties(test_path tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
add_test(NAME test_a COMMAND test_a)
add_test(old test_old)
add_test(path ${CMAKE_BINARY_DIR}/bin/test_path)
add_test(NAME only_debug CONFIGURATIONS Debug COMMAND test_a)
END
    printf '#include <stdio.h>\nint main(void) { puts("built as " CONFIG); }\n' |
        tee test_{a,old,path}.c >tool.c
    touch a.h
    echo '#include "a.h"' >>test_a.c
    cat >CMakePresets.json <<'END'
{"version": 3, "configurePresets": [
  {"name": "multi", "generator": "Ninja Multi-Config"}, {"name": "single", "generator": "Ninja"}]}
END
    export CK_GPU_TARGET=gfx90a
}

@test "a preset's generator holds, and --build-type picks what is built and tested" {
    run --separate-stderr ck configure --preset multi --json
    assert_jq .build_type Release
    assert_cached CMAKE_GENERATOR 'Ninja Multi-Config'
    for name in test_a old path tool; do
        run ck test "$name"
        assert_success
        assert_contains 'built as Release'
    done
    [ ! -e build/Debug/test_a ]
    ck configure --build-type debug
    run --separate-stderr ck test --all --json
    assert_jq '[.tests[] | select(.status == "passed").name] | sort' '["old","only_debug","path","test_a"]'
    run ck test tool
    assert_contains 'built as Debug'
    assert_contains CMAKE_BUILD_TYPE=Debug "$(ck logs --cmake)"
    ck build --reconfigure test_a
    assert_cached CMAKE_GENERATOR 'Ninja Multi-Config'
    [ -e build/Debug/test_a ]
    ck clean
    [ ! -e build/Debug/test_a ]
}

@test "someone else's tree is listed, built and tested in its default configuration" {
    cmake --preset multi -B build
    run -0 ck build --list test_
    assert_equal "$output" $'test_a\ntest_old\ntest_path'
    ck build test_a test_old
    run --separate-stderr ck test --list --json
    assert_jq '[.tests[] | select(.built).name]' '["test_a","old","only_debug"]'
    run ck test path
    assert_contains 'built as Debug'
}

@test "--changed follows the configuration's graph, before the first build and after it" {
    git init -q . && git add -A && git commit -qm Start
    ck configure --preset multi
    echo '/* edited */' >>a.h
    run --separate-stderr ck test --changed --list --json
    assert_jq '[.tests[].name] | . - ["path"]' '["test_a"]'
    ck build
    run --separate-stderr ck test --changed --json
    assert_jq '[.tests[] | .name, .status]' '["test_a","passed"]'
    git checkout -q .
    echo '/* edited */' | tee -a test_old.c >>test_path.c
    run --separate-stderr ck test --changed --list --json
    assert_jq '[.tests[].name]' '["old","path"]'
}

@test "build --changed builds only what is affected, in all or not" {
    echo 'add_library(apart OBJECT EXCLUDE_FROM_ALL tool.c)' >>CMakeLists.txt
    git init -q . && git add -A && git commit -qm Start
    ck configure --preset multi
    echo '/* edited */' >>tool.c
    ck build --changed
    assert_equal "$(find build -name '*.c.o' -path '*.dir/*' | cut -d/ -f3 | sort | xargs)" 'apart.dir tool.dir'
}

@test "cases that were discovered in another configuration run in this one" {
    # What gtest_discover_tests leaves: one list, from whichever configuration was linked last.
    echo 'add_test(found "${CMAKE_BINARY_DIR}/Debug/test_a" --gtest_filter=A.B)' >>CMakeLists.txt
    ck configure --preset multi --build-type Debug
    ck build
    ck configure --build-type Release
    run --separate-stderr ck test --list --json
    assert_jq '[.tests[] | select(.built).name]' '[]'
    run ck test found
    assert_success
    assert_contains 'built as Release'
}

@test "a configuration that the tree lacks, and another generator, are refused with the fix" {
    ck configure --preset multi
    run ck configure --build-type MinSizeRel
    assert_status 1
    assert_contains 'Debug, Release, RelWithDebInfo'
    assert_contains CMAKE_CONFIGURATION_TYPES
    run ck build --preset single
    assert_status 1
    assert_contains 'ck configure --reconfigure --preset single'
    ck test test_a
    ck configure --reconfigure --preset single
    assert_cached CMAKE_GENERATOR Ninja
    ck test test_a
}

@test "the default configuration gives way when the list loses it, and outlives the generator" {
    ck configure --preset multi
    run --separate-stderr ck configure '-DCMAKE_CONFIGURATION_TYPES=MinSizeRel;Debug' --json
    assert_jq .build_type MinSizeRel
    ck configure --reconfigure --preset single
    assert_cached CMAKE_BUILD_TYPE MinSizeRel
}

@test "a configuration that the project adds itself can be chosen, and stays" {
    printf '%s\n' 'list(APPEND CMAKE_CONFIGURATION_TYPES Profile)' \
        'set(CMAKE_EXE_LINKER_FLAGS_PROFILE "" CACHE STRING "")' >>CMakeLists.txt
    ck configure --preset multi
    ck configure --build-type Profile
    ck configure
    ck configure --reconfigure
    run ck test test_a
    assert_contains 'built as Profile'
}
