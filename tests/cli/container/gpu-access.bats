#!/usr/bin/env bats
# Which GPUs a container gets. What no engine here can grant is checked in the request.
# shellcheck disable=SC2016 # for the shells inside
# bats file_tags=engine
load ../../support/common
load ../../support/containers
load ../../support/machine

setup_file() {
    podman_start busybox
    podman_start_rootless busybox
    CK_TEST_ENGINE=docker-root start_engine busybox
}

setup() {
    new_checkout project
    at_exit docker_remove_containers
}

inside='echo $(ls /dev/dri) "${ROCR_VISIBLE_DEVICES-unset}" "${HIP_VISIBLE_DEVICES-unset}"'

@test "ck gpus lists what programs will see" {
    add_amd_gpus 3
    HIP_VISIBLE_DEVICES=2 run -0 ck gpus --json
    assert_jq '.gpus | map([.index, .target, .device, .compute_units])' '[[0,"gfx942","/dev/dri/renderD144",304]]'
    assert_equal "$(ck gpus --count) $(ck gpus --ids | xargs)" "3 0 1 2"
    assert_matches '1 +gfx942 +304 +/dev/dri/renderD136' "$(ck gpus)"
}

@test "--gpus passes only those devices, and masks are translated to the container's indices" {
    add_amd_gpus 3
    ck start --gpus 0,2
    assert_equal "$(ck exec sh -c "$inside")" "renderD128 renderD144 0,1 unset"
    assert_equal "$(HIP_VISIBLE_DEVICES=2 ck exec sh -c "$inside")" "renderD128 renderD144 1 unset"
    assert_equal "$(ROCR_VISIBLE_DEVICES=1,2,0 CUDA_VISIBLE_DEVICES=2,1 ck exec sh -c "$inside")" \
        "renderD128 renderD144 0,1 unset"
    assert_equal "$(ROCR_VISIBLE_DEVICES=1 ck exec sh -c "$inside")" "renderD128 renderD144  unset"
    run -1 ck start other --gpus 3
    assert_contains "there is no GPU '3'"
    ck start bare --gpus none
    run ! ck exec --name bare test -e /dev/kfd
}

@test "a container that sees none of the machine's GPUs is reported" {
    add_amd_gpus 1
    run -0 ck start
    assert_contains "sees none of this machine's GPUs"
}

@test "start counts the GPUs that the container sees, and status lists them" {
    add_amd_gpus 2
    run -0 ck start --mount "$CK_SYSROOT:/machine" --env CK_SYSROOT=/machine
    assert_contains "The container sees 2 GPUs"
    run -0 ck status
    assert_matches 'GPUs +0: gfx942.* 1: gfx942'
}

@test "rootless Podman gets every render node, and a mask" {
    add_amd_gpus 3
    user_owns "$SCRATCH"
    CK_ENGINE=podman run -0 --separate-stderr as_user env CK_GPUS=1 ck exec sh -c "$inside"
    assert_equal "$output" "renderD128 renderD136 renderD144 1 unset"
    CK_ENGINE=podman as_user ck stop -f
}

# disguised ENGINE SED_SCRIPT: the real engine, with what it says of itself edited.
disguised() {
    printf '#!/bin/sh\n[ "$1" = info ] || exec %s "$@"\n%s "$@" | sed %q\n' "$1" "$1" "$2" >"$SCRATCH/engine"
    chmod 755 "$SCRATCH/engine"
    export CK_ENGINE=$SCRATCH/engine
}

@test "rootless Podman with crun keeps the host's groups" {
    add_amd_gpus 1
    machine_device /dev/kfd 992
    disguised podman 's/"runc"/"crun"/'
    run -0 as_user ck start --dry-run
    assert_contains "--group-add=keep-groups"
    assert_contains "--userns=keep-id"
    assert_lacks "--group-add=992"
}

@test "under rootless Docker the caller is root inside" {
    docker_admit_user
    disguised docker 's/"SecurityOptions":\[/&"name=rootless",/'
    run -0 as_user ck start --dry-run
    assert_contains "supervise -- 0 0 $TEST_USER"
    assert_lacks "--userns"
}

@test "SELinux is switched off for the container, and nothing is relabelled" {
    use_empty_machine
    run -0 ck start --dry-run
    assert_lacks label=disable
    assert_lacks --device
    machine_file /sys/fs/selinux/enforce 1
    run -0 ck start --dry-run
    assert_contains --security-opt=label=disable
}

@test "WSL passes /dev/dxg and the host's libraries" {
    machine_device /dev/dxg
    machine_file /usr/lib/wsl/lib/libdxcore.so core
    machine_file /opt/rocm/lib/librocdxg.so rocm
    run -0 --separate-stderr ck exec sh -c \
        'test -c /dev/dxg && echo $(cat /usr/lib/libdxcore.so /usr/lib/librocdxg.so) $HSA_ENABLE_DXG_DETECTION'
    assert_equal "$output" "core rocm 1"
}

@test "NVIDIA GPUs go by --gpus on Docker and by CDI on Podman, chosen by UUID" {
    add_nvidia_gpus 3
    run -0 ck start --dry-run
    assert_contains "NVIDIA Container Toolkit"
    assert_lacks --gpus

    mkdir ../bin && ln -s /bin/true ../bin/nvidia-container-runtime-hook
    PATH=$SCRATCH/bin:$PATH
    assert_contains " --gpus all " "$(ck start --dry-run)"
    assert_contains "--gpus '\"device=GPU-aaaa0,GPU-aaaa2\"'" "$(ck start --dry-run --gpus 0,2)"
    # As in a job that was given only two of them.
    rm "$CK_SYSROOT/dev/nvidia2"
    assert_contains "--gpus '\"device=GPU-aaaa0,GPU-aaaa1\"'" "$(ck start --dry-run)"

    machine_file /etc/cdi/nvidia.yaml 'kind: nvidia.com/gpu'
    assert_contains " --device=nvidia.com/gpu=GPU-aaaa1 " "$(CK_ENGINE=podman ck start --dry-run --gpus 1)"
}

@test "a docker that is really Podman is recognised, as a command and as a service" {
    add_nvidia_gpus 1
    machine_file /etc/cdi/nvidia.yaml 'kind: nvidia.com/gpu'
    mkdir ../bin ../shim && ln -s /bin/true ../bin/nvidia-container-runtime-hook
    ln -s "$(command -v podman)" ../shim/docker
    PATH=$SCRATCH/bin:$PATH
    PATH=$SCRATCH/shim:$PATH CK_ENGINE='' run -0 ck start --dry-run
    assert_matches "docker run .* --device=nvidia.com/gpu=all "

    in_service "$PODMAN_DIR" podman system service --time 0 "unix://$PODMAN_DIR/api.sock"
    wait_until docker --host "unix://$PODMAN_DIR/api.sock" version &>/dev/null
    DOCKER_HOST=unix://$PODMAN_DIR/api.sock run -0 ck start --dry-run
    assert_matches "docker run .* --device=nvidia.com/gpu=all "
}
