# shellcheck shell=bash
# The two ends of the range of tools that ck supports, for tests that compare it with them.
#   use_toolchain oldest   the distribution's: on Debian 12, CMake 3.25, ninja 1.11 and hipcc 5.2
#   use_toolchain newest   CMake 4.4, ninja 1.13 and clang 22
# Either puts its cmake, ctest and ninja first on PATH, and sets HIP_CXX to its C++ compiler for HIP.
#   need_nvcc              puts an nvcc on PATH, unless there is one
#   need_cuobjdump         the same for cuobjdump and nvdisasm
# shellcheck source=tests/support/hip.bash
source "${BASH_SOURCE[0]%/*}/hip.bash"

use_toolchain() {
    export PATH_WITHOUT_TOOLCHAIN=${PATH_WITHOUT_TOOLCHAIN:-$PATH}
    PATH=$PATH_WITHOUT_TOOLCHAIN
    if [[ $1 == oldest ]]; then
        need cmake ctest ninja hipcc
        HIP_CXX=$(command -v hipcc)
    else
        local cmake_bin
        conda_package cmake-4.4 'cmake=4.4' && need_new_ninja && need_hip_clang 22 || return
        cmake_bin=$(cached cmake-4.4-bin make_new_cmake_bin) || return
        PATH=$cmake_bin:$NEW_NINJA_BIN:$PATH
        HIP_CXX=$HIP_CLANG
    fi
    export HIP_CXX
}

make_new_cmake_bin() {
    mkdir "$1" && ln -s "$CK_TEST_CACHE"/cmake-4.4/bin/{cmake,ctest} "$1/"
}

need_nvcc() {
    command -v nvcc >/dev/null && return
    conda_package nvcc-12.9 cuda-nvcc-impl=12.9 cuda-cudart-static cuda-cudart-dev
    PATH=$PATH:$CK_TEST_CACHE/nvcc-12.9/bin
}

need_cuobjdump() {
    command -v cuobjdump >/dev/null && command -v nvdisasm >/dev/null && return
    conda_package cuobjdump-13 'cuda-cuobjdump=13' 'cuda-nvdisasm=13'
    PATH=$PATH:$CK_TEST_CACHE/cuobjdump-13/bin
}
