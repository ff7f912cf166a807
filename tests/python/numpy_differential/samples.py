"""Programs of sorting, counting and interpolating, and of lengths that data decide."""

from .drawing import TAME, call
from .recipes import recipe
from .reductions import over_axes


@recipe("sort argsort")
def sort(d, name):
    shape = d.shape(1)
    axis = d.maybe("axis", lambda: d.known(d.choice([None, d.axis(len(shape))])))
    if name == "sort" and d.chance(0.3):
        return [f"r = {d.array(shape)}", f"r.sort({d.axis(len(shape))})"]
    # Of equal elements, only a stable sort has one order.
    return call(f"np.{name}", d.operand(shape), axis, "kind='stable'")


@recipe("unique")
def unique(d, _):
    return call("np.unique", d.operand(d.shape(1, 2)), d.flag("return_counts"))


@recipe("take_along_axis")
def take_along_axis(d, _):
    shape = tuple(max(length, 1) for length in d.shape(1))
    axis = d.randrange(len(shape))
    picks = d.positions((*shape[:axis], d.randint(1, 3), *shape[axis + 1 :]), shape[axis])
    return call("np.take_along_axis", d.array(shape), f"np.array({picks})", axis)


@recipe("median quantile percentile")
def order_statistics(d, name):
    d.sums()
    d.reach = d.reach if name == "median" else TAME
    shape = tuple(max(length, 1) for length in d.shape(1))
    options = [over_axes(d, shape), d.flag("keepdims")]
    if name == "median":
        return call("np.median", d.operand(shape), *options)
    shares = [
        d.choice([0.0, 1.0, 0.5, d.random()]) * (100 if name == "percentile" else 1) for _ in "ab"
    ]
    method = d.maybe("method", lambda: repr(d.choice(["lower", "higher", "nearest", "midpoint"])))
    q = d.known(d.choice([shares[0], shares]))
    return call(f"np.{name}", d.operand(shape, "iuf"), q, *options, method)


@recipe("searchsorted")
def searchsorted(d, _):
    table = f"np.sort({d.array((d.length(),), 'if')})"
    side = d.maybe("side", lambda: repr(d.choice(["left", "right"])))
    return call("np.searchsorted", table, d.operand(d.shape(0, 2), "if"), side)


def ascending(d, length):
    d.reach = TAME
    return f"np.cumsum({d.array((length,), dtype='float64')} + 0.125)"


@recipe("interp")
def interp(d, _):
    d.sums(2)
    length = max(d.length(), 1)
    knots, values = ascending(d, length), d.operand((length,), "if")
    ends = [d.maybe(each, lambda: d.number("if"), 0.3) for each in ("left", "right")]
    options = ["period=100.3"] if d.chance(0.2) else ends
    return call("np.interp", d.operand(d.shape(0, 2), "if"), knots, values, *options)


@recipe("gradient")
def gradient(d, _):
    d.sums(2)
    d.reach = TAME
    shape = tuple(length + 3 for length in d.shape(1, 2))
    axis = d.axis(len(shape))
    options = d.choice([[], ["0.5"], [ascending(d, shape[axis]), f"axis={axis}"]])
    order = d.maybe("edge_order", lambda: d.known(d.randint(1, 2)))
    return call("np.gradient", d.array(shape, "if"), *options, order)


@recipe("bincount")
def bincount(d, _):
    d.sums()
    d.reach, shape = TAME, (max(d.length(), 1),)
    weights = d.maybe("weights", lambda: d.operand(shape))
    least = d.maybe("minlength", lambda: d.known(d.randint(0, 40)))
    return call("np.bincount", d.array(shape, "bi"), weights, least)


@recipe("histogram")
def histogram(d, _):
    d.sums()
    d.reach, shape = TAME, d.shape(1, 2)
    bins = ascending(d, d.randint(2, 5)) if d.chance(0.3) else d.known(d.randint(1, 10))
    limits = d.maybe("range", lambda: d.known(d.choice([(0, 3), (0.5, 9.5), (1, 1)])))
    weights = d.maybe("weights", lambda: d.array(shape, dtype=d.choice(["int64", "float64"])))
    values = d.array(shape, dtype=d.choice(["int32", "uint8", "float32", "float64"]))
    return call("np.histogram", values, bins, limits, weights, d.flag("density", 0.2))


@recipe("nonzero flatnonzero argwhere")
def nonzero(d, name):
    name = d.choice([name, "where"]) if name == "nonzero" else name
    return call(f"np.{name}", d.operand(d.shape(1)))


@recipe("gathered")
def gathered(d, _):
    shape = d.shape(1)
    first = d.randrange(len(shape))
    mask = d.array(shape[first : d.randint(first + 1, len(shape))], "b")
    picked = f"x[{':, ' * first}{mask}]"
    uses = [
        [f"r = {picked}"],
        [f"r = {picked}.T"],
        [f"r = len({picked}), {picked}[1:], {picked}[::-2]"],
        [f"r = np.concatenate([{picked}, {picked}], {first})"],
        [f"{picked} = 1", "r = x"],
        [f"{picked} = np.flip({picked}, {first})", "r = x"],
    ]
    return [f"x = {d.array(shape)}", *d.choice(uses)]


@recipe("while")
def waiting(d, _):
    values, limit = d.array((d.randint(1, 5),), "if"), d.number("i")
    bodies = [
        ["t += 1"],
        ["if x[at] < 0:", "    break", "t += 1"],
        ["if x[at] > 1:", "    at += 1", "    continue", "t += 2"],
        ["if x[at] > 2:", "    return -at"],
    ]
    return [
        f"x, at, t = {values}, 0, 0",
        f"while at < len(x) and x[at] != {limit}:",
        *(f"    {line}" for line in [*d.choice(bodies), "at += 1"]),
        *d.choice([[], ["else:", "    t += 100"]]),
        "r = 10 * t + at",
    ]


@recipe("growing")
def growing(d, _):
    d.sums()
    item = d.choice(["v", "v + v", "(v, v)"])
    return [
        f"x = {d.array((d.length(), *d.shape(0, 1)), 'if')}",
        "kept = []",
        "for v in x:",
        "    if np.any(v > 0):",
        f"        kept.append({item})",
        f"r = {d.choice(['kept', 'len(kept)', 'kept[::-1]', 'kept[-2:]'])}",
    ]


@recipe("mgrid ogrid")
def grid(d, name):
    d.floor = 9.0
    lines = [f"{d.known(d.randint(-2, 1))}:{d.choice(['3', '9:2', '2:4j', '3:0.5'])}" for _ in "ab"]
    return f"np.{name}[{', '.join(lines[: d.randint(1, 2)])}]"
