#!/usr/bin/env bash
# Lints what the workspace's own build leaves out: each feature of the runtime alone, the API's docs and the peers.
set -euo pipefail
cd "$(dirname "$0")/../.."

clippy=(cargo clippy --quiet --locked --package facade-runtime --no-default-features)
for feature in "" auth csv http otlp postgres sqlite xml; do
    "${clippy[@]}" --features "$feature" -- --deny warnings
done
"${clippy[@]}" --features bench --bench formats -- --deny warnings
RUSTDOCFLAGS="--deny warnings" cargo doc --quiet --locked --workspace --no-deps

cp -R bench/peers/rust/. target/peers
cargo clippy --quiet --manifest-path target/peers/Cargo.toml --all-targets -- --deny warnings
