"""Integers that may depend on loop variables: lengths, bounds and subscripts."""

import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field

_ages = itertools.count()


@dataclass(frozen=True)
class Atom:
    """A variable, or a part that is not linear. Its bounds use only older atoms."""

    text: str
    lows: tuple["Index", ...] = field(default=(), compare=False)
    highs: tuple["Index", ...] = field(default=(), compare=False)
    reads_data: bool = field(default=False, compare=False)
    # It is the same all through a call, as an open size is.
    is_fixed: bool = field(default=False, compare=False)
    age: int = field(default_factory=_ages.__next__, compare=False)


@dataclass(frozen=True)
class Index:
    constant: int = 0
    terms: tuple[tuple[Atom, int], ...] = ()

    @staticmethod
    def of(value: "Index | Atom | int") -> "Index":
        if isinstance(value, Atom):
            return Index(0, ((value, 1),))
        return value if isinstance(value, Index) else Index(int(value))

    @property
    def value(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def reads_data(self) -> bool:
        return any(atom.reads_data for atom, _ in self.terms)

    @property
    def is_fixed(self) -> bool:
        return all(atom.is_fixed for atom, _ in self.terms)

    def __str__(self) -> str:
        parts = [
            atom.text if factor == 1 else f"{factor} * {atom.text}" for atom, factor in self.terms
        ]
        if self.constant or not parts:
            parts.append(str(self.constant))
        return " + ".join(parts).replace("+ -", "- ")

    def __add__(self, other: "Index | int") -> "Index":
        other = Index.of(other)
        factors = dict(self.terms)
        for atom, factor in other.terms:
            factors[atom] = factors.get(atom, 0) + factor
        terms = sorted((term for term in factors.items() if term[1]), key=lambda term: term[0].text)
        return Index(self.constant + other.constant, tuple(terms))

    def __neg__(self) -> "Index":
        return self * -1

    def __sub__(self, other: "Index | int") -> "Index":
        return self + -Index.of(other)

    def __mul__(self, other: "Index | int") -> "Index":
        other = Index.of(other)
        if other.value is not None:
            terms = tuple(
                (atom, factor * other.value) for atom, factor in self.terms if other.value
            )
            return Index(self.constant * other.value, terms)
        if self.value is not None:
            return other * self
        corners = [a * b for a in self._ends() for b in other._ends()]
        is_bounded = all(map(math.isfinite, corners))
        low, high = (min(corners), max(corners)) if is_bounded else (-math.inf, math.inf)
        first, second = sorted((self, other), key=str)
        text = f"(({first}) * ({second}))"
        if is_bounded or min(self.least(), other.least()) < 0:
            return _opaque(text, low, high, self, other)
        low = self.least() * other.least()
        return _opaque(text, low, high, self, other, rooms=_rooms(operator.mul, self, other))

    def __floordiv__(self, by: "Index | int") -> "Index":
        """By a positive number."""
        divisor = Index.of(by).value
        if divisor is None:
            low = 0 if self.least() >= 0 else -math.inf
            rooms = _rooms(lambda room: room, self) if low == 0 else ()
            return _opaque(f"(({self}) // ({by}))", low, math.inf, self, Index.of(by), rooms=rooms)
        whole, rest = self._split(divisor)
        if rest.value is not None:
            return whole
        low, high = (end // divisor if math.isfinite(end) else end for end in rest._ends())
        rooms = _rooms(lambda room: room // divisor, rest)
        return whole + _opaque(f"(({rest}) // {divisor})", low, high, rest, rooms=rooms)

    def __mod__(self, by: "Index | int") -> "Index":
        divisor = Index.of(by).value
        if divisor is None:
            last = Index.of(by) - 1
            return _opaque(f"(({self}) % ({by}))", 0, math.inf, self, last, rooms=(last,))
        _, rest = self._split(divisor)
        if rest.least() >= 0 and rest.most() < divisor:
            return rest
        return _opaque(f"(({rest}) % {divisor})", 0, divisor - 1, rest)

    def with_replaced(self, variable: "Index", value: "Index") -> "Index":
        factor = dict(self.terms).get(variable.terms[0][0], 0)
        return self + (value - variable) * factor

    def _split(self, divisor: int) -> tuple["Index", "Index"]:
        multiples = tuple(
            (atom, factor // divisor) for atom, factor in self.terms if factor % divisor == 0
        )
        whole = Index(self.constant // divisor, multiples)
        return whole, self - whole * divisor

    def _ends(self) -> tuple[float, float]:
        return self.least(), self.most()

    def least(self) -> float:
        """A number that it is never below."""
        if not self.terms:
            return self.constant
        atom, factor = max(self.terms, key=lambda term: term[0].age)
        rest = self - Index.of(atom) * factor
        bounds = atom.lows if factor > 0 else atom.highs
        return max(((rest + bound * factor).least() for bound in bounds), default=-math.inf)

    def most(self) -> float:
        return -(-self).least()

    def room(self) -> "Index | None":
        """A bound above it that is the same all through a call."""
        if self.is_fixed:
            return self
        if math.isfinite(most := self.most()):
            return Index(int(most))
        changing = [term for term in self.terms if not term[0].is_fixed]
        atom, factor = max(changing, key=lambda term: term[0].age)
        rest = self - Index.of(atom) * factor
        bounds = atom.highs if factor > 0 else atom.lows
        return next(filter(None, ((rest + bound * factor).room() for bound in bounds)), None)


def _bounds(number: float) -> tuple[Index, ...]:
    return (Index(int(number)),) if math.isfinite(number) else ()


def _rooms(combine: Callable[..., Index], *operands: Index) -> tuple[Index, ...]:
    """A bound above something that grows with its operands, if open sizes are what bound those."""
    rooms = [each.room() for each in operands]
    if all(each.is_fixed for each in operands) or None in rooms:
        return ()
    return (combine(*rooms),)


def _derived(
    text: str, lows: tuple[Index, ...], highs: tuple[Index, ...], *operands: Index
) -> Index:
    reads_data = any(each.reads_data for each in operands)
    return Index.of(Atom(text, lows, highs, reads_data, all(each.is_fixed for each in operands)))


def _opaque(
    text: str, low: float, high: float, *operands: Index, rooms: tuple[Index, ...] = ()
) -> Index:
    if low == high:
        return Index(int(low))
    return _derived(text, _bounds(low), _bounds(high) or rooms, *operands)


def smaller(a: Index, b: Index) -> Index:
    if (b - a).least() >= 0:
        return a
    if (a - b).least() >= 0:
        return b
    lows = _bounds(min(a.least(), b.least()))
    return _derived(f"min({a}, {b})", lows, (a, b), a, b)


def larger(a: Index, b: Index) -> Index:
    if (b - a).least() >= 0:
        return b
    if (a - b).least() >= 0:
        return a
    highs = _bounds(max(a.most(), b.most())) or _rooms(larger, a, b)
    return _derived(f"max({a}, {b})", (a, b), highs, a, b)


def open_size(name: str, least: int) -> Index:
    return Index.of(Atom(name, (Index(least),), is_fixed=True))


def clamped(text: str, low: Index, high: Index) -> Index:
    """An integer from data that is known to be within bounds, in a form that proves it."""
    room = high.room() or high
    return Index.of(Atom(f"min(max({text}, {low}), {room})", (low,), (high,), reads_data=True))


def plain(index: Index) -> Index | int:
    return index if index.value is None else index.value


def product(lengths: "tuple[Index, ...] | list[Index]") -> Index:
    result = ONE
    for length in lengths:
        result = result * length
    return result


def steps_between(start: Index, stop: Index, step: int) -> Index:
    distance = stop - start if step > 0 else start - stop
    return larger((distance + abs(step) - 1) // abs(step), ZERO)


ZERO = Index(0)
ONE = Index(1)
