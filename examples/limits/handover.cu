// A producer writes a little more than an H100's L2 cache holds, and a consumer reads it. With
// --backward the consumer starts with what was written last, which is still in the cache.
#include <cstdio>
#include <cstring>

constexpr int threads = 256;
constexpr int count = 3 << 20; // float4s
constexpr int repeats = 200;

__global__ void produce(float4* values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] = {1, 2, 3, 4};
}

__global__ void consume(const float4* values, float* found, bool backward)
{
    const int block = backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const float4 value = values[block * blockDim.x + threadIdx.x];
    if (value.x + value.y + value.z + value.w < 0)
        *found = value.x;
}

int main(int argc, char** argv)
{
    const bool backward = argc > 1 && std::strcmp(argv[1], "--backward") == 0;
    float4* values;
    float* found;
    cudaMalloc(&values, count * sizeof(float4));
    cudaMalloc(&found, sizeof(float));
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);

    for (int repeat = -1; repeat < repeats; repeat++) {
        if (repeat == 0)
            cudaEventRecord(start);
        produce<<<count / threads, threads>>>(values);
        consume<<<count / threads, threads>>>(values, found, backward);
    }
    cudaEventRecord(end);
    const cudaError_t status = cudaEventSynchronize(end);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, end);
    std::printf("produce and consume: %.2f us\n", 1000 * milliseconds / repeats);
    return status != cudaSuccess;
}
