"""Programs of subscripts, branches, loops, and Python's own functions."""

import math

from .drawing import TAME, call
from .elementwise import OPERATORS
from .recipes import recipe


def a_slice(d):
    bounds = [d.known(d.randint(-6, 6)) if d.chance(0.4) else "" for _ in range(2)]
    return ":".join([*bounds, d.choice(["", "", "2", "-1", "-2"])])


def a_key(d, shape):
    table, parts = tuple(max(each, 1) for each in d.shape(1, 2)), []
    for length in shape:
        ways = [
            lambda: a_slice(d),
            lambda: a_slice(d),
            lambda length=length: d.positions((), length),
            lambda length=length: d.positions(d.narrower(table), length),
        ]
        parts.append(d.choice(ways if length else ways[:1])())
    if d.chance(0.4):
        first = d.randint(0, len(parts))
        parts[first : first + d.randint(0, 1)] = ["..."]
    if d.chance(0.25):
        parts.insert(d.randint(0, len(parts)), "None")
    return ", ".join(parts) or "()"


@recipe("subscripts")
def subscripts(d, _):
    shape = d.shape(0, 4)
    return f"{d.array(shape)}[{a_key(d, shape)}]"


@recipe("assignment")
def assignment(d, _):
    shape, way = d.shape(1), d.choice(["number", "number", "any", "own", "update", "mask"])
    d.reach = TAME if way == "any" else d.reach
    lines = [f"r = {d.array(shape)}"]
    if way == "mask":
        mask = d.choice([d.array(shape, "b"), "r > 1"])
        value = d.choice([d.number("bi"), f"r[{mask}] * 2"])
        return [*lines, f"r[{mask}] {d.choice(['=', '+='])} {value}"]
    target = f"r[{a_key(d, shape)}]"
    changes = {
        "number": lambda: f"= {d.number('bi')}",
        "any": lambda: f"= {d.operand(d.choice([(), (1,)]))}",
        "own": lambda: f"= {target} * 2",
        "update": lambda: f"{d.choice('+-*')}= {d.number('bi')}",
    }
    return [*lines, f"{target} {changes[way]()}"]


@recipe("slices_from_data")
def slices_from_data(d, _):
    d.sums(2)
    length = d.randint(2, 6)
    lines = [f"x = {d.array((length,), 'if')}", f"at = {d.positions((), length)}", "at = int(at)"]
    uses = [
        ["at = abs(at)", "x[at + 1 :] = x[at:-1]", "r = x"],
        ["at = abs(at)", "r = np.sum(x[at:] * x[: len(x) - at])"],
        ["at = abs(at)", "r = x[at:] @ x[::-1][at:]"],
        ["at = abs(at)", "x[:at] += x[len(x) - at :]", "r = x"],
        ["r = x[:at].sum()"],
    ]
    return lines + d.choice(uses)


def then(d):
    """What is done with a number shows whether it computes as Python's or as NumPy's."""
    d.has_one_type = False
    # The manual says that a constant may become a float32, which float16 would show.
    factors = d.array((2,), dtype=d.choice(["int8", "int32", "int64", "float32", "float64"]))
    return d.choice(["t", "t", "t - 1", "t + t", "t > 2", "-t", f"t * {factors}"])


def rivals(d):
    """A dtype, and one of Python's numbers that a variable may hold in place of one of that."""
    dtype = d.dtype("iuf")
    # An integer of 64 bits that meets a float becomes a float.
    kinds = "i" if dtype in ("int64", "uint64") else "iif"
    start = d.choice([-1, 0, 1, 300, 70000] if d.choice(kinds) == "i" else [0.1, -math.inf, 1e30])
    return dtype, d.known(start)


@recipe("branches")
def branches(d, _):
    dtype, start = rivals(d)
    value, test = f"{d.array((), dtype=dtype)}[()]", d.array((), "b")
    ways = [
        [f"t = {start}", f"if {test}:", f"    t = {value}"],
        [f"t = {start} if {test} else {value}"],
        [f"t = {value} or {start}"],
    ]
    return [*d.choice(ways), f"r = {then(d)}"]


@recipe("loops")
def loops(d, _):
    d.sums()
    dtype, start = rivals(d)
    bodies = [
        [f"if v {d.choice('<>')} t:", "    t = v"],
        [f"t = {d.choice(['min', 'max'])}(t, v)"],
        ["if v > 1:", "    t = v", "    break"],
        ["if v > 1:", "    continue", "t += v"],
        ["t = t + v"],
    ]
    head = [f"t = {start}", f"for v in {d.array((d.length(),), dtype=dtype)}:"]
    return [*head, *(f"    {line}" for line in d.choice(bodies)), f"r = {then(d)}"]


@recipe("sequences")
def sequences(d, _):
    d.reach = TAME
    items, others = (d.listed((d.randint(1, 3),), "if") for _ in range(2))
    x = d.array((3,), "if")
    return d.choice(
        [
            f"{items} == {d.choice([items, others])}",
            f"[{x}[0], 1] != [{x}[0], {d.number('i')}]",
            f"{d.number('i')} in {items}",
            f"isinstance({items}, list), type({items}) is tuple, len({items} * {d.known(2)})",
            f"np.array({items} + {items})",
            f"[k * v + w for k, (v, w) in enumerate(zip({x}, reversed({items})))]",
            [f"x = {x}", "lazy = (v * 2 for v in x)", "x[0] = 7", "r = list(lazy)"],
        ]
    )


@recipe("python:max python:min")
def extremes(d, name):
    name, (dtype, other) = name.partition(":")[2], rivals(d)
    if d.chance(0.25):
        return call(name, d.operand((d.randint(1, 4),)))
    values = d.sample([f"{d.array((), dtype=dtype)}[()]", other], 2)
    return [f"t = {call(name, *values)}", f"r = {then(d)}"]


@recipe("python:sum python:any python:all math.prod")
def folds(d, name):
    d.sums(4 if name == "math.prod" else 1)
    name = name.removeprefix("python:")
    shape = d.shape(1, 2) if name == "sum" else (d.randint(0, 4),)
    d.reach = TAME if name == "math.prod" else d.reach
    items = d.choice(["{}", "{}", "(v for v in {})"]).format(d.array(shape))
    return call(name, items, d.scalar() if name == "sum" and d.chance(0.3) else None)


@recipe("python:abs python:int python:float python:bool python:len")
def conversions(d, name):
    name = name.partition(":")[2]
    d.reach = TAME if name == "int" else d.reach
    shape = {"abs": d.shape(), "len": d.shape(1)}.get(name, ())
    return call(name, d.operand(shape))


@recipe("python:round")
def rounding(d, _):
    digits = d.choice([None, None, 0, 1, 2, -1])
    d.reach = TAME if digits in (None, -1) else d.reach
    tie = d.parameter(lambda rng: rng.randrange(-995, 999, 10) / 10 ** ((digits or 0) + 1))
    value = tie if digits != -1 and d.chance(0.4) else d.scalar("iuf" if digits != -1 else "i")
    return call("round", value, None if digits is None else d.known(digits))


@recipe("python:divmod python:pow python_numbers")
def arithmetic(d, name):
    a, b = (d.number() if name == "python_numbers" else d.scalar() for _ in range(2))
    sign = d.choice(list(OPERATORS.values()))
    if name == "python:pow" or sign in ("**", "<<"):
        b = f"({d.known(d.randint(-2, 5))})"
    return f"{a} {sign} {b}" if name == "python_numbers" else call(name.partition(":")[2], a, b)


OF_ONE = """exp exp2 expm1 log1p log2 log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh
acosh atanh fabs radians degrees floor ceil trunc isnan isinf isfinite erf"""
OF_TWO = "log atan2 pow hypot copysign isclose"


@recipe(" ".join(f"math.{name}" for name in f"{OF_ONE} {OF_TWO}".split()))
def of_math(d, name):
    own = name.removeprefix("math.")
    count = {"log": d.randint(1, 2), "hypot": d.randint(1, 3)}.get(own, 1 + (own in OF_TWO.split()))
    d.reach = TAME if d.chance(0.3) else d.reach
    tolerance = d.maybe(d.choice(["rel_tol", "abs_tol"]), lambda: 0.7) if own == "isclose" else None
    return call(name, *(d.scalar("ifff") for _ in range(count)), tolerance)
