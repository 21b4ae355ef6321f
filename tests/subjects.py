"""Every result of each family of operations, for the tests that hold for all of them."""

from functools import partial

import numpy as np

import shoal
from tests.matrices import LAYOUTS, definite, normal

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


def _given_or_any(b, a):
    return normal((*a.shape[:-1], 2), a.dtype) if b is None else b


def _cholesky_results(a, b=None, arrange=LAYOUTS["row-major"]):
    with np.errstate(invalid="ignore"):
        a, b = definite(a), _given_or_any(b, a)
    factor, info = shoal.cholesky(arrange(a), return_info=True)
    fused = shoal.solve(arrange(a), arrange(b), "pos", lower=True, return_info=True)
    return [factor, info, *fused, *shoal.cho_solve((arrange(factor), True), arrange(b), return_info=True)]


def _svd_results(full, a, b=None, arrange=LAYOUTS["row-major"]):
    results, info = shoal.svd(arrange(a), full, return_info=True)
    return [*results, info, *([] if full else shoal.svdvals(arrange(a), return_info=True))]


def _lstsq_results(a, b=None, arrange=LAYOUTS["row-major"]):
    (x, residuals, rank, values), info = shoal.lstsq(
        arrange(a), arrange(_given_or_any(b, a)), return_info=True
    )
    deficiency = np.where(rank < 0, rank, min(a.shape[-2:]) - rank)  # which reads like an `info`
    return [x, residuals, deficiency, values, info, *shoal.pinv(arrange(a), return_info=True)]


# Each takes matrices, right-hand sides if it has any, and a layout for them.
RESULTS = {"lu": _lu_results, "qr": _qr_results, "cholesky": _cholesky_results, "lstsq": _lstsq_results}
RESULTS |= {"svd": partial(_svd_results, False), "full_svd": partial(_svd_results, True)}
RESULTS |= {subject: partial(_eigh_results, method) for subject, method in EIGH_METHODS.items()}
