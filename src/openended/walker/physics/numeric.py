"""Type aliases and float32 constants of the physics.

The physics reads and writes ``state[FIELD]``. The type of ``state`` determines the generated code:

- a pack (see `openended.base.simd.memory`) gives SIMD vectors, with one walker in each lane;
- one lane of a pack gives that walker's float32 values;
- a plain float32 array is a pack of one walker, as CUDA threads and the Gymnasium environment use.

A parameter named ``pack`` or ``state`` may be any of these, and one named ``walker`` is a single
walker. Code guarded by `is_any_lane_true` must not change the lanes in which the mask is false.
"""

from typing import Any

import numpy as np

# The concrete types exist only while Numba compiles.
Real = Any
Mask = Any
State = Any
Array = Any

# A Python float would promote float32 arithmetic to float64.
f32 = np.float32
ZERO, HALF, ONE = f32(0), f32(0.5), f32(1)
HUGE = f32(1e30)
