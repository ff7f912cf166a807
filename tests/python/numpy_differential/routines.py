"""Programs of np.fft and np.linalg. Factors with free phases are multiplied out again."""

from .complex_numbers import tame
from .drawing import call
from .recipes import recipe

NAMES = []


def routine(prefix, names):
    NAMES.extend(own := [f"{prefix}.{name}" for name in names.split()])
    return recipe(" ".join(own))


def signal(d, name, shape):
    tame(d, 4)
    real = ["int32", "float32", "float64"]
    return d.array(shape, dtype=d.choice(real if ".r" in name else [*real, "complex128"]))


def norm(d):
    return d.maybe("norm", lambda: repr(d.choice(["ortho", "forward", "backward"])))


@routine("fft", "fft ifft rfft irfft")
def transform(d, name):
    shape = tuple(length + 2 for length in d.shape(1, 2))
    n = d.maybe("n", lambda: d.known(d.randint(1, 9)))
    axis = d.maybe("axis", lambda: d.known(d.axis(len(shape))))
    return call(f"np.{name}", signal(d, name, shape), n, axis, norm(d))


@routine("fft", "fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn")
def transforms(d, name):
    shape = tuple(d.randint(2, 5) for _ in range(d.randint(2, 3)))
    axes = d.maybe("axes", lambda: d.known(tuple(d.sample(range(len(shape)), 2))))
    s = axes and d.maybe("s", lambda: d.known((d.randint(1, 6), d.randint(1, 6))))
    return call(f"np.{name}", signal(d, name, shape), s, axes, norm(d))


@recipe("fft.fftfreq fft.rfftfreq")
def frequencies(d, name):
    return call(f"np.{name}", d.known(d.randint(1, 9)), d.maybe("d", lambda: d.known(0.3)))


@recipe("fft.fftshift fft.ifftshift")
def shift(d, name):
    shape = d.shape(1)
    return call(f"np.{name}", d.operand(shape), d.maybe("axes", lambda: d.axis(len(shape))))


def matrices(d, rows, columns, *, batched=True):
    """A heavy diagonal makes them well conditioned, and their triangles positive definite."""
    tame(d, 3)
    batch = d.choice([(), (), (1,), (3,)]) if batched else ()
    dtype = d.choice(["float32", "float64", "complex64", "complex128"])
    values = d.array((*batch, rows, columns), dtype=dtype)
    return f"({values} + 20 * np.eye({rows}, {columns}, dtype=np.float32))"


@routine("linalg", "inv det slogdet cholesky eigvalsh solve matrix_power")
def of_squares(d, name):
    side = d.randint(1, 4)
    a = matrices(d, side, side)
    more = {
        "linalg.solve": lambda: d.array(d.choice([(side,), (side, 2)]), dtype="float64"),
        "linalg.matrix_power": lambda: d.known(d.randint(-3, 2)),
        "linalg.eigvalsh": lambda: d.choice([None, "'U'"]),
    }
    result = call(f"np.{name}", a, more.get(name, lambda: None)())
    return f"tuple({result})" if name == "linalg.slogdet" else result


@routine("linalg", "eigh")
def eigh(d, _):
    side = d.randint(1, 4)
    return [
        f"w, v = np.linalg.eigh({matrices(d, side, side)})",
        "r = v * w[..., None, :] @ v.conj().mT",
    ]


@routine("linalg", "qr svd pinv lstsq")
def of_rectangles(d, name):
    rows, columns = d.randint(1, 4), d.randint(1, 4)
    a, inner = matrices(d, rows, columns, batched=name != "linalg.lstsq"), min(rows, columns)
    if name == "linalg.qr":
        mode = d.choice(["'reduced'", "'complete'"])
        return [f"q, t = np.linalg.qr({a}, {mode})", "r = q @ t, q.conj().mT @ q, t"]
    if name == "linalg.svd":
        product = f"u[..., :{inner}] * s[..., None, :] @ vh[..., :{inner}, :]"
        return [
            f"u, s, vh = np.linalg.svd({a}, {d.chance()})",
            f"r = {product}, s, u.conj().mT @ u, vh @ vh.conj().mT",
        ]
    right = d.array(d.choice([(rows,), (rows, 2)]), dtype="float64")
    return call(f"np.{name}", a, right if name == "linalg.lstsq" else None)
