"""How much sound water absorbs, in dB/km. Arguments broadcast."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Formula = Literal["francois-garrison", "thorp", "none"]

# The open ocean has 7.7 to 8.3. It matters only below about 5 kHz.
PH = 8.0


def thorp(frequency_hz: ArrayLike) -> NDArray[np.float64]:
    """Cold sea water, in the form that Bellhop has: Computational Ocean Acoustics, equation 1.34."""
    square = np.square(np.divide(frequency_hz, 1000))
    return 3.3e-3 + 0.11 * square / (1 + square) + 44 * square / (4100 + square) + 3e-4 * square


def francois_garrison(
    frequency_hz: ArrayLike, temperature_c: ArrayLike, salinity_psu: ArrayLike, depth_m: ArrayLike
) -> NDArray[np.float64]:
    """The relaxations of boric acid and of magnesium sulphate, and the viscosity of pure water."""
    heat, salt, depth = (np.asarray(values, float) for values in (temperature_c, salinity_psu, depth_m))
    square = np.square(np.divide(frequency_hz, 1000))
    speed, kelvin = 1412 + 3.21 * heat + 1.19 * salt + 0.0167 * depth, heat + 273

    def relaxation(strength: NDArray[np.float64], khz: NDArray[np.float64]) -> NDArray[np.float64]:
        return strength * khz / (khz**2 + square)

    boric = relaxation(
        8.86 / speed * 10 ** (0.78 * PH - 5), 2.8 * np.sqrt(salt / 35) * 10 ** (4 - 1245 / kelvin)
    )
    magnesium = relaxation(
        21.44 * salt / speed * (1 + 0.025 * heat) * np.polyval([6.2e-9, -1.37e-4, 1], depth),
        8.17 * 10 ** (8 - 1990 / kelvin) / (1 + 0.0018 * (salt - 35)),
    )
    viscous = np.polyval([4.9e-10, -3.83e-5, 1], depth) * np.where(
        heat < 20,
        np.polyval([-1.5e-8, 9.11e-7, -2.59e-5, 4.937e-4], heat),
        np.polyval([-6.5e-10, 1.45e-7, -1.146e-5, 3.964e-4], heat),
    )
    return (boric + magnesium + viscous) * square
