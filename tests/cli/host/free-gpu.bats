#!/usr/bin/env bats
# A measurement gets a GPU to itself, or says that it did not. GPUs and profilers are stand-ins.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; quoted text is for other shells
load ../../support/common
load ../../support/machine

setup() {
    need jq python3 flock
    touch .ck-project-root
    mkdir profiler
    cp "$FIXTURES/rocprof/rocprof-compute" profiler
    echo 3.7.0 >profiler/VERSION
    export CK_ROCPROF_BIN=$PWD/profiler/rocprof-compute STAND_IN_COUNTERS=$FIXTURES/rocprof/wide
}

idle_amd_gpus() {
    local gpu
    add_amd_gpus "$1"
    for ((gpu = 0; gpu < $1; gpu++)); do
        amd_gpu_use "$gpu" 0
    done
}

# nvidia_gpus NAME...: nvidia-smi reads the use of GPU-aaaaN from N.use and N.pmon.
nvidia_gpus() {
    local gpu=0 name
    add_nvidia_gpus $#
    for name; do
        echo "GPU-aaaa$gpu, 9.0, $name" >>gpus.csv
        echo '0, 0' >$gpu.use
        : >$gpu.pmon
        gpu=$((gpu + 1))
    done
    mkdir bin
    cat >bin/nvidia-smi <<'END'
#!/bin/bash
uuid=${*: -1}
case $1 in
--query-gpu=uuid,*) cat "$SCRATCH/gpus.csv" ;;
--query-gpu=utilization.gpu,memory.used) cat "$SCRATCH/${uuid: -1}.use" ;;
pmon) cat "$SCRATCH/${uuid: -1}.pmon" ;;
esac
END
    chmod +x bin/nvidia-smi
    unset CK_ROCPROF_BIN
    export PATH=$PWD/bin:$PATH CK_NCU_BIN=$FIXTURES/rocprof/ncu
    export STAND_IN_CSV=$SOURCE_DIR/examples/recordings/padded/ncu.csv
}

# Prints the masks that a profiled program gets.
masks_given() {
    ck rocprof run "$@" masks sh -c 'echo $(env | grep _VISIBLE_DEVICES= | sort) >masks' >&2 && cat masks
}

# hold NAME: a measurement in the background, which lasts until NAME.end exists.
hold() {
    in_background ck rocprof run "$1" sh -c 'echo $$ >$0.pid; until [ -e $0.end ]; do sleep 0.05; done' "$1"
    wait_until test -s "$1.pid"
}

# shared_beside MASK SCRIPT...: profiles the scripts at once, each on its own GPU, and prints what
# the runs say of sharing it.
shared_beside() {
    local gpu=0 script
    for script in "${@:2}"; do
        env "$1=$gpu" ck rocprof run "gpu$gpu" bash -c "source ${SOURCE_DIR@Q}/tests/support/machine.bash; $script" >&2 3>&- &
        gpu=$((gpu + 1))
    done
    wait
    ck rocprof list --json | jq '.runs[].shared_gpu' | xargs
}

@test "8 measurements on 2 GPUs never share one, though some are killed, and the others finish" {
    idle_amd_gpus 2
    # It is slow to die, so a GPU that is released before it has ended is noticed.
    cat >work <<'END'
#!/bin/bash
trap '' TERM
exec 9>"gpu$ROCR_VISIBLE_DEVICES"
flock -n 9 || echo "$1 on $ROCR_VISIBLE_DEVICES" >>clashes
echo $$ >"$1.pid"
exec sleep "$2"
END
    chmod +x work
    local i pids=() seconds=(300 0.3 300 0.2 0.3 300 0.1 0.2) pause
    RANDOM=13
    for i in {0..7}; do
        in_background ck rocprof run "run$i" ./work "run$i" "${seconds[i]}"
        pids+=("$PID")
        ((i > 0)) || wait_until test -s run0.pid
    done
    for i in 2 0 5; do
        pause=0.$((RANDOM % 10))
        sleep "$pause"
        kill -KILL "${pids[i]}"
    done
    for i in 1 3 4 6 7; do
        PID=${pids[i]} await_background
        assert_success
    done
    run ck rocprof list --json
    assert_jq '.runs | map([.name, .shared_gpu])' \
        '[["run1",false],["run3",false],["run4",false],["run6",false],["run7",false]]'
    wait_until eval 'ck gpus --json | jq -e "all(.gpus[]; .holder == null)"'
    for i in run*.pid; do
        process_gone "$(<"$i")"
    done
    assert_equal "$(echo gpu?)" 'gpu0 gpu1'
    refute test -e clashes
}

@test "a second measurement names the holder, waits for it, and gives up at its deadline" {
    idle_amd_gpus 1
    hold first
    local first=$PID
    run -0 ck gpus --json
    assert_jq '.gpus[0].holder | [.command, .pid, .container]' "[\"rocprof run first\",$first,null]"
    assert_contains "GPU 0 is held by ck rocprof run first (pid $first)" "$(ck gpus)"

    CK_GPU_WAIT=0 run -1 ck rocprof run second touch ran
    assert_contains "no GPU came free in 0 s"
    assert_contains "held by ck rocprof run first (pid $first)"
    CK_GPU_WAIT=soon run -1 ck rocprof run second touch ran
    assert_contains CK_GPU_WAIT
    ck rocprof run --dry-run second touch ran

    in_background ck rocprof run third touch ran
    wait_until grep -q 'Waiting up to 600 s' background.log
    kill -INT "$PID"
    await_background
    assert_status 130
    refute test -e ran

    in_background ck rocprof run second test -e first.end
    wait_until grep -q "held by ck rocprof run first (pid $first)" background.log
    touch first.end
    await_background
    assert_success
}

@test "an idle GPU is preferred, and of those an empty one, within the user's masks" {
    idle_amd_gpus 4
    amd_gpu_use 0 97
    amd_gpu_use 1 0 90000
    assert_equal "$(masks_given)" ROCR_VISIBLE_DEVICES=2
    assert_equal "$(ROCR_VISIBLE_DEVICES=0,1 masks_given)" ROCR_VISIBLE_DEVICES=1
    assert_equal "$(ROCR_VISIBLE_DEVICES=2,0,3 HIP_VISIBLE_DEVICES=1,2 masks_given)" ROCR_VISIBLE_DEVICES=3
    assert_equal "$(CK_GPU_WAIT=0 CUDA_VISIBLE_DEVICES=0 masks_given)" ROCR_VISIBLE_DEVICES=0
    assert_equal "$(HIP_VISIBLE_DEVICES=-1 masks_given)" HIP_VISIBLE_DEVICES=-1
    amd_gpu_process 0 4711 12
    run -0 ck gpus --json
    assert_jq '.gpus[:2] | map([.busy, .busy_percent, .memory_used_bytes / 1048576, .pids])' \
        '[[true,97,280,[4711]],[false,0,90000,[]]]'
    assert_matches 'renderD128 +97% +280' "$(ck gpus)"
}

@test "a GPU has one lock under every mask, and another kind of GPU is no substitute" {
    idle_amd_gpus 2
    amd_gpu_at 2 90010
    ROCR_VISIBLE_DEVICES=1 hold first
    HIP_VISIBLE_DEVICES=1 CK_GPU_WAIT=0 run -1 ck rocprof run second true
    assert_contains 'held by ck rocprof run first'
    ROCR_VISIBLE_DEVICES=1,2 CK_GPU_WAIT=0 run -1 ck rocprof run second true
    assert_contains 'held by ck rocprof run first'
    CK_GPU_WAIT=0 run -1 ck rocprof run --all-gpus second true
    assert_contains 'GPU 1 is held'
    assert_equal "$(HIP_VISIBLE_DEVICES=0,2 masks_given --all-gpus)" HIP_VISIBLE_DEVICES=0,2
}

@test "a run beside another program is marked, gets no verdict and fails a gate" {
    nvidia_gpus H100
    STAND_IN_CSV=$SOURCE_DIR/examples/recordings/unpadded/ncu.csv ck rocprof run slow true
    ck rocprof run alone true
    echo '99, 527' >0.use
    CK_GPU_WAIT=1 run -0 ck rocprof run beside true
    assert_contains 'GPU 0 is busy with another program (99%)'
    assert_contains "another program used the GPU while 'beside' was recorded"

    run -0 --separate-stderr ck rocprof compare slow alone --json --fail-over 5
    assert_jq '[.kernels[0].verdict, .after.shared_gpu]' '["faster",false]'
    local pair
    for pair in 'slow beside' 'beside slow' 'beside beside' 'slow build/workloads/beside/ncu.csv'; do
        # shellcheck disable=SC2086 # two names
        run -2 --separate-stderr ck rocprof compare $pair --json --fail-over 500
        assert_jq '.kernels | map(.verdict) | unique' '["unsure"]'
        assert_contains 'cannot judge a run that shared its GPU' "$stderr"
    done
    run -0 ck rocprof compare slow beside
    assert_contains 'No verdict: another program used the GPU'
    assert_lacks faster
}

@test "a run that does not say whether it shared its GPU is judged as before" {
    cp -r "$SOURCE_DIR"/examples/recordings/{unpadded,padded} .
    refute grep shared_gpu padded/ck-run.json
    run -0 --separate-stderr ck rocprof compare ./unpadded ./padded --json --fail-over 5
    assert_jq '[.kernels[0].verdict, .after.shared_gpu]' '["faster",null]'
    add_amd_gpus 1
    assert_equal "$(shared_beside ROCR_VISIBLE_DEVICES true)" null
}

@test "a run beside an idle program that could wake unseen does not claim to have been alone" {
    idle_amd_gpus 2
    amd_gpu_process 0 5000000
    amd_gpu_process 1 5000001
    rm "$CK_SYSROOT"/sys/class/kfd/kfd/proc/5000001/stats_*/cu_occupancy
    assert_equal "$(shared_beside ROCR_VISIBLE_DEVICES true true)" 'false null'

    rm -r "$CK_SYSROOT" build
    nvidia_gpus H100 H100
    echo '0, 520' >1.use
    assert_equal "$(shared_beside CUDA_VISIBLE_DEVICES true true)" 'false null'
}

@test "a program that arrives, wakes, leaves or stays is noticed, and the measured one is not taken for it" {
    idle_amd_gpus 6
    local gone='rm -r "$CK_SYSROOT"/sys/class/kfd/kfd/proc'
    amd_gpu_process 0 5000000
    amd_gpu_process 1 5000001
    amd_gpu_process 2 5000002
    local scripts=(
        "amd_gpu_use 0 100; amd_gpu_process 0 \$\$ 304; sleep 2; $gone/\$\$; amd_gpu_use 0 0"
        'amd_gpu_process 1 5000001 8; sleep 2; amd_gpu_process 1 5000001 0'
        "$gone/5000002"
        "amd_gpu_process 3 5000003; sleep 3; $gone/5000003"
        'amd_gpu_use 4 100'
        # As in a container, where the driver knows our process by another pid.
        "exec 9<\$CK_SYSROOT/dev/kfd; amd_gpu_process 5 5000005; sleep 2; $gone/5000005"
    )
    assert_equal "$(shared_beside ROCR_VISIBLE_DEVICES "${scripts[@]}")" 'false true true true true false'
}

@test "NVIDIA GPUs are chosen by nvidia-smi's figures, and given by UUID" {
    nvidia_gpus H100 H100 H100
    echo '100, 60000' >0.use
    echo '    1   4711   C   4   0   python' >1.pmon
    assert_equal "$(masks_given)" CUDA_VISIBLE_DEVICES=GPU-aaaa2
    assert_equal "$(CK_GPU_WAIT=0 CUDA_VISIBLE_DEVICES=1 masks_given)" CUDA_VISIBLE_DEVICES=GPU-aaaa1
    assert_equal "$(jq .shared_gpu build/workloads/masks/ck-run.json)" true
    run -0 ck gpus --json
    assert_jq '.gpus | map([.busy, .busy_percent, .pids])' '[[true,100,[]],[true,0,[4711]],[false,0,[]]]'
}

@test "in a container, a program outside is noticed by the memory that no process is charged with" {
    nvidia_gpus H100 H100
    local work='gpu=${CUDA_VISIBLE_DEVICES: -1}; printf "# gpu pid type sm fb\n$gpu $$ C 99 $own\n" >$gpu.pmon
        echo "99, 9000" >$gpu.use; sleep 4; echo "0, 0" >$gpu.use; : >$gpu.pmon'
    assert_equal "$(shared_beside CUDA_VISIBLE_DEVICES "own=8860; $work" "own=8340; $work")" 'false true'
}

@test "where CUDA's order of different GPUs is unknown, ck guesses none" {
    nvidia_gpus 'RTX A400' A100
    export CUDA_VISIBLE_DEVICES=0
    run -1 ck gpus --count
    assert_contains 'CUDA_DEVICE_ORDER=PCI_BUS_ID'
    assert_contains 'GPU-aaaa1  A100'
    assert_equal "$(masks_given)" CUDA_VISIBLE_DEVICES=0
    assert_equal "$(CUDA_DEVICE_ORDER=PCI_BUS_ID masks_given)" CUDA_VISIBLE_DEVICES=GPU-aaaa0
    hold first
    unset CUDA_VISIBLE_DEVICES
    run -0 ck gpus --json
    assert_jq '.gpus | map(.holder.command)' '["rocprof run first","rocprof run first"]'
}

@test "a measurement goes on where no lock can be made" {
    idle_amd_gpus 1
    XDG_STATE_HOME=/dev/null run -0 ck rocprof run base true
    assert_contains 'other ck processes cannot see that GPU 0 is taken'
}
