"""NumPy's universal functions in the notation. T stands for the result's type."""

import math

import numpy as np

from .errors import UnsupportedError
from .values import BOOL, FLOAT, UINT, DType


def _logarithm(base: int, dtype: DType) -> str:
    """Exact at the powers of the base, since the nearest is taken out first."""
    most = int(-math.log(np.finfo(np.promote_types(dtype, np.float32)).tiny, base))
    whole = f"min(max(round(log({{0}}) / {math.log(base)!r}), {-most}), {most})"
    return f"{whole} + log({{0}} / {base} ** {whole}) / {math.log(base)!r}"


def _hypotenuse(dtype: DType) -> str:
    """The squares must neither overflow nor vanish. A constant scale adds nothing to the slopes."""
    infinite = "{T}(inf) if abs({0}) == inf or abs({1}) == inf else "
    if dtype != FLOAT:
        return infinite + "{T}(sqrt(f64({0}) ** 2 + f64({1}) ** 2))"
    larger = "max(abs({0}), abs({1}))"
    scale = (
        f"({2.0**-600} if {larger} > {2.0**500} else {2.0**600} if {larger} < {2.0**-500} else 1)"
    )
    return infinite + f"sqrt(({{0}} * {scale}) ** 2 + ({{1}} * {scale}) ** 2) / {scale}"


# Half of exp(|x|) is finite a little beyond where that is.
_HALF_EXP = "exp(abs({0}) / 2) / 2 * exp(abs({0}) / 2)"
_IS_NEGATIVE = "({1} < 0 or {1} == 0 and 1 / {1} < 0)"
_LOG_OF_TWICE = f"log(abs({{0}})) + {math.log(2)!r}"

_FORMS: dict[np.ufunc, str] = {
    np.add: "{0} + {1}",
    np.subtract: "{0} - {1}",
    np.multiply: "{0} * {1}",
    np.true_divide: "{0} / {1}",
    np.floor_divide: "{0} // {1}",
    np.remainder: "{0} % {1}",
    np.power: "{0} ** {1}",
    np.negative: "-{0}",
    np.positive: "{0}",
    np.square: "{0} ** 2",
    np.conjugate: "{0}",
    np.absolute: "abs({0})",
    np.fabs: "abs({0})",
    np.sign: "{T}(1) if {0} > 0 else {T}(-1) if {0} < 0 else {0} * 0 if {0} != {0} else {T}(0)",
    np.copysign: f"-abs({{0}}) if {_IS_NEGATIVE} else abs({{0}})",
    np.maximum: "max({0}, {1})",
    np.minimum: "min({0}, {1})",
    np.exp: "exp({0})",
    np.exp2: "2 ** {0}",
    np.expm1: "expm1({0})",
    np.log: "log({0})",
    np.log1p: "log1p({0})",
    # Each side is exact, so that slopes of any order are right at a tie.
    np.logaddexp: "{0} if {0} == {1} and abs({0}) == inf else "
    "{0} + log1p(exp({1} - {0})) if {0} >= {1} else {1} + log1p(exp({0} - {1}))",
    np.fmax: "{0} if {1} != {1} else {1} if {0} != {0} else max({0}, {1})",
    np.fmin: "{0} if {1} != {1} else {1} if {0} != {0} else min({0}, {1})",
    np.deg2rad: f"{{0}} * {math.pi / 180!r}",
    np.radians: f"{{0}} * {math.pi / 180!r}",
    np.rad2deg: f"{{0}} * {180 / math.pi!r}",
    np.degrees: f"{{0}} * {180 / math.pi!r}",
    np.sqrt: "sqrt({0})",
    np.sin: "sin({0})",
    np.cos: "cos({0})",
    np.tan: "sin({0}) / cos({0})",
    np.sinh: "(expm1({0}) - expm1(-{0})) / 2 if abs({0}) < 80 "
    f"else {_HALF_EXP} * (1 if {{0}} > 0 else -1)",
    np.cosh: f"(exp({{0}}) + exp(-{{0}})) / 2 if abs({{0}}) < 80 else {_HALF_EXP}",
    np.tanh: "tanh({0})",
    np.arcsin: "atan2({0}, sqrt((1 - {0}) * (1 + {0})))",
    np.arccos: "atan2(sqrt((1 - {0}) * (1 + {0})), {0})",
    np.arctan: "atan2({0}, {T}(1))",
    np.arctan2: "atan2({0}, {1})",
    np.arcsinh: f"({_LOG_OF_TWICE}) * (1 if {{0}} > 0 else -1) if abs({{0}}) > 1e9 "
    "else -log1p({0} ** 2 / (1 + sqrt(1 + {0} ** 2)) - {0}) if {0} < 0 "
    "else log1p({0} ** 2 / (1 + sqrt(1 + {0} ** 2)) + {0})",
    np.arccosh: f"{_LOG_OF_TWICE} if {{0}} > 1e9 "
    "else log1p({0} - 1 + sqrt({0} - 1) * sqrt({0} + 1))",
    np.arctanh: "(log1p({0}) - log1p(-{0})) / 2",
    np.floor: "floor({0})",
    np.ceil: "ceil({0})",
    np.trunc: "ceil({0}) if {0} < 0 else floor({0})",
    np.rint: "round({0})",
    np.bitwise_and: "{0} & {1}",
    np.bitwise_or: "{0} | {1}",
    np.bitwise_xor: "{0} ^ {1}",
    np.invert: "~{0}",
    np.left_shift: "{0} << {1}",
    np.right_shift: "{0} >> {1}",
    np.isnan: "{0} != {0}",
    np.isinf: "abs({0}) == inf",
    np.isfinite: "abs({0}) < inf",
    np.logical_and: "{0} != 0 and {1} != 0",
    np.logical_or: "{0} != 0 or {1} != 0",
    np.logical_xor: "({0} != 0) != ({1} != 0)",
    np.logical_not: "{0} == 0",
}

COMPARISONS: dict[np.ufunc, str] = {
    np.less: "<",
    np.less_equal: "<=",
    np.greater: ">",
    np.greater_equal: ">=",
    np.equal: "==",
    np.not_equal: "!=",
}
_FORMS |= {ufunc: f"{{0}} {sign} {{1}}" for ufunc, sign in COMPARISONS.items()}

_ON_TRUTHS: dict[np.ufunc, str] = {
    **dict.fromkeys([np.add, np.maximum, np.fmax, np.logical_or], "{0} | {1}"),
    **dict.fromkeys([np.multiply, np.minimum, np.fmin, np.logical_and], "{0} & {1}"),
    np.logical_not: "~{0}",
    np.absolute: "{0}",
}
_ON_INTEGERS: dict[np.ufunc, str] = dict.fromkeys([np.floor, np.ceil, np.trunc], "{0}")

# With the top bit flipped, an i64 has the order of the uint64 whose bits it holds.
_TOP_BIT = f"i64({-(2**63)})"
FLIPPED = f"{{0}} ^ {_TOP_BIT}"
_A, _B = f"({{0}} ^ {_TOP_BIT})", f"({{1}} ^ {_TOP_BIT})"
_HALF = f"({{0}} >> 1 & i64({2**63 - 1}))"
# Twice the quotient of the half is at most 1 too small.
_ROUGH = f"(i64(0) if {{1}} < 0 else {_HALF} // {{1}} * 2)"
_QUOTIENT = f"({_ROUGH} + i64((({{0}} - {_ROUGH} * {{1}}) ^ {_TOP_BIT}) >= {_B}))"

_ON_UINT64: dict[np.ufunc, str] = {
    **{ufunc: f"{_A} {sign} {_B}" for ufunc, sign in COMPARISONS.items()},
    **dict.fromkeys([np.maximum, np.fmax], f"max({_A}, {_B}) ^ {_TOP_BIT}"),
    **dict.fromkeys([np.minimum, np.fmin], f"min({_A}, {_B}) ^ {_TOP_BIT}"),
    np.absolute: "{0}",
    np.sign: "i64({0} != 0)",
    np.floor_divide: f"i64(0) if {{1}} == 0 else {_QUOTIENT}",
    np.remainder: f"i64(0) if {{1}} == 0 else {{0}} - {_QUOTIENT} * {{1}}",
    np.right_shift: f"{{0}} if {{1}} == 0 else {_HALF} >> ({{1}} - 1)",
    # An odd number's powers repeat every 2 ** 62, and an even one's end in 0.
    np.power: f"{{0}} ** ({{1}} if {{1}} >= 0 else {{1}} & i64({2**63 - 1}) | i64({2**62}))",
}

_IS_INFINITE = "abs(real({0})) == inf or abs(imag({0})) == inf"
_AS_FOR_REALS = """add subtract multiply true_divide power negative positive absolute exp log sqrt
sin cos tanh equal not_equal logical_not"""
_ON_COMPLEX: dict[np.ufunc, str] = {
    **{getattr(np, name): _FORMS[getattr(np, name)] for name in _AS_FOR_REALS.split()},
    np.square: "{0} ** 2",
    np.conjugate: "conj({0})",
    np.sign: "{0} if {0} == 0 else {0} / abs({0})",
    np.exp2: f"exp({{0}} * {math.log(2)!r})",
    np.expm1: "complex(expm1(real({0})) * cos(imag({0})) - 2 * sin(imag({0}) / 2) ** 2, "
    "exp(real({0})) * sin(imag({0})))",
    np.log1p: "log(1 + {0})",
    np.log2: f"log({{0}}) / {math.log(2)!r}",
    np.log10: f"log({{0}}) / {math.log(10)!r}",
    np.tan: "tanh({0} * 1j) * -1j",
    np.sinh: "sin({0} * 1j) * -1j",
    np.cosh: "cos({0} * 1j)",
    np.rint: "complex(round(real({0})), round(imag({0})))",
    np.isnan: "isnan({0})",
    np.isinf: _IS_INFINITE,
    np.isfinite: "abs(real({0})) < inf and abs(imag({0})) < inf",
}


def is_supported(ufunc: np.ufunc) -> bool:
    return ufunc in _FORMS or ufunc in (np.log2, np.log10, np.hypot)


def form_of(ufunc: np.ufunc, working: DType) -> str:
    """`working` is the type to which the operands are converted."""
    if not is_supported(ufunc):
        raise UnsupportedError(f"np.{ufunc.__name__} is not supported")
    if working.kind == "c":
        if ufunc not in _ON_COMPLEX:
            raise UnsupportedError(f"np.{ufunc.__name__} is not supported for complex numbers")
        return _ON_COMPLEX[ufunc]
    if ufunc in (np.log2, np.log10):
        return _logarithm(2 if ufunc is np.log2 else 10, working)
    if ufunc is np.hypot:
        return _hypotenuse(working)
    if working.kind != "f" and ufunc in _ON_INTEGERS:
        return _ON_INTEGERS[ufunc]
    special = {BOOL: _ON_TRUTHS, UINT: _ON_UINT64}.get(working, {})
    return special.get(ufunc, _FORMS[ufunc])
