#!/usr/bin/env bats
# The manual tells the truth: its examples run, its links lead somewhere, and it names every setting.
load ../../support/common
load ../../support/docker
load ../../support/machine
load ../../support/manual
load ../../support/slurm
load ../../support/tune

setup_file() {
    need hipcc git
    copy_example example
    cp -R "$SOURCE_DIR/examples/recordings" .
    cd example || return
    printf '%s\n' '/build*' '/*.json' '/*.html' >.gitignore
    git init -q && git add -A && git commit -qm 'The example'
    export EXAMPLE=$PWD CK_GPU_TARGET=gfx90a
    share_home
}

all_pages() {
    (cd "$SOURCE_DIR" && printf '%s\n' README.md docs/*.md docs/*/*.md examples/*/README.md)
}

# setting_of PAGE: which test runs its examples. Unless it is named here, that of examples/transpose.
setting_of() {
    case $1 in
    */composable-kernel.md) echo composable_kernel ;;
    */benchmarking.md | */bench.md) echo bench ;;
    */profiling.md | */sharing-gpus.md) echo profiling ;;
    */traces.md) echo traces ;;
    */containers.md) echo containers ;;
    */merging.md) echo merging ;;
    */tuning*.md) echo tuning ;;
    *) echo example ;;
    esac
}

pages_in() {
    local page
    for page in $(all_pages); do
        [[ $(setting_of "$page") != "$1" ]] || echo "$page"
    done
}

# run_pages SETTING [COMMAND...]: the examples of its pages, with the command after each page.
run_pages() {
    local page pages
    mapfile -t pages < <(pages_in "$1")
    ((${#pages[@]} > 0))
    for page in "${pages[@]}"; do
        [[ -n $(examples_of "$page") ]] || continue
        run_examples "$page" && "${@:2}" || return
    done
}

restore_example() {
    git checkout -q . && git clean -qf && git update-ref -d refs/remotes/origin/main
}

# bats test_tags=slow
@test "the examples in examples/transpose run, and print what the manual shows" {
    need gdb
    cd "$EXAMPLE"
    run_pages example restore_example
    run -0 ck build-analysis --traces build-trace --top 50
    ! is_like_the_manuals_machine || assert_shows_block docs/guides/compile-time.md families
}

# host_project TARGET...: a project in git whose targets are tests that print a time.
host_project() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(stand_in C)
enable_testing()
foreach(name $*)
  add_executable(\${name} main.c)
  add_test(NAME \${name} COMMAND \${name})
endforeach()
END
    echo 'int puts(const char *); int main(void) { puts("Perf: 1 ms"); }' >main.c
    echo '/build*' >.gitignore
    git init -q && git add -A && git commit -qm 'A stand-in'
}

# What the guide shows of Composable Kernel, at the same paths and lines.
composable_kernel_stand_in() {
    local header=include/ck/tensor_operation/gpu/device/impl/device_softmax_impl.hpp
    mkdir -p script/tools example/01_gemm "${header%/*}"
    touch .ck-project-root script/tools/ck-{build,docker} "$header"
    printf '#include "%s"\n#include "main.c"\n' "$header" >softmax.c
    {
        printf '\n%.0s' {1..41}
        echo 'add_example_executable(example_gemm_xdl_bf16 gemm_xdl_bf16.cpp)'
    } >example/01_gemm/CMakeLists.txt
    host_project example_gemm_xdl_fp16{,_streamk_v3,_v2,_v3}
    cat >>CMakeLists.txt <<'END'
foreach(name example_softmax_blockwise test_softmax_rank3 test_softmax_rank4 test_softmax_interface)
  add_executable(${name} softmax.c)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
function(add_example_executable name source)
  if("bf16" IN_LIST DTYPES)
    add_executable(${name} ${PROJECT_SOURCE_DIR}/main.c)
  else()
    message("removing example source file ${source}")
  endif()
endfunction()
add_subdirectory(example/01_gemm)
add_library(never_compiled OBJECT EXCLUDE_FROM_ALL main.c)
target_compile_options(never_compiled PRIVATE --offload-arch=${GPU_TARGETS})
END
    git commit -qam 'More of it'
}

# bats test_tags=once
@test "the examples in Composable Kernel run in a stand-in, and the links in script/tools work from anywhere" {
    composable_kernel_stand_in
    HAS_STAND_IN=1 run_pages composable_kernel
    ck build example_gemm_xdl_bf16
    assert_contains test_softmax_rank3 "$(cd / && "$SCRATCH/script/tools/ck-build" --list)"
    assert_equal "$(git status --short script)" ''
    run_examples docs/guides/composable-kernel.md restore
    assert_equal "$(find script -type l)" ''
}

@test "the cure for a project that ignores --gpu works, in a stand-in for CUTLASS" {
    host_project kernel
    cat >>CMakeLists.txt <<'END'
set(CUTLASS_NVCC_ARCHS "75;80;86;87;89;90" CACHE STRING "")
set(CUTLASS_NVCC_ARCHS_ENABLED ${CUTLASS_NVCC_ARCHS} CACHE STRING "")
list(TRANSFORM CUTLASS_NVCC_ARCHS_ENABLED PREPEND --generate-code=arch=compute_75,code=sm_ OUTPUT_VARIABLE flags)
target_compile_options(kernel PRIVATE ${flags})
END
    unset CK_GPU_TARGET
    run_examples docs/guides/your-project.md cutlass
}

@test "the examples of benchmarking run, with a stand-in for the example's kernels" {
    host_project transpose_bench test_transpose_gpu
    HAS_STAND_IN=1 run_pages bench
    local page line lines
    mapfile -t lines < <(for page in $(pages_in example); do examples_of "$page"; done |
        grep -oP '^elsewhere \$ \Kck bench .*')
    ((${#lines[@]} > 1))
    for line in "${lines[@]}"; do
        check_example exact "$line"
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
    ln -s /bin/true "$SCRATCH/limits"
    HAS_STAND_IN=1 PATH=$PATH:$SCRATCH run_pages profiling
    rm build/bin/transpose_bench
}

@test "the examples of traces run, with a stand-in for rocprofv3" {
    cp "$SOURCE_DIR"/examples/traces/* .
    ln -s /bin/true attention
    HAS_STAND_IN=1 CK_WORKLOAD_DIR=$PWD/runs PATH=$FIXTURES/traces:$PATH run_pages traces
}

# bats test_tags=engine,slow
@test "the examples of containers, Slurm and tuning run, with stand-ins for ROCm's image and Tensile" {
    docker_start busybox toolchain
    git clone -q "$EXAMPLE" . && docker tag localhost/toolchain:test rocm/dev-ubuntu-24.04
    run_pages containers

    slurm_start
    (cd "$EXAMPLE" && run_examples docs/guides/running.md slurm)
    docker tag localhost/busybox:test rocm/dev-ubuntu-24.04
    tune_config 4 >sgemm.yaml
    cp -r "$TUNER_SOURCE" ~/Tensile && cp ~/Tensile/Tensile/bin/Tensile tensile_client
    cp -r "$SOURCE_DIR"/examples/tuning/* .
    run_pages tuning
    (add_amd_gpus 2 && run_examples docs/guides/tuning.md two-gpus)
    assert_equal "$(grep -ohE '\[[0-9]+, [0-9]+, 1, [0-9]+\]' library/* | xargs)" \
        '[1024, 1024, 1, 1024] [4096, 2048, 1, 1024] [1000, 2048, 1, 4096]'

    scontrol update PartitionName=gpu MaxTime=10
    run -1 ck tune run sgemm.yaml runs/long --tensile ~/Tensile --slurm --time 60 --poll 1
    assert_shows_block docs/guides/tuning.md never-starts
}

@test "a tuning fails as the guide shows" {
    tune_setup 4 && mv gemm.yaml sgemm.yaml
    printf '%s\n' {8,16}' '{64,128} >"$CONTROL/unfit"
    run -1 ck tune run sgemm.yaml unfit --task-size 1 --tensile "$TUNER_SOURCE"
    assert_shows_block docs/guides/tuning.md no-result
    : >"$CONTROL/started"
    task_dies 0000 'Invalid parameter name: DepthV'
    run -1 ck tune run sgemm.yaml rejected --task-size 1 --tensile "$TUNER_SOURCE"
    assert_shows_block docs/guides/tuning.md rejected
}

@test "the examples of merging run" {
    cp -r "$SOURCE_DIR"/examples/logic/* .
    run_pages merging
}

@test "the README lists every page, and a test looks at every block that needs no GPU" {
    local page language name
    for page in $(all_pages); do
        [[ $page != docs/* ]] || assert_contains "($page)" "$(<"$SOURCE_DIR/README.md")"
        while read -r language name; do
            case $language/$name in
            sh/ | console/ | console/timed | */elsewhere | cpp/ | ini/ | yaml/) ;;
            sh/checks) assert_contains "$(examples_of "$page" | sed -n 's/^checks \$ //p')" "$(<"$SOURCE_DIR/.ci/run")" ;;
            */) [[ $page != @(README.md|docs/guides/*) ]] || fail "$page: a $language block has no name" ;;
            *) grep -rqE "(run_examples|assert_shows_block) $page $name\b" "$SOURCE_DIR/tests" ||
                fail "$page: no test looks at the block $name" ;;
            esac
        done < <(awk '/^```/ && (open = !open) { print NF && $1 != "```" ? substr($0, 4) : "plain" }' "$SOURCE_DIR/$page")
    done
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

@test "every option that the help, the assistant's guide and the examples from elsewhere show exists" {
    local line page words count
    {
        all_help | sed -n 's/^  \(ck [^>#]*\).*/\1/p'
        # shellcheck disable=SC2016 # Markdown
        grep -o '`ck [a-z][^`]*`' "$SOURCE_DIR/skills/ck/SKILL.md" | tr -d '`'
        for page in $(all_pages); do
            examples_of "$page" | sed -n 's/^elsewhere \$ \(ck [^>#]*\).*/\1/p'
        done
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
