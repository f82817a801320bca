#!/usr/bin/env bats
# Commands get the mounts and variables that the user asked for, or do not run. One engine shows it.
# shellcheck disable=SC2016 # for the shells inside
# bats file_tags=engine,slow
load ../../support/common
load ../../support/containers

setup_file() {
    CK_TEST_ENGINE=docker start_engine busybox
    engine run --name maker "$CK_DOCKER_IMAGE" sh -c 'mkdir /kit-7 && ln -s /kit-7 /kit && ln -s /etc/group /etc/zone'
    export CK_DOCKER_IMAGE=localhost/linked:test
    engine commit -c 'ENV OLD=1' maker "$CK_DOCKER_IMAGE"
    engine rm maker
}

setup() {
    new_checkout project
    at_exit remove_containers
}

# renew DIR TEXT: another folder takes its place, with TEXT in the file `which`.
renew() {
    [[ ! -e $1 ]] || mv "$1" "$(mktemp -u "$SCRATCH/old.XXXXXX")"
    mkdir "$1" && echo "$2" >"$1/which"
}

# save FILE TEXT: as an editor does.
save() {
    echo "$2" >"$1.new" && mv "$1.new" "$1"
}

@test "a mount that was replaced or lost is there again, also behind a link of the image's" {
    renew ../data first && renew ../input input && save ../zone UTC
    ck start --mount ../data:/kit/data --mount ../zone:/etc/zone:ro --mount "../input:$PWD/deep/input"
    # The links are no reason for a restart, nor to ask the engine before each command.
    engine restart "ck_${CALLER}_main"
    faulty_engine none :
    CK_ENGINE=$SCRATCH/faulty run -0 ck exec true
    assert_lacks replaced
    faulty_engine ps 'exit 1'
    assert_equal "$(CK_ENGINE=$SCRATCH/faulty ck exec cat /kit/data/which /etc/zone | xargs)" 'first UTC'

    renew ../data second
    assert_equal "$(ck exec --root cat /kit/data/which)" second
    save ../zone CET
    assert_equal "$(ck exec cat /etc/zone)" CET
    git clean -qfdx
    assert_equal "$(ck exec cat deep/input/which)" input
    assert_equal "$(stat -c %u deep)" "$CALLER_UID"

    engine exec -d "ck_${CALLER}_main" sleep 9012
    save ../zone EET
    run -1 ck exec cat /etc/zone
    assert_contains "mount its folder instead"
    ck start --recreate # this engine cannot rename a restarted container while it runs
}

@test "without a socket, a replaced mount costs one restart, and none while commands run" {
    renew ../data first
    old_script_container old -v "$SCRATCH/data:/data"
    renew ../data second
    assert_equal "$(ck exec --name old cat /data/which)" second
    run -0 ck exec --name old true
    assert_equal "$output" ''
    engine exec -d old sleep 9011
    renew ../data third
    run -1 ck exec --name old cat /data/which
    assert_contains "$SCRATCH/data was replaced, and commands still run"
}

@test "the values of --env reach an ENTRYPOINT that ends in a shell, and no command runs without them" {
    local show='echo "$TOKEN|$TYPED|$SEEN"'
    printf '#!/bin/sh\nexport SEEN=$TOKEN\nsh\n' >enter && chmod 755 enter
    TOKEN=hush ck start --env TOKEN --env $'TYPED=a\nb'
    ck start --recreate "--engine-arg=--entrypoint=$PWD/enter"
    assert_equal "$(ck exec sh -c "$show")" $'hush|a\nb|hush'

    rm -rf "$STATE"
    run -1 ck exec true
    assert_contains "ck start --recreate --env TOKEN=VALUE --env TYPED=VALUE ck_${CALLER}_main"
    TOKEN=again run -1 ck start --recreate
    assert_contains "are lost"
    TOKEN=again ck start --recreate --env TYPED=too
    assert_equal "$(ck exec sh -c "$show")" 'again|too|again'
    ck stop --force
    assert_equal "$(ls "$STATE/variables")" ''
}

@test "the values of --env go after the engine has removed their container, and no others do" {
    ck start kept --env TOKEN=hush-1
    ck start --env TOKEN=hush-2
    engine rm -f "ck_${CALLER}_main"
    echo hush-3 >"$STATE/variables/0123456789abcdef" # another engine's
    ck stop --force
    assert_equal "$(grep -rhao 'hush-.' "$STATE/variables" | sort | xargs)" 'hush-1 hush-3'
}

@test "after a failed ENTRYPOINT tests refuse and the doctor says why, with a cure for that container" {
    local cure='ck start box --recreate --engine-arg=--entrypoint=' line
    export CK_NETWORK=host
    run -0 ck start box --network none --engine-arg=--entrypoint=false
    assert_contains "ENTRYPOINT false: it failed with status 1"
    assert_contains "$cure"
    assert_equal "$(ck exec --name box sh -c 'echo $OLD')" 1
    for line in 'test --name box --all' 'bench --name box true' 'kernels --name box hello'; do
        # shellcheck disable=SC2086
        run -1 ck $line
        assert_contains "[error] commands get no variables from the image's ENTRYPOINT false"
        assert_contains "$cure"
    done
    run ! ck configure --name box
    assert_contains "[warn] commands get no variables"
    run -1 ck doctor --name box
    assert_matches "broken +ENTRYPOINT +commands get no variables"
    assert_contains "$cure"
    assert_matches 'ok +container ' # the flag won over the setting

    $cure
    run ! ck test --name box --all
    assert_contains "cmake is not installed"
}

@test "an ENTRYPOINT that is a server is left out, and the doctor calls broken what tests refuse" {
    run -0 ck start --engine-arg=--entrypoint=/usr/sbin/sshd
    assert_lacks ENTRYPOINT
    run ! ck docker test --all
    assert_contains "cmake is not installed"
    CK_NETWORK=host run -1 ck doctor
    assert_matches 'broken +container .* without --network=host'
    CK_DOCKER_IMAGE=localhost/busybox:test run -1 ck doctor
    assert_matches "broken +container .* another image than today's"
}
