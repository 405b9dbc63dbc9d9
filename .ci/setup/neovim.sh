#!/usr/bin/env bash
# Installs the editor that the language server is tested with. Debian 12's Neovim is older than the documented set-up.
set -euo pipefail

prefix=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/neovim
[[ -x $prefix/bin/nvim ]] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge nvim=0.12
