#!/usr/bin/env bats
# The files of rocprofv3, rocprof, nsys and PyTorch. Every fixture holds the same three launches.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; quoted text is for other programs
load ../../support/common

setup() {
    need jq sqlite3
    TRACES=$FIXTURES/traces
    cp "$TRACES"/*.{csv,json} .
    sqlite3 rocpd.db <"$TRACES/rocpd.sql" >/dev/null
    sqlite3 nsys.sqlite <"$TRACES/nsys.sql"
    mkdir no-gpus tmp
    export CK_SYSROOT=$PWD/no-gpus CK_WORKLOAD_DIR=$PWD/runs STAND_IN_DATABASE=$PWD/nsys.sqlite TMPDIR=$PWD/tmp
}

TIMED=(run_kernel_trace.csv counters.csv rocprof.csv pytorch.json rocprofv3.json rocpd.db nsys.sqlite)
TOTALS='[["void gemm<float, 8>(float*)",2,8001],["fill",1,2000]]'

analyze() {
    run --separate-stderr ck rocprof analyze "$@"
}

# assert_totals RUN [EXPECTED]
assert_totals() {
    analyze "$1" --json
    assert_success
    assert_jq '.kernels | map([.name, .count, .total_ns])' "${2:-$TOTALS}"
}

# assert_refused RUN TEXT
assert_refused() {
    analyze "$1"
    assert_status 1
    assert_equal "$output" ''
    assert_contains "$2" "$stderr"
}

@test "every format gives the same launches and busy time, under any name and gzipped" {
    local file
    for file in "${TIMED[@]}"; do
        gzip -c "$file" >'a ?#%.txt'
        assert_totals 'a ?#%.txt'
        assert_totals "$file"
        assert_equal "$stderr" ''
        assert_jq '[.span_ns, (.gpus | map([.id, .busy_ns, .busy_percent]))]' '[10000,[[2,4000,40],[3,5000,50]]]'
        [[ $file == counters.csv ]] || assert_jq '.kernels[0] | [.vgprs, .lds_bytes]' '[64,8192]'
    done
    assert_equal "$(find tmp . -name 'ck-*' -o -name '*.db-*')" ''
}

@test "the GPU that ran the kernels is named, and the environment is nowhere" {
    local file
    for file in run_kernel_trace.csv:gfx942 rocprofv3.json:gfx942 rocpd.db:gfx942 pytorch.json:sm_90 nsys.sqlite:sm_90; do
        analyze "${file%:*}" all dispatches --json --html page.html
        assert_jq .target "${file#*:}"
        assert_lacks hunter2 "$output$stderr$(<page.html)"
    done
}

@test "counters are listed, with their parts added up" {
    local file
    for file in counters.csv rocprof.csv rocprofv3.json rocpd.db; do
        analyze "$file" --json
        assert_jq '.metrics | map([.name, .values])' '[["SQ_WAVES",{"Avg":22,"Min":1,"Max":33}]]'
    done
    analyze pytorch.json lds
    assert_success
    assert_contains 'holds no counters' "$stderr"
}

@test "statistics have totals, and earn no median and no verdict" {
    assert_totals run_kernel_stats.csv
    assert_jq '.kernels[0] | [.mean_ns, .median_ns]' '[4000.5,null]'
    sed -i 's/,2,8001/,200,800100/' run_kernel_stats.csv
    run --separate-stderr ck rocprof compare run_kernel_stats.csv run_kernel_stats.csv --fail-over 5 --json
    assert_status 2
    assert_jq '.kernels[0].verdict' unsure
    run ck rocprof compare run_kernel_trace.csv run_kernel_stats.csv
    assert_contains 'No verdict: statistics hold only totals'
    analyze run_kernel_stats.csv -d 0
    assert_contains 'holds only totals' "$stderr"
    printf '%s\n' Name,Calls,TotalDurationNs hipLaunchKernel,2,5 __hipPushCallConfiguration,2,1 >api.csv
    assert_refused api.csv 'statistics of API calls'
}

@test "any two kinds are compared, the largest difference first" {
    local file
    for file in "${TIMED[@]}" run_kernel_stats.csv "$FIXTURES/rocprof/wide" "$FIXTURES/rocprof/ncu-details.csv"; do
        ck rocprof compare "$file" counters.csv >/dev/null
        ck rocprof compare nsys.sqlite "$file" >/dev/null
    done
    sqlite3 nsys.sqlite "UPDATE StringIds SET value = 'void gemm<float, (int)8>(T1 *)' WHERE id = 1;
        INSERT INTO StringIds VALUES (4, 'void gemm<float, (int)4>(T1 *)');
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET end = end - 1500 WHERE demangledName = 2;
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, demangledName) VALUES (100, 800, 4)"
    run ck rocprof compare pytorch.json nsys.sqlite --json
    assert_jq '[.difference_ns, (.kernels | map([.name, .difference_ns]))]' \
        '[-800,[["fill",-1500],["void gemm<float, (int)4>(T1 *)",700],["void gemm<float, 8>(float*)",0]]]'
    run ck rocprof compare pytorch.json nsys.sqlite --top 1
    assert_matches 'fill +2 µs +500 ns +-1.5 µs +1/1.*2 more +8 µs +8.7 µs +\+700 ns.*Together +10 µs +9.2 µs +-800 ns'
}

@test "a trace is not diagnosed, and is judged only against times of its own sort" {
    analyze rocpd.db --json
    assert_jq '.kernels[0] | [.bound, .shapes[0].workgroups, .shapes[0].workgroup_size]' '[null,[4,2,1],[256,1,1]]'
    analyze pytorch.json
    assert_matches 'gemm<float, 8> +4.2 of 256 +64 +8.00? KiB'
    run ck rocprof compare pytorch.json "$FIXTURES/rocprof/ncu-details.csv"
    assert_contains 'No verdict: only the second was timed by ncu'
    run ck rocprof compare run_kernel_trace.csv counters.csv
    assert_contains 'No verdict: only the second was timed with counters'
    run ck rocprof compare "$SOURCE_DIR"/examples/traces/{before,after}.json.gz
    assert_contains 'No significant change in the kernels that both runs have.'
}

@test "a folder is one run: its best file, its processes together, or its passes joined" {
    mkdir -p out/host passes/pmc_{1,2} named
    cp run_* out/host
    assert_totals out
    assert_jq .files '["out/host/run_kernel_trace.csv"]'
    cp run_kernel_trace.csv out/host/8_kernel_trace.csv
    assert_refused out 'hold the same launches'
    sed -i 's/001,/011,/g; s/3002,/3012,/' out/host/8_kernel_trace.csv
    assert_totals out '[["void gemm<float, 8>(float*)",4,16002],["fill",2,4000]]'
    sed 's/,17/,18/g' run_kernel_trace.csv >out/host/9_kernel_trace.csv
    assert_refused out 'holds several recordings'
    assert_contains out/host/9_kernel_trace.csv "$stderr"

    cp counters.csv passes/pmc_1/1_counter_collection.csv
    sed 's/SQ_WAVES/SQ_INSTS/; s/,3002/,9002/' counters.csv >passes/pmc_2/2_counter_collection.csv
    assert_totals passes
    assert_jq '.metrics | map([.name, .values.Avg])' '[["SQ_WAVES",22],["SQ_INSTS",22]]'
    sed -i s/fill/other/ passes/pmc_2/*
    assert_refused passes 'passes cannot be joined'

    cp run_kernel_trace.csv named/results_kernel_trace.csv
    cp run_agent_info.csv named/results_agent_info.csv
    assert_totals named
    cp rocprof.csv named/pmc_perf.csv
    assert_totals named
    assert_jq .format 'rocprof CSV'
}

@test "no rank is left out of a folder: not a killed one, nor one deep down or behind a link" {
    local name
    mkdir -p out/a/b/c/d/e other torch
    cp run_kernel_trace.csv out/7_kernel_trace.csv
    sed 's/001,/011,/g; s/3002,/3012,/' run_kernel_trace.csv >out/a/b/c/d/e/8_kernel_trace.csv
    sed 's/001,/021,/g; s/3002,/3022,/' run_kernel_trace.csv >other/9_kernel_trace.csv
    ln -s ../other out/link && ln -s .. out/a/loop
    touch out/{notes.csv,7_hip_api_trace.csv,config.json}
    assert_totals out '[["void gemm<float, 8>(float*)",6,24003],["fill",3,6000]]'
    touch out/6_kernel_trace.csv
    assert_refused out 'out/6_kernel_trace.csv is empty or unfinished'
    cp pytorch.json torch/0.json
    echo '{"batch": 8}' >torch/config.json
    assert_totals torch
    for name in 1.json 1.json.gz 1.json.tmp; do
        touch torch/$name
        assert_refused torch "torch/$name is empty or unfinished"
        rm torch/$name
    done
}

@test "other files, links and trees beside a trace are not in its way" {
    mkdir -p runs/{new/cache/a/b/c,old} data/many
    cp pytorch.json runs/new/alpha_7.pt.trace.json && cp pytorch.json runs/old/alpha_8.pt.trace.json
    touch runs/new/config.json
    echo '[1, 2]' >runs/new/shapes.json
    printf '\x1f\x8bjunk' >runs/new/cache/a/b/c/kernel.json.gz
    cp pytorch.json data/other.json
    ln -s .. runs/new/up && ln -s ../../data runs/new/data
    assert_totals runs/new
    seq -f data/many/%g.json 5000 | xargs touch
    assert_totals runs/new
    touch data/beta_9.pt.trace.json.gz
    assert_refused runs/new 'runs/new/data/beta_9.pt.trace.json.gz is empty or unfinished'
}

@test "a trace that lacks a GPU or the kernels of graphs gets no verdict" {
    sqlite3 nsys.sqlite 'INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT k.* FROM CUPTI_ACTIVITY_KIND_KERNEL k, generate_series(1, 9)'
    ck rocprof compare nsys.sqlite nsys.sqlite --fail-over 5
    cp nsys.sqlite graphs.sqlite && cp nsys.sqlite rank.sqlite
    sqlite3 graphs.sqlite 'CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 1 AS start, 900000 AS end'
    run -2 ck rocprof compare nsys.sqlite graphs.sqlite --fail-over 5
    assert_matches 'unsure.*No verdict: the second lacks the kernels of its CUDA graphs'
    sqlite3 rank.sqlite 'DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE deviceId = 3'
    run -2 ck rocprof compare nsys.sqlite rank.sqlite --fail-over 5
    assert_matches 'unsure.*No verdict: the first has kernels on 2 GPUs, and the second on 1'
}

@test "nsys's files are one run only if their sessions overlap" {
    mkdir reports
    sqlite3 nsys.sqlite 'CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT 1700000000000000000 AS utcEpochNs'
    cp nsys.sqlite reports/1.sqlite
    cp nsys.sqlite reports/2.sqlite
    sqlite3 reports/2.sqlite 'UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 6000'
    assert_totals reports '[["void gemm<float, 8>(float*)",4,16002],["fill",2,4000]]'
    assert_jq .span_ns 16000
    sqlite3 reports/2.sqlite 'UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = utcEpochNs + 6000'
    assert_refused reports 'holds several recordings'
}

@test "ranks that each call their GPU 0 are kept apart" {
    sqlite3 nsys.sqlite 'ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD globalPid;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET globalPid = (1 << 48) + ((100 + deviceId) << 24), deviceId = 0;
        CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
        INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (2, 0, 102), (3, 0, 103)'
    analyze nsys.sqlite --json
    assert_jq '[.target, (.gpus | map([.id, .busy_ns]))]' '["sm_90",[[2,4000],[3,5000]]]'
}

@test "PyTorch on ROCm: copies are no kernels, and a grid in threads is read as one" {
    jq -n '{ph: "X", cat: "kernel", ts: 1, dur: 2} as $event | {traceEvents: [
        $event + {name: ("CopyHostToDevice", "Marker", "MEMORY_COPY_DEVICE_TO_HOST")},
        $event + {name: "norm", args: {correlation: 1, grid: [1024, 2, 1], block: [256, 1, 1]}},
        $event + {name: "norm", args: {correlation: 2, grid: [4, 2, 1], block: [256, 1, 1]}},
        $event + {cat: "cuda_runtime", name: "hipExtModuleLaunchKernel", args: {correlation: 1}}]}' >file
    assert_totals file '[["norm",2,4000]]'
    assert_jq '.kernels[0].shapes | map(.workgroups)' '[[4,2,1]]'
}

@test "what is not read is named for what it seems to be" {
    assert_refused run_agent_info.csv 'list of CPUs and GPUs'
    assert_contains "PyTorch's trace" "$stderr"
    echo '"Domain","Function","Start_Timestamp"' >file && assert_refused file 'trace of API calls'
    echo '{"version": 3}' >file && assert_refused file 'JSON, but no trace'
    echo '{"traceEvents": [{"ph": "X", "cat": "cpu_op"}]}' >file && assert_refused file ProfilerActivity.CUDA
    printf '\n\0\1' >file.pftrace && assert_refused file.pftrace Perfetto
    sqlite3 other.db 'CREATE TABLE notes (text)' && assert_refused other.db 'none of rocprofv3 or nsys'
    sqlite3 nsys.sqlite 'DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 1 AS start, 9 AS end'
    assert_refused nsys.sqlite --cuda-graph-trace=node
}

@test "a file that was edited reads the same" {
    sed 's/"fill"/" fill "/; s/$/\r/' run_kernel_trace.csv >file && assert_totals file
    sed '1s/$/,Remarks/; 2,$s/$/,checked/' rocprof.csv >file && assert_totals file
    sed 's/"dur": 3.001/"dur": "3.001"/' pytorch.json >file && assert_totals file
    sed '$a Total,3,10001,,100' run_kernel_stats.csv >file && assert_totals file
    sed 1s/Counter_Name/Other/ counters.csv >file && assert_refused file Counter_Name
}

@test "damage is refused, and a lost time adds nothing" {
    head -c 500 pytorch.json >file && assert_refused file truncated
    head -c 9000 nsys.sqlite >file && assert_refused file 'truncated or damaged'
    tr , ';' <rocprof.csv >file && assert_refused file semicolons
    sed 's/1700000000000000001/1.7E+18/' run_kernel_trace.csv >file && assert_refused file spreadsheet
    echo rows >rocpd.db-wal && assert_refused rocpd.db 'is unfinished'
    ln -s rocpd.db link && assert_refused link 'is unfinished'
    sqlite3 nsys.sqlite 'PRAGMA cache_size = 1; BEGIN; CREATE TABLE more AS SELECT zeroblob(99999)' \
        '.system cp nsys.sqlite half.db' '.system cp nsys.sqlite-journal half.db-journal'
    assert_refused half.db 'is unfinished'
    sed 's/5001,10001/5001,0/' rocprof.csv >file
    assert_totals file '[["void gemm<float, 8>(float*)",2,3001],["fill",1,2000]]'
    assert_contains '1 of 3 dispatches have no time' "$stderr"
}

@test "a database's views can neither run for ever nor load code" {
    sqlite3 endless.db "CREATE VIEW kernels AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT 'k' AS name, i AS start, i AS end FROM n WHERE i < 0"
    assert_refused endless.db 'takes more work'
    sqlite3 slow.db "CREATE VIEW kernels AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT 'k' AS name, i AS start, i AS end FROM n WHERE length(randomblob(500000)) < 0"
    assert_refused slow.db 'takes more work'
    sqlite3 loading.db "CREATE VIEW kernels AS SELECT load_extension('./none') AS name, 1 AS start, 2 AS end"
    assert_refused loading.db 'unsafe use of load_extension'
}

@test "a report goes through the vendor's exporter, or gets the command" {
    echo 'NVIDIA Tegra Profiler Report' >'my run.nsys-rep'
    cp "$FIXTURES/rocprof/ncu-details.csv" details
    printf 'NVR\0' >kernel.ncu-rep
    printf '#!/bin/sh\ncat details\n' >ncu && chmod +x ncu
    CK_NCU_BIN=$PWD/ncu assert_totals kernel.ncu-rep \
        "$(ck rocprof analyze details --json | jq -c '.kernels | map([.name, .count, .total_ns])')"
    PATH=$TRACES:$PATH assert_totals 'my run.nsys-rep'
    assert_equal "$(ls tmp)" ''
    [[ $(ck rocprof run t --dry-run --trace --profiler nsys true 2>&1) == *'not found'* ]] || skip 'nsys is installed'
    assert_refused 'my run.nsys-rep' "nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'"
}

@test "run --trace saves a run with either tracer, in one pass" {
    local tracer
    PATH=$TRACES:$PATH
    for tracer in rocprofv3 nsys; do
        ck rocprof run "$tracer" --trace --profiler "$tracer" sh -c 'echo "$0" >>passes' 'a b'
        assert_totals "$tracer"
        assert_equal "$(jq -r .profiler "runs/$tracer/ck-run.json")" "$tracer"
    done
    assert_equal "$(<passes)" $'a b\na b'
    run ck rocprof list --json
    assert_jq '.runs | map([.has_data, .gpu])' '[[true,"NVIDIA H100 (sm_90)"],[true,"MI300X (gfx942)"]]'
    # This nsys cannot leave out the environment.
    assert_equal "$(stat -c %a runs/nsys/ck-trace)" 700
    STAND_IN_HELP=--discard-environment run ck rocprof run t --dry-run --trace --profiler nsys true
    assert_contains '--cuda-graph-trace=node --discard-environment=true'
    run ck rocprof run t --dry-run --trace --profiler nsys --profiler-arg=-t --profiler-arg=cuda,nvtx true
    assert_contains 'profile --sample=none'

    run ck rocprof run rocprofv3 --trace sh -c 'exit 7'
    assert_status 7
    STAND_IN_IDLE=1 run ck rocprof run rocprofv3 --trace true
    assert_status 1
    assert_contains 'traced no kernel'
    assert_totals rocprofv3
    run ck rocprof run t --trace -b lds true
    assert_status 1
    ck rocprof clean rocprofv3 nsys
    assert_equal "$(ls -A runs)" ''
}

# bats test_tags=conformance
@test "real files give the totals that were computed without ck, in little JSON" {
    need_test_data
    local file expected rows=0
    while IFS=$'\t' read -r file expected; do
        file=$CK_TEST_DATA/traces/$file
        assert_equal "$(ck rocprof analyze "$file" --json | jq -r '.kernels |
            [(map(.count) | add), length, (map(.total_ns) | add), .[0].total_ns, .[0].count, .[0].name] | @tsv')" "$expected"
        rows=$((rows + 1))
    done < <(tail -n +2 "$CK_TEST_DATA/traces/expected.tsv")
    ((rows >= 13))
    need script
    NO_COLOR=1 TERM=xterm script -qec 'stty cols 80; ck rocprof compare "$CK_TEST_DATA"/traces/nsys-before.sqlite.gz \
        "$CK_TEST_DATA"/traces/nsys-after.sqlite.gz' /dev/null </dev/null | tr -d '\r' >comparison
    assert_contains Interval "$(<comparison)"
    assert_equal "$(jq -R 'select(test("  ") and length > 80)' comparison)" ''
    for file in "$CK_TEST_DATA"/traces/{torch-norm-mi300.json.gz,v3-matmul_kernel_trace.csv}; do
        ck rocprof compare "$file" "$file" --json >comparison
        (($(wc -c <comparison) < 2000 * $(jq '.kernels | length' comparison)))
    done
}
