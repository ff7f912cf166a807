"""Draws the operands of one program: their text in its source, and its parameters' values."""

import math
import random

import numpy as np

DTYPES = {
    "b": ["bool"],
    "i": ["int8", "int16", "int32", "int64"],
    "u": ["uint8", "uint16", "uint32", "uint64"],
    "f": ["float16", "float32", "float64"],
    "c": ["complex64", "complex128"],
}
ANY = "biuff"

# How far values go: to the ends of their type; to NaN and infinities but with no float so large
# that the order of a sum decides whether it overflows; or only as far as every type can hold them.
EXTREME, SUMMABLE, TAME = "extreme", "summable", "tame"
PYTHON_INTEGERS = [-129, -128, -3, -1, 0, 1, 2, 3, 7, 127, 128, 255, 256, 300, 70000, 2**31, 2**40]


def _float_edges(dtype, reach):
    edges = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, math.nan, math.inf, -math.inf]
    if reach == EXTREME:
        limits = np.finfo(dtype)
        ends = [float(limits.max), float(limits.tiny), float(limits.smallest_subnormal)]
        ends += [math.log(limits.max) + 0.5, math.sqrt(limits.max) * 2, float(limits.eps) / 8]
        edges += ends + [-end for end in ends]
    return edges


def _integer_edges(dtype):
    limits = np.iinfo(dtype)
    return [0, 1, limits.min, limits.min + 1, limits.max - 1, limits.max, limits.max // 2 + 1]


def draw_values(rng, shape, dtype, reach):
    kind, share = np.dtype(dtype).kind, 0 if reach == TAME else rng.choice([0, 0.2, 0.6])
    low = 0 if reach == TAME or kind == "u" else -9

    def element():
        if kind == "c":
            return complex(round(rng.uniform(-3, 3), 3), round(rng.uniform(-3, 3), 3))
        if kind == "b":
            return rng.random() < 0.5
        if rng.random() < share:
            return rng.choice(_float_edges(dtype, reach) if kind == "f" else _integer_edges(dtype))
        return round(rng.uniform(low / 3, 3), 3) if kind == "f" else rng.randint(low, 9)

    return np.array([element() for _ in range(math.prod(shape))], dtype).reshape(shape)


def text_of(value):
    return repr(value).replace("nan", "np.nan").replace("inf", "np.inf")


def call(name, *args):
    """Arguments that are None are left out."""
    return f"{name}({', '.join(str(each) for each in args if each is not None)})"


class Draw(random.Random):
    """`makers` give each parameter's value from a source of random numbers."""

    def __init__(self, seed):
        super().__init__(seed)
        self.makers = {}
        self.reach = EXTREME
        # Of the sums in the result, as a polynomial in the operands. 0 if nothing can cancel.
        self.degree = 0
        # A size of result below which the error is absolute.
        self.floor = 0.0
        self.is_widened = False
        # False if the path that is taken decides the type of the result.
        self.has_one_type = True
        # What the size of the values and the precision of the result are judged by.
        self.literals = []
        self.dtypes = set()

    def sums(self, degree=1):
        self.degree = degree
        self.reach = SUMMABLE if self.reach == EXTREME else self.reach

    def chance(self, share=0.5):
        return self.random() < share

    def parameter(self, make):
        name = f"p{len(self.makers)}"
        self.makers[name] = make
        return name

    def known(self, value):
        """As a literal or as an argument."""
        return text_of(value) if self.chance(0.7) else self.parameter(lambda _: value)

    def maybe(self, name, value, share=0.4):
        """A keyword argument, or None. `value` is called only if it is wanted."""
        return f"{name}={value()}" if self.chance(share) else None

    def flag(self, name, share=0.4):
        return self.maybe(name, lambda: self.known(self.choice([True, True, False, 0, 1])), share)

    def dtype(self, kinds=ANY):
        chosen = self.choice(DTYPES[self.choice(kinds)])
        self.dtypes.add(chosen)
        return chosen

    def type_text(self, kinds=ANY):
        """Call it before drawing the operands, which it keeps within what a cast defines."""
        dtype = self.dtype(kinds)
        self.reach = TAME if np.dtype(dtype).kind in "iu" else self.reach
        own = {"float64": "float", "int64": "int", "bool": "bool"}.get(dtype, f"np.{dtype}")
        return self.choice([own, own, repr(dtype)])

    def maybe_dtype(self, kinds=ANY, share=0.25):
        return self.maybe("dtype", lambda: self.type_text(kinds), share)

    def length(self):
        return self.choices([0, 1, 2, 3, 4, 5, 17], [1, 6, 10, 10, 6, 4, 1])[0]

    def shape(self, least=0, most=3):
        rank = self.choice([each for each in (0, 1, 1, 1, 2, 2, 2, 3, 4) if least <= each <= most])
        return tuple(self.length() for _ in range(rank))

    def narrower(self, shape):
        """A shape that broadcasts to it."""
        kept = shape[self.choice([0, 0, self.randint(0, len(shape))]) :]
        return tuple(1 if self.chance(0.15) else length for length in kept)

    def axis(self, rank):
        return self.randrange(-rank, rank) if rank else 0

    def axes(self, rank):
        if not rank:
            return None
        some = self.sample(range(rank), self.randint(0, rank))
        several = tuple(each - rank * self.chance() for each in some)
        return self.choice([self.axis(rank), self.axis(rank), several, None])

    def stored(self, shape, dtype):
        """A parameter, which may be laid out in another order, or with gaps."""
        reach, layout = self.reach, self.choices(["rows", "columns", "gaps"], [10, 1, 1])[0]

        def make(rng):
            values = draw_values(rng, shape, dtype, reach)
            if layout == "gaps" and shape:
                return np.repeat(values, 2, -1)[..., ::2]
            return values.copy("F" if layout == "columns" else "C")

        return self.parameter(make)

    def array(self, shape, kinds=ANY, dtype=None):
        """A parameter or a view of one. uint64 is not taken as an argument, so it is converted."""
        dtype = dtype or self.dtype(kinds)
        self.dtypes.add(dtype)
        if dtype == "uint64":
            return f"{self.stored(shape, 'int64')}.astype(np.uint64)"
        if not shape or self.chance(0.65):
            return self.stored(shape, dtype)
        whole, view = self.choice(
            [
                (shape, "[::-1]"),
                (shape[::-1], ".T"),
                ((shape[0] + 1, *shape[1:]), "[1:]"),
                ((*shape[:-1], 2 * shape[-1]), "[..., ::2]"),
                ((2, *shape), "[-1]"),
            ]
        )
        return self.stored(whole, dtype) + view

    def number(self, kinds=ANY):
        """One of Python's, as a literal or as an argument."""
        kind, reach = self.choice(kinds), self.reach
        if kind == "c":
            return self.parameter(lambda rng: draw_values(rng, (), "complex128", reach).item())
        if kind == "f" and self.chance():
            return self.parameter(lambda rng: draw_values(rng, (), "float64", reach).item())
        if kind in "fb":
            value = draw_values(self, (), "float64" if kind == "f" else "bool", reach).item()
        elif reach == TAME or self.chance(0.6):
            value = self.randint(0, 5)
        else:
            value = self.choice(PYTHON_INTEGERS)
        self.literals.append(value)
        return f"({self.known(value)})"

    def scalar(self, kinds=ANY):
        return self.number(kinds) if self.chance(0.6) else f"{self.array((), kinds)}[()]"

    def listed(self, shape, kinds=ANY):
        dtype = {"b": "bool", "f": "float64"}.get(self.choice(kinds), "int64")
        values = draw_values(self, shape, dtype, self.reach)
        self.literals.append(values)
        items = values.tolist()
        return self.known(tuple(items) if self.chance(0.2) else items)

    def operand(self, shape, kinds=ANY):
        """Anything that NumPy takes for an array of the shape."""
        if not shape:
            return self.scalar(kinds) if self.chance(0.8) else self.array((), kinds)
        if 0 < math.prod(shape) <= 12 and self.chance(0.12):
            return self.listed(shape, kinds)
        return self.array(shape, kinds)

    def either(self, name, shape, *args, kinds=ANY):
        """A call of the function or of the method."""
        if self.chance():
            return call(f"np.{name}", self.operand(shape, kinds), *args)
        return call(f"{self.array(shape, kinds)}.{name}", *args)

    def positions(self, shape, length):
        """Subscripts that are in bounds, as an array or a list."""
        dtype = self.choice(["int64", "int64", "int32", "int8", "uint8"])

        def make(rng):
            low = 0 if dtype == "uint8" else -length
            items = [rng.randrange(low, length) for _ in range(math.prod(shape))]
            return np.array(items, dtype).reshape(shape)

        return self.known(make(self).tolist()) if self.chance(0.35) else self.parameter(make)
