"""Plot the intermediate steps that encode a pattern in the two Fourier spaces."""

from pathlib import Path

from openended.analysis.holmes.descriptor_steps import (
    compute_elliptical_example,
    compute_spectrum_example,
)
from openended.base.script import run_script
from openended.figures.holmes.descriptor_steps import (
    publish_elliptical_steps,
    publish_spectrum_steps,
)


def main(
    scale: str, fitting: Path, spectrum: Path, elliptical: Path, out_07: Path, out_08: Path
) -> None:
    publish_spectrum_steps(compute_spectrum_example(fitting, spectrum), out_07, scale=scale)
    publish_elliptical_steps(compute_elliptical_example(fitting, elliptical), out_08, scale=scale)


if __name__ == "__main__":
    run_script(main)
