"""The example and the benchmark, run as users run them."""

import csv
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from bench.accuracy import LIMIT
from bench.problem import OPERATIONS, Problem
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


def test_guided_filter_refuses_clearly(tmp_path):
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
    result = run("-m", "bench", "--operations", *OPERATIONS, *options)
    assert result.returncode == 0, result.stderr
    assert "failed" not in result.stdout
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert [row["operation"] for row in rows] == OPERATIONS
    assert all(float(row["best peer / Shoal"]) > 0 for row in rows)
    assert Image.open(tmp_path / "out.png").width > 0


@pytest.mark.parametrize("operation", OPERATIONS)
def test_benchmark_notices_one_wrong_matrix(operation):
    from bench.ours import through_c

    problem = Problem(operation, "float64", 5, 40, 1, "column-major", "cpu")
    outputs = problem.outputs()
    through_c(problem, outputs).run()
    assert problem.worst_ratio(outputs) < LIMIT
    outputs[0][-1] *= 1.001
    assert not problem.worst_ratio(outputs) < LIMIT
