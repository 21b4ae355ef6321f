"""LU factorisation and what is built on it."""

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shoal._call import REAL_TYPES, Call
from shoal._frameworks.base import Array, Input
from shoal._library import Options

TRANSPOSES: dict[object, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}

# Past this size, factoring a broadcast matrix once beats factoring it beside each right-hand side.
LARGEST_REFACTORED = 8


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _transpose_code(call: Call, trans: int | str) -> int:
    if trans not in TRANSPOSES:
        raise ValueError(f"{call.operation}: trans is {trans!r}, expected 0, 1, 2, 'N', 'T' or 'C'")
    return TRANSPOSES[trans]


def _scalar_if_alone(array: Array) -> Array:
    """NumPy gives one matrix's determinant as a scalar."""
    return array[()] if isinstance(array, np.ndarray) and array.ndim == 0 else array


def _right_hand_sides(call: Call) -> Input:
    """As in NumPy, `b` is a vector only if it has one dimension."""
    b = call.input("b", 1).array
    return Input("b", b[:, None] if b.ndim == 1 else b, 2)


def _solve(
    call: Call,
    matrix: Sequence[Input],
    options: Options,
    overwrite: bool,
    check: bool,
    return_info: bool,
) -> Array:
    b = _right_hand_sides(call)
    n, (rows, columns) = matrix[0].array.shape[-1], b.array.shape[-2:]
    if rows != n:
        hint = "; a batch of vectors is b[..., None]" if columns == n else ""
        raise ValueError(f"{call.operation}: b has {rows} rows, expected {n}{hint}")
    spare = b.array if overwrite else None
    results = call.run(
        [*matrix, b],
        [((n, columns), call.type)],
        options=options,
        spare=spare,
        with_info=check or return_info,
    )
    x = results[0][..., 0] if call.arrays["b"].ndim == 1 else results[0]
    return call.finish(x, results[-1], check, return_info)


def lu_factor(
    a: Array,
    overwrite_a: bool = False,
    check_finite: bool = False,
    *,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """`(lu, piv)` with P A = L U, for m×n matrices. Step k exchanged rows k and `piv[k]`, counting from 0."""
    call = Call("lu_factor", a=a)
    if check_finite:
        call.require_finite()
    given = call.input("a")
    shape = tuple(given.array.shape[-2:])
    spare = given.array if overwrite_a else None
    results = call.run(
        [given], [(shape, call.type), ((min(shape),), "int32")], spare=spare, with_info=check or return_info
    )
    return call.finish((results[0], results[1]), results[-1], check, return_info)


def pivots_to_permutation(piv: Array, m: int) -> Array:
    """The order of m rows that has `A[permutation] = L U`. It is all -1 where a pivot is not a row number."""
    call = Call("pivots_to_permutation", pivots=piv)
    pivots = call.input("pivots", 1)
    steps, rows = pivots.array.shape[-1], operator.index(m)
    if not steps <= rows < 2**31:
        raise ValueError(f"pivots_to_permutation: m is {rows}, expected at least {steps} and below 2**31")
    return call.run([pivots], [((rows,), "int32")])[0]


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int | str = 0,
    overwrite_b: bool = False,
    check_finite: bool = False,
    *,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """X with A X = B, from `lu_factor(a)`. `trans` 1 solves with Aᵀ, and 2 with its conjugate."""
    lu, piv = lu_and_piv
    call = Call("lu_solve", lu=lu, pivots=piv, b=b)
    if check_finite:
        call.require_finite()
    factors, pivots = call.square("lu"), call.input("pivots", 1)
    n, steps = factors.array.shape[-1], pivots.array.shape[-1]
    if steps != n:
        raise ValueError(f"lu_solve: pivots has {steps} entries, expected {n}")
    return _solve(call, [factors, pivots], (_transpose_code(call, trans),), overwrite_b, check, return_info)


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = False,
    *,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """X with A X = B, from one triangle of A. `trans` is as in `lu_solve`."""
    call = Call("solve_triangular", a=a, b=b)
    if check_finite:
        call.require_finite()
    options = (int(bool(lower)), _transpose_code(call, trans), int(bool(unit_diagonal)))
    return _solve(call, [call.square("a")], options, overwrite_b, check, return_info)


def solve(
    a: Array, b: Array, assume_a: str = "gen", *, check: bool = False, return_info: bool = False
) -> Array:
    """X with A X = B. `b` is n×k matrices, or one vector."""
    if assume_a not in ("gen", "general"):
        raise ValueError(f"solve: assume_a is {assume_a!r}, expected 'gen'")
    call = Call("solve", a=a, b=b)
    given = call.square("a")
    systems = math.prod(call.batch_of([given, _right_hand_sides(call)]))
    if given.array.shape[-1] > LARGEST_REFACTORED and systems > math.prod(given.array.shape[:-2]):
        lu, piv = lu_factor(given.array)
        call.function = "lu_solve"
        return _solve(call, [Input("a", lu, 2), Input("pivots", piv, 1)], (0,), False, check, return_info)
    return _solve(call, [given], (), False, check, return_info)


def inv(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """The inverse of each matrix."""
    call = Call("inv", a=a)
    given = call.square("a")
    results = call.run([given], [(tuple(given.array.shape[-2:]), call.type)], with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)


def det(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """The determinant of each matrix. The product of its pivots leaves the range only if the result does."""
    call = Call("det", a=a)
    results = call.run([call.square("a")], [((), call.type)], with_info=check or return_info)
    return call.finish(_scalar_if_alone(results[0]), results[-1], check, return_info)


def slogdet(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """`(sign, logabsdet)` with det A = sign · exp(logabsdet). A singular matrix gives 0 and -inf."""
    call = Call("slogdet", a=a)
    types = [((), call.type), ((), REAL_TYPES[call.type])]
    results = call.run([call.square("a")], types, with_info=check or return_info)
    return call.finish(SlogdetResult(*map(_scalar_if_alone, results[:2])), results[-1], check, return_info)
