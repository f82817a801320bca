#!/usr/bin/env bats
# A filter that ran no case is not a pass, with the real gtest.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the text of other scripts
load ../../support/common
load ../../support/projects
load ../../support/script_tests

setup_file() {
    [[ -e /usr/include/gtest/gtest.h ]] || unavailable 'GoogleTest is not installed'
    export CASES=$BATS_FILE_TMPDIR/cases
    c++ -x c++ - -o "$CASES" -lgtest -lgtest_main -pthread <<'END'
#include <gtest/gtest.h>
TEST(Scan, Short) {}
TEST(Scan, Long) {}
TEST(Sort, DISABLED_Broken) {}
END
}

setup() {
    script_project
    script_test whole 'exec "$CASES" "$@"'
    script_test silent 'exec "$CASES" "$@" >/dev/null'
}

assert_no_case() {
    run -1 "$@"
    assert_contains 'matches no test case'
    assert_matches 'FAILED .*no case passes the filter'
}

@test "whatever set the filter" {
    script_test by_property 'exec "$CASES"' ENVIRONMENT GTEST_FILTER=Typo
    script_test by_script 'exec "$CASES" --gtest_filter=Typo'
    echo --gtest_filter=Typo >flags
    for name in whole silent; do
        assert_no_case env GTEST_FILTER=Typo ck test $name
        assert_no_case ck test $name --gtest_flagfile="$PWD/flags"
        assert_no_case ck test $name --filter 'Sort.*' --gtest_brief=1
        GTEST_FILTER='*Long' ck test $name
    done
    assert_no_case ck test by_property
    assert_no_case ck test by_script whole
    run -0 --separate-stderr ck test --failed --list --json
    assert_jq '[.tests[].name] | . - ["whole", "silent"]' '["by_property","by_script"]'
}

@test "wherever the report goes, and it still gets there" {
    for name in whole silent; do
        for report in xml:one.xml json:folder/ xml; do
            ck test $name --filter '*Long' --gtest_output=$report
            assert_no_case ck test $name --filter Typo --gtest_output=$report
        done
        GTEST_OUTPUT=json:$name.json ck test $name --filter '*Long'
        assert_contains Long "$(<build/$name.json)"
        assert_no_case env GTEST_OUTPUT=json:$name.json ck test $name --filter Typo
    done
}

@test "a shard may be empty, but not all of them" {
    export GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=2
    ck test whole --filter 'Scan.*' --gtest_output=xml:shard.xml
    assert_contains 'tests="0"' "$(<build/shard.xml)"
    assert_no_case ck test whole --filter Typo
    assert_no_case ck test whole --filter 'Sort.*'
}

@test "a program without a match is skipped when another has one" {
    script_test other 'exec "$CASES" "$@" --gtest_also_run_disabled_tests'
    run -0 --separate-stderr ck test --all --filter 'Sort.*' --json
    assert_statuses 'other=passed silent=skipped whole=skipped'
}
