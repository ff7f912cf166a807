"""Plants faults in emitted C, and counts how many the check of a build catches."""

import argparse
import collections
import sys
import warnings

from race.table import aligned

from .cases import all_cases
from .planting import CAUGHT, HARMLESS, MISSED, REFUSED, plant_in


def main() -> None:
    parser = argparse.ArgumentParser(prog="planted", description=__doc__)
    parser.add_argument("cases", nargs="*", help="by default all")
    parser.add_argument("--each", type=int, default=19, help="faults that change a case's result")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)

    rows, total = [], collections.Counter[str]()
    for case in all_cases():
        if flags.cases and case.name not in flags.cases:
            continue
        counts = plant_in(case, flags.each, flags.seed)
        print(f"{case.name}: {dict(counts)}", file=sys.stderr)
        cells = {
            each.capitalize(): str(counts[each]) for each in (CAUGHT, MISSED, HARMLESS, REFUSED)
        }
        rows.append({"Family": case.family, "Case": case.name, **cells})
        total += counts
    print(aligned(rows))
    print(f"\n{total[CAUGHT]} of {total[CAUGHT] + total[MISSED]} were caught")


if __name__ == "__main__":
    main()
