cmake_minimum_required(VERSION 3.21)
project(ck-tools VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Containers, builds, tests, profiles and tuning for GPU kernel developers")

option(CK_STATIC "Link statically, which containers need" ON)
option(CK_WERROR "Treat compiler warnings as errors" OFF)
option(CK_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CK_FUZZ "Build the libFuzzer harnesses (needs clang)" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(CK_SANITIZE OR CK_FUZZ)
  set(CK_STATIC OFF)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined
                      -fno-sanitize-recover=all $<$<BOOL:${CK_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")

include(cmake/Libraries.cmake)

add_library(ck-warnings INTERFACE)
target_compile_options(ck-warnings INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wold-style-definition -Wwrite-strings -Wundef -Wvla -Wpointer-arith
  -Wno-missing-field-initializers
  $<$<BOOL:${CK_WERROR}>:-Werror>)

file(GLOB ck_sources CONFIGURE_DEPENDS src/*/*.c src/*/*/*.c)
add_library(ck-core STATIC ${ck_sources})
target_include_directories(ck-core PUBLIC src)
target_compile_definitions(ck-core PUBLIC _GNU_SOURCE CK_VERSION="${PROJECT_VERSION}")
target_compile_options(ck-core PRIVATE -ffunction-sections -fdata-sections -fstack-protector-strong)
target_link_libraries(ck-core PUBLIC ck-libraries PRIVATE ck-warnings)

add_executable(ck src/main.c)
target_link_libraries(ck PRIVATE ck-core ck-warnings)
target_link_options(ck PRIVATE -Wl,--gc-sections)

# The command table is the one list of commands; each gets a ck-NAME link.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/cmd/table.c)
file(READ src/cmd/table.c ck_table)
string(REGEX MATCHALL "&ck_cmd_[a-z_]+" CK_COMMAND_NAMES "${ck_table}")
list(REMOVE_DUPLICATES CK_COMMAND_NAMES)
list(TRANSFORM CK_COMMAND_NAMES REPLACE "&ck_cmd_" "")
list(TRANSFORM CK_COMMAND_NAMES REPLACE "_" "-")
foreach(name IN LISTS CK_COMMAND_NAMES)
  file(CREATE_LINK ck "${PROJECT_BINARY_DIR}/ck-${name}" SYMBOLIC)
endforeach()

add_custom_target(bench-programs)
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
foreach(source IN LISTS bench_sources)
  cmake_path(GET source STEM name)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(bench-${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY bench)
  target_link_libraries(bench-${name} PRIVATE ck-core)
  add_dependencies(bench-programs bench-${name})
endforeach()

enable_testing()
add_subdirectory(tests)
include(cmake/Package.cmake)
