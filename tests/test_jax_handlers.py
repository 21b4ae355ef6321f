"""What XLA's handlers are given, and what they give back."""

import os
import subprocess
import sys

import numpy as np
import pytest

import shoal
from shoal import random
from shoal._frameworks.base import Output
from tests.jax_programs import device, jax, jnp, run  # noqa: F401
from tests.matrices import definite, normal
from tests.test_frameworks import need


@pytest.mark.usefixtures("device")
def test_errors_become_exceptions():
    from shoal._jax.primitive import Kernel

    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="inv: inverse has 3 rows, expected 2"):
        Kernel("inv", (), 0, (Output((3, 2), "float64"),))(jnp.eye(2))[0].block_until_ready()


@pytest.mark.usefixtures("device")
def test_offsets_can_be_traced():
    key = random.key(5)

    def draws(offset):
        return random.bits(key, 300, "uint32", offset=offset), random.randint(
            key, 3, 0, 99, "int8", offset=offset
        )

    for offsets in (np.int32([0, 7]), np.uint64([2**32 - 2, 2**63 + 1])):
        results, _ = run(jax.vmap(draws), offsets)
        for i, offset in enumerate(offsets):
            assert [x[i].tolist() for x in results] == [x.tolist() for x in draws(offset)]
    with pytest.raises(ValueError, match=r"offset has the shape \(2,\), expected a scalar"):
        run(draws, offsets)
    with pytest.raises(TypeError, match="offset has type float"):
        run(draws, 1.0)
    with pytest.raises(ValueError, match="takes no offset"):
        run(lambda offset: random.bernoulli(key, mode="high", offset=offset), 0)
    with pytest.raises(ValueError, match="pass the stream's end"):
        random.bits(jnp.asarray(key), 2, offset=2**64 - 1)


def test_a_new_offset_is_not_compiled(caplog):
    key = jax.random.key(5)
    random.normal(key, 9, offset=1)
    with jax.log_compiles():
        values = random.normal(key, 9, offset=2**40)
    assert not caplog.records
    np.testing.assert_allclose(values, random.normal(random.key(5), 9, offset=2**40), rtol=1e-6)


def spectra(a):
    return shoal.eigh(a).eigenvalues, shoal.svdvals(a), shoal.cholesky(a)


def replay_on_new_data():
    """These sizes take scratch on a GPU, and the mapped batch needs more than the one that is traced."""
    lowered = jax.jit(jax.vmap(spectra)).lower(jax.ShapeDtypeStruct((5, 40, 32, 32), np.float32))
    assert "scratch = 1" in lowered.as_text()
    program = lowered.compile()
    for seed in range(4):
        a = definite(normal((5, 40, 32, 32), np.float32, seed))
        results = program(a)
        jnp.full(2**24, np.nan).block_until_ready()  # takes any memory that was wrongly freed
        for ours, expected in zip(results, spectra(a), strict=True):
            np.testing.assert_allclose(ours, expected, atol=1e-4 * abs(expected).max())


def test_command_buffers_replay_calls_that_take_scratch(tmp_path):
    need("jax", "cuda")
    flags = f"--xla_gpu_graph_min_graph_size=1 --xla_dump_to={tmp_path}"
    program = f"import {__name__} as tests; tests.replay_on_new_data()"
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"XLA_FLAGS": flags}, check=True)
    assert any("kCommandBuffer" in path.read_text() for path in tmp_path.glob("*spectra*thunk_sequence*.txt"))


def test_a_call_that_brings_too_little_scratch_takes_its_own(monkeypatch):
    need("jax", "cuda")
    monkeypatch.setattr("shoal._jax.lowering._scratch_of_a_matrix", lambda *_: 16)
    a = definite(normal((41, 32, 32), np.float32))
    np.testing.assert_allclose(shoal.eigvalsh(jnp.asarray(a)), shoal.eigvalsh(a), rtol=1e-3, atol=1e-3)
