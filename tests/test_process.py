"""Threads, forks and the kernel cache."""

import operator
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl

import shoal
from shoal import _frameworks
from tests import backends
from tests.matrices import definite, normal, same_bits

ROOT = Path(__file__).parents[1]


def start(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.Popen(
        command, cwd=ROOT, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    )


def output_of(process):
    try:
        output = process.communicate(timeout=120)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return output.strip()


@pytest.mark.only("cpu", "cuda", "emu32")
def test_many_threads_at_once(backend, monkeypatch):
    class PerCall(backends.Backend):
        def run(self, *arguments):
            return backends.Backend(backend.name).run(*arguments)

    monkeypatch.setitem(_frameworks.adapters, "numpy", PerCall(backend.name))
    inputs = [normal((16, n, n), np.float32, seed) for seed in range(4) for n in (2, 11, 19, 135)]
    work = [partial(shoal.inv, a) for a in inputs]
    work += [partial(shoal.eigvalsh, normal((16, 13, 13), np.complex64, seed)) for seed in range(4)]
    with ThreadPoolExecutor(len(work)) as pool:
        results = list(pool.map(operator.call, work))
    assert all(same_bits(result, call()) for result, call in zip(results, work, strict=True))


@pytest.mark.parametrize(("n", "batch"), [(3, 100_000), (24, 1700), (75, 4), (75, 8), (135, 16), (200, 25)])
def test_cpu_threads_do_not_change_bits(n, batch, monkeypatch):
    a = normal((batch, n, n), np.float64)
    results = []
    for threads in (1, 2, 0):
        context = shoal._library.Context("cpu")
        context.call("set_threads", threads)
        monkeypatch.setitem(_frameworks.adapters, "numpy", backends.Backend("cpu", context))
        factors = [shoal.qr(a).Q, shoal.eigh(a).eigenvectors, shoal.cholesky(definite(a)), shoal.svd(a).U]
        results.append(np.array([shoal.inv(a), *factors]))
    assert all(same_bits(result, results[0]) for result in results)


def test_calls_that_give_openblas_different_threads_keep_their_bits():
    few, many = normal((1, 520, 520), np.float64), normal((4, 520, 520), np.float64)
    work = [partial(shoal.inv, few), partial(shoal.inv, many)]
    with ThreadPoolExecutor(4) as pool:
        expected = [pool.submit(call).result() for call in work]  # each thread has its own setting of OpenMP
        assert all(map(same_bits, pool.map(operator.call, work * 6), expected * 6))


def test_openblas_gets_its_threads_back():
    with threadpoolctl.threadpool_limits(2, "blas"):
        before = threadpoolctl.threadpool_info()
        shoal.det(np.eye(300))
        assert threadpoolctl.threadpool_info() == before


def test_cpu_call_after_fork():
    code = """
import os, numpy as np, shoal
shoal.devices()
inputs = [np.tile(np.eye(n), (2_000_000 // n**2, 1, 1)) for n in (4, 200)]
functions = [shoal.det, shoal.eigvalsh, lambda a: shoal.qr(a, "r").sum(-1)]
works = lambda: all((function(a) == 1).all() for a in inputs for function in functions)
assert works()
if os.fork() == 0:
    import signal; signal.alarm(30)
    os._exit(7 if works() else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert output_of(start(code, OMP_NUM_THREADS="4")) == "7"


def test_fork_during_a_call_that_has_openblas_threads():
    code = """
import os, threading, numpy as np, shoal
a = shoal.inv(np.eye(800))
worker = threading.Thread(target=lambda: [shoal.inv(a) for _ in range(10)])
worker.start()
while worker.is_alive():
    if os.fork() == 0:
        import signal; signal.alarm(30)
        os._exit(int(shoal.det(np.eye(300)) != 1))
    assert os.wait()[1] == 0
print("done")
"""
    assert output_of(start(code, OMP_NUM_THREADS="2")) == "done"


def test_cpu_call_in_a_forked_child_that_imports_shoal_itself():
    pytest.importorskip("torch")
    code = """
import os, signal, numpy as np, torch
torch.ones(10_000_000).sum()
if os.fork() == 0:
    signal.alarm(30)
    import shoal
    os._exit(7 if (shoal.det(np.tile(np.eye(4), (200_000, 1, 1))) == 1).all() else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert output_of(start(code, OMP_NUM_THREADS="2")) == "7"


def test_no_address_space_is_an_error_that_passes():
    code = """
import resource, numpy as np, shoal
small, large = np.tile(np.eye(4), (20_000, 1, 1)), np.eye(300)
shoal.det(small[0])
limits = resource.getrlimit(resource.RLIMIT_AS)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (4 << 20), limits[1]))
print(shoal.det(small).min())
try:
    shoal.det(large)
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(shoal.det(large))
"""
    assert output_of(start(code, OMP_NUM_THREADS="4")).split() == ["1.0", "1.0"]


def test_openblas_keeps_the_buffer_that_spares_later_calls_a_check():
    code = """
import resource, numpy as np, shoal
shoal.solve_triangular(np.eye(50), np.ones(50))
large = np.eye(200, dtype=complex)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (8 << 20),) * 2)
print(shoal.det(large).real, shoal.svdvals(large).max())
"""
    assert output_of(start(code)).split() == ["1.0", "1.0"]


@pytest.fixture
def use_cache(backend, tmp_path):
    """Runs a kernel in each of some new processes."""
    code = f"""
import shoal
from tests.backends import Backend
shoal._frameworks.adapters["numpy"] = Backend("{backend.name}")
print(shoal.det([[2, 0], [0, 3]]))
"""

    def use(folder=tmp_path / "new" / "cache", processes=1, prelude=""):
        started = [start(prelude + code, SHOAL_CACHE_DIR=str(folder)) for _ in range(processes)]
        assert [output_of(process) for process in started] == ["6.0"] * processes
        return list(folder.glob("*"))

    return use


@pytest.mark.only("emu32", "cuda")
def test_processes_share_one_private_cache(use_cache):
    (file,) = use_cache(processes=8)
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    written = file.stat().st_ino
    assert use_cache()[0].stat().st_ino == written


@pytest.mark.only("emu32", "cuda")
def test_damaged_or_exposed_cache_files_are_replaced(use_cache):
    (file,) = use_cache()
    whole = file.read_bytes()
    for damaged, mode in [
        (whole[:100], 0o600),
        (whole[:500] + b"?" * 8 + whole[508:], 0o600),
        (b"", 0o600),
        (b"\x7fELF of another program" * 100, 0o600),
        (whole, 0o666),
    ]:
        file.write_bytes(damaged)
        file.chmod(mode)
        before = file.stat().st_ino
        assert use_cache() == [file]
        assert file.stat().st_ino != before


@pytest.mark.only("emu32", "cuda")
def test_unusable_caches_are_passed_over(use_cache, tmp_path):
    (tmp_path / "file").touch()
    assert use_cache(tmp_path / "file" / "cache") == []
    (tmp_path / "exposed").mkdir()
    (tmp_path / "exposed").chmod(0o777)
    assert use_cache(tmp_path / "exposed") == []
    assert use_cache(Path("/proc/self/read-only")) == []


@pytest.mark.only("emu32", "cuda")
def test_a_gpu_is_refused_after_a_fork_and_the_parent_keeps_it(backend):
    code = f"""
import os, signal, numpy as np, shoal
from tests.backends import Backend
on_cpu = shoal._frameworks.adapter_for("numpy")
shoal._frameworks.adapters["numpy"] = Backend("{backend.name}")
shoal.det(np.eye(2))
if os.fork() == 0:
    signal.alarm(30)
    try:
        shoal.det(np.eye(2))
    except RuntimeError as error:
        shoal._frameworks.adapters["numpy"] = on_cpu
        print(error, shoal.det(np.eye(2)), flush=True)
    os._exit(0)
os.wait()
print(shoal.det(np.eye(2) * 2))
"""
    child, parent = output_of(start(code)).splitlines()
    assert "cannot be used after a fork" in child
    assert (child[-3:], parent) == ("1.0", "4.0")
