"""A new build is compared with the Python function, and a fault in it is caught."""

import itertools
import linecache
import os
import warnings

import numpy as np
import pytest

import tensordojo as td
from tensordojo import _jit
from tensordojo._check import verdict

DIFFERS = "the compiled code differs from the Python function: "
X = np.random.default_rng(5).standard_normal(40)
_cells = itertools.count()


def defined(text):
    name, scope = f"<cell-{next(_cells)}>", {"np": np, "__name__": "cell"}
    linecache.cache[name] = (len(text), None, text.splitlines(True), name)
    exec(compile(text, name, "exec"), scope)
    return scope["f"]


@pytest.fixture
def misread(monkeypatch):
    """Gives a function that the reader takes for one with `new` in place of `old`."""

    def function_of(text, old, new):
        assert old in text
        right, wrong = defined(text), defined(text.replace(old, new))
        read = _jit.read_function

        def faulty(function, *call, **options):
            # The check may have changed what `range` means, for both.
            wrong.__globals__["range"] = right.__globals__.get("range", range)
            reading = read(wrong, *call, **options)
            reading.built_in.ranges += read(right, *call, **options).built_in.ranges
            return reading

        monkeypatch.setattr(_jit, "read_function", faulty)
        return right

    return function_of


RELAX = """\
def f(u, counts, scale):
    u[1:] += 0.1 * u[:-1]
    counts[:] = 7 * (scale >= 2)
    peak = u.max()
    return {"peak": peak, "rest": np.exp(u)}
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "0.1",
            "0.10000000149",
            r"result\['rest'\]\[\d+\] is \S+, but Python gives \S+ \(\d+ of 40",
        ),
        (">=", ">", r":3: .* after the call, counts\[2\] is 0, but Python gives 7\n +counts\[:\]"),
        ("counts[:] =", "unused =", r"after the call, counts\[2\] is 0, but Python gives 7"),
        ("u.max", "u.min", r"result\['peak'\] is -\S+, but Python gives \d"),
        (
            "exp(u)",
            "exp(u[1:])",
            r"result\['rest'\] has the shape \(39,\), but Python gives \(40,\)",
        ),
        ("exp(u)", "exp(u).astype('f4')", "has the dtype float32, but Python gives float64"),
        ("u.max()", "np.log(-u.max())", r"result\['peak'\] is nan, but"),
        ('"peak": peak, ', "", r"result is a dict with the keys \['rest'\], but"),
    ],
)
def test_a_fault_is_named_and_the_arguments_are_left_alone(misread, old, new, message):
    u, counts = X.copy(), np.zeros(4, np.int32)
    with pytest.raises(td.Error, match=message):
        td.jit(misread(RELAX, old, new))(u, counts, np.arange(4.0))
    assert (u == X).all()
    assert not counts.any()


def test_one_term_dropped_from_a_long_narrow_sum_is_caught(misread):
    f = misread("def f(a, b):\n    return a[:, 0:] @ b[0:]\n", "0:", "1:")
    a = np.random.default_rng(0).uniform(-1, 1, (9, 4608)).astype(np.float32)
    with pytest.raises(td.Error, match=DIFFERS):
        td.jit(f)(a[1:], a[0])


LOGISTIC = """\
def f(x):
    for _ in range(STEPS):
        x = 3.9 * x * (1 - x)
    return np.sum(x)
"""


@pytest.mark.parametrize("make", [td.jit, td.grad])
def test_a_fault_in_a_chaotic_function_is_caught_in_fewer_steps(misread, make):
    f = misread(LOGISTIC.replace("STEPS", "300"), "3.9", "3.91")
    with pytest.raises(td.Error, match="with at most 8 steps in each range"):
        make(f)(np.linspace(0.1, 0.9, 7))


@pytest.fixture
def hurried(monkeypatch):
    """Python runs out of time on the call as it is given, however fast the machine."""
    monkeypatch.setattr(verdict, "_AS_GIVEN", verdict._Attempt(1e-6))
    monkeypatch.setattr(verdict, "_LAST_RESORT", verdict._Attempt(1e-6))


def test_a_fault_in_a_slow_function_is_caught_at_smaller_sizes(misread, hurried):
    text = "def f(a, n, at):\n    return a[:n] @ a[1 : n + 1] + a[at].sum()\n"
    arguments = np.linspace(1, 2, 1001), 1000, np.arange(0, 1000, 9)
    assert td.jit(defined(text))(*arguments) == pytest.approx(defined(text)(*arguments))
    with pytest.raises(td.Error, match="at smaller sizes"):
        td.jit(misread(text, "] + a", "] - a"))(*arguments)


def test_what_cannot_be_compared_runs_only_if_unchecked(hurried):
    def f(a):
        return a.reshape(6, 7) * 2

    with pytest.raises(td.Error, match=r"Python takes too long to run it; pass unchecked=True"):
        td.jit(f)(np.ones(42))
    with pytest.warns(RuntimeWarning, match="it runs unchecked"):
        assert td.jit(f, unchecked=True)(np.ones(42)).sum() == 84
    with pytest.raises(td.Error, match="cannot be compared"):
        td.jit(f)(np.ones(42))


LOSS = """\
def f(w, b, x):
    return np.sum(np.maximum(x * w, 0) ** 2) + np.sum(np.tanh(b * 2))
"""


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_wrong_gradient_is_caught_and_its_argument_named(misread, dtype):
    f, x = misread(LOSS, "b * 2", "b * 2.1"), X.astype(dtype)
    with pytest.raises(td.Error, match=DIFFERS + "the gradient in b gives the slope"):
        td.grad(f, argnums=(0, 1))(x, x / 2, x)


def test_a_wrong_value_is_caught_beside_a_right_gradient(misread):
    with pytest.raises(td.Error, match=DIFFERS + "result is"):
        td.value_and_grad(misread(LOSS, "return", "return 1 +"))(X, X, X)


def test_a_fault_after_the_reader_is_caught(monkeypatch):
    build = _jit.Settings.build

    def faulty(settings, text, name):
        return build(settings, text.replace("cos(", "sin("), name)

    monkeypatch.setattr(_jit.Settings, "build", faulty)
    with pytest.raises(td.Error, match=DIFFERS):
        td.grad(lambda x: np.sin(x).sum())(X)


def test_a_faulty_library_is_not_exported_or_run_later_on_milder_data(misread, tmp_path):
    f = misread("def f(x):\n    return np.abs(x) + 1\n", "np.abs", "")
    with pytest.raises(td.Error, match=DIFFERS):
        td.jit(f).export(tmp_path, X)
    with pytest.raises(td.Error, match=DIFFERS):
        td.jit(f, unchecked=True)(np.abs(X))
    assert not list(tmp_path.iterdir())
    assert "kernel" in td.jit(f).notation(X)


def test_a_warm_start_does_not_run_python(monkeypatch):
    def f(x):
        return x * 17

    td.jit(f)(X)
    monkeypatch.setattr(os, "fork", None)
    np.testing.assert_array_equal(td.jit(f)(X), f(X))


TOTALS = np.zeros(40)


class Holder:
    __slots__ = ("u",)


def test_each_array_is_changed_once_wherever_it_is(tmp_path):
    holder, enclosed = Holder(), np.zeros((40, 2))[::-1, 0]
    holder.u = np.memmap(tmp_path / "u", np.float64, "w+", shape=40)
    mapped = np.memmap(tmp_path / "x", np.float64, "w+", shape=40)

    def f(x, nested, default=np.zeros(40)):  # noqa: B008
        for each in (x, nested["a"][0], TOTALS, enclosed, holder.u, default):
            each += 1

    nested = {"a": (np.zeros(40),)}
    td.jit(f)(mapped, nested)
    for each in (mapped, nested["a"][0], TOTALS, enclosed, holder.u, f.__defaults__[0]):
        assert (each == 1).all()


def test_where_numpy_raises_so_does_the_first_call():
    def f(x, at):
        x[0] = 5
        return x[at]

    x, line = np.ones(3), f.__code__.co_firstlineno + 2
    with pytest.raises(td.Error, match=f":{line}: error: .* raises IndexError: index 3 is out of"):
        td.jit(f)(x, np.array([3]))
    assert x[0] == 1
    assert td.jit(f)(x, np.array([0])) == 5


def test_the_users_own_inputs_check_what_no_drawn_ones_can():
    def f(x):
        return np.sqrt(1e-6 - np.abs(x * x - 3 * x - 777))

    x = np.full(3, 1.5 + np.sqrt(779.25))
    with pytest.raises(td.Error, match="cannot check"):
        td.compile(td.jit(f).notation(x))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_allclose(td.jit(f)(x), f(x))


RELAXED = """
def f(z):
    steps = []
    while np.abs(z).max() > 0.1:
        z = z * (0.5 + 0.25j)
        steps.append(z[0])
    return z.conj(), steps
"""


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("z.conj()", "z", r"result\[0\]\[0\] is"), ("> 0.1", "> 0.06", "is a list of 6, but")],
)
def test_a_wrong_part_or_a_step_that_rounding_does_not_explain_is_caught(misread, old, new, reason):
    with pytest.raises(td.Error, match=reason):
        td.jit(misread(RELAXED, old, new))(np.array([1 + 1j, 0.5]))
