"""What stops the reading of a function."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    text: str

    def describe(self, reason: str) -> str:
        return f"{self.file}:{self.line}: error: {reason}\n    {self.text}"


class UnsupportedError(Exception):
    """The innermost statement that it passes through gives it a location."""

    location: Location | None = None


class NeedsValuesError(Exception):
    """Some integer arguments decide a shape or a bound, so the code needs their values."""

    def __init__(self, arguments: frozenset[str]) -> None:
        self.arguments = arguments
