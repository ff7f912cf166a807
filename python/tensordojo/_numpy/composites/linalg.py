"""np.linalg, on the library's routines. As in NumPy, single precision is computed in double."""

from operator import index
from typing import Any, NamedTuple

import numpy as np

from tensordojo._numpy.routines import call_routine

from .arguments import holds


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


class QRResult(NamedTuple):
    Q: Any
    R: Any


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


def adjoint(a: Any) -> Any:
    return np.swapaxes(a, -1, -2).conj()


def completed(columns: Any) -> Any:
    """Orthonormal columns, with more until they are a basis.

    Those come from numbers that no symmetry of a problem is likely to share, so that they are
    independent of the given ones, and have slopes.
    """
    rows, given = columns.shape[-2:]
    if rows == given:
        return columns
    others = np.sin(np.arange(1, rows * (rows - given) + 1) ** 2 % 1000003).astype(columns.dtype)
    others = np.broadcast_to(
        others.reshape(rows, rows - given), (*columns.shape[:-1], rows - given)
    )
    basis = np.linalg.qr(np.concatenate([columns, others], -1))[0]
    return np.concatenate([columns, basis[..., given:]], -1)


def _result_type(*given: Any) -> Any:
    types = [np.asarray(each).dtype for each in given]
    assert not any(each == np.float16 for each in types), "np.linalg does not take float16"
    return np.result_type(*[each if each.kind in "fc" else np.float64 for each in types])


def _real_type(dtype: Any) -> Any:
    return np.finfo(dtype).dtype


def _as(array: Any, dtype: Any) -> Any:
    return array.astype(dtype, copy=False)


def _matrices(a: Any, dtype: Any) -> Any:
    assert np.ndim(a) >= 2, "a matrix needs at least two dimensions"
    return np.asarray(a, np.result_type(dtype, np.float64))


def _squares(a: Any, dtype: Any) -> Any:
    matrices = _matrices(a, dtype)
    assert matrices.shape[-1] == matrices.shape[-2], "the last two dimensions must be equal"
    return matrices


def _with_lower_triangle(a: Any, is_upper: bool) -> Any:
    """The routines for Hermitian matrices read only that."""
    matrices = _squares(a, _result_type(a))
    return adjoint(matrices) if is_upper else matrices


def _hermitian(a: Any) -> Any:
    lower = _with_lower_triangle(a, False)
    steps = np.arange(lower.shape[-1])
    rest = np.where(steps[:, None] == steps, lower.real, adjoint(lower))
    return np.where(steps[:, None] > steps, lower, rest)


def solve(a: Any, b: Any) -> Any:
    dtype = _result_type(a, b)
    left = _squares(a, dtype)
    right = _matrices(np.asarray(b)[:, None] if np.ndim(b) == 1 else b, dtype)
    assert right.shape[-2] == left.shape[-1], "the right side has another number of rows"
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    both = [np.broadcast_to(each, (*batch, *each.shape[-2:])) for each in (left, right)]
    (x,) = call_routine("solve", both, (both[1].shape, left.dtype))
    return _as(x[..., 0] if np.ndim(b) == 1 else x, dtype)


def inv(a: Any) -> Any:
    matrices = _squares(a, _result_type(a))
    return _as(
        call_routine("inv", [matrices], (matrices.shape, matrices.dtype))[0], _result_type(a)
    )


def det(a: Any) -> Any:
    matrices = _squares(a, _result_type(a))
    (result,) = call_routine("det", [matrices], (matrices.shape[:-2], matrices.dtype))
    return _as(result, _result_type(a))


def slogdet(a: Any) -> Any:
    dtype = _result_type(a)
    matrices = _squares(a, dtype)
    batch = matrices.shape[:-2]
    sign, size = call_routine("slogdet", [matrices], (batch, matrices.dtype), (batch, np.float64))
    return SlogdetResult(_as(sign, dtype), _as(size, _real_type(dtype)))


def cholesky(a: Any, /, *, upper: Any = False) -> Any:
    matrices = _with_lower_triangle(a, holds(upper))
    (lower,) = call_routine("cholesky", [matrices], (matrices.shape, matrices.dtype))
    return _as(adjoint(lower).copy() if holds(upper) else lower, _result_type(a))


def qr(a: Any, mode: str = "reduced") -> Any:
    assert mode in ("reduced", "complete", "r"), "the mode must be 'reduced', 'complete' or 'r'"
    dtype = _result_type(a)
    matrices = _matrices(a, dtype)
    batch, (rows, columns), own = matrices.shape[:-2], matrices.shape[-2:], matrices.dtype
    inner = min(rows, columns)
    q, r = call_routine(
        "qr", [matrices], ((*batch, rows, inner), own), ((*batch, inner, columns), own)
    )
    if mode == "complete" and rows > inner:
        q = completed(q)
        r = np.concatenate([r, np.zeros((*batch, rows - inner, columns), own)], -2)
    return _as(r, dtype) if mode == "r" else QRResult(_as(q, dtype), _as(r, dtype))


def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    dtype = _result_type(a, b)
    left = _matrices(a, dtype)
    right = _matrices(np.asarray(b)[:, None] if np.ndim(b) == 1 else b, dtype)
    assert left.ndim == right.ndim == 2, "it takes one matrix"
    assert len(left) == len(right), "the right side has another number of rows"
    (rows, columns), epsilon = left.shape, float(np.finfo(np.float64).eps)
    cut = epsilon * max(rows, columns) if rcond is None else epsilon if rcond < 0 else rcond
    x, rank, values = call_routine(
        "lstsq",
        [left, right, np.float64(cut)],
        ((columns, right.shape[1]), left.dtype),
        ((), np.int64),
        (min(rows, columns), np.float64),
    )
    misfits = np.sum(np.abs(left @ x - right) ** 2, 0).astype(_real_type(dtype))
    misfits = misfits[: len(misfits) if rows > columns and rank == columns else 0]
    solution = _as(x[:, 0] if np.ndim(b) == 1 else x, dtype)
    return solution, misfits, np.int32(rank), _as(values, _real_type(dtype))


def _eigenpairs(a: Any, triangle: str) -> Any:
    assert triangle in ("L", "U", "l", "u"), "UPLO must be 'L' or 'U'"
    matrices = _with_lower_triangle(a, triangle in ("U", "u"))
    shape = matrices.shape
    values, vectors = call_routine(
        "eigh", [matrices], (shape[:-1], np.float64), (shape, matrices.dtype)
    )
    return _as(values, _real_type(_result_type(a))), vectors


def eigh(a: Any, UPLO: str = "L") -> Any:
    values, vectors = _eigenpairs(a, UPLO)
    return EighResult(values, _as(vectors, _result_type(a)))


def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return _eigenpairs(a, UPLO)[0]


def _singular_triples(a: Any, hermitian: Any) -> Any:
    matrices = _hermitian(a) if holds(hermitian) else _matrices(a, _result_type(a))
    batch, (rows, columns), own = matrices.shape[:-2], matrices.shape[-2:], matrices.dtype
    inner = min(rows, columns)
    return call_routine(
        "svd",
        [matrices],
        ((*batch, rows, inner), own),
        ((*batch, inner), np.float64),
        ((*batch, inner, columns), own),
    )


def svd(a: Any, full_matrices: Any = True, compute_uv: Any = True, hermitian: Any = False) -> Any:
    dtype = _result_type(a)
    u, s, vh = _singular_triples(a, hermitian)
    if not holds(compute_uv):
        return _as(s, _real_type(dtype))
    if holds(full_matrices):
        u, vh = (
            completed(u),
            adjoint(completed(adjoint(vh))).copy() if vh.shape[-2] < vh.shape[-1] else vh,
        )
    return SVDResult(_as(u, dtype), _as(s, _real_type(dtype)), _as(vh, dtype))


def pinv(a: Any, rcond: Any = None, hermitian: Any = False, *, rtol: Any = 1e-15) -> Any:
    dtype = _result_type(a)
    u, s, vh = _singular_triples(a, hermitian)
    share = rtol if rcond is None else rcond
    share = max(np.shape(a)[-2:]) * np.finfo(dtype).eps if share is None else share
    is_kept = s > np.asarray(share)[..., None] * s[..., :1]
    inverses = np.where(is_kept, 1 / np.where(is_kept, s, 1), 0)
    return _as(adjoint(vh) @ (inverses[..., None] * adjoint(u)), dtype)


def matrix_power(a: Any, n: Any) -> Any:
    base, power = np.asarray(a), index(n)
    assert base.ndim >= 2 and base.shape[-1] == base.shape[-2], "the matrices must be square"
    if power == 0:
        return np.broadcast_to(np.eye(base.shape[-1], dtype=base.dtype), base.shape).copy()
    return _positive_power(inv(base) if power < 0 else base, abs(power))


def _positive_power(base: Any, power: int) -> Any:
    if power == 1:
        return base
    half = _positive_power(base, power // 2)
    return half @ half @ base if power % 2 else half @ half
