"""Fits many small ridge regressions, each device drawing and solving only its own share of them.

With no GPU:      JAX_NUM_CPU_DEVICES=4 python examples/sharded_regressions.py
In two processes: add --coordinator 127.0.0.1:7000 --processes 2 --process 0, and likewise 1
"""

import argparse
import re
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import shoal

Array = Any
SAMPLES, FEATURES, NOISE = 64, 8, 0.1


def problems(key: Array, count: int) -> tuple[Array, Array, Array]:
    """Designs, true weights and observations. They are the same on any number of devices."""
    design_key, weight_key, noise_key = shoal.random.split(key, 3)
    x = shoal.random.normal(design_key, (count, SAMPLES, FEATURES))
    weights = shoal.random.normal(weight_key, (count, FEATURES, 1))
    return x, weights, x @ weights + NOISE * shoal.random.normal(noise_key, (count, SAMPLES, 1))


def squared_error(ridge: Array, x: Array, weights: Array, y: Array) -> Array:
    """Plain JAX, which `install()` sends to Shoal."""
    fitted = jnp.linalg.solve(x.mT @ x + ridge * jnp.eye(FEATURES), x.mT @ y)
    return jnp.mean((fitted - weights) ** 2)


def gathers(program: Any) -> int:
    return len(re.findall(r"all-gather(?:-start)?\(", program.as_text()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--count", type=int, default=16384, help="of regressions")
    parser.add_argument("--coordinator", help="host:port of process 0")
    parser.add_argument("--processes", type=int)
    parser.add_argument("--process", type=int)
    options = parser.parse_args()

    shoal.jax.install()
    if options.coordinator:
        jax.distributed.initialize(
            options.coordinator,
            options.processes,
            options.process,
            coordinator_bind_address=options.coordinator,
        )
    devices = jax.device_count()
    if options.count < 1 or options.count % devices:
        parser.error(f"the count must be a positive multiple of {devices}, the number of devices")
    mesh = jax.make_mesh((devices,), ("batch",), (AxisType.Auto,))

    key = shoal.random.key(0)
    draw = jax.jit(
        partial(problems, count=options.count), out_shardings=NamedSharding(mesh, PartitionSpec("batch"))
    )
    drawing = draw.lower(key).compile()
    data = drawing(key)
    fitting = jax.jit(jax.value_and_grad(squared_error)).lower(1.0, *data).compile()
    error, slope = jax.device_get(fitting(1.0, *data))
    print(f"devices: {devices}, regressions on each: {len(data[0].addressable_shards[0].data)}")
    print(f"gathers: {gathers(drawing) + gathers(fitting)}")
    print(f"mean squared error: {error:.4e}, derivative by the ridge: {slope:.4e}")


if __name__ == "__main__":
    main()
