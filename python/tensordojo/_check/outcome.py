"""What one comparison can show."""

import enum
from dataclasses import dataclass

from tensordojo._numpy.errors import Location


class Kind(enum.Enum):
    AGREES = enum.auto()
    # Nothing differs, but the function is so sensitive that little could.
    IN_DOUBT = enum.auto()
    DIFFERS = enum.auto()
    # The function or the kernel raises on these arguments.
    RAISES = enum.auto()
    # Both raise the same class of exception, which leaves nothing to compare.
    RAISES_ALIKE = enum.auto()
    NO_ANSWER = enum.auto()


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    reason: str = ""
    location: Location | None = None
