#!/usr/bin/env bash
# Lints and type-checks the benchmarks and their peers. .ci/lint runs it.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh
cd bench

scripts=(run load keystroke)
ruff check --no-cache "${scripts[@]}"
mypy --strict --scripts-are-modules --cache-dir "$tools/mypy-bench" "${scripts[@]}"
mypy --strict --ignore-missing-imports --allow-untyped-decorators --cache-dir "$tools/mypy-bench" peers/python/server.py

mkdir -p "$tools/bench"
cp issuer.mjs peers/node/{package.json,server.mjs} "$tools/bench"
cd "$tools/bench"
npm install --ignore-scripts --no-audit --no-fund --loglevel error
tsc --noEmit --strict --checkJs --skipLibCheck --module nodenext --typeRoots "$tools/clients/node_modules/@types" --types node ./*.mjs
