#!/usr/bin/env bash
# Installs what the tests of writes start: PostgreSQL, and nginx for the replicas.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh

compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || hash initdb 2>/dev/null || from_debian postgresql
PATH=$PATH:/usr/sbin hash nginx 2>/dev/null || from_debian nginx-light
