from .activations import ACTIVATIONS as ACTIVATIONS
from .evaluation import evaluate_acyclic as evaluate_acyclic
from .evaluation import evaluate_recurrent as evaluate_recurrent
from .genome import OUTPUT as OUTPUT
from .genome import Genome as Genome
from .genome import Link as Link
from .genome import Node as Node
