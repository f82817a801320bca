#!/usr/bin/env bats
# What the user has set in any of CMake's ways stays set, and CMake's habits work.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats sets stderr; CMake's ${...}; one test each
load ../../support/common
load ../../support/projects

setup() {
    new_project project <<'END'
option(FAST "" OFF)
set(DERIVED "of ${WHO}" CACHE STRING "")
foreach(name one two)
  add_custom_target(${name} ALL sh -c "echo \$TILE $<CONFIG> >${name}.made" VERBATIM)
endforeach()
END
}

@test "ck's defaults lose to the environment, to -C and to a toolchain file, also when reconfiguring" {
    add_amd_gpu 90402
    CMAKE_BUILD_TYPE=Debug ck configure -B by-variable
    ck configure -B by-variable --reconfigure
    assert_cached CMAKE_BUILD_TYPE Debug by-variable
    echo 'include(${CMAKE_SOURCE_DIR}/values.cmake)' >site.cmake
    printf 'set(%s CACHE STRING "")\n' 'CMAKE_BUILD_TYPE Debug' 'GPU_TARGETS gfx908' 'BUILD_TESTING OFF' 'FAST ON' >values.cmake
    for option in -C --toolchain; do
        ck configure --clean "$option" site.cmake
        ck configure --reconfigure
        assert_cached CMAKE_BUILD_TYPE Debug
        assert_cached CMAKE_HIP_ARCHITECTURES gfx908
        assert_cached BUILD_TESTING OFF
        assert_cached FAST ON
    done
    ck configure --clean -C site.cmake --gpu gfx90a
    assert_cached GPU_TARGETS gfx90a
    run -1 ck configure --clean -C missing.cmake
    [ -e build/build.ninja ]
}

@test "a new cache keeps what the environment and a relative path gave the old one" {
    printf '%s\n' 'enable_language(C)' 'set(DATA "" CACHE PATH "")' >>CMakeLists.txt
    echo 'set(CMAKE_C_COMPILER_FORCED ON)' >tools.cmake
    CFLAGS=-DCHECKED LDFLAGS=-s ck configure -DDATA=data --toolchain tools.cmake
    mkdir below && cd below
    LDFLAGS='' ck build --reconfigure
    ck configure --reconfigure
    cd ..
    assert_cached CMAKE_C_FLAGS -DCHECKED
    assert_cached CMAKE_EXE_LINKER_FLAGS ''
    assert_cached DATA "$PWD/data"
    run -0 ck configure --fresh --dry-run
    assert_lacks CHECKED
}

@test "a toolchain file takes effect in a tree that had none" {
    ck configure -DFAST=ON
    echo 'set(FROM_FILE yes CACHE STRING "")' >tools.cmake
    ck configure --toolchain tools.cmake
    assert_cached FROM_FILE yes
    assert_cached FAST ON
}

@test "a plain tree keeps every value through --reconfigure, and gets no default of ck's" {
    cmake -GNinja -B build -DFAST=ON -DWHO=me '-DODD=a;b "c" \d ${e} @f@ ]] #g' "-DOUT:PATH=$PWD/build/out"
    grep -v -e '^[#/]' -e :INTERNAL= -e '^$' build/CMakeCache.txt >before
    ck configure
    for _ in 1 2; do
        ck build --reconfigure
        assert_equal "$(grep -v -e '^[#/]' -e :INTERNAL= -e '^$' build/CMakeCache.txt)" "$(<before)"
    done
    cp -a . ../copy && cd ../copy
    ck build --reconfigure
    assert_cached OUT "$PWD/build/out"
    ck configure --fresh
    assert_cached FAST OFF
}

@test "what plain cmake set outlasts a change of preset, and what the old preset led to does not" {
    echo '{"version": 3, "configurePresets": [{"name": "a", "cacheVariables": {"WHO": "a"}},
        {"name": "b", "cacheVariables": {"WHO": "b"}}]}' >CMakePresets.json
    ck configure --preset a -DGONE=1
    cmake -DFAST=ON -UGONE build
    ck build --preset b
    assert_cached DERIVED 'of b'
    ck build --reconfigure
    assert_cached FAST ON
    assert_cached GONE ''
}

@test "a deleted CMakeCache.txt starts the tree afresh, in the preset's own folder" {
    write_presets
    ck configure --preset own -DFAST=ON
    rm build/own/CMakeCache.txt
    ck build
    [ -e build/own/one.made ]
    assert_cached CMAKE_GENERATOR Ninja build/own
    assert_cached BUILD_DEV TRUE build/own
    assert_cached FAST OFF build/own
    cmake -GNinja -B plain && rm plain/CMakeCache.txt
    ck configure -B plain --fresh
}

@test "the tree's own ninja builds it, and ninja-build serves as ninja" {
    program "$SCRATCH/own-ninja" <<<"echo \"\$*\" >>$SCRATCH/calls; exec $(command -v ninja) \"\$@\""
    ck configure "-DCMAKE_MAKE_PROGRAM=$SCRATCH/own-ninja"
    ck build --reconfigure one
    assert_matches "-C $PWD/build .*one" "$(<"$SCRATCH/calls")"
    cp -a "$FILE_SCRATCH/plain-path" "$SCRATCH/renamed"
    mv "$SCRATCH"/renamed/ninja{,-build}
    PATH=${CK%/*}:$SCRATCH/renamed ck build -B other
    [ -e other/two.made ]
}

@test "a build preset gives the folder, the targets, the environment and the configuration" {
    cat >CMakePresets.json <<'END'
{"version": 3,
 "configurePresets": [{"name": "dev", "binaryDir": "out", "generator": "Ninja Multi-Config",
                       "environment": {"SIDE": "8", "TILE": "$env{SIDE}x$env{SIDE}"}}],
 "buildPresets": [{"name": "base", "hidden": true, "configurePreset": "dev", "targets": "one"},
                  {"name": "wide", "inherits": "base", "configuration": "Debug", "environment": {"SIDE": "16"}},
                  {"name": "bare", "inherits": "base", "inheritConfigureEnvironment": false}]}
END
    ck configure --preset dev
    ck build two
    assert_equal "$(<out/two.made)" '8x8 Release'
    rm out/two.made
    ck build --preset wide
    assert_equal "$(<out/one.made)" '16x16 Debug'
    [ ! -e out/two.made ]
    cmake --build --preset wide
    assert_equal "$(<out/one.made)" '16x16 Debug'
    ck build --preset bare two
    assert_equal "$(<out/two.made)" Debug
}

@test "-B, -G, --target, --clean-first and a bare -j mean what they do to CMake" {
    ck configure -B out -G Ninja
    run -1 ck configure -B out -G 'Unix Makefiles'
    ck build -B out -j one
    [ ! -e out/two.made ]
    rm out/one.made
    ck build -Bout --target two -j 2 --clean-first
    assert_equal "$(echo out/*.made)" out/two.made
}
