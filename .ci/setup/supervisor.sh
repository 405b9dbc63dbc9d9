#!/usr/bin/env bash
# Installs the Supervisor that examples/processes is tested against.
set -euo pipefail

version=4.3.0
venv=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/supervisor

if [[ $("$venv/bin/supervisord" --version 2>/dev/null) != "$version" ]]; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "supervisor==$version"
fi
