#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake's ${...}
# bats file_tags=slow
load ../../support/common
load ../../support/changed
load ../../support/clock
load ../../support/hip
load ../../support/projects

@test "through headers and libraries, before the first build and after it" {
    small_project
    commit
    for _ in unbuilt built; do
        assert_selects ''
        edit include/deep.h
        assert_selects a
        assert_jq '.tests[0].reason' 'include/deep.h changed'
        git checkout -q .
        edit include/shared.h
        assert_selects b
        git checkout -q .
        edit c.c && edit README.md && edit include/unused.h
        assert_selects c
        git checkout -q .
        rm include/deep.h
        assert_selects a
        git checkout -q .
        ck build
    done
}

@test "--changed builds and runs only the affected tests; having none is a success" {
    small_project
    commit
    run ck test --changed
    assert_success
    assert_contains 'No test can be affected'
    edit shared.c
    run --separate-stderr ck test --changed --json
    assert_jq '[.tests[] | .name, .status]' '["test_b","passed"]'
    [ ! -e build/test_a ]
    run ck test --changed --list
    assert_matches 'test_b .* shared.c changed'
    run ck test --changed --smoke
    assert_status 1
}

@test "with no remote the default is the merge base with the upstream branch; REF and untracked files count" {
    small_project
    echo '#if __has_include("new.h")
#include "new.h"
#endif' >>c.c
    commit
    git checkout -q -b topic --track main
    edit a.c && commit
    git checkout -q main && edit b.c && commit && git checkout -q topic
    assert_selects a
    assert_selects '' HEAD
    assert_selects 'a b' main
    assert_selects a main...
    touch include/new.h
    assert_selects c HEAD
    run ck test --changed nowhere
    assert_status 1
    assert_contains "cannot find the commit 'nowhere'"
}

@test "when unsure it selects everything and says why" {
    small_project
    assert_selects 'a b c'
    assert_contains 'not in git' "$stderr"
    git init -q .
    assert_selects 'a b c'
    assert_contains 'no commit' "$stderr"
    commit
    echo 1 >data.csv
    assert_selects 'a b c'
    assert_contains 'data.csv changed, and the build does not say what uses it' "$stderr"
    rm data.csv
    echo '# edited' >>CMakeLists.txt
    assert_selects 'a b c'
    assert_contains 'CMakeLists.txt changed' "$stderr"
}

@test "a script is not taken to be built because its argument is one of ninja's names" {
    small_project
    program ./run.sh <<<build/test_a
    echo 'add_test(NAME test_script COMMAND ${CMAKE_SOURCE_DIR}/run.sh test)' >>CMakeLists.txt
    commit
    edit a.c
    assert_selects 'a script'
}

@test "a computed include is a doubt until the compiler has settled it" {
    small_project
    printf '#define NAME "unused.h"\n#include NAME\n' >>c.c
    commit
    edit include/deep.h
    assert_selects 'a c'
    assert_jq '.tests[1].reason' 'c.c includes what a macro names'
    ck build
    assert_selects a
    edit include/unused.h
    assert_selects 'a c'
}

@test "ninja 1.13's record of headers is read too" {
    need_new_ninja
    small_project
    PATH=$NEW_NINJA_BIN:$PATH
    printf '#define HEADER "deep.h"\n#include HEADER\n' >>c.c
    commit
    ck test --all
    edit include/shared.h
    assert_selects b
    edit include/deep.h
    assert_selects 'a b c'
}

@test "a record of headers is not trusted after an unbuilt commit or new flags" {
    small_project
    printf '#ifdef MORE\n#include "deep.h"\n#endif\n' >>b.c
    commit
    ck build
    next_tick
    echo '#include "unused.h"' >>c.c
    commit
    edit include/unused.h
    assert_selects c
    git checkout -q .
    edit include/deep.h
    assert_selects a
    ck configure -DCMAKE_C_FLAGS=-DMORE
    assert_selects 'a b'
}

@test "a tree that is behind CMakeLists.txt is regenerated before a run, but never for a list" {
    small_project
    commit
    ck configure
    next_tick
    printf '%s\n' 'target_link_libraries(test_c shared)' 'file(TOUCH build/cmake-ran)' >>CMakeLists.txt
    commit
    edit shared.c
    assert_selects 'a b c' --no-build
    assert_selects 'a b c'
    [ ! -e build/cmake-ran ]
    assert_runs 'b c'
    [ -e build/cmake-ran ]
    assert_selects 'b c'
}

@test "generated and forced headers, configured files, arguments and plug-ins" {
    small_project
    cat >>CMakeLists.txt <<'END'
add_custom_command(OUTPUT made.h COMMAND cp ${CMAKE_SOURCE_DIR}/table.txt made.h DEPENDS table.txt)
target_sources(test_a PRIVATE made.h)
target_include_directories(test_a PRIVATE ${CMAKE_BINARY_DIR})
target_compile_options(test_b PRIVATE -include ${CMAKE_SOURCE_DIR}/forced.h)
add_library(plugin MODULE plugin.c)
add_dependencies(test_c plugin)
add_test(NAME test_data COMMAND test_b --input=${CMAKE_SOURCE_DIR}/input.csv)
configure_file(version.h version.h)
END
    touch table.txt forced.h input.csv version.h
    echo 'int plugin;' >plugin.c
    echo '#include "made.h"' >>a.c
    commit
    edit forced.h
    assert_selects 'a b data'
    assert_contains 'made.h cannot be read yet'
    git checkout -q .
    ck build
    for pair in table.txt:a 'forced.h:b data' plugin.c:c input.csv:data 'version.h:a b c data'; do
        edit "${pair%:*}"
        assert_selects "${pair#*:}"
        git checkout -q .
    done
}

@test "a source that a glob picks up or loses" {
    small_project
    echo 'file(GLOB more CONFIGURE_DEPENDS more/*.c)
        target_sources(test_c PRIVATE ${more})' >>CMakeLists.txt
    mkdir more && echo 'int one;' >more/one.c
    commit
    ck configure
    next_tick
    echo 'int two;' >more/two.c
    assert_selects 'a b c' --no-build
    assert_runs c
    rm more/*.c
    assert_runs c
}

@test "a deleted header does not count where its namesake lies beside the includer" {
    small_project
    mkdir other && touch other/deep.h
    commit
    rm other/deep.h
    assert_selects ''
}

@test "a relative working directory starts at the build directory" {
    small_project
    cat >>CMakeLists.txt <<'END'
add_test(NAME test_data COMMAND test_c ../input.csv)
set_tests_properties(test_data PROPERTIES WORKING_DIRECTORY .)
END
    touch input.csv
    commit
    edit input.csv
    assert_selects data
}

@test "in a monorepo with odd paths, neighbours count only where they are used" {
    mkdir -p 'mono $1/common' 'mono $1/neighbour'
    touch 'mono $1'/{common/common.h,neighbour/{CMakeLists.txt,data.csv}}
    small_project 'mono $1/projects/x y'
    ln -s ../../../common/common.h include/linked.h
    echo '#include "linked.h"' >>c.c
    commit ../..
    cmake -S . -B unignored -GNinja
    edit ../../neighbour/CMakeLists.txt && edit ../../neighbour/data.csv
    assert_selects ''
    edit ../../common/common.h && edit a.c
    cd include
    assert_selects 'a c'
}

# add_includes FILE MOST: of headers h0 to h11, which lie in three folders, in every style.
add_includes() {
    local count
    pick $(($2 + 1))
    for ((count = PICK; count > 0; count--)); do
        pick 12
        local header=d$((PICK % 3))/h$PICK.h
        pick 12
        case $PICK in
        0) printf '#undef NAME\n#define NAME "%s"\n#include NAME\n' "$header" ;;
        1 | 2) printf '#ifdef MORE\n#include <%s>\n#endif\n' "$header" ;;
        3 | 4) printf '  #  include "../../include/%s"\r\n' "$header" ;;
        5 | 6) printf '#include <%s>\n' "$header" ;;
        *) printf '#include "%s"\n' "$header" ;;
        esac >>"$1"
    done
}

# add_links TARGET BELOW: up to two of the libraries numbered below BELOW.
add_links() {
    for _ in 1 2; do
        pick 6
        ((PICK >= $2)) || echo "target_link_libraries($1 PUBLIC lib$PICK)" >>CMakeLists.txt
    done
}

random_project() {
    local i kinds=(STATIC SHARED OBJECT)
    new_project "$SCRATCH/$1" C <<<$'enable_testing()\ninclude_directories(include)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)'
    mkdir -p include/d{0..2} src/all
    for i in {0..11}; do
        echo '#pragma once' >"include/d$((i % 3))/h$i.h"
        add_includes "include/d$((i % 3))/h$i.h" 1
    done
    for i in {0..3}; do
        echo 'typedef int nothing;' >"src/all/lib$i.c"
        add_includes "src/all/lib$i.c" 2
        pick 3
        echo "add_library(lib$i ${kinds[PICK]} src/all/lib$i.c)" >>CMakeLists.txt
        add_links "lib$i" "$i"
    done
    for i in {0..4}; do
        echo 'int main(void) { return 0; }' >"src/all/test$i.c"
        add_includes "src/all/test$i.c" 1
        echo "add_executable(test$i src/all/test$i.c)
            add_test(NAME test$i COMMAND test$i)" >>CMakeLists.txt
        add_links "test$i" 4
    done
    commit
}

pick_file() {
    local files=(include/*/*.h src/all/*.c)
    pick ${#files[@]}
    FILE=${files[PICK]}
}

selection() {
    ck test --changed --list --json "$@" 2>/dev/null | jq -r '.tests[].name' | sort
}

# The truth comes from a tree that is built at each commit. The other trees are never built, and
# built only at the start, so that its record of headers falls ever further behind.
@test "on random graphs, no test that a rebuild relinks is ever missed" {
    local seed round tree relinked selected total=0 spared=0
    for seed in ${CK_TEST_SEEDS:-1 2 3}; do
        RANDOM=$seed
        random_project "seed$seed"
        for tree in truth never once; do
            ck configure --build-dir "$tree" --build-type None >/dev/null 2>&1
        done
        ninja -C once >/dev/null
        for round in {1..6}; do
            pick_file
            next_tick
            add_includes "$FILE" 1
            git commit -qam 'More includes' --allow-empty
            ((round != 4)) || for tree in truth never once; do
                cmake -B "$tree" -DCMAKE_C_FLAGS=-DMORE >/dev/null
            done
            ninja -C truth >/dev/null
            pick_file
            next_tick
            edit "$FILE"
            relinked=$(ninja -C truth -n | sed -n 's/.*Linking C executable //p' | sort)
            for tree in truth never once; do
                selected=$(selection --build-dir "$tree")
                [[ -z $(comm -23 <(echo "$relinked") <(echo "$selected")) ]] ||
                    fail "seed $seed, round $round, tree $tree, $FILE: relinked" "$relinked" \
                        'but selected' "$selected"
                spared=$((spared + 5 - $(wc -w <<<"$selected")))
            done
            total=$((total + $(wc -w <<<"$relinked")))
        done
    done
    ((total > 0 && spared > 0)) || fail "a vacuous run: $total relinked, $spared spared"
}

@test "a test that was added since the last build is found by its name" {
    small_project
    commit
    ck configure
    next_tick
    echo 'add_test(NAME test_new COMMAND test_c)' >>CMakeLists.txt
    run ck test test_new --changed
    assert_success
    assert_matches 'PASSED +test_new'
}

@test "a path with a space in a test's environment is followed" {
    small_project 'with space'
    cat >>CMakeLists.txt <<'END'
set_tests_properties(test_a PROPERTIES ENVIRONMENT PLUGIN=$<TARGET_FILE:shared>)
set_tests_properties(test_c PROPERTIES ENVIRONMENT_MODIFICATION PLUGIN=set:$<TARGET_FILE:shared>)
END
    commit
    edit shared.c
    assert_selects 'a b c'
}

@test "an external project that is always built may use any change" {
    small_project
    cat >>CMakeLists.txt <<'END'
include(ExternalProject)
foreach(pair a-ON b-OFF)
  string(REPLACE - ";" pair ${pair})
  list(POP_FRONT pair name always)
  ExternalProject_Add(for_${name} SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner BUILD_ALWAYS ${always}
                      CONFIGURE_COMMAND "" BUILD_COMMAND true INSTALL_COMMAND "")
  add_dependencies(test_${name} for_${name})
endforeach()
END
    mkdir inner && touch inner/inner.c
    commit
    ck build
    edit README.md
    assert_selects ''
    edit inner/inner.c
    assert_selects a
}

@test "an ignored file counts where it is used, from when it is written until its tests pass" {
    small_project
    cat >>CMakeLists.txt <<'END'
include(local.cmake)
add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/vendor/built.c COMMAND touch ${CMAKE_SOURCE_DIR}/vendor/built.c)
target_sources(shared PRIVATE vendor/lib.c vendor/built.c)
END
    printf '%s\n' config.h vendor/ local.cmake '*.xml' out/ >.gitignore
    mkdir vendor out && touch include/config.h local.cmake vendor/lib.c
    echo '#include "config.h"' >>a.c
    commit
    ck build
    next_tick
    touch report.xml out/{dump.hip,data.bin}
    assert_selects ''
    edit include/config.h
    assert_selects a
    assert_jq '.tests[0].reason' 'include/config.h is ignored by git, and may have changed'
    ck build --changed
    [ build/test_a -nt include/config.h ]
    edit vendor/lib.c
    ck test test_a --changed
    assert_runs 'a b'
    assert_selects ''
    next_tick
    edit include/config.h && next_tick && git commit -qm Later --allow-empty
    assert_selects a
    echo '# edited' >>local.cmake
    assert_runs 'a b c'
    assert_contains 'local.cmake is ignored by git, and may have changed, which CMake reads' "$stderr"
}

@test "a deleted ignored file counts for what was built from it" {
    small_project
    echo 'include(local.cmake OPTIONAL)' >>CMakeLists.txt
    printf '%s\n' config.h local.cmake >.gitignore
    touch include/config.h local.cmake
    printf '#if __has_include("config.h")\n#include "config.h"\n#endif\n' >>c.c
    commit
    ck test --all
    git rm -q include/deep.h && : >include/a.h && commit
    assert_selects ''
    rm include/config.h
    assert_selects c
    assert_jq '.tests[0].reason' 'include/config.h was deleted'
    assert_runs c
    assert_selects ''
    rm local.cmake
    assert_runs 'a b c'
    assert_selects ''
}

@test "ignored files that are no part of the project select nothing" {
    small_project
    cat >>CMakeLists.txt <<'END'
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
file(STRINGS include/a.h version)
if(LINT)
  file(READ ${CMAKE_BINARY_DIR}/compile_commands.json commands)
endif()
install(FILES include/a.h DESTINATION include)
set_source_files_properties(${CMAKE_SOURCE_DIR}/build-info.c PROPERTIES GENERATED ON)
add_library(later OBJECT EXCLUDE_FROM_ALL ${CMAKE_SOURCE_DIR}/build-info.c)
END
    printf '%s\n' 'build*' install venv '*.json' >.gitignore
    touch tool
    GIT_COMMITTER_DATE=2020-01-01T00:00 commit
    ck configure
    ln -sf "$CK" tool && git update-index --skip-worktree tool
    ln -s build/compile_commands.json .
    mkdir venv build2 && touch venv/{pyvenv.cfg,a.h} build2/{CMakeCache.txt,a.h}
    echo '{"version": 3}' >CMakeUserPresets.json
    cmake --install build --prefix "$PWD/install"
    assert_selects ''
}

@test "an ignored header that CMake writes the same at the commit selects nothing" {
    small_project
    echo 'configure_file(made.in ${CMAKE_SOURCE_DIR}/include/made.h)' >>CMakeLists.txt
    echo made.h >.gitignore
    touch made.in
    echo '#include "made.h"' >>c.c
    commit
    next_tick
    assert_selects ''
    edit include/made.h
    assert_selects c
    git update-index --assume-unchanged b.c
    edit b.c
    assert_selects 'b c'
}

@test "what is embedded or probed for counts, though no record has it" {
    small_project
    echo '__asm__(".incbin \"../kernel.cl\"");' >>a.c
    printf '#ifdef DEVICE\n#embed <table.inc>\n#endif\n' >include/shared.h
    printf '#if __has_include(<tuned.h>)\n#endif\n' >>c.c
    touch kernel.cl include/table.inc
    commit
    ck build
    for pair in kernel.cl:a include/table.inc:b include/tuned.h:c; do
        edit "${pair%:*}"
        assert_selects "${pair#*:}"
        assert_jq '.tests[0].reason' "${pair%:*} changed"
        run -0 ck build --changed --dry-run
        assert_contains "test_${pair#*:}"
        commit
    done
    rm include/tuned.h
    assert_selects c
}
