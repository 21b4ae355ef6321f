"""Where the vendors' headers and hipRTC are. With SHOAL_TEST_ROCM set, as in CI, none may be missing."""

import importlib.util
import os
from pathlib import Path

import pytest

REQUIRED = os.environ.get("SHOAL_TEST_ROCM")
ROCM = Path(REQUIRED or os.environ.get("ROCM_PATH", "/opt/rocm")).absolute()


def holding(file, folders, purpose, remedy):
    for folder in folders:
        if (folder / file).exists():
            return folder
    give_up = pytest.fail if REQUIRED else pytest.skip
    return give_up(f"{purpose}: NOT RUN: {file} is missing; {remedy}")


def in_package(package, folder):
    spec = importlib.util.find_spec(package)
    return [Path(root, folder) for root in spec.submodule_search_locations] if spec else []


def in_rocm(folder, file, purpose):
    return holding(file, [ROCM / folder], purpose, "see scripts/fetch-rocm in docs/limits.md")


def cuda_headers():
    return holding(
        "cuda.h", in_package("nvidia", "cu13/include"), "CUDA's headers", "install PyTorch for CUDA"
    )


def rocm_headers():
    return in_rocm("include", "hip/hiprtc.h", "ROCm's headers")


def newest_hip_headers():
    """PyTorch brings Triton, whose copy is of HIP 7."""
    folders = in_package("triton", "backends/amd/include")
    return holding("hip/hip_runtime_api.h", folders, "HIP's newest headers", "install Triton")


def rocm_libraries():
    return in_rocm("lib", "libhiprtc.so", "hipRTC")
