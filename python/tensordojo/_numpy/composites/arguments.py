"""Makes known what NumPy takes as integers, axes and flags."""

from operator import index
from typing import Any


def integers(given: Any) -> list[int]:
    return [index(each) for each in (given if isinstance(given, (tuple, list)) else [given])]


def axes_in(given: Any, rank: int) -> list[int]:
    axes = integers(given)
    assert all(-rank <= axis < rank for axis in axes), "an axis is out of bounds"
    return [axis % rank for axis in axes]


def holds(flag: Any) -> bool:
    return flag if isinstance(flag, bool) else index(flag) != 0
