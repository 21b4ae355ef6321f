"""Runs clang-tidy on every C file. Kernels are checked under a few choices of their constants."""

import importlib.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Variant = tuple[str, list[str]]  # macros, and other options

THOROUGH = "--thorough" in sys.argv
HOST = '_GNU_SOURCE SHOAL_VERSION="" OPENBLAS_PREFIX= HOST_COMPILER="" SOURCE_DIR="" TESTS_DIR=""'
GPU = "WARP=32 BATCH_DIMS=2 ROWS=5 COLUMNS=5 A_LAYOUT=6 RESULT_LAYOUT=1"
GRID = "THREADS=256 ROW_LANES=2 COLUMN_LANES=4 STAGE=2"
TILE = "PATCH=16 STAGES=2 KEEPS_TILE=0 LEFT_LAYOUT=4 RIGHT_LAYOUT=1"

# For each folder's GPU kernels: what they all need, and what differs between a real and a complex build.
CONSTANTS = {
    "lu": (
        "THREADS=64 LOWER=1 UPPER=2 SWAPS=1 CONJUGATE=0 CHUNK=2 MANY_COLUMNS=1 PIVOTS_LAYOUT=6 B_LAYOUT=0",
        "TASK=1",
        "TASK=2",
    ),
    "qr": (f"{GRID} Q_COLUMNS=5 TAU_LAYOUT=6 R_LAYOUT=6 Q_LAYOUT=0", "TASK=3", "TASK=1"),
    "eigh": (f"{GRID} VECTORS=1 VALUES_LAYOUT=6 VECTORS_LAYOUT=6 DOT_LANES=1", "METHOD=1", "METHOD=2"),
    "cholesky": (f"{GRID} CHUNK=2 B_LAYOUT=0 LANES=8", "TASK=0", "TASK=1"),
    "svd": (
        f"{GRID} ORDER=4 VALUES_LAYOUT=6 LONG_LAYOUT=6 SHORT_LAYOUT=7 B_LAYOUT=0 X_LAYOUT=0 "
        "SIDE_LAYOUT=6 VECTORS=1 PHASES=1 DOT_LANES=4",
        "TASK=1 WIDE=0 SIDE=0 LEADS=0 SPREAD=0 LOOKS_AHEAD=0",
        "TASK=3 WIDE=1 SIDE=1 LEADS=1 SPREAD=1 LOOKS_AHEAD=1",
    ),
    "blocked": (f"THREADS=128 {TILE}", "CONJUGATE=0 BACKWARD=0", "CONJUGATE=1 BACKWARD=1"),
    "divide": ("THREADS=256", "SINGULAR=1 SETS=2 SPREAD=0", "SINGULAR=0 SETS=1 SPREAD=1"),
    "random": (
        "THREADS=128 FORMAT=0 FIRST_BYTES=4 SECOND_BYTES=0 KEY_OFFSETS=1 SPREAD=1",
        "TASK=7 PART_BYTES=4",
        "TASK=4 PART_BYTES=8",
    ),
    "vbe": ("THREADS=256", "", ""),
    "triangular": ("THREADS=256", "", ""),
    "pointers": ("THREADS=256", "", ""),
    "syrk": (
        "THREADS=64 MIRRORS=1 READS_C=1 DEPTH=5 C_LAYOUT=0 "
        "PATCH=16 PATCHES=1 GRIDDED=0 STREAMED=1 TEAMS=2 FETCH_BYTES=16 SPANNED=1",
        "HERMITIAN=0",
        "HERMITIAN=1",
    ),
}
SHAPES = {
    "src/svd/gpu_compress.c": "RIGHT_HAND_SIDES=2",
    "src/svd/gpu_lane.c": "CHUNK=2",
    "src/svd/gpu_reduce.c": "TEAM_THREADS=8 TRIANGLE=0",
    "src/svd/gpu_solve.c": "PREPARES=1",
    "src/lu/gpu_team.c": "LANES=4 WARPS=2 STAGE=2",
    "src/lu/gpu_exchange.c": "UNDOING=1",
    "src/lu/gpu_panel.c": "PANEL=16 SLOTS=2",
    "src/qr/gpu_panel.c": "PANEL=16 SLOTS=4",
    "src/qr/gpu_tall_panel.c": "PANEL=8",
    "src/qr/gpu_reflect.c": f"{TILE} CONJUGATE=1 BACKWARD=1",
    "src/cholesky/gpu_blocked.c": f"{TILE} CONJUGATE=1 BACKWARD=0",
    "src/lu/gpu_permutation.c": "FOLLOW_ROWS=1",
}


def variants(path: Path) -> list[Variant]:
    if path.name.startswith("gpu_"):
        shared, real, complex_ = CONSTANTS[path.parent.name]
        macros = f"{GPU} {shared} {SHAPES.get(str(path), '')}"
        return [(f"{macros} TYPE=1 {real}", []), (f"{macros} TYPE=4 {complex_}", [])]
    if path.name.startswith("cpu_") and path.parent.parent.name == "src":
        avx512 = ["-march=skylake-avx512"] if os.uname().machine == "x86_64" else []
        return [
            ("TYPE=1 CPU_KERNEL_SUFFIX=_baseline_F32", avx512),
            ("TYPE=4 CPU_KERNEL_SUFFIX=_baseline_C128", []),
        ]
    return [("", [])]


def chosen(every: list[Variant], path: Path) -> list[Variant]:
    """Files take turns at being real and complex."""
    return every if THOROUGH else [every[len(str(path)) % len(every)]]


def folder_in(package: str, folder: str) -> str:
    spec = importlib.util.find_spec(package)
    if not spec or not spec.origin:
        sys.exit("run ./test first")
    return str(Path(spec.origin).parent / folder)


def main() -> None:
    gcc_headers = subprocess.check_output(["cc", "-print-file-name=include"], text=True).strip()
    common = ["-std=c23", "-Wall", "-Wextra", "-Iinclude", "-Isrc", "-Itests", "-idirafter", gcc_headers]
    if not THOROUGH:
        common += ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=10000"]
    common += [
        "-isystem",
        folder_in("jaxlib", "include"),
        "-isystem",
        folder_in("triton", "backends/amd/include"),
    ]
    commands = [
        [
            "clang-tidy",
            "--quiet",
            str(path),
            "--",
            *common,
            *options,
            *(f"-D{m}" for m in f"{HOST} {macros}".split()),
        ]
        for folder in ("src", "tests", "bench", "examples")
        for path in sorted(Path(folder).rglob("*.c"))
        for macros, options in chosen(variants(path), path)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(
            pool.map(lambda command: subprocess.run(command, capture_output=True, text=True), commands)
        )
    failed = [result for result in results if result.returncode]
    print(*(result.stdout or result.stderr for result in failed), sep="", end="")
    print(f"clang-tidy: {len(results) - len(failed)} of {len(results)} runs are clean")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
