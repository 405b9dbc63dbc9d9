#!/usr/bin/env bash
# Replays the scenarios of every example with each request failing in each way.
set -euo pipefail
cd "$(dirname "$0")/../.."

for folder in examples/*/; do
    if [[ -e $folder/scenarios.yaml || -d $folder/scenarios ]]; then
        cargo run --quiet --locked --package facade-cli -- test "$folder" --faults
    fi
done
