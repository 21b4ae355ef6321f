"""Every back end behind the NumPy interface, so that one test serves them all."""

import ctypes
import functools
import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from shoal import _library
from shoal._frameworks import numpy as numpy_framework

BUILD = Path(os.environ.get("SHOAL_TEST_BUILD", Path(__file__).parents[1] / "build"))

# These need the address sanitizer loaded before Python, as ./test does.
SANITIZED = {"cpu-sanitized": "cpu", "emu32": "emu32:0", "emu64": "emu64:1"}
PLAIN = ["cpu", "cpu-avx2", "cpu-baseline", "cuda", "hip"]
GUARD = 64


def is_sanitized():
    return "libasan" in os.environ.get("LD_PRELOAD", "")


@functools.cache
def emulated_library():
    return _library.load(BUILD / "tests" / "libshoal_emulated.so")


def load_nvrtc_under(folder):
    """An installed libshoal finds pip's NVRTC beside it; the test library is elsewhere."""
    for name in ("libnvrtc-builtins.so.13*", "libnvrtc.so.13"):
        for path in Path(folder).glob(f"cu13/lib/{name}"):
            ctypes.CDLL(str(path))


def library_limited_to(instruction_set):
    """The library chooses as it is loaded, so this loads a copy."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SHOAL_CPU=instruction_set):
        return _library.load(Path(shutil.copy(_library.PATH, folder)))


@functools.cache
def open_context(name):
    if name in SANITIZED:
        return _library.Context(SANITIZED[name], emulated_library())
    if name.startswith("cpu-"):
        return _library.Context("cpu", library_limited_to(name.removeprefix("cpu-")))
    return _library.Context(name)


class Mirror:
    """An array's memory on a device, with the same strides and alignment, between guard zones."""

    def __init__(self, context, array, guard):
        self.context = context
        low, high = np.lib.array_utils.byte_bounds(array) if array.size else (0, 0)
        self.host = (
            np.frombuffer((ctypes.c_ubyte * (high - low)).from_address(low), np.uint8)
            if low
            else np.empty(0, np.uint8)
        )
        self.start = guard + low % 16 // array.itemsize * array.itemsize
        self.sent = np.concatenate(
            [np.full(self.start, 0xA5, np.uint8), self.host, np.full(guard, 0xA5, np.uint8)]
        )
        self.memory = ctypes.c_void_p()
        context.call("allocate", self.sent.size, ctypes.byref(self.memory))
        context.call("copy", self.memory, self.sent.ctypes.data, self.sent.size)
        address = self.memory.value + self.start + array.ctypes.data - low if array.size else 0
        self.view = numpy_framework.strided_view(address, array)
        self.array = array

    def bring_back(self, written):
        """Checks that nothing changed but the elements of an output."""
        received = np.empty_like(self.sent)
        self.context.call("copy", received.ctypes.data, self.memory, received.size)
        self.context.call("free", self.memory)
        self.context.call("wait")
        if written and self.array.size:
            offset = self.start + self.array.ctypes.data - self.host.ctypes.data
            sent, result = (
                np.ndarray(self.array.shape, self.array.dtype, whole, offset, self.array.strides)
                for whole in (self.sent, received)
            )
            self.array[...] = sent[...] = result
        assert np.array_equal(received, self.sent), "memory outside the outputs was written"


class Backend(numpy_framework.Adapter):
    """Takes the place of NumPy's adapter."""

    def __init__(self, name, context=None):
        self.name = name
        self._context = context or open_context(name)
        self.is_gpu = not name.startswith("cpu")
        self.junk = 0x7B  # what outputs hold beforehand: large, but not the NaN that some tests expect
        self.arrange = lambda array: array  # the layout that outputs get

    def signature(self, array):
        """A replay would pass by the mirrors."""
        return None

    def affordable(self, batch):
        """An emulator has time for only some of a batch of large matrices."""
        step = batch.size // 100_000 + 1 if self.name.startswith("emu") else 1
        return batch[::step].copy()

    def empty(self, output, like):
        array = np.empty(*output)
        array.reshape(-1).view(np.uint8)[...] = self.junk
        return self.arrange(array)

    def run(self, operation, options, inputs, outputs, spare):
        self.inputs = len(inputs)
        return super().run(operation, options, inputs, outputs, spare)

    def call(self, context, operation, options, arrays):
        guard = 0 if self.name in SANITIZED else GUARD  # the sanitizer's own zones catch reads too
        self.mirrors = {id(array): None for array in arrays}
        for array in arrays:
            self.mirrors[id(array)] = self.mirrors[id(array)] or Mirror(context, array, guard)
        try:
            super().call(context, operation, options, arrays)
        finally:
            outputs = {id(array) for array in arrays[self.inputs :]}
            for key, mirror in self.mirrors.items():
                mirror.bring_back(written=key in outputs)
            self.mirrors = {}

    def view(self, array):
        mirror = getattr(self, "mirrors", {}).get(id(array))
        return mirror.view if mirror else super().view(array)
