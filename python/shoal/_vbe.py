"""Metadata for variable batch size embeddings (VBE), as FBGEMM defines it."""

import operator
import sys
from typing import NamedTuple

import numpy as np

from shoal._dynamo import compilable
from shoal._frameworks import adapter_for, package_of
from shoal._frameworks.base import Array, Input, Output

INT32_END = 2**31
REFUSED_OFFSET = -2  # -1 has a meaning in D_offsets


class VBEMetadata(NamedTuple):
    """The map, and then what `generate_vbe_metadata` made it from."""

    row_output_offsets: Array
    b_t_map: Array
    B_offsets: Array
    B_offsets_rank_per_feature: Array
    output_offsets_feature_rank: Array
    D_offsets: Array
    info_B_num_bits: int

    @property
    def info_B_mask(self) -> int:
        return (1 << self.info_B_num_bits) - 1

    @property
    def output_size(self) -> Array:
        """A scalar on the arrays' device, so that nothing waits."""
        return self.output_offsets_feature_rank[-1]


class _IntegerCall:
    """One call's integer arrays, which have no batch dimensions, and their framework."""

    def __init__(self, operation: str, **values: Array) -> None:
        self.operation, self.values = operation, values
        self.owner = next((name for name, x in values.items() if package_of(x) not in (None, "numpy")), "")
        self.package = str(package_of(values[self.owner])) if self.owner else "numpy"
        self.framework = adapter_for(self.package)
        if self.package == "jax" and not sys.modules["jax"].config.jax_enable_x64:
            raise TypeError(
                f"{operation}: row offsets are int64, which JAX holds only with "
                'jax.config.update("jax_enable_x64", True)'
            )

    def input(self, name: str, rank: int, type_name: str | None = None) -> Input:
        """With no type named, int32 or int64."""
        array = self.values[name]
        found = package_of(array)
        if found not in (None, self.package) and (found, self.package) != ("numpy", "jax"):
            kinds = f"{self.owner} is a {self.package} array, but {name} is a {found} array"
            raise TypeError(f"{self.operation}: {kinds}")
        if found != self.package:
            array = self.framework.adopt(np.asarray(array), self.values.get(self.owner))
        given = self.framework.type_of(array)
        if not given.startswith(("int", "uint")) and 0 not in array.shape:
            raise TypeError(f"{self.operation}: {name} has type {given}, expected integers")
        if array.ndim != rank:
            raise ValueError(f"{self.operation}: {name} has {array.ndim} dimensions, expected {rank}")
        if given == "int32" and type_name != "int64":
            return Input(name, self.framework.usable(name, array, "int32"), rank)
        array = self.framework.usable(name, array, "int64")
        if type_name == "int32":  # an offset that does not fit must not wrap to one that does
            narrow = self.framework.usable(name, array, "int32")
            array = self.framework.module.where(narrow == array, narrow, REFUSED_OFFSET)
            array = self.framework.usable(name, array, "int32")  # some frameworks promote
        return Input(name, array, rank)

    def number(self, name: str, value: int, end: int = INT32_END) -> int:
        number = operator.index(value)
        if not 0 <= number < end:
            raise ValueError(f"{self.operation}: {name} is {number}, expected 0 to {end - 1}")
        return number

    def generate(
        self, offsets: list[Input], width: int | None, bits: int, total: int, with_info: bool
    ) -> list[Array]:
        """The two results, and any `info`. `offsets` lacks D_offsets if there is a common `width`."""
        absent = Input("nothing", offsets[0].array[:0], 1)
        starts = absent
        if self.values["vbe_output_offsets"] is not None:
            starts = self.input("vbe_output_offsets", 2, "int64")
            features, columns = offsets[1].array.shape
            if tuple(starts.array.shape) != (columns - 1, features):
                shapes = f"{tuple(starts.array.shape)}, expected {(columns - 1, features)}"
                raise ValueError(f"{self.operation}: vbe_output_offsets has shape {shapes}")
        inputs = [*offsets, starts] if width is None else [*offsets, absent, starts]
        options = (int(width is not None), width or 0, self.number("info_B_num_bits", bits, 33))
        shape = (self.number("total_B", total),)
        outputs = [Output(shape, "int64"), Output(shape, "int32"), *[Output((), "int32")] * with_info]
        return self.framework.run("generate_vbe_metadata", options, inputs, outputs, None)

    def finish(self, result: object, info: list[Array], check: bool, return_info: bool) -> Array:
        if check and info[0].any():
            raise ValueError(f"{self.operation}: the offsets are negative, disagree or do not fit their bits")
        return (result, info[0]) if return_info else result


@compilable
def generate_vbe_metadata(
    B_offsets: Array,
    B_offsets_rank_per_feature: Array,
    output_offsets_feature_rank: Array,
    D_offsets: Array,
    D: int,
    nobag: bool,
    max_B_feature_rank: int,
    info_B_num_bits: int,
    total_B: int,
    vbe_output_offsets: Array = None,
    *,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """`(row_output_offsets, b_t_map)`, as from FBGEMM's GPU operator. `max_B_feature_rank` is not used.

    Bad offsets raise ValueError on the CPU. On a GPU they give results of -1 and an `info` of -4, and raise
    only with `check`, which waits.
    """
    call = _IntegerCall(
        "generate_vbe_metadata",
        B_offsets=B_offsets,
        B_offsets_rank_per_feature=B_offsets_rank_per_feature,
        output_offsets_feature_rank=output_offsets_feature_rank,
        D_offsets=None if nobag else D_offsets,
        vbe_output_offsets=vbe_output_offsets,
    )
    offsets = [
        call.input("B_offsets", 1, "int32"),
        call.input("B_offsets_rank_per_feature", 2, "int32"),
        call.input("output_offsets_feature_rank", 1, "int64"),
    ]
    if not nobag:
        offsets.append(call.input("D_offsets", 1, "int32"))
    width = call.number("D", D) if nobag else None
    rows, words, *info = call.generate(offsets, width, info_B_num_bits, total_B, check or return_info)
    return call.finish((rows, words), info, check, return_info)


@compilable
def vbe_metadata(
    batch_sizes: Array,
    dims: Array,
    total_B: int | None = None,
    *,
    info_B_num_bits: int | None = None,
    vbe_output_offsets: Array = None,
    check: bool = False,
    return_info: bool = False,
) -> Array:
    """A `VBEMetadata`, from a features × ranks table of batch sizes and each feature's width.

    Without `total_B`, the table's sum, a GPU call waits for it. `info_B_num_bits` is by default FBGEMM's
    choice, 32 less the bit length of the number of features. Failures are as in `generate_vbe_metadata`.
    """
    call = _IntegerCall(
        "vbe_metadata", batch_sizes=batch_sizes, dims=dims, vbe_output_offsets=vbe_output_offsets
    )
    inputs = [call.input("batch_sizes", 2), call.input("dims", 1)]
    features, ranks = inputs[0].array.shape
    outputs = [
        Output((features + 1,), "int32"),
        Output((features, ranks + 1), "int32"),
        Output((ranks * features + 1,), "int64"),
        Output((features + 1,), "int32"),
    ]
    offsets = call.framework.run("vbe_offsets", (), inputs, outputs, None)
    if total_B is None:
        total_B = int(offsets[0][-1])
        if total_B < 0:
            raise ValueError(
                "vbe_metadata: the batch sizes or widths are negative, or add up to 2^31 or more"
            )
    bits = 32 - features.bit_length() if info_B_num_bits is None else info_B_num_bits
    built = [Input("batch_sizes", array, array.ndim) for array in offsets]
    # A bad table leaves offsets of -1, so the second call's `info` speaks for both.
    rows, words, *info = call.generate(built, None, bits, total_B, check or return_info)
    return call.finish(VBEMetadata._make([rows, words, *offsets, bits]), info, check, return_info)
