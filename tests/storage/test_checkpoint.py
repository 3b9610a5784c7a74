import fcntl
import os

import pytest

from openended.storage import hdf5
from openended.storage.checkpoint import Checkpoint, find_checkpoint_directories
from openended.storage.lock import LockedError


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run [1].h5"


def test_resume_requires_equal_settings_and_code(out):
    Checkpoint(out, "settings", "code").save_state({"step": 7})
    assert Checkpoint(out, "other settings", "code").load_state() is None
    assert Checkpoint(out, "settings", "other code").load_state() is None
    assert Checkpoint(out, "settings", "code").load_state() == {"step": 7}


def test_a_failed_save_keeps_the_previous_state(out):
    checkpoint = Checkpoint(out, "settings", "code")
    checkpoint.save_state({"step": 1})
    with pytest.raises(TypeError):
        checkpoint.save_state({"step": 2, "unstorable": [object()]})
    assert checkpoint.load_state() == {"step": 1}


def test_discard_state_removes_all_files(out):
    with Checkpoint(out, "settings", "code") as checkpoint:
        checkpoint.save_state({"step": 1})
        assert find_checkpoint_directories(out) == [checkpoint.directory]
        checkpoint.discard_state()
    assert list(out.parent.iterdir()) == []


def test_discard_state_preserves_and_reports_checkpoints_of_other_settings(out, capsys):
    Checkpoint(out, "settings", "code").save_state({"step": 1})
    other = Checkpoint(out, "other settings", "code")
    other.save_state({"step": 9})
    other.discard_state()
    (kept,) = find_checkpoint_directories(out)
    assert str(kept) in capsys.readouterr().err
    assert Checkpoint(out, "settings", "code").load_state() == {"step": 1}


def test_rejected_second_call_does_not_affect_the_first(out):
    with Checkpoint(out, "settings", "code") as first:
        first.save_state({"step": 1})
        with pytest.raises(LockedError):
            Checkpoint(out, "other settings", "code")
        first.save_state({"step": 2})
        assert first.load_state() == {"step": 2}


@pytest.mark.parametrize("settings", ["settings", "other settings"])
def test_without_working_locks_the_older_call_fails_at_its_next_save(out, settings, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", lambda *arguments: None)
    with Checkpoint(out, "settings", "code") as first:
        first.save_state({"step": 1})
        Checkpoint(out, settings, "code")
        with pytest.raises(OSError, match="taken over"):
            first.save_state({"step": 2})
    assert Checkpoint(out, "settings", "code").load_state() == {"step": 1}


@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.5, 0.999])
@pytest.mark.parametrize(
    ("truncated", "expected"),
    [
        (["previous.h5"], {"step": 2}),
        (["state.h5"], {"step": 1}),
        (["block-2.h5"], {"step": 1}),
        (["block-1.h5"], None),
        (["state.h5", "previous.h5"], None),
    ],
)
def test_a_truncated_checkpoint_falls_back_to_the_latest_intact_state(
    out, truncated, expected, kept_fraction, capsys
):
    with Checkpoint(out, "settings", "code") as checkpoint:
        for step in (1, 2):
            with hdf5.create_file(checkpoint.directory / f"block-{step}.h5", "block"):
                pass
            checkpoint.save_state({"step": step})
    for name in truncated:
        path = checkpoint.directory / name
        os.truncate(path, int(path.stat().st_size * kept_fraction))

    with Checkpoint(out, "settings", "code") as checkpoint:
        assert checkpoint.load_state() == expected
        is_damaged = expected != {"step": 2}
        assert ("Warning: moved checkpoint" in capsys.readouterr().err) == is_damaged
        assert any(out.parent.glob("*.damaged-*/state.h5")) == is_damaged
        checkpoint.save_state({"step": 3})
