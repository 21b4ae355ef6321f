"""Shoal's own functions under JAX's transformations, with nothing installed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shoal
from tests.jax_programs import (
    STOCK_KERNELS,
    adjoint,
    assert_agree,
    device,  # noqa: F401
    jax,
    jnp,
    operands,
    run,
    targets,
    weighted,
)
from tests.matrices import normal

pytestmark = pytest.mark.usefixtures("device")
PIVOTS = np.int32([1, 1, 3, 3])

# Of m×4 matrices, square ones, positive definite ones, and right-hand sides.
FUNCTIONS = {
    "lu": lambda a, s, p, b: [shoal.lu_factor(a), shoal.lu_solve((p, PIVOTS), b, "C"), shoal.solve(s[0], b)],
    "determinants": lambda a, s, p, b: [shoal.inv(s), shoal.det(s), shoal.slogdet(s, return_info=True)],
    "triangles": lambda a, s, p, b: [
        shoal.solve_triangular(p, b[0, :, 0], "T", True, True),
        shoal.cho_solve((p, False), b),
        shoal.cholesky(p, upper=True),
        shoal.solve(p, b, "pos", lower=True),
    ],
    "qr": lambda a, s, p, b: [
        shoal.qr(a, "complete"),
        shoal.qr(a.mT, "r"),
        shoal.syrk(a, p, 0.5, 2, True, True),
        shoal.syrk(b, s, 2, -1),
    ],
    "spectra": lambda a, s, p, b: [
        shoal.eigh(p, "U", "jacobi"),
        shoal.eigvalsh(p),
        shoal.svd(a, False),
        shoal.svdvals(a.mT),
    ],
    "fits": lambda a, s, p, b: [shoal.pinv(a.mT), shoal.pinv(a, 0.6), shoal.lstsq(a, a[..., ::-1, :2] ** 2)],
}


def slope(function, arguments, directions):
    """By central differences of the fourth order, on NumPy arrays: no part of JAX is involved."""
    step = 2e-4

    def at(t):
        return function(*(x + t * step * dx for x, dx in zip(arguments, directions, strict=True)))

    return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step)


def directions_for(arguments):
    return [normal(x.shape, x.dtype.type, 20 + i) for i, x in enumerate(arguments)]


def inner(gradients, directions):
    return sum((g * d).real.sum() for g, d in zip(gradients, directions, strict=True))


@pytest.mark.parametrize(
    ("name", "dtype"), [*((name, np.complex128) for name in FUNCTIONS), ("spectra", np.float64)]
)
def test_gradients_are_those_of_the_results(name, dtype):
    """So they respect the sign rule, and the triangle that is not read."""

    def loss(*arguments):
        return weighted(FUNCTIONS[name](*arguments))

    arguments = operands((2,), 6, 4, dtype)
    (value, gradients), text = run(jax.value_and_grad(loss, (0, 1, 2, 3)), *arguments)
    directions = directions_for(arguments)
    assert_allclose(value, loss(*arguments), rtol=1e-12)
    assert_allclose(inner(gradients, directions), slope(loss, arguments, directions), rtol=1e-8)
    assert not STOCK_KERNELS.search(text)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_gradients_agree_with_jax(dtype):
    def gradients(module):
        def loss(a, square, positive, b):
            positive = (positive + adjoint(positive)) / 2  # as JAX does
            values, vectors = module.eigh(positive)
            u, s, vh = module.svd(a, full_matrices=False)
            factors = [module.qr(a), module.cholesky(positive), values, abs(vectors) ** 2, s, u @ vh]
            return weighted([factors, module.solve(square, b), module.slogdet(square)])

        one = jax.value_and_grad(loss, (0, 1, 2, 3))
        return {"all": run(jax.vmap(one, (0, None, 0, 0)), a, square[0], positive, b)[0]}

    a, square, positive, b = operands((3,), 3, 4, dtype)
    assert_agree(gradients(shoal), gradients(jnp.linalg), dtype)


def test_second_derivatives():
    def loss(p):
        return weighted([shoal.eigh(p), shoal.cholesky(p), shoal.slogdet(p), shoal.solve_triangular(p, p)])

    p = operands((), 3, 3, np.float64)[2]
    (direction,) = directions_for([p])
    hessian, text = run(jax.jacfwd(jax.grad(loss)), p)
    twice_reversed, _ = run(jax.grad(lambda x: (jax.grad(loss)(x) * direction).sum()), p)
    curvature = slope(lambda x: slope(loss, [x], [direction]), [p], [direction])
    assert_allclose(np.tensordot(hessian, direction), twice_reversed, atol=1e-12)
    assert_allclose((twice_reversed * direction).sum(), curvature, rtol=1e-6)
    assert not STOCK_KERNELS.search(text)


def test_the_unread_triangle_may_hold_anything():
    def loss(p):
        return weighted([shoal.eigvalsh(p), shoal.cholesky(p), shoal.solve(p, np.ones(3), "pos", lower=True)])

    p = np.where(np.tri(3), operands((), 3, 3, np.float64)[2], np.nan)
    gradient, _ = run(jax.grad(loss), p)
    assert np.isfinite(gradient).all()
    assert not np.triu(gradient, 1).any()


def test_singular_determinants_have_their_cofactors_as_gradients():
    a = np.stack([np.diag(np.roll([0.0, 1, 2, 4], shift)) for shift in range(4)] + [np.zeros((4, 4))])
    gradients, _ = run(jax.grad(lambda x: shoal.det(x).sum()), a)
    assert_allclose(gradients[:4], 8 * np.eye(4)[:, None] * np.eye(4)[..., None], atol=1e-14)
    assert not gradients[4].any()


def test_solves_are_linear_maps():
    _, square, p, b = operands((), 4, 4, np.float64)
    for solve in (
        lambda x: shoal.solve(square, x),
        lambda x: shoal.solve(p, x, "pos"),
        lambda x: shoal.lu_solve((p, PIVOTS), x),
        lambda x: shoal.cho_solve((p, True), x),
    ):
        (pulled,), _ = run(lambda y, f=solve: jax.linear_transpose(f, y)(y), b)
        assert_allclose(pulled, solve(np.eye(4)).T @ b, atol=1e-12)


def test_symbolic_shapes_are_refused():
    with pytest.raises(TypeError, match="symbolic shape"):
        jax.eval_shape(shoal.inv, jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 2, 2"), np.float32))


def test_a_gradient_decomposes_once():
    for function in (shoal.eigh, shoal.svd):
        program = jax.jit(jax.grad(lambda a, f=function: weighted(f(a)))).lower(np.eye(3))
        assert program.compile().as_text().count('custom_call_target="shoal_') == 1


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
def test_empty_gradients(shape):
    def loss(a):
        return weighted([shoal.det(a), shoal.eigh(a), shoal.solve(a, a), shoal.lstsq(a, a), shoal.qr(a)])

    assert run(jax.grad(loss), np.ones(shape))[0].shape == shape


def test_eager_gradients():
    a = jnp.diag(jnp.array([2.0, 4.0]))
    assert jax.grad(lambda x: shoal.inv(x, check=True).trace())(a).tolist() == [[-1 / 4, 0], [0, -1 / 16]]
    with jax.disable_jit():
        assert jax.jvp(lambda b: shoal.solve_triangular(a, b), [a[0]], [a[1]])[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    "function",
    [
        shoal.geqrf,
        lambda a: shoal.orgqr(a, a[0]),
        shoal.svd,
        lambda a: shoal.random.uniform(jax.random.key(0), (3, 2), maxval=a),
    ],
)
def test_missing_rules_raise(function):
    with pytest.raises(NotImplementedError, match="no derivative"):
        jax.make_jaxpr(jax.grad(lambda a: weighted(function(a))))(np.ones((3, 2)))


def test_overwriting_is_an_alias_that_spares_the_argument():
    a = jnp.asarray(operands((2,), 3, 3, np.float32)[1])
    (lu, same), text = run(lambda x: (shoal.lu_factor(x, overwrite_a=True)[0], x), a)
    assert targets(text) == {"lu_factor"}
    assert "output_operand_alias" in text
    assert_allclose(lu, shoal.lu_factor(np.asarray(a))[0], atol=1e-6)
    assert (same == a).all()
