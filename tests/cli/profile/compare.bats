#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common

setup() {
    need jq
    RECORDINGS=$SOURCE_DIR/examples/recordings
}

compare() {
    run --separate-stderr ck rocprof compare "$@"
}

# record RUN KERNEL NANOSECONDS [COUNT]: add dispatches that vary by 1% around that time.
record() {
    local i
    if [[ ! -d $1 ]]; then
        mkdir "$1"
        cp "$FIXTURES/rocprof/wide/sysinfo.csv" "$1"
        echo Kernel_Name,Start_Timestamp,End_Timestamp,SQ_LDS_IDX_ACTIVE >"$1/pmc_perf.csv"
    fi
    for ((i = 0; i < ${4:-20}; i++)); do
        echo "\"$2\",0,$(($3 + $3 * (i * 7 % 21 - 10) / 1000)),$3"
    done >>"$1/pmc_perf.csv"
}

@test "the example's recordings show the padding as faster, with the conflicts gone" {
    compare "$RECORDINGS/unpadded" "$RECORDINGS/padded"
    assert_success
    assert_contains 'transpose_kernel<0> → <1> is faster: it takes 49.9% less time.'
    assert_contains 'Bank conflicts per access fell from 10.43 to 0.03.'
    compare "$RECORDINGS/padded" "$RECORDINGS/padded" --fail-over 0
    assert_success
    assert_contains 'No significant change.'
}

@test "each kernel gets its verdict" {
    record a quicker 90000 && record b quicker 45000
    record a slowed 80000 && record b slowed 88000
    record a steady 70000 && record b steady 70700
    record a rare 60000 3 && record b rare 30000 3
    record a gone 1000 && record b new 1000
    compare a b --json
    assert_success
    assert_jq '.kernels | map("\(.name) \(.verdict) \(.change_percent | values |= round)") | join(", ")' \
        'quicker faster -50, slowed slower 10, steady same 1, rare unsure -50, gone removed null, new added null'
    assert_jq '.kernels[1] | .low_percent > 8 and .low_percent < 10 and .high_percent > 10'
    assert_jq '.kernels[0].metrics[] | select(.name == "Index Accesses") | [.before.Avg, .after.Avg, .change_percent.Avg]' \
        '[90000,45000,-50]'
    compare a b --threshold 0.5 -k steady --json
    assert_jq '.kernels | map(.verdict)' '["slower"]'
    compare a b -k 0 --csv
    assert_matches '^quicker,,Time,Median,ns,[0-9]+,[0-9]+,-[45][0-9.]+,-[0-9.]+,-[0-9.]+,faster$' "${lines[1]}"
}

@test "many short launches do not vouch for a few long ones that changed" {
    local name
    for name in a:1000000 b:2000000 c:1010000; do
        mkdir "${name%:*}"
        {
            echo Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp
            printf 'k,64,0,%s\n' {10000..10019}
            printf "k,6400,%s,${name#*:}\n" 0 100 200
        } >"${name%:*}/pmc_perf.csv"
    done
    compare a b --json
    assert_jq '.kernels[0] | [.verdict, (.change_percent | round)]' '["unsure",100]'
    compare a c --json
    assert_jq '.kernels[0].verdict' same
}

@test "a warm-up long enough to hide a slowdown is pointed out" {
    record a usual 150000 2 && record a usual 100000 18 && record b usual 100000
    record a late 100000 && record b late 150000 9 && record b late 100000 11
    compare a b
    assert_contains 'No significant change in 1 of 2 kernels.'
    assert_contains 'late takes 22.5% more time in all'
    assert_contains 'After: the first 9 of 20 dispatches of late were slow'
    assert_lacks 'Before: the first'
}

@test "slow first launches count, though the total does not show them" {
    record a fewer 100000 100 && record b fewer 150000 9 && record b fewer 100000 11
    record a cold 600000 1 && record a cold 100000 19 && record b cold 150000 9 && record b cold 100000 11
    record a traded 100000 && record b traded 110000 9 && record b traded 90000 11
    record a alike 150000 9 && record a alike 100000 11 && record b alike 150000 9 && record b alike 100000 11
    compare a b --json
    assert_jq '.kernels | map("\(.name) \(.verdict)") | sort | join(", ")' 'alike same, cold unsure, fewer unsure, traded unsure'
    compare a b --fail-over 5 -k fewer
    assert_status 2
    assert_contains 'fewer may be up to 2' "$stderr"
    assert_contains 'The first 9 dispatches of fewer got slower'
    compare a b --fail-over 5 -k cold
    assert_status 2
}

@test "a kernel that lost times is neither the same nor faster" {
    record a lost 100000 && record b lost 50000 && printf 'lost,9,0,1\n%.0s' {1..40} >>b/pmc_perf.csv
    record a whole 1000 && record b whole 1000
    compare a b --json
    assert_jq '.kernels | map(.verdict)' '["unsure","same"]'
    compare a b --fail-over 5
    assert_status 2
    assert_contains 'lost has 40 dispatches without a time' "$stderr"
    assert_contains 'lost has 40 dispatches without a time'
    assert_lacks 'vary too much'
}

@test "a run with a pass cut short gets no verdict" {
    record a k 100000 && record b k 100000 60
    head -21 b/pmc_perf.csv >b/pmc_perf_1.csv && mv b/pmc_perf{,_0}.csv
    compare a b --fail-over 5 --json
    assert_status 2
    assert_jq '[.kernels[0].verdict, .incomplete]' '["unsure","the second lacks the dispatches that not every pass saw"]'
}

@test "a file that looks truncated gets no verdict" {
    local id
    echo '"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"' >whole.csv
    for id in {0..9}; do
        printf '"%s","1","k",%s\n' "$id" '"Duration","ns","5000"' "$id" '"Registers Per Thread","","32"'
    done >>whole.csv
    # The first kernel has a metric that the others have no use for.
    sed -i '2a"0","1","k","Cluster Size","","2"' whole.csv
    compare whole.csv whole.csv --fail-over 5
    assert_success
    head -n -1 whole.csv >cut.csv
    compare whole.csv cut.csv --fail-over 5
    assert_status 2
    assert_matches 'unsure.*No verdict: the second lacks metrics for its last dispatch'
    record a k 100000 && record b k 100000 && truncate -s -2 b/pmc_perf.csv
    compare a b --fail-over 5
    assert_status 2
    assert_contains 'No verdict: the second lacks the line break'
}

@test "kernels pair by exact name, then by a base name that is not ambiguous" {
    record a 'void ck::gemm<1>(int)' 9000 && record b 'void ck::gemm<1>(int)' 1000
    record a 'void ck::gemm<2>(int)' 8000 && record b 'void ck::gemm<3>(int)' 9000
    record a 'conv<1>() [clone .kd]' 7000 && record b 'conv<1>()' 7000
    record a 'conv<2>() [clone .kd]' 6000 && record b 'conv<2>()' 6000
    record a 'pool<1>()' 5000 && record b 'pool<2>()' 5000 && record b 'pool<3>()' 4000
    compare a b --json
    assert_jq '.kernels | map(.after.name)' \
        '["void ck::gemm<1>(int)","void ck::gemm<3>(int)","conv<1>()","conv<2>()",null,"pool<2>()","pool<3>()"]'
}

@test "a pair of long names takes two lines of the table" {
    local name=a_kernel_whose_name_alone_fills_most_of_a_line_in_the_table
    record a "old_$name" 9000 && record b "new_$name" 1000
    compare a b --pair old_=new_
    assert_matches "0 +old_$name +[0-9][^→]*faster. +→ new_$name"
}

@test "--fail-over gives status 2 unless a slowdown beyond the limit is ruled out" {
    record a k 100000 && record b k 110000
    compare a b --fail-over 5 --json
    assert_status 2
    assert_jq '.kernels[0].verdict' slower
    assert_contains 'the worst is k, by 10.0%' "$stderr"
    compare a b --fail-over 5 --threshold 20
    assert_status 2
    compare a b --fail-over 15
    assert_success
    compare b a --fail-over 5
    assert_success
    compare a b
    assert_success
    record few k 200000 2
    compare a few --fail-over 5
    assert_status 2
    assert_contains 'could not judge 1 of 1 kernel: k has too few' "$stderr"
    compare a b --fail-over much
    assert_status 1
}

@test "--fail-over passes no kernel that is new, noisy, or launched more often" {
    record a k 100000 && record a gone 1000
    record same k 100000
    record new k 100000 && record new extra 1000
    record more k 100000 60
    record noisy k 90000 10 && record noisy k 110000 10
    compare a same --fail-over 5
    assert_success
    compare a same --fail-over 5 -k gone
    assert_status 2
    compare a new --fail-over 5
    assert_status 2
    assert_contains 'extra is only in the second run' "$stderr"
    compare a new --fail-over 5 -k 0
    assert_success
    compare a more --fail-over 5 --json
    assert_status 2
    assert_jq '.kernels[0] | [.verdict, (.total_change_percent | round)]' '["unsure",200]'
    compare a noisy --fail-over 5 --json
    assert_status 2
    assert_jq '.kernels[0].verdict' unsure
    assert_contains 'k may be up to' "$stderr"
}

@test "runs with no kernel in common are compared as a whole, and other GPUs are pointed out" {
    record a one 1000 && record b other 3000
    sed -i s/gfx942/gfx950/ b/sysinfo.csv
    compare a b
    assert_contains 'no kernel in common'
    assert_matches 'Index Accesses +1,000 +3,000 +\+200.0%'
    assert_contains 'different GPUs' "$stderr"
}

@test "--html writes one page that loads nothing" {
    compare "$RECORDINGS/unpadded" "$RECORDINGS/padded" --html page.html
    assert_success
    assert_contains 'transpose_kernel&lt;0&gt;' "$(<page.html)"
    assert_contains '<figure>' "$(<page.html)"
    refute grep -E '(src|href)="?http' page.html
}
