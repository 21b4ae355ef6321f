"""The shapes, families and layouts of matrices that every operation has to meet."""

from typing import NamedTuple

import numpy as np
import pytest

TYPES = [np.float32, np.float64, np.complex64, np.complex128]


class Case(NamedTuple):
    dtype: type
    rows: int
    columns: int
    slow_backends: tuple  # those that have time for it

    def suits(self, backend):
        return backend in ("cpu", "cuda") or backend in self.slow_backends

    def __str__(self):
        return f"{np.dtype(self.dtype)}-{self.rows}x{self.columns}"


def cases(shapes):
    """Each shape in each type. Other back ends than cpu and cuda get each shape in one type, by turns."""
    others = ["emu32", "cpu-avx2", "emu64", "cpu-baseline"]
    found = []
    for s, shape in enumerate(shapes):
        rows, columns = shape if isinstance(shape, tuple) else (shape, shape)
        for t, dtype in enumerate(TYPES):
            turn = (s + t) % len(others)
            found.append(Case(dtype, rows, columns, (others[turn], "cpu-sanitized" if turn == 1 else None)))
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


def regular_families(rows, columns, dtype):
    """A batch of matrices of full rank: structured, of chosen spectra, at extreme scales, and graded."""
    limits, k = np.finfo(dtype), min(rows, columns)
    wide = np.result_type(dtype, np.float64)
    dense, eye = normal((rows, columns), wide), np.eye(rows, columns)
    left, right = (np.linalg.qr(normal((n, k), wide, seed))[0] for seed, n in enumerate((rows, columns), 1))
    shuffled = np.random.default_rng(3).permutation(rows)
    found = [dense, eye, eye * dense, eye[shuffled], eye[::-1], eye + 1e-3 * dense]
    found += [np.triu(dense) / k + 3 * eye, np.tril(dense) / k + 3 * eye]
    found += [dense * np.logspace(0, -6, rows)[:, None], dense * np.logspace(-6, 0, columns)]
    ulp = float(limits.eps)
    tiny = 0.25 * float(limits.tiny) / ulp
    for kappa in (2, (0.1 / ulp) ** 0.5, 0.1 / ulp):
        spectral = [left * values @ right.conj().T for values in _spectra(k, kappa)]
        found += [*spectral, spectral[1] * tiny, spectral[1] / tiny]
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


def same_bits(a, b):
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    return a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes()


def all_nan(x):
    return bool(np.isnan(x.real).all() and (x.dtype.kind != "c" or np.isnan(x.imag).all()))
