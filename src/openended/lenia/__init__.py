"""Lenia (Chan 2019) and Flow-Lenia: rules, simulation, pattern classes and pattern files.

**Profiles.** With q from 0 to 1 across a ring, the cores (Chan's ``kn`` 1 to 4) are ``polynomial``,
(4q(1 - q))^4; ``exponential``, exp(4 - 1/(q(1 - q))); ``step``, 1 for 1/4 <= q <= 3/4; and
``staircase``, which adds 1/2 for q < 1/4. With d = u - mu, the growth functions (``gn`` 1 to 3) are
``polynomial``, max(0, 1 - d²/9σ²)^4; ``gaussian``, exp(-d²/2σ²); and ``step``, 1 for abs(d) <= σ.
A kernel sums to 1. One that is 0 everywhere empties its target channel.

**Limits.** A grid is any rectangle up to 4096 cells a side, and powers of two are fastest. R is at
most 512 and half the shorter side, T at most 10^6, and sigma from 10^-6 to 1000. A rule has at most
64 rings per kernel, 16 channels and 256 kernels. A pattern file has at most 1 GiB and 2^29 cells.

**Precision.** The state is float32, and is bitwise reproducible on one build and CPU type for any
number of threads. Many rules are chaotic, so another CPU or a rounded state can end differently.

**Initial states** are 1 - abs(output) of a recurrent CPPN after 4 passes. Its inputs are 1, the
row, the column (both from -2 to 2) and the distance to the center. The descendants of an imported
creature keep its core and growth function, and get noise on each living cell instead.

**Pattern files** may have a byte-order mark, CRLF and a trailing comma. A missing ``kn``, ``gn``,
``h`` or ``r`` means 1. With several kernels, R, T and ``gn`` come from the first. On nine of Chan's
creatures with 2 to 25 kernels, the state after 50 updates is within 4e-6 of his float64 program's.

**Flow-Lenia.** The affinity U of a channel A is the weighted sum of its kernels' growth. Its flow
is F = (1 - α)∇U - α∇S, where S is the sum of all C channels, α = min(1, (A/C)²) and ∇ is the
unnormalized Sobel filter. Each cell's mass moves by F/T, at most 4.35 cells along an axis, and
lands as a uniform square of side 1.3. Mass below 1e-10 does not move.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
