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

if(NOT CK_SANITIZE)
  add_test(NAME layers/circles COMMAND_EXPAND_LISTS
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-circles $<TARGET_OBJECTS:ck-core>)
  set_tests_properties(layers/circles PROPERTIES LABELS layers)
endif()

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

# A suite's labels are its folder and its bats tags. A line `# bats file_tags=a,b` tags a whole file,
# and `# bats test_tags=a,b` the next test:
#   engine       starts a private Docker, Podman or Slurm; left out of `scripts/test --quick`
#   slow         takes more than about 15 seconds; left out of --quick, and started first
#   once         left out under the sanitizers: it repeats a test with another toolchain or engine,
#                or tests the static program itself
#   conformance  needs the data in CK_TEST_DATA
# What is engine or slow, and not once, is labelled costly. scripts/test runs that only under the
# sanitizers, to keep the full run short.
function(ck_add_bats_test name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" FILTER "LABELS;ENVIRONMENT")
  if(CK_SANITIZE AND once IN_LIST arg_LABELS)
    return()
  endif()
  if(NOT once IN_LIST arg_LABELS AND (slow IN_LIST arg_LABELS OR engine IN_LIST arg_LABELS))
    list(APPEND arg_LABELS costly)
  endif()
  set(command bats --print-output-on-failure)
  if(arg_FILTER)
    list(APPEND command --filter-tags ${arg_FILTER})
  endif()
  set(environment CK=$<TARGET_FILE:ck> CK_STATIC=${CK_STATIC_FOR_TESTS}
                  CK_TEST_TOOLS=${CMAKE_CURRENT_BINARY_DIR}/tools ${arg_ENVIRONMENT})
  add_test(NAME ${name} COMMAND ${command} ${file})
  set_tests_properties(${name} PROPERTIES
                       LABELS "${arg_LABELS}" TIMEOUT 1500 ENVIRONMENT "${environment}")
  if(slow IN_LIST arg_LABELS AND engine IN_LIST arg_LABELS)
    set_tests_properties(${name} PROPERTIES COST 200)
  elseif(slow IN_LIST arg_LABELS OR engine IN_LIST arg_LABELS)
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
endfunction()

# Sets `lines` to the distinct values of a file's `# bats KIND_tags=` lines, each like "a,b".
function(ck_read_tags file kind lines)
  file(STRINGS ${file} found REGEX "^# bats ${kind}_tags=")
  list(TRANSFORM found REPLACE "^[^=]*=| " "")
  list(REMOVE_DUPLICATES found)
  set(${lines} "${found}" PARENT_SCOPE)
endfunction()

# Adds NAME for the tests without tags of their own, and NAME+a+b for those tagged a,b.
function(ck_add_suite name file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LABELS;ENVIRONMENT")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  ck_read_tags(${file} file file_tags)
  ck_read_tags(${file} test groups)
  string(REPLACE , ";" file_tags "${file_tags}")
  string(REPLACE , ";" test_tags "${groups}")
  foreach(group "" ${groups})
    string(REPLACE , ";" tags "${group}")
    set(others ${test_tags})
    list(REMOVE_ITEM others "" ${tags} ${file_tags})
    list(REMOVE_DUPLICATES others)
    list(TRANSFORM others PREPEND !)
    string(JOIN , filter ${tags} ${others})
    string(JOIN + part ${name} ${tags})
    ck_add_bats_test(${part} ${file} FILTER "${filter}" LABELS ${arg_LABELS} ${file_tags} ${tags}
                     ENVIRONMENT ${arg_ENVIRONMENT})
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS cli/*/*.bats)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  cmake_path(GET suite PARENT_PATH folder)
  cmake_path(GET folder FILENAME subject)
  ck_add_suite(${subject}/${name} ${suite} LABELS ${subject})
endforeach()

# These run on each engine, and each way of using it; under the sanitizers, on Docker alone.
file(GLOB suites CONFIGURE_DEPENDS engines/*.bats)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  ck_add_suite(docker/${name} ${suite} LABELS container engine ENVIRONMENT CK_TEST_ENGINE=docker)
  foreach(engine podman podman-rootless)
    ck_add_suite(${engine}/${name} ${suite} LABELS container engine slow once
                 ENVIRONMENT CK_TEST_ENGINE=${engine})
  endforeach()
endforeach()
