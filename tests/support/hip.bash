# shellcheck shell=bash
# Compilers and build tools beyond the default ones. Plain `hipcc` serves gfx90a.
#   need_hip_clang   sets HIP_CLANG, a clang++ 19 or 22 that compiles HIP for gfx90a and gfx942, and
#                    LLVM_BIN, the folder of its tools:
#                        "$HIP_CLANG" -x hip --offload-arch=gfx942 -c kernel.hip
#   need_new_ninja   sets NEW_NINJA_BIN, a folder for PATH that holds only ninja 1.13
# shellcheck source=tests/support/base.bash
source "${BASH_SOURCE[0]%/*}/base.bash"

# need_hip_clang [VERSION]
# shellcheck disable=SC2120
need_hip_clang() {
    local dir version=${1:-19}
    export LLVM_BIN=/usr/lib/llvm-$version/bin
    need hipcc "$LLVM_BIN"/{clang++,clang-offload-bundler,ld.lld} llvm-{as,dis}-19
    dir=$(cached "hip-llvm-$version" make_hip_clang) || return
    export HIP_CLANG=$dir/bin/clang++
}

# Debian 12's device libraries predate gfx942. The one file that is missing holds only the
# version number, so it is derived from gfx940's. That serves for compiling, not for running.
make_hip_clang() {
    local dir=$1 libraries old_hip=''
    # clang 22's defaults are those of a newer HIP than Debian's.
    [[ $LLVM_BIN != *-22/* ]] || old_hip='-mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=64'
    libraries=$(dpkg-query --search '*/amdgcn/bitcode/ocml.bc') || return
    libraries=$(dirname "${libraries##*: }")
    mkdir -p "$dir"/{bin,lib,bitcode} && ln -s "$libraries"/*.bc "$dir/bitcode/" || return
    ln -s "$LLVM_BIN/../lib/clang" "$dir/lib/" # where HIP's CMake package looks for the runtime
    if [[ ! -e $dir/bitcode/oclc_isa_version_942.bc ]]; then
        llvm-dis-19 -o - "$dir/bitcode/oclc_isa_version_940.bc" | sed 's/i32 9400/i32 9402/' |
            llvm-as-19 -o "$dir/bitcode/oclc_isa_version_942.bc" || return
    fi
    cat >"$dir/bin/clang++" <<END
#!/bin/sh
exec $LLVM_BIN/clang++ --start-no-unused-arguments --rocm-path=/usr $old_hip \\
    --rocm-device-lib-path=$dir/bitcode --end-no-unused-arguments "\$@"
END
    chmod 755 "$dir/bin/clang++"
}

need_new_ninja() {
    conda_package ninja-1.13 'ninja=1.13' || return
    NEW_NINJA_BIN=$(cached ninja-1.13-bin make_new_ninja_bin) || return
    export NEW_NINJA_BIN
}

make_new_ninja_bin() {
    mkdir "$1" && ln -s "$CK_TEST_CACHE/ninja-1.13/bin/ninja" "$1/"
}
