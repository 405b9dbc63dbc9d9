#!/usr/bin/env bash
# Installs the linters of the Python, Lua and shell sources, and what the acceptance runner imports.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

from_pypi lint jsonschema mypy==2.5.0 pyyaml ruff==0.17.9 types-pyyaml
hash shellcheck luacheck 2>/dev/null || from_debian shellcheck lua-check
