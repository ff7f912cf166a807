"""Recurrences and losses, as their users write them."""

from typing import Any

import numpy as np


def _lorenz(y: Any) -> Any:
    return np.array([10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]])


def _rk4(y: Any, h: Any, steps: int) -> Any:
    for _ in range(steps):
        k1 = _lorenz(y)
        k2 = _lorenz(y + h / 2 * k1)
        k3 = _lorenz(y + h / 2 * k2)
        k4 = _lorenz(y + h * k3)
        y = y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y


def rk4(y: Any, h: Any) -> Any:
    return _rk4(y, h, 100)


def chaos(y: Any) -> Any:
    return _rk4(y, 0.01, 20_000)


def hmm(start: Any, transition: Any, likelihoods: Any) -> Any:
    belief, evidence = start, 0.0
    for likelihood in likelihoods:
        belief = (belief @ transition) * likelihood
        total = belief.sum()
        belief = belief / total
        evidence += np.log(total)
    return belief, evidence


def rnn(w: Any, u: Any, xs: Any) -> Any:
    h = np.zeros(w.shape[0], w.dtype)
    for x in xs:
        h = np.tanh(w @ h + u @ x)
    return h


def nbody(x: Any, v: Any, mass: Any, dt: Any) -> Any:
    for _ in range(50):
        apart = x[None, :, :] - x[:, None, :]
        pull = mass[None, :] / (np.sum(apart * apart, axis=-1) + 0.1) ** 1.5
        v = v + dt * np.sum(apart * pull[:, :, None], axis=1)
        x = x + dt * v
    return x, v


def heat(u: Any, rate: Any, target: Any) -> Any:
    for _ in range(300):
        u[1:-1] += rate * (u[2:] - 2 * u[1:-1] + u[:-2])
    return np.sum((u - target) ** 2)


def mlp(w1: Any, b1: Any, w2: Any, x: Any, y: Any) -> Any:
    return np.mean((np.tanh(x @ w1 + b1) @ w2 - y) ** 2)


def classifier(w1: Any, w2: Any, x: Any, labels: Any) -> Any:
    scores = np.maximum(x @ w1, 0) @ w2
    scores = scores - scores.max(axis=1, keepdims=True)
    chances = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return -np.mean(np.sum(labels * chances, axis=1))


def rnn_loss(w: Any, u: Any, xs: Any) -> Any:
    return np.sum(rnn(w, u, xs) ** 2)
