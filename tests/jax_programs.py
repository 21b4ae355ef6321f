"""What the JAX tests share: operands, programs that can call Shoal or JAX, and quick compilation."""

import contextlib
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.matrices import normal

jax = pytest.importorskip("jax")
jnp = jax.numpy

import shoal.jax  # noqa: E402

PLATFORMS = sorted({"cpu", jax.default_backend()})
STOCK_KERNELS = re.compile(r"custom_call @(?:lapack|cu|hip)|stablehlo\.(?:triangular_solve|cholesky)")


@contextlib.contextmanager
def installed():
    shoal.jax.install()
    try:
        yield
    finally:
        shoal.jax.uninstall()


@pytest.fixture(params=PLATFORMS)
def device(request):
    """In double precision, and with no TF32 in the products that compare results."""
    chosen = jax.devices(request.param)[0]
    with jax.enable_x64(), jax.default_device(chosen), jax.default_matmul_precision("highest"):
        yield chosen


def run(function, *arguments):
    """Its results, and the program as JAX lowered it."""
    lowered = jax.jit(function).lower(*arguments)
    compiled = lowered.compile({"xla_backend_optimization_level": 0} if PLATFORMS == ["cpu"] else None)
    return jax.device_get(compiled(*arguments)), lowered.as_text()


def targets(text):
    return set(re.findall(r"custom_call @shoal_(\w+)", text))


def adjoint(x):
    return x.mT.conj()


def operands(batch, m, n, dtype):
    """Well conditioned, with spectra well apart: m×n, n×n, positive definite n×n, and n×2."""

    def graded(rows, columns, seed):
        diagonal = np.eye(rows, columns) * np.linspace(1, 3, columns)
        return (normal((*batch, rows, columns), dtype, seed) / (8 * max(rows, columns, 1)) + diagonal).astype(
            dtype
        )

    square = graded(n, n, 2)
    return (
        graded(m, n, 1),
        square[..., ::-1, :].copy(),
        square @ adjoint(square),
        normal((*batch, n, 2), dtype, 3),
    )


def assert_agree(ours, theirs, dtype):
    """For two dictionaries of arrays, or of sequences of them."""
    assert ours.keys() == theirs.keys()
    tolerance = 500 * np.finfo(dtype).eps
    for name in ours:
        for x, y in zip(jax.tree.leaves(ours[name]), jax.tree.leaves(theirs[name]), strict=True):
            scale = np.abs(y[np.isfinite(y)]).max(initial=1)
            assert_allclose(x, y, rtol=0, atol=tolerance * scale, err_msg=name, strict=True)


def weighted(results):
    """A real loss that depends differently on every entry."""
    floating = [x for x in jax.tree.leaves(results) if jnp.issubdtype(x.dtype, jnp.inexact)]
    return sum((x * normal(x.shape, x.dtype.type, 9)).real.sum() for x in floating)
