"""Memory limits on products of settings, each of which may be within its own range."""

from openended.base.errors import InputError
from openended.poet.dense import count_parameters
from openended.poet.settings import Method, PoetSettings


def check_run_size(method: Method, settings: PoetSettings) -> None:
    """Check that no size of the run exceeds its limit, which is tens of times the paper's size.

    Raises:
        InputError: A size exceeds its limit. The message names the settings that determine it.
    """
    loop = settings.loop
    episodes = settings.count_iteration_episodes(method)
    weights = episodes * count_parameters(method.hidden)
    scores = loop.iterations * loop.active_pairs
    environments = loop.iterations // loop.reproduction_interval
    snapshots = loop.iterations // loop.snapshot_interval * loop.active_pairs
    batch = "population x loop.active_pairs x loop.training_pushes"
    for description, size, limit in (
        (f"episodes in an iteration ({batch})", episodes, 1_000_000),
        (f"weights in an iteration ({batch} x weights of a network)", weights, 1_000_000_000),
        ("scores (loop.iterations x active_pairs)", scores, 50_000_000),
        ("environments (loop.iterations / reproduction_interval)", environments, 5000),
        ("snapshots (loop.iterations / snapshot_interval x active_pairs)", snapshots, 100_000),
    ):
        if size > limit:
            raise InputError(f"a run may have at most {limit:,} {description}; got {size:,}")
