"""Every kernel compiles for real GPUs, which needs none."""

import math
import mmap

import numpy as np
import pytest

import shoal
from shoal import _frameworks
from shoal._frameworks.numpy import Adapter
from tests import backends

pytestmark = [pytest.mark.sanitized, pytest.mark.sampled(7)]


@pytest.fixture
def context(architecture, record_property):
    import nvidia

    for path in nvidia.__path__:
        backends.load_nvrtc_under(path)
    record_property("backend", f"NVRTC for sm_{architecture}, compiling only")
    return shoal._library.Context(f"nvrtc:{architecture}", backends.emulated_library())


@pytest.mark.parametrize(
    ("architecture", "n", "dtype"),
    [
        (80, 3, "f4"),
        (90, 4, "c16"),
        (80, 20, "c8"),
        (90, 32, "f4"),
        (90, 97, "f8"),
        (90, 140, "c16"),
        (80, 300, "f4"),
    ],
)
def test_kernels_compile(context, n, dtype, monkeypatch):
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


def untouched(shape, dtype):
    """An array that takes no memory until it is used."""
    return np.ndarray(shape, dtype, mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize))


@pytest.fixture
def scratch_totals(context, monkeypatch):
    """How much scratch was held after each allocation."""
    held, totals = {}, [0]

    def allocate(size):
        memory = untouched([size], np.uint8)
        held[memory.ctypes.data] = memory
        totals.append(sum(map(len, held.values())))
        return memory.ctypes.data

    context.use_allocator(allocate, held.pop)
    adapter = Adapter()
    adapter._context, adapter.empty = context, lambda output, like: untouched(*output)
    monkeypatch.setitem(_frameworks.adapters, "numpy", adapter)
    yield totals
    assert not held


def a_gibibyte_of(rows, columns, dtype):
    return untouched((2**30 // (rows * columns * np.dtype(dtype).itemsize), rows, columns), dtype)


@pytest.mark.parametrize(
    ("architecture", "n", "dtype"),
    [(90, 8, "c16"), (80, 8, "f4"), (90, 32, "f4"), (80, 40, "c8"), (90, 128, "c16")],
)
def test_qr_and_eigh_compile_and_keep_to_their_scratch(scratch_totals, n, dtype):
    a = a_gibibyte_of(n, n, dtype)
    shoal.qr(a)
    shoal.eigh(a)
    shoal.eigvalsh(a, method="tridiagonal" if n <= 8 else "jacobi")
    assert max(scratch_totals) <= (0 if n <= 8 else 256 << 20)


@pytest.mark.parametrize(("architecture", "n", "dtype"), [(80, 4, "c8"), (90, 300, "f8"), (90, 32, "f4")])
def test_cholesky_and_svd_compile_and_keep_to_their_scratch(scratch_totals, n, dtype):
    a = a_gibibyte_of(n, n, dtype)
    shoal.solve(a, a[..., :1], "pos")
    assert max(scratch_totals) <= (0 if n <= 128 else 1 << 30)
    shoal.lstsq(a, a[..., :1])
    assert max(scratch_totals) <= (0 if n <= 8 else 256 << 20 if n <= 128 else 1 << 30)
