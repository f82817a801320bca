#!/usr/bin/env bats
# Links, custom commands and ExternalProjects under the budget.
load ../../support/common
load ../../support/hungry

setup() {
    need cmake ninja ps
    export HUNGRY_LOG=$SCRATCH/events
    at_exit touch "$SCRATCH/grow" "$SCRATCH/go"
}

# generators COUNT STEP...: a project with so many custom commands.
generators() {
    local number
    for number in $(seq -f %02g "$1"); do
        echo "${*:2}" >"table$number.table"
    done
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'file(GLOB tables *.table)' 'foreach(table IN LISTS tables)' \
        'get_filename_component(name ${table} NAME_WE)' \
        'add_custom_command(OUTPUT ${name}.inc COMMAND ${CMAKE_CXX_COMPILER} -o ${name}.inc -c ${table})' \
        'add_custom_target(${name} ALL DEPENDS ${name}.inc)' 'endforeach()'
    sources one 1 take 1
}

# A sanitized launcher would take a quarter of this budget.
# bats test_tags=once
@test "custom commands run alone until their size is known, and then as many as fit" {
    generators 4 take 40 await "$SCRATCH/go" until 0.25
    touch go
    ck build --memory 100M -j 4
    assert_equal "$(starts_of table) $(most_at_once table)" '4 1'

    rm "$HUNGRY_LOG" go
    ck build --clean --memory 100M -j 4 3>&- &
    wait_until have_started table 2
    touch go
    wait $!
    assert_equal "$(starts_of table) $(most_at_once table)" '4 2'
}

@test "custom commands that outgrow their history are paused, but for the oldest" {
    generators 3 until 0.25
    # The sanitizers can make a command's launcher 50 MiB, and three must fit at first.
    ck build --memory 250M -j 3
    echo "await $SCRATCH/grow take 100 await $SCRATCH/go" | tee table0{1,2}.table >table03.table
    rm "$HUNGRY_LOG"
    ck build --clean --memory 250M -j 3 3>&- &
    wait_until have_started table 3
    touch grow
    wait_until jobs_are_paused $! 2
    touch go
    wait $!
    cmp table03.table build/table03.inc
}

@test "links wait for room, and a killed one runs again" {
    sources one 1 take 1
    echo "take 40 until 0.2 die 1" >first.link
    echo "take 40 until 0.2" | tee second.link >third.link
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'set(CMAKE_CXX_LINK_EXECUTABLE "<CMAKE_CXX_COMPILER> -o <TARGET> -c ../<TARGET>.link")' \
        'foreach(name first second third)' 'add_executable(${name} one01.cpp)' 'endforeach()'
    run ck build -j 4
    assert_success
    assert_contains 'first.link was killed'
    rm "$HUNGRY_LOG" build/{first,second,third}
    ck build --memory 60M -j 4
    assert_equal "$(grep -c ^end "$HUNGRY_LOG") $(most_at_once)" '3 1'
}

@test "two ExternalProjects do not each take the whole budget" {
    mkdir inner
    (cd inner && sources inner 2 until 0.2 && hungry_project)
    sources one 1 take 1
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'include(ExternalProject)' 'foreach(name a b)' \
        'ExternalProject_Add(${name} SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner INSTALL_COMMAND "")' \
        'endforeach()'
    ck build --memory 4G -j 4 a b
    assert_equal "$(starts_of inner)" 4
    (($(most_at_once inner) <= 2))
}

@test "after an error a waiting custom command runs none of its parts" {
    sources one 1 take 1
    echo "await $SCRATCH/go fail oops" >broken.table
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'foreach(name a b c)' \
        'add_custom_target(${name} ${CMAKE_CXX_COMPILER} -o ${name} -c ../broken.table' \
        '  || sh -c "echo ${name} >>fallbacks; false" VERBATIM)' 'endforeach()'
    ck build --memory 100M -j 3 a b c &>said 3>&- &
    wait_until have_started broken 1
    wait_until scheduler_knows $! 2
    touch go
    status=0
    wait $! || status=$?
    assert_status 1
    assert_lacks 'not started' "$(<said)"
    # The next may have had its turn before ninja told of the failure.
    (($(starts_of broken) <= 2))
    assert_equal "$(wc -l <build/fallbacks)" "$(starts_of broken)"
}

@test "what a killed custom command wrote is not taken as good" {
    generators 1 write half die 1
    echo >table01.table.attempts
    ck build
    rm build/table01.inc table01.table.attempts
    run ck build
    assert_status 1
    assert_equal "$(<build/table01.inc)" half
    ck build
    cmp table01.table build/table01.inc
}

@test "a custom command with thousands of outputs runs" {
    sources one 1 take 1
    # shellcheck disable=SC2016 # for CMake
    hungry_project 'string(REPEAT x 100 long)' 'foreach(n RANGE 2000)' \
        'list(APPEND outputs ${long}${n})' 'endforeach()' \
        'add_custom_command(OUTPUT ${outputs} COMMAND touch made)' \
        'add_custom_target(many ALL DEPENDS ${outputs})'
    ck build
    [[ -e build/made ]]
}

@test "a custom command is shown as the project wrote it, also on the console" {
    sources one 1 take 1
    hungry_project 'add_custom_target(plain echo one)' 'add_custom_target(console echo two USES_TERMINAL)'
    run ck build --build-dir 'a build' plain console
    assert_success
    assert_contains "cd \"$PWD/a build\" && echo one"
    assert_lacks '|| exit'
    assert_equal "$(grep -c ' command:' 'a build/.ck/history')" 2
}

@test "ninja's -n says what would run, and claims nothing" {
    sources one 2 take 1
    hungry_project
    run ck build -n
    assert_success
    assert_contains 'Nothing was built; 2 jobs would run'
    run --separate-stderr ck build --json -vn
    assert_jq .jobs_done 0
    [[ ! -e $HUNGRY_LOG ]]
}

# bats test_tags=once
@test "a file system with no locks does not stop a build" {
    need strace
    sources one 1 take 1
    hungry_project
    strace -o calls -e trace=flock -e inject=flock:error=ENOLCK "$CK" build
    assert_contains INJECTED "$(<calls)"
    assert_equal "$(starts_of one)" 1
}

# bats test_tags=once
@test "on a file system with no locks two builds still take turns" {
    local first without_locks=(strace -o /dev/null -e trace=flock -e inject=flock:error=ENOLCK "$CK")
    need strace
    sources one 1 await "$SCRATCH/go"
    hungry_project
    at_exit touch "$SCRATCH/go"
    "${without_locks[@]}" build &>first 3>&- &
    first=$!
    wait_until have_started one 1
    "${without_locks[@]}" build &>second 3>&- &
    wait_until grep -q 'Waiting for another ck' second
    touch "$SCRATCH/go"
    wait "$first"
    wait $!
    assert_equal "$(starts_of one)" 1
}
