#!/usr/bin/env bats
# The manual tells the truth: its examples run, its links lead somewhere, and it names every setting.
load ../../support/common
load ../../support/docker
load ../../support/slurm
load ../../support/tune

setup_file() {
    need hipcc git
    copy_example example
    cp -R "$SOURCE_DIR/examples/recordings" .
    cd example || return
    mkdir -p script/tools && touch script/tools/ck-{build,docker}
    printf '%s\n' '/build*' '/*.json' '/*.html' >.gitignore
    git init -q && git add -A && git commit -qm 'The example'
    export EXAMPLE=$PWD CK_GPU_TARGET=gfx90a
    share_home
}

# run_examples PAGE: each line of its `sh` blocks, and each `$` line of its `console` blocks.
run_examples() {
    local line lines
    # shellcheck disable=SC2016 # Markdown
    mapfile -t lines < <(sed -n -e '/^```sh$/,/^```$/{/^```/!p}' -e '/^```console$/,/^```$/s/^\$ //p' "$SOURCE_DIR/$1")
    ((${#lines[@]} > 0))
    for line in "${lines[@]}"; do
        run bash -c "$line" </dev/null
        ((status == 0)) || fail_showing_output "$1: $line" || return
    done
}

# bats test_tags=slow
@test "the README's examples run, and the links in script/tools work from anywhere" {
    cd "$EXAMPLE"
    run_examples README.md
    assert_contains transpose_bench "$(cd / && "$EXAMPLE/script/tools/ck-build" --list)"
    assert_equal "$(git status --short script)" ''
}

# bats test_tags=slow
@test "the examples of building, testing and looking into a build run" {
    cd "$EXAMPLE"
    run_examples examples/transpose/README.md
    local page
    for page in guides/{building,machine-code,memory,faster-builds,testing,changed,running,compile-time} reference/{build,test,run,kernels}; do
        run_examples "docs/$page.md"
    done
}

# bats test_tags=slow
@test "the examples of profiling run, with a stand-in profiler" {
    cd "$EXAMPLE"
    ck build transpose_bench
    mkdir -p "$SCRATCH/profiler/rocprof_compute_soc"
    cp "$FIXTURES/rocprof/rocprof-compute" "$SCRATCH/profiler"
    cp -r "$FIXTURES/rocprof/defs" "$SCRATCH/profiler/rocprof_compute_soc/analysis_configs"
    echo 3.7.0 >"$SCRATCH/profiler/VERSION"
    # The real program would stop at once, for want of a GPU.
    cp --remove-destination /bin/true build/bin/transpose_bench
    export CK_ROCPROF_BIN=$SCRATCH/profiler/rocprof-compute STAND_IN_COUNTERS=$FIXTURES/rocprof/wide
    run_examples docs/reference/profiling.md
    run_examples docs/guides/profiling.md
    run_examples docs/guides/sharing-gpus.md
    rm build/bin/transpose_bench
}

# bats test_tags=engine,slow
@test "the examples of containers and tuning run, with stand-ins for ROCm's image and Tensile" {
    docker_start busybox toolchain
    git clone -q "$EXAMPLE" . && docker tag localhost/toolchain:test rocm/dev-ubuntu-24.04
    run_examples docs/guides/containers.md

    slurm_start
    docker tag localhost/busybox:test rocm/dev-ubuntu-24.04
    tune_config 4 >sgemm.yaml
    cp -r "$TUNER_SOURCE" ~/Tensile && cp ~/Tensile/Tensile/bin/Tensile tensile_client
    run_examples docs/reference/tuning.md
    cp -r runs/sgemm/Results/Final shipped
    run_examples docs/reference/tuning-files.md
    run_examples docs/guides/tuning.md

    cp -r "$SOURCE_DIR"/examples/tuning/* .
    run_examples docs/guides/tuning-a-workload.md
    assert_equal "$(grep -ohE '\[[0-9]+, [0-9]+, 1, [0-9]+\]' library/* | xargs)" \
        '[1024, 1024, 1, 1024] [4096, 2048, 1, 1024] [1000, 2048, 1, 4096]'
}

@test "the examples of benchmarking run, with a stand-in for the example's kernels" {
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(transpose C)
enable_testing()
add_executable(transpose_bench bench.c)
add_test(NAME test_transpose_gpu COMMAND transpose_bench)
END
    echo 'int puts(const char *); int main(void) { puts("Perf: 1 ms"); }' >bench.c
    git init -q && git add -A && git commit -qm 'A stand-in'
    run_examples docs/guides/benchmarking.md
    run_examples docs/reference/bench.md
}

@test "the example of making a config runs" {
    cp -r "$SOURCE_DIR"/examples/tuning/* .
    run_examples docs/reference/tuning-config.md
}

@test "the examples of traces run, with a stand-in for rocprofv3" {
    cp "$SOURCE_DIR"/examples/traces/* .
    ln -s /bin/true attention
    CK_WORKLOAD_DIR=$PWD/runs PATH=$FIXTURES/traces:$PATH run_examples docs/guides/traces.md
}

@test "the examples of merging run" {
    cp -r "$SOURCE_DIR"/examples/logic/* .
    run_examples docs/guides/merging.md
}

# Prints the help of a command and of those below it.
all_help() {
    local command
    ck "$@" --help
    [[ ${1:-} != docker && $(ck "$@" --help) == *' COMMAND --help'* ]] || return 0
    for command in $(ck complete -- "$@" '' | tail -n +2 | cut -f 1); do
        all_help "$@" "$command"
    done
}

@test "every option that the help and the assistant's guide show exists" {
    local line words count
    {
        all_help | sed -n 's/^  \(ck [^>#]*\).*/\1/p'
        # shellcheck disable=SC2016 # Markdown
        grep -o '`ck [a-z][^`]*`' "$SOURCE_DIR/skills/ck/SKILL.md" | tr -d '`'
    } >lines
    (($(wc -l <lines) > 40))
    while read -r line; do
        mapfile -t words < <(xargs -n 1 printf '%s\n' <<<"${line%\\}")
        count=2
        [[ ${words[1]} != @(docker|rocprof|tune) ]] || count=3
        run "${words[@]:0:count}" --help "${words[@]:count}"
        ((status == 0)) || fail_showing_output "$line"
    done <lines
}

@test "the reference names every setting" {
    local name names
    mapfile -t names < <(sed -n '/^static const Definition definitions/,/^};/p' "$SOURCE_DIR/src/project/settings.c" |
        grep -o '"[^"]*"' | tr -d '"')
    ((${#names[@]} > 40))
    for name in "${names[@]}"; do
        assert_contains "\`$name\`" "$(<"$SOURCE_DIR/docs/reference/settings.md")"
    done
}

@test "every link leads to a file and a heading" {
    local page link target
    for page in "$SOURCE_DIR"/{*.md,docs/*.md,docs/*/*.md,examples/*/README.md}; do
        while read -r link; do
            target=${page%/*}/${link%%#*}
            [[ $link != \#* ]] || target=$page
            [[ -e $target ]] || fail "$page: $link"
            [[ $link != *\#* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-' |
                grep -x -- "${link#*#}" >/dev/null || fail "$page: $link"
        done < <(grep -oE '\]\([^):]+\)' "$page" | sed 's/^](//; s/)$//')
    done
}

@test "every source file and folder that the architecture page names exists, and it names every folder" {
    local page=$SOURCE_DIR/docs/architecture.md path paths
    # shellcheck disable=SC2016 # Markdown
    mapfile -t paths < <(grep -oE '`[a-z_/]+/[a-z_]+[.][ch]`' "$page" | tr -d '`')
    ((${#paths[@]} > 30))
    for path in "${paths[@]}"; do
        [[ -e $SOURCE_DIR/src/$path ]] || fail "there is no src/$path"
    done
    for path in "$SOURCE_DIR"/src/*/; do
        assert_contains "\`${path#"$SOURCE_DIR"/src/}\`" "$(<"$page")"
    done
}
