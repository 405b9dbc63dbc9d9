#!/usr/bin/env bash
# Installs the Supervisor that examples/processes is tested against.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

from_pypi supervisor supervisor==4.3.0
