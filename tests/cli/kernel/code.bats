#!/usr/bin/env bats
# AMD's machine code: hashes, pairing, loops, disassembly and differences.
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/hip

# compile SOURCE OUTPUT FLAG...: for gfx90a, unless GPU says.
compile() {
    "$HIP_CLANG" -x hip -nogpuinc -nogpulib -O2 --offload-device-only --no-gpu-bundle-output \
        --offload-arch="${GPU:-gfx90a}" -I "$FIXTURES/kernels" "${@:3}" "$1" -o "$2"
}

setup_file() {
    need jq
    need_hip_clang
    need "$LLVM_BIN"/llvm-{objdump,mc,strip}
    export CODE=$FIXTURES/kernels/code.hip BASE=$FILE_SCRATCH/base.co NO_BARRIER=$FILE_SCRATCH/no-barrier.co
    compile "$CODE" "$BASE"
    compile "$CODE" "$NO_BARRIER" -DNO_BARRIER
}

# changes FILE BASELINE: "name:change" for each kernel that is not the same.
changes() {
    ck kernels "$1" --baseline "$2" --json |
        jq -r '[.kernels[], .removed[] | select(.change != "same") | "\(.name):\(.change)"] | join(" ")'
}

@test "the hash ignores the folder, comments, debug information and neighbours" {
    { echo '// A comment.' && cat "$CODE"; } >moved.hip
    compile moved.hip moved.co -gline-tables-only
    run -0 ck kernels moved.co --baseline "$BASE" --fail-on-change
    assert_contains '0 changed, 0 added, 0 removed, 4 unchanged'
    mkdir elsewhere
    echo '__attribute__((global)) void where(const char **file) { *file = __FILE__; }' | tee where.hip >elsewhere/where.hip
    compile "$PWD/where.hip" here.co
    compile "$PWD/elsewhere/where.hip" there.co
    run -0 ck kernels here.co --baseline there.co --fail-on-change
    compile "$CODE" crowded.co -DNEIGHBOUR
    assert_equal "$(changes crowded.co "$BASE")" neighbour:added
    run -2 ck kernels crowded.co --baseline "$BASE" --fail-on-change
    assert_contains 'neighbour was added'
    run -2 ck kernels "$BASE" --baseline crowded.co --fail-on-change
    assert_contains 'neighbour was removed'
}

@test "addresses are recognised in each generation's encoding, linked or not, and without symbols" {
    sed '/^using Accumulator/,/^}/d' "$CODE" >portable.hip
    need_hip_clang 22
    for GPU in gfx942 gfx1030 gfx1100 gfx1201 gfx1250; do
        compile portable.hip a.co
        compile portable.hip b.co -DNEIGHBOUR -DFACTOR=5
        assert_equal "$GPU $(changes b.co a.co)" "$GPU caller:changed neighbour:added stacked:changed"
    done
    llvm-strip-19 a.co b.co
    assert_equal "$(changes b.co a.co)" 'caller:changed neighbour:added stacked:changed'
    GPU=gfx90a
    compile portable.hip a.s -S -mcode-object-version=5
    compile portable.hip b.s -S -DNEIGHBOUR -DFACTOR=5 -mcode-object-version=5
    for name in a b; do "$LLVM_BIN/clang" -target amdgcn-amd-amdhsa -mcpu=gfx90a -c $name.s; done
    assert_equal "$(changes b.o a.o)" 'caller:changed neighbour:added stacked:changed'
}

@test "the hash sees instructions, called functions, constants, variables and settings" {
    assert_equal "$(changes "$NO_BARRIER" "$BASE")" gemm:changed
    run -2 ck kernels "$NO_BARRIER" --baseline "$BASE" --fail-on-change
    assert_contains 'gemm changed on gfx90a'
    run -0 ck kernels "$NO_BARRIER" --baseline "$BASE" --fail-on-change --filter caller
    while read -r flag expected; do
        compile "$CODE" edited.co "$flag"
        assert_equal "$(changes edited.co "$BASE")" "$expected"
    done <<'END'
-DFACTOR=5 caller:changed stacked:changed
-DLAST_WEIGHT=8 looker:changed
-DOTHER_VARIABLE looker:changed
-fgpu-flush-denormals-to-zero caller:changed gemm:changed looker:changed stacked:changed
END
    size=$("$LLVM_BIN/llvm-objdump" -t "$BASE" | awk '$NF == "gemm" { print $5 }')
    assert_equal "$(ck kernels "$BASE" --filter gemm --json | jq '.kernels[0].code_bytes')" $((16#$size))
}

@test "the hash sees initial values however they are reached, and the size of the arguments" {
    for version in 19 22; do
        need_hip_clang $version
        for GPU in gfx942 gfx1201; do
            for edit in 1 2; do compile "$FIXTURES/kernels/data.cu" $edit.co -DEDIT=$edit; done
            run -0 ck kernels 2.co --baseline 1.co --json
            assert_jq '[.kernels[] | select(.change == "same").name]' '["same_element"]'
        done
    done
}

@test "the hash sees a table whose address lies elsewhere, and not another kernel's table" {
    need_hip_clang 22
    layouts() { compile "$FIXTURES/kernels/layouts.hip" "$1" -D{DISTANT,RIGHT,OWN,LOCAL}=0 -w "${@:2}"; }
    for GPU in gfx942 gfx1201; do
        layouts before.co
        while read -r table expected; do
            layouts after.co "-D$table=1"
            run -0 ck kernels after.co --baseline before.co --json
            assert_jq '[.kernels[] | select(.change == "changed").name] | join(" ")' "$expected"
        done <<'END'
DISTANT far_after far_before of_distant
OWN far_after far_before of_own
LOCAL far_after far_before local local_inside
RIGHT far_after far_before local local_inside of_distant of_left of_long_one of_own on_left
END
    done
}

@test "a kernel that uses a member or a row does not change with its neighbours' tables and texts" {
    members() { compile "$FIXTURES/kernels/members.hip" "$1" -D{EARLIER,TEXT}=0 -w "${@:2}"; }
    for version in 19 22; do
        need_hip_clang $version
        members before.co
        members table.co -DEARLIER=1
        members text.co -DTEXT=1
        assert_equal "$(changes table.co before.co), $(changes text.co before.co)" 'of_earlier:changed, text:changed'
    done
}

@test "a call through a pointer, or a chain of pointers, depends on all that it may reach" {
    for version in 4 5; do
        for edit in 1 2; do compile "$FIXTURES/kernels/calls.cu" $edit.co -DEDIT=$edit -mcode-object-version=$version; done
        assert_equal "$(changes 2.co 1.co)" 'both:changed given:changed linked:changed'
    done
    compile "$FIXTURES/kernels/calls.cu" last.co -DEDIT=1 -DLAST=2 -mcode-object-version=5
    assert_equal "$(changes last.co 1.co)" 'both:changed given:changed linked:changed'
    "$LLVM_BIN/llvm-strip" 1.co 2.co
    assert_equal "$(changes 2.co 1.co)" 'both:changed given:changed linked:changed'
}

@test "a large table that many kernels read is within the limits" {
    {
        echo '#include "device.h"'
        echo '__device__ char table[1 << 20] = {1};'
        for i in {1..100}; do echo "__global__ void look$i(char *data) { *data = table[THREAD]; }"; done
    } >table.hip
    compile table.hip table.co
    run -0 ck kernels table.co
    assert_contains '100 kernels'
}

@test "a baseline from before hashes opens, and nothing is unchanged against it" {
    printf '%s\n' '#include "device.h"' 'extern "C" __global__ WORKGROUP(256) void stage(int at)' \
        '{ __shared__ volatile char lds[13000]; lds[at] = 1; }' >stage.hip
    GPU=gfx942 compile stage.hip stage.co
    old=$FIXTURES/kernels/without-hashes.json
    run -0 ck kernels stage.co --baseline "$old"
    assert_matches 'stage +gfx942 +unknown .* 4/8.*0 changed, 0 added, 0 removed, 0 unchanged'
    assert_lacks →
    assert_equal "$(changes stage.co "$old")" stage:unknown
    run -2 ck kernels stage.co --baseline "$old" --fail-on-change
    assert_contains 'no hash'
    ck kernels stage.co --json >new.json
    run -0 ck kernels stage.co --baseline new.json --fail-on-change
}

# instances OUTPUT ARGUMENTS...
instances() {
    local arguments
    {
        echo '#include "device.h"'
        echo 'template <typename T, int Size, int = 0> __global__ void fill(T *data) { *data = Size; }'
        for arguments in "${@:2}"; do echo "template __global__ void fill<$arguments>(${arguments%%,*} *);"; done
    } >fill.hip
    compile fill.hip "$1"
}

@test "instances pair up when each has one nearest, and the row shows what differs" {
    instances before.co 'int, 16' 'float, 16' 'char, 1' 'char, 2'
    instances after.co 'int, 32' 'float, 64' 'char, 3' 'char, 4'
    run ck kernels after.co --baseline before.co
    assert_matches 'fill<float, 16 → 64, 0> +gfx90a +changed.*fill<int, 16 → 32, 0> +gfx90a +changed'
    assert_contains '2 changed, 2 added, 2 removed'
    run ck kernels after.co --baseline before.co --json --filter 'int, 16'
    assert_jq '.kernels | map([.name, .changed_arguments, .baseline.symbol])' \
        '[["fill<int, 32, 0>","fill<int, 16 → 32, 0>","_Z4fillIiLi16ELi0EEvPT_"]]'
    instances renamed.co 'int, 16, 7' 'float, 16, 7' 'char, 1, 7' 'char, 2, 7'
    run -0 ck kernels renamed.co --baseline before.co --fail-on-change
    assert_matches 'fill<char, 1, 0 → 7> +gfx90a +renamed.* 4 unchanged'
}

# loop_by_compiler FILE.s KERNEL: the counts of the innermost loop with the most MFMAs, else the
# largest, from the compiler's own comments on which loop each block is in.
loop_by_compiler() {
    awk -v kernel="$2:" '
        $1 == kernel { inside = 1 } /^\.Lfunc_end/ { inside = 0 } !inside { next }
        /^\.LBB|^; %bb/ { block = $1; gsub(/^\.L|:/, "", block); loop = "" }
        /Inner Loop Header/ { loop = block; inner[loop] = 1 }
        match($0, /in Loop: Header=BB[0-9_]+/) { loop = substr($0, RSTART + 16, RLENGTH - 16) }
        !/^\t[a-z]/ || loop == "" { next }
        # What follows the branch back to the top is the way out.
        $2 == ".L" loop { n[loop, 0]++; loop = ""; next }
        { n[loop, 0]++ } /v_mfma/ { n[loop, 1]++ } /ds_read/ { n[loop, 2]++ } /ds_write/ { n[loop, 3]++ }
        /(global|flat)_load/ { n[loop, 4]++ } /(global|flat)_store/ { n[loop, 5]++ }
        /buffer_|scratch_/ { n[loop, 6]++ } /s_waitcnt/ { n[loop, 7]++ } /s_barrier/ { n[loop, 8]++ }
        END {
            for (loop in inner)
                if (n[loop, 1] * 1000 + n[loop, 0] > n[best, 1] * 1000 + n[best, 0]) best = loop
            for (i = 0; i <= 8; i++) printf "%s%d", i ? "," : "[", n[best, i]
            print "]"
        }' "$1"
}

@test "the hot loop's counts equal those in the compiler's own assembly" {
    for GPU in gfx90a gfx942; do
        compile "$CODE" code.s -S
        compile "$CODE" code.co
        run -0 ck kernels code.co --loops --json
        for kernel in gemm stacked; do
            assert_jq ".kernels[] | select(.name == \"$kernel\").loop | [.instructions, .matrix, .lds_read,
                .lds_write, .global_read, .global_write, .scratch, .wait, .barrier]" "$(loop_by_compiler code.s $kernel)"
        done
        assert_jq '[.kernels[].loop | if . then [.matrix, .scratch] else . end]' '[null,[2,0],null,[0,2]]'
    done
    run -0 ck kernels code.co --loops
    assert_contains '1 hot loop with scratch traffic.'
}

@test "--loops shows before and after, also from saved JSON" {
    run -0 ck kernels "$NO_BARRIER" --baseline "$BASE" --loops
    assert_matches 'Hot loops.*gemm +gfx90a +[0-9]+ → [0-9]+ +2 .* 1 → 0$'
    ck kernels "$BASE" --loops --json >loops.json
    assert_equal "$(ck kernels "$NO_BARRIER" --baseline loops.json --loops)" "$output"
    ck kernels "$BASE" --json >plain.json
    run -0 ck kernels "$NO_BARRIER" --baseline plain.json --loops
    assert_contains 'saved without --loops'
    run -1 ck kernels "$NO_BARRIER" --baseline plain.json --diff
    assert_contains 'has only its figures'
    run -1 ck kernels "$NO_BARRIER" --diff
    assert_contains '--diff needs --baseline'
}

@test "a comparison with loops fits 80 columns, and keeps what changed" {
    need script
    GPU=gfx90a:sramecc+:xnack- compile "$CODE" before.co
    GPU=gfx90a:sramecc+:xnack- compile "$CODE" after.co -DNO_BARRIER -DFACTOR=5
    run -0 script -qec 'stty cols 80; NO_COLOR=1 ck kernels after.co --baseline before.co --loops' /dev/null </dev/null
    assert_matches 'changed +[0-9]+ → [0-9]+ .*gemm.*1 → 0 +gemm'
    assert_equal "$(tr -d '\r' <<<"${output//→/>}" | grep -E '.{81}')" ''
}

@test "--asm has every instruction, labels, the loop, called functions and source lines" {
    compile "$CODE" code.s -S
    expected=$(awk '$1 == "gemm:" { inside = 1 } inside && /^\t[a-z]/ { print $1 } /^\.Lfunc_end/ { inside = 0 }' code.s)
    run -0 ck kernels "$BASE" --asm --filter gemm --json
    assert_equal "$(jq -r '.kernels[0].asm[]' <<<"$output" | sed -n 's/^[|! ]     \([a-z][a-z0-9_]*\).*/\1/p')" "$expected"
    compile "$CODE" lines.co -gline-tables-only
    run -0 ck kernels lines.co --asm --filter stacked
    assert_matches '\| ; hot loop.*\| L[0-9]:.*\|     s_cbranch_[a-z0-9]+ L[0-9]'
    assert_matches '; code.hip:[0-9]+  held\[i\] = data\[i\];'
    assert_matches '!     buffer_store_dword.*scale@lo.*  scale:.*s_setpc_b64'
}

@test "--diff shows the edit, and not the addresses that moved" {
    compile "$CODE" edited.co -DNEIGHBOUR -DFACTOR=5
    run -0 ck kernels edited.co --baseline "$BASE" --diff --filter caller --json
    assert_jq '.kernels[0].diff | map(select(test("^[-+]")) | gsub(" +"; " "))' \
        '["- v_mul_f32_e32 v0, 0x40400000, v0","+ v_mul_f32_e32 v0, 0x40a00000, v0"]'
    run -0 ck kernels "$NO_BARRIER" --baseline "$BASE" --diff
    assert_matches 'Changes in gemm on gfx90a.*hot loop @@.*-     s_barrier'
    assert_equal "$(grep -c '^[-+].*branch' <<<"$output")" 0
    compile "$CODE" edited.co -DLAST_WEIGHT=8
    run -0 ck kernels edited.co --baseline "$BASE" --diff
    assert_contains 'The instructions read the same'
}

@test "the page has loops, differences and disassembly, as text" {
    sed 's|held\[i\] = data\[i\];|& // <script>|' "$CODE" >code.hip
    compile code.hip code.co -DNO_BARRIER -gline-tables-only
    ck kernels code.co --baseline "$BASE" --html page.html
    assert_matches 'Hot loops.*Changes in gemm.*class="bad">-     s_barrier.*v_mfma.*// &lt;script&gt;' "$(<page.html)"
}

@test "a missing or failing disassembler is named, and leaves no files" {
    [[ ! -e /opt/rocm ]] || skip 'ROCm has a disassembler'
    mkdir bin tmp
    run -1 env PATH="$PWD/bin" "$CK" kernels "$BASE" --loops
    assert_matches 'needs llvm-objdump.*rocm-llvm'
    run -0 env PATH="$PWD/bin" "$CK" kernels "$BASE" --html page.html
    assert_contains 'The instructions are left out' "$(<page.html)"
    ln -s /bin/false bin/llvm-objdump
    run -1 env PATH="$PWD/bin" TMPDIR="$PWD/tmp" "$CK" kernels "$BASE" --asm
    assert_contains 'cannot disassemble code for gfx90a'
    run -0 env PATH="$PWD/bin:/usr/bin" TMPDIR="$PWD/tmp" "$CK" kernels "$BASE" --asm
    assert_equal "$(ls tmp)" ''
}

@test "--fail-on-spill passes a stack array and a call, but not a called function's stack" {
    run -0 ck kernels "$BASE" --fail-on-spill
    compile "$CODE" called.co -DSPILL_IN_CALL
    run -2 ck kernels called.co --fail-on-spill
    assert_matches '5 kernels, 1 that may spill.*reverser may spill'
}

@test "--fail-on-spill does not pass a called function that spills to AGPRs" {
    compile "$CODE" code.s -DSPILL_TO_AGPRS -S
    assert_matches 'v_accvgpr_write.*Reload Reuse' "$(<code.s)"
    compile "$CODE" parked.co -DSPILL_TO_AGPRS
    run -2 ck kernels parked.co --fail-on-spill --filter parker
    assert_matches 'parker +gfx90a( +[0-9]+){3}( +0){3} .*parker may spill'
}

# assemble OUTPUT GPU KERNEL:INSTRUCTION...: as people write them, with no sizes and no target.
assemble() {
    local kernel
    {
        for kernel in "${@:3}"; do
            printf '%s\n' .text ".globl ${kernel%%:*}" '.p2align 8' "${kernel%%:*}:" 's_mov_b32 s0, 0' \
                "again_${kernel%%:*}:" "${kernel#*:}" "s_cbranch_scc0 again_${kernel%%:*}" s_endpgm .rodata '.p2align 6' \
                ".amdhsa_kernel ${kernel%%:*}" '.amdhsa_'{next_free_vgpr,next_free_sgpr,accum_offset}' 8' .end_amdhsa_kernel
        done
        printf '%s\n' .amdgpu_metadata 'amdhsa.version: [1, 0]' amdhsa.kernels:
        for kernel in "${@:3}"; do
            echo "  - {.name: ${kernel%%:*}, .symbol: ${kernel%%:*}.kd, .vgpr_count: 8, .sgpr_count: 8, .wavefront_size: 64," \
                '.kernarg_segment_size: 0, .kernarg_segment_align: 4, .max_flat_workgroup_size: 256,' \
                '.group_segment_fixed_size: 0, .private_segment_fixed_size: 0}'
        done
        echo .end_amdgpu_metadata
    } | "$LLVM_BIN/clang" -target amdgcn-amd-amdhsa -mcpu="$2" -nogpulib -x assembler - -o "$1"
}

@test "hand-written kernels get their target from the ELF flags, and end at the next kernel" {
    assemble before.co gfx942:xnack- one:s_barrier two:s_barrier
    assemble after.co gfx942:xnack- 'two:s_sleep 1' one:s_barrier
    run -0 ck kernels after.co --baseline before.co --loops --json
    assert_jq '.kernels | map([.target, .code_bytes, .change, .loop.instructions, .loop.barrier] | join(" "))' \
        '["gfx942:xnack- 16 same 2 1","gfx942:xnack- 16 changed 2 0"]'
}

@test "an address that is worked out by hand may be that of any table" {
    for edit in 1 2; do
        assemble $edit.co gfx942 one:s_barrier \
            "two:$(printf '%s\n' 's_getpc_b64 s[2:3]' 's_sub_u32 s2, s2, 4400' .rodata ".long $edit" .text)"
    done
    assert_equal "$(changes 2.co 1.co)" two:changed
}

@test "OpenMP's offload code is read" {
    printf '%s\n' 'void fill(float *data) {' \
        '#pragma omp target teams ompx_bare num_teams(1) thread_limit(64) is_device_ptr(data)' '*data = 1; }' >fill.c
    for version in 19 22; do
        need "clang-$version"
        openmp=("clang-$version" -O2 -fPIC -fopenmp -fopenmp-extensions --offload-arch=gfx90a -nogpulib fill.c)
        "${openmp[@]}" -shared -nostdlib -o libfill.so
        run -0 ck kernels libfill.so --fail-on-spill --asm
        assert_matches '_fill_l2 +gfx90a.*s_endpgm'
    done
    "${openmp[@]}" -c
    run -2 ck kernels fill.o --fail-on-spill
    assert_contains 'not yet compiled to the end'
}

@test "SPIR-V and kpack are named, hide nothing, and fail a gate" {
    printf '\x03\x02\x23\x07\0\0\1\0' >code.spv
    "$LLVM_BIN/clang-offload-bundler" --type=o --output=both.co --input={/dev/null,"$BASE",code.spv} \
        --targets=host-x86_64-unknown-linux-gnu-,hipv4-amdgcn-amd-amdhsa--gfx90a,hip-spirv64-amd-amdhsa--amdgcnspirv
    run -0 ck kernels both.co
    assert_matches 'both.co holds SPIR-V.*4 kernels'
    run -2 ck kernels both.co --fail-on-spill
    run -0 ck kernels both.co --fail-on-spill --gpu gfx90a
    run -2 ck kernels code.spv "$BASE" --fail-on-spill --gpu gfx90a

    printf '%s\n' '.section .hip_fatbin,"a",@nobits' '.zero 64' '.section .rocm_kpack_ref,"a"' '.byte 0x80' |
        cc -x assembler -c - -o packed.o
    run -1 ck kernels packed.o
    assert_contains .kpack
    ck kernels packed.o "$BASE" --json >partial.json
    run -2 ck kernels "$BASE" --baseline partial.json --fail-on-change
    assert_matches '4 unchanged.*not all GPU code could be checked: packed.o'
}
