from .settings import MODELS as MODELS
from .settings import AugmentationSettings as AugmentationSettings
from .settings import ModelSettings as ModelSettings
from .settings import MonolithSettings as MonolithSettings
from .settings import PretrainingSettings as PretrainingSettings
from .settings import TrainingSettings as TrainingSettings
from .settings import TreeSettings as TreeSettings
from .settings import check_size as check_size
