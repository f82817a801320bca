#!/usr/bin/env bats
# Each rule about the shape of src/ can fail.
load ../../support/common

# check_layers STATUS FILE LINE: of a file in src/ that holds this line.
check_layers() {
    mkdir -p "src/${2%/*}"
    echo "$3" >"src/$2"
    run "-$1" "$SOURCE_DIR/scripts/check-layers" "src/$2"
}

@test "an include may point down, but not up or along a row" {
    check_layers 0 builder/a.c '#include "tree/b.h"'
    check_layers 1 tree/a.c '#include "builder/b.h"'
    assert_contains 'src/builder is not below it'
    check_layers 1 sched/a.c '#include "graph/b.h"'
    assert_contains 'src/graph is not below it'
}

@test "the folders inside profile have an order too" {
    check_layers 0 profile/a.c '#include "profile/collect/b.h"'
    check_layers 0 profile/collect/a.c '#include "profile/read/b.h"'
    check_layers 1 profile/read/a.c '#include "profile/metrics/b.h"'
    assert_contains 'src/profile/metrics is not below it'
    check_layers 1 profile/collect/a.c '#include "profile/b.h"'
    assert_contains 'src/profile is above it'
}

@test "a new folder needs a place, and may not be called build" {
    check_layers 1 new/a.c ''
    assert_contains 'src/new has no place'
    check_layers 1 profile/new/a.c ''
    assert_contains 'src/profile/new has no place'
    check_layers 1 cmd/build/a.c ''
    assert_contains 'no folder may be called build'
}

@test "only cmd and cli see the command line" {
    check_layers 0 cmd/tune/a.c 'CkContext *context;'
    check_layers 1 tree/a.c 'CkContext *context;'
    assert_contains 'only src/cmd and src/cli may use'
    check_layers 1 tune/run/a.h 'void f(const CkArgs *args);'
    assert_contains 'only src/cmd and src/cli may use'
}

@test "only cli/json prints JSON" {
    check_layers 0 cli/json/a.c 'ck_json_print(json);'
    check_layers 1 cmd/tune/a.c 'ck_json_print(json);'
    assert_contains 'only src/cli/json may call ck_json_print'
}

@test "files that call each other in a circle are found and named" {
    need cc nm
    echo 'void b(void); void a(void) { b(); }' >a.c
    echo 'void c(void); void b(void) { c(); }' >b.c
    echo 'void a(void); void c(void) { a(); }' >c.c
    echo 'void a(void); void d(void) { a(); }' >d.c
    cc -c ./*.c
    run -0 "$SOURCE_DIR/scripts/check-circles" a.o b.o d.o
    run -1 "$SOURCE_DIR/scripts/check-circles" ./*.o
    assert_contains a.o
    assert_contains b.o
    assert_contains c.o
    assert_lacks d.o
}
