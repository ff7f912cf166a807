"""Steps that work element by element. PyTorch takes them in place where it can."""

from collections.abc import Sequence

from .dice import Dice
from .draft import Draft, Value

# In the notation, in PyTorch, in PyTorch in place, and in ONNX.
_FUNCTIONS = {
    "relu": ("max({0}, 0)", "{0}.relu()", "{0}.relu_()", "$out = Relu({0})"),
    "tanh": ("tanh({0})", "{0}.tanh()", "{0}.tanh_()", "$out = Tanh({0})"),
    "abs": ("abs({0})", "{0}.abs()", "{0}.abs_()", "$out = Abs({0})"),
    "square": ("{0} ** 2", "{0}.square()", "{0}.square_()", "$out = Mul({0}, {0})"),
    "sigmoid": ("1 / (1 + exp(-{0}))", "{0}.sigmoid()", "{0}.sigmoid_()", "$out = Sigmoid({0})"),
    "silu": (
        "{0} / (1 + exp(-{0}))",
        "F.silu({0})",
        "F.silu({0}, inplace=True)",
        "$out_gate = Sigmoid({0})  $out = Mul({0}, $out_gate)",
    ),
    "gelu": (
        "0.5 * {0} * (1 + erf({0} * 0.7071067811865476))",
        "F.gelu({0})",
        "torch.ops.aten.gelu_({0})",
        "$out = Gelu({0})",
    ),
    "hardswish": (
        "{0} * min(max({0} + 3, 0), 6) / 6",
        "F.hardswish({0})",
        "F.hardswish({0}, inplace=True)",
        "$out = HardSwish({0})",
    ),
}
ACTIVATIONS = {"relu": 5, "gelu": 2, "silu": 2, "tanh": 1, "sigmoid": 1, "hardswish": 1}
FUNCTIONS = list(_FUNCTIONS)
OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul"}


def apply(draft: Draft, function: str, value: Value) -> Value:
    notation, torch, in_place, onnx = _FUNCTIONS[function]
    torch = torch if draft.is_input(value) else in_place
    texts = notation.format(value.at()), torch.format(value.name), onnx.format(value.name)
    return draft.define(value.shape, *texts)


def combine(draft: Draft, operator: str, value: Value, axes: Sequence[int]) -> Value:
    """With a new input that has these of the value's axes."""
    other = draft.input([value.shape[axis] for axis in axes])
    element = f"{value.at()} {operator} {other.at(value.indices[axis] for axis in axes)}"
    spread = [length if axis in axes else 1 for axis, length in enumerate(value.shape)]
    name = OPERATORS[operator]
    method = name.lower() + ("" if draft.is_input(value) else "_")
    torch = f"{value.name}.{method}({other.name}.view({spread}))"
    onnx = f"$out_other = Reshape({other.name}, {draft.integers(spread)})"
    onnx += f"  $out = {name}({value.name}, $out_other)"
    return draft.define(value.shape, element, torch, onnx)


def perhaps_activate(draft: Draft, dice: Dice, value: Value) -> Value:
    return apply(draft, dice.among(ACTIVATIONS), value) if dice.chance(0.4) else value
