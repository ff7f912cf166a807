"""Each optimiser's text against a plain statement of it in NumPy, in f64."""

import numpy as np
import pytest
import scipy.linalg

import tensordojo as td
from tensordojo._core import optimiser_named

CLIP, RATE, DECAY, BETA1, BETA2, EPSILON = 0.5, 0.01, 0.1, 0.9, 0.95, 1e-8
SIDE = 128


def average(state, name, value, beta):
    state[name] = beta * state.get(name, 0) + (1 - beta) * value
    return state[name]


def adam(mean, square, done):
    root = np.sqrt(square / (1 - BETA2 ** (done + 1)))
    return mean / (1 - BETA1 ** (done + 1)) / (root + EPSILON)


def adamw(state, g, done, _):
    return adam(average(state, "m", g, BETA1), average(state, "v", g * g, BETA2), done)


def orthogonalised(m):
    u, values, vt = np.linalg.svd(m / np.linalg.norm(m), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return u * values @ vt


def muon(state, g, *_):
    ahead = BETA1 * average(state, "m", g, BETA1) + (1 - BETA1) * g
    return orthogonalised(ahead) * np.sqrt(max(1, g.shape[0] / g.shape[1]))


def scion(state, g, *_):
    return orthogonalised(average(state, "m", g, BETA1)) * np.sqrt(g.shape[0] / g.shape[1])


def scion_of_embeddings(state, g, *_):
    return np.sign(average(state, "m", g, BETA1))


def damped_grams(state, g):
    grams = average(state, "left", g @ g.T, BETA2), average(state, "right", g.T @ g, BETA2)
    return [gram / gram.trace() + 1e-5 * np.eye(len(gram)) for gram in grams]


def shampoo(state, g, done, _):
    grafted, grams = adamw(state, g, done, None), damped_grams(state, g)
    if done < 10 or done % 20 == 0:
        state["roots"] = [v * w**-0.25 @ v.T for w, v in map(np.linalg.eigh, grams)]
    direction = state["roots"][0] @ state["m"] @ state["roots"][1]
    return direction * np.linalg.norm(grafted) / np.linalg.norm(direction)


def soap(state, g, done, _):
    left, right = bases = state.get("bases", [np.eye(side) for side in g.shape])
    square = average(state, "v", (left.T @ g @ right) ** 2, BETA2)
    turned = adam(left.T @ average(state, "m", g, BETA1) @ right, square, done)
    grams = damped_grams(state, g)
    if done < 10 or done % 10 == 0:
        state["bases"] = [np.linalg.qr(gram @ q)[0] for gram, q in zip(grams, bases, strict=True)]
    return left @ turned.clip(-1, 1) @ right.T


def hashed_signs(done, places):
    rows, columns = np.meshgrid(*places, indexing="ij")
    bits = (rows * 40503 + columns + done * 1640531527).astype(np.uint32) * np.uint32(739982445)
    bits = (bits ^ bits >> 15) * np.uint32(695872825)
    return 1.0 - 2 * ((bits ^ bits >> 13) * np.uint32(739982445) >> 31)


def psgd(state, g, done, places):
    m = average(state, "m", g, BETA1) / (1 - BETA1 ** (done + 1))
    usual, noise = np.sqrt(np.mean(m * m)) + EPSILON, hashed_signs(done, places)
    left, right = state.setdefault("q", [np.eye(side) * usual**-0.25 for side in g.shape])
    if done < 100 or done % 5 == 0:
        a = left @ (m + 0.001 * usual * noise) @ right.T
        b = scipy.linalg.solve_triangular(left, noise, trans="T") @ np.linalg.inv(right)
        for q, seen, wanted in [(left, a @ a.T, b @ b.T), (right, a.T @ a, b.T @ b)]:
            both = seen + wanted
            q -= (
                0.1
                * np.triu(seen - wanted)
                @ q
                * np.linalg.norm(both)
                / np.linalg.norm(both @ both)
            )
    direction = left.T @ left @ m @ right.T @ right
    return direction / max(np.sqrt(np.mean(direction**2)) / 1.1, 1)


def blocks_of(shape, side):
    rows, columns = ([np.arange(at, min(at + side, n)) for at in range(0, n, side)] for n in shape)
    return [(each, other) for each in rows for other in columns]


# Enough steps to pass from refreshing at each to refreshing at some.
@pytest.mark.parametrize(
    ("rule", "side", "steps"),
    [
        (adamw, 999, 5),
        (muon, 999, 5),
        (scion, 999, 5),
        (scion_of_embeddings, 999, 5),
        (shampoo, SIDE, 22),
        (soap, SIDE, 22),
        (psgd, SIDE, 107),
    ],
)
def test_against_numpy(dojo, rule, side, steps):
    optimiser = optimiser_named(rule.__name__.split("_")[0])
    update = optimiser.of_embeddings if "embeddings" in rule.__name__ else optimiser.of_matrices
    kernel = td.compile(optimiser.text, kernel=update.kernel)
    random = np.random.default_rng(0)
    for shape in [(150, 70), (40, 260)]:
        weights, expected = np.zeros(shape, np.float32), np.zeros(shape)
        state = [np.zeros(each, np.float32) for _, each in update.state_shapes(*shape)]
        blocks = [(places, {}) for places in blocks_of(shape, side)]
        scales = np.outer(*(random.uniform(0.2, 1, n) for n in shape))
        for done in range(steps):
            g = (random.normal(size=shape) * scales).astype(np.float32)
            kernel(weights, *state, g, CLIP, done, RATE, DECAY, BETA1, BETA2, EPSILON)
            expected *= 1 - RATE * DECAY
            for places, own in blocks:
                at = np.ix_(*places)
                expected[at] -= RATE * rule(own, CLIP * g[at].astype(float), done, places)
        assert np.linalg.norm(weights - expected) < 2e-3 * np.linalg.norm(expected)

    weights, zeros = np.ones(shape, np.float32), np.zeros(shape, np.float32)
    state = [np.zeros_like(each) for each in state]
    for done in range(3):
        kernel(weights, *state, zeros, CLIP, done, RATE, 0.0, BETA1, BETA2, EPSILON)
    assert (weights == 1).all() and all(np.isfinite(each).all() for each in state)
