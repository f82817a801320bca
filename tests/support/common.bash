# shellcheck shell=bash disable=SC2154 # bats sets status, output and stderr
# `load ../../support/common` at the top of a bats file is all the set-up that it needs:
#   - the ck under test and its ck-* links are first on PATH, in a clean environment (base.bash);
#   - each test starts in SCRATCH, an empty folder that anyone may enter, with a HOME of its own;
#   - setup_file runs in FILE_SCRATCH, and what it exports reaches every test;
#   - XDG_RUNTIME_DIR lasts for the whole file, as containers do;
#   - bats removes all of these afterwards.
# A file that defines its own teardown or teardown_file must call run_exit_actions from it.
bats_require_minimum_version 1.8.0
# shellcheck source=tests/support/base.bash
source "${BASH_SOURCE[0]%/*}/base.bash"

export FIXTURES=$SOURCE_DIR/tests/fixtures
export SANITIZER_STATUS=86

teardown() {
    run_exit_actions
}

teardown_file() {
    run_exit_actions
}

# share_home: from setup_file, let every test keep its HOME.
share_home() {
    export HOME_IS_SHARED=1
}

# Skips the test, or from setup_file all of them, which bats does by itself only since 1.9.
skip_rest() {
    if [[ $SCRATCH == "$FILE_SCRATCH" && $BATS_VERSION == 1.8.* ]]; then
        export FILE_SKIP_REASON=$1
        # shellcheck disable=SC2034 # read by bats
        BATS_SETUP_FILE_COMPLETED=1
        bats_run_tests >&3
        exit 0
    fi
    skip "$1"
}

fail_showing_output() {
    fail "$1" "--- status ${status-}, output:" "${output-}" ${stderr:+"--- stderr:" "$stderr"}
}

# assert_status N: of the last `run`.
assert_status() {
    [[ $status == "$1" ]] || fail_showing_output "expected status $1"
}

assert_success() {
    assert_status 0
}

# Any failure will do, except a sanitizer's finding or a crash.
assert_failure() {
    case $status in
    0 | "$SANITIZER_STATUS" | 134 | 139) fail_showing_output "expected an orderly failure" ;;
    esac
}

# assert_contains PART [TEXT]: TEXT is the last `run`'s output unless given, here and below.
assert_contains() {
    [[ ${2-$output} == *"$1"* ]] || fail "expected to find: $1" "--- in:" "${2-$output}"
}

# assert_lacks PART [TEXT]
assert_lacks() {
    [[ ${2-$output} != *"$1"* ]] || fail "did not expect to find: $1" "--- in:" "${2-$output}"
}

# assert_matches EXTENDED_REGEX [TEXT]
assert_matches() {
    [[ ${2-$output} =~ $1 ]] || fail "expected a match of: $1" "--- in:" "${2-$output}"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $1 == "$2" ]] || fail "--- got:" "$1" "--- expected:" "$2"
}

# assert_jq FILTER [EXPECTED]: `jq -rc FILTER` on the output prints EXPECTED, by default `true`.
assert_jq() {
    local actual
    actual=$(jq -rc "$1" <<<"$output") || fail_showing_output "jq failed on: $1" || return
    [[ $actual == "${2-true}" ]] || fail_showing_output "$1 is $actual, expected ${2-true}"
}

# refute COMMAND...: unlike `! COMMAND`, this can fail a test.
refute() {
    if "$@"; then
        fail "expected to fail: $*"
    fi
}

# in_background COMMAND...: sets PID, and unlike a plain `&` leaves SIGINT alone. Output is added
# to background.log in SCRATCH, and the test's end ends it.
in_background() {
    env --default-signal "$@" >>"$SCRATCH/background.log" 2>&1 3>&- &
    PID=$!
    at_exit end_background "$PID"
}

end_background() {
    process_gone "$1" || kill -KILL "$1" || true
}

# await_background: wait for PID, set `status` and `output` as `run` does, and empty the log.
await_background() {
    local log=$SCRATCH/background.log
    WAIT_SECONDS=240 wait_until process_gone "$PID" || fail "$(<"$log")" || return
    status=0
    wait "$PID" || status=$?
    output=$(<"$log")
    : >"$log"
}

# copy_example DIR: examples/transpose, without what the demo built there.
copy_example() {
    mkdir "$1" && tar -C "$SOURCE_DIR/examples/transpose" --exclude './build*' -cf - . | tar -C "$1" -xf -
}

new_scratch_dir() {
    local dir
    dir=$(mktemp -d "$BATS_RUN_TMPDIR/XXXX") && chmod 755 "$dir" && realpath "$dir"
}

prepare_file() {
    local state
    chmod 711 "$BATS_RUN_TMPDIR"
    state=$(new_scratch_dir)
    isolate_environment "$state"
    export ASAN_OPTIONS=exitcode=$SANITIZER_STATUS:detect_leaks=1
    export LSAN_OPTIONS=exitcode=$SANITIZER_STATUS
    export UBSAN_OPTIONS=exitcode=$SANITIZER_STATUS:halt_on_error=1:print_stacktrace=1
    export G_SLICE=always-malloc G_DEBUG=fatal-criticals
    FILE_SCRATCH=$(new_scratch_dir)
    export FILE_SCRATCH SCRATCH=$FILE_SCRATCH PREPARED_FILE=$BATS_FILE_TMPDIR
    cd "$SCRATCH" || return
}

prepare_test() {
    SCRATCH=$(new_scratch_dir)
    [[ -n ${HOME_IS_SHARED:-} ]] || use_home "$SCRATCH.home"
    cd "$SCRATCH" || return
}

# bats reads a file once for setup_file and once more for each test.
if [[ -n ${FILE_SKIP_REASON:-} ]]; then
    # shellcheck disable=SC2317,SC2034 # replaces the function by which bats 1.8 calls setup
    bats_test_begin() {
        BATS_TEST_DESCRIPTION=$1
        skip "$FILE_SKIP_REASON"
    }
elif [[ ${PREPARED_FILE:-} == "${BATS_FILE_TMPDIR:-none}" ]]; then
    prepare_test
elif [[ -n ${BATS_FILE_TMPDIR:-} ]]; then
    prepare_file
fi

# Debian's sccache fails to start its server about once in a hundred tries.
start_sccache() {
    sccache --start-server >/dev/null || sccache --start-server >/dev/null
}
