"""From a path or notation text to a callable kernel."""

import operator
import os
import re
import textwrap
import warnings
from collections.abc import Mapping
from typing import SupportsIndex

from tensordojo import _core
from tensordojo._core import Error, Kernel


def compile(
    source: str | os.PathLike[str],
    *,
    sizes: Mapping[str, int] | None = None,
    typical: Mapping[str, int] | None = None,
    threads: int | None = None,
    budget: float = 0,
    target: str = "host",
    strict: bool = False,
    name: str | None = None,
    kernel: str | None = None,
    seed: int = 0,
) -> Kernel:
    """Build and check a kernel, or find it in the cache.

    Args:
        source: The path of a `.dojo` file, or text in the notation.
        sizes: Sizes to fix for good.
        typical: Likely values of open sizes, which guide the optimiser.
        threads: The most threads for a call; by default the cores that the process may use.
        budget: Seconds of search. This version has no search, so it must be 0.
        target: `host`, `x86-64`, `avx2`, `avx512` or `portable`.
        strict: Never reorder, contract or replace a float operation.
        name: The prefix of the exported C library; by default the kernel's name.
        kernel: Which of the source's kernels; by default the last.
        seed: Picks the inputs of the check.

    Raises:
        Error: The source or an option is wrong, or the library cannot be built.
    """
    if budget != 0:
        raise Error(f"this version of Dojo has no search, so budget must be 0, not {budget!r}")
    options = _core.Options()
    options.sizes = _sizes("sizes", sizes)
    options.typical = _sizes("typical", typical)
    options.threads = 0 if threads is None else _integer("threads", threads, least=1, bits=31)
    options.target = _text("target", target)
    options.strict = bool(strict)
    options.name = "" if name is None else _text("name", name)
    options.kernel = "" if kernel is None else _text("kernel", kernel)
    options.seed = _integer("seed", seed, bits=64)

    built = _build(source, options)
    for warning in built._warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return built


def _build(source: object, options: _core.Options) -> Kernel:
    if isinstance(source, str) and _is_notation(source):
        # Text in a function is indented with it. The reader reports what is not Unicode.
        return _core.compile_text(textwrap.dedent(source).encode(errors="surrogatepass"), options)
    if isinstance(source, str | os.PathLike) and b"\0" not in os.fsencode(source):
        return _core.compile_file(source, options)
    raise Error(f"source must be a path or text in the notation, not {source!r:.80}")


def _is_notation(source: str) -> bool:
    if "\n" in source or not source:
        return True
    return re.match(r"\s*kernel\s", source) is not None and not source.endswith(".dojo")


def _text(what: str, value: object) -> str:
    if isinstance(value, str) and value.isprintable():
        return value
    raise Error(f"{what} must be a name, not {value!r:.80}")


def _integer(what: str, value: object, least: int = 0, bits: int = 63) -> int:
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
        _text(f"a key of {what}", name): _integer(f"the size {name}", value)
        for name, value in values.items()
    }
