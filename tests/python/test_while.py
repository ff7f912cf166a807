"""`while`, `break` and `raise` in the notation, against the same loops in Python."""

import re

import numpy as np
import pytest

import tensordojo as td

NEWTON = """
kernel roots(a: f64[N]) -> (x: f64[N], steps: i64):
    x[i] = abs(a[i]) + 1
    steps = 0
    while max[i](abs(x[i] * x[i] - abs(a[i]))) > 1e-10 as step:
        x[i] = 0.5 * (x[i] + abs(a[i]) / x[i])
        steps = step + 1
"""

ORBIT = """
kernel orbit(start: f64[N], rate: f64, most: i64) -> x: f64[N]:
    x[i] = start[i]
    for t in 0..most:
        x[i] = x[i] + rate * sin(x[i] + t)
        if x[0] > 1e9:
            break
"""


def test_a_while_takes_the_steps_that_python_takes():
    a = np.linspace(1, 900, 77)
    x, steps = a + 1, 0
    while np.max(np.abs(x * x - a)) > 1e-10:
        x, steps = 0.5 * (x + a / x), steps + 1
    roots, taken = td.compile(NEWTON)(a)
    assert taken == steps
    np.testing.assert_allclose(roots, np.sqrt(a))


def test_each_element_takes_its_own_steps():
    kernel = td.compile("""
kernel collatz(start: i64[N]) -> steps: i64[N]:
    for i in 0..N:
        n = start[i] % 1000
        count: i64 = 0
        while n > 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            count += 1
        steps[i] = count
""")

    def count(n):
        return 0 if n <= 1 else 1 + count(n // 2 if n % 2 == 0 else 3 * n + 1)

    start = np.arange(203)
    assert kernel(start).tolist() == [count(n) for n in start]


def test_break_leaves_the_innermost_loop_whatever_its_cap():
    kernel = td.compile("""
kernel search(x: f32[N, M]) -> (first: i64[N], last: i64[N], total: i64):
    total = 0
    for row in 0..N:
        first[row] = -1
        last[row] = -1
        for j in 0..M:
            if x[row, j] > 0.5:
                first[row] = j
                break
            total += 1
        for j in M - 1..-1 step -2:
            if x[row, j] > 0.5: last[row] = j; break
    for never in 0..1000000000000000:
        if never == 3: break
        total += 1000
""")
    x = np.random.default_rng(0).random((40, 5), np.float32)
    first, last, total = kernel(x)
    assert first.tolist() == [next((j for j in range(5) if r[j] > 0.5), -1) for r in x]
    assert last.tolist() == [next((j for j in (4, 2, 0) if r[j] > 0.5), -1) for r in x]
    assert total == 3000 + np.where(first < 0, 5, first).sum()


def test_raise_ends_the_call_where_it_stands():
    kernel = td.compile(r"""
kernel drain(inout level: f32[N], amount: f32):
    if amount < -0.9:
        raise "a \"negative\" amount, 100%s */ é"
    level[i] -= amount
    while step < 9 as step:
        if step > 5 and amount > 10:
            raise "too much"
""")
    level = np.ones(9, np.float32)
    with pytest.raises(td.Error, match=re.escape('a "negative" amount, 100%s */ é')):
        kernel(level, -1.0)
    assert level.tolist() == [1] * 9
    with pytest.raises(td.Error, match="too much"):
        kernel(level, 11.0)
    assert level.tolist() == [-10] * 9


def test_a_bad_subscript_ends_a_loop_that_would_never_stop():
    kernel = td.compile("""
kernel seek(x: f32[N]) -> at: i64:
    at = 0
    while x[at] <= 0:
        at += 1
""")
    assert kernel(np.float32([0, -1, 2])) == 2
    with pytest.raises(td.Error, match="out of bounds"):
        kernel(np.zeros(5, np.float32))


def test_a_loop_that_ends_on_no_drawn_input_is_still_checked():
    kernel = td.compile("""
kernel count(x: f64) -> y: f64:
    y = x
    while y != 1234.5:
        y += 1
""")
    assert kernel(0.5) == 1234.5


def test_the_new_words_are_still_names():
    kernel = td.compile("""
kernel while(x: f32[N]) -> break: f32[N]:
    raise = 2
    break[i] = raise * x[i]

kernel gradient(x: f32[N]) -> y: f32[N]:
    y = while(x)
""")
    assert kernel(np.ones(2, np.float32)).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("break", "in no loop"),
        ("raise 3", "a message in double quotes"),
        ('raise "open', "no closing"),
        (r'raise "\q"', "escapes of JSON"),
        ("for i in 0..4 parallel: break", "takes no mark"),
        ('for i in 0..4 parallel: raise "x"', "'raise' may end the call"),
    ],
)
def test_mistakes_are_named(body, message):
    with pytest.raises(td.Error, match=f":2:.*{message}"):
        td.compile(f"kernel f(x: f32[4]):\n    {body}\n")


def orbit_slopes(start, rate, steps):
    x, by_start, by_rate = start.copy(), np.ones_like(start), np.zeros_like(start)
    for t in range(steps):
        growth = 1 + rate * np.cos(x + t)
        x, by_start, by_rate = (
            x + rate * np.sin(x + t),
            by_start * growth,
            by_rate * growth + np.sin(x + t),
        )
    return by_start, by_rate.sum()


@pytest.mark.parametrize("limit", [[], ["--memory", "30kB"]])
def test_a_gradient_reverses_any_number_of_steps_in_fixed_memory(gradient_of, limit):
    gradient = gradient_of(ORBIT, "start,rate", "--size", "N=200", *limit)
    start = np.linspace(0, 1, 200)
    for steps in (0, 1, 2, 7, 64, 1025, 2500):
        by_start, by_rate = gradient(start, 1e-3, steps, np.ones(200))
        expected = orbit_slopes(start, 1e-3, steps)
        np.testing.assert_allclose(by_start, expected[0], rtol=1e-9)
        np.testing.assert_allclose(by_rate, expected[1], rtol=1e-7)


def test_the_gradient_of_a_loop_for_each_element(gradient_of):
    source = """
kernel cube_roots(a: f64[N]) -> x: f64[N]:
    for i in 0..N:
        x[i] = a[i] ** 2 + 1
        while abs(x[i] ** 3 - a[i] ** 2 - 1) > 1e-11 * x[i] ** 3:
            x[i] = (2 * x[i] + (a[i] ** 2 + 1) / x[i] ** 2) / 3
"""
    a = np.linspace(1, 30, 100_000)
    expected = 2 * a / 3 * (a**2 + 1) ** (-2 / 3)
    np.testing.assert_allclose(gradient_of(source, "a")(a, np.ones_like(a)), expected, rtol=1e-7)
