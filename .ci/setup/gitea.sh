#!/usr/bin/env bash
# Installs Gitea, which examples/forge is tested against.
set -euo pipefail

prefix=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/gitea
[[ -x $prefix/bin/gitea ]] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge gitea=1.25.5
