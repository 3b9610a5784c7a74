"""Write the values of each history as one line."""

from pathlib import Path

from scripts.faults import pause_at_breakpoint

from openended.base.script import run_script
from openended.storage import hdf5
from openended.storage.files import write_atomically


def main(histories: list[Path], out: Path) -> None:
    lines = []
    for history in histories:
        with hdf5.open_file(history, "toy") as file:
            lines.append(str(file["values"][...].tolist()))
    pause_at_breakpoint("table")
    with write_atomically(out) as partial:
        partial.write_text("\n".join(lines))


if __name__ == "__main__":
    run_script(main)
