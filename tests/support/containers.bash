# shellcheck shell=bash
# For the tests of ck's containers.
#   start_engine IMAGE...   the one that CK_TEST_ENGINE names: docker and podman-rootless are used
#                           by a user who is not root, podman by root. From then on ck, git and the
#                           engine's command run as that caller, whose uid is CALLER_UID.
#   new_checkout DIR [BRANCH]   a small CMake project under git, which becomes the directory
# shellcheck source=tests/support/docker.bash
source "${BASH_SOURCE[0]%/*}/docker.bash"
# shellcheck source=tests/support/podman.bash
source "${BASH_SOURCE[0]%/*}/podman.bash"

start_engine() {
    case ${CK_TEST_ENGINE:-docker} in
    docker) docker_start "$@" && docker_admit_user && act_as_user ;;
    docker-root) docker_start "$@" ;;
    podman) podman_start "$@" ;;
    podman-rootless) podman_start_rootless "$@" && act_as_user ;;
    esac || return
    export CK_DOCKER_IMAGE=localhost/$1:test CALLER_UID=${CALLER_UID:-0} CALLER=${CALLER:-root}
    export USER=$CALLER CK_GPU_TARGET=gfx90a
    export STATE=${CALLER_HOME:-$HOME}/.local/state/ck
    export HOME_IS_SHARED=1
}

# The stand-ins exec, so that a signal to one reaches the program itself.
act_as_user() {
    local shims=$TEST_USER_DIR/shims program word words=()
    user_command
    for word in "${AS_USER[@]}"; do
        [[ $word == USER=* ]] || words+=("$word")
    done
    mkdir "$shims"
    for program in "$TEST_USER_DIR"/bin/* git "$CK_ENGINE"; do
        # shellcheck disable=SC2016 # for the stand-in
        printf '#!/bin/bash\nexec %s %q "$@"\n' "${words[*]@Q}" "${program##*/}" >"$shims/${program##*/}"
    done
    chmod 755 "$shims"/*
    export PATH=$shims:$PATH CALLER=$TEST_USER CALLER_UID=$TEST_UID CALLER_HOME=$TEST_USER_HOME
}

caller_owns() {
    ((${CALLER_UID:-0} == 0)) || user_owns "$@"
}

engine() {
    "$CK_ENGINE" "$@"
}

new_checkout() {
    mkdir -p "$1" && cp -R "$FIXTURES/containers/project/." "$1" && caller_owns "$SCRATCH" &&
        cd "$1" && git init -q -b "${2:-main}" && git add -A && git commit -qm 'First commit'
}

# old_script_container NAME [ENGINE_ARG...]: what the scripts' own line makes, less the devices that
# are not here.
old_script_container() {
    engine run -d --name "$1" --security-opt seccomp=unconfined --group-add video \
        -v "$PWD:/workspace" -w /workspace "${@:2}" "$CK_DOCKER_IMAGE" tail -f /dev/null >/dev/null
}

# faulty_engine VERB SHELL_TEXT: $SCRATCH/faulty is the engine, but for this before each VERB.
faulty_engine() {
    # shellcheck disable=SC2016 # for the stand-in
    printf '#!/bin/sh\n[ "$1" != %s ] || { %s; }\nexec %s "$@"\n' "$1" "$2" "$CK_ENGINE" >"$SCRATCH/faulty"
    chmod 755 "$SCRATCH/faulty"
}

remove_containers() {
    cd / && "${CK_ENGINE}_remove_containers"
}

container_name() {
    ck status --json | jq -r .container.name
}

container_names() {
    (cd / && engine ps -a --format '{{.Names}}') | LC_ALL=C sort | xargs
}

# is_count_inside COUNT TEXT: so many processes in the container have this command line. False, too,
# when the container does not answer.
is_count_inside() {
    local processes
    processes=$(ck exec ps -eo args) && [[ $(grep -cxF "$2" <<<"$processes") == "$1" ]]
}

# is_state_inside LETTER TEXT: the process with this command line is in that state of ps.
is_state_inside() {
    ck exec ps -eo stat,args | grep -E "^$1[^ ]* +$2\$" >/dev/null
}

# none_inside REGEX: no process's state and name match.
none_inside() {
    local processes
    processes=$(ck exec ps -eo stat,comm) && ! grep -E "$1" <<<"$processes" >/dev/null
}

# A real terminal: open_terminal COMMAND, type_keys KEY..., wait_for_screen REGEX.
terminal() {
    tmux -S "$SCRATCH/tmux" "$@" 3>&-
}

open_terminal() {
    need tmux
    terminal -f /dev/null new-session -d -x 100 -y 40 -c "$PWD" env "PATH=$PATH" 'PS1=host> ' bash --norc
    at_exit terminal kill-server
    type_keys "$1" Enter
}

type_keys() {
    terminal send-keys "$@"
}

screen_matches() {
    terminal capture-pane -p -J | grep -E "$1" >/dev/null
}

wait_for_screen() {
    wait_until screen_matches "$1" || fail "$(terminal capture-pane -p)"
}
