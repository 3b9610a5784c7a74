"""Compute the values `gain * step + seed + OFFSET`, with a checkpoint after each."""

import os
from pathlib import Path

from scripts.faults import install_kill_hook, pause_at_breakpoint

from openended.base.script import run_script
from openended.base.settings import Settings
from openended.storage import hdf5
from openended.storage.checkpoint import Checkpoint

OFFSET = 0


class ToySettings(Settings):
    gain: int = 1
    steps: int = 2


def main(settings: ToySettings, seed: int, out: Path, extend_from: Path | None = None) -> None:
    if os.environ.get("FAIL_AT") == "start":
        raise SystemExit("requested failure")
    text, values = settings.model_dump_json(), []
    with Checkpoint(out, text, f"{OFFSET} {extend_from}") as checkpoint:
        if state := checkpoint.load_state():
            values = state["values"].tolist()
        elif extend_from:
            with hdf5.open_file(extend_from, "toy") as file:
                values = file["values"][...].tolist()
        for step in range(len(values), settings.steps):
            print(f"computed step {step}")
            values.append(settings.gain * step + seed + OFFSET)
            checkpoint.save_state({"values": values})
            pause_at_breakpoint(f"step {step}")
            if os.environ.get("FAIL_AT") == f"step {step}":
                raise SystemExit("requested failure")
        with hdf5.create_file(out, "toy", settings=text, seed=seed) as file:
            file["values"] = values
        checkpoint.discard_state()
    if os.environ.get("FAIL_AT") == "end":
        raise SystemExit("requested failure")


if __name__ == "__main__":
    install_kill_hook()
    run_script(main)
