#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/yaml_oracle

setup() {
    need_oracle
    cp "$FIXTURES/tuning_files/sweep.yaml" .
}

SIZES='[t["BenchmarkProblems"][0][1]["BenchmarkFinalParameters"][0]["ProblemSizes"] for _, t in sorted(d.items())]'

# config GROUP...: write c.yaml; each GROUP is "FORK_PARAMETERS | PROBLEM_SIZES", less the brackets.
config() {
    local group
    printf 'LibraryLogic:\nBenchmarkProblems:\n- - {OperationType: GEMM}\n' >c.yaml
    for group in "$@"; do
        echo "  - {ForkParameters: [${group%%|*}], BenchmarkFinalParameters: [ProblemSizes: [${group#*|}]]}" >>c.yaml
    done
}

# refused MESSAGE: splitting c.yaml fails with it, and writes nothing.
refused() {
    run ck tune split c.yaml out
    assert_status 1
    assert_contains "$1"
    [[ ! -e out ]]
}

@test "a task is the whole config with one group and a run of its sizes" {
    run ck tune split sweep.yaml "it's out" --task-size 2
    assert_success
    assert_contains "Wrote 3 tasks to it's out"
    oracle edit sweep.yaml right/sweep_0000.yaml \
        'p = d["BenchmarkProblems"]; del p[1]; del p[0][1]["BenchmarkFinalParameters"][0]["ProblemSizes"][2:]'
    oracle edit sweep.yaml right/sweep_0001.yaml \
        'p = d["BenchmarkProblems"]; del p[1]; del p[0][1]["BenchmarkFinalParameters"][0]["ProblemSizes"][:2]'
    oracle edit sweep.yaml right/sweep_0002.yaml 'del d["BenchmarkProblems"][0]'
    oracle same "it's out" right
}

@test "a byte-order mark, CRLF and UTF-16 change nothing" {
    ck tune split sweep.yaml clean
    mkdir windows wide
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' sweep.yaml; } >windows/sweep.yaml
    iconv -t UTF-16 sweep.yaml >wide/sweep.yaml
    ck tune split windows/sweep.yaml a
    ck tune split wide/sweep.yaml b
    diff -r clean a
    diff -r clean b
}

@test "every scalar keeps its type" {
    config '| Exact: [1]'
    cat >>c.yaml <<'END'
Flow: [1e5, 1.0e5, 1.0e+5, '1', "no", No, 0o7, 017, 0b1_0, 1_000, 190:20:30, .5, -.5, -.INF, .nan, ~, '', 'null',
  !!str 5, !!float 5, ! 7, "a\0b", "tab\there", "é 😀", ' x ', 'a: b', '# c', 2001-12-14, {a: }, {'<<': 1}, y]
Block:
  - 1:30.5
  - 2001-12-14 21:59:43
  - |+
    kept

  - >
    folded
    text
  - plain

    paragraphs
  -
1: first
true: last
END
    ck tune split c.yaml out
    oracle same out/c_0000.yaml c.yaml
}

@test "MinStride is no size, and reaches every task" {
    config '| Exact: [1], {MinStride: [9], Exact: [2]}, Exact: [3]'
    ck tune split c.yaml out --task-size 2
    assert_yaml out "$SIZES" '[[{"Exact":[1]},{"MinStride":[9]},{"Exact":[2]}],[{"MinStride":[9]},{"Exact":[3]}]]'
    ck tune split c.yaml even --tasks 3
    assert_yaml even "[s.count({'MinStride': [9]}) for s in $SIZES]" '[1,1,1]'
}

@test "final parameters beside the sizes, and problems with no group, are kept" {
    cat >c.yaml <<'END'
BenchmarkProblems:
- - {OperationType: GEMM}
  - BenchmarkFinalParameters: [{ProblemSizes: [Exact: [1], Exact: [2]], Own: 1}, BiasTypeArgs: [s]]
- - {OperationType: GEMM, DataType: d}
END
    run --separate-stderr ck tune split c.yaml out --task-size 1
    assert_contains 'no LibraryLogic' "$stderr"
    assert_yaml out/c_0001.yaml 'd["BenchmarkProblems"][0][1]' \
        '{"BenchmarkFinalParameters":[{"ProblemSizes":[{"Exact":[2]}],"Own":1},{"BiasTypeArgs":["s"]}]}'
    assert_yaml out/c_0002.yaml d '{"BenchmarkProblems":[[{"OperationType":"GEMM","DataType":"d"}]]}'
}

@test "sizes and candidate kernels are counted as Tensile expands them" {
    config 'A: [1, 2], B: [[1, 2], [3, 4], [5, 6]], Groups: [[{C: 1}, {C: 2}], [{D: 1}, {D: 2}]] |
        Range: [[64, 64, 192], 0, [1], [256]], Range: [[16, 64], [1, 2, 6]], Range: [[64, 64, 64, 448]],
        Range: [[64, 64, 64, 447]], Range: [[9, 1, 3]], Range: [[1, 1, 4000000000000]], Conv: {n: 1}'
    run ck tune split c.yaml out --task-size 1 --json
    assert_jq '[.tasks[].sizes]' '[3,12,4,3,1,4000000000000,1]'
    assert_jq '.tasks[1] | [.name, .path, .kernels, .cost]' '["c_0001","out/c_0001.yaml",24,288]'
}

@test "--tasks balances by sizes and kernels, and loses no entry" {
    local twelve
    twelve=$(printf 'Exact: [%s], ' {1..12})
    config "A: [1, 2, 3] | $twelve" "| Range: [[1, 1, 12]], $twelve"
    run ck tune split c.yaml out --tasks 5 --json
    assert_jq '[.tasks[] | [.group, .cost]]' '[[0,12],[0,12],[0,12],[1,12],[1,12]]'
    assert_yaml out "sorted(e['Exact'][0] for s in ${SIZES}[:3] for e in s)" '[1,2,3,4,5,6,7,8,9,10,11,12]'
}

@test "the sizes of a GroupedGemm, which are timed as one problem, are never parted" {
    config "DepthU: [8, 16] | $(printf 'Exact: [%d, 64, 1, 64], ' {1..11})"
    sed -i 's/GEMM}/GEMM, GroupedGemm: true}/' c.yaml
    refused 'has a GroupedGemm'
    run -1 ck tune split c.yaml out --tasks 2
    assert_contains '--tasks 8 --split-by kernels'
    run --separate-stderr -0 ck tune split c.yaml out --tasks 8 --split-by kernels --json
    assert_jq '.tasks | map([.sizes, .kernels])' '[[11,1],[11,1]]'
    run --separate-stderr -0 ck tune split c.yaml whole --task-size 11 --json
    assert_jq '.tasks | map(.sizes)' '[11]'
}

@test "one huge Range does not draw tasks that cannot help it" {
    config '| Range: [[1, 1, 9000]], Exact: [1], Exact: [2], Exact: [3]' "| $(printf 'Exact: [%s], ' {1..30})"
    run ck tune split c.yaml out --tasks 5 --json
    assert_jq '[.tasks[].cost]' '[9000,3,10,10,10]'
}

@test "--tasks says when the config cannot make that many" {
    run ck tune split sweep.yaml many --tasks 100
    assert_contains 'at most 4 tasks'
    run ck tune split sweep.yaml few --tasks 1
    assert_contains 'at least 2 tasks'
}

@test "splitting again removes its own stale tasks and no other file" {
    ck tune split sweep.yaml out --task-size 1
    echo mine >out/sweep_0009.yaml
    run ck tune split sweep.yaml out --dry-run
    assert_contains 'Would remove'
    [[ -e out/sweep_0003.yaml ]]
    run ck tune split sweep.yaml out
    assert_contains out/sweep_0009.yaml
    rm out/sweep_0009.yaml
    ck tune split sweep.yaml fresh
    diff -r out fresh
}

@test "a file with a task's name that ck did not write, or that was changed, stops the split" {
    ck tune split sweep.yaml first --task-size 1
    local change
    for change in 'echo mine >' 'echo "# a note" >>' 'cp first/sweep_0000.yaml' 'sed -i 2d'; do
        rm -rf out before
        cp -r first out
        eval "$change out/sweep_0001.yaml"
        cp -r out before
        run ck tune split sweep.yaml out
        assert_status 1
        assert_contains 'out/sweep_0001.yaml has the name of a task'
        diff -r before out
    done
}

@test "a surplus task that was changed or copied stays" {
    ck tune split sweep.yaml out --task-size 1
    cp out/sweep_0003.yaml out/sweep_0100.yaml
    echo '# a note' >>out/sweep_0003.yaml
    run -0 ck tune split sweep.yaml out
    assert_contains 'left 2 files'
    [[ -e out/sweep_0003.yaml && -e out/sweep_0100.yaml ]]
}

@test "the same split of an earlier release, with no checksums, is no obstacle" {
    ck tune split sweep.yaml new
    cp -r new old
    sed -i '/^# Checksum/d' old/*
    ck tune split sweep.yaml old
    diff -r new old
}

@test "an earlier release's task may differ in layout, but not in a value or a comment" {
    config ' | Exact: [64, 128, 1, 256]'
    ck tune split c.yaml new
    cp -r new old
    sed -i -e '/^# Checksum/d' -e 's/, 256/,\n                        256/' old/*
    cp -r old other_value
    cp -r old commented
    sed -i 's/256/512/' other_value/*
    echo '# mine' >>commented/c_0000.yaml
    ck tune split c.yaml old
    diff -r new old
    for folder in other_value commented; do
        run ck tune split c.yaml "$folder"
        assert_status 1
        assert_contains 'is not as ck wrote it'
    done
}

@test "a split that is killed in mid-write leaves no half task, and old tasks whole" {
    config "| $(printf 'Exact: [%s], ' {1..200})"
    ck tune split c.yaml old --task-size 1
    cp old/c_0000.yaml before.yaml
    local dir
    for dir in new old; do
        run prlimit --fsize=1000 --core=0 ck tune split c.yaml "$dir" --task-size 200
        assert_failure
    done
    assert_equal "$(ls new)" ''
    cmp before.yaml old/c_0000.yaml
}

@test "a new folder gets the same tasks and modes as one that exists, and nothing beside it" {
    config "| $(printf 'Exact: [%s], ' {1..20})"
    umask 027
    mkdir -p out/made
    ck tune split c.yaml out/made --task-size 1
    ck tune split c.yaml out/new/ --task-size 1
    diff -r out/made out/new
    assert_equal "$(stat -c %a out/new out/new/c_0019.yaml)" $'750\n640'
    assert_equal "$(ls -A out)" $'made\nnew'
}

@test "a write that fails in a new folder names the task and leaves nothing" {
    config "| $(printf 'Exact: [%s], ' {1..200})"
    mkdir out
    run bash -c "trap '' XFSZ; prlimit --fsize=1000 ck tune split c.yaml out/new --task-size 200"
    assert_failure
    assert_contains 'cannot write out/new/c_0000.yaml'
    assert_equal "$(find out -mindepth 1)" out/new
}

@test "--dry-run and bad options write nothing" {
    run ck tune split sweep.yaml out --dry-run
    assert_contains 'Would write 2 tasks'
    run ck tune split sweep.yaml out --task-size 0
    assert_status 1
    run ck tune split sweep.yaml out --task-size 2 --tasks 2
    assert_status 1
    [[ ! -e out ]]
}

@test "invalid YAML is reported with file, line and column" {
    printf 'BenchmarkProblems:\n  - [a, b\n  - c: d\n' >c.yaml
    refused 'c.yaml:3:6: invalid YAML'
    printf 'a:\n\t- b\n' >c.yaml
    refused 'c.yaml:2:1: invalid YAML'
    assert_contains tab
}

@test "a fault anywhere in the config is located before any task is written" {
    config '| Exact: [1]' '| Range: [[1, 0, 5]]'
    refused 'c.yaml:5:77: this range never reaches its end'
    config '| Exact: [1]' '| Range: [[1, 2, 3, 4, 5]]'
    refused 'one to four numbers'
    config '| MinStride: [1]'
    refused 'at least one size'
    config '| MinStride: [1], Exact: [1], MinStride: [2]'
    refused 'only once'
    config '| [1, 2, 3]'
    refused 'an entry of ProblemSizes'
    echo 'BenchmarkProblems: [[{DataType: s}]]' >c.yaml
    refused 'c.yaml:1:21: a problem must'
    echo 'BenchmarkProblems: [[{OperationType: GEMM}, [ForkParameters]]]' >c.yaml
    refused 'a group must be a mapping'
    echo 'ProblemType: {}' >c.yaml
    refused 'alternate format'
    : >c.yaml
    refused 'not a tuning config'
}
