from .binning import binned_diversity as binned_diversity
from .binning import diversity_curve as diversity_curve
from .intervals import t_interval as t_interval
from .sets import least_diverse_set as least_diverse_set
from .sets import most_diverse_set as most_diverse_set
from .sets import set_diversity as set_diversity
from .similarity import cka as cka
from .similarity import cka_matrix as cka_matrix
