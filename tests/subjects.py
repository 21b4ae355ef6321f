"""Every result of each family of operations, for the tests that hold for all of them."""

from functools import partial

import shoal
from tests.matrices import LAYOUTS

EIGH_METHODS = {"eigh": "auto", "jacobi": "jacobi", "tridiagonal": "tridiagonal"}


def _lu_results(a, b, arrange=LAYOUTS["row-major"]):
    (lu, piv), info = shoal.lu_factor(arrange(a), return_info=True)
    results = [lu, piv, info, shoal.pivots_to_permutation(piv, a.shape[-2])]
    if a.shape[-2] == a.shape[-1]:
        results += [shoal.solve(arrange(a), arrange(b)), shoal.lu_solve((lu, piv), arrange(b), trans=1)]
        results += [shoal.inv(arrange(a)), *shoal.slogdet(arrange(a))]
    return results


def _qr_results(a, b=None, arrange=LAYOUTS["row-major"]):
    (h, tau), info = shoal.geqrf(arrange(a), return_info=True)
    factors, fused_info = shoal.qr(arrange(a), return_info=True)
    halves = [*shoal.orgqr(h, tau, return_info=True), *shoal.qr(arrange(a), "r", return_info=True)]
    return [h, tau, info, *factors, fused_info, *halves]


def _eigh_results(method, a, b=None, arrange=LAYOUTS["row-major"]):
    results, info = shoal.eigh(arrange(a), method=method, return_info=True)
    return [*results, info, *shoal.eigvalsh(arrange(a), method=method, return_info=True)]


# Each takes matrices, right-hand sides if it has any, and a layout for them.
RESULTS = {"lu": _lu_results, "qr": _qr_results}
RESULTS |= {subject: partial(_eigh_results, method) for subject, method in EIGH_METHODS.items()}
