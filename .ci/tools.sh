#!/usr/bin/env bash
# For other scripts to source: where the programs that tests need are kept, and how they are installed.

tools=${FACADE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/facade-tools}

# from_debian PACKAGE...
from_debian() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [[ $(id -u) = 0 ]] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update --quiet
    "${as_root[@]}" apt-get install --quiet --yes --no-install-recommends "$@"
}

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
    micromamba create --quiet --yes --prefix "$tools/$1" --channel conda-forge "${@:2}"
}

# from_pypi FOLDER PACKAGE...; it does nothing if the folder has just these.
from_pypi() {
    local venv=$tools/$1 packages=("${@:2}")
    [[ $(cat "$venv/installed.txt" 2>/dev/null) != "${packages[*]}" ]] || return 0
    "${PYTHON:-python3}" -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
    echo "${packages[*]}" >"$venv/installed.txt"
}
