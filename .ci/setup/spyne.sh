#!/usr/bin/env bash
# Installs Spyne, the SOAP library behind the service of examples/books. It does not start on Python 3.12 or later.
set -euo pipefail

prefix=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}/spyne
"$prefix/bin/python" -c 'import spyne, lxml' 2>/dev/null && exit
if python3 -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 12))'; then
    python3 -m venv --clear "$prefix"
else
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge python=3.11 pip
fi
"$prefix/bin/python" -m pip install --quiet --disable-pip-version-check spyne==2.14.0 lxml==6.2.1
