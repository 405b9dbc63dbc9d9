#!/usr/bin/env bash
# Installs Spyne, the SOAP library behind the service of examples/books. It does not start on Python 3.12 or later.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

if ! python3 -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 12))'; then
    export PYTHON=$tools/python-3.11/bin/python
    [[ -x $PYTHON ]] || from_conda_forge python-3.11 python=3.11
fi
from_pypi spyne spyne==2.14.0 lxml==6.2.1
