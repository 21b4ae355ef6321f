"""What test_hip.py runs, each in a process of its own, given RUNTIME FUNCTION [ARGUMENT...]."""

import ctypes
import sys

import numpy as np
import pytest

import shoal
from shoal import _frameworks
from shoal._library import NO_VIEW, Context, make_view
from tests import backends, kernel_families


def use(device):
    _frameworks.adapters["numpy"] = backends.Backend("hip", Context(device))


def allocated(context, size):
    memory = ctypes.c_void_p()
    context.call("allocate", size, ctypes.byref(memory))
    return memory.value


def determinants(context, address, count=1):
    """Of one 1×1 matrix, which the whole batch shares."""
    a = make_view(address, "float32", (count, 1, 1), (0, 1, 1))
    context.call("det", a, make_view(allocated(context, 4 * count), "float32", (count,), (1,)), NO_VIEW)


def call_every_family(runtime, device, dtype):
    use(device)
    kernel_families.call_every_family(dtype)


def fill_shared_memory(runtime):
    """This kernel takes all that it is offered."""
    use("hip:0")
    shoal.eigvalsh(np.zeros((1, 127, 127)))


def drive(runtime):
    assert [name for name in shoal.devices() if name.startswith("hip")] == ["hip:0", "hip:1", "hip:2"]
    with pytest.raises(RuntimeError, match="cannot use hip:3: the number of AMD GPUs is 3"):
        Context("hip:3")

    runtime.hipSetDevice(2)
    gpu, host = Context("hip:1"), np.ones(1, np.float32)
    matrix = allocated(gpu, 4)
    gpu.call("set_stream", 1234)
    determinants(gpu, matrix, 2**33 + 1)
    assert 0 < ctypes.c_longlong.in_dll(runtime, "mock_threads").value - 2**33 <= 1024
    assert ctypes.c_void_p.in_dll(runtime, "mock_stream").value == 1234

    with pytest.raises(MemoryError, match="HIP failed to allocate: out of memory"):
        allocated(gpu, 2**50)
    with pytest.raises(ValueError, match="a is on hip:1, but the context is on hip:0"):
        determinants(Context("hip"), matrix)
    with pytest.raises(ValueError, match="a is in host memory, but the context is on hip:1"):
        determinants(gpu, host.ctypes.data)
    assert shoal.det(2 * np.eye(2)) == 4

    device = ctypes.c_int()
    runtime.hipGetDevice(ctypes.byref(device))
    assert device.value == 2, "the thread's device is as it was"
    assert runtime.hipGetLastError() == 0, "no error is left for a framework to find"


def refuse(runtime, version, words):
    ctypes.c_int.in_dll(runtime, "mock_version").value = int(version)
    with pytest.raises(RuntimeError, match=words):
        determinants(context := Context("hip"), allocated(context, 4))
    best = Context(None)
    assert not best.library.shoal_device(best.handle).startswith(b"hip")


if __name__ == "__main__":
    globals()[sys.argv[2]](ctypes.CDLL(sys.argv[1]), *sys.argv[3:])
