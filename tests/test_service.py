"""What a process that runs for weeks meets: many streams, many calls, and sizes that must be refused."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import shoal
from tests.matrices import definite, normal
from tests.test_frameworks import need
from tests.test_process import output_of, start


def test_sixteen_threads_on_their_own_streams():
    torch = need("torch", "cuda")
    inputs = [
        torch.tensor(definite(normal((1, n, n), np.float32)), device="cuda") for n in (3, 20, 140, 1030)
    ]

    def work(_):
        with torch.cuda.stream(torch.cuda.Stream()):
            results = [
                f(a) for _ in range(3) for a in inputs for f in (shoal.inv, shoal.cholesky, shoal.eigvalsh)
            ]
            return [result.cpu() for result in results]

    torch.cuda.synchronize()
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(work, range(16)))
    expected = work(None)
    assert all(all(map(torch.equal, each, expected)) for each in results)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_memory_is_flat_over_100_000_calls(device):
    torch = need("torch", device) if device == "cuda" else None
    move = (lambda x: torch.tensor(x, device=device)) if torch else np.asarray
    inputs = [move(definite(normal((300, n, n), np.float32))) for n in (2, 5, 12)]
    functions = [shoal.inv, shoal.cholesky, shoal.qr, shoal.eigh, shoal.svdvals, shoal.syrk, shoal.slogdet]

    def sizes_after(calls):
        for call in range(calls):
            a = inputs[call % 3]
            functions[call % 7](a[: 1 + call % (293 if a.shape[-1] == 2 else 4)])
        return np.array([resident_bytes(), torch.cuda.memory_reserved() if torch else 0])

    before = sizes_after(20_000)
    assert (sizes_after(80_000) - before < 2 << 20).all()


def test_sizes_past_the_limits_are_refused_at_once():
    code = """
import resource, signal, numpy as np, shoal
from numpy.lib.stride_tricks import as_strided
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 30),) * 2)
signal.alarm(20)
names = "lu_factor inv det cholesky qr eigvalsh svdvals pinv syrk".split()
for shape in [(2**31, 2**29), (2**20, 2**20), (2**54, 3, 3)]:
    for function in [*map(vars(shoal).get, names), lambda a: shoal.lstsq(a, a[..., :1])]:
        try:
            function(as_strided(np.ones(1, "f4"), shape, [0] * len(shape)))
        except (ValueError, MemoryError):
            continue
        print("not refused", function, shape)
print(shoal.det(np.eye(3)))
"""
    assert output_of(start(code)) == "1.0"


def test_the_report_names_the_devices_and_the_cache(tmp_path, monkeypatch):
    def report():
        return subprocess.check_output([sys.executable, "-m", "shoal"], text=True)

    monkeypatch.setenv("SHOAL_CACHE_DIR", str(tmp_path))
    said = report()
    assert said.startswith(f"Shoal {shoal.__version__}")
    assert "OpenBLAS" in said
    assert f"kernel cache: {tmp_path}" in said
    for device in ("cuda:0", "hip:0"):
        assert (f"\n{device}\n" if device in shoal.devices() else f"{device} is not in use: ") in said
    tmp_path.chmod(0o777)
    assert "only this user can write to" in report()
