"""Stock JAX, JAX after `shoal.jax.install()`, and Shoal's own functions: all jitted, in float32.

python -m bench.installed_jax [--sizes 4 32] [--batches 1 64] [--operations lu qr]
"""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import linalg

import shoal.jax

Array = Any
Program = Callable[..., Any]
LARGE_BATCH_BYTES = {"cpu": 2**24, "gpu": 2**28}
# Stock JAX runs some operations a matrix at a time, so it gets at most so many: up to 32×32, and above.
MOST_FOR_STOCK = {
    "householder": (256, 16),
    "qr": (256, 16),
    "syrk": (256, 256),
    "eigh": (4096, 8),
    "svd": (4096, 4),
}
SECONDS_A_CELL, FEWEST_ROUNDS = 0.06, 3


class Operation(NamedTuple):
    """Each is given positive definite matrices, and one right-hand side for each."""

    in_jax: Program
    direct: Program
    compared: Program = lambda results: results  # what does not depend on signs, in either form


def _symmetrised(a: Array) -> Array:
    return (a + a.mT) / 2


# With a +, the direct call also has the passes that JAX makes round its primitive.
OPERATIONS = {
    "lu": Operation(lambda a, _: jax.scipy.linalg.lu_factor(a), lambda a, _: shoal.lu_factor(a)),
    "triangular": Operation(jax.scipy.linalg.solve_triangular, shoal.solve_triangular),
    "solve": Operation(jnp.linalg.solve, shoal.solve),
    "inv": Operation(lambda a, _: jnp.linalg.inv(a), lambda a, _: shoal.inv(a)),
    "geqrf": Operation(
        lambda a, _: jnp.linalg.qr(a, "raw"), lambda a, _: shoal.qr(a, "raw"), lambda r: r[1][..., :-1]
    ),
    "householder": Operation(
        lambda a, b: linalg.householder_product(a, b[..., 0]), lambda a, b: shoal.orgqr(a, b[..., 0])
    ),
    "qr": Operation(lambda a, _: jnp.linalg.qr(a), lambda a, _: shoal.qr(a), lambda r: [abs(x) for x in r]),
    "cholesky": Operation(lambda a, _: jnp.linalg.cholesky(a), lambda a, _: shoal.cholesky(a)),
    "cholesky+": Operation(
        lambda a, _: jnp.linalg.cholesky(a), lambda a, _: jnp.tril(shoal.cholesky(_symmetrised(a)))
    ),
    "eigh": Operation(lambda a, _: jnp.linalg.eigh(a), lambda a, _: shoal.eigh(a), lambda r: r[0]),
    "eigh+": Operation(
        lambda a, _: jnp.linalg.eigh(a), lambda a, _: shoal.eigh(_symmetrised(a)), lambda r: r[0]
    ),
    "svd": Operation(lambda a, _: jnp.linalg.svd(a), lambda a, _: shoal.svd(a), lambda r: r[1]),
    "syrk": Operation(lambda a, _: linalg.symmetric_product(a, a), lambda a, _: shoal.syrk(a), np.tril),
    "slogdet-grad": Operation(
        jax.value_and_grad(lambda a, _: jnp.linalg.slogdet(a)[1].mean()),
        jax.value_and_grad(lambda a, _: shoal.slogdet(a)[1].mean()),
    ),
}


class Cell(NamedTuple):
    name: str
    batch: int
    n: int
    with_stock: bool = True

    def lowered(self, direct: bool = False) -> Any:
        operation = OPERATIONS[self.name]
        shapes = [jax.ShapeDtypeStruct((self.batch, self.n, columns), np.float32) for columns in (self.n, 1)]
        return jax.jit(operation.direct if direct else operation.in_jax).lower(*shapes)

    def arguments(self) -> Any:
        return _arguments(self.batch, self.n)


PROGRAM = Cell("slogdet-grad", 65536, 24)
_last_few = jax.jit(lambda results: jax.tree.map(lambda x: x[-8:] if x.ndim else x, results))


@cache
def _arguments(batch: int, n: int) -> Any:
    """A few thousand different matrices, repeated."""
    generator = np.random.default_rng(0)
    noise = generator.random((min(batch, max(2**20 // n**2, 1)), n, n), np.float32) - 0.5
    a = _symmetrised(noise) / n**0.5 + np.diag(np.linspace(1, 2, n, dtype=np.float32))
    copies = -(-batch // len(a))
    return jax.jit(lambda *xs: tuple(jnp.tile(x, (copies, 1, 1))[:batch] for x in xs))(a, noise[..., :1])


def _seconds(program: Program, arguments: Sequence[Array]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(program(*arguments))
    return time.perf_counter() - start


def _check(cell: Cell, programs: Sequence[Program]) -> None:
    def last_results(program: Program) -> list[Array]:
        results = jax.tree.map(np.asarray, _last_few(program(*cell.arguments())))
        return list(jax.tree.leaves(OPERATIONS[cell.name].compared(results)))

    *others, expected = map(last_results, programs)
    for results in others:
        for ours, theirs in zip(results, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-3 * abs(theirs).max(), err_msg=str(cell))


def _microseconds(cell: Cell, programs: Sequence[Program]) -> list[float]:
    """Medians. The programs take turns to go first, so that neither drift nor order favours one."""
    times: list[list[float]] = [[] for _ in programs]
    while len(times[0]) < FEWEST_ROUNDS or sum(map(sum, times)) < SECONDS_A_CELL:
        for index in np.random.default_rng(len(times[0])).permutation(len(programs)):
            times[index].append(_seconds(programs[index], cell.arguments()))
    return [1e6 * statistics.median(own) for own in times]


def _cells(name: str, n: int, batches: Sequence[int] | None) -> list[Cell]:
    large = max(LARGE_BATCH_BYTES[jax.default_backend()] // (4 * n * n), 1)
    most = MOST_FOR_STOCK.get(name.rstrip("+"), (large, large))[n > 32]
    if batches:
        return [Cell(name, batch, n) for batch in batches]
    return [Cell(name, batch, n, batch <= most) for batch in sorted({1, min(most, large), large})]


def _prepared(cell: Cell, forms: Sequence[Any]) -> list[Program]:
    programs = [form.compile() for form in forms]
    _check(cell, programs)  # which also has Shoal compile its kernels
    return programs


def _row(cell: Cell, installed: float, direct: float, stock: float | None = None) -> str:
    against_stock = f"{stock:10.1f} {installed / stock:7.2f}" if stock else ""
    ours = f"{installed:10.1f} {direct:10.1f} {installed / direct:7.2f}"
    return f"{cell.name:12} {cell.n:4} {cell.batch:8} {ours} {against_stock}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[4, 32, 128, 256])
    parser.add_argument("--batches", type=int, nargs="+", help="by default 1, and a large one")
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=list(OPERATIONS))
    options = parser.parse_args()
    cells = [PROGRAM] if PROGRAM.name in options.operations else []
    for n, name in itertools.product(options.sizes, options.operations):
        cells += _cells(name, n, options.batches) if name != PROGRAM.name else []

    stock = {cell: [cell.lowered()] if cell.with_stock else [] for cell in cells}
    shoal.jax.install()
    forms = {cell: [cell.lowered(), cell.lowered(direct=True), *stock[cell]] for cell in cells}
    routed = {cell for cell in cells if "@shoal_" in forms[cell][0].as_text()}
    cells = [cell for cell in cells if cell.with_stock or cell in routed]
    for cell in cells:
        cell.arguments()
    # JAX's LAPACK calls can deadlock when several run at once.
    with ThreadPoolExecutor(1 if jax.default_backend() == "cpu" else os.cpu_count()) as pool:
        prepared = list(pool.map(lambda cell: _prepared(cell, forms[cell]), cells))

    print(f"{jax.devices()[0].device_kind}, JAX {jax.__version__}; microseconds a call")
    print("operation       n    batch  installed     direct   ratio      stock   ratio")
    for cell, programs in zip(cells, prepared, strict=True):
        print(_row(cell, *_microseconds(cell, programs)), "" if cell in routed else "left to JAX", flush=True)


if __name__ == "__main__":
    main()
