"""The route to cuSOLVER: the real one on a GPU, and a mock, at smaller sizes, on an emulator."""

import ctypes
import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest

import shoal
from bench import accuracy
from bench.accuracy import EIGH_LIMIT, LIMIT
from shoal import _frameworks, _library
from tests import backends
from tests.matrices import TYPES, all_nan, definite, follows_the_sign_rule, hermitian, normal
from tests.test_frameworks import captured, need

F32, F64, C64, C128 = TYPES
pytestmark = pytest.mark.only("emu32", "cuda")


def mocks(name):
    return ctypes.c_int.in_dll(backends.emulated_library(), f"mock_cusolver_{name}")


@pytest.fixture
def routed(backend, monkeypatch):
    """Gives the emulator's size or the GPU's. On the emulator, the test has to reach the mock."""
    if backend.name != "emu32":
        yield lambda small, large: large
        return
    context = _library.Context("emu32:2", backends.emulated_library())
    monkeypatch.setitem(_frameworks.adapters, "numpy", backends.Backend("emu32", context))
    before = mocks("calls").value
    yield lambda small, large: small
    mocks("status").value = mocks("is_missing").value = 0
    assert mocks("calls").value > before


def passes(ratios, *arrays, limit=LIMIT):
    """NumPy's extended precision is too slow for the largest."""
    if arrays[0].shape[-1] > 300:
        torch = need("torch", "cuda")
        arrays = [torch.tensor(x, device="cuda") for x in arrays]
    return bool((ratios(*arrays) < limit).all())


def types(backend, emulated):
    return [emulated] if backend.name == "emu32" else TYPES


def spoiled(a):
    """A good matrix, one at either end of the range, and then two bad ones."""
    tiny = np.finfo(a.dtype).tiny
    batch = np.stack([a, a * (tiny * 16), a / (tiny * 2**30), a, a])
    batch[3, -3, 5], batch[4, 9, 9] = np.nan, np.inf
    return batch


def test_qr_at_any_scale_and_with_bad_matrices(backend, routed):
    for dtype in types(backend, C64):
        a = spoiled(normal(routed((600, 60), (11000, 24)), dtype))
        (q, r), info = shoal.qr(a, return_info=True)
        assert list(info) == [0, 0, 0, -1, -1]
        assert passes(accuracy.qr_ratios, a[:3], q[:3], r[:3])
        assert all_nan(q[3:]) & all_nan(r[3:])
        assert (
            shoal.qr(np.sign(a[0].real).astype(dtype) * (np.finfo(dtype).max / 2), return_info=True)[1] == -1
        )
        h, tau = shoal.geqrf(a)
        assert all_nan(tau[3:])
        h[3:], tau[3:] = h[0], tau[0]
        h[3, -1, 0] = tau[4, -1] = h[0, 0, 1] = np.nan
        formed, info = shoal.orgqr(h, tau, return_info=True)
        assert list(info) == [0, 0, 0, -1, -1]
        assert np.allclose(formed[:3], q[:3], atol=1e-5)
        assert all_nan(formed[3:])


@pytest.mark.parametrize("extra_columns", [-100, 30])
def test_complete_qr(backend, routed, extra_columns):
    rows = routed(200, 2100)
    a = normal((1, rows, rows + extra_columns), types(backend, C64)[0])
    assert passes(accuracy.qr_ratios, a, *shoal.qr(a, "complete"))


def test_cholesky(backend, routed):
    n = routed(129, 1030)
    for dtype in types(backend, C128):
        a, b = definite(normal((1, n, n), dtype)), normal((1, n, 1), dtype, 1)
        junk = np.where(np.tri(n, dtype=bool), a, np.nan)
        if np.iscomplexobj(a):
            junk.imag[0, 3, 3] = np.nan
        factor = shoal.cholesky(junk)
        assert passes(accuracy.cholesky_ratio, a, factor)
        assert not np.triu(factor, 1).any()
        assert passes(accuracy.solve_ratio, a, b, shoal.solve(junk.mT.conj(), b, "pos"))
        for scaled in (a * np.finfo(dtype).tiny, a / np.finfo(dtype).tiny ** 0.85):
            assert passes(accuracy.cholesky_ratio, scaled, shoal.cholesky(scaled))
        for place, value, expected in [
            ((0, 0), -1, 1),
            ((70, 70), -1, 71),
            ((70, 70), np.inf, -1),
            ((n - 1, 9), np.nan, -1),
        ]:
            bad, info = a.copy(), np.empty(1, np.int32)
            bad[0][place] = value
            assert shoal.cholesky(bad, return_info=True)[1] == expected
            adapter = _frameworks.adapters["numpy"]
            adapter.inputs = 0
            adapter.call(adapter.context(bad), "cholesky", (1,), [bad, bad, info])
            assert info == expected
            assert all_nan(bad)


def test_eigh(backend, routed):
    n = routed(129, 1030)
    for dtype in types(backend, C128):
        for a in spoiled(hermitian(normal((n, n), dtype)))[:, None]:
            (values, vectors), info = shoal.eigh(a, return_info=True)
            if not np.isfinite(a).all():
                assert info == -1
                assert all_nan(values) & all_nan(vectors)
                continue
            assert info == 0
            assert passes(accuracy.eigh_ratios, a, values, vectors, limit=EIGH_LIMIT)
            assert passes(accuracy.eigh_ratios, a, shoal.eigvalsh(a), vectors, limit=EIGH_LIMIT)
            assert passes(accuracy.eigh_ratios, a, *shoal.eigh(a, "U"), limit=EIGH_LIMIT)
            assert follows_the_sign_rule(vectors)


@pytest.mark.only("emu32")
def test_a_missing_or_failing_library(routed):
    a = definite(normal((1, 129, 129), C128))
    expected = shoal.cholesky(a)
    calls, handles = mocks("calls").value, mocks("handles").value
    mocks("is_missing").value = 1
    assert np.allclose(shoal.cholesky(a), expected, rtol=1e-12, atol=1e-12)
    assert mocks("calls").value == calls
    mocks("is_missing").value = 0
    for status, error in [(2, MemoryError), (6, RuntimeError)]:
        mocks("status").value = status
        with pytest.raises(error, match=f"cuSOLVER failed with status {status}"):
            shoal.cholesky(a)
    mocks("status").value = 0
    assert (shoal.cholesky(a) == expected).all()
    assert mocks("handles").value == handles


@pytest.mark.only("emu32")
def test_handles_do_not_grow_with_streams(routed):
    a, adapter = definite(normal((1, 129, 129), C128)), _frameworks.adapters["numpy"]
    for stream in range(1, 12):
        adapter.context(a).call("set_stream", stream)
        shoal.cholesky(a)
    assert mocks("handles").value == 8


DIGEST = """
import hashlib, torch, shoal
a = torch.randn(1030, 1030, generator=torch.manual_seed(0)).cuda()
print(hashlib.sha256(shoal.eigvalsh(a).cpu().numpy().tobytes()).hexdigest())
"""


def test_a_graph_and_the_setting_both_pass_the_route_by():
    torch = need("torch", "cuda")
    if torch.version.hip:
        pytest.skip("no cuSOLVER")
    a = torch.randn(1030, 1030, generator=torch.manual_seed(0)).cuda()
    direct = shoal.eigvalsh(a)
    graph, replayed = captured(torch, lambda: shoal.eigvalsh(a))
    graph.replay()
    assert torch.equal(direct, shoal.eigvalsh(a))
    assert not torch.equal(direct, replayed)
    assert torch.allclose(direct, replayed, atol=1e-3)
    environment = os.environ | {"SHOAL_CUSOLVER": "0"}
    said = subprocess.check_output([sys.executable, "-c", DIGEST], env=environment, text=True)
    assert said.strip() == hashlib.sha256(replayed.cpu().numpy().tobytes()).hexdigest()
