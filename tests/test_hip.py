"""HIP without an AMD GPU: the shipped library, with the real hipRTC and a mock runtime."""

import ctypes.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shoal
from tests import kernel_families
from tests.matrices import hermitian, normal
from tests.vendors import toolkits

ROOT = Path(__file__).parents[1]


def run_python(*arguments, **environment):
    result = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def on_mock(tmp_path):
    """The runtime is loaded first, from a folder that is on no path, as PyTorch's is."""

    def run(*arguments, headers=toolkits.rocm_headers, hiprtc=True):
        libraries, runtime = toolkits.rocm_libraries(), tmp_path / "libamdhip64.so"
        options = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-Wl,-soname,libamdhip64.so", "-isystem", headers()]
        subprocess.run(["cc", *options, ROOT / "tests/vendors/mock_hip.c", "-o", runtime], check=True)
        if hiprtc:
            (tmp_path / "libhiprtc.so").symlink_to(libraries / "libhiprtc.so")
        # hipRTC may need a newer C++ library than the system's, which NumPy would load first.
        path = str(libraries)
        cache = str(tmp_path / "cache")
        run_python(
            "-m",
            "tests.vendors.on_mock_hip",
            runtime,
            *arguments,
            LD_LIBRARY_PATH=path,
            SHOAL_CACHE_DIR=cache,
        )

    return run


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("device", "target", "dtype"),
    [("hip:0", "gfx90a", "f8"), ("hip:1", "gfx942", "c8"), ("hip:2", "gfx1100", "f4")],
)
def test_every_kernel_file_compiles_and_fits(on_mock, device, target, dtype, tmp_path, record_property):
    on_mock("call_every_family", device, dtype)
    assert kernel_families.files_compiled_into(tmp_path / "cache") == kernel_families.kernel_files()
    record_property("backend", f"hipRTC for {target}, compiling only")


def test_room_is_left_for_hips_own_shared_memory(on_mock):
    on_mock("fill_shared_memory")


@pytest.mark.parametrize("headers", [toolkits.rocm_headers, toolkits.newest_hip_headers])
def test_devices_launches_and_errors(on_mock, headers):
    on_mock("drive", headers=headers)


@pytest.mark.parametrize(
    ("version", "words"),
    [
        (50731921, "the runtime is HIP 5, expected 6 or 7"),
        (80000000, "the runtime is HIP 8, expected 6 or 7"),
        (60342134, "the kernel compiler hipRTC is missing"),
    ],
)
def test_what_cannot_be_used_is_refused_and_passed_over(on_mock, version, words):
    on_mock("refuse", str(version), words, hiprtc=False)


@pytest.mark.only("emu64", "cuda")
@pytest.mark.parametrize("method", ["jacobi", "tridiagonal"])
def test_eigh_where_a_wavefronts_matrices_overflow_shared_memory(backend, method):
    a = hermitian(normal((5, 8, 8), np.complex128))
    values, vectors = shoal.eigh(a, method=method)
    assert_allclose(values, np.linalg.eigvalsh(a), atol=1e-13)
    assert_allclose(vectors * values[:, None] @ vectors.conj().mT, a, atol=1e-13)


OPEN_HIP = """
import shoal
try:
    shoal._library.Context("hip")
except RuntimeError as error:
    print(error, shoal.det([[2.0]]))
"""


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="there is an AMD GPU")
def test_the_real_runtime_has_every_function_and_no_gpu():
    libraries = toolkits.rocm_libraries()
    said = run_python("-c", OPEN_HIP, LD_LIBRARY_PATH=str(libraries))
    assert "cannot use hip:0: HIP failed to start" in said
    assert said.endswith(" 2.0\n")


def test_a_missing_runtime_is_named(tmp_path):
    if ctypes.util.find_library("amdhip64"):
        pytest.skip("HIP is on the linker's path")
    said = run_python("-c", OPEN_HIP, ROCM_PATH=str(tmp_path))
    assert "cannot use hip:0: HIP 6 or 7 is missing: install ROCm" in said
    assert said.endswith(" 2.0\n")
