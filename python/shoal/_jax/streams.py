"""Random keys that carry their own offsets, so that XLA sees those as data."""

import math
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np

from shoal._frameworks.base import Array, Output
from shoal._jax.primitive import Kernel

HIGH_MODE = 1


def _words(offsets: list[int]) -> Array:
    return np.array([divmod(offset, 2**32) for offset in offsets], np.uint32)


def _advanced(keys: Array, words: Array) -> Array:
    """Keys of four words, from keys of two or four, and the high and low words of a further offset."""
    high, low = words[..., 0], words[..., 1]
    if keys.shape[-1] == 4:
        low = low + keys[..., 3]
        high = high + keys[..., 2] + (low < keys[..., 3])
    return jnp.stack(jnp.broadcast_arrays(keys[..., 0], keys[..., 1], high, low), -1)


_advanced_at_once = jax.jit(_advanced)


def keys_from(keys: Array, offset: Array) -> Array:
    """Keys whose streams start at `offset`, a number or a traced integer."""
    if isinstance(offset, int):
        return _advanced_at_once(keys, _words([offset])[0])
    high = offset >> 32 if offset.dtype.itemsize == 8 else jnp.zeros_like(offset)
    return _advanced_at_once(keys, jnp.stack([high, offset]).astype(np.uint32))


def pieces_of(kernel: Kernel, devices: int) -> int:
    """Into how many equal runs of its first dimension one key's draw can be cut, for devices to share."""
    draws = kernel.operation.startswith("random_") and kernel.operation != "random_fold_in"
    if not draws or kernel.batch_dims or ("bernoulli" in kernel.operation and kernel.options[1] == HIGH_MODE):
        return 1
    shape = _shape_drawn(kernel)
    return math.gcd(shape[0], devices) if shape and 0 not in shape else 1


def _shape_drawn(kernel: Kernel) -> tuple[int, ...]:
    shape = kernel.results[0].shape
    return shape[:-1] if kernel.operation == "random_split" else shape


def draw_in_pieces(key: Array, *parameters: Array, kernel: Kernel, pieces: int) -> list[Array]:
    """The same values from a batch of keys, which XLA can shard."""
    ((shape, type_name),) = kernel.results
    rows, count = shape[0] // pieces, math.prod(_shape_drawn(kernel)) // pieces
    keys = _advanced(key, _words([piece * count for piece in range(pieces)]))
    cut = [x[None] if len(x) == 1 else x.reshape(pieces, rows, *x.shape[1:]) for x in parameters]
    (values,) = replace(kernel, batch_dims=1, results=(Output((rows, *shape[1:]), type_name),))(keys, *cut)
    return [values.reshape(shape)]
