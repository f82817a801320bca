#!/usr/bin/env bats
# What the real ck 0.1.0 stored opens whole.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; quoted text is for other shells
# bats file_tags=once,slow
load ../../support/common
load ../../support/clock
load ../../support/containers
load ../../support/hip
load ../../support/machine
load ../../support/release
load ../../support/tune

setup_file() {
    need jq g++
    need_release
}

setup() {
    use_empty_machine
    touch .ck-project-root
}

# assert_keeps OLD_JSON NEW_JSON: every value of the first is in the second, at the same place.
assert_keeps() {
    assert_equal "$(jq -nc --argjson old "$1" --argjson new "$2" '
        [$old | paths(type | IN("object", "array") | not) as $path | getpath($path) as $value
         | ($new | getpath($path)) as $now | select($now != $value) | [$path, $value, $now]]')" '[]'
}

# assert_same_answer ARG...: the two versions agree on all that the old one says.
assert_same_answer() {
    local old new
    old=$(old_ck "$@" --json) && new=$(ck "$@" --json) && assert_keeps "$old" "$new"
}

# small_project [CMAKE_LINE]: two programs and two tests. `bad` fails until the file `mended` exists.
small_project() {
    export CXX=g++
    echo 'int main() {}' | tee main.cpp >other.cpp
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(old CXX)' "${1-}" 'enable_testing()' \
        'add_executable(main main.cpp)' 'add_executable(other other.cpp)' 'add_test(NAME good COMMAND main)' \
        'add_test(NAME bad COMMAND test -e ${CMAKE_SOURCE_DIR}/mended)' >CMakeLists.txt
}

assert_compiles_are_scheduled() {
    next_tick
    touch main.cpp
    run -0 --separate-stderr ck build --json
    assert_jq '[.scheduled, (.slowest | any(.name == "main.cpp"))]' '[true,true]'
}

@test "a tree builds as it is, and configuring gives it the new launcher without a compile" {
    small_project
    export CK_BUILD_DIR="$PWD/it's \$old"
    old_ck configure --gpu gfx90a -DCMAKE_CXX_COMPILER_LAUNCHER=env
    old_ck build
    run -0 ck build
    assert_contains 'no work to do'
    assert_compiles_are_scheduled

    ck configure
    assert_equal "$(grep _COMPILER_LAUNCHER: "$CK_BUILD_DIR/CMakeCache.txt")" \
        CMAKE_CXX_COMPILER_LAUNCHER:STRING=env
    run -0 --separate-stderr ck build --json
    assert_jq '[.jobs_done, ([.slowest[].name] | sort)]' '[2,["main","other"]]'
    assert_compiles_are_scheduled
}

@test "a tree keeps the old launcher where the new one would compile again" {
    small_project 'set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE nice)'
    old_ck configure --gpu gfx90a -DCMAKE_CXX_COMPILER_LAUNCHER=env
    old_ck build main
    ck configure
    run -0 ck build main
    assert_contains 'no work to do'
    assert_compiles_are_scheduled

    ck configure --reconfigure
    assert_matches '^[^ ]*/\.ck/launch nice env [^ ]*g\+\+ ' "$(ninja -C build -t commands main)"
}

@test "a tree keeps its preset, options, history, log, failed tests and the user's files" {
    small_project
    echo '{"version": 3, "configurePresets": [{"name": "dev", "binaryDir": "out/dev",
        "cacheVariables": {"FROM_PRESET": "1", "GPU_TARGETS": "gfx908;gfx90a"}}]}' >CMakePresets.json
    mkdir -p out/dev && echo mine >out/dev/notes
    local configured history
    configured=$(old_ck configure --preset dev --dtypes fp16 --build-type Debug -DFAST=ON --json)
    old_ck build
    run -8 old_ck test --all
    assert_same_answer logs
    assert_same_answer test --failed --list
    run -0 ck build
    assert_lacks 'cmake -S'
    touch mended
    run -0 --separate-stderr ck test --failed --json
    assert_jq '[.tests[] | [.name, .status]]' '[["bad","passed"]]'

    history=$(grep 'other\.cpp' out/dev/.ck/history)
    assert_compiles_are_scheduled
    run -0 --separate-stderr ck configure --preset dev --reconfigure --json
    assert_keeps "$configured" "$output"
    assert_equal "$(grep -cE '^(FAST:.*=ON|FROM_PRESET:.*=1)$' out/dev/CMakeCache.txt)" 2
    ck build main
    assert_equal "$(grep 'other\.cpp' out/dev/.ck/history)" "$history"
    ck clean --all --force
    assert_equal "$(<out/dev/notes)" mine
}

@test "settings files give the same tree, and no key is unknown" {
    small_project
    mkdir -p "$XDG_CONFIG_HOME/ck"
    printf '%s\n' '[ck]' 'format = 1' '[build]' 'dir = my tree' 'gpu = gfx90a,gfx942' 'jobs = 3  # of 8' \
        '[rocprof]' 'workload_dir = runs' 'venv = ~/venv' >.ck.ini
    printf '%s\n' '[build]' 'gpu = gfx908' 'type = Debug' 'dtypes = fp16,fp32' 'memory = 3G' \
        '[container]' 'name = box' 'image = localhost/none' 'gpus = none' 'engine = docker' 'network = none' \
        'mounts = /usr/share:ro "/tmp:/my tmp"' 'env = A=1' 'engine_args = --ipc=host' "binary = $CK_STATIC" \
        '[test]' 'timeout = 2m' '[analysis]' 'granularity = 50' '[slurm]' 'partition = gpu' 'account = me' \
        'time = 10' '[rocprof]' "ncu = $FIXTURES/rocprof/ncu" >"$XDG_CONFIG_HOME/ck/config.ini"
    local configured
    configured=$(old_ck configure --json)
    rm -r 'my tree'
    run -0 --separate-stderr ck configure --json
    assert_keeps "$configured" "$output"
    assert_lacks .ini "$stderr"
    run -0 --separate-stderr ck build main --json
    assert_jq '[.max_jobs, .memory_budget_bytes]' '[3,3221225472]'
    assert_same_answer rocprof status
}

@test "a tracing tree is used without a compile, and its saved result is a baseline" {
    need clang++-19
    cp -r "$RELEASE_SOURCE/tests/fixtures/trace/project/." .
    old_ck configure --gpu gfx90a -DCMAKE_CXX_COMPILER=clang++-19
    old_ck build-analysis app --granularity 0 --json --html times.html >before.json
    local traces
    traces=$(find build-trace -path '*.traces/*' -printf '%p %T@\n')
    [ -n "$traces" ]
    run -0 --separate-stderr ck build-analysis app --granularity 0 --json --html times.html
    assert_keeps "$(jq 'del(.build_seconds)' before.json)" "$output"
    assert_equal "$(find build-trace -path '*.traces/*' -printf '%p %T@\n')" "$traces"

    ck configure -DDEPTH=7
    run -0 --separate-stderr ck build-analysis app --granularity 0 --json --baseline before.json
    assert_jq '.families[] | select(.name == "Count").count' 11
    assert_jq .baseline.compile_us "$(jq .compile_us before.json)"
    run -0 jq --slurpfile old before.json '($old[0].phases | INDEX(.name)) as $saved
        | [.changes.phases[] | select($saved[.name]) | .before.self_us == $saved[.name].self_us] | unique' <<<"$output"
    assert_jq . '[true]'
}

@test "a kernels baseline shows every figure that changed, and calls nothing unchanged" {
    need_hip_clang
    local padding
    for padding in 0 1; do
        "$HIP_CLANG" -x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx90a -DPADDING=$padding \
            -c "$FIXTURES/kernels/tiles.hip" -o $padding.o
    done
    old_ck kernels 0.o --json --html kernels.html >before.json
    assert_same_answer kernels 0.o
    run -0 --separate-stderr ck kernels 1.o --baseline before.json --json --html kernels.html
    assert_keeps "$(old_ck kernels 1.o --baseline before.json --json |
        jq '(.kernels[].change | select(. == "same")) = "unknown"')" "$output"
    assert_jq '[([.kernels[].change] | unique), .removed[].name]' '[["added","changed","unknown"],"stale"]'
}

@test "profile runs of both vendors are listed, analysed, compared and kept" {
    local stand_ins=$RELEASE_SOURCE/tests/fixtures/rocprof recordings=$RELEASE_SOURCE/examples/recordings name
    mkdir -p profiler/rocprof_compute_soc
    cp "$stand_ins/rocprof-compute" profiler
    cp -r "$stand_ins/defs" profiler/rocprof_compute_soc/analysis_configs
    echo 3.7.0 >profiler/VERSION
    CK_ROCPROF_BIN=profiler/rocprof-compute STAND_IN_COUNTERS=$stand_ins/wide old_ck rocprof run amd true
    rm -r profiler
    for name in unpadded padded; do
        CK_NCU_BIN=$stand_ins/ncu STAND_IN_CSV=$recordings/$name/ncu.csv old_ck rocprof run $name true
    done
    cp -r build/workloads kept

    assert_same_answer rocprof list
    assert_same_answer rocprof analyze amd all
    # There are more metrics now, and scripts were told to go by their names.
    assert_keeps "$(old_ck rocprof analyze padded --json | jq '.metrics |= INDEX(.name)')" \
        "$(ck rocprof analyze padded --json | jq '.metrics |= INDEX(.name)')"
    run -0 --separate-stderr ck rocprof compare unpadded padded --fail-over 5 --json
    assert_jq '.kernels[] | [.verdict, (.change_percent | round)]' '["faster",-50]'
    diff -r kept build/workloads
    ck rocprof clean --all --force
    assert_equal "$(ls build/workloads)" ''
}

@test "a tuning that was killed half way resumes, and no finished task runs again" {
    tune_setup 4
    add_amd_gpus 1
    task_does 0001 fail
    task_does 0002 wait
    in_background "$RELEASE_CK" tune run gemm.yaml out --task-size 1 --retries 0 --tensile "$TUNER_SOURCE"
    wait_until has_started 0002
    kill -KILL "$PID"
    await_background
    wait_until run_is out stopped
    assert_same_answer tune status out
    ck tune merge -o so-far out --partial

    ck tune run gemm.yaml out
    assert_equal "$(cut -d' ' -f1 "$CONTROL/started" | sort | xargs)" '0000 0001 0001 0002 0002 0003'
    assert_same_as_undisturbed out
    ck tune merge -o merged out
    diff -r merged out/Results/Final
    assert_equal "$(jq .format out/.ck/run.json)" 1
}

@test "a tuning that the old ck still runs is seen, not run twice, and cancelled" {
    tune_setup 2
    add_amd_gpus 1
    task_does 0001 hang
    in_background "$RELEASE_CK" tune run gemm.yaml out --task-size 1 --tensile "$TUNER_SOURCE"
    wait_until is_hanging 0001
    run -0 ck tune status out --json
    assert_jq '[.state, .done, .running]' '["running",1,1]'
    run -1 ck tune run gemm.yaml out
    ck tune cancel out
    await_background
    wait_until process_gone "$(<"$CONTROL/0001.pid")"
    run_is out cancelled
    ck tune run gemm.yaml out
    assert_equal "$(cut -d' ' -f1 "$CONTROL/started" | xargs)" '0000 0001 0001'
}

@test "each version resumes a tuning that the other saved, and takes a move for a move" {
    tune_setup 2
    add_amd_gpus 1
    old_ck tune run gemm.yaml first --task-size 1 --tensile "$TUNER_SOURCE"
    mv first second
    ck tune run gemm.yaml second
    mv second third
    old_ck tune run gemm.yaml third
    mv third fourth
    ck tune run gemm.yaml fourth
    assert_equal "$(jq -c '[.format, (.ids | length)]' fourth/.ck/run.json)" '[1,4]'
    assert_each_finished_once 2
}

@test "a finished tuning stays done, and a split is no obstacle to the same split" {
    tune_setup 2
    add_amd_gpus 1
    old_ck tune run gemm.yaml out --task-size 1 --tensile "$TUNER_SOURCE"
    cp -r out/Results/Final kept
    assert_same_answer tune status out
    ck tune run gemm.yaml out
    assert_equal "$(wc -l <"$CONTROL/started")" 2
    diff -r kept out/Results/Final
    assert_same_answer tune split gemm.yaml tasks --task-size 1
}

# bats test_tags=engine
@test "a running container serves the new ck, and its options, home and tree survive --recreate" {
    rm .ck-project-root
    unset CK_SYSROOT
    CK_TEST_ENGINE=docker start_engine toolchain
    mkdir data && echo sample >data/file
    new_checkout "$SCRATCH/project"
    TOKEN=hush old_ck start --env TOKEN --env COLOUR=blue --mount "$SCRATCH/data:/data:ro"
    old_ck docker build hello
    old_ck exec sh -c 'echo kept >"$HOME/notes"'
    local id look='echo "$COLOUR" $(cat /data/file "$HOME/notes")'
    id=$(engine ps -q)

    assert_same_answer status
    assert_equal "$(ck exec sh -c "$look")" 'blue sample kept'
    assert_equal "$(ck exec ck --help)" "$(ck --help)"
    run -0 ck run hello
    assert_lacks 'Building CXX'
    assert_equal "$(engine ps -q)" "$id"

    ck start --recreate
    [[ $(engine ps -aq) != *"$id"* ]]
    assert_equal "$(ck exec sh -c "$look")" 'blue sample kept'
    assert_equal "$(ck exec printenv TOKEN)" hush
    assert_lacks hush "$(engine inspect "$(engine ps -q)")"
    run -0 ck build hello
    assert_contains 'no work to do'
    ck stop --force
    assert_equal "$(container_names)" ''
}
