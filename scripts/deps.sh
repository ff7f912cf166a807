#!/usr/bin/env bash
# Installs what is missing from the named groups of Debian packages, then makes .venv.
# usage: scripts/deps.sh [build] [test] [lint] [deb]
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A groups=(
  [build]="g++ ccache cmake ninja-build pkg-config libisl-dev libgmp-dev libfmt-dev libcli11-dev nlohmann-json3-dev
           libxxhash-dev libsqlite3-dev libedit-dev libprotozero-dev coinor-libcbc-dev
           libcurl4-openssl-dev libarchive-dev libssl-dev libgtest-dev libgmock-dev
           libeigen3-dev libutf8proc-dev libcsv-dev libjsoncpp-dev libcpu-features-dev libcereal-dev
           libtomlplusplus-dev python3-dev python3-venv"
  [test]="clang-19 libclang-rt-19-dev libomp-19-dev lld-19 llvm-19 qemu-user
          gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross
          ocl-icd-opencl-dev pocl-opencl-icd oclgrind
          gfortran openmpi-bin libopenmpi-dev skopeo docker-registry procps valgrind
          fish zsh git openssl"
  [deb]="dpkg-dev file"
  [lint]="clang-format-19 clang-tidy-19"
)

fail() {
  echo "error: $*" >&2
  exit 1
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here; assuming that you have the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || echo "warning: apt-get update failed" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

make_venv() {
  # The copy is made last, so an interrupted installation is tried again.
  local wanted=scripts/requirements.txt installed=.venv/requirements.txt
  if [[ -x .venv/bin/python ]] && cmp -s $wanted $installed; then
    return
  fi
  echo "Installing with pip into .venv: $(grep -v '^#' $wanted | xargs)"
  [[ -x .venv/bin/python && -x .venv/bin/pip ]] || "${PYTHON:-python3}" -m venv .venv
  .venv/bin/python -m pip install --quiet --requirement $wanted
  cp $wanted $installed
}

packages=()
for group; do
  [[ -v groups[$group] ]] || fail "no group '$group'; the groups are: ${!groups[*]}"
  for package in ${groups[$group]}; do
    packages+=("$package")
  done
done
install_packages "${packages[@]}"
make_venv
