"""Goal exploration (IMGEP): the explorer, parent selection, the goal archive and histories.

An `Explorer` accepts results in any order. Each ``ask`` uses the results known by then, so a
history depends on which results preceded each ``ask``, but not on their order.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
