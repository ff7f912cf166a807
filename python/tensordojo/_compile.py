"""From a path or notation text to a callable kernel."""

import os
import warnings
from collections.abc import Mapping, Sequence

from tensordojo import _core
from tensordojo._core import Kernel
from tensordojo._options import (
    add_model_options,
    parse_integer,
    parse_name,
    parse_options,
    parse_path,
    parse_seconds,
    parse_source,
)


def compile(
    source: str | os.PathLike[str],
    *,
    sizes: Mapping[str, int] | None = None,
    typical: Mapping[str, int] | None = None,
    threads: int | None = None,
    budget: float = 0,
    search: str = "anneal",
    start: str = "expert",
    measurements: int | None = None,
    policy: str | os.PathLike[str] | None = None,
    endpoint: str | None = None,
    model: str | None = None,
    target: str | os.PathLike[str] = "host",
    runner: str | None = None,
    strict: bool = False,
    name: str | None = None,
    kernel: str | None = None,
    seed: int = 0,
    constants: Mapping[str, object] | None = None,
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    inout: Mapping[str, str] | None = None,
    embed_weights: bool = False,
    unchecked: bool = False,
    precision: str | None = None,
) -> Kernel:
    """Build and check a kernel or a model, or find it in the cache.

    Args:
        source: The path of a `.dojo` or `.onnx` file, or text in the notation.
        sizes: Sizes to fix for good.
        typical: Likely values of open sizes, which guide the optimiser.
        threads: The most threads for a call; by default the cores that the process may use.
        budget: Seconds of search for a faster schedule, which is remembered. With 0, the best
            known schedule is used, or else the expert's.
        search: `anneal`, `random`, `agent` or `llm`.
        start: Where the search starts: `expert` or `plain`.
        measurements: The search ends after this many, if its budget lasts.
        policy: A file from `dojo learn` for the agent, or `none`; by default the one in the cache.
        endpoint: An OpenAI-compatible server for `agent` or `llm`, which is sent the program.
        model: Which of the endpoint's models.
        target: A name that `dojo targets` lists, or the path of a target file.
        runner: A command prefix through which the library is checked, timed and called.
        strict: Never reorder, contract or replace a float operation.
        name: The prefix of the exported C library; by default the kernel's name.
        kernel: Which of the source's kernels; by default the last.
        seed: Picks the inputs of the check, and the path of a search.
        constants: Arrays for inputs that become constants, packed at build time.
        shapes: Shapes for a model's inputs. Each dimension is a number or the name of a size.
        inout: For each input of a model that is updated in place, the output that it receives.
        embed_weights: Export the weights inside the library, not in a file beside it.
        unchecked: Accept a library that could not be checked.
        precision: `bf16` or `tf32`, to which matrix products may then round their operands.

    Raises:
        Error: The source or an option is wrong, or the library cannot be built.
        KeyboardInterrupt: The search was interrupted. Its best so far has been stored.
    """
    options = parse_options(
        sizes=sizes,
        typical=typical,
        threads=threads,
        target=target,
        strict=strict,
        name=name,
        kernel=kernel,
        seed=seed,
    )
    options.runner = "" if runner is None else parse_name("runner", runner)
    options.budget = parse_seconds(budget)
    options.search = parse_name("search", search)
    options.start = parse_name("start", start)
    if measurements is not None:
        options.measurements = parse_integer("measurements", measurements, least=1, bits=31)
    options.policy = "" if policy is None else parse_path("policy", policy)
    options.endpoint = "" if endpoint is None else parse_name("endpoint", endpoint)
    options.model = "" if model is None else parse_name("model", model)
    options.precision = "" if precision is None else parse_name("precision", precision)
    options.embed_weights = bool(embed_weights)
    options.unchecked = bool(unchecked)
    add_model_options(options, constants=constants, shapes=shapes, inout=inout)

    built = _build(source, options)
    for warning in built._warnings:
        warnings.warn(warning, RuntimeWarning, stacklevel=2)
    return built


def load(directory: str | os.PathLike[str], name: str | None = None) -> Kernel:
    """Call what `dojo build`, `dojo deploy` or `export` wrote, with no compiler and no source.

    Args:
        directory: The folder with `libNAME.so`, and a model's `NAME.weights`.
        name: Which library, if the folder has several.

    Raises:
        Error: There is no such library, or its weights are missing, damaged or another build's.
    """
    folder = parse_path("directory", directory)
    return _core.load(folder, "" if name is None else parse_name("name", name))


def _unpickled(files: dict[str, bytes], entry: int, threads: int) -> Kernel:
    """Pickles call this by name, so it keeps its name and what it takes."""
    return _core.restore(files, entry, threads)


def _build(source: object, options: _core.Options) -> Kernel:
    parsed = parse_source(source)
    if isinstance(parsed, bytes):
        return _core.compile_text(parsed, options)
    return _core.compile_file(parsed, options)
