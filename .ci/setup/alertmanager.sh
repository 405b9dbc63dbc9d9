#!/usr/bin/env bash
# Installs the Alertmanager that examples/alerts is tested against, and curl, which fills it.
set -euo pipefail

if ! command -v prometheus-alertmanager >/dev/null || ! command -v curl >/dev/null; then
    sudo=$([[ $(id -u) = 0 ]] || echo sudo)
    $sudo apt-get update --quiet
    $sudo apt-get install --quiet --yes --no-install-recommends curl prometheus-alertmanager
fi
