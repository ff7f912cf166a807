"""Where NumPy and Python do something else than one would think, `td.jit` follows them."""

import math

import numpy as np
import pytest

import tensordojo as td

ROWS = [0, 2]
U8 = np.uint8([200, 100, 250])
GRID = np.arange(16.0).reshape(4, 4)


def copied(arguments):
    return [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]


def assert_same(ours, theirs, *, strict=True):
    if isinstance(theirs, tuple | list):
        assert type(ours) is type(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, strict=strict)
    elif np.asarray(theirs).dtype.kind == "f":
        precision = 16 * np.finfo(np.asarray(theirs).dtype).eps
        np.testing.assert_allclose(ours, theirs, rtol=precision, strict=strict)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=strict)


def assert_as_numpy(function, *arguments, strict=True):
    ours, theirs = copied(arguments), copied(arguments)
    with np.errstate(all="ignore"):
        expected = function(*theirs)
    assert_same(td.jit(function)(*ours), expected, strict=strict)
    assert_same(ours, theirs)


def lists(a, rows, weights):
    a[rows] = 0.0
    is_list = isinstance(rows, list), type(rows) is list, rows == [1, 3], rows == (1, 3), 3 in rows
    joined = np.concatenate([[0.0], a[0]])
    return a[ROWS], a[:, (0, 2)], a[[]], is_list, joined, a[:, :3] @ weights, weights + a[0, :3]


def test_lists_are_lists_and_serve_as_arrays():
    assert_as_numpy(lists, GRID, [1, 3], [0.3, 0.6, 0.1])


def carries_a_list(state):
    for _ in range(100):
        state = (state[1] * 0.5, state[0] + 1)
    return state


def test_a_loop_can_carry_a_list_from_outside():
    assert_as_numpy(carries_a_list, [np.ones(2), np.zeros(2)])


def lazy(a):
    queue, total, scale = [1, 2], 0, 2
    for k in queue:
        if k < 3:
            queue.append(k + 2)
        total += k
    doubled = (x * scale for x in a)
    a[0] = 7
    for at, value in enumerate(doubled):
        a[(at + 1) % 3] += value
        scale = 3
    return total, a * 1 + np.add(a, 1, a)


def test_lists_and_generators_are_walked_as_they_change():
    assert_as_numpy(lazy, np.ones(3))


def choices(x, y, n):
    best, low, none, t = -1, 1000, 0, 0.1
    for v in x:
        if v > best:
            best = v
        if v > 254:
            none = v
        low = min(low, v)
    if y[0] > 5:
        t = y[0]
    return best, best + 10, low, none - 1, min(x[0], n), max(x[0], n), t, t * y, (t - 0.1) * 1e9


def test_a_python_number_keeps_its_value_beside_a_narrow_type():
    assert_as_numpy(choices, U8, np.float32([1, 2]), 300, strict=False)


def sums_up(x, y):
    wrapped, scaled, picked = 0, 0.1, 0.0
    for at in range(3):
        wrapped += x[at]
        scaled = scaled * y[at]
        if y[at] > 1:
            picked += y[at]
    return wrapped, scaled, picked, sum(x)


def test_a_python_number_that_a_loop_replaces_gets_its_type():
    assert_as_numpy(sums_up, U8, np.float32([1, 2, 3]))


def unsigned(a):
    u, v = a[0].sum(0) - a[1].sum(0), a[1].sum(0)
    signed = a[0, 0].astype(np.int64) - 9
    return u / 2, u // v, u % v, v // u, u >> 1, u > v, u > signed, u.max(), u.argmin(), abs(u)


def test_sums_of_unsigned_integers_are_unsigned():
    assert_as_numpy(unsigned, np.uint8([[[3, 9], [4, 9]], [[5, 1], [9, 2]]]))


def copies(a, i, ints):
    row, rounded, same = a[i], np.round(ints), ints.astype(ints.dtype, copy=False)
    row += 1
    rounded += 1
    same[0] = 5
    return a[None][:, ints % 4, ..., ints % 4] * 1


def test_what_is_a_copy_and_what_a_view():
    assert_as_numpy(copies, GRID, np.array(1), np.array([1, 2]))


def inserts(best, d):
    at = int(np.sum(best <= d))
    best[at + 1 :] = best[at:-1]
    best[at] = d


def copies_between(a, b, ends):
    a[: ends[0]] = b[: ends[1]]


def test_lengths_from_data_are_compared_as_the_code_runs():
    assert_as_numpy(inserts, np.array([1.0, 3, 5, 7]), 2.0)
    for ends in ([3, 3], [3, 1], [0, 0]):
        assert_as_numpy(copies_between, np.zeros(4), np.arange(1.0, 5), np.array(ends))
    with pytest.raises(td.Error, match="out of bounds"):
        td.jit(copies_between)(np.zeros(4), np.ones(4), np.array([3, 2]))


def test_a_subscript_that_misses_a_view_is_an_error():
    fast = td.jit(lambda a, at: (a[:2][at[0]], a[1:][at[1:]]))
    assert_same(fast(GRID, np.array([1, -3])), (GRID[1], GRID[1:2]))
    for at in ([2, 0], [0, -4]):
        with pytest.raises(td.Error, match="out of bounds"):
            fast(GRID, np.array(at))


def edges(x, ints):
    np.multiply.at(ints, [0, 0], 2.5)
    return (
        np.convolve([1, 2], [np.inf, 1]),
        np.var(x, ddof=5),
        np.sinh(x),
        np.cosh(x),
        np.hypot(x * 1e36, x * 2e36),
        np.hypot([np.inf, 3e200, 3e-200], [np.nan, 4e200, 4e-200]),
        np.average(ints, weights=ints),
        np.clip(ints.astype(np.uint8), -1, 256),
        math.log(x[0], 2),
        [round(each, 1) for each in (float(x[2]) * 0.15, float(x[2]) * 0.25, float(x[2]) * 0.35)],
    )


@pytest.mark.filterwarnings("ignore:Degrees of freedom")
def test_the_ends_of_ranges():
    assert_as_numpy(edges, np.float32([89, -89.2, 1]), np.int32([3, 70000]))


def adds(x, n):
    return x + (n + 1) if n < 1000 else x * 0


def test_an_integer_argument_is_checked_at_each_call():
    fast = td.jit(adds)
    assert_same(fast(U8, 1), U8 + 2)
    assert fast.notation(U8, 1) == fast.notation(U8, 254)
    assert_same(fast(U8, 1000), U8 * 0)
    with pytest.raises(td.Error, match="256 out of bounds for uint8"):
        fast(U8, 255)


def stores_300(x):
    x[0] = 300


def changes_a_diagonal(x):
    np.diag(x[:, None])[0] = 1


def reuses_in_a_loop(x):
    once = (v for v in [1, 2])
    for _ in range(100):
        x += sum(once)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (stores_300, "300 is out of bounds for uint8"),
        (changes_a_diagonal, "read-only"),
        (reuses_in_a_loop, "has been used already"),
        (lambda x: np.add(x / 2, x, out=x), "cannot update an array of uint8 in place with float"),
        (lambda x: np.sum(x, where=x > 1), "unexpected keyword argument 'where'"),
        (lambda x: np.add(x, x, order="F"), "the argument 'order'"),
        (lambda x: np.copy(x, "F"), "the order 'F'"),
        (lambda x: np.pad(x, 1, "median"), "the mode 'median'"),
        (lambda x: np.linalg.norm(np.outer(x, x), 3), "no such norm"),
        (lambda x: math.exp(x[0], 2), "takes 1 numbers, not 2"),
        (lambda x: ROWS.append(x), "only a list that the function made"),
    ],
)
def test_what_numpy_refuses_or_is_not_understood_is_refused(function, reason):
    with pytest.raises(td.Error, match=reason):
        td.jit(function)(U8.copy())


def smooth_parts(x):
    return (
        np.sinh(x[0]) + np.cosh(x[1]) + np.hypot(x[2], x[3]) + np.hypot(x[4], x[5])
        + np.logaddexp(x[6], x[7]) + np.arcsinh(x[8]) + np.arcsinh(x[9])
        + np.linalg.norm(x[10:12], 3) + np.hypot(x[12], x[13]) + np.std(x[14:])
    )  # fmt: skip


def test_slopes_at_the_ends_of_ranges():
    x = [710, -710, 3e200, 4e200, 3e-200, -4e-200, 1e3, 1e3, 0, -1e200, 0, 0, 0, 0, 2, 2]
    half = np.cosh(710)
    slopes = [half, -half, 0.6, 0.8, 0.6, -0.8, 0.5, 0.5, 1, 1e-200, 0, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(td.grad(smooth_parts)(np.array(x)), slopes, rtol=1e-12)


def test_python_integers_do_not_wrap_in_silence():
    def density(mass, n):
        return mass / (n * n * n)

    def hashed(x):
        masked = modulo = 1
        for each in x:
            masked = (masked * 6364136223846793005 + int(each)) & 0xFFFFFFFF
            modulo = (modulo * int(each)) % 1000000007
        return masked, modulo

    fast = td.jit(density)
    assert [fast(2.0, n) for n in (5, 3_000_000)] == [density(2.0, n) for n in (5, 3_000_000)]
    fast, small = td.jit(hashed), np.array([7, 8, 9])
    assert fast(small) == hashed(small)
    with pytest.raises(td.Error, match="past 64 bits"):
        fast(small * 10**15)
