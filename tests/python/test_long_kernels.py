import numpy as np

import tensordojo as td


def test_a_long_chain_calls_its_functions_and_is_right(tmp_path):
    functions = ["sin", "cos", "tanh"] * 14
    lines = [f"x{n + 1}[i] = x{n}[i] + {name}(x{n}[i]) / 8" for n, name in enumerate(functions)]
    body = "; ".join([*lines, f"y[i] = x{len(lines)}[i]"])
    kernel = td.compile(f"kernel chain(x0: f64[N]) -> y: f64[N]: {body}\n", target="portable")
    expected = x = np.linspace(-3, 3, 37)
    for name in functions:
        expected = expected + getattr(np, name)(expected) / 8
    np.testing.assert_allclose(kernel(x), expected, rtol=1e-12)
    kernel.export(tmp_path)
    assert "dojo_call_tanh" in (tmp_path / "chain.c").read_text()
