"""Small models, written in ONNX's text form, and ONNX Runtime to say what they compute."""

import json
import os
import shlex
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

import tensordojo as td


class Workshop:
    """Works in the current directory, on model.onnx."""

    def __init__(self):
        self.program = os.environ["DOJO"]
        self.random = np.random.default_rng(0)

    def floats(self, *shape):
        return self.random.standard_normal(shape).astype(np.float32)

    def parse(self, text, opset=17, **weights):
        opsets = f'["" : {opset}, "local" : 1, "com.microsoft" : 1]'
        model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {opsets}>\n{text}")
        for name, value in weights.items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return model

    def save(self, text, opset=17, **weights):
        onnx.save(self.parse(text, opset, **weights), "model.onnx")

    def expected(self, **inputs):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession("model.onnx", options).run(None, inputs)

    def assert_close(self, found, expected, tolerance=1e-5):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        scale = float(np.abs(expected).max(initial=0))
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale)

    def assert_agrees(self, *calls, tolerance=1e-5, **options):
        model = td.compile("model.onnx", **options)
        for inputs in calls:
            found = model(inputs)
            found = found if isinstance(found, tuple) else (found,)
            for ours, theirs in zip(found, self.expected(**inputs), strict=True):
                self.assert_close(np.asarray(ours), theirs, tolerance)

    def dojo(self, line, status=0):
        command = [self.program, *shlex.split(line)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert result.returncode == status, result.stderr
        return result.stdout if status == 0 else result.stderr

    def layers(self, flags=""):
        return json.loads(self.dojo(f"bench model.onnx --json {flags}"))["layers"]

    def refusal(self, flags=""):
        return self.dojo(f"check model.onnx {flags}", status=1)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def shop(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOJO_CACHE", str(cache))
    return Workshop()
