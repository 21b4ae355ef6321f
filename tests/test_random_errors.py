"""What the random functions refuse, in Python and in C."""

import numpy as np
import pytest

from shoal import random
from shoal._frameworks.numpy import strided_view

KEY, KEYS = random.key(42), random.key([1, 2, 3])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: random.key(2**64), ValueError, "key: seed is 18446744073709551616"),
        (lambda: random.key(1.5), TypeError, "seed has type float"),
        (lambda: random.key(1, "tpu"), ValueError, "device is 'tpu'"),
        (lambda: random.bits(7), ValueError, r"key has the shape \(\), expected \[..., 2\]"),
        (lambda: random.bits(KEY.astype(int)), TypeError, "key has type int64, expected uint32"),
        (lambda: random.bits(KEY, 3, "int32"), TypeError, "the result has type int32"),
        (lambda: random.bits(KEY, -1), ValueError, "an extent is -1"),
        (lambda: random.bits(KEY, offset=-1), ValueError, "offset is -1"),
        (lambda: random.bits(KEY, 2, offset=2**64 - 1), ValueError, "pass the stream's end"),
        (lambda: random.fold_in(KEY, 2**32), ValueError, "data is 4294967296"),
        (lambda: random.fold_in(KEYS, [1, 2]), ValueError, "do not broadcast"),
        (lambda: random.uniform(KEY, 3, None, np.zeros((2, 3))), ValueError, "minval has the shape"),
        (lambda: random.uniform(KEY, 3, None, 1j), TypeError, "minval has type complex128"),
        (lambda: random.bernoulli(KEY, mode="best"), ValueError, "mode is 'best'"),
        (lambda: random.bernoulli(KEY, mode="high", offset=1), ValueError, "takes no offset"),
        (lambda: random.randint(KEY, 2, np.zeros(2), 5), TypeError, "minval has type float64"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.only("cpu", "emu")
@pytest.mark.parametrize(
    ("function", "options", "key", "result", "message"),
    [
        ("bits", (), KEY, np.zeros(3, "f4"), "random_bits: result has type float32, expected an unsigned"),
        ("normal", (), KEY, np.zeros(3, "i4"), "result has type int32"),
        ("uniform", (0, 1), KEY, np.zeros(3, "c8"), "result has type complex64"),
        ("bernoulli", (0, 5, 0.5), KEY, np.zeros(3, bool), "p has type int32"),
        ("randint", (0, 1), KEY, np.zeros(3, bool), "result has type bool"),
        ("bits", (), KEYS.T, np.zeros(2, "u4"), "key has 3 entries, expected 2"),
        ("bits", (), KEYS, np.zeros((2, 3), "u4"), "key has a batch of 3 in dimension 0"),
        ("bits", (), KEYS, np.zeros((), "u4"), "key has 1 batch dimensions"),
        ("split", (), KEY, np.zeros(3, "u4"), "result has 3 entries"),
        ("bits", (), KEY, KEY[1:], "result overlaps key"),
    ],
)
def test_the_c_functions_refuse(backend, function, options, key, result, message):
    views = [strided_view(x.ctypes.data, x) for x in (key, result)]
    with pytest.raises(ValueError, match=message):
        backend.context(None).call(f"random_{function}", 0, *options, *views)
