#!/usr/bin/env bats
# Which project a command works on.
# shellcheck disable=SC2154 # bats sets stderr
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
    rm .ck-project-root
    git init -q .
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

@test "in a folder with a project of its own, ck says which it took, and -S takes the other" {
    new_project all <<<'add_subdirectory(sample)'
    mkdir -p sample/src plain
    printf 'cmake_minimum_required(VERSION 3.21)\n  PROJECT (sample NONE)\n' >sample/CMakeLists.txt
    echo '# project(not)' >plain/CMakeLists.txt
    cd plain
    assert_root all
    assert_lacks 'Using the project' "$stderr"
    cd ../sample
    assert_root all
    assert_contains "Using the project at $SCRATCH/all. For the one in $PWD alone, add -S ." "$stderr"
    run -0 ck build -S .
    assert_lacks 'Using the project'
    assert_cached CMAKE_HOME_DIRECTORY "$PWD"
    run -1 ck configure -B build
    assert_contains "Add -S $PWD "
    ck configure -B build -S "$PWD"
    run -1 ck build -S nowhere -B build
    assert_contains 'no such folder'
}

@test "in a Make or setuptools project, ck says what it can do, and those commands find the project" {
    use_empty_machine
    for file in Makefile setup.py; do
        git init -q "$SCRATCH/$file" && mkdir "$SCRATCH/$file/kernels" && cd "$SCRATCH/$file/kernels"
        touch "$file"
        for command in configure build 'test --list'; do
            # shellcheck disable=SC2086
            run -1 ck $command --native
            assert_matches 'has no CMakeLists.txt.*ck exec.*ck kernels.*ck rocprof run'
            assert_lacks .ck-project-root
        done
        run -0 ck rocprof list
        assert_contains "$SCRATCH/$file/build/workloads"
    done
}
