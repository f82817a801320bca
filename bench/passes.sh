#!/bin/bash
# A HIP file's passes side by side, against plain ninja: with a core idle, and with none.
# shellcheck source=bench/lib.sh
source "${BASH_SOURCE[0]%/*}/lib.sh"
# shellcheck source=tests/support/passes.bash
source "$SOURCE_DIR/tests/support/passes.bash"
CLANG=/usr/lib/llvm-19/bin/clang++
need cmake ninja "$CLANG"
need_two_cores

# As in a kernel library, most of the time goes into templates that every pass instantiates.
cat >tiles.cpp <<'END'
#include "kernel.h"
#define BOTH __attribute__((host)) __attribute__((device))
template <int... Is> struct Sequence {};
template <class T, T... Is> struct Indices { using type = Sequence<Is...>; };
template <int N> using Count = typename __make_integer_seq<Indices, int, N>::type;
template <int M, int N, int K> struct Tile {
    static BOTH constexpr int offset() { return (M * 31 + N) * 17 + K; }
};
template <int M, int N, int... Ks> BOTH constexpr int row(Sequence<Ks...>) { return (Tile<M, N, Ks>::offset() ^ ...); }
template <int M, int... Ns> BOTH constexpr int block(Sequence<Ns...>) { return (row<M, Ns>(Count<32>{}) ^ ...); }
template <int M> __attribute__((global)) void gemm(int *out) {
    constexpr int offset = block<M>(Count<32>{});
    out[offset] += M;
}
template <int... Ms> const void *const *kernels(Sequence<Ms...>) {
    static const void *const all[] = {(const void *)gemm<Ms>...};
    return all;
}
const void *const *instances() { return kernels(Count<KERNELS>{}); }
END
passes_project "$CLANG" 'add_compile_options(-DKERNELS=30)' 'object(first tiles.cpp)' 'object(second tiles.cpp)'
ck configure &>/dev/null
cmake -S . -B plain -GNinja -DCMAKE_BUILD_TYPE=Release >/dev/null

# race ROUNDS TARGET...: set CK_SECONDS and NINJA_SECONDS to the medians of clean builds in turn.
race() {
    local ours=() theirs=() round
    for ((round = 0; round < $1; round++)); do
        rm -f {build,plain}/CMakeFiles/*.dir/*.o
        ours+=("$(seconds_of ck build -j 2 "${@:2}" 2>/dev/null)")
        theirs+=("$(seconds_of ninja -C plain -j 2 "${@:2}")")
    done
    CK_SECONDS=$(median_of "${ours[@]}")
    NINJA_SECONDS=$(median_of "${theirs[@]}")
}

race 3 first
report_ratio 'one HIP file, two idle cores: plain ninja / ck build' "$NINJA_SECONDS" "$CK_SECONDS" at-least 1.7
race 5 first second
report_ratio 'a HIP file on each core: ck build / plain ninja' "$CK_SECONDS" "$NINJA_SECONDS" at-most 1.02
