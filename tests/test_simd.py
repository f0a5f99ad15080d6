import numpy as np

from scenewright.core.kernels import simd
from scenewright.core.kernels.jit import claimed, kernel, on_all_cores


@kernel
def _exp_and_log(values, out):
    for at in range(0, len(values), simd.LANES):
        simd.store(out[0], at, simd.exp2(simd.load(values, at)))
        simd.store(out[1], at, simd.log2(simd.load(out[0], at)))


@kernel
def _rearrange(square, out):
    simd.store(out, 0, simd.totals((simd.load(square, 0), simd.load(square, 16), simd.load(square, 32))))
    simd.store(out, 16, simd.load_patch(square, 17, 16))
    simd.store(out, 32, simd.gather(square, simd.lane_numbers() * 17))
    simd.transpose(square)


@kernel
def _tally(ticket, counts):
    for item in claimed(ticket, len(counts)):
        counts[item] += 1


def test_exp2_and_log2_match_numpy():
    values, out = np.linspace(-120, 120, 4096, dtype=np.float32), np.empty((2, 4096), np.float32)
    _exp_and_log(values, out)
    np.testing.assert_allclose(out[0], np.exp2(values.astype(float)), rtol=1e-5)
    np.testing.assert_allclose(out[1], values, atol=3e-5)


def test_shuffles_match_numpy():
    original = np.random.default_rng(0).random((16, 16), np.float32)
    square, out = original.copy(), np.empty((3, 16), np.float32)
    _rearrange(square, out)
    np.testing.assert_allclose(out[0, :3], original[:3].sum(axis=1), rtol=1e-6)
    np.testing.assert_array_equal(out[1:], [original[1:5, 1:5].ravel(), original.diagonal()])
    np.testing.assert_array_equal(square, original.T)


def test_threads_take_each_item_exactly_once():
    counts = np.zeros(1_000_000, np.int64)
    on_all_cores(_tally, counts)
    assert (counts == 1).all()
