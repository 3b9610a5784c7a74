"""Open-ended discovery: IMGEP-HOLMES on Lenia, and ATEP on a bipedal walker.

Names load on first use, so importing the package loads neither PyTorch nor Numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
