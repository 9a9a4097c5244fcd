#!/usr/bin/env bash
# The paper's ablations, each trained for the same small budget:  canor_ablation.sh DATA RUNS
set -euo pipefail

run() {
    local name=$1
    shift
    jaxgen train canor/ablation --data "$data" --workdir "$runs/$name" "$@"
    echo "== $name"
    jaxgen canor eval --data "$data" --model "$runs/$name" --clips walk,gallop,eating \
        --frames 3 --methods decoded,skinned
}

data=$1 runs=$2
run full
run blobs-8 --set encoder.blobs=8
run blobs-16 --set encoder.blobs=16
run isotropic --set encoder.isotropic=true
run unconditioned --set decoder.conditioned=false
run as-the-paper --set encoder.rounds=0 --set decoder.carried=0 \
    --set loss.skinning=0 --set loss.agreement=0 --set loss.mixture=0 --set loss.usage=0
