#!/usr/bin/env bats
# ck build-analysis on existing traces.
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/common
load ../../support/trace

setup() {
    TRACE=$FIXTURES/trace/nested.json
}

analyse() {
    run --separate-stderr ck build-analysis --traces "$@"
}

@test "nested and recursive events count once" {
    analyse "$TRACE" --json
    assert_success
    assert_jq '[.compile_us, .template_us]' '[1000,450]'
    assert_jq '[.families[] | [.name, .count, .self_us, .total_us]]' '[["operator|",1,250,450],["Tuple",2,200,200]]'
    assert_jq '[.headers[] | [.name, .self_us, .total_us]]' '[["/src/outer.h",60,90],["/src/inner.h",30,30]]'
    assert_jq '[.phases[0].name, .phases[0].self_us, ([.phases[].self_us] | add)]' '["InstantiateFunction",220,1000]'
    assert_jq '[.host.stages[]]' '[450,245,150,50,105]'
    assert_equal "$(ls -A)" ''
}

# bats test_tags=conformance
@test "real traces give the known totals, and every figure of a separate calculation" {
    need_test_data
    ck build-analysis --traces "$CK_TEST_DATA/build" --json --top 1000000 >result.json 2>warnings
    assert_equal "$(jq -c '[.compile_us, .template_us]' result.json)" '[62697442,47664698]'
    assert_equal "$(<warnings)" ''
    for pass in host device; do
        check_totals result.json $pass "$CK_TEST_DATA/build/gemm_xdl_fp16.$pass.trace.json.gz"
    done

    gunzip <"$CK_TEST_DATA/build/gemm_xdl_fp16.device.trace.json.gz" >unnamed.json
    analyse unnamed.json --json
    assert_jq '[.host.traces, .device.traces]' '[0,1]'
}

@test "the separate calculation notices a wrong figure" {
    ck build-analysis --traces "$TRACE" --json >result.json
    check_totals result.json host "$TRACE"
    jq '.families[1].host.self_us += 1' result.json >wrong.json
    run check_totals wrong.json host "$TRACE"
    assert_status 1
    assert_contains 'Tuple: self_us is 201, expected 200'
}

@test "a trace reads the same gzipped, from a pipe, reordered, or saved on Windows" {
    gzip <"$TRACE" >zipped.json.gz
    { printf '\xef\xbb\xbf' && jq -S '.traceEvents |= .[:2] + (.[2:] | reverse)' "$TRACE" | sed 's/$/\r/'; } >windows.json
    expected=$(ck build-analysis --traces "$TRACE" --json | jq -c 'del(.files)')
    for file in zipped.json.gz windows.json /dev/stdin; do
        analyse "$file" --json < <(cat zipped.json.gz)
        assert_jq 'del(.files)' "$expected"
    done
}

@test "folders are searched, other JSON is passed over, and files keep their paths" {
    mkdir -p tree/a tree/b
    cp "$TRACE" tree/a/x.cpp.json
    gzip <"$TRACE" >tree/b/x.cpp.json.gz
    echo '[{"file": "x.cpp"}]' >tree/compile_commands.json
    echo '{"version": 3}' >tree/CMakePresets.json
    echo '{"traceEvents": [{"ph": "X", "name": "gemm", "ts": "1", "dur": 5}]}' >tree/profile.json
    mkfifo tree/pipe.json
    ln -s .. tree/a/loop
    ln -s ../a/x.cpp.json tree/b/link.json
    analyse tree tree/a/x.cpp.json ./tree/b --json
    assert_success
    assert_equal "$stderr" ''
    assert_jq '[.compile_us, .files[].name]' '[2000,"a/x.cpp.json","b/x.cpp.json.gz"]'
}

@test "a damaged trace is named and adds nothing; alone, it is a failure" {
    head -c 900 "$TRACE" >cut.json
    gzip <"$TRACE" | head -c 200 >cut.json.gz
    : >empty.json
    for file in cut.json cut.json.gz empty.json; do
        analyse "$file"
        assert_status 1
        assert_contains "$file is " "$stderr"
    done
    analyse . "$TRACE" --json --output report.md
    assert_success
    assert_jq '[.compile_us, .template_us, .skipped[].path]' '[1000,450,"./cut.json","./cut.json.gz","./empty.json"]'
    assert_contains 'cut.json.gz is truncated' "$stderr"
    assert_contains 'Left out: ./cut.json.gz' "$(<report.md)"
}

@test "a missing path, an empty folder and other JSON each get their own message" {
    analyse "$TRACE" missing
    assert_status 1
    assert_contains 'cannot read missing' "$stderr"
    analyse .
    assert_status 1
    assert_contains -ftime-trace "$stderr"
    echo '{}' >other.json
    analyse other.json
    assert_status 1
    assert_contains "other.json is not a compiler's time trace" "$stderr"
}

@test "--pass, --sort and --top choose what is ranked" {
    cp "$TRACE" k.json
    sed s/Tuple/Array/g "$TRACE" >k-gfx90a.json
    analyse . --json
    assert_jq '.families[0] | [.self_us, .host.self_us, .device.self_us]' '[500,250,250]'
    analyse . --pass device --sort count --top 1
    assert_success
    assert_matches $'families by count\nFamily[^\n]*\nArray [^\n]*\n\n'
    assert_lacks Tuple
    analyse k.json --pass device
    assert_status 1
    assert_contains 'no usable device trace' "$stderr"
}

@test "--baseline shows what changed, from a result or from a folder" {
    mkdir before after
    cp "$TRACE" before/k.json
    sed 's/Tuple<int>/Array<int>/; s/"dur":1000/"dur":1500/' "$TRACE" >after/k.json
    ck build-analysis --traces before --json >before.json
    for baseline in before.json before; do
        analyse after --baseline $baseline --json
        assert_jq '[.baseline.compile_us, (.changes.files, .changes.families, .changes.headers | map(.name, .change_us))]' \
            '[1000,["k.json",500],["Array",100,"Tuple",-100],[]]'
    done
    analyse after --baseline before.json
    assert_matches 'Compile time +1 ms +1.5 ms +\+500 µs +\+50.0%'
    assert_matches 'Array +- +100 µs +\+100 µs +new'
    analyse before --baseline after
    assert_matches 'Array +100 µs +- +-100 µs +gone'
}

@test "a side that lacks a whole pass is not compared" {
    cp "$TRACE" k.json
    cp "$TRACE" k-gfx942.json
    ck build-analysis --traces k.json k-gfx942.json --pass device --json >device.saved
    analyse k.json k-gfx942.json --baseline device.saved
    assert_status 1
    assert_contains 'the baseline has no host pass' "$stderr"
    analyse k.json --baseline .
    assert_status 1
    assert_contains 'this analysis has no device pass' "$stderr"
    analyse k.json k-gfx942.json --baseline device.saved --pass device
    assert_equal "$stderr" ''
}

@test "a side with a torn trace is not compared" {
    mkdir whole torn
    cp "$TRACE" whole/a.json && cp "$TRACE" whole/b.json && cp "$TRACE" torn/a.json
    head -c 900 "$TRACE" >torn/b.json
    ck build-analysis --traces torn --json >torn.saved
    for sides in 'torn --baseline whole' 'whole --baseline torn' 'whole --baseline torn.saved'; do
        # shellcheck disable=SC2086
        analyse $sides
        assert_status 1
        assert_equal "$output" ''
        assert_contains 'lacks the time of torn/b.json' "$stderr"
    done
}

# made_up_trace JQ: a compile of 100 ms, with the events that the expression gives as [name, detail, start, duration].
made_up_trace() {
    jq -n "[[\"ExecuteCompiler\", \"\", 0, 100000], ($1)] |
        {traceEvents: map({ph: \"X\", tid: 1, name: .[0], args: {detail: .[1]}, ts: .[2], dur: .[3]})}"
}

@test "existing traces of another granularity are not compared" {
    local events='range(200) | ["InstantiateClass", "T<\(.)>", . * 300, . + 1]'
    mkdir fine coarse
    made_up_trace "$events" >fine/k.json
    made_up_trace "$events | select(.[3] >= 100)" >coarse/k.json
    ck build-analysis --traces fine --json >fine.saved
    analyse fine --baseline fine.saved
    assert_success
    for sides in 'coarse --baseline fine.saved' 'fine --baseline coarse'; do
        # shellcheck disable=SC2086
        analyse $sides
        assert_status 1
        assert_contains 'the granularities differ' "$stderr"
    done
}

@test "advice names its finding, and is absent when nothing stands out" {
    analyse "$TRACE"
    assert_lacks Advice
    made_up_trace 'range(200) | ["InstantiateClass", "Sequence<\(.)>", . * 100, 40000 - . * 200]' >recursive.json
    analyse recursive.json
    assert_matches $'Advice\nSequence\n  Instantiated 200 times, by deep recursion: 40% of the time.\n  Replace[^\n]*$'
    # The members of one class, which call each other, and a name that one file repeats.
    made_up_trace 'range(200) | ["InstantiateFunction", "Curve<1>::f\(. % 4)", (. / 4 | floor) * 1000, 900 - . % 4 * 100]' >members.json
    analyse members.json
    assert_lacks Advice
    made_up_trace '["Backend", "", 0, 80000]' >k-gfx942.json
    analyse k-gfx942.json
    assert_contains $'Device code\n  Optimising and generating it: 80% of the time'
    mkdir shared
    for file in a b c; do
        made_up_trace '["Source", "/usr/include/a.h", 0, 30000], ["Source", "/src/all.h", 30000, 20000],
            ["InstantiateFunction", "sort<int>", 60000, 10000]' >shared/$file.json
    done
    analyse shared
    assert_contains $'sort<int>\n  Instantiated in 3 files: 10% of the time'
    assert_contains $'/src/all.h\n  Parsed for 3 files: 20% of the time'
    assert_lacks 'Takes longer'
    sed -i 's/100000/900000/' shared/c.json
    analyse shared
    assert_contains $'c.json\n  Takes longer than the other 2 files together: 82% of the time'
}

@test "every line fits a terminal of 80 columns, and names are cut last" {
    need script
    local name
    name=$(printf 'Pipeline%.0s' {1..6})
    made_up_trace "range(200) | [\"InstantiateClass\", \"$name<$name$name, \\(.)>\", . * 100, 40000 - . * 200]" |
        jq '.traceEvents[] |= (.ts *= 4000 | .dur *= 4000)' | tee "$name$name.json" >k-gfx942.json
    for options in '' '--baseline .'; do
        NO_COLOR=1 TERM=xterm run script -qec "stty cols 80; ck build-analysis --traces . $options" /dev/null
        assert_success
        assert_equal "$(tr -d '\r' <<<"$output" | LC_ALL=C.UTF-8 grep -E '^.{81}')" ''
        [[ $options ]] || assert_matches $'\n'"$name  "
    done
}

@test "one file cannot take both reports under two spellings" {
    analyse "$TRACE" -o report --html ./report
    assert_status 1
    [ ! -e report ]
}

@test "a baseline that is newer, or no result, is refused" {
    ck build-analysis --traces "$TRACE" --json | jq '.format = 2' >newer.json
    analyse "$TRACE" --baseline newer.json
    assert_status 1
    assert_contains 'Upgrade ck' "$stderr"
    echo '{"format": 1}' >other.json
    analyse "$TRACE" --baseline other.json
    assert_status 1
    assert_contains 'other.json is no build analysis' "$stderr"
    truncate -s 257M other.json
    analyse "$TRACE" --baseline other.json
    assert_status 1
    assert_contains '256 MiB' "$stderr"
}

@test "names stay text on the terminal, in Markdown and in HTML" {
    analyse "$TRACE" --output "$PWD/r.md" --html r.html
    assert_success
    assert_lacks $'\e' "$output$(cat r.md r.html)"
    assert_contains '| operator\| | 250 µs |' "$(<r.md)"
    assert_contains '## Template families by total time' "$(<r.md)"
    assert_contains 'class="tile' "$(<r.html)"
    assert_equal "$(grep -c '<script>' r.html)" 1
}

@test "a forgotten --traces, and one name for both reports, are pointed out" {
    run -1 ck build-analysis "$TRACE"
    assert_contains 'add --traces'
    run -1 ck build-analysis --traces "$TRACE" --output r --html r
    assert_contains 'both name r'
    [[ ! -e r ]]
}

@test "reports replace reports, and nothing else" {
    echo '# Composable Kernel Build Time Analysis Report' >r.md
    for _ in 1 2; do
        analyse "$TRACE" --output r.md --html r.html
        assert_success
    done
    printf '# Project\n\nSee the build time analysis.\n' | tee original >README.md
    for option in --output --html; do
        analyse "$TRACE" $option README.md
        assert_status 1
        assert_contains 'README.md exists and is not' "$stderr"
        cmp original README.md
    done
}
