"""Steps that keep a value's shape, or broadcast it."""

import numpy as np
from onnx import TensorProto

from .draft import Value, require


def _operand_for(draft, x):
    """Another that broadcasts with it: a constant, a new input or an earlier value."""
    kind = draft.pick("constant", "input", "earlier")
    if kind == "earlier":
        return draft.pick(*(each for each in draft.values if each.is_tame()))
    axes = range(draft.between(0, x.rank), x.rank)
    if kind == "input":
        return draft.new_input([draft.pick(1, draft.dimension_like(x, axis)) for axis in axes])
    shape = [draft.pick(1, min(x.extents(axis))) for axis in axes]
    return Value(draft.constant(draft.quarters(*shape)))


def smooth(draft, x):
    names = """Sigmoid Tanh Erf Exp Sin Cos Atan Asinh Softplus Softsign Elu Selu Celu Mish
    HardSwish HardSigmoid LeakyRelu Gelu"""
    return Value(draft.node(draft.pick(*names.split()), x), is_exact=False)


def piecewise(draft, x):
    return Value(draft.node(draft.pick("Relu", "Abs", "Neg", "Identity"), x), is_exact=x.is_exact)


def singular(draft, x):
    require(x.is_exact)
    name = draft.pick("Log", "Sqrt", "Reciprocal", "Asin", "Acos", "Acosh", "Atanh")
    return Value(draft.node(name, x), is_exact=False)


def stepwise(draft, x):
    require(x.is_exact)
    if draft.pick(False, True):
        x = draft.node("Div", x, draft.constant(np.float32(draft.pick(0.75, 1.25, 1.75, 2.75))))
    name = draft.pick("Floor", "Ceil", "Round", "Sign", "ThresholdedRelu")
    return Value(draft.node(name, x))


def arithmetic(draft, x):
    other = _operand_for(draft, x)
    name = draft.pick("Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean", "PRelu")
    operands = draft.pick((x, other), (other, x))
    return Value(draft.node(name, *operands), is_exact=x.is_exact and other.is_exact)


def quotient(draft, x):
    other = _operand_for(draft, x)
    require(x.is_exact and other.is_exact)
    name, attributes = draft.pick(("Div", {}), ("Pow", {}), ("Mod", {"fmod": 1}))
    return Value(draft.node(name, x, other, **attributes), is_exact=False)


def choice(draft, x):
    other = _operand_for(draft, x)
    require(x.is_exact and other.is_exact)
    test = draft.pick("Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal")
    return Value(draft.node("Where", draft.node(test, x, other), draft.node("Neg", other), x))


def clip(draft, x):
    limits = [draft.pick("", draft.constant(draft.quarters())) for _ in range(2)]
    return Value(draft.node("Clip", x, *limits), is_exact=x.is_exact)


def integers(draft, x):
    require(x.is_exact)
    kind, dtype = draft.pick((TensorProto.INT32, np.int32), (TensorProto.INT64, np.int64))
    whole = draft.node("Cast", draft.node("Mul", x, draft.constant(np.float32(4))), to=kind)
    other = draft.constant(dtype(draft.pick(-5, -2, 3, 7)))
    name, attributes = draft.pick(
        ("Div", {}), ("Mod", {}), ("Mod", {"fmod": 1}), ("Mul", {}), ("BitwiseXor", {}), ("Max", {})
    )
    result = draft.node(name, whole, other, **attributes)
    if draft.pick(False, True):
        narrow = draft.pick(TensorProto.INT32, TensorProto.INT8, TensorProto.BOOL)
        result = draft.node("Cast", result, to=narrow)
    return Value(draft.node("Cast", result, to=TensorProto.FLOAT))


def quantised(draft, x):
    require(x.is_exact)
    scale = draft.constant(np.float32(draft.pick(0.5, 1 / 64, 1.5)))
    zero = draft.constant(draft.pick(np.int8(-3), np.uint8(128), np.uint8(0)))
    small = draft.node("QuantizeLinear", x, scale, zero)
    return Value(draft.node("DequantizeLinear", small, scale, zero))


def halves(draft, x):
    """The square may be beyond f16, and is still there to be divided."""
    require(x.is_exact)
    large = draft.node("Mul", draft.node("Round", x), draft.constant(np.float32(128)))
    half = draft.node("Cast", large, to=TensorProto.FLOAT16)
    back = draft.node("Div", draft.node("Mul", half, half), draft.constant(np.float16(16384)))
    return Value(draft.node("Cast", back, to=TensorProto.FLOAT), is_exact=False)


STEPS = [smooth, piecewise, singular, stepwise, arithmetic, arithmetic, quotient, choice, clip]
STEPS += [integers, quantised, halves]
