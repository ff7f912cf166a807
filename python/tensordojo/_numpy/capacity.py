"""Room for what grows by an amount that data decide.

It is a size that the kernel takes. A call that runs out of room is made again with more.
"""

from dataclasses import dataclass

from .indices import ZERO, Index, clamped, open_size
from .writer import Writer


class OutOfRoomError(Exception):
    def __init__(self, capacity: str) -> None:
        self.capacity = capacity


@dataclass(eq=False)
class Capacity:
    name: str

    @staticmethod
    def new(out: Writer, hint: str) -> "Capacity":
        capacity = Capacity(out.fresh(f"{hint}_capacity"))
        out.notes.append(capacity)
        return capacity

    @property
    def size(self) -> Index:
        return open_size(self.name, 1)

    def require(self, out: Writer, length: str) -> None:
        name = self.name
        with out.block(f"if {length} > {name}:"):
            out.fail(f"{name} is too small", lambda *_: OutOfRoomError(name))

    def use(self, out: Writer) -> Index | None:
        """How much of it the lines so far fill, if that is known before the call."""
        counts = [note.count for note in out.noted(Use) if note.capacity is self]
        known = [count for count in counts if count is not None]
        return sum(known, ZERO) if len(known) == len(counts) else None


@dataclass(frozen=True)
class Use:
    capacity: Capacity
    # None if data decide it.
    count: Index | None


def with_room(out: Writer, length: Index) -> Index:
    """A length that data decide, in a form that has a limit."""
    if not length.reads_data or length.room():
        return length
    capacity = Capacity.new(out, "length")
    out.notes.append(Use(capacity, None))
    out.fail_if(f"{length} < 0", ValueError, "negative dimensions are not allowed")
    capacity.require(out, str(length))
    return clamped(str(length), ZERO, capacity.size)
