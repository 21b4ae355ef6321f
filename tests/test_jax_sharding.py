"""Several CPU devices, and several processes."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("jax")
ROOT = Path(__file__).parents[1]


def start(devices, *arguments):
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)


def outputs_of(*processes):
    try:
        outputs = [process.communicate(timeout=240)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert not any(process.returncode for process in processes), "".join(outputs)
    return outputs


def test_four_devices():
    outputs_of(
        start(4, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--backends", "cpu", "tests/jax_sharded.py")
    )


def test_two_processes_give_what_one_device_does():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    example = ["examples/sharded_regressions.py", "--count", 256]
    joined = [
        start(2, *example, "--coordinator", address, "--processes", 2, "--process", i) for i in range(2)
    ]
    alone, *together = outputs_of(start(1, *example), *joined)

    def figures(output):
        return [float(figure) for figure in re.search(r"error: (\S+), .* ridge: (\S+)", output).groups()]

    for output in together:
        assert "devices: 4, regressions on each: 64" in output
        assert "gathers: 0" in output
        assert figures(output) == pytest.approx(figures(alone), rel=1e-3)
