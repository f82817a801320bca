#!/usr/bin/env bats
load ../../support/common
load ../../support/machine
load ../../support/tune
load ../../support/yaml_oracle

setup() {
    need_oracle
    LOGIC=$FIXTURES/tuning_files/logic.yaml
    MAPPING=$FIXTURES/tuning_files/mapping.yaml
}

# logic PATH PYTHON: the fixture, which has A at 100 for size 64 and B at 200 for 128, changed.
# `fill((size, solution, speed)...)` replaces its solutions and rows; a solution is a DepthU or a dict.
logic() {
    oracle edit "$LOGIC" "$1" "
def fill(*rows):
    d[5] = [s if type(s) is dict else {'DepthU': s, 'StaggerU': 32} for _, s, _ in rows]
    d[7] = [[size if type(size) is list else [size, size, 1, size], [i, speed]]
            for i, (size, _, speed) in enumerate(rows)]
$2"
}

# assert_rows FILE JSON: [first number of the size, DepthU, speed] for each row.
assert_rows() {
    assert_yaml "$1" '[[size[0], d[5][at]["DepthU"], speed] for size, (at, speed) in d[7]]' "$2"
}

@test "the faster row wins, ties keep the base, and the summary says by how much" {
    logic new.yaml 'fill((256, 16, 7), (128, 2, 200.0), (64, 4, 125.0))'
    run ck tune merge -o "it's out" "$LOGIC" new.yaml
    assert_success
    assert_matches '3: 1 added, 1 improved'
    assert_matches '\[64, 64, 1, 64\] +100 +125 +\+25.0%'
    assert_rows "it's out/logic.yaml" '[[64,4,125.0],[128,16,200.0],[256,16,7]]'
    assert_yaml "it's out/logic.yaml" '[[s["SolutionIndex"], s.get("SolutionNameMin")] for s in d[5]]' '[[0,"B"],[1,null]]'
}

@test "all of a file that the library lacks counts as added" {
    mkdir library
    logic library/other.yaml 'd[1:3] = "vega10", "gfx900"'
    logic new.yaml 'fill((256, 16, 7), (128, 2, 200.0))'
    run ck tune merge -o library library new.yaml
    assert_matches 'Sizes +2: 2 added.*Solutions +2: 2 added, 0 removed'
}

@test "--force takes slower rows and reports them, but among one file's rows the faster wins" {
    logic new.yaml 'fill((64, 2, 50.0), (64, 4, 40.0), (128, 4, 800.0), (9, 1, 1.0), (9, 2, 3.0), (9, 4, 2.0))'
    run ck tune merge -o out --force --json "$LOGIC" new.yaml
    assert_jq '.files[0] | [.sizes, .sizes_added, .sizes_improved, .sizes_slower, .best_gain_percent]' '[3,1,1,1,300]'
    assert_jq '.files[0] | [.solutions, .solutions_added, .solutions_removed, .changes[].gain_percent]' '[2,2,2,300,-50]'
    assert_rows out/logic.yaml '[[64,2,50.0],[128,4,800.0],[9,2,3.0]]'
    ck tune merge -o old --force_merge True --notrim --add_solution_tags "$LOGIC" new.yaml
    oracle same old out
}

@test "--prune trims, and keeps the faster of the rows that it makes alike" {
    logic a.yaml 'fill(([5, 5, 1, 5, 5, 5, 5, 5], 1, 10.0), ([5, 5, 1, 5, 8, 8, 8, 8], 2, 20.0),
                       ([6, 6, 1, 6, 6, 6, 6, 6], 3, 9.0), (6, 4, 8.0))'
    ck tune merge -o out --prune a.yaml
    assert_yaml out/a.yaml 'd[7]' '[[[5,5,1,5],[0,20.0]],[[6,6,1,6],[1,9.0]]]'
    assert_rows out/a.yaml '[[5,2,20.0],[6,3,9.0]]'
    ck tune merge -o long --prune --no-trim a.yaml
    assert_yaml long/a.yaml '[len(size) for size, _ in d[7]]' '[8,8,8,4]'
}

@test "sizes that do not end in leading dimensions are never trimmed" {
    logic a.yaml 'fill((list(range(8)), 1, 1.0)); d[4]["OperationType"] = "TensorContraction"'
    logic b.yaml 'fill((list(range(8)), 1, 1.0)); d.append("Range")'
    ck tune merge -o out --prune a.yaml b.yaml
    assert_yaml out '[len(f[7][0][0]) for f in d.values()]' '[8,8]'
}

@test "--tags keeps a row for each kind of solution, unless a more general one is faster" {
    logic new.yaml 'fill((64, {"DepthU": 1, "AssertBetaValue": 0}, 150.0), (64, {"DepthU": 2, "MatrixInstruction": [4]}, 5.0),
                         (128, {"DepthU": 3, "AssertAlphaValue": -1, "AssertCEqualsD": True}, 199.0))'
    ck tune merge -o out --tags --force "$LOGIC" new.yaml
    assert_rows out/logic.yaml '[[64,8,100.0],[128,16,200.0],[64,1,150.0],[64,2,5.0]]'
    run ck tune merge -o plain --prune "$LOGIC" new.yaml
    assert_contains 'only --tags keeps apart'
}

@test "solutions are equal whatever their key order, names, number types and idle stagger values" {
    logic a.yaml 'fill((1, {"DepthU": 8, "Flag": True, "StaggerU": 0, "StaggerUStride": 256}, 1.0))'
    sed 's/{DepthU: 8, .*/{StaggerU: 0, Flag: 1, DepthU: 8.0, SolutionNameMin: other}/' "$LOGIC" >b.yaml
    ck tune merge -o kept a.yaml b.yaml
    assert_yaml kept/a.yaml '[[at for _, (at, _) in d[7]], d[5][0]["StaggerUStride"]]' '[[0,0,1],256]'
    ck tune merge -o out --prune a.yaml b.yaml
    assert_yaml out/a.yaml '[[at for _, (at, _) in d[7]], d[5][0]["Flag"], d[5][0]["StaggerUStride"]]' '[[0,0,1],true,0]'
}

@test "range logic and tile selection keep their solutions, under the new numbers" {
    logic a.yaml 'fill((1, 1, 1.0), (2, 2, 1.0), (3, 3, 1.0), (4, 4, 1.0)); del d[7][1:3]
d[8] = [[2, [[-1, 1]]], [-1, [[3, 3], [-1, 1]]]]; d[9] = {"TileSelectionIndices": [2]}'
    logic b.yaml 'fill((1, 9, 2.0))'
    ck tune merge -o out a.yaml b.yaml
    assert_yaml out/a.yaml '[[s["DepthU"] for s in d[5]], d[8], d[9]]' \
        '[[2,3,4,9],[[2,[[-1,0]]],[-1,[[3,2],[-1,0]]]],{"TileSelectionIndices":[1]}]'
    run ck tune merge -o out b.yaml a.yaml
    assert_contains 'from the first file only'
}

@test "a null table merges, on either side" {
    logic none.yaml 'd[7] = None'
    ck tune merge -o out none.yaml "$LOGIC" none.yaml
    oracle same out/none.yaml "$LOGIC"
}

@test "list and mapping forms merge into the form of the first" {
    ck tune merge -o out "$LOGIC" "$MAPPING"
    assert_rows out/logic.yaml '[[64,64,150.0],[128,16,200.0],[256,32,300.0]]'
    assert_yaml out/logic.yaml 'd[5][1]["ProblemType"] == d[4]' true
    ck tune merge -o out --prune "$MAPPING" "$LOGIC"
    assert_yaml out/mapping.yaml 'd["Library"]["table"]' '[[[64,64,1,64],[1,150.0]],[[256,256,1,256],[0,300.0]],[[128,128,1,128],[2,200.0]]]'
    assert_yaml out/mapping.yaml '[d["Solutions"][2][k] for k in ("DepthU", "SolutionIndex", "ProblemType")]' '[16,2,"derive"]'
}

@test "a solution keeps the values that its own file's DefaultSolution gave it" {
    local lite='del d["Library"]; d["LibraryType"] = "Equality"'
    oracle edit "$MAPPING" a.yaml "$lite"'
d.update(DefaultSolution={"DepthU": 8, "Wide": 1}, Solutions=[{"Tile": 1}], ExactLogic=[[[1], [0, 1.0]]])'
    oracle edit "$MAPPING" b.yaml "$lite"'
d.update(DefaultSolution={"DepthU": 16, "Wide": 1}, Solutions=[{"Tile": 1}, {"Tile": 1, "DepthU": 8}],
         ExactLogic=[[[2], [0, 1.0]], [[3], [1, 1.0]]])'
    ck tune merge -o out a.yaml b.yaml
    assert_yaml out/a.yaml '[d["Solutions"], [at for _, (at, _) in d["ExactLogic"]]]' \
        '[[{"Tile":1,"SolutionIndex":0},{"Tile":1,"DepthU":16,"SolutionIndex":1}],[0,1,0]]'
}

@test "a list may have a DefaultSolution too" {
    logic a.yaml 'd += ["Equality"]'
    logic b.yaml 'fill((1, {"Tile": 1}, 1.0)); d += ["Equality", {"DepthU": 4}]'
    ck tune merge -o out a.yaml b.yaml
    assert_rows out/a.yaml '[[64,8,100.0],[128,16,200.0],[1,4,1.0]]'
}

@test "libraries with no table lose no solution" {
    logic a.yaml 'd[7] = None; d.append("FreeSize")'
    logic b.yaml 'fill((1, 16, 0), (1, 32, 0)); d[7] = None; d.append("FreeSize")'
    ck tune merge -o out a.yaml b.yaml
    assert_yaml out/a.yaml '[[s["DepthU"] for s in d[5]], d[7]]' '[[8,16,32],null]'
    oracle edit "$MAPPING" trees.yaml 'd.update(LibraryType="DecisionTree", Library=[{"trees": [1]}])'
    ck tune merge -o out trees.yaml
    oracle same out/trees.yaml trees.yaml
    ck tune merge -o same trees.yaml trees.yaml
    cmp same/trees.yaml trees.yaml
    oracle edit trees.yaml other/trees.yaml 'd["Library"] = [{"trees": [2]}]'
    run ck tune merge -o out trees.yaml other
    assert_status 1
    assert_contains 'a DecisionTree library has no size table'
}

@test "architectures and problem types are never mixed, even under one name" {
    logic 1/x.yaml 'fill((1, 1, 1.0))'
    logic 2/x.yaml 'fill((2, 2, 1.0)); d[4]["TransposeB"] = True'
    logic 3/x.yaml 'fill((3, 3, 1.0)); d[2] = {"Architecture": "gfx90a", "CUCount": 104}'
    logic 4/x.yaml 'fill((4, 4, 1.0)); d[2] = {"Architecture": "gfx90a"}; d[3] = []; d[4]["New"] = 1; del d[9:]'
    logic 5/x.yaml 'fill((5, 5, 1.0)); d[4]["New"] = 2'
    run ck tune merge -o out 1 2 3 4 5
    assert_contains 'differ in TransposeB (false, true), so the second becomes x_2.yaml'
    assert_yaml out '[[size[0] for size, _ in f[7]] for _, f in sorted(d.items())]' '[[1,4],[2],[3],[5]]'
    run ck tune merge -o one.yaml 1 2
    assert_status 1
    [[ ! -e one.yaml ]]
}

@test "names that spell different types keep files apart when the older lacks the key" {
    logic in/gpu_Cijk_Ailk_Bljk_SB.yaml 'pass'
    logic in/gpu_Cijk_Ailk_Bljk_SB_GB.yaml 'd[4]["StridedBatched"] = False'
    ck tune merge -o out in
    oracle same out in
}

@test "speeds in different units are refused" {
    logic a/x.yaml 'pass'
    logic b/x.yaml 'd[10] = "CUEfficiency"'
    run ck tune merge -o out a b
    assert_status 1
    assert_contains 'differ in metric (DeviceEfficiency, CUEfficiency)'
    [[ ! -e out ]]
}

@test "folders are read in sorted order, without Tensile's work files or the output" {
    logic all/b/3_LibraryLogic/x.yaml 'fill((1, 2, 1.0), (2, 2, 1.0))'
    logic all/a/3_LibraryLogic/x.yaml 'fill((1, 1, 1.0))'
    logic all/Final/y.yaml 'fill((1, 9, 9.0))'
    mkdir all/a/2_BenchmarkData
    echo '[' >all/a/2_BenchmarkData/x.yaml
    ln -s . all/loop
    ck tune merge -o all/Final all
    assert_rows all/Final/x.yaml '[[1,1,1.0],[2,2,1.0]]'
    mkdir -p all/c/1_BenchmarkProblems empty
    run ck tune merge -o out all
    assert_status 1
    assert_contains 'all/c has no logic file'
    run ck tune merge -o out empty
    assert_contains 'empty holds no logic files'
}

@test "a run of Tensile's driver with missing tasks merges only with --partial" {
    mkdir -p run/Tasks/t_000{0,1,2} run/Results/t_0002/3_LibraryLogic
    logic run/Results/t_0000/3_LibraryLogic/x.yaml 'pass'
    head -n 8 "$LOGIC" >run/Results/t_0002/3_LibraryLogic/x.yaml
    for input in run run/Results/; do
        run ck tune merge -o out "$input"
        assert_status 1
        assert_contains '2 tasks have no result: t_0001, t_0002'
    done
    [[ ! -e out ]]
    run ck tune merge -o out run --partial --json
    assert_jq .missing_tasks '["t_0001","t_0002"]'
    oracle same out/x.yaml "$LOGIC"
}

@test "the output may be the base, and --dry-run leaves it alone" {
    cp "$LOGIC" base.yaml
    logic new.yaml 'fill((1, 1, 1.0))'
    run ck tune merge -o base.yaml base.yaml new.yaml --dry-run
    assert_contains 'Would write base.yaml'
    cmp base.yaml "$LOGIC"
    ck tune merge -o base.yaml base.yaml new.yaml
    assert_rows base.yaml '[[64,8,100.0],[128,16,200.0],[1,1,1.0]]'
}

@test "a file in the output that is no input is merged into, or stops the merge" {
    mkdir shipped
    { echo '# A licence' && cat "$LOGIC"; } >shipped/logic.yaml
    logic new/logic.yaml 'fill((64, 1, 500.0), (128, 2, 1.0))'
    ck tune merge -o shipped new
    assert_rows shipped/logic.yaml '[[64,1,500.0],[128,16,200.0]]'
    assert_equal "$(head -n 1 shipped/logic.yaml) $(ls -A shipped)" '# A licence logic.yaml'

    cp shipped/logic.yaml before.yaml
    logic other/logic.yaml 'fill((64, 1, 500.0)); d[2] = "gfx942"'
    logic more/logic.yaml 'fill((1, 1, 1.0)); d[2] = "gfx942"'
    ck tune merge -o shipped other
    ck tune merge -o shipped more
    cmp shipped/logic.yaml before.yaml
    assert_rows shipped/logic_2.yaml '[[64,1,500.0],[1,1,1.0]]'
    run -1 ck tune merge -o shipped/logic.yaml other
    cmp shipped/logic.yaml before.yaml

    cp "$FIXTURES/tuning_files/sweep.yaml" .
    run -1 ck tune merge -o sweep.yaml new
    assert_contains 'That file is where a result goes'
    cmp sweep.yaml "$FIXTURES/tuning_files/sweep.yaml"
}

@test "merging again, with more, or into an input leaves no copy behind" {
    logic more/logic.yaml 'fill((1, 1, 1.0), (64, 2, 500.0))'
    logic free.yaml 'd[7] = None; d.append("FreeSize")'
    ck tune merge -o out "$LOGIC" free.yaml
    ck tune merge -o out "$LOGIC" free.yaml
    ck tune merge -o out "$LOGIC" more
    run -0 ck tune merge -o out ./out/ more
    assert_contains 'No change to out/logic.yaml'
    assert_equal "$(ls -A out)" $'free.yaml\nlogic.yaml'
}

# Makes `library`. Its files repeat names and types as shipped ones do, and have a style that no
# rewrite would keep.
library() {
    mkdir -p library/{Equality,GridBased,FreeSize}
    local file
    for file in top Equality/x Equality/x_custom GridBased/x FreeSize/x_small FreeSize/x_large; do
        sed "s/Min: A/Min: ${file//\//_}/; s/DepthU: 8,/DepthU:   ${#file},/; s/\[0, 100.0/[1, 100.0/" "$LOGIC" >"library/$file.yaml"
        [[ $file != */* ]] || echo "- ${file%/*} # the type" >>"library/$file.yaml"
    done
}

@test "one tuned file changes one file of a library, in place or in a copy" {
    library
    cp -r library before
    logic tuned/x.yaml 'fill((7, 7, 7.0)); d.append("GridBased")'
    ck tune merge -o copy library tuned
    ck tune merge -o pruned library tuned --prune
    run -0 ck tune merge -o library tuned library
    assert_contains 'No change to 5 files'
    diff -r library copy
    local folder
    for folder in library pruned; do
        assert_equal "$(diff -rq before $folder | cut -d ' ' -f 2)" before/GridBased/x.yaml
    done
    assert_yaml library/GridBased/x.yaml '[s["DepthU"] for s in d[5]]' '[11,16,7]'
    assert_yaml pruned/GridBased/x.yaml '[s["DepthU"] for s in d[5]]' '[16,7]'
}

@test "a library merged with itself, or with a copy that lacks files, is as it was" {
    library
    cp -r library fewer
    rm fewer/Equality/x.yaml fewer/FreeSize/x_large.yaml
    ck tune merge -o twice library library
    ck tune merge -o whole fewer library
    ck tune merge -o alone library
    local folder
    for folder in twice whole alone; do
        diff -r library $folder
    done
}

@test "a tuned file that fits several files of a library goes to the one that is named" {
    library
    logic new.yaml 'fill((7, 7, 7.0)); d.append("Equality")'
    run -1 ck tune merge -o library library new.yaml
    assert_contains 'new.yaml fits both library/Equality/x.yaml and library/Equality/x_custom.yaml'
    ck tune merge -o library/Equality/x.yaml library/Equality/x.yaml new.yaml
    assert_yaml library/Equality/x.yaml 'len(d[7])' 3
}

@test "of the files with its name, a tuned file goes to the one that states the same library" {
    logic library/x.yaml 'pass'
    logic library/equality/x.yaml 'd += [None, "Equality"]'
    logic library/fp16altimpl/x.yaml 'd += ["Fp16AltImpl"]'
    logic a/x.yaml 'fill((1, 1, 1.0)); d += [None, "Equality"]'
    logic b/x.yaml 'fill((2, 1, 1.0)); d += ["Fp16AltImpl", "Euclidean"]'
    logic c/x.yaml 'fill((3, 1, 1.0)); d += [None, "Euclidean"]'
    ck tune merge -o library library a b c
    assert_rows library/equality/x.yaml '[[64,8,100.0],[128,16,200.0],[1,1,1.0]]'
    assert_rows library/fp16altimpl/x.yaml '[[64,8,100.0],[128,16,200.0],[2,1,1.0]]'
    assert_rows library/x.yaml '[[64,8,100.0],[128,16,200.0],[3,1,1.0]]'
}

@test "subfolders that repeat one file are partial results, and are folded" {
    logic parts/0/x.yaml 'fill((1, 1, 1.0)); d[7] = None; d.append("FreeSize")'
    logic parts/1/x.yaml 'fill((2, 2, 1.0)); d[7] = None; d.append("FreeSize")'
    ck tune merge -o out parts
    assert_yaml out '{name: [s["DepthU"] for s in f[5]] for name, f in d.items()}' '{"x.yaml":[1,2]}'
}

@test "a base keeps its long sizes, and new sizes are as long as its own" {
    logic long.yaml 'fill(([5, 5, 1, 5, 5, 5, 5, 5], 1, 10.0), ([5, 5, 1, 5, 8, 8, 8, 8], 2, 20.0))'
    logic new.yaml 'fill(([5, 5, 1, 5, 5, 5, 5, 5], 3, 15.0), ([64, 64, 1, 64, 9, 9, 9, 9], 4, 150.0))'
    ck tune merge -o out long.yaml new.yaml
    assert_yaml out/long.yaml '[[size[-1], speed] for size, (_, speed) in d[7]]' '[[5,15.0],[8,20.0],[9,150.0]]'
    ck tune merge -o out "$LOGIC" new.yaml
    assert_yaml out/logic.yaml '[[size, speed] for size, (_, speed) in d[7]]' \
        '[[[64,64,1,64],150.0],[[128,128,1,128],200.0],[[5,5,1,5],15.0]]'
}

@test "rows whose solutions assert different things stay apart" {
    local rows='fill((64, {"DepthU": 1, "AssertStrideBEqual": {1: 64}}, 150.0), (64, {"DepthU": 2, "AssertBetaValue": 0}, 160.0),
         (64, {"DepthU": 3, "AssertFree0ElementMultiple": 8}, 170.0),
         (128, {"DepthU": 4, "AssertBetaValue": False, "AssertSizeEqual": {}, "AssertFree0ElementMultiple": 1}, 300.0))'
    logic new.yaml "$rows"
    ck tune merge -o out "$LOGIC" new.yaml
    assert_rows out/logic.yaml '[[64,8,100.0],[128,4,300.0],[64,1,150.0],[64,2,160.0],[64,3,170.0]]'
    # Where a look-up does not go by speed, a second row for the same calls would never be chosen.
    logic exact.yaml 'd.append("Equality")'
    logic new.yaml "$rows"'; d.append("Equality")'
    ck tune merge -o out exact.yaml new.yaml
    assert_rows out/exact.yaml '[[64,3,170.0],[128,4,300.0],[64,1,150.0],[64,2,160.0]]'
}

@test "an impossible speed never wins, even by force, and loses to any other" {
    logic new.yaml 'fill((64, 1, float("inf")), (128, 2, 1e12), (1, 3, float("nan")), (2, 4, -1), (3, 5, 3.0))'
    run -0 ck tune merge -o out "$LOGIC" new.yaml --force
    assert_matches 'Impossible speed.*\[128, 128, 1, 128\] +1e\+12'
    assert_rows out/logic.yaml '[[64,8,100.0],[128,16,200.0],[3,5,3.0]]'
    mkdir -p tuned/3_LibraryLogic && cp new.yaml tuned/3_LibraryLogic
    ck tune merge -o alone tuned
    assert_yaml alone/new.yaml '[[s["DepthU"] for s in d[5]], len(d[7])]' '[[5],1]'
    run -0 ck tune merge -o mended new.yaml "$LOGIC" --json
    assert_jq '.files[0] | [.sizes_improved, .sizes_replaced, [.changes[].speed_after]]' '[0,2,[100,200]]'
}

@test "the copy of a library, or of one of its files, keeps the rows with impossible speeds" {
    logic library/x.yaml 'fill((64, 1, float("inf")), (3, 5, 3.0))'
    for input in library library library/x.yaml; do
        ck tune merge -o copy $input
        cmp {library,copy}/x.yaml
    done
    ck tune merge -o plain library --no-eff
    assert_rows plain/x.yaml '[[64,1,0.0],[3,5,0.0]]'
}

@test "only speeds that can be compared count as gains, and a retuned size that lost is listed" {
    logic old.yaml 'fill((1, 1, 0.0), (2, 1, 85.5), (3, 1, 400.0), (4, 1, 400.0), (5, 1, 0.0))'
    logic new.yaml 'fill((1, 2, 900.0), (2, 2, 61000.0), (3, 2, 500.0), (4, 2, 300.0), (5, 2, 0.0))'
    run -0 ck tune merge -o out old.yaml new.yaml --json --dry-run
    assert_jq '.files[0] | [.sizes_improved, .sizes_replaced, .best_gain_percent, [.changes[].gain_percent]]' '[1,1,25,[25,null]]'
    assert_jq '[.files[0].lost[] | [.size, .gain_percent]]' '[["[2, 2, 1, 2]",null],["[4, 4, 1, 4]",-25],["[5, 5, 1, 5]",null]]'
    run -0 ck tune merge -o out old.yaml new.yaml
    assert_matches 'Retuned, but not taken.*\[4, 4, 1, 4\] +400 +300 +-25.0%'
}

@test "a row in another unit than its size has already is listed, and taken only by force" {
    logic percent.yaml 'fill((64, 1, 2.5), (1024, 1, 80.0), (2048, 1, 150.0), (4096, 1, 90.0), (512, 1, 20.0))'
    logic gflops.yaml 'fill((64, 2, 300.0), (1024, 2, 600.0), (2048, 2, 9000.0),
                            (4096, {"DepthU": 2, "AssertFree0ElementMultiple": 8}, 15000.0), (7, 2, 1.0))'
    run -0 ck tune merge -o out percent.yaml gflops.yaml
    assert_matches 'not taken.*\[1024, 1024, 1, 1024\] +80 +600 +\?.*For 4 of these.*--force'
    assert_rows out/percent.yaml '[[64,1,2.5],[1024,1,80.0],[2048,1,150.0],[4096,1,90.0],[512,1,20.0],[7,2,1.0]]'
    ck tune merge -o out out gflops.yaml --force
    assert_yaml out/percent.yaml '[speed for _, (_, speed) in d[7]]' '[300.0,600.0,9000.0,90.0,20.0,1.0,15000.0]'
    run -0 ck tune merge -o reverse gflops.yaml percent.yaml --json
    assert_jq '.files[0] | [.rows_in_other_unit, (.lost | length), .sizes_added, .changes]' '[4,4,1,[]]'
    # The tasks of one tuning share a unit, however far apart their kernels are.
    mkdir -p parts/{0,1}
    cp percent.yaml parts/0/x.yaml
    cp gflops.yaml parts/1/x.yaml
    run -0 ck tune merge -o folded parts --json
    assert_jq '.files[0] | [.rows_in_other_unit, (.changes | length)]' '[0,3]'
}

@test "a large gain on a narrow size is no other unit, in a file that holds GFLOPS" {
    logic old.yaml 'fill(([512, 1, 1, 500000], 1, 20.0), ([160, 160, 1000, 160], 1, 44.0),
                         (1024, 1, 9000.0), (2048, 1, 11000.0), (4096, 1, 12000.0))'
    logic new.yaml 'fill(([512, 1, 1, 500000], 2, 500.0), ([160, 160, 1000, 160], 2, 4000.0))'
    run -0 ck tune merge -o out old.yaml new.yaml --json
    assert_jq '.files[0] | [.best_gain_percent, .rows_in_other_unit, .lost[].speed_before]' '[2400,1,44]'
}

@test "a file that changes keeps every comment, whatever its line breaks" {
    cat >clean.yaml <<'END'
# A licence

- {MinimumRequiredVersion: 4.44.0}
- 'é # no comment' # the schedule
- gfx90a
- [Device 0050, Device 0051, Device 0052, Device 0053, Device 0054, Device 0055, Device 0056] # all
- {DataType: 0}
- - {DepthU: 8} # beaten
  # by hand
  - DepthU: 16  # not 32
    # StaggerU: 4
    SolutionIndex: 1 # renumbered
- [2, 3, 0, 1]
- - - [64, 64, 1, 64] # decode
    - [0, 100.0] # retuned
  #- - [96, 96, 1, 96]
  - - [128, 128, 1, 128]
    - [1, 200.0] # kept
- null
# The end
END
    cat >expected.yaml <<'END'
# A licence

- {MinimumRequiredVersion: 4.44.0}
- "\xE9 # no comment" # the schedule
- gfx90a
- [Device 0050, Device 0051, Device 0052, Device 0053, Device 0054, Device 0055, Device 0056] # all
- {DataType: 0}
 # beaten
  # by hand
- - DepthU: 16  # not 32
    # StaggerU: 4
    SolutionIndex: 0 # renumbered
  - {DepthU: 4, StaggerU: 32, SolutionIndex: 1}
- [2, 3, 0, 1]
- - - [64, 64, 1, 64] # decode
    - [1, 125.0] # retuned
  #- - [96, 96, 1, 96]
  - - [128, 128, 1, 128]
    - [0, 200.0] # kept
- null
# The end
END
    logic new.yaml 'fill((64, 4, 125.0))'
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' clean.yaml; } >windows.yaml
    iconv -f UTF-8 -t UTF-16 clean.yaml >wide.yaml
    local file
    for file in clean.yaml windows.yaml; do
        ck tune merge -o $file $file new.yaml
        tr -d '\r' <$file | diff expected.yaml -
    done
    run -1 ck tune merge -o wide.yaml wide.yaml new.yaml
    assert_contains 'cannot keep the comments of wide.yaml, which is UTF-16'
    sed 's/^- aldebaran/- "two\\nlines" # why/' "$LOGIC" >long.yaml
    run -1 ck tune merge -o long.yaml long.yaml new.yaml
    assert_contains 'Move it to a line of its own'
    sed -i 's/\(.*\) # why/# why\n\1/' long.yaml
    ck tune merge -o long.yaml long.yaml new.yaml
    assert_equal "$(sed -n 2p long.yaml)" '# why'
}

@test "--no_eff stores 0.0 for tuned rows, after the faster has won, and can be repeated" {
    logic library/x.yaml 'fill((1, 1, 0.0), (2, 1, 400.0), (3, 1, 400.0))'
    logic a/x.yaml 'fill((1, 2, 900.0), (2, 2, 300.0), (4, 2, 10.0))'
    logic b/x.yaml 'fill((1, 3, 800.0), (3, 3, 500.0))'
    logic b/y.yaml 'd[4]["DataType"] = 4'
    ck tune merge -o library library a b --no_eff
    assert_rows library/x.yaml '[[1,2,0.0],[2,1,400.0],[3,3,0.0],[4,2,0.0]]'
    assert_rows library/y.yaml '[[64,8,0.0],[128,16,0.0]]'
    run -0 ck tune merge -o library library a b --no-eff --json
    assert_jq '[.files[] | [.written, .changes]]' '[[false,[]],[false,[]]]'
}

@test "a tuned file that lacks its base's CUCount or IsAPU is refused, until an option sets it" {
    logic library/x.yaml 'd[2] = {"Architecture": "gfx90a", "CUCount": 104, "IsAPU": 0}'
    logic tuned/x.yaml 'fill((1, 1, 1.0))'
    logic other/y.yaml 'd[4]["DataType"] = 4'
    local inputs
    for inputs in 'library tuned' 'library other' tuned; do
        # shellcheck disable=SC2086 # a list
        run -1 ck tune merge -o library $inputs
        assert_contains 'add --cu-count 104'
    done
    run -1 ck tune merge -o library library tuned --cu-count 104
    assert_contains 'add --is-apu 0'
    assert_yaml library '[len(f[7]) for f in d.values()]' '[2]'
    ck tune merge -o library tuned other --cu-count 104 --is-apu 0
    assert_yaml library '[[f[2]["CUCount"], f[2]["IsAPU"], len(f[7])] for _, f in sorted(d.items())]' '[[104,0,3],[104,0,2]]'
}

@test "merges into one library at once all arrive" {
    mkdir library
    cp "$LOGIC" library
    local size merges=()
    for size in 1 2 3 4 5 6; do
        sed "s/\[64, /[$size, /" "$LOGIC" >$size.yaml
    done
    for size in 1 2 3 4 5 6; do
        ck tune merge -o library library $size.yaml &
        merges+=($!)
    done
    for size in "${merges[@]}"; do wait "$size"; done
    assert_yaml library/logic.yaml 'sorted(size[0] for size, _ in d[7])' '[1,2,3,4,5,6,64,128]'
    assert_equal "$(ls -A library)" logic.yaml
}

@test "a file that changes while the merge reads its inputs is not overwritten" {
    mkdir -p library/sub
    cp "$LOGIC" library/sub
    mkfifo slow.yaml
    { echo '# an edit' >>library/sub/logic.yaml && sed 's/\[64, /[1, /' "$LOGIC"; } >slow.yaml &
    run -1 ck tune merge -o library library slow.yaml
    assert_contains 'library/sub/logic.yaml was changed during the merge'
    assert_equal "$(tail -n 1 library/sub/logic.yaml)" '# an edit'
}

# Sets RUN, a run of two tasks that is tried once, and FINAL, its merged file.
tuning() {
    tune_setup 2
    add_amd_gpus 1
    RUN=(ck tune run gemm.yaml out --task-size 1 --tensile "$TUNER_SOURCE" --retries 0 --partial)
    FINAL=out/Results/Final/$LOGIC_NAME
}

@test "a run replaces the merged logic that it wrote, and leaves alone what the user has changed" {
    tuning
    task_does 0001 fail
    run -1 "${RUN[@]}"
    "${RUN[@]}"
    ck tune merge -o whole out
    diff -r whole out/Results/Final
    oracle edit "$FINAL" "$FINAL" 'd[7][0][1][1] = 1.0'
    cp "$FINAL" edited.yaml
    run -0 "${RUN[@]}"
    assert_contains 'left alone'
    cmp "$FINAL" edited.yaml
    echo 'my notes' >"$FINAL"
    run -1 "${RUN[@]}"
    assert_equal "$(<"$FINAL")" 'my notes'
    head -c 100 whole/* >"$FINAL"
    "${RUN[@]}"
    diff -r whole out/Results/Final
}

@test "a run merges its later results into logic that the user has added to" {
    tuning
    task_does 0001 fail
    run -1 "${RUN[@]}"
    oracle edit "$FINAL" "$FINAL" 'd[7].append([[7, 7, 1, 7], [0, 7.0]])'
    "${RUN[@]}"
    "${RUN[@]}"
    assert_yaml "$FINAL" '[speed for _, (_, speed) in d[7]]' '[1054.5,7.0]'
    # The record of an earlier release has no checksums.
    jq 'del(.checksums)' out/.ck/final.json >record && mv record out/.ck/final.json
    "${RUN[@]}"
    assert_yaml "$FINAL" '[speed for _, (_, speed) in d[7]]' '[1054.5,7.0]'
}

# refused SED_SCRIPT MESSAGE [FIXTURE]
refused() {
    sed "$1" "${3:-$LOGIC}" >bad.yaml
    run ck tune merge -o out "$LOGIC" bad.yaml
    assert_status 1
    assert_contains "$2"
    [[ ! -e out ]]
}

@test "a bad input is located, and nothing is written" {
    refused 's/\[1, 200.0\]/[1, 200.0/' 'bad.yaml:16:1: invalid YAML'
    refused 's/\[1, 200.0\]/[2, 200.0]/' "bad.yaml:12:8: there is no solution '2'"
    refused 's/200.0/2e2/' 'bad.yaml:12:11: a speed must be a number'
    refused '12d' 'bad.yaml:11:5: a row must be'
    refused "11,\$d" 'cut short'
    refused 's/DeviceEfficiency/DeviceEff/' 'cut short'
    refused "\$d" 'the last solution ends before SolutionNameMin' "$MAPPING"
    refused '15a- GridB' 'bad.yaml:16:3: the last value is cut short'
    refused 's/Batched/ActivationComputeDataType/' 'it has no library type'
    refused '/^LibraryType/d' 'it has no library type' "$MAPPING"
    refused 's/\[1, 150/[0, 150/; s/DepthU: 32/1LDSBuffer: 0/; 21,24d' 'ends before WorkGroupMapping' "$MAPPING"
    refused '' 'add a line break at its end' <(head -c -1 "$MAPPING")
    refused d 'the file is empty'
    refused '' 'this is a tuning config' "$FIXTURES/tuning_files/sweep.yaml"
}

@test "a failed write is a failure" {
    ln -s /dev/full full.yaml
    run ck tune merge -o full.yaml "$LOGIC"
    assert_status 1
    assert_contains 'cannot write full.yaml'
}
