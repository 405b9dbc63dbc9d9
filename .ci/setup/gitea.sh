#!/usr/bin/env bash
# Installs Gitea, which examples/forge is tested against.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

[[ -x $tools/gitea/bin/gitea ]] || from_conda_forge gitea gitea=1.25.5
