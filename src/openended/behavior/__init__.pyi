from .elliptical import elliptical_features as elliptical_features
from .features import FEATURES as FEATURES
from .patch import centre_patches as centre_patches
from .projection import Projection as Projection
from .projection import fit_pca as fit_pca
from .projection import fit_scaling as fit_scaling
from .spectrum import spectrum_features as spectrum_features
from .statistics import statistics_features as statistics_features
