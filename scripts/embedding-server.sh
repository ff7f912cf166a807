#!/usr/bin/env bash
# Serves all-MiniLM-L6-v2 on loopback with llama.cpp, after installing what that needs in DIRECTORY.
# usage: [PORT=8080] scripts/embedding-server.sh DIRECTORY
set -euo pipefail

prefix=$(realpath --canonicalize-missing "$1")
model=$prefix/minilm.gguf
cd "$(dirname "$0")/.."

if [[ ! -x $prefix/llama/bin/llama-server ]]; then
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "error: this needs micromamba, mamba or conda, to install llama.cpp" >&2
    exit 1
  fi
  "$conda" create --yes --quiet --prefix "$prefix/llama" --override-channels --channel conda-forge \
    'llama.cpp=*=cpu*'
fi
if [[ ! -e $model ]]; then
  "${PYTHON:-python3}" -m venv "$prefix/venv"
  "$prefix/venv/bin/python" -m pip install --quiet gguf huggingface_hub safetensors
  PYTHONPATH=bench "$prefix/venv/bin/python" -m learning.minilm "$model.unfinished"
  mv "$model.unfinished" "$model"
fi
echo "The endpoint is http://127.0.0.1:${PORT:-8080}/v1"
exec "$prefix/llama/bin/llama-server" --model "$model" --embeddings --host 127.0.0.1 \
  --port "${PORT:-8080}" --log-disable
