# shellcheck shell=bash
# Stand-in GPUs, described in $SCRATCH.machine, which becomes CK_SYSROOT. As root their devices
# are real nodes that read like /dev/zero.

use_empty_machine() {
    export CK_SYSROOT=$SCRATCH.machine
    mkdir -p "$CK_SYSROOT"/{dev,sys,proc}
}

# machine_file PATH LINE...
machine_file() {
    use_empty_machine
    mkdir -p "$CK_SYSROOT${1%/*}"
    printf '%s\n' "${@:2}" >"$CK_SYSROOT$1"
}

# machine_device PATH [GROUP]: open to all, or only to that numeric group.
machine_device() {
    use_empty_machine
    local node=$CK_SYSROOT$1
    mkdir -p "${node%/*}"
    [[ -e $node ]] || mknod "$node" c 1 5 2>/dev/null || touch "$node"
    chmod 666 "$node"
    [[ -z ${2:-} ]] || { chgrp "$2" "$node" && chmod 660 "$node"; }
}

KFD_NODES=/sys/class/kfd/kfd/topology/nodes

# amd_gpu_at INDEX VERSION [SIMD_COUNT]: at renderD128, renderD136, ... The version is as the kernel
# numbers it: 90010 is gfx90a, 90402 gfx942, 110000 gfx1100.
amd_gpu_at() {
    local minor=$((128 + 8 * $1))
    machine_file "$KFD_NODES/$1/properties" "simd_count ${3:-1216}" 'simd_per_cu 4' \
        "gfx_target_version $2" "drm_render_minor $minor"
    machine_file "$KFD_NODES/$1/gpu_id" $((1000 + $1))
    machine_device /dev/kfd
    machine_device "/dev/dri/renderD$minor"
}

# add_amd_gpu VERSION [SIMD_COUNT]: one more.
add_amd_gpu() {
    use_empty_machine
    amd_gpu_at "$(find "$CK_SYSROOT/sys" -name gpu_id | wc -l)" "$@"
}

# add_amd_gpus COUNT [VERSION]: that many in all, MI300Xs unless told.
add_amd_gpus() {
    local gpu
    for ((gpu = 0; gpu < $1; gpu++)); do
        amd_gpu_at "$gpu" "${2:-90402}"
    done
}

# add_nvidia_gpus COUNT: with the UUIDs GPU-aaaa0, GPU-aaaa1, ...
add_nvidia_gpus() {
    local gpu
    machine_device /dev/nvidiactl
    for ((gpu = 0; gpu < $1; gpu++)); do
        machine_file "/proc/driver/nvidia/gpus/0000:0$gpu:00.0/information" \
            'Model: NVIDIA H100' "GPU UUID: GPU-aaaa$gpu" "Device Minor: $gpu"
        machine_device "/dev/nvidia$gpu"
    done
}

# amd_gpu_use INDEX PERCENT [MIB]: how busy the driver says it is, and its memory in use.
amd_gpu_use() {
    local dir=/sys/class/drm/renderD$((128 + 8 * $1))/device
    machine_file "$dir/gpu_busy_percent" "$2"
    machine_file "$dir/mem_info_vram_used" $((${3:-280} << 20))
}

# amd_gpu_process INDEX PID [COMPUTE_UNITS]: a process with a queue on it, and waves on that many.
amd_gpu_process() {
    machine_file "/sys/class/kfd/kfd/proc/$2/queues/0/gpuid" $((1000 + $1))
    machine_file "/sys/class/kfd/kfd/proc/$2/stats_$((1000 + $1))/cu_occupancy" "${3:-0}"
}
