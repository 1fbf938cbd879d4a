"""How each path's delay changes as the two ends move."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.arrays import array_numbers, hydrophone_depths
from uwchan.channel.dataset import per_link
from uwchan.core.limits import WATER_SPEED_M_S
from uwchan.ocean.motion import Motion


@dataclass(frozen=True)
class Rays:
    """The geometry of paths, with a value for each. Angles are in radians, positive downward."""

    delay: NDArray[np.float64]
    launch: NDArray[np.float64]
    arrival: NDArray[np.float64]
    surface_bounces: NDArray[np.int64]
    bottom_bounces: NDArray[np.int64]
    frequency: NDArray[np.float64]
    source_depth: NDArray[np.float64]
    receiver_depth: NDArray[np.float64]
    source_speed: NDArray[np.float64]
    receiver_speed: NDArray[np.float64]
    array: NDArray[np.intp]

    def take(self, rows: NDArray[np.intp] | slice) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


def rays_of(arrivals: xr.Dataset) -> Rays:
    counts = arrivals["path_count"].values.ravel()
    link = np.repeat(np.arange(len(counts)), counts)

    def per_path(name: str) -> NDArray[np.float64]:
        return per_link(arrivals, name, like="path_count")[link].astype(float)

    delay = arrivals["path_delay"].values
    launch, arrival = (
        np.radians(arrivals[f"path_{end}_angle"].values, dtype=float) for end in ("launch", "arrival")
    )
    # A .arr file has no sound speed, but a link's first path implies one.
    implied = (per_path("receiver_range") / (delay * np.cos(launch)))[link.searchsorted(link)]
    source_speed, receiver_speed = (
        np.where(np.isnan(speed), implied.clip(*WATER_SPEED_M_S), speed)
        for speed in (per_path("source_sound_speed"), per_path("receiver_sound_speed"))
    )
    return Rays(
        delay=delay,
        launch=launch,
        arrival=arrival,
        surface_bounces=arrivals["path_surface_bounces"].values.astype(np.int64),
        bottom_bounces=arrivals["path_bottom_bounces"].values.astype(np.int64),
        frequency=per_path("frequency"),
        source_depth=per_path("source_depth"),
        receiver_depth=hydrophone_depths(arrivals)[link].astype(float),
        source_speed=source_speed,
        receiver_speed=receiver_speed,
        array=array_numbers(arrivals)[link],
    )


def delay_at(rays: Rays, motion: Motion, time: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each path's delay at each of a column of times: the distance to the source's image."""
    return np.abs(rays.delay + _parting_velocity(rays, motion) * time)


def delay_rate(rays: Rays, motion: Motion, time: float) -> NDArray[np.float64]:
    """The slope of `delay_at`, which only ever rises."""
    velocity = _parting_velocity(rays, motion)
    return (velocity * np.exp(-1j * np.angle(rays.delay + velocity * time))).real


def _parting_velocity(rays: Rays, motion: Motion) -> NDArray[np.complex128]:
    """How fast the ends part along each unfolded path (real) and across it, over the speed of sound."""
    source = complex(motion.source_velocity_m_s, motion.source_vertical_velocity_m_s)
    receiver = complex(motion.receiver_velocity_m_s, motion.receiver_vertical_velocity_m_s)
    leaving = source * np.exp(-1j * rays.launch) / rays.source_speed
    reaching = receiver * np.exp(-1j * rays.arrival) / rays.receiver_speed
    mirrored = (rays.surface_bounces + rays.bottom_bounces) % 2 == 1
    return np.where(mirrored, reaching.conj(), reaching) - leaving
