#!/usr/bin/env bash
# Times variants of generated kernels, fits the cost model to one seed's and scores it on another's.
# usage: scripts/survey_costs.sh DIRECTORY [KERNELS]
set -euo pipefail

directory=$1
survey=build/tests/cost_survey
for seed in 0 1; do
  PYTHONPATH=bench .venv/bin/python -c 'import pathlib, sys, race.generated as cases
cases.write_cases(int(sys.argv[1]), int(sys.argv[2]), pathlib.Path(sys.argv[3]))' \
    "$seed" "${2:-20}" "$directory/$seed"
done
printf '%s\0' "$directory"/[01]/*.dojo | xargs -0 -P "$(nproc)" -I {} $survey sample {}.variants {}
for variants in "$directory"/[01]/*.variants; do
  $survey time "$variants"
done
$survey fit "$directory"/0/*.variants
$survey score "$directory"/1/*.variants
