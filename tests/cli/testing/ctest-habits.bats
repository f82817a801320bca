#!/usr/bin/env bats
# Several names, and ctest's own options, presets and files.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the text of other scripts
load ../../support/common
load ../../support/projects
load ../../support/script_tests

setup() {
    script_project
}

# assert_ran TEXT: the lines that tests have added to build/ran, sorted. Empties the file.
assert_ran() {
    assert_equal "$(sort build/ran | paste -sd '|')" "$1"
    : >build/ran
}

logging_tests() {
    local name
    for name; do
        script_test "$name" 'echo "${0##*/}${SUFFIX-}" "$@" >>ran' LABELS "${name#*_}"
    done
}

@test "each name selects its tests, and what is no test goes to all of them" {
    logging_tests add_f16 add_f32 scan_f16
    run -0 ck test add_f16 big scan_f16 --size 4 -M 512 -N 512 -- add_f32 -R x
    assert_contains "'big' is no test"
    assert_ran 'add_f16 big --size 4 -M 512 -N 512 add_f32 -R x|scan_f16 big --size 4 -M 512 -N 512 add_f32 -R x'
    [ ! -e build/bin/add_f32 ]
    ck test scan_f16 'add*'
    assert_ran 'add_f16|add_f32|scan_f16'
    assert_refused "no test called 'ad_f16'" ad_f16 scan_f16
    assert_ran ''
}

@test "-R, -E, -L, -LE and -I select what they do for ctest, and only that is built" {
    logging_tests add_f16 add_f32 scan_f16 scan_f32
    ck test -R '^add' -LE 32
    assert_ran add_f16
    assert_equal "$(ls build/bin)" add_f16
    local options expected
    for options in '-E add' '-L f32' '--label-exclude=f16 --tests-regex=scan|x' '-I 2,3' '-R scan -I 2,2'; do
        # shellcheck disable=SC2086
        ck test $options
        expected=$(sort build/ran | paste -sd '|') && : >build/ran
        # shellcheck disable=SC2086
        ctest --test-dir build ${options//=/ }
        assert_ran "$expected"
    done
    run --separate-stderr ck test -N -E 16 --json
    assert_jq '[.tests[].name]' '["add_f32","scan_f32"]'
    assert_refused 'no test for -R nothing' -R nothing
    ck test -R nothing --no-tests=ignore
}

@test "ctest's other options reach it, or are refused" {
    script_test flaky 'echo >>runs; test "$(wc -l <runs)" != 3'
    script_test later 'touch later-ran'
    run -1 ck test flaky --repeat until-fail:9
    assert_equal "$(wc -l <build/runs)" 3
    printf '\n\n' >build/runs
    run -0 --separate-stderr ck test flaky --repeat=until-pass:9 --json
    assert_statuses flaky=passed
    printf '\n\n' >build/runs
    run -8 ck test --all --stop-on-failure --output-junit report.xml
    [ ! -e build/later-ran ]
    assert_contains 'status="fail"' "$(<report.xml)"
    run -0 --separate-stderr ck test --rerun-failed --json
    assert_statuses flaky=passed
    assert_refused "cannot pass on ctest's option -T" flaky -T memcheck
    assert_refused '--repeat needs a value' flaky --repeat
    run ck test flaky --repeat sometimes:3
    assert_failure
    assert_contains 'repeat'
}

@test "a test preset selects, and sets the environment, as it does for ctest" {
    logging_tests add_f16 add_f32 scan_f16
    cat >CMakePresets.json <<'END'
{"version": 3, "configurePresets": [{"name": "dev", "generator": "Ninja", "binaryDir": "build"}],
 "testPresets": [
  {"name": "few", "configurePreset": "dev", "environment": {"SUFFIX": "!"},
   "filter": {"exclude": {"name": "^add_f16"}}, "output": {"outputLogFile": "few.log"}},
  {"name": "quiet", "inherits": "few", "output": {"quiet": true}},
  {"name": "mute", "configurePreset": "dev", "output": {"quiet": true}},
  {"name": "shows", "inherits": "few", "execution": {"showOnly": "human"}},
  {"name": "none", "configurePreset": "dev", "filter": {"include": {"name": "nothing"}},
   "execution": {"noTestsAction": "ignore"}}]}
END
    ck test --preset few
    assert_ran 'add_f32!|scan_f16!'
    [ ! -e build/bin/add_f16 ]
    ck test --preset few 'add*' -- x
    assert_ran 'add_f32! x'
    ck test --preset none
    run -0 ck test --preset shows
    assert_contains add_f32
    assert_ran ''
    run -0 --separate-stderr ck test --preset quiet --json
    assert_statuses 'add_f32=passed scan_f16=passed'
    assert_ran 'add_f32!|scan_f16!'
    program ./scan_f16.sh <<<'exit 1'
    run -8 --separate-stderr ck test --preset quiet -O other.log --json
    assert_statuses 'add_f32=passed scan_f16=failed'
    echo 'set_tests_properties(add_f16 PROPERTIES WORKING_DIRECTORY /nonexistent)' >>CMakeLists.txt
    run -8 --separate-stderr ck test --preset mute --json
    assert_statuses 'add_f16=failed add_f32=passed scan_f16=failed'
}

@test "a test may have the name of a suite" {
    logging_tests smoke
    ck configure
    ck test smoke
    assert_ran smoke
    assert_refused 'Did you mean --regression' regression
}

@test "--all with some tests left out still builds all that ninja would" {
    script_test uses_helper bin/helper
    script_test slow true
    program ./helper.sh <<<true
    echo 'script_program(helper)' >>CMakeLists.txt
    ck test --all
    program ./helper.sh <<<false
    run -8 ck test --all -E slow
}

@test "tests of one name all run, and the failure of any is remembered" {
    mkdir one two
    echo 'add_test(NAME same COMMAND true)' >one/CMakeLists.txt
    echo 'add_test(NAME same COMMAND false)' >two/CMakeLists.txt
    printf 'add_subdirectory(%s)\n' one two >>CMakeLists.txt
    for selector in same --failed; do
        run -8 --separate-stderr ck test "$selector" --json
        assert_statuses 'same=failed same=passed'
    done
}

@test "a disabled test is neither built nor run, however it is selected" {
    script_test off 'exit 3' DISABLED ON LABELS nightly
    for selector in off --label=nightly; do
        run -0 ck test "$selector"
        assert_matches 'SKIPPED +off \(disabled'
    done
    [ ! -e build/bin/off ]
}

@test "a missing program fails even where failure is expected" {
    echo 'add_test(NAME gone COMMAND /nonexistent/program)
        set_tests_properties(gone PROPERTIES WILL_FAIL ON)' >>CMakeLists.txt
    for selector in gone --all; do
        run -8 ck test "$selector"
        assert_contains 'cannot find the program /nonexistent/program'
        assert_matches 'FAILED +gone \(Not Run'
    done
}

@test "CTestCustom.cmake holds, and its commands run once, in the build directory" {
    logging_tests add_f16 add_f32 scan_f16
    ck configure
    program build/note <<<'echo "$1" >>ran'
    printf 'set(CTEST_CUSTOM_%s)\n' 'TESTS_IGNORE add_f16' 'PRE_TEST "./note before"' \
        'POST_TEST "./note after"' >build/CTestCustom.cmake
    ck test scan_f16
    assert_ran 'after|before|scan_f16'
}

@test "a named test has ck's input, its own stderr, and a terminal if ck has one" {
    need script
    script_test talk 'test -t 1 && echo on a terminal; read -r line; echo "got $line"; echo aside >&2'
    script_test judged 'echo fine' PASS_REGULAR_EXPRESSION fine
    run -0 --separate-stderr ck test talk <<<hello
    assert_equal "${lines[0]}" 'got hello'
    assert_contains aside "$stderr"
    run -0 script -qec 'ck test talk </dev/null' /dev/null </dev/null
    assert_contains 'on a terminal'
    run -0 --separate-stderr ck test judged
    assert_equal "${lines[0]}" fine
}

@test "a test that picks its GPUs, or has several ranks, sees what it would under ctest" {
    add_amd_gpus 4
    program ./mpirun <<<'exec "$@"'
    local masks='echo "${0##*/} ${ROCR_VISIBLE_DEVICES:+pinned}${HIP_VISIBLE_DEVICES-}" >>ran'
    script_test plain "$masks"
    script_test own "$masks" ENVIRONMENT_MODIFICATION HIP_VISIBLE_DEVICES=set:2,3
    script_test ranks "$masks" PROCESSORS 2
    script_test groups "$masks" RESOURCE_GROUPS 2,gpus:1
    program ./mpi.sh <<<"$masks"
    echo 'script_program(mpi)
        add_test(NAME mpi COMMAND ${CMAKE_SOURCE_DIR}/mpirun ${CMAKE_BINARY_DIR}/bin/mpi)' >>CMakeLists.txt
    ck test --all
    assert_ran 'groups |mpi |own 2,3|plain pinned|ranks '
}
