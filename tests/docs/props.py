"""The files and the server that the manual's examples speak of."""

import json
import runpy
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import onnx
from pages import ROOT

_MODEL = "g (float[batch, 64] image) => (float[batch, 64] y) { p = MatMul(image, w) y = Relu(p) }"
_DECODER = """g (float[1, 12, T, 64] x, float[1, 12, past, 64] past_k,
    float[1, 12, past, 64] past_v) => (float[1, 12, T, 64] y, float[1, 12, all, 64] present_k,
    float[1, 12, all, 64] present_v) {
  present_k = Concat<axis = 2>(past_k, x)  present_v = Concat<axis = 2>(past_v, x)
  keys = Transpose<perm = [0, 1, 3, 2]>(present_k)  scores = MatMul(x, keys)
  shares = Softmax(scores)  y = MatMul(shares, present_v) }"""
_LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_NEW_MODEL = {"model_type": "gpt2", "vocab_size": 256, "n_positions": 64}
_NEW_MODEL |= {"n_embd": 8, "n_head": 1, "n_layer": 1}
_LINEAR = """kernel linear(x: f32[M, K], w: f32[N, K]) -> y: f32[M, N]:
    y[m, n] = sum[k](x[m, k] * w[n, k])
"""


def _save_model(name, graph, weights=None):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 17]>\n{graph}')
    if weights is not None:
        model.graph.node[0].input[1] = "fc.weight"
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "fc.weight"))
    onnx.save(model, name)


def lay_out_files(build):
    """Makes the current folder look like a checkout that has been built, with a user's files."""
    for folder in ("bench", "build-bench", "examples"):
        Path(folder).symlink_to(ROOT / folder)
    Path("build").mkdir()
    for name in ("cmake_install.cmake", "dojo", "tests"):
        Path("build", name).symlink_to(build / name)
    for name in ("jacobi", "matmul", "softmax"):
        shutil.copy(ROOT / f"bench/suite/{name}.dojo", ".")
    shutil.copy(ROOT / "examples/transport/chain_hr.dat", ".")
    Path("linear.dojo").write_text(_LINEAR)
    Path("app").write_text('#!/bin/sh\nseq "$1"00 >/dev/null\n')
    Path("app").chmod(0o755)
    Path("photo.ppm").write_bytes(b"P6 224 224 255\n" + bytes(3 * 224 * 224))

    square = np.random.default_rng(0).standard_normal((64, 64), np.float32)
    for name in ("grid", "image", "w", "x"):
        np.save(name, square)
    _save_model("model.onnx", _MODEL, square)
    _save_model("decoder.onnx", _DECODER)
    # A folder of a model's name is taken before the hub.
    runpy.run_path(ROOT / "tests/language/tiny_llama.py")["write_folder"](_LANGUAGE_MODEL)
    Path("prompts.jsonl").write_text('{"prompt": "Why?"}\n')
    shutil.copy(ROOT / "README.md", "sample.txt")
    Path("config.json").write_text(json.dumps(_NEW_MODEL))
    Path("losses.csv").write_text("parameters,loss\n1e6,4\n1e7,3.2\n1e8,2.7\n")


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "input" in request:
            texts = enumerate(request["input"])
            reply = {"data": [{"index": at, "embedding": [len(text), 1]} for at, text in texts]}
        else:
            reply = {"choices": [{"message": {"content": "unroll y.j 2"}}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def endpoint():
    with HTTPServer(("127.0.0.1", 0), _Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
