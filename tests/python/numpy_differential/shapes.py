"""Programs that move elements about, and that make arrays."""

import math

from .drawing import ANY, TAME, call
from .recipes import recipe


@recipe("reshape")
def reshape(d, name):
    shape = d.shape()
    merged = [math.prod(shape[:2]), *shape[2:]]
    new = d.choice([merged, [*shape[::-1]], [1, *shape], [math.prod(shape)]]) or [1]
    if d.chance():
        new[d.randrange(len(new))] = -1
    if d.chance(0.3):
        return call(f"{d.array(shape)}.reshape", *map(d.known, new))
    return d.either(name, shape, d.known(tuple(new)), d.maybe("order", lambda: "'C'", 0.1))


@recipe("ravel flatten copy .T")
def whole(d, name):
    if name in ("ravel", "copy"):
        return d.either(name, d.shape())
    return d.array(d.shape()) + (".T" if name == ".T" else ".flatten()")


@recipe("shape ndim size")
def measures(d, name):
    return d.choice(
        [lambda: f"np.{name}({d.operand(d.shape())})", lambda: f"{d.array(d.shape())}.{name}"]
    )()


@recipe("item")
def item(d, _):
    return f"{d.array((1,) * d.randint(0, 2), 'bif')}.item()"


@recipe("fill")
def fill(d, _):
    d.reach = TAME if d.chance() else d.reach
    return [
        f"r = {d.array(d.shape())}",
        f"r.fill({d.scalar() if d.reach == TAME else d.number('bi')})",
    ]


@recipe("transpose")
def transpose(d, name):
    shape = d.shape()
    order = [each - len(shape) * d.chance() for each in d.sample(range(len(shape)), len(shape))]
    return d.either(name, shape, d.known(order) if d.chance() else None)


@recipe("swapaxes")
def swapaxes(d, name):
    shape = d.shape(1)
    return d.either(name, shape, *(d.known(d.axis(len(shape))) for _ in range(2)))


@recipe("moveaxis")
def moveaxis(d, _):
    shape = d.shape(1, 4)
    count = d.randint(0, len(shape))
    ends = [d.sample(range(len(shape)), count) if count else d.axis(len(shape)) for _ in range(2)]
    return call("np.moveaxis", d.operand(shape), *map(d.known, ends))


@recipe("squeeze")
def squeeze(d, name):
    shape = list(d.shape())
    place = d.randint(0, len(shape))
    shape.insert(place, 1)
    return d.either(
        name, tuple(shape), d.maybe("axis", lambda: d.known(d.choice([place, 0, (place,)])))
    )


@recipe("expand_dims")
def expand_dims(d, _):
    shape = d.shape()
    axis = d.choice([d.axis(len(shape) + 1), tuple(d.sample(range(len(shape) + 2), 2))])
    return call("np.expand_dims", d.operand(shape), d.known(axis))


@recipe("broadcast_to")
def broadcast_to(d, _):
    shape = d.shape()
    return call("np.broadcast_to", d.operand(d.narrower(shape)), d.known(shape))


@recipe("flip")
def flip(d, _):
    shape = d.shape()
    return call("np.flip", d.operand(shape), d.known(d.axes(len(shape))))


@recipe("roll")
def roll(d, _):
    shape = d.shape(1)
    shift = d.choice([d.randint(-7, 7), d.randint(-2, 2), (d.randint(-3, 3), d.randint(-3, 3))])
    axis = d.choice([None, d.axis(len(shape)), (d.axis(len(shape)), d.axis(len(shape)))])
    return call("np.roll", d.operand(shape), d.known(shift), d.known(axis))


def along(d, shape, axis):
    """An operand that differs from the shape only along the axis."""
    lengths = list(shape)
    lengths[axis] = d.length()
    return d.operand(tuple(lengths))


def sequence(d, items):
    return d.choice(["[{}]", "({},)"]).format(", ".join(items))


@recipe("concatenate append")
def concatenate(d, name):
    shape, dtype = d.shape(1), d.maybe_dtype("f", 0.15) if name == "concatenate" else None
    axis = d.choice([None, d.axis(len(shape)), 0])
    parts = [along(d, shape, axis or 0) for _ in range(2 if name == "append" else d.randint(1, 3))]
    if axis is None and d.chance():
        d.reach = TAME
        parts[-1] = d.scalar()
    given = parts if name == "append" else [sequence(d, parts)]
    return call(f"np.{name}", *given, f"axis={d.known(axis)}", dtype)


@recipe("stack hstack vstack column_stack")
def stack(d, name):
    shape = d.shape(0, 2)
    dtype = None if name == "column_stack" else d.maybe_dtype("f", 0.15)
    axis = d.maybe("axis", lambda: d.known(d.axis(len(shape) + 1))) if name == "stack" else None
    if d.chance(0.1):
        return call(f"np.{name}", d.array((2, *shape)), axis, dtype)
    parts = sequence(d, [d.operand(shape) for _ in range(d.randint(1, 3))])
    return call(f"np.{name}", parts, axis, dtype)


def pairs(d, rank, draw):
    return d.choice([draw(), (draw(),), (draw(), draw()), [(draw(), draw()) for _ in range(rank)]])


@recipe("pad")
def pad(d, _):
    shape = d.shape(1)
    mode = d.choice(["constant", "constant", "edge", "reflect", "symmetric", "wrap"])
    widths = d.known(pairs(d, len(shape), lambda: d.choice([0, 1, 1, 2, 6])))
    values = d.maybe(
        "constant_values", lambda: d.known(pairs(d, len(shape), lambda: d.randint(0, 9)))
    )
    return call(
        "np.pad", d.operand(shape), widths, repr(mode), values if mode == "constant" else None
    )


@recipe("tile")
def tile(d, _):
    counts = d.choice([d.randint(0, 3), tuple(d.randint(1, 2) for _ in range(d.randint(1, 3)))])
    return call("np.tile", d.operand(d.shape(0, 2)), d.known(counts))


@recipe("repeat")
def repeat(d, name):
    shape = d.shape(0, 2)
    axis = d.choice([None, d.axis(len(shape))])
    length = math.prod(shape) if axis is None or not shape else shape[axis]
    counts = d.choice([d.randint(0, 3), 2, [d.randint(0, 2) for _ in range(length)]])
    return d.either(name, shape, d.known(counts), d.known(axis))


@recipe("meshgrid")
def meshgrid(d, _):
    lines = [d.operand(d.shape(0, 1)) for _ in range(d.randint(1, 3))]
    indexing = d.maybe("indexing", lambda: repr(d.choice(["xy", "ij"])))
    return call("np.meshgrid", *lines, indexing, d.flag("sparse"), d.flag("copy", 0.1))


@recipe("triu tril diag diagonal")
def diagonals(d, name):
    shape = d.shape(2 if name == "diagonal" else 1, 2 if name == "diag" else 3)
    return call(
        f"np.{name}", d.operand(shape), d.known(d.randint(-3, 3)) if d.chance(0.7) else None
    )


@recipe("diff")
def diff(d, _):
    d.sums()
    shape = d.shape(1)
    axis = d.axis(len(shape))
    ends = [
        d.maybe(name, lambda: d.scalar() if d.chance() else along(d, shape, axis), 0.25)
        for name in ("prepend", "append")
    ]
    order = d.maybe("n", lambda: d.known(d.randint(0, 3)))
    return call("np.diff", d.operand(shape), order, f"axis={d.known(axis)}", *ends)


@recipe("zeros ones empty full zeros_like ones_like empty_like full_like")
def filled(d, name):
    shape, dtype, is_like = d.shape(), d.maybe_dtype(ANY, 0.5), name.endswith("_like")
    d.reach = TAME if name == "full_like" else d.reach
    first = d.operand(shape) if is_like else d.known(shape[0] if len(shape) == 1 else shape)
    value = d.operand(d.narrower(shape) if d.chance(0.2) else ()) if "full" in name else None
    other = d.maybe("shape", lambda: d.known((2, *shape)), 0.15) if is_like else None
    made = call(f"np.{name}", first, value, dtype, other)
    return [f"r = {made}", "r[...] = 1"] if "empty" in name else made


@recipe("eye identity")
def eye(d, name):
    options = [d.maybe("M", d.length), d.maybe("k", lambda: d.known(d.randint(-2, 2)))]
    return call(f"np.{name}", d.known(d.length()), *options * (name == "eye"), d.maybe_dtype())


@recipe("arange")
def arange(d, _):
    d.sums()
    d.literals.append(9)
    dtype = d.maybe_dtype("if")
    if d.chance(0.6):
        bounds = [
            d.known(each) for each in (d.randint(-3, 3), d.randint(-5, 9), d.choice([1, 2, -1, -3]))
        ]
    else:
        bounds = [d.choice([0, 0.5, -1.25]), d.choice([1, 2.5, 4.0]), d.choice([0.1, 0.25, 1.5])]
    return call("np.arange", *d.choice([bounds[1:2], bounds[:2], bounds]), dtype)


@recipe("linspace")
def linspace(d, _):
    d.reach = TAME
    d.sums()
    dtype = d.maybe_dtype("ffi")
    is_whole = dtype is not None and "int" in dtype
    shape = d.shape(0, 1) if d.chance(0.3) and not is_whole else ()
    ends = [d.number("i") if is_whole else d.operand(d.narrower(shape), "iuf") for _ in range(2)]
    options = [d.flag("endpoint"), d.flag("retstep", 0.2), d.maybe("axis", lambda: -1, 0.2)]
    return call("np.linspace", *ends, d.known(d.length()), *options, dtype)


@recipe("array asarray")
def array(d, name):
    dtype, shape = d.maybe_dtype(ANY, 0.4), d.shape(0, 2)
    rows = [d.operand(shape) for _ in range(d.randint(1, 3))]
    value = d.choice([rows[0], rows[0], sequence(d, rows), f"range({d.known(d.length())})"])
    options = [d.maybe("ndmin", lambda: d.randint(0, 3), 0.2), d.maybe("copy", lambda: None, 0.2)]
    return call(f"np.{name}", value, dtype, *options * (name == "array"))
