#!/usr/bin/env bash
# What `check` costs over a large API document, beside a bare parse of it, in instructions, CPU time and memory.
# Give a document and the path of one of its GET operations; without them, documents of three sizes are made up.
set -euo pipefail
given=${1:+$(realpath "$1")}
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo build --quiet --release --locked --package facade-spec --example check_cost
program=${CARGO_TARGET_DIR:-target}/release/examples/check_cost

measure() {
    local document=$1 path=$2 task file
    cat > "$work/facade.yaml" <<SPEC
{ facade: 1, name: cost, version: 1.0.0, upstreams: { api: { url: "https://api.example", openapi: "$document" } },
  tools: { read: { description: Reads., effect: read, calls: { it: { get: "$path" } }, output: { status: status(it) } } } }
SPEC
    for task in events serde check; do
        file=$([[ $task == check ]] && echo "$work/facade.yaml" || echo "$document")
        valgrind --tool=cachegrind --cachegrind-out-file="$work/counts" --log-file=/dev/null "$program" "$task" "$file"
        # shellcheck disable=SC2016 # The inner shell expands these.
        /usr/bin/time --output "$work/time" --format '%U %S %M' \
            sh -c 'for _ in $(seq 20); do "$@"; done' - "$program" "$task" "$file"
        awk -v bytes="$(wc -c < "$document")" -v task="$task" '
            /^summary:/ { instructions = $2 }
            END { printf "| %.1f MB | %s | %.0f M | %.0f ms | %.0f MB |\n", bytes / 1e6, task, instructions / 1e6, ($1 + $2) * 50, $3 / 1024 }
        ' "$work/counts" "$work/time"
    done
}

printf '| Document | Work | Instructions | CPU | Memory |\n| --- | --- | --- | --- | --- |\n'
if [[ $given ]]; then
    measure "$given" "$2"
    exit
fi
for count in 4000 16000 64000; do
    # Each schema refers to the next, so the one operation in use reaches them all.
    awk -v count="$count" 'BEGIN {
        print "swagger: \"2.0\"\npaths:\n  /first: { get: { responses: { 200: { schema: { $ref: \"#/definitions/S0\" } } } } }\ndefinitions:"
        for (n = 0; n < count; n++)
            printf "  S%d:\n    type: object\n    required: [id]\n    properties:\n      id:\n        type: integer\n      name:\n        type: string\n        description: What this record is called.\n      next:\n        $ref: \"#/definitions/S%d\"\n", n, (n + 1) % count
    }' > "$work/document.yaml"
    measure "$work/document.yaml" /first
done
