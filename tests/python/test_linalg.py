"""The library's linear algebra, by residual and against NumPy.

Builds take most of the time, so each method is tried at one type, with open sizes. inv, slogdet and
lstsq share theirs with other functions, and are left to test_linalg_rules.py.
DOJO_TEST_LINALG=all tries every function at all four types.
"""

import numpy as np
import pytest
from linalg_kernels import adjoint, assert_close, built, canonical_phases, draw, types_for

import tensordojo as td

pytestmark = pytest.mark.usefixtures("quick_builds")

# Around the edges of the lanes, the blocks and the strips.
SQUARES = [(0, 3), (2, 0), (2, 1), (1, 2), (16, 1), (17, 3), (35, 32), (16, 33), (2, 70), (1, 131)]
SHAPES = [(0, 3, 2), (2, 0, 3), (2, 3, 0), (2, 1, 1), (2, 1, 5), (2, 5, 1), (9, 2, 2), (2, 70, 35)]
SHAPES += [(1, 33, 67), (1, 70, 70)]


def scales(dtype):
    """Squares overflow at one, and vanish at the other."""
    large = float(np.finfo(dtype).max) ** 0.9
    return [large, 1 / large]


def awkward_matrices(dtype, rows, columns):
    """With deficient ranks, repeated singular values or a wide range of magnitudes."""
    grades = np.logspace(0, -30, rows)[:, None]
    dense = draw(dtype, rows, columns)
    matrices = [
        np.zeros((rows, columns)),
        np.ones((rows, columns)),
        np.eye(rows, columns),
        -np.eye(rows, columns)[::-1],
        np.eye(rows, columns, 1),
        np.eye(rows, columns, -1) + np.eye(rows, columns, 1),
        dense[:, :2] @ dense[:2],
        dense * (np.arange(columns) % 3 > 0),
        dense * grades,
        dense * grades[::-1] * np.logspace(-5, 0, columns),
        1 / (1 + np.add.outer(np.arange(rows), np.arange(columns))),
        *(dense * scale for scale in scales(dtype)),
    ]
    return np.array(matrices, dtype)


def general_matrices(dtype):
    awkward = [awkward_matrices(dtype, *shape) for shape in [(3, 3), (40, 40), (9, 5), (5, 9)]]
    return [draw(dtype, *shape) for shape in SHAPES] + awkward


def singular_matrices(dtype):
    repeated = draw(dtype, 3, 3).real[[0, 1, 0]]
    return np.array([np.zeros((3, 3)), np.ones((3, 3)), np.diag([1, 0, 2]), repeated], dtype)


def assert_orthonormal(columns):
    gram = adjoint(columns) @ columns
    assert_close(gram, np.broadcast_to(np.eye(gram.shape[-1]), gram.shape))


def assert_solves(a, x, b):
    assert x.shape == b.shape
    reach = abs(a) @ abs(x)
    assert_close(a @ x, b, scale=reach.max(axis=(1, 2), keepdims=True, initial=0))


def in_canonical_phase(columns):
    return columns * canonical_phases(columns)


@pytest.mark.parametrize("dtype", types_for("c16"))
class TestSolve:
    def test_residual(self, dtype):
        for batch, n in SQUARES:
            for count in (0, 1, 5, 70):
                a, b = draw(dtype, batch, n, n), draw(dtype, batch, n, count)
                assert_solves(a, built("solve", dtype)(a, b), b)

    @pytest.mark.parametrize("batch", [1, 20])
    def test_pivoting_and_scales(self, dtype, batch):
        a = np.array([[[1e-20, 1, 0], [1, 1, 0], [0, 0, 2]]] * batch, dtype)
        b = draw(dtype, batch, 3, 2)
        assert_close(built("solve", dtype)(a, b), np.linalg.solve(a, b))
        a = draw(dtype, batch, 4, 4)
        for scale in scales(dtype):
            assert_solves(a * scale, built("solve", dtype)(a * scale, a), a)

    @pytest.mark.parametrize("batch", [1, 20])
    def test_one_singular_matrix_raises(self, dtype, batch):
        for singular in singular_matrices(dtype):
            a = draw(dtype, batch, 3, 3)
            a[-1] = singular
            with pytest.raises(td.Error, match="Singular matrix"):
                built("solve", dtype)(a, a)

    @pytest.mark.parametrize("batch", [2, 20])
    def test_nan_stays_in_its_matrix(self, dtype, batch):
        a, b = draw(dtype, batch, 4, 4), draw(dtype, batch, 4, 1)
        a[0, 2, 0] = np.nan
        x = built("solve", dtype)(a, b)
        assert np.isnan(x[0]).all()
        assert_solves(a[1:], x[1:], b[1:])


@pytest.mark.parametrize("dtype", types_for())
def test_inv(dtype):
    for batch, n in SQUARES:
        a = draw(dtype, batch, n, n)
        assert_solves(a, built("inv", dtype)(a), np.broadcast_to(np.eye(n), a.shape))
    with pytest.raises(td.Error, match="Singular matrix"):
        built("inv", dtype)(np.ones((1, 40, 40), dtype))


@pytest.mark.parametrize("dtype", types_for("f8"))
def test_det(dtype):
    det = built("det", dtype)
    for batch, n in SQUARES:
        a = draw(dtype, batch, n, n) / max(n, 1) ** 0.5
        np.testing.assert_allclose(det(a), np.linalg.det(a), rtol=np.finfo(dtype).eps ** 0.5)
    for copies in (1, 5):
        assert not det(np.tile(singular_matrices(dtype), (copies, 1, 1))).any()
    # Its partial products overflow.
    np.testing.assert_allclose(
        det(np.diag(np.repeat(scales(dtype), 2)).astype(dtype)[None]), 1, 1e-5
    )


@pytest.mark.parametrize("dtype", types_for())
def test_slogdet(dtype):
    slogdet = built("slogdet", dtype)
    for batch, n in SQUARES:
        a = draw(dtype, batch, n, n) * scales(dtype)[0]
        tolerance = np.finfo(dtype).eps ** 0.5
        np.testing.assert_allclose(slogdet(a), np.linalg.slogdet(a), rtol=tolerance)
    np.testing.assert_equal(slogdet(singular_matrices(dtype)), ([0] * 4, [-np.inf] * 4))


@pytest.mark.parametrize("dtype", types_for("f8"))
def test_cholesky(dtype):
    cholesky = built("cholesky", dtype)
    for batch, n in SQUARES:
        root = draw(dtype, batch, n, n)
        a = root @ adjoint(root) + n * np.eye(n, dtype=dtype)
        unread = np.triu(np.full((n, n), np.nan, dtype), 1)
        assert_close(cholesky(a + unread), np.linalg.cholesky(a))
    for a in ([[1, 2], [2, 1]], [[0]], np.ones((3, 3)), np.diag([1] * 60 + [-1])):
        with pytest.raises(td.Error, match="Matrix is not positive definite"):
            cholesky(np.array([np.eye(len(a)), a], dtype))


@pytest.mark.parametrize("dtype", types_for("f4"))
class TestQr:
    def test_residual(self, dtype):
        for a in general_matrices(dtype):
            q, r = built("qr", dtype)(a)
            assert_close(q @ r, a)
            assert_orthonormal(q)
            assert not np.tril(r, -1).any()

    def test_signs_are_lapacks(self, dtype):
        exchange = np.array([[[0, 1], [1, 0]]], dtype)
        special = [exchange, -exchange, np.triu(draw(dtype, 4, 3, 3))]
        for a in [draw(dtype, *shape) for shape in SHAPES] + special:
            for ours, numpys in zip(built("qr", dtype)(a), np.linalg.qr(a), strict=True):
                assert_close(ours, numpys, slack=30)


@pytest.mark.parametrize("dtype", types_for("c16"))
class TestEigh:
    def test_residual(self, dtype):
        for a in general_matrices(dtype):
            if a.shape[1] != a.shape[2]:
                continue
            w, v = built("eigh", dtype)(a)
            lower = np.tril(a, -1)
            hermitian = lower + adjoint(lower) + a.real * np.eye(a.shape[1])
            assert_close(v * w[:, None] @ adjoint(v), hermitian)
            assert_close(w[:, None], np.linalg.eigvalsh(a)[:, None])
            assert (np.diff(w) >= 0).all()
            assert_orthonormal(v)

    def test_phase_where_symmetry_ties_the_largest_elements(self, dtype):
        chain = np.eye(6, k=1) + np.eye(6, k=-1)
        a = (chain + np.finfo(dtype).eps * draw(dtype, 20, 6, 6)).astype(dtype)
        expected = in_canonical_phase(np.linalg.eigh(a).eigenvectors)
        assert_close(built("eigh", dtype)(a)[1], expected)
        assert_close(expected.astype(dtype), np.broadcast_to(expected[0], a.shape))

    @pytest.mark.parametrize("value", [np.nan, np.inf])
    def test_what_is_not_finite_raises(self, dtype, value):
        a = draw(dtype, 2, 5, 5)
        a[1, 3, 1] = value
        with pytest.raises(td.Error, match="Eigenvalues did not converge"):
            built("eigh", dtype)(a)


@pytest.mark.parametrize("dtype", types_for("f8"))
class TestSvd:
    def test_residual(self, dtype):
        for a in general_matrices(dtype):
            u, s, vh = built("svd", dtype)(a)
            assert_close(u * s[:, None] @ vh, a)
            assert_close(s[:, None], np.linalg.svdvals(a)[:, None])
            assert (np.diff(s) <= 0).all()
            assert_orthonormal(u)
            assert_orthonormal(adjoint(vh))

    def test_phase(self, dtype):
        a = draw(dtype, 10, 4, 3) @ draw(dtype, 10, 3, 4)
        u, _, vh = built("svd", dtype)(a)
        numpys = np.linalg.svd(a)
        assert_close(adjoint(vh), in_canonical_phase(adjoint(numpys.Vh)), slack=100)
        assert_close(u[..., 3:], in_canonical_phase(numpys.U[..., 3:]), slack=100)

    @pytest.mark.parametrize("value", [np.nan, np.inf])
    def test_what_is_not_finite_raises(self, dtype, value):
        a = draw(dtype, 2, 5, 3)
        a[1, 0, 2] = value
        with pytest.raises(td.Error, match="SVD did not converge"):
            built("svd", dtype)(a)


@pytest.mark.parametrize("dtype", types_for())
def test_lstsq(dtype):
    for rows, columns, rank in [(7, 4, 4), (4, 7, 4), (6, 6, 2), (3, 5, 0), (0, 2, 0), (40, 35, 9)]:
        a = draw(dtype, 2, rows, rank) @ draw(dtype, 2, rank, columns)
        b = draw(dtype, 2, rows, 3)
        for rcond in (1e-4, 0.5):
            x, found, s = built("lstsq", dtype)(a, b, rcond)
            expected_x, _, expected_rank, expected_s = np.linalg.lstsq(a[1], b[1], rcond)
            assert found[1] == expected_rank
            assert_close(x[1], expected_x, slack=30)
            assert_close(s[1:], expected_s[None])


def test_only_a_long_kernel_saves_code_on_its_slight_statements():
    def lanes_of_sums(count):
        results = "".join(f", s{k}: f64[N]" for k in range(count))
        text = f"kernel f(a: f64[N, N], x: f64[N]) -> (c: f64[N, N]{results}):\n"
        text += "    c[i, j] = sum[k](a[i, k] * a[k, j])\n"
        text += "".join(f"    s{k}[i] = x[i] + {k}\n" for k in range(count))
        game = td.Game(text, target="avx2", threads=1)
        game.expert()
        assert any(move.startswith("interleave c.") for move in game.schedule)
        return {move.split()[2] for move in game.schedule if move.startswith("vectorise s")}

    assert lanes_of_sums(3) == {"16"}
    assert lanes_of_sums(40) == {"4"}
