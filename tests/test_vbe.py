"""VBE metadata, against its definition and FBGEMM."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

import shoal
from bench.vbe import batch_sizes, is_right
from shoal import _frameworks
from tests import backends
from tests.test_frameworks import captured, need
from tests.test_nvrtc import context  # noqa: F401

SIZES, DIMS = [[2, 1], [0, 3], [1, 1]], [4, 8, 2]
ROWS = [0, 4, 10, 14, 22, 30, 8, 38]
WORDS = [0, 1, 2, 2**30, 2**30 + 1, 2**30 + 2, -(2**31), -(2**31) + 1]
EXAMPLE = {
    "B_offsets": [0, 3, 6, 8],
    "B_offsets_rank_per_feature": [[0, 2, 3], [0, 0, 3], [0, 1, 2]],
    "output_offsets_feature_rank": [0, 8, 8, 10, 14, 38, 40],
    "D_offsets": [0, 4, 12, 14],
    "D": -1,
    "nobag": False,
    "max_B_feature_rank": 3,
    "info_B_num_bits": 30,
    "total_B": 8,
}
STARTS = [[100, 200, 300], [400, 500, 600]]
# Not every instruction set, since this code is built once.
each_build = pytest.mark.only("cpu-baseline", "cpu-sanitized", "emu", "cuda")


def checked(sizes, dims):
    sizes, dims = np.asarray(sizes), np.asarray(dims)
    result, info = shoal.vbe_metadata(sizes, dims, return_info=True)
    assert info == 0
    assert is_right(np, result, sizes, dims)
    assert result.output_size == sizes.sum(1) @ dims
    return result


@pytest.mark.parametrize(
    ("change", "rows"),
    [
        ({}, ROWS),
        ({"vbe_output_offsets": STARTS}, [100, 104, 400, 500, 508, 516, 300, 600]),
        (
            {
                "nobag": True,
                "D": 4,
                "D_offsets": [],
                "output_offsets_feature_rank": [0, 8, 8, 12, 16, 28, 32],
            },
            [0, 4, 12, 16, 20, 24, 8, 28],
        ),
        (  # how FBGEMM's callers ask for b_t_map alone
            {"D_offsets": [-1] * 4, "output_offsets_feature_rank": [0, -2, -2, -3, -4, -7, -8]},
            [0, 0, -3, -4, -4, -4, -2, -7],
        ),
    ],
)
def test_worked_example(backend, change, rows):
    results, info = shoal.generate_vbe_metadata(**EXAMPLE | change, return_info=True)
    assert [x.dtype for x in results] == [np.int64, np.int32]
    assert [*(x.tolist() for x in results), info] == [rows, WORDS, 0]


def test_the_offsets_are_fbgemms(backend):
    result = checked(SIZES, DIMS)
    for name in result._fields[2:]:
        assert_array_equal(getattr(result, name), EXAMPLE[name])
    assert result.info_B_mask == 2**30 - 1
    assert shoal.vbe_metadata(SIZES, DIMS, vbe_output_offsets=STARTS).row_output_offsets[-1] == 600


@each_build
@settings(max_examples=15)
@given(data=st.data())
def test_any_table(backend, data):
    shape = data.draw(array_shapes(min_dims=2, max_dims=2, max_side=9))
    sizes = st.sampled_from([0, 1, 2, 31, 32, 33, 700])
    table = data.draw(arrays(st.sampled_from([np.int32, np.int64, np.uint16]), shape, elements=sizes))
    checked(table, data.draw(arrays(np.int32, shape[0], elements=st.integers(0, 2**27))))


@each_build
@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (2, 3)])
def test_no_samples(backend, shape):
    assert checked(np.zeros(shape, int), np.ones(shape[0], int)).b_t_map.shape == (0,)


@each_build
@pytest.mark.parametrize(("shape", "skew"), [((1, 1), 0), ((37, 61), 0.5), ((37, 61), 4), ((1100, 1), 1)])
def test_several_tiles_and_chunks_and_rows_past_2_to_the_32(backend, shape, skew):
    result = checked(batch_sizes(*shape, skew, 9000), np.arange(shape[0]) + 2**20)
    assert result.row_output_offsets.max() > 2**32


@pytest.mark.only("cpu-baseline", "cuda")
@pytest.mark.parametrize("shape", [(70_000, 2), (2, 70_000), (2049, 2049)])
def test_many_features_ranks_and_pairs(backend, shape):
    checked(batch_sizes(*shape, 1, 1_000_000), np.arange(shape[0]) % 7 + 5000)


@pytest.mark.only("emu32")
def test_chunks_of_several_steps(backend):
    sizes = np.zeros((3, 88_000), np.int32)
    sizes[:, ::97] = 1
    checked(sizes, DIMS)


@each_build
def test_any_strides(backend):
    def spaced(array):
        if array.ndim == 0:
            return array
        view = np.zeros([2 * n for n in array.shape[::-1]], array.dtype)[(np.s_[::-2],) * array.ndim].T
        view[...] = array
        return view

    sizes, starts = batch_sizes(5, 7, 1, 500), np.arange(35).reshape(7, 5) << 33
    expected = shoal.vbe_metadata(sizes, np.arange(5), vbe_output_offsets=starts)
    backend.arrange = spaced
    checked(spaced(sizes), np.broadcast_to(3, 5))
    result = shoal.vbe_metadata(spaced(sizes), spaced(np.arange(5)), vbe_output_offsets=spaced(starts))
    assert all(map(np.array_equal, result, expected))


def assert_refused(backend, function, message):
    if not backend.is_gpu:
        with pytest.raises(ValueError, match=message):
            function()
        return
    result, info = function(return_info=True)
    assert info == -4
    assert (result[0] == -1).all()
    assert (result[1] == -1).all()


@each_build
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"B_offsets": [1, 4, 7, 9], "total_B": 9}, "start at 1"),
        ({"total_B": 0}, "end at 8, but the results have 0"),
        ({"total_B": 7}, "end at 8, but the results have 7"),
        ({"total_B": 5000}, "end at 8, but the results have 5000"),
        ({"B_offsets": [0, 2**31 - 1, -(2**31), 8]}, "feature 0 run from 0 to 3"),
        ({"B_offsets": [0, 3 + 2**32, 6, 8]}, "feature 0 run from 0 to 3"),
        ({"B_offsets_rank_per_feature": [[0, 2, 3], [1, 1, 3], [0, 1, 2]]}, "feature 1 run from 1 to 3"),
        ({"B_offsets_rank_per_feature": [[0, 2, 3], [0, 0, 3], [0, -1, 2]]}, "feature 2 decrease at rank 0"),
        ({"output_offsets_feature_rank": [0, 8, 8, 10, 14, 38, 41]}, "feature 2 and rank 1 are not"),
        ({"output_offsets_feature_rank": [1, 9, 9, 11, 15, 39, 41]}, "feature 0 and rank 0 are not"),
        ({"D_offsets": [0, 4, 3, 14]}, "width offsets of feature 1"),
        ({"D_offsets": [-1, 3, 11, 13]}, "width offsets of feature 0"),
        ({"info_B_num_bits": 1}, "sample number 2 of feature 0 does not fit 1 bits"),
        ({"info_B_num_bits": 31}, "feature number 2 does not fit 1 bits"),
        ({"vbe_output_offsets": [[0, 0, -5], [0, 0, 0]]}, "starts at -5"),
        ({"vbe_output_offsets": [[2**63 - 2, 0, 0], [0, 0, 0]]}, "feature 0 and rank 0 starts"),
    ],
)
def test_bad_offsets(backend, change, message):
    assert_refused(backend, lambda **more: shoal.generate_vbe_metadata(**EXAMPLE | change, **more), message)


@each_build
def test_one_bad_offset_among_many(backend):
    good = checked(batch_sizes(40, 50, 1, 5000), np.ones(40, int))
    good.output_offsets_feature_rank[-2] += 1
    arguments = (*good[2:6], -1, False, 1, good.info_B_num_bits, len(good.b_t_map))
    assert_refused(
        backend, lambda **more: shoal.generate_vbe_metadata(*arguments, **more), "feature 38 and rank 49"
    )
    with pytest.raises(ValueError, match="offsets"):
        shoal.generate_vbe_metadata(*arguments, check=True)


@each_build
@pytest.mark.parametrize(
    ("sizes", "dims", "message"),
    [
        ([[9, -1]], [1], "negative batch size -1 at rank 1"),
        ([[8]], [-1], "negative width -1"),
        ([[2**32 + 8]], [1], "batch sizes add up"),
        ([[2**30, 2**30]], [1], "batch sizes add up"),
        ([[4], [4]], [2**30, 2**30], "widths add up"),
    ],
)
def test_bad_tables(backend, sizes, dims, message):
    assert_refused(backend, lambda **more: shoal.vbe_metadata(sizes, dims, 8, **more), message)
    with pytest.raises(ValueError, match=r"negative|add up"):
        shoal.vbe_metadata(sizes, dims)


def test_a_refusal_on_the_cpu_writes_nothing():
    adapter, good = _frameworks.adapter_for("numpy"), shoal.vbe_metadata(SIZES, DIMS)
    outputs = [np.full(9, 7, np.int64), np.full(9, 7, np.int32), np.full((), 7, np.int32)]
    with pytest.raises(ValueError, match="end at 8"):
        adapter.call(
            adapter.context(None), "generate_vbe_metadata", (0, 0, 30), [*good[2:6], good[0][:0], *outputs]
        )
    assert all((x == 7).all() for x in outputs)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"B_offsets": [0.0, 3, 6, 8]}, TypeError, "B_offsets has type float64"),
        ({"B_offsets": [[0, 3, 6, 8]]}, ValueError, "B_offsets has 2 dimensions"),
        ({"D_offsets": [0, 4]}, ValueError, "has 2 entries, expected 4"),
        ({"vbe_output_offsets": [[]]}, ValueError, r"expected \(2, 3\)"),
        ({"nobag": True}, ValueError, "D is -1"),
        ({"info_B_num_bits": 33}, ValueError, "expected 0 to 32"),
        ({"total_B": 2**31}, ValueError, "total_B is 2147483648"),
    ],
)
def test_bad_arguments(change, error, message):
    with pytest.raises(error, match=message):
        shoal.generate_vbe_metadata(**EXAMPLE | change)


@pytest.mark.parametrize(("package", "device"), [("torch", "cpu"), ("torch", "cuda"), ("cupy", "cuda")])
def test_results_are_beside_the_table(package, device):
    xp = need(package, device)
    sizes = xp.tensor(SIZES, device=device) if package == "torch" else xp.asarray(SIZES)
    result = shoal.vbe_metadata(sizes, DIMS)
    wide = [xp.asarray(x, dtype=xp.int64) for x in result[2:6]]
    for rows, words in (result[:2], shoal.generate_vbe_metadata(*wide, -1, False, 3, 30, 8)):
        assert (rows.device, rows.tolist(), words.tolist()) == (sizes.device, ROWS, WORDS)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_jax_needs_x64(device):
    jax = need("jax", device)
    sizes = jax.device_put(np.array(SIZES, np.int32), jax.devices(device)[0])
    with pytest.raises(TypeError, match="jax_enable_x64"):
        shoal.vbe_metadata(sizes, DIMS)
    with jax.enable_x64(True):
        for result in (
            shoal.vbe_metadata(sizes, DIMS),
            jax.jit(lambda x: shoal.vbe_metadata(x, DIMS, 8))(sizes),
        ):
            assert [x.tolist() for x in result[:2]] == [ROWS, WORDS]


def test_a_graph_replays_good_and_bad_tables():
    torch = need("torch", "cuda")
    sizes, dims = torch.zeros(3, 2, dtype=torch.int64, device="cuda"), torch.tensor(DIMS, device="cuda")
    graph, (result, info) = captured(torch, lambda: shoal.vbe_metadata(sizes, dims, 8, return_info=True))
    for table, expected in [([[9, 9]] * 3, ([-1] * 8, -4)), (SIZES, (ROWS, 0))]:
        sizes.copy_(torch.tensor(table))
        graph.replay()
        assert (result.row_output_offsets.tolist(), info.item()) == expected


def test_against_fbgemm():
    pytest.importorskip("fbgemm_gpu")
    torch = need("torch")
    for features, ranks in [(1, 1), (4, 3), (33, 8)]:
        ours = shoal.vbe_metadata(torch.tensor(batch_sizes(features, ranks, 2, 2000)), range(4, 4 + features))
        bits = torch.ops.fbgemm.get_infos_metadata(ours.b_t_map, 1, features)
        assert tuple(bits) == (ours.info_B_num_bits, ours.info_B_mask)
        for widths in (ours.D_offsets, torch.full_like(ours.D_offsets, -1)):
            arguments = (*ours[2:5], widths, -1, False, 2000, bits[0], len(ours.b_t_map))
            theirs = torch.ops.fbgemm.generate_vbe_metadata(*arguments)
            assert all(map(torch.equal, shoal.generate_vbe_metadata(*arguments), theirs))


@pytest.mark.sanitized
@pytest.mark.parametrize("architecture", [80, 90])
def test_kernels_compile(context, monkeypatch):  # noqa: F811
    monkeypatch.setitem(_frameworks.adapters, "numpy", backends.Backend("nvrtc", context))
    assert (shoal.vbe_metadata(SIZES, DIMS, 8).b_t_map == 0x7B7B7B7B).all(), "this driver runs nothing"
