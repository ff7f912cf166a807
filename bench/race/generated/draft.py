"""A kernel while it is being written, in three languages at once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..cases import PeerTexts

# Reading or writing an element takes about as long as this many operations of a product.
_WORK_OF_AN_ELEMENT = 20


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]

    @property
    def indices(self) -> list[str]:
        return [f"i{axis}" for axis in range(len(self.shape))]

    def at(self, subscripts: Iterable[str] | None = None) -> str:
        return f"{self.name}[{', '.join(self.indices if subscripts is None else subscripts)}]"

    def declaration(self) -> str:
        return f"{self.name}: f32{list(self.shape)}"


def ranges(indices: Iterable[str], extents: Iterable[int]) -> str:
    pairs = zip(indices, extents, strict=True)
    return ", ".join(f"{index} in 0..{extent}" for index, extent in pairs)


class Draft:
    """The last value that is defined is the result."""

    def __init__(self) -> None:
        self.description = ""
        self.operations = 0
        self._inputs: list[Value] = []
        self._weights: list[str] = []
        self._values: list[Value] = []
        self._notation: list[str] = []
        self._torch: list[str] = []
        self._onnx: list[list[str]] = [[]]
        self._names = 0

    def fresh(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def input(self, shape: Sequence[int], *, is_weight: bool = False) -> Value:
        value = Value(self.fresh("w" if is_weight else "x"), tuple(shape))
        self._inputs.append(value)
        if is_weight:
            self._weights.append(value.name)
        return value

    def is_input(self, value: Value) -> bool:
        return value in self._inputs

    def helper(self, shape: Sequence[int], element: str) -> Value:
        """A step that the peers take within one operator. Its indices are `Value.indices`."""
        value = Value(self.fresh("t"), tuple(shape))
        self._notation.append(f"{value.at()} = {element} for {ranges(value.indices, shape)}")
        return value

    def define(self, shape: Sequence[int], element: str, torch: str, *onnx: str) -> Value:
        """Each text of ONNX is one way to write it, and calls the new value `$out`."""
        value = self.helper(shape, element)
        self._values.append(value)
        self._torch.append(f"{value.name} = {torch}")
        ways = [way.replace("$out", value.name) for way in onnx]
        self._onnx = [[*lines, way] for lines in self._onnx for way in ways]
        return value

    def integers(self, values: Iterable[int]) -> str:
        """The name of a constant of ONNX."""
        return self._constant(f"value_ints = {list(values)}")

    def number(self, value: float) -> str:
        return self._constant(f"value_float = {float(value)}")

    def floats(self, shape: Sequence[int], values: Iterable[float]) -> str:
        listed = ", ".join(str(float(value)) for value in values)
        return self._constant(f"value = float{list(shape)} {{{listed}}}")

    def _constant(self, attribute: str) -> str:
        name = self.fresh("c")
        for lines in self._onnx:
            lines.append(f"{name} = Constant<{attribute}>()")
        return name

    def work(self) -> float:
        if any(length < 1 for value in self._values for length in value.shape):
            return 0
        elements = sum(math.prod(value.shape) for value in [*self._inputs, self._values[-1]])
        return self.operations + _WORK_OF_AN_ELEMENT * elements

    def largest(self) -> int:
        return max(math.prod(value.shape) for value in self._inputs + self._values)

    def notation(self, name: str) -> str:
        parameters = ", ".join(value.declaration() for value in self._inputs)
        head = f"kernel {name}({parameters}) -> {self._values[-1].declaration()}:"
        return "\n    ".join([f"# {self.description}\n{head}", *self._notation]) + "\n"

    def peer_texts(self) -> PeerTexts:
        result = self._values[-1].name
        head = f"def function({', '.join(value.name for value in self._inputs)}):"
        torch = "\n    ".join([head, *self._torch, f"return {result}.contiguous()"])
        onnx = ["\n".join([*lines, f"y = Identity({result})"]) for lines in self._onnx]
        return PeerTexts(torch, tuple(onnx), tuple(self._weights))
