"""Files and options that must get a quick, clear error."""

from pathlib import Path

import onnx
import pytest

PRODUCT = "g (float[N, 40] x) => (float[N, 30] y) { y = MatMul(x, w) }"


def save_with_external_data(shop, location=None):
    model = shop.parse(PRODUCT, w=shop.floats(40, 30))
    onnx.save(model, "model.onnx", save_as_external_data=True, location="w.data")
    if location:
        model = onnx.load("model.onnx", load_external_data=False)
        model.graph.initializer[0].external_data[0].value = location
        Path("model.onnx").write_bytes(model.SerializeToString())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"<!DOCTYPE html><html></html>", "not an ONNX model"),
    ],
)
def test_what_is_no_model(shop, content, message):
    Path("model.onnx").write_bytes(content)
    assert message in shop.refusal()


def test_a_truncated_file(shop):
    whole = shop.parse(PRODUCT, w=shop.floats(40, 30)).SerializeToString()
    for length in (2, 30, len(whole) // 2, len(whole) - 100):
        Path("model.onnx").write_bytes(whole[:length])
        assert "truncated" in shop.refusal()


def test_external_data_is_read_and_must_be_whole(shop):
    save_with_external_data(shop)
    shop.assert_agrees({"x": shop.floats(2, 40)})
    Path("w.data").write_bytes(bytes(100))
    assert "'w.data' is truncated" in shop.refusal()
    Path("w.data").unlink()
    assert "'w.data' is missing" in shop.refusal()


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_external_data_stays_in_the_folder(shop, tmp_path, monkeypatch, way):
    outside = tmp_path / "outside.data"
    outside.write_bytes(bytes(4800))
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    Path("link").symlink_to(outside)
    locations = {"relative": "../outside.data", "absolute": str(outside), "link": "link"}
    save_with_external_data(shop, locations[way])
    assert "outside the model's folder" in shop.refusal()


def test_every_unsupported_node_is_named_at_once(shop):
    shop.save("""g (float[N] x) => (float[N] y) {
      a = StringSplit(x)
      b = local.Mystery(a)
      c = Relu<novelty = 1>(x)
      y = Add(b, c)
    }""")
    assert shop.refusal().splitlines() == [
        "model.onnx: error: StringSplit is not supported (node 'a')",
        "model.onnx: error: local.Mystery is not supported (node 'b')",
        "model.onnx: error: Relu: its attribute 'novelty' is not supported (node 'c')",
    ]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float[2] x) => (float[2] y) { t = Add(x, y) y = Relu(t) }", "has a cycle"),
        ("(float[2] x) => (float[2] y) { y = Add(x, z) }", "nothing defines the value 'z'"),
        ("(float[99999999999, 99999999] x) => (float[2] y) { y = Relu(x) }", "fit no memory"),
        ("(float[2] x, float[3] z) => (float[2] y) { y = Add(x, z) }", "cannot be broadcast"),
        ("(float[2] x, int64[2] z) => (float[2] y) { y = Add(x, z) }", "types do not suit"),
        ("(float[2] x, int64[1] s) => (float[2] y) { y = Reshape(x, s) }", "give it with --const"),
        ("(float[2] x) => (float[2] y) { y = Conv(x, x) }", "Conv: "),
        ("(string[2] x) => (string[2] y) { y = Identity(x) }", "string is not supported"),
    ],
)
def test_malformed_graphs(shop, graph, message):
    shop.save("g " + graph)
    assert message in shop.refusal()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--size M=2", "has no size M; its sizes are N"),
        ("--shape z=1,2", "has no input 'z'"),
        ("--shape x=1,41", "fixed at 40"),
        ("--inout x=y", "cannot keep 'y'"),
    ],
)
def test_options_that_do_not_fit(shop, flags, message):
    shop.save(PRODUCT, w=shop.floats(40, 30))
    assert message in shop.refusal(flags)
