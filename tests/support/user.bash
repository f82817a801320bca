# shellcheck shell=bash
# A temporary user who is not root.
#   user_create           sets TEST_USER, TEST_UID, TEST_GID and TEST_USER_HOME; removed at exit
#   user_owns PATH...     hands files over, such as "$SCRATCH"
#   as_user COMMAND...    runs a program as that user, in our directory and environment
#   "${AS_USER[@]}"       after `user_command`, the same as words: for `&`, exec, tmux or hyperfine
# The checkout may be closed to that user, so CK, CK_STATIC and CK_TEST_TOOLS then name copies.
# shellcheck source=tests/support/service.bash
source "${BASH_SOURCE[0]%/*}/service.bash"

user_create() {
    [[ -z ${TEST_USER:-} ]] || return 0
    need_root
    need useradd setpriv pgrep
    TEST_USER_DIR=$(short_temp_dir user) || return
    local suffix=${TEST_USER_DIR##*.}
    export TEST_USER_DIR TEST_USER=cktest${suffix,,} TEST_USER_HOME=$TEST_USER_DIR/home
    at_exit user_remove
    with_accounts_locked useradd --no-log-init --no-create-home --user-group --shell /bin/bash \
        --uid "$(unused_uid)" --home-dir "$TEST_USER_HOME" "$TEST_USER" || return
    TEST_UID=$(id -u "$TEST_USER") TEST_GID=$(id -g "$TEST_USER")
    export TEST_UID TEST_GID
    (use_home "$TEST_USER_HOME")
    mkdir -m 700 "$TEST_USER_DIR"/{run,tmp}
    user_owns "$TEST_USER_DIR"/{home,run,tmp}
    copy_programs_for_user
}

# user_remove kills by uid. Left to itself, useradd gives the same one to test runs that share the
# machine's processes but not its /etc/passwd.
unused_uid() {
    local uid
    while uid=$((40000 + SRANDOM % 20000)); do
        getent passwd "$uid" >/dev/null || pgrep -U "$uid" >/dev/null || break
    done
    echo "$uid"
}

with_accounts_locked() {
    mkdir -p "$CK_TEST_CACHE" && flock "$CK_TEST_CACHE/accounts.lock" "$@"
}

copy_programs_for_user() {
    mkdir "$TEST_USER_DIR"/{bin,static}
    [[ ! -d $CK_TEST_TOOLS ]] || cp -R "$CK_TEST_TOOLS" "$TEST_USER_DIR/tools"
    [[ -e $CK ]] || return 0
    cp "$CK" "$TEST_USER_DIR/bin/ck" && cp "$CK_STATIC" "$TEST_USER_DIR/static/ck" || return
    find "${CK%/*}" -maxdepth 1 -type l -name 'ck-*' -printf '%f\n' |
        xargs -I{} ln -s ck "$TEST_USER_DIR/bin/{}"
}

user_owns() {
    chown -hR "$TEST_UID:$TEST_GID" "$@"
}

user_command() {
    local home=$TEST_USER_HOME static=$TEST_USER_DIR/static/ck
    local path=${PATH//"${CK%/*}:"/$TEST_USER_DIR/bin:}
    AS_USER=(setpriv --reuid "$TEST_UID" --regid "$TEST_GID" --init-groups env
        "USER=$TEST_USER" "LOGNAME=$TEST_USER" "HOME=$home" "XDG_RUNTIME_DIR=$TEST_USER_DIR/run"
        "XDG_CONFIG_HOME=$home/.config" "XDG_CACHE_HOME=$home/.cache"
        "XDG_STATE_HOME=$home/.local/state" "XDG_DATA_HOME=$home/.local/share"
        "PATH=${path//"$CK_TEST_TOOLS:"/$TEST_USER_DIR/tools:}" "CK=$TEST_USER_DIR/bin/ck"
        "CK_STATIC=$static" "CK_TEST_TOOLS=$TEST_USER_DIR/tools" "TMPDIR=$TEST_USER_DIR/tmp")
    [[ ${CK_CONTAINER_BINARY:-} != "$CK_STATIC" ]] || AS_USER+=("CK_CONTAINER_BINARY=$static")
}

as_user() {
    user_command
    "${AS_USER[@]}" "$@"
}

user_processes_killed() {
    local pids
    mapfile -t pids < <(pgrep -U "$TEST_UID" --runstates D,R,S,T,t)
    ((${#pids[@]} > 0)) || return 0
    kill -KILL "${pids[@]}" 2>/dev/null || true
    return 1
}

user_remove() {
    [[ -n ${TEST_USER:-} ]] || return 0
    if [[ -n ${TEST_UID:-} ]]; then
        wait_until user_processes_killed || return
        with_accounts_locked userdel --force "$TEST_USER" || return
    fi
    rm -rf "$TEST_USER_DIR"
    unset TEST_USER TEST_UID TEST_GID TEST_USER_HOME TEST_USER_DIR
}
