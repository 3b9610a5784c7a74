"""The bipedal walker of Enhanced POET and ATEP: physics, controllers and terrains.

Importing this package registers the Gymnasium environment ``openended/Walker-v0``.

**The task.** A hull on two legs crosses a line of ground points, 14/30 m apart, in steps of 0.02 s.
The 24 observations are the hull's angle, 0.04 times its angular velocity, 0.12 times its horizontal
and 0.08 times its vertical velocity; for each leg the hip angle, hip speed / 4, knee angle + 1,
knee speed / 6 and shin contact; and the free fraction of ten lidar rays of 16/3 m, from straight
down to 1.35 rad forward. The four actions drive hip A, knee A, hip B and knee B: the sign gives the
direction, and the magnitude the fraction of 80 N m. A step earns 13/3 per meter gained, and costs 5
per radian of added tilt and 0.028 per unit of action. A fall costs 100. An episode is finished when
the hull passes the tenth point from the right end.

**Terrains.** Points 0 to 21 are a level pad. Point i is the CPPN's value at π(i - 100)/100, and the
seed levels one segment in every five to nine. A mutation rescales a child whose peak is below
0.25 m or above 16 m. That rule reads only the middle third of the course, so heights are unbounded.

**The Gymnasium environment** takes ``heights`` (level by default), ``settings`` and
``render_mode``. ``reset(options={"push": newtons})`` sets the push, which is otherwise drawn from
±5 N, and ``info`` has ``fell`` and ``finished``. Its poses equal those of `evaluate` bit for bit.

**Limits.** A course has 32 to 2000 points, and heights are clipped at ±10^6 m. A push is within
±10^4 N, and an episode has at most 100,000 steps. One call runs at most 2^24 episodes, and records
at most 50 million steps.

**Compilation** happens on first use. Numba's cache has separate files for each CPU type, in the
first writable directory among ``NUMBA_CACHE_DIR``, ``__pycache__`` and ``~/.cache/numba``.

**On a GPU** a call is one kernel launch, which Ctrl-C cannot interrupt. Each process first runs 64
short episodes on both devices, and uses the GPU only if the median error of the first ten poses and
actions is below 1e-3, and that of the returns below 2.
"""

import gymnasium
import lazy_loader
from gymnasium.envs.registration import WrapperSpec

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register(
    "openended/Walker-v0",
    entry_point="openended.walker.environment:WalkerEnv",
    additional_wrappers=(
        WrapperSpec("TimeLimitOverride", "openended.walker.environment:TimeLimitOverride", {}),
    ),
)
