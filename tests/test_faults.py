"""Faults at every point that can have one, and the limits of the caches. The driver `idle` runs no kernel."""

import ctypes
import itertools
import os
import signal
import time

import numpy as np
import pytest

import shoal
from shoal import _frameworks, _library
from shoal._frameworks.numpy import Adapter
from tests import backends, kernel_families
from tests.matrices import definite, normal, same_bits
from tests.subjects import RESULTS
from tests.test_process import output_of, start

pytestmark = pytest.mark.sanitized
MOST_NEW_KERNELS, CAPTURED_STREAM = 4096, 1 << 20
# These have thousands of launches, or allocate outside the call.
LEFT_OUT = ["eigh spread over blocks", "svd spread over blocks", "batch pointers"]
ordinals = itertools.count(1)


def counter(name):
    return ctypes.c_int.in_dll(backends.emulated_library(), f"emulated_{name}")


@pytest.fixture
def use(monkeypatch, tmp_path):
    """Sends NumPy's arrays to a device, by default a new one with no kernels in memory or on disk."""

    def use(device=None):
        adapter = Adapter()
        adapter.signature = lambda array: None
        if device is None:
            device = f"idle:{next(ordinals)}"
            monkeypatch.setenv("SHOAL_CACHE_DIR", str(tmp_path / device))
        adapter._context = _library.Context(device, backends.emulated_library())
        monkeypatch.setitem(_frameworks.adapters, "numpy", adapter)
        return adapter._context

    return use


def with_each_fault(call, prepare=lambda: None):
    """Gives the results of the calls that survive their fault, and of one that follows each that does not."""
    for place in itertools.count(1):
        prepare()
        held = counter("allocations").value
        counter("fault_in").value = place
        try:
            result, said = call(), None
        except (MemoryError, RuntimeError) as error:
            result, said = None, str(error)
        unused, counter("fault_in").value = counter("fault_in").value, 0
        assert counter("allocations").value == held
        assert said is None or any(
            words in said for words in ("no memory for", "no shared memory", "told to fail")
        )
        yield result if said is None else call()
        if unused:
            assert place > 1
            return


@pytest.mark.parametrize("family", [name for name in kernel_families.FAMILIES if name not in LEFT_OUT])
def test_a_first_call_survives_any_fault(use, family):
    def call():
        kernel_families.FAMILIES[family](
            lambda rows, columns=None: np.zeros((2, rows, columns or rows), "f4")
        )

    assert len(list(with_each_fault(call, use))) > 4


@pytest.mark.parametrize(("device", "n"), [("cpu", 3), ("cpu", 70), ("emu32:0", 13)])
def test_results_are_right_after_any_fault(use, device, n):
    use(device)
    a = normal((2, n, n), np.complex64)
    expected = RESULTS["eigh"](a)
    for results in with_each_fault(lambda: RESULTS["eigh"](a)):
        assert all(map(same_bits, results, expected))


def test_the_route_survives_any_fault(use):
    use("emu32:2")
    a = definite(normal((1, 129, 129), np.complex128))
    expected = shoal.cholesky(a)
    assert all(
        np.allclose(factor, expected, 1e-12, 1e-12) for factor in with_each_fault(lambda: shoal.cholesky(a))
    )


def test_loaded_kernels_stay_under_their_limit_but_for_those_in_graphs(use, monkeypatch):
    context = use()
    monkeypatch.setenv("SHOAL_CACHE_DIR", "/proc/none")
    a, counts = np.zeros((1, 80, 80), "f4"), []
    context.call("set_stream", CAPTURED_STREAM)
    shoal.det(a)
    context.call("set_stream", None)
    for rows, columns in itertools.product(range(1, 70), repeat=2):
        shoal.lu_factor(a[:, :rows, :columns])
        counts.append(counter("modules").value)
    assert min(counts) < 10 < MOST_NEW_KERNELS - 100 < max(counts) < MOST_NEW_KERNELS + 10
    shoal.det(a)
    assert counter("modules").value == counts[-1]


def test_the_disk_keeps_the_kernels_used_last_and_other_files(use, monkeypatch, tmp_path):
    def call(n):
        use()
        monkeypatch.setenv("SHOAL_CACHE_DIR", str(tmp_path))
        before = set(tmp_path.iterdir())
        shoal.det(np.eye(n))
        time.sleep(0.02)  # the file system's clock is coarse
        return set(tmp_path.iterdir()) - before

    (first,) = call(2)
    monkeypatch.setenv("SHOAL_CACHE_MEBIBYTES", str(3.5 * first.stat().st_size / 2**20))
    draft = "0123456789abcdef.kernel.%016x.draft"
    kept = {tmp_path / name for name in ("notes.kernel", "0123456789abcdef.kernels", draft % 1)}
    for path in (*kept, tmp_path / (draft % 2)):
        path.write_bytes(bytes(10_000))
        if path.name != draft % 1:
            os.utime(path, (0, 0))
    second, third = call(3), call(4)
    assert not call(2)
    assert len(second) == 1
    fourth = call(5)
    assert set(tmp_path.iterdir()) == kept | {first} | third | fourth


ON_A_DRIVER = """
import ctypes, os, signal, numpy as np, shoal
from tests import backends
def use(device):
    context = shoal._library.Context(device, backends.emulated_library())
    shoal._frameworks.adapters["numpy"] = backends.Backend(device, context)
def attempt():
    try:
        return shoal.det(np.eye(2) * 2)
    except RuntimeError as error:
        return error
"""


def test_a_missing_nvrtc_and_a_driver_that_is_too_old_are_named():
    code = """
use("nvrtc:90")
for version in (11, 12):
    ctypes.c_int.in_dll(backends.emulated_library(), "emulated_cuda").value = version
    print(attempt())
use("cpu")
print(attempt())
"""
    old, missing, result = output_of(start(ON_A_DRIVER + code, CUDA_HOME="/none")).splitlines()
    assert "driver is for CUDA 11" in old
    assert "libnvrtc.so.12 is missing: pip install nvidia-cuda-nvrtc-cu12" in missing
    assert result == "4.0"


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_full_disk_or_a_death_while_writing_leaves_no_kernel(tmp_path, is_killed):
    code = ON_A_DRIVER + 'use("idle")\nprint(type(attempt()).__name__)'
    limit = f"""
import resource, signal
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if is_killed else "SIG_IGN"})
"""
    first = start(limit + code, SHOAL_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    assert (first.communicate()[0], first.returncode) == (
        ("", -signal.SIGXFSZ) if is_killed else ("float64\n", 0)
    )
    assert [path.suffix for path in tmp_path.iterdir()] == [".draft"] * is_killed
    assert output_of(start(code, SHOAL_CACHE_DIR=str(tmp_path))) == "float64"
    assert len(list(tmp_path.glob("*.kernel"))) == 1


def test_an_nvrtc_that_is_too_old_for_the_gpu_is_named(use):
    import nvidia

    for path in nvidia.__path__:
        backends.load_nvrtc_under(path)
    use("nvrtc:990")
    with pytest.raises(
        RuntimeError, match=r"det: NVRTC 13\.\d+ does not know this GPU, sm_990: install a newer"
    ):
        shoal.det(np.eye(2))


def test_precompiling_covers_a_later_call_and_runs_nothing(use, monkeypatch):
    def work(a, b, **options):
        return shoal.lu_solve(shoal.lu_factor(a.mT), b), shoal.eigh(a), shoal.solve(a, b, **options)

    device = f"idle:{next(ordinals)}"
    monkeypatch.setattr(
        "shoal._precompile.Context", lambda name: _library.Context(name, backends.emulated_library())
    )
    for n in (3, 20, 300):
        shapes, before = [(5, n, n), (5, n, 2)], counter("modules").value
        shoal.precompile(work, *shapes, dtype="complex64", device=device, assume_a="pos", check=True)
        compiled = counter("modules").value
        use(device)
        work(*(np.zeros(shape, "complex64") for shape in shapes), assume_a="pos")
        assert counter("modules").value == compiled > before
    shoal.precompile(shoal.svd, (10**9, 8, 8), device=device)
    with pytest.raises(ValueError, match="the CPU compiles nothing"):
        shoal.precompile(shoal.det, (2, 2), device="cpu")
