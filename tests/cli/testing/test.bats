#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the text of other scripts
load ../../support/common
load ../../support/clock
load ../../support/projects
load ../../support/script_tests

setup() {
    script_project
}

@test "a named test is built alone, and gets its arguments in order, in the build directory" {
    script_test test_a 'pwd; printf "<%s>" "$@"; echo'
    script_test test_b 'exit 0'
    run --separate-stderr ck-test --filter='-*Slow*' test_a one --gtest_repeat=2 -- 'a b' --all
    assert_success
    assert_equal "${lines[0]}" "$PWD/build"
    assert_equal "${lines[1]}" '<one><--gtest_repeat=2><a b><--all><--gtest_filter=-*Slow*>'
    assert_matches '^PASSED +test_a' "${lines[2]}"
    [ ! -e build/bin/test_b ]
    run ck test test_a --filter '-*Slow*'
    assert_contains '<--gtest_filter=-*Slow*>'
}

@test "with no tests, it names the project's own switch for them" {
    printf 'option(%s "" OFF)\n' BUILD_TEST GTEST_BUILD_TESTS USE_LATEST >>CMakeLists.txt
    run ck test --all
    assert_status 1
    assert_matches 'has no tests.*configure with -DBUILD_TEST=ON'
}

@test "a named test's status passes through with a verdict, and 77 is a skip" {
    script_test test_a 'test "$1" = crash && kill -SEGV $$; exit $1'
    run ck test test_a 3
    assert_status 3
    assert_matches 'FAILED +test_a \(status 3'
    run ck test test_a 77
    assert_success
    assert_contains SKIPPED
    run ck test test_a crash
    assert_status 139
    assert_contains 'Segmentation fault'
}

@test "a program that ctest does not know runs too, and a test's properties hold" {
    program ./tool.sh <<<'echo the tool ran; exit 1'
    echo 'script_program(tool)' >>CMakeLists.txt
    script_test test_env 'test "$COLOUR" = blue' ENVIRONMENT COLOUR=blue
    script_test test_inverse 'exit 1' WILL_FAIL ON
    ck test test_env
    ck test test_inverse
    for words in tool --failed; do
        run ck test "$words"
        assert_failure
        assert_contains 'the tool ran'
    done
}

@test "a suite builds what it selects, so an edit is never missed" {
    script_test test_a 'exit 0' LABELS SMOKE_TEST
    script_test test_b 'exit 0' LABELS REGRESSION_TEST
    ck test --smoke
    [ ! -e build/bin/test_b ]
    program ./test_a.sh <<<'echo now it fails; exit 1'
    ck test --smoke --no-build
    run ck test --smoke
    assert_status 8
    assert_contains 'now it fails'
    run ck test --regression --no-build
    assert_status 8
    run ck test test_b --no-build
    assert_status 1
    assert_contains 'test_b is not built'
}

@test "a test that was just added to CMakeLists.txt is found and built" {
    script_test test_a 'exit 0' LABELS SMOKE_TEST
    ck configure
    next_tick
    script_test test_b 'exit 0' LABELS SMOKE_TEST
    run --separate-stderr ck test --smoke --json
    assert_statuses 'test_a=passed test_b=passed'
    next_tick
    script_test test_c 'exit 0'
    ck test test_c
}

@test "selecting nothing, or wrongly, is a failure" {
    script_test test_gemm 'exit 0' LABELS SMOKE_TEST
    run ck test --regression
    assert_status 1
    assert_contains 'no test with the label REGRESSION_TEST'
    run ck test test_gem
    assert_status 1
    assert_contains "Did you mean 'test_gemm'"
    assert_refused 'name a test, or pass --smoke'
    assert_refused '--smoke and --all do not go together' --smoke --all
    assert_refused "no test called 'test_other' with the label SMOKE_TEST" --smoke test_other
    assert_refused "no test called 'x*'" 'x*'
    assert_refused "Did you mean '--smoke'?" --smok
    assert_refused "'all' is not a test" all
    assert_refused '--timeout needs a time' --all --timeout soon
    assert_refused 'CMakeLists.txt: Not a directory' --all --junit CMakeLists.txt/x.xml
    assert_refused 'ck has run no test in' --failed
    [ ! -e build/bin/test_gemm ]
}

@test "a name and a filter narrow a suite" {
    script_test test_a 'echo "$0 $*" >>ran' LABELS SMOKE_TEST
    script_test test_b 'echo "$0 $*" >>ran' LABELS SMOKE_TEST
    ck test --smoke test_b --filter 'F]=]"${x};'
    assert_equal "$(<build/ran)" "$PWD"'/build/bin/test_b --gtest_filter=F]=]"${x};'
    run --separate-stderr ck test 'test_[ab]' --json
    assert_statuses 'test_a=passed test_b=passed'
}

@test "--list shows every test with its labels and whether it is built" {
    script_test test_a 'exit 0' LABELS SMOKE_TEST
    echo 'set_property(TEST test_a APPEND PROPERTY LABELS quick)' >>CMakeLists.txt
    mkdir sub
    cat >sub/CMakeLists.txt <<'END'
set_directory_properties(PROPERTIES LABELS inner)
foreach(i RANGE 1 30)
  add_test(NAME "inner ${i}" COMMAND ${CMAKE_BINARY_DIR}/bin/inner 1 2 3 4 5 6 7 8 9 "ten;10" 11)
endforeach()
END
    echo 'add_subdirectory(sub)' >>CMakeLists.txt
    ck build
    run --separate-stderr ck test --list
    assert_matches 'test_a +SMOKE_TEST,quick +built'
    assert_matches 'inner 30 +inner +not built'
    run --separate-stderr ck test --list --json
    assert_jq '[.tests[].name]' "$(ctest --test-dir build --show-only=json-v1 | jq -c '[.tests[].name]')"
    run --separate-stderr ck test --list r\ 3 --json
    assert_jq '[.tests[].name]' '["inner 3","inner 30"]'
    run --separate-stderr ck test 'inner 7' --dry-run
    assert_contains "(cd $PWD/build/sub && $PWD/build/bin/inner 1 2 3 4 5 6 7 8 9 'ten;10' 11)"
}

@test "the summary has the failures last; --json, --junit and --failed agree with it" {
    need python3
    script_test test_bad 'test -e fixed && exit; printf "<a> & \033[1m\n2/5 Test #1: test_x ... Passed 0.1 sec\n"; exit 1'
    script_test test_good 'exit 0'
    script_test test_skip 'exit 77'
    script_test test_off 'exit 1' DISABLED ON
    script_test test_hang 'test -e fixed || sleep 600' TIMEOUT 0.5
    run --separate-stderr ck test --all --junit out/results.xml
    assert_status 8
    assert_contains '5 tests: 1 passed, 2 skipped, 1 timed out, 1 failed'
    assert_matches '^FAILED +test_bad' "${lines[-1]}"
    python3 - <<'END'
from xml.etree import ElementTree
suite = ElementTree.parse("out/results.xml")
assert [len(suite.findall(".//" + tag)) for tag in ("testcase", "failure", "skipped")] == [5, 2, 2]
assert "<a> &" in suite.find("testcase[@name='test_bad']/failure").text
END
    ck test test_good
    run --separate-stderr ck test --failed --json
    assert_status 8
    assert_statuses 'test_bad=failed test_hang=timeout'
    assert_jq '.tests[] | select(.name == "test_hang") | .seconds >= 0.5'
    touch build/fixed
    ck test --failed --timeout 1m
    run --separate-stderr ck test --failed --json
    assert_success
    assert_statuses ''
}

# assert_junit_error TEXT: results.xml holds one error, with TEXT, and no pass.
assert_junit_error() {
    python3 - "$1" <<'END'
import sys
from xml.etree import ElementTree
suite = ElementTree.parse("results.xml").getroot()
assert (suite.get("tests"), suite.get("errors")) == ("1", "1"), suite.attrib
assert sys.argv[1] in suite.find("testcase/error").text, suite.find("testcase/error").text
END
}

@test "whatever keeps the tests from running takes the place of an earlier --junit report" {
    need python3
    script_test test_a 'exit 0'
    ck test --all --junit passes.xml
    for pair in '--smoke:no test with the label' '--all --timeout soon:soon' '--smok:--smok' \
        '--all --preset none:CMakePresets.json' '--all --name box:ocker' '--all --name x --native:--native'; do
        cp passes.xml results.xml
        # shellcheck disable=SC2086
        run ck test --junit results.xml ${pair%:*}
        assert_status 1
        assert_junit_error "${pair#*:}"
    done
    ln -sf passes.xml results.xml
    rm test_a.sh
    run ck test --all --junit results.xml
    assert_status 1
    assert_junit_error 'the build failed in 1 job'
    [ -L results.xml ]
}

@test "a run that is cut short leaves no report of passes alone" {
    script_test test_a 'exit 0'
    script_test test_hang 'test -e hang || exit 0; echo $$ >pid; mv pid started; exec sleep 600' DEPENDS test_a
    for signal in TERM KILL; do
        rm -f build/{hang,started}
        ck test --all --junit results.xml
        touch build/hang
        TMPDIR=$SCRATCH ck test --all --junit results.xml &>/dev/null 3>&- </dev/null &
        wait_until test -e build/started
        kill "-$signal" $!
        wait $! || true
        kill "$(<build/started)" || true
        if [[ $signal == TERM ]]; then
            assert_contains '<error message="interrupted"' "$(<results.xml)"
        else
            [ ! -e results.xml ]
        fi
    done
}

@test "--junit removes nothing for --list or --dry-run, and never another file" {
    script_test test_a 'exit 0'
    ck test --all --junit results.xml
    cp results.xml before
    ck test --list --junit results.xml
    ck test --all --dry-run --junit results.xml
    cmp before results.xml
    echo 'print("<testsuite></testsuite>")' >report.py
    printf '\0data' >data.bin
    echo '<?xml version="1.0"?><project/>' >pom.xml
    for other in test_a.sh report.py data.bin pom.xml; do
        cp "$other" before
        run ck test --all --junit "$other"
        assert_status 1
        assert_contains 'not an earlier report'
        cmp before "$other"
    done
}

@test "--timeout ends a test with all that it started" {
    script_test test_hang 'sleep 600 & echo $! >child; wait'
    for words in test_hang --all; do
        # Longer, where the time ran out before the test had started its child.
        for seconds in 1 4 16 64; do
            run --separate-stderr ck test "$words" --timeout "${seconds}s" --json
            assert_failure
            assert_statuses test_hang=timeout
            [[ ! -s build/child ]] || break
        done
        [ -s build/child ]
        wait_until process_gone "$(<build/child)"
        rm build/child
    done
}

@test "a signal ends the tests and never gives status 0" {
    script_test test_hang 'echo $$ >pid.new; mv pid.new pid; exec sleep 600'
    for words in test_hang --all; do
        ck test "$words" >/dev/null 2>&1 3>&- &
        local pid=$! result=0
        wait_until test -e build/pid
        kill -TERM "$pid"
        wait "$pid" || result=$?
        assert_equal "$result" 143
        wait_until process_gone "$(<build/pid)"
        rm build/pid
    done
}

@test "each GPU runs one test at a time, and all of them work at once" {
    for _ in 0 1 2 3; do add_amd_gpu 90402; done
    # A test passes only if it has its GPU to itself while all three are busy or have been.
    for name in a b c d e f; do
        script_test "test_$name" 'gpu=$ROCR_VISIBLE_DEVICES
            test -z "$HIP_VISIBLE_DEVICES" && mkdir "busy$gpu" && touch "used$gpu" || exit 1
            until test -e used0 -a -e used2 -a -e used3; do sleep 0.05; done
            rmdir "busy$gpu"'
    done
    script_test test_whole 'test "$HIP_VISIBLE_DEVICES" = 0,2,3 && ! ls -d busy*' RUN_SERIAL ON
    HIP_VISIBLE_DEVICES=0,2,3 ck test --all --timeout 60
    assert_equal "$(cd build && echo used*)" 'used0 used2 used3'
}

@test "fixtures are built and run with the test that needs them" {
    script_test test_main 'test -e ready' FIXTURES_REQUIRED data LABELS SMOKE_TEST
    script_test set_up 'touch ready' FIXTURES_SETUP data
    script_test tear_down 'rm ready' FIXTURES_CLEANUP data
    for words in --smoke test_main; do
        run --separate-stderr ck test "$words" --json
        assert_statuses 'set_up=passed tear_down=passed test_main=passed'
    done
}

@test "a test that names nothing built has everything built, and is told so" {
    program ./tool.sh </dev/null
    echo 'script_program(tool)
        add_test(NAME indirect COMMAND sh -c "cd bin; PATH=. tool")' >>CMakeLists.txt
    run ck test --all
    assert_success
    assert_contains 'indirect names nothing that is built here'
}

@test "a fixture does not get the test's arguments" {
    script_test test_a 'exit 0' FIXTURES_REQUIRED files
    script_test tidy 'rm -f "$@"' FIXTURES_CLEANUP files
    touch input
    ck test test_a "$PWD/input"
    [ -e input ]
}

@test "generated data is never stale" {
    script_program=$PWD/build/bin/test_data
    program ./test_data.sh <<<'grep -q good "$1"'
    cat >>CMakeLists.txt <<END
script_program(test_data)
add_custom_command(OUTPUT data COMMAND cp $PWD/data.in data DEPENDS data.in)
add_custom_target(all_data ALL DEPENDS data)
add_test(NAME test_data COMMAND $script_program $PWD/build/data $PWD/build/written)
END
    echo good >data.in
    ck build
    echo bad >data.in
    touch -d '1 hour' data.in
    run ck test test_data
    assert_status 1
    assert_matches 'FAILED +test_data'
}

@test "passing under a filter does not clear a failure" {
    script_test test_a 'test $# = 1'
    run ck test test_a
    assert_status 1
    ck test test_a --filter '*Good*'
    run --separate-stderr ck test --failed --json
    assert_statuses test_a=failed
}

# gtest_project: with the program `cases`, and stdin as the rest of its CMakeLists.txt.
gtest_project() {
    [[ -e /usr/include/gtest/gtest.h ]] || unavailable 'GoogleTest is not installed'
    new_project ../gtest CXX <<END
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(cases cases.cpp)
target_link_libraries(cases GTest::gtest_main)
$(cat)
END
}

@test "real gtest: discovered cases are built and filtered, and an empty filter fails" {
    gtest_project <<'END'
set_target_properties(cases PROPERTIES OUTPUT_NAME renamed)
gtest_discover_tests(cases DISCOVERY_TIMEOUT 60 PROPERTIES LABELS SMOKE_TEST)
END
    printf '%s\n' '#include <gtest/gtest.h>' 'TEST(A, Quick) {}' 'TEST(A, Slow) { FAIL(); }' >cases.cpp
    CXX=c++ ck configure --build-type None
    run --separate-stderr ck test --smoke --json
    assert_statuses 'A.Quick=passed A.Slow=failed'
    run --separate-stderr ck test --smoke --json --filter '-*Slow*'
    assert_statuses A.Quick=passed
    run --separate-stderr ck test --smoke --json --filter 'A.*'
    assert_statuses 'A.Quick=passed A.Slow=failed'
    ck test A.Quick
    ck test cases --gtest_filter='*Quick'
    run ck test cases --filter Nothing
    assert_status 1
    assert_contains 'matches no test case'
    run ck test --smoke --filter Nothing
    assert_status 1
}

@test "real gtest: cases that are discovered at test time are found, with either generator" {
    gtest_project <<<'gtest_discover_tests(cases DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)'
    printf '%s\n' '#include <gtest/gtest.h>' 'TEST(A, Quick) {}' >cases.cpp
    for generator in Ninja 'Ninja Multi-Config'; do
        cmake -S . -B "$generator" -G "$generator"
        run --separate-stderr ck test --all --json --build-dir "$generator"
        assert_statuses A.Quick=passed
    done
}

# discovering_project MODE: the programs `cases` and `more`, with the cases A.Fp16 and B.Other.
# They stand in for gtest's, which take long to compile. A case whose name holds "Bad" fails.
discovering_project() {
    new_project "../$1" C <<END
enable_testing()
include(GoogleTest)
foreach(name cases more)
  add_executable(\${name} \${name}.c)
  gtest_discover_tests(\${name} DISCOVERY_MODE $1 DISCOVERY_TIMEOUT 60)
endforeach()
END
    write_cases cases A Fp16
    write_cases more B Other
}

# write_cases PROGRAM SUITE CASE...
write_cases() {
    next_tick
    cat >"$1.c" <<END
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    if (strcmp(argv[1], "--gtest_list_tests") == 0)
        fputs("$2.\\n$(printf '  %s\\n' "${@:3}")", stdout);
    return strstr(argv[1], "Bad") != NULL;
}
END
}

@test "a case that is new since the last build is found by a filter, a pattern and its name" {
    for mode in POST_BUILD PRE_TEST; do
        discovering_project $mode
        ck test --all
        write_cases more B Other BadFp16
        run --separate-stderr ck test --all --filter '*Fp16' --json
        assert_statuses 'A.Fp16=passed B.BadFp16=failed'
        write_cases more B Other NewFp16
        run --separate-stderr ck test '*Fp16' --json
        assert_statuses 'A.Fp16=passed B.NewFp16=passed'
        write_cases more B Other Third
        ck test B.Third
        write_cases more B Other Fourth
        run --separate-stderr ck test cases B.Fourth --json
        assert_statuses 'A.Fp16=passed B.Fourth=passed'
        echo 'not C' >more.c
        ck test A.Fp16
        ck test 'case*' --filter '*Fp16'
        run -1 ck test csaes
        assert_contains "Did you mean 'cases'"
    done
}

@test "a Catch2 case that is new since the last build is found by its name, a pattern and -R" {
    [[ -e /usr/lib/cmake/Catch2/Catch.cmake ]] || unavailable 'Catch2 is not installed'
    new_project ../catch C <<'END'
enable_testing()
include(/usr/lib/cmake/Catch2/Catch.cmake)
add_executable(cases cases.c)
catch_discover_tests(cases)
END
    local names='adds up' choice
    for choice in 'adds up:adds up' 'scans:scans' 'sorts twice:*twice' 'merges:-Rmerg'; do
        next_tick
        [[ $names == "${choice%:*}" ]] || names+="\\n${choice%:*}"
        # It stands in for a Catch2 program, which takes long to compile.
        cat >cases.c <<END
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) { return strcmp(argv[1], "--list-test-names-only") ? 0 : puts("$names"); }
END
        local selector=("${choice#*:}")
        [[ $choice != *:-R* ]] || selector=(-R "${choice#*:-R}")
        run -0 --separate-stderr ck test "${selector[@]}" --json
        assert_statuses "${choice%:*}=passed"
    done
}

@test "a program that failed to name its cases at test time is built again" {
    discovering_project PRE_TEST
    echo 'int main(void) { return 3; }' >more.c
    for _ in 1 2; do
        run -1 ck test --all
        assert_contains 'cannot list the tests'
    done
    write_cases more B Other
    run --separate-stderr ck test --all --json
    assert_statuses 'A.Fp16=passed B.Other=passed'
}

@test "a program whose cases were all disabled, or that had none, is built again" {
    for mode in POST_BUILD PRE_TEST; do
        discovering_project $mode
        write_cases more B DISABLED_Bad
        ck test --all
        write_cases more B Bad
        run --separate-stderr ck test --all --json
        assert_statuses 'A.Fp16=passed B.Bad=failed'
        write_cases more B Other
        sed -i 's/fputs(".*"/fputs(""/' more.c
        for _ in 1 2; do
            run --separate-stderr ck test --all --json
            assert_statuses A.Fp16=passed
        done
        run --separate-stderr ck test cases more --json -- --any
        assert_statuses 'A.Fp16=passed more=passed'
        write_cases more B Bad
        run --separate-stderr ck test --all --json
        assert_statuses 'A.Fp16=passed B.Bad=failed'
    done
}

# compiled_project: stdin follows a set-up in which programs go to bin. a.c returns 0.
compiled_project() {
    new_project '../with space' C < <(
        echo 'enable_testing()'
        echo 'set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)'
        cat
    )
    returns 0
}

returns() {
    next_tick
    echo "int main(void) { return $1; }" >a.c
}

@test "a program that a renamed or moved target has left in bin is not run" {
    compiled_project <<'END'
add_executable(test_old a.c)
add_test(NAME test_old COMMAND test_old)
add_executable(moved a.c)
END
    ck build
    returns 3
    sed -i s/test_old/test_new/g CMakeLists.txt
    echo 'set_target_properties(moved PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)' >>CMakeLists.txt
    for _ in 1 2; do
        run -1 ck test test_old
        assert_contains "no test called 'test_old'"
        run -3 ck test moved
    done
    ck test test_old --no-build
}

@test "a program is built when no target, or only a library, has its name" {
    compiled_project <<'END'
add_library(gemm library.c)
foreach(name gemm tool)
  add_executable(${name}_cli a.c)
  set_target_properties(${name}_cli PROPERTIES OUTPUT_NAME ${name})
endforeach()
add_test(NAME gemm COMMAND gemm_cli)
END
    echo 'int library;' >library.c
    ck test gemm
    ck build
    returns 3
    run -3 ck test gemm
    run -3 ck test tool
}

@test "a copy of a program that ninja does not know is made again" {
    compiled_project <<'END'
add_executable(a a.c)
add_custom_target(stage ALL COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:a> staged/a)
add_test(NAME installed COMMAND ${CMAKE_BINARY_DIR}/staged/a)
END
    ck test installed
    returns 3
    run -3 ck test installed
}

@test "--all builds all that ninja would, such as a plug-in that no command names" {
    compiled_project <<'END'
add_executable(helper a.c)
add_executable(runner runner.c)
add_test(NAME run COMMAND runner)
END
    echo 'int execv(); int main(int c, char **v) { return execv("bin/helper", v); }' >runner.c
    ck test --all
    returns 3
    run -8 ck test --all
}

@test "a helper that a test's environment names is built" {
    compiled_project <<'END'
add_executable(runner runner.c)
add_executable(helper a.c)
add_test(NAME run COMMAND runner)
set_tests_properties(run PROPERTIES ENVIRONMENT_MODIFICATION HELPER=set:$<TARGET_FILE:helper>)
END
    printf '#include <%s.h>\n' stdlib unistd >runner.c
    echo 'int main(int c, char **v) { return execv(getenv("HELPER"), v); }' >>runner.c
    ck test run
    returns 3
    run -3 ck test run
}

@test "a target that a test expects not to compile is left to that test" {
    compiled_project <<'END'
add_library(rejected OBJECT EXCLUDE_FROM_ALL a.c)
add_test(NAME rejected COMMAND ${CMAKE_COMMAND} --build . --target rejected)
set_tests_properties(rejected PROPERTIES WILL_FAIL ON)
END
    echo 'not C' >a.c
    ck test --all
    returns 0
    run -8 ck test --all
}

@test "a test that is no longer disabled runs" {
    script_test test_a 'exit 1' DISABLED ON
    ck configure
    next_tick
    sed -i 's/DISABLED ON//' CMakeLists.txt
    run --separate-stderr ck test --all --json
    assert_statuses test_a=failed
}

@test "properties mean what they do to ctest, for a test alone too" {
    script_test test_own 'exit 77' SKIP_RETURN_CODE 3
    script_test test_env 'test "$A $B" = "1 2;3"' ENVIRONMENT A=1
    echo 'set_tests_properties(test_env PROPERTIES ENVIRONMENT [[B=2\;3]])' >more.cmake
    echo 'set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_SOURCE_DIR}/more.cmake)' >top
    mkdir later && mv top later/CMakeLists.txt
    echo 'add_subdirectory(later)' >>CMakeLists.txt
    run --separate-stderr ck test --all --json
    assert_statuses 'test_env=passed test_own=failed'
    ctest --test-dir build -R test_env
    ck test test_env
    run -77 ck test test_own
}
