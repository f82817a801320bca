# shellcheck shell=bash
# A project whose tests are shell scripts, for the tests of `ck test`. Needs projects.bash.

# Each test is a script NAME.sh that the build copies to bin/NAME.
script_project() {
    new_project project <<'END'
enable_testing()
function(script_program name)
  add_custom_target(${name} ALL VERBATIM
                    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/${name}.sh bin/${name})
endfunction()
function(script_test name)
  script_program(${name})
  add_test(NAME ${name} COMMAND ${CMAKE_BINARY_DIR}/bin/${name})
  set_tests_properties(${name} PROPERTIES COST 0 ${ARGN})
endfunction()
END
}

# script_test NAME SCRIPT [PROPERTY VALUE]...
script_test() {
    program "./$1.sh" <<<"$2"
    echo "script_test($1 ${*:3})" >>CMakeLists.txt
}

assert_statuses() {
    assert_jq '[.tests[] | "\(.name)=\(.status)"] | sort | join(" ")' "$1"
}

# assert_refused MESSAGE ARGUMENT...: of ck test.
assert_refused() {
    run -1 ck test "${@:2}"
    assert_contains "$1"
}
