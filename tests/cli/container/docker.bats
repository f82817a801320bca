#!/usr/bin/env bats
# What needs only one engine, or is particular to Docker.
# shellcheck disable=SC2016 # for the shells inside
# bats file_tags=engine,slow
load ../../support/common
load ../../support/containers

setup_file() {
    CK_TEST_ENGINE=docker-root start_engine busybox toolchain
}

setup() {
    new_checkout project
    at_exit remove_containers
}

@test "an engine that cannot be reached is an error, never a missing container" {
    local line
    for line in 'docker status' 'docker status x' 'docker stop' 'stop --all -f' start 'exec true'; do
        # shellcheck disable=SC2086
        DOCKER_HOST=unix://$SCRATCH/none.sock run -1 ck $line
        assert_contains "cannot reach the container engine"
        assert_lacks "does not exist"
    done
    CK_ENGINE=no-such-engine run -1 ck status
    assert_contains "'no-such-engine' is not installed"
    CK_ENGINE=podmn run -1 ck status
    assert_contains "Did you mean 'podman'?"
}

@test "a removal that fails is not reported as done" {
    ck start
    printf '#!/bin/sh\n[ "$1" != rm ] || { echo device is busy >&2; exit 3; }\nexec docker "$@"\n' >../failing
    chmod +x ../failing
    CK_ENGINE=$SCRATCH/failing run -3 ck-docker stop
    assert_contains "device is busy"
    assert_lacks "is removed"
}

@test "help and mistyped options never become a container's name" {
    run -0 ck-docker start --help
    assert_contains "Usage: ck docker start"
    run -1 ck-stop --froce
    assert_contains "Did you mean '--force'?"
    run -1 ck-start 'a b'
    assert_contains "cannot be a container's name"
    run -1 ck-docker
    run -1 ck-docker biuld
    assert_contains "Did you mean 'build'?"
    run -0 ck-docker help
    assert_equal "$(container_names)" ""
}

@test "ck-stop asks, takes several names, and says why when it gets no answer" {
    ck-start one && ck-start --name two
    run -1 ck-stop one two </dev/null
    assert_contains "Pass --force"
    run -0 ck-stop one two <<<n
    assert_equal "$(container_names)" "one two"
    run -0 ck-stop one two <<<y
    assert_equal "$(container_names)" ""
    run -0 ck-stop one
    assert_contains "does not exist"
    assert_contains "one: DOES NOT EXIST" "$(ck-status one)"
    run -1 ck-logs one
}

is_in_container_log() {
    [[ $(ck logs --container) == *"$1"* ]]
}

@test "messages about starting stay out of the command's output" {
    run -0 --separate-stderr ck-docker exec echo only
    assert_equal "$output" only
    assert_contains "Creating container" "$stderr"
    run -0 ck-status -v
    assert_matches "GPUs +none"
    assert_contains "$PWD -> /workspace"
    assert_contains "not configured"
    wait_until is_in_container_log ready
}

@test "--dry-run prints the engine's commands and changes nothing" {
    XDG_STATE_HOME=$SCRATCH/state run -0 --separate-stderr ck docker build --dry-run 'a b'
    assert_contains "docker run --detach --name ck_root_main"
    assert_contains "ck_root_main ck docker build --dry-run 'a b'"
    [[ ! -e $SCRATCH/state && ! -e build && -z $(container_names) ]]
    ck start
    run -0 ck exec --dry-run touch made
    run -0 ck stop --dry-run
    assert_equal "$output" "docker rm --force ck_root_main"
    run -0 ck start --recreate --dry-run
    assert_matches "docker rename ck_root_main ck_replaced_.*docker run.*docker rm --force ck_replaced_"
    [[ ! -e made && $(container_names) == ck_root_main ]]
}

@test "names follow the scripts, and stay distinct where theirs collide" {
    local branch names=()
    for branch in feat/v1.2+x a/b a_b 修正 тест; do
        git checkout -qb "$branch"
        names+=("$(ck start --json 2>/dev/null | jq -r .name)")
    done
    assert_matches '^ck_root_feat_v12x ck_root_a_b ck_root_a_b_[0-9a-f]{8} ck_root_unknown ck_root_unknown_[0-9a-f]{8}$' \
        "${names[*]}"
    git checkout -q a_b
    assert_equal "$(container_name)" "${names[2]}"
    git checkout -q --detach
    assert_equal "$(container_name)" ck_root_detached
    rm -rf .git
    assert_matches '^ck_root_unknown_' "$(container_name)"
}

@test "a rebase in progress keeps its container" {
    git checkout -qb topic
    git commit -q --allow-empty -m Second
    local before
    before=$(ck exec hostname)
    run ! git rebase --exec false main
    assert_equal "$(git rev-parse --abbrev-ref HEAD)" HEAD
    assert_equal "$(ck exec hostname)" "$before"
}

@test "after a reboot, a logout or an upgrade, the next command just works" {
    cp "$CK_STATIC" ../ck
    export CK_CONTAINER_BINARY=$SCRATCH/ck
    ck exec sh -c 'echo same >/tmp/mark'
    docker_restart
    rm -rf "${XDG_RUNTIME_DIR:?}"/*
    assert_equal "$(ck exec cat /tmp/mark)" same

    rm ../ck
    { cat "$CK_STATIC" && echo newer; } >../newer
    chmod +x ../newer
    unset CK_CONTAINER_BINARY
    assert_equal "$(../newer exec tail -c 6 /.ck/bin/ck)" newer
    docker_restart
    assert_equal "$(../newer exec cat /tmp/mark)" same
}

@test "a large uid with no line in the host's passwd is a real user inside" {
    local as=(setpriv --reuid 571604120 --regid 571600513 --groups 0 env "HOME=$SCRATCH/home"
        "XDG_STATE_HOME=" "USER=a@corp.example" "CK_CONTAINER_BINARY=" "$SCRATCH/ck")
    cp "$CK_STATIC" ../ck && mkdir ../home && chown -R 571604120:571600513 "$SCRATCH"
    run -0 --separate-stderr "${as[@]}" exec sh -c 'id; touch made "$HOME/too"'
    assert_contains "uid=571604120(a@corp.example) gid=571600513(a@corp.example)"
    assert_lacks "0(root)"
    assert_equal "$(stat -c %u made)" 571604120
}

@test "an engine on another machine is used through its exec" {
    local elsewhere=(unshare --uts sh -c 'hostname laptop && exec "$@"' sh ck)
    run -0 --separate-stderr "${elsewhere[@]}" exec sh -c 'cat; ls -d /.ck/run 2>&- || pwd' <<<piped
    assert_equal "$output" "piped"$'\n'"$PWD"
    assert_contains "runs on another machine" "$stderr"
    TOKEN=hush "${elsewhere[@]}" start --recreate --env TOKEN
    assert_lacks hush "$(docker inspect ck_root_main)"
    assert_equal "$("${elsewhere[@]}" exec sh -c 'echo $TOKEN $(stat -c %a /.ck/variables)')" 'hush 600'
    run -0 "${elsewhere[@]}" docker stop
    assert_equal "$(container_names)" ""
}

@test "a replaced folder is noticed after a pause, on another machine, and in a container of the user's" {
    mkdir ../data
    ck start --mount ../data:/data
    docker pause ck_root_main
    rmdir ../data && mkdir ../data && touch ../data/paused
    assert_equal "$(ck exec ls /data)" paused

    # The engine does not see this mount, so inside the folder is never the one that ck sees.
    local elsewhere=(unshare --uts --mount sh -ec 'hostname laptop; mount --bind "$0" ../data; exec ck "$@"')
    mkdir ../view ../next
    "${elsewhere[@]}" ../view start far --mount ../data:/data
    run -0 "${elsewhere[@]}" ../view exec --name far true
    assert_equal "$output" ''
    run -0 "${elsewhere[@]}" ../next exec --name far true
    assert_contains "$SCRATCH/data was replaced since"
    run -0 "${elsewhere[@]}" ../next exec --name far true
    assert_equal "$output" ''

    docker run -d --name own -v "$PWD:$PWD" -v "$SCRATCH/data:/data" --stop-signal KILL "$CK_DOCKER_IMAGE" sleep 9012
    ck exec --name own true
    rm -r ../data && mkdir ../data
    run -1 ck exec --name own true
    assert_contains "To restart it: docker restart own"
    docker restart own
    ck exec --name own true
}

@test "a container that cannot start leaves nothing behind" {
    XDG_STATE_HOME=$SCRATCH/state run ! ck start --engine-arg=--device=/dev/no-such-device
    assert_contains "cannot create container"
    assert_contains no-such-device
    assert_equal "$(container_names) $(ls ../state/ck/containers)" " "
}

@test "an image that was tagged anew is reported" {
    docker tag localhost/busybox:test localhost/moving:test
    ck start --image localhost/moving:test
    docker tag localhost/toolchain:test localhost/moving:test
    CK_DOCKER_IMAGE='' run -0 ck start
    assert_contains "has changed since"
    assert_contains "ck start --recreate"
}

@test "only the user's own settings can widen the container" {
    mkdir -p ../config/ck '../my data'
    printf '[container]\nmounts = /etc:/stolen\nengine_args = --privileged\n' >.ck.ini
    printf '\xef\xbb\xbf[container]\r\nmounts = "%s:/data"\r\nenv = A=1 B=2\r\n' "$SCRATCH/my data" >../config/ck/config.ini
    XDG_CONFIG_HOME=$SCRATCH/config run -0 --separate-stderr ck exec sh -c 'ls -d /data /stolen 2>&-; echo $A$B'
    assert_equal "$output" $'/data\n12'
    assert_contains "container.mounts in $PWD/.ck.ini is ignored" "$stderr"
}

@test "tests refuse a container that was made with other settings" {
    export XDG_CONFIG_HOME=$SCRATCH/config
    mkdir -p ../config/ck ../data sub
    settle() { printf '%s\n' '[container]' 'mounts = ../data:/data' "$@" >"$XDG_CONFIG_HOME/ck/config.ini"; }
    settle 'env = MODE=1' 'gpus = all'
    ck start --gpus none --env TYPED=kept
    cd sub
    run ! ck docker test --all
    assert_lacks "was made"
    settle 'env = MODE=2'
    run -1 ck docker test --all
    assert_matches '^\[error\] container ck_root_main was made .* without --env=MODE='
    settle
    run -1 ck docker test --all
    assert_matches '^\[error\] .* with the former settings --env=MODE='
    ck start --recreate
    assert_equal "$(ck exec sh -c 'echo ${MODE-unset} $TYPED' 2>&1)" 'unset kept'
    CK_NETWORK=none run -1 ck docker bench true
    assert_matches '^\[error\] .* without --network=none'
}

@test "tests refuse to run when the ENTRYPOINT's variables were deleted with the state" {
    ck start --engine-arg=--entrypoint=env
    docker exec -d ck_root_main sleep 9013
    rm -r "$STATE"
    run -1 ck docker test --all
    assert_contains "ENTRYPOINT env are gone"
}

@test "a build directory outside the checkout is mounted, or the cure is named" {
    export CK_DOCKER_IMAGE=localhost/toolchain:test
    run -0 ck docker build hello --build-dir ../outside
    [[ -x ../outside/bin/hello ]]
    run -1 ck docker build hello --build-dir ../elsewhere
    assert_contains "ck start --recreate --mount=$SCRATCH/elsewhere"
    run -1 ck docker build-analysis hello --build-dir ../outside
    assert_contains "ck start --recreate --mount=$SCRATCH/outside-trace"
}

@test "a new tree goes to the container only when the host has no GPU compiler" {
    export CK_DOCKER_IMAGE=localhost/toolchain:test
    mkdir ../bin && ln -s "$(command -v docker)" "$CK" ../bin/
    ck start
    run -0 ck configure --native --build-dir here
    assert_equal "$(jq .container here/.ck/origin.json)" null
    run -1 ck docker build --native

    PATH=$SCRATCH/bin run -0 "$CK" build hello
    assert_contains "runs in the container"
    assert_equal "$(jq -r .container build/.ck/origin.json)" ck_root_main

    # Cleaning starts no container.
    docker stop ck_root_main
    run -0 ck-clean
    [[ ! -e build/bin/hello ]]
    assert_contains STOPPED "$(ck status)"
}

@test "a report that would stay in the container is refused" {
    run -1 ck docker test --all --junit "$SCRATCH/results.xml"
    assert_contains "would stay in container"
}

@test "logs --follow shows each new build" {
    export CK_DOCKER_IMAGE=localhost/toolchain:test
    ck docker build hello
    in_background ck logs --follow
    wait_until grep -q hello "$SCRATCH/background.log"
    run -1 ck build broken
    wait_until grep -q "does not compile" "$SCRATCH/background.log"
    kill "$PID"
    await_background
}

@test "the project that a link in script/tools names is the one built, from anywhere" {
    export CK_DOCKER_IMAGE=localhost/toolchain:test
    mkdir -p mono/script/tools && git mv CMakeLists.txt ./*.cpp .ck-project-root mono/
    echo 'message(FATAL_ERROR "the top of the monorepo")' >CMakeLists.txt
    ln -s "$CK" mono/script/tools/ck-docker
    run -0 mono/script/tools/ck-docker configure
    [[ -e mono/build/build.ninja && ! -e build ]]
    cd ..
    run -1 project/mono/script/tools/ck-docker configure --build-dir project/mono/out
    assert_contains "give the whole path"
}

@test "paths through the host's links work inside, and so does a build directory that is a link" {
    mkdir ../disk && ln -s ../disk build && ln -s project ../alias && cd ../alias
    ck exec -w "$PWD/.git" touch "$PWD/made" "$PWD/build/too" here
    [[ -e made && -e ../disk/too && -e .git/here ]]
    CK_WORKLOAD_DIR=$SCRATCH/profiles run -0 ck docker rocprof list
    assert_contains "(CK_WORKLOAD_DIR) is not mounted"
}

@test "a mount inside another keeps its own mode, and recreating replaces what is given anew" {
    mkdir -p ../data/out ../newer && touch ../newer/mark
    ck start --mount ../data:ro --mount ../data/out --mount .git:ro --mount ../data:/d --env A=1 \
        --engine-arg=-e --engine-arg=B=1 --engine-arg=-e --engine-arg=C=1
    ck exec sh -c 'touch ../data/out/x && ! touch ../data/x && ! touch .git/x'
    ck start --recreate --mount ../data --mount ../newer:/d --env A=2 --engine-arg=-e --engine-arg=D=2
    assert_equal "$(ck exec sh -c 'touch ../data/x && echo $A$B$C$D /d/*')" "2112 /d/mark"
    run -1 ck start --env A=1
    run -1 ck start other --engine-arg=stray
    assert_contains "'stray' is no option"
}

@test "a container made on demand after a switch of branch is like the checkout's last" {
    unset CK_DOCKER_IMAGE
    ck start --image localhost/busybox:test --env CHOSEN=yes
    ck start --recreate ck_root_main
    git checkout -qb topic
    run -0 --separate-stderr ck exec sh -c 'echo $CHOSEN'
    assert_equal "$output $(container_names)" "yes ck_root_main ck_root_topic"
    assert_contains "Taking the options of ck_root_main" "$stderr"
}

@test "a tree keeps its image after ck stop, and no object of it is used in another" {
    unset CK_DOCKER_IMAGE
    docker tag localhost/toolchain:test localhost/own:test
    ck start --image localhost/own:test
    ck docker build hello
    ck stop --force
    run -0 ck kernels hello --baseline HEAD
    assert_contains 'Creating container ck_root_main from localhost/own:test'

    printf 'FROM localhost/toolchain:test\nLABEL pulled=again\n' | docker build -q -t localhost/own:test -
    ck start --recreate
    run -1 ck build hello
    assert_matches 'configured in another image.*localhost/own:test.*ck configure --reconfigure'
    CK_BUILD_TYPE=Debug run -1 ck build hello
    ck configure --reconfigure
    run -0 ck kernels hello --baseline HEAD
    assert_equal "$(grep -c 'Building .*hello' <<<"$output")" 2

    ck start --recreate --image localhost/toolchain:test
    ck configure
    run -0 ck build hello
    assert_lacks Building
}

@test "status calls stale only what stop --stale removes" {
    old_script_container ck_root_smith_old
    run -0 ck status --all --json
    assert_jq '.containers | map([.name, .stale])' '[["ck_root_smith_old",null]]'
}

terminate_job() {
    kill "$PID" 2>/dev/null || true
    process_gone "$PID"
}

@test "a command in a frozen container can still be interrupted" {
    ck start
    in_background ck exec sleep 9009
    wait_until is_count_inside 1 'sleep 9009'
    docker pause ck_root_main
    wait_until terminate_job
    await_background
    assert_status 143
    wait_until is_count_inside 0 'sleep 9009'
}

@test "a tree that the scripts built as root gets the command that hands it over" {
    docker_admit_user
    user_owns "$SCRATCH"
    export CK_DOCKER_IMAGE=localhost/toolchain:test
    old_script_container "ck_${TEST_USER}_main"
    engine exec "ck_${TEST_USER}_main" cmake -S . -B build -GNinja
    run -1 as_user ck docker build hello
    assert_contains "sudo chown -R \"\$(id -u):\$(id -g)\" $PWD/build"
    as_user ck exec --root chown -R "$TEST_UID:$TEST_GID" "$PWD/build"
    run -0 as_user ck docker build hello
    assert_lacks chown
}
