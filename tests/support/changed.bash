# shellcheck shell=bash disable=SC2016 # CMake's ${...}
# A small project in git, for the tests of --changed.

# test_a includes a.h and deep.h through it, test_b links a library, test_c stands alone.
small_project() {
    new_project "${1:-project}" C <<'END'
enable_testing()
include_directories(include)
add_library(shared SHARED shared.c)
foreach(name a b c)
  add_executable(test_${name} ${name}.c)
  add_test(NAME test_${name} COMMAND test_${name})
endforeach()
target_link_libraries(test_b shared)
END
    mkdir include
    touch include/{deep,shared,unused}.h README.md
    echo '#include "deep.h"' >include/a.h
    printf '#include <shared.h>\nint shared;\n' >shared.c
    echo 'int main(void) { return 0; }' | tee a.c b.c >c.c
    echo '#include "a.h"' >>a.c
}

commit() {
    git init -q "${1:-.}"
    git add -A :/ && git commit -qm 'A step'
}

# assert_selects NAMES [WORD...]
assert_selects() {
    run --separate-stderr ck test --list --json --changed "${@:2}"
    assert_success
    assert_jq '[.tests[].name | ltrimstr("test_")] | sort | join(" ")' "$1"
}

edit() {
    echo '/* edited */' >>"$1"
}

# assert_runs NAMES
assert_runs() {
    run -0 --separate-stderr ck test --json --changed
    assert_jq '[.tests[].name | ltrimstr("test_")] | sort | join(" ")' "$1"
}

# pick COUNT: set PICK to a random number below COUNT. A subshell would lose the seed.
pick() {
    # shellcheck disable=SC2034 # for the caller
    PICK=$((RANDOM % $1))
}
