"""DFT and STFT at lengths that take an FFT, against NumPy."""

import numpy as np
import pytest

import tensordojo as td


def parts(z):
    return np.stack([z.real, z.imag], -1).astype(np.float32)


@pytest.mark.parametrize(
    ("attributes", "last", "expected"),
    [
        ("", 2, lambda z: parts(np.fft.fft(z, 50, axis=1))),
        ("inverse = 1,", 2, lambda z: parts(np.fft.ifft(z, 50, axis=1))),
        ("onesided = 1,", 1, lambda z: parts(np.fft.rfft(z.real, 50, axis=1))),
    ],
)
def test_dft_along_an_inner_axis_with_padding(shop, attributes, last, expected):
    shop.save(
        f"g (float[2, 45, 3, {last}] x) => (float[] y) {{ y = DFT<{attributes} axis = 1>(x, n) }}",
        n=50,
    )
    x = shop.floats(2, 45, 3, last)
    shop.assert_close(td.compile("model.onnx")(x), expected(x @ [1, 1j][:last]))


def test_stft_of_a_signal_of_any_length(shop):
    window = np.hanning(400).astype(np.float32)
    shop.save("g (float[1, T, 1] x) => (float[] y) { y = STFT(x, hop, w) }", hop=160, w=window)
    model = td.compile("model.onnx")
    for length in (400, 16_000):
        x = shop.floats(1, length, 1)
        frames = np.lib.stride_tricks.sliding_window_view(x[..., 0], 400, axis=1)[:, ::160]
        shop.assert_close(model(x), parts(np.fft.rfft(frames * window)))
