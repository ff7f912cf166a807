"""llama.cpp, through the bindings of its C API that llama-cpp-python has."""

import ctypes
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

FORMATS = {"q8_0": llama_cpp.LLAMA_FTYPE_MOSTLY_Q8_0, "q4_0": llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0}
# As in `dojo bench`.
DECODED_TOKENS = 32
_MOST_ROWS = 2048

_silence = llama_cpp.llama_log_callback(lambda *_: None)
llama_cpp.llama_log_set(_silence, None)


@dataclass(frozen=True)
class Workload:
    sequences: int
    tokens: int
    depth: int


def quantise(source: Path, kind: str, destination: Path) -> None:
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = FORMATS[kind]
    if llama_cpp.llama_model_quantize(bytes(source), bytes(destination), ctypes.byref(settings)):
        raise RuntimeError(f"llama.cpp cannot quantise {source}")


class Model:
    def __init__(self, file: Path) -> None:
        self.handle: Any = llama_cpp.llama_model_load_from_file(
            bytes(file), llama_cpp.llama_model_default_params()
        )
        self.vocabulary = llama_cpp.llama_vocab_n_tokens(
            llama_cpp.llama_model_get_vocab(self.handle)
        )
        self.weight_bytes = llama_cpp.llama_model_size(self.handle)

    def close(self) -> None:
        llama_cpp.llama_model_free(self.handle)


class Context:
    """One cache, as llama-bench sets it up: f16, and no longer than the work needs."""

    def __init__(self, model: Model, workload: Workload, threads: int, flash: bool) -> None:
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = workload.sequences * (workload.depth + workload.tokens + DECODED_TOKENS)
        settings.n_seq_max = workload.sequences
        settings.n_threads = settings.n_threads_batch = threads
        settings.flash_attn_type = int(flash)
        self._handle: Any = llama_cpp.llama_init_from_model(model.handle, settings)
        self._batch = llama_cpp.llama_batch_init(_MOST_ROWS, 0, 1)
        self._vocabulary = model.vocabulary
        self._workload = workload
        self._random = np.random.default_rng(0)
        if workload.depth:
            self._feed(0, workload.depth)

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._handle)

    def tokens_per_second(self) -> float:
        workload = self._workload
        memory: Any = llama_cpp.llama_get_memory(self._handle)
        llama_cpp.llama_memory_seq_rm(memory, -1, workload.depth, -1)
        steps = 1 if workload.tokens > 1 else DECODED_TOKENS
        seconds = sum(self._feed(workload.depth + step, workload.tokens) for step in range(steps))
        return steps * workload.tokens * workload.sequences / seconds

    def logits(self, ids: list[int]) -> NDArray[np.float32]:
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._handle), False)
        self._decode([(token, position, 0, True) for position, token in enumerate(ids)])
        pointer = llama_cpp.llama_get_logits(self._handle)
        return np.ctypeslib.as_array(pointer, (len(ids), self._vocabulary)).copy()

    def _feed(self, start: int, count: int) -> float:
        return self._decode([
            (int(self._random.integers(self._vocabulary)), start + at, sequence, at == count - 1)
            for sequence in range(self._workload.sequences)
            for at in range(count)
        ])  # fmt: skip

    def _decode(self, rows: list[tuple[int, int, int, bool]]) -> float:
        """Returns the seconds of llama.cpp's own call."""
        batch = self._batch
        batch.n_tokens = len(rows)
        for row, (token, position, sequence, has_logits) in enumerate(rows):
            batch.token[row], batch.pos[row], batch.logits[row] = token, position, has_logits
            batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
        start = time.perf_counter()
        if llama_cpp.llama_decode(self._handle, batch):
            raise RuntimeError("llama.cpp failed to decode")
        llama_cpp.llama_synchronize(self._handle)
        return time.perf_counter() - start
