"""QR factorisation by Householder reflectors."""

from typing import NamedTuple

from shoal._call import Call
from shoal._frameworks.base import Array
from shoal._replay import replayed


class QRResult(NamedTuple):
    Q: Array
    R: Array


def _reflectors(call: Call, with_info: bool) -> list[Array]:
    given = call.input("a")
    shape = tuple(given.array.shape[-2:])
    call.function = "geqrf"
    return call.run([given], [(shape, call.type), ((min(shape),), call.type)], with_info=with_info)


@replayed
def geqrf(a: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """`(h, tau)`: LAPACK's form of A = Q R, for m×n matrices. `h` has R and, below it, the reflectors."""
    call = Call("geqrf", a=a)
    results = _reflectors(call, check or return_info)
    return call.finish((results[0], results[1]), results[-1], check, return_info)


@replayed
def orgqr(h: Array, tau: Array, *, check: bool = False, return_info: bool = False) -> Array:
    """The first min(m, n) columns of Q, from `geqrf(a)`. A shorter `tau` leaves out the later reflectors."""
    call = Call("orgqr", h=h, tau=tau)
    reflectors, factors = call.input("h"), call.input("tau", 1)
    (m, n), count = reflectors.array.shape[-2:], factors.array.shape[-1]
    if count > min(m, n):
        raise ValueError(f"orgqr: tau has {count} entries, expected at most {min(m, n)}")
    results = call.run([reflectors, factors], [((m, min(m, n)), call.type)], with_info=check or return_info)
    return call.finish(results[0], results[-1], check, return_info)


ungqr = orgqr


@replayed
def qr(a: Array, mode: str = "reduced", *, check: bool = False, return_info: bool = False) -> Array:
    """`(Q, R)` with A = Q R, for m×n matrices. Q has min(m, n) columns, or m if `mode` is "complete".

    As in NumPy, "r" gives R alone, and "raw" gives the results of `geqrf` with `h` transposed.
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"qr: mode is {mode!r}, expected 'reduced', 'complete', 'r' or 'raw'")
    call, with_info = Call("qr", a=a), check or return_info
    if mode == "raw":
        results = _reflectors(call, with_info)
        return call.finish((results[0].mT, results[1]), results[-1], check, return_info)
    given = call.input("a")
    m, n = given.array.shape[-2:]
    inner = m if mode == "complete" else min(m, n)
    q, r = ((m, inner), call.type), ((inner, n), call.type)
    if mode == "r":
        call.function = "qr_r"
        results = call.run([given], [r], with_info=with_info)
        return call.finish(results[0], results[-1], check, return_info)
    results = call.run([given], [q, r], with_info=with_info)
    return call.finish(QRResult(*results[:2]), results[-1], check, return_info)
