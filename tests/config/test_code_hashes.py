import pytest

from openended.base.fingerprint import find_source_files
from openended.base.project import get_project_directory
from openended.config.code_hashes import compute_exploration_hash, list_unused_modules
from openended.config.load import load_config

SCRIPT = get_project_directory() / "scripts/explore.py"
MARKERS = {"model", "appearance", "engineered", "pretrained", "function", "hub", "frontier"}
MARKERS |= {"map_elites", "container"}
VARIANTS = {"own": {"goal_space": "x.py:f"}, "hub": {"goal_space": "hf:x"}}


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("random", set()),
        ("holmes", {"model"}),
        ("bc_spectrum", {"engineered"}),
        ("bc_beta_vae", {"pretrained", "model"}),
        ("frontier", {"appearance", "frontier"}),
        ("map_elites", {"appearance", "map_elites"}),
        ("aurora", {"model", "container"}),
        ("own", {"function"}),
        ("hub", {"function", "hub"}),
    ],
)
def test_hash_covers_exactly_the_parts_of_its_variant(variant, expected):
    spec = load_config({"holmes": {"variants": VARIANTS}}).holmes.create_exploration_spec(
        variant, 0
    )
    files = find_source_files(SCRIPT, exclude=list_unused_modules(spec))
    assert {file.stem for file in files} & MARKERS == expected
    assert not {file.parent.name for file in files} & {"analysis", "holmes", "poet", "walker"}


def test_hash_changes_with_the_code_and_data_of_a_custom_component(tmp_path):
    def compute_hash(constant, data):
        (tmp_path / "data").write_text(data)
        (tmp_path / "space.py").write_text(
            f"class Space:\n  constant = {constant}\n  data_files = [{str(tmp_path / 'data')!r}]"
        )
        variants = {"own": {"goal_space": f"{tmp_path}/space.py:Space"}}
        spec = load_config({"holmes": {"variants": variants}}).holmes.create_exploration_spec(
            "own", 0
        )
        return compute_exploration_hash(spec, SCRIPT)

    hashes = [compute_hash(*pair) for pair in [(0, "a"), (1, "a"), (0, "b"), (0, "a")]]
    assert (len(set(hashes)), hashes[3]) == (3, hashes[0])
