#!/usr/bin/env bash
# The CPU time of `contract` and `diff` on 500 tools: at most 3 times that of `check`, and 12 times their own on 50.
# The argument is a `facade` binary to measure, in place of a fresh release build.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ $# == 0 ]]; then cargo build --release --package facade-cli; fi
facade=$(realpath "${1:-target/release/facade}")
runs=${RUNS:-15}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Copies of the tools of the orders example, under other names and with other paths.
spec() {
  local example=examples/orders/facade.yaml copies
  copies=$(($1 / $(sed '1,/^tools:/d' "$example" | grep -c '^  [a-z_]*:$')))
  sed '/^tools:/q' "$example"
  for copy in $(seq "$copies"); do
    sed -E "1,/^tools:/d; s/^(  [a-z_]+):$/\1_$copy:/; s/^(    description: )/\1In shop $copy, /; s|(get: \"?)/|\1/$copy/|" "$example"
  done
}

# The median, in milliseconds. Each `contract` writes all of its files anew.
measure() {
  local TIMEFORMAT='%3U %3S'
  for _ in $(seq "$runs"); do
    rm -rf contract
    { time "$facade" "$@" > report 2>&1; } 2>&1
  done | awk '{ print ($1 + $2) * 1000 }' | sort -n | sed -n "$(((runs + 1) / 2))p"
}

declare -A cost
for tools in 50 500; do
  mkdir "$work/$tools"
  spec "$tools" > "$work/$tools/facade.yaml"
  # A change in every tool, so that the diff has the most to say.
  sed -E 's/^(    effect: read)$/\1\n    title: Changed/' "$work/$tools/facade.yaml" > "$work/$tools/new.yaml"
  pushd "$work/$tools" > /dev/null
  "$facade" check --deny warnings | head -1
  "$facade" contract
  "$facade" diff facade.yaml new.yaml | tail -1
  cost[check $tools]=$(measure check)
  cost[contract $tools]=$(measure contract)
  cost[diff $tools]=$(measure diff facade.yaml new.yaml)
  popd > /dev/null
done

echo "check: ${cost[check 50]} ms on 50 tools, ${cost[check 500]} ms on 500"
for command in contract diff; do
  echo "$command ${cost[$command 50]} ${cost[$command 500]} ${cost[check 500]}"
done | awk '{
  printf "%s: %d ms on 50 tools, %d ms on 500; %.2f times check, %.1f times its own on 50\n", $1, $2, $3, $3 / $4, $3 / $2
  if ($3 > 3 * $4 || $3 > 12 * $2) failed = 1
} END { exit failed }'
