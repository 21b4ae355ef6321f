"""Small calls that between them use every GPU kernel file. A new file needs a line in FAMILIES."""

import re
from pathlib import Path

import numpy as np

import shoal
from shoal._frameworks import adapter_for
from shoal._frameworks.base import Input, Output
from tests.backends import Mirror

SOURCES = Path(__file__).parents[1] / "src"


def fill_pointers():
    context = adapter_for("numpy").context(None)
    a, pointers = (Mirror(context, x, 0) for x in (np.zeros((2, 2, 2)), np.zeros(2, np.int64)))
    context.call("batch_pointers", a.view, pointers.view.data)


def trsm(a, b, lower=True, op=0, unit=False):
    """`(x, info)` from the C function that has no Python one."""
    outputs = [Output(b.shape, b.dtype.name), Output(b.shape[:-2], "int32")]
    inputs = [Input("a", a, 2), Input("b", b, 2)]
    return adapter_for("numpy").run("trsm", (int(lower), op, int(unit)), inputs, outputs, None)


# Each is given a function that makes a batch of matrices, square unless it is given two sides.
FAMILIES = {
    "lu in lanes": lambda matrices: shoal.solve(matrices(3), matrices(3, 1)),
    "lu in teams": lambda matrices: shoal.inv(matrices(12)),
    "lu in teams of several warps": lambda matrices: shoal.lu_factor(matrices(66, 68)),
    "lu in blocks": lambda matrices: shoal.lu_solve(shoal.lu_factor(matrices(250)), matrices(250, 1)),
    "solves in several windows": lambda matrices: shoal.solve_triangular(matrices(600), matrices(600, 1)),
    "trsm": lambda matrices: trsm(matrices(3), matrices(3, 1)),
    "permutations": lambda _: shoal.pivots_to_permutation(np.zeros((2, 5), np.int32), 5),
    "qr in lanes": lambda matrices: shoal.qr(matrices(3)),
    "qr in teams": lambda matrices: shoal.qr(matrices(40, 4)),
    "qr in blocks": lambda matrices: shoal.qr(matrices(250)),
    "qr with very tall panels": lambda matrices: shoal.geqrf(matrices(9000, 3)),
    "eigh in lanes": lambda matrices: shoal.eigh(matrices(3)),
    "eigh in teams": lambda matrices: shoal.eigh(matrices(16)),
    "eigh in blocks": lambda matrices: shoal.eigh(matrices(300)),
    "eigh by Jacobi": lambda matrices: shoal.eigh(matrices(16), method="jacobi"),
    "cholesky in lanes": lambda matrices: shoal.solve(matrices(3), matrices(3, 1), "pos"),
    "cholesky in teams": lambda matrices: shoal.solve(matrices(16), matrices(16, 1), "pos"),
    "cholesky in blocks": lambda matrices: shoal.solve(matrices(300), matrices(300, 1), "pos"),
    "svd in lanes": lambda matrices: shoal.svd(matrices(3)),
    "svd with a side in blocks and one in teams": lambda matrices: shoal.lstsq(
        matrices(3000, 8), matrices(3000, 1)
    ),
    "eigh spread over blocks": lambda matrices: shoal.eigvalsh(matrices(530)[0]),
    "svd spread over blocks": lambda matrices: shoal.svdvals(matrices(330)[0]),
    "full svd": lambda matrices: shoal.svd(matrices(300, 8)),
    "svd in blocks": lambda matrices: shoal.svdvals(matrices(250)),
    "svd of tall matrices": lambda matrices: shoal.svdvals(matrices(60, 4)),
    "syrk in lanes": lambda matrices: shoal.syrk(matrices(3)),
    "syrk in tiles": lambda matrices: shoal.syrk(matrices(20)),
    "syrk in spans": lambda matrices: shoal.syrk(matrices(4, 5000)),
    "random lines": lambda _: shoal.random.normal(shoal.random.key(0), 100_000),
    "random elements": lambda _: shoal.random.threefry2x32(0, 0, 0, [1, 2]),
    "vbe": lambda _: shoal.vbe_metadata([[2, 1]], [4], total_B=3),
    "batch pointers": lambda _: fill_pointers(),
}


def call_every_family(dtype):
    for call in FAMILIES.values():
        call(lambda rows, columns=None: np.zeros((2, rows, columns or rows), dtype))


def kernel_files():
    """But for those that follow cuSOLVER."""
    return {str(path.relative_to(SOURCES)) for path in SOURCES.glob("*/gpu_*.c") if "routed" not in path.name}


def files_compiled_into(cache):
    """A cached kernel ends with its source, which includes one file."""
    sources = (re.findall(rb'#include "(.+?)"', path.read_bytes()) for path in cache.glob("*.kernel"))
    return {names[-1].decode() for names in sources}
