"""Unchanged JAX programs, before and after `shoal.jax.install()`."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shoal
from tests.jax_programs import (
    STOCK_KERNELS,
    adjoint,
    assert_agree,
    device,  # noqa: F401
    installed,
    jax,
    jnp,
    operands,
    run,
    targets,
    weighted,
)

lax = jax.lax.linalg
ROUTED = {
    "lu_factor",
    "pivots_to_permutation",
    "trsm",
    "geqrf",
    "orgqr",
    "qr",
    "cholesky",
    "eigh",
    "svd",
    "svdvals",
}
FLAGS = ("left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal")
on_each_device = pytest.mark.usefixtures("device")


def everything(a, square, positive, b):
    """Vectors are compared up to phase."""
    k = min(a.shape[-2:])
    h, tau = jnp.linalg.qr(a, "raw")
    vectors, values = lax.eigh(jnp.triu(positive), lower=False, symmetrize_input=False)
    u, s, vh = jnp.linalg.svd(a)
    thin = jnp.linalg.svd(a, full_matrices=False)
    results = {
        "lu": lax.lu(a[..., ::-1, :]),
        "solve": jnp.linalg.solve(square, b),
        "geqrf": (h, tau, lax.householder_product(h.mT[..., :k], tau[..., : k // 2])),
        "qr": (*jnp.linalg.qr(a), *jnp.linalg.qr(a, "complete")),
        "cholesky": (jnp.linalg.cholesky(positive), lax.cholesky(jnp.tril(positive), symmetrize_input=False)),
        "eigh": (values, abs(vectors), vectors * values[..., None, :] @ adjoint(vectors)),
        "svd": (s, u @ adjoint(u), vh @ adjoint(vh), u[..., :k] @ vh[..., :k, :], thin.U @ thin.Vh),
        "svdvals": jnp.linalg.svdvals(a),
    }
    if not jnp.iscomplexobj(a):
        results["syrk"] = jnp.tril(lax.symmetric_product(b, square, alpha=0.5, beta=2.0))
    return results


def compare(function, *arguments):
    """Gives the installed program."""
    theirs, stock_text = run(function, *arguments)
    with installed():
        ours, text = run(function, *arguments)
    assert not targets(stock_text)
    assert_agree(ours, theirs, arguments[0].dtype)
    return text


@on_each_device
@pytest.mark.parametrize(
    ("batch", "m", "n", "dtype"),
    [
        ((), 3, 3, np.float32),
        ((2, 3), 7, 5, np.complex64),
        ((5,), 9, 20, np.float64),
        ((2,), 13, 13, np.complex128),
    ],
)
def test_results_agree(batch, m, n, dtype):
    text = compare(everything, *operands(batch, m, n, dtype))
    assert targets(text) - {"syrk"} == ROUTED
    assert not STOCK_KERNELS.search(text)


@pytest.mark.parametrize(("batch", "m", "n"), [((0,), 3, 3), ((2,), 3, 0), ((2,), 0, 3)])
def test_empty_shapes_agree(device, batch, m, n):  # noqa: F811
    arguments = operands(batch, m, n, np.float32)
    with jax.default_device(jax.devices("cpu")[0]):  # cuSOLVER refuses some
        theirs, _ = run(everything, *arguments)
    with installed():
        assert_agree(run(everything, *arguments)[0], theirs, np.float32)


@on_each_device
def test_many_right_hand_sides_agree():
    a, _, _, b = operands((), 12, 12, np.float32)

    def solves(a, b):
        return {"left": lax.triangular_solve(a, b, left_side=True), "right": lax.triangular_solve(a, b.mT)}

    assert targets(compare(solves, a, np.tile(b, 1500))) == {"trsm"}


@on_each_device
def test_every_triangular_solve_agrees():
    def solves(a, b):
        choices = (
            dict(zip(FLAGS, flags, strict=True)) for flags in itertools.product([False, True], repeat=5)
        )
        return {str(c): lax.triangular_solve(a, b if c["left_side"] else b.mT, **c) for c in choices}

    a, _, _, b = operands((3,), 4, 4, np.complex64)
    assert targets(compare(solves, a, b)) == {"trsm"}


@on_each_device
def test_maps_and_layouts_agree():
    def mapped(a, b):
        deep = a.reshape(2, 1, 1, 1, 1, 1, 2, 4, 4)
        return {
            "shared matrix": jax.vmap(jnp.linalg.solve, (None, 1))(a[0], b.swapaxes(0, 1)),
            "last axis": jax.vmap(jnp.linalg.inv, 2, 1)(a.transpose(1, 2, 0)),
            "views": jnp.linalg.qr(a.mT[::2, :, ::-1]),
            "seven batch dimensions": lax.lu(deep),
            "loop": jax.lax.map(jnp.linalg.slogdet, a),
        }

    a, _, _, b = operands((4,), 4, 4, np.float32)
    assert not STOCK_KERNELS.search(compare(mapped, a, b))


@on_each_device
def test_gradients_agree():
    def loss(a, square, positive, b):
        values, vectors = jnp.linalg.eigh(positive)
        u, s, vh = jnp.linalg.svd(a, full_matrices=False)
        factors = [jnp.linalg.qr(a), jnp.linalg.cholesky(positive), values, abs(vectors) ** 2, s, u @ vh]
        return weighted([factors, jnp.linalg.solve(square, b), jnp.linalg.slogdet(square)])

    gradients = jax.value_and_grad(loss, (0, 1, 2, 3))
    text = compare(lambda *x: {"all": gradients(*x)}, *operands((2,), 5, 4, np.complex128))
    assert not STOCK_KERNELS.search(text)


@on_each_device
def test_failures_are_those_of_jax():
    def failing(a, triangles):
        return {
            "lu": lax.lu(a),
            "slogdet": jax.vmap(jax.value_and_grad(lambda x: jnp.linalg.slogdet(x)[1]))(a),
            "det": jax.vmap(jax.value_and_grad(jnp.linalg.det))(a),
            "inv": jnp.linalg.inv(a),
            "cholesky": jnp.linalg.cholesky(a - 2 * jnp.eye(4)),
            "triangular": lax.triangular_solve(triangles, jnp.ones((3, 4, 1)), left_side=True, lower=True),
        }

    a = np.stack([np.diag([1.0, 2, 4, 0]), np.diag([0.0, 1, 2, 4]), np.ones((4, 4)), 4 * np.eye(4)])
    triangles = np.stack([np.tri(4)] * 3)
    triangles[:, 2, 2] = 0, np.inf, np.nan
    compare(failing, a, triangles)


def lowered_for(platform, function, *shapes, dtype=np.float32):
    arguments = [jax.ShapeDtypeStruct(shape, dtype) for shape in shapes]
    return jax.jit(function).trace(*arguments).lower(lowering_platforms=(platform,)).as_text()


@pytest.mark.parametrize("platform", ["cuda", "rocm"])
def test_gpu_programs_call_shoal_on_row_major_buffers(platform):
    with installed():
        text = lowered_for(platform, everything, (99, 6, 4), (99, 4, 4), (99, 4, 4), (99, 4, 2))
    assert targets(text) == ROUTED | {"syrk"}
    assert not STOCK_KERNELS.search(text)
    assert "dense<[1, 2, 0]>" not in text
    assert all("output_operand_alias" in line for line in text.splitlines() if "@shoal_cholesky" in line)


def test_jax_keeps_what_shoal_lacks_or_is_slower_at():
    with installed():
        for function, shape in [
            (lambda a: lax.qr(a, pivoting=True)[1], (4, 4)),
            (lambda a: lax.svd(a, algorithm=lax.SvdAlgorithm.QR), (4, 4)),
            (jnp.linalg.cholesky, (4000, 4000)),
        ]:
            assert targets(lowered_for("cpu", function, shape)) <= {"orgqr"}
        assert not targets(lowered_for("cpu", lax.triangular_solve, (4, 4), (4, 4), dtype=np.float16))
        assert not targets(lowered_for("tpu", lax.lu, (4, 4)))
        assert not targets(lowered_for("cuda", lambda: jax.random.normal(jax.random.key(0), 9)))
        for shape in ((2, 4, 4), jax.export.symbolic_shape("b, 4, 4")):
            exported = jax.export.export(jax.jit(jnp.linalg.cholesky))(
                jax.ShapeDtypeStruct(shape, np.float32)
            )
            assert not targets(exported.mlir_module())


def test_installing_changes_compiled_functions_and_is_undone():
    a = np.float32([[2, 1], [1, 2]])
    vectors = jax.jit(lambda x: jnp.linalg.eigh(x)[1])
    before = vectors(a)
    shoal.jax.uninstall()
    with installed():
        shoal.jax.install()
        assert_allclose(vectors(a), shoal.eigh(a)[1], atol=1e-6)
        assert targets(vectors.lower(a).as_text()) == {"eigh"}
    assert (vectors(a) == before).all()
    assert not targets(lowered_for("cuda", jnp.linalg.qr, (4, 4)))


def test_a_missing_private_name_is_a_clear_error(monkeypatch):
    monkeypatch.delattr("jax._src.interpreters.mlir._platform_specific_lowerings")
    with pytest.raises(ImportError, match=f"_platform_specific_lowerings, which JAX {jax.__version__} lacks"):
        shoal.jax.install()


def test_a_refused_handler_does_not_stop_jax():
    """A handler that does not answer is refused like one of the wrong version."""
    program = """
import ctypes, jax, numpy as np, shoal
shoal._library.library.shoal_xla_cpu = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(lambda _: None)
jax.config.update("jax_platforms", "cpu")
shoal.jax.install()
print(jax.numpy.ones(2).sum())
try:
    jax.numpy.linalg.cholesky(np.eye(2))
except jax.errors.JaxRuntimeError as error:
    print(error)
shoal.jax.uninstall()
print(jax.numpy.linalg.cholesky(4 * np.eye(1)))
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert (output[0], output[-1]) == ("2.0", "[[2.]]")
    assert "version" in output[1]
