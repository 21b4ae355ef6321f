"""libshoal through ctypes."""

import ctypes
import importlib.util
import itertools
import os
import struct
import weakref
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple, Self

MAX_DIMS = 8
TEXT_BYTES = 8192
MOST_OPTIONS, MOST_ARRAYS = 4, 8
TYPE_NAMES = (
    *("float32", "float64", "complex64", "complex128", "int32", "int64"),
    *("int8", "int16", "uint8", "uint16", "uint32", "uint64", "float16", "bfloat16", "bool"),
)
TYPE_CODES = {name: code for code, name in enumerate(TYPE_NAMES, 1)}
ERRORS = {1: ValueError, 3: MemoryError}

Options = tuple[complex, ...]  # enumerations, counts and real numbers too


class Complex(ctypes.Structure):
    """shoal_complex"""

    _fields_ = (("real", c_double), ("imaginary", c_double))

    @classmethod
    def from_param(cls, value: Any) -> Self:
        return cls(value.real, value.imag)


class Signature(NamedTuple):
    """What follows an operation's context."""

    options: tuple[type, ...]
    arrays: int


OPERATIONS = {
    "lu_factor": Signature((), 4),
    "pivots_to_permutation": Signature((), 2),
    "lu_solve": Signature((c_int,), 5),
    "solve_triangular": Signature((c_int, c_int, c_int), 4),
    "trsm": Signature((c_int, c_int, c_int), 4),
    "solve": Signature((), 4),
    "inv": Signature((), 3),
    "det": Signature((), 3),
    "slogdet": Signature((), 4),
    "cholesky": Signature((c_int,), 3),
    "cho_solve": Signature((c_int,), 4),
    "solve_positive": Signature((c_int,), 4),
    "geqrf": Signature((), 4),
    "orgqr": Signature((), 4),
    "qr": Signature((), 4),
    "qr_r": Signature((), 3),
    "eigh": Signature((c_int, c_int, c_double, c_int), 4),
    "eigvalsh": Signature((c_int, c_int, c_double, c_int), 3),
    "svd": Signature((), 5),
    "svdvals": Signature((), 3),
    "pinv": Signature((c_double,), 3),
    "lstsq": Signature((c_double,), 7),
    "syrk": Signature((c_int, c_int, Complex, Complex), 3),
    "herk": Signature((c_int, c_int, c_double, c_double), 3),
    "threefry2x32": Signature((), 6),
    "random_split": Signature((c_uint64,), 2),
    "random_fold_in": Signature((), 3),
    "random_bits": Signature((c_uint64,), 2),
    "random_uniform": Signature((c_uint64, c_double, c_double), 2),
    "random_uniform_each": Signature((c_uint64,), 4),
    "random_normal": Signature((c_uint64,), 2),
    "random_bernoulli": Signature((c_uint64, c_int, c_int, c_double), 2),
    "random_bernoulli_each": Signature((c_uint64, c_int), 3),
    "random_randint": Signature((c_uint64, c_int64, c_int64), 2),
    "random_randint_each": Signature((c_uint64,), 4),
    "vbe_offsets": Signature((), 7),
    "generate_vbe_metadata": Signature((c_int, c_int, c_int), 8),
}


class View(ctypes.Structure):
    """shoal_array"""

    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("ndim", c_int32),
        ("shape", c_int64 * MAX_DIMS),
        ("strides", c_int64 * MAX_DIMS),
    )


NO_VIEW = View()
_PACKERS = [struct.Struct("Pii" + 2 * f"{n}q{8 * (MAX_DIMS - n)}x").pack for n in range(MAX_DIMS + 1)]


def make_view(address: int, type_name: str, shape: Sequence[int], strides: Sequence[int]) -> View:
    packed = _PACKERS[len(shape)](address, TYPE_CODES[type_name], len(shape), *shape, *strides)
    return View.from_buffer_copy(packed)


Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t, c_void_p)
Release = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_size_t, c_void_p)


class Allocator(ctypes.Structure):
    """shoal_allocator"""

    _fields_ = (("allocate", Allocate), ("release", Release), ("state", c_void_p))


def openblas_path() -> Path:
    """Found without importing its package, which would expose its symbols to SciPy's own copy."""
    spec = importlib.util.find_spec("scipy_openblas32")
    if spec is None or spec.origin is None:
        raise ImportError("Shoal needs the scipy-openblas32 package")
    return Path(spec.origin).parent / "lib" / "libscipy_openblas.so"


def load(path: Path) -> ctypes.CDLL:
    ctypes.CDLL(str(openblas_path()))
    loaded = ctypes.CDLL(str(path))
    for name in ("last_error", "version", "device"):
        getattr(loaded, f"shoal_{name}").restype = c_char_p
    loaded.shoal_close.restype = loaded.shoal_random_key.restype = None
    loaded.shoal_random_key.argtypes = (c_int64, c_void_p)
    loaded.shoal_operation_named.argtypes = (c_char_p, c_size_t)
    loaded.shoal_cache_folder.argtypes = (c_char_p, c_size_t)
    loaded.shoal_open.argtypes = (c_char_p, POINTER(c_void_p))
    after_context: dict[str, list[type]] = {
        "close": [],
        "device": [],
        "describe": [c_char_p, c_size_t],
        "set_stream": [c_void_p],
        "set_compile_only": [c_int],
        "set_threads": [c_int],
        "set_pivot_base": [c_int],
        "set_allocator": [Allocator],
        "allocate": [c_size_t, POINTER(c_void_p)],
        "free": [c_void_p],
        "copy": [c_void_p, c_void_p, c_size_t],
        "wait": [],
        "call_scratch": [c_void_p, POINTER(c_size_t)],
        "batch_pointers": [View, c_void_p],
    }
    for name, (options, arrays) in OPERATIONS.items():
        after_context[name] = [*options, *[View] * arrays]
    for name, types in after_context.items():
        getattr(loaded, f"shoal_{name}").argtypes = [c_void_p, *types]
    return loaded


PATH = Path(__file__).with_name("libshoal.so")
library = load(PATH)


class CallRecord(ctypes.Structure):
    """shoal_call"""

    _fields_ = (("operation", c_int), ("options", Complex * MOST_OPTIONS), ("arrays", View * MOST_ARRAYS))


def packed_options(operation: str, options: Options) -> list[complex]:
    """As shoal_call has them: a 64-bit integer is its high and low words."""
    packed = [
        complex(*divmod(int(option.real) % 2**64, 2**32)) if kind in (c_int64, c_uint64) else complex(option)
        for option, kind in zip(options, OPERATIONS[operation].options, strict=True)
    ]
    return packed + [0] * (MOST_OPTIONS - len(packed))


class Prepared:
    """A call that is fixed but for its arrays' addresses: `call_at(context.handle, address, *addresses)`.

    That gives a status, for `Context.check`.
    """

    def __init__(self, operation: str, options: Options, views: Sequence[View]) -> None:
        number = library.shoal_operation_named(operation.encode(), len(operation))
        self._record = CallRecord(
            number, tuple(map(Complex.from_param, packed_options(operation, options))), tuple(views)
        )
        self.address = ctypes.addressof(self._record)
        self.call_at = ctypes.CFUNCTYPE(c_int, *[c_void_p] * (2 + len(views)))(("shoal_call_at", library))

    def scratch_bytes(self, context: "Context") -> int:
        """What the call would take from a GPU's allocator. Addresses only number the arrays' memory."""
        size = c_size_t()
        context.check(library.shoal_call_scratch(context.handle, self.address, ctypes.byref(size)))
        return size.value


class Context:
    """shoal_context"""

    def __init__(self, device: str | None, source: ctypes.CDLL = library) -> None:
        self.library = source
        handle = c_void_p()
        self.check(source.shoal_open(device and device.encode(), ctypes.byref(handle)))
        self.handle = handle.value
        weakref.finalize(self, source.shoal_close, self.handle).atexit = False

    def check(self, status: int) -> None:
        if status:
            raise ERRORS.get(status, RuntimeError)(self.library.shoal_last_error().decode(errors="replace"))

    def call(self, function: str, *arguments: object) -> None:
        self.check(getattr(self.library, "shoal_" + function)(self.handle, *arguments))

    def describe(self) -> str:
        text = ctypes.create_string_buffer(TEXT_BYTES)
        self.call("describe", text, TEXT_BYTES)
        return os.fsdecode(text.value)

    def use_allocator(self, allocate: Callable[[int], int | None], release: Callable[[int], object]) -> None:
        self._allocator = Allocator(
            Allocate(lambda _state, size, _stream: allocate(size)),
            Release(lambda _state, memory, _size, _stream: release(memory)),
        )
        self.call("set_allocator", self._allocator)


def version() -> str:
    return str(library.shoal_version().decode())


def cache_folder() -> str:
    path = ctypes.create_string_buffer(TEXT_BYTES)
    Context("cpu").check(library.shoal_cache_folder(path, TEXT_BYTES))
    return os.fsdecode(path.value)


def devices() -> list[str]:
    """The devices that Shoal can open: "cpu", then "cuda:0", "cuda:1" and so on, and likewise "hip:0"."""
    found = ["cpu"]
    for driver in ("cuda", "hip"):
        for ordinal in itertools.count():
            try:
                Context(f"{driver}:{ordinal}")
            except RuntimeError:
                break
            found.append(f"{driver}:{ordinal}")
    return found
