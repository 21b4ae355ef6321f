"""Eigenvalues and eigenvectors of symmetric and Hermitian matrices."""

from typing import NamedTuple

from shoal._call import REAL_TYPES, Call
from shoal._frameworks.base import Array
from shoal._library import Options
from shoal._replay import replayed

TRIANGLES = {"U": 0, "u": 0, "L": 1, "l": 1}
METHODS = {"auto": 0, "jacobi": 1, "tridiagonal": 2}
FULL_PRECISION = (0.0, 0)  # the default tolerance and cap on sweeps


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


def _options(call: Call, triangle: str, method: str) -> Options:
    if triangle not in TRIANGLES:
        raise ValueError(f"{call.operation}: UPLO is {triangle!r}, expected 'L' or 'U'")
    if method not in METHODS:
        raise ValueError(
            f"{call.operation}: method is {method!r}, expected 'auto', 'jacobi' or 'tridiagonal'"
        )
    return (TRIANGLES[triangle], METHODS[method], *FULL_PRECISION)


@replayed
def eigh(
    a: Array, UPLO: str = "L", method: str = "auto", *, check: bool = False, return_info: bool = False
) -> Array:
    """`(eigenvalues, eigenvectors)`, from the lower or upper triangle of each matrix.

    The values ascend. The vectors are columns of norm 1, whose largest entry is real and positive.
    `method` may name "jacobi" or "tridiagonal".
    """
    call = Call("eigh", a=a)
    given = call.square("a")
    n = given.array.shape[-1]
    types = [((n,), REAL_TYPES[call.type]), ((n, n), call.type)]
    results = call.run([given], types, options=_options(call, UPLO, method), with_info=check or return_info)
    return call.finish(EighResult(*results[:2]), results[-1], check, return_info)


@replayed
def eigvalsh(
    a: Array, UPLO: str = "L", method: str = "auto", *, check: bool = False, return_info: bool = False
) -> Array:
    """The eigenvalues of `eigh`, without the work for the vectors."""
    call = Call("eigvalsh", a=a)
    given = call.square("a")
    types = [((given.array.shape[-1],), REAL_TYPES[call.type])]
    results = call.run([given], types, options=_options(call, UPLO, method), with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)
