#!/usr/bin/env bash
# The figures of docs/performance.md. Arguments go to bench/run.
set -euo pipefail
cd "$(dirname "$0")/../.."

bench/setup
cargo build --release --package facade-cli
bench/run --cli target/release/facade "$@"
