"""syrk and herk. Most inputs are small integers, for which every order of summing gives the same bits."""

import itertools

import numpy as np
import pytest

import shoal
from shoal import _frameworks
from tests import backends
from tests.matrices import LAYOUTS, TYPES, cases, normal, same_bits
from tests.test_frameworks import need

UPPER, LOWER, BOTH = range(3)
# Triangle, transposed, Hermitian, with C.
FORMS = list(itertools.product((BOTH, LOWER, UPPER), *[(False, True)] * 3))


def integers(shape, dtype, seed=0):
    return (3 * normal(shape, dtype, seed)).round()


def adjoint(x, hermitian):
    return x.mT.conj() if hermitian else x.mT


def expected(a, c, alpha, beta, hermitian, triangle=BOTH):
    """For n×k `a`, in full, from the triangle of `c` that is to be read. No zero has a sign."""
    wide = a.astype(np.result_type(a, np.float64))
    strict = np.triu(c, 1) if triangle == UPPER else np.tril(c, -1)
    diagonal = np.triu(np.tril(c.real if hermitian else c))
    whole = strict + diagonal + adjoint(strict, hermitian)
    return (alpha * (wide @ adjoint(wide, hermitian)) + beta * whole + 0).astype(a.dtype)


def call_c(backend, hermitian, options, a, c, result):
    backend.inputs = 2
    backend.call(backend.context(a), "herk" if hermitian else "syrk", options, [a, c, result])


def check_form(backend, a, form, arrange=LAYOUTS["row-major"], in_place=False):
    triangle, trans, hermitian, with_c = form
    n, is_complex = a.shape[-2], a.dtype.kind == "c"
    alpha, beta = (-2 + 1j, 3 - 2j) if is_complex and not hermitian else (-2, 3)
    beta *= with_c
    read = np.tri(n, dtype=bool).T if triangle == UPPER else np.tri(n, dtype=bool)
    c = integers((*a.shape[:-1], n), a.dtype, 1)
    right = expected(a, c, alpha, beta, hermitian, triangle)
    c = arrange(np.where(read & with_c, c, np.nan))
    if hermitian and is_complex:
        c.imag[..., range(n), range(n)] = np.nan
    result = c if in_place else arrange(np.full(c.shape, 7, c.dtype))
    right = np.where(read | (triangle == BOTH), right, result)
    options = (triangle, trans * (1 + hermitian), alpha, beta)
    call_c(backend, hermitian, options, arrange(adjoint(a, hermitian) if trans else a), c, result)
    assert same_bits(result, right), form


def forms_for(backend, turn):
    """Each is another kernel on a GPU, so there the cases take them by turns."""
    return [FORMS[7 * turn % len(FORMS)]] if backend.is_gpu else FORMS[turn % 5 :: 5]


@cases([1, (3, 7), 8, (5, 300), (12, 1), (24, 33), 33, (41, 6), 64, (71, 270), (128, 40), (170, 21)])
def test_shapes(backend, case):
    n, k = case.rows, case.columns
    a = integers((131 if n * k < 70 else 9 if n < 40 else 2, n, k), case.dtype)
    turn = n + k + 5 * TYPES.index(case.dtype)
    for form in forms_for(backend, turn):
        check_form(backend, a, form, in_place=turn % 3 == 0)


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize(("n", "k"), [(4, 3), (27, 10)])
def test_every_form(backend, n, k):
    for form in FORMS:
        check_form(backend, integers((19, n, k), np.complex64), form, in_place=True)


@pytest.mark.only("cpu", "cuda")
@pytest.mark.parametrize(("n", "k", "dtype"), [(1030, 5, "f4"), (530, 260, "f8"), (2, 70_001, "c16")])
def test_one_large_matrix(backend, n, k, dtype):
    check_form(backend, integers((n, k), dtype), (BOTH, False, True, True), in_place=True)


@pytest.mark.only("cpu", "cuda", "emu64")
@pytest.mark.parametrize(("n", "k", "dtype"), [(9, 4100, "c8"), (70, 4999, "f4")])
def test_long_sums(backend, n, k, dtype):
    for form in forms_for(backend, n):
        check_form(backend, integers((3, n, k), dtype), form)


@cases([(4, 6), (37, 70)])
def test_accuracy_symmetry_and_repeatable_bits(backend, case):
    a = normal((19, case.rows, case.columns), case.dtype)
    limits, hermitian = np.finfo(case.dtype), case.dtype != np.complex64
    a[1] *= limits.max**0.5 / 100
    a[2] *= limits.tiny**0.5 / limits.eps
    result = shoal.syrk(a, hermitian=hermitian)
    wide = a.astype(np.result_type(a, np.longdouble))
    error = abs(result - wide @ adjoint(wide, hermitian)) / (abs(wide) @ abs(wide).mT)
    assert (error < case.columns * limits.eps).all()
    assert np.median(error) < limits.eps
    assert np.array_equal(result, adjoint(result, hermitian))
    assert same_bits(shoal.syrk(a[17], hermitian=hermitian), result[17])

    a[3, 1, -1], a[4, 2, 0] = np.nan, np.inf
    spoiled = np.zeros(result.shape, bool)
    spoiled[3, 1] = spoiled[4, 2] = True
    spoiled |= spoiled.mT
    harmed = shoal.syrk(a, hermitian=hermitian)
    assert not np.isfinite(harmed[spoiled]).any()
    assert same_bits(harmed[~spoiled], result[~spoiled])


@cases([(5, 4), (44, 20)])
def test_layouts_change_no_bit(backend, case):
    n = case.rows
    a, c = normal((9, n, case.columns), case.dtype), normal((9, n, n), case.dtype, 1)
    plain = shoal.syrk(a, c, 0.3, -1.7, hermitian=True)
    layouts = list(LAYOUTS.values())[1:]
    for arrange in layouts[TYPES.index(case.dtype) :: 4] if backend.is_gpu else layouts:
        backend.arrange = arrange
        assert same_bits(shoal.syrk(arrange(a), arrange(c), 0.3, -1.7, hermitian=True), plain)


@pytest.mark.parametrize("n", [3, 30])
def test_broadcasting(backend, n):
    a, c = integers((5, 1, n, 2), np.float32), integers((3, n, n), np.float32, 1)
    assert same_bits(shoal.syrk(a, c, 2, -1), expected(a, c, 2, -1, False))


@pytest.mark.parametrize("n", [3, 30])
def test_without_products(backend, n):
    a, c = np.full((9, n, 4), np.nan), integers((9, n, n), np.float64)
    right = expected(a[..., :0], c, 1, -2, False)
    assert same_bits(shoal.syrk(a, c, 0, -2), right)
    assert same_bits(shoal.syrk(a[..., :0], c, np.inf, -2), right)
    assert shoal.syrk(a[:0]).shape == (0, n, n)
    assert shoal.syrk(a[:, :0]).shape == (9, 0, 0)


def test_types():
    assert same_bits(shoal.syrk([[1, 2], [3, 4]], trans=True), np.array([[10.0, 14], [14, 20]]))
    a = integers((3, 2), np.float32)
    assert same_bits(shoal.syrk(a, alpha=2j), (2j * (a @ a.T) + 0).astype(np.complex64))
    assert shoal.syrk(a, alpha=np.float64(2)).dtype == np.float32
    assert shoal.syrk(a, np.eye(3), beta=1j).dtype == np.complex128


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (ValueError, "beta is 1.0, but there is no c", {"beta": 1}),
        (ValueError, "c has 3 rows, expected 2", {"c": np.eye(3), "trans": True}),
        (np.linalg.LinAlgError, "c is 3×2, expected a square", {"c": np.ones((3, 2))}),
        (ValueError, "batch shapes do not broadcast", {"c": np.ones((5, 3, 3)), "beta": 1}),
        (ValueError, "alpha is 1j, but a Hermitian", {"alpha": 1j, "hermitian": True}),
        (TypeError, "alpha has type str", {"alpha": "2"}),
    ],
)
def test_python_refuses(error, message, arguments):
    with pytest.raises(error, match=message):
        shoal.syrk(np.ones((4, 3, 2)), **arguments)


@pytest.mark.only("cpu-sanitized")
@pytest.mark.parametrize(
    ("message", "dtype", "hermitian", "options"),
    [
        ("syrk: triangle is 3", "f4", False, (3, 0, 1, 0)),
        ("herk: op is -1", "f4", True, (BOTH, -1, 1, 0)),
        ("syrk: op for a complex type", "c8", False, (BOTH, 2, 1, 0)),
        ("herk: op for a complex type", "c8", True, (BOTH, 1, 1, 0)),
        ("beta has the imaginary part 2", "f8", False, (BOTH, 0, 1, 2j)),
        ("c has 2 rows, expected 3", "f8", False, (BOTH, 0, 1, 1)),
        ("result overlaps a", "f8", False, (BOTH, 0, 1, 0)),
    ],
)
def test_c_refuses(backend, message, dtype, hermitian, options):
    a = np.ones((3, 3), dtype)
    with pytest.raises(ValueError, match=message):
        call_c(backend, hermitian, options, a, np.ones((2, 2), dtype), a)


@pytest.mark.parametrize("n", [4, 20])
def test_batches_past_2_to_the_31_elements(n):
    torch = need("torch", "cuda")
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 24 << 30:
        pytest.skip("needs 24 GiB of GPU memory")
    a = torch.empty(2**31 // n**2 + 1001, n, n, device="cuda").random_(-9, 9)
    for part, result in zip(a.split(2**27 // n**3), shoal.syrk(a).split(2**27 // n**3), strict=True):
        assert torch.equal(result, (part[:, :, None] * part[:, None]).sum(-1))


@pytest.mark.sanitized
@pytest.mark.parametrize(("architecture", "n", "dtype"), [(90, 3, "c8"), (90, 33, "f4"), (80, 170, "c16")])
def test_kernels_compile(architecture, n, dtype, monkeypatch):
    import nvidia

    for path in nvidia.__path__:
        backends.load_nvrtc_under(path)
    context = shoal._library.Context(f"nvrtc:{architecture}", backends.emulated_library())
    monkeypatch.setitem(_frameworks.adapters, "numpy", backends.Backend("nvrtc", context))
    a = np.zeros((2, n, n), dtype)
    assert (shoal.syrk(a, a, beta=1, hermitian=True).view(np.uint8) == 0x7B).all(), "this driver runs nothing"
