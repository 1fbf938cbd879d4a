"""Named seabeds, as ratios to the water just above them."""

from typing import NamedTuple


class Ratios(NamedTuple):
    sound_speed: float
    density: float
    attenuation_db_wavelength: float
    shear_speed: float = 0.0
    shear_attenuation_db_wavelength: float = 0.0


SEABEDS = {
    # Jensen, Kuperman, Porter and Schmidt, Computational Ocean Acoustics, Table 1.3. The shear speed of
    # its loose sediments is close to zero at the seabed.
    "clay": Ratios(1.0, 1.5, 0.2, 0, 1.0),
    "silt": Ratios(1.05, 1.7, 1.0, 0, 1.5),
    "sand": Ratios(1.1, 1.9, 0.8, 0, 2.5),
    "gravel": Ratios(1.2, 2.0, 0.6, 0, 1.5),
    "moraine": Ratios(1.3, 2.1, 0.4, 0.4, 1.0),
    "chalk": Ratios(1.6, 2.2, 0.2, 2 / 3, 0.5),
    "limestone": Ratios(2.0, 2.4, 0.1, 1.0, 0.2),
    "basalt": Ratios(3.5, 2.7, 0.1, 5 / 3, 0.2),
    # APL-UW TR 9407, Table 2 of section IV, with its loss parameter times 54.58. It gives no shear.
    "silty clay": Ratios(0.9824, 1.146, 0.089),
    "very fine silt": Ratios(0.9837, 1.147, 0.106),
    "sandy clay": Ratios(0.9849, 1.147, 0.132),
    "fine silt": Ratios(0.9861, 1.148, 0.167),
    "sandy mud": Ratios(0.9873, 1.149, 0.211),
    "medium silt": Ratios(0.9885, 1.149, 0.369),
    "sandy silt": Ratios(0.9999, 1.169, 0.688),
    "coarse silt": Ratios(1.0179, 1.195, 1.178),
    "clayey sand": Ratios(1.0364, 1.224, 1.102),
    "very fine sand": Ratios(1.0568, 1.268, 1.023),
    "muddy sand": Ratios(1.08, 1.339, 0.943),
    "fine sand": Ratios(1.1073, 1.451, 0.874),
    "muddy gravel": Ratios(1.1396, 1.615, 0.879),
    "medium sand": Ratios(1.1782, 1.845, 0.886),
    "gravelly muddy sand": Ratios(1.2241, 2.151, 0.898),
    "coarse sand": Ratios(1.2503, 2.231, 0.894),
    "muddy sandy gravel": Ratios(1.2778, 2.314, 0.89),
    "very coarse sand": Ratios(1.3067, 2.4, 0.91),
    "sandy gravel": Ratios(1.337, 2.492, 0.931),
    "pebbles": Ratios(1.8, 2.5, 0.75),
    "rock": Ratios(2.5, 2.5, 0.75),
}
# The table has no plain mud. EMODnet's seabed maps put mud and sandy mud in one class.
SEABEDS["mud"] = SEABEDS["sandy mud"]
