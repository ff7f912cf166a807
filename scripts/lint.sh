#!/usr/bin/env bash
# Runs every linter, even after one has failed. Needs a configured build/ and .venv.
# usage: scripts/lint.sh JOBS
set -uo pipefail
cd "$(dirname "$0")/.." || exit

jobs=$1
failed=()

sources() {
  find include src python examples tests -name "$1" -print0
}

clang_format() {
  { sources '*.h' && sources '*.cpp'; } | xargs -0 -P "$jobs" -n 32 clang-format-19 --dry-run --Werror
}

# Each target is checked as it is compiled, in one file that includes all of its sources.
translation_units() {
  local units=(build/{.,python,tests}/CMakeFiles/*.dir/Unity/*.cxx) file
  printf '%s\0' "${units[@]}"
  while IFS= read -r -d '' file; do
    grep -qF "/$file\"" "${units[@]}" || printf '%s\0' "$file"
  done < <(sources '*.cpp')
}

# Headers are checked through the files that include them.
clang_tidy() {
  translation_units | xargs -0 -P "$jobs" -n 1 .venv/bin/python scripts/tidy.py
}

run() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

run layers .venv/bin/python scripts/layers.py .
run clang-format clang_format
run ruff-check .venv/bin/ruff check --quiet .
run ruff-format .venv/bin/ruff format --quiet --diff .
run mypy .venv/bin/mypy
run clang-tidy clang_tidy

if ((${#failed[@]} > 0)); then
  echo "error: these linters failed: ${failed[*]}" >&2
  exit 1
fi
