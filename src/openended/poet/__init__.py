"""Enhanced POET and ATEP: terrains and the walkers that cross them, evolved together."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
