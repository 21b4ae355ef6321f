"""Cholesky factorisation of positive definite matrices, and solves with its factors."""

import numpy as np

from shoal._call import Call
from shoal._frameworks.base import Array
from shoal._replay import replayed

NOT_DEFINITE = "is not positive definite: its leading minor of order {} is not"


@replayed
def cholesky(a: Array, upper: bool = False, *, check: bool = False, return_info: bool = False) -> Array:
    """L with A = L Lᴴ, from the lower triangle of each matrix, or with `upper` U = Lᴴ, from the upper one."""
    call = Call("cholesky", a=a)
    call.bad_pivot = NOT_DEFINITE
    given = call.square("a")
    types = [(tuple(given.array.shape[-2:]), call.type)]
    results = call.run([given], types, options=(int(not upper),), with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)


@replayed
def cho_solve(
    c_and_lower: tuple[Array, bool],
    b: Array,
    overwrite_b: bool = False,
    check_finite: bool = False,
    *,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """X with A X = B, from `(cholesky(a), True)` or `(cholesky(a, upper=True), False)`."""
    if not isinstance(c_and_lower, tuple | list):  # a batch of two would unpack
        raise TypeError(
            f"cho_solve: c_and_lower is a {type(c_and_lower).__name__}, expected a pair (c, lower)"
        )
    c, lower = c_and_lower
    choices = np.unique(lower)  # SciPy's cho_factor gives one for each matrix
    if len(choices) != 1:
        raise ValueError("cho_solve: lower must be the same for the whole batch")
    call = Call("cho_solve", c=c, b=b)
    if check_finite:
        call.require_finite()
    results = call.solve([call.square("c")], (int(bool(choices[0])),), overwrite_b, check or return_info)
    return call.finish(*results, check, return_info)
