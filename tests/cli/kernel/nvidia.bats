#!/usr/bin/env bats
# NVIDIA's fat binaries and cubins, against ptxas and cuobjdump.
# bats file_tags=slow
load ../../support/common
load ../../support/toolchains

setup_file() {
    need jq
    need_nvcc
    need_cuobjdump
    export PATH CODE=$FIXTURES/kernels/code.cu BUILT=$FILE_SCRATCH
    nvcc -c "$CODE" -Xptxas -v -Xcompiler -fPIC -o code.o -gencode arch=compute_80,code=sm_80 \
        -gencode arch=compute_90a,code=sm_90a -gencode 'arch=compute_100,code=[sm_100,compute_100]' 2>ptxas.log
    cuobjdump -xelf all code.o >/dev/null
    for sm in 80 90a 100; do mv ./*".sm_$sm.cubin" "$sm.cubin"; done
}

figures() {
    ck kernels --json "$@" | jq -r '.kernels[] |
        "\(.target) \(.symbol) \(.vgprs) \(.lds_bytes) \(.scratch_bytes) \(.code_hash)"' | sort
}

changes() {
    ck kernels "$1" --baseline "$2" --json |
        jq -r '[.kernels[], .removed[] | select(.change != "same") | "\(.name):\(.change)"] | unique | join(" ")'
}

@test "registers, shared memory and stack equal ptxas -v on sm_80, sm_90a and sm_100" {
    expected=$(tr -d "'," <"$BUILT/ptxas.log" | awk '
        /Compiling entry/ { kernel = $NF " " $(NF - 2); stack = "" }
        /stack frame/ && stack == "" { stack = $1 }
        /Used/ { shared = 0; for (i = 1; i < NF; i++) if ($(i + 1) == "smem") shared = $(i - 1); print kernel, $5, shared, stack }' | sort)
    assert_equal "$(wc -l <<<"$expected")" 21
    assert_equal "$(figures "$BUILT/code.o" | cut -d ' ' -f 1-5)" "$expected"
    run -0 ck kernels "$BUILT/code.o" --gpu sm_90 --sort occupancy
    assert_matches '^Kernel +Target +Registers +Spills +Stack +Shared +Block +Occupancy +Limit$' "${lines[0]}"
    assert_matches '^gemm +sm_90a .* 32000 +128 +28/64 +shared$' "${lines[1]}"
}

@test "spills equal ptxas -v, also in a called function, and a local array is none" {
    expected=$(awk '/Compiling entry/ { kernel = $(NF - 2) } /spill stores/ && kernel ~ /spiller|caller/ && $5 { print $5 }' "$BUILT/ptxas.log" | sort)
    assert_equal "$(wc -l <<<"$expected")" 6
    assert_equal "$(ck kernels "$BUILT/code.o" --json | jq '.kernels[].vgpr_spills * 4 | select(. > 0)' | sort)" "$expected"
    run -0 ck kernels "$BUILT/code.o" --fail-on-spill --filter 'stacked|gemm|looker'
}

@test "--fail-on-spill fails on spills, and on a stack that it cannot explain" {
    for kernel in spiller caller recursive; do
        run -2 ck kernels "$BUILT/code.o" --fail-on-spill --filter $kernel
    done
    assert_contains 'recursive may spill'
}

@test "cubins, fat binaries with each compression, archives and libraries read alike" {
    expected=$(figures "$BUILT/code.o")
    assert_equal "$(figures "$BUILT"/*.cubin)" "$expected"
    for mode in none speed size; do
        images=()
        for sm in 80 90a 100; do images+=("--image3=kind=elf,sm=$sm,file=$BUILT/$sm.cubin"); done
        fatbinary --create=$mode.fatbin -64 --compress-all --compress-mode=$mode "${images[@]}"
        assert_equal "$(figures $mode.fatbin)" "$expected"
    done
    assert_equal "$(for mode in none speed size; do od -An -tx1 -j 57 -N 1 $mode.fatbin; done | xargs)" '00 20 80'
    ar rcs libcode.a "$BUILT/code.o"
    cc -shared "$BUILT/code.o" -o libcode.so
    assert_equal "$(figures libcode.a)" "$expected"
    assert_equal "$(figures libcode.so)" "$expected"
    head -c 5000 size.fatbin >cut.fatbin
    run -1 ck kernels cut.fatbin
    assert_matches 'cut.fatbin: .*truncated'
}

@test "separately compiled code is read before and after it is linked" {
    nvcc -dc -arch=sm_90 "$CODE" -o code.o
    nvcc -dlink -arch=sm_90 code.o -o linked.o
    for file in code.o linked.o; do
        run -0 ck kernels $file --json --filter 'gemm|recursive' --asm
        assert_jq '.kernels | map([.lds_bytes, .may_spill, any(.asm[]; . == "  fibonacci:")])' '[[32000,false,false],[0,true,true]]'
        assert_lacks .L_x_
        run -2 ck kernels $file --fail-on-spill --filter caller
        run -0 ck kernels $file --filter '^hidden$'
    done
}

@test "a file with only PTX says so, and passes no gate" {
    echo '__global__ void idle() {}' >idle.cu
    nvcc -ptx -arch=compute_80 idle.cu
    fatbinary --create=idle.fatbin -64 --image3=kind=ptx,sm=80,file=idle.ptx
    for file in idle.ptx idle.fatbin; do
        run -1 ck kernels $file
        assert_contains "$file holds code only as PTX"
    done
    run -2 ck kernels idle.fatbin "$BUILT/code.o" --filter gemm --fail-on-spill
}

@test "the hash ignores the folder and neighbours, and sees instructions and variables" {
    cp "$CODE" .
    all=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90a,code=sm_90a' -gencode 'arch=compute_100,code=sm_100')
    nvcc -fatbin "${all[@]}" code.cu -DNEIGHBOUR -lineinfo -o crowded.fatbin
    assert_equal "$(changes crowded.fatbin "$BUILT/code.o")" a_neighbour:added
    run -0 ck kernels crowded.fatbin --asm --filter looker --gpu sm_100
    assert_matches 'c\[0x4\]\[first\].*; code.cu:[0-9]+  data\[0\] = first.*c\[0x3\]\[weights\+8\]'

    nvcc -cubin -arch=sm_80 code.cu -DNO_BARRIER -DOTHER_VARIABLE -o edited.cubin
    assert_equal "$(changes edited.cubin "$BUILT/80.cubin")" 'gemm:changed looker:changed'
    run -0 ck kernels edited.cubin --baseline "$BUILT/80.cubin" --diff --loops
    assert_matches 'gemm +sm_80 +[0-9]+ → [0-9]+ +1 .* 1 → 0.*Changes in gemm.*-     BAR.SYNC.*Changes in looker.*\[second'
}

@test "the hash sees initial values however they are reached, and the settings of a launch" {
    # ptxas alone is much faster than nvcc.
    for edit in 1 2 1-DNEIGHBOUR; do
        # shellcheck disable=SC2086 # two flags
        nvcc -ptx -arch=compute_90 -DEDIT=${edit/-/ -} "$FIXTURES/kernels/data.cu" -o 90.ptx
        sed '/^\.target/s/90/80/; /^\.[a-z]*cluster/d' 90.ptx >80.ptx
        ptxas -arch=sm_80 80.ptx -o "$edit.80"
        ptxas -arch=sm_90 90.ptx -o "$edit.90"
        ptxas -arch=sm_100 90.ptx -o "$edit.100"
        ptxas -arch=sm_90 90.ptx -o "$edit.unlinked" --compile-only
    done
    for kind in 80 90 100 unlinked; do
        expected='["same_element","same_print"]'
        [[ $kind != 80 ]] || expected='["bounded","clustered","same_element","same_print"]'
        run -0 ck kernels 2.$kind --baseline 1.$kind --json
        assert_jq '[.kernels[] | select(.change == "same").name]' "$expected"
        assert_equal "$(changes 1-DNEIGHBOUR.$kind 1.$kind)" a_neighbour:added
    done
}

@test "separately compiled code is not the same when what it may call is changed or elsewhere" {
    for edit in 1 2; do
        nvcc -cubin -rdc=true -arch=sm_90 -DELSEWHERE -DEDIT=$edit "$FIXTURES/kernels/calls.cu" -o $edit.cubin
    done
    assert_equal "$(changes 2.cubin 1.cubin)" 'both:changed far_call:unknown far_table:unknown given:changed linked:changed'
    run -2 ck kernels 1.cubin --baseline 1.cubin --fail-on-change --filter far
    assert_contains 'far_call may use a function or variable of another file'
}

@test "the hot loop's counts equal those between a backward branch and its target in cuobjdump" {
    for sm in 80 90a 100; do
        expected=$(cuobjdump -sass -fun gemm "$BUILT/$sm.cubin" | awk '
            $1 !~ /^\/\*[0-9a-f]+\*\/$/ { next }
            { at["0x" substr($1, 4, 3)] = ++count; code[count] = $2 ~ /^@/ ? $3 : $2 }
            code[count] ~ /^BRA/ && match($0, /0x[0-9a-f]+ ;/) {
                target = sprintf("0x%3s", substr($0, RSTART + 2, RLENGTH - 4)); gsub(/ /, "0", target)
                if (target in at) { first = at[target]; last = count }
            }
            END {
                for (i = first; i <= last; i++) { sub(/\..*/, "", code[i]); n[code[i]]++ }
                printf "[%d,%d,%d,%d,%d,%d]\n", last - first + 1, n["DMMA"], n["LDS"], n["STS"], n["LDG"], n["BAR"]
            }')
        assert_matches '^\[[0-9]+,1,2,1,1,1\]$' "$expected"
        run -0 ck kernels "$BUILT/$sm.cubin" --loops --json --filter 'gemm|stacked'
        assert_jq '.kernels[0].loop | [.instructions, .matrix, .lds_read, .lds_write, .global_read, .barrier]' "$expected"
        assert_jq '.kernels[1].loop.scratch' 1
    done
}

@test "a missing disassembler is named with its package" {
    [[ ! -e /usr/local/cuda/bin/nvdisasm ]] || skip 'the toolkit has one'
    run -1 env PATH=/nonexistent "$CK" kernels "$BUILT/80.cubin" --asm
    assert_contains cuda-nvdisasm
}
