#!/usr/bin/env bats
# Plain ctest beside ck: each test's arguments, folder, environment and result must be the same.
# shellcheck disable=SC2016 # a name with a dollar
# bats file_tags=slow,once
load ../../support/common
load ../../support/machine
load ../../support/toolchains

ODD='t_odd (a|b)* "$x" #\;'

# The tree is plain CMake's. ck builds in it first, so it has to find out what the tests need.
start() {
    need cc python3
    use_toolchain "$1"
    use_empty_machine
    cp -R "$FIXTURES/differential/tests" 'a project'
    cd 'a project' || return
    touch .ck-project-root
    cmake --preset usual >/dev/null
    export RECORDS=$SCRATCH/records
}

# Each start of the probe, in order. A shell sets _, and ctest's own PWD is not a test's folder.
print_records() {
    local file
    for file in "$RECORDS"/*; do
        [[ ! -e $file ]] || grep -v '^\(_\|OLDPWD\|PWD\)=' "$file" | sort | paste -sd ' '
    done | sort
    rm -rf "$RECORDS"
}

print_ctest_results() {
    python3 - "$SCRATCH/ctest.xml" <<'END' | sort
import sys
from xml.etree import ElementTree
for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    skip = case.find("skipped")
    skipped = case.get("status") == "disabled" or skip is not None and skip.get("message").startswith("SKIP_")
    print(case.get("name"), "passed" if case.get("status") == "run" else "skipped" if skipped else "failed")
END
}

# compare CK_ARGUMENT... --vs CTEST_ARGUMENT...
compare() {
    local ours=() status=0 theirs=0
    while [[ $1 != --vs ]]; do ours+=("$1") && shift; done
    mkdir "$RECORDS"
    ck test "${ours[@]}" --json >"$SCRATCH/ck.json" 2>"$SCRATCH/ck.log" </dev/null || status=$?
    {
        echo "fails: $((status != 0))"
        jq -r '.tests[] | "\(.name) \(.status | sub("timeout"; "failed"))"' "$SCRATCH/ck.json" | sort
        print_records
    } >"$SCRATCH/ours"
    mkdir "$RECORDS"
    [[ $2 == --preset ]] || set -- "$@" --test-dir build
    ctest "${@:2}" --output-junit "$SCRATCH/ctest.xml" &>/dev/null </dev/null || theirs=$?
    { echo "fails: $((theirs != 0))" && print_ctest_results && print_records; } >"$SCRATCH/theirs"
    (($(wc -l <"$SCRATCH/theirs") > 1)) || fail "ctest ran nothing for ${*:2}"
    cmp -s "$SCRATCH"/{ours,theirs} ||
        fail "ck test ${ours[*]}" "$(git diff --no-index --word-diff=porcelain "$SCRATCH"/{theirs,ours} | grep '^[-+]')" "$(<"$SCRATCH/ck.log")"
}

compare_selections() {
    run --separate-stderr ck test --list --json
    assert_jq '.tests[] | select(.name == "t_launched").built' false
    compare launched --vs -R '^t_launched$'
    assert_matches 'EMULATED=1 .* folder=.*/bin/launched> <exit=0>' "$(<"$SCRATCH/ours")"
    compare --all --vs -E '^$'
    local name names
    mapfile -t names < <(ctest --test-dir build --show-only=json-v1 | jq -r '.tests[].name' | sort -u)
    ((${#names[@]} > 25))
    for name in "${names[@]}"; do
        [[ $name == "$ODD" ]] || compare "$name" --vs -R "^$name\$"
    done
    compare "$ODD" --vs -R '^t_odd'
    compare t_plain t_twice t_fixture --vs -R '^t_(plain|twice|fixture)$'
    compare 't_*f*' --vs -R '^t_.*f'
    compare -L inner --vs -L inner
    compare -R fixture -FS bad --vs -R fixture -FS bad
    compare -R plain -I 2,2 -U --vs -R plain -I 2,2 -U ON
    compare t_other_configuration -C Nightly --vs -R other_conf -C Nightly
    compare --preset some --vs --preset some
}

@test "with the oldest toolchain, a test is the same however it is selected" {
    start oldest
    compare_selections
}

@test "with the newest toolchain, a test is the same however it is selected" {
    start newest
    compare_selections
}

@test "with the newest toolchain, a program that had no case gains one" {
    [[ -e /usr/include/gtest/gtest.h ]] || unavailable 'GoogleTest is not installed'
    start newest
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(properties CXX)
enable_testing()
include(GoogleTest)
add_executable(cases cases.cpp)
target_link_libraries(cases gtest_main gtest)
gtest_discover_tests(cases DISCOVERY_TIMEOUT 60 PROPERTIES LABELS quick)
END
    touch cases.cpp
    ninja -C build
    printf '%s\n' '#include <gtest/gtest.h>' 'TEST(New, Case) { FAIL(); }' >cases.cpp
    touch -d '2 seconds' cases.cpp
    compare --label quick --vs -L quick
}
