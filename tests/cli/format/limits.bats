#!/usr/bin/env bats
# Input beyond the documented limits is refused by name, within a cap on memory and processor time.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the macros of presets and CMake
# bats file_tags=once,slow
load ../../support/common
load ../../support/hip
load ../../support/projects
load ../../support/tune

setup_file() {
    need prlimit gzip jq git
}

setup() {
    touch .ck-project-root
}

# CAP=data leaves out files that are only mapped, so that a reader gets to check their size.
capped() {
    prlimit "--${CAP:-as}=$((${CAP_GIB:-2} << 30))" --cpu=60 ck "$@"
}

# refuses FILE_NAME CAUSE_REGEX CK_WORD...
refuses() {
    run -1 capped "${@:3}"
    assert_contains "$1"
    assert_matches "$2"
}

# repeated TEXT COUNT
repeated() {
    awk -v text="$1" -v count="$2" 'BEGIN {
        for (i = 0; i < 1000; i++) block = block text
        for (; count >= 1000; count -= 1000) printf "%s", block
        for (; count > 0; count--) printf "%s", text
    }'
}

# presets JQ_LIST...: write CMakePresets.json with these configure presets.
presets() {
    jq -n "{version: 4, configurePresets: [$(printf '(%s),' "$@") empty]}" >CMakePresets.json
}

@test "settings, presets and other JSON" {
    truncate -s 1T huge
    refuses huge 'limit of 256 MiB' build-analysis --traces "$FIXTURES/trace/nested.json" --baseline huge
    { echo '{"format": 1, "families": [' && repeated 0, 10000001; } >many.json
    refuses many.json '10000000 values' build-analysis --traces "$FIXTURES/trace/nested.json" --baseline many.json
    repeated '[' 1000000 >CMakePresets.json
    refuses CMakePresets.json '256 levels' configure --list-presets
    truncate -s 1T CMakePresets.json
    refuses CMakePresets.json 'limit of 16' configure --list-presets
    ln -s /dev/zero .ck.ini
    refuses .ck.ini 'limit of 1.0 MiB' logs
}

@test "YAML" {
    truncate -s 1T huge.yaml
    refuses huge.yaml 'limit of 256 MiB' tune merge -o out huge.yaml
    repeated '[' 1000000 >deep.yaml
    refuses deep.yaml 128 tune split deep.yaml out
    local level
    echo 'a0: &a0 [lol, lol, lol, lol]' >laughs.yaml
    for level in {1..30}; do
        echo "a$level: &a$level [*a$((level - 1)), *a$((level - 1)), *a$((level - 1))]"
    done >>laughs.yaml
    refuses laughs.yaml alias tune split laughs.yaml out
    { echo '[' && repeated '0,' 20000001; } >many.yaml
    refuses many.yaml 'values' tune merge -o out many.yaml
    { tune_config 2 | head -n 7 && repeated '            - Exact: [1, 1, 1]\n' 1000001; } >tasks.yaml
    refuses tasks.yaml '1,?000,?000' tune split tasks.yaml out --task-size 1
    [[ ! -e out ]]
}

@test "counter files and their formulas" {
    local header=Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp
    cp -r "$FIXTURES/rocprof/wide" run && cp -r "$FIXTURES/rocprof/defs/gfx942" defs
    sed -i "s|avg: AVG(SQ_LDS_BANK_CONFLICT|avg: $(repeated '(' 5000)&|" defs/1200_lds.yaml
    sed -i 's|(avg: |(|' defs/1200_lds.yaml
    run capped rocprof analyze ./run --defs defs
    assert_matches 'nested'

    rm run/SQ_*
    { printf '%s\n0,"' "$header" && repeated k 100000000; } >run/pmc_perf.csv
    refuses pmc_perf.csv '1(\.0)? MiB' rocprof analyze ./run
    repeated k 100000000 >run/pmc_perf.csv
    refuses pmc_perf.csv 'longer than 8 MiB' rocprof analyze run/pmc_perf.csv
    { printf '%s' "$header" && repeated ,C 1000000; } >run/pmc_perf.csv
    refuses pmc_perf.csv '65,?536' rocprof analyze ./run
    { echo "$header" && seq -f '%.0f,k,1,2' 0 10000000; } >run/pmc_perf.csv
    refuses pmc_perf.csv 'dispatches' rocprof analyze ./run
}

@test "time traces and gzip" {
    { printf '{"traceEvents":[' && repeated '          ' 30000000; } | gzip >bomb.json.gz
    refuses bomb.json.gz 'limit|expands' build-analysis --traces bomb.json.gz
    { printf '{"traceEvents":[{"name":"' && repeated k 100000000; } >long.json
    refuses long.json '16(\.0)? MiB' build-analysis --traces long.json
    { printf '{"traceEvents":[' && repeated '[' 1000000; } >deep.json
    refuses deep.json '256 levels' build-analysis --traces deep.json
    jq -nc '{traceEvents: [range(1025) | {pid: 1, tid: ., ph: "X", ts: 0, dur: 1, name: "Source"}]}' >threads.json
    refuses threads.json '1024 threads' build-analysis --traces threads.json
}

@test "names of instantiations beyond the limit are forgotten, and the totals stay exact" {
    repeated k 1000000 >name
    local i
    {
        printf '{"traceEvents":['
        for i in {1..280}; do
            printf '{"pid":1,"tid":1,"ph":"X","ts":%d,"dur":1000,"name":"InstantiateClass",' $((i * 1000))
            printf '"args":{"detail":"Big<%d' "$i" && cat name && printf '>"}},'
        done
        echo '{"pid":1,"tid":1,"ph":"X","ts":0,"dur":300000,"name":"ExecuteCompiler"}]}'
    } >names.json
    capped build-analysis --traces names.json >report.txt
    output=$(cut -c-300 report.txt)
    assert_contains 'lower bounds'
    assert_matches 'Big [^<]* 280 '
}

@test "compressed bundles" {
    # Version 2, zlib, 32 bytes in all, said to expand to 4 GiB.
    printf 'CCOB\2\0\0\0\40\0\0\0\377\377\377\377checksumcontents' >bomb.hipfb
    refuses bomb.hipfb 'limit|expand' kernels bomb.hipfb
}

@test "the kernel's files and a build's log" {
    mkdir -p machine/sys/class/kfd/kfd/topology/nodes/0 build/.ck
    ln -s /dev/zero machine/sys/class/kfd/kfd/topology/nodes/0/properties
    CK_SYSROOT=$PWD/machine run -0 capped gpus
    assert_contains 'properties is larger than the limit of 16'

    truncate -s 1T build/.ck/build.log build/CMakeCache.txt
    printf '\nthe end\n' >>build/.ck/build.log
    assert_equal "$(capped logs -n 1)" 'the end'
    run -0 capped logs --cmake
}

@test "presets that span too many files, or inherit or expand too far" {
    local i
    for i in {1..300}; do
        echo "{\"version\": 4, \"include\": [\"$((i + 1)).json\"]}" >"$i.json"
    done
    cp 1.json CMakePresets.json
    refuses .json 'at most 256 files' configure --list-presets
    presets 'range(100) | {name: "p\(.)", inherits: "p\(. + 1)"}' '{name: "p100"}'
    refuses "preset 'p" 'more than 64 levels' configure --list-presets
    presets '{name: "deep", binaryDir: "$env{v0}",
        environment: [range(100) | {key: "v\(.)", value: "$env{v\(. + 1)}"}] | from_entries}'
    refuses "'deep'" 'grow too large' configure --list-presets
    presets '{name: "wide", binaryDir: ("$env{v}" * 100), environment: {v: ("x" * 1000)}}'
    refuses "'wide'" 'grow too large' configure --list-presets
}

@test "metric definitions" {
    cp -r "$FIXTURES/rocprof/wide" run
    mkdir defs
    # define HEADER METRICS
    define() {
        printf '%s\n' 'Panel Config:' '  id: 1200' '  title: LDS' '  data source:' \
            "  - metric_table: {id: 1201, title: T, header: {metric: Metric, $1}, metric: {$2}}" >defs/1200_lds.yaml
    }
    define 'avg: Avg' "Long: {avg: 1$(repeated +1 40000)}"
    run -0 capped rocprof analyze ./run --defs defs
    assert_contains 'longer than 65536 bytes'
    define "$(seq -s, -f 'c%g: C' 64)" 'M: {c1: 1}'
    refuses 1200_lds.yaml 'at most 64 columns' rocprof analyze ./run --defs defs
    define 'avg: Avg' 'M_n: {avg: 1}, placeholder_range: {_n: 4097}'
    refuses 1200_lds.yaml 'limit is 4096' rocprof analyze ./run --defs defs
    define 'avg: Avg' "$(seq -s, -f 'M%g_n: {avg: 1}' 25), placeholder_range: {_n: 4096}"
    refuses 1200_lds.yaml 'more than 100000 metrics' rocprof analyze ./run --defs defs
}

@test "kernels from a pipe, and their baseline" {
    echo '{"format": 1,' >huge.json
    truncate -s 300M huge.json
    refuses huge.json 'at most 256 MiB' kernels "$CK" --baseline huge.json
    CAP_GIB=5 refuses /dev/fd/ 'limit of 2.0 GiB' kernels <(cat /dev/zero)
}

@test "a tuning image's requirements" {
    refuses /dev/zero 'limit of 1.0 MiB' tune image --base base --source "$TUNER_SOURCE" \
        --client "$CK" --requirements /dev/zero --dry-run
}

@test "symbols that are too long, or that grow too large once demangled" {
    need_hip_clang
    {
        echo '#define KERNEL __attribute__((global))'
        echo 'extern "C" int hipLaunchKernel(...);'
        echo "template <class> KERNEL void long_one() {} struct $(repeated n 20000);"
        echo "template KERNEL void long_one<$(repeated n 20000)>();"
        echo 'template <class, class> struct Two; template <int N> struct Tree {'
        echo '    using Half = typename Tree<N - 1>::Type; using Type = Two<Half, Half>; };'
        echo 'template <> struct Tree<0> { using Type = int; };'
        echo 'template <class> KERNEL void wide_one() {} template KERNEL void wide_one<Tree<19>::Type>();'
    } >names.hip
    "$HIP_CLANG" -x hip -nogpuinc -nogpulib --offload-arch=gfx90a --offload-device-only -c names.hip -o names.o
    run -0 capped kernels names.o --json
    assert_jq '[.kernels[].name] | sort | map(.[:8] + " \(length < 100)") | join(" ")' 'long_one true wide_one true'
}

# small_tree: a built and committed project with the tests a and b, of which a has changed since.
small_tree() {
    new_project project C <<'END'
enable_testing()
foreach(name a b)
  add_executable(${name} ${name}.c)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
END
    echo 'int main(void) { return 0; }' | tee a.c >b.c
    echo '#include "b.h"' >>b.c
    touch b.h
    printf '%s\n' build b.h >.gitignore
    git init -q . && git add -A && git commit -qm first
    ck build a b
    echo '/* edited */' >>a.c
}

# selects NAMES [REGEX]: `ck test --changed` picks these tests, and says this.
selects() {
    run -0 --separate-stderr capped test --list --json --changed
    assert_jq '[.tests[].name] | join(" ")' "$1"
    assert_matches "${2-.}" "$output$stderr"
}

@test "beyond the limits of --changed, more tests are selected and never fewer" {
    CAP=data
    small_tree
    selects a
    truncate -s 1T build/.ninja_deps
    selects a
    truncate -s 1T b.h && touch -d 2001-01-01 b.h
    selects 'a b' 'b.h cannot be read'
    : >b.h && touch -d 2001-01-01 b.h

    cp build/build.ninja build/whole.ninja
    touch build/empty.ninja
    repeated 'include empty.ninja\n' 64 >>build/build.ninja
    selects 'a b' 'at most 64 files'
    {
        sed '/^build b: /s/$/ | step0/' build/whole.ninja
        seq 0 2100 | awk '{ print "build step" $1 ": phony step" $1 + 1 }'
        echo 'build step2101: phony'
    } >build/build.ninja
    selects 'a b' 'too deep'
    cp build/whole.ninja build/build.ninja
    truncate -s 1T build/build.ninja
    selects 'a b' 'limit of 16 GiB'
}

@test "a build's history, and a line of its output" {
    new_project project C <<'END'
add_custom_target(loud COMMAND head -c 100000000 /dev/zero | tr -c x x)
END
    ck configure
    truncate -s 1T build/.ck/history
    capped build loud >said 2>&1
    assert_contains 'history is larger than the limit of 256 MiB' "$(cut -c-200 said)"
    assert_equal "$(grep '^xxx' said | wc -lc | xargs)" '2 100000002'
    assert_equal "$(stat -c %s build/.ck/history)" $((1 << 40))
}
