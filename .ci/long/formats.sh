#!/usr/bin/env bash
# Reads 10,000 and 100,000 records in each reply format, beside hand-written serde code.
set -euo pipefail
cd "$(dirname "$0")/../.."

# As `facade build --release` compiles a server.
export CARGO_PROFILE_BENCH_LTO=fat CARGO_PROFILE_BENCH_CODEGEN_UNITS=1
cargo bench --locked --package facade-runtime --no-default-features --features bench --bench formats
