#!/usr/bin/env bash
# Installs Dojo in a scratch folder, and does its main job there with nothing inherited.
# usage: tests/package/try.sh wheel | deb | git
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$root/examples" "$scratch"
cd "$scratch"

clean() {
  env -i HOME="$scratch" PATH="$scratch/usr/bin:/usr/bin:/bin" "$@"
}

expect_softmax() {
  clean "$@" | grep -F "0.090 0.245 0.665"
}

try_command() {
  clean dojo build examples/softmax.dojo -o out
  clean cc -O2 -fopenmp -Iout examples/c/main.c out/softmax.c -lm -o from_c
  expect_softmax ./from_c
  clean dojo tune examples/softmax.dojo --size M=64 --size N=64 --budget 1h --measurements 2 -o tuned
}

try_python() {
  "$root/.venv/bin/python" -m venv usr
  usr/bin/pip install --quiet "$1"
  expect_softmax python -c '
import numpy as np, tensordojo as td
y = td.compile("examples/softmax.dojo")(np.float32([[1, 2, 3]]))
print(*(f"{share:.3f}" for share in y[0]))'
  ls usr/lib/*/site-packages/tensordojo/{py.typed,_core.pyi} >/dev/null
}

# Any Linux has the C and C++ runtimes and zlib. All else must come with the wheel.
expect_own_libraries() {
  local runtime='lib(c|m|dl|pthread|resolv|stdc\+\+|gcc_s|z)\.so' loaded
  loaded=$(clean ldd usr/lib/*/site-packages/tensordojo{/_core*.so,/dojo-worker,.scripts/dojo})
  if grep '=>' <<<"$loaded" | grep -vF "$scratch" | grep -Ev "$runtime"; then
    echo "error: the wheel does not carry these libraries" >&2
    exit 1
  fi
}

expect_licences() {
  local packages folder library package
  packages=$(echo usr/lib/*/site-packages)
  folder=$(echo "$packages"/tensordojo-*.dist-info/licenses/bundled)
  for library in "$packages"/tensordojo.libs/*; do
    package=$(grep -F "${library##*/}: " "$folder/INDEX" | cut -d' ' -f2) || true
    if [[ -z $package || -z $(ls "$folder/$package") ]]; then
      echo "error: the wheel has no licence for ${library##*/}" >&2
      exit 1
    fi
  done
}

case ${1:-} in
wheel)
  try_python "$root"/dist/tensordojo-*.whl
  expect_own_libraries
  expect_licences
  ;;
git) try_python "git+file://$root" ;;
deb)
  dpkg-deb --extract "$root"/dist/dojo_*.deb .
  clean cmake -S examples/cpp -B cpp -G Ninja -DCMAKE_PREFIX_PATH="$scratch/usr" --log-level=WARNING
  clean cmake --build cpp
  expect_softmax cpp/softmax_example examples/softmax.dojo
  ;;
*) echo "usage: $0 wheel | deb | git" >&2 && exit 2 ;;
esac
try_command
echo "Dojo works from: $1"
