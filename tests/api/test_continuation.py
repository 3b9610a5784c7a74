from runpy import run_path

import h5py
import numpy as np
import pytest

import openended
from openended.api.explorer import run_exploration
from openended.api.parts import ExplorerInputs
from openended.representation import Model
from openended.storage.checkpoint import Checkpoint
from tests.api.helpers import assert_equal_histories, create_arguments
from tests.imgep.systems import Disc, UnstableDisc

# Before training, in the random phase, at its end, inside a batch, at a stage, after the split.
BUDGETS = [5, 13, 14, 17, 24, 27, 38, 50]


@pytest.mark.parametrize(
    ("variant", "changes"),
    [
        ("random", {}),
        ("frontier", {"batch_size": 4, "system": UnstableDisc}),
        ("holmes_slp", {"batch_size": 4}),
        ("vae", {"batch_size": 4, "exploration": {"stale_boxes": True}}),
    ],
)
def test_extension_equals_one_longer_exploration(variant, changes, tmp_path):
    arguments = create_arguments(**changes)
    for runs in BUDGETS:
        history = openended.explore(
            variant, runs=runs, out=tmp_path / "run.h5", extend=True, **arguments
        )
    assert_equal_histories(history, openended.explore(variant, **arguments))


def test_interrupted_extension_keeps_the_file_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(Checkpoint, "is_save_due", lambda checkpoint: True)
    arguments = create_arguments(out=tmp_path / "run.h5", batch_size=4, extend=True)
    original = openended.explore("frontier", runs=21, **arguments).path.read_bytes()
    start_counts = []

    def interrupt_at_second_step(explorer):
        start_counts.append(explorer.journal.result_count)
        if len(start_counts) % 2 == 0:
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            openended.explore("frontier", watch=interrupt_at_second_step, **arguments)
        assert arguments["out"].read_bytes() == original
    assert start_counts == [21, 23, 23, 27]
    expected = openended.explore("frontier", **create_arguments(batch_size=4))
    assert_equal_histories(openended.explore("frontier", **arguments), expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"runs": 9}, "has 10 rollouts, more than runs=9"),
        ({"seed": 1}, "settings differ: seed"),
        ({"system": type("Disc", (Disc,), {"__module__": Disc.__module__, "a": 1})}, ": system"),
        ({"starts": [{"center": [9, 9], "radius": 3}]}, "have changed: starts"),
    ],
)
def test_extension_of_another_exploration_is_refused(changes, message, tmp_path):
    arguments = create_arguments(out=tmp_path / "run.h5", extend=True)
    original = openended.explore("random", runs=10, **arguments).path.read_bytes()
    with pytest.raises(openended.InputError, match=message):
        openended.explore("random", **arguments | changes)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [original]


@pytest.mark.parametrize("change", [{"gain": 0.5}, {"limit": 0.25}])
def test_script_that_defines_its_system_may_change_only_runs(change, tmp_path):
    def run_script(runs, gain=1, limit=0.5):
        (tmp_path / "script.py").write_text(
            "import numpy as np, openended\n"
            "from tests.imgep.systems import Disc\n"
            "class Dim(Disc):\n"
            f"    observation_shape, bounds = (32, 32), {{'high': {limit}}}\n"
            "    def run(self, parameters):\n"
            "        return GAIN * np.minimum(super().run(parameters), self.bounds['high'])\n"
            "history = openended.explore(\n"
            f"    'random', system=Dim, runs={runs}, out={str(tmp_path / 'run.h5')!r}, extend=True)"
        )
        return len(run_path(str(tmp_path / "script.py"), {"GAIN": gain}, "__main__")["history"])

    assert [run_script(runs) for runs in (4, 8)] == [4, 8]
    with pytest.raises(openended.InputError, match="have changed: system"):
        run_script(12, **change)


def test_failed_extension_keeps_the_finished_history(tmp_path, monkeypatch):
    arguments = create_arguments(out=tmp_path / "run.h5", extend=True)
    original = openended.explore("vae", runs=20, **arguments).path.read_bytes()
    monkeypatch.setattr(
        Model, "locate", lambda model, x: (np.full(len(x), "0"), x[:, 0, :16] * np.nan)
    )
    with pytest.raises(openended.ResultError, match=r"run-failed-extension\.h5"):
        openended.explore("vae", **arguments)
    assert arguments["out"].read_bytes() == original
    assert len(openended.History(tmp_path / "run-failed-extension.h5")) == 21


class CountingGuide:
    call_count = 0

    def feedback(self, explorer):
        self.call_count += 1
        return None if self.call_count % 7 else {"0": self.call_count}

    def state_dict(self):
        return {"call_count": self.call_count}

    def load_state_dict(self, state):
        self.call_count = state["call_count"]


def test_extension_restores_the_state_of_the_guide(tmp_path):
    arguments = create_arguments(out=tmp_path / "run.h5", extend=True, batch_size=4)
    for runs in (25, 50):
        history = openended.explore("frontier", runs=runs, guide=CountingGuide(), **arguments)
    assert history.feedback == {6 + count: {"0": count} for count in range(7, 44, 7)}


def test_extension_records_the_code_of_the_earlier_rollouts(tmp_path):
    arguments = create_arguments(out=tmp_path / "run.h5", extend=True)
    openended.explore("random", runs=10, **arguments)
    with h5py.File(arguments["out"], "r+") as file:
        file.attrs["code"] = "older"
    openended.explore("random", **arguments)
    with h5py.File(arguments["out"]) as file:
        assert file.attrs["earlier_provenance"].startswith('[{"runs": 10, "code": "older"')


def test_external_rollouts_can_extend_a_history(tmp_path):
    arguments = create_arguments(out=tmp_path / "run.h5", extend=True)
    openended.explore("frontier", runs=30, **arguments)
    explorer = openended.create_explorer("frontier", **arguments)
    while proposals := explorer.ask():
        explorer.tell(proposals[0].index, Disc().run(proposals[0].parameters))
    expected = openended.explore("frontier", **create_arguments())
    assert_equal_histories(explorer.write_history(), expected)


@pytest.mark.parametrize(("prefix_seed", "skipped_stage_count"), [(0, 3), (1, 0)])
def test_guided_tree_reuses_only_an_identical_prefix(
    prefix_seed, skipped_stage_count, tmp_path, monkeypatch
):
    unguided = openended.explore("holmes", seed=prefix_seed, **create_arguments(batch_size=4))
    expected = openended.explore("holmes_slp", **create_arguments(batch_size=4))
    calls, train_epochs = [], Model.train_epochs

    def count_stage(*arguments, **options):
        calls.append(arguments)
        return train_epochs(*arguments, **options)

    monkeypatch.setattr(Model, "train_epochs", count_stage)
    run_exploration(expected.spec, tmp_path / "run.h5", ExplorerInputs(), prefix=unguided.path)
    assert len(expected.stages) - len(calls) == skipped_stage_count
    assert_equal_histories(openended.History(tmp_path / "run.h5"), expected)
    assert np.array(list(expected.feedback)).min() == 36
