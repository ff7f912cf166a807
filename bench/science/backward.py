"""One kernel's value and gradient, against JAX."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import tensordojo as td

from .agreement import distance, tolerance
from .checkout import Kernel, copied
from .clock import Contender, race, timed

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

    def in_jax(self) -> Callable[[Arrays], Callable[[], Any]]:
        """Given the floats, it prepares a call for the value and the gradient."""
        import jax

        jax.config.update("jax_enable_x64", True)
        function = self.kernel.jax_function()

        def value(floats: Arrays, weights: list[Any]) -> Any:
            outputs = function(*map((floats | self.others).get, self.names))
            pairs = zip(outputs, weights, strict=True)
            return sum(jax.numpy.sum(output * weight) for output, weight in pairs)

        compiled = jax.jit(jax.value_and_grad(value))

        def call_at(floats: Arrays) -> Callable[[], Any]:
            operands = jax.block_until_ready(jax.device_put((floats, self.weights)))
            return lambda: jax.block_until_ready(compiled(*operands))

        return call_at

    def error_by_differences(self, point: Arrays, slopes: Arrays) -> float:
        """Along a random direction, with NumPy in double precision, at the best of three steps."""
        random = np.random.default_rng(1)
        direction = {name: random.standard_normal(each.shape) for name, each in slopes.items()}
        claimed = sum(float(np.vdot(slopes[name], direction[name])) for name in slopes)

        def at(step: float) -> float:
            moved = {name: each + step * direction[name] for name, each in point.items()}
            return float(self.value(moved, self.weights))

        steps = (1e-4, 1e-6, 1e-8)
        return min(distance(claimed, (at(step) - at(-step)) / (2 * step)) for step in steps)


def _flat(slopes: Arrays) -> Any:
    return np.concatenate([np.ravel(slopes[name]) for name in sorted(slopes)])


def _checkable(kernel: Kernel, floats: Arrays) -> Arrays:
    """NPBench's own inputs, unless rounding drowns the gradient there."""
    if kernel.name == "correlation":  # All its columns are in proportion, so the gradient is 0.
        return {"data": np.random.default_rng(2).standard_normal(floats["data"].shape)}
    if kernel.name == "durbin":  # Its matrix is all but singular.
        return {"r": 0.5 / np.arange(1, floats["r"].size + 1) ** 2}
    if kernel.name == "mlp":  # Its softmax is saturated.
        return {name: (each - 0.5) * 4 / len(each) ** 0.5 for name, each in floats.items()}
    return floats


def measure(kernel: Kernel, preset: str, budget: float) -> dict[str, Any]:
    loss = Loss(kernel, preset)
    point = _checkable(kernel, loss.floats)
    gradient = td.value_and_grad(loss.value, budget=budget)
    (_, slopes), first_call = timed(lambda: gradient(point, loss.weights))
    result: dict[str, Any] = {"preset": preset, "first": first_call, "right": False}
    ours = functools.partial(gradient, loss.floats, loss.weights)
    contenders: dict[str, Contender] = {"ours": lambda: ours}
    if kernel.name not in WITHOUT_JAX:
        call_at = loss.in_jax()
        (_, expected), result["peer_first"] = timed(call_at(point))
        theirs = call_at(loss.floats)
        contenders["peer"] = lambda: theirs
        result |= {"error": distance(_flat(slopes), _flat(expected)), "against": "JAX"}
        result["right"] = result["error"] <= tolerance(point)
        del expected
    if not result["right"]:
        result |= {"error": loss.error_by_differences(point, slopes), "against": "differences"}
        result["right"] = result["error"] <= max(1e-5, tolerance(point))
    del slopes
    return result | race(contenders)
