"""One kernel's value and gradient, against JAX."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import tensordojo as td

from .checkout import Kernel, copied
from .clock import race, timed
from .forward import distance, tolerance

# JAX cannot differentiate these.
WITHOUT_JAX = ["cholesky", "gramschmidt", "lu", "ludcmp"]

Arrays = dict[str, Any]


class Loss:
    """The outputs' sum under random weights, as a function of all the arrays of floats."""

    def __init__(self, kernel: Kernel, preset: str) -> None:
        arguments = kernel.arguments(preset)
        self.kernel = kernel
        self.names = list(arguments)
        self.floats = {
            name: value
            for name, value in arguments.items()
            if isinstance(value, np.ndarray) and value.dtype.kind == "f"
        }
        self.others = {name: arguments[name] for name in self.names if name not in self.floats}
        random = np.random.default_rng(0)
        self.weights = [
            random.uniform(0.5, 1.5, output.shape).astype(output.dtype)
            for output in self.outputs(copied(self.floats))
        ]

    def outputs(self, floats: Arrays) -> Any:
        """What the kernel returns, or else what it writes."""
        given = floats | self.others
        returned = self.kernel.function(*[given[name] for name in self.names])
        if returned is None:
            return [given[name] for name in self.kernel.written]
        return returned if isinstance(returned, tuple) else [returned]

    def value(self, floats: Arrays, weights: list[Any]) -> Any:
        pairs = zip(self.outputs(floats), weights, strict=True)
        return sum([np.sum(output * weight) for output, weight in pairs])

    def in_jax(self) -> Callable[[], Any]:
        import jax

        jax.config.update("jax_enable_x64", True)
        function = self.kernel.jax_function()

        def value(floats: Arrays, weights: list[Any]) -> Any:
            outputs = function(*map((floats | self.others).get, self.names))
            pairs = zip(outputs, weights, strict=True)
            return sum(jax.numpy.sum(output * weight) for output, weight in pairs)

        compiled = jax.jit(jax.value_and_grad(value))
        operands = jax.device_put((self.floats, self.weights))
        return lambda: jax.block_until_ready(compiled(*operands))

    def error_by_differences(self, slopes: Arrays) -> float:
        """Along a random direction, with NumPy in double precision, at the best of three steps."""
        random = np.random.default_rng(1)
        direction = {name: random.standard_normal(each.shape) for name, each in slopes.items()}
        claimed = sum(float(np.vdot(slopes[name], direction[name])) for name in slopes)

        def at(step: float) -> float:
            moved = {name: each + step * direction[name] for name, each in self.floats.items()}
            return float(self.value(moved, self.weights))

        steps = (1e-4, 1e-6, 1e-8)
        return min(distance(claimed, (at(step) - at(-step)) / (2 * step)) for step in steps)


def _flat(slopes: Arrays) -> Any:
    return np.concatenate([np.ravel(slopes[name]) for name in sorted(slopes)])


def measure(kernel: Kernel, preset: str, budget: float) -> dict[str, Any]:
    loss = Loss(kernel, preset)
    gradient = td.value_and_grad(loss.value, budget=budget)
    ours = functools.partial(gradient, loss.floats, loss.weights)
    (_, slopes), first_call = timed(ours)
    result: dict[str, Any] = {"preset": preset, "first": first_call, "right": False}
    contenders = {"ours": lambda: ours}
    if kernel.name not in WITHOUT_JAX:
        theirs = loss.in_jax()
        (_, expected), result["peer_first"] = timed(theirs)
        contenders["peer"] = lambda: theirs
        result |= {"error": distance(_flat(slopes), _flat(expected)), "against": "JAX"}
        result["right"] = result["error"] <= tolerance(loss.floats)
        del expected
    if not result["right"]:
        result |= {"error": loss.error_by_differences(slopes), "against": "differences"}
        result["right"] = result["error"] <= max(1e-5, tolerance(loss.floats))
    del slopes
    return result | race(dict(contenders))
