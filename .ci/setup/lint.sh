#!/usr/bin/env bash
# Installs the linters of the Python and shell sources, and what the acceptance runner imports.
set -euo pipefail

venv=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/lint
packages=(jsonschema mypy==2.5.0 pyyaml ruff==0.17.8 types-pyyaml)
if [[ $(cat "$venv/installed.txt" 2>/dev/null) != "${packages[*]}" ]]; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
    echo "${packages[*]}" >"$venv/installed.txt"
fi

if ! command -v shellcheck >/dev/null; then
    sudo=$([[ $(id -u) = 0 ]] || echo sudo)
    $sudo apt-get update --quiet
    $sudo apt-get install --quiet --yes --no-install-recommends shellcheck
fi
