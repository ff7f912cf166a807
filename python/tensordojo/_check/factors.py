"""NumPy's factorisations, with the choices that the compiled ones make where any is right.

LAPACK's vectors are turned to the library's phases, so that whatever a function computes from them
can be compared. A basis is completed by the code under test, so that is checked by its residual.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensordojo._numpy.composites.linalg import adjoint, completed

# A vector's first element above this share of its largest is real and positive.
_ANCHOR = 0.53
# In ε for each row.
_MOST_RESIDUAL = 1000


class ResidualError(Exception):
    pass


def _phases(columns: Any) -> Any:
    if not columns.size:
        return np.ones_like(columns[..., :1, :].sum(-2, keepdims=True))
    sizes = np.abs(columns)
    rows = np.argmax(sizes >= _ANCHOR * sizes.max(-2, keepdims=True), -2, keepdims=True)
    anchors = np.take_along_axis(columns, rows, -2)
    return anchors.conj() / np.abs(anchors)


def _basis(columns: Any) -> Any:
    basis, rows = completed(columns), columns.shape[-2]
    residual = np.abs(adjoint(basis) @ basis - np.eye(rows))
    if np.any(residual > _MOST_RESIDUAL * rows * np.finfo(basis.dtype).eps):
        raise ResidualError("a completed basis is not orthonormal")
    return basis


def _eigh(*args: Any, **kwargs: Any) -> Any:
    result = np.linalg.eigh(*args, **kwargs)
    return result._replace(eigenvectors=result.eigenvectors * _phases(result.eigenvectors))


def _svd(a: Any, full_matrices: Any = True, compute_uv: Any = True, hermitian: Any = False) -> Any:
    result: Any = np.linalg.svd(a, False, compute_uv, hermitian)
    if not compute_uv:
        return result
    phases = _phases(adjoint(result.Vh))
    u, v = result.U * phases, adjoint(result.Vh) * phases
    u, v = (_basis(u), _basis(v)) if full_matrices else (u, v)
    return result._replace(U=u, Vh=adjoint(v))


def _qr(a: Any, mode: Any = "reduced") -> Any:
    result: Any = np.linalg.qr(a, mode)
    if mode != "complete":
        return result
    return result._replace(Q=_basis(result.Q[..., : min(np.shape(a)[-2:])]))


WITH_OUR_CHOICES: dict[Any, Callable[..., Any]] = {
    np.linalg.eigh: _eigh,
    np.linalg.svd: _svd,
    np.linalg.qr: _qr,
}
