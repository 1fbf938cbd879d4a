"""The method of images at each frequency, with its own water and seabed. It shares no code with uwchan.

Time runs as exp(−iωt) here, the other way from uwchan, and the result is conjugated at the end.
"""

import numpy as np
from scipy.optimize import brentq


def mackenzie(t, s, z):
    """Sound speed, after Mackenzie (1981)."""
    heat = 1448.96 + 4.591 * t - 5.304e-2 * t**2 + 2.374e-4 * t**3
    return heat + (1.34 - 1.025e-2 * t) * (s - 35) + 1.63e-2 * z + 1.675e-7 * z**2 - 7.139e-13 * t * z**3


def sea_temperature(speed, depth):
    return brentq(lambda t: mackenzie(t, 35, depth) - speed, -3, 40)


def water_density(t, s):
    """To about 1 kg/m³ near the surface."""
    return 1000 - 6.5e-3 * (t - 4) ** 2 + s * (0.8 - 2e-3 * t)


def absorption_db_km(hz, t, s, z):
    """Francois and Garrison (1982), at a pH of 8."""
    f, c = hz / 1000, 1412 + 3.21 * t + 1.19 * s + 0.0167 * z
    f1 = 2.8 * (s / 35) ** 0.5 * 10 ** (4 - 1245 / (273 + t))
    f2 = 8.17 * 10 ** (8 - 1990 / (273 + t)) / (1 + 0.0018 * (s - 35))
    a1 = 8.86 / c * 10 ** (0.78 * 8 - 5)
    a2 = 21.44 * s / c * (1 + 0.025 * t) * (1 - 1.37e-4 * z + 6.2e-9 * z**2)
    cold = 4.937e-4 - 2.59e-5 * t + 9.11e-7 * t**2 - 1.5e-8 * t**3
    warm = 3.964e-4 - 1.146e-5 * t + 1.45e-7 * t**2 - 6.5e-10 * t**3
    a3 = np.where(t <= 20, cold, warm) * (1 - 3.83e-5 * z + 4.9e-10 * z**2)
    return a1 * f1 * f**2 / (f1**2 + f**2) + a2 * f2 * f**2 / (f2**2 + f**2) + a3 * f**2


def reflection(hz, grazing, half_space, layers=(), speed=1500):
    """By impedances, layer by layer from below. Speeds and densities are ratios to the water.

    `half_space` is (speed, density, dB per wavelength, shear speed, its dB per wavelength), and each of
    `layers` is (thickness in m, speed, density, dB per wavelength).
    """

    def refracted(ratio, loss):
        """A wave's complex speed, and the sine and cosine of its angle from the vertical."""
        ratio = ratio / (1 + 1j * (loss + 1e-9) / 54.575)
        return ratio, ratio * np.cos(grazing), ratio * np.sqrt(ratio**-2 - np.cos(grazing) ** 2)

    ratio, density, loss, shear, shear_loss = half_space
    ratio, _, cosine = refracted(ratio, loss)
    impedance = density * ratio / cosine
    if shear:
        shear, sine, cosine = refracted(shear, shear_loss)
        converted = (2 * sine * cosine) ** 2
        impedance = impedance * (1 - converted) + density * shear / cosine * converted
    for thickness, ratio, density, loss in reversed(layers):
        ratio, _, cosine = refracted(ratio, loss)
        own, tangent = density * ratio / cosine, np.tan(2 * np.pi * hz / (speed * ratio) * cosine * thickness)
        impedance = own * (impedance - 1j * own * tangent) / (own - 1j * impedance * tangent)
    return np.conj((impedance * np.sin(grazing) - 1) / (impedance * np.sin(grazing) + 1))


def flat_sea(hz, *, depth, speed, source, receiver, distance, db_km, seabed, orders=150):
    """The pressure at each of `hz`, re 1 m. `seabed(hz, grazing)` is its reflection."""
    total = np.zeros(len(hz), complex)
    for n in range(-orders, orders + 1):
        for sign in (1, -1):
            height = 2 * n * depth + sign * receiver - source
            length = np.hypot(distance, height)
            spread = np.exp(-2j * np.pi * hz * length / speed) * 10 ** (-db_km * length / 20_000) / length
            total += sign * (-1) ** n * seabed(hz, np.arctan2(abs(height), distance)) ** abs(n) * spread
    return total


def band(carrier, bandwidth, count=400):
    """Frequencies over the middle 80% of a band."""
    return carrier + bandwidth * 0.8 * ((np.arange(count) + 0.5) / count - 0.5)


def response_of(link, hz):
    """What the taps of one link, at one time, do to each frequency."""
    used = link.cir.values != 0
    taps = link.cir.values[used] * 10 ** (float(link.gain_db) / 20)
    delays = link.delay.values[used] + float(link.travel_time)
    return np.exp(-2j * np.pi * np.outer(hz - float(link.frequency), delays)) @ taps


def errors_db(found, exact):
    """The worst error in level among tenths of the frequencies, and the error in the whole response."""
    ours, theirs = ((abs(values) ** 2).reshape(10, -1).sum(axis=1) for values in (found, exact))
    return abs(10 * np.log10(ours / theirs)).max(), 10 * np.log10(sum(abs(found - exact) ** 2) / theirs.sum())
