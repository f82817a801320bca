#!/usr/bin/env bats
# The doctor on a machine where no container engine runs.
load ../../support/common
load ../../support/machine

@test "without an engine the doctor still finds the GPUs, and has a fix for each problem" {
    need jq
    touch .ck-project-root
    add_amd_gpus 2
    run --separate-stderr ck doctor --json
    assert_jq '.checks[] | select(.name == "GPUs").status' ok
    assert_jq '[.checks[] | select(.name == "engine").status != "ok"]' '[true]'
    assert_jq '[.checks[] | select(.status != "ok" and .fix == null)]' '[]'
    assert_status "$(jq 'if .healthy then 0 else 1 end' <<<"$output")"
}

@test "a list of variables that cannot be read is not printed" {
    mkdir -p "$XDG_CONFIG_HOME/ck" && touch .ck-project-root
    printf '[container]\nenv = A=hush "B\n' >"$XDG_CONFIG_HOME/ck/config.ini"
    run -1 ck doctor
    assert_contains "Close each quote"
    assert_lacks hush
}
