import numba
import numpy as np

from openended.base import simd

SPECIAL_VALUES = [0, -0.0, np.inf, -np.inf, np.nan, 1, 1, 1e-40]


def sample_operands(count, width):
    """Return (3, count, width) operands that include zeros, infinities, NaN and equal pairs."""
    rng = np.random.default_rng(0)
    shape = (3, count, width)
    special = rng.choice(SPECIAL_VALUES, shape)
    return np.where(rng.random(shape) < 0.3, special, rng.normal(size=shape)).astype(np.float32)


@numba.njit(error_model="numpy")
def apply_operations(state):
    a, b, c = state[0], state[1], state[2]
    state[3] = (a + b) * c - a / b
    state[4] = simd.where((a < b) & (b >= c) | (a == c), -a, abs(b))
    state[5] = simd.where((a != b) & (a > c) | (b <= c), a, 2)
    state[6] = simd.minimum(a, b)
    state[7] = simd.maximum(a, b)
    state[8] = simd.sqrt(a)
    state[9] = simd.fma(a, b, c)


def test_packs_and_scalars_equal_numpy():
    a, b, c = operands = sample_operands(40, simd.PACK_WIDTH)
    with np.errstate(all="ignore"):
        expected = [
            (a + b) * c - a / b,
            np.where((a < b) & (b >= c) | (a == c), -a, abs(b)),
            np.where((a != b) & (a > c) | (b <= c), a, 2),
            np.where(a < b, a, b),
            np.where(a > b, a, b),
            np.sqrt(a),
            np.float32(a.astype(float) * b + c),
        ]
    packs = simd.allocate_vectors(40, 10, width=simd.PACK_WIDTH)
    packs[:, :3] = operands.swapaxes(0, 1)
    records = packs.swapaxes(1, 2).copy()
    apply_to_pack = numba.njit(lambda array: apply_operations(simd.as_pack(array)))
    for pack in packs:
        apply_to_pack(pack)
    for record in records.reshape(-1, 10):
        apply_operations(record)
    np.testing.assert_array_equal(packs.swapaxes(0, 1)[3:], expected)
    np.testing.assert_array_equal(records.swapaxes(1, 2), packs)


def test_lane_operations_equal_numpy():
    @numba.njit
    def apply_lane_operations(vectors):
        vector = simd.load_vector(vectors, 0)
        simd.store_vector(vectors, 1, simd.rotate_lanes_left(vector))
        simd.store_vector(vectors, 2, simd.rotate_lanes_right(vector))
        simd.store_vector(vectors, 3, simd.add_to_exponent(vector, simd.broadcast(1.5 * 2**23 - 3)))
        return simd.is_any_lane_true(vector == 4), simd.is_any_lane_true(vector < 0)

    vectors = simd.allocate_vectors(4)
    first = vectors[0] = 1 + np.arange(simd.NATIVE_WIDTH)
    assert vectors.ctypes.data % 64 == 0
    assert apply_lane_operations(vectors) == (True, False)
    np.testing.assert_array_equal(vectors[1:], [np.roll(first, -1), np.roll(first, 1), first / 8])
