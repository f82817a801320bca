#!/usr/bin/env bats
# Real configs and logic files, against what Tensile's own splitter and merger made of them.
# bats file_tags=conformance,slow
load ../../support/common
load ../../support/yaml_oracle

setup() {
    need_test_data
    need_oracle
    CASES=$CK_TEST_DATA/tensile
}

# fact CASE KEY
fact() {
    sed -n "s/^$2=//p" "$1/case.txt"
}

split_case() {
    ck tune split "$1"/in/* "$2" --task-size "$(fact "$1" task_size)"
}

merge_case() {
    local flags=(--prune)
    [[ $(fact "$1" force) == false ]] || flags+=(--force)
    [[ $(fact "$1" trim) == true ]] || flags+=(--no-trim)
    [[ $(fact "$1" tags) == false ]] || flags+=(--tags)
    ck tune merge "${flags[@]}" -o "$2" "$1"/in/*/*
}

@test "the cases where Tensile is wrong are the ones with a test of their own below" {
    cd "$CASES"
    assert_equal "$(grep -l upstream_defect=yes ./*/*/case.txt | cut -d/ -f3 | xargs)" \
        'mixed-problem-types single-input lite-extra-final minstride no-groups'
}

@test "every sound split gives Tensile's tasks, or fails as it does and writes nothing" {
    local sample compared=0
    for sample in "$CASES"/split/*; do
        [[ $(fact "$sample" upstream_defect) == no && $sample != */no-final-parameters ]] || continue
        run split_case "$sample" "${sample##*/}"
        if [[ $(fact "$sample" upstream_result) == ok ]]; then
            assert_success
            oracle same "${sample##*/}" "$sample/expected"
        else
            assert_status 1
            assert_matches '\.yaml:[0-9]+:[0-9]+: '
            [[ ! -e ${sample##*/} ]]
        fi
        compared=$((compared + 1))
    done
    ((compared >= 8))
}

@test "a group with no final parameters, which only Tensile's splitter refuses, is one task" {
    split_case "$CASES/split/no-final-parameters" out
    mkdir expected
    cp "$CASES"/split/no-final-parameters/in/build_client.yaml expected/build_client_0000.yaml
    oracle same out expected
}

@test "invalid YAML is located where PyYAML locates it" {
    run split_case "$CASES/split/bad-yaml" out
    assert_matches '\.yaml:568:[0-9]+: invalid YAML'
}

@test "the final parameters after ProblemSizes reach every task" {
    local sample=$CASES/split/lite-extra-final task extras
    extras=$(oracle show "$sample"/in/* 'd["BenchmarkProblems"][0][1]["BenchmarkFinalParameters"][1:]')
    assert_contains BiasTypeArgs "$extras"
    for task in "$sample"/expected/*; do
        oracle edit "$task" "right/${task##*/}" \
            "d['BenchmarkProblems'][0][1]['BenchmarkFinalParameters'] += $extras"
    done
    split_case "$sample" out
    oracle same out right
}

@test "MinStride stays with the size that it governs" {
    split_case "$CASES/split/minstride" out
    assert_yaml out 'len(d)' 1
    oracle same out/*_0000.yaml "$CASES"/split/minstride/in/*
}

@test "each problem with no group is a task" {
    local config=("$CASES"/split/no-groups/in/*) i
    for i in 0 1 2 3; do
        oracle edit "${config[0]}" "right/$(basename "${config[0]}" .yaml)_000$i.yaml" \
            "d['BenchmarkProblems'] = [d['BenchmarkProblems'][$i]]"
    done
    split_case "$CASES/split/no-groups" out
    oracle same out right
}

@test "every sound merge gives Tensile's file" {
    local sample compared=0
    cp -r --no-preserve=mode "$CASES/merge" cases
    gunzip -r cases
    for sample in cases/*; do
        [[ $(fact "$sample" upstream_defect) == no ]] || continue
        merge_case "$sample" "$sample/out"
        oracle same "$sample/out" "$sample/expected"
        compared=$((compared + 1))
    done
    ((compared >= 11))
}

@test "different problem types stay two files" {
    local sample=$CASES/merge/mixed-problem-types input
    merge_case "$sample" out
    assert_yaml out 'len(d)' 2
    for input in "$sample"/in/*/*; do
        assert_yaml "out/${input##*/}" '[d[4], [[size, d[5][at]["SolutionNameMin"], speed] for size, (at, speed) in d[7]]]' \
            "$(oracle show "$input" '[d[4], [[size[:4], d[5][at]["SolutionNameMin"], speed] for size, (at, speed) in d[7]]]')"
    done
}

@test "a lone input is trimmed too" {
    local sample=$CASES/merge/single-input
    merge_case "$sample" out
    assert_yaml "$sample"/in/00/* '[len(size) for size, _ in d[7]]' '[8,8]'
    assert_yaml out/* 'd[7]' "$(oracle show "$sample"/in/00/* '[[size[:4], row] for size, row in d[7]]')"
    ck tune merge --prune -o twice "$sample/in/00" "$sample/in/00"
    oracle same out twice
}

@test "every real file, merged with itself, comes out as it went in" {
    local file count=0
    for file in "$CASES"/merge/*/in/*/*.yaml; do
        count=$((count + 1))
        run -0 ck tune merge -o "$count.yaml" "$file" "$file" --json
        assert_jq '.files[] | [.inputs, .changes, .lost]' '[2,[],[]]'
        cmp "$count.yaml" "$file"
    done
    ((count >= 20))
}
