"""Where `dojo quantize` says the error comes from, against NumPy, and what it keeps wider."""

from pathlib import Path

import numpy as np
import pytest
import scipy.special
import scipy.stats
from safetensors.numpy import load_file
from tiny_llama import CONFIG, logits_of, stages_of, weights_for, write_folder

# One window.
TEXT = ("The quick brown fox jumps over the lazy dog, and then it naps in the sun. " * 4)[:256]
FLAGS = "--weights int4 --calibration text.txt"


@pytest.fixture(autouse=True)
def text(dojo):
    Path("text.txt").write_text(TEXT)


def dequantised(folder):
    stored = load_file(Path(folder, "model.safetensors"))
    for name in [each.removesuffix("_packed") for each in stored if each.endswith("_packed")]:
        words, scales = stored[f"{name}_packed"], stored[f"{name}_scale"].astype(float)
        bits = 32 * words.shape[1] // stored[f"{name}_shape"][1]
        codes = (words[..., None] >> np.arange(0, 32, bits)) % 2**bits - 2 ** (bits - 1)
        stored[name] = (codes.reshape(*scales.shape, -1) * scales[..., None]).reshape(
            len(words), -1
        )
    return stored


def test_the_decomposition_is_that_of_the_written_model(dojo, tiny, lm):
    report = dojo.json(f"quantize {tiny} {FLAGS} -o out --report page.html")
    exact = moved = lm.encode(TEXT)
    before = None
    pairs = zip(stages_of(weights_for(CONFIG)), stages_of(dequantised("out")), strict=True)
    for layer, (f, q) in zip(report["layers"], pairs, strict=True):
        a = (q(moved) - q(exact) + f(moved) - f(exact)) / 2
        b = (q(moved) - f(moved) + q(exact) - f(exact)) / 2
        exact, moved = f(exact), q(moved)
        parts = {"inherited": a * a, "new": b * b, "interaction": 2 * a * b}
        parts["total"] = (moved - exact) ** 2
        expected = {key: np.mean(x.sum(1) / (exact**2).sum(1)) for key, x in parts.items()}
        if before:
            expected["gain"] = expected["inherited"] / before
        expected["kurtosis"] = scipy.stats.kurtosis(exact, 1, fisher=False).mean()
        assert {key: layer[key] for key in expected} == pytest.approx(expected, rel=1e-3, abs=1e-7)
        ratios = np.abs(exact).max(1) / np.median(np.abs(exact), 1)
        assert layer["max_to_median"] == pytest.approx(ratios.mean(), rel=1e-3)
        before = expected["total"]
    shares = [scipy.special.softmax(each[:-1], 1) for each in (exact, moved)]
    divergence = scipy.stats.entropy(*shares, axis=1).mean()
    assert report["kl_divergence"] == pytest.approx(divergence, rel=1e-3)
    assert "end in .html" in dojo.error(f"quantize {tiny} {FLAGS} -o new --report new/config.json")
    assert "layers.1.mlp" in Path("page.html").read_text()
    assert "layers.1.mlp" in dojo(f"quantize {tiny} {FLAGS} --dry-run").stdout


def test_the_bytes_go_to_the_matrix_that_hurts_most(dojo):
    weights = weights_for(CONFIG)
    worst = "model.layers.1.mlp.up_proj.weight"
    # Large weights of inputs that are always 0 leave the others no codes.
    weights["model.layers.1.post_attention_layernorm.weight"][[0, 32]] = 0
    weights[worst][:, [0, 32]] = 5
    write_folder("loud", weights)
    plain = dojo.json(f"quantize loud {FLAGS} -o plain")
    least = Path("plain/model.safetensors").stat().st_size
    assert "the least that they can take" in dojo.error(
        f"quantize loud {FLAGS} --max-bytes 9kB -o x"
    )

    report = dojo.json(f"quantize loud {FLAGS} --max-bytes {least + 3100} -o wider")
    assert report["wider"] == [worst]
    assert least < Path("wider/model.safetensors").stat().st_size <= least + 3100
    assert report["kl_divergence"] < 0.9 * plain["kl_divergence"]
    assert dojo.json(f"quantize loud --weights int4 --wider {worst} -o named")["wider"] == [worst]


def test_rounded_inputs_are_only_simulated(dojo, tiny, lm):
    line = f"quantize {tiny} {FLAGS} --activations"
    assert "--dry-run" in dojo.error(f"{line} int4 -o out")
    weights = weights_for(CONFIG)
    for name, weight in weights.items():
        if "proj" in name:
            step = np.abs(weight).max(1, keepdims=True) / 7
            weights[name] = step * np.round(weight / step)
    ids = lm.encode(TEXT)
    exact = logits_of(weights_for(CONFIG), ids)
    of_weights = np.mean(((logits_of(weights, ids) - exact) ** 2).sum(1) / (exact**2).sum(1))
    assert of_weights < dojo.json(f"{line} int8 --dry-run")["final_error"] < 1.02 * of_weights
