from .evolution import evolve as evolve
from .exploration import create_explorer as create_explorer
from .exploration import explore as explore
