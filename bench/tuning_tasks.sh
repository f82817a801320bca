#!/bin/bash
# The growth of ck's own CPU time with the number of a tuning's tasks.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"
export CK_SYSROOT=$SCRATCH/machine
mkdir -p "$CK_SYSROOT"/{dev,sys,proc}

# A tuner that does as little as it can, so that it hides none of ck's growth.
cat >tuner <<'END'
#!/bin/sh
while read -r line; do
    case $line in *Exact:*) size=${line#*Exact: } ;; esac
done <"$1"
mkdir 3_LibraryLogic
echo "[{MinimumRequiredVersion: 4.44.0}, aldebaran, gfx90a, [Device 0050], {OperationType: GEMM},
    [{DepthU: 8}], [2, 3, 0, 1], [[$size, [0, 1000.0]]], null]" >3_LibraryLogic/logic.yaml
echo 'clientExit=0 (PASS)'
END
chmod +x tuner

# cpu_seconds TASKS: user and system time of ck and all that it starts.
cpu_seconds() {
    printf '%s\n' 'LibraryLogic: {}' 'BenchmarkProblems:' '- - {OperationType: GEMM}' \
        '  - BenchmarkFinalParameters:' '    - ProblemSizes:' >gemm.yaml
    seq -f '      - Exact: [%g, 64, 1, 64]' "$1" >>gemm.yaml
    /usr/bin/time -f '%U + %S' -o seconds ck tune run gemm.yaml "out-$1" --task-size 1 -j 2 --tensile ./tuner \
        &>log || fail "$(<log)" || return
    jq -n "$(<seconds)"
}

few=$(cpu_seconds 500)
many=$(cpu_seconds 5000)
report_ratio 'CPU time of a tuning of 5,000 tasks / of 500' "$many" "$few" at-most 11
