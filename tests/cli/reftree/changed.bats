#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016 # bats sets stderr; CMake's ${...}
# bats file_tags=slow
load ../../support/common
load ../../support/changed
load ../../support/clock
load ../../support/projects

# after_adding CODE: to the committed CMakeLists.txt, and regenerating the tree.
after_adding() {
    git checkout -q .
    next_tick
    echo "$1" >>CMakeLists.txt
    ninja -C build build.ninja >/dev/null
}

@test "an edit to CMake code selects the tests whose commands, files or properties differ" {
    small_project 'with space'
    cat >>CMakeLists.txt <<'END'
set(TILE 64)
cmake_language(DEFER CALL configure_file tile.h.in tile.h)
include_directories(${CMAKE_BINARY_DIR})
END
    echo '#define TILE @TILE@' >tile.h.in
    echo '#include "tile.h"' >>c.c
    commit
    cmake -B build -GNinja >/dev/null
    after_adding '# A comment.'
    assert_selects ''
    assert_contains 'Configuring HEAD' "$stderr"
    after_adding 'target_compile_definitions(shared PRIVATE FAST)'
    assert_selects b
    assert_jq '.tests[0].reason' 'CMakeFiles/shared.dir/shared.c.o has another command'
    assert_lacks Configuring "$stderr"
    after_adding 'set(TILE 128)'
    assert_selects c
    after_adding 'set_tests_properties(test_a PROPERTIES ENVIRONMENT N=1)
        add_test(NAME test_new COMMAND test_b)'
    assert_selects 'a new'
    after_adding 'file(WRITE ${CMAKE_BINARY_DIR}/flags.rsp -DFAST)
        target_compile_options(test_a PRIVATE @flags.rsp)'
    commit
    next_tick
    sed -i s/-DFAST/-DSLOW/ CMakeLists.txt
    assert_runs a
    ck clean --refs
    [ -z "$(ls "$XDG_CACHE_HOME/ck/refs")" ]
    [ -e build/test_a ]
}

@test "what CMake reads or copies without saying so counts once the tree is configured again" {
    small_project
    mkdir copied && touch copied/copy.h kernel.cl
    echo 1 >include/version.h
    echo '#include "copied/copy.h"' >include/shared.h
    cat >>CMakeLists.txt <<'END'
file(STRINGS include/version.h version)
target_compile_definitions(test_a PRIVATE VERSION=${version})
file(COPY copied DESTINATION made)
target_include_directories(shared PRIVATE ${CMAKE_BINARY_DIR}/made)
file(GLOB kernels *.cl)
file(MD5 ${kernels} kernel)
target_compile_definitions(test_c PRIVATE KERNEL=x${kernel})
END
    commit
    for pair in include/version.h:a copied/copy.h:b kernel.cl:c; do
        echo 2 >"${pair%:*}"
        rm -rf build/made && ck configure --gpu gfx90a
        assert_selects "${pair#*:}"
        git checkout -q .
    done
}

@test "every test counts when the commit does not configure, or a default may hide the change" {
    small_project
    echo 'option(FAST "" OFF)
        target_compile_definitions(test_a PRIVATE FAST=${FAST})
        include(untracked.cmake)' >>CMakeLists.txt
    commit
    touch untracked.cmake
    assert_selects 'a b c'
    assert_contains 'cannot set up HEAD' "$stderr"
    commit
    sed -i 's/"" OFF/"" ON/' CMakeLists.txt
    ck configure --fresh
    assert_selects a
    cmake -B plain -GNinja >/dev/null
    assert_selects 'a b c' --build-dir plain
    assert_contains 'may have changed the default of FAST' "$stderr"
}

@test "a default is followed through other files, functions and conditions" {
    new_project project <<'END'
enable_testing()
include(values.cmake)
include(helpers.cmake)
compute(wanted)
set(TILE ${wanted} CACHE STRING "")
if(large)
  include(large.cmake)
endif()
option(FAST "" OFF)
file(STRINGS version.h version)
set(VERSION ${version} CACHE STRING "")
find_program(TOOL ${tool})
add_custom_target(make DEPENDS made)
add_custom_command(OUTPUT made COMMAND touch made)
add_test(NAME test_a COMMAND ${CMAKE_BINARY_DIR}/made ${TILE} ${FAST} ${VERSION} ${TOOL})
add_test(NAME test_b COMMAND ${CMAKE_BINARY_DIR}/made ${other})
END
    printf 'set(%s)\n' 'base 64' 'large NO' 'tool true' 'other x' >values.cmake
    printf '%s\n' 'function(compute out)' 'set(${out} ${base} PARENT_SCOPE)' 'endfunction()' >helpers.cmake
    echo 'option(FAST "" ON)' >large.cmake
    echo 1 >version.h
    commit
    for pair in s/64/128/:TILE 's/{base}/&0/:TILE' s/NO/YES/:FAST 's/^1$/2/:VERSION' s/true/false/:TOOL; do
        sed -i "${pair%:*}" values.cmake helpers.cmake version.h
        rm -rf build && cmake -B build -GNinja >/dev/null
        assert_selects 'a b'
        assert_contains "the default of ${pair#*:}" "$stderr"
        git checkout -q .
    done
    sed -i 's/other x/other y/; s/$/ # set(base 1)/' values.cmake
    rm -rf build && cmake -B build -GNinja >/dev/null
    assert_selects b
}

@test "the tree at a ref gets a submodule that is checked out later, and no hook's repository" {
    mkdir module && cd module && echo 'set(word one)' >word.cmake && commit && cd ..
    new_project project <<'END'
enable_testing()
include(module/word.cmake OPTIONAL)
if(NOT EXISTS ${CMAKE_SOURCE_DIR}/mine)
  execute_process(COMMAND git checkout -q --detach WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
endif()
add_custom_target(make DEPENDS made)
add_custom_command(OUTPUT made COMMAND touch made)
add_test(NAME test_a COMMAND ${CMAKE_BINARY_DIR}/made ${word})
END
    echo mine | tee mine >.gitignore
    git init -q && git -c protocol.file.allow=always submodule add -q ../module && commit
    git submodule deinit -q module
    echo '# A comment.' >>CMakeLists.txt
    ck configure
    GIT_DIR=$PWD/.git assert_selects ''
    git symbolic-ref HEAD
    git submodule update -q --init
    ck configure
    assert_selects ''
}

@test "what a test loads from the build without depending on it selects the test, and is built" {
    small_project
    cat >>CMakeLists.txt <<'END'
add_library(plugin MODULE plugin.c)
add_executable(tool tool.c)
add_custom_command(OUTPUT code/k.co DEPENDS k.hip COMMAND cp ${CMAKE_SOURCE_DIR}/k.hip code/k.co)
add_custom_target(kernels ALL DEPENDS code/k.co)
target_compile_definitions(test_a PRIVATE TOOL="$<TARGET_FILE:tool>")
set_tests_properties(test_c PROPERTIES ENVIRONMENT CODE=${CMAKE_BINARY_DIR}/code)
END
    echo 'const char *plugin = "./libplugin.so";' >>b.c
    echo 'int main(void) { return 0; }' | tee plugin.c k.hip >tool.c
    commit
    for triple in tool.c:a:tool plugin.c:b:libplugin.so k.hip:c:code/k.co; do
        IFS=: read -r source selected product <<<"$triple"
        edit "$source"
        [ ! -e "build/$product" ]
        assert_runs "$selected"
        [ -e "build/$product" ]
        git checkout -q .
    done
    rm build/tool && touch data.bin
    assert_runs 'a b c'
    [ -e build/tool ]
}

@test "what a test finds by a path of its own making selects it, and an example selects no other" {
    small_project
    cat >>CMakeLists.txt <<'END'
foreach(name helper tool_2 transpose)
  add_executable(${name} ${name}.c)
endforeach()
add_library(backend MODULE backend.c)
foreach(name any lister loader rtc)
  add_executable(test_${name} ${name}.c)
  add_test(NAME test_${name} COMMAND test_${name})
endforeach()
add_test(NAME test_script COMMAND sh ${CMAKE_SOURCE_DIR}/outer.sh $<TARGET_FILE:test_c>)
target_link_libraries(test_a shared)
END
    echo 'int main(void) { return 0; }' | tee {helper,tool_2,transpose,backend,any,lister,loader}.c >rtc.c
    unused() { printf '#if 0\n%s\n#endif\n' "$2" >>"$1"; }
    unused shared.c 'system(command); dlopen(path); fail("transpose failed");'
    unused a.c 'run("helper --fast");'
    unused b.c 'run("%s/tool_%d"); open("%s.hip");'
    unused c.c 'open(ROOT "/include/a.h");'
    unused any.c 'execv(path, argv);'
    unused lister.c 'opendir(path); system("sync");'
    unused loader.c 'hipModuleLoad(&module, path);'
    unused rtc.c 'hiprtcCreateProgram(&program, text);'
    echo '. "${0%/*}/inner.sh"' >outer.sh
    echo '"${1%/*}/helper"' >inner.sh
    touch k.hip
    commit
    for pair in 'helper.c:a any script' 'tool_2.c:any b' transpose.c:any backend.c:loader \
        'k.hip:b lister rtc' 'include/a.h:a c rtc script' 'c.c:c script'; do
        edit "${pair%:*}"
        assert_selects "${pair#*:}"
        git checkout -q .
    done
    edit helper.c && edit a.c && edit transpose.c
    ck test test_a --changed
    [ -e build/helper ]
}

@test "an expected log, a deleted folder and an embedded source count too" {
    small_project
    mkdir golden kernels && touch golden/run.log kernels/k.hip
    cat >>CMakeLists.txt <<'END'
add_test(NAME test_golden COMMAND test_a ${CMAKE_SOURCE_DIR}/golden)
add_test(NAME test_kernels COMMAND test_a ${CMAKE_SOURCE_DIR}/kernels)
file(MD5 ${CMAKE_SOURCE_DIR}/shared.c sum)
target_compile_definitions(test_c PRIVATE SUM=x${sum})
END
    commit
    edit golden/run.log
    assert_selects golden
    git checkout -q . && rm -r kernels
    assert_selects kernels
    git checkout -q . && edit shared.c && ck configure
    assert_selects 'b c'
}

@test "discovered cases are compared through what discovers them" {
    small_project
    cat >>CMakeLists.txt <<'END'
include(GoogleTest)
add_executable(early cases.c)
add_executable(late cases.c)
gtest_discover_tests(early TEST_PREFIX test_early EXTRA_ARGS one)
gtest_discover_tests(late TEST_PREFIX test_late EXTRA_ARGS two DISCOVERY_MODE PRE_TEST)
END
    cat >cases.c <<<'int puts(const char *); int main(void) { puts("S.\n  c"); return 0; }'
    commit
    ck build
    after_adding '# A comment.'
    assert_selects ''
    sed -i s/one/three/ CMakeLists.txt
    assert_runs earlyS.c
    git checkout -q . && sed -i s/two/four/ CMakeLists.txt
    assert_runs lateS.c
}

@test "sources and scripts that are read at run time select the tests that lead to them" {
    small_project
    mkdir defined folder named variable quoted configured copied tools
    touch {defined,folder,named,variable,quoted,configured,copied}/k.hip tools/{run,more}.sh
    mv quoted/k.hip quoted/own.hip
    echo '#include "../include/shared.h"' >defined/k.hip
    echo 'const char *kernel = "../quoted/own.hip";' >>b.c
    echo '#include "where.h"' >>c.c
    cat >>CMakeLists.txt <<'END'
set(top ${CMAKE_SOURCE_DIR})
target_compile_definitions(test_a PRIVATE KERNELS="${top}/defined")
file(WRITE ${CMAKE_BINARY_DIR}/made/where.h "#define KERNELS \"${top}/configured\"\n")
target_include_directories(test_c PRIVATE ${CMAKE_BINARY_DIR}/made)
add_executable(plain plain.c)
add_executable(copier plain.c)
add_custom_command(TARGET copier POST_BUILD COMMAND cp -r ${top}/copied .)
add_test(NAME test_copied COMMAND copier)
add_test(NAME test_folder COMMAND plain WORKING_DIRECTORY ${top}/folder)
add_test(NAME test_named COMMAND plain -I${top}/named)
add_test(NAME test_variable COMMAND plain)
set_tests_properties(test_variable PROPERTIES ENVIRONMENT KERNELS=${top}/variable)
add_test(NAME test_script COMMAND sh ${top}/tools/run.sh $<TARGET_FILE:plain>)
END
    echo 'int main(void) { return 0; }' >plain.c
    commit
    for pair in defined/k.hip:a quoted/own.hip:b configured/k.hip:c copied/k.hip:copied \
        folder/k.hip:folder named/k.hip:named variable/k.hip:variable tools/more.sh:script \
        'include/shared.h:a b' include/unused.h:; do
        edit "${pair%:*}"
        assert_selects "${pair#*:}"
        git checkout -q .
    done
}

@test "include folders in response files are searched" {
    small_project
    mkdir more && touch more/more.h
    echo "@$PWD/inner.rsp" >flags.rsp
    printf '\xef\xbb\xbf-DX\r\n-I\r\n"%s"\r\n' "$PWD/more" >inner.rsp
    echo 'target_compile_options(test_c PRIVATE @${CMAKE_SOURCE_DIR}/flags.rsp)' >>CMakeLists.txt
    echo '#include <more.h>' >>c.c
    commit
    edit more/more.h
    assert_selects c
    git checkout -q . && echo -DY >>inner.rsp
    assert_selects c
}

@test "the default is where the branch left the remote's default one; missing history is no answer" {
    small_project origin
    git init -qb trunk && commit
    git clone -q . ../clone && cd ../clone
    git switch -qc topic
    edit a.c && commit && git push -qu origin topic
    assert_selects a
    assert_contains 'since the merge base with origin/trunk' "$stderr"

    git clone -q --depth 1 -b topic "file://$SCRATCH/origin" ../shallow && cd ../shallow
    assert_selects 'a b c'
    eval "$(grep -o 'git fetch.*' <<<"$stderr")"
    assert_selects a

    git clone -q --depth 1 --no-single-branch -b topic "file://$SCRATCH/origin" ../tips && cd ../tips
    assert_selects 'a b c'
    eval "$(grep -o 'git fetch.*' <<<"$stderr")"
    assert_selects a
}

@test "ck build --changed builds the affected targets, tests or not, and runs no custom one" {
    small_project
    cat >>CMakeLists.txt <<'END'
add_executable(example EXCLUDE_FROM_ALL a.c)
add_library(objects OBJECT a.c)
add_library(apart OBJECT EXCLUDE_FROM_ALL a.c)
add_custom_target(deploy COMMAND touch deployed DEPENDS example)
END
    commit
    run -0 ck build --changed
    assert_contains 'No target can be affected'
    edit include/deep.h
    ck build test_a test_c --changed
    assert_equal "$(cd build && echo test_? example*)" 'test_a example*'
    ck build -k 0 --changed HEAD
    assert_equal "$(cd build && echo test_? example* deployed*)" 'test_a example deployed*'
    [ -e build/CMakeFiles/objects.dir/a.c.o ]
    [ -e build/CMakeFiles/apart.dir/a.c.o ]
    echo 'target_compile_options(test_c PRIVATE -O1)' >>CMakeLists.txt
    run -0 --separate-stderr ck build --changed --json
    assert_jq .status 0
    assert_equal "$(cd build && echo test_?)" 'test_a test_c'
    run ck build test_x --changed
    assert_failure
    assert_contains "unknown target 'test_x'"
}

user_state() {
    git status --porcelain --ignored && git worktree list && git stash list && git for-each-ref
    find . -path ./.git -prune -o -path ./build/.ck -prune -o -type f -printf '%p %T@\n' | sort
}

@test "killed at any step, it leaves the user's files alone, and the next call works" {
    new_project project <<'END'
enable_testing()
execute_process(COMMAND step)
add_test(NAME test_a COMMAND ${CMAKE_BINARY_DIR}/made 1)
add_test(NAME test_b COMMAND ${CMAKE_BINARY_DIR}/made 2)
add_custom_command(OUTPUT made COMMAND touch made)
add_custom_target(make DEPENDS made)
END
    # Each of these counts down, and the last one kills ck and all that it started.
    program "$CK_SYSROOT/bin/step" <<END
[ -s $SCRATCH/left ] || exit 0
read -r left <$SCRATCH/left
echo \$((left - 1)) >$SCRATCH/left
[ "\$left" != 0 ] || kill -KILL 0
END
    git config --global filter.step.smudge 'step; cat'
    echo '*.txt filter=step' >.gitattributes
    echo 1 | tee one.txt two.txt >/dev/null
    commit
    sed -i 's/made 2/made 3/' CMakeLists.txt
    ck configure
    local before step
    before=$(user_state)
    for step in 0 2 3; do
        ck clean --refs
        echo "$step" >"$SCRATCH/left"
        run setsid -w ck test --changed --list
        assert_equal "$(<"$SCRATCH/left")" -1
        assert_equal "$(user_state)" "$before"
        assert_selects b
    done
}

# Programs hold the values of macros, so that any change of one alters the program's bytes.
random_cmake_project() {
    local i
    new_project "$SCRATCH/$1" C <<'END'
enable_testing()
option(FAST "" OFF)
set(TILE 0)
include(settings.cmake)
configure_file(tile.h.in made/tile.h)
include_directories(include ${CMAKE_BINARY_DIR}/made)
add_library(common STATIC common.c)
target_compile_definitions(common PRIVATE $<$<BOOL:${FAST}>:A=1>)
add_subdirectory(d0)
add_subdirectory(d1)
END
    mkdir include other d0 d1
    touch settings.cmake
    echo '#define TILE @TILE@' >tile.h.in
    echo 'int common(void) { return
#ifdef A
A +
#endif
1; }' >common.c
    for i in 0 1 2; do
        echo "#define H$i 0" >"include/h$i.h"
        echo "#define H$i 7" >"other/h$i.h"
    done
    for i in 0 1 2 3; do
        pick 3
        printf '#include <h%s.h>\nint value = H%s;\n' "$PICK" "$PICK" >"d$((i % 2))/t$i.c"
        {
            ((i != 1)) || printf '#include <tile.h>\nint tile = TILE;\n'
            ((i != 2)) || printf 'int common(void);\nint (*use)(void) = common;\n'
            printf '#ifdef B\nint b = B;\n#endif\nint main(void) { return 0; }\n'
        } >>"d$((i % 2))/t$i.c"
        echo "add_executable(t$i t$i.c)
            add_test(NAME t$i COMMAND t$i first)" >>"d$((i % 2))/CMakeLists.txt"
    done
    echo 'target_link_libraries(t2 PRIVATE common)' >>d0/CMakeLists.txt
    echo build >.gitignore
    commit
}

# random_edit KIND NUMBER
random_edit() {
    pick 4
    local target=t$PICK list=d$((PICK % 2))/CMakeLists.txt
    case $1 in
    0) echo "# $2" >>"$list" ;;
    1) echo "set_property(TARGET $target PROPERTY COMPILE_DEFINITIONS B=$2)" >>"$list" ;;
    2) echo "target_include_directories($target BEFORE PRIVATE ../other)" >>"$list" ;;
    3) echo "set(TILE $2)" >>settings.cmake ;;
    4) sed -i "s/ [0-9]*$/ $2/" {include,other}/h$((PICK % 3)).h ;;
    5) sed -i "s/COMMAND $target first/& $2/" "$list" ;;
    6) echo "set_tests_properties($target PROPERTIES ENVIRONMENT N=$2)" >>"$list" ;;
    7) echo "add_test(NAME new$2 COMMAND $target)" >>"$list" ;;
    8) echo "int v$2 = 1;" >"d0/s$2.c" && echo "target_sources($target PRIVATE ../d0/s$2.c)" >>"$list" ;;
    9) sed -i 's/"" OFF/"" ON/; t; s/"" ON/"" OFF/' CMakeLists.txt ;;
    10) echo "target_link_options($target PRIVATE -Wl,--defsym=s$2=1)" >>"$list" ;;
    11) sed -i "s/@TILE@/& + $2/" tile.h.in ;;
    esac
}

# A line for each test: its name, command and properties, and a checksum of its program.
describe_tests() {
    local name program rest
    ninja -C build >/dev/null
    ctest --test-dir build --show-only=json-v1 |
        jq -r '.tests[] | "\(.name) \(.command[0]) \([.command, .properties])"' |
        while read -r name program rest; do echo "$name $rest $(cksum <"$program")"; done | sort
}

# bats test_tags=once
@test "on random edits of CMake files and headers, no test whose program or command differs is missed" {
    local seed round kind before after differing selected total=0 spared=0
    for seed in ${CK_TEST_SEEDS:-1 2}; do
        RANDOM=$seed
        random_cmake_project "seed$seed"
        # Every kind of edit comes up, in trees that ck configured and in plain ones.
        local configure=(ck configure --build-type None)
        ((seed % 2)) || configure=(cmake -B build -GNinja)
        "${configure[@]}" >/dev/null 2>&1
        before=$(describe_tests)
        pick 12 && kind=$PICK
        for round in {1..8}; do
            next_tick
            for _ in $(seq $((1 + round % 2))); do
                kind=$((kind + 5))
                random_edit $((kind % 12)) "$kind"
            done
            rm build/CMakeCache.txt
            "${configure[@]}" >/dev/null 2>&1
            selected=$(ck test --changed --list --json 2>/dev/null | jq -r '.tests[].name' | sort)
            after=$(describe_tests)
            differing=$(comm -13 <(echo "$before") <(echo "$after") | cut -d' ' -f1 | sort)
            [[ -z $(comm -23 <(echo "$differing") <(echo "$selected")) ]] ||
                fail "seed $seed, round $round: differing" "$differing" 'but selected' "$selected" \
                    "$(git diff)"
            total=$((total + $(wc -w <<<"$differing")))
            spared=$((spared + $(wc -l <<<"$after") - $(wc -w <<<"$selected")))
            before=$after
            git add -A && git commit -qm 'A step' --allow-empty
        done
    done
    ((total >= 10 && spared >= 10)) || fail "a vacuous run: $total differed, $spared spared"
}
