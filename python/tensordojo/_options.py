"""Checks the arguments that the package's entry points share."""

import numbers
import operator
import os
import re
import sys
import textwrap
from collections.abc import Mapping
from typing import Any, SupportsIndex

import numpy as np

from tensordojo._core import Error, Options


def parse_options(
    *,
    sizes: object,
    typical: object,
    threads: object,
    target: object,
    strict: object,
    name: object,
    kernel: object,
    seed: object,
) -> Options:
    options = Options()
    options.sizes = _sizes("sizes", sizes)
    options.typical = _sizes("typical", typical)
    options.threads = 0 if threads is None else parse_integer("threads", threads, least=1, bits=31)
    options.target = parse_path("target", target)
    options.strict = bool(strict)
    options.name = "" if name is None else parse_name("name", name)
    options.kernel = "" if kernel is None else parse_name("kernel", kernel)
    options.seed = parse_integer("seed", seed, bits=64)
    return options


def add_model_options(
    options: Options, *, constants: object, shapes: object, inout: object
) -> None:
    for name, array in _by_name("constants", constants).items():
        options.add_constant(name, _dense(array))
    options.shapes = {name: _shape(name, each) for name, each in _by_name("shapes", shapes).items()}
    options.inout = {
        name: parse_name(f"the output for {name}", output)
        for name, output in _by_name("inout", inout).items()
    }


def parse_path(what: str, value: object) -> str:
    return parse_name(what, os.path.abspath(value) if isinstance(value, os.PathLike) else value)


def _by_name(what: str, values: object) -> dict[str, object]:
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise Error(f"{what} must be a dict with the names of inputs as keys, not {values!r:.80}")
    return {parse_name(f"a key of {what}", name): value for name, value in values.items()}


def _dense(array: Any) -> object:
    if hasattr(array, "detach"):
        return array.detach().contiguous()
    if hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray):
        array = np.from_dlpack(array)
    return np.require(array, requirements=["C", "A"])


def _shape(name: str, shape: object) -> list[str]:
    if not isinstance(shape, list | tuple):
        raise Error(f"the shape of {name} must be a list or a tuple, not {shape!r:.80}")
    what = f"a dimension of {name}"
    return [
        parse_name(what, extent) if isinstance(extent, str) else str(parse_integer(what, extent))
        for extent in shape
    ]


def parse_source(source: object) -> bytes | str | os.PathLike[str]:
    """Text in the notation as bytes, or else a path."""
    if isinstance(source, str) and _is_notation(source):
        # Text in a function is indented with it. The reader reports what is not Unicode.
        return textwrap.dedent(source).encode(errors="surrogatepass")
    if isinstance(source, str | os.PathLike) and b"\0" not in os.fsencode(source):
        return source
    raise Error(f"source must be a path or text in the notation, not {source!r:.80}")


def _is_notation(source: str) -> bool:
    if "\n" in source or not source:
        return True
    return re.match(r"\s*(kernel|model)\s", source) is not None and not source.endswith(
        (".dojo", ".onnx")
    )


def parse_seconds(budget: object) -> float:
    if isinstance(budget, numbers.Real) and not budget < 0 and budget <= sys.float_info.max:
        return float(budget)
    raise Error(f"budget must be a number of seconds, 0 or more, not {budget!r:.80}")


def parse_name(what: str, value: object) -> str:
    if isinstance(value, str) and value.isprintable():
        return value
    raise Error(f"{what} must be a name, not {value!r:.80}")


def parse_integer(what: str, value: object, least: int = 0, bits: int = 63) -> int:
    if not isinstance(value, SupportsIndex) or operator.index(value) < least:
        raise Error(f"{what} must be a whole number of at least {least}, not {value!r:.80}")
    if operator.index(value) >= 2**bits:
        raise Error(f"{what} is too large")
    return operator.index(value)


def _sizes(what: str, values: object) -> dict[str, int]:
    if values is None:
        return {}
    if not isinstance(values, Mapping):
        raise Error(f"{what} must map names to numbers, as in {{'N': 1024}}, not {values!r:.80}")
    return {
        parse_name(f"a key of {what}", name): parse_integer(f"the size {name}", value)
        for name, value in values.items()
    }
