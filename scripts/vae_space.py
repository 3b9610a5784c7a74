"""Pretrain one β-VAE and fit its space."""

from pathlib import Path

from openended.analysis.holmes.settings import PretrainingSpec
from openended.analysis.holmes.vae_space import fit_space
from openended.base.runtime import Device
from openended.base.script import run_script


def main(
    spec: PretrainingSpec,
    pretraining: Path,
    fitting: Path,
    out: Path,
    device: Device = "cpu",
    threads: int = 1,
) -> None:
    fit_space(spec, pretraining, fitting, out, device, threads)


if __name__ == "__main__":
    run_script(main)
