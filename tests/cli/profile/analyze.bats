#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common

setup() {
    need jq
    DEFS=$FIXTURES/rocprof/defs/gfx942
    cp -r "$FIXTURES/rocprof/wide" wide
}

analyze() {
    run --separate-stderr ck rocprof analyze "$@"
}

# assert_metric NAME COLUMN EXPECTED
assert_metric() {
    assert_jq ".metrics[] | select(.name == \"$1\") | .values[\"$2\"]" "$3"
}

# assert_like_fixture RUN: it gives the same kernels and metrics as the clean wide files.
assert_like_fixture() {
    local filter='[.kernels, .metrics]'
    analyze "$1" --json
    assert_success
    assert_jq "$filter" "$(ck rocprof analyze "$FIXTURES/rocprof/wide" --json | jq -c "$filter")"
}

assert_refused() {
    assert_status 1
    assert_equal "$output" ''
    assert_contains "$1" "$stderr"
}

# long_rows START END COUNTER=VALUE...: rows of the long layout for the dispatch in $ID and $KERNEL.
long_rows() {
    local pair
    for pair in "${@:3}"; do
        echo "$ID,\"$KERNEL\",4096,$1,$2,${pair%=*},${pair#*=}"
    done
}
LONG_HEADER=Dispatch_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value

@test "top kernels and the LDS block need no definitions, project or profiler" {
    analyze wide --json
    assert_success
    # The timestamps are odd numbers beyond 2^53.
    assert_jq '.kernels | map([.name, .count, .total_ns, .mean_ns, .median_ns])' \
        '[["void ck::gemm<float, 128>(float*, int) [clone .kd]",2,4004,2002,2002],["fill.kd",1,500,500,500]]'
    assert_jq '.metrics[] | select(.id == "12.2.3") | [.name, .unit, .values]' \
        '["Bank Conflicts/Access","Conflicts/access",{"Avg":4,"Min":3,"Max":5}]'
    assert_metric 'LDS Latency' Avg 150
    assert_metric 'LDS Instructions' Avg 40
}

@test "the report leads with the hottest kernels and says what stands out" {
    analyze wide
    assert_matches $'0  gemm<float, 128> +88.9% █+ +2 '
    assert_matches $'\ngemm<float, 128>\n[^\n]*\nIt has 4 bank conflicts per access'
    assert_matches $'\nfill\n([^\n]+\n)?It uses 16 bytes of scratch'
    assert_lacks $'\e'
}

@test "the folder is not written to" {
    before=$(find wide -printf '%p %s %T@ %C@\n')
    analyze wide all --defs "$DEFS"
    assert_success
    assert_equal "$(find wide -printf '%p %s %T@ %C@\n')" "$before"
}

@test "empty columns and missing counters leave blanks, and are named" {
    analyze wide --json
    assert_metric 'Addr Conflict' Avg null
    assert_metric 'Mem Violations' Max null
    assert_jq '.missing_counters | index("SQ_LDS_ADDR_CONFLICT") != null'
    assert_contains 'wide has no values for SQ_ACTIVE_INST_LDS, SQ_LDS_ADDR_CONFLICT' "$stderr"
    sed -i s/,10,/,unknown,/ wide/sysinfo.csv
    analyze wide --json
    assert_metric Utilization Avg null
    assert_contains "no values for \$cu_per_gpu" "$stderr"
}

@test "blocks go by number, name or 'all', and files by the id inside" {
    analyze wide l2 --defs "$DEFS" --json
    assert_jq '.metrics | map(.id)' '["17.1.0","17.1.1","17.2.0","17.2.1"]'
    assert_metric 'Hits per Wave' Value 11
    assert_jq '.metrics[2].values' '{"Min":10,"Q1":15,"Median":20,"Q3":40,"Max":60}'
    analyze wide -b 12.1 17.2.1 --defs "$DEFS/.." --json
    assert_jq '.metrics | map(.id)' '["12.1.0","17.2.1"]'
    analyze wide all --defs "$DEFS" --json
    assert_jq '.metrics | length' 5
    cp -r "$DEFS" wide/definitions
    mv wide/definitions/{1200_lds,0300_misnamed}.yaml
    analyze wide --json
    assert_jq '.metrics | map(.name)' '["Conflict Cycles"]'
}

@test "a run that collected only other blocks shows those by default" {
    echo "filter_blocks: {'17.1': metric_id, SQ: hardware_block}" >wide/profiling_config.yaml
    analyze wide --defs "$DEFS" --json
    assert_jq '.metrics | map(.id)' '["17.1.0","17.1.1"]'
}

@test "unknown blocks, kernels, dispatches and runs are explained" {
    analyze wide ldss
    assert_refused "Did you mean 'lds'"
    analyze wide l2
    assert_refused --defs
    analyze wide 17.1.2 --defs "$DEFS"
    assert_refused 'no metrics for block 17.1.2'
    analyze wide --defs wide
    assert_refused 'holds no metric definitions'
    analyze wide -k 2
    assert_refused 'numbered from 0 to 1'
    analyze wide -k conv
    assert_refused "matches 'conv'"
    analyze wide -d 9
    assert_refused 'ids run from 0 to 2'
    analyze nosuch
    assert_refused "no run 'nosuch'"
    mkdir failed
    analyze failed
    assert_refused 'failed has no data'
}

@test "-k, -d and -n work as the vendor's do" {
    local kernel
    for kernel in 0 gemm 'gemm<*128'; do
        analyze wide -k "$kernel" --json
        assert_metric 'Bank Conflict' Avg 400
        assert_jq '.kernels | map(.selected)' '[true,false]'
    done
    analyze -k 0 1 wide --json
    assert_metric 'Bank Conflict' Min 0
    analyze wide -d 1 2 --json
    assert_metric 'Bank Conflict' Avg 150
    assert_jq '.kernels | map(.count)' '[1,1]'
    analyze wide dispatches -d '>0' --json
    assert_jq '.dispatches | map([.id, .duration_ns])' '[[1,500],[2,3003]]'
    analyze wide -d 0-0 -n per_wave --json
    assert_jq '.metrics[] | select(.id == "12.2.6") | [.values.Avg, .unit]' '[125,"Cycles per wave"]'
    analyze wide -d 0 -n per_cycle --json
    assert_metric 'Bank Conflict' Avg 5
}

@test "files read the same with CRLF, a byte-order mark, blank rows, a title or gzip" {
    sed -i -E 's/,(1338[0-9]+)/,\1.0/g; s/,SQ_INSTS_LDS,/," SQ_INSTS_LDS ",/' wide/pmc_perf.csv
    sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/; 2s/$/\n\r\n,,,\r/' wide/*.csv
    assert_like_fixture wide
    sed -i '1s/^\xef\xbb\xbf/"My run\n/' wide/pmc_perf.csv
    assert_like_fixture wide
    gzip wide/*.csv
    assert_like_fixture wide
}

@test "a workload may lie in a folder named after the GPU" {
    mkdir nested
    mv wide nested/MI300X
    assert_like_fixture nested
    cp -r nested/MI300X nested/MI200
    analyze nested
    assert_refused 'name one of: nested/MI200, nested/MI300X'
}

@test "wide passes are joined by kernel, grid and launch, with mean times" {
    mkdir passes
    cp wide/sysinfo.csv passes
    printf '%s\n' Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,SQ_LDS_IDX_ACTIVE \
        a,1,0,100,20 a,2,0,200,30 a,1,0,300,40 only_here,1,0,1,1 >passes/pmc_perf_0.csv
    printf '%s\n' Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp,SQ_LDS_BANK_CONFLICT \
        a,2,0,400,20 a,1,0,200,10 a,1,0,300,30 | gzip >passes/pmc_perf_1.csv.gz
    printf '%s\n' Kernel_Name,Grid_Size,SQ_INSTS_LDS,SQ_ACCUM_PREV_HIRES \
        a,1,1,7 a,1,1,8 a,2,1,9 >passes/SQ_INST_LEVEL_LDS.csv
    analyze passes 0 12 --json
    assert_jq '.dispatches | map(.duration_ns)' '[150,300,300]'
    assert_jq '.metrics[] | select(.id == "12.2.3") | .values' '{"Avg":2,"Min":1,"Max":3}'
    assert_metric 'LDS Latency' Avg 8
    assert_contains 'left out 1 dispatch that some passes lack' "$stderr"
}

@test "the long layout reads the same merged, in passes and gzipped" {
    mkdir long
    cp wide/sysinfo.csv long
    KERNEL='k<1, 2>'
    {
        echo "$LONG_HEADER"
        ID=8 long_rows 0 50 SQ_LDS_IDX_ACTIVE=30 SQ_INSTS_LDS=2
        ID=7 long_rows 0 10 SQ_LDS_IDX_ACTIVE=20 SQ_INSTS_LDS=2
    } >long/results_0.csv
    {
        echo "$LONG_HEADER"
        ID=7 long_rows 5 105 SQ_LDS_BANK_CONFLICT=10 SQ_INST_LEVEL_LDS_ACCUM=1 SQ_INST_LEVEL_LDS_ACCUM=60
        ID=8 long_rows 5 75 SQ_LDS_BANK_CONFLICT=20 SQ_INST_LEVEL_LDS_ACCUM=1 SQ_INST_LEVEL_LDS_ACCUM=80
    } | gzip >long/results_1.csv.gz
    analyze long 0 12 --json
    assert_jq '.dispatches | map([.id, .duration_ns])' '[[0,100],[1,70]]'
    assert_metric 'Bank Conflicts/Access' Avg 1.5
    assert_metric 'LDS Latency' Avg 35
    assert_jq .warnings '[]'
    in_passes=$output
    zcat -f long/results_* >long/pmc_perf.csv
    analyze long 0 12 --json
    assert_equal "$output" "$in_passes"
    sed -i '$d' long/pmc_perf.csv
    analyze long
    assert_contains 'long/pmc_perf.csv: 1 of 2 dispatches lack some counters' "$stderr"
}

@test "a file cut at any byte of its last row is refused or doubted, by name" {
    local size row length
    size=$(stat -c %s wide/pmc_perf.csv)
    row=$(tail -n 1 wide/pmc_perf.csv | wc -c)
    for ((length = size - row; length < size; length++)); do
        head -c "$length" "$FIXTURES/rocprof/wide/pmc_perf.csv" >wide/pmc_perf.csv
        message=$(ck rocprof analyze wide 2>&1 >/dev/null) || assert_equal "$?" 1
        assert_matches 'wide/pmc_perf.csv.*truncated' "$message"
    done
}

@test "damaged files get a message with the file and the cause" {
    local original=$FIXTURES/rocprof/wide/pmc_perf.csv
    refused_as() {
        cat >wide/pmc_perf.csv
        analyze wide
        assert_refused "$1"
    }
    refused_as 'wide/pmc_perf.csv is empty' </dev/null
    refused_as 'wide holds no dispatches' < <(head -n 1 "$original")
    refused_as 'separated by commas' < <(tr , ';' <"$original")
    refused_as UTF-16 < <(iconv -t UTF-16 "$original")
    refused_as "no header row with 'Kernel_Name'" < <(sed s/Kernel_Name/KernelName/ "$original")
    refused_as "line 2: SQ_LDS_BANK_CONFLICT is 'oops'" < <(sed s/,500,/,oops,/ "$original")
    refused_as 'not a comma' < <(sed 's/,500,/,"5,5",/' "$original")
    refused_as 'must be in double quotes' < <(tr -d '"' <"$original")
    refused_as wide/pmc_perf.csv < <(gzip <"$original" | head -c 150)
}

@test "inputs beyond the limits are refused" {
    { head -n 1 wide/pmc_perf.csv && printf '0,"' && head -c 1200000 /dev/zero | tr '\0' x; } >big
    mv big wide/pmc_perf.csv
    analyze wide
    assert_refused 'longer than 1 MiB'
    { echo -n Kernel_Name, && seq -s, 65536; } >wide/pmc_perf.csv
    analyze wide
    assert_refused 'more than 65536 columns'
    head -c 9000000 /dev/zero | tr '\0' x >wide/pmc_perf.csv
    analyze wide
    assert_refused 'longer than 8 MiB'
    sed -i 's/,2$/,5000/' wide/sysinfo.csv
    analyze wide l2 --defs "$DEFS"
    assert_refused 'the limit is 4096'
}

@test "too many dispatches, metrics or columns of a table are refused" {
    mkdir defs
    table() {
        echo "Panel Config: {data source: [metric_table: {id: 1201, header: {$1}, metric: {$2}}]}" >defs/t.yaml
    }
    table "$(seq -f 'c%g: x' -s ', ' 65)" ''
    analyze wide --defs defs
    assert_refused 'at most 64 columns'
    table 'metric: Metric' "$(seq -f 'm%g: x' -s ', ' 25), placeholder_range: {N: 4096}"
    analyze wide --defs defs
    assert_refused 'more than 100000 metrics'
    { echo Kernel_Name && head -n 10000001 < <(yes k); } >wide/pmc_perf.csv
    analyze wide
    assert_refused 'more than 10000000 dispatches'
}

@test "a formula that cannot be read blanks only its own cell" {
    cp -r "$DEFS" defs
    sed -i s/MAX/GEOMEAN/ defs/1200_lds.yaml
    analyze wide -k 0 --defs defs --json
    assert_jq '.metrics[0].values' '{"Avg":400,"Max":null}'
    assert_matches "defs/1200_lds.yaml.*'Conflict Cycles'.*GEOMEAN" "$stderr"
}

@test "5 KB names are whole in JSON and CSV, short in the table, and text everywhere" {
    name="void ck::big<$(printf 'ck::Tile<%d, float>, ' {1..300})1>(<script>"$'\e'"[2J)"
    printf 'Kernel_Name,Start_Timestamp,End_Timestamp\n"%s",0,5\n=cmd(),0,1\n' "$name" >wide/pmc_perf.csv
    analyze wide --json --html page.html
    assert_jq '.kernels[0].name' "$name"
    assert_lacks '(<script>' "$(<page.html)"
    analyze wide
    assert_lacks $'\e'
    (($(wc -L <<<"$output") < 160))
    analyze wide --csv
    assert_contains 'ck::Tile<300, float>'
    assert_contains "0.1.1,'=cmd(),Count,1,"
}

@test "--csv is one table, and --html never replaces another kind of file" {
    analyze wide --csv
    assert_equal "${lines[0]}" id,name,column,value,unit
    assert_contains $'\n12.2.3,Bank Conflicts/Access,Avg,4,Conflicts/access\n'
    analyze wide --html wide/sysinfo.csv
    assert_refused 'sysinfo.csv'
    cmp wide/sysinfo.csv "$FIXTURES/rocprof/wide/sysinfo.csv"
    analyze wide --html page.html
    assert_contains 'Bank Conflicts/Access' "$(<page.html)"
}

@test "--csv lists the dispatches when block 0 is named" {
    mkdir run
    printf '%s\n' Dispatch_ID,Kernel_Name,Grid_Size,Start_Timestamp,End_Timestamp \
        7,a,64,100,350 9,b,128,400,410 >run/pmc_perf.csv
    analyze run 0 -k a --csv
    assert_equal "$(grep '^0\.2\.' <<<"$output")" \
        $'0.2.0,a,Dispatch,7,\n0.2.0,a,Grid Size,64,\n0.2.0,a,Duration,250,ns'
}

@test "a dispatch that ends before it starts has no time, and is pointed out" {
    mkdir run
    printf '%s\n' Kernel_Name,Start_Timestamp,End_Timestamp a,100,400 a,9000,0 b,500,600 \
        >run/pmc_perf.csv
    analyze run --json
    assert_jq '.kernels | map(.name, .count, .total_ns, .percent)' '["a",2,300,75,"b",1,100,25]'
    assert_contains 'run: left out 1 time whose End_Timestamp is before its start' "$stderr"
}

@test "a run from a newer ck is refused" {
    echo '{"format": 99}' >wide/ck-run.json
    analyze wide
    assert_refused ck-run.json
}

@test "ncu's details page is read from below the program's output, in any unit" {
    analyze "$FIXTURES/rocprof/ncu-details.csv" --json
    assert_jq '.kernels | map(.count)' '[2]'
    assert_metric 'Static Shared Memory' Avg 4096
    sed 's/"Duration","ns","[0-9,]*"/"Duration","ms","1.5"/' "$FIXTURES/rocprof/ncu-details.csv" >ms.csv
    analyze ms.csv --json
    assert_jq '.kernels[0].total_ns' 3000000
}

@test "ncu's raw page gives time, conflicts, occupancy, throughput and the L2 hit rate" {
    analyze "$SOURCE_DIR/examples/recordings/unpadded/ncu.csv" --json
    assert_jq '.kernels[0] | [.count, (.median_ns / 1000 | round)]' '[20,90]'
    assert_jq '[.metrics[] | select(.name | test("Access|Achieved|DRAM Thr|L2 Hit")) | .values.Avg | round]' \
        '[39,92,10,50]'
    assert_jq '.missing_counters | map(select(test("conflicts|warps_active|hit_rate")))' '[]'
    head -c -20 "$SOURCE_DIR/examples/recordings/unpadded/ncu.csv" >cut.csv
    analyze cut.csv
    assert_refused 'cut.csv, line 22'
}

# details VALUE...: ncu's details page with these durations in ns, and a share of $SHARE.
details() {
    local id=0 time
    echo '"ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"'
    for time; do
        echo "\"$id\",\"1\",\"k\",\"Duration\",\"ns\",\"$time\""
        [[ ! $SHARE ]] || echo "\"$id\",\"1\",\"k\",\"L2 Hit Rate\",\"%\",\"$SHARE\""
        id=$((id + 1))
    done
}

@test "ncu's numbers read the same in any locale, or are refused" {
    local spelling words
    for spelling in '41,632/1,234,567/31.89' '41.632/1.234.567/31,89' '41 632/1 234 567/31,89' \
        $'41\xe2\x80\xaf632/1\xc2\xa0234\xc2\xa0567/31,89' "41'632/1'234'567/31.89" 41,632/12,34,567/31.89; do
        IFS=/ read -ra words <<<"$spelling"
        SHARE=${words[2]} details "${words[@]:0:2}" >run.csv
        analyze run.csv --json
        assert_jq '.kernels[0].total_ns' 1276199
        assert_metric 'L2 Hit Rate' Avg 31.89
    done
    SHARE='' details 41.632 >run.csv
    analyze run.csv
    assert_refused 'the point in 41.632 may mark decimals or thousands'
    SHARE=31,89 details 41.632 41.5 >run.csv
    analyze run.csv
    assert_refused 'other decimals follow a comma'
}

@test "the program's output may stand anywhere around ncu's table" {
    local file=$SOURCE_DIR/examples/recordings/unpadded/ncu.csv
    { sed '5a "an open quote, 3' "$file" && printf '%s\n' 'Perf: 1 ms, 2 GB/s' 1024,1024,3.5 PASSED; } >job.csv
    analyze job.csv --json
    assert_jq '[.kernels, .metrics]' "$(ck rocprof analyze "$file" --json | jq -c '[.kernels, .metrics]')"
    SHARE=5 details 100 200 | tr -d '"' | sed '$a Perf: 1 ms, 2 GB/s' >resaved.csv
    SHARE=5 details 100 200 | sed -E 's/"([0-9]+)"/\1/g' | tr '\n' '\r' >text-quoted.csv
    for file in resaved.csv text-quoted.csv; do
        analyze "$file" --json
        assert_jq '.kernels[0].total_ns' 300
    done
}

@test "times that a spreadsheet has rounded are blank" {
    printf '%s\n' Kernel_Name,Start_Timestamp,End_Timestamp a,1.33867E+15,1.33867E+15 \
        b,1.33867E+15,1.33868E+15 c,1.000001e6,1.002001e6 >wide/pmc_perf.csv
    analyze wide --json
    assert_jq '.kernels | map(.name, .total_ns)' '["c",2000,"a",null,"b",null]'
    assert_contains 'left out 2 times whose timestamps were rounded' "$stderr"
}

@test "later versions' definitions and multiplexed counters give the vendor's figures" {
    mkdir run defs
    cp wide/sysinfo.csv run
    echo 'iteration_multiplexing: kernel_launch_params' >run/profiling_config.yaml
    KERNEL=k
    {
        echo "$LONG_HEADER"
        ID=1 long_rows 0 10 READS=100 && ID=2 long_rows 0 10 WRITES=20
        ID=3 long_rows 0 10 READS=200 && ID=4 long_rows 0 10 WRITES=40
        KERNEL=rare ID=5 long_rows 0 10 READS=900
    } >run/results_0.csv
    cat >defs/0200.yaml <<'END'
Panel Config:
  data source:
  - metric_table:
      id: 201
      header: {metric: Metric, value: Avg, unit: Unit, peak: Peak, pct_of_peak: Percent}
      metric:
        Traffic: {value: SUM(READS + WRITES) / SUM($denom), unit: GB/s, peak: 720, pct_of_peak: true}
        Reads: {value: AVG(READS), unit: Requests, peak: 100, pct_of_peak: false}
END
    analyze run 0 2 -k 0 --defs defs --json
    assert_jq '.metrics | map([.unit, .values.Avg, .values.Percent])' '[["GB/s",180,25],["Requests",150,null]]'
    assert_jq '.dispatches | map(.id)' '[1,2,3,4]'
    assert_contains '1 dispatches have no metrics' "$stderr"
}

@test "counters that 3.3 leaves in a level's file are found" {
    printf '%s\n' Kernel_Name,SQ_LDS_MEM_VIOLATIONS a,3 b,6 a,9 >wide/SQC_DCACHE_INFLIGHT_LEVEL.csv
    analyze wide --json
    assert_metric 'Mem Violations' Avg 6
}
