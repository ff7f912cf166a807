"""The two ways to run a model."""

import ctypes
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnxruntime

from .tasks import CACHE_PARTS, NEW_TOKENS, PROMPT_TOKENS, Array, Arrays, Runtime, cache_shape

EXPORT = "raced"
_MOST_DIMENSIONS = 8
_MAX_EXTENT = 1024


@dataclass(frozen=True)
class Library:
    """What `dojo build` wrote, and the signature from `dojo check --json`."""

    directory: Path
    signature: dict[str, Any]
    build_seconds: float = 0

    def open(self, threads: int) -> "DojoRuntime":
        return DojoRuntime(self)


@dataclass(frozen=True)
class Session:
    model: Path

    def open(self, threads: int) -> "OnnxRuntime":
        return OnnxRuntime(self.model, threads)


class Entrant(Protocol):
    """A model's files. It is opened in the process that measures it."""

    def open(self, threads: int) -> Runtime: ...


class DojoRuntime:
    """Calls the library's C functions, as a C program would."""

    def __init__(self, library: Library) -> None:
        self._signature = library.signature
        self._functions = ctypes.CDLL(str(library.directory / f"lib{EXPORT}.so"))
        self._handle = ctypes.c_void_p()
        self._call(
            "load", bytes(library.directory / f"{EXPORT}.weights"), ctypes.byref(self._handle)
        )
        self._cache: Arrays = {}

    def run(self, inputs: Arrays, **known: int) -> Array:
        known |= {"max_extent": _MAX_EXTENT, "random_seed": 0}
        arrays = []
        for parameter in self._signature["parameters"]:
            if parameter["role"] != "result":
                arrays.append(inputs[parameter["name"]])
                known |= zip(parameter["shape"], arrays[-1].shape, strict=True)
        sizes = [ctypes.c_int64(known[name]) for name in self._signature["sizes"]]
        results = self._new_results(sizes)
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays + results]
        self._call("run", self._handle, *pointers, *sizes)
        if results[-1].dtype == np.int64:  # the shape of the first, which fills a part of its room
            return results[0].ravel()[: results[-1].prod()].reshape(results[-1])
        return results[0]

    def decode(self, inputs: Arrays, past: int) -> Array:
        if not self._cache:
            shape = cache_shape(PROMPT_TOKENS + NEW_TOKENS)
            self._cache = {f"past_{part}": np.empty(shape, np.float32) for part in CACHE_PARTS}
        return self.run(inputs | self._cache, past=past)

    def _new_results(self, sizes: list[ctypes.c_int64]) -> list[Array]:
        results: list[Array] = []
        for parameter in self._signature["parameters"]:
            if parameter["role"] == "result":
                shape = (ctypes.c_int64 * _MOST_DIMENSIONS)()
                self._call("result_shape", len(results), *sizes, shape)
                dtype = np.int64 if parameter["type"] == "i64" else np.float32
                results.append(np.empty(shape[: len(parameter["shape"])], dtype))
        return results

    def _call(self, function: str, *arguments: object) -> None:
        if code := getattr(self._functions, f"{EXPORT}_{function}")(*arguments):
            error_string = self._functions[f"{EXPORT}_error_string"]
            error_string.restype = ctypes.c_char_p
            raise RuntimeError(error_string(code).decode())


class OnnxRuntime:
    def __init__(self, model: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = threads
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._cache: list[Array] = []

    def run(self, inputs: Arrays) -> Array:
        result: Array = self._session.run(None, inputs)[0]
        return result

    def decode(self, inputs: Arrays, past: int) -> Array:
        if past == 0:
            self._cache = [np.empty(cache_shape(0), np.float32) for _ in CACHE_PARTS]
        cache = {
            f"past_{part}": array for part, array in zip(CACHE_PARTS, self._cache, strict=True)
        }
        logits: Array
        logits, *self._cache = self._session.run(None, inputs | cache)
        return logits
