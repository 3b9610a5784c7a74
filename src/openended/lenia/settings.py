"""Settings of the Lenia system. The defaults are those of the HOLMES authors' runs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from openended.base.settings import Settings
from openended.lenia.rule import (
    MAX_KERNELS,
    MAX_RADIUS,
    MAX_RINGS,
    MAX_TIME_RESOLUTION,
    MIN_RELATIVE_RADIUS,
    MIN_SIGMA,
)
from openended.metrics.arrays import MAX_CHANNELS, MAX_SIDE

MAX_STEPS = 10_000_000

_Radius = Annotated[int, Field(ge=2, le=MAX_RADIUS)]
_Resolution = Annotated[int, Field(ge=1, le=MAX_TIME_RESOLUTION)]
_Rings = Annotated[int, Field(ge=1, le=MAX_RINGS)]
_Unit = Annotated[float, Field(ge=0, le=1)]
_Width = Annotated[float, Field(ge=MIN_SIGMA, le=1)]
_RelativeRadius = Annotated[float, Field(ge=MIN_RELATIVE_RADIUS, le=1)]
_Noise = Annotated[float, Field(ge=0, le=1000)]


class MutationSettings(Settings):
    """Standard deviations of the noise that a mutation adds."""

    R: _Noise = Field(0.5, description="Noise on the kernel's radius, before rounding.")
    T: _Noise = Field(0.5, description="Noise on the updates per unit of time, before rounding.")
    mu: _Noise = Field(0.1, description="Noise on the growth function's centre.")
    sigma: _Noise = Field(0.05, description="Noise on the growth function's width.")
    beta: _Noise = Field(0.1, description="Noise on each ring's height.")
    weight: _Noise = Field(0.1, description="Noise on each kernel's weight, if there are several.")
    radius: _Noise = Field(0.05, description="Noise on each kernel's radius, if there are several.")
    cells: _Noise = Field(0.05, description="Noise on each nonzero cell of an imported creature.")
    weights: _Noise = Field(
        0.5,
        description="Noise on every weight of the CPPN, in the frontier explorers' mutations only.",
    )


class LeniaSettings(Settings):
    """The grid, the rollout length, and the ranges [low, high] that rules are sampled from."""

    size: int = Field(256, ge=8, le=MAX_SIDE, description="Cells along each side of the torus.")
    steps: int = Field(199, ge=1, le=MAX_STEPS, description="Updates in a rollout.")
    R: tuple[_Radius, _Radius] = Field((2, 20), description="Range of the kernel's radius.")
    T: tuple[_Resolution, _Resolution] = Field(
        (1, 20), description="Range of the updates per unit of time."
    )
    mu: tuple[_Unit, _Unit] = Field((0.0, 1.0), description="Range of the growth's centre.")
    sigma: tuple[_Width, _Width] = Field((0.001, 0.3), description="Range of the growth's width.")
    rings: tuple[_Rings, _Rings] = Field((1, 3), description="Range of the number of rings.")
    core: Literal["polynomial", "exponential"] = Field(
        "polynomial",
        description="Profile of a ring: the authors ran polynomial; their paper says exponential.",
    )
    channels: int = Field(1, ge=1, le=MAX_CHANNELS, description="Channels of a world.")
    self_kernels: int = Field(1, ge=1, description="Kernels from each channel to itself.")
    cross_kernels: int = Field(1, ge=0, description="Kernels from each channel to each other one.")
    weight: tuple[_Unit, _Unit] = Field(
        (0.1, 1.0), description="Range of a kernel's weight, if there are several kernels."
    )
    radius: tuple[_RelativeRadius, _RelativeRadius] = Field(
        (0.5, 1.0), description="Range of a kernel's radius over R, if there are several kernels."
    )
    initial_radius: float | None = Field(
        None,
        gt=0,
        le=MAX_SIDE,
        description="Confine the CPPN to a disk of this radius over R; null fills the grid.",
    )
    motion_steps: int = Field(
        64, ge=2, le=1000, description="Updates over which the motion of an SLP is measured."
    )
    glide_horizon: int = Field(
        2000, ge=0, le=MAX_STEPS, description="A glider is followed up to this many updates."
    )
    mutation: MutationSettings = Field(
        default_factory=MutationSettings, description="Sizes of mutations."
    )

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of a frame, which has no channel axis if there is one channel."""
        return (self.channels, self.size, self.size)[self.channels == 1 :]

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        for name in ("R", "T", "mu", "sigma", "rings", "weight", "radius"):
            low, high = getattr(self, name)
            if low > high:
                raise ValueError(f"{name}: expected [low, high], got [{low}, {high}]")
        if 2 * self.R[1] - 1 > self.size:
            raise ValueError(
                f"R: expected a kernel that fits on a grid of size {self.size}, "
                f"with R up to {(self.size + 1) // 2}, got up to {self.R[1]}"
            )
        count = self.channels * (self.self_kernels + self.cross_kernels * (self.channels - 1))
        if count > MAX_KERNELS:
            raise ValueError(
                f"self_kernels, cross_kernels: expected at most {MAX_KERNELS} kernels, got {count}"
            )
        return self
