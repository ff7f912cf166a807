#!/usr/bin/env bash
# Adds to the peers' environment what it takes to export pretrained models to ONNX.
# usage: scripts/exporters.sh DIRECTORY
set -euo pipefail

prefix=$(realpath "$1")
if "$prefix/bin/python" -c 'import onnxscript, timm, transformers' 2>/dev/null; then
  exit 0
fi

# timm needs a torchvision from the same source as torch.
if [[ -d $prefix/conda-meta ]] && conda=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "Installing with $conda into $prefix: torchvision"
  "$conda" install --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge torchvision
fi
wheels=('onnxscript>=0.5,<1' 'timm>=1,<2' 'transformers>=5,<6')
echo "Installing with pip into $prefix: ${wheels[*]}"
"$prefix/bin/python" -m pip install --quiet "${wheels[@]}"
