"""usage: python -m conformance DOJO [--page FILE] [--match REGEX]"""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance.cases import load_cases
from conformance.run import Verdict, run_case
from conformance.table import page


def main() -> int:
    parser = argparse.ArgumentParser("conformance", description="Run ONNX's node tests.")
    parser.add_argument("dojo", type=os.path.abspath, help="the dojo executable")
    parser.add_argument("--page", type=Path, help="where to write the table")
    parser.add_argument("--match", default="", help="only the tests whose names match")
    options = parser.parse_args()

    cases = [case for case in load_cases() if re.search(options.match, case.name)]
    outcomes = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for outcome in pool.map(lambda case: run_case(case, options.dojo), cases):
            outcomes.append(outcome)
            if outcome.verdict != Verdict.PASSED:
                print(f"{outcome.verdict.value} {outcome.case.name}: {outcome.detail}", flush=True)
    verdicts = [outcome.verdict for outcome in outcomes]
    print(", ".join(f"{verdicts.count(verdict)} {verdict.value}" for verdict in Verdict))
    if options.page:
        partial = options.page.with_suffix(".partial")
        partial.write_text(page(outcomes))
        partial.replace(options.page)
    return 1 if Verdict.WRONG in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
