# Nothing here is part of the default build: `cmake --build DIR --target test-programs`.
set(CK_STATIC_FOR_TESTS "${PROJECT_BINARY_DIR}/ck" CACHE FILEPATH
    "The static ck that the tests place in containers")
add_custom_target(test-programs DEPENDS ck)

# Builds each C file below `folder` as a program, and sets `names` to theirs: a/b.c is a-b.
function(ck_add_programs folder names)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
       ${folder}/*.c)
  set(added "")
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "[.]c$" "" name ${source})
    string(REPLACE / - name ${name})
    add_executable(${folder}-${name} EXCLUDE_FROM_ALL ${folder}/${source})
    set_target_properties(${folder}-${name} PROPERTIES
                          OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
    list(APPEND added ${name})
  endforeach()
  set(${names} ${added} PARENT_SCOPE)
endfunction()

ck_add_programs(unit names)
foreach(name IN LISTS names)
  target_link_libraries(unit-${name} PRIVATE ck-core)
  target_compile_definitions(unit-${name} PRIVATE CK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(test-programs unit-${name})
  string(REPLACE - / test unit/${name})
  string(REGEX REPLACE "-.*" "" subject ${name})
  add_test(NAME ${test} COMMAND unit-${name})
  set_tests_properties(${test} PROPERTIES LABELS "unit;${subject}" TIMEOUT 600)
endforeach()

# Stand-ins run in containers and have their memory measured: static, and never sanitized.
ck_add_programs(tools names)
foreach(name IN LISTS names)
  target_compile_definitions(tools-${name} PRIVATE _GNU_SOURCE)
  target_compile_options(tools-${name} PRIVATE -fno-sanitize=all)
  target_link_libraries(tools-${name} PRIVATE -fno-sanitize=all -static m)
  add_dependencies(test-programs tools-${name})
  add_dependencies(bench-programs tools-${name})
endforeach()

ck_add_programs(fuzz names)
foreach(name IN LISTS names)
  target_link_libraries(fuzz-${name} PRIVATE ck-core -fsanitize=fuzzer)
  if(CK_FUZZ)
    set_target_properties(fuzz-${name} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
endforeach()

# Further arguments are NAME=value.
function(ck_add_suite name subject file)
  set(environment CK=$<TARGET_FILE:ck> CK_STATIC=${CK_STATIC_FOR_TESTS}
                  CK_TEST_TOOLS=${CMAKE_CURRENT_BINARY_DIR}/tools ${ARGN})
  add_test(NAME ${name} COMMAND bats --print-output-on-failure ${file})
  set_tests_properties(${name} PROPERTIES LABELS ${subject} TIMEOUT 1500 ENVIRONMENT "${environment}")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS cli/*/*.bats)
if(CK_SANITIZE)
  # These test the static program itself, run it under a cap on memory, or test the example.
  list(FILTER suites EXCLUDE REGEX "/(install|limits|example)[.]bats$")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  cmake_path(GET suite PARENT_PATH folder)
  cmake_path(GET folder FILENAME subject)
  ck_add_suite(${subject}/${name} ${subject} ${suite})
endforeach()

# These run once for each engine, and each way of using it.
file(GLOB suites CONFIGURE_DEPENDS engines/*.bats)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  foreach(engine docker podman podman-rootless)
    ck_add_suite(${engine}/${name} container ${suite} CK_TEST_ENGINE=${engine})
  endforeach()
endforeach()
