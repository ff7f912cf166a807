"""Programs of operators and element-wise functions."""

import numpy as np

from .drawing import ANY, TAME, call
from .recipes import recipe

OPERATORS = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//",
    "remainder": "%", "power": "**", "bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^",
    "left_shift": "<<", "right_shift": ">>", "less": "<", "less_equal": "<=", "greater": ">",
    "greater_equal": ">=", "equal": "==", "not_equal": "!=",
}  # fmt: skip
PREFIXES = {"negative": "-", "positive": "+", "invert": "~"}
UNARY = """abs fabs sign sqrt square exp exp2 expm1 log log1p log2 log10 sin cos tan sinh cosh tanh
arcsin arccos arctan arcsinh arccosh arctanh radians degrees floor ceil trunc rint isnan isinf
isfinite logical_not"""
BINARY = """logaddexp arctan2 hypot copysign maximum minimum fmax fmin logical_and logical_or
logical_xor"""


def kinds_for(name):
    return "biiuu" if name.startswith(("bitwise", "invert")) or name.endswith("shift") else ANY


def with_options(d, name, shape, draw_operands):
    dtype = d.maybe_dtype("f" if kinds_for(name) == ANY else "i", 0.08)
    operands = draw_operands()
    if d.chance(0.8):
        return call(f"np.{name}", *operands, dtype)
    target = d.array(shape, "iff" if kinds_for(name) == ANY else "i")
    d.is_widened = True
    d.dtypes.add("float16" if d.dtypes & {"bool", "int8", "uint8"} else "float32")
    where = d.maybe("where", lambda: d.operand(d.narrower(shape), "b"), 0.3)
    return call(f"np.{name}", *operands, d.choice(["", "out="]) + target, where, dtype)


@recipe(f"{UNARY} {' '.join(PREFIXES)}")
def unary(d, name):
    shape = d.shape()
    if name in PREFIXES and d.chance():
        return PREFIXES[name] + d.operand(shape, kinds_for(name))
    return with_options(d, name, shape, lambda: [d.operand(shape, kinds_for(name))])


@recipe(f"{BINARY} {' '.join(OPERATORS)}")
def binary(d, name):
    shape, kinds = d.shape(), kinds_for(name)
    # Its result may be near 0 where its operands are not.
    d.floor = 1.0 if name == "logaddexp" else 0.0

    def operands():
        return d.sample([d.operand(shape, kinds), d.operand(d.narrower(shape), kinds)], 2)

    if name in OPERATORS and d.chance(0.6):
        return f" {OPERATORS[name]} ".join(operands())
    return with_options(d, name, shape, operands)


@recipe("updates")
def update(d, _):
    name, shape = d.choice(list(OPERATORS)[:12]), d.shape()
    dtype = d.dtype(kinds_for(name))
    lines = [f"r = {d.array(shape, dtype=dtype)}"]
    others = [
        lambda: d.array(d.narrower(shape), dtype=dtype),
        lambda: d.operand(d.narrower(shape), kinds_for(name)),
        lambda: d.number(np.dtype(dtype).kind),
        lambda: "r[::-1]" if shape else "r",
    ]
    return [*lines, f"r {OPERATORS[name]}= {d.choice(others)()}"]


@recipe(".outer")
def outer(d, _):
    name = d.choice(["add", "subtract", "multiply", "maximum", "less", "equal", "hypot"])
    return call(f"np.{name}.outer", d.operand(d.shape(0, 2)), d.operand(d.shape(0, 1)))


@recipe(".at")
def at(d, _):
    name = d.choice(["add", "add", "subtract", "multiply", "maximum", "minimum", "negative"])
    d.sums(4 if name == "multiply" else 1)
    shape, count, dtype = (d.randint(1, 4), *d.shape(0, 1)), d.randint(1, 3), d.dtype()
    if np.dtype(dtype).kind != "f" and d.chance():
        d.reach, kinds = TAME, "f" if name != "subtract" else "i"
        dtype = "int32" if name == "multiply" else dtype
    else:
        kinds = ANY if np.dtype(dtype).kind == "f" else "bi" if dtype != "uint64" else "b"
    values = None if name == "negative" else d.operand(d.narrower((count, *shape[1:])), kinds)
    change = call(f"np.{name}.at", "r", d.positions((count,), shape[0]), values)
    return [f"r = {d.array(shape, dtype=dtype)}", change]


@recipe(".reduce .accumulate")
def running(d, method):
    name = d.choice(["add", "multiply", "maximum", "minimum", "logical_or", "logical_and"])
    d.sums(1 if name == "add" else 0)
    shape = d.shape(1)
    axis = d.maybe("axis", lambda: d.known(d.axis(len(shape))))
    keepdims = d.flag("keepdims") if method == ".reduce" else None
    kinds = "biu" if name == "multiply" else ANY
    return call(f"np.{name}{method}", d.operand(shape, kinds), axis, keepdims)


@recipe("divmod")
def quotient_and_rest(d, _):
    shape = d.shape()
    return call("np.divmod", d.operand(shape), d.operand(d.narrower(shape)))


@recipe("where")
def where(d, _):
    shape = d.shape()
    return call("np.where", d.operand(shape, "bbif"), *(d.operand(d.narrower(shape)) for _ in "xy"))


@recipe("clip")
def clip(d, _):
    shape = d.shape()
    low, high = (
        d.choice([d.number, d.number, lambda: d.operand(d.narrower(shape)), lambda: "None"])()
        for _ in range(2)
    )
    bounds = d.choice([(low, high), (low, high), (f"min={low}",), (f"max={high}",)])
    return d.either("clip", shape, *bounds)


@recipe("round")
def around(d, _):
    decimals = d.choice([None, 0, 1, 2, -1, -2])
    d.reach = TAME if decimals and decimals < 0 else d.reach
    return d.either("round", d.shape(), None if decimals is None else d.known(decimals))


@recipe("astype")
def astype(d, _):
    if d.chance(0.3):
        dtype = d.dtype("biu")
        return f"{d.array(d.shape(), 'biu')}.astype(np.{dtype})"
    dtype = d.type_text()
    if d.chance(0.2) and dtype.startswith("np."):
        return call(dtype, d.operand(d.shape()))
    return call(f"{d.array(d.shape())}.astype", dtype, d.flag("copy"))


@recipe("nan_to_num")
def nan_to_num(d, name):
    options = [d.maybe(each, lambda: d.known(d.uniform(-9, 9))) for each in ("nan", "posinf")]
    copy = d.maybe("copy", lambda: "False", 0.2)
    value = d.array(d.shape()) if copy else d.operand(d.shape())
    return call(f"np.{name}", value, copy, *options, d.maybe("neginf", lambda: -1))


@recipe("isclose allclose")
def isclose(d, name):
    shape = d.shape()
    tolerances = [d.maybe(each, lambda: d.known(d.uniform(0, 2))) for each in ("rtol", "atol")]
    first = d.operand(shape)
    second = first if d.chance(0.3) else d.operand(d.narrower(shape))
    return call(f"np.{name}", first, second, *tolerances, d.flag("equal_nan"))


@recipe("polyval")
def polyval(d, _):
    count = d.randint(1, 4)
    d.sums(count)
    return call("np.polyval", d.operand((count,)), d.operand(d.shape()))
