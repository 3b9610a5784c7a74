"""One test suite for each protocol, over all its implementations. Register new ones here."""

import json

import numpy as np
import pytest
import torch

from openended import behavior, representation
from openended.api.parts import ExplorerInputs, PartsBuilder
from openended.base.project import get_project_directory
from openended.config.load import load_config
from openended.config.systems import load_system, wrap_system
from openended.goal_spaces.fixed import write_space
from openended.goal_spaces.names import GENERIC_SPACES
from openended.imgep import Explorer, GoalSpace, Learner, ParentSelection, RecordedGuide
from openended.imgep.container import ContainerSelection
from openended.imgep.encoding import encode_rollouts
from openended.imgep.frontier import FrontierSelection
from openended.imgep.guidance import SimulatedGuide
from openended.imgep.map_elites import GridSelection
from openended.imgep.selection import GoalSelection
from openended.imgep.settings import ContainerSettings, FrontierSettings, GridSettings
from openended.lenia import FlowLenia, Lenia, LeniaSettings
from tests.imgep.systems import ColorDisc, Disc, UnstableDisc, compute_moments

EXAMPLES = get_project_directory() / "examples"

SYSTEMS = {
    "Lenia": lambda: Lenia(LeniaSettings(size=32, steps=5, R=(2, 4))),
    "Lenia with channels": lambda: Lenia(LeniaSettings(size=32, steps=5, R=(2, 4), channels=3)),
    "FlowLenia": lambda: FlowLenia(size=32, R=(4, 6)),
    "GrayScott": lambda: type(load_system(f"{EXAMPLES}/gray_scott.py:GrayScott"))(32, 30),
    "ColorWaves": lambda: load_system(f"{EXAMPLES}/color_system.py:ColorWaves"),
}
LEARNERS = ["vae", "simclr", "holmes"]
GOAL_SPACES = {
    **{name: name for name in ["appearance", "motion", "spectrum", "elliptical", "statistics"]},
    **{name: name for name in ["fitted:statistics", "fitted:beta_vae", *LEARNERS]},
    **{name: name for name in GENERIC_SPACES},
    "list": ["motion", "thumbnail", "statistics"],
    "function": compute_moments,
    "module": torch.nn.Sequential(torch.nn.AvgPool2d(8), torch.nn.Flatten(), torch.nn.Dropout()),
}
SELECTIONS = {
    "goal": GoalSelection,
    "goal among SLPs": lambda: GoalSelection("slp"),
    "frontier": lambda: FrontierSelection(FrontierSettings(), "mixed"),
    "grid": lambda: GridSelection(GridSettings(), "mixed"),
    "container": lambda: ContainerSelection(ContainerSettings(size=8), "mixed"),
    "example": lambda: load_system(f"{EXAMPLES}/parent_selection.py:FarthestFromCenter"),
}
GUIDES = {"simulated": SimulatedGuide("slp"), "recorded": RecordedGuide({40: {"0": 1.0}})}


class FeatureDisc(ColorDisc):
    compute_features = UnstableDisc.compute_features


def create_explorer(directory, goal_space, system, space_files=()):
    """Return an explorer with the results of 40 random rollouts."""
    name = goal_space if isinstance(goal_space, str | list) else "test:space"
    holmes = {"system": "test:System", "variants": {"test": {"goal_space": name}}}
    holmes["tree"] = {"first_split_epoch": 1, "min_leaf_epochs": 1}
    spec = load_config({"scale": "smoke", "holmes": holmes}).holmes.create_exploration_spec(
        "test", 0
    )
    inputs = ExplorerInputs({"system": system}, {0: goal_space}, dict(space_files), device="cpu")
    explorer = Explorer(PartsBuilder(spec, inputs).create_parts(), directory)
    for proposal in explorer.ask(40):
        explorer.tell(proposal.index, system.run(proposal.parameters))
    return explorer


@pytest.fixture(scope="module")
def space_files(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("spaces"), np.random.default_rng(0)
    projection = behavior.fit_pca(rng.random((20, 17))).to_state()
    write_space(directory / "statistics.h5", "statistics", 48, "{}", {"projection": projection})
    images = rng.random((4, 48, 48))
    settings = representation.PretrainingSettings(epochs=1, channels=4, hidden=8)
    parts = {
        "network": representation.pretrain(images, images, settings, seed=0, device="cpu"),
        "projection": behavior.fit_scaling(rng.random((20, 8))).to_state(),
        "patch_side": 0,
    }
    write_space(directory / "beta_vae.h5", "beta_vae", 48, "{}", parts)
    return {path.stem: path for path in directory.iterdir()}


@pytest.mark.parametrize("create_system", SYSTEMS.values(), ids=SYSTEMS)
def test_system_is_deterministic_and_does_not_modify_parameters(create_system):
    def run_child():
        system, rng = wrap_system(create_system()), np.random.default_rng(3)
        parent_json = system.sample_parameters(rng)
        parent = json.loads(parent_json)
        child_json = system.serialize_parameters(system.system.mutate(parent, rng))
        assert parent == json.loads(parent_json) != json.loads(child_json)
        pattern = system.run_rollout(child_json).pattern
        assert pattern.shape == system.observation_shape
        return child_json, pattern

    np.testing.assert_equal(run_child(), run_child())


@pytest.mark.parametrize("goal_space", GOAL_SPACES.values(), ids=GOAL_SPACES)
def test_goal_space_encodes_each_color_pattern_independently(goal_space, space_files, tmp_path):
    explorer = create_explorer(tmp_path, goal_space, FeatureDisc(), space_files)
    space, thread_count = explorer.parts.goal_space, torch.get_num_threads()
    assert isinstance(space, GoalSpace)
    assert isinstance(space, Learner) == (goal_space in LEARNERS)
    leaves, points = encode_rollouts(space, explorer.journal, np.arange(12))
    assert set(leaves) <= set(space.leaves)
    assert len(np.unique(points, axis=0)) == 12
    subset = encode_rollouts(space, explorer.journal, np.array([7, 2]))[1]
    np.testing.assert_allclose(subset, points[[7, 2]], atol=1e-4)
    assert torch.get_num_threads() == thread_count


@pytest.mark.parametrize("name", LEARNERS)
def test_learner_continues_training_from_its_state(name, tmp_path):
    first, second = (create_explorer(tmp_path, name, Disc()) for _ in range(2))
    patterns = first.journal.read_patterns(range(40))
    trained, restored = first.parts.goal_space, second.parts.goal_space
    assert len(list(trained.train_epochs(patterns, 3))) == 3
    restored.load_state(trained.state())
    for learner in (trained, restored):
        list(learner.train_epochs(patterns, 1, recent=5))
    np.testing.assert_equal(restored.locate(patterns), trained.locate(patterns))
    assert set(trained.leaves) <= set(trained.modules) == set(trained.snapshot())


@pytest.mark.parametrize("create_selection", SELECTIONS.values(), ids=SELECTIONS)
def test_selection_returns_a_niche_member_and_has_no_hidden_state(create_selection, tmp_path):
    explorer = create_explorer(tmp_path, compute_moments, UnstableDisc())
    explorer.locate_new_rollouts()
    niche, reused = explorer.reached.niche("0"), create_selection()
    assert isinstance(reused, ParentSelection)
    for seed in range(10):
        first, second = (
            selection.select_parent(niche, explorer.journal, np.random.default_rng(seed))
            for selection in (reused, create_selection())
        )
        assert first.index == second.index
        assert first.index in niche.runs
        strength = reused.sample_strength(np.random.default_rng(seed))
        assert strength is None or 0 < strength <= 1


@pytest.mark.parametrize("guide", GUIDES.values(), ids=GUIDES)
def test_guide_scores_existing_modules_without_changing_the_explorer(guide, tmp_path):
    explorer = create_explorer(tmp_path, "holmes", Disc())
    explorer.train_stage()
    before = explorer.state_dict()
    scores = guide.feedback(explorer)
    assert scores
    assert set(scores) <= set(explorer.modules)
    np.testing.assert_equal(explorer.state_dict(), before)
