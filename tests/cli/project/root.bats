#!/usr/bin/env bats
# Which project a command works on.
load ../../support/common
load ../../support/projects

# assert_root DIR [COMMAND...]
assert_root() {
    local root=$1
    shift
    (($# > 0)) || set -- ck configure
    run --separate-stderr "$@" --dry-run --gpu gfx90a
    assert_success
    assert_contains "cmake -S $SCRATCH/$root -B $SCRATCH/$root/build "
}

@test "the marker is found from any subdirectory" {
    new_project one </dev/null
    mkdir -p a/b/c
    touch a/CMakeLists.txt
    cd a/b/c
    assert_root one
}

@test "in a monorepo the nearest marker wins over git's top and an outer marker" {
    new_project mono </dev/null
    git init -q .
    new_project projects/kernels </dev/null
    mkdir src && cd src
    assert_root mono/projects/kernels
}

@test "a way in through a symlink gives the real path" {
    new_project one </dev/null
    mkdir src
    ln -s "$PWD/src" "$SCRATCH/shortcut"
    cd "$SCRATCH/shortcut"
    assert_root one
}

@test "links in the project's tools folder work from anywhere, also through another link" {
    new_project one </dev/null
    mkdir -p script/tools "$HOME/bin"
    ln -s "$CK" script/tools/ck-configure
    ln -s "$PWD/script/tools/ck-configure" "$HOME/bin/"
    cd "$SCRATCH"
    assert_root one one/script/tools/ck-configure
    assert_root one "$HOME/bin/ck-configure"
}

@test "one checkout's link, run in another checkout, works on the other" {
    new_project one </dev/null
    ln -s "$CK" ck-configure
    new_project ../two </dev/null
    assert_root two ../one/ck-configure
}

@test "without a marker, the outermost CMakeLists.txt below git's top counts" {
    touch CMakeLists.txt
    new_project repo </dev/null
    rm .ck-project-root
    git init -q .
    mkdir -p gap/lib && touch gap/lib/CMakeLists.txt && cd gap/lib
    assert_root repo
}

@test "outside any project, the error says how to mark one" {
    for command in configure build 'test --all' clean; do
        # shellcheck disable=SC2086
        run ck $command
        assert_status 1
        assert_contains 'no project'
        assert_contains .ck-project-root
    done
    assert_equal "$(ls -A)" ''
}

@test "a project without CMakeLists.txt is named, and nothing is made" {
    touch .ck-project-root
    run ck configure
    assert_status 1
    assert_contains 'has no CMakeLists.txt'
    [ ! -e build ]
}
