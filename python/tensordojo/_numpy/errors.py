"""What stops the reading of a function."""

import enum
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    text: str

    def describe(self, reason: str) -> str:
        return f"{self.file}:{self.line}: error: {reason}\n    {self.text}"


class Remedy(enum.Enum):
    """A more general way to read one place. Each costs something, so it is taken only on need."""

    # What a mask picks is gathered into an array.
    GATHER = enum.auto()
    # Data decide where a loop ends, so it is not simply written out.
    KEEP_LOOP = enum.auto()
    # A `return` in a loop becomes a `break`.
    RETURN_BY_BREAK = enum.auto()
    # A list is held in a buffer.
    STORE_LIST = enum.auto()
    # Where a stored list would not do, a short loop that grows one is written out after all.
    WRITE_OUT = enum.auto()
    # A variable's length is carried along with its elements.
    CARRY_LENGTH = enum.auto()


# By a remedy and the place where it is taken: what it needs to know.
Remedies = dict[tuple[Remedy, Any], Any]


class UnsupportedError(Exception):
    """The innermost statement that it passes through gives it a location.

    If it has remedies that have not been tried, the function is read again with those.
    """

    location: Location | None = None

    def __init__(self, reason: str, remedies: Remedies | None = None) -> None:
        super().__init__(reason)
        self.remedies = remedies or {}


class NeedsValuesError(Exception):
    """Some integer arguments decide a shape or a bound, so the code needs their values."""

    def __init__(self, arguments: frozenset[str]) -> None:
        self.arguments = arguments


class PathEndsError(Exception):
    """A `break` or a `raise` has been written, so nothing more of this block would run."""


# What Python raises where a function is wrong, as the reader computes with its known values.
MISTAKES = (TypeError, ValueError, ArithmeticError, LookupError, AttributeError)
