from . import behavior as behavior
from . import lenia as lenia
from . import metrics as metrics
from . import representation as representation
from . import walker as walker
from .base.errors import InputError as InputError
from .base.errors import ResultError as ResultError
