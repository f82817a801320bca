#!/usr/bin/env bats
# Naming, starting, repairing and removing containers.
# shellcheck disable=SC2016 # for the shells inside
load ../support/common
load ../support/containers
load ../support/machine

setup_file() {
    start_engine busybox
}

setup() {
    new_checkout project
    at_exit remove_containers
}

@test "these tests run on the engine that was asked for" {
    local asked
    asked=$(tr '\0' '\n' <"/proc/$BATS_ROOT_PID/environ" | sed -n 's/^CK_TEST_ENGINE=//p')
    run ck doctor --json
    assert_jq '.checks[0].message | ascii_downcase | sub(" [^,]*"; "") | sub(", "; "-")' "${asked:-docker}"
}

@test "two checkouts on one branch name never share a container" {
    ck start
    new_checkout ../second
    run -0 --separate-stderr ck exec sh -c 'touch /workspace/mark; pwd'
    assert_equal "$output" "$PWD"
    [[ -e mark && ! -e ../project/mark ]]
    local second
    second=$(container_name)
    assert_matches "^ck_${CALLER}_main_[0-9a-f]{8}$" "$second"

    run -1 ck docker build --name "ck_${CALLER}_main"
    assert_contains "is for the checkout $SCRATCH/project"
    (cd ../project && ck docker stop)
    assert_equal "$(container_name)" "$second"
}

@test "commands that race for a new container all run in the same one" {
    local i jobs=()
    for i in 1 2 3 4 5 6; do
        ck exec hostname >"$SCRATCH/out$i" 2>/dev/null 3>&- &
        jobs+=($!)
    done
    for i in "${jobs[@]}"; do
        wait "$i"
    done
    assert_equal "$(sort "$SCRATCH"/out? | uniq -c | xargs)" "6 $(ck exec hostname)"
    assert_equal "$(container_names)" "ck_${CALLER}_main"
}

@test "a stopped or paused container, and one whose state was wiped, just work" {
    ck exec sh -c 'echo same >/tmp/mark'
    engine stop -t 600 "ck_${CALLER}_main"
    assert_equal "$(engine inspect -f '{{.State.ExitCode}}' "ck_${CALLER}_main")" 0
    assert_contains STOPPED "$(ck-status)"
    assert_equal "$(ck exec cat /tmp/mark)" same

    # Rootless containers have no cgroup here to freeze.
    if [[ $CK_TEST_ENGINE != podman-rootless ]]; then
        engine pause "ck_${CALLER}_main"
        assert_equal "$(ck exec cat /tmp/mark)" same
    fi

    rm -rf "$STATE"
    assert_equal "$(ck exec sh -c 'touch "$HOME/new" && cat /tmp/mark')" same
    ls "$STATE"/homes/project-*/new

    # While a command runs, the container is not restarted for it.
    in_background ck exec sleep 9007
    wait_until is_count_inside 1 'sleep 9007'
    rm -rf "$STATE"
    is_count_inside 1 'sleep 9007'
    kill "$PID"
    await_background
}

@test "a container is idle while its supervisor serves only a client that has asked nothing" {
    ck start
    local folder
    folder=$(engine inspect "ck_${CALLER}_main" | jq -r '.[0].Mounts[] | select(.Destination == "/.ck/run").Source')
    in_background env -C "$folder" setpriv --reuid "$CALLER_UID" /usr/bin/python3 -I -c '
import signal, socket
peer = socket.socket(socket.AF_UNIX)
peer.connect("socket")
print("greeted:", peer.recv(1), flush=True)
signal.pause()'
    wait_until grep -q greeted "$SCRATCH/background.log"
    run -0 ck docker stop
    assert_lacks "commands still run"
}

@test "a changed image or option is reported with the command that cures it" {
    mkdir ../data && echo seen >../data/file
    ck start --env ONE=1 --mount ../data:/data:ro
    engine tag "$CK_DOCKER_IMAGE" localhost/other:test
    run -1 ck-start --image localhost/other:test
    assert_contains "ck start --recreate --image=localhost/other:test"
    CK_DOCKER_IMAGE=localhost/other:test run -0 --separate-stderr ck exec true
    assert_contains "ck start --recreate --image=localhost/other:test" "$stderr"

    local id
    id=$(ck exec hostname)
    run -1 ck start --recreate --mount /no/such/folder
    run -1 ck start --recreate --gpus 7
    run ! ck start --recreate --engine-arg=--device=/dev/no-such-device
    assert_contains "The old container is kept, as ck_${CALLER}_main."
    assert_equal "$(ck exec hostname)" "$id"

    unset CK_DOCKER_IMAGE
    ck start --recreate --image=localhost/other:test --env TWO=2
    assert_equal "$(ck exec sh -c 'echo $ONE $TWO $(cat /data/file); touch /data/new 2>&- || echo kept' 2>&1)" \
        $'1 2 seen\nkept'
    run -0 ck status --json
    assert_jq .container.image localhost/other:test
    assert_equal "$(container_names)" "ck_${CALLER}_main"
}

@test "status lists what is stale, and stop --stale removes only that" {
    ck start
    git checkout -qb topic
    run -0 ck start
    assert_contains "ck stop ck_${CALLER}_main"
    ck start named
    git checkout -q main && git branch -qD topic
    (new_checkout ../doomed doomed && ck start)
    rm -rf ../doomed

    run -0 ck status --all
    assert_matches "_topic +running .* branch gone"
    assert_matches "_doomed +running .* checkout gone"
    run -0 ck stop --stale --json
    assert_jq '.removed | sort | join(" ")' "ck_${CALLER}_doomed ck_${CALLER}_topic"
    assert_equal "$(container_names)" "ck_${CALLER}_main named"
}

@test "only the caller's own containers are removed" {
    USER=al ck start
    USER=al_smith ck start
    old_script_container ck_al_smith_old
    old_script_container ck_al_old
    engine run -d --name postgres --stop-signal KILL "$CK_DOCKER_IMAGE" sleep 9008

    run -1 ck-docker stop postgres
    assert_contains "neither by ck nor by its scripts"
    USER=al run -1 ck-stop -f ck_al_smith_main
    assert_contains "belongs to al_smith"
    USER=al run -1 ck-exec --name ck_al_smith_main true
    USER=al run -0 ck-stop --all -f
    assert_equal "$(container_names)" "ck_al_smith_main ck_al_smith_old postgres"
}

@test "a user from a directory service, on an odd branch, in an odd folder" {
    new_checkout '../a b,c:d "e"' "$(printf 'тест/%0240d' 0)"
    local user
    for user in 'a@corp.example' 'AD\a'; do
        USER=$user run -0 --separate-stderr ck exec sh -c 'echo "$USER"; pwd; cat /workspace/.gitignore'
        assert_equal "$output" "$( ((CALLER_UID)) && echo "$user" || echo root)"$'\n'"$PWD"$'\n/build'
    done
    assert_matches '^ck_ADa__0+_[0-9a-f]{8} ck_acorpexample__0+_[0-9a-f]{8}$' "$(container_names)"
}

@test "the GPU's devices are opened through a group that the image lacks" {
    machine_device /dev/kfd 992
    machine_device /dev/dri/renderD128 993
    run -0 ck start
    if [[ $CK_TEST_ENGINE == podman-rootless ]]; then
        assert_contains "only with the crun runtime"
        ck exec test -c /dev/kfd
    else
        assert_equal "$(ck exec sh -c 'head -c 2 /dev/kfd; head -c 3 /dev/dri/renderD128' | wc -c)" 5
        assert_matches '\b992\b' "$(ck exec id -G)"
    fi
}

@test "a checkout that is cloned anew at its path is the one that commands see" {
    ck exec sh -c 'echo old >which; echo same >/tmp/mark'
    mv "$PWD" "$SCRATCH/aside"
    new_checkout "$SCRATCH/project"
    echo new >which
    assert_equal "$(ck exec cat which /workspace/which /tmp/mark | xargs)" "new new same"
    run -0 ck exec true
    assert_equal "$output" ''

    # What still runs in the old one is not ended unasked.
    in_background ck exec sleep 9009
    wait_until is_count_inside 1 'sleep 9009'
    cd .. && rm -rf project
    new_checkout project
    run -1 ck exec true
    assert_contains "$CK_ENGINE restart ck_${CALLER}_main"
    refute process_gone "$PID"
    engine restart "ck_${CALLER}_main"
    ck exec test -e CMakeLists.txt
}

@test "a container of the scripts' is restarted when its mount was replaced" {
    old_script_container old
    cd .. && rm -r project && new_checkout project
    echo cloned >which
    assert_equal "$(ck exec --name old cat which)" cloned
}

@test "a home or an outside build directory that was deleted is made again" {
    export CK_BUILD_DIR=$SCRATCH/outside
    ck start
    rm -rf "$CK_BUILD_DIR"
    ck exec touch "$CK_BUILD_DIR/running"
    [[ -e $CK_BUILD_DIR/running ]]
    rm -rf "${STATE:?}/homes"
    ck exec sh -c 'touch "$HOME/again"'
    ls "$STATE"/homes/project-*/again
    engine stop "ck_${CALLER}_main"
    rm -rf "$CK_BUILD_DIR"
    ck exec touch "$CK_BUILD_DIR/stopped"
    [[ -e $CK_BUILD_DIR/stopped ]]
}

@test "stop --stale spares a container at work, unless forced" {
    ck start work
    in_background ck exec --name work sleep 9010
    CK_CONTAINER_NAME=work wait_until is_count_inside 1 'sleep 9010'
    mv ../project ../moved && cd ../moved
    run -0 ck stop --stale
    assert_contains "work stays"
    assert_equal "$(container_names)" work
    run -0 ck stop --stale --force
    assert_equal "$(container_names)" ''
}

@test "a mount in the checkout leaves nothing of root's there, and /workspace whole" {
    mkdir ../data && echo seen >../data/file
    ck start --mount ../data:/workspace/a/data --mount "../data/file:$PWD/b/file"
    assert_equal "$(ck exec cat /workspace/a/data/file b/file /workspace/.gitignore | xargs)" "seen seen /build"
    assert_equal "$(stat -c %u a a/data b b/file | sort -u)" "$CALLER_UID"
}

@test "a link is mounted at its own path, and where it leads" {
    mkdir ../cuda-13 ../data && echo one >../cuda-13/file && echo two >../data/file
    ln -s cuda-13 ../cuda && ln -s "$SCRATCH/data" data
    ck start --mount "$SCRATCH/cuda:ro" --mount "$PWD/data"
    assert_equal "$(ck exec cat "$SCRATCH"/{cuda,cuda-13}/file data/file | xargs)" "one one two"
    run -1 ck exec touch "$SCRATCH/cuda/new"
    run -0 ck start --mount "$SCRATCH/cuda:ro"
}

@test "a tree whose container is gone does not have the default image pulled for it" {
    mkdir -p build/.ck && echo 'CMAKE_GENERATOR:INTERNAL=Ninja' >build/CMakeCache.txt
    echo '{ "format": 1, "container": "old"}' >build/.ck/origin.json
    caller_owns build
    CK_DOCKER_IMAGE='' run -1 ck build --dry-run
    assert_matches 'container old, which is gone.*ck start --image IMAGE'
    CK_DOCKER_IMAGE='' run ck docker build --dry-run
    assert_contains "$CK_ENGINE pull"
}

@test "a device that admits the caller by name needs no group" {
    machine_device /dev/kfd 992
    # What `setfacl -m u:UID:rw` stores.
    /usr/bin/python3 -I -c '
import os, struct, sys
entries = (1, 6, -1), (2, 6, int(sys.argv[2])), (4, 6, -1), (16, 6, -1), (32, 0, -1)
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
os.setxattr(sys.argv[1], "system.posix_acl_access", acl)' "$CK_SYSROOT/dev/kfd" "$CALLER_UID"
    run -0 ck start
    assert_lacks crun
    assert_equal "$(ck exec head -c 2 /dev/kfd | wc -c)" 2
    run ck doctor --json
    assert_jq '[.checks[] | select(.name == "GPU passing")]' '[]'
}
