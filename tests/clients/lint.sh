#!/usr/bin/env bash
# Type-checks the drivers of the official clients. .ci/lint runs it.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh
cd tests/clients

tsc
for major in 1 2; do
    mypy --strict --cache-dir "$tools/mypy-$major" --python-executable "$tools/clients/python-$major/bin/python" "python_$major.py"
done
