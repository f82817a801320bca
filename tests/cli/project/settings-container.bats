#!/usr/bin/env bats
# bats file_tags=engine
load ../../support/common
load ../../support/containers

setup_file() {
    CK_TEST_ENGINE=docker-root start_engine toolchain
}

@test "settings files give defaults inside the container too, and do not override the tree" {
    new_checkout project
    unset CK_GPU_TARGET
    mkdir -p "$XDG_CONFIG_HOME/ck"
    printf '[build]\ngpu = gfx908\ntype = MinSizeRel\n' >"$XDG_CONFIG_HOME/ck/config.ini"
    printf '[build]\ntype = Debug\n' >.ck.ini
    ck docker configure
    run -0 ck logs --cmake --json
    assert_jq '.cache | [.GPU_TARGETS, .CMAKE_BUILD_TYPE]' '["gfx908","Debug"]'

    ck docker configure --gpu gfx942 --build-type Release
    ck docker configure -DFOO=1
    run -0 ck logs --cmake --json
    assert_jq '.cache | [.GPU_TARGETS, .CMAKE_BUILD_TYPE]' '["gfx942","Release"]'
}
