#!/usr/bin/env bats
# `ck tune run` on this machine, under a real Docker and Podman.
# bats file_tags=engine,slow
load ../../support/common
load ../../support/docker
load ../../support/machine
load ../../support/podman
load ../../support/tune

setup_file() {
    podman_start_rootless busybox
    docker_start busybox
    docker_admit_user
    tune_build_image --export "$FILE_SCRATCH/tuner.tar.gz"
}

prepare() {
    tune_setup "$1"
    OUT="it's a \"run\", 100%: out"
    RUN=(ck tune run gemm.yaml "$OUT" --task-size 1 "--container-arg=--volume=$CONTROL:/control")
}

# Docker may list a container as running only after its program has begun.
kill_container_of() {
    local id
    id=$(docker ps -q --filter "volume=$SCRATCH/$OUT/Tasks/gemm_$1")
    [[ -n $id ]] && docker kill "$id"
}

has_container() {
    [[ -n $(docker ps -q) ]]
}

@test "60 tasks on Docker survive failures, a killed container and SIGKILL of ck" {
    prepare 60
    add_amd_gpus 4
    task_does 0002 fail
    task_does 0005 half
    task_does 0007 hang
    task_does 0020 hang
    task_does 0021 stall
    # These take the last two GPUs, so that no retry begins before ck is killed.
    task_does 0040 wait
    task_does 0041 wait
    in_background "${RUN[@]}"
    wait_until is_hanging 0007
    wait_until kill_container_of 0007
    wait_until is_hanging 0020
    wait_until test -e "$CONTROL/0021.stalled"
    wait_until have_finished 25
    kill -KILL "$PID"
    wait_until no_containers

    touch "$CONTROL/go"
    run "${RUN[@]}"
    assert_success
    assert_contains 'already done'
    assert_each_finished_once 60
    assert_equal "$(starts_of 0002) $(starts_of 0005) $(starts_of 0007) $(starts_of 0020)" '2 2 2 2'
    assert_equal "$(starts_of 0021)" 1
    assert_same_as_undisturbed "$OUT"
    no_containers
    # Each container had one GPU, which it numbered 0.
    assert_equal "$(cut -d' ' -f2- "$CONTROL/started" | sort -u)" '0 unset unset'
    assert_equal "$(grep -h ^devices "$OUT"/Logs/*/runlog.log | sort -u | xargs)" \
        'devices: renderD128 devices: renderD136 devices: renderD144 devices: renderD152'
}

@test "a retry removes the container of a task that was killed before it could start it" {
    prepare 2
    mkdir bin
    cat >bin/docker <<END
#!/bin/bash
if [[ \$1 == run ]] && mkdir "$SCRATCH/once" 2>/dev/null; then
    $(command -v docker) create "\${@:2}" && kill -KILL \$PPID
    exit 1
fi
exec $(command -v docker) "\$@"
END
    chmod +x bin/docker
    PATH=$SCRATCH/bin:$PATH run -0 "${RUN[@]}"
    assert_contains 'failed on try 1'
    no_containers
}

@test "an image that always exits 0 is judged by its log and its files" {
    prepare 4
    mkdir old
    # shellcheck disable=SC2016 # for the script
    printf '%s\n' '# !/bin/sh' '/Tensile/bin/Tensile /TaskDir/*.yaml /ResultDir 2>&1 >/LogDir/runlog.log' \
        'exit 0' >old/run.sh
    chmod +x old/run.sh
    printf '%s\n' 'FROM tensile-tuning-cluster-executable:TEST' 'COPY run.sh /Tensile/bin/' \
        'ENTRYPOINT exec /Tensile/bin/run.sh' >old/Dockerfile
    docker build -q -t localhost/old:test old
    task_does 0001 fail
    run "${RUN[@]}" --image localhost/old:test --retries 0 -j 2
    assert_status 1
    assert_contains '1 of 4 tasks failed'
    assert_matches 'tuning task 0001.*Traceback' "$(<"$OUT/Logs/gemm_0001/runlog.log")"
    run ck tune run gemm.yaml "$OUT"
    assert_success
    assert_each_finished_once 4
}

@test "cancel leaves no container, and neither does SIGKILL of every process of the run" {
    prepare 2
    task_does 0000 hang hang
    in_background "${RUN[@]}" -j 1
    wait_until is_hanging 0000
    run ck tune cancel "$OUT"
    assert_success
    no_containers
    await_background
    assert_status 1
    assert_contains 'the run was cancelled'

    rm "$CONTROL/0000.pid"
    in_background "${RUN[@]}" -j 1
    wait_until is_hanging 0000
    local worker client
    worker=$(pgrep -P "$PID")
    client=$(pgrep -P "$worker")
    kill_all_at_once "$PID" "$worker" "$client"
    wait_until no_containers
}

@test "resuming is refused when the image was rebuilt under the same name" {
    prepare 4
    local image=localhost/rebuilt:test first second old new
    cp -R "$TUNER_SOURCE" source
    git init -q source
    rebuild() {
        git -C source add -A && git -C source commit -q --allow-empty -m next
        tune_build_image --source source --tag "$image" --json | jq -r '"\(.id[7:19]) \(.commit)"'
    }
    read -r old first < <(rebuild)
    task_does 0003 fail fail
    run "${RUN[@]}" --image "$image" --retries 0 -j 2
    run ck tune run gemm.yaml "$OUT"
    assert_contains '3 of 4 tasks are already done'
    assert_lacks 'has changed'

    read -r new second < <(rebuild)
    run ck tune run gemm.yaml "$OUT"
    assert_status 1
    assert_contains "Tensile has changed during this run: it is now image $new (commit ${second:0:12})"
    assert_contains "image $old (commit ${first:0:12}): 3 tasks"
    ck tune run gemm.yaml "$OUT" --image "$old" "--container-arg=--volume=$CONTROL:/control"
    run ck tune status "$OUT"
    assert_matches "image $old .*: 4 tasks"
    run ck tune status "$OUT" --json
    assert_jq '.tasks[3] | "\(.tuner) \(.commit)"' "image $old $first"
}

@test "an image with no commit is known by its id alone" {
    prepare 2
    cp -R "$TUNER_SOURCE" source
    tune_build_image --source source --tag localhost/plain:test
    run --separate-stderr "${RUN[@]}" --image localhost/plain:test -j 2 --json
    assert_jq '.tasks[0] | [(.tuner | test("^image [0-9a-f]{12}$")), .commit]' '[true,null]'

    printf 'FROM localhost/plain:test\nLABEL org.opencontainers.image.revision=develop\n' |
        docker build -q -t localhost/plain:test -
    rm -r "$OUT"
    run --separate-stderr "${RUN[@]}" --image localhost/plain:test -j 2 --json
    assert_jq '.tasks[0] | [.state, .commit]' '["done",null]'
}

@test "resuming says so when an image file was replaced, but not when it was only moved or copied" {
    prepare 2
    cp "$FILE_SCRATCH/tuner.tar.gz" first.tar.gz
    touch -d '2020-01-02 03:04:05 UTC' first.tar.gz
    "${RUN[@]}" --image first.tar.gz -j 2
    mv first.tar.gz moved.tar.gz
    run "${RUN[@]}" --image moved.tar.gz
    assert_success
    assert_lacks 'has changed'
    cp "$FILE_SCRATCH/tuner.tar.gz" copied.tar.gz
    run -0 "${RUN[@]}" --image copied.tar.gz
    assert_lacks 'has changed'
    echo >>copied.tar.gz
    run ck tune run gemm.yaml "$OUT"
    assert_success
    assert_matches 'has changed.*bytes from 2020-01-02T03:04:05Z: 2 tasks.*None is run again'
}

@test "a copied folder leaves the original's containers alone, and a moved one can stop them" {
    prepare 2
    task_does 0001 hang
    in_background "${RUN[@]}" -j 1
    wait_until is_hanging 0001
    wait_until has_container
    local container copy
    container=$(docker ps -q)
    cp -r "$OUT" copied
    cp -a "$OUT" archived
    for copy in copied archived; do
        ck tune cancel "$copy"
        ck tune run gemm.yaml "$copy"
        ck tune cancel "$copy"
        assert_equal "$(docker ps -q)" "$container"
    done
    assert_equal "$(starts_of 0000) $(starts_of 0001)" '1 3'

    mv "$OUT" moved
    ck tune cancel moved
    no_containers
    await_background
    assert_status 1
    assert_contains 'was moved or removed'
    [ ! -e "$OUT" ]
    ck tune run gemm.yaml moved
    assert_equal "$(starts_of 0000)" 1
    assert_same_as_undisturbed moved
}

@test "tasks run as the user, under Docker and, from an archive, under rootless Podman" {
    prepare 2
    user_owns "$SCRATCH"
    as_user "${RUN[@]}"
    assert_contains "as user $TEST_UID" "$(<"$OUT/Logs/gemm_0000/runlog.log")"
    mv "$OUT" docker
    as_user "${RUN[@]}" --runtime podman --image "$FILE_SCRATCH/tuner.tar.gz" -j 2 --retries 0
    diff -r docker/Results/Final "$OUT/Results/Final"
    assert_equal "$(find docker "$OUT" ! -user "$TEST_UID")" ''
    assert_equal "$(podman_as_user ps -aq)" ''
}

@test "Podman's containers end on a timeout too" {
    prepare 2
    user_owns "$SCRATCH"
    time_out_task 0000 as_user "${RUN[@]}" --runtime podman --image "$FILE_SCRATCH/tuner.tar.gz" -j 2
    assert_status 1
    assert_contains 'gemm_0000 failed on try 1 of 1: it timed out'
    assert_equal "$(podman_as_user ps -aq)" ''
}

# bats test_tags=once
@test "an engine that hangs when it is asked for leftovers does not hold up the run" {
    prepare 2
    mkdir bin
    # shellcheck disable=SC2016 # for the stand-in
    printf '#!/bin/sh\n[ "$1" != ps ] || ! mkdir "%s/asked" 2>&- || exec sleep 9031\nexec %s "$@"\n' \
        "$SCRATCH" "$(command -v docker)" >bin/docker
    chmod +x bin/docker
    PATH=$SCRATCH/bin:$PATH run "${RUN[@]}" -j 2
    assert_success
    [ -d asked ]
}

@test "a missing image is named, and nothing is written" {
    prepare 2
    run "${RUN[@]}" --image localhost/absent:test
    assert_status 1
    assert_contains 'has no image localhost/absent:test'
    run "${RUN[@]}" --image absent.sif
    assert_status 1
    [ ! -e "$OUT" ]
}

# await_two_looks_at PID: each look at the GPU reads the queues of its processes.
await_two_looks_at() {
    local queue=$CK_SYSROOT/sys/class/kfd/kfd/proc/$1/queues/0/gpuid
    for _ in 1 2; do
        touch -a -d 2000-01-01 "$queue"
        wait_until was_read "$queue"
    done
}

was_read() {
    (($(stat -c %X "$1") > 1000000000))
}

@test "a container's client is no other program on its GPU, but a second process is" {
    prepare 2
    add_amd_gpus 1
    amd_gpu_use 0 0
    task_does 0000 wait
    task_does 0001 wait
    in_background "${RUN[@]}" --retries 0
    local task
    for task in 0000 0001; do
        wait_until has_started "$task"
        amd_gpu_process 0 4000001 8
        await_two_looks_at 4000001
        if [[ $task == 0001 ]]; then
            amd_gpu_process 0 4000002 8
            await_two_looks_at 4000002
        fi
        rm -r "$CK_SYSROOT/sys/class/kfd/kfd/proc"
        touch "$CONTROL/$task.go"
    done
    await_background
    run ck tune status "$OUT" --json
    assert_jq '[.tasks[].reason]' '[null,"another program used its GPU, so its speeds do not count"]'
}
