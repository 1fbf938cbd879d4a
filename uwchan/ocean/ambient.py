"""The `ambient` block of a scenario: the noise that a hydrophone hears."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from uwchan.core.errors import InputError
from uwchan.core.inputs import Model

USUAL_SHIPPING = 0.5
# The curves rise without end toward 0 Hz, so they are held level below this.
_LOWEST_HZ = 10.0


class Ambient(Model):
    """Noise from wind, shipping, turbulence and heat, or a level of your own. The wind is `motion`'s."""

    shipping: float | None = Field(
        None, ge=0, le=1, description="From 0 (light) to 1 (heavy); 0.5 unless given"
    )
    level_db_hz: float | None = Field(
        None, ge=-20, le=160, description="dB re 1 µPa²/Hz, level across the band, in place of the curves"
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if None not in (self.shipping, self.level_db_hz):
            raise InputError("level_db_hz is the whole of the noise; give it or shipping, not both")
        return self

    @property
    def shipping_factor(self) -> float:
        return USUAL_SHIPPING if self.shipping is None else self.shipping

    def density(self, frequency_hz: ArrayLike, wind_m_s: float) -> NDArray[np.float64]:
        """In µPa²/Hz. docs/budget.md gives the source of the curves."""
        khz = np.maximum(frequency_hz, _LOWEST_HZ) / 1000
        if self.level_db_hz is not None:
            return np.full(khz.shape, 10 ** (self.level_db_hz / 10))
        turbulence = 17 - 30 * np.log10(khz)
        ships = 40 + 20 * (self.shipping_factor - 0.5) + 26 * np.log10(khz) - 60 * np.log10(khz + 0.03)
        wind = 50 + 7.5 * np.sqrt(wind_m_s) + 20 * np.log10(khz) - 40 * np.log10(khz + 0.4)
        heat = -15 + 20 * np.log10(khz)
        return np.sum(10 ** (np.array([turbulence, ships, wind, heat]) / 10), axis=0)

    def level_db(self, carrier_hz: float, bandwidth_hz: float, wind_m_s: float) -> float:
        """In dB re 1 µPa, over the band."""
        low, high = carrier_hz - bandwidth_hz / 2, carrier_hz + bandwidth_hz / 2
        edges = np.r_[low, np.geomspace(max(low, min(_LOWEST_HZ, high)), high, 256)]
        return float(10 * np.log10(self.density((edges[1:] + edges[:-1]) / 2, wind_m_s) @ np.diff(edges)))
