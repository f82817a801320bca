#!/usr/bin/env bats
# Launchers under ck and under plain CMake: what the project sees, the compile commands, and what
# each launcher is given. Both builds use the same folder, so all of that must be the very same.
# bats file_tags=slow,once
load ../../support/common
load ../../support/toolchains

setup() {
    need cc jq
    cp -r "$BATS_TEST_DIRNAME/../../fixtures/launchers" source
    cd source || return
    touch .ck-project-root
    export CK_GPU_TARGET=gfx90a SPY=$PWD/spy
    unset CXX CC
}

# observe NAME: keeps in that folder what a build left, and removes the tree.
observe() {
    cp build/compile_commands.json build/table "$1/"
    ninja -C build -t commands >"$SCRATCH/commands"
    sed -E 's#(\{ )?[^ ]*/\.ck/launch (\|\| exit; \} && )?##g' "$SCRATCH/commands" | sort >"$1/commands"
    # A try_compile has a folder with a random name.
    grep -v CMakeScratch "$SPY_LOG" | sort >"$1/given"
    rm -r build "$SPY_LOG"
}

# same_as_plain [CMAKE_ARGUMENT...]
same_as_plain() {
    local arguments=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@")
    local plain=$SCRATCH/plain ours=$SCRATCH/ours
    export SPY_LOG=$SCRATCH/given
    rm -rf "$plain" "$ours" && mkdir "$plain" "$ours"
    SEEN_LOG=$plain/seen cmake -S . -B build -GNinja "${arguments[@]}"
    ninja -C build
    observe "$plain"

    SEEN_LOG=$ours/seen ck configure "${arguments[@]}"
    ck build
    # The scheduler has seen each compiler.
    assert_equal "$(grep -c ' whole .*\.o$' build/.ck/history)" "$(jq length build/compile_commands.json)"
    observe "$ours"
    diff -ru "$plain" "$ours"
    assert_equal "$(grep -vc /.ck/launch "$SCRATCH/commands") $(grep -c 'launch .*launch .* -c ' "$SCRATCH/commands")" '0 0'
}

on_both_toolchains() {
    use_toolchain oldest
    "$@"
    use_toolchain newest
    "$@"
}

was_given() {
    assert_matches "$1" "$(<"$SCRATCH/ours/given")"
}

@test "variables and the properties of directories and targets work as under plain CMake" {
    on_both_toolchains same_as_plain
    was_given 'target-compiler /[^ ]*cc '
    was_given 'directory-COMPILE [^ ]*spy variable /[^ ]*cc '
    was_given 'target-compile-C /[^ ]*cc .*with a rule'
    was_given 'deferred /[^ ]*cc '
    was_given 'after-builtin /[^ ]*cc .*with exported'
}

@test "global rules, and launchers from -D and the environment, work as under plain CMake" {
    # shellcheck disable=SC2016 # for CMake
    export AFTER_PROJECT='foreach(kind COMPILE LINK CUSTOM)
        set_property(GLOBAL PROPERTY RULE_LAUNCH_${kind} "${spy} global-${kind}")
        endforeach()'
    export CMAKE_C_LINKER_LAUNCHER="$SPY;environment"
    on_both_toolchains same_as_plain "-DCMAKE_C_COMPILER_LAUNCHER=$SPY;option"
    was_given 'global-COMPILE [^ ]*spy option /[^ ]*cc '
    was_given 'environment /[^ ]*cc '
    was_given 'global-CUSTOM touch after-link'
}

@test "the project's includes from -D, a preset, a toolchain file and its own code all run" {
    local name
    for name in option preset toolchain own; do
        printf 'if(COMMAND look)\n  look(%s)\nendif()\n' "$name" >"$name.cmake"
    done
    echo "set(CMAKE_PROJECT_TOP_LEVEL_INCLUDES $PWD/toolchain.cmake CACHE STRING \"\")" >tools.cmake
    cat >CMakePresets.json <<END
{"version": 3, "configurePresets": [{"name": "dev", "generator": "Ninja", "binaryDir": "build",
  "toolchainFile": "tools.cmake",
  "cacheVariables": {"CMAKE_PROJECT_INCLUDE": "$PWD/preset.cmake",
                     "CMAKE_C_COMPILER_LAUNCHER": "$SPY;preset"}}]}
END
    export BEFORE_PROJECT="set(CMAKE_PROJECT_INCLUDE_BEFORE $PWD/own.cmake CACHE STRING \"\")"
    on_both_toolchains same_as_plain --preset dev "-DCMAKE_PROJECT_inner_INCLUDE=$PWD/option.cmake"
    assert_equal "$(cut -d: -f1 "$SCRATCH/ours/seen" | xargs)" \
        'before own toolchain preset after own preset option inner end'
    was_given 'preset /[^ ]*cc '
}

@test "a project's own rules may start with the shell's builtins" {
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(rules C)
set(spy ${CMAKE_SOURCE_DIR}/spy)
set(CMAKE_C_COMPILE_OBJECT "export SPIED=rule && ${spy} own ${CMAKE_C_COMPILE_OBJECT}")
set(CMAKE_C_ARCHIVE_FINISH "cd .. && ${spy} above touch build/table")
add_library(part STATIC part.c)
END
    on_both_toolchains same_as_plain
    was_given 'own /[^ ]*cc .*with rule'
}

same_as_plain_in_hip() {
    same_as_plain "-DCMAKE_CXX_COMPILER=$HIP_CXX" "-DCMAKE_CXX_COMPILER_LAUNCHER=$SPY;option"
    assert_contains "option $HIP_CXX " "$(<"$SCRATCH/ours/given")"
}

@test "a launcher gets the real HIP compiler" {
    echo 'extern "C" __attribute__((global)) void kernel(int *out) { *out = 1; }' >kernel.cpp
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
set(CMAKE_CXX_COMPILER_ID_RUN TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
project(kernel CXX)
add_library(kernel OBJECT kernel.cpp)
target_compile_options(kernel PRIVATE -xhip --offload-arch=gfx90a --cuda-device-only -nogpuinc -nogpulib)
add_custom_target(table ALL touch table)
END
    on_both_toolchains same_as_plain_in_hip
}
