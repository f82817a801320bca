#!/usr/bin/env bats
# Settings, and the conventions that every command shares.
load ../../support/common

setup() {
    touch .ck-project-root
    mkdir -p "$XDG_CONFIG_HOME/ck" sub
}

chosen_dir() {
    ck logs --json "$@" 2>/dev/null | jq -r '.path | rtrimstr("/.ck/build.log")'
}

@test "a flag beats the environment, the project's file, the user's file and the default" {
    cd sub
    assert_equal "$(chosen_dir)" "$SCRATCH/build"
    printf '[build]\ndir = users\n' >"$XDG_CONFIG_HOME/ck/config.ini"
    assert_equal "$(chosen_dir)" "$SCRATCH/users"
    printf '[build]\ndir = projects\n' >../.ck.ini
    assert_equal "$(CK_BUILD_DIR='' chosen_dir)" "$SCRATCH/projects"
    export CK_BUILD_DIR=variables
    assert_equal "$(chosen_dir)" "$SCRATCH/sub/variables"
    assert_equal "$(chosen_dir --build-dir first --build-dir=flags)" "$SCRATCH/sub/flags"
}

@test "a settings file reads the same however it was saved" {
    local text
    for text in '\xef\xbb\xbf[build]\r\ndir=my out\r\n' '; note\n\n[Build]\n  DIR = "my out"  \n' \
        "# note\n[build]\ndir = 'my out'" '[build]\ndir = my out  # where it goes\n' \
        '[build]\n  ; note\ndir = "my out" ; note\n' '[build]\ndir =\xc2\xa0my out\n'; do
        printf '%b' "$text" >.ck.ini
        assert_equal "$(chosen_dir)" "$SCRATCH/my out"
    done
}

@test "a wrong settings file is named, with the cause" {
    printf '[build]\ndri = out\n' >.ck.ini
    run -0 ck logs
    assert_contains "unknown setting build.dri"
    assert_contains "Did you mean 'build.dir'"
    printf 'dir = out\n' >.ck.ini
    run -1 ck logs
    assert_matches "\.ck\.ini: .*does not start with a group"
    printf '[build]\ndir=out\n' | iconv -t UTF-16 >.ck.ini
    run -1 ck logs
    assert_contains "UTF-16"
    printf '[ck]\nformat = 2\n' >.ck.ini
    run -1 ck logs
    assert_contains "Upgrade ck"
    truncate -s 2M .ck.ini
    run -1 ck logs
    assert_contains "larger than the limit of 1.0 MiB"
}

@test "every command has help, by both names, and rejects what it does not know" {
    local command
    for command in $(ck complete -- '' | tail -n +2 | cut -f 1); do
        run -0 --separate-stderr "ck-$command" --help
        assert_contains $'\n'"Usage: ck $command "
        assert_equal "$(ck help "$command")" "$output"
    done
    assert_matches '^ck [0-9]+\.[0-9]+\.[0-9]+$' "$(ck --version)"
    run -1 ck
    run -1 ck $'bad\033[31m'
    assert_lacks $'\033'
    run -1 ck logs --tail many
    assert_contains "--tail needs a whole number"
    run -1 ck logs --tail --cmake
    assert_contains "--tail needs a value"
    run -1 ck logs --cmake=yes
    assert_contains "takes no value"
    run -1 ck gpus extra
    assert_contains "unexpected argument 'extra'"
}

@test "a result that cannot be written is a failure" {
    run -1 sh -c 'ck --help >/dev/full'
    assert_contains "No space left on device"
    run -1 sh -c 'ck generate man >/dev/full'
    assert_contains "No space left on device"
}

# shellcheck disable=SC2016,SC2088 # for ck to expand
@test "a file's \$HOME and ~ expand, any other variable is refused, and single quotes keep a dollar" {
    local value
    touch CMakeLists.txt
    for value in '$HOME/tree' '${HOME}/tree' '"$HOME/tree"' '~/tree ; a comment'; do
        printf '[build]\ndir = %s\n' "$value" >.ck.ini
        run -0 ck configure --dry-run
        assert_contains "-B $HOME/tree "
    done
    for value in '$SCRATCH/tree' 'out/${USER}' '$HOMELY' '$(pwd)' '~other/tree'; do
        printf '[build]\ndir = %s\n' "$value" >.ck.ini
        run -1 ck configure --dry-run
        assert_contains "build.dir in $PWD/.ck.ini is $value"
    done
    printf '[build]\ndir = %s\n' "'\$odd'" >.ck.ini
    run -0 ck configure --dry-run
    assert_contains "$PWD/\$odd"
    CK_BUILD_DIR='$HOME/tree' run -0 ck configure --dry-run
    assert_contains "-B $HOME/tree "
}
