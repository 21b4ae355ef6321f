"""Symmetric and Hermitian products."""

import numbers

from shoal._call import Call
from shoal._frameworks.base import Array
from shoal._replay import replayed

BOTH_TRIANGLES = 2
NO_TRANSPOSE, TRANSPOSE, CONJUGATE_TRANSPOSE = range(3)
COMPLEX_TYPES = {"float32": "complex64", "float64": "complex128"}


def _weight(name: str, value: object, hermitian: bool) -> complex:
    """A float, unless it makes the result complex."""
    if not isinstance(value, numbers.Complex):
        raise TypeError(f"syrk: {name} has type {type(value).__name__}, expected a number")
    number = complex(value)
    if hermitian and number.imag != 0:
        raise ValueError(f"syrk: {name} is {number}, but a Hermitian product needs a real number")
    return number.real if hermitian or isinstance(value, numbers.Real) else number


@replayed
def syrk(
    a: Array,
    c: Array = None,
    alpha: complex = 1,
    beta: complex = 0,
    trans: bool = False,
    hermitian: bool = False,
) -> Array:
    """alpha A Aᵀ + beta C, or with `trans` alpha Aᵀ A + beta C, as full and exactly symmetric matrices.

    `hermitian` puts Aᴴ in place of Aᵀ, and needs real `alpha` and `beta`; otherwise a complex one makes the
    result complex. Only the lower triangle of `c` is read, and none of it if `beta` is 0.
    """
    alpha, beta = _weight("alpha", alpha, hermitian), _weight("beta", beta, hermitian)
    if c is None and beta != 0:
        raise ValueError(f"syrk: beta is {beta}, but there is no c")
    call = Call("syrk", a=a) if c is None else Call("syrk", a=a, c=c)
    if isinstance(alpha + beta, complex) and call.type in COMPLEX_TYPES:
        call.type = COMPLEX_TYPES[call.type]
        call.arrays = {name: call.framework.usable(name, x, call.type) for name, x in call.arrays.items()}
    given = call.input("a")
    n = given.array.shape[-1 if trans else -2]
    added = given if c is None else call.square("c")  # with beta = 0, any array stands in
    if c is not None and added.array.shape[-1] != n:
        raise ValueError(f"syrk: c has {added.array.shape[-1]} rows, expected {n}")
    call.function, transpose = ("herk", CONJUGATE_TRANSPOSE) if hermitian else ("syrk", TRANSPOSE)
    options = (BOTH_TRIANGLES, transpose if trans else NO_TRANSPOSE, alpha, beta)
    return call.run([given, added], [((n, n), call.type)], options=options)[0]
