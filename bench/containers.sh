#!/bin/bash
# Start-up, and commands in a container against the engine's own ways.
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"
# shellcheck source=tests/support/containers.bash
source "$SOURCE_DIR/tests/support/containers.bash"

time_commands --warmup 50 --runs 1000 'ck --help' "$BENCH_PROGRAMS/empty"
report_ratio 'ck --help / an empty static program' "${TIMES[0]}" "${TIMES[1]}" at-most 3

CK_TEST_ENGINE=docker-root start_engine busybox
FIXTURES=$SOURCE_DIR/tests/fixtures new_checkout project
ck start &>/dev/null
name=$(container_name)

time_in_turns --warmup 3 --runs 10 "docker exec $name true" 'ck exec true'
report_ratio 'docker exec true / ck exec true' "${TIMES[0]}" "${TIMES[1]}" at-least 20

old_script_container idle
report_ratio 'docker stop of tail / ck stop' "$(seconds_of docker stop idle)" \
    "$(seconds_of ck stop --force)" at-least 10
