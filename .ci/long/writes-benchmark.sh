#!/usr/bin/env bash
# Writes per second on each store, and durable commits per write. It needs 3 GB in the temporary folder, on a real disk.
set -euo pipefail
cd "$(dirname "$0")/../.."
.ci/setup/journal.sh
command -v strace > /dev/null || apt-get install -y -qq --no-install-recommends strace

cargo run --package facade-cli -- build tests/specs/ledger --release --out target/ledger-release
FACADE_LEDGER_SERVER=$PWD/target/ledger-release \
    cargo test --package facade-cli --package facade-tests --test e2e -- writes::benchmark --ignored --nocapture
