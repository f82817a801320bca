#!/bin/bash
# ck rocprof analyze on large made-up traces, against a bare pass of the library that reads each.
# An argument divides the sizes, for a quick look.
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"
need sqlite3
DIVISOR=${1:-1}

# 200 bytes, less the number of the instance.
NAME='void at::native::vectorized_elementwise_kernel<4, at::native::AUnaryFunctor<float, float, float, '
NAME+='at::native::binary_internal::MulFunctor<float> >, std::array<char*, 2ul>, %d>(int, std::array<char*, 2ul>)'

# make_pytorch FILE LAUNCHES: each has its operator, call, flow events and kernel, in about 1 kB.
make_pytorch() {
    awk -v launches="$2" -v name="$NAME" 'BEGIN {
        srand(1)
        times = "\"pid\": 0, \"tid\": 7, \"ts\": 1365%09d.125"
        host = "{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"aten::mul\", " times ", \"dur\": 9.5, \"args\": " \
            "{\"External id\": 55, \"Input Dims\": [[64, 1024], []], \"Input type\": [\"float\", \"double\"]}},\n" \
            "{\"ph\": \"X\", \"cat\": \"cuda_runtime\", \"name\": \"cudaLaunchKernel\", " times ", \"dur\": 4.5, " \
            "\"args\": {\"External id\": 55, \"correlation\": 115}},\n" \
            "{\"ph\": \"f\", \"id\": 115, " times ", \"cat\": \"ac2g\", \"name\": \"ac2g\", \"bp\": \"e\"},\n"
        kernel = "{\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"" name "\", " times ", \"dur\": %d.%03d, \"args\": " \
            "{\"External id\": 55, \"device\": 0, \"context\": 1, \"stream\": 7, \"correlation\": 115, " \
            "\"registers per thread\": 22, \"shared memory\": 0, \"blocks per SM\": 0.006757, \"grid\": [%d, 1, 1], " \
            "\"block\": [128, 1, 1], \"est. achieved occupancy %%\": 0}},\n"
        print "{\"schemaVersion\": 1, \"traceEvents\": ["
        for (i = 0; i < launches; i++) {
            printf host, 20 * i, 20 * i, 20 * i
            printf kernel, i % 100, 20 * i, 2 + rand() * 20, rand() * 999, 1 + i % 3
        }
        print "{}]}"
    }' >"$1"
}

# make_csv FILE DISPATCHES
make_csv() {
    head -n 1 "$SOURCE_DIR/tests/fixtures/traces/run_kernel_trace.csv" >"$1"
    awk -v rows="$2" -v name="$NAME" 'BEGIN {
        srand(1)
        row = "\"KERNEL_DISPATCH\",\"Agent 2\",%d,\"" name "\",49%08d00000,49%08d%05d,0,0,32,256,1,1,%d,1,1\n"
        for (i = 0; i < rows; i++)
            printf row, i, i % 100, i, i, rand() * 99999, 256 * (1 + i % 3)
    }' >>"$1"
}

# make_sqlite FILE DISPATCHES: the columns of nsys's first versions, about half of today's.
make_sqlite() {
    sqlite3 "$1" "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
        INSERT INTO StringIds SELECT value, printf('$NAME', value) FROM generate_series(0, 99);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT value * 100000 AS start,
            value * 100000 + value * value % 99991 AS end, 0 AS deviceId, 1 AS contextId, 7 AS streamId,
            value AS correlationId, 281477409406976 AS globalPid, value % 100 AS demangledName, 0 AS shortName,
            1 AS launchType, 1 AS cacheConfig, 32 AS registersPerThread, 1 + value % 3 AS gridX, 1 AS gridY,
            1 AS gridZ, 256 AS blockX, 1 AS blockY, 1 AS blockZ, 0 AS staticSharedMemory, 0 AS dynamicSharedMemory,
            0 AS localMemoryPerThread, 0 AS localMemoryTotal, value AS gridId
        FROM generate_series(1, $2)"
}

# measure KIND LABEL TARGET BARE_COMMAND: on a million launches in the file `large`, and on a tenth.
measure() {
    "make_$1" large $((1000000 / DIVISOR))
    "make_$1" tenth $((100000 / DIVISOR))
    sync large tenth # or writing them back would slow what follows
    local label="$2 ($(($(stat -c %s large) / 1000000)) MB)"
    time_commands --warmup 0 --runs 3 'ck rocprof analyze large' "$4" 'ck rocprof analyze tenth'
    report_ratio "$label / bare pass" "${TIMES[@]:0:2}" at-most "$3"
    report_ratio "$label / a tenth of it" "${TIMES[0]}" "${TIMES[2]}" at-most 11
}

measure pytorch 'PyTorch trace' 3 "$BENCH_PROGRAMS/bare_yajl large"
report 'PyTorch trace: peak memory' "$(peak_rss_mb ck rocprof analyze large)" at-most 150 MB
ck rocprof compare tenth tenth --json >comparison
report 'compare --json, for each kernel' \
    "$(jq "$(wc -c <comparison) / 1000 / (.kernels | length)" comparison)" at-most 2 kB
rm large tenth

measure csv 'rocprofv3 CSV' 2 "$BENCH_PROGRAMS/bare_libcsv large"
rm large tenth

measure sqlite 'nsys SQLite' 2 "$BENCH_PROGRAMS/bare_sqlite large \
    'SELECT k.*, value FROM CUPTI_ACTIVITY_KIND_KERNEL k JOIN StringIds ON id = demangledName'"
