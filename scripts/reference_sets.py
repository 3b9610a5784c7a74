"""Sample the reference sets from the reference explorations."""

from pathlib import Path

from openended.analysis.holmes.reference import write_sets
from openended.analysis.holmes.settings import SetSettings
from openended.base.script import run_script


def main(
    settings: SetSettings,
    histories: list[Path],
    out_fitting: Path,
    out_pretraining: Path,
    out_probe: Path,
) -> None:
    write_sets(histories, settings, out_fitting, out_pretraining, out_probe)


if __name__ == "__main__":
    run_script(main)
