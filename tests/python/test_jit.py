"""Each function is run by NumPy and by `td.jit`, which must return and change the same."""

import collections
import functools
import linecache
import subprocess

import numpy as np
import pytest
from against_numpy import assert_same

import tensordojo as td

SCALE = 2.0
TABLE = np.arange(5.0)


def slices(a, v, at):
    a[1:, ::2] = a[:-1, ::-2] * 2
    a[-1] += v[::-1]
    return a[..., None] + v[None, :2], a.T[1:3], a[2, -1]


def views(a, v, at):
    row, turned = a[1], a.T
    row *= 3
    turned[0] -= row[1]
    copy = a[:, ::2].reshape(-1)
    copy[0] = 99
    a.reshape(2, 10)[1, 3:5] = 7
    return row.sum(), copy


def products(a, v, at):
    gram = a.T @ a
    chain = np.einsum("ij,kj,k->i", a, gram, v)
    return gram @ v, np.dot(v, v), np.outer(v, chain), np.trace(gram), (SCALE * a) @ a.T


def reductions(a, v, at):
    spread = a.std(axis=0, ddof=1) + np.mean(a, axis=1, keepdims=True)
    return spread, a.max(), np.argmin(a, axis=1), v.prod(), np.cumsum(a, 1), (a > 0).any(axis=0)


def masks(a, v, at):
    a[a < 0] = 0
    v[v > 0] *= 2
    return np.where(a > 0.5, a, v), v[v < 0].sum(), np.clip(a, 0.2, 0.4)


def lookups(a, v, at):
    np.add.at(v, at, 1.5)
    a[0, at] = v[at]
    return a[:, at], v[at[0]], TABLE[at]


def types(a, v, at):
    single = v.astype(np.float32)
    return single * 2.5, single + v, at / 2, at // 2, at * 3 % 4, -at >> 1, (at > 0) + 1


def joins(a, v, at):
    rows = np.vstack([a, v])
    return np.concatenate([v, v[:2]]), np.roll(rows, 2, axis=1), np.triu(rows), np.diff(v)


def recurrence(a, v, at):
    for i in range(len(v) - 2, -1, -1):
        v[i] -= a[i, i + 1 :] @ v[i + 1 :]
    for i, row in enumerate(a):
        a[i, : i + 1] = row[i::-1]


def branches(a, v, at):
    total, count = 0, 0
    for x in v:
        if x < -0.5:
            continue
        if count > 2 and x > 0:
            break
        total += x if x > 0 else -2 * x
        count += 1
    if total > 1:
        return total, count
    return -total, 0


def swaps(a, v, at):
    old, new = v.copy(), np.zeros_like(v)
    for _ in range(100):
        old, new = new + 0.5 * old, 0.25 * old
    return old, new


def smooth(x, rounds=2):
    for _ in range(rounds):
        x[1:-1] = (x[2:] + x[:-2]) / 2


def calls(a, v, at):
    def shifted(x):
        return x + v[0]

    before = a[0] * 1
    smooth(a[0])
    smooth(v, rounds=3)
    return {"both": [shifted(each) for each in (before, a[0])]}["both"][1]


def leapfrog(a, v, at):
    before, now, after = a[0], a[1].copy(), np.zeros(5)
    for _ in range(101):
        after[1:-1] = 0.4 * (now[2:] + now[:-2]) - 0.9 * before[1:-1] + v[1:-1]
        before, now, after = now, after, before
    return now * 1


def cells(a, v, at):
    total = np.zeros(())
    alias = total
    for x in v:
        alias += x
    v[::2].ravel()[0] = 9
    np.einsum("ii->i", a[:, :4])[:] = 0
    return total * 2


def powers(a, v, at):
    series = 0.0
    for i in range(80):
        series += v[0] * 2**-i
    exponents = np.arange(-30, 30)
    return series, np.floor(np.log10(10.0**exponents)), np.ceil(np.log2(2.0**exponents))


def composites(a, v, at):
    with np.errstate(all="ignore"):
        grids = np.meshgrid(v, a[:, 0])
    return (
        *grids,
        np.pad(a, ((1, 0), (2, 3)), constant_values=4),
        np.tile(v, (2, 3)),
        np.repeat(a, 2, axis=0),
        np.cross(a[:, :3], v[:3]),
        *[np.convolve(v, a[0, :2], mode) for mode in ("full", "same", "valid")],
        np.cumprod(a, axis=1),
        np.column_stack([np.append(v[:3], 1), a]),
        np.moveaxis(a[None], 0, -1),
        np.average(a, axis=1, weights=v),
        np.trapezoid(v, dx=0.5) + np.trapezoid(v, a[0]) + np.nansum(v),
        np.polyval(v, a) + np.hypot(a, v) + np.round(v, 2),
        np.isclose(v, v[0]),
        np.diff(v, 2) + np.arange(0, 0.7, 0.25),
    )


def arguments():
    random = np.random.default_rng(3)
    return random.standard_normal((4, 5)), random.standard_normal(5), np.array([3, -1, 0, 3])


@pytest.mark.parametrize(
    "function",
    [
        slices,
        views,
        products,
        reductions,
        masks,
        lookups,
        types,
        joins,
        recurrence,
        branches,
        swaps,
        leapfrog,
        cells,
        powers,
        composites,
        calls,
    ],
)
def test_it_does_as_numpy_does(function):
    ours, theirs = arguments(), arguments()
    assert_same(td.jit(function)(*ours), function(*theirs))
    assert_same(ours, theirs)


def test_globals_and_closures_are_read_at_each_call(monkeypatch):
    offset = np.ones(5)
    fast = td.jit(lambda x: SCALE * x + TABLE + offset)
    assert_same(fast(TABLE), 3 * TABLE + 1)
    offset += 1
    monkeypatch.setitem(globals(), "SCALE", 5.0)
    assert_same(fast(TABLE), 6 * TABLE + 2)


def test_changes_to_any_container_are_seen():
    chosen, queue = {1}, collections.deque([2.0])
    fast = td.jit(lambda x, n: x * queue[0] * 10**-n if 2 in chosen else x + 0)
    assert_same(fast(TABLE, 1), TABLE)
    chosen.add(2)
    assert_same(fast(TABLE, 1), TABLE / 5)
    queue[0] = 10.0
    assert_same(fast(TABLE, 1), TABLE)


class Scaler:
    def __call__(self, x, by):
        return x * by


def test_objects_and_partial_functions_can_be_called():
    twice = functools.partial(Scaler(), by=2)
    assert_same(td.jit(lambda x: twice(x) + 1)(TABLE), 2 * TABLE + 1)


def test_a_new_shape_or_length_compiles_again():
    fast = td.jit(smooth)
    for length, rounds in [(5, 1), (9, 1), (9, 4)]:
        ours, theirs = np.arange(2.0 * length)[::2] ** 2, np.arange(2.0 * length)[::2] ** 2
        fast(ours[::-1], rounds)
        smooth(theirs[::-1], rounds)
        assert_same(ours, theirs)


def add_into(target, source):
    for i in range(len(target)):
        target[i] += source[i]


def test_overlapping_arguments_are_refused_only_if_one_is_changed():
    x = np.arange(8.0)
    with pytest.raises(td.Error, match="target is changed in place, and overlaps source"):
        td.jit(add_into)(x[1:], x[:-1])
    td.jit(add_into)(x[::2], x[1::2])
    assert_same(x, np.array([1.0, 1, 5, 3, 9, 5, 13, 7]))
    assert td.jit(lambda a, b: a @ b)(x, x) == x @ x


def partitions(x):
    return np.partition(x, 2)


def mismatches(x):
    return x[1:] + x[2:]


def repeats(x):
    return [sum(a * b for a, b in pairs) for pairs in [zip(x, x, strict=True)] * 2]


def turns(x):
    (np.outer(x, x.reshape(1, 5).T) @ np.eye(5)).ravel()[0] = 1


def prints(x):
    print(x)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (partitions, "partition is not supported"),
        (mismatches, r"the shapes \(4,\) and \(3,\) do not broadcast"),
        (repeats, "this iterator has been used already"),
        (turns, "NumPy may or may not have copied"),
        (prints, "print is not supported"),
    ],
)
def test_what_it_cannot_take_gets_the_file_line_and_reason(function, reason):
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(td.Error, match=f"test_jit.py:{line}: error: {reason}"):
        td.jit(function)(np.ones(5))


def passes_on(first):
    second, third = np.zeros(5), np.zeros(5)
    for _ in range(100):
        third += 1
        spare = first
        first, second = second, third
        third = spare


def test_an_argument_is_not_lost_as_it_passes_between_variables():
    with pytest.raises(td.Error, match="may be shared with a variable that a loop or branch sets"):
        td.jit(passes_on)(np.ones(5))


def test_a_subscript_out_of_bounds_is_an_error():
    with pytest.raises(td.Error, match="out of bounds"):
        td.jit(lambda x, at: x[at])(np.ones(3), np.array([0, 3]))


def test_it_reads_a_notebooks_cell(monkeypatch):
    cell, name, scope = "def double(x):\n    return 2 * x\n", "<ipython-input-1-ab>", {}
    exec(compile(cell, name, "exec"), scope)
    with pytest.raises(td.Error, match="cannot read the source of double"):
        td.jit(scope["double"])(TABLE)
    monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
    assert_same(td.jit(scope["double"])(TABLE), 2 * TABLE)


def test_the_exported_library_works_from_c(tmp_path):
    td.jit(add_into, threads=1).export(tmp_path, np.ones(2), np.ones(2))
    (tmp_path / "main.c").write_text(
        '#include "add_into.h"\n'
        "int main(void) { double a[] = {1, 2}, b[] = {3, 4}; return add_into(a, b) || a[1] != 6; }"
    )
    subprocess.run("cc main.c add_into.c -lm && ./a.out", shell=True, check=True, cwd=tmp_path)
