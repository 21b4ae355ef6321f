"""The examples and the benchmark, run as users run them."""

import csv
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from bench import cpu_libraries, ours, targets, timing
from bench.accuracy import LIMIT, precise, times
from bench.operations import OPERATIONS
from bench.problem import Problem
from tests.matrices import normal
from tests.test_process import ROOT


def run(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "I;16"])
def test_guided_filter_smooths_noise_and_keeps_an_edge(tmp_path, mode):
    clean = np.where(np.arange(60) < 30, 40, 215) * np.ones((40, 1))
    noisy = (clean + np.random.default_rng(0).normal(0, 6, clean.shape)).astype(np.uint8)
    image = (
        Image.fromarray(noisy.astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(noisy).convert(mode)
    )
    image.save(tmp_path / "my photo.png")
    result = run("examples/guided_filter.py", tmp_path / "my photo.png", "--output", tmp_path / "out.png")
    assert result.returncode == 0, result.stderr
    assert float(re.search(r"residual (\S+)", result.stdout)[1]) < LIMIT * 2**-24
    filtered = np.asarray(Image.open(tmp_path / "out.png"))[..., 0].astype(float)
    assert (filtered - clean)[:, :15].std() < 2
    assert (filtered[:, 30] - filtered[:, 29]).min() > 140


def test_edge_orientation_follows_rings(tmp_path):
    y, x = np.mgrid[-60:61, -80:81]
    distance = np.hypot(x, y)
    rings = np.where(distance < 50, 128 + 100 * np.sin(distance * np.pi / 5), 128)
    Image.fromarray(rings.astype(np.uint8)).save(tmp_path / "rings.png")
    result = run("examples/edge_orientation.py", tmp_path / "rings.png", "--output", tmp_path / "out.png")
    assert result.returncode == 0, result.stderr
    assert float(re.search(r"residual (\S+)", result.stdout)[1]) < LIMIT * 2**-24
    hue, _, value = np.moveaxis(np.asarray(Image.open(tmp_path / "out.png").convert("HSV")) / 255, -1, 0)
    tangent = np.arctan2(-y, x) / np.pi + 0.5
    on_rings = (distance > 15) & (distance < 45)
    assert abs((hue - tangent + 0.5) % 1 - 0.5)[on_rings].max() < 0.03
    assert value[on_rings].min() > 0.3
    assert not value[distance > 60].any()


def test_edge_orientation_of_one_pixel_is_black(tmp_path):
    Image.new("RGB", (1, 1), "red").save(tmp_path / "dot.png")
    result = run("examples/edge_orientation.py", tmp_path / "dot.png", "--output", tmp_path / "out.png")
    assert (result.returncode, result.stderr) == (0, "")
    assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[[0, 0, 0]]]


def test_patch_denoising_restores_stripes(tmp_path):
    clean = np.where(np.arange(43) % 10 < 5, 60, 190) * np.ones((30, 1))
    Image.fromarray(clean.astype(np.uint8)).save(tmp_path / "stripes.png")
    result = run("examples/patch_denoising.py", tmp_path / "stripes.png", "--output", tmp_path / "out.png")
    assert (result.returncode, result.stderr) == (0, "")
    before, after = map(float, re.findall(r"(\S+) dB", result.stdout))
    assert 19 < before < 21
    assert after > before + 10
    noisy, denoised = np.hsplit(np.asarray(Image.open(tmp_path / "out.png")), 2)
    assert abs(denoised - clean[..., None]).mean() < abs(noisy - clean[..., None]).mean() / 3


def test_examples_refuse_clearly(tmp_path):
    assert "the noise from" in run("examples/patch_denoising.py", "--noise", 0).stderr
    assert "the radius must be" in run("examples/edge_orientation.py", "--radius", -1).stderr
    photograph = tmp_path / "photo.png"
    assert "No such file" in run("examples/guided_filter.py", photograph).stderr
    Image.new("RGB", (4, 4)).save(photograph)
    assert "would replace it" in run("examples/guided_filter.py", photograph, "--output", photograph).stderr


def test_benchmark_writes_a_table_and_a_plot(tmp_path):
    options = [
        "--types",
        "float32",
        "--sizes",
        "5",
        "--batch",
        "40",
        "--repeats",
        "1",
        "--output",
        tmp_path / "out",
    ]
    result = run("-m", "bench", "--operations", *OPERATIONS, "--peers", "OpenBLAS", "NumPy", *options)
    assert result.returncode == 0, result.stderr
    assert "failed" not in result.stdout
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert [row["operation"] for row in rows] == list(OPERATIONS)
    assert all(float(row["best peer / Shoal"]) > 0 for row in rows)
    assert Image.open(tmp_path / "out.png").width > 0


@pytest.mark.parametrize("operation", OPERATIONS)
def test_benchmark_notices_one_wrong_matrix(operation):
    problem = Problem(operation, "float64", 5, 40, 1, "column-major", "cpu")
    outputs = problem.outputs()
    ours.through_c(problem, outputs).run()
    assert problem.worst_ratio(outputs) < problem.facts.limit
    outputs[0][-1] *= 1.001
    assert not problem.worst_ratio(outputs) < problem.facts.limit


@pytest.mark.parametrize("operation", ["svd", "pinv", "lstsq"])
def test_benchmark_checks_every_result_at_a_short_rank(operation):
    problem = Problem(operation, "complex64", 5, 40, 2, "row-major", "cpu")
    problem.matrices[..., 1] = problem.matrices[..., 0]
    outputs = problem.outputs()
    for spoiled in outputs[:-1]:
        ours.through_c(problem, outputs).run()
        assert problem.worst_ratio(outputs) < problem.facts.limit
        spoiled[-1] += 1
        assert not problem.worst_ratio(outputs) < problem.facts.limit


@pytest.mark.sampled(2)
@pytest.mark.parametrize("cases", [["--workloads"], ["--cases", 1]])
def test_survey_checks_and_compares_every_interface(cases):
    options = ["--device", "cpu", "--mebibytes", 0.01, "--operations", "lstsq", "inv"]
    result = run("-m", "bench.survey", *options, *cases)
    assert result.returncode == 0, result.stderr
    assert "failed" not in result.stdout
    assert all(f"| {interface} | 2 |" in result.stdout for interface in ("C", "NumPy", "PyTorch", "JAX"))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_residuals_products_are_as_close_as_long_doubles(dtype):
    a = precise(normal((2, 20, 300), dtype)) * np.logspace(-300, 300, 20)[:, None] / 3
    b = precise(normal((2, 300, 17), dtype, 1)) * 1e200
    assert (abs(times(a, b) - a @ b) <= 2**-61 * (abs(a) @ abs(b))).all()


def test_a_failing_peer_does_not_end_the_benchmark(capsys):
    timers = {"broken": lambda: 1 / 0, "lacking": lambda: None, "sound": lambda: 5}
    assert timing.peer_times(None, timers) == {"sound": 5}
    assert "broken failed" in capsys.readouterr().out


@pytest.mark.parametrize("type_name", ["float32", "complex128"])
@pytest.mark.parametrize("table", ["LOOPS", "DIVIDING_LOOPS", "GESDD_LOOPS"])
def test_benchmarks_loops_over_lapack_do_the_whole_job(table, type_name):
    loops = getattr(cpu_libraries, table)
    for operation in loops:
        problem = Problem(operation, type_name, 30, 5, 1, "row-major", "cpu")
        results, _ = cpu_libraries.openblas_peer(problem, loops).run()
        results = [x.mT if x.shape == (5, 30, 30) else x for x in results]
        if operation == "lu_factor":
            results[1] -= 1
        if operation == "cholesky":
            results[0] = np.tril(results[0])
        if operation == "lstsq":
            results[1][:] = 0
        if operation == "syrk":
            results[0] = np.tril(results[0]) + np.tril(results[0], -1).mT
        assert problem.worst_ratio(results) < problem.facts.limit, operation


def test_targets_that_are_not_listed():
    def h100(operation, type_name, n):
        return targets.h100_target(Problem(operation, type_name, n, 1, 1, "row-major", "cuda"))

    assert h100("orgqr", "float32", 2) == h100("geqrf", "float32", 3) == 0.0368
    assert h100("qr", "complex64", 32) == 4 * h100("qr", "float32", 32)
    assert 1.5 * h100("eigh", "float64", 16) < h100("eigh", "float64", 17) < 1.5 * h100("eigh", "float64", 32)
    assert h100("solve_positive", "float32", 8) == h100("cho_solve", "float32", 8) == 0.173
    assert (h100("cholesky", "float64", 64), h100("svd", "complex64", 4)) == (34.9, 0.6)
    assert np.isnan(h100("eigvalsh", "float32", 3))
    times = {"copy": 1, "OpenBLAS": 800, "OpenBLAS syevd": 400, "MKL": 150}
    for operation, n, expected in [
        ("eigh", 8, 50),
        ("eigh", 32, 75),
        ("eigh", 33, 200),
        ("syrk", 33, np.nan),
    ]:
        problem = Problem(operation, "float32", n, 1, 1, "row-major", "cpu")
        np.testing.assert_equal(targets.cpu_target(problem, times), expected)
