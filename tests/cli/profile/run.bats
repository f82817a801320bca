#!/usr/bin/env bats
# setup, run, list, status and clean, against stand-ins for the profilers, which need a GPU.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; quoted text is for other shells
load ../../support/common

setup() {
    need jq python3 git
    mkdir 'my project' no-gpus
    cd 'my project' || return
    touch .ck-project-root
    RUNS=$PWD/build/workloads
    export STAND_IN_COUNTERS=$FIXTURES/rocprof/wide CK_SYSROOT=$SCRATCH/no-gpus PIP_NO_INDEX=1 UV_OFFLINE=1
    export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_CONFIG_FILE=/dev/null
}

# make_profiler DIR VERSION: its program and definitions in DIR.
make_profiler() {
    mkdir -p "$1/rocprof_compute_soc"
    cp "$FIXTURES/rocprof/rocprof-compute" "$1"
    cp -r "$FIXTURES/rocprof/defs" "$1/rocprof_compute_soc/analysis_configs"
    echo "$2" >"$1/VERSION"
}

install_profiler() {
    PROFILER=$SCRATCH/rocm/libexec/rocprofiler-compute
    rm -rf "$SCRATCH/rocm"
    make_profiler "$PROFILER" "$1"
    mkdir "$SCRATCH/rocm/bin"
    ln -s "$PROFILER/rocprof-compute" "$SCRATCH/rocm/bin"
    PATH=$SCRATCH/rocm/bin:$PATH
}

# Prints the path of a wheel with the package that the stand-in imports.
make_wheel() {
    local dir=$SCRATCH/wheel info=stand_in_package-1.dist-info
    mkdir -p "$dir/$info"
    touch "$dir/stand_in_package.py" "$dir/$info/RECORD"
    printf '%s\n' 'Metadata-Version: 2.1' 'Name: stand_in_package' 'Version: 1' >"$dir/$info/METADATA"
    printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >"$dir/$info/WHEEL"
    (cd "$dir" && python3 -m zipfile -c ../stand_in_package-1-py3-none-any.whl ./*)
    echo "$SCRATCH/stand_in_package-1-py3-none-any.whl"
}

need_no_profiler() {
    [[ $(ck rocprof status --json | jq .path) == null ]] || skip 'a real profiler is installed'
}

@test "run speaks each version's arguments, and its folder can be analysed anywhere" {
    local version
    for version in 3.0.0 3.3.0 3.6.0 3.7.0 3.10.0; do
        install_profiler "$version"
        ck rocprof run base true
        assert_equal "$(jq -c '[.name, .no_roof, .block]' "$RUNS/base/log.txt")" '["base",true,null]'
        assert_equal "$(jq -r .profiler_version "$RUNS/base/ck-run.json")" "$version"
    done
    assert_equal "$(cd "$RUNS" && shopt -s dotglob && echo *)" 'base base.1 base.2 base.3 base.4'
    assert_equal "$(jq -r .profiler_version "$RUNS/base.2/ck-run.json")" 3.3.0
    mv "$RUNS/base" "$SCRATCH/elsewhere"
    rm -r "$SCRATCH/rocm"
    cd "$SCRATCH"
    run --separate-stderr ck-rocprof analyze elsewhere 17.1.0 --json
    assert_jq '.metrics[0].values.Value' 11
}

@test "--block and --roofline reach the profiler, where it knows them" {
    install_profiler 3.2.0
    ck profile run --block lds,17.1 base --roofline true
    assert_equal "$(jq -c '[.no_roof, .block]' "$RUNS/base/log.txt")" '[false,["12","17.1"]]'
    install_profiler 3.4.0
    ck profile run --block lds base --roofline true
    assert_equal "$(jq -c .block "$RUNS/base/log.txt")" '["12","4"]'
    install_profiler 3.1.0
    run ck rocprof run base -b lds true
    assert_success
    assert_contains 'collects everything'
}

@test "the program's arguments arrive intact" {
    install_profiler 3.3.0
    printf '#!/bin/sh\nprintf "[%%s]" "$@" >arguments\n' >'my program'
    chmod +x 'my program'
    export TMPDIR=$SCRATCH/tmp
    mkdir "$TMPDIR"
    ck rocprof run base 'my program' 'a b' '' "it's" '$HOME' '*' --json -- $'two\nlines'
    assert_equal "$(<arguments)" "[a b][][it's][\$HOME][*][--json][--][two"$'\n'"lines]"
    assert_equal "$(jq -r '.command[1]' "$RUNS/base/ck-run.json")" 'a b'
    assert_equal "$(ls -A "$TMPDIR")" ''
}

@test "a run records its commit, GPU and command, which list shows" {
    install_profiler 3.3.0
    git init -q . && git add . && git commit -qm first
    run --separate-stderr ck rocprof run --json base /bin/echo hello
    assert_jq .dispatches 3
    mkdir "$RUNS/aborted"
    run ck rocprof list --json
    assert_jq '.runs | map([.name, .has_data, .gpu, .commit, .command])' \
        "[[\"aborted\",false,null,null,null],[\"base\",true,\"Stand-in (gfx942)\",\"$(git rev-parse HEAD)\",\"/bin/echo hello\"]]"
    echo edited >.ck-project-root
    ck rocprof run base true
    run ck rocprof list
    assert_matches 'aborted +no data'
    assert_contains "$(git rev-parse --short=10 HEAD)+edits"
}

@test "an earlier run outlives a failed one, and one that leaves no counters" {
    install_profiler 3.3.0
    ck rocprof run base true
    cp -r "$RUNS/base" kept
    run ck rocprof run base sh -c 'exit 7'
    assert_status 7
    assert_contains "The earlier run 'base' is unchanged."
    STAND_IN_COUNTERS='' run ck rocprof run base true
    assert_status 1
    assert_contains 'no usable counters'
    diff -r kept "$RUNS/base"
    assert_equal "$(ls -A "$RUNS")" base
}

@test "an earlier run outlives an interrupted one, which holds the name meanwhile" {
    install_profiler 3.3.0
    ck rocprof run base true
    cp -r "$RUNS/base" kept
    ck rocprof run base sh -c 'echo $$ >pid; until [ -e finish ] || [ ! -e pid ]; do sleep 0.05; done' 3>&- &
    local recorder=$! result=0
    at_exit touch "$PWD/finish"
    wait_until test -s pid
    run ck rocprof run base true
    assert_status 1
    assert_contains 'another ck is recording'
    kill "$recorder"
    wait "$recorder" || result=$?
    touch finish
    wait_until process_gone "$(<pid)"
    assert_equal "$result" 143
    diff -r kept "$RUNS/base"
    assert_equal "$(ls -A "$RUNS")" base
}

@test "counters stay when the run cannot be finished" {
    install_profiler 3.3.0
    ck rocprof run base true
    cp -r "$RUNS/base" kept
    run ck rocprof run base sh -c 'touch "$0/.base.partial/base/definitions"' "$RUNS"
    assert_status 1
    assert_contains "kept in $RUNS/base.unfinished-1"
    diff -r kept "$RUNS/base"
    ck rocprof analyze base.unfinished-1
}

@test "counters stay when ck cannot read them, when a later step fails, and when ck is killed" {
    install_profiler 3.3.0
    mkdir -p databases/out
    echo counters >databases/out/pass_0.db
    STAND_IN_COUNTERS=$PWD/databases run -1 ck rocprof run base true
    cmp databases/out/pass_0.db "$RUNS/base.unfinished-1/out/pass_0.db"
    run -3 ck rocprof run base sh -c 'cp "$STAND_IN_COUNTERS"/* "$0"; echo no roofline; exit 3' "$RUNS/.base.partial/base"
    assert_contains 'no roofline'
    ck rocprof analyze base.unfinished-2
    mkdir "$RUNS/.base.partial"
    cp -r "$STAND_IN_COUNTERS" "$RUNS/.base.partial/base"
    ck rocprof run base true
    diff -r "$STAND_IN_COUNTERS" "$RUNS/base.unfinished-3"
    ck rocprof clean --all --force
    assert_equal "$(ls -A "$RUNS")" ''
}

@test "kernels and launches are picked in each version's words, under any name" {
    local case name=tile-64-with-a-name-of-more-than-35-letters
    for case in 3.2.0/0:5 3.5.0/1:5 3.10.0/1:5; do
        install_profiler "${case%/*}"
        ck rocprof run "$name" -k 'gemm<*(' -k copy --launches 5 true
        assert_equal "$(jq -r '.kernel[0], .range' "$RUNS/$name/log.txt")" 'gemm<.*\(|copy'$'\n'"${case#*/}"
    done
    install_profiler 3.0.0
    run -1 ck rocprof run base --launches 5 true
    assert_contains 'needs rocprof-compute 3.2'
}

@test "definitions are found in pip's layout, and for a family of GPUs" {
    local home=$SCRATCH/venv/lib/python3.12/site-packages/_rocm_profiler/libexec/rocprofiler-compute
    make_profiler "$home" 3.8.0
    mv "$home"/rocprof_compute_soc/analysis_configs/gfx{942,115x}
    mkdir "$SCRATCH/venv/bin"
    printf '#!/bin/sh\nexec "%s/rocprof-compute" "$@"\n' "$home" >"$SCRATCH/venv/bin/rocprof-compute"
    chmod +x "$SCRATCH/venv/bin/rocprof-compute"
    cp -r "$STAND_IN_COUNTERS" counters
    sed -i s/gfx942/gfx1151/ counters/sysinfo.csv
    STAND_IN_COUNTERS=$PWD/counters PATH=$SCRATCH/venv/bin:$PATH ck rocprof run base true
    run -0 --separate-stderr ck rocprof analyze base 17.1.0 --json
    assert_jq '.metrics[0].values.Value' 11
    run -1 ck rocprof analyze base l2
    assert_contains "'l2' would be other hardware"
}

@test "a program of the tree is built first, as a target, a path or a wrapper's argument" {
    need cmake ninja cc
    install_profiler 3.3.0
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(demo C)' 'add_executable(gemm gemm.c)' >CMakeLists.txt
    local command number=0
    for command in gemm build/gemm 'env build/gemm'; do
        printf '#include <stdio.h>\nint main(void) { puts("version %d"); }\n' $((++number)) >gemm.c
        # shellcheck disable=SC2086
        run -0 --separate-stderr ck rocprof run --native --json base $command
        assert_jq .name base
        assert_contains "version $number" "$(<"$RUNS/base/profiler.log")"
    done
    echo broken >gemm.c
    run -1 ck rocprof run after build/gemm
    run -1 ck rocprof run after gemn
    assert_contains "Did you mean 'gemm'"
    refute test -e "$RUNS/after"
}

@test "a program is built too in another tree, and behind PATH, a link or a script" {
    need cmake ninja make cc
    use_ncu
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(demo C)' 'add_executable(matmul gemm.c)' \
        'set_target_properties(matmul PROPERTIES OUTPUT_NAME gemm)' >CMakeLists.txt
    echo 'int main(void) { return 0; }' >gemm.c
    cmake -G Ninja -B debug -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER_WORKS=1 && cmake --build debug
    cmake -G 'Unix Makefiles' -B made -DCMAKE_C_COMPILER_WORKS=1 && cmake --build made
    mkdir scripts
    ln -s debug/gemm link
    printf '#!/bin/sh\nexec "$(dirname "$0")/../debug/gemm"\n' >scripts/start
    chmod +x scripts/start
    local command words number=0
    for command in debug/gemm ./link env:gemm 'sh:-c:true; debug/gemm' scripts/start made/gemm; do
        printf '#include <stdio.h>\nint main(void) { puts("version %d"); }\n' $((++number)) >gemm.c
        IFS=: read -ra words <<<"$command"
        CK_BUILD_TYPE=Release PATH=$PWD/debug:$PATH run -0 --separate-stderr ck rocprof run base "${words[@]}"
        assert_equal "$output" "version $number"
    done
    grep -q CMAKE_BUILD_TYPE:STRING=Debug debug/CMakeCache.txt
    refute test -e build/CMakeCache.txt
}

@test "a launcher starts the profiler, and can reach the command's script" {
    install_profiler 3.3.0
    ck rocprof run base --launcher 'env LAUNCHED=yes' true
    export CK_WORKLOAD_DIR=$SCRATCH/runs
    ck rocprof run base --launcher 'env LAUNCHED=yes' sh -c 'echo "$LAUNCHED" "$CK_WORKLOAD_DIR"/.base.partial/ck-command-*'
    assert_matches 'yes .*/ck-command-[^*]' "$(<"$CK_WORKLOAD_DIR/base/profiler.log")"
    assert_equal "$(ls -A "$CK_WORKLOAD_DIR")" base
}

@test "an environment and a run that the scripts left keep working" {
    local venv=$PWD/.ck-rocprof-venv old="$SCRATCH/old rocm"
    make_profiler "$old" 3.2.0
    touch "$old/requirements.txt"
    mkdir -p "$venv/bin" "$RUNS"
    touch "$venv/bin/stand_in_package.py"
    printf '#!/bin/sh\nPYTHONPATH="%s/bin" exec python3 "$@"\n' "$venv" >"$venv/bin/python"
    printf '#!/bin/bash\n# It'"'"'s a wrapper\nVENV_DIR="$(cd "$(dirname "$0")/.." && pwd)"\nexec "${VENV_DIR}/bin/python" "%s" "$@"\n' \
        "$old/rocprof-compute" >"$venv/bin/rocprof-compute"
    chmod +x "$venv"/bin/*
    cp -r "$STAND_IN_COUNTERS" "$RUNS/before"
    install_profiler 3.3.0
    ck rocprof run after true
    assert_equal "$(jq -r .profiler_version "$RUNS/after/ck-run.json")" 3.2.0
    run --separate-stderr ck rocprof compare before after l2 --json
    assert_jq '.metrics[0] | [.before.Value, .after.Value]' '[11,11]'
}

@test "a run that was moved aside when ck was killed comes back" {
    install_profiler 3.3.0
    mkdir -p "$RUNS/.base.partial"
    cp -r "$STAND_IN_COUNTERS" "$RUNS/.base.partial/.earlier"
    run ck rocprof run base false
    assert_status 1
    diff -r "$STAND_IN_COUNTERS" "$RUNS/base"
}

@test "names cannot leave the workload folder, and other folders are not replaced" {
    install_profiler 3.3.0
    local name
    mkdir -p "$RUNS/notes"
    touch "$RUNS/notes/mine"
    for name in .. ../x a/b . '' "$SCRATCH" 'a b' notes; do
        run ck rocprof run "$name" true
        assert_status 1
        run ck rocprof clean "$name"
        assert_status 1
    done
    assert_equal "$(cd build && find . -mindepth 2)" $'./workloads/notes\n./workloads/notes/mine'
    run ck rocprof run base ./missing
    assert_contains 'no program ./missing'
}

@test "--dry-run prints the commands and changes nothing" {
    install_profiler 3.7.0
    run ck rocprof run --dry-run base /bin/echo 'a b'
    assert_matches "profile --no-roof --output-directory '.*/base' --name base -- /bin/echo 'a b'"
    install_profiler 3.3.0
    echo pandas >"$PROFILER/requirements.txt"
    run ck rocprof setup --dry-run
    assert_success
    assert_matches "pip install .*-r $PROFILER/requirements.txt 'pandas<3.0'"
    run ck rocprof setup --dry-run --source "file://$SCRATCH/none" --ref v1
    assert_success
    assert_contains "fetch --depth=1 -- file://$SCRATCH/none v1"
    assert_equal "$(ls -A)" .ck-project-root
}

@test "clean removes runs and nothing else" {
    export CK_WORKLOAD_DIR=$SCRATCH/data
    mkdir -p "$CK_WORKLOAD_DIR"/{thesis,nested}
    touch "$CK_WORKLOAD_DIR"/{notes.txt,thesis/results_1.csv,thesis/log.txt}
    for name in one two nested/MI300X; do
        cp -r "$STAND_IN_COUNTERS" "$CK_WORKLOAD_DIR/$name"
    done
    run ck rocprof clean one onw
    assert_status 1
    run ck rocprof clean --all </dev/null
    assert_status 1
    ck rocprof clean --all <<<n
    ck rocprof clean --all --dry-run
    assert_equal "$(cd "$CK_WORKLOAD_DIR" && echo *)" 'nested notes.txt one thesis two'
    ck rocprof clean one
    assert_equal "$(cd "$CK_WORKLOAD_DIR" && echo *)" 'nested notes.txt thesis two'
    ck rocprof clean --all <<<y
    assert_equal "$(cd "$CK_WORKLOAD_DIR" && echo *)" 'notes.txt thesis'
}

@test "a collection of runs, a checkout or a build tree never passes for one run" {
    install_profiler 3.3.0
    CK_WORKLOAD_DIR=$RUNS/archive ck rocprof run march true
    CK_WORKLOAD_DIR=$RUNS/archive ck rocprof run april true
    local name
    for name in clone tree; do
        cp -r "$STAND_IN_COUNTERS" "$RUNS/$name"
    done
    git init -q "$RUNS/clone"
    touch "$RUNS/tree/CMakeCache.txt"
    cp -r "$RUNS" kept
    for name in archive clone tree; do
        run -1 ck rocprof run "$name" true
        assert_contains 'leaves it alone'
        run -1 ck rocprof clean "$name"
        assert_contains 'leaves it alone'
    done
    ck rocprof clean --all --force
    diff -r kept "$RUNS"
}

@test "a link in place of the hidden folder does not lead a recording's removals elsewhere" {
    install_profiler 3.3.0
    mkdir -p "$RUNS" "$SCRATCH/elsewhere/base"
    touch "$SCRATCH/elsewhere/base/mine"
    ln -s "$SCRATCH/elsewhere" "$RUNS/.base.partial"
    run -1 ck rocprof run base true
    assert_contains 'is a link'
    test -e "$SCRATCH/elsewhere/base/mine"
}

@test "setup does not write its launcher over a profiler that the environment has" {
    install_profiler 3.6.0
    make_profiler "$SCRATCH/other" 3.7.0
    mkdir -p .ck-rocprof-venv/bin
    touch .ck-rocprof-venv/pyvenv.cfg
    ln -s "$SCRATCH/other/rocprof-compute" .ck-rocprof-venv/bin
    run -1 ck rocprof setup
    assert_contains 'not a launcher that ck wrote'
    cmp "$SCRATCH/other/rocprof-compute" "$FIXTURES/rocprof/rocprof-compute"
}

@test "several setups at once leave one source, which works" {
    make_profiler upstream/src 3.6.0
    git init -q upstream && git -C upstream add . && git -C upstream commit -qm first
    ck rocprof setup --source "file://$PWD/upstream"
    seq 4 | xargs -P 4 -I {} ck rocprof setup --source "file://$PWD/upstream"
    assert_equal "$(find .ck-rocprof-venv -maxdepth 1 -name 'source-*' | wc -l)" 1
    ck rocprof run base true
}

@test "a run that the profiler named by itself is read and removed by that name" {
    mkdir -p "$RUNS"
    cp -r "$STAND_IN_COUNTERS" "$RUNS/gemm.v2"
    run -0 ck rocprof analyze gemm.v2 --json
    assert_contains "$RUNS/gemm.v2"
    run -1 ck rocprof analyze gemm.v3
    assert_contains "Did you mean 'gemm.v2'?"
    run -0 ck rocprof clean --all <<<n
    assert_contains 'Nothing was removed'
    run -0 ck rocprof clean gemm.v2 gemm.v2
    assert_contains 'Removed 1 run'
    [[ ! -e $RUNS/gemm.v2 ]]
}

# bats test_tags=slow
@test "setup makes the Python environment that an older profiler needs, checking each step" {
    python3 -c 'import ensurepip' || unavailable 'python3-venv is not installed'
    install_profiler 3.3.0
    echo no-such-package >"$PROFILER/requirements.txt"
    run ck rocprof run base true
    assert_failure
    assert_contains "run 'ck rocprof setup'"
    run ck rocprof setup
    assert_failure
    assert_contains "cannot install the profiler's Python packages"
    : >"$PROFILER/requirements.txt"
    run ck rocprof setup
    assert_failure
    assert_contains 'cannot start the profiler'
    run ck rocprof status --json
    assert_jq .ready false

    make_wheel >requirements
    CK_ROCM_REQUIREMENTS=requirements ck rocprof setup
    ck rocprof run base true
    run ck rocprof status --json
    assert_jq '[.ready, .version, .runs]' '[true,"3.3.0",1]'
    run .ck-rocprof-venv/bin/rocprof-compute --version
    assert_contains 3.3.0
}

@test "setup installs nothing for a profiler that needs nothing, and takes over no folder" {
    install_profiler 3.6.0
    echo no-such-package >"$PROFILER/requirements.txt"
    ck rocprof setup
    refute test -e .ck-rocprof-venv/pyvenv.cfg
    CK_PROFILE_VENV=$SCRATCH/rocm run ck rocprof setup
    assert_status 1
    assert_contains 'neither empty nor a Python environment'
}

@test "with no profiler, setup says where it looked" {
    need_no_profiler
    run ck rocprof setup
    assert_status 1
    assert_matches 'CK_ROCPROF_BIN.*PATH.*/opt/rocm/bin.*--source'
    assert_equal "$(ls -A)" .ck-project-root
    CK_ROCPROF_BIN=/no/such run ck rocprof setup
    assert_contains 'CK_ROCPROF_BIN names /no/such'
    make_profiler "$SCRATCH/hidden" 3.8.0
    CK_ROCPROF_BIN=$SCRATCH/hidden/rocprof-compute ck rocprof setup
    run ck rocprof status --json
    assert_jq .version 3.8.0
    make_profiler "$HOME/.local/rocprofiler-compute/3.9.0/bin" 3.9.0
    make_profiler "$HOME/.local/rocprofiler-compute/3.10.0/bin" 3.10.0
    run ck rocprof status --json
    assert_jq .version 3.8.0
    ck rocprof setup
    run ck rocprof status --json
    assert_jq .version 3.10.0
}

@test "setup --source takes a folder, or a ref of a repository" {
    local tree=$SCRATCH/source
    make_profiler "$tree/src" 3.6.0
    mv "$tree/src/VERSION" "$tree"
    git -C "$tree" init -q && git -C "$tree" add . && git -C "$tree" commit -qm first
    git -C "$tree" tag old
    echo 3.8.0 >"$tree/VERSION"
    ck rocprof setup --source "$tree"
    run ck rocprof status --json
    assert_jq '[.path, .version]' "[\"$tree/src/rocprof-compute\",\"3.8.0\"]"

    ck rocprof setup --source "file://$tree"
    ck rocprof setup --source "file://$tree" --ref old
    run ck rocprof setup --source "file://$tree" --ref missing
    assert_failure
    assert_contains "no branch, tag or commit 'missing'"
    run ck rocprof setup --source "$SCRATCH/no-gpus"
    assert_contains 'not the source of rocprof-compute'
    assert_equal "$(find .ck-rocprof-venv -maxdepth 1 -name 'source-*' | wc -l)" 1
    rm -rf "$tree"
    ck rocprof run base true
    assert_equal "$(jq -r .profiler_version "$RUNS/base/ck-run.json")" 3.6.0
    test -f "$RUNS/base/definitions/cache.yaml"
}

@test "setup --source takes a shortened id or a relative ref, and stores no password" {
    local tree=$SCRATCH/mono/profiler version first ref
    make_profiler "$tree/src" 3.6.0
    rm "$tree/src/VERSION"
    git init -q -b trunk "$SCRATCH/mono"
    for version in 3.6.0 3.7.0; do
        echo "$version" >"$tree/VERSION"
        git -C "$tree" add . && git -C "$tree" commit -qm "$version"
    done
    first=$(git -C "$tree" rev-parse HEAD~)
    for ref in "${first:0:8}" HEAD~; do
        ck rocprof setup --source "$tree" --ref "$ref"
        assert_equal "$(ck rocprof status --json | jq -r .version)" 3.6.0
        rm -r .ck-rocprof-venv
    done

    local url=https://me:secret@example.invalid/profiler.git
    git -C "$SCRATCH/mono" mv profiler/src profiler/VERSION .
    git -C "$SCRATCH/mono" commit -qm moved
    first=$(git -C "$SCRATCH/mono" rev-parse HEAD)
    echo 3.8.0 >"$SCRATCH/mono/VERSION"
    git -C "$SCRATCH/mono" commit -qam later
    git config --global "url.file://$SCRATCH/mono.insteadOf" "$url"
    for ref in "$first" "${first:0:8}" trunk~ HEAD^ @~; do
        ck rocprof setup --source "$url" --ref "$ref"
        assert_equal "$(ck rocprof status --json | jq -r .version)" 3.7.0
    done
    refute grep -r me:secret .ck-rocprof-venv
    run --separate-stderr ck rocprof setup --source "file://$SCRATCH/mono" --ref trunk --dry-run
    assert_success
    assert_contains "fetch --depth=1 -- file://$SCRATCH/mono trunk"
}

@test "setup --source leaves alone the repository that GIT_DIR names, as it does in a hook" {
    local tree=$SCRATCH/profiler first before
    make_profiler "$tree/src" 3.6.0
    git init -q "$tree" && git -C "$tree" add . && git -C "$tree" commit -qm first
    first=$(git -C "$tree" rev-parse --short HEAD)
    git init -q . && git add . && git commit -qm mine
    before=$(git rev-parse --symbolic-full-name HEAD && git show-ref && git ls-files)
    GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index run ck rocprof setup --source "file://$tree" --ref "$first"
    assert_equal "$(git rev-parse --symbolic-full-name HEAD && git show-ref && git ls-files)" "$before"
    assert_success
}

@test "--ref finds a branch that the folder has only from its origin, and prefers its own" {
    make_profiler upstream/src 3.6.0
    git init -q -b trunk upstream
    git -C upstream add . && git -C upstream commit -qm first
    git -C upstream checkout -qb feat
    echo 3.7.0 >upstream/src/VERSION
    git -C upstream commit -qam second
    git clone -q -b trunk upstream clone
    ck rocprof setup --source clone --ref feat
    assert_equal "$(ck rocprof status --json | jq -r .version)" 3.7.0
    git -C clone branch feat trunk
    ck rocprof setup --source clone --ref feat
    assert_equal "$(ck rocprof status --json | jq -r .version)" 3.6.0
    run -1 ck rocprof setup --source clone --ref feet
    assert_contains "has no branch, tag or commit 'feet'"
}

@test "analyze takes the installed profiler's definitions when the run has none" {
    install_profiler 3.3.0
    run --separate-stderr ck rocprof analyze "$STAND_IN_COUNTERS" 17.1.0 --json
    assert_jq '.metrics[0].values.Value' 11
}

@test "the profiling commands drive ncu, with the clocks left alone" {
    export CK_NCU_BIN=$FIXTURES/rocprof/ncu
    STAND_IN_CSV=$SOURCE_DIR/examples/recordings/unpadded/ncu.csv ck rocprof run before true
    STAND_IN_CSV=$SOURCE_DIR/examples/recordings/padded/ncu.csv ck rocprof run after true
    STAND_IN_CSV='' run ck rocprof run after true
    assert_contains 'profiled no kernel'
    run ck rocprof compare before after --json
    assert_jq '[.kernels[0].verdict, .after.target]' '["faster","sm_90"]'
    run ck rocprof run --dry-run -b l2 x true
    assert_contains '--clock-control none'
    assert_contains '--metrics gpu__time_duration.sum,lts__t_sector_hit_rate.pct '
}

use_ncu() {
    export CK_NCU_BIN=$FIXTURES/rocprof/ncu STAND_IN_CALLS=$PWD/calls
    export STAND_IN_CSV=$SOURCE_DIR/examples/recordings/unpadded/ncu.csv
}

@test "ncu's times come from a second run, which leaves the caches alone and gets the same input" {
    use_ncu
    sed -E 's/"[89][0-9],?([0-9]{3})"/"50\1"/' "$STAND_IN_CSV" >warm.csv
    echo hello >input
    STAND_IN_TIMES=warm.csv STAND_IN_ENDING=z run -0 --separate-stderr ck rocprof run base -k 'trans*' --launches 20 \
        --profiler-arg=--metrics=mine.sum --profiler-arg --set --profiler-arg full \
        --profiler-arg=--clock-control=base cat <input
    assert_equal "$output" hello
    assert_lacks '==PROF==' "$stderr"
    assert_contains '==PROF==' "$(<"$RUNS/base/profiler.log")"
    assert_contains hello "$(<"$RUNS/base/timing.log")"
    local filters='--kernel-name regex:trans\.\* --filter-mode per-launch-config --launch-count 20'
    assert_matches "$filters .*,mine.sum .*--set full --clock-control=base" "$(head -n 1 calls)"
    assert_matches "$filters --cache-control none --metrics gpu__time_duration.sum --clock-control=base /" "$(tail -n 1 calls)"
    assert_lacks '--clock-control none' "$(<calls)"
    run -0 --separate-stderr ck rocprof analyze base --json
    assert_jq '[.kernels[0].median_ns / 1000, .metrics[0].values.Avg] | map(floor)' '[50,50]'
    sed -i '$d' "$RUNS/base/ncu-times.csv"
    run -0 ck rocprof analyze base
    assert_contains 'has no time for 1 of 20 dispatches'
}

@test "a program that can run only once keeps its counters" {
    use_ncu
    run -0 ck rocprof run base mkdir once
    assert_contains "second run failed"
    run -0 --separate-stderr ck rocprof analyze base --json
    assert_jq '.kernels[0].median_ns / 1000 | round' 90
    run -2 ck rocprof compare base base --fail-over 5
    assert_contains 'No verdict: the first has only times with empty caches'
}

@test "ncu's report outlives a killed ck, and can be cleaned away" {
    use_ncu
    mkdir -p "$RUNS/.base.partial/base"
    touch "$RUNS/.base.partial/base/"{profiler.log,report.ncu-rep}
    ck rocprof run base true
    test -e "$RUNS/base.unfinished-1/report.ncu-rep"
    ck rocprof clean base.unfinished-1
    assert_equal "$(ls "$RUNS")" base
}

@test "ncu's second run gets piped input too, and a program that reads none takes none" {
    use_ncu
    exec 7< <(echo hello)
    wait $!
    ck rocprof run base true <&7
    run -0 --separate-stderr ck rocprof run base cat <&7
    assert_equal "$output" hello
    assert_contains hello "$(<"$RUNS/base/timing.log")"
}

@test "on a terminal, the program's output and the progress both show" {
    need script
    use_ncu
    printf '#!/bin/sh\necho result\nuntil grep -q "counters: launch 1" screen; do sleep 0.05; done\n' >program
    chmod +x program
    TERM=xterm timeout 60 script -qefc 'ck rocprof run base ./program' screen </dev/null
    assert_equal "$(grep -c result screen)" 1
}
