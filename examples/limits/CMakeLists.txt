cmake_minimum_required(VERSION 3.21)
project(limits CUDA)
find_package(CUDAToolkit REQUIRED)

add_executable(limits limits.cu)
target_link_libraries(limits PRIVATE CUDA::cublas)
add_executable(handover handover.cu)
