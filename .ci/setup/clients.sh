#!/usr/bin/env bash
# Installs the official MCP clients, the conformance suite, the Inspector and an authorization server.
set -euo pipefail

source=$(cd "$(dirname "$0")/../../tests/clients" && pwd)
tools=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/clients
mkdir -p "$tools"

# Node.js 24 runs TypeScript as it is, and the conformance suite does not start on 20.
if [[ ! -x $tools/node/bin/node ]]; then
    if node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null; then
        mkdir -p "$tools/node/bin"
        ln -sf "$(command -v node)" "$tools/node/bin/node"
    else
        micromamba create --quiet --yes --prefix "$tools/node" --channel conda-forge nodejs=24
    fi
fi
export PATH=$tools/node/bin:$PATH

if ! cmp -s "$source/package-lock.json" "$tools/installed-lock.json"; then
    cp "$source/package.json" "$source/package-lock.json" "$tools"
    npm ci --prefix "$tools" --ignore-scripts --no-audit --no-fund --loglevel error
    cp "$source/package-lock.json" "$tools/installed-lock.json"
fi
ln -sfn "$tools/node_modules" "$source/node_modules"

# The two major versions of the Python client have one package name, so each gets its own environment.
for major in 1 2; do
    requirements=$source/requirements-$major.txt
    venv=$tools/python-$major
    if ! cmp -s "$requirements" "$venv/installed.txt"; then
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
        cp "$requirements" "$venv/installed.txt"
    fi
done
