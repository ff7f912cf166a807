"""Lengths that data decide, and lengths that stay open."""

import numpy as np
import pytest
from against_numpy import assert_does_the_same, assert_same, differences

import tensordojo as td

pytestmark = pytest.mark.usefixtures("quick_builds")

RANDOM = np.random.default_rng(0)


def rows(a, v):
    chosen = a[:, 0] > 0
    picked = a[chosen], a[:, v > 0], a[chosen, 1], a[chosen].T @ a[chosen], a[chosen].ravel()
    a[chosen] = v
    a[~chosen] += 1
    a[..., v > 0] = 2
    return picked, a[chosen].shape


def vector(x):
    y = x[x > 0]
    y[:1] = 5
    small = same = x[x < 1]
    small *= 2
    total = np.float64(0)
    for each in y:
        total += each
    x[x < 0] = np.cumsum(x[x < 0])
    return (
        y,
        total + same.sum(),
        np.diff(y),
        np.flatnonzero(x > 1),
        np.concatenate([y, x[:2]]),
        np.sort(y),
    )


def escape_times(x):
    alive, times = np.arange(len(x)), np.zeros(len(x))
    for step in range(1000):
        if not len(x):
            break
        x = 1.5 * x
        gone = abs(x) > 4
        times[alive[gone]] = step
        x, alive = x[~gone], alive[~gone]
    return times, x


def test_masks_give_arrays_of_any_length():
    def every(a, v):
        return escape_times(a[1].copy()), vector(a[2]), rows(a, v)

    a, v = RANDOM.standard_normal((6, 5)), RANDOM.standard_normal(5)
    assert_does_the_same(every, (a, v), (abs(a), abs(v)), (-abs(a), -abs(v)))


def test_a_subscript_past_what_a_mask_picks_is_an_error():
    fast = td.jit(lambda x: x[x > 0][1] + x[x > 0][x[x < 0] < -1].sum())
    assert fast(np.array([1.0, 2, -1, -3])) == 4
    with pytest.raises(td.Error, match="out of bounds"):
        fast(np.array([1.0, 0, 0, -3]))
    with pytest.raises(IndexError, match="mask's shape"):
        fast(np.array([1.0, 2, 3, -3]))


def counted(x):
    sums, states = [x.sum()], []
    for _ in range(100):
        x = np.cos(x)
        sums.append(sums[-1] / 2 + x.sum())
        states.append(x)
    return np.array(sums).reshape(-1, 1), np.stack(states, 1), np.concatenate(states), max(sums)


def ragged(x):
    parts = []
    for count in range(12):
        parts.append(x[: count % 3])
    return parts + parts


def table(x):
    rows = []
    for i in range(65):
        row = []
        for j in range(65):
            row += [x[i % 3] * j]
        rows.append(row)
    return np.array(rows), rows[2], np.ones((x > 1.5).sum())


def waited(x, limit):
    log, sizes = [], np.zeros(0)
    while x.max() > limit:
        x *= 0.9
        log.append((len(log), x.copy()))
        sizes = np.append(sizes, x[0])
    return log, sizes


def test_lists_grow_and_a_call_that_runs_out_of_room_starts_afresh():
    x = RANDOM.random(3) + 1
    calls = [(x, 0.5), (x, 1e-9), (x, 9.0)]
    assert_does_the_same(
        lambda x, limit: (counted(x), table(x), ragged(x), waited(x, limit)), *calls
    )


def keeps_one_array(x):
    states = []
    for _ in range(100):
        x += 1
        states.append(x)
    return states


def chases_its_tail(x):
    queue = [x[0]]
    while queue[-1] < 3:
        queue.append(queue[-1] + 1)
    for item in queue:
        if item < 2:
            queue.append(item + 1)


@pytest.mark.parametrize(
    ("function", "reason"),
    [(keeps_one_array, r"append a \.copy"), (chases_its_tail, "in a loop over itself")],
)
def test_a_list_whose_copies_would_show_is_refused(function, reason):
    with pytest.raises(td.Error, match=reason):
        td.jit(function)(np.ones(3))


def ragged_loss(x):
    terms = []
    for each in np.cumsum(x[x > 0]):
        terms.append(np.sin(each))
    counts = np.histogram(np.arange(len(x)), 3, weights=x)[0]
    curve = np.interp(x, [-3, 0, 3], counts)
    return np.sum(np.array(terms) ** 2) + curve.sum() + np.median(x) * np.percentile(x, 30)


def test_gradients_pass_through_masks_lists_and_sorting():
    x = RANDOM.standard_normal(40)
    np.testing.assert_allclose(td.grad(ragged_loss)(x), differences(ragged_loss, x), atol=1e-6)


def smoothed(cells, edges, rounds):
    for _ in range(rounds):
        cells = cells + np.roll(cells, 1, 0) * np.diff(edges)[:, None] / len(cells)
    return cells.ravel() * np.linspace(0, 1, cells.size), cells[cells[:, 0] > 1]


def test_ever_new_lengths_get_one_library():
    fast, texts = td.jit(smoothed, threads=1), set()
    for length in [9, 10, 11, 12, 8, 30, 200, 1]:
        call = RANDOM.random((length, 2)), RANDOM.random(length + 1), 3
        assert_same(fast(*call), smoothed(*call))
        texts.add(fast.notation(*call))
    # Three come first, and a length of 1 has its own.
    assert len(texts) == 5
    with pytest.raises(td.Error, match="do not broadcast"):
        fast(np.ones((20, 2)), np.ones(20), 3)


def test_a_function_that_needs_its_lengths_keeps_a_build_for_each():
    fast = td.jit(lambda x: [2 * each for each in x][-1], threads=1)
    assert [fast(np.arange(length)) for length in range(2, 7)] == [2, 4, 6, 8, 10]
