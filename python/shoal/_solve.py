"""Square systems, by LU or by Cholesky."""

import math

from shoal._call import Call
from shoal._cholesky import NOT_DEFINITE, cholesky
from shoal._frameworks.base import Array, Input
from shoal._lu import lu_factor
from shoal._replay import replayed

IS_POSITIVE = {"gen": False, "general": False, "pos": True, "positive definite": True}

# Past this size, factoring a broadcast matrix once beats factoring it beside each right-hand side.
LARGEST_REFACTORED = 8


def _by_lu(call: Call, a: Input, shared: bool, with_info: bool) -> tuple[Array, Array]:
    if not shared:
        return call.solve([a], (), False, with_info)
    lu, piv = lu_factor(a.array)
    call.function = "lu_solve"
    return call.solve([Input("a", lu, 2), Input("pivots", piv, 1)], (0,), False, with_info)


def _by_cholesky(call: Call, a: Input, lower: bool, shared: bool, with_info: bool) -> tuple[Array, Array]:
    call.function, call.bad_pivot = "cho_solve" if shared else "solve_positive", NOT_DEFINITE
    if not shared:
        return call.solve([a], (int(lower),), False, with_info)
    factor, factoring_info = cholesky(a.array, not lower, return_info=True)
    x, info = call.solve([Input("a", factor, 2)], (int(lower),), False, with_info)
    # A failed factor is NaN, so its solves say -1. The product has their batch, and its sharding.
    return x, -info * factoring_info if with_info else None


@replayed
def solve(
    a: Array,
    b: Array,
    assume_a: str = "gen",
    *,
    lower: bool = False,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """X with A X = B. `b` is n×k matrices, or one vector.

    With `assume_a="pos"` A is positive definite, and only its upper or `lower` triangle is read, as in SciPy.
    """
    if assume_a not in IS_POSITIVE:
        raise ValueError(f"solve: assume_a is {assume_a!r}, expected 'gen' or 'pos'")
    call = Call("solve", a=a, b=b)
    given = call.square("a")
    n, with_info = given.array.shape[-1], check or return_info
    systems = math.prod(call.batch_of([given, call.right_hand_sides(n)]))
    shared = n > LARGEST_REFACTORED and systems > math.prod(given.array.shape[:-2])
    if IS_POSITIVE[assume_a]:
        return call.finish(*_by_cholesky(call, given, bool(lower), shared, with_info), check, return_info)
    return call.finish(*_by_lu(call, given, shared, with_info), check, return_info)
