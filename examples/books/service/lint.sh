#!/usr/bin/env bash
# Type-checks the service. Spyne has no type annotations.
set -euo pipefail
cd "$(dirname "$0")"
mypy --strict --ignore-missing-imports --allow-subclassing-any --allow-untyped-decorators --cache-dir /dev/null books.py
