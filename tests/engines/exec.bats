#!/usr/bin/env bats
# Commands in a container. What `both_ways` checks must hold through the supervisor and, in a
# container of the scripts', through the engine's exec.
# shellcheck disable=SC2016 # for the shells inside
load ../support/common
load ../support/containers

setup_file() {
    start_engine busybox
    new_checkout project
    export PROJECT=$PWD
    ck start
    old_script_container old
}

setup() {
    cd "$PROJECT" || return
}

both_ways() {
    "$@"
    CK_CONTAINER_NAME=old "$@"
}

check_streams_and_status() {
    run -7 --separate-stderr ck exec sh -c 'cat; echo err >&2; exit 7' <<<in
    assert_equal "$output $stderr" "in err"
    run -137 ck exec sh -c 'kill -9 $$'
    run -127 ck exec no-such-program
    assert_contains "not found"
    # Podman's keys for detaching come first.
    { printf '\020\021' && head -c 3000000 /dev/urandom; } >"$SCRATCH/data"
    assert_equal "$(ck exec cat <"$SCRATCH/data" | cksum)" "$(cksum <"$SCRATCH/data")"
    run -0 ck exec true <&-
}

@test "input, both outputs and the status pass through" {
    both_ways check_streams_and_status
}

@test "the teardown knows the process that watches a container" {
    local first
    first=$(engine inspect -f '{{.State.Pid}}' old)
    service_processes "${PODMAN_DIR:-$DOCKER_DIR}" | grep -x "$(ps -o ppid= -p "$first" | xargs)"
}

check_closed_pipes() {
    run bash -c 'yes | ck exec yes | head -n 1; echo "${PIPESTATUS[1]}"'
    assert_equal "$output" $'y\n141'
    is_count_inside 0 yes
}

@test "a closed pipe ends the command quietly, whatever input it left unread" {
    both_ways check_closed_pipes
}

check_interrupts() {
    local signal
    for signal in INT:130 KILL:137; do
        in_background ck exec sh endless.sh </dev/zero
        wait_until is_count_inside 5 'sleep 9001'
        kill "-${signal%:*}" "$PID"
        await_background
        assert_status "${signal#*:}"
        wait_until is_count_inside 0 'sleep 9001'
    done
}

@test "an interrupted command leaves nothing running" {
    both_ways check_interrupts
}

@test "a command that ends by itself keeps its daemons" {
    ck exec sh -c 'sleep 9003 >/dev/null 2>&1 &'
    wait_until is_count_inside 1 'sleep 9003'
    # A shell's status is that of its last command, which Ctrl-C may have ended.
    run -130 ck shell <<<'sleep 9003 >/dev/null 2>&1 & exit 130'
    wait_until is_count_inside 2 'sleep 9003'
    ck exec killall sleep
}

@test "the home is the caller's even when root ran the first command" {
    old_script_container fresh
    ck exec --name fresh --root true
    ck exec --name fresh sh -c 'touch "$HOME/mine"'
    ck stop -f fresh
}

@test "a command's own options are not taken for ck's" {
    printf 'Foo bar\n' >words
    assert_equal "$(ck-exec grep -i foo words)" "Foo bar"
    assert_equal "$(ck-exec wc -w words)" "2 words"
    assert_equal "$(ck-exec -- echo -h --name x '$HOME;' '')" '-h --name x $HOME; '
    assert_equal "$(ck-exec -i -w /tmp pwd)" /tmp
    assert_equal "$(ck-exec -w .git pwd)" "$PROJECT/.git"
    run -1 ck-exec --name
    assert_contains "--name needs a value"
    run -1 ck-docker exec
    assert_contains "missing COMMAND"
    run -1 ck-exec -w /nowhere true
    assert_contains "cannot enter /nowhere"
}

@test "the examples in the scripts' manual work" {
    assert_equal "$(ck-exec printf 'a\ngfx942\n' \| grep gfx)" gfx942
    assert_equal "$(ck-exec -- echo a \| grep)" "a | grep"
    assert_equal "$(echo 'a|b' | ck-exec cut -d '|' -f 2)" b
    assert_equal "$(ck-exec ck_smi_count_gpus)" 0
    assert_contains "builtin" "$(ck-exec type cd)"
    assert_contains "Usage: ck build" "$(ck-docker exec ck-build --help)"
    assert_equal "$(ck-shell -c 'echo one | tr a-z A-Z' 2>&1)" ONE
    assert_equal "$(echo 'echo piped' | ck-shell)" piped
}

@test "settings reach the inside, and other variables only when asked" {
    local show='echo "$CK_GPU_TARGET $CK_BUILD_DIR $CK_OWN ${SECRET-} ${PYTHONUNBUFFERED-}"'
    export CK_GPU_TARGET='' GPU_TARGET='gfx90a;gfx942' CK_BUILD_DIR=out CK_OWN=1 SECRET=s
    assert_equal "$(ck exec sh -c "$show")" "gfx90a;gfx942 $PROJECT/out 1  "
    assert_equal "$(ck exec -e SECRET sh -c "$show" run.py)" "gfx90a;gfx942 $PROJECT/out 1 s 1"
    assert_equal "$(ck exec --name old sh -c "$show" python3)" "gfx90a;gfx942 /workspace/out 1  1"
}

@test "the caller has a name, a lasting home and a large /dev/shm, and owns what is written" {
    assert_equal "$(ck exec sh -c 'echo $(id -u) $(id -un) $USER')" "$CALLER_UID $CALLER $CALLER"
    (umask 027 && ck exec sh -c 'touch /workspace/made "$HOME/kept"')
    assert_equal "$(stat -c '%u %a' made)" "$CALLER_UID 640"
    (($(ck exec df -m /dev/shm | awk 'NR == 2 { print $2 }') >= 8192))
    run ! ck exec touch /.ck/bin/ck
    assert_equal "$(ck exec --root sh -c 'touch /etc/mine && id -u')" 0
    ck start --recreate
    ck exec sh -c 'test -e "$HOME/kept" -a ! -e /etc/mine'
}

# The terminal may echo keys and reports of the cursor anywhere, so no pattern is tied to the start of
# a line, and none matches what is typed.
check_terminal() {
    open_terminal 'ck-docker shell; echo "left with $?, $(stty -a | grep -ow -e "-*icanon")"'
    type_keys 'echo "on $(tty) in ${CK_INSIDE_CONTAINER:+a container}"' Enter
    wait_for_screen 'on /dev/pts/[0-9]+ in a container'
    type_keys 'sleep 9004' Enter
    wait_until is_state_inside S 'sleep 9004'
    type_keys C-z
    wait_for_screen 'Stopped +sleep 9004'
    is_state_inside T 'sleep 9004'
    type_keys fg Enter
    wait_until is_state_inside S 'sleep 9004'
    type_keys C-c
    wait_until is_count_inside 0 'sleep 9004'
    type_keys 'echo "status $?"' Enter
    wait_for_screen 'status 130'
    terminal resize-window -x 117 -y 31
    type_keys 'until [ "$(stty size)" = "31 117" ]; do sleep 0.1; done; exit 5' Enter
    wait_for_screen 'left with 5, icanon'
}

@test "the shell has a terminal of its own, with Ctrl-C, Ctrl-Z and resizing" {
    check_terminal
}

@test "the shell has a terminal of its own in a container that the old scripts made" {
    CK_CONTAINER_NAME=old check_terminal
}

@test "Ctrl-Z on the host stops a command in the container, and fg continues it" {
    open_terminal 'ck exec sleep 9005 >/dev/null'
    wait_until is_state_inside S 'sleep 9005'
    type_keys C-z
    wait_until is_state_inside T 'sleep 9005'
    wait_for_screen 'Stopped +ck exec'
    type_keys fg Enter
    wait_until is_state_inside S 'sleep 9005'
    type_keys C-c
    wait_until is_count_inside 0 'sleep 9005'
}

@test "200 commands at once each return their own output and status" {
    local i jobs=()
    for i in {1..200}; do
        {
            ck exec sh -c "echo $i; exit $i" || echo $?
        } >"$SCRATCH/$i" 2>&1 3>&- &
        jobs+=($!)
    done
    wait "${jobs[@]}"
    for i in {1..200}; do
        assert_equal "$(<"$SCRATCH/$i")" "$i"$'\n'"$i"
    done
}

# prints TEXT COMMAND...: it succeeds, and says nothing else.
prints() {
    local said
    said=$("${@:2}" 2>&1) && [[ $said == "$1" ]]
}

@test "a command in a running container starts neither the engine nor git" {
    ck exec true
    mkdir "$SCRATCH/bin"
    printf '#!/bin/sh\necho "$0 was started" >&2\nexit 1\n' | tee "$SCRATCH"/bin/{docker,podman,git} >/dev/null
    chmod 755 "$SCRATCH"/bin/*
    local direct=("$CK")
    if [[ -n ${TEST_USER:-} ]]; then
        user_command
        direct=("${AS_USER[@]}" "PATH=$SCRATCH/bin" "$TEST_USER_DIR/bin/ck")
    fi
    # ck does ask the engine about a supervisor that is slow to answer, so one success is enough.
    wait_until prints quick env "PATH=$SCRATCH/bin:$PATH" "${direct[@]}" exec echo quick
}

@test "another local user cannot use the supervisor, even with its folder opened up" {
    ck exec true
    local folder=("$STATE"/containers/*/run) stranger=(setpriv --reuid 4242 --regid 4242 --clear-groups)
    assert_equal "$(stat -c %a "$STATE/containers" "${folder[0]}" | xargs)" "700 700"
    chmod 777 "${folder[0]}" "${folder[0]}/socket"
    cd "${folder[0]}"
    run -0 "${stranger[@]}" /usr/bin/python3 -I -c '
import socket
peer = socket.socket(socket.AF_UNIX)
peer.connect("socket")
print(peer.makefile("rb").read()[8:].decode())'
    chmod 700 .
    assert_equal "$output" "this container runs commands for its owner only"
}

@test "a command whose container is stopped says so, and fails" {
    in_background ck exec sleep 9006
    wait_until is_count_inside 1 'sleep 9006'
    run -0 ck docker stop
    assert_contains "commands still run in"
    await_background
    assert_status 137
}
