"""A sample of ONNX's own node tests. `make conformance` runs them all."""

import os
from concurrent.futures import ThreadPoolExecutor

from conformance.cases import load_cases
from conformance.run import Verdict, run_case


def test_one_case_of_each_operator_is_right_or_refused(shop):
    sample = {case.operator: case for case in load_cases() if "expanded" not in case.name}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda case: run_case(case, shop.program), sample.values()))
    assert {o.case.name: o.detail for o in outcomes if o.verdict == Verdict.WRONG} == {}
    assert sum(o.verdict == Verdict.PASSED for o in outcomes) >= 0.85 * len(outcomes)
