#!/usr/bin/env bats
# What a container may see and keep, what images bring along, and removals that go wrong.
# shellcheck disable=SC2016 # for the shells inside
load ../support/common
load ../support/containers
load ../support/machine
load ../support/manual

setup_file() {
    start_engine busybox
    engine run --name maker "$CK_DOCKER_IMAGE" sh -ec '
        script() { printf "#!/bin/sh\n%s\n" "$2" >"$1" && chmod 755 "$1"; }
        mkdir -p /root/conda/bin /opt/kit && chmod 700 /root
        script /root/conda/bin/conda "echo conda works"
        script /opt/kit/kit "echo kit works"
        script /enter "echo once >>/tmp/entered; sleep 9020 &
            export KIT=\"a b\" PATH=/opt/kit:/root/conda/bin:\$PATH HOME=/nowhere; unset OLD
            exec \"\$@\""'
    engine commit -c 'ENTRYPOINT ["/enter"]' -c 'ENV OLD=1' maker localhost/kit:test
    engine rm maker
}

setup() {
    new_checkout project
    at_exit remove_containers
}

commit_all() {
    git add -Af . && git commit -qm More
}

# The sources of what a new container would mount.
planned_mounts() {
    ck "${@:-start}" --dry-run 2>"$SCRATCH/said" | grep -oE 'source=[^,]*' | cut -d = -f 2 | sort -u
}

@test "a clone's files get no build directory mounted, and the user's do" {
    local disk=$SCRATCH/disk
    mkdir "$disk" && caller_owns "$disk"
    printf '[build]\ndir = ../disk\n' >.ck.ini
    assert_contains "$disk" "$(planned_mounts)"
    commit_all
    assert_lacks "$disk" "$(planned_mounts)"
    assert_contains "$disk is not mounted" "$(<../said)"
    assert_contains "$disk" "$(CK_BUILD_DIR=$disk planned_mounts)"
    git rm -q .ck.ini

    echo '{"version": 3, "configurePresets": [{"name": "far", "binaryDir": "${sourceDir}/../disk/a"}]}' >CMakePresets.json
    sed 's/far/mine/; s|disk/a|disk/b|' CMakePresets.json >CMakeUserPresets.json
    git add CMakePresets.json
    assert_lacks "$disk" "$(planned_mounts docker configure --preset far)"
    assert_contains "$disk/b" "$(planned_mounts docker configure --preset mine)"

    ln -s ../disk build
    assert_contains "$disk" "$(planned_mounts)"
    git add -f build
    assert_lacks "$disk" "$(planned_mounts docker build --build-dir build/debug)"
    echo private >"$disk/key"
    run ! ck exec cat "$disk/key" build/key
    assert_lacks private
}

@test "an archive's git files get no other repository mounted" {
    local private=$PWD
    git worktree add -q ../linked
    new_checkout ../unpacked
    git commit -q --amend -m 'Another history'
    echo "$private/.git/objects" >.git/objects/info/alternates
    assert_lacks "$private" "$(planned_mounts)"
    echo "$private/.git" >.git/commondir
    assert_lacks "$private" "$(planned_mounts)"
    rm -r .git
    local target
    for target in "$private/.git" "$private/.git/worktrees/linked" "$private"; do
        echo "gitdir: $target" >.git
        assert_lacks "$private" "$(planned_mounts)"
        assert_contains /homes/unpacked- "$(planned_mounts)"
    done
    cd ../linked
    assert_contains "$private/.git" "$(planned_mounts)"
}

@test "each repository has its own home, and a command stays in its own checkout" {
    ck exec sh -c 'echo token >"$HOME/token"; touch notes'
    local first
    first=$(container_name)
    git worktree add -q ../linked
    assert_equal "$(cd ../linked && planned_mounts | grep /homes/)" "$(planned_mounts start --recreate | grep /homes/)"

    new_checkout ../stranger
    ck exec sh -c 'test ! -e "$HOME/token"'
    CK_CONTAINER_NAME=$first run -1 ck exec rm notes
    assert_contains CK_CONTAINER_NAME
    printf '[container]\nname = %s\n' "$first" >.ck.ini
    run -1 ck docker stop
    rm .ck.ini .ck-project-root CMakeLists.txt
    run -1 ck exec --name "$first" rm notes
    assert_contains "not $PWD"
    ck exec --name "$first" -w "$SCRATCH/project" test -e notes
}

@test "a repository that used the shared home of 0.1.0 starts with a copy, and no other does" {
    mkdir -p "$STATE/home" && echo kept >"$STATE/home/history" && caller_owns "${STATE%/.local/*}/.local"
    engine create --name earlier --label ck.format=1 --label ck.name=earlier --label "ck.owner=$CALLER" \
        --label "ck.owner-uid=$CALLER_UID" --label "ck.checkout=$PWD" -v "$STATE/home:/.ck/home" "$CK_DOCKER_IMAGE"
    ck stop -f earlier
    assert_equal "$(ck exec sh -c 'cat "$HOME/history" && rm "$HOME/history"')" kept
    new_checkout ../stranger
    run -0 ck exec sh -c 'test ! -e "$HOME/history"'
    assert_contains "cp -a $STATE/home/."
    rm "$STATE/home/history"

    # The GPUs' locks lie in that home, where its containers reach them too.
    ck exec sh -c 'touch "$HOME/.ck-gpu-locks/mark"'
    rm "$STATE/home/.ck-gpu-locks/mark"
    rm -r "${STATE:?}/home"
    ck exec sh -c 'touch "$HOME/.ck-gpu-locks/again"'
    [[ -e $STATE/home/.ck-gpu-locks/again ]]
}

@test "variables that steer a program go in, no value is printed, and no result stays behind" {
    mkdir ../out && caller_owns ../out
    export TOKEN=hush
    ck start --env TOKEN --env OTHER=hush --mount ../out:/results
    run -0 env HIP_LAUNCH_BLOCKING=1 TSAN_OPTIONS=a=1 OMP_PLACES=cores KOKKOS_DEVICE_ID=0 KOKKOS_DIR=/host "NCCL_DEBUG_FILE=$SCRATCH/out/log" \
        HIP_PATH=/host CUDA_HOME=/host AMD_API_KEY=/host ck exec sh -c 'env | grep -E "^(HIP|TSAN|OMP|NCCL|CUDA|AMD|KOKKOS)_" | sort'
    assert_equal "$(xargs <<<"$output")" \
        "HIP_LAUNCH_BLOCKING=1 KOKKOS_DEVICE_ID=0 NCCL_DEBUG_FILE=/results/log OMP_PLACES=cores TSAN_OPTIONS=a=1"

    run -0 env HSA_X=hush sh -c 'ck exec --dry-run -e TOKEN true && ck start --recreate --dry-run && ck status -v'
    assert_contains --env=HSA_X
    assert_contains OTHER=...
    assert_lacks hush
    run -0 ck exec --dry-run -e TYPED=hush true
    assert_contains TYPED=...
    assert_lacks hush
    run -1 ck start --env TYPED=hush
    assert_contains "add --recreate"
    assert_lacks hush

    ln -s .. escape
    local argument
    for argument in --gtest_output=xml:/opt/r.xml "--out=$SCRATCH/r.json" --benchmark_out=/workspace/escape/r; do
        run -1 ck docker test hello "$argument"
        assert_contains "would stay in container"
    done
    UBSAN_OPTIONS=halt_on_error=1:log_path=/opt/ubsan run -1 ck exec true
    assert_contains "UBSAN_OPTIONS names a place"
    CK_WORKLOAD_DIR=$SCRATCH/profiles run -1 ck docker rocprof run base true
    assert_contains "would stay in container"
}

@test "the engine never has the values of --env" {
    local show='echo "$TOKEN|$TYPED"' both=$'hush-1|hush\n2'
    faulty_engine run "echo \"\$*\" >$SCRATCH/line"
    TOKEN=hush-1 CK_ENGINE=$SCRATCH/faulty ck start --env TOKEN --env $'TYPED=hush\n2' --env NVIDIA_DISABLE_REQUIRE=1
    assert_lacks hush "$(cat ../line && engine inspect "ck_${CALLER}_main")"
    assert_contains --env=NVIDIA_DISABLE_REQUIRE=1 "$(<../line)"
    assert_equal "$(ck exec sh -c "$show")" "$both"
    assert_equal "$(ck exec --root sh -c "$show")" "$both"
    assert_equal "$(grep -rls hush-1 "$STATE" | xargs stat -c '%a %u')" "600 $CALLER_UID"
    assert_equal "$(TOKEN=newer TYPED=other ck exec sh -c "$show")" $'newer|hush\n2'
}

@test "tests refuse a container of another image than the configured name stands for" {
    export CK_DOCKER_IMAGE=localhost/moving:test
    engine tag localhost/busybox:test "$CK_DOCKER_IMAGE"
    run ! ck docker test --all
    assert_lacks "another image"
    CK_DOCKER_IMAGE=localhost/kit:test run -1 ck docker test --all
    assert_contains "another image than today's localhost/kit:test"
    engine tag localhost/kit:test "$CK_DOCKER_IMAGE"
    run -1 ck docker test --all
    assert_contains "another image than today's $CK_DOCKER_IMAGE"
}

@test "commands get the ENTRYPOINT's environment, and a way to tools that are root's" {
    run -0 ck start --image localhost/kit:test
    ((CALLER_UID == 0)) || assert_shows_block docs/guides/containers.md root-tools
    unset CK_DOCKER_IMAGE
    local show='echo "$KIT, $(kit), ${OLD-unset}, $(cat /tmp/entered), $(ps | grep -c "sleep 902[0]")"'
    assert_equal "$(ck exec sh -c "$show"'; echo $HOME')" $'a b, kit works, unset, once, 0\n/.ck/home'
    assert_equal "$(ck exec --root sh -c "$show")" 'a b, kit works, unset, once, 0'
    if ((CALLER_UID != 0)); then
        run ! ck exec conda
        assert_contains "only root can use"
        ck exec --root chmod o+rx /root
    fi
    assert_equal "$(ck exec conda)" 'conda works'
}

@test "the engine accepts a shared IPC namespace, single render nodes and the caller's groups" {
    add_amd_gpus 2
    rm "$CK_SYSROOT/dev/dri/renderD128"
    run -0 ck start --dry-run
    assert_equal "$(grep -oE 'device=[^ ]*/dev/dri[^ ]*' <<<"$output" | sed 's/.*://')" /dev/dri/renderD136
    assert_lacks --shm-size "$(ck start --dry-run --engine-arg=--ipc=host)"
    # Under runc, rootless Podman can keep no group, nor join another user namespace's IPC.
    [[ $CK_TEST_ENGINE != podman-rootless ]] || return 0
    engine run -d --name donor --ipc shareable --stop-signal KILL "$CK_DOCKER_IMAGE" sleep 9021
    local member=(setpriv --groups '54400,54401' "$CK")
    if ((CALLER_UID != 0)); then
        PATH=${PATH/"$TEST_USER_DIR/shims:"/} user_command
        member=("${AS_USER[@]/#--init-groups/--groups=54400,54401}" ck)
    fi
    "${member[@]}" start --engine-arg=--ipc --engine-arg=container:donor
    assert_contains '54400 54401' "$(ck exec id -G)"
    ck stop --force
}

@test "an image's short name is pulled from Docker Hub" {
    local prefix=docker.io/
    [[ $CK_ENGINE == podman ]] || prefix=
    CK_DOCKER_IMAGE='' run -0 ck start --dry-run
    assert_contains "$CK_ENGINE pull ${prefix}rocm/composable_kernel:"
    engine tag "$CK_DOCKER_IMAGE" docker.io/team/pulled:1
    CK_DOCKER_IMAGE=team/pulled:1 run -0 ck start
    assert_lacks pulling
}

@test "a renamed branch keeps its container, and one that cannot be asked is not taken for idle" {
    git checkout -qb first
    ck exec touch /tmp/installed
    git branch -m second && git branch -m third
    run -0 ck stop --stale
    ck exec test -e /tmp/installed

    git checkout -q main && git branch -qD third
    faulty_engine top 'exit 1'
    CK_ENGINE=$SCRATCH/faulty run -0 ck stop --stale
    assert_contains "does not say whether"
    assert_equal "$(container_names)" "ck_${CALLER}_first"
    ck stop --stale
    assert_equal "$(container_names)" ''
}

@test "a checkout on a disk that is not mounted is not gone" {
    mkdir ../disk ../earlier-disk && touch ../disk/stray
    engine create --name earlier -v "$PWD:/workspace" --label ck.format=1 --label ck.name=earlier \
        --label "ck.owner=$CALLER" --label "ck.owner-uid=$CALLER_UID" \
        --label "ck.checkout=$SCRATCH/earlier-disk/project" "$CK_DOCKER_IMAGE" tail -f /dev/null
    # The engine is outside this mount namespace, and needs the folder until it has made the container.
    mkdir ../disk/project && caller_owns ../disk
    unshare --mount sh -ec 'mount --bind ../disk ../disk; cd ../disk/project; touch .ck-project-root; ck start on-disk'
    rm -r ../disk/project
    ck stop --stale
    assert_equal "$(container_names)" 'earlier on-disk'

    touch ../earlier-disk/other
    unshare --mount sh -ec 'mount --bind ../disk ../disk; ck stop --stale'
    assert_equal "$(container_names)" ''
}

# all_at_once ARGUMENT...: three of this ck, which must all succeed.
all_at_once() {
    local jobs=() job
    for job in 1 2 3; do
        ck "$@" 3>&- &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do
        wait "$job"
    done
}

@test "recreating leaves one container whatever fails, and several at once all succeed" {
    local name=ck_${CALLER}_main
    ck start --engine-arg=--rm
    ck exec touch /tmp/old
    faulty_engine run "$CK_ENGINE \"\$@\"; kill -TERM \$PPID; exit"
    CK_ENGINE=$SCRATCH/faulty run -143 ck start --recreate
    assert_equal "$(container_names)" "$name"
    faulty_engine run 'kill -KILL $PPID; exit'
    CK_ENGINE=$SCRATCH/faulty run -137 ck start --recreate
    wait_until eval '[[ $(container_names) == "$name" ]]'
    ck exec test -e /tmp/old
    faulty_engine run "$CK_ENGINE \"\$@\"; kill -KILL \$PPID; exit"
    CK_ENGINE=$SCRATCH/faulty run -137 ck start --recreate
    wait_until eval '[[ $(container_names) == "$name" ]]'
    ck exec sh -c 'test ! -e /tmp/old && touch /tmp/old'

    all_at_once start --recreate
    ck exec test ! -e /tmp/old
    assert_equal "$(container_names)" "$name"
    all_at_once stop --force
    assert_equal "$(container_names)" ''
}
