#!/usr/bin/env bats
# The daily loop in a container.
load ../support/common
load ../support/containers

setup_file() {
    start_engine toolchain
    new_checkout project
    export PROJECT=$PWD
}

setup() {
    cd "$PROJECT" || return
}

@test "the scripts' quick start works as typed, with no configure step" {
    run -0 ck-docker start
    assert_contains "ck_${CALLER}_main is running"
    assert_contains "No GPU on this machine"

    run -0 ck-docker build hello
    assert_equal "$(stat -c %u build/bin/hello build/CMakeCache.txt | xargs)" "$CALLER_UID $CALLER_UID"
    assert_contains GPU_TARGETS=gfx90a "$(ck-logs --cmake)"

    run -0 ck-docker test test_words --gtest_filter='*X*'
    assert_contains "[  PASSED  ] 1 test"
    run -1 ck-docker test test_words

    run -0 ck-docker build --reconfigure hello
    [[ -x build/bin/hello && ! -e build/bin/test_words ]]

    run -0 ck-docker start my_build
    rm build/bin/hello
    run -0 ck-docker build hello --name my_build
    [[ -x build/bin/hello ]]
    assert_equal "$(ck exec --name my_build hostname)" "$(engine exec my_build hostname)"

    run -0 ck-docker status
    assert_contains "ck_${CALLER}_main: RUNNING"
    assert_matches "my_build +running +$PROJECT +main +$CK_DOCKER_IMAGE"

    run -0 ck-docker stop
    assert_contains "ck stop my_build"
    assert_equal "$(container_names)" my_build
    run -0 ck-docker stop my_build
    assert_equal "$(container_names)" ""
    assert_equal "$(ls "$STATE/containers")" ""
}

@test "a tree configured in the container is built there, with the host's paths in diagnostics and log" {
    run -0 ck docker configure
    run -1 ck build broken
    assert_contains "$PROJECT/broken.cpp:1:2: error"
    assert_contains "this file does not compile" "$(ck-logs)"
    assert_contains "this file does not compile" "$(ck-logs --build)"
    assert_equal "$(ck-logs -n 2 | wc -l)" 2
}

@test "ck run passes arguments, stdin, the folder and the status through the container" {
    ck docker configure
    mkdir -p below && cd below
    run -0 --separate-stderr ck run test_words --gtest_filter='*X*'
    assert_contains "[  PASSED  ] 1 test"
    assert_lacks Linking
    run -1 ck run test_words
    run -7 --separate-stderr ck run --launcher "sh -c 'pwd; hostname; cat; \$0 && exit 7'" hello <<<typed
    assert_equal "$output" "$PWD"$'\n'"$(ck exec hostname)"$'\ntyped'
}

is_build_gone() {
    is_count_inside 0 'sleep 9001' && none_inside ' ninja$'
}

@test "an interrupt in mid-build ends that command alone, whole, and never as a success" {
    ck docker configure
    ck exec sh -c 'sleep 9002; echo undisturbed' >"$SCRATCH/other" 3>&- &
    local other=$! signal
    wait_until is_count_inside 1 'sleep 9002'
    for signal in INT:130 TERM:143 HUP:129 KILL:137; do
        in_background ck docker build endless
        wait_until is_count_inside 5 'sleep 9001'
        kill "-${signal%:*}" "$PID"
        await_background
        assert_status "${signal#*:}"
        # A ck that is killed cannot wait for the end.
        [[ $signal != KILL:* ]] || wait_until is_build_gone
        is_build_gone
    done
    ck exec pkill -xf 'sleep 9002'
    wait "$other"
    assert_equal "$(<"$SCRATCH/other")" undisturbed
    wait_until none_inside ^Z
}

@test "git works inside linked worktrees, submodules and monorepos" {
    new_checkout "$SCRATCH/main tree, a:b"
    git worktree add -q ../absolute -b absolute
    git worktree add -q ../relative -b relative
    echo 'gitdir: ../main tree, a:b/.git/worktrees/relative' >../relative/.git
    local tree
    for tree in absolute relative; do
        cd "$SCRATCH/$tree"
        assert_equal "$(container_name)" "ck_${CALLER}_$tree"
        run -0 --separate-stderr ck exec git commit --allow-empty -qm "From $tree"
        assert_equal "$(git log -1 --format='%s %ae')" "From $tree test@example.invalid"
    done
    touch -d 2001-01-01 "$SCRATCH/main tree, a:b"/.git/worktrees/*/{gitdir,index}
    ck exec git gc -q
    assert_equal "$(git -C ../absolute branch --show-current)" absolute

    new_checkout "$SCRATCH/mono"
    git rm -q .ck-project-root
    mkdir -p projects/x && touch projects/x/.ck-project-root && caller_owns .
    git submodule -q add "$PROJECT" library
    git add -A && git commit -qm 'Add projects'
    cd projects/x
    assert_equal "$(ck exec sh -c 'git status --short; git rev-parse HEAD; ls -A /workspace')" \
        "$(git rev-parse HEAD)"$'\n.ck-project-root'
    cd ../../library
    assert_equal "$(ck exec git rev-parse HEAD)" "$(git rev-parse HEAD)"
}

@test "git works in a clone that borrows objects at second hand, through a link" {
    caller_owns "$SCRATCH"
    git clone -q --shared "$PROJECT" "$SCRATCH/team"
    git clone -q --shared "$SCRATCH/team" "$SCRATCH/mine"
    ln -s team "$SCRATCH/alias"
    cd "$SCRATCH/mine"
    echo "$SCRATCH/alias/.git/objects" >.git/objects/info/alternates
    run -0 --separate-stderr ck exec sh -c "git log --format=%s 2>&1 && ! touch '$PROJECT/.git/objects/new'"
    assert_equal "$output" 'First commit'
}

@test "a container and a build tree from the scripts are found, used and stopped" {
    new_checkout "$SCRATCH/old" legacy
    old_script_container "ck_${CALLER}_legacy"
    local id
    id=$(engine inspect -f '{{.Id}}' "ck_${CALLER}_legacy")

    run -1 ck docker build broken --build-dir "$PWD/build"
    assert_contains "$PWD/broken.cpp:1:2: error"
    assert_lacks /workspace
    assert_contains CMAKE_HOME_DIRECTORY:INTERNAL=/workspace "$(<build/CMakeCache.txt)"
    assert_equal "$(stat -c %u build/CMakeCache.txt)" "$CALLER_UID"
    assert_equal "$(cd build && ck exec pwd)" /workspace/build
    run -0 ck status --json
    assert_jq '.container | [.made_by, .state]' '["scripts","running"]'
    assert_equal "$(engine inspect -f '{{.Id}}' "ck_${CALLER}_legacy")" "$id"
    run -0 ck build hello
    run -0 ck-stop -f
    assert_lacks legacy "$(container_names)"

    # Its tree goes on in a container of ck's own, and is not built again.
    rm build/.ck/origin.json
    run -0 ck build hello
    assert_lacks "Building"
    assert_contains legacy "$(container_names)"
}
