"""PyTorch, JAX and CuPy arrays, on the CPU and on a GPU if there is one."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shoal
from bench.accuracy import EIGH_LIMIT, eigh_ratios
from tests.matrices import definite, normal, well_conditioned


def need(package, device="cpu"):
    if device == "cuda" and len(shoal.devices()) == 1:  # PyTorch gives AMD's GPUs that name too
        pytest.skip("no GPU")
    return pytest.importorskip(package)


def jax_platform(device):
    return "gpu" if device == "cuda" else device


@pytest.fixture(params=["torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda", "cupy-cuda"])
def convert(request):
    package, device = request.param.split("-")
    module = need(package, device)
    if package == "jax":
        return lambda x: module.device_put(x, module.devices(jax_platform(device))[0])
    return module.asarray if package == "cupy" else lambda x: module.tensor(x, device=device)


def host(x):
    return np.array(x.tolist())


def assert_same_results(function, convert, a, b):
    given = convert(a)
    for result, expected in zip(function(given, convert(b)), function(a, b), strict=True):
        assert (type(result), result.device) == (type(given), given.device)
        assert str(result.dtype).endswith(expected.dtype.name)
        assert_allclose(host(result), expected, rtol=1e-4, atol=1e-4)
    assert (host(given) == a).all()


@pytest.mark.parametrize(("n", "dtype"), [(3, np.float32), (20, np.complex64), (140, np.float32)])
def test_same_kind_and_device_come_out(convert, n, dtype):
    def everything(a, b):
        (lu, piv), info = shoal.lu_factor(a, return_info=True)
        solutions = [
            shoal.solve(a.mT, b),
            shoal.lu_solve((lu, piv), b[0, :, 0], 2),
            shoal.solve_triangular(lu, b),
        ]
        return [
            lu,
            piv,
            info,
            shoal.pivots_to_permutation(piv, n),
            shoal.inv(a),
            *shoal.slogdet(a),
            *solutions,
        ]

    assert_same_results(
        everything, convert, well_conditioned(6, n, dtype).reshape(2, 3, n, n), normal((3, n, 2), dtype)
    )


@pytest.mark.parametrize(("n", "dtype"), [(3, np.float32), (20, np.complex64), (140, np.float32)])
def test_qr_eigh_and_syrk_keep_the_kind_and_device(convert, n, dtype):
    def everything(a, graded):
        (h, tau), info = shoal.geqrf(a[..., :-1], return_info=True)
        factors = [h, tau, info, shoal.orgqr(h, tau[0]), *shoal.qr(a[..., :-1], "complete"), shoal.qr(a, "r")]
        spectra = [*shoal.eigh(graded, "U"), shoal.eigvalsh(graded, method="tridiagonal")]
        alpha = 0.5j if dtype is np.complex64 else 0.5
        products = [shoal.syrk(a, a[0], alpha, -2), shoal.syrk(a[..., :-1], None, 0.25, 0, True, True)]
        return factors + spectra + products

    # Reflectors and eigenvectors that rounding hardly moves.
    noise, eye = normal((2, 3, n, n), dtype) / (4 * n), np.eye(n, dtype=dtype)
    assert_same_results(everything, convert, noise + eye, noise + eye * np.arange(n, dtype=dtype))


@pytest.mark.parametrize(("n", "dtype"), [(3, np.float32), (20, np.complex64)])
def test_cholesky_and_svd_keep_the_kind_and_device(convert, n, dtype):
    def everything(a, b):
        factor, info = shoal.cholesky(a, upper=True, return_info=True)
        solutions = [shoal.cho_solve((factor, False), b), *shoal.solve(a[0, 0], b, "pos", return_info=True)]
        fits = [shoal.pinv(a, rtol=1e-3), *shoal.lstsq(a, b[0, :, 0])]
        return [factor, info, *solutions, *shoal.svd(a), shoal.svdvals(a), *fits]

    # Singular vectors that rounding hardly moves.
    a = normal((2, 3, n, n), dtype) / (4 * n) + np.diag(np.arange(1, n + 1)).astype(dtype)
    assert_same_results(everything, convert, a, normal((3, n, 2), dtype))


def test_halves_lists_and_failures(convert):
    a = convert(np.array([[[2, 0], [0, 4]], [[1, 1], [1, 1]]], np.float16))
    assert str(shoal.det(a).dtype).endswith("float32")
    assert host(shoal.solve(a[0], [1, 1])).tolist() == [0.5, 0.25]
    assert tuple(shoal.inv(a[:0]).shape) == (0, 2, 2)
    with pytest.raises(np.linalg.LinAlgError, match="matrix 1 is singular"):
        shoal.inv(a, check=True)


def test_torch_views():
    torch = need("torch")
    a = torch.tensor(well_conditioned(4, 3, np.complex64))
    assert torch.equal(shoal.inv(a.mH), shoal.inv(a.mH.resolve_conj().contiguous()))
    assert torch.equal(shoal.det(a.conj().imag), shoal.det(-a.imag))
    assert torch.equal(shoal.det(a.real.bfloat16()), shoal.det(a.real.bfloat16().float()))
    assert shoal.lu_factor(a, overwrite_a=True)[0] is a
    with pytest.raises(TypeError, match="a is a torch array, but b is a numpy array"):
        shoal.solve(a, np.ones(3))


def test_torch_gradients_are_not_lost_silently():
    torch = need("torch")
    a = torch.eye(2, requires_grad=True)
    assert shoal.det(a).requires_grad
    with torch.no_grad():
        assert shoal.det(a) == 1
    saved = torch.ones(2, 2)
    loss = (a * saved).sum()
    shoal.lu_factor(saved, overwrite_a=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_torch_tracers_see_the_call_or_are_refused():
    torch = need("torch")
    from torch.fx.experimental.proxy_tensor import make_fx

    assert torch.equal(make_fx(lambda a: shoal.inv(a))(torch.eye(2))(2 * torch.eye(2)), torch.eye(2) / 2)
    if not hasattr(torch.jit, "trace"):  # 2.16 has none
        return
    with pytest.raises(NotImplementedError, match="cannot follow"):
        torch.jit.trace(lambda a: shoal.inv(a), torch.eye(2))


def test_numpy_arguments_beside_jax_arrays_are_checked():
    eye = need("jax").numpy.eye(2)
    assert shoal.lu_solve((eye, np.array([2**32, 1])), [1, 1], return_info=True)[1] == -3
    assert shoal.solve(eye, [2**40, 1]).tolist() == [2**40, 1]
    with pytest.raises(TypeError, match="b has masked entries"):
        shoal.solve(eye, np.ma.masked_less([1.0, -1.0], 0))


def test_jax_transformations():
    jax = need("jax")
    a, b = well_conditioned(5, 3, np.float32), normal((2, 3, 1), np.float32)
    mapped = jax.jit(jax.vmap(shoal.solve, (0, None)))(a, jax.numpy.asarray(b))
    assert_allclose(mapped, shoal.solve(a[:, None], b), atol=1e-6, strict=True)
    with jax.enable_x64():
        assert shoal.det(jax.numpy.asarray([[1, 0], [0, 2]])).dtype == np.float64


@pytest.mark.parametrize(
    "function",
    [
        lambda a: shoal.qr(a, "complete"),
        lambda a: [shoal.orgqr(a, np.float32([1, 0.5]))],
        lambda a: shoal.eigh(a, "U", "jacobi"),
        lambda a: [shoal.syrk(a, np.ones((3, 3), np.float32), 0.1, 2)],
        lambda a: [shoal.solve(a + 9 * np.eye(3, dtype=np.float32), a, "pos", lower=True)],
        lambda a: shoal.svd(a[..., :2]),
        lambda a: shoal.lstsq(a, np.float32([1, 2, 3]), 0.3),
    ],
    ids=["qr", "orgqr", "eigh", "syrk", "cholesky", "svd", "lstsq"],
)
def test_jax_maps_and_compiles(function):
    jax = need("jax")
    a = normal((5, 2, 3, 3), np.float32)
    for mapped, expected in zip(jax.jit(jax.vmap(function))(a), function(a), strict=True):
        assert_allclose(mapped, expected, atol=1e-4, strict=True)


def test_jax_does_not_flush_subnormals():
    jax = need("jax")
    tiny = np.eye(2, dtype=np.float32) * np.float32(2.0**-140)
    assert (np.asarray(shoal.solve(jax.numpy.asarray(tiny), tiny)) == np.eye(2)).all()


def captured(torch, function):
    """Freeing what earlier tests left on the GPU would end a capture, as would JAX's own threads."""
    gc.collect()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        return graph, function()


@pytest.mark.parametrize("n", [3, 20, 141])
def test_torch_graph_replays_with_new_input(n):
    """The first call of the shape, which compiles, is the one that is captured."""
    torch = need("torch", "cuda")
    a, b = (torch.zeros(50, n, columns, device="cuda") for columns in (n, 5))
    graph, x = captured(torch, lambda: shoal.solve(a, b))
    for seed in range(2):
        a.copy_(torch.tensor(well_conditioned(50, n, np.float32, seed)))
        b.normal_()
        graph.replay()
        assert torch.allclose(a @ x, b, atol=1e-4)


@pytest.mark.parametrize("n", [3, 32])
def test_torch_graph_replays_factorisations(n):
    """The larger size takes scratch, which then belongs to the graph."""

    def everything():
        return [
            *shoal.eigh(a),
            *shoal.svd(a),
            *shoal.lstsq(a, a),
            shoal.cholesky(a),
            shoal.solve(a[0], a, "pos"),
        ]

    torch = need("torch", "cuda")
    a = torch.zeros(1000, n, n, device="cuda")
    graph, results = captured(torch, everything)
    for seed in range(2):
        a.copy_(torch.tensor(definite(normal(a.shape, np.float32, seed))))
        graph.replay()
        assert (eigh_ratios(a, *results[:2]) < EIGH_LIMIT).all()
        assert all(map(torch.equal, results, everything()))


@pytest.mark.parametrize("n", [3, 20, 140])
def test_calls_only_enqueue_on_the_current_stream(n):
    def everything(a):
        exact = [shoal.inv(a), shoal.qr(a).R, shoal.eigh(a).eigenvalues, shoal.syrk(a)]
        return exact, [shoal.cholesky(a), shoal.pinv(a)]

    torch = need("torch", "cuda")
    a = torch.eye(n, device="cuda").repeat(50, 1, 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        everything(a.mul_(2))
        torch.cuda._sleep(500_000_000)
        results, rounded = everything(a.mul_(2))
        assert not torch.cuda.current_stream().query()
        assert all(map(torch.equal, results, [a / 16, a, a[:, 0, :1].expand(50, n), a * 4]))
        assert all(map(torch.allclose, rounded, [a / 2, a / 16]))


def test_cupy_stream_and_graph():
    cupy = need("cupy", "cuda")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.eye(140) * 2
        shoal.det(a)
        stream.begin_capture()
        det = shoal.det(a)
        graph = stream.end_capture()
        a /= 4
        graph.launch(stream)
        assert det.item() == 2.0**-140


def test_gpu_scratch_is_the_frameworks_and_absent_on_chip():
    torch = need("torch", "cuda")
    for n, dtype, cap in [
        (128, torch.float64, 0),
        (96, torch.complex128, 0),
        (600, torch.float32, 1 << 30),
    ]:
        a = torch.eye(n, dtype=dtype, device="cuda").expand(512, n, n)
        torch.cuda.reset_peak_memory_stats()
        det = shoal.det(a)
        scratch = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
        assert cap // 2 <= scratch <= cap * 1.01  # the allocator rounds up
        assert (det == 1).all()
        del det


def test_mixed_devices_are_named():
    torch = need("torch", "cuda")
    with pytest.raises(ValueError, match="a is on cuda:0, but b is on cpu"):
        shoal.solve(torch.eye(2, device="cuda"), torch.ones(2))
