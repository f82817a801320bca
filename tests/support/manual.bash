# shellcheck shell=bash disable=SC2154 # bats sets output
# Runs the manual's examples. CONTRIBUTING.md says how a page marks them.

# examples_of PAGE: `KIND $ COMMAND` for each command, and `KIND | LINE` for each line that is shown.
examples_of() {
    awk '/^```/ { language = language ? "" : substr($1, 4) "."; kind = $2 ? $2 : "exact"; next }
        sub(/^<!-- test: /, "") && sub(/ -->$/, "") { print "exact $ " $0 }
        language == "sh." { print kind " $ " $0 }
        language == "console." { print kind (sub(/^\$ /, "") ? " $ " : " | ") $0 }' "$SOURCE_DIR/$1"
}

# comparable KIND: a filter that evens out spacing, and names that differ from one machine to the next.
comparable() {
    local rules=(-e "s|$PWD|/home/ada/transpose|g" -e "s|$HOME|/home/ada|g"
        -e 's/ck_[a-z0-9]+_main[_0-9a-f]*/ck_ada_main/g' -e 's/ job [0-9]+/ job N/')
    [[ $1 != timed ]] || rules+=(-e 's/[0-9]+ min //g' -e 's/[0-9][0-9.,]*( (µs|ms|s|[KMG]iB)\b)?/N/g'
        -e 's/█|▉|▊|▋|▌|▍|▎|▏//g')
    sed -E "${rules[@]}" -e 's/[[:space:]]+/ /g; s/^ //; s/ $//'
}

# assert_shows KIND LINE...: the last `run` printed these lines, in this order.
assert_shows() {
    local line rest wanted
    rest=$'\n'$(comparable "$1" <<<"$output")$'\n'
    while read -r line; do
        [[ $line != @(|...|…) ]] || continue
        wanted=$'\n'$line$'\n'
        [[ $line != *', ...' ]] || wanted=$'\n'${line%...}
        [[ $rest == *"$wanted"* ]] || fail_showing_output "it did not print: $line" || return
        rest=$'\n'${rest#*"$wanted"}
    done < <(printf '%s\n' "${@:2}" | comparable "$1")
}

# assert_shows_block PAGE NAME: the last `run` printed each line of that text block, but for its numbers.
assert_shows_block() {
    local line shown
    mapfile -t shown < <(awk -v fence="\`\`\`text $2" '/^```/ { inside = $0 == fence; next } inside' "$SOURCE_DIR/$1")
    ((${#shown[@]} > 0)) || fail "$1 has no block $2" || return
    for line in "${shown[@]}"; do
        assert_shows timed "$line" || return
    done
}

shows_a_failure() {
    printf '%s\n' "$@" | grep -E '^(\[error\]|FAILED)' >/dev/null
}

# Other compilers make other code, and a GPU changes what is skipped.
is_like_the_manuals_machine() {
    [[ ! -e /dev/kfd && ! -e /dev/nvidiactl ]] && grep -q bookworm /etc/os-release
}

# check_example KIND COMMAND SHOWN...
check_example() {
    if [[ $1 == elsewhere ]] && { [[ -z ${HAS_STAND_IN:-} ]] || shows_a_failure "${@:3}"; }; then
        return 0
    fi
    run "${AS_READER[@]}" bash -o pipefail -c "$2" </dev/null
    if shows_a_failure "${@:3}"; then assert_failure; else assert_success; fi || return
    if [[ $1 != elsewhere ]] && is_like_the_manuals_machine; then
        assert_shows "$1" "${@:3}"
    fi
}

# run_examples PAGE [NAME]: the blocks of that name, or else all that have none. AS_READER can hold
# a command to put in front of each.
run_examples() {
    local line lines example=()
    mapfile -t lines < <(examples_of "$1" | grep -E "^(${2:-exact|timed|elsewhere}) ")
    [[ -z ${2:-} ]] || ((${#lines[@]} > 0)) || fail "$1 has no block $2" || return
    for line in "${lines[@]}" 'end $ '; do
        if [[ ${line#* } == '|'* ]]; then
            example+=("${line#* | }")
            continue
        fi
        ((${#example[@]} == 0)) || check_example "${example[@]}" || fail "$1: ${example[1]}" || return
        example=("${line%% *}" "${line#* \$ }")
    done
}
