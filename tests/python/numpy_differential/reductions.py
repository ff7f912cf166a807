"""Programs of reductions and products."""

from .drawing import ANY, call
from .recipes import recipe


def over_axes(d, shape, *, several=True):
    axis = (
        d.axes(len(shape)) if several else d.choice([None, d.axis(len(shape))] if shape else [None])
    )
    return d.choice(["axis=", ""]) + d.known(axis) if d.chance(0.7) else None


@recipe("sum prod mean nansum var std")
def totals(d, name):
    d.sums({"var": 2, "prod": 0}.get(name, 1))
    shape = d.shape(0, 2 if name == "prod" else 3)
    # The mean of nothing is NaN, which is no particular integer.
    dtype = d.maybe_dtype("f" if name in ("var", "std") or (name == "mean" and 0 in shape) else ANY)
    ddof = d.maybe("ddof", lambda: d.known(d.choice([0, 1, 1, 2, 7, 0.5])))
    options = [over_axes(d, shape), dtype, d.flag("keepdims")]
    if name == "nansum":
        return call("np.nansum", d.operand(shape), *options)
    initial = d.maybe("initial", lambda: d.number("i"), 0.15)
    last = {"var": ddof, "std": ddof, "mean": None}.get(name, initial)
    return d.either(name, shape, *options, last)


@recipe("max min any all argmax argmin count_nonzero")
def picks(d, name):
    shape = d.shape()
    options = [over_axes(d, shape, several=not name.startswith("arg")), d.flag("keepdims")]
    if name == "count_nonzero":
        return call("np.count_nonzero", d.operand(shape), *options)
    initial = d.maybe("initial", lambda: d.number("i"), 0.25 if name in ("max", "min") else 0)
    return d.either(name, shape, *options, initial)


@recipe("cumsum cumprod")
def running(d, name):
    d.sums(name == "cumsum")
    shape, dtype = d.shape(0, 2), d.maybe_dtype()
    return d.either(name, shape, over_axes(d, shape, several=False), dtype)


@recipe("masked")
def masked(d, _):
    d.sums(2)
    name = d.choice(["sum", "any", "all", "mean", "var", "std"])
    shape = d.shape(1)
    picked = f"x[{d.choice(['x > 1', 'x != 0', d.array(shape, 'b')])}]"
    value = d.choice([picked, f"abs({picked})", f"({picked} + {d.number('i')})"])
    return [
        f"x = {d.array(shape)}",
        f"r = {d.choice([f'np.{name}({value})', f'{value}.{name}()'])}",
    ]


@recipe("average")
def average(d, _):
    d.sums(2)
    shape = d.shape(1)
    values, axis = d.operand(shape), d.choice([None, d.axis(len(shape))])
    # Weights that cancel would magnify the rounding without limit.
    own = shape if axis is None or d.chance() else (shape[axis],)
    weights = d.maybe("weights", lambda: f"np.maximum({d.operand(own, 'iuf')}, 1)", 0.7)
    return call(
        "np.average", values, d.known(axis), weights, d.flag("returned", 0.2), d.flag("keepdims")
    )


@recipe("trace")
def trace(d, _):
    d.sums()
    shape, dtype = d.shape(2), d.maybe_dtype()
    axes = d.sample(range(len(shape)), 2) if d.chance(0.3) else []
    return d.either("trace", shape, d.known(d.randint(-2, 2)), *axes, dtype)


@recipe("cov")
def cov(d, _):
    d.sums(2)
    shape = tuple(max(length, 1) for length in d.shape(1, 2))
    other = d.operand(shape) if d.chance(0.3) else None
    options = [d.flag("rowvar"), d.flag("bias", 0.2), d.maybe("ddof", lambda: d.randint(0, 4))]
    return call("np.cov", d.operand(shape), other, *options)


@recipe("trapezoid")
def trapezoid(d, _):
    d.sums(2)
    shape = d.shape(1)
    axis = d.axis(len(shape)) if d.chance() else -1
    spacings = [
        lambda: None,
        lambda: d.operand(d.choice([shape, (shape[axis],)])),
        lambda: f"dx={d.number('if')}",
    ]
    return call("np.trapezoid", d.operand(shape), d.choice(spacings)(), f"axis={d.known(axis)}")


@recipe("linalg.norm")
def norm(d, _):
    d.sums()
    shape = d.shape(1)
    axes = tuple(d.sample(range(len(shape)), d.randint(1, min(len(shape), 2))))
    orders = [None, 1, float("inf"), float("-inf"), -1]
    orders += [2, 2, 0, 3, 1.5] if len(axes) == 1 else [None, "fro"]
    axis = None if len(axes) == len(shape) and d.chance() else axes if axes[1:] else axes[0]
    order = d.known(d.choice(orders))
    return call("np.linalg.norm", d.operand(shape), order, d.known(axis), d.flag("keepdims"))


def factors(d, *shapes):
    d.sums(len(shapes))
    if d.chance():
        return [d.operand(shape) for shape in shapes]
    dtype = d.dtype()
    return [d.array(shape, dtype=dtype) for shape in shapes]


@recipe("@ matmul")
def matmul(d, name):
    inner, batch = d.length(), d.shape(0, 1) if d.chance(0.4) else ()
    left = (inner,) if d.chance(0.3) else (*d.narrower(batch), d.length(), inner)
    right = (inner,) if d.chance(0.3) else (*batch, inner, d.length())
    a, b = factors(d, left, right)
    return f"{a} @ {b}" if name == "@" else call("np.matmul", a, b)


@recipe("dot inner")
def dot(d, name):
    inner, left, right = d.length(), d.shape(0, 1), d.shape(0, 2)
    place = max(len(right) - 1, 0) if name == "dot" else len(right)
    shapes = [(*left, inner), (*right[:place], inner, *right[place:])]
    return call(f"np.{name}", *factors(d, *(() if d.chance(0.1) else each for each in shapes)))


@recipe("vdot outer")
def flat_products(d, name):
    shape = d.shape(0, 2)
    return call(f"np.{name}", *factors(d, shape, shape[::-1] if name == "vdot" else d.shape(0, 2)))


@recipe("tensordot")
def tensordot(d, _):
    shared, left, right = d.shape(0, 2), d.shape(0, 1), d.shape(0, 1)
    if not shared:
        # With a lone 0, NumPy's BLAS skips the product, and with it the other factor's NaN.
        left, right = left or (2,), right or (2,)
    if d.chance():
        return call(
            "np.tensordot", *factors(d, left + shared, shared + right), d.known(len(shared))
        )
    count = len(shared)
    axes = list(range(count)), [-1 - each for each in range(count)]
    return call("np.tensordot", *factors(d, shared + left, right + shared[::-1]), d.known(axes))


EINSUMS = """ij,jk->ik ij,jk ii ii->i ij->ji ij-> ij->j i,i i,j ij,ij->i bij,bjk->bik ...i,...i
i,ij,j ij,jk,kl->il ...ij->...ji ji iij->j ,i->i Ba,aA"""


@recipe("einsum")
def einsum(d, _):
    subscripts, lengths = d.choice(EINSUMS.split()), {}
    terms = subscripts.partition("->")[0].replace("...", "z").split(",")
    shapes = [tuple(lengths.setdefault(each, d.length()) for each in term) for term in terms]
    if len(terms) > 1 and shapes[0] and d.chance(0.15):
        shapes[0] = (1, *shapes[0][1:])
    return call("np.einsum", repr(subscripts), *factors(d, *shapes))


@recipe("cross")
def cross(d, _):
    batch = d.shape(0, 1)
    if d.chance(0.3):
        return call("np.cross", *factors(d, (3, *batch), (3, *batch)), "axis=0")
    return call("np.cross", *factors(d, (*batch, 3), (*d.narrower(batch), 3)))


@recipe("convolve")
def convolve(d, _):
    mode = d.choice([None, "'full'", "'same'", "mode='valid'"])
    return call("np.convolve", *factors(d, (d.length(),), (d.length(),)), mode)
