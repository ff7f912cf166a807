"""Programs of complex numbers. They stay finite, where NumPy's own results depend on its build."""

from .drawing import TAME, call
from .recipes import recipe

UFUNCS = """abs sign sqrt square exp exp2 expm1 log log1p log2 log10 sin cos tan sinh cosh tanh
arcsin arccos arctan arcsinh arccosh arctanh rint isnan isinf isfinite negative logical_not"""
OF_CMATH = """exp log log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh
phase polar rect isnan isinf isfinite"""


def tame(d, degree=1):
    d.sums(degree)
    d.reach = TAME


@recipe("real imag conj angle iscomplexobj isrealobj")
def parts(d, name):
    tame(d)
    value = d.array(d.shape(), "ccfi")
    attribute = {"real": ".real", "imag": ".imag", "conj": ".conj()"}.get(name)
    return value + attribute if attribute and d.chance() else call(f"np.{name}", value)


@recipe("complex_ufuncs")
def ufuncs(d, _):
    tame(d, 3)
    return call(f"np.{d.choice(UFUNCS.split())}", d.array(d.shape(0, 2), "c"))


@recipe("complex_operators")
def operators(d, _):
    tame(d, 2)
    shape, sign = d.shape(0, 2), d.choice(["+", "-", "*", "/", "==", "!=", "**"])
    if sign == "**":
        return f"{d.array(shape, 'c')} ** {d.choice([0, 1, 2, 3, -1, -2, 0.5, 1.5, 0.5j])}"
    other = d.choice([f"({d.operand(d.narrower(shape), 'cif')} + 1)", "(2 - 1j)"])
    return f" {sign} ".join(d.sample([d.array(shape, "c"), other], 2))


@recipe("complex_sums")
def sums(d, _):
    tame(d, 2)
    shape = (d.randint(1, 3), d.randint(2, 3))
    z, other = d.array(shape, "c"), d.array(shape, "cf")
    return d.choice(
        [
            f"np.{d.choice(['sum', 'prod', 'mean', 'var', 'std', 'cumsum', 'cumprod'])}({z}, 1)",
            f"np.{d.choice(['sum', 'trace', 'any', 'count_nonzero', 'linalg.norm', 'cov'])}({z})",
            f"np.{d.choice(['vdot', 'inner', 'outer', 'isclose'])}({z}, {other})",
            f"{z} @ {other}.T",
        ]
    )


@recipe("python:complex")
def of_parts(d, _):
    tame(d)
    return call("complex", *(d.scalar("ifc") for _ in range(d.randint(1, 2))))


@recipe("cmath")
def of_cmath(d, _):
    tame(d, 3)
    name = d.choice(OF_CMATH.split())
    values = [d.scalar("f"), d.scalar("f")] if name == "rect" else [f"{d.scalar('c')} + 0.25j"]
    return call(f"cmath.{name}", *values)
