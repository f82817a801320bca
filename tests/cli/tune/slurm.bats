#!/usr/bin/env bats
# `ck tune run --slurm` on a real two-node Slurm that has no accounting and arrays of 25 at most.
# bats file_tags=engine,slow
load ../../support/common
load ../../support/apptainer
load ../../support/docker
load ../../support/machine
load ../../support/slurm
load ../../support/tune

setup_file() {
    docker_start busybox
    apptainer_start
    user_create
    slurm_start MaxArraySize=25 'NodeName=n3 NodeAddr=127.0.0.1 State=FUTURE' \
        'PartitionName=short Nodes=n[1-2] MaxTime=10 State=UP' 'PartitionName=shorter Nodes=n1 MaxTime=5 State=UP' \
        'PartitionName=private Nodes=n1 AllowAccounts=theirs State=UP' \
        'PartitionName=closed Nodes=n2 AllowAccounts=others State=UP'
    tune_build_image
}

# prepare COUNT [FOLDER]
prepare() {
    tune_setup "$1"
    at_exit slurm_cancel_jobs
    OUT=${2:-"it's a \"run\", 100%j: out"}
    RUN=(ck tune run gemm.yaml "$OUT" --task-size 1 --slurm --poll 0.5)
}

# Outside a container, Tensile takes fewer characters in a path.
prepare_native() {
    prepare "$1" 100%j:out,@=
    NATIVE=("${RUN[@]}" --tensile "$TUNER_SOURCE")
}

# stand_before PROGRAM SHELL: run SHELL each time, before the real PROGRAM.
stand_before() {
    mkdir -p bin
    printf '#!/bin/bash\n%s\nexec %q "$@"\n' "$2" "$(command -v "$1")" >"bin/$1"
    chmod +x "bin/$1"
    PATH=$SCRATCH/bin:$PATH
}

# Submit limits need accounting, so this refuses as Slurm does when the queue would pass LIMIT.
limit_submissions() {
    stand_before sbatch "
        count=1
        [[ \$* =~ --array=0-([0-9]+) ]] && count=\$((BASH_REMATCH[1] + 1))
        if ((\$(squeue -hr | wc -l) + count > $1)); then
            echo refused >>$SCRATCH/refusals
            echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2
            exit 1
        fi"
}

was_reported() {
    grep -q "$1" background.log
}

job_is_running() {
    [[ $(squeue -h -j "$1" -o %T) == RUNNING ]]
}

are_queued() {
    [[ $(ck tune status --json "$OUT" | jq .queued) == "$1" ]]
}

# survives_disturbances OPTION...
survives_disturbances() {
    local task
    task_does 0001 hang
    task_does 0002 fail
    task_does 0005 half
    for task in 0030 0031 0032 0033; do
        task_does "$task" wait
    done
    in_background "${RUN[@]}" "$@"
    wait_until is_hanging 0001
    scancel "$(squeue -h -o %F | sort -n | head -1)_1"
    wait_until was_reported 'gemm_0001 failed on try 1 of 3: its job was cancelled'
    wait_until was_reported 'gemm_0002 failed on try 1 of 3: it exited with status 3'
    wait_until was_reported 'gemm_0005 failed on try 1 of 3: its logic file is incomplete'

    # These four hold all the GPUs. Two go down with their node, and two outlive ck.
    for task in 0030 0031 0032 0033; do
        wait_until has_started "$task"
    done
    local survivors
    survivors=$(ck tune status "$OUT" --json | jq -r '.tasks[30:34][] | select(.host == "n1").name[-4:]')
    slurm_node_down n2
    slurm_node_up n2
    wait_until was_reported 'failed on try 1 of 3: its node failed'
    kill -KILL "$PID"
    wait "$PID" || true
    run ck tune run gemm.yaml "$OUT" --tensile "$TUNER_SOURCE"
    assert_status 1
    assert_contains 'still has Slurm jobs'

    in_background "${RUN[@]}" "$@"
    wait_until was_reported Resuming
    wait_until has_started 0040
    # Not all four: a process on the node that went down may be slow to die.
    for task in $survivors; do
        touch "$CONTROL/$task.go"
    done
    await_background
    assert_success
    assert_each_finished_once 60
    assert_equal "$(wc -l <"$CONTROL/started")" 65
    assert_same_as_undisturbed "$OUT"
    assert_equal "$(find "$OUT/Image" -type f | wc -l)" 1
    assert_matches '^[0-3] unset unset$' "$(head -1 "$CONTROL/started" | cut -d' ' -f2-)"
    assert_contains gemm_0059 "$(cat "$OUT"/Logs/SLURM/slurm-*_9.out)"
}

@test "60 tasks under Docker survive failures, a cancelled job, a node going down and SIGKILL of ck" {
    prepare 60
    survives_disturbances "--container-arg=--volume=$CONTROL:/control"
    wait_until no_containers
}

# bats test_tags=once
@test "60 tasks under Apptainer survive failures, a cancelled job, a node going down and SIGKILL of ck" {
    prepare 60
    survives_disturbances --runtime apptainer "--container-arg=--bind=$CONTROL:/control"
}

@test "a broken node does not use up the retries" {
    prepare_native 4
    stand_before sbatch "echo \"\$*\" >>$SCRATCH/calls"
    touch "$CONTROL/broken-n2"
    task_does 0000 wait
    task_does 0001 wait
    in_background "${NATIVE[@]}" --retries 1 --sbatch '-x n3'
    wait_until grep -qs -e --exclude=n3,n2 calls
    touch "$CONTROL/go"
    await_background
    assert_success
    assert_each_finished_once 4
}

@test "a broken node does not use up the retries when no other node has taken a task" {
    prepare_native 2
    touch "$CONTROL/broken-n1"
    local other_job
    other_job=$(sbatch --parsable --nodelist n2 --gres gpu:2 --wrap 'sleep 600')
    wait_until job_is_running "$other_job"
    in_background "${NATIVE[@]}" --retries 1
    wait_until was_reported 'gemm_0000 failed on try 1'
    wait_until was_reported 'gemm_0001 failed on try 1'
    wait_until are_queued 2
    scancel "$other_job"
    await_background
    assert_success
    assert_equal "$(starts_of 0000) $(starts_of 0001)" '2 2'
}

@test "a task that has failed on every node goes back to the earliest, in a detached run too" {
    prepare_native 2
    stand_before sbatch "echo \"\$*\" >>$SCRATCH/calls"
    task_does 0000 fail fail fail
    "${NATIVE[@]}" --retries 3 --detach
    ck tune status "$OUT" --watch
    assert_matches '^(n1 n2 n1|n2 n1 n2)$' \
        "$(grep -v -e --test-only calls | grep -o -e '--exclude=[^ ]*' | cut -d= -f2 | xargs)"
    assert_matches '--exclude=(n1,n2|n2,n1) --test-only' "$(<calls)"
}

@test "on the only node that serves, a task is still retried" {
    prepare_native 2
    scontrol update NodeName=n2 State=DRAIN Reason=test
    at_exit slurm_node_up n2
    task_does 0000 fail
    SBATCH_ARRAY_INX=5-6 "${NATIVE[@]}" --retries 1
    assert_each_finished_once 2
}

@test "Slurm is polled once per interval, however many tasks there are" {
    prepare_native 30
    local program began polls
    for program in squeue sacct scontrol sinfo; do
        stand_before "$program" "echo $program >>$SCRATCH/calls"
    done
    began=$SECONDS
    "${NATIVE[@]}" --poll 2 --gres none
    polls=$(grep -c squeue calls)
    ((polls >= 2 && polls <= (SECONDS - began) / 2 + 2))
    assert_equal "$(grep -v squeue calls)" scontrol
}

@test "a detached run retries and merges by itself, within a submit limit" {
    prepare_native 8
    limit_submissions 7
    task_does 0000 wait
    task_does 0001 fail
    run "${NATIVE[@]}" --detach
    assert_success
    run_is "$OUT" running
    touch "$CONTROL/go"
    wait_until test -e "$OUT/Results/Final/$LOGIC_NAME"
    ck tune status "$OUT" --watch
    [ -s refusals ]
    assert_each_finished_once 8
    assert_same_as_undisturbed "$OUT"
    assert_contains 'gemm_0001 failed on try 1' "$(<"$OUT/Logs/runBenchmark.log")"
}

@test "an attached run tops the queue up as a submit limit allows" {
    prepare_native 8
    limit_submissions 3
    run "${NATIVE[@]}"
    assert_success
    assert_contains 'as room appears'
    assert_each_finished_once 8
}

@test "the options reach Slurm, and the throttle holds across arrays" {
    prepare_native 30
    ROCR_VISIBLE_DEVICES=7 CK_SLURM_ACCOUNT=tuners run --separate-stderr "${NATIVE[@]}" --dry-run \
        -p gpu --time 5 --throttle 2 --sbatch '--comment "a b"' -- --nice=1
    assert_success
    assert_matches "^env -u ROCR_VISIBLE_DEVICES sbatch .*--partition=gpu --account=tuners --time=5 --comment 'a b' --nice=1 --parsable --gres=gpu:1 .*--array=0-24%2 " "${lines[0]}"
    assert_contains '--array=0-4%2 --dependency=afterany:JOB' "${lines[1]}"
    [ ! -e "$OUT" ]
    run "${NATIVE[@]}" -p absent
    assert_failure
    assert_contains 'invalid partition'
    run "${NATIVE[@]}" -- --clusters=one,other
    assert_status 1
    assert_contains "cannot be spread over the clusters 'one,other'"
    run -1 "${NATIVE[@]}" --sbatch -OQ
    assert_contains 'cannot follow jobs submitted with -OQ'
    slurm_queue_is_empty
}

@test "a node loads the image, and cancel leaves no job and no container" {
    prepare 6
    tune_build_image --tag localhost/saved:test --requirements <(echo '# none') --export saved.tar
    docker rmi localhost/saved:test
    task_does 0000 hang
    task_does 0001 hang
    "${RUN[@]}" --image saved.tar "--container-arg=--volume=$CONTROL:/control" --throttle 2 --detach
    wait_until is_hanging 0000
    wait_until is_hanging 0001
    run ck tune status "$OUT" --json
    assert_jq '[.running, .queued]' '[2,4]'
    run ck tune cancel "$OUT"
    assert_success
    assert_equal "$(squeue -h)$(docker ps -aq)" ''
    run ck tune status "$OUT" --json
    assert_jq '[.state, .waiting]' '["cancelled",6]'
}

@test "a cancelled task has not failed, even when its tuner is the first to die" {
    prepare_native 2
    task_does 0000 hang
    "${NATIVE[@]}" --detach --throttle 1
    wait_until is_hanging 0000
    local tuner
    tuner=$(<"$CONTROL/0000.pid")
    stand_before scancel "
        if mkdir once 2>/dev/null; then
            kill -KILL $tuner
            until grep -qs gemm_0000 ${OUT@Q}/Logs/SLURM/*_0.out || ((SECONDS > 60)); do sleep 0.1; done
        fi"
    ck tune cancel "$OUT"
    run ck tune status "$OUT" --json
    assert_jq '[.failed, .tasks[0].state]' '[0,"waiting"]'
}

@test "a copied folder leaves the original's jobs alone, and a moved one can cancel them" {
    prepare_native 2
    task_does 0000 hang
    task_does 0001 hang
    "${NATIVE[@]}" --detach
    wait_until is_hanging 0000
    wait_until is_hanging 0001
    local jobs
    jobs=$(squeue -hr -S i -o '%i %T')
    cp -r "$OUT" copy
    run ck tune status copy --json
    assert_jq '[.running, .queued]' '[0,0]'
    ck tune cancel copy
    ck tune run gemm.yaml copy
    assert_same_as_undisturbed copy
    ck tune cancel copy
    assert_equal "$(squeue -hr -S i -o '%i %T')" "$jobs"

    # As from a machine or container that lacks the original's path.
    cp -a "$OUT" apart
    sed -i 's|"dir": ".*"|"dir": "/nowhere/out"|' apart/.ck/run.json
    ck tune cancel apart
    assert_equal "$(squeue -hr -S i -o '%i %T')" "$jobs"

    # Another run takes the old place.
    mv "$OUT" moved
    STAND_IN_CONTROL=/nowhere ck tune run gemm.yaml "$OUT" --tensile "$TUNER_SOURCE"
    ck tune cancel moved
    slurm_queue_is_empty
    ck tune run gemm.yaml moved
    assert_same_as_undisturbed moved
}

@test "a folder that moves while its jobs run is resumed there, and keeps what they finish" {
    prepare 4
    task_does 0000 wait
    "${RUN[@]}" "--container-arg=--volume=$CONTROL:/control" --detach --throttle 1
    wait_until has_started 0000
    mv "$OUT" moved
    ln -s moved link
    in_background ck tune run gemm.yaml link --retries 0
    wait_until was_reported Resuming
    touch "$CONTROL/go"
    await_background
    assert_success
    assert_equal "$(wc -l <"$CONTROL/started")" 4
    assert_same_as_undisturbed moved
    wait_until slurm_queue_is_empty
    [ ! -e "$OUT" ]
}

@test "the jobs of a folder that was moved away leave the run that took its place alone" {
    prepare_native 4
    task_does 0000 wait
    "${NATIVE[@]}" --detach --throttle 1
    wait_until has_started 0000
    mv "$OUT" moved
    STAND_IN_CONTROL=/nowhere ck tune run gemm.yaml "$OUT" --task-size 1 --tensile "$TUNER_SOURCE"
    # The first would wait for ever, and then write its results by path.
    wait_until slurm_queue_is_empty
    assert_equal "$(cat "$CONTROL/writing")" ''
    assert_equal "$(jq .batch "$OUT"/.ck/tasks/*.json | sort -u)" 0
    run_is "$OUT" 'done'
}

@test "queued jobs of a folder that was moved away leave the run that took its place alone" {
    prepare_native 2
    "${NATIVE[@]}" --detach --sbatch=--begin=now+1hour
    queued=$(squeue -h -o %F | sort -u)
    rm -r "$OUT"
    task_does 0000 fail
    run -1 "${NATIVE[@]}" --retries 0
    xargs -I ID scontrol update JobId=ID StartTime=now <<<"$queued"
    wait_until slurm_queue_is_empty
    assert_equal "$(starts_of 0000) $(starts_of 0001)" '1 1'
    assert_contains 'was moved or removed' "$(<"$OUT/Logs/runBenchmark.log")"
}

@test "a folder that is reached by another path is the same run, with the same jobs" {
    prepare_native 2
    task_does 0000 wait
    task_does 0001 wait
    "${NATIVE[@]}" --detach
    wait_until has_started 0000
    wait_until has_started 0001
    mkdir other
    mount --bind "$OUT" other || skip 'cannot mount'
    at_exit umount --lazy "$SCRATCH/other"
    ck tune run gemm.yaml other --detach
    run ck tune status "$OUT" --json
    assert_jq '[.running, .queued]' '[2,0]'
    touch "$CONTROL/go"
    ck tune status other --watch
    assert_equal "$(wc -l <"$CONTROL/started")" 2
    assert_same_as_undisturbed "$OUT"
}

@test "a task uses the GPU that Slurm gave it" {
    prepare_native 4
    add_amd_gpus 4
    local task
    for task in 0000 0001 0002 0003; do
        task_does "$task" wait
    done
    in_background "${NATIVE[@]}" --retries 0
    for task in 0000 0001 0002 0003; do
        wait_until has_started "$task"
    done
    touch "$CONTROL/go"
    await_background
    assert_success
    assert_equal "$(cut -d' ' -f2- "$CONTROL/started" | sort | xargs)" \
        '0 unset unset 0 unset unset 1 unset unset 1 unset unset'
}

@test "a user with no engine runs an archive under Apptainer" {
    prepare 2
    ck tune image --export tuner.tar
    user_owns "$SCRATCH"
    as_user "${RUN[@]}" --image tuner.tar --runtime apptainer --container-arg=--unsquash --retries 0
    assert_contains "as user $TEST_UID" "$(<"$OUT/Logs/gemm_0001/runlog.log")"
    assert_equal "$(find "$OUT" ! -user "$TEST_UID")" ''
}

@test "a run outlasts a controller that does not answer for a while" {
    prepare 2
    stand_before squeue "
        echo >>$SCRATCH/calls
        case \$(wc -l <$SCRATCH/calls) in 2 | 3) echo 'Unable to contact slurm controller' >&2 && exit 1 ;; esac"
    run ck tune run gemm.yaml 'back\slash' --task-size 1 --slurm --poll 0.3 "--container-arg=--volume=$CONTROL:/control"
    assert_success
    assert_contains 'Unable to contact'
    assert_equal "$(wc -l <"$CONTROL/started")" 2
}

@test "Pyxis is asked for the image and for mounts that it can parse" {
    prepare 2
    mkdir bin
    cat >bin/srun <<END
#!/bin/bash
printf '%s\n' "\$@" >$SCRATCH/srun.args
for arg; do
    [[ \$arg != --container-mounts=* ]] || IFS=,: read -r task _ result _ log _ <<<"\${arg#*=}"
done
exec $TUNER_SOURCE/Tensile/bin/Tensile "\$task"/*.yaml "\$result" >"\$log/runlog.log"
END
    chmod +x bin/srun
    touch tuner.sqsh
    PATH=$SCRATCH/bin:$PATH "${RUN[@]}" --image tuner.sqsh --throttle 1
    assert_each_finished_once 2
    output=$(<srun.args)
    assert_contains "--container-image=$SCRATCH/tuner.sqsh"
    assert_matches $'--container-mounts=[^ ,:]+:/TaskDir,[^ ,:]+:/ResultDir,[^ ,:]+:/LogDir\n'
    assert_equal "${output##*$'\n'}" /Tensile/bin/run.sh
}

@test "under Pyxis, srun passes on none of the host's paths" {
    prepare 2
    # The real srun, less Pyxis's options, shows what a container would be given.
    mkdir bin
    cat >bin/srun <<END
#!/bin/bash
for arg; do [[ \$arg != --export=* ]] || $(command -v srun) "\$arg" /usr/bin/env >$SCRATCH/seen; done
exit 1
END
    chmod +x bin/srun
    touch tuner.sqsh
    PATH=$SCRATCH/bin:$PATH PYTHONPATH=/host LD_LIBRARY_PATH=/host CPATH=/host ENROOT_TEMP_PATH=/e MINE=1 \
        run -1 "${RUN[@]}" --image tuner.sqsh --retries 0 --throttle 1 --container-arg=--container-env=MINE
    output=$(<seen)
    assert_lacks '=/host'
    assert_contains ENROOT_TEMP_PATH=/e
    assert_contains MINE=1
    assert_contains SLURM_JOB_ID=
}

@test "the user's SBATCH variables win over the defaults" {
    prepare_native 2
    SBATCH_GRES=gpu:mi300x:2 SBATCH_REQUEUE=1 SBATCH_OUTPUT=$SCRATCH/mine-%j.out \
        "${NATIVE[@]}" --detach --sbatch=--begin=now+1hour
    run scontrol show job "$(squeue -h -o '%F %j' | grep -v next | cut -d' ' -f1)"
    assert_matches 'gres.gpu:mi300x:2'
    assert_contains Requeue=1
    assert_contains "StdOut=$SCRATCH/mine-"
}

@test "a job that can never start fails the run with Slurm's reason, and corrected options resume it" {
    prepare_native 2
    run -1 "${NATIVE[@]}" -p short --time 60 --detach
    assert_matches 'Slurm will never start job [0-9]+: Partition(TimeLimit|Config)'
    wait_until slurm_queue_is_empty
    run -1 "${NATIVE[@]}" -p short,shorter --time 1-0
    assert_matches 'Slurm will never start job [0-9]+: Partition(TimeLimit|Config)'
    wait_until slurm_queue_is_empty
    run ck tune status "$OUT" --json
    assert_jq '[.state, (.tasks[].reason | test(": Partition(TimeLimit|Config)"))]' '["failed",true,true]'
    "${NATIVE[@]}" -p short --time 5
    assert_each_finished_once 2
}

@test "while Slurm does not answer, only a copy of its run goes on here" {
    prepare_native 2
    "${NATIVE[@]}" --detach --sbatch=--begin=now+1hour
    stand_before squeue "[ ! -e '$SCRATCH/down' ] || { echo 'Unable to contact slurm controller' >&2; exit 1; }"
    touch down
    run -1 ck tune run gemm.yaml "$OUT" --local
    assert_matches 'cannot tell whether the run still has Slurm jobs.*in a copy'
    cp -r "$OUT" copy
    run -1 ck tune run gemm.yaml copy --local --gpus 99
    assert_lacks 'cannot tell'
    ck tune run gemm.yaml copy --local
    rm down
    mkdir no-slurm
    ln -s "$(command -v ck)" /usr/bin/{sh,sed,grep,awk,cat,tr,tail,id,mkdir} no-slurm
    run -1 env PATH="$PWD/no-slurm" ck tune run gemm.yaml "$OUT" --local
    assert_matches "cannot tell .*'ck tune cancel' on a machine that has Slurm"
    ck tune cancel "$OUT"
    assert_each_finished_once 2
    env PATH="$PWD/no-slurm" ck tune run gemm.yaml "$OUT" --local
}

@test "an sbatch option that lacks its value does not cost the GPU request" {
    prepare_native 2
    "${NATIVE[@]}" --sbatch=--comment
    assert_matches '^[0-3] ' "$(head -1 "$CONTROL/started" | cut -d' ' -f2-)"
}

@test "a partition that does not admit the account fails the run" {
    prepare_native 2
    run -1 timeout "$WAIT_SECONDS" "$CK" "${NATIVE[@]:1}" -p private -A mine
    assert_matches 'Slurm will never start job [0-9]+: .*[Aa]ccount'
    wait_until slurm_queue_is_empty
}

@test "several partitions fail the run when each bars the job, and not when one admits it" {
    prepare_native 2
    local partitions
    for partitions in private,closed shorter,private; do
        run -1 timeout "$WAIT_SECONDS" "$CK" "${NATIVE[@]:1}" -p "$partitions" -A mine --time 8 --poll 0.1
        assert_contains 'Slurm will never start job'
        wait_until slurm_queue_is_empty
    done
    "${NATIVE[@]}" -p private,short,closed -A mine --time 8
    assert_each_finished_once 2
}

@test "status asks Slurm about a detached job that waits for a doubtful reason" {
    prepare_native 2
    "${NATIVE[@]}" --detach --sbatch=--begin=now+1hour
    # Only a Slurm with accounting gives this reason, and refuses the account.
    stand_before squeue "$(command -v squeue) \"\$@\" | sed -E 's/PENDING[|][A-Za-z]+/PENDING|InvalidAccount/'; exit"
    run_is "$OUT" running
    stand_before sbatch 'echo "allocation failure: Invalid account or account/partition combination specified" >&2; exit 1'
    run ck tune status "$OUT" --json
    assert_jq '[.state, (.tasks[].reason | endswith("InvalidAccount"))]' '["failed",true,true]'
}

@test "a partition's rule that Slurm would not apply fails no run" {
    prepare_native 2
    "${NATIVE[@]}" --detach --sbatch=--begin=now+1hour -p shorter,private -A mine --time 8
    # The edits in ./squeue.sed and ./scontrol.sed show what only other Slurms would.
    local program
    echo 's/PENDING[|][A-Za-z]+/PENDING|PartitionTimeLimit/' >squeue.sed
    touch scontrol.sed
    for program in squeue scontrol; do
        stand_before "$program" "$(command -v "$program") \"\$@\" | sed -Ef $SCRATCH/$program.sed; exit"
    done
    printf '%s\n' 's/^(SLURM_VERSION *= ).*/\123.02.0/' >scontrol.sed
    run_is "$OUT" running
    printf '%s\n' 's/^(AccountingStorageEnforce *= ).*/\1associations,limits/' >>scontrol.sed
    run_is "$OUT" failed

    echo 's/[|]mine[|].*/|mine|long/' >>squeue.sed
    stand_before sacctmgr "cat $SCRATCH/flags; exit"
    echo DenyOnLimit,PartitionTimeLimit >flags
    echo 's/AllowQos=ALL/AllowQos=Long/' >>scontrol.sed
    run_is "$OUT" running
    echo DenyOnLimit >flags
    run_is "$OUT" failed

    squeue -ho %F | sort -u | xargs -I{} scontrol update JobId={} TimeMin=1
    run_is "$OUT" running
}

@test "a detached run whose jobs can no longer start has failed, and is resumed without them" {
    prepare_native 2
    scontrol update PartitionName=short State=DOWN
    at_exit scontrol update PartitionName=short State=UP MaxTime=10
    "${NATIVE[@]}" --detach -p short --time 10
    scontrol update PartitionName=short State=UP MaxTime=5
    run -1 ck tune status "$OUT" --watch
    assert_contains PartitionTimeLimit
    "${NATIVE[@]}" --retries 0
    assert_each_finished_once 2
}

@test "held and suspended jobs are not running, and a hold is reported" {
    prepare_native 2
    task_does 0000 wait wait
    task_does 0001 wait
    in_background "${NATIVE[@]}" --retries 0 --sbatch=--requeue
    wait_until has_started 0000
    wait_until has_started 0001
    local array
    array=$(squeue -h -o %F | sort -u)
    scontrol requeuehold State=SpecialExit "${array}_0"
    scontrol suspend "${array}_1"
    wait_until was_reported 'the job of 1 task is held'
    run ck tune status "$OUT" --json
    assert_jq '[.running, .held, .queued, .queue_reason]' '[0,1,1,"SUSPENDED"]'
    touch "$CONTROL/go"
    scontrol resume "${array}_1"
    scontrol release "${array}_0"
    scontrol update "JobId=${array}_0" StartTime=now
    await_background
    assert_success
}

@test "an sbatch that times out ends no run and doubles no task, whether or not Slurm heard it" {
    prepare_native 2
    stand_before sbatch "
        echo >>$SCRATCH/calls
        calls=\$(wc -l <$SCRATCH/calls)
        ((calls != 2)) || $(command -v sbatch) \"\$@\" >/dev/null
        echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2
        exit 1"
    "${NATIVE[@]}" --retries 0
    assert_equal "$(wc -l <calls) $(wc -l <"$CONTROL/started")" '2 2'
}

@test "jobs on another cluster are followed there, from any shell" {
    prepare_native 2
    # A second cluster needs accounting. These stand for commands that reach Slurm only by its name.
    local program
    for program in sbatch squeue scontrol scancel; do
        stand_before "$program" "[[ \$1 == --clusters=far ]] && shift || exit 1"
    done
    task_does 0000 hang
    SBATCH_CLUSTERS=far "${NATIVE[@]}" --detach --throttle 1
    wait_until is_hanging 0000
    SLURM_CLUSTERS=elsewhere run ck tune status "$OUT" --json
    assert_jq '[.running, .queued]' '[1,1]'
    run -1 "${NATIVE[@]}"
    assert_contains 'still has Slurm jobs on the cluster far'
    ck tune cancel "$OUT"
    rm -r bin
    hash -r
    slurm_queue_is_empty
}

@test "a fault in the config takes its group's jobs out of the queue" {
    prepare_native 8
    task_dies 0000 'Invalid parameter name: DepthV'
    run -1 "${NATIVE[@]}" --throttle 1
    assert_contains '3 tasks were not started'
    assert_equal "$(cut -d' ' -f1 "$CONTROL/started" | xargs)" '0000 0004 0005 0006 0007'
    sed -i 's/DepthU: \[8\]/DepthU: [4]/' gemm.yaml
    run -0 "${NATIVE[@]}" --amend
    assert_contains 'Resuming: 4 of 8 tasks'
    assert_same_as_undisturbed "$OUT"
}

@test "a task that Slurm puts on another model of GPU does not tune there" {
    prepare_native 2
    add_amd_gpu 90402 1216
    add_amd_gpu 90402 320
    task_does 0000 wait
    task_does 0001 wait
    in_background "${NATIVE[@]}" --sbatch=--nodelist=n1 --retries 0
    wait_until was_reported 'but the run is on a gfx942 with'
    touch "$CONTROL/go"
    await_background
    assert_status 1
    assert_equal "$(wc -l <"$CONTROL/started")" 1
}
