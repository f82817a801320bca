# shellcheck shell=bash
# What the tests, the benchmarks and the private engines share. It needs no bats.
declare -F at_exit >/dev/null && return 0

SOURCE_DIR=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd -P)
CK=${CK:-$SOURCE_DIR/build/ck}
CK_STATIC=${CK_STATIC:-$CK}
CK_TEST_TOOLS=${CK_TEST_TOOLS:-$SOURCE_DIR/build/tests/tools}
CK_TEST_DATA=$(cd "$SOURCE_DIR" && realpath -m "${CK_TEST_DATA:-../shared/data}")
if ((EUID == 0)); then
    CK_TEST_CACHE=${CK_TEST_CACHE:-/var/cache/ck-tests}
else
    CK_TEST_CACHE=${CK_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ck-tests}
fi
[[ :$PATH: == *:/usr/sbin:* ]] || PATH=$PATH:/usr/sbin:/sbin
export SOURCE_DIR CK CK_STATIC CK_TEST_TOOLS CK_TEST_DATA CK_TEST_CACHE
EXIT_ACTIONS=()

# fail LINE...: print the lines and return 1.
fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# skip_rest REASON: give up with the status that means "skipped". common.bash adapts it to bats.
skip_rest() {
    echo "skipped: $1" >&2
    exit 77
}

# unavailable REASON: skip, but fail under CI.
unavailable() {
    if [[ ${CI:-} == true ]]; then
        echo "$1, and nothing may be skipped under CI" >&2
        exit 1
    fi
    skip_rest "$1"
}

# need PROGRAM...
need() {
    local program
    for program in "$@"; do
        command -v "$program" >/dev/null || unavailable "$program is not installed"
    done
}

need_root() {
    ((EUID == 0)) || unavailable "this needs root"
}

# The real samples and vendors' results in CK_TEST_DATA are not part of the project.
need_test_data() {
    [[ -d $CK_TEST_DATA ]] || unavailable "there is no data in $CK_TEST_DATA (set CK_TEST_DATA)"
}

# wait_until COMMAND...: retry until it succeeds, for at most WAIT_SECONDS (60).
wait_until() {
    local deadline=$((SECONDS + ${WAIT_SECONDS:-60})) tries=0
    until "$@"; do
        ((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
        # Asking often during a long wait takes the processor from what is being waited for.
        if ((++tries < 20)); then sleep 0.05; else sleep 0.25; fi
    done
}

# process_gone PID: true once it has ended, also while it is a zombie.
process_gone() {
    local stat
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
    [[ ${stat##*) } == Z* ]]
}

# at_exit COMMAND...: run it from run_exit_actions, latest first.
at_exit() {
    EXIT_ACTIONS=("${*@Q}" "${EXIT_ACTIONS[@]}")
}

run_exit_actions() {
    local action result=0
    for action in "${EXIT_ACTIONS[@]}"; do
        eval "$action" || result=1
    done
    EXIT_ACTIONS=()
    return "$result"
}

# short_temp_dir NAME: print a new folder that anyone may enter and that leaves room for sockets.
short_temp_dir() {
    local dir
    dir=$(mktemp -d "/tmp/ck-$1.XXXXXX") && chmod 755 "$dir" && echo "$dir"
}

# cached NAME MAKER [ARGS...]: print the path of NAME in the cache. The first caller makes it by
# `MAKER PATH ARGS...` while the others wait.
cached() {
    local path=$CK_TEST_CACHE/$1
    if [[ ! -e $path.done ]]; then
        mkdir -p "$CK_TEST_CACHE" || return
        (
            umask 022
            flock 9 || exit
            [[ ! -e $path.done ]] || exit 0
            rm -rf "$path" && "$2" "$path" "${@:3}" >&2 9>&- && touch "$path.done"
        ) 9>"$path.lock" || fail "could not make $path" || return
    fi
    echo "$path"
}

# conda_package NAME SPEC...: put the programs of conda-forge packages in the cache folder NAME.
conda_package() {
    [[ -e $CK_TEST_CACHE/$1.done ]] || need micromamba
    cached "$1" make_conda_environment "${@:2}" >/dev/null
}

make_conda_environment() {
    MAMBA_ROOT_PREFIX=$CK_TEST_CACHE/mamba micromamba create -q -y -p "$1" -c conda-forge "${@:2}"
}

# use_home DIR: make DIR the home, with nothing in it but a git identity.
use_home() {
    export HOME=$1 XDG_CONFIG_HOME=$1/.config XDG_CACHE_HOME=$1/.cache
    export XDG_STATE_HOME=$1/.local/state XDG_DATA_HOME=$1/.local/share
    mkdir -p "$1"
    printf '%s\n' '[user]' 'name = Test' 'email = test@example.invalid' \
        '[init]' 'defaultBranch = main' '[protocol "file"]' 'allow = always' >"$1/.gitconfig"
}

# isolate_environment DIR: forget the caller's settings, GPUs and engines, keep all state in DIR,
# and put the ck under test first on PATH.
isolate_environment() {
    local name
    for name in $(compgen -e); do
        case $name in
        CK_STATIC | CK_TEST_TOOLS | CK_TEST_DATA | CK_TEST_CACHE | CK_TEST_ENGINE) ;;
        CK_* | GPU_* | AMDGPU_* | ROCM_* | ROCR_* | HIP_* | HSA_* | CUDA_VISIBLE_DEVICES | CUDA_DEVICE_ORDER | CUDAARCHS | \
            GIT_* | DOCKER_* | CONTAINER* | SLURM_* | SBATCH_* | APPTAINER_* | CMAKE_* | CTEST_* | \
            GTEST_* | NINJA_* | MAKEFLAGS | NO_COLOR | CLICOLOR* | COLUMNS | CC | CXX)
            unset "$name"
            ;;
        esac
    done
    umask 022
    use_home "$1/home"
    export XDG_RUNTIME_DIR=$1/run
    mkdir -m 700 "$XDG_RUNTIME_DIR"
    export TMPDIR=$1/tmp # where some versions of clang leave a folder for each HIP file
    mkdir -m 1777 "$TMPDIR"
    export PATH=${CK%/*}:$PATH CK_CONTAINER_BINARY=$CK_STATIC GIT_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8
    # Until a private engine is started, the machine's own must be out of reach.
    export DOCKER_HOST=unix://$1/no-docker.sock CONTAINER_HOST=unix://$1/no-podman.sock
}
