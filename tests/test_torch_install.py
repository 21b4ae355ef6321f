"""PyTorch's own functions after `shoal.torch.install()`, against what they gave before."""

import contextlib
import subprocess
import sys
import warnings
from unittest import mock

import numpy as np
import pytest

import shoal
from shoal._library import Prepared
from tests.test_frameworks import captured, need
from tests.test_torch import (
    PAIRS,
    TYPES,
    assert_agree,
    compiled,  # noqa: F401
    device,  # noqa: F401
    exchanged,
    hermitian,
    linalg,
    loss_of,
    scales,
    system,
    torch,
    with_gradients,
    without_phases,
)

# ruff: noqa: F811


@contextlib.contextmanager
def installed():
    """Gives the names of the C functions that get planned."""
    planned = []

    def prepared(operation, *rest):
        planned.append(operation)
        return Prepared(operation, *rest)

    with mock.patch("shoal._torch.launch.Prepared", prepared):
        shoal.torch.install()
        try:
            yield planned
        finally:
            shoal.torch.uninstall()


def lu_solve(a, b, **options):
    return linalg.lu_solve(*linalg.lu_factor_ex(exchanged(a))[:2], b, **options)


# The C function that each must reach, and a call that takes `out`.
CALLS = {
    "lu_factor": ("lu_factor", lambda a, b, **out: linalg.lu_factor(exchanged(a), **out)),
    "lu_factor_ex": ("lu_factor", lambda a, b, **out: linalg.lu_factor_ex(b, **out)),
    "lu": ("lu_factor", lambda a, b, **out: linalg.lu(b.mT, **out)),
    "det": ("det", lambda a, b, **out: linalg.det(exchanged(a), **out)),
    "slogdet": ("slogdet", lambda a, b, **out: linalg.slogdet(a, **out)),
    "solve": ("solve", lambda a, b, **out: linalg.solve(a, b, **out)),
    "solve right": ("solve", lambda a, b, **out: linalg.solve(a, b.mT, left=False, **out)),
    "solve vectors": ("solve", lambda a, b, **out: linalg.solve(a, b[..., 0], **out)),
    "solve shared": ("lu_solve", lambda a, b, **out: linalg.solve(a, b.expand(2, *b.shape), **out)),
    "solve_ex": ("solve", lambda a, b, **out: linalg.solve_ex(a, b, **out)),
    "inv": ("inv", lambda a, b, **out: linalg.inv(a, **out)),
    "inv_ex": ("inv", lambda a, b, **out: linalg.inv_ex(a, **out)),
    "lu_solve": ("lu_solve", lambda a, b, **out: lu_solve(a, b, adjoint=True, **out)),
    "lu_solve right": ("lu_solve", lambda a, b, **out: lu_solve(a, b.mT, left=False, **out)),
    "lu_solve both": ("lu_factor", lambda a, b, **out: lu_solve(a, b.mT, left=False, adjoint=True, **out)),
    "triangular": ("solve_triangular", lambda a, b, **out: linalg.solve_triangular(a, b, upper=True, **out)),
    "triangular right": (
        "solve_triangular",
        lambda a, b, **out: linalg.solve_triangular(
            a, b.mT, upper=False, left=False, unitriangular=True, **out
        ),
    ),
    "cholesky": ("cholesky", lambda a, b, **out: linalg.cholesky(hermitian(a), **out)),
    "cholesky_ex": ("cholesky", lambda a, b, **out: linalg.cholesky_ex(hermitian(a), upper=True, **out)),
    "cholesky_solve": (
        "cho_solve",
        lambda a, b, **out: torch.cholesky_solve(b, hermitian(a).triu(), True, **out),
    ),
    "geqrf": ("geqrf", lambda a, b, **out: torch.geqrf(b, **out)),
    "householder_product": ("orgqr", lambda a, b, **out: linalg.householder_product(a, scales(b), **out)),
    "qr": ("qr", lambda a, b, **out: linalg.qr(b, **out)),
    "qr complete": ("qr", lambda a, b, **out: linalg.qr(b, "complete", **out)),
    "qr r": ("qr_r", lambda a, b, **out: linalg.qr(b.mT, "r", **out)),
    "eigh": ("eigh", lambda a, b, **out: linalg.eigh(a, "U", **out)),
    "eigvalsh": ("eigvalsh", lambda a, b, **out: linalg.eigvalsh(a, **out)),
    "svd": ("svd", lambda a, b, **out: linalg.svd(a[..., 1:], **out)),
    "svd thin": ("svd", lambda a, b, **out: linalg.svd(a[..., 1:, :], False, **out)),
    "svdvals": ("svdvals", lambda a, b, **out: linalg.svdvals(b, **out)),
    "pinv": ("pinv", lambda a, b, **out: linalg.pinv(a[..., 1:], **out)),
    "pinv rtol": ("svd", lambda a, b, **out: linalg.pinv(a, rtol=0.45, **out)),
    "lstsq": ("lstsq", lambda a, b, **out: linalg.lstsq(a[..., 1:], b, **out)),
    "lstsq vectors": ("lstsq", lambda a, b, **out: linalg.lstsq(a[..., 1:], b[..., 0], driver="gels", **out)),
}


def outcome(call, *args, **kwargs):
    try:
        results = call(*args, **kwargs)
    except (RuntimeError, IndexError) as error:
        return type(error), str(error)
    return list(results) if isinstance(results, tuple) else [results]


def layout(x):
    """The stride of an extent of 1 means nothing."""
    return x.shape, x.dtype, [stride for stride, n in zip(x.stride(), x.shape, strict=True) if n > 1]


def assert_same_outcome(name, ours, stock):
    if isinstance(stock, tuple) or isinstance(ours, tuple):
        assert ours == stock
        return
    assert list(map(layout, ours)) == list(map(layout, stock))
    if name.startswith(("eigh", "svd")):
        ours, stock = without_phases(ours), without_phases(stock)
    assert_agree(ours, stock)


def assert_unchanged(name, call, cases):
    """The second round reuses the plans of the first."""
    expected = [outcome(call, *case) for case in cases]
    with installed() as planned:
        for case, stock in 2 * list(zip(cases, expected, strict=True)):
            assert_same_outcome(name, outcome(call, *case), stock)
    return planned


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("dtype", TYPES)
def test_results_and_strides(name, dtype, device):
    operation, call = CALLS[name]
    a, b = system(dtype, device, (2, 4))
    cases = [
        (a, b),
        (a.mH, b.conj().mT.contiguous().mT),
        (a[:, ::2], b[:, 1::2]),
        (a[0, 0], b[0, 0]),
        (a[:1].expand_as(a), b),
        (a, b[0]),
        (a[:0], b[:0]),
        (a[..., :0, :0], b[..., :0, :]),
        (a, b[..., :0]),
    ]
    assert operation in assert_unchanged(name, call, cases)


@pytest.mark.parametrize("name", CALLS)
def test_out(name, device):
    def into(make):
        def call_with_out(a, b):
            outs = [make(x) for x in plain]
            results = outcome(call, a, b, out=outs[0] if len(outs) == 1 else outs)
            assert isinstance(results, tuple) or all(x is y for x, y in zip(results, outs, strict=True))
            return (
                tuple(outs)
                if isinstance(results, list)
                else call(a, b, out=outs[0] if len(outs) == 1 else outs)
            )

        return call_with_out

    call, given = CALLS[name][1], system(np.float64, device)
    plain = outcome(call, *given)
    for make in [
        lambda x: x.new_empty(0),
        lambda x: x.new_zeros(x.shape),
        lambda x: x.new_zeros(*x.shape, 2)[..., 0],
        lambda x: x.new_zeros(x.shape, dtype=torch.int8),
    ]:
        assert_unchanged(name, into(make), [given])


def test_out_may_be_the_input(device):
    def in_place(a, b):
        a, b = a.clone(), b.clone()
        linalg.solve_triangular(a, b, upper=True, out=b)
        return b, linalg.cholesky(a, out=a)

    assert_unchanged("", in_place, [system(np.float64, device)])


@pytest.mark.parametrize("name", CALLS)
def test_bad_arguments_get_pytorchs_exceptions(name, device):
    a, b = system(np.float32, device)
    cases = [(a[..., :2], b), (a, b[:, :2]), (a, b.double()), ((4 * a).int(), b.int()), (a[0, 0], b[0, 0])]
    assert_unchanged(name, CALLS[name][1], [*cases, (a, b.repeat(2, 1, 1)), (a, b.cpu())])


def spoilt(device, value):
    a, b = system(np.float64, device)
    a[1], b[1] = a[1].diag().diag(), torch.eye(3, 2)
    a[1, 1, 1] = b[1, 1, 1] = value
    return a, b


@pytest.mark.parametrize("name", CALLS)
def test_failures_on_the_cpu_are_pytorchs(name):
    cases = [spoilt("cpu", value) for value in (0, torch.nan, torch.inf)]
    # Shoal takes a right-hand side that is not finite for no failure of the matrix.
    takes_b = "solve" in name or name.startswith(("triangular", "lstsq"))
    cases = [(a, b.nan_to_num(1, 1) if takes_b else b) for a, b in cases]
    if name.startswith("lstsq"):
        cases = cases[:1]  # LAPACK's own drivers print, or never return
    assert_unchanged(name, CALLS[name][1], cases)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_failures_on_a_gpu_keep_pytorchs_info_and_exceptions(value):
    def reports():
        raising = ["lu_factor", "solve", "inv", "cholesky", "eigh", "eigvalsh", "svd", "svdvals", "pinv"]
        outcomes = {name: outcome(CALLS[name][1], *given) for name in raising}
        errors = {name: x[0] for name, x in outcomes.items() if isinstance(x, tuple)}
        codes = {name: call(*given)[-1] for name, (_, call) in CALLS.items() if name.endswith("_ex")}
        return errors, {name: x.tolist() for name, x in codes.items()}

    need("torch", "cuda")
    given = spoilt("cuda", value)
    expected = reports()
    with installed():
        assert reports() == expected


def test_one_cholesky_factor_raises_on_a_nan_under_autograd(device):
    with installed(), pytest.raises(linalg.LinAlgError):
        linalg.cholesky(spoilt(device, np.nan)[0][1].requires_grad_())


def test_lstsq_drivers_at_any_rank():
    a, b = system(np.float64, "cpu")
    short = a[..., :1].expand(2, 3, 2)
    for driver in ("gelsd", "gelss"):
        cases = [(a[..., 1:], b), (a[:, 1:], b[:, 1:]), (short, b), (a, b, 0.45)]
        assert_unchanged("", lambda *x, driver=driver: linalg.lstsq(*x, driver=driver), cases)


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("dtype", TYPES)
def test_derivatives_and_vmap(name, dtype, device):
    def derivatives(forward_device):
        first = [*with_gradients(function, a, b), *with_gradients(function, a.mH, b)]
        x, y = a.to(forward_device), b.to(forward_device)
        forward = torch.func.jvp(loss_of(function), (x, y), (x.cos(), y.cos()))[1].cpu()
        return [*first, forward, torch.vmap(loss_of(function))(a, b)]

    function, (a, b) = PAIRS[name][1], system(dtype, device)
    expected = derivatives("cpu")  # PyTorch's complex SVD on a GPU fails in forward mode
    with installed():
        assert_agree(derivatives(device), expected)


def test_inference_mode_takes_fused_kernels(device):
    a, b = system(np.float32, device)
    with installed() as planned, torch.inference_mode():
        assert_agree([linalg.det(a), linalg.solve(a, b)], [shoal.det(a), shoal.solve(a, b)])
    assert planned == ["det", "solve"]


def test_compiled_programs_reach_shoal(compiled, device):
    def function(a, b):
        return [linalg.solve(a, b), linalg.slogdet(a)[1], linalg.svdvals(b), linalg.cholesky(hermitian(a))]

    given = system(np.float64, device)
    expected = with_gradients(function, *given)
    with installed() as planned:
        assert_agree(with_gradients(compiled(function), *given), expected)
    assert {"lu_factor", "lu_solve", "svd", "cholesky"} <= set(planned)


def test_large_lone_matrices_and_missing_options_stay_with_pytorch(device):
    a = torch.eye(600, device=device)
    with installed() as planned:
        linalg.cholesky(a)
        outcome(linalg.lu_factor, a[:3, :3], pivot=False)
    assert planned == []


def test_installing_is_quiet_repeatable_and_reversible():
    a = hermitian(system(np.float64, "cpu", (9,))[0])
    before = linalg.eigh(a).eigenvectors
    with warnings.catch_warnings(action="error"), installed():
        shoal.torch.install()
        assert torch.equal(linalg.eigh(a).eigenvectors, shoal.eigh(a).eigenvectors)
    shoal.torch.uninstall()
    assert torch.equal(linalg.eigh(a).eigenvectors, before)


def test_a_first_install_prints_nothing():
    program = "import shoal; shoal.torch.install(); import torch; torch.linalg.inv(torch.eye(2))"
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert finished.stdout + finished.stderr == b""


def test_a_graph_replays_calls_that_do_not_wait():
    def step():
        return [*linalg.solve_ex(a, b), *linalg.slogdet(a), *linalg.qr(b), *linalg.cholesky_ex(a)]

    need("torch", "cuda")
    a, b = system(np.float32, "cuda", (64,))
    with installed():
        graph, results = captured(torch, step)
        a *= 2
        graph.replay()
    assert_agree(results, step())


def test_fbgemm(device):
    pytest.importorskip("fbgemm_gpu")
    ours = shoal.vbe_metadata(torch.tensor([[1, 2], [3, 0]], device=device), [4, 8])
    arguments = (*ours[2:6], -1, False, 3, ours.info_B_num_bits, 6)
    operator = torch.ops.fbgemm.generate_vbe_metadata
    with (
        installed(),
        mock.patch("shoal._torch.fbgemm.generate_vbe_metadata", wraps=shoal.generate_vbe_metadata) as spy,
    ):
        assert all(map(torch.equal, operator(*arguments), ours[:2]))
        assert spy.call_count == 1
        if device == "cpu":
            given = torch.arange(6)
            assert torch.equal(operator(*arguments, given)[0], given)
            with pytest.raises(RuntimeError, match="generate_vbe_metadata"):
                operator(*arguments[:-1], 5)
