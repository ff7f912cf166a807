"""`while`, `break`, `return` from a loop, and exceptions."""

import numpy as np
import pytest
from against_numpy import assert_does_the_same

import tensordojo as td

pytestmark = pytest.mark.usefixtures("quick_builds")


def newton(a, tolerance):
    x, steps = a.copy(), 0
    while np.max(np.abs(excess := x * x - a)) > tolerance:
        x = x - excess / (2 * x)
        steps += 1
    return x, steps


def jacobi(old, new):
    while True:
        new[1:-1] = (old[2:] + old[:-2]) / 2
        old, new = new, old
        if np.abs(old - new)[1:-1].max() < 1e-3:
            return old.sum()


def first_pair(a, total):
    for i in range(len(a)):
        j = 0
        while j < i:
            j += 1
            if a[j] > 9:
                continue
            if a[i] + a[j] == total:
                return i, j
    return -1, -1


def search(a, limit):
    total = 0.0
    for at in range(len(a)):
        if at + 1 >= len(a):
            break
        total += a[at + 1]
        if total > limit:
            break
    return at, total


def first_that_fits(a, limit):
    for change in (np.sqrt, np.square, np.exp):
        size = change(a).sum()
        if size > limit:
            break
    else:
        size = -size
    return size


def first_rise(a, limit):
    last = None
    for each in a:
        if last is not None and each - last > limit:
            return last, each
        last = each


def with_known_steps(a):
    while len(a) > 1:
        a = a[::2][: len(a) // 2] + a[1::2]
    count = 0
    while count < 1000:
        count += 3
    return a, count


def loops(a, limit):
    found = first_pair(a, limit), search(a, limit), first_that_fits(a, limit * 20)
    return found, first_rise(a, limit), newton(a, 1e-9), with_known_steps(a), jacobi(a, a.copy())


def test_loops_end_where_the_data_say():
    a = np.array([1.0, 12, 3, 4, 7, 2])
    assert_does_the_same(loops, (a, 7.0), (a, 0.1), (a, 1e9), (a[::-1].copy(), 11.0))


def root_sum(a, most):
    x = a.copy()
    for _ in range(most):
        x = 0.5 * (x + a / x)
        if np.max(np.abs(x * x - a)) < 1e-12:
            break
    return x.sum() + newton(a, 1e-12)[0].sum()


def test_a_cap_that_is_never_reached_costs_nothing():
    """A step or a byte for each would never end."""
    a = np.linspace(1, 2, 5)
    value, slopes = td.value_and_grad(root_sum)(a, 10**15)
    np.testing.assert_allclose([value, *slopes], [2 * np.sqrt(a).sum(), *a**-0.5])


def down_to_rounding(x):
    log = []
    while np.abs(np.sum(x) - 1) > 2e-16 and len(log) < 200:
        x = x + 0.5 * (1 - np.sum(x)) / len(x)
        log.append(np.sum(x))
    return x, log, len(log)


@pytest.mark.filterwarnings("ignore:rounding or overflow")
def test_the_check_lets_rounding_decide_the_last_step():
    x, log, steps = td.jit(down_to_rounding)(np.random.default_rng(1).random(1000))
    assert x.sum() == pytest.approx(1, abs=1e-14)
    assert len(log) == steps > 50


class DivergedError(ArithmeticError):
    def __init__(self, step, state):
        super().__init__(f"at step {step}")
        self.state = state


def guarded(x, limit):
    assert x[0] >= 0
    assert x[1] >= 0, 'the "second" is negative: %.1f' % x[1]  # noqa: UP031
    if limit < 0:
        raise ValueError(f"{limit=:.2f} is below {np.min(x)}")
    for step in range(100):
        x = x * x
        if x.max() > limit:
            raise DivergedError(step, x)
        if x.max() < 1e-9:
            return x.sum()
    raise RuntimeError("no convergence")


@pytest.mark.parametrize("compiler", [td.jit, td.value_and_grad])
def test_a_call_raises_what_the_function_would(compiler):
    fast = compiler(guarded)
    for values, limit in [([0.5, 2], 99.0), ([1, -2], 9.0), ([1, 2], -1.0), ([1, 1], 9.0)]:
        with pytest.raises(Exception) as expected:
            guarded(np.array(values, float), limit)
        with pytest.raises(expected.type) as found:
            fast(np.array(values, float), limit)
        # pytest adds lines to the message of an assertion.
        assert str(found.value) == str(expected.value).splitlines()[0]
        np.testing.assert_equal(vars(found.value), vars(expected.value))
    with pytest.raises(AssertionError):
        fast(np.array([-1.0, 0]), 9.0)
    returned = fast(np.array([0.5, 0.25]), 9.0)
    value = returned[0] if isinstance(returned, tuple) else returned
    assert value == pytest.approx(guarded(np.array([0.5, 0.25]), 9.0))


def of_matrices_only(x):
    if x.ndim != 2:
        raise TypeError(f"expected a matrix, not {x.shape}")
    return x.sum()


def test_what_every_such_call_raises_needs_no_build():
    with pytest.raises(TypeError, match=r"expected a matrix, not \(3,\)"):
        td.grad(of_matrices_only)(np.ones(3))


def root_by_return(a):
    x = a + 1.0
    while True:
        x = (x + a / x) / 2
        if abs(x * x - a) < 1e-12:
            return x


def test_the_gradient_of_what_a_loop_returns():
    assert td.grad(root_by_return)(2.0) == pytest.approx(0.5 / np.sqrt(2))
