import pytest

from openended.base.errors import InputError
from openended.config.atep import METHODS
from openended.config.load import load_config
from openended.poet.settings import PoetSettings


def test_thresholds_and_max_steps_scale_with_the_course_and_round_trip_through_json():
    assert PoetSettings().thresholds == (200, 25, 340)
    half = PoetSettings(walker={"course_points": 110})
    assert (half.thresholds, half.walker.max_steps) == ((100, 12.5, 170), 1000)
    assert PoetSettings.model_validate_json(half.dump_run_settings(METHODS["nt"])) == half
    assert PoetSettings(walker={"course_points": 110, "max_steps": 2000}).walker.max_steps == 2000


@pytest.mark.parametrize(
    ("atep", "message"),
    [
        ({"only": ["sbtt"]}, "did you mean 'sbt'"),
        ({"tested": ["epoet41"]}, "did you mean 'epoet40'"),
        ({"methods": {"mine": {"agent": "es", "transfer": "species"}}}, "needs agent 'neat'"),
        ({"methods": {"sbt": {"hidden": [4]}}}, "does not accept the setting hidden"),
        ({"methods": {"sbt": {"transfer": "best"}}}, "expected fitness, species"),
        ({"loop": {"too_hard_below": 340}}, "less than too_easy_above"),
        ({"es": {"population": 511}}, "multiple of 2"),
        ({"neat": {"population": 100_000}}, "episodes in an iteration"),
        ({"methods": {"epoet40": {"hidden": [256] * 3}}}, "weights in an iteration"),
        ({"loop": {"reproduction_interval": 1}}, "5,000 environments"),
        ({"loop": {"snapshot_interval": 1}}, "snapshots"),
        ({"generalisation": {"own_environments": 1000, "episodes": 1000}}, "episodes in a test"),
    ],
)
def test_invalid_settings_are_rejected(atep, message):
    with pytest.raises(InputError, match=message):
        load_config({"scale": "paper", "atep": atep})


def test_disabled_fresh_ablation_is_excluded_unless_listed_in_only():
    assert list(load_config({"atep": {"fresh_ablation": False}}).atep.selected) == [*METHODS][:6]
    atep = {"fresh_ablation": False, "only": ["nt_fresh"]}
    assert list(load_config({"atep": atep}).atep.selected) == ["nt_fresh"]


def test_user_method_is_ordered_after_builtin_methods():
    atep = {"methods": {"Deep": {"agent": "ES", "transfer": "none", "hidden": [8, 8, 8]}}}
    assert list(load_config({"scale": "paper", "atep": atep}).atep.selected) == [*METHODS, "deep"]
