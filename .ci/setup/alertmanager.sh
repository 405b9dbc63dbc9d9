#!/usr/bin/env bash
# Installs the Alertmanager that examples/alerts is tested against, and curl, which fills it.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

hash prometheus-alertmanager curl 2>/dev/null || from_debian prometheus-alertmanager curl
