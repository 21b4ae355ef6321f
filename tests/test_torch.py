"""Shoal's own functions under PyTorch's autograd, vmap and compiler."""

import subprocess
import sys

import numpy as np
import pytest

import shoal
from shoal import random
from tests.matrices import normal
from tests.test_frameworks import captured, need

torch = pytest.importorskip("torch")
linalg, assert_close = torch.linalg, torch.testing.assert_close
TYPES = [np.float32, np.float64, np.complex64, np.complex128]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    need("torch", request.param)
    return request.param


def system(dtype, device, batch=(2,), n=3, sides=2):
    """`a` has well separated eigenvalues and singular values, and stays definite when made Hermitian."""
    a = normal((*batch, n, n), dtype) / (4 * n + 1) + np.diag(np.arange(1, n + 1)).astype(dtype)
    return [torch.tensor(x, device=device) for x in (a, normal((*batch, n, sides), dtype, 1))]


def hermitian(a):
    return (a + a.mH) / 2


def exchanged(a):
    """Its factors have pivots, which those of its transpose do not share."""
    return a.roll(1, -2)


def without_phases(results):
    return [x * x.conj() for x in results]


def stock_lu_solve(a, b, transposed=False, adjoint=False):
    lu, pivots = linalg.lu_factor(a)
    flip = torch.conj_physical if transposed else torch.clone
    return [flip(linalg.lu_solve(lu, pivots, flip(b), adjoint=adjoint or transposed))]


def stock_lstsq(a, b):
    x = linalg.solve(a.mH @ a, a.mH @ b)
    return [x, (b - a @ x).abs().square().sum(-2), linalg.svdvals(a)]


def scales(b):
    return b[..., 0] / 4


# Shoal's function, and the same in stock PyTorch.
PAIRS = {
    "lu_factor": (
        lambda a, b: shoal.lu_factor(exchanged(a))[:1],
        lambda a, b: linalg.lu_factor(exchanged(a))[:1],
    ),
    "lu_solve": (
        lambda a, b: [shoal.lu_solve(shoal.lu_factor(exchanged(a)), b, trans) for trans in range(3)],
        lambda a, b: [x for t in range(3) for x in stock_lu_solve(exchanged(a), b, t == 1, t == 2)],
    ),
    "solve_triangular": (
        lambda a, b: [shoal.solve_triangular(a, b, "C"), shoal.solve_triangular(a, b, 0, True, True)],
        lambda a, b: [
            linalg.solve_triangular(a.mH, b, upper=False),
            linalg.solve_triangular(a, b, upper=False, unitriangular=True),
        ],
    ),
    "solve": (lambda a, b: [shoal.solve(exchanged(a), b)], lambda a, b: [linalg.solve(exchanged(a), b)]),
    "solve_positive": (
        lambda a, b: [shoal.solve(hermitian(a), b, "pos")],
        lambda a, b: [linalg.solve(hermitian(a), b)],
    ),
    "inv": (lambda a, b: [shoal.inv(a)], lambda a, b: [linalg.inv(a)]),
    "det": (lambda a, b: [shoal.det(a), shoal.det(a.mT)], lambda a, b: [linalg.det(a), linalg.det(a.mT)]),
    "slogdet": (lambda a, b: shoal.slogdet(exchanged(a)), lambda a, b: linalg.slogdet(exchanged(a))),
    "cholesky": (
        lambda a, b: [shoal.cholesky(hermitian(a), upper) for upper in (False, True)],
        lambda a, b: [linalg.cholesky(hermitian(a), upper=upper) for upper in (False, True)],
    ),
    "cho_solve": (
        lambda a, b: [shoal.cho_solve((shoal.cholesky(hermitian(a), True), False), b)],
        lambda a, b: [linalg.solve(hermitian(a), b)],
    ),
    "orgqr": (
        lambda a, b: [shoal.orgqr(a, scales(b))],
        lambda a, b: [linalg.householder_product(a, scales(b))],
    ),
    "qr": (
        lambda a, b: [*shoal.qr(b), shoal.qr(b.mT, "r")],
        lambda a, b: [*linalg.qr(b), linalg.qr(b.mT).R],
    ),
    "eigh": (
        lambda a, b: without_phases([*shoal.eigh(hermitian(a), "U"), shoal.eigvalsh(hermitian(a))]),
        lambda a, b: without_phases([*linalg.eigh(hermitian(a), "U"), linalg.eigvalsh(hermitian(a))]),
    ),
    "svd": (
        lambda a, b: without_phases([*shoal.svd(a[..., 1:], False), shoal.svdvals(b)]),
        lambda a, b: without_phases([*linalg.svd(a[..., 1:], False), linalg.svdvals(b)]),
    ),
    "pinv": (lambda a, b: [shoal.pinv(a[..., 1:])], lambda a, b: [linalg.pinv(a[..., 1:])]),
    "lstsq": (
        lambda a, b: [x for x in shoal.lstsq(a[..., 1:], b) if x.dtype != torch.int32],
        lambda a, b: stock_lstsq(a[..., 1:], b),
    ),
    "syrk": (
        lambda a, b: [shoal.syrk(b, hermitian(a), 2, 3, hermitian=True), shoal.syrk(b, trans=True)],
        lambda a, b: [2 * b @ b.mH + 3 * hermitian(a), b.mT @ b],
    ),
}
every_pair = pytest.mark.parametrize(("ours", "stock"), PAIRS.values(), ids=PAIRS)


def loss_of(function):
    """Weighted, so that no term cancels another."""

    def loss(a, b):
        parts = [x.real + x.imag / 2 if x.is_complex() else x for x in function(a, b)]
        return sum(
            (x.flatten() * torch.arange(1, x.numel() + 1, dtype=x.dtype, device=x.device).cos()).sum()
            for x in parts
        )

    return loss


def with_gradients(function, *tensors):
    leaves = [x.detach().requires_grad_() for x in tensors]
    gradients = torch.autograd.grad(loss_of(function)(*leaves), leaves, materialize_grads=True)
    return [*function(*leaves), *gradients]


def assert_agree(results, expected):
    """Both are within rounding of the truth, for these well conditioned matrices."""
    for x, y in zip(results, expected, strict=True):
        bound = 200 * torch.finfo(y.dtype).eps if y.dtype.is_floating_point or y.is_complex() else 0
        scale = max(1, float(y.detach().abs().nan_to_num(0, 0, 0).max())) if y.numel() else 1
        assert_close(x, y, rtol=0, atol=bound * scale, equal_nan=True)


@every_pair
@pytest.mark.parametrize("dtype", TYPES)
def test_gradients_are_pytorchs(ours, stock, dtype, device):
    a, b = system(dtype, device)
    for given in [(a, b), (a.mH, b.mT.contiguous().mT), (a[0], b[0]), (a[:0], b[:0])]:
        assert_agree(with_gradients(ours, *given), with_gradients(stock, *given))


@every_pair
def test_autograd_leaves_the_bits_alone(ours, stock, device):
    a, b = system(np.float64, device)
    for x, y in zip(with_gradients(ours, a, b), ours(a, b), strict=False):
        if ours in (PAIRS[name][0] for name in ("solve_positive", "eigh", "svd", "qr", "lu_solve")):
            assert_agree([x], [y])  # these take another kernel, which keeps what the derivative needs
        else:
            assert torch.equal(x, y)


def test_signs_are_shoals_under_autograd(device):
    a = hermitian(system(np.complex128, device)[0])
    for function in (shoal.eigh, shoal.svd):
        assert all(map(torch.equal, function(a), function(a.clone().requires_grad_())))
        assert all(map(torch.equal, function(a), torch.func.vjp(function, a)[0]))
        forward = torch.vmap(lambda x, f=function: torch.func.jvp(f, (x,), (x,))[0])
        assert all(map(torch.equal, function(a), forward(a)))


@every_pair
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_forward_mode_and_second_derivatives(ours, stock, dtype, device):
    """Against PyTorch on the CPU, since its complex SVD on a GPU fails in forward mode."""

    def derivatives(function, device):
        given = tuple(system(dtype, device))
        tangents = tuple(x.flip(-1).cos() for x in given)
        forward = torch.func.jvp(lambda *x: tuple(function(*x)), given, tangents)[1]
        leaves = [x.clone().requires_grad_() for x in given]
        first = torch.autograd.grad(loss_of(function)(*leaves), leaves, create_graph=True, allow_unused=True)
        size = sum(x.abs().square().sum() for x in first if x is not None)
        with torch.autograd.forward_ad.dual_level():
            dual = loss_of(function)(*map(torch.autograd.forward_ad.make_dual, given, tangents))
            slope = torch.autograd.forward_ad.unpack_dual(dual).tangent
        return [*forward, slope, *torch.autograd.grad(size, leaves, materialize_grads=True)]

    assert_agree([x.cpu() for x in derivatives(ours, device)], derivatives(stock, "cpu"))


@every_pair
def test_vmap_alone_and_with_gradients(ours, stock, device):
    a, b = system(np.float64, device, (4, 2))
    mapped = torch.vmap(lambda *x: tuple(ours(*x)), (1, None))(a.transpose(0, 1), b[0])
    assert_agree(mapped, [torch.stack(x) for x in zip(*(stock(x, b[0]) for x in a), strict=True)])
    each = torch.vmap(torch.func.grad(loss_of(ours), (0, 1)))(a, b)
    whole = with_gradients(lambda *x: [torch.vmap(loss_of(ours))(*x).sum()], a, b)[1:]
    expected = [
        torch.stack(x)
        for x in zip(*(with_gradients(stock, *x)[-2:] for x in zip(a, b, strict=True)), strict=True)
    ]
    assert_agree([*each, *whole], [*expected, *(x * np.cos(1) for x in expected)])


@pytest.mark.parametrize(
    "name", ["solve", "lu_solve", "solve_triangular", "solve_positive", "cho_solve", "lstsq"]
)
def test_broadcast_gradients(name, device):
    """With every extent 3, one matrix of sides has the shape of a batch of vectors."""
    ours, (a, b) = PAIRS[name][0], system(np.float64, device, (3,), sides=3)
    for given in [(a, b[0]), (a[0], b), (a[:, None], b)]:
        expanded = with_gradients(lambda *x: ours(*torch.broadcast_tensors(*x)), *given)
        assert_agree(with_gradients(ours, *given), expanded)


def test_determinants_of_matrices_that_vmap_scatters(device):
    a = exchanged(system(np.float64, device, (4,))[0])
    expected = linalg.det(a)[:, None, None] * linalg.inv(a).mT
    for jacobian in (torch.func.jacfwd, torch.func.jacrev):
        for given, dim in [(a, 0), (a.permute(1, 2, 0).contiguous(), 2), (a.repeat(1, 2, 1)[:, :3], 0)]:
            assert_agree([torch.vmap(jacobian(shoal.det), dim)(given)], [expected])


def test_vmap_past_the_most_dimensions(device):
    a = system(np.float32, device, (2, 1, 1, 1, 1, 1, 2))[0]
    assert torch.equal(torch.vmap(shoal.inv)(a), shoal.inv(a))


def test_failures_stay_quiet_under_autograd(device):
    a, b = system(np.float64, device, (3,))
    a = hermitian(a)
    a[1], a[2, 0, 0] = 0, torch.nan
    functions = [shoal.lu_factor, shoal.inv, shoal.slogdet, shoal.cholesky, shoal.qr, shoal.eigh, shoal.svd]
    solvers = [shoal.solve, shoal.solve_triangular, shoal.lstsq, lambda *x, **k: shoal.solve(*x, "pos", **k)]
    for function, rest in [*((f, []) for f in [*functions, shoal.pinv]), *((f, [b]) for f in solvers)]:
        recorded, plain = (function(x, *rest, return_info=True) for x in (a.clone().requires_grad_(), a))
        assert_close(recorded, plain, equal_nan=True)
    pivots = torch.tensor([[0, 1, 2], [0, 9, 2]], device=device)
    x, info = shoal.lu_solve((a[0].requires_grad_(), pivots), b[0], return_info=True)
    assert (info.tolist(), x.isnan().flatten(1).all(1).tolist()) == ([0, -3], [False, True])


def test_unread_triangles_do_not_reach_gradients(device):
    a, b = system(np.float64, device)
    spoilt = a.tril() + torch.full_like(a, torch.nan).triu(1)

    def everything(a, b):
        solutions = [shoal.cho_solve((a, True), b), shoal.solve_triangular(a, b, lower=True)]
        return [*solutions, shoal.cholesky(a), shoal.eigvalsh(a), shoal.syrk(b, a, 1, 1)]

    assert_close(with_gradients(everything, spoilt, b), with_gradients(everything, a, b))


def assert_derivatives_hold(function, *given):
    """Against differences, to the second order and in both modes."""
    leaves = [x.clone().requires_grad_() for x in given]
    assert torch.autograd.gradcheck(function, leaves, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, leaves, fast_mode=True)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_derivatives_where_pytorchs_formulas_fall_short(dtype):
    a, b = system(dtype, "cpu", n=4)
    assert_derivatives_hold(lambda a: shoal.eigh(hermitian(a))[1], a)
    assert_derivatives_hold(lambda a: tuple(shoal.svd(a)), a)
    assert_derivatives_hold(lambda b: (u := shoal.svd(b).U[..., 2:]) @ u.mH, b)
    assert_derivatives_hold(lambda b: (v := shoal.svd(b.mT).Vh[..., 2:, :]).mH @ v, b)
    a[1] = torch.eye(4)  # nothing is cut from it, and its values repeat
    assert_derivatives_hold(lambda a: shoal.pinv(a, 0.6), a)
    assert_derivatives_hold(lambda a, b: shoal.lstsq(a[..., 1:], b, 0.6)[:2], a, b)


@pytest.mark.parametrize(
    "function", [shoal.det, lambda a: shoal.slogdet(a)[1], lambda a: shoal.solve(a, a[0] ** 2)]
)
def test_second_derivatives_agree_in_every_mode(function):
    a, modes = exchanged(system(np.float64, "cpu", ())[0]), (torch.func.jacrev, torch.func.jacfwd)
    expected, *others = (outer(inner(function))(a) for outer in modes for inner in modes)
    assert_agree(others, [expected] * 3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
def test_singular_determinants_have_their_cofactors_as_gradients(dtype, device):
    given = [[[1, 2], [2, 4]], [[0, 1], [0, 0]], [[0, 0], [0, 0]], [[1, 2], [3, 4]]]
    a = torch.tensor(given, dtype=dtype, device=device, requires_grad=True)
    cofactors = a.detach().flip(-1, -2) * torch.tensor([[1, -1], [-1, 1]], device=device)
    assert not shoal.det(a)[:3].any()
    assert_agree(torch.autograd.grad(shoal.det(a).real.sum(), a), [cofactors])


def test_autocast_does_not_reach_derivatives():
    def function(a, b):
        return [shoal.syrk(b), shoal.lstsq(a, b)[0]]

    given = system(np.float32, "cpu")
    casting = torch.autocast("cpu")(function)
    assert all(map(torch.equal, with_gradients(casting, *given), with_gradients(function, *given)))


def test_meta_tensors_give_shapes():
    assert shoal.qr(torch.empty(5, 4, 3, device="meta"))[1].shape == (5, 3, 3)


def test_no_gradient_is_lost_silently():
    a = torch.eye(2, requires_grad=True)
    with pytest.raises(NotImplementedError, match="geqrf"):
        shoal.geqrf(a)[0].sum().backward()
    with pytest.raises(NotImplementedError, match="has no derivative"):
        random.uniform(random.key(0, a.device), (2, 2), maxval=a)
    assert shoal.lu_factor(a, overwrite_a=True)[0].requires_grad
    assert shoal.solve(a.detach(), b=torch.nn.Parameter(a.half())).requires_grad
    assert torch.equal(a, torch.eye(2))


def everything(a, b):
    return [x for ours, _ in PAIRS.values() for x in ours(a, b)]


def draws(key, bound):
    keys = random.split(random.fold_in(key, 7), 2)
    return [
        random.normal(keys, (2, 3), offset=2**63 + 1),
        random.uniform(key, 4, torch.float64, maxval=bound),
        random.randint(key, 5, 0, 9),
        random.bernoulli(key, bound, 3),
    ]


@pytest.fixture
def compiled():
    yield lambda function, **options: torch.compile(
        function, **{"fullgraph": True, "backend": "aot_eager"} | options
    )
    torch.compiler.reset()


def test_compiled_gradients(compiled, device):
    a, b = system(np.float64, device)
    assert_agree(with_gradients(compiled(everything), a, b), with_gradients(everything, a, b))


def test_compiled_results_keep_their_structure_at_any_size(compiled, device):
    def function(a, b, weight):
        spectrum, info = shoal.eigh(a, return_info=True)
        return (
            spectrum.eigenvalues,
            info,
            shoal.solve(a, b[0, :, 0]),
            shoal.syrk(b, alpha=weight),
            *shoal.geqrf(b),
        )

    fast = compiled(function)
    for batch, n, weight in [(2, 3, 0.5), (5, 4, 1.5), (7, 4, 2.5)]:
        given = system(np.float32, device, (batch,), n)
        assert all(map(torch.equal, fast(*given, weight), function(*given, weight)))
    assert torch.equal(compiled(shoal.inv)(given[0]), shoal.inv(given[0]))


def test_a_check_breaks_the_graph_and_still_raises(compiled):
    function = compiled(lambda a: shoal.inv(a + 1, check=True), fullgraph=False)
    assert_close(function(torch.eye(2)), linalg.inv(torch.eye(2) + 1))
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        function(torch.zeros(2, 2))


def test_a_compiled_function_may_still_call_shoal_on_numpy_arrays(compiled):
    function = compiled(lambda a: (shoal.inv(a), shoal.det([[2, 0], [0, 1]])), fullgraph=False)
    inverse, det = function(np.eye(2))
    assert (type(inverse), det) == (np.ndarray, 2)


def test_random_numbers_and_vbe_map_and_compile(compiled, device):
    keys, bounds = random.split(random.key(1, torch.device(device)), 3), torch.rand(3, device=device)
    each = [torch.stack(x) for x in zip(*map(draws, keys, bounds), strict=True)]
    assert all(map(torch.equal, torch.vmap(draws)(keys, bounds), each))
    assert all(map(torch.equal, compiled(draws)(keys[0], bounds[0]), draws(keys[0], bounds[0])))
    shared = torch.vmap(lambda bound: random.uniform(keys[0], 4, maxval=bound))(bounds)
    assert torch.equal(shared[2], random.uniform(keys[0], 4, maxval=bounds[2]))

    def rows(sizes):
        metadata = shoal.vbe_metadata(sizes, [4, 8], 6)
        return metadata.row_output_offsets + metadata.info_B_num_bits

    tables = torch.tensor([[[1, 2], [3, 0]], [[0, 1], [1, 4]]], device=device)
    assert torch.equal(torch.vmap(rows)(tables), torch.stack([rows(x) for x in tables]))
    assert torch.equal(compiled(rows)(tables[0]), rows(tables[0]))


def test_export_sees_the_call():
    class Inverse(torch.nn.Module):
        def forward(self, a):
            return shoal.inv(a)

    a = system(np.float32, "cpu")[0]
    assert torch.equal(torch.export.export(Inverse(), (a,)).module()(2 * a), shoal.inv(2 * a))


def test_inductor_in_a_process_that_has_not_called_shoal(device):
    """With no arithmetic of its own, the graph needs no C++ compiler."""
    program = f"""if True:
        import shoal, torch
        a = torch.eye(3, device="{device}").expand(2, 3, 3)
        values = torch.compile(lambda a: shoal.eigh(shoal.syrk(a.mT, alpha=4))[0], fullgraph=True)(a)
        assert (values == 4).all()"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_graph_replays_gradients():
    def step():
        return with_gradients(lambda a, b: [shoal.solve(a, b), shoal.eigvalsh(a)], a, b)

    need("torch", "cuda")
    a, b = system(np.float32, "cuda", (64,))
    step()
    graph, results = captured(torch, step)
    a *= 2
    graph.replay()
    assert_close(results, step())
