"""The reference solution, against closed forms."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import airy, hankel2

from tests.fullwave import Material, Ocean, field
from tests.images import error_db

LEVEL = [[0, 1500], [20, 1500]]


def mirror_sum(k, depth, source, receiver, ranges, reflection):
    """Images, which are exact when the seabed reflects alike at every angle."""
    order = np.arange(-200, 201)[:, None]
    total = 0
    for sign in (1, -1):
        distance = np.hypot(2 * order * depth + sign * source - receiver, ranges)
        total += sign * ((-reflection) ** abs(order) * np.exp(-1j * k * distance) / distance).sum(axis=0)
    return total


@pytest.mark.parametrize("frequency", [60, 1500])
def test_a_seabed_that_differs_only_in_density_gives_images(frequency):
    ranges, loss = np.array([8, 90, 400]), 0.002
    water_db_km = loss * frequency / 1.5
    ocean = Ocean(LEVEL, Material(1500, 3000, loss), absorption=lambda f, z: water_db_km)
    k = 2 * np.pi * frequency / 1500 - 1j * water_db_km / 8685.89
    found = field(ocean, frequency, 6, [6, 19], ranges)[0]
    for row, receiver in zip(found, [6, 19], strict=True):
        assert abs(row / mirror_sum(k, 20, 6, receiver, ranges, 0.5) - 1).max() < 1e-3


def test_a_layer_of_water_is_deeper_water():
    ocean = Ocean(LEVEL, Material(1500, 3000, 0), (Material(1500, 1000, 0, thickness=7),))
    exact = mirror_sum(2 * np.pi / 3, 27, 6, 15, np.array([50, 300]), 0.5)
    assert error_db(field(ocean, 500, 6, 15, [50, 300])[0, 0], exact) < -70


def test_refraction_gives_airy_modes():
    """With 1/c² linear in depth and a seabed as light as air, each mode is a pair of Airy functions."""
    omega, depth, depths = 2 * np.pi * 600, 30, np.linspace(0, 30, 61)
    top, gradient = (omega / 1540) ** 2, ((omega / 1480) ** 2 - (omega / 1540) ** 2) / depth

    def shape(k2, z):
        (a0, _, b0, _), (a, _, b, _) = (airy((k2 - top - gradient * x) / gradient ** (2 / 3)) for x in (0, z))
        return a * b0 - b * a0

    grid, z = np.linspace(0.01, top + gradient * depth, 3000), np.linspace(0, depth, 3001)
    exact = 0
    for i in np.flatnonzero(np.diff(np.sign(shape(grid, depth)))):
        k2 = brentq(shape, grid[i], grid[i + 1], args=(depth,))
        weight = shape(k2, 7) * shape(k2, 22) / (np.sum(shape(k2, z) ** 2) * z[1])
        exact += -1j * np.pi * weight * hankel2(0, np.sqrt(k2) * np.array([300, 1000]))
    ocean = Ocean(np.c_[depths, omega / np.sqrt(top + gradient * depths)], Material(1500, 1e-6, 0))
    assert error_db(field(ocean, 600, 7, 22, [300, 1000])[0, 0], exact) < -50


@pytest.mark.parametrize("grazing_deg", [20, 45, 75])
def test_one_bounce_off_rock_has_the_plane_wave_coefficient(grazing_deg):
    """Far from the seabed, the echo is its image times (Z − Z₁)/(Z + Z₁), Z = Zp cos² 2θs + Zs sin² 2θs."""
    frequency, height, grazing = 3000, 100, np.radians(grazing_deg)
    reach, path = 2 * height / np.tan(grazing), 2 * height / np.sin(grazing)
    sines = np.cos(grazing) / 1500 * np.array([1500, 3000, 1400])
    cosines = np.conj(np.sqrt(1 - sines**2 + 0j))
    water, p, s = np.array([1000 * 1500, 2400 * 3000, 2400 * 1400]) / cosines
    mixed = (2 * sines[2] * cosines[2]) ** 2
    solid = p * (1 - mixed) + s * mixed

    def above(seabed):
        # Water that absorbs far above the source keeps the surface's echoes out.
        profile = [[z, 1500] for z in range(0, 601, 10)]
        ocean = Ocean(profile, seabed, absorption=lambda f, z: 400 * np.clip(1 - z / 400, 0, 1))
        return field(ocean, frequency, 600 - height, 600 - height, reach).item()

    echo = above(Material(3000, 2400, 0, 1400, 0)) - above(Material(1500, 1000, 0))
    found = echo * path * np.exp(2j * np.pi * frequency * path / 1500)
    assert abs(found - (solid - water) / (solid + water)) < 0.02
