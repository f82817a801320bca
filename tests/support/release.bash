# shellcheck shell=bash
# The real ck 0.1.0, built from this repository's history. Load common.bash first.
#   need_release   sets RELEASE_CK, and RELEASE_SOURCE, the folder of its source
#   old_ck ARG...  runs it, as the test's user if there is one

RELEASE_COMMIT=4d98f04bcca5cff624e9bb5c30e49e5aa7be2e80

need_release() {
    local dir
    need git cmake ninja
    # The tests may run as root in another user's clone. This is the test's own home.
    git config --global --add safe.directory "$SOURCE_DIR"
    git -C "$SOURCE_DIR" cat-file -e "$RELEASE_COMMIT" 2>/dev/null ||
        unavailable "this clone lacks ck 0.1.0, commit ${RELEASE_COMMIT:0:7} (run 'git fetch --unshallow', or clone in full)"
    dir=$(cached "release-${RELEASE_COMMIT:0:7}" make_release) || return
    export RELEASE_CK=$dir/bin/ck RELEASE_SOURCE=$dir/source
}

make_release() {
    mkdir -p "$1"/{source,bin} &&
        git -C "$SOURCE_DIR" archive "$RELEASE_COMMIT" | tar -C "$1/source" -xf - &&
        cmake -S "$1/source" -B "$1/build" -GNinja -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O0 &&
        ninja -C "$1/build" --quiet ck && mv "$1/build/ck" "$1/bin/" && rm -r "$1/build"
}

# The program is gone afterwards, as after an upgrade, so nothing that it stored can lean on it.
old_ck() {
    local dir result=0
    dir=$(new_scratch_dir) && cp "$RELEASE_CK" "$dir/" || return
    "${AS_USER[@]}" env "CK_CONTAINER_BINARY=$dir/ck" "$dir/ck" "$@" || result=$?
    rm -r "$dir"
    return "$result"
}
