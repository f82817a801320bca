#!/usr/bin/env bats
# analyze and compare against reports made by the vendors' own programs.
# bats file_tags=conformance
load ../../support/common

setup() {
    need jq
    need_test_data
    DATA=$CK_TEST_DATA/rocprof
}

# check_case NAME UNITS ARGS...: the report of `ck rocprof ARGS` agrees with that golden.
check_case() {
    local name=$1 units=$2 differences
    ck rocprof "${@:3}" --json >report.json || fail "$name did not run" || return
    cp "$DATA/golden/$name.tsv" golden.tsv
    # A spreadsheet rounded this workload's timestamps. The vendor says 0 ns, where ck has no time.
    [[ $name != zerotime_core ]] || sed -i -E '/\(ns\)|\tKernel Time\t/s/\t0\.0$/\t/' golden.tsv
    differences=$(jq -r --rawfile golden golden.tsv --argjson units "$units" \
        -f "$FIXTURES/rocprof/golden.jq" report.json)
    [[ $differences =~ ^[1-9][0-9]*\ checked$ ]] ||
        fail "$name differs:" "$(head -n 8 <<<"$differences")" "${differences##*$'\n'}" || return
    CHECKED=$((CHECKED + ${differences% *}))
}

@test "every cell of every golden matches" {
    local name version arch workloads options words runs failed=0
    CHECKED=0
    while IFS=$'\t' read -r name version arch workloads options; do
        read -ra words <<<"${options:-all}"
        read -ra runs <<<"$workloads"
        # 3.3 prints wrong units.
        check_case "$name" "$([[ $version == 3.3.* ]] && echo false || echo true)" \
            "$( ((${#runs[@]} == 1)) && echo analyze || echo compare)" \
            "${runs[@]/#/$DATA/workloads/}" "${words[@]}" --defs "$DATA/defs/$version/$arch" ||
            failed=$((failed + 1))
    done < <(tail -n +2 "$DATA/cases.tsv")
    echo "# $CHECKED cells agree" >&3
    assert_equal "$failed" 0
    ((CHECKED > 40000))
}

@test "ck's own LDS formulas give what the vendor's definitions give" {
    local workload arch filter='.metrics | map([.id, .name, (.unit | ascii_downcase), .values[]])'
    for workload in "$DATA"/workloads/*; do
        ck rocprof analyze "$workload" --json >own.json
        arch=$(jq -r .target own.json)
        assert_equal "$(jq .definitions own.json)" null
        ck rocprof analyze "$workload" --defs "$DATA/defs/3.3.0/$arch" --json >vendor.json
        run jq -n --slurpfile own own.json --slurpfile vendor vendor.json "
            [(\$own[0], \$vendor[0]) | $filter | flatten] | transpose
            | length > 70 and all(.[0] == .[1] or (.[0] - .[1] | fabs) <= 1e-9 * (.[1] | fabs))"
        assert_equal "$workload $output" "$workload true"
    done
}

@test "recordings of Nsight Compute are read in both forms, and padding shows as faster" {
    run --separate-stderr ck rocprof analyze "$CK_TEST_DATA/ncu/pad0.csv" --json
    assert_jq '.kernels[0] | [.name, .count]' '["void transpose<float, 0>(T1 *, const T1 *, int)",5]'
    run --separate-stderr ck rocprof compare "$CK_TEST_DATA/ncu/pad0.csv" "$CK_TEST_DATA/ncu/pad1.csv" --json
    assert_jq '.kernels | map(.verdict)' '["faster","unsure"]'
    assert_jq '.kernels[0] | .change_percent > -51 and .change_percent < -48'
    assert_jq '.kernels[0] | .before.conflicts_per_access > 12 and .after.conflicts_per_access < 0.1'
    run --separate-stderr ck rocprof compare "$CK_TEST_DATA"/ncu/pad0{,-long-stdout}.csv --json
    assert_jq '.kernels[0].verdict' same
}

@test "the diagnoses of AMD's recordings agree with what their kernels do" {
    local workload
    for workload in mi100 mi200 mi300a; do
        run --separate-stderr ck rocprof analyze "$DATA/workloads/real_${workload}_vcopy" --json
        assert_jq '.kernels[0].bound' memory
    done
    run --separate-stderr ck rocprof analyze "$DATA/workloads/real_mi200_sqonly" --json
    assert_jq '.kernels[0] | [.bound, (.next | test("Collect TCC_EA_RDREQ"))]' '[null,true]'
    run --separate-stderr ck rocprof analyze "$DATA/workloads/real_mi325x_matmul" --json
    assert_jq '.kernels | map(select(.name | test("Cijk|Functor_add|normal_and|copyBuffer")) | .bound)' \
        '["compute","memory","compute","grid"]'
    # mixbench's last template argument is the number of operations for each value that it loads.
    run --separate-stderr ck rocprof analyze "$DATA/workloads/conv_mi200_mixbench" --json
    assert_jq '[.kernels[] | {bound, n: (.name | capture("<[^s].*8u, (?<n>[0-9]+)u>").n | tonumber)}]
        | [map(select(.n <= 8)), map(select(.n >= 64))] | map(map(.bound) | unique)' '[["memory"],["compute"]]'
}
