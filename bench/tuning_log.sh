#!/bin/bash
# The memory that ck tune config needs for a large log. LOG_MB makes it smaller.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
megabytes=${LOG_MB:-1000}

# Eight ranks and 50,000 sizes, amid other output.
awk 'BEGIN {
    for (i = 1; i <= 50000; i++)
        printf "%d: hipblaslt-bench --api_method c -m 4096 -n %d -k 1024 --lda 1024 --ldb 1024 --ldc 4096 --ldd 4096 --alpha 1 --beta 0 --transA T --transB N --batch_count 1 --a_type f32_r --b_type f32_r --c_type f32_r --d_type f32_r --compute_type f32_r\n%d: step %d\n", i % 8, i, i % 8, i
}' >part
copies=$((megabytes * 1000000 / $(wc -c <part) + 1))
echo 'BenchmarkProblems: [[{OperationType: GEMM, DataType: s}]]' >template.yaml

peak=$(peak_rss_mb ck tune config <(for ((i = 0; i < copies; i++)); do cat part; done) --template template.yaml -o out.yaml)
(($(grep -c Exact out.yaml) == 50000)) || fail 'the config lacks sizes'
report "Peak memory for a log of $megabytes MB with 50,000 sizes" "$peak" at-most 100 MB
