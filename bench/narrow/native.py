"""Finds a peer's shared library."""

import ctypes
import sys
from pathlib import Path


class UnavailableError(Exception):
    """A peer cannot race here. The message says why, and follows the peer's name."""


def load(name: str) -> ctypes.CDLL:
    """From this Python's environment, where conda-forge's PyTorch brings both oneDNN and MKL."""
    found = sorted((Path(sys.prefix) / "lib").glob(f"lib{name}.so*"))
    try:
        return ctypes.CDLL(str(found[0]) if found else f"lib{name}.so")
    except OSError as error:
        raise UnavailableError(f"cannot be loaded: {error}") from error
