#!/usr/bin/env bash
# Writes a wheel to dist/ that carries the shared libraries that Dojo needs, and their licences.
# usage: scripts/wheel.sh [CMAKE_FLAG...]
set -euo pipefail
cd "$(dirname "$0")/.."

export PATH=$PWD/.venv/bin:$PATH
# Named as CMake names them, so that ccache knows what build/ has compiled.
export CC=${CC:-cc} CXX=${CXX:-c++}
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT

CMAKE_ARGS="$*" python -m pip wheel --quiet --no-deps --no-build-isolation \
  --config-settings=build-dir=build-wheel --wheel-dir "$plain" .
# It is compressed once, when the licences have been added.
auditwheel repair -z 0 --wheel-dir "$plain/repaired" "$plain"/*.whl 2>"$plain/log" ||
  { cat "$plain/log" >&2 && exit 1; }
mkdir -p dist
rm -f dist/tensordojo-*.whl
python scripts/licences.py "$plain"/repaired/*.whl dist
ls dist/tensordojo-*.whl
