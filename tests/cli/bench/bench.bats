#!/usr/bin/env bats
# ck bench on commands. They print times that are made up, so no result depends on the clock.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the programs expand their own variables
load ../../support/common
load ../../support/projects
load ../../support/slurm

setup() {
    need jq
    use_empty_machine
    # say LINE...: prints them, and notes the run.
    program ./say <<<'echo "$1" >>runs; printf "%s\n" "$@"'
    # cycle NAME MS...: prints the next of the times at each run.
    program ./cycle <<'END'
name=$1
echo "$name" >>runs
shift $((1 + $(grep -c "^$name$" runs) % ($# - 1)))
echo "Perf: $1 ms, 1 GB/s, kernel"
END
}

bench() {
    run --separate-stderr ck bench "$@"
}

@test "two commands run in turns after a warm-up, until the answer is clear" {
    bench --json ./cycle a 1 1.002 --vs ./cycle b 1.1 1.101 1.102
    assert_success
    assert_jq '.cases[] | [.name, .verdict, (.change_percent | round), .before.runs, .after.runs]' \
        '["kernel","slower",10,5,5]'
    assert_jq '.cases[0] | .low_percent > 9 and .high_percent < 11 and (.before.time_ns / 1e4 | round) == 100'
    assert_equal "$(tr -d '\n' <runs)" ababbabaabba
    bench ./cycle c 2 --vs ./cycle d 1
    assert_equal "${lines[0]}" 'Faster: it takes 50.0% less time.'
    assert_matches 'kernel +2 ms +1 ms +-50.0% .* faster' "${lines[2]}"
}

@test "one command is just timed, and with no time printed its process is" {
    bench --json ./say 'Perf: 1.5 ms'
    assert_jq '.cases[0] | [has("before"), has("verdict"), (.after.time_ns | round)]' '[false,false,1500000]'
    bench --max-runs 2 --json sleep 0.05
    assert_jq '[.timed, .cases[0].after.time_ns >= 5e7]' '["process",true]'
    bench --max-runs 2 true --vs true
    assert_success
    assert_contains 'whole processes were timed'
}

@test "noise gives unsure, with options that settle it" {
    bench --max-runs 6 --fail-over 5 ./cycle a 1 1.06 --vs ./cycle b 1 1.03 1.06
    assert_status 2
    assert_contains 'undecided' "$stderr"
    assert_matches '^Unsure.*(--max-runs [0-9]+ --max-time [0-9]+m)'
    # shellcheck disable=SC2086 # several words
    bench ${BASH_REMATCH[1]} --fail-over 5 ./cycle a 1 1.06 --vs ./cycle b 1 1.03 1.06
    assert_success
    assert_contains 'Same: '
    bench --max-time 0.01 --json sleep 0.01 --vs true
    assert_jq '[.end, .cases[0].verdict, .cases[0].after.runs]' '["max_time","unsure",1]'
}

@test "cases pair by name, and the gate wants each of them shown to be within it" {
    bench --json --fail-over 5 ./say 'Perf: 1 ms, a' 'Perf: 2 ms, b' 'Perf: 3 ms, b' 'Perf: 4 ms, old' \
        --vs ./say 'Perf: 2 ms, b' 'Perf: 1 ms, b' 'Perf: 1.03 ms, a' 'Perf: 4 ms, new'
    assert_status 2
    assert_jq '.cases | map("\(.name) \(.verdict)") | join(", ")' \
        'a slower, b same, b #2 faster, old removed, new added'
    assert_contains 'undecided: 2 of 5 cases' "$stderr"
    bench --fail-over 5 ./say 'Perf: 1 ms, G<128>' --vs ./say 'Perf: 1.03 ms, G<256>'
    assert_success
    assert_contains 'G<128> → G<256>'
    bench --fail-over 5 ./say 'Perf: 1 ms' --vs ./say 'Perf: 1.06 ms'
    assert_status 2
    assert_contains 'slower by more than 5%' "$stderr"
}

@test "a zero, a missing time, a crash or a wrong result is never a speed-up" {
    program ./crash <<<'echo "Perf: 1 ms"; echo x >>crashes; [ "$(wc -l <crashes)" != 4 ] || kill -SEGV $$'
    program ./gap <<<'echo x >>gaps; [ "$(wc -l <gaps)" = 3 ] || echo "Perf: 1 ms"'
    local row expected after
    for row in '1|./say|Perf: 0 ms, inf TFlops' '1|./say|Perf: -1 ms' '1|./say|nothing' '0|./gap' \
        '139|./crash' '2|./say|Perf: 1 ms|Error: Incorrect results!' '1|false'; do
        IFS='|' read -ra after <<<"${row#*|}"
        for expected in "${row%%|*}" '2 --fail-over=50'; do
            rm -f crashes gaps
            # shellcheck disable=SC2086 # nothing, or an option
            bench --json ${expected#"${expected%% *}"} ./say 'Perf: 2 ms' --vs "${after[@]}"
            assert_status "${expected%% *}"
            assert_jq '.cases | map(.verdict)' '["unsure"]'
        done
    done
    bench --json ./say 'Best Perf: 3.40282e+38 ms' --vs ./say 'Best Perf: 1 ms'
    assert_jq '.cases | map(.verdict)' '["unsure"]'
    bench --markdown false
    assert_lacks 'whole processes'
    bench sh -c 'echo out of memory >&2; exit 3'
    assert_status 3
    assert_contains 'out of memory' "$stderr"
}

@test "for times in an unknown format, it gives a pattern that reads them" {
    local line pattern
    for line in 'Latency: 0.250 ms' 'v2 (tiled) took 250.0us in all' 'n=64, time=2.50e-4 s' \
        'Latency: 250.0 µs' $'timesteps 100\ntime 5 steps\ntime 2.50e-4 s'; do
        bench --max-runs 5 ./say "$line"
        pattern=$(sed -n "s/^Whole processes were timed.* add --pattern '\(.*\)'$/\1/p" <<<"$output")
        bench --json --pattern "$pattern" ./say "$line"
        assert_jq '.cases[0].after.time_ns | round' 250000
    done
    bench --max-runs 5 ./say 'Ran 3 steps on mi300s'
    assert_contains 'No time was found'
}

@test "a time of few digits gives way to its throughput, or else to no verdict" {
    bench --json ./say 'k, 0.01 ms, 100.00 GB/s' --vs ./say 'k, 0.01 ms, 80.00 GB/s'
    assert_jq '.cases[0] | [.verdict, (.change_percent | round)]' '["slower",25]'
    # No one amount of work fits these, so the throughput is not of the same thing.
    bench --json ./say 'k, 1.00 ms, 100.000 GB/s' --vs ./say 'k, 1.00 ms, 200.000 GB/s'
    assert_jq '.cases[0].verdict' same
    bench --pattern 'took (.*)' ./say 'took 0.01 ms' --vs ./say 'took 0.01 ms'
    assert_matches '^Unsure.*too few digits'
    bench --pattern 'took (.*)' ./say 'Perf: 1 ms'
    assert_status 1
    assert_contains 'matches no line' "$stderr"
}

@test "Markdown and the page keep names as text, and replace only earlier reports" {
    local line='Perf: 1 ms, <b>|x'
    bench --markdown --html page.html ./say "$line" --vs ./say "$line"
    assert_contains '| \<b\>\|x | 1 ms | 1 ms |'
    assert_lacks '<b>|' "$(<page.html)"
    assert_equal "$(grep -o '<i class="c[01]" style="left:[0-9.]*' page.html | sort -t: -k2 -n | cut -c12 | tr -d '\n')" 0110100110
    ck bench --json --markdown report.md ./say "$line" | jq -e .cases
    ck bench --markdown report.md ./say "$line"
    echo mine >notes.md
    rm runs
    bench --markdown notes.md ./say "$line"
    assert_status 1
    [[ $(<notes.md) == mine && ! -e runs ]]
}

@test "an interrupt prints what is known, and no signal leaves a run behind" {
    program ./stall <<'END'
echo x >>count
[ "$(wc -l <count)" -lt 7 ] || { trap '' TERM INT; setsid sleep 600 & echo $! >stalled; wait; }
echo "Perf: $1 ms"
END
    local signal
    for signal in INT:130 KILL:137; do
        rm -f count stalled runs
        in_background ck bench ./stall 1 --vs ./cycle b 1 2
        wait_until test -s stalled
        kill -"${signal%:*}" "$PID"
        await_background
        assert_status "${signal#*:}"
        [[ $signal == KILL:* ]] || assert_matches '^Unsure.*Interrupted.*5 runs of each'
        wait_until process_gone "$(<stalled)"
    done
}

@test "a run that hangs is ended by --max-time, and passes no gate" {
    program ./hang <<<'trap "" TERM; echo $$ >hung; exec sleep 600'
    bench --max-time 1 --fail-over 5 ./say 'Perf: 1 ms' --vs ./hang
    assert_status 2
    assert_contains './hang: one run did not finish within 5 s' "$stderr"
    process_gone "$(<hung)"
}

@test "a terminal shows the interval while it narrows" {
    need script
    TERM=xterm run -0 script -qec 'ck bench --max-runs 8 ./cycle a 1 1.06 --vs ./cycle b 1 1.03 1.06' /dev/null
    assert_matches 'Warming up.*Run 6.*━.*Run 8.*━.*Unsure'
}

@test "both sides get one free GPU, and none has a verdict beside another program" {
    add_amd_gpus 2
    amd_gpu_use 0 90
    amd_gpu_use 1 0
    program ./mask <<<'echo "Perf: $1 ms, $ROCR_VISIBLE_DEVICES"'
    bench --json ./mask 2 --vs ./mask 1
    assert_jq '[.shared_gpu, (.cases[0] | .verdict, .before.name, .after.name)]' '[false,"faster","1","1"]'
    amd_gpu_use 1 90
    CK_GPU_WAIT=0 bench --json --fail-over 5 ./mask 2 --vs ./mask 1
    assert_status 2
    assert_jq '[.shared_gpu, .cases[0].verdict]' '[true,"unsure"]'
    assert_contains 'another program used the GPU' "$stderr"
}

@test "a stranger is noticed though one look alone sees it, and one that may have been our own run is not" {
    add_nvidia_gpus 1
    # Each list of processes is shown once.
    program bin/nvidia-smi <<'END'
case $1 in
--query-gpu=uuid,*) echo 'GPU-aaaa0, 9.0, H100' ;;
--query-gpu=utilization*) echo '0, 0' ;;
pmon) mv listed shown && cat shown ;;
esac
END
    program ./visit <<'END'
[ -e shown ] || for pid in $$ "$1"; do
    echo "0 $pid C 50" >next && mv next listed
    while [ -e listed ]; do sleep 0.05; done
done
echo 'Perf: 1 ms'
END
    PATH=$PWD/bin:$PATH bench --json ./visit "$(sh -c 'echo $$')"
    assert_jq .shared_gpu false
    rm shown
    PATH=$PWD/bin:$PATH bench --json ./visit 1
    assert_jq .shared_gpu true
}

@test "a launcher starts once, and the runs get their arguments unchanged" {
    add_amd_gpus 1
    program ./launch <<<'echo x >>launches; echo Welcome; cd /; "$@" | sed -u "s/^/0: /"'
    program ./echo <<<'echo "Perf: 1 ms, $1 ${ROCR_VISIBLE_DEVICES-unmasked}"'
    bench --json --launcher ./launch ./echo '$(a) "b" %20' --vs ./echo '$(a) "b" %20'
    assert_jq '.cases[] | [.name, .verdict]' '["$(a) \"b\" %20 unmasked","same"]'
    assert_equal "$(<launches)" x
    program ./deaf <<<'exec "$@" </dev/null'
    bench --launcher ./deaf ./echo
    assert_status 1
    assert_contains 'must pass its stdin on' "$stderr"
}

# bats test_tags=engine,once
@test "srun puts all runs in one job on one node" {
    slurm_start
    program ./where <<<'echo "Perf: $1 ms, $SLURMD_NODENAME $SLURM_JOB_ID"'
    bench --json --launcher 'srun -w n2 --gpus 1' ./where 2 --vs ./where 1
    assert_success
    assert_jq '.cases[] | [.verdict, .before.name == .after.name, .name[:3]]' '["faster",true,"n2 "]'
    bench --launcher 'srun -n 2 -O' ./where 1
    assert_status 1
    assert_contains 'more than one task' "$stderr"
}

# bats test_tags=once
@test "Google Benchmark's table and JSON are read from the real library" {
    need c++
    [[ -e /usr/include/benchmark/benchmark.h ]] || unavailable "Google Benchmark is not installed"
    c++ -x c++ - -o gb -lbenchmark_main -lbenchmark <<'END'
#include <benchmark/benchmark.h>
#include <cstdlib>
static void copy(benchmark::State &state) {
    for (auto _ : state) state.SetIterationTime(state.range(0) * std::atof(std::getenv("SCALE")));
    state.counters["zero"] = 0;
    if (std::getenv("WRONG")) state.SkipWithError("bad sum");
}
BENCHMARK(copy)->Arg(2)->Arg(5000)->UseManualTime()->Iterations(3);
END
    local options
    for options in --benchmark_color={true,false} --benchmark_format={console,json}' --benchmark_repetitions=2' \
        '--benchmark_repetitions=2 --benchmark_report_aggregates_only'; do
        # shellcheck disable=SC2086 # several words
        bench --json env SCALE=1e-6 ./gb $options --vs env SCALE=1.5e-6 ./gb $options
        assert_jq '.cases | map("\(.name) \(.before.time_ns | round) \(.change_percent | round) \(.verdict)") | join(", ")' \
            'copy/2/iterations:3/manual_time 2000 50 slower, copy/5000/iterations:3/manual_time 5000000 50 slower'
    done
    for options in --benchmark_format={console,json}; do
        bench env SCALE=1 WRONG=1 ./gb "$options"
        assert_status 2
        assert_contains 'bad sum' "$stderr"
    done
}

@test "mistakes are refused before anything runs, and a dry run prints the commands" {
    local line
    for line in './say --vs' './say --vs ./say --vs ./say' '--baseline HEAD ./say --vs ./say' './missing' \
        './say --vs ./say --fail-over 5' \
        '--fail-over 5 ./say' '--max-runs 0 ./say' '--pattern took ./say' '--unit ms ./say' '--json --markdown ./say'; do
        # shellcheck disable=SC2086 # several words
        bench $line
        assert_status 1
    done
    bench --pattern 'took (.*)' --unit mss ./say
    assert_contains "Did you mean 'ms'?" "$stderr"
    bench --dry-run ./say -- --fail-over 5
    assert_equal "$output" "$PWD/say --fail-over 5"
    bench --dry-run ./say 'a b' --vs ./say c
    assert_equal "$output" "$PWD/say 'a b'"$'\n'"$PWD/say c"
    [[ ! -e runs ]]
}
