#!/bin/bash
# ck rocprof analyze: a small real run against start-up, and large ones against a bare CSV pass.
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"

# make_run DIR DISPATCHES: 2,700 columns, about 16.7 kB a row.
make_run() {
    mkdir "$1"
    cp "$SOURCE_DIR/tests/fixtures/rocprof/wide/sysinfo.csv" "$1"
    awk -v rows="$2" 'BEGIN {
        srand(1)
        count = split("GRBM_GUI_ACTIVE SQ_LDS_IDX_ACTIVE SQ_LDS_BANK_CONFLICT SQ_ACTIVE_INST_LDS " \
            "SQ_INSTS_LDS SQ_LDS_ATOMIC_RETURN SQ_LDS_ADDR_CONFLICT SQ_LDS_UNALIGNED_STALL " \
            "SQ_LDS_MEM_VIOLATIONS", names, " ")
        printf "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp"
        for (column = 1; column <= 2696; column++)
            printf ",%s", column % 250 == 0 && column / 250 <= count ? names[column / 250] : "C" column
        print ""
        for (kind = 0; kind < 20; kind++)
            for (column = 1; column <= 2696; column++)
                counters[kind] = counters[kind] "," (rand() < 0.435 ? "0.0" : int(rand() * 1e5) ".0")
        for (row = 0; row < rows; row++)
            printf "%d,\"void gemm<float, %d>(float*, int)\",7161652680%05d,7161652682%05d%s\n",
                row, row % 20, row, rand() * 99999, counters[row % 20]
    }' >"$1/pmc_perf.csv"
    sync "$1/pmc_perf.csv" # or writing it back would slow what follows
}

make_run large 10000
size=$(($(stat -c %s large/pmc_perf.csv) / 1000000))
time_in_turns 'ck rocprof analyze large 12' "$BENCH_PROGRAMS/bare_libcsv large/pmc_perf.csv"
report_ratio "10,000 dispatches ($size MB), block 12 / bare libcsv" "${TIMES[@]:0:2}" at-most 1.3
report '10,000 dispatches, block 12: peak memory' \
    "$(peak_rss_mb ck rocprof analyze large 12 2>/dev/null)" at-most 50 MB

make_run tenfold 100000
time_in_turns 'ck rocprof analyze tenfold 12' 'ck rocprof analyze large 12'
report_ratio '100,000 dispatches / 10,000, block 12' "${TIMES[@]}" at-most 10
rm -r tenfold

need_test_data
small="ck rocprof analyze $CK_TEST_DATA/rocprof/workloads/real_mi300x_vcopy"
small+=" --defs $CK_TEST_DATA/rocprof/defs/3.3.0/gfx942"
time_commands 'ck --help' "$small 12" "$small all"
report_ratio 'three dispatches, block 12 / ck --help' "${TIMES[1]}" "${TIMES[0]}" at-most 10
report_ratio 'three dispatches, all blocks / ck --help' "${TIMES[2]}" "${TIMES[0]}" at-most 50
