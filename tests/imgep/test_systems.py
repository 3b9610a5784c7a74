import numpy as np
import pytest

import openended
from openended.base.errors import InputError
from openended.base.object_fingerprint import compute_object_fingerprint
from openended.config.systems import load_system
from openended.imgep.settings import CLASSES
from openended.lenia.categories import Category
from tests.imgep import systems
from tests.imgep.systems import Disc


def run_exploration(system, variant="random", **arguments):
    return openended.explore(variant, scale="smoke", system=system, threads=1, **arguments)


@pytest.mark.parametrize("system", [Disc, f"{systems.__file__}:Disc", "tests.imgep.systems:Disc"])
def test_system_instance_class_and_name_are_equivalent(system):
    np.testing.assert_array_equal(
        run_exploration(system, runs=5).patterns, run_exploration(Disc(), runs=5).patterns
    )


def test_learned_explorer_exceeds_the_sampling_range():
    history = run_exploration(Disc, "vae")
    assert max(history.parameters(run)["radius"] for run in range(len(history))) > 8
    np.testing.assert_allclose(history.replay(150, Disc()), history.patterns[150], atol=1e-3)
    with pytest.raises(InputError, match="pass that as the system"):
        history.replay(150)


def test_starts_replace_the_first_random_rollouts():
    start = {"center": [3, 4], "radius": 2}
    history = run_exploration(Disc, runs=3, starts=[start])
    assert history.parameters(0) == start
    assert history.parameters(1) == run_exploration(Disc, runs=3).parameters(1)
    with pytest.raises(InputError, match="runs=3 entries, got 4"):
        run_exploration(Disc, runs=3, starts=[start] * 4)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"mutate": None}, "has no method mutate"),
        ({"run": None}, "has no method run"),
        ({"run": lambda self, p: np.zeros((3, 8, 8))}, r"ambiguous.*\(3, 8, 8\).*\(8, 8\)"),
        ({"run": lambda self, p: np.zeros((8, 8, 3))}, r"transpose.*\(3, 8, 8\)"),
        ({"run": lambda self, p: np.zeros((2, 3, 8, 8))}, "declare observation_shape"),
        ({"run": lambda self, p: {"image": 0}}, "array of real numbers"),
        ({"observation_shape": (32, 32, 32)}, "1 to 16 channels"),
        ({"observation_shape": 32}, r"expected \(rows, columns\)"),
        ({"observation_shape": (3, 32, 32)}, r"shape \(3, 32, 32\) .* got the shape \(32, 32\)"),
        ({"compute_features": lambda self, p, frames: [1]}, "identifiers to numbers"),
        (
            {"run": lambda self, p: np.zeros((int(p["radius"]),) * 2)},
            "expected an image of the shape",
        ),
        ({"run": lambda self, p: np.full((32, 32), 255)}, r"in \[0, 1\], got 255"),
        ({"run": lambda self, p: None}, "returned None"),
        ({"sample": lambda self, rng: {"f": print}}, "JSON-serializable"),
        ({"classify": lambda self, p, frames: "alive"}, "got 'alive'"),
    ],
)
def test_invalid_system_raises_an_error_that_names_the_cause(members, message):
    with pytest.raises(InputError, match=message):
        run_exploration(type("Faulty", (Disc,), members), runs=20)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Disc", "expected FILE.py:name"),
        ("missing.py:Disc", "no such file"),
        ("no_such_module:Disc", "cannot import"),
        (f"{systems.__file__}:Disk", "defines no Disk"),
    ],
)
def test_invalid_system_reference_raises_an_error(name, message):
    with pytest.raises(InputError, match=message):
        run_exploration(name)


@pytest.mark.parametrize("method", ["sample", "mutate", "helper"])
def test_an_edit_to_any_method_of_a_subclass_changes_its_fingerprint(method, tmp_path):
    def compute_fingerprint(name, number):
        (file := tmp_path / f"{name}.py").write_text(
            "from tests.imgep.systems import Disc\n"
            "class Mine(Disc):\n"
            f"    def {method}(self, *given, unused={number}):\n"
            f"        return super().{method}(*given)\n"
        )
        return compute_object_fingerprint(load_system(f"{file}:Mine"))

    assert (
        compute_fingerprint("first", 1)
        == compute_fingerprint("same", 1)
        != compute_fingerprint("edited", 2)
    )


def test_annotations_of_a_system_need_not_be_importable():
    class Annotated(Disc):
        def mutate(self, parameters: OnlyForTypeCheckers, rng):  # noqa: F821
            return super().mutate(parameters, rng)

    assert len(run_exploration(Annotated, runs=2)) == 2


def test_class_order_matches_lenia_category_enum():
    assert tuple(Category) == CLASSES == ("dead", "slp", "tlp")
