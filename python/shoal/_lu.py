"""LU factorisation and what is built on it."""

import operator
from typing import NamedTuple

from shoal._call import REAL_TYPES, Call, scalar_if_alone
from shoal._frameworks.base import Array
from shoal._replay import replayed

TRANSPOSES: dict[object, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _transpose_code(call: Call, trans: int | str) -> int:
    if trans not in TRANSPOSES:
        raise ValueError(f"{call.operation}: trans is {trans!r}, expected 0, 1, 2, 'N', 'T' or 'C'")
    return TRANSPOSES[trans]


@replayed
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


@replayed
def pivots_to_permutation(piv: Array, m: int) -> Array:
    """The order of m rows that has `A[permutation] = L U`. It is all -1 where a pivot is not a row number."""
    call = Call("pivots_to_permutation", pivots=piv)
    pivots = call.input("pivots", 1)
    steps, rows = pivots.array.shape[-1], operator.index(m)
    if not steps <= rows < 2**31:
        raise ValueError(f"pivots_to_permutation: m is {rows}, expected at least {steps} and below 2**31")
    return call.run([pivots], [((rows,), "int32")])[0]


@replayed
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
    options = (_transpose_code(call, trans),)
    return call.finish(
        *call.solve([factors, pivots], options, overwrite_b, check or return_info), check, return_info
    )


@replayed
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
    return call.finish(
        *call.solve([call.square("a")], options, overwrite_b, check or return_info), check, return_info
    )


@replayed
def inv(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """The inverse of each matrix."""
    call = Call("inv", a=a)
    given = call.square("a")
    results = call.run([given], [(tuple(given.array.shape[-2:]), call.type)], with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)


@replayed
def det(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """The determinant of each matrix. The product of its pivots leaves the range only if the result does."""
    call = Call("det", a=a)
    results = call.run([call.square("a")], [((), call.type)], with_info=check or return_info)
    return call.finish(scalar_if_alone(results[0]), results[-1], check, return_info)


@replayed
def slogdet(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """`(sign, logabsdet)` with det A = sign · exp(logabsdet). A singular matrix gives 0 and -inf."""
    call = Call("slogdet", a=a)
    types = [((), call.type), ((), REAL_TYPES[call.type])]
    results = call.run([call.square("a")], types, with_info=check or return_info)
    return call.finish(SlogdetResult(*map(scalar_if_alone, results[:2])), results[-1], check, return_info)
