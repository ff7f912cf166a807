#!/usr/bin/env bash
# Builds three kernels into checked C libraries under build/demo, and times each.
set -euo pipefail
cd "$(dirname "$0")/.."

show() {
  echo "\$ $*"
  "$@"
}

demo() {
  local file=bench/suite/$1.dojo size flags=()
  for size in "${@:2}"; do
    flags+=(--size "$size")
  done
  echo
  show build/dojo build "$file" "${flags[@]}" -o build/demo
  show build/dojo bench "$file" "${flags[@]}"
}

demo softmax N=24576 M=512
demo matmul M=768 K=1024 N=1024
demo attention H=12 T=512 D=64

echo
echo "The libraries, with their headers, C and optimised programs, are in build/demo."
