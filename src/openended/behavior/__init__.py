"""The analytic behavioural characterisation (BC) spaces of the HOLMES paper, section B.1.1.

Patterns have sides of at least 8 cells, and features are float64. A fitted space has 8 dimensions,
in which the 0.01th and 99.9th percentiles of the reference set map to 0 and 1.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
