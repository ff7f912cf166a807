"""Kernels that each call one function of the library, and what their tests share."""

import functools
import os
import re

import numpy as np

import tensordojo as td

TYPES = {"f4": ("f32", "f32"), "f8": ("f64", "f64"), "c8": ("c64", "f32"), "c16": ("c128", "f64")}
SIGNATURES = {
    "solve": ("a: T[B, N, N], b: T[B, N, C]", "x: T[B, N, C]"),
    "inv": ("a: T[B, N, N]", "x: T[B, N, N]"),
    "det": ("a: T[B, N, N]", "d: T[B]"),
    "slogdet": ("a: T[B, N, N]", "sign: T[B], logabs: R[B]"),
    "cholesky": ("a: T[B, N, N]", "l: T[B, N, N]"),
    "qr": ("a: T[B, M, N]", "q: T[B, M, min(M, N)], r: T[B, min(M, N), N]"),
    "eigh": ("a: T[B, N, N]", "w: R[B, N], v: T[B, N, N]"),
    "svd": ("a: T[B, M, N]", "u: T[B, M, min(M, N)], s: R[B, min(M, N)], vh: T[B, min(M, N), N]"),
    "lstsq": (
        "a: T[B, M, N], b: T[B, M, C], rcond: R",
        "x: T[B, N, C], rank: i64[B], s: R[B, min(M, N)]",
    ),
}
TRIES_ALL = os.environ.get("DOJO_TEST_LINALG") == "all"


def types_for(*usual):
    return list(TYPES if TRIES_ALL else usual)


def names_in(parameters):
    return re.findall(r"(\w+):", parameters)


def text_of(function, dtype, **sizes):
    parameters, results = SIGNATURES[function]
    call = f"{', '.join(names_in(results))} = {function}({', '.join(names_in(parameters))})"
    text = f"kernel run({parameters}) -> ({results}):\n    {call}\n"
    meanings = dict(zip("TR", TYPES[dtype], strict=True)) | sizes
    return re.sub(r"\b[A-Z]\b", lambda name: str(meanings.get(name[0], name[0])), text)


@functools.cache
def built(function, dtype):
    return td.compile(text_of(function, dtype))


def draw(dtype, *shape):
    real, imaginary = np.random.default_rng(shape).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(a):
    return a.conj().mT


def canonical_phases(columns):
    magnitudes = abs(columns)
    anchors = np.argmax(magnitudes >= 0.53 * magnitudes.max(axis=-2, keepdims=True), axis=-2)
    elements = np.take_along_axis(columns, anchors[..., None, :], axis=-2)
    return abs(elements) / elements


def assert_close(actual, expected, scale=None, slack=1):
    """Within a few roundings for each row, of each matrix's largest element."""
    assert actual.shape == expected.shape
    if scale is None:
        scale = abs(expected).max(axis=(-2, -1), keepdims=True, initial=0)
    tolerance = slack * 8 * (2 + max(actual.shape[-2:])) * np.finfo(actual.dtype).eps
    errors = abs(actual - expected) / np.where(scale > 0, scale, 1)
    assert errors.max(initial=0) <= tolerance
