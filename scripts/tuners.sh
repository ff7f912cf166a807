#!/usr/bin/env bash
# Makes a Python environment with the other tuners. One made by other means is left alone.
# usage: scripts/tuners.sh DIRECTORY
set -euo pipefail

prefix=$(realpath --canonicalize-missing --no-symlinks "$1")
unfinished=$prefix.unfinished
# TVM's Python interface changes with each release. This one crashes with apache-tvm-ffi 0.1.16.
wheels=('apache-tvm>=0.27,<0.28' 'apache-tvm-ffi>=0.1.14,<0.1.15' 'xgboost-cpu>=3,<4' psutil
  cloudpickle 'halide>=21,<22')

if [[ -x $prefix/bin/python && ! -e $unfinished ]]; then
  exit 0
fi
mkdir -p "$(dirname "$prefix")"
touch "$unfinished"
"${PYTHON:-python3}" -m venv "$prefix"
echo "Installing with pip into $prefix: ${wheels[*]}"
"$prefix/bin/python" -m pip install --quiet "${wheels[@]}"
rm "$unfinished"
