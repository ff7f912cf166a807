"""MKL's product in f32, through its CBLAS interface."""

import ctypes
import functools
import re

from .native import load
from .product import Call, Product, address, page_aligned

# From mkl_cblas.h.
_ROW_MAJOR, _AS_IS, _PACKED, _MATRIX_B = 101, 111, 151, 162
_ONE, _ZERO = ctypes.c_float(1), ctypes.c_float(0)


def forms(product: Product) -> dict[str, Call]:
    """Its ways to multiply, by description."""
    library = load("mkl_rt")
    version = _version(library)
    calls = {f"{version}, `sgemm`": _plain(library, product)}
    if product.constant:
        calls[f"{version}, `sgemm_compute`, b packed ahead"] = _packed(library, product)
    return calls


def _version(library: ctypes.CDLL) -> str:
    text = ctypes.create_string_buffer(256)
    library.MKL_Get_Version_String(text, len(text))
    return str(re.findall(r"\d+\.[\d.]+", text.value.decode())[0])


def _plain(library: ctypes.CDLL, product: Product) -> Call:
    n = product.size
    a, b, c = map(address, (product.a, product.b, product.c))
    return functools.partial(
        library.cblas_sgemm, _ROW_MAJOR, _AS_IS, _AS_IS, n, n, n, _ONE, a, n, b, n, _ZERO, c, n
    )


def _packed(library: ctypes.CDLL, product: Product) -> Call:
    n = product.size
    a, b, c = map(address, (product.a, product.b, product.c))
    library.cblas_sgemm_pack_get_size.restype = ctypes.c_size_t
    packed = page_aligned(library.cblas_sgemm_pack_get_size(_MATRIX_B, n, n, n))
    library.cblas_sgemm_pack(_ROW_MAJOR, _MATRIX_B, _AS_IS, n, n, n, _ONE, b, n, address(packed))
    return lambda: library.cblas_sgemm_compute(
        _ROW_MAJOR, _AS_IS, _PACKED, n, n, n, a, n, address(packed), n, _ZERO, c, n
    )
