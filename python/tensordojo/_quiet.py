"""Silences Python's warnings for a moment, from any thread."""

import contextlib
import os
import threading
import warnings
from collections.abc import Iterator

# The filters are global: two threads that took turns out of order would leave them silenced.
_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    with _lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
