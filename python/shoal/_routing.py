"""Which calls `install()` leaves to a framework's own kernels, because those are faster."""

# Shoal gives a large matrix one block of a GPU, or one thread, where the others use the whole device. Up to
# each size it needs this many matrices to be ahead. Past the last size it never is.
FEWEST_MATRICES = {
    "gpu": {
        "lu": {128: 1, 256: 64},
        "triangular": {128: 1},
        "cholesky": {128: 1, 256: 16},
        "qr": {128: 1, 256: 16, 512: 64},
        "eigh": {128: 1, 256: 32},
        "svd": {128: 1, 256: 4, 512: 32},
    },
    "cpu": {family: {64: 1, 192: 128} for family in ("lu", "cholesky", "qr", "eigh", "svd")}
    | {"triangular": {64: 1}},
}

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
    limits = FEWEST_MATRICES["cpu" if device_kind == "cpu" else "gpu"][FAMILY_OF[operation]]
    return next((batch >= fewest for side, fewest in limits.items() if rows * columns <= side**2), False)
