#!/bin/bash
# ck kernels on 1,000 kernels: listing them with their hashes against LLVM's objcopy, bundler and
# readelf and against cuobjdump, and --asm of one against disassembling all.
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"
# shellcheck source=tests/support/toolchains.bash
source "$SOURCE_DIR/tests/support/toolchains.bash"
need_hip_clang
need "$LLVM_BIN"/llvm-{objcopy,objdump,readelf}
need_nvcc
need_cuobjdump

fixtures=$SOURCE_DIR/tests/fixtures/kernels
version=$(cat "$fixtures"/{many.hip,many.cu,device.h} | cksum | cut -d ' ' -f 1)

# make_program PATH [FLAG...]
make_program() {
    "$HIP_CLANG" -x hip -nogpuinc -nogpulib -O2 -fPIC --offload-arch=gfx942 "${@:2}" \
        -c "$fixtures/many.hip" -o many.o && "$HIP_CLANG" many.o -lamdhip64 -o "$1"
}

cat >pipeline <<END
#!/bin/sh -e
$LLVM_BIN/llvm-objcopy -O binary --only-section=.hip_fatbin "\$1" fatbin
$LLVM_BIN/clang-offload-bundler --unbundle --type=o --input=fatbin --output=device.co \\
    --targets=hipv4-amdgcn-amd-amdhsa--gfx942
if [ \$# = 1 ]; then $LLVM_BIN/llvm-readelf --notes device.co; else $LLVM_BIN/llvm-objdump -d device.co; fi
END
chmod +x pipeline

# measure KIND [FLAG...]
measure() {
    local program
    program=$(cached "many-kernels-$1-$version" make_program "${@:2}")
    [[ $(ck kernels "$program" --json | jq '[.kernels[].code_hash | strings] | length') == 1000 ]] || fail "ck misses kernels"
    [[ $(./pipeline "$program" | grep -c vgpr_count) == 1000 ]] || fail "the pipeline misses kernels"
    time_commands --runs 15 "./pipeline $program" "ck kernels $program"
    report_ratio "LLVM tools / ck kernels, 1,000 kernels, $1" "${TIMES[0]}" "${TIMES[1]}" at-least 5
}

measure plain
measure compressed --offload-compress

# measure_asm VENDOR FILE NAME_PATTERN FULL_DISASSEMBLY
measure_asm() {
    [[ $(ck kernels "$2" --asm --filter "$3" --json | jq -c '[.kernels[].asm | length > 50]') == '[true]' ]] ||
        fail "ck does not disassemble one kernel"
    time_commands --runs 1 --warmup 0 "ck kernels $2 --asm --filter '$3'" "$4"
    report_ratio "--asm of one kernel / full disassembly, $1" "${TIMES[0]}" "${TIMES[1]}" at-most 0.2
}

# With 5 KB of code in each kernel, as Composable Kernel's gemm example has.
program=$(cached "many-kernels-long-$version" make_program -DINSTRUCTIONS=1250)
measure_asm AMD "$program" '256, 160, 160, 40,' "./pipeline $program --disassemble"

make_cuda_object() {
    nvcc -c -arch=sm_90 "$fixtures/many.cu" -o "$1"
}

object=$(cached "many-kernels-cuda-$version" make_cuda_object)
[[ $(ck kernels "$object" --json | jq '[.kernels[].code_hash | strings] | length') == 1000 ]] || fail "ck misses kernels"
time_commands --runs 15 "cuobjdump -res-usage $object" "ck kernels $object"
report_ratio "cuobjdump -res-usage / ck kernels, 1,000 kernels" "${TIMES[0]}" "${TIMES[1]}" at-least 1
measure_asm NVIDIA "$object" 'smooth<500>' "cuobjdump -sass $object"
