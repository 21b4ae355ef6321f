"""Sharded programs. JAX fixes its number of devices at the start, so test_jax_sharding.py runs this file."""

import contextlib
import re
from functools import partial

import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import shoal
from shoal import random
from tests.jax_programs import assert_agree, installed, jax, jnp, operands

COLLECTIVES = re.compile(r"all-gather|all-to-all|collective-permute|all-reduce")
KEY = random.key(7)
BATCH = 8


def mesh_of(kind):
    return jax.make_mesh((2, 2), ("x", "y"), (kind, kind))


def local_calls(text):
    """The shape of each Shoal call's first result, on one device."""
    found = re.findall(r'= \(?\w+\[([\d,]*)\].*custom_call_target="shoal_', text)
    return [tuple(map(int, shape.split(","))) for shape in found]


def factorisations(module, gradients, a, positive, b):
    def loss(x):
        return squares([module.slogdet(x)[1], module.cholesky(x), module.eigvalsh(x), module.solve(x, b)])

    results = {
        "solve": module.solve(positive, b),
        "qr": module.qr(a),
        "eigh": module.eigh(positive),
        "svd": module.svd(a),
        "mapped": jax.vmap(module.cholesky)(positive),
    }
    if module is shoal or gradients:
        results["gradient"] = jax.grad(loss)(positive)
    if module is shoal:
        shared = np.tri(4, dtype=np.float32)
        results["shared"] = (
            shoal.solve_triangular(shared, b, lower=True),
            shoal.syrk(a),
            shoal.lstsq(shared, b),
        )
        results["shared gradient"] = jax.grad(lambda x: squares(shoal.solve(shared, x)))(b)
    return results


def squares(results):
    return sum((x**2).sum() for x in jax.tree.leaves(results))


@pytest.mark.parametrize("module", [shoal, jnp.linalg], ids=["direct", "installed"])
def test_each_device_works_on_its_own_matrices(module):
    a, _, positive, b = operands((BATCH,), 5, 4, np.float32)
    program, both = partial(factorisations, module, True), P(("x", "y"))
    auto, explicit = mesh_of(AxisType.Auto), mesh_of(AxisType.Explicit)
    ways = [
        (auto, program),
        (explicit, partial(factorisations, module, False)),  # JAX's own rules refuse explicit axes
        (explicit, jax.shard_map(program, mesh=explicit, in_specs=both, out_specs=both)),
        (auto, jax.shard_map(program, mesh=auto, in_specs=P("x"), out_specs=P("x"), axis_names={"x"})),
    ]
    with installed() if module is jnp.linalg else contextlib.nullcontext():
        expected = jax.device_get(jax.jit(program)(a, positive, b))
        for mesh, function in ways:
            with jax.set_mesh(mesh):
                arguments = jax.device_put((a, positive, b), NamedSharding(mesh, both))
                compiled = jax.jit(function).lower(*arguments).compile({"xla_backend_optimization_level": 0})
                assert not COLLECTIVES.search(compiled.as_text())
                assert {shape[0] for shape in local_calls(compiled.as_text())} == {BATCH // 4}
                results = jax.device_get(compiled(*arguments))
                assert_agree(results, {name: expected[name] for name in results}, np.float32)


@pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit])
def test_broadcast_batches_and_sharded_matrices_are_right(kind):
    _, a, _, b = operands((4,), 4, 4, np.float32)
    mesh = mesh_of(kind)
    placed = [jax.device_put(x, NamedSharding(mesh, spec)) for x, spec in [(a[:, None], P("x")), (b, P("y"))]]
    np.testing.assert_allclose(shoal.solve(*placed), shoal.solve(a[:, None], b), atol=1e-5)
    by_rows = jax.device_put(a, NamedSharding(mesh, P("x", "y")))
    np.testing.assert_allclose(shoal.inv(by_rows), shoal.inv(a), atol=1e-5)


def test_info_of_a_shared_factor_is_sharded_as_the_solutions():
    b = jax.device_put(np.ones((8, 12, 2), np.float32), NamedSharding(mesh_of(AxisType.Auto), P("x")))
    for _ in range(2):
        _, info = shoal.solve(-jnp.eye(12), b, "pos", return_info=True)
        assert (info.sharding.spec, info.tolist()) == (P("x"), [1] * 8)


def draws(key):
    return [
        random.normal(key, 4000),
        random.uniform(key, (12, 5), maxval=np.arange(1, 13, dtype=np.float32)[:, None], offset=2**32 - 20),
        random.randint(key, (4, 3), np.int32([0, 5, 9]), 100),
        random.split(key, 8),
        random.bits(random.split(key, 4), 6),
    ]


def test_each_device_draws_only_its_own_numbers():
    sharding = NamedSharding(mesh_of(AxisType.Auto), P(("x", "y")))
    compiled = jax.jit(draws, out_shardings=sharding).lower(KEY).compile()
    assert not COLLECTIVES.search(compiled.as_text())
    assert {(1, 1000), (1, 3, 5), (1, 1, 3), (1, 2, 2), (1, 6)} <= set(local_calls(compiled.as_text()))
    for ours, expected in zip(compiled(KEY), draws(KEY), strict=True):
        np.testing.assert_array_equal(ours, expected, strict=True)
    fine = partial(random.bernoulli, p=0.3, shape=400, mode="high")
    np.testing.assert_array_equal(jax.jit(fine, out_shardings=sharding)(KEY), fine(KEY))


def test_shard_map_draws_slices_by_offset():
    @jax.shard_map(mesh=mesh_of(AxisType.Explicit), in_specs=P(), out_specs=P(("x", "y")))
    def slices(key):
        return random.uniform(key, (2, 50), offset=100 * jax.lax.axis_index(("x", "y")))

    key = jax.random.key(7)
    np.testing.assert_array_equal(jax.jit(slices)(key), jax.random.uniform(key, (8, 50)))


def test_gradients_with_explicit_axes_and_no_mesh_set():
    def loss(a):
        return squares(
            [shoal.lu_factor(a)[0], shoal.det(a), shoal.svd(a), shoal.lstsq(a, a[..., :1] ** 2)[0]]
        )

    a = operands((4,), 4, 4, np.float32)[0]
    sharded = jax.device_put(a, NamedSharding(mesh_of(AxisType.Explicit), P("x")))
    gradient = jax.jit(jax.grad(loss))
    assert_agree({"a": np.asarray(gradient(sharded))}, {"a": np.asarray(gradient(a))}, np.float32)
