#!/usr/bin/env bash
# The compiler's properties, over many more seeds.
set -euo pipefail
cd "$(dirname "$0")/../.."

FACADE_SEEDS=0..30000 tests/run --test e2e compiler::random::no_mutation
for from in 0 40 80 120 160; do
    FACADE_SEEDS=$from..$((from + 40)) tests/run --test e2e compiler::random::what_check_accepts
done
