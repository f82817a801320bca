#!/usr/bin/env bats
# ck run, and what it shares with ck test: --launcher and --gdb.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the programs expand their own variables
load ../../support/common
load ../../support/clock
load ../../support/projects
load ../../support/slurm

setup_file() {
    new_project 'my project' C <<'END'
enable_testing()
add_executable(show show.c)
set_target_properties(show PROPERTIES OUTPUT_NAME shower RUNTIME_OUTPUT_DIRECTORY out)
add_library(library STATIC EXCLUDE_FROM_ALL show.c)
add_custom_target(deploy COMMAND touch deployed)
add_test(NAME prepare COMMAND touch prepared)
add_test(NAME first COMMAND show env COLOUR file prepared)
add_test(NAME second COMMAND show mask - env SLURM_JOB_ID)
add_test(NAME wrapped COMMAND env $<TARGET_FILE:show> a b)
set_tests_properties(prepare PROPERTIES FIXTURES_SETUP data)
set_tests_properties(first PROPERTIES ENVIRONMENT COLOUR=green FIXTURES_REQUIRED data)
END
    cat >show.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
    setbuf(stdout, NULL);
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *verb = argv[i], *word = argv[i + 1];
        if (!strcmp(verb, "mask")) verb = "env", word = "ROCR_VISIBLE_DEVICES";
        if (!strcmp(verb, "env")) printf("%s=%s\n", word, getenv(word) ? getenv(word) : "unset");
        else if (!strcmp(verb, "file")) printf("%s is %s\n", word, access(word, F_OK) ? "missing" : "here");
        else if (!strcmp(verb, "await")) while (access(word, F_OK)) usleep(20000);
        else if (!strcmp(verb, "exit")) return atoi(word);
        else if (!strcmp(verb, "abort")) abort();
        else printf("[%s] [%s]\n", verb, word);
    }
}
END
    program tools/wrap <<<'echo "wrapped by $1"; shift; exec "$@"'
    ck configure --build-type Debug
    export PROJECT=$PWD
}

setup() {
    use_empty_machine
    cd "$PROJECT" || return
    rm -f .ck.ini build/prepared
}

@test "run builds the target, and gives the program its arguments, the folder, stdout and the status" {
    rm -f build/out/shower
    cd tools
    run --separate-stderr ck run show --help 'a b' file wrap exit 7
    assert_status 7
    assert_equal "$output" $'[--help] [a b]\nwrap is here'
    assert_contains Linking "$stderr"
    run ck run ../build/out/shower -- -j 2
    assert_equal "$status $output" '0 [-j] [2]'
    run -134 ck run show abort now
    assert_contains 'shower was killed by signal 6: Aborted'
    run -0 ck run --dry-run --launcher 'srun -p "a b"' show 1
    assert_contains "srun -p 'a b' '$PROJECT/build/out/shower' 1"
}

@test "run builds nothing that is no program, and never runs an outdated one" {
    ck build show
    for target in library deploy all clean; do
        run -1 ck run "$target"
        assert_contains "the target $target is no program"
    done
    [[ -e build/out/shower && ! -e build/deployed && ! -e build/liblibrary.a ]]
    run -1 ck run shwo
    assert_matches "Did you mean.*show"

    new_project "$SCRATCH/other" C <<<'add_executable(one one.c)'
    echo 'int main(void) { return 11; }' >one.c
    run -11 ck run one
    next_tick
    echo 'int main(void) { return 12; }' >one.c
    echo 'set_target_properties(one PROPERTIES OUTPUT_NAME moved)' >>CMakeLists.txt
    run -12 ck run one
    next_tick
    echo 'add_executable(two one.c)' >>CMakeLists.txt
    run -12 ck run two
    next_tick
    echo 'not C' >one.c
    run -1 ck run two
}

@test "run holds a free GPU, and leaves the tree to other builds" {
    add_amd_gpus 3
    amd_gpu_use 0 90
    in_background ck run show env ROCR_VISIBLE_DEVICES await "$SCRATCH/go"
    wait_until grep -q ROCR_VISIBLE_DEVICES=1 "$SCRATCH/background.log"
    run -0 ck run show env ROCR_VISIBLE_DEVICES
    assert_contains ROCR_VISIBLE_DEVICES=2
    CK_GPU_WAIT=0 run -1 ck run --all-gpus show
    assert_contains 'ck run show'
    CK_GPU_WAIT=0 ROCR_VISIBLE_DEVICES=1 run -0 ck run --launcher env show env ROCR_VISIBLE_DEVICES
    touch "$SCRATCH/go"
    await_background
    assert_success
}

@test "a launcher goes in front of the program and of each test, and ck then sets no mask" {
    add_amd_gpus 2
    run -0 ck test first second -V
    assert_matches 'ROCR_VISIBLE_DEVICES=[01]'
    run -0 ck test first second -V --launcher 'tools/wrap "the option"'
    assert_equal "$(grep -c 'wrapped by the option' <<<"$output")" 3
    assert_contains ROCR_VISIBLE_DEVICES=unset
    assert_contains COLOUR=green
    run -8 ck test first second --launcher false

    printf '%s\n' '[run]' 'launcher = tools/wrap file' >.ck.ini
    cd build
    run -0 ck run show env ROCR_VISIBLE_DEVICES
    assert_equal "$output" $'wrapped by file\nROCR_VISIBLE_DEVICES=unset'
    CK_LAUNCHER='../tools/wrap variable' run -0 ck test second
    assert_contains 'wrapped by variable'
    run -0 ck run --launcher none show
    assert_lacks wrapped
}

@test "a launcher that cannot work is refused before anything is built" {
    rm -f build/out/shower
    run -1 ck test second --launcher 'sruun -n 1'
    assert_contains '--launcher starts with sruun, which is not installed'
    CK_LAUNCHER='env "A=1' run -1 ck run show
    assert_contains 'CK_LAUNCHER is no command, or leaves a quote open'
    [ ! -e build/out/shower ]
}

@test "what compute-sanitizer finds fails a test, and ck does not run under it" {
    run -0 ck test second --dry-run --launcher 'srun compute-sanitizer --tool racecheck'
    assert_contains 'srun compute-sanitizer --error-exitcode 1 --tool racecheck '
    run -0 ck test second --dry-run --launcher 'compute-sanitizer --error-exitcode=3'
    assert_lacks '--error-exitcode 1'
    NV_SANITIZER_INJECTION_PORT_BASE=49152 run -1 ck test second
    assert_contains '--launcher compute-sanitizer'
}

# bats test_tags=engine,once
@test "srun takes the program and the tests to a node" {
    slurm_start
    run -5 ck run --launcher 'srun -w n2 --gpus 1' show env SLURMD_NODENAME exit 5
    assert_contains SLURMD_NODENAME=n2
    run -0 ck test first second -V --launcher 'srun --gpus 1' --parallel 2
    assert_matches 'SLURM_JOB_ID=[0-9]'
    assert_contains COLOUR=green
    assert_contains 'prepared is here'
    run -0 salloc --gpus 1 ck test second --launcher srun
    assert_matches 'Granted job allocation ([0-9]+)'
    assert_contains "SLURM_JOB_ID=${BASH_REMATCH[1]}"
}

@test "--gdb starts one test as ctest would, and gives it no result" {
    need gdb
    run -9 ck test second -- exit 9
    run -0 ck test first --gdb <<<run
    assert_contains COLOUR=green
    assert_contains 'prepared is here'
    assert_lacks 'PASSED  first'
    run -0 ck test second --gdb <<<run
    run -0 ck test --failed --list
    assert_contains second
    run -0 ck test wrapped --gdb </dev/null
    assert_contains "ck run --gdb '$PROJECT/build/out/shower'"
    run -0 ck run --gdb "$PROJECT/build/out/shower" c d <<<run
    assert_contains '[c] [d]'
    run -1 ck test first second --gdb
    assert_contains '--gdb takes one test, and 2 are selected'
}

@test "--gdb takes the debugger of the tree's GPUs" {
    new_project "$SCRATCH/hip" C <<<'add_executable(one one.c)
target_compile_options(one PRIVATE --offload-arch=gfx90a)'
    touch one.c
    ck configure --gpu gfx90a
    run -0 ck run --dry-run --gdb one
    assert_contains 'rocgdb is not installed'
    program "$CK_SYSROOT/bin/cuda-gdb" </dev/null
    program "$CK_SYSROOT/bin/rocgdb" </dev/null
    run -0 ck run --dry-run --gdb --launcher 'srun --pty' one 1
    assert_contains "srun --pty rocgdb --args $PWD/build/one 1"
}

screen_shows() {
    tmux -S "$SCRATCH/tmux" capture-pane -pJ -S - | grep -qE "$1"
}

press() {
    tmux -S "$SCRATCH/tmux" send-keys "$@"
}

# bats test_tags=once
@test "at a terminal, Ctrl-C belongs to the debugger and Ctrl-Z returns to the shell" {
    need gdb tmux
    ck build show
    for command in 'run --gdb show' 'test --gdb second --'; do
        tmux -S "$SCRATCH/tmux" new-session -d 'bash --norc'
        at_exit bash -c 'tmux -S "$0" kill-server 2>/dev/null || true' "$SCRATCH/tmux"
        press "ck $command a b await never" Enter
        wait_until screen_shows '^\(gdb\)'
        press C-c
        wait_until screen_shows 'Quit'
        press run Enter
        wait_until screen_shows '\[a\] \[b\]'
        press C-c
        wait_until screen_shows 'received signal SIGINT'
        press 'print 6 * 7' Enter
        wait_until screen_shows '= 42'
        press C-z
        wait_until screen_shows Stopped
        press 'fg; echo "ended with $?"' Enter
        press 'set confirm off' Enter 'quit 3' Enter
        wait_until screen_shows 'ended with 3'
        press exit Enter
        wait_until refute tmux -S "$SCRATCH/tmux" has-session 2>/dev/null
    done
}
