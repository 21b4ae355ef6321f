"""Every kernel compiles for real GPUs, which needs none."""

import numpy as np
import pytest

import shoal
from shoal import _frameworks
from tests import backends


@pytest.mark.sanitized
@pytest.mark.parametrize("architecture", [80, 90])
@pytest.mark.parametrize(
    ("n", "dtype"),
    [(3, "f4"), (4, "c16"), (8, "f8"), (20, "c8"), (32, "f4"), (97, "f8"), (140, "c16"), (300, "f4")],
)
def test_kernels_compile(architecture, n, dtype, monkeypatch, record_property):
    import nvidia

    for path in nvidia.__path__:
        backends.load_nvrtc_under(path)
    context = shoal._library.Context(f"nvrtc:{architecture}", backends.emulated_library())
    monkeypatch.setitem(_frameworks.adapters, "numpy", backends.Backend("nvrtc", context))
    a, b, piv = np.zeros((2, n, n), dtype), np.zeros((2, n, 1), dtype), np.zeros((2, n), np.int32)
    results = [
        shoal.lu_factor(a.mT)[0],
        shoal.pivots_to_permutation(piv, n),
        shoal.lu_solve((a, piv), b, trans=2),
        shoal.solve_triangular(a, np.tile(b, 40)),
        shoal.solve(a[:, None], a[:1]),
        shoal.inv(a),
        shoal.slogdet(a).sign,
    ]
    assert all((result.view(np.uint8) == 0x7B).all() for result in results), "this driver runs nothing"
    record_property("backend", f"NVRTC for sm_{architecture}, compiling only")
