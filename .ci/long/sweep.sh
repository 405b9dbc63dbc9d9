#!/usr/bin/env bash
# Drafts and checks every operation of every API document in a folder, then compiles a seeded sample of the drafts:
# 200 reads and 200 writes. The folder is the argument, or $FACADE_DOCUMENTS, or else the project's own documents.
set -euo pipefail
folder=$(realpath "${1:-${FACADE_DOCUMENTS:-$(dirname "$0")/../..}}")
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ $folder == "$PWD" ]]; then
    folder=$work/documents
    mkdir "$folder"
    cp examples/*/*.openapi.yaml "$folder"
fi

cargo run --quiet --release --locked --package facade-spec --example sweep -- "$folder" "$work"
for sample in reads writes; do
    cargo run --quiet --locked --package facade-cli -- build "$work/$sample" --out "$work/server" 2>&1 | tee "$work/log"
    if grep --quiet warning "$work/log"; then exit 1; fi
    echo "The sample of $sample compiles without a warning."
done
