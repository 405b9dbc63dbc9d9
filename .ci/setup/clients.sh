#!/usr/bin/env bash
# Installs the official MCP clients, the conformance suite, the Inspector and an authorization server.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

clients=$tools/clients
mkdir -p "$clients"

# The clients are TypeScript, which Node.js runs as it is.
if [[ ! -x $clients/node/bin/node ]]; then
    if node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' 2>/dev/null; then
        mkdir -p "$clients/node/bin"
        ln -sf "$(command -v node)" "$clients/node/bin/node"
    else
        from_conda_forge clients/node nodejs=26
    fi
fi
export PATH=$clients/node/bin:$PATH

if ! cmp -s tests/clients/package-lock.json "$clients/installed-lock.json"; then
    cp tests/clients/package{,-lock}.json "$clients"
    npm ci --prefix "$clients" --ignore-scripts --no-audit --no-fund --loglevel error
    cp tests/clients/package-lock.json "$clients/installed-lock.json"
fi
ln -sfn "$clients/node_modules" tests/clients/node_modules

# The two major versions of the Python client have one package name, so each gets its own environment.
for major in 1 2; do
    mapfile -t packages <"tests/clients/requirements-$major.txt"
    from_pypi "clients/python-$major" "${packages[@]}"
done
