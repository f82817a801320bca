#!/bin/bash
# Merging against a bare parse, and the growth of a merge with its inputs.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# write_logic DIR FILES SOLUTIONS ROWS: DIR/NNNN/logic.yaml, of solutions with 200 parameters. Each
# file shares half of its sizes and solutions with the one before.
write_logic() {
    seq -f "$1/%04g" 0 $(($2 - 1)) | xargs mkdir -p
    awk -v dir="$1" -v files="$2" -v solutions="$3" -v rows="$4" 'BEGIN {
        srand(1)
        for (f = 0; f < files; f++) {
            out = sprintf("%s/%04d/logic.yaml", dir, f)
            print "- {MinimumRequiredVersion: 4.44.0}\n- aldebaran\n- gfx90a\n- [Device 0050]" >out
            print "- {DataType: 0, OperationType: GEMM}\n-" >out
            for (s = 0; s < solutions; s++) {
                print "  - Kernel: " f * solutions / 2 + s >out
                for (p = 0; p < 200; p++)
                    printf "    KernelParameter%03d: %s\n", p, p % 3 ? p : "false" >out
            }
            print "- [2, 3, 0, 1]\n-" >out
            for (r = 0; r < rows; r++) {
                m = 64 * (1 + f * rows / 2 + r)
                printf "  - - [%d, 1024, 1, 512, %d, %d, %d, 512]\n", m, m, m, m >out
                printf "    - [%d, %.1f]\n", r % solutions, 1000 + 9000 * rand() >out
            }
            print "- null" >out
            close(out)
        }
    }'
}

large=$CK_TEST_DATA/tensile/merge/large/in
if [[ -d $large ]]; then
    label='merge of two real 4 MB files'
    cp -r --no-preserve=mode "$large" large
    gunzip -r large
else
    label='merge of two generated 4 MB files'
    write_logic large 2 600 5000
fi
time_commands --prepare 'rm -rf out' 'ck tune merge -o out large' "$BENCH_PROGRAMS/yaml_pass $(echo large/*/*)"
report_ratio "$label / libyaml pass" "${TIMES[0]}" "${TIMES[1]}" at-most 4
report "$label, peak memory" "$(peak_rss_mb ck tune merge -o out large)" at-most 150 MB

# Ten times the files take 10 times as long when growth is linear, and 100 when it is quadratic.
write_logic few 100 4 10
write_logic many 1000 4 10
time_commands --prepare 'rm -rf out' 'ck tune merge -o out many' 'ck tune merge -o out few'
report_ratio 'merge of 1,000 partial results / of 100, CPU time' "${CPU_TIMES[0]}" "${CPU_TIMES[1]}" at-most 11

# write_types DIR FILES FIRST_SIZE: a library with one small file for each of that many problem types.
write_types() {
    mkdir "$1"
    awk -v dir="$1" -v files="$2" -v size="$3" 'BEGIN {
        for (f = 0; f < files; f++) {
            out = sprintf("%s/%s_%04d.yaml", dir, dir, f)
            print "- {MinimumRequiredVersion: 4.44.0}\n- aldebaran\n- gfx90a\n- [Device 0050]" >out
            printf "- {" >out
            for (p = 0; p < 60; p++)
                printf "Key%02d: false, ", p >out
            print "OperationType: GEMM, Variant: " f "}" >out
            print "- [{Kernel: " size "}]\n- [2, 3, 0, 1]" >out
            print "- [[[" size ", 64, 1, 64], [0, 100.0]]]\n- null" >out
            close(out)
        }
    }'
}

# The tuned files have other names than the library's, so each is found by its problem type.
for count in 400 4000; do
    write_types library$count $count 64
    write_types tuned$count $count 128
done
time_commands --prepare 'rm -rf out' 'ck tune merge -o out library4000 tuned4000' 'ck tune merge -o out library400 tuned400'
report_ratio 'merge of 4,000 problem types / of 400, CPU time' "${CPU_TIMES[0]}" "${CPU_TIMES[1]}" at-most 11
