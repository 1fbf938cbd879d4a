"""Taps across a band as wide as 60% of the carrier, against images evaluated at each frequency."""

from collections.abc import Iterator

import numpy as np

from tests.broadband import errors_db, response_of
from tests.channel.test_band import HZ, LAYERS, WATERS, exact, layered, scenario
from uwchan.channel.build import simulate
from uwchan.ocean.seabeds import SEABEDS


def measure() -> Iterator[tuple[str, float, str, str]]:
    seabeds = {
        "named seabeds": [(name, {"below": ratios}) for name, ratios in SEABEDS.items()],
        "layers": [layered(*stack) for stack in LAYERS.values()],
    }
    for kind, cases in seabeds.items():
        errors = [
            errors_db(
                response_of(simulate(scenario(water, typed, distance, 65_000), workers=1), HZ),
                exact(water, distance=distance, **truth),
            )
            for typed, truth in cases
            for water, distance in zip(WATERS.values(), (3000, 1000, 300, 2000), strict=True)
        ]
        level, response = np.max(errors, axis=0)
        yield f"Worst level in a tenth of the band, over {kind}", level, "dB", "<= 0.3"
        yield f"Worst response, over {kind}", response, "dB", "<= -25"
