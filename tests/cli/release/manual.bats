#!/usr/bin/env bats
# The manual tells the truth: its examples run, its links lead somewhere, and it names every setting.
# CONTRIBUTING.md says how a page marks its examples.
load ../../support/common
load ../../support/docker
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

# examples_of PAGE: `KIND $ COMMAND` for each command, then `KIND | LINE` for each line that it shows.
examples_of() {
    awk '/^```/ { language = language ? "" : substr($1, 4) "."; kind = $2 ? $2 : "exact"; next }
        sub(/^<!-- test: /, "") && sub(/ -->$/, "") { print "exact $ " $0 }
        language == "sh." { print kind " $ " $0 }
        language == "console." { print kind (sub(/^\$ /, "") ? " $ " : " | ") $0 }' "$SOURCE_DIR/$1"
}

# comparable KIND: a filter that evens out spacing, and names that differ from one machine to the next.
comparable() {
    local rules=(-e "s|$HOME|/home/ada|g" -e 's/ck_[a-z0-9]+_main[_0-9a-f]*/ck_ada_main/g' -e 's/as job [0-9]+/as job N/')
    [[ $1 != timed ]] || rules+=(-e 's/[0-9]+ min //g' -e 's/[0-9][0-9.,]*( (µs|ms|s|[KMG]iB)\b)?/N/g')
    sed -E "${rules[@]}" -e 's/[[:space:]]+/ /g; s/^ //; s/ $//'
}

# assert_shows KIND LINE...: the last `run` printed these lines, in this order.
assert_shows() {
    local line rest
    rest=$'\n'$(comparable "$1" <<<"$output")$'\n'
    while read -r line; do
        [[ $line != @(|...|…) ]] || continue
        [[ $rest == *$'\n'"$line"$'\n'* ]] || fail_showing_output "it did not print: $line" || return
        rest=$'\n'${rest#*$'\n'"$line"$'\n'}
    done < <(printf '%s\n' "${@:2}" | comparable "$1")
}

shows_a_failure() {
    printf '%s\n' "$@" | grep -E '^(\[error\]|FAILED)' >/dev/null
}

# Other compilers make other code, and a GPU changes what is skipped.
is_like_the_manuals_machine() {
    [[ ! -e /dev/kfd && ! -e /dev/nvidiactl ]] && grep -q bookworm /etc/os-release
}

# check_example KIND COMMAND SHOWN...
check_example() {
    if [[ $1 == elsewhere ]] && { [[ -z ${HAS_STAND_IN:-} ]] || shows_a_failure "${@:3}"; }; then
        return 0
    fi
    run bash -o pipefail -c "$2" </dev/null
    if shows_a_failure "${@:3}"; then assert_failure; else assert_success; fi || return
    if [[ $1 != elsewhere ]] && is_like_the_manuals_machine; then
        assert_shows "$1" "${@:3}"
    fi
}

run_examples() {
    local line lines example=()
    mapfile -t lines < <(examples_of "$1")
    for line in "${lines[@]}" 'end $ '; do
        if [[ ${line#* } == '|'* ]]; then
            example+=("${line#* | }")
            continue
        fi
        ((${#example[@]} == 0)) || check_example "${example[@]}" || fail "$1: ${example[1]}" || return
        example=("${line%% *}" "${line#* \$ }")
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

# bats test_tags=once
@test "the examples in Composable Kernel run in a stand-in, and the links in script/tools work from anywhere" {
    mkdir -p script/tools && touch .ck-project-root script/tools/ck-{build,docker}
    host_project example_gemm_xdl_fp16 test_softmax_rank3
    HAS_STAND_IN=1 run_pages composable_kernel
    assert_contains test_softmax_rank3 "$(cd / && "$SCRATCH/script/tools/ck-build" --list)"
    assert_equal "$(git status --short script)" ''
}

@test "the examples of benchmarking run, with a stand-in for the example's kernels" {
    echo 'print("gemm took 1.000 ms")' | tee old.py >new.py
    host_project transpose_bench test_transpose_gpu
    HAS_STAND_IN=1 run_pages bench
    local page line
    for page in $(pages_in example); do
        while read -r line; do
            check_example exact "$line"
        done < <(examples_of "$page" | grep -oP '^elsewhere \$ \Kck bench .*')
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
@test "the examples of containers and tuning run, with stand-ins for ROCm's image and Tensile" {
    docker_start busybox toolchain
    git clone -q "$EXAMPLE" . && docker tag localhost/toolchain:test rocm/dev-ubuntu-24.04
    run_pages containers

    slurm_start
    docker tag localhost/busybox:test rocm/dev-ubuntu-24.04
    tune_config 4 >sgemm.yaml
    cp -r "$TUNER_SOURCE" ~/Tensile && cp ~/Tensile/Tensile/bin/Tensile tensile_client
    cp -r "$SOURCE_DIR"/examples/tuning/* .
    HAS_STAND_IN=1 run_pages tuning
    assert_equal "$(grep -ohE '\[[0-9]+, [0-9]+, 1, [0-9]+\]' library/* | xargs)" \
        '[1024, 1024, 1, 1024] [4096, 2048, 1, 1024] [1000, 2048, 1, 4096]'
}

@test "the examples of merging run" {
    cp -r "$SOURCE_DIR"/examples/logic/* .
    run_pages merging
}

@test "the README lists every page, and no guide has a command where the tests do not look" {
    local page
    for page in $(all_pages); do
        [[ $page != docs/* ]] || assert_contains "($page)" "$(<"$SOURCE_DIR/README.md")"
        assert_equal "$page: $(examples_of "$page" | grep -vE '^(exact|timed|elsewhere) ')" "$page: "
        [[ $page == @(README.md|docs/guides/*) ]] || continue
        assert_equal "$page: $(awk '/^```/ { language = language ? "" : $1; next }
            language && language !~ /(sh|console)$/ && /^(\$|ck) /' "$SOURCE_DIR/$page")" "$page: "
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
