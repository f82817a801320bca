#!/bin/bash
# The memory that ck build-analysis takes for 20 copies of two real traces, on two cores.
# shellcheck source=bench/lib.sh
source "${0%/*}/lib.sh"
need taskset
need_test_data
(($(nproc) >= 2)) || skip_rest "this needs two cores"

mkdir traces
for pass in host device; do
    gunzip <"$CK_TEST_DATA/build/gemm_xdl_fp16.$pass.trace.json.gz" >"traces/1.$pass.json"
    for copy in {2..20}; do
        cp "traces/1.$pass.json" "traces/$copy.$pass.json"
    done
done

two_cores=$(taskset -cp $$ | sed 's/.*: //' | tr , '\n' |
    while IFS=- read -r first last; do seq "$first" "${last:-$first}"; done | sed -n 1,2p | paste -sd,)
analyse=(taskset -c "$two_cores" ck build-analysis --traces traces)
[[ $("${analyse[@]}" --json | jq .compile_us) == $((20 * 62697442)) ]] || fail "the total is wrong"

report 'build-analysis, 40 traces: peak memory' "$(peak_rss_mb "${analyse[@]}")" at-most 100 MB
