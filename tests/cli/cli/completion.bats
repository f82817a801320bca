#!/usr/bin/env bats
# The man page and the shells' completion, which both come from the command table.
load ../../support/common
load ../../support/containers

setup_file() {
    new_checkout project
    echo '{"version": 3, "configurePresets": [{"name": "nightly"}]}' >CMakePresets.json
    ck configure --gpu gfx90a
    mkdir -p build/workloads/baseline
    export PROJECT=$PWD
}

setup() {
    cd "$PROJECT" || return
}

# A failure is printed, since it would otherwise look like having nothing to offer.
offered() {
    local answer
    answer=$(ck complete -- "$@") || { echo "ck complete failed with status $?" && return; }
    tail -n +2 <<<"$answer" | cut -f 1 | xargs
}

@test "commands, options, targets, tests, presets and runs are offered" {
    assert_equal "$(offered bu)" "build build-analysis"
    assert_equal "$(offered docker rocprof co)" compare
    assert_equal "$(offered configure --li)" --list-presets
    assert_equal "$(offered build -j 4 he)" hello
    assert_equal "$(offered build --build-dir nowhere he)" ""
    assert_equal "$(ck complete -- kernels he | xargs)" "files hello"
    assert_equal "$(offered test '')" test_words
    assert_equal "$(offered configure --preset '')" nightly
    assert_equal "$(offered profile analyze b)" baseline
    assert_equal "$(offered superv)$(offered nonsense '')$(offered exec ls --)" ""
    assert_equal "$(ck complete -- configure --build-dir '')" folders
}

# bats test_tags=engine
@test "containers are offered" {
    CK_TEST_ENGINE=docker-root start_engine busybox
    ck start my_build
    assert_equal "$(offered docker stop my)" my_build
    assert_equal "$(offered build --name '')" my_build
}

check_tab_key() {
    type_keys 'ck-build hel' Tab
    wait_for_screen 'ck-build hello'
    type_keys C-u 'ck conf' Tab '--preset=ni' Tab
    wait_for_screen 'ck configure --preset=nightly'
    type_keys C-u 'ck exec cat endl' Tab
    wait_for_screen 'ck exec cat endless.sh'
}

@test "Tab works in bash" {
    open_terminal 'source <(ck generate bash)'
    check_tab_key
}

@test "Tab works in zsh" {
    need zsh
    ck generate zsh >"$SCRATCH/_ck"
    echo "fpath+=('$SCRATCH'); autoload compinit; compinit -u; bindkey -e; PS1='zsh> '" >"$SCRATCH/.zshrc"
    open_terminal "ZDOTDIR='$SCRATCH' zsh"
    wait_for_screen '^zsh>'
    check_tab_key
}

@test "the man page is well formed and holds every command's options" {
    need man
    ck generate man >"$SCRATCH/ck.1"
    MANWIDTH=200 run -0 --separate-stderr man --warnings -l "$SCRATCH/ck.1"
    assert_equal "$stderr" ""
    assert_contains "ck tune merge"
    assert_contains "ck docker test test_gemm --gtest_filter='*Fp16*'"
    local command option
    for command in build start kernels 'rocprof compare' 'tune run'; do
        # shellcheck disable=SC2086
        for option in $(offered $command --); do
            [[ $option == --help ]] || assert_contains " $option"
        done
    done
}
