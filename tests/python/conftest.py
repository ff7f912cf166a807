import pytest

import tensordojo as td


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOJO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def axpy():
    return td.compile("""
        kernel axpy(alpha: f32, x: f32[N, M], y: f32[N, M]) -> z: f32[N, M]:
            z[i, j] = alpha * x[i, j] + y[i, j]
    """)


@pytest.fixture(scope="session")
def stats():
    return td.compile("""
        kernel stats(x: f32[N]) -> (total: f32, backwards: f32[N]):
            total = sum[i](x[i])
            backwards[i] = x[N - 1 - i]
    """)


@pytest.fixture(scope="session")
def add_backwards():
    return td.compile("""
        kernel add_backwards(inout a: f32[N], b: f32[N], steps: size):
            for t in 0..steps:
                a[i] += b[N - 1 - i]
    """)
