#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/hip

BOTH=(--offload-arch=gfx90a --offload-arch=gfx942)
REMARKS=-Rpass-analysis=kernel-resource-usage

# compile NAME OUTPUT FLAG...: the compiler's remarks go to OUTPUT.log.
compile() {
    "$HIP_CLANG" -x hip -nogpuinc -nogpulib -O2 -fPIC "$REMARKS" "${@:3}" \
        -c "$FIXTURES/kernels/$1.hip" -o "$2" 2>"$2.log" || fail "$(<"$2.log")"
}

setup_file() {
    need jq
    need_hip_clang
    need "$LLVM_BIN"/llvm-{objcopy,readelf}
    export BUILT=$FILE_SCRATCH
    compile tiles tiles.o "${BOTH[@]}"
    compile tiles padded.o "${BOTH[@]}" -DPADDING=1
    compile spill spill.o "${BOTH[@]}" --offload-compress
    compile sweep sweep.o "${BOTH[@]}"
    echo 'int main(void) { return 0; }' | cc -x c -c - -o main.o
    cc main.o tiles.o spill.o sweep.o -lamdhip64 -o program
    cc -shared spill.o tiles.o -o libboth.so
    cp spill.o a_member_with_a_long_name.o
    ar rcs libboth.a main.o tiles.o a_member_with_a_long_name.o tiles.o.log
}

# figures_by_llvm OBJECT...: one line for each kernel and target in TARGETS.
figures_by_llvm() {
    local object target
    for object in "$@"; do
        "$LLVM_BIN/llvm-objcopy" -O binary --only-section=.hip_fatbin "$object" fatbin
        for target in ${TARGETS:-gfx90a gfx942}; do
            "$LLVM_BIN/clang-offload-bundler" --unbundle --type=o --input=fatbin \
                --targets="hipv4-amdgcn-amd-amdhsa--$target" --output="$target.co"
            "$LLVM_BIN/llvm-readelf" --notes "$target.co" | awk -v target="$target" '
                /^  [ -] \./ { sub(/^ *-? */, ""); f[$1] = $2 }
                $1 == ".wavefront_size:" {
                    print target, f[".name:"], f[".vgpr_count:"], f[".agpr_count:"], f[".sgpr_count:"],
                        f[".vgpr_spill_count:"], f[".sgpr_spill_count:"],
                        f[".private_segment_fixed_size:"], f[".group_segment_fixed_size:"],
                        f[".max_flat_workgroup_size:"], $2
                }'
        done
    done | sort
}

figures_by_ck() {
    ck kernels --json "$@" | jq -r '.kernels[] | [.target, .symbol, .vgprs, .agprs, .sgprs,
        .vgpr_spills, .sgpr_spills, .scratch_bytes, .lds_bytes, .workgroup_size, .wavefront_size]
        | join(" ")' | sort
}

# assert_occupancy FILE LOG...: in the order of compiling, which is that of the targets' names.
assert_occupancy() {
    local expected
    expected=$(awk '/Function Name:/ { name = $(NF - 1) } /Occupancy/ { print name, $(NF - 1) }' "${@:2}" | sort -s -k1,1)
    [[ -n $expected ]] || fail "the compiler made no remarks" || return
    assert_equal "$(ck kernels --json "$1" | jq -r '.kernels[] | "\(.symbol) \(.occupancy)"' | sort -s -k1,1)" "$expected"
}

# assert_sweep_occupancy LDS_GRANULE FLAG...
assert_sweep_occupancy() {
    compile sweep sweep.co --offload-device-only "${@:2}"
    compile sweep rounded.co --offload-device-only "${@:2}" -DGRANULE="$1"
    assert_occupancy sweep.co rounded.co.log
}

@test "a program's figures equal llvm-readelf's, over plain and compressed bundles" {
    expected=$(figures_by_llvm "$BUILT"/{tiles,spill,sweep}.o)
    assert_equal "$(wc -l <<<"$expected")" 228
    assert_equal "$(figures_by_ck "$BUILT/program")" "$expected"
    grep -q CCOB "$BUILT/spill.o"
    compile sweep rounded.co "${BOTH[@]}" --offload-device-only -DGRANULE=512
    assert_occupancy "$BUILT/program" "$BUILT"/{tiles,spill}.o.log rounded.co.log
}

@test "objects, archives, shared libraries, bundles, code objects and pipes read alike" {
    expected=$(figures_by_llvm "$BUILT"/{tiles,spill}.o)
    assert_equal "$(figures_by_ck "$BUILT"/{tiles,spill}.o)" "$expected"
    assert_equal "$(figures_by_ck "$BUILT/libboth.a")" "$expected"
    assert_equal "$(figures_by_ck "$BUILT/libboth.so")" "$expected"
    assert_equal "$(figures_by_ck <(cat "$BUILT/tiles.o") fatbin)" "$expected"
    assert_equal "$(figures_by_ck "$BUILT/tiles.o" gfx90a.co gfx942.co)" "$expected"
    run ck kernels "$BUILT/libboth.a"
    assert_contains 'libboth.a(a_member_with_a_long_name.o)'
}

@test "hipcc's own compiler, with HIP's headers" {
    printf '%s\n' '#include <hip/hip_runtime.h>' \
        '__global__ void __launch_bounds__(128) scale(float *x) { x[threadIdx.x] *= 2; }' >scale.hip
    hipcc --offload-arch=gfx90a -c scale.hip -o scale.o
    expected=$(TARGETS=gfx90a figures_by_llvm scale.o)
    assert_matches '^gfx90a _Z5scalePf .* 128 64$' "$expected"
    assert_equal "$(figures_by_ck scale.o)" "$expected"
}

@test "occupancy equals the compiler's on every family" {
    for flags in gfx803 gfx906 gfx908 gfx90c gfx1010 gfx1030 'gfx1030 -mcumode' gfx1100 \
        'gfx1100 -mwavefrontsize64' gfx1102 gfx1150 gfx1151 gfx1200 'gfx1201 -mcumode -mwavefrontsize64' \
        {gfx11,gfx12}'-generic -mcode-object-version=6'; do
        echo "$flags"
        granule=1024
        [[ $flags != gfx@(8|9|101)* ]] || granule=512
        # shellcheck disable=SC2086 # several words
        assert_sweep_occupancy $granule --offload-arch=$flags
    done
}

# From version 20, clang gives the best occupancy among the sizes of workgroup that are allowed.
# bats test_tags=once
@test "occupancy equals clang 22's on gfx950 and gfx1250" {
    need_hip_clang 22
    assert_sweep_occupancy 1280 --offload-arch=gfx950 -DEXACT_WORKGROUPS
    assert_sweep_occupancy 2048 --offload-arch=gfx1250 -DEXACT_WORKGROUPS
}

@test "the limit on occupancy is named" {
    run ck kernels "$BUILT/sweep.o" --json --gpu gfx942 \
        --filter '^(vgprs_(3|128)|sgprs_100|waves_2|lds_256_16385|lds_768_4)$'
    assert_jq '[.kernels[] | [.name, .occupancy, .limited_by] | join(" ")] | join(", ")' \
        'lds_256_16385 3 lds, lds_768_4 6 workgroup_size, sgprs_100 7 sgprs, vgprs_3 8 , vgprs_128 3 vgprs, waves_2 2 waves_per_eu'
}

@test "targets keep their features" {
    compile tiles both.co --offload-device-only --offload-arch=gfx90a:xnack{+,-}
    run ck kernels both.co --json --gpu gfx90a
    assert_jq '[.kernels[].target] | unique' '["gfx90a:xnack+","gfx90a:xnack-"]'
}

@test "the table, its order and its filters" {
    run ck kernels "$BUILT/libboth.so" --gpu gfx942 --sort lds
    assert_success
    assert_matches '^Kernel +Target +VGPR +AGPR +SGPR +V spill +S spill +Scratch +LDS +Group +Occupancy +Limit$' "${lines[0]}"
    assert_matches '^tile<float, 64> +gfx942 .* 16384 +256 +4/8 +LDS$' "${lines[1]}"
    assert_equal "${lines[-1]}" '7 kernels, 1 with spills.'
    for key in vgprs spills scratch occupancy; do
        run ck kernels "$BUILT/libboth.so" --sort "$key" --json
        assert_jq '.kernels[0].name' spiller
    done
    run ck kernels "$BUILT/tiles.o" --json --sort target --filter 'demo::tile<float'
    assert_jq '[.kernels[] | .target + " " + .name] | join(",")' \
        'gfx90a tile<float, 16>,gfx90a tile<float, 64>,gfx942 tile<float, 16>,gfx942 tile<float, 64>'
    run ck kernels "$BUILT/tiles.o" --full-names --html page.html
    assert_contains 'void demo::tile<float, 16>(float*)'
    assert_contains 'demo::tile&lt;float, 16&gt;' "$(<page.html)"
}

@test "--html replaces an earlier page, and no other file" {
    ck kernels "$BUILT/tiles.o" --html page.html
    ck kernels "$BUILT/spill.o" --html page.html
    assert_contains spiller "$(<page.html)"
    cp "$BUILT/tiles.o" .
    run -1 ck kernels --html tiles.o "$BUILT/spill.o"
    assert_contains 'tiles.o exists'
    cmp tiles.o "$BUILT/tiles.o"
}

@test "a narrow terminal loses columns of zeros, and no part of a name" {
    need script
    run script -qec "stty cols 70; NO_COLOR=1 ck kernels '$BUILT/tiles.o'" /dev/null </dev/null
    assert_lacks AGPR
    assert_matches 'LDS +tile<float, 64>'
}

@test "--fail-on-spill gives status 2, and cannot pass by choosing nothing" {
    run --separate-stderr ck kernels "$BUILT/program" --fail-on-spill --json
    assert_status 2
    assert_jq '.kernels | length' 228
    assert_contains spiller "$stderr"
    run -0 ck kernels "$BUILT/program" --fail-on-spill --filter tile
    run -1 ck kernels "$BUILT/program" --fail-on-spill --filter spillr
    assert_contains spiller
    run -1 ck kernels "$BUILT/program" --fail-on-spill --gpu gfx94
    assert_contains 'only for gfx90a, gfx942'
    assert_contains "Did you mean 'gfx942'?"
    run -0 ck kernels "$BUILT/tiles.o" --baseline "$BUILT/program" --filter spiller
    run -2 ck kernels "$BUILT/tiles.o" --baseline "$BUILT/program" --filter spiller --fail-on-spill
    assert_contains 'only in the baseline'
}

@test "--baseline shows what changed, from a built file or saved JSON" {
    ck kernels "$BUILT/tiles.o" --json >before.json
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' before.json; } >windows.json
    run ck kernels "$BUILT/padded.o" --baseline "$BUILT/tiles.o" --gpu gfx90a
    assert_matches 'tile<float, 64> +gfx90a +changed [^/]* 16384 → 16640 +256 +4 → 3/8'
    assert_matches 'fresh +gfx90a +added.*stale +gfx90a +removed'
    assert_lacks saxpy
    assert_contains '3 changed, 1 added, 1 removed, 1 unchanged'
    for saved in before.json windows.json; do
        assert_equal "$(ck kernels "$BUILT/padded.o" --baseline "$saved" --gpu gfx90a)" "$output"
    done
    run ck kernels "$BUILT/padded.o" --baseline <(cat before.json) --gpu gfx90a --json
    assert_jq '.kernels[-1] | [.change, .baseline.lds_bytes, .lds_bytes]' '["changed",16384,16640]'
    assert_jq '[.removed[].name]' '["stale"]'
}

@test "namesakes pair up whatever the order of linking" {
    ck kernels "$BUILT"/{tiles,padded}.o --json >before.json
    run -0 ck kernels "$BUILT"/{padded,tiles}.o --baseline before.json
    assert_equal "${lines[0]}" 'Against the baseline: 0 changed, 0 added, 0 removed, 20 unchanged.'
}

@test "a baseline that is something else is refused" {
    while IFS='|' read -r text cause; do
        printf %s "$text" >bad.json
        run -1 ck kernels "$BUILT/tiles.o" --baseline bad.json
        assert_contains bad.json
        assert_contains "$cause"
    done <<'END'
|empty
{"kernels": [|bad.json
{"tests": []}|no list of kernels
{"format": 2, "kernels": []}|Upgrade ck
{"kernels": [{"symbol": "k", "target": "gfx942"}]}|"vgprs"
END
    truncate -s 257M bad.json
    run -1 ck kernels "$BUILT/tiles.o" --baseline bad.json
    assert_contains '256 MiB'
}

@test "a file with no kernels is fine, but GPU code that cannot be read is not" {
    run -0 ck kernels "$BUILT/main.o" --json
    assert_jq .kernels '[]'
    run -2 ck kernels "$BUILT/main.o" --fail-on-spill
    assert_contains 'nothing to check'
    compile tiles relocatable.o --offload-arch=gfx90a -fgpu-rdc
    run -1 ck kernels relocatable.o
    run -2 ck kernels relocatable.o --fail-on-spill
    assert_contains -fgpu-rdc
    objcopy --only-keep-debug "$BUILT/program" program.debug
    run -1 ck kernels program.debug
    assert_contains 'GPU code removed'
    run -0 ck kernels relocatable.o "$BUILT/tiles.o"
    assert_matches 'relocatable.o holds.*saxpy'
    run -2 ck kernels relocatable.o "$BUILT/tiles.o" --fail-on-spill --gpu gfx90a
    assert_contains 'not all GPU code could be checked'
}

@test "GPU code inside an -flto object is not passed over, even in an archive" {
    compile spill lto.o --offload-arch=gfx90a -flto
    echo 'int plain;' | "$LLVM_BIN/clang" -flto -x c -c - -o host.o
    ar rcS lto.a host.o lto.o
    ar rcS host.a host.o
    run -2 ck kernels lto.a --fail-on-spill
    assert_contains 'lto.a(lto.o) was compiled with -flto'
    run -1 ck kernels lto.o
    assert_contains 'lto.o was compiled with -flto'
    run -0 ck kernels host.a
}

@test "truncated, damaged and foreign files are named" {
    for file in program libboth.a libboth.so tiles.o spill.o; do
        size=$(stat -c %s "$BUILT/$file")
        for length in 0 20 100 $((size / 2)) $((size - 2)); do
            head -c "$length" "$BUILT/$file" >"cut-$file"
            run -1 ck kernels "cut-$file"
            assert_matches "cut-$file: .*(truncated|empty)"
        done
    done
    cp "$BUILT/program" damaged
    offset=$(grep -abo CCOB damaged | cut -d : -f 1)
    printf xxxx | dd of=damaged bs=1 seek=$((offset + 600)) conv=notrunc status=none
    run -1 ck kernels damaged
    assert_matches "from damaged: .*damaged"
    ar rcsT thin.a "$BUILT/tiles.o"
    for file in thin.a "$BUILT/tiles.o.log" ./missing "$BUILT"; do
        run -1 ck kernels "$file"
        assert_contains "$file"
    done
}
