from .controllers import DenseControllers as DenseControllers
from .controllers import GraphControllers as GraphControllers
from .episodes import Episodes as Episodes
from .episodes import evaluate as evaluate
from .render import render_frame as render_frame
from .settings import TerrainSettings as TerrainSettings
from .settings import WalkerSettings as WalkerSettings
from .terrain import Terrain as Terrain
