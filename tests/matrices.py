"""The shapes, families and layouts of matrices that every operation has to meet."""

from typing import NamedTuple

import numpy as np
import pytest

TYPES = [np.float32, np.float64, np.complex64, np.complex128]


# An emulator compiles for seconds for each operation, shape and type. So these subjects' tests share a few
# that reach each regime, and their other shapes do not go to an emulator.
EMULATED = {
    "qr": {
        (4, 4): {np.complex64: "emu64"},
        (3, 7): {np.float32: "emu32"},
        (13, 13): {np.complex128: "emu32"},
        (20, 33): {np.float32: "emu64"},
        (70, 45): {np.float64: "emu32"},
        (129, 129): {np.float32: "emu64"},
        (600, 20): {np.complex64: "emu32"},
    },
    "eigh": {
        (3, 3): {np.float32: "emu32"},
        (13, 13): {np.complex64: "emu32"},
        (33, 33): {np.float64: "emu64"},
        (129, 129): {np.float32: "emu32"},
    },
    "jacobi": {(4, 4): {np.complex128: "emu64"}, (17, 17): {np.complex64: "emu32"}},
    "tridiagonal": {(5, 5): {np.float64: "emu64"}},
    "cholesky": {
        (3, 3): {np.complex64: "emu32"},
        (13, 13): {np.float64: "emu64"},
        (70, 70): {np.float32: "emu32"},
        (90, 90): {np.complex128: "emu64"},
        (129, 129): {np.complex128: "emu32"},
    },
    "svd": {
        (3, 3): {np.float32: "emu32"},
        (20, 13): {np.complex64: "emu32"},
        (33, 33): {np.float32: "emu64"},
        (65, 65): {np.float32: "emu32"},
        (160, 7): {np.complex64: "emu64"},
        (92, 100): {np.float64: "emu64"},
    },
    "full_svd": {
        (5, 3): {np.complex64: "emu64"},
        (12, 33): {np.float32: "emu64"},
        (130, 9): {np.float32: "emu64"},
    },
    "lstsq": {
        (3, 3): {np.complex128: "emu64"},
        (3, 5): {np.float64: "emu32"},
        (160, 7): {np.float32: "emu32"},
        (33, 33): {np.float32: "emu64"},
        (20, 13): {np.complex64: "emu32"},
        (92, 100): {np.float64: "emu64"},
    },
}


class Case(NamedTuple):
    dtype: type
    rows: int
    columns: int
    slow_backends: tuple  # those that have time for it
    subject: str = ""
    on_gpu: bool = True

    def suits(self, backend):
        return backend == "cpu" or (backend == "cuda" and self.on_gpu) or backend in self.slow_backends

    def __str__(self):
        return f"{self.subject}-{np.dtype(self.dtype)}-{self.rows}x{self.columns}".lstrip("-")


class Typed(NamedTuple):
    shape: int | tuple
    dtype: type
    on_gpu: bool


def in_type(dtype, *shapes, on_gpu=True):
    """For shapes that are at a boundary in only this type, or only on a CPU."""
    return [Typed(shape, dtype, on_gpu) for shape in shapes]


def _cases(shapes, subject):
    others = ["emu32", "cpu-avx2", "emu64", "cpu-baseline"]
    for s, given in enumerate(shapes):
        shape, only, on_gpu = given if isinstance(given, Typed) else (given, None, True)
        rows, columns = shape if isinstance(shape, tuple) else (shape, shape)
        for t, dtype in enumerate(TYPES):
            turn = (s + t) % len(others)
            slow = [others[turn], "cpu-sanitized" if turn == 1 else None]
            if subject in EMULATED:
                slow = [name for name in slow if name not in ("emu32", "emu64")]
                slow.append(EMULATED[subject].get((rows, columns), {}).get(dtype))
            elif turn == s // 2 % 2 * 2:  # one emulator is enough for a shape
                slow = []
            if only in (None, dtype):
                yield Case(dtype, rows, columns, tuple(slow), subject, on_gpu)


def cases(shapes=(), **by_subject):
    """Each shape in each type. Other back ends than cpu and cuda get each shape in one type, by turns.

    A test of several subjects, which are the keys of tests.subjects.RESULTS, names the shapes of each.
    """
    found = [case for subject, own in {"": shapes, **by_subject}.items() for case in _cases(own, subject)]
    return pytest.mark.parametrize("case", found, ids=str)


def normal(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    return (values + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def well_conditioned(batch, n, dtype, seed=0):
    """Diagonally dominant but for the order of its rows."""
    a = normal((batch, n, n), dtype, seed) + (4 * n**0.5 + 4) * np.eye(n, dtype=dtype)
    order = np.random.default_rng(seed).random((batch, n)).argsort()
    return np.take_along_axis(a, order[..., None], 1)


def _spectra(k, kappa):
    ramp = np.linspace(0, 1, k)
    yield 1 - ramp * (1 - 1 / kappa)
    yield kappa**-ramp
    yield np.where(ramp == 0, 1, 1 / kappa)
    pairs = kappa ** -np.repeat(ramp[::2], 2)[:k]
    yield pairs
    yield pairs * (1 + np.arange(k) % 2 * 1e-4)


def _conditions(dtype):
    worst = 0.1 / float(np.finfo(dtype).eps)
    return 2, worst**0.5, worst


def _at_extreme_scales(matrix, dtype):
    """These break a plain sum of squares, a textbook complex division and any absolute threshold."""
    tiny = 0.25 * float(np.finfo(dtype).tiny) / float(np.finfo(dtype).eps)
    return [matrix * tiny, matrix / tiny]


def regular_families(rows, columns, dtype):
    """A batch of matrices of full rank: structured, of chosen spectra, at extreme scales, and graded."""
    k = min(rows, columns)
    wide = np.result_type(dtype, np.float64)
    dense, eye = normal((rows, columns), wide), np.eye(rows, columns)
    left, right = (np.linalg.qr(normal((n, k), wide, seed))[0] for seed, n in enumerate((rows, columns), 1))
    shuffled = np.random.default_rng(3).permutation(rows)
    found = [dense, eye, eye * dense, eye[shuffled], eye[::-1], eye + 1e-3 * dense]
    found += [np.triu(dense) / k + 3 * eye, np.tril(dense) / k + 3 * eye]
    found += [dense * np.logspace(0, -6, rows)[:, None], dense * np.logspace(-6, 0, columns)]
    for kappa in _conditions(dtype):
        spectral = [left * values @ right.conj().T for values in _spectra(k, kappa)]
        found += [*spectral, *_at_extreme_scales(spectral[1], dtype)]
    return np.array(found).astype(dtype)


def singular_families(rows, columns, dtype):
    """Matrices with an exactly zero pivot, and the `info` of each."""
    k = min(rows, columns)
    found, info = [np.zeros((rows, columns), dtype)], [1]
    if k > 1:
        found.append(np.ones((rows, columns), dtype))
        info.append(2)
    for zero in (0, k // 2, k - 1):
        found.append(normal((rows, columns), dtype, zero))
        found[-1][:, zero] = 0
        info.append(zero + 1)
    return np.array(found), np.array(info)


def low_rank(rows, columns, dtype):
    rank = max(min(rows, columns) // 3, 1)
    return normal((2, rows, rank), dtype) @ normal((2, rank, columns), dtype, 1)


def at_the_ends_of_the_range(a):
    """One matrix scaled to be subnormal, barely normal, and nearly too large."""
    limits, unit = np.finfo(a.dtype), a / np.linalg.norm(a, 2)
    return np.array([unit * scale for scale in (limits.tiny / 64, limits.tiny * 16, limits.max / 8)])


def hermitian(a):
    """The matrices that have this lower triangle."""
    below = np.tril(a, -1)
    return below + below.mT.conj() + a.real * np.eye(a.shape[-1], dtype=a.real.dtype)


def _tridiagonals(n):
    """1-2-1, a zero diagonal, Wilkinson's, and copies of his that are joined by a small entry."""
    index = np.arange(n)
    joints = index[1:] % 7 == 0
    for diagonal, beside in [
        (np.full(n, 2), np.ones(n - 1)),
        (np.zeros(n), np.ones(n - 1)),
        (abs(index - (n - 1) / 2), np.ones(n - 1)),
        *((abs(index % 7 - 3), np.where(joints, glue, 1)) for glue in (1e-4, 1e-8, 1e-14)),
    ]:
        yield np.diag(diagonal) + np.diag(beside, -1)


def hermitian_families(n, dtype):
    """A batch: structured, graded, of low rank, of chosen definite and indefinite spectra, and scaled."""
    wide = np.result_type(dtype, np.float64)
    dense, eye, thin = hermitian(normal((n, n), wide)), np.eye(n), low_rank(n, n, wide)[0]
    unitary, signs = np.linalg.qr(normal((n, n), wide, 1))[0], np.random.default_rng(2).choice([-1, 1], n)
    found = [dense, 0 * eye, eye, eye * dense, np.ones((n, n)), eye[::-1], eye + 1e-3 * dense]
    found += [thin @ thin.conj().T, np.outer(dense[0], dense[0].conj()), *_tridiagonals(n)]
    for grades in (np.logspace(0, -6, n), np.logspace(np.log10(np.finfo(dtype).tiny) * 0.6, 0, n)):
        found += [dense * np.outer(order, order) for order in (grades, grades[::-1])]
    for kappa in _conditions(dtype):
        spectra = np.array([*_spectra(n, kappa)])
        spectral = [unitary * values @ unitary.conj().T for values in (*spectra, *(spectra[1:4] * signs))]
        found += [*spectral, *_at_extreme_scales(spectral[-3], dtype)]
    return hermitian(
        np.concatenate([np.array(found).astype(dtype), at_the_ends_of_the_range(dense.astype(dtype))])
    )


def definite(a):
    """Of normal matrices, it makes well-conditioned positive definite ones."""
    n = a.shape[-1]
    return hermitian(a) + (4 * n**0.5 + 4) * np.eye(n, dtype=a.dtype)


def definite_families(n, dtype):
    """A batch: structured, graded, of chosen spectra, and scaled. The first is subnormal."""
    wide = np.result_type(dtype, np.float64)
    dense, eye, thin = definite(normal((n, n), wide)), np.eye(n), low_rank(n, n, wide)[0]
    unitary, index = np.linalg.qr(normal((n, n), wide, 1))[0], np.arange(1, n + 1)
    found = [dense, eye, eye * dense, eye + 1e-3 * dense, eye + 1, np.minimum.outer(index, index)]
    found += [thin @ thin.conj().T / n + 1e-2 * eye, 2 * eye - np.eye(n, k=-1)]
    for grades in (np.logspace(0, -6, n), np.logspace(np.log10(np.finfo(dtype).tiny) * 0.4, 0, n)):
        found += [dense * np.outer(order, order) for order in (grades, grades[::-1])]
    for kappa in _conditions(dtype):
        spectral = [unitary * values @ unitary.conj().T for values in _spectra(n, kappa)]
        found += [*spectral, *_at_extreme_scales(spectral[1], dtype)]
    ends = at_the_ends_of_the_range(dense.astype(dtype))
    return hermitian(np.concatenate([ends, np.array(found).astype(dtype)]))


def families_of_any_rank(rows, columns, dtype):
    """The regular families, and singular ones. The last three are at the ends of the range."""
    shape = (rows, columns, dtype)
    ends = at_the_ends_of_the_range(normal((rows, columns), dtype))
    return np.concatenate([regular_families(*shape), singular_families(*shape)[0], low_rank(*shape), ends])


def bidiagonal_families(rows, columns, dtype):
    """The reduction leaves these as they are, so the iteration meets their zeros, grades and clusters."""
    k, limits = min(rows, columns), np.finfo(dtype)
    index, ones, eps = np.arange(k), np.ones(k), float(limits.eps)
    d, e = normal((2, k), np.result_type(dtype, np.float64))
    pairs = [(ones, ones), (0 * d, e), (eps * d, e), (ones, eps * e), (1 + eps * index, eps**0.5 * ones)]
    for small in (0, eps**2, float(limits.tiny) / 4):
        pairs += [(np.where(index == place, small, d), e) for place in (0, k // 2, k - 1)]
        pairs += [(np.where(index % 2, small, d), e), (d, np.where(index % 3, e, small))]
    for grades in (np.logspace(0, np.log10(eps**2), k), np.logspace(0, np.log10(limits.tiny), k)):
        pairs += [
            (d * order, e * order) for order in (grades, grades[::-1], np.minimum(grades, grades[::-1]))
        ]
    pairs += [(abs(index % 7 - 3) + 1, np.where(index % 7 == 6, glue, 1)) for glue in (1e-4, 1e-8, 1e-14)]
    found = np.zeros((len(pairs), max(rows, columns), k), np.complex128)
    found[:, index, index], found[:, index[:-1], index[1:]] = (
        np.array(pairs)[:, 0],
        np.array(pairs)[:, 1, :-1],
    )
    found = found if np.dtype(dtype).kind == "c" else found.real
    return (found if rows >= columns else found.mT).astype(dtype, "C")


def _inside(array, shape, index):
    room = np.full(shape, 7, array.dtype)[index]
    room[...] = array
    return room


def _offset(array, by):
    room = np.zeros(array.nbytes + by, np.uint8)[by:].view(array.dtype).reshape(array.shape)
    room[...] = array
    return room


# Each gives the same values in other memory.
LAYOUTS = {
    "row-major": lambda x: x.copy(),
    "column-major": lambda x: x.swapaxes(-1, -2).copy().swapaxes(-1, -2) if x.ndim > 2 else x.copy(),
    "batch-last": lambda x: x.copy("F"),
    "padded": lambda x: _inside(x, [n + 3 for n in x.shape], (*[slice(n) for n in x.shape], ...)),
    "sliced": lambda x: _inside(x, [2 * n for n in x.shape], (*[slice(1, None, 2)] * x.ndim, ...)),
    "reversed": lambda x: _inside(x, x.shape, (*[slice(None, None, -1)] * x.ndim, ...)),
    "offset": lambda x: _offset(x, x.itemsize),
}


def follows_the_sign_rule(vectors):
    """Rounding may put an entry on either side of 99.9% of the largest."""
    share = abs(vectors) / abs(vectors).max(-2, keepdims=True)
    surely_large = share > 0.999 + 1e-5
    may_lead = (share > 0.999 - 1e-5) & (surely_large.cumsum(-2) == surely_large)
    return (may_lead & (vectors.real > 0) & (vectors.imag == 0)).any(-2).all()


def same_bits(a, b):
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    return a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes()


def all_nan(x):
    return bool(np.isnan(x.real).all() and (x.dtype.kind != "c" or np.isnan(x.imag).all()))
