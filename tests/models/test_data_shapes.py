"""Operators whose results have shapes that depend on data, and random ones."""

import ctypes
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import tensordojo as td

MASKED = """f (float[N, M] x) => (int64[2, K] where, float[K] kept, float[N, M] y) {
    mask = Greater(x, zero)
    where = NonZero(mask)
    rows = Transpose(where)
    picked = GatherND(x, rows)
    kept = Softmax(picked)
    y = ScatterND(x, rows, kept)
}"""


def test_a_mask_picks_any_number_of_elements(shop):
    shop.save(MASKED, zero=np.float32(0))
    ones = np.ones((3, 5), np.float32)
    shop.assert_agrees(*({"x": x} for x in (shop.floats(9, 33), ones, -ones, ones[:0])))


def test_extents_from_data_broadcast_as_any_others(shop):
    shop.save(
        """f (float[N] x, bool[N] p, bool[N] q, int64[1] n) => (float[K] y, float[3] z) {
            a = Compress(x, p)
            b = Compress(x, q)
            y = Add(a, b)
            z = Expand(three, n)
        }""",
        three=shop.floats(3),
    )
    x, first = shop.floats(4), np.arange(4)
    calls = [
        {"x": x, "p": first < a, "q": first < b, "n": np.array([n])}
        for a, b, n in ((0, 1, 1), (1, 0, 3), (1, 4, 1), (3, 3, 3))
    ]
    shop.assert_agrees(*calls)
    for wrong in ({"n": np.array([2])}, {"p": first < 2}):
        with pytest.raises(td.Error, match="do not meet the requirement"):
            td.compile("model.onnx")(calls[-1] | wrong)


def test_the_command_saves_only_what_was_found(shop):
    shop.save("f (int64 n) => (int64[K] y) { y = Range(zero, n, two) }", zero=0, two=2)
    shop.dojo("run model.onnx --input n=999 --output y=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), np.arange(0, 999, 2))


def test_c_callers_give_room_and_get_the_shape(shop):
    shop.save("f (int64 n) => (int64[K] y) { y = Range(zero, n, two) }", zero=0, two=2)
    shop.dojo("build model.onnx -o out")
    library, handle = ctypes.CDLL(Path("out/libmodel.so").resolve()), ctypes.c_void_p()
    library.model_error_string.restype = ctypes.c_char_p
    assert library.model_load(b"out/model.weights", ctypes.byref(handle)) == 0
    y, shape = np.full(7, -1), np.zeros(1, np.int64)

    def run(n):
        room = ctypes.c_int64(6)
        code = library.model_run(handle, ctypes.c_int64(n), y.ctypes, shape.ctypes, room)
        return library.model_error_string(code).decode()

    assert run(7) == "success"
    assert (shape.tolist(), y.tolist()) == ([4], [0, 2, 4, 6, -1, -1, -1])
    assert run(13) == "the data need a larger max_extent"
    assert y[-1] == -1
    assert td.load("out")(300).shape == (150,)


def test_slices_and_counts_may_come_from_data(shop):
    shop.save(
        """f (float[N, 3] x, int64[1] a, int64[1] b, int64[1] k, bool[N] keep)
                => (float[A, 3] forth, float[B, 3] back, float[K, 3] top, float[C, 3] some,
                    float[K] z) {
            forth = Slice(x, a, b, first, two)
            back = Slice(x, b, a, first, minus)
            top, positions = TopK<axis = 0>(x, k)
            some = Compress<axis = 0>(x, keep)
            z = ConstantOfShape(k)
        }""",
        first=[0],
        two=[2],
        minus=[-1],
    )
    x = shop.floats(9, 3)
    calls = [
        {"x": x, "a": np.array([a]), "b": np.array([b]), "k": np.array([k]), "keep": x[:, 0] > a}
        for a, b, k in ((0, 9, 9), (-3, 2**62, 1), (5, 2, 0), (-99, -2, 4))
    ]
    shop.assert_agrees(*calls)
    with pytest.raises(td.Error, match="k is negative, or beyond"):
        td.compile("model.onnx")(calls[0] | {"k": np.array([10])})


@pytest.mark.parametrize("centres", [0, 1])
def test_boxes_are_suppressed(shop, centres):
    shop.save(
        f"""f (float[B, N, 4] boxes, float[B, C, N] scores, int64[1] most) => (int64[K, 3] y) {{
            y = NonMaxSuppression<center_point_box = {centres}>(boxes, scores, most, overlap, least)
        }}""",
        overlap=np.float32([0.3]),
        least=np.float32([-0.5]),
    )
    calls = [
        {"boxes": abs(shop.floats(b, n, 4)), "scores": shop.floats(b, 3, n), "most": np.array([m])}
        for b, n, m in ((2, 150, 2**62), (1, 40, 3), (1, 5, 0), (1, 0, 5))
    ]
    shop.assert_agrees(*calls)


@pytest.mark.parametrize("setting", ["sampling_ratio = 0", 'sampling_ratio = 2, mode = "max"'])
def test_regions_are_aligned(shop, setting):
    shop.save(
        f"""f (float[2, 5, H, W] x, float[R, 4] regions, int64[R] owners)
            => (float[R, 5, 3, 4] y) {{
            y = RoiAlign<output_height = 3, output_width = 4, spatial_scale = 0.5, {setting}>(
                x, regions, owners)
        }}"""
    )
    low = shop.random.uniform(-4, 30, (11, 2))
    regions = np.hstack([low, low + shop.random.uniform(0.5, 25, (11, 2))]).astype(np.float32)
    shop.assert_agrees(
        {"x": shop.floats(2, 5, 19, 23), "regions": regions, "owners": np.arange(11) % 2}
    )


RANDOM = """f (float[N] p) => (float[N] a, float[N] b, double[N] u, float[N] coin, int32[1,
    50000] k) {
    a = RandomNormalLike<mean = 3.0, scale = 2.0>(p)
    b = RandomNormalLike(p)
    u = RandomUniformLike<low = -1.0, high = 4.0, dtype = 11>(p)
    coin = Bernoulli(p)
    k = Multinomial<sample_size = 50000>(scores)
}"""


def test_random_numbers_follow_their_distributions(shop):
    chances = np.array([0.5, 0.2, 0.3])
    shop.save(RANDOM, scores=np.log([chances]).astype(np.float32))
    a, b, u, coin, k = td.compile("model.onnx")(np.full(50000, 0.2, np.float32), random_seed=1)
    tests = [
        stats.kstest(a, stats.norm(3, 2).cdf),
        stats.kstest(u, stats.uniform(-1, 5).cdf),
        stats.binomtest(int(coin.sum()), coin.size, 0.2),
        stats.chisquare(np.bincount(k[0]), chances * k.size),
        stats.pearsonr(a, b),
        stats.pearsonr(b[1:], b[:-1]),
    ]
    assert min(test.pvalue for test in tests) > 1e-3


def test_the_seed_alone_decides_the_numbers(shop):
    shop.save(
        """f (float[N] x) => (float[3, N] y) {
            y = Loop(three, "") <body = step (int64 i, bool c) => (bool d, float[N] row) {
                d = Identity(c)
                row = RandomUniformLike(x)
            }>
        }""",
        three=3,
    )
    model, x = td.compile("model.onnx", threads=2), shop.floats(40)
    drawn = model(x, random_seed=5)
    assert len(np.unique(drawn)) == drawn.size
    np.testing.assert_array_equal(td.compile("model.onnx", sizes={"random_seed": 5})(x), drawn)
    assert not np.array_equal(model(x, random_seed=6), drawn)
    assert not np.array_equal(model(x), model(x))
