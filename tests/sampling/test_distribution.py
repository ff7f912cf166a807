"""The sampler against a statement in NumPy of transformers' warpers."""

import numpy as np
import pytest
from sampling_driver import TOKENS, VOCABULARY, ask
from scipy.special import softmax
from scipy.stats import binom

SETTINGS = [
    (1.0, 0, 1.0),
    (0.3, 0, 1.0),
    (50.0, 0, 1.0),
    (1.0, 1, 1.0),
    (1.5, 5, 1.0),
    (2.0, 40, 1.0),
    (1.0, 10_000, 1.0),
    (1.0, 0, 0.9),
    (3.0, 0, 0.1),
    (1.0, 0, 0.0),
    (0.7, 20, 0.8),
    (4.0, 7, 0.5),
]


def probabilities(logits, temperature, top_k, top_p):
    scores = logits.astype(np.float64) / temperature
    if top_k:
        scores[scores < np.sort(scores)[-min(top_k, len(scores))]] = -np.inf
    ascending = np.argsort(scores)
    is_removed = np.cumsum(softmax(scores[ascending])) <= 1 - top_p
    is_removed[-1] = False
    scores[ascending[is_removed]] = -np.inf
    return softmax(scores)


def check_draws(logits, allowed, settings, draws, **request):
    request |= dict(zip(("temperature", "top_k", "top_p"), settings, strict=True))
    counts = np.array(ask({"logits": logits.tolist(), "draws": draws, **request}))
    expected = probabilities(np.where(allowed, logits, -np.inf), *settings)
    assert not counts[expected == 0].any()
    least, most = binom.interval(1 - 1e-7, draws, expected)
    assert np.flatnonzero((counts < least) | (counts > most)).tolist() == []


@pytest.mark.parametrize("settings", SETTINGS)
def test_draws_follow_the_warpers(settings):
    logits = np.random.default_rng(0).normal(10, 2, 333).astype(np.float32)
    check_draws(logits, True, settings, 100_000)


@pytest.mark.parametrize("spike", [0, 20])
def test_top_k_of_many_tokens(spike):
    logits = np.random.default_rng(3).normal(0, 1, 2000).astype(np.float32)
    # These are the logits from which the sampler guesses where to cut.
    logits[::32] += spike
    check_draws(logits, True, (30.0, 100, 1.0), 20_000)


def test_top_k_keeps_ties():
    logits = np.random.default_rng(1).integers(0, 20, 200).astype(np.float32)
    check_draws(logits, True, (2.0, 3, 1.0), 50_000)


@pytest.mark.parametrize("settings", [(1.0, 0, 1.0), (1.0, 4, 1.0), (2.0, 0, 0.6)])
def test_a_constraint_comes_before_the_warpers(settings):
    logits = np.random.default_rng(2).normal(0, 1, len(TOKENS) + 40).astype(np.float32)
    starts = {b" ", b"\t", b"\n", b"\n  ", b"12", b"999", *(b"%d" % n for n in range(1, 10))}
    allowed = [token in starts for token in TOKENS] + [False] * 40
    schema = {"type": "integer", "minimum": 1}
    check_draws(logits, allowed, settings, 10_000, schema=schema, **VOCABULARY)
