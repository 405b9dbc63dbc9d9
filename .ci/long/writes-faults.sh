#!/usr/bin/env bash
# The fault run with 10,000 intents on each store. Then the same run must fail on a server without the journal's claim.
set -euo pipefail
cd "$(dirname "$0")/../.."

fault_run() {
    tests/run --test e2e -- writes::fault_run --nocapture
}

FACADE_INTENTS=${FACADE_INTENTS:-10000} FACADE_SEED=${FACADE_SEED:-$RANDOM} fault_run

copy=$PWD/target/without-claim
rm -rf "$copy"
mkdir -p "$copy"
git ls-files -z | xargs -0 cp --parents --target-directory "$copy"
sed -i 's/self\.run\.save(self\.cx)/async { Ok(true) }/' "$copy/runtime/src/write/send.rs"
if cmp -s {.,"$copy"}/runtime/src/write/send.rs; then
    echo "The claim is no longer where this script looks for it." >&2
    exit 1
fi
(cd "$copy" && cargo build --package facade-cli --package facade-tests --message-format=json > messages.json)
FACADE_PREBUILT=$copy/messages.json "$copy/target/debug/facade" build tests/specs/ledger --out "$copy/server"

if FACADE_INTENTS=400 FACADE_LEDGER_SERVER=$copy/server fault_run > "$copy/log" 2>&1; then
    echo "The fault run passed without the claim, so it proves nothing." >&2
    exit 1
fi
grep violations "$copy/log"
grep 'an effect happened twice' "$copy/log"
echo "Without the claim, effects happen twice, and the run sees it."
