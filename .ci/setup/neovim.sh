#!/usr/bin/env bash
# Installs the editor that the language server is tested with. Debian 12's Neovim is older than the documented set-up.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

[[ -x $tools/neovim/bin/nvim ]] || from_conda_forge neovim nvim=0.12
