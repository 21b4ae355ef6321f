"""shoal_batch_pointers, which only C has."""

import numpy as np
import pytest

from bench.accuracy import LIMIT, lu_ratio
from bench.cuda_libraries import Library
from shoal._frameworks import adapter_for
from shoal._library import make_view
from tests.backends import GUARD, Mirror
from tests.test_frameworks import captured
from tests.test_large import gpu_torch, skip_without  # noqa: F401
from tests.test_nvrtc import context  # noqa: F401


def pointers_to(context, view, count):  # noqa: F811
    pointers = Mirror(context, np.full(count, -1), GUARD)
    context.call("batch_pointers", view, pointers.view.data)
    pointers.bring_back(written=True)
    return pointers.array


@pytest.mark.parametrize(
    "a",
    [
        np.zeros((1000, 2, 3), np.float32),
        np.zeros((4, 2), np.complex128),
        np.zeros((0, 2, 2)),
        np.zeros((6, 50, 2, 2))[::-2, 1:].swapaxes(0, 1),
        np.broadcast_to(np.zeros((3, 1, 2, 2), np.int32), (3, 5, 2, 2)),
    ],
)
def test_pointers_follow_the_strides(backend, a):
    mirror, batch = Mirror(backend.context(a), a, GUARD), a.shape[:-2]
    expected = [mirror.view.data + np.dot(index, a.strides[:-2]) for index in np.ndindex(batch)]
    assert pointers_to(backend.context(a), mirror.view, len(expected)).tolist() == expected
    mirror.bring_back(written=False)


@pytest.mark.only("cpu", "emu")
def test_offsets_past_2_to_the_32_bytes(backend):
    """Addresses are only computed, so the memory between the matrices need not exist."""
    address, step = 1 << 56, 2**31 + 3
    view = make_view(address, "float64", (300, 2, 2), (step, 2, 1))
    assert (pointers_to(backend.context(None), view, 300) == address + 8 * step * np.arange(300)).all()


def test_bad_arguments():
    adapter, a = adapter_for("numpy"), np.zeros((4, 2, 2))
    for array, pointers, message in [
        (a[0, 0], a.ctypes.data, "a has 1 dimensions"),
        (a, None, "pointers has a null data pointer"),
        (a, a.ctypes.data, "pointers overlaps a"),
    ]:
        with pytest.raises(ValueError, match=f"batch_pointers: {message}"):
            adapter.context(a).call("batch_pointers", adapter.view(array), pointers)


@pytest.mark.sanitized
@pytest.mark.parametrize("architecture", [80, 90])
def test_kernel_compiles(context):  # noqa: F811
    view = adapter_for("numpy").view(np.zeros((3, 2, 2)))
    assert (pointers_to(context, view, 3) == -1).all(), "this driver runs nothing"


def gpu_pointers(torch, a):
    adapter, pointers = adapter_for("torch"), torch.zeros(len(a), dtype=torch.int64, device="cuda")
    adapter.context(a).call("batch_pointers", adapter.view(a), pointers.data_ptr())
    return pointers


@pytest.mark.xdist_group("large")
def test_more_than_2_to_the_31_pointers(gpu_torch):  # noqa: F811
    skip_without(gpu_torch, 28)
    a = gpu_torch.empty(2**31 + 1001, 1, 1, device="cuda")
    pointers = gpu_pointers(gpu_torch, a)
    assert pointers[0].item() == a.data_ptr()
    assert all((pointers[i : i + 2**27 + 1].diff() == 4).all() for i in range(0, len(a), 2**27))


@pytest.mark.xdist_group("large")
def test_pointers_drive_cublas(gpu_torch):  # noqa: F811
    """The matrices lie a mebibyte apart, so that the last are past 2^32 bytes and 2^31 entries."""
    torch, count, n = gpu_torch, 9000, 8
    skip_without(torch, 10)
    a = torch.randn(count, n, n, device="cuda")
    lu = torch.empty_strided((count, n, n), (2**18, 1, n), device="cuda").copy_(a)
    pivots, info = (
        torch.full(shape, -1, dtype=torch.int32, device="cuda") for shape in [(count, n), (count,)]
    )
    cublas = Library(f"libcublas.so.{torch.version.cuda.split('.')[0]}", "cublas", "cublasCreate_v2")
    pointers = gpu_pointers(torch, lu)
    cublas.call("SgetrfBatched", cublas.handle, n, pointers, n, pivots, info, count)
    torch.cuda.synchronize()
    cublas.call("Destroy_v2", cublas.handle)
    assert not info.any()
    assert (lu_ratio(a, lu.contiguous(), pivots - 1) < LIMIT).all()


def test_pointers_are_written_on_the_callers_stream(gpu_torch):  # noqa: F811
    a = gpu_torch.empty(300, 2, 2, device="cuda")
    graph, pointers = captured(gpu_torch, lambda: gpu_pointers(gpu_torch, a))
    graph.replay()
    assert pointers.tolist() == [a.data_ptr() + 16 * i for i in range(300)]
