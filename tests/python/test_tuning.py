import os
import signal
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest

import tensordojo as td

SCALE = """
    kernel scale(x: f32[N, 50]) -> y: f32[N, 50]:
        top[i] = max[j](x[i, j])
        y[i, j] = x[i, j] - top[i]
"""


def test_a_tuned_kernel_takes_any_batch(tmp_path, monkeypatch):
    monkeypatch.setenv("DOJO_CACHE", str(tmp_path))
    scale = td.compile(SCALE, typical={"N": 32}, threads=2, budget=3600, measurements=3)
    for rows in (0, 1, 17, 33):
        x = np.random.default_rng(rows).standard_normal((rows, 50), np.float32)
        np.testing.assert_array_equal(scale(x), x - x.max(1, keepdims=True))


def test_ctrl_c_ends_a_search_and_keeps_its_best(tmp_path, monkeypatch):
    monkeypatch.setenv("DOJO_CACHE", str(tmp_path))

    def interrupt_once_stored():
        while not (tmp_path / "store.sqlite").exists():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_stored, daemon=True).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            td.compile(SCALE, typical={"N": 32}, threads=1, budget=3600)
    finally:
        signal.signal(signal.SIGINT, previous)

    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as store:
        assert store.execute("SELECT count(*) FROM measurements WHERE is_best").fetchone() == (1,)
