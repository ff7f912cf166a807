"""Compiles the samples that PyTorch keeps for its own tests, and compares them with eager PyTorch.

usage: operator_samples.py [--types float32,...] [--samples N] [--page FILE] [NAME...]
"""

import argparse
import collections
import contextlib
import multiprocessing
import sys
import textwrap
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

from tensordojo._torch.backend import backend

OPERATORS = {op.full_name: op for op in op_db}
EDGES = [0.0, torch.nan, torch.inf, -torch.inf, -0.0, 1.0, -1.0, 3e-8, 90.0, -90.0]
TOLERANCES = {torch.float64: 1e-7, torch.float32: 2e-4, torch.bfloat16: 4e-2, torch.float16: 1e-2}
# Their results are random, or are memory that nothing has written.
UNCOMPARABLE = """
    as_strided bernoulli cauchy dropout empty exponential fractional geometric lowrank multinomial
    normal rand resize rrelu uniform
""".split()


@dataclass
class Outcome:
    verdict: str  # compiled, left, wrong or untried
    detail: str = ""


def is_comparable(name):
    if "sparse" in name:
        return False
    return not any(word in name for word in UNCOMPARABLE) or name.endswith("functional.normalize")


def samples_of(op, dtype, count):
    """Spread evenly over all that there are."""
    torch.manual_seed(0)
    found = [(each.input, each.args, each.kwargs) for each in op.sample_inputs("cpu", dtype)]
    places = sorted({round(at * (len(found) - 1) / max(count - 1, 1)) for at in range(count)})
    return [found[place] for place in places] if found else []


def with_edges(samples):
    """The largest sample, with some values at the edges among its first operand's."""
    tensors = [each for each in samples if isinstance(each[0], torch.Tensor)]
    if not tensors:
        return []
    first, *rest = max(tensors, key=lambda each: each[0].numel())
    if first.is_floating_point():
        edges = torch.tensor(EDGES, dtype=first.dtype)
    elif first.dtype == torch.bool:
        return []
    else:
        edges = torch.tensor([0, 1, torch.iinfo(first.dtype).max, torch.iinfo(first.dtype).min])
    flat = first.flatten().clone()
    count = min(len(edges), len(flat) // 2)
    flat[: 2 * count : 2] = edges[:count]
    return [(flat.view(first.shape), *rest)]


def results_of(function, samples, differentiates):
    """Each result, and then the gradients of a weighted sum of them."""

    def fresh(value):
        if not isinstance(value, torch.Tensor):
            return value
        return value.detach().clone().requires_grad_(differentiates and value.is_floating_point())

    samples = [(tree_map(fresh, first), *tree_map(fresh, rest)) for first, *rest in samples]
    results = tree_leaves(function(samples))
    tracked = [each for each in results if isinstance(each, torch.Tensor) and each.requires_grad]
    if not tracked:
        return results
    torch.manual_seed(1)
    leaves = [each for each in tree_leaves(samples) if getattr(each, "requires_grad", False)]
    seeds = [torch.randn(each.shape, dtype=each.dtype) for each in tracked]
    slopes = torch.autograd.grad(tracked, leaves, seeds, materialize_grads=True)
    return [*results, *(each.to_dense() for each in slopes)]


def accepted_by_pytorch(function, samples, differentiates):
    kept = []
    for sample in samples:
        with contextlib.suppress(Exception):
            results_of(function, [sample], differentiates)
            kept.append(sample)
    return kept


def with_nan_as_in(wanted, own):
    """Which of an infinity and NaN comes out depends on the order of a sum, in PyTorch too."""
    is_either = (own.isnan() & wanted.isinf()) | (own.isinf() & wanted.isnan())
    return torch.where(is_either, wanted, own)


def difference(found, expected, slack):
    for place, (own, wanted) in enumerate(zip(found, expected, strict=True)):
        tolerance, absolute = TOLERANCES.get(getattr(wanted, "dtype", None), 0), slack
        if tolerance and wanted.numel() and (own.shape, own.dtype) == (wanted.shape, wanted.dtype):
            own = with_nan_as_in(wanted, own)
            largest = wanted.nan_to_num(0, 0, 0).abs().max().item()
            # Less than that is the rounding of a 0, as in the norm of one element.
            absolute = tolerance * (min(largest, 100) if largest > tolerance else 1)
        try:
            torch.testing.assert_close(own, wanted, rtol=tolerance, atol=absolute, equal_nan=True)
        except AssertionError as error:
            return f"result {place}: {' '.join(str(error).split())}"
    return None


def try_samples(function, samples, differentiates, slack):
    samples = accepted_by_pytorch(function, samples, differentiates)
    if not samples:
        return Outcome("untried")
    expected = results_of(function, samples, differentiates)
    graphs = []

    def counting(graph, inputs):
        # This may raise, to have the tracing start again.
        graphs.append(backend(graph, inputs, {"threads": 1}))
        return graphs[-1]

    torch.compiler.reset()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compiled = torch.compile(function, backend=counting, dynamic=False)
        try:
            found = results_of(compiled, samples, differentiates)
        except Exception as error:
            return Outcome("untried", f"PyTorch cannot trace it: {str(error)[:200]}")
    refusals = " ".join(str(each.message) for each in caught if "Dojo" in str(each.message))
    if complaint := difference(found, expected, slack):
        return Outcome("wrong", complaint)
    if "fault in Dojo" in refusals or "check failed" in refusals:
        return Outcome("wrong", refusals)
    is_whole = len(graphs) == 1 and not refusals
    return Outcome("compiled" if is_whole else "left", " ".join(refusals.split()[5:]))


def try_operator(name, dtype, count=4):
    """Values and gradients on PyTorch's samples, and values alone at the edges."""
    op = OPERATORS[name]
    if dtype not in op.supported_dtypes("cpu") or not is_comparable(name):
        return Outcome("untried")
    if dtype == torch.bfloat16 and "grid_sample" in name:
        return Outcome("untried", "eager PyTorch is far from its own result in float64")
    call = op.get_op()
    # Eager PyTorch resizes bytes in fixed point, and its own decomposition does so in floats.
    slack = int(dtype == torch.uint8 and ("interpolate.bi" in name or "upsample_bi" in name))

    def function(samples):
        return [call(first, *args, **kwargs) for first, args, kwargs in samples]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        samples = samples_of(op, dtype, count)
        differentiates = op.supports_autograd and dtype in (torch.float32, torch.float64)
        outcome = try_samples(function, samples, differentiates, slack)
        if outcome.verdict == "untried" and differentiates:
            outcome = try_samples(function, samples, False, slack)
        if outcome.verdict != "compiled":
            return outcome
        at_edges = try_samples(function, with_edges(samples), False, slack)
    return (
        Outcome("wrong", f"at the edges, {at_edges.detail}")
        if at_edges.verdict == "wrong"
        else outcome
    )


def write_page(path, names, types, count):
    introduction = (
        f"[`torch.compile`](torch.md) compiles these {len(names)} of the operators in PyTorch "
        f"{torch.__version__}'s `op_db` whole in `float32`, with their gradients. Each agreed with "
        f"eager PyTorch on up to {count} of its samples, and on one more with values at the edges, "
        f"in all that it takes of {', '.join(types)}. The exception is grid sampling in bfloat16, "
        "where Dojo is nearer to the result in float64 than eager PyTorch is. "
        "`make torch-operators` writes this page."
    )
    listing = ", ".join(f"`{name}`" for name in names)
    paragraphs = (
        textwrap.fill(each, 120, break_on_hyphens=False) for each in (introduction, listing)
    )
    Path(path).write_text("\n\n".join(["# PyTorch's operators", *paragraphs]) + "\n")


def try_types(name, types, count):
    torch.set_num_threads(1)
    return {each: try_operator(name, getattr(torch, each), count) for each in types}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=list(OPERATORS))
    parser.add_argument("--types", default="float32", type=lambda text: text.split(","))
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--page")
    flags = parser.parse_args()
    names = collections.defaultdict(list)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        jobs = {
            each: pool.submit(try_types, each, flags.types, flags.samples) for each in flags.names
        }
        for name, job in jobs.items():
            for dtype, outcome in job.result().items():
                print(outcome.verdict, name, dtype, outcome.detail, flush=True)
                names[outcome.verdict, dtype].append(name)
    print({kind: len(each) for kind, each in sorted(names.items())})
    if any(verdict == "wrong" for verdict, _ in names):
        return 1
    if flags.page:
        write_page(flags.page, sorted(names["compiled", "float32"]), flags.types, flags.samples)
    return 0


if __name__ == "__main__":
    sys.exit(main())
