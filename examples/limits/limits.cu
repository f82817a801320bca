// Kernels that are each held back by one thing, for trying `ck rocprof analyze`.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <cstdio>

constexpr int threads = 256;
constexpr int count = 1 << 24; // float4s: far more than any L2 cache holds
constexpr int tile = 32;

// memory: each byte comes from DRAM, once.
__global__ void copy(const float4* in, float4* out)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i];
}

// memory: neighbouring threads read floats that lie 128 bytes apart, over and over.
__global__ void gather(const float* in, float* out)
{
    float sum = 0;
    for (int i = 0; i < 256; i++)
        sum += in[(threadIdx.x + i) % threads * tile + i % tile];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__device__ float iterate(float x)
{
    float y = x + 1;
#pragma unroll 64
    for (int i = 0; i < 4096; i++) {
        x = x * x + 0.25f;
        y = y * y + 0.125f;
    }
    return x + y;
}

// compute: arithmetic on registers.
__global__ void polynomial(float* values)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = iterate(values[i]);
}

// grid: the same work, launched with 8 workgroups.
__global__ void few_blocks(float* values)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = iterate(values[i]);
}

// lds: the threads of a warp read down a column, which lies in one bank.
__global__ void column_sums(float* values)
{
    __shared__ volatile float rows[tile][tile];
    for (int i = threadIdx.x; i < tile * tile; i += threads)
        rows[i / tile][i % tile] = i;
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < 2 * tile; i++)
        sum += rows[threadIdx.x % tile][i % tile];
    values[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// latency: each load waits for the one before, and shared memory leaves room for few warps.
__global__ void chase(const unsigned* zeros, unsigned* out)
{
    unsigned at = blockIdx.x * 4099;
    for (int i = 0; i < 64; i++)
        at = (at * 1664525 + 1013904223 + zeros[at % count]);
    out[blockIdx.x * blockDim.x + threadIdx.x] = at;
}

int main()
{
    constexpr int blocks = 4096;
    constexpr int side = 4096;
    float *in, *out;
    cudaMalloc(&in, count * sizeof(float4));
    cudaMalloc(&out, count * sizeof(float4));
    cudaMemset(in, 0, count * sizeof(float4));
    cudaMemset(out, 0, count * sizeof(float4));
    cublasHandle_t cublas;
    cublasCreate(&cublas);
    const __half one = 1, zero = 0;
    const auto* halves = reinterpret_cast<const __half*>(in);

    for (int repeat = 0; repeat < 5; repeat++) {
        copy<<<count / threads, threads>>>(reinterpret_cast<float4*>(in),
                                           reinterpret_cast<float4*>(out));
        gather<<<blocks / 4, threads>>>(in, out);
        polynomial<<<blocks, threads>>>(out);
        few_blocks<<<8, threads>>>(out);
        column_sums<<<blocks, threads>>>(out);
        chase<<<blocks, 32, 40000>>>(reinterpret_cast<unsigned*>(in),
                                     reinterpret_cast<unsigned*>(out));
        cublasHgemm(cublas, CUBLAS_OP_T, CUBLAS_OP_N, side, side, side, &one, halves, side, halves,
                    side, &zero, reinterpret_cast<__half*>(out), side);
    }
    const cudaError_t status = cudaDeviceSynchronize();
    std::puts(cudaGetErrorString(status));
    return status != cudaSuccess;
}
