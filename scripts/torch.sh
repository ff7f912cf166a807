#!/usr/bin/env bash
# Makes a Python environment with a CPU build of PyTorch. One made by other means is left alone.
# usage: scripts/torch.sh DIRECTORY [WHEEL...]
set -euo pipefail

prefix=$(realpath --canonicalize-missing --no-symlinks "$1")
unfinished=$prefix.unfinished
torch='>=2.13,<2.15'
wheels=("${@:2}")
python=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')

if [[ -e $unfinished ]]; then
  rm -rf "$prefix"
elif [[ -x $prefix/bin/python ]]; then
  exit 0
elif [[ -e $prefix ]]; then
  echo "error: $prefix exists, but has no bin/python" >&2
  exit 1
fi
mkdir -p "$(dirname "$prefix")"
touch "$unfinished"

# PyPI's torch brings gigabytes of CUDA with it, so conda-forge's CPU build comes first.
if conda=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "Installing with $conda into $prefix: python pytorch-cpu"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "python=$python" "pytorch-cpu$torch" pip
else
  "${PYTHON:-python3}" -m venv "$prefix"
  wheels+=("torch$torch")
fi
echo "Installing with pip into $prefix: ${wheels[*]}"
"$prefix/bin/python" -m pip install --quiet "${wheels[@]}"
rm "$unfinished"
