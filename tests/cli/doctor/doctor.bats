#!/usr/bin/env bats
# bats file_tags=engine
load ../../support/common
load ../../support/containers
load ../../support/machine

setup_file() {
    need hipcc
    CK_TEST_ENGINE=docker-root start_engine busybox
    docker_admit_user
}

setup() {
    new_checkout project
    use_empty_machine
    at_exit remove_containers
}

# assert_finding PLACE NAME STATUS FIX: in the last JSON; and no problem lacks a fix.
assert_finding() {
    assert_jq '[.checks[] | select(.status != "ok" and .fix == null)]' '[]'
    assert_jq ".checks | any(.place == \"$1\" and .name == \"$2\" and .status == \"$3\" and
        (.fix | contains(\"$4\")))"
}

@test "a healthy machine passes, and one without a GPU only warns" {
    run -0 ck doctor --json
    assert_finding host GPUs warning "ck configure --gpu"
    add_amd_gpus 2
    run -0 ck doctor
    assert_matches "ok +engine +Docker"
    assert_matches "ok +GPUs +2 visible: gfx942"
    assert_lacks broken
}

@test "an engine that is down, or closed to the user, is broken" {
    DOCKER_HOST=unix://$SCRATCH/none.sock run -1 ck doctor --json
    assert_finding host engine broken "systemctl start docker"
    assert_finding host engine broken "unset DOCKER_HOST"
    assert_jq .healthy false
    run -1 setpriv --reuid 4242 --regid 4242 --clear-groups env HOME=/ "$TEST_USER_DIR/bin/ck" doctor --json
    assert_finding host engine broken "usermod -aG docker"
}

@test "a missing image names the pull" {
    CK_DOCKER_IMAGE=localhost/absent:test run -0 ck doctor --json
    assert_finding host image warning "docker pull localhost/absent:test"
}

@test "a card without its driver, a closed device and hiding variables are each broken" {
    machine_file /sys/bus/pci/devices/0000:01:00.0/vendor 0x1002
    machine_file /sys/bus/pci/devices/0000:01:00.0/class 0x120000
    run -1 ck doctor --json
    assert_finding host driver broken "modprobe amdgpu"

    add_amd_gpus 1
    machine_device /dev/kfd 31992
    run -1 as_user ck doctor --json
    assert_finding host devices broken "usermod -aG 31992"
    HIP_VISIBLE_DEVICES='' run -1 ck doctor --json
    assert_finding host GPUs broken "unset ROCR_VISIBLE_DEVICES"
    HSA_OVERRIDE_GFX_VERSION=gfx1103 run -1 ck doctor --json
    assert_finding host environment broken "unset HSA_OVERRIDE_GFX_VERSION"
}

@test "a tree for another GPU, a moved one and a closed one are broken" {
    add_amd_gpus 1
    ck configure --gpu gfx90a -DCMAKE_CXX_COMPILER=g++
    run -1 ck doctor --json
    assert_finding host "build tree" broken "ck configure --gpu gfx942"
    run -1 as_user ck doctor --json
    assert_finding host "build tree" broken "chown -R"
    mv ../project ../moved && cd ../moved
    run -1 ck doctor --json
    assert_finding host "build tree" broken "ck build --reconfigure"
}

@test "little memory and a full disk are reported" {
    machine_file /proc/meminfo 'MemTotal: 8000000 kB' 'MemAvailable: 500000 kB'
    mkdir build
    run -1 unshare --mount sh -c 'mount -t tmpfs -o size=1m none build && exec ck doctor --json'
    assert_finding host memory warning "ps "
    assert_finding host disk broken "CK_BUILD_DIR"
}

@test "a running container is checked from the inside" {
    ck start
    run -1 ck doctor --json
    assert_finding container cmake broken "ck start --recreate --image"
    run -1 ck docker doctor
    assert_contains "In container ck_root_main"
    assert_lacks "On the host"
}

@test "a container without the machine's GPUs is broken, unless that was asked for" {
    add_amd_gpus 1
    rm -r "${CK_SYSROOT:?}/dev"
    local kernel=(--mount "$CK_SYSROOT:/machine" --env CK_SYSROOT=/machine)
    ck start "${kernel[@]}"
    run -1 ck doctor --json
    assert_finding container devices broken "--gpus all"
    ck start --recreate --gpus none
    run -1 ck doctor --json
    assert_finding container devices warning "--gpus all"
}

@test "ck gives up on a mute engine and on an ENTRYPOINT that never ends; an interrupt is no finding" {
    printf '#!/bin/sh\ntouch asked\nexec sleep 9011\n' >../mute
    chmod +x ../mute
    CK_ENGINE=$SCRATCH/mute in_background ck doctor
    wait_until test -e asked
    kill "$PID"
    await_background
    assert_status 143
    assert_lacks "not installed"

    # Each of these takes 20 seconds, so they share them.
    local command waiting=()
    for command in status 'stop --stale' 'exec true'; do
        # shellcheck disable=SC2086
        XDG_STATE_HOME=$SCRATCH/$command CK_ENGINE=$SCRATCH/mute ck $command &>"../$command.log" 3>&- &
        waiting+=($!)
    done
    docker create --name maker "$CK_DOCKER_IMAGE"
    docker commit -c 'ENTRYPOINT ["sh", "-c", "while :; do sleep 9012; done"]' maker localhost/server:test
    CK_DOCKER_IMAGE=localhost/server:test in_background ck exec --name served echo 'it works'
    CK_ENGINE=$SCRATCH/mute run -1 ck doctor --json
    assert_finding host engine broken "systemctl restart docker"
    for command in "${waiting[@]}"; do
        refute wait "$command"
    done
    assert_equal "$(grep -l 'gave no answer in 20 s' ../*.log | wc -l)" 3
    await_background
    assert_success
    assert_contains "it ran no command in 20 s"
    assert_contains "it works"
}

@test "a tree on the host needs its own compiler, and no engine" {
    printf '#!/bin/sh\nexec g++ "$@"\n' >../own-c++ && chmod +x ../own-c++
    ck configure --native --gpu gfx90a "-DCMAKE_CXX_COMPILER=$SCRATCH/own-c++"
    export DOCKER_HOST=unix://$SCRATCH/none.sock
    run -0 ck doctor --json
    assert_finding host engine warning "systemctl start docker"
    rm ../own-c++
    run -1 ck doctor --json
    assert_finding host compiler broken "ck build --reconfigure"
}

@test "the compiler that a toolchain file names is the one checked" {
    printf '#!/bin/sh\nexec g++ "$@"\n' >../own-c++ && chmod +x ../own-c++
    echo "set(CMAKE_CXX_COMPILER $SCRATCH/own-c++)" >../toolchain.cmake
    cmake -G Ninja -B build --toolchain "$SCRATCH/toolchain.cmake"
    rm ../own-c++
    run -1 ck doctor --json
    assert_jq '.checks | any(.name == "compiler" and .status == "broken" and (.message | contains("own-c++")))'
}

@test "fixes name the container that was checked, and another checkout's is broken" {
    ck start mine
    run -1 ck doctor --name mine --json
    assert_finding container cmake broken "ck start mine --recreate --image"
    run -1 ck docker doctor --name mine --json
    assert_finding container cmake broken "ck start mine --recreate --image"
    new_checkout ../second
    run -1 ck doctor --name mine --json
    assert_finding host container broken "another name"
}

@test "root's files in the caller's tree are found, and only a tree is handed over" {
    CK_BUILD_DIR=$SCRATCH/not/yet run -1 as_user ck doctor --json
    assert_finding host "build tree" broken CK_BUILD_DIR
    assert_lacks chown
    mkdir -p build/CMakeFiles
    chown "$TEST_UID" build
    run -1 as_user ck doctor --json
    assert_finding host "build tree" broken "chown -R"
}
