"""Batches past 2^16 matrices, 2^31 bytes, 2^31 elements and 2^31 matrices. Every matrix is checked."""

import numpy as np
import pytest

import shoal
from bench.accuracy import (
    EIGH_LIMIT,
    LIMIT,
    cholesky_ratio,
    eigh_ratios,
    inverse_ratio,
    lu_ratio,
    qr_ratios,
    solve_ratio,
    svd_ratios,
)
from tests.matrices import definite, normal, same_bits
from tests.test_frameworks import need
from tests.test_lstsq import lstsq_ratios

pytestmark = pytest.mark.xdist_group("large")


@pytest.mark.only("cpu", "cuda")
def test_65537_systems_and_right_hand_sides(backend):
    for a, b in [((65_537, 3, 3), (65_537, 3, 1)), ((1, 20, 20), (1, 20, 65_537))]:
        a, b = normal(a, np.float32), normal(b, np.float32, 1)
        assert (solve_ratio(a, b, shoal.solve(a, b)) < LIMIT).all()


@pytest.mark.only("cpu", "cuda")
def test_cholesky_of_524_281_2x2(backend):
    a = definite(normal((524_281, 2, 2), np.float32))
    assert (cholesky_ratio(a, shoal.cholesky(a)) < LIMIT).all()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_million_and_a_half_20x20(device):
    torch = need("torch", device)
    a = torch.randn(1_500_000, 20, 20, device=device, generator=torch.Generator(device).manual_seed(0))
    (lu, piv), det = shoal.lu_factor(a), shoal.det(a)
    torch.set_num_threads(1)  # from here on they would only spin against the other test processes
    for first in range(0, len(a), 10_000):
        part = slice(first, first + 10_000)
        for ours, alone in zip((lu, piv, det), (*shoal.lu_factor(a[part]), shoal.det(a[part])), strict=True):
            assert torch.equal(ours[part], alone)
    a, lu, piv, det = (x[::97] for x in (a, lu, piv, det))
    assert (lu_ratio(a, lu, piv) < LIMIT).all()
    signs = (piv != torch.arange(20, device=device)).sum(1) % 2 * -2 + 1
    product = lu.diagonal(0, 1, 2).double().prod(1) * signs
    assert torch.allclose(det.double(), product, rtol=20 * 2**-23, atol=0)


@pytest.fixture
def gpu_torch():
    """PyTorch, which holds no spare GPU memory before or after the test."""
    torch = need("torch", "cuda")
    torch.cuda.empty_cache()
    torch.manual_seed(0)
    yield torch
    torch.cuda.empty_cache()


def skip_without(torch, gibibytes):
    if torch.cuda.mem_get_info()[0] < gibibytes << 30:
        pytest.skip(f"needs {gibibytes} GiB of GPU memory")


def every_matrix_passes(ratios, limit, *arrays):
    step = 2**25 // arrays[0][0].numel()
    return all((ratios(*parts) < limit).all() for parts in zip(*(x.split(step) for x in arrays), strict=True))


def within_scratch(torch, most, function, *arguments):
    torch.cuda.reset_peak_memory_stats()
    results = function(*arguments)
    scratch = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    assert scratch <= most * 1.01  # the allocator rounds up
    return results


def test_qr_of_2_200_000_32x32(gpu_torch):
    skip_without(gpu_torch, 30)
    a = gpu_torch.randn(2_200_000, 32, 32, device="cuda")
    assert every_matrix_passes(qr_ratios, LIMIT, a, *shoal.qr(a))


@pytest.mark.parametrize(
    ("batch", "n", "dtype", "most_scratch"),
    [
        (100_000_000, 3, "float32", 0),
        (2_100_000, 4, "complex64", 0),
        (600_000, 32, "float32", 256 << 20),
        (8_500, 128, "float64", 256 << 20),
        (1_500, 260, "float64", 1 << 30),
    ],
)
def test_eigh_of_many_within_its_scratch(gpu_torch, batch, n, dtype, most_scratch):
    torch = gpu_torch
    skip_without(torch, 16)
    a = torch.randn(batch, n, n, dtype=getattr(torch, dtype), device="cuda")
    a = (a + a.mH).contiguous()
    results = within_scratch(torch, most_scratch, shoal.eigh, a)
    assert every_matrix_passes(eigh_ratios, EIGH_LIMIT, a, *results)


@pytest.mark.parametrize(("batch", "n", "most_scratch"), [(480_189, 100, 0), (2_000, 400, 1 << 30)])
def test_positive_solve_of_many_within_its_scratch(gpu_torch, batch, n, most_scratch):
    torch = gpu_torch
    skip_without(torch, 24)
    a, b = torch.randn(batch, n, n, device="cuda"), torch.randn(batch, n, 1, device="cuda")
    for part in a.split(2**26 // n**2):
        part.copy_(part + part.mT)
        part.diagonal(0, 1, 2).add_(4 * n**0.5)
    x = within_scratch(torch, most_scratch, shoal.solve, a, b, "pos")
    assert every_matrix_passes(solve_ratio, LIMIT, a, b, x)


@pytest.mark.parametrize(
    ("batch", "n", "dtype", "most_scratch"),
    [(2_100_000, 3, "float32", 0), (200_000, 32, "float32", 256 << 20), (2_000, 160, "float64", 1 << 30)],
)
def test_svd_of_many_within_its_scratch(gpu_torch, batch, n, dtype, most_scratch):
    torch = gpu_torch
    skip_without(torch, 8)
    a = torch.randn(batch, n, n, dtype=getattr(torch, dtype), device="cuda")
    results = within_scratch(torch, most_scratch, shoal.svd, a)
    assert every_matrix_passes(svd_ratios, EIGH_LIMIT, a, *results)


def test_lu_and_qr_of_large_matrices_in_parts(gpu_torch):
    torch = gpu_torch
    skip_without(torch, 16)
    a = torch.randn(3, 1_500, 301, 301, device="cuda").transpose(0, 1)
    inverse, (q, r) = (within_scratch(torch, 1 << 30, function, a) for function in (shoal.inv, shoal.qr))
    a, inverse, q, r = (x.flatten(0, 1) for x in (a, inverse, q, r))
    assert every_matrix_passes(inverse_ratio, LIMIT, a, inverse)
    assert every_matrix_passes(qr_ratios, LIMIT, a, q, r)


@pytest.mark.parametrize(("batch", "rows", "n"), [(2_000_003, 11, 11), (17, 330_000, 13)])
def test_svd_in_parts_whose_matrices_are_no_multiple_of_16_bytes(gpu_torch, batch, rows, n):
    torch = gpu_torch
    skip_without(torch, 8)
    a, b = torch.randn(batch, rows, n, device="cuda"), torch.randn(batch, rows, 1, device="cuda")
    assert every_matrix_passes(svd_ratios, EIGH_LIMIT, a, *shoal.svd(a, False))
    assert every_matrix_passes(lstsq_ratios, LIMIT, a, b, *shoal.lstsq(a, b)[:2])


def test_lstsq_of_650_000_160x7_within_its_scratch(gpu_torch):
    torch = gpu_torch
    skip_without(torch, 8)
    a, b = torch.randn(650_000, 160, 7, device="cuda"), torch.randn(650_000, 160, 1, device="cuda")
    x, residuals, rank, _ = within_scratch(torch, 256 << 20, shoal.lstsq, a, b)
    assert (rank == 7).all()
    assert every_matrix_passes(lstsq_ratios, LIMIT, a, b, x, residuals)


def test_more_than_2_to_the_31_matrices_in_place(gpu_torch):
    torch, count, step = gpu_torch, 2**31 + 1001, 2**24
    skip_without(torch, 60)

    def parts():
        generator = torch.Generator("cuda").manual_seed(0)
        for first in range(0, count, step):
            yield (
                slice(first, first + step),
                torch.randn(min(step, count - first), 2, 2, device="cuda", generator=generator),
            )

    a = torch.empty(count, 2, 2, device="cuda")
    for part, values in parts():
        a[part] = values
    lu, piv = shoal.lu_factor(a, overwrite_a=True)
    assert lu is a
    for part, values in parts():
        exchanged = values[:, 1, 0].abs() > values[:, 0, 0].abs()
        assert torch.equal(piv[part, 0], exchanged.int())
        assert (piv[part, 1] == 1).all()
        # L U = P A, entry by entry: a batched product of 2×2 matrices would take minutes.
        error, factors = (
            torch.where(exchanged[:, None, None], values.flip(1), values).double(),
            lu[part].double(),
        )
        error[:, 0] -= factors[:, 0]
        error[:, 1] -= factors[:, 1, :1] * factors[:, 0]
        error[:, 1, 1] -= factors[:, 1, 1]
        assert (error.abs().sum(1).amax(1) < LIMIT * 2 * 2**-24 * values.abs().sum(1).amax(1)).all()


@pytest.mark.parametrize("n", [3, 20, 40, 140])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_strides_past_2_to_the_32_bytes(device, n):
    """Only the pages that hold elements are ever touched."""
    torch = need("torch", device)
    dense = torch.tensor(normal((16, n, n), np.float32), device=device)
    positive = torch.tensor(definite(normal((16, n, n), np.float32)), device=device)
    room = torch.empty(2**31 + 2**20, device=device)
    for strides in [(2**31 // 15, n, 1), (n, 2**31 // (n - 1), 1), (n, 1, 2**31 // (n - 1))]:
        spread = room.as_strided(dense.shape, strides).copy_(dense)
        assert same_bits(shoal.solve(spread, spread).cpu().numpy(), shoal.solve(dense, dense).cpu().numpy())
        assert torch.equal(shoal.syrk(spread, spread, beta=2), shoal.syrk(dense, dense, beta=2))
        for function in (shoal.qr, shoal.eigh, shoal.svd, lambda a: shoal.lstsq(a, a)):
            assert all(map(torch.equal, function(spread), function(dense)))
        assert torch.equal(shoal.lu_factor(spread, overwrite_a=True)[0], shoal.lu_factor(dense)[0])
        spread.copy_(positive)
        assert torch.equal(shoal.solve(spread, spread, "pos"), shoal.solve(positive, positive, "pos"))
        assert torch.equal(shoal.cholesky(spread), shoal.cholesky(positive))
