#!/usr/bin/env bats
# What holds for every command, found by walking the command table; and the cure of each typo.
# shellcheck disable=SC2154,SC2086 # bats sets stderr; a command may be several arguments
load ../../support/common
load ../../support/changed
load ../../support/projects

# offered ARGUMENT...: what completes the last, one a line.
offered() {
    ck complete -- "$@" | tail -n +2 | cut -f 1
}

# Prints every command below the given one, as "rocprof run".
commands_below() {
    local name
    [[ $* != docker && $(ck "$@" --help) == *' COMMAND --help'* ]] || return 0
    for name in $(offered "$@" ''); do
        echo "$@" "$name"
        commands_below "$@" "$name"
    done
}

setup_file() {
    commands_below >"$FILE_SCRATCH/commands"
    (($(wc -l <"$FILE_SCRATCH/commands") > 30))
}

# for_each_command FUNCTION: it finds the command in $command, and its help in $output.
for_each_command() {
    local command commands
    mapfile -t commands <"$FILE_SCRATCH/commands"
    for command in "${commands[@]}"; do
        output=$(ck $command --help)
        "$1"
    done
}

assert_fits_80_columns() {
    assert_equal "$(grep -E '.{81}' <<<"$output")" ""
}

# assert_suggests NAME ARGUMENT...: ck fails, and NAME is the first that it suggests.
assert_suggests() {
    run ck "${@:2}"
    assert_failure
    assert_contains "Did you mean '$1'"
}

@test "ck --help lists each command once, under its job, on one screen" {
    output=$(ck --help)
    assert_fits_80_columns
    (($(wc -l <<<"$output") <= 24))
    assert_matches $'\nMeasure +kernels +Show'
    assert_equal "$(sed -nE 's/^[A-Za-z]* {2,}([a-z-]+)  .*/\1/p' <<<"$output" | sort)" "$(offered '' | sort)"
}

check_layout() {
    assert_matches $'^[^\n]+\n\nExamples:\n'"  ck $command("$' |\n)'
    assert_fits_80_columns
}

@test "each command's help starts with an example, and fits 80 columns" {
    for_each_command check_layout
}

check_slips() {
    assert_suggests "${command##* }" ${command}x
    assert_suggests --help $command --hlep
}

@test "each command that is mistyped, or gets a mistyped option, names the nearest" {
    small_project
    for_each_command check_slips
    assert_suggests 'rocprof analyze' analyze
    assert_suggests --version --verison
    assert_suggests --repeat test --repaet until-fail:2
}

check_manuals() {
    local option section
    section=$(sed -n "/^   ck $command\( [^a-z].*\)\?\$/,/^   ck /p" man.txt)
    assert_matches "^[^:]*Examples: +" "${section//$'\n'/ }"
    for option in $(offered $command -); do
        [[ $option == --help ]] || assert_contains " $option" "$section"
    done
    [[ $output == *' COMMAND --help'* ]] || assert_contains "\`ck $command" "$skill"
}

@test "the man page has each command's examples and options, and the assistant's guide each command" {
    need man
    local skill
    skill=$(<"$SOURCE_DIR/skills/ck/SKILL.md")
    ck generate man | MANWIDTH=200 man -l - >man.txt
    for_each_command check_manuals
}

@test "messages and help say killed, arguments and means" {
    run grep -rnE '^[^*]*"[^"]*\<(ended|outlasts?|stands? for|of words|[Aa] word)\>[^"]*"' "$SOURCE_DIR/src"
    assert_equal "$status $output" "1 "
}

@test "a mistyped target, test, ref or option value gets the nearest, and completion offers them" {
    small_project
    echo 'set_tests_properties(test_a PROPERTIES LABELS nightly)' >>CMakeLists.txt
    commit
    git branch tiled
    ck build >/dev/null 2>&1
    local command
    for command in build test run bench kernels; do
        assert_suggests test_a $command tset_a
    done
    CK_NCU_BIN=$(type -P true) assert_suggests test_a rocprof run before --profiler ncu tset_a
    assert_suggests test_a bench --check tset_a test_b
    for command in 'build --changed' 'test --changed' 'bench --baseline' 'kernels --baseline'; do
        assert_suggests tiled $command tield test_a
        assert_equal "$(offered $command ti)" tiled
    done
    assert_suggests nightly test --label nigthly
    assert_suggests short build --errors shrot
    assert_suggests vgprs kernels --sort vgrps test_a
    assert_suggests Debug configure --build-type Debgu
    assert_equal "$(offered kernels --sort s | xargs)" "sgprs spills scratch"
    assert_equal "$(offered rocprof run before test_ | xargs)" "test_a test_b test_c"

    run -0 ck test test_a tset_b --fliter=x --size 4 -- --timeotu
    assert_contains "Did you mean 'test_b'?"
    assert_contains "Did you mean '--filter'?"
    assert_equal "$(grep -c 'Did you mean' <<<"$output")" 2
}

@test "a build at a ref does not inherit a git hook's repository" {
    small_project
    echo "echo \"\${GIT_DIR-unset}\" >>'$SCRATCH/seen'" >note.sh
    echo "add_custom_command(TARGET test_a POST_BUILD COMMAND sh $PWD/note.sh)" >>CMakeLists.txt
    commit
    ck configure
    GIT_DIR=$PWD/.git run ck bench --baseline HEAD --max-runs 2 test_a
    assert_equal "$(<"$SCRATCH/seen")" "$PWD/.git"$'\nunset'
}
