from .history import PoetHistory as PoetHistory
from .settings import METHODS as METHODS
from .settings import Method as Method
from .settings import PoetSettings as PoetSettings
