from .genomes import Genomes as Genomes
from .network import Networks as Networks
from .network import express as express
from .population import Generation as Generation
from .population import Population as Population
from .settings import NeatSettings as NeatSettings
from .species import compute_distances as compute_distances
