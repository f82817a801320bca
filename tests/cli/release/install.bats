#!/usr/bin/env bats
# ck as users get it: from the .deb, from the tarball and from a clone.
# bats file_tags=once
load ../../support/common
load ../../support/docker
load ../../support/manual

setup_file() {
    need cpack dpkg-deb
    cpack --config "${CK%/*}/CPackConfig.cmake" -B packages
    dpkg-deb --extract packages/*.deb deb
    mkdir tarball
    tar -C tarball --strip-components 1 -xf packages/*.tar.gz
    export DEB=$PWD/deb/usr TARBALL=$PWD/tarball
}

# assert_installed PREFIX
assert_installed() {
    local link
    assert_equal "$("$1/bin/ck" --version)" "$(ck --version)"
    for link in "${CK%/*}"/ck-*; do
        [[ ! -L $link ]] || assert_equal "$(readlink "$1/bin/${link##*/}")" ck
    done
    assert_contains 'ck build' "$("$1/bin/ck-build" --help)"
    cmp "$1/share/doc/ck-tools/copyright" "$SOURCE_DIR/LICENSE"
    cmp "$1/share/doc/ck-tools/docs/reference/settings.md" "$SOURCE_DIR/docs/reference/settings.md"
    cmp "$1/share/ck-tools/skills/ck/SKILL.md" "$SOURCE_DIR/skills/ck/SKILL.md"
}

@test "the .deb holds ck and its links, and depends on nothing" {
    assert_installed "$DEB"
    run dpkg-deb --field "$FILE_SCRATCH"/packages/*.deb Package Depends
    assert_equal "$output" 'Package: ck-tools'
}

@test "the .deb says how large it is, and none of its links is dead" {
    local said measured page link
    said=$(dpkg-deb --field "$FILE_SCRATCH"/packages/*.deb Installed-Size)
    measured=$(du -sk --apparent-size "$DEB" | cut -f 1)
    ((said * 10 > measured * 9 && said * 10 < measured * 11)) || fail "it says $said KiB, and takes $measured"
    assert_equal "$(find "$DEB" -xtype l)" ''
    while IFS=: read -r page link; do
        [[ -e ${page%/*}/${link#](} ]] || fail "$page: $link"
    done < <(grep -roE --include '*.md' '\]\([^):#]+[)#]' "$DEB" | sed 's/.$//')
}

@test "the tarball works wherever it is unpacked" {
    cp -a "$TARBALL" 'some where'
    assert_installed "$PWD/some where"
}

@test "the manual page and the completions are where man, bash and zsh look" {
    need man
    run man --manpath "$DEB/share/man" ck-build
    assert_success
    assert_contains configure
    run bash -c 'source "$0" && complete -p ck ck-build' "$DEB/share/bash-completion/completions/ck-build"
    assert_success
    grep -q '^#compdef ck' "$DEB/share/zsh/vendor-completions/_ck"
    grep -q '^#compdef ck' "$TARBALL/share/zsh/site-functions/_ck"
}

@test "each library inside has its notice and its version" {
    local library
    cd "$DEB/share/doc/ck-tools/licences"
    for library in libc libglib-2 libyajl_s libyaml libcsv libsqlite3 libelf libzstd liblz4 libz libiberty libpcre2-8; do
        grep -qi copyright "$library.copyright"
        grep -qE "^$library: [a-z0-9.-]+ [0-9]" VERSIONS
    done
    grep -q 'GNU LESSER GENERAL PUBLIC LICENSE' LGPL-2.1
    grep -q 'GNU LESSER GENERAL PUBLIC LICENSE' LGPL-3
}

@test "the packaged source configures against a library of the user's own" {
    mkdir ck-tools own
    tar -C ck-tools -xf "$DEB/share/doc/ck-tools/licences/ck-tools-source.tar.gz"
    diff -r ck-tools/src "$SOURCE_DIR/src"
    cp "$(cc -print-file-name=libcsv.a)" own/
    cmake -S ck-tools -B build -GNinja -DCMAKE_LIBRARY_PATH="$PWD/own"
    run ninja -C build -t commands ck
    assert_contains "$PWD/own/libcsv.a"
}

@test "ck runs in an empty root" {
    need_root
    mkdir empty
    cp "$DEB/bin/ck" empty/
    run env -i "$(command -v chroot)" empty /ck --version
    assert_success
    assert_equal "$output" "$(ck --version)"
    run env -i "$(command -v chroot)" empty /ck --help
    assert_success
    assert_contains configure
}

# bats test_tags=engine
@test "ck runs in a busybox image, as a user whom it does not know" {
    docker_start busybox
    run docker run --rm --user 4242 --volume "$TARBALL:/ck:ro" localhost/busybox:test /ck/bin/ck-test --help
    assert_success
    assert_contains 'ck test'
}

# use_example PREFIX: as the user, with only that ck on PATH, in a container and then on the host.
use_example() {
    local place program as_typed=(as_user env -u CK_CONTAINER_BINARY PATH="$1/bin:/usr/local/bin:/usr/bin:/bin"
        CK_DOCKER_IMAGE=localhost/toolchain:test)
    cp -R "$SOURCE_DIR/examples/recordings" "$SCRATCH"
    for place in container host; do
        copy_example "$SCRATCH/$place"
        cd "$SCRATCH/$place" || return
        echo '/build*' >.gitignore && git init -q && git add -A && git commit -qm 'The example'
        user_owns .
        program=$([[ $place == host ]] && echo ck || echo ck-docker)
        "${as_typed[@]}" "$program" configure --gpu gfx90a
        "${as_typed[@]}" "$program" build
        run --separate-stderr -0 "${as_typed[@]}" "$program" test --all --json
        assert_jq '[.tests[] | select(.status == "passed").name] | contains(["test_tiling", "test_bank_conflicts"])'
        assert_equal "$(find . ! -user "$TEST_USER")" ''
    done
    assert_equal "$(docker ps --format '{{.Image}}')" localhost/toolchain:test
    edit_and_judge "${as_typed[@]}"
}

# edit_and_judge COMMAND...: the rest of the README's loop. With no GPU, a host test is timed.
edit_and_judge() {
    "$@" sed -i 's/tile_size + Pad/tile_size/' include/transpose/tile.hpp
    run --separate-stderr -8 "$@" ck test --changed --json
    assert_jq '[.tests[] | select(.status == "failed").name]' '["test_bank_conflicts"]'
    run --separate-stderr -0 "$@" ck kernels transpose_kernels --baseline HEAD --json
    assert_jq '[.kernels[] | select(.change == "changed") | [.name, .target]]' '[["transpose_kernel<1>","gfx90a"]]'
    run --separate-stderr -0 "$@" ck bench --baseline HEAD --max-runs 5 --json test_tiling
    assert_jq '.cases | map([.before.runs, .after.runs])' '[[5,5]]'
    run --separate-stderr -0 "$@" ck rocprof compare ../recordings/padded ../recordings/unpadded --json
    assert_jq '.kernels | map(.verdict)' '["slower"]'
}

# bats test_tags=engine,slow
@test "from the .deb, a user takes the example through the loop" {
    need hipcc
    docker_start toolchain
    docker_admit_user
    mkdir -p root/var/lib/dpkg
    dpkg --root "$PWD/root" --log /dev/null --install "$FILE_SCRATCH"/packages/*.deb
    use_example "$PWD/root/usr"
    dpkg --root "$SCRATCH/root" --log /dev/null --remove ck-tools
    assert_equal "$(find "$SCRATCH/root" -path '*/usr/*' ! -type d)" ''
}

# bats test_tags=engine,slow
@test "from a clone, a user runs the demo, installs ck as the README says, and takes the example through the loop" {
    need hipcc
    [[ -e $SOURCE_DIR/.git ]] || unavailable "this is not a git checkout"
    docker_start toolchain
    docker_admit_user
    git clone --quiet --bare --no-local "$SOURCE_DIR" origin.git
    user_owns .
    as_user git clone --quiet "file://$PWD/origin.git" clone
    cd clone
    # Without optimisation, only to be quick.
    # shellcheck disable=SC2034 # for run_examples
    AS_READER=(as_user env CMAKE_BUILD_TYPE=None)
    run_examples README.md demo
    assert_contains 'transpose_kernel<1>  gfx90a  changed'
    run_examples README.md install
    local prefix=$TEST_USER_HOME/.local
    assert_equal "$(sed 's|//*|/|g' build/install_manifest.txt | sort -u)" \
        "$(find "$prefix"/{bin,share} ! -type d | sort)"
    cd "$SCRATCH"
    rm -rf clone
    use_example "$prefix"
}
