#!/usr/bin/env bash
# Lints and type-checks the drivers of the official clients. Run .ci/setup/clients.sh first.
set -euo pipefail

cd "$(dirname "$0")"
tools=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/clients

"$tools/node/bin/node" node_modules/.bin/tsc
"$tools/python-2/bin/ruff" check --no-cache
"$tools/python-2/bin/ruff" format --no-cache --check
for major in 1 2; do
    "$tools/python-2/bin/mypy" --strict --cache-dir "$tools/mypy-$major" \
        --python-executable "$tools/python-$major/bin/python" "python_$major.py"
done
