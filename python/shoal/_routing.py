"""Which calls `install()` leaves to a framework's own kernels, because those are faster."""

# Up to each size, Shoal needs this many matrices to be well ahead. Past the last size it is not known to be.
FEWEST_MATRICES = {
    "gpu": {
        **{family: {128: 1, 2048: 8} for family in ("lu", "triangular", "cholesky", "qr")},
        "eigh": {128: 1, 2048: 8},
        "svd": {128: 1, 4096: 2},
    },
    "cpu": {family: {64: 1, 192: 128} for family in ("lu", "cholesky", "qr", "eigh", "svd")}
    | {"triangular": {64: 1}},
}

LONGEST_ON_A_GPU = 4096  # past this, a panel does not fit in a block's registers

FAMILIES = {
    "lu": ("lu_factor", "solve", "inv", "det", "slogdet", "pivots_to_permutation"),
    "triangular": ("lu_solve", "solve_triangular", "cho_solve"),
    "cholesky": ("cholesky", "solve_positive", "syrk", "herk"),
    "qr": ("geqrf", "orgqr", "qr", "qr_r"),
    "eigh": ("eigh", "eigvalsh"),
    "svd": ("svd", "svdvals", "pinv", "lstsq"),
}
FAMILY_OF = {operation: family for family, operations in FAMILIES.items() for operation in operations}


def is_faster(operation: str, device_kind: str, batch: int, rows: int, columns: int) -> bool:
    """For the C function `operation` on "cpu" or any GPU. An oblong counts as the square of its area."""
    if device_kind != "cpu" and max(rows, columns) > LONGEST_ON_A_GPU:
        return False
    limits = FEWEST_MATRICES["cpu" if device_kind == "cpu" else "gpu"][FAMILY_OF[operation]]
    return next((batch >= fewest for side, fewest in limits.items() if rows * columns <= side**2), False)
