#!/usr/bin/env bats
# `ck tune image`, on a real Docker and Podman.
# bats file_tags=engine
load ../../support/common
load ../../support/docker
load ../../support/podman
load ../../support/tune

setup_file() {
    podman_start busybox
    docker_start busybox
}

setup() {
    cp -R "$TUNER_SOURCE" source
    printf '#!/bin/sh\necho the client\n' >client
    IMAGE=(ck tune image --base localhost/busybox:test --tag "localhost/tuner:$BATS_TEST_NUMBER")
    TAG=${IMAGE[-1]}
}

commit() {
    git -C source init -q
    git -C source add -A
    git -C source commit -qm "$1"
    git -C source rev-parse HEAD
}

label() {
    "$CK_ENGINE" image inspect --format "{{index .Config.Labels \"$1\"}}" "$TAG"
}

inside() {
    "$CK_ENGINE" run --rm --user 1234 --entrypoint "$1" "$TAG" "${@:2}"
}

run_entry_point() {
    run docker run --rm -v "$SCRATCH/task:/TaskDir" -v "$SCRATCH/result:/ResultDir" \
        -v "$SCRATCH/log:/LogDir" -v "$CONTROL:/control" "$TAG" "$@"
}

@test "the entry point keeps the contract: one config, both streams, the true status" {
    "${IMAGE[@]}" --source source --client client
    tune_setup 2
    mkdir task result log
    run_entry_point
    assert_status 2
    cp gemm.yaml task/gemm_0000.yaml
    task_does 0000 fail
    run_entry_point
    assert_status 3
    run_entry_point --device 1
    assert_success
    [ -f "result/3_LibraryLogic/$LOGIC_NAME" ]
    cp gemm.yaml task/other.yaml
    run_entry_point
    assert_status 2
    output=$(<log/runlog.log)
    assert_matches 'one YAML file, not 0.*Traceback.*clientExit=0.*one YAML file, not 2'
    assert_contains '--prebuilt-client=/Tensile/bin/tensile_client --device 1'
}

@test "a folder is taken as it is, readable by anyone, with its commit in a label" {
    local head
    head=$(commit first)
    echo edited >source/Tensile/note
    chmod -R go= source
    run --separate-stderr "${IMAGE[@]}" --source source --client client --json
    assert_success
    assert_jq '[.commit, .dirty]' "[\"$head\",true]"
    assert_equal "$(label org.opencontainers.image.revision) $(label ck.tune.dirty)" "$head true"
    assert_equal "$(inside sh -c 'cat note; bin/tensile_client')" $'edited\nthe client'
}

@test "the image holds uncommitted work, but no .git and nothing that git ignores" {
    printf '%s\n' '*.key' /build/ /private/ >source/.gitignore
    echo tracked >source/Tensile/public.key
    git -C source init -q
    git -C source add -f Tensile/public.key
    commit first
    echo token.txt >source/.git/info/exclude
    echo '*.mine' >everywhere
    git config --global core.excludesFile "$SCRATCH/everywhere"
    git init -q source/Tensile/vendor
    git init -q source/private
    echo .netrc >source/Tensile/vendor/.gitignore
    mkdir -p source/build/deep 'source/Tensile/new work'
    echo SECRET | tee -a source/{a.key,token.txt,build/deep/cache,private/notes} \
        source/Tensile/{x.mine,vendor/.netrc,vendor/.git/description} $'source/Tensile/new work/b\n.key'
    echo work | tee source/Tensile/{'new work',vendor}/kept
    ln -s ../public.key 'source/Tensile/new work/link'
    "${IMAGE[@]}" --source source --client-build 'cp /bin/sh tensile_client'
    run inside grep -rl SECRET /Tensile /opt/tensile-source
    assert_status 1
    assert_equal "$(inside find /Tensile /opt -name .git -o -name build -o -name private)" ''
    assert_equal "$(inside cat 'new work/link' 'new work/kept' vendor/kept | xargs)" 'tracked work work'

    # With no repository, its .gitignore files still count.
    rm -rf source/.git source/token.txt
    "${IMAGE[@]}" --source source --client-build 'cp /bin/sh tensile_client'
    run inside grep -rl SECRET /Tensile /opt/tensile-source
    assert_status 1
    echo '--index-url https://me:SECRET@example.invalid' >source/requirements.txt
    echo requirements.txt >>source/.gitignore
    run "${IMAGE[@]}" --source source --client client
    assert_status 1
    assert_contains "git ignores $SCRATCH/source/requirements.txt"
}

@test "an ignored requirements.txt above the source is refused, and so is a .gitignore with no git" {
    echo '--index-url https://me:SECRET@example.invalid' >source/requirements.txt
    echo requirements.txt >source/.gitignore
    commit first
    run -1 "${IMAGE[@]}" --source source/Tensile --client client
    assert_contains "git ignores $SCRATCH/source/requirements.txt"

    rm -rf source/{.git,.gitignore,requirements.txt}
    echo token >source/Tensile/bin/.gitignore
    mkdir bin
    ln -s "$(command -v docker)" "$(command -v chmod)" bin
    run -1 env PATH="$SCRATCH/bin" "$CK" "${IMAGE[@]:1}" --source source --client client
    assert_contains 'Tensile/bin has a .gitignore'
}

@test "a ref is resolved anew each time, from a URL or a folder, whole or shortened" {
    local first second
    echo one >source/Tensile/note
    first=$(commit first)
    "${IMAGE[@]}" --source "file://$SCRATCH/source" --ref main --client client
    assert_equal "$(label org.opencontainers.image.revision)" "$first"
    echo two >source/Tensile/note
    second=$(commit second)
    "${IMAGE[@]}" --source "file://$SCRATCH/source" --ref main --client client
    assert_equal "$(label org.opencontainers.image.revision) $(inside cat note)" "$second two"
    "${IMAGE[@]}" --source "file://$SCRATCH/source" --ref "${first:0:8}" --client client
    assert_equal "$(label org.opencontainers.image.revision) $(inside cat note)" "$first one"
    "${IMAGE[@]}" --source source/Tensile --ref HEAD~ --client client
    assert_equal "$(label org.opencontainers.image.revision) $(inside cat note)" "$first one"
}

@test "submodules come along, also those with a relative URL" {
    git init -q part
    echo inner >part/note
    git -C part add note
    git -C part commit -qm first
    commit first
    git -C source submodule add -q ../part Tensile/part
    commit second
    "${IMAGE[@]}" --source "file://$SCRATCH/source" --client client
    assert_equal "$(inside cat part/note)" inner
    refute inside test -e part/.git
    mkdir elsewhere
    git clone -q source elsewhere/clone
    local folder
    for folder in source elsewhere/clone; do
        "${IMAGE[@]}" --source "$folder" --ref main --client client
        assert_equal "$(inside cat part/note)" inner
    done
}

@test "a folder that lies untracked in some checkout does not get that checkout's commit" {
    git init -q .
    echo source >.gitignore
    git add .gitignore
    git commit -qm other
    run --separate-stderr "${IMAGE[@]}" --source source --client client --json
    assert_jq .commit null
}

@test "--fork, --branch and --commit name a source on GitHub" {
    local head
    head=$(commit first)
    git -C source branch develop
    git config --global "url.file://$SCRATCH/source.insteadOf" https://github.com/someone/Tensile.git
    "${IMAGE[@]}" --fork someone --commit HEAD --client client
    assert_equal "$(label org.opencontainers.image.source)" https://github.com/someone/Tensile.git
    assert_equal "$(label ck.tune.ref) $(label org.opencontainers.image.revision)" "develop $head"
}

@test "the client is built by the user's command, in a monorepo too" {
    mkdir -p "mono \$repo/projects/lite"
    mv source/Tensile "mono \$repo/projects/lite/"
    run "${IMAGE[@]}" --source "mono \$repo" --client client
    assert_status 1
    assert_contains --subdir
    export CK_ENGINE=podman
    "${IMAGE[@]}" --source "mono \$repo" --subdir projects/lite --client-build \
        $'cd projects/lite\nmkdir build && printf \'#!/bin/sh\\necho "built in %s"\' "$PWD" >build/tensile_client'
    assert_equal "$(inside bin/tensile_client)" 'built in /opt/tensile-source/projects/lite'
    assert_equal "$(label org.opencontainers.image.source)" "$SCRATCH/mono \$repo"
}

@test "TensileLite's client and module come from the command's build, and the module must import" {
    mkdir -p lite/tensilelite/rocisa
    mv source/Tensile lite/tensilelite
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\necho "$PYTHONPATH"/*/*.so; bin/tensile_client\n' >lite/tensilelite/Tensile/bin/Tensile
    # shellcheck disable=SC2016 # the base has no Python
    printf '#!/bin/sh\n[ -f "$PYTHONPATH/rocisa/_rocisa.abi3.so" ]\n' >lite/python3
    cp client lite/built
    touch lite/tensilelite/rocisa/_rocisa.abi3.so
    local build='cp python3 /bin; chmod +x /bin/python3; mkdir -p out/client out/lib/rocisa; cp built out/client/tensilelite-client'
    run -1 "${IMAGE[@]}" --source lite --client client
    assert_contains 'needs its module rocisa'
    run -1 "${IMAGE[@]}" --source lite --client-build "$build"
    assert_contains 'needs its module rocisa'
    "${IMAGE[@]}" --source lite --client-build "$build; touch out/lib/rocisa/_rocisa.abi3.so"
    tune_setup 2
    mkdir task result log
    cp gemm.yaml task
    run_entry_point
    assert_equal "$(xargs <log/runlog.log)" '/opt/tensile-python/module/rocisa/_rocisa.abi3.so the client'
}

@test "any failed step fails the image" {
    commit first
    run "${IMAGE[@]}" --source source --client-build 'false; cp /bin/sh /Tensile/bin/tensile_client'
    assert_failure
    cp client source/Tensile/bin/tensile_client
    run "${IMAGE[@]}" --source source --client-build true
    assert_failure
    assert_contains 'must leave the client'
    run "${IMAGE[@]}" --source "file://$SCRATCH/source" --ref nothing --client client
    assert_status 1
    assert_contains "no branch, tag or commit 'nothing'"
    run "${IMAGE[@]}" --source "file://$SCRATCH/absent" --client client
    assert_failure
    assert_contains 'cannot fetch'
    echo joblib >source/requirements.txt
    run "${IMAGE[@]}" --source source --client client
    assert_failure
    assert_contains 'needs python3 with pip'
    refute docker image inspect "$TAG"
    assert_equal "$(docker ps -aq)" ''
}

@test "pip is given the source's requirements, or Tensile's usual ones, or the user's" {
    mkdir base
    # shellcheck disable=SC2016 # for the script
    printf '%s\n' '#!/bin/sh' '[ "$3" != install ] || cat "$6" >/asked' >base/python3
    chmod +x base/python3
    printf '%s\n' 'FROM localhost/busybox:test' 'COPY python3 /bin/' >base/Dockerfile
    docker build -q -t localhost/python:test base
    IMAGE+=(--base localhost/python:test --source source --client client)
    sed -i '1s|.*|#!/usr/bin/env python3|' source/Tensile/bin/Tensile
    "${IMAGE[@]}"
    assert_equal "$(inside cat /asked)" $'pyyaml\nmsgpack\njoblib'
    printf '\xef\xbb\xbfrich\r\n' >source/requirements.txt
    "${IMAGE[@]}"
    assert_equal "$(inside cat /asked)" rich
    "${IMAGE[@]}" --requirements /dev/null
    refute inside test -e /asked
}

@test "--dry-run prints the Containerfile, with no engine, no fetch and no password" {
    CK_ENGINE=absent run --separate-stderr "${IMAGE[@]}" --dry-run --client-build 'make "x"' \
        --source https://me:secret@example.invalid/Tensile.git --ref v1
    assert_success
    assert_equal "${lines[0]}" 'FROM localhost/busybox:test'
    assert_contains 'RUN ["/bin/sh", "-ec", "make \"x\""]'
    assert_contains 'ENTRYPOINT ["/Tensile/bin/run.sh"]'
    assert_contains 'source="https://example.invalid/Tensile.git"'
    assert_lacks secret
}

@test "what is missing or wrong is named before anything is built" {
    run "${IMAGE[@]}" --source source
    assert_contains '--client FILE or --client-build'
    run "${IMAGE[@]}" --client client
    assert_contains '--source URL|DIR'
    run "${IMAGE[@]}" --source source --client absent
    assert_contains 'absent is not a file'
    run "${IMAGE[@]}" --source source --client client --export image.zip
    assert_contains 'must end in'
    run ck tune image --client client --export image.tar
    assert_contains '--base IMAGE'
    run "${IMAGE[@]}" --source source --client client --base $'x\nRUN true'
    assert_contains 'not the name of an image'
    refute docker image inspect "$TAG"
}

@test "the image exports to an archive and to a squashfs" {
    need mksquashfs unsquashfs
    "${IMAGE[@]}" --source source --client client --export 'out: here/tuner.tar.gz'
    ck tune image --tag "$TAG" --export 'out: here/tuner.sqsh'
    assert_equal "$(ls -A 'out: here')" $'tuner.sqsh\ntuner.tar.gz'
    gzip -dc 'out: here/tuner.tar.gz' | podman load -q
    assert_equal "$(CK_ENGINE=podman inside bin/tensile_client)" 'the client'
    unsquashfs -q -n -d root 'out: here/tuner.sqsh'
    [ -x root/Tensile/bin/run.sh ]
    assert_contains PATH=/usr/local/bin "$(<root/etc/environment)"
    assert_equal "$(docker ps -aq)" ''
}

@test "an export replaces an earlier one, but no other file" {
    echo mine >tuner.tar
    run -1 "${IMAGE[@]}" --source source --client client --export tuner.tar
    assert_contains 'tuner.tar is there already'
    assert_equal "$(<tuner.tar)" mine
    refute docker image inspect "$TAG"
    rm tuner.tar
    "${IMAGE[@]}" --source source --client client --export tuner.tar
    ck tune image --tag "$TAG" --export "$SCRATCH/tuner.tar"
    echo changed >>tuner.tar
    run -1 ck tune image --tag "$TAG" --export tuner.tar
    assert_equal "$(tail -c 8 tuner.tar)" changed
}
