#!/usr/bin/env bash
# Writes per second on each store, and durable commits per write. It needs 3 GB in the temporary folder, on a real disk.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh
hash strace 2>/dev/null || from_debian strace

cargo run --package facade-cli -- build tests/specs/ledger --release --out target/ledger-release
FACADE_LEDGER_SERVER=$PWD/target/ledger-release tests/run --test e2e -- writes::benchmark --ignored --nocapture
