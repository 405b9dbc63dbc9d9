#!/usr/bin/env bash
# Five minutes of 1,000 connections against a slow and failing upstream. Arguments go to bench/load.
set -euo pipefail
cd "$(dirname "$0")/../.."

bench/setup --tools-only
cargo build --release --package facade-cli
bench/load --cli target/release/facade "$@"
