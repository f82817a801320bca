# shellcheck shell=bash
# Small HIP projects that compile in a moment: they need neither HIP's headers nor its libraries.

# passes_project COMPILER [LINE...]: a project in which `object NAME SOURCE [FLAG...]` adds a target,
# and kernel.h, which defines a kernel.
passes_project() {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(passes NONE)
set(CMAKE_CXX_COMPILER $1)
set(CMAKE_CXX_COMPILER_ID Clang)
set(CMAKE_CXX_COMPILER_VERSION 15.0)
set(CMAKE_CXX_STANDARD_COMPUTED_DEFAULT 17)
foreach(known COMPILER_ID_RUN COMPILER_FORCED EXTENSIONS_COMPUTED_DEFAULT)
  set(CMAKE_CXX_\${known} ON)
endforeach()
enable_language(CXX)
enable_testing()
add_compile_options(-xhip -nogpuinc -nogpulib --offload-arch=gfx90a)
function(object name source)
  add_library(\${name} OBJECT \${source})
  target_compile_options(\${name} PRIVATE \${ARGN})
endfunction()
END
    printf '%s\n' "${@:2}" >>CMakeLists.txt
    cat >kernel.h <<'END'
struct dim3 { unsigned x, y, z; };
typedef struct Stream *hipStream_t;
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, hipStream_t);
static __attribute__((device)) int counter;
__attribute__((global)) void fill(int *out) { *out = ++counter; }
END
}

need_two_cores() {
    (($(nproc) > 1)) || unavailable 'a second core'
}
