#!/usr/bin/env bats
# bats file_tags=engine,once
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/containers

setup_file() {
    need jq
    CK_TEST_ENGINE=docker start_engine toolchain
}

@test "both sides are built and run in the container that the tree belongs to" {
    new_checkout "$SCRATCH/project"
    echo 'add_executable(timer timer.cpp)' >>CMakeLists.txt
    cat >timer.cpp <<'END'
#include <cstdio>
#include <cstdlib>
int main() { std::printf("Perf: 100 ms, %s\n", std::getenv("CK_INSIDE_CONTAINER") ? "inside" : "host"); }
END
    git add -A && git commit -qm 'Add a timer'
    sed -i s/100/50/ timer.cpp
    ck docker configure
    run -0 --separate-stderr ck bench --json --html page.html --baseline HEAD timer
    assert_jq '.cases[] | [.verdict, .before.name, .after.name]' '["faster","inside","inside"]'
    assert_contains Faster "$(<page.html)"
}
