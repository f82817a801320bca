#!/bin/bash
# The total time of tasks that are split by kernels, against that of tasks split by sizes.
# COMPILE_MS makes it shorter.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export CK_SYSROOT=$SCRATCH/machine COMPILE_MS=${COMPILE_MS:-200}
mkdir -p "$CK_SYSROOT"/{dev,sys,proc}

# Compiling a kernel takes as long as timing it on 40 sizes: 80% of a task that has 10.
cat >tuner <<'END'
#!/bin/bash
kernels=$(grep DepthU "$1" | tr , '\n' | wc -l)
rows=$(sed -n 's/.*Exact: \(.*\)/[\1, [0, 1000.0]],/p' "$1")
sleep "$((kernels * COMPILE_MS * (40 + $(wc -l <<<"$rows")) / 40))e-3"
mkdir 3_LibraryLogic
echo "[{MinimumRequiredVersion: 4.44.0}, aldebaran, gfx90a, [Device 0050], {OperationType: GEMM},
    [{DepthU: 8}], [2, 3, 0, 1], [$rows], null]" >3_LibraryLogic/logic.yaml
echo 'clientExit=0 (PASS)'
END
chmod +x tuner
printf '%s\n' 'LibraryLogic: {}' 'BenchmarkProblems:' '- - {OperationType: GEMM}' \
    "  - ForkParameters: [DepthU: [$(seq -s , 16)]]" '    BenchmarkFinalParameters:' '    - ProblemSizes:' >gemm.yaml
seq -f '      - Exact: [%g, 64, 1, 64]' 80 >>gemm.yaml

# task_seconds sizes|kernels
task_seconds() {
    ck tune run gemm.yaml "$1" --tasks 8 --split-by "$1" -j 8 --tensile ./tuner --json >run.json 2>log ||
        fail "$(<log)" || return
    jq '[.tasks[].seconds] | add' run.json
}

by_sizes=$(task_seconds sizes)
by_kernels=$(task_seconds kernels)
report_ratio 'Total time of 8 tasks split by kernels / by sizes' "$by_kernels" "$by_sizes" at-most 0.4
