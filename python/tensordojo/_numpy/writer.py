"""The body of a kernel, as it is written."""

import contextlib
import itertools
import json
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypeVar

from tensordojo._core import Error

from .assignments import assignment_text, with_other_part
from .errors import Location, NeedsValuesError, Remedies, Remedy, UnsupportedError
from .indices import ONE, ZERO, Atom, Index, clamped
from .values import (
    Array,
    Buffer,
    DType,
    Formula,
    Selection,
    Shape,
    as_array,
    literal,
    shape_text,
    view_of,
)

_NOTATION = """inf nan size inout const kernel require strict sizes stream prefetch shared step as
sum prod max min argmax argmin exp expm1 log log1p sqrt tanh erf sin cos atan2 abs floor ceil round
isnan f64 f32 f16 bf16 i64 i32 i16 i8 u32 u16 u8 bool c64 c128 complex real imag conj angle
while break raise solve inv det slogdet cholesky qr lstsq eigh svd fft ifft argsort"""

Note = TypeVar("Note")


@dataclass(frozen=True)
class Line:
    depth: int
    text: str
    location: Location
    declares: Buffer | None = None
    # It clears what np.empty made, which is needed only if that is not all written before use.
    is_optional: bool = False


@dataclass(frozen=True, eq=False)
class Block:
    is_loop: bool
    # How many times it runs, if that is known before the call.
    runs: Index | None
    start: "Mark"


class Mark(NamedTuple):
    """How much had been written at some moment."""

    lines: int
    stored: int
    notes: int


@dataclass(frozen=True)
class Failure:
    """A `raise` in the kernel."""

    number: int
    # From the call's arguments and the contents of the kernel's reports.
    exception: Callable[[dict[str, Any], list[Any]], BaseException]
    needs_reports: bool = False


class Caller(Protocol):
    """The call for which the kernel is written."""

    inputs: list[Any]

    def take(self, label: str, get: Formula) -> Any:
        """What `get` gives for this call. The kernel serves only calls for which it gives that."""


class Writer:
    caller: Caller

    def __init__(self, location: Location, remedies: Remedies) -> None:
        self.location = location
        # While a composite is read: the user's call of it.
        self.blamed: Location | None = None
        self.remedies = remedies
        self.lines: list[Line] = []
        # Kernels that this one calls.
        self.callees: list[str] = []
        # Each buffer that has been changed in place, once for each time.
        self.stored: list[Buffer] = []
        # Whether an array has been seen whose layout NumPy would pass on to results.
        self.has_turned = False
        # Whether only the low bits of the integer that is being computed will be used.
        self.is_modular = False
        # Those that are open, from the outermost.
        self.blocks: tuple[Block, ...] = ()
        # What the lines bring with them, such as failures. It is taken back when they are.
        self.notes: list[Any] = []
        # By a mask's key: where it holds.
        self.positions: dict[object, Any] = {}
        self._depth = 1
        self._names = set(_NOTATION.split())
        self._facts: list[Index] = []
        self._integers: dict[str, Index] = {}
        self._indices: list[str] = []

    @property
    def loops(self) -> int:
        return sum(block.is_loop for block in self.blocks)

    def takes(self, remedy: Remedy, place: object) -> bool:
        return (remedy, place) in self.remedies

    def noted(self, kind: type[Note]) -> list[Note]:
        return [note for note in self.notes if isinstance(note, kind)]

    def fresh(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", hint).strip("_")
        stem = stem if stem[:1].isalpha() else f"v{stem}"
        names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in self._names)
        self._names.add(name)
        return name

    def add(self, text: str, **more: Any) -> None:
        self.lines.append(Line(self._depth, text, self.blamed or self.location, **more))

    @contextlib.contextmanager
    def block(
        self, head: str, facts: Sequence[Index] = (), runs: Index | None = None
    ) -> Iterator[None]:
        self.add(head)
        outer = self._facts, self._depth, self.blocks, self.positions
        is_loop = head.startswith(("for ", "while "))
        self.blocks = (*self.blocks, Block(is_loop, runs, self.mark()))
        self._facts, self._depth, self._integers = [*self._facts, *facts], self._depth + 1, {}
        self.positions = dict(self.positions)
        try:
            yield
            self.add("pass")
        finally:
            self._facts, self._depth, self.blocks, self.positions = outer
            self._integers = {}

    @contextlib.contextmanager
    def loop(self, hint: str, start: Index, stop: Index) -> Iterator[Index]:
        name = self.fresh(hint)
        with self.block(f"for {name} in {start}..{stop}:"):
            yield Index.of(Atom(name, (start,), (stop - 1,)))

    def leave_gap(self) -> str:
        """For lines that can be written only later."""
        gap = f"# {self.fresh('gap')}"
        self.add(gap)
        return gap

    @contextlib.contextmanager
    def filling(self, gap: str) -> Iterator[None]:
        at = next(at for at, line in enumerate(self.lines) if line.text == gap)
        depth, later = self._depth, self.lines[at + 1 :]
        self._depth = self.lines[at].depth
        del self.lines[at:]
        try:
            yield
        finally:
            self._depth = depth
            self.lines += later

    def add_failure(
        self, exception: Callable[..., BaseException], *, needs_reports: bool = False
    ) -> str:
        """Returns the tag by which the kernel's error will be known."""
        failure = Failure(len(self.noted(Failure)), exception, needs_reports)
        self.notes.append(failure)
        return f"[failure {failure.number}]"

    def fail(self, text: str, exception: Callable[..., BaseException], **more: bool) -> None:
        """`text` is for callers of the C library."""
        self.add(f"raise {json.dumps(f'{self.add_failure(exception, **more)} {text}')}")

    def fail_if(self, condition: str, kind: type[Exception], message: str) -> None:
        with self.block(f"if {condition}:"):
            self.fail(message, lambda *_: kind(message))

    def refuse_if(self, condition: str, reason: str) -> None:
        """For what Python could do, and the kernel cannot."""
        message = (self.blamed or self.location).describe(reason)
        with self.block(f"if {condition}:"):
            self.fail(reason, lambda *_: Error(message))

    def mark(self) -> Mark:
        return Mark(len(self.lines), len(self.stored), len(self.notes))

    def take_back(self, mark: Mark) -> None:
        for buffer in self.stored[mark.stored :]:
            buffer.stores -= 1
        del self.lines[mark.lines :], self.stored[mark.stored :], self.notes[mark.notes :]
        self._integers, self.positions = {}, {}

    def proves(self, nonnegative: Index) -> bool:
        return any((nonnegative - fact).least() >= 0 for fact in (ZERO, *self._facts))

    def point(self, shape: Sequence[Index]) -> list[Index]:
        """The indices of an array statement."""
        while len(self._indices) < len(shape):
            self._indices.append(self.fresh(f"i{len(self._indices)}"))
        return [
            ZERO if length == ONE else Index.of(Atom(name))
            for name, length in zip(self._indices, shape, strict=False)
        ]

    def summed_point(self, shape: Sequence[Index]) -> list[Index]:
        return [ZERO if length == ONE else Index.of(Atom(self.fresh("k"))) for length in shape]

    def allocate(self, hint: str, dtype: DType, shape: Shape, *, turned: bool = False) -> Array:
        """A length that is read from data gets room for the most that it can be."""
        rooms = []
        for length in shape:
            room = length.room() if length.reads_data else length
            if room is None:
                raise UnsupportedError(
                    "the length of this array is read from data, and has no limit"
                )
            if length != ONE:
                rooms.append(room)
        may_be_turned = (turned or self.has_turned) and len(rooms) > 1
        buffer = Buffer(self.fresh(hint), dtype, tuple(rooms), may_be_turned=may_be_turned)
        self.add(buffer.declaration(), declares=buffer)
        return view_of(buffer, shape)

    def define(self, target: Array, value: Array, operator: str = "=", **more: Any) -> None:
        """Writes a view's elements, with no thought of who else can see them."""
        while value.ndim > target.ndim and value.shape[0] == ONE:
            value = value.rearranged(value.shape[1:], lambda point: [ZERO, *point])
        if ZERO in target.shape:
            return
        point = self.point(target.shape)
        self.add(assignment_text(target, operator, value, point, self.fresh), **more)
        self._integers = self._integers if target.place and not target.place.buffer.stores else {}

    def store(self, target: Array, value: Array, operator: str = "=") -> None:
        if target.place is None:
            raise UnsupportedError("this is not an array that can be changed in place")
        buffer = target.place.buffer
        if refusal := buffer.frozen or target.place.refusal:
            raise UnsupportedError(refusal)
        buffer.stores += 1
        self.stored.append(buffer)
        if target.place.part:
            target, value = with_other_part(target, value, operator)
        self.define(target, value, operator)

    def stored_copy(self, value: Array, hint: str) -> Array:
        copy = self.allocate(hint, value.dtype, value.shape, turned=value.may_be_turned)
        self.define(copy, value)
        if value.shape:
            return copy
        mixed = value.mixed and replace(
            value.mixed, is_python=self.stored_copy(value.mixed.is_python, "is_python")
        )
        return replace(value, element=copy.element, place=None, is_settled=True, mixed=mixed)

    def settled(self, value: Any, hint: str = "t") -> Any:
        """The value in a form that later stores leave as it is, unless it is a view."""
        if isinstance(value, Array):
            return value if value.place or value.is_settled else self.stored_copy(value, hint)
        if isinstance(value, Selection) and not value.is_settled:
            values, mask = value.values, self.stored_copy(value.mask, "mask")
            nothing = literal(0, values.dtype)
            chosen = Array(
                values.shape,
                values.dtype,
                lambda at: f"({values.element(at)} if {mask.element(at)} else {nothing})",
            )
            return replace(value, values=self.stored_copy(chosen, hint), mask=mask, is_settled=True)
        if type(value) is tuple:
            return tuple(self.settled(each, hint) for each in value)
        return value

    def index(self, value: Any) -> Index:
        if isinstance(value, Index):
            return value
        if isinstance(value, Selection):
            raise value.needs_gathering()
        if not isinstance(value, Array):
            return Index(operator.index(value))
        if value.shape or value.dtype.kind not in "iu":
            raise UnsupportedError(
                f"expected an integer, not {value.dtype} of shape {shape_text(value.shape)}"
            )
        if value.arguments:
            raise NeedsValuesError(value.arguments)
        text = value.element(())
        if text not in self._integers:
            name = self.stored_copy(as_array(value), "at").element(())
            lows = (ZERO,) if value.dtype.kind == "u" else ()
            self._integers[text] = Index.of(Atom(f"i64({name})", lows, reads_data=True))
        return self._integers[text]

    def length(self, count: Array, most: Index) -> Index:
        """What a counter holds now."""
        return clamped(f"i64({self.stored_copy(count, 'length').element(())})", ZERO, most)

    def number(self, value: Any, what: str) -> int:
        known = self.index(value).value
        if known is None:
            raise UnsupportedError(f"{what} must not depend on a loop's variable or on data")
        return known

    def flag(self, value: Any, what: str) -> bool:
        return bool(self.number(value, what) if isinstance(value, Array | Index) else value)

    def shape(self, value: Any) -> Shape:
        return tuple(map(self.index, value if isinstance(value, tuple | list) else [value]))
