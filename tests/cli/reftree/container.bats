#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
# bats file_tags=engine,slow,once
load ../../support/common
load ../../support/containers

setup_file() {
    CK_TEST_ENGINE=docker start_engine toolchain
}

@test "a worktree's container takes the main one's options, and keeps its own tree at a ref" {
    new_checkout "$SCRATCH/main"
    git worktree add -q ../second
    ck docker configure -DCMAKE_CXX_FLAGS=-DFROM_MAIN
    cd ../second
    echo 'target_compile_definitions(test_words PRIVATE FAST)' >>CMakeLists.txt
    run -0 ck docker configure
    assert_contains "Taking the options of $SCRATCH/main/build"
    assert_contains -DFROM_MAIN "$(<build/build.ninja)"

    run -0 --separate-stderr ck test --changed --list --json
    assert_jq '.tests[].reason' 'CMakeFiles/test_words.dir/test_words.cpp.o has another command'
    assert_contains FROM_MAIN "$(cat "$STATE"/homes/*/.cache/ck/refs/*/1/build/build.ninja)"
    ck clean --refs
    assert_equal "$(ls "$STATE"/homes/*/.cache/ck/refs)" ''
}
