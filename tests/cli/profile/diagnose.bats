#!/usr/bin/env bats
# What limits a kernel, launches by shape, and runs that were collected differently.
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common

setup() {
    need jq
    RECORDINGS=$SOURCE_DIR/examples/recordings
}

rocprof() {
    run --separate-stderr ck rocprof "$@"
}

# sweep RUN KERNEL WORKGROUPS:NANOSECONDS...: ten launches of each size, whose times vary by 1%.
sweep() {
    local size i
    mkdir "$1"
    {
        echo Kernel_Name,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp,SQ_INSTS_LDS
        for size in "${@:3}"; do
            for i in 0 7 4 1 8 5 2 9 6 3; do
                echo "$2,$((${size%:*} * 256)),256,0,$((${size#*:} * (1000 + i) / 1000)),${size%:*}"
            done
        done
    } >"$1/pmc_perf.csv"
}

@test "kernels that were written to be bound by one thing are found so" {
    rocprof analyze "$RECORDINGS/limits" --json
    assert_jq '.kernels | map("\(.name | split("(")[0][:14]) \(.bound)") | sort | join(", ")' \
        'chase latency, column_sums lds, copy memory, few_blocks grid, gather memory, polynomial compute, sm90_xmma_gemm compute'
    assert_jq '.kernels | map(select(.notes != []) | .name | split("(")[0])' '["column_sums","gather","chase"]'
    rocprof analyze "$RECORDINGS/limits"
    assert_contains $'copy is bound by memory\nDRAM is 89% busy, against 82% for the L2 cache'
    assert_matches 'The L1 cache is 96% busy.*use 4 of each 32 bytes moved.*Next: Coalesce'
    assert_contains 'The tensor pipe is 90% busy'
    assert_contains 'occupancy is limited to 8% by shared memory'
    rocprof analyze "$RECORDINGS/limits" -k few_blocks
    assert_matches "With 8 workgroups.*DRAM Traffic.*Nsight Compute's findings.*grid is too small"
}

@test "where the counters cannot tell, it says which to collect, and shows no blank rows" {
    rocprof analyze "$RECORDINGS/unpadded" --json
    assert_jq '.kernels[0].bound' null
    rocprof analyze "$RECORDINGS/unpadded"
    assert_matches 'cannot tell.*Next: Collect lts__throughput.avg'
    assert_lacks 'Tensor Pipe'
    assert_equal "$stderr" ''
    sed 's/mem_shared.sum.pct/unknown/' "$RECORDINGS/limits/ncu.csv" >fewer.csv
    rocprof analyze fewer.csv --json
    assert_jq '.kernels[] | select(.name | test("column|gather")) | .bound' $'null\nmemory'
}

@test "the page leads with the diagnosis, and has no hints about options" {
    rocprof analyze "$RECORDINGS/limits" --top 2 --html page.html
    assert_matches '--top 0.*-k picks'
    assert_matches 'polynomial is bound by compute.*Top kernels' "$(<page.html)"
    refute grep -E -e '--top|-k picks' page.html
}

@test "a metric or a recorded counter can be asked for by name" {
    rocprof analyze "$RECORDINGS/limits" -k chase -m launch__occupancy_limit_shared_mem -m Registers --json
    assert_jq '.metrics | map(.name)' '["Registers","launch__occupancy_limit_shared_mem"]'
    assert_jq '.metrics[1].values.Avg' 5
    rocprof compare "$FIXTURES"/rocprof/wide{,} -m SQ_WAVES --json
    assert_jq '.metrics | map([.name, .change_percent.Avg])' '[["SQ_WAVES",0]]'
    rocprof analyze "$RECORDINGS/limits" -m no_such.sum
    assert_status 1
    assert_contains "has no metric or counter 'no_such.sum'" "$stderr"
}

@test "each shape has figures of its own" {
    sweep run gemm 1:40000 1024:5000000 64:200000
    rocprof analyze run --json
    assert_jq '.kernels[0].shapes | map([.workgroups[0], .workgroup_size[0], .count, .median_ns])' \
        '[[1024,256,10,5022500],[64,256,10,200900],[1,256,10,40180]]'
    rocprof analyze run
    assert_matches '0\.0 +1024 of 256 .* 5.02 ms'
    assert_matches 'Metrics of gemm at 1024 of 256.*LDS Instructions +1,024 +1,024 +1,024'
    rocprof analyze run -k 0.1 -m 'LDS Instructions' --json
    assert_jq '.metrics[0].values' '{"Avg":64,"Min":64,"Max":64}'
}

@test "shapes are compared with their like, also when tuning has changed them" {
    sweep base gemm 4:10000 16:40000 64:160000
    sweep reordered gemm 64:160000 16:40000 4:10000
    sweep retiled gemm 16:9000 64:36000 256:144000
    sweep longer gemm 4:10000 16:40000 64:160000 256:640000
    local verdicts='.kernels[0] | [., .shapes[]] | map("\(.verdict) \(.change_percent | round)") | join(", ")'
    rocprof compare base reordered --json
    assert_jq "$verdicts" 'same 0, same 0, same 0, same 0'
    rocprof compare base retiled --json
    assert_jq "$verdicts" 'faster -10, faster -10, faster -10, faster -10'
    rocprof compare base retiled
    assert_contains '64 of 256 → 256 of 256, so shapes are paired in the order of launch'
    rocprof compare base longer --fail-over 5 --json
    assert_status 2
    assert_jq "$verdicts" 'unsure 0, same 0, same 0, same 0'
}

@test "other problem sizes earn no verdict, and neither do the short launches alone" {
    sweep base gemm 16:40000 64:160000 256:640000
    sweep smaller gemm 4:10000 16:40000 64:160000
    sweep split gemm 16:40000 100:200000 128:200000 200:300000
    local run
    for run in smaller split; do
        rocprof compare base $run --fail-over 5 --json
        assert_status 2
        assert_jq '.kernels[0] | [.verdict, (.shapes | map(.verdict) | unique)]' '["unsure",["same"]]'
        assert_contains 'shapes that one run lacks' "$stderr"
    done
    sweep many gemm 4:1000{,,,,,,,,} 256:9000000
    sweep trimmed gemm 4:700{,,,,,,,,} 256:9000000
    rocprof compare many trimmed --json
    assert_jq '.kernels[0] | [.verdict, .shapes[].verdict]' '["same","same","faster"]'
}

@test "a kernel has no bound while the unit that may limit it was not counted" {
    sed -E '1s/"sm__(throughput|issue|pipe|inst_exec)/"other__\1/g' "$RECORDINGS/limits/ncu.csv" >none.csv
    sed -E '1s/"sm__(throughput|issue|pipe_fma)/"other__\1/g' "$RECORDINGS/limits/ncu.csv" >some.csv
    local file
    for file in none.csv some.csv; do
        rocprof analyze $file --json
        assert_jq '[.kernels[] | select(.bound == "latency" or .bound == "grid")]' '[]'
        assert_jq 'any(.kernels[]; .bound == null and (.next | test("Collect sm__")))' true
    done
}

@test "timestamps that were rounded give no time, also when written out in full" {
    mkdir run
    printf '%s\n' Kernel_Name,Start_Timestamp,End_Timestamp k,1338670000000000,13386{7,8}0000000000 >run/pmc_perf.csv
    rocprof analyze ./run --json
    assert_jq '.kernels[0].total_ns' null
    assert_contains 'were rounded' "$stderr"
}

@test "a point between thousands is not taken for a decimal point in a pipe either" {
    local header='"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"'
    rocprof analyze <(printf '%s\n' "$header" '"0","1","k","gpu__time_duration.sum","ns","41.632"')
    assert_status 1
    assert_contains 'the point in 41.632 may mark' "$stderr"
    rocprof analyze <(printf '%s\n' "$header" '"0","1","k","gpu__time_duration.sum","us","41.63"') --json
    assert_jq '.kernels[0].total_ns | round' 41630
}

@test "the tables of metrics fit 80 columns" {
    need script
    local command
    for command in "analyze limits" "compare limits limits"; do
        CK_WORKLOAD_DIR=$RECORDINGS NO_COLOR=1 TERM=xterm COLUMNS=80 \
            run -0 script -qec "stty cols 80; ck rocprof $command" /dev/null </dev/null
        assert_contains 'DRAM Traffic'
        assert_equal "$(tr -d '\r' <<<"$output" | LC_ALL=C.UTF-8 grep -E '  ' | LC_ALL=C.UTF-8 grep -E '.{81}')" ''
    done
}

@test "kernels with different names pair on request, and the totals are always given" {
    sweep old tiled 64:200000
    sweep new warps 32:100000
    rocprof compare old new
    assert_matches 'Total time: 2.01 ms before, 1 ms after \(-50.0%\).*--pair'
    rocprof compare old new --pair tiled=warps --json
    assert_jq '[(.kernels | map(.verdict)), .before.total_ns, .total_change_percent]' '[["faster"],2009000,-50]'
    rocprof compare old new --pair warps=tiled
    assert_status 1
    assert_contains "'warps' matches 0 in old" "$stderr"
}

@test "a gain from warm caches shows, and runs that were collected differently get no verdict" {
    rocprof compare "$RECORDINGS"/{forward,backward} --json
    assert_jq '.kernels[0] | [.verdict, (.change_percent | round)]' '["faster",-29]'
    local change
    for change in '.profiler_args = ["--set", "full"]/faster' '.launches = 0/unsure' '.kernels = []/unsure' \
        '.profiler_args = ["--clock-control=base"]/unsure'; do
        rm -rf other && cp -r "$RECORDINGS/backward" other
        jq "${change%/*}" "$RECORDINGS/backward/ck-run.json" >other/ck-run.json
        rocprof compare "$RECORDINGS/forward" other --json
        assert_jq '.kernels[0].verdict' "${change#*/}"
    done
    rocprof compare "$RECORDINGS/forward" other --fail-over 5
    assert_status 2
    assert_contains "No verdict: only the second was recorded with '--clock-control base'"
    cp "$RECORDINGS/backward/ncu.csv" foreign.csv
    rocprof compare "$RECORDINGS/forward" foreign.csv
    assert_contains 'No verdict: the first was timed with the caches as the program leaves them'
}
