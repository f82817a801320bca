// A workload to time and to profile: the same transpose, dispatched many times.
#include "transpose/kernels.hpp"
#include "transpose/reference.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>

using namespace transpose;

struct Options {
    int pad = 0;
    int repeat = 25;
};

static bool parse_number(const char *text, int &number)
{
    const char *end = text + std::strlen(text);
    const auto parsed = std::from_chars(text, end, number);
    return parsed.ec == std::errc() && parsed.ptr == end;
}

static bool parse_options(int argc, char **argv, Options &options)
{
    for (int i = 1; i < argc; i += 2) {
        const bool is_pad = std::strcmp(argv[i], "--pad") == 0;
        if ((!is_pad && std::strcmp(argv[i], "--repeat") != 0) || i + 1 == argc ||
            !parse_number(argv[i + 1], is_pad ? options.pad : options.repeat))
            return false;
    }
    return (options.pad == 0 || options.pad == 1) && options.repeat > 0;
}

int main(int argc, char **argv)
{
    Options options;
    if (!parse_options(argc, argv, options)) {
        std::fprintf(stderr, "usage: transpose_bench [--pad 0|1] [--repeat N]\n");
        return 1;
    }
    if (!gpu_is_available())
        return skipped_status;

    const Shape shape{4096, 4096};
    const std::vector<float> in = numbered_matrix(shape);
    GpuResult result = transpose_on_gpu(in, shape, options.pad == 1, options.repeat);
    if (result.matrix != transposed(in, shape)) {
        std::fprintf(stderr, "the result is wrong\n");
        return 1;
    }
    std::sort(result.milliseconds.begin(), result.milliseconds.end());
    const double median = result.milliseconds[result.milliseconds.size() / 2];
    // As Composable Kernel's examples print it, which ck bench reads.
    std::printf("Perf: %g ms, %g GB/s, transpose %dx%d pad %d\n", median,
                2.0 * in.size() * sizeof(float) / median / 1e6, shape.rows, shape.columns,
                options.pad);
    return 0;
}
