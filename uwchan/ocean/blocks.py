"""The blocks of a scenario file."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, field_validator, model_validator

from uwchan.core.errors import InputError, suggest
from uwchan.core.inputs import Model, NamedFile
from uwchan.core.limits import MAX_BEAMS, MAX_MEMBERS, MAX_TAPS
from uwchan.ocean.seabeds import SEABEDS
from uwchan.ocean.values import (
    BY_RANGE,
    FILE,
    LIST,
    NUMBER,
    OR_TEXT,
    Depth,
    Depths,
    Pair,
    Pairs,
    Ranges,
    WaterSpeed,
    either,
)
from uwchan.readers.casts import read_cast
from uwchan.readers.patterns import listed_pattern, read_pattern
from uwchan.readers.profiles import Profile
from uwchan.readers.tracks import Track, read_track


class TableFile(Model):
    """A file, with what it does not say about itself. It is read once, when first needed."""

    file: NamedFile
    columns: dict[str, int | str] = Field({}, description="Quantity and unit: column number (from 1) or name")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, typed: Any) -> Any:
        return {"file": typed} if isinstance(typed, str | Path) else typed


class CastFile(TableFile):
    """A cast: depth or pressure, with sound speed or what gives it."""

    salinity_psu: float | None = Field(None, ge=0, le=45, description="For a probe that measures none")

    @cached_property
    def profile(self) -> Profile:
        return read_cast(self.file, self.columns, self.salinity_psu)


class TrackFile(TableFile):
    """Soundings from the source to the receiver."""

    @cached_property
    def track(self) -> Track:
        return read_track(self.file, self.columns)


class PatternFile(TableFile):
    """Level against launch angle."""

    @cached_property
    def levels(self) -> list[list[float]]:
        return read_pattern(self.file, self.columns)


Cast = Annotated[WaterSpeed, NUMBER] | Annotated[Pairs, LIST] | Annotated[CastFile, OR_TEXT, FILE]
_CAST_FORMS = "a number, [[depth_m, speed], ...], a file name or {file, columns}"
CastsByRange = Annotated[
    dict[float, Annotated[Cast, either(_CAST_FORMS)]],
    Field(min_length=1, json_schema_extra={"propertyNames": {"pattern": "^[-+.0-9]"}}),
    BY_RANGE,
]


class Water(Model):
    """The water column between source and receiver."""

    depth_m: Annotated[
        Annotated[Depth, NUMBER] | Annotated[Pairs, LIST] | Annotated[TrackFile, OR_TEXT, FILE],
        either("a number, [[range_m, depth_m], ...], a file name or {file, columns}"),
    ] = Field(description="A number, [[range_m, depth_m], ...] or a track file")
    sound_speed_m_s: Annotated[Cast | CastsByRange, either(f"{_CAST_FORMS}, or these by range")] = Field(
        description="A number, [[depth_m, speed], ...], a cast file, or {range_m: any of these, ...}"
    )
    tide_m: float = Field(0.0, ge=-20, le=20, description="Added to every water depth")


def _name_or_numbers(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"required": ["name"]}, {"required": schema.pop("required")}]


def _possible(value: float, least: int, what: str, larger_unit: str) -> float:
    if least <= value <= 8000:
        return value
    fix = f"if that is {larger_unit}, write {value * 1000:g}" if value <= 8 else f"give {least} to 8000"
    raise InputError(f"no seabed has {what.format(value)}; {fix}")


class Seabed(Model):
    """A fluid half-space. A name supplies whichever numbers are not given."""

    model_config = ConfigDict(json_schema_extra=_name_or_numbers)

    name: str | None = None
    sound_speed_m_s: float = Field(gt=0)
    density_kg_m3: float = Field(gt=0)
    attenuation_db_wavelength: float = Field(ge=0, le=20)

    @model_validator(mode="before")
    @classmethod
    def _look_up(cls, typed: Any) -> Any:
        if isinstance(typed, str):
            typed = {"name": typed}
        if not isinstance(typed, Mapping):
            return typed
        typed = {str(key).strip().lower(): value for key, value in typed.items()}
        if any("rough" in key for key in typed):
            raise InputError("roughness is not offered, because Bellhop's arrivals ignore it; remove the key")
        if typed.get("name") is None:
            return typed
        name = " ".join(str(typed["name"]).lower().replace("_", " ").replace("-", " ").split())
        if name not in SEABEDS:
            raise InputError(f"unknown seabed {typed['name']!r}; {suggest(name, SEABEDS)}")
        return {**SEABEDS[name]._asdict(), **typed, "name": name}

    @field_validator("sound_speed_m_s")
    @classmethod
    def _possible_speed(cls, speed: float) -> float:
        return _possible(speed, 100, "a sound speed of {:g} m/s", "km/s")

    @field_validator("density_kg_m3")
    @classmethod
    def _possible_density(cls, density: float) -> float:
        return _possible(density, 1000, "a density of {:g} kg/m³", "g/cm³")


class Source(Model):
    """The transmitter, at range 0."""

    depth_m: Depths | None = None
    angles_deg: Pair | None = Field(None, description="The launch fan; positive is downward")
    pattern: (
        Annotated[
            Annotated[Pairs, LIST] | Annotated[PatternFile, OR_TEXT, FILE],
            either("[[angle_deg, dB], ...], a file name or {file, columns}"),
        ]
        | None
    ) = Field(
        None,
        alias="pattern_db",
        description="Level against launch angle: [[angle_deg, dB], ...] or a file",
    )

    @field_validator("angles_deg")
    @classmethod
    def _forward_fan(cls, fan: tuple[float, float] | None) -> tuple[float, float] | None:
        if fan is None:
            return None
        if fan[0] == fan[1] or max(map(abs, fan)) > 90:
            raise InputError("give two different angles from -90 (up) to 90 (down), such as [-20, 20]")
        return min(fan), max(fan)

    @property
    def pattern_db(self) -> list[list[float]] | None:
        """[angle, dB] rows from -180° to 180°, whether they were typed or are in a file."""
        if isinstance(self.pattern, PatternFile):
            return self.pattern.levels
        return listed_pattern(self.pattern) if self.pattern else None


class Receiver(Model):
    """The hydrophones: one at each depth at each range."""

    depth_m: Depths | None = None
    range_m: Ranges | None = None


def _lower_case(typed: Any) -> Any:
    return typed.strip().lower() if isinstance(typed, str) else typed


def _at_most(count: int, limit: int, what: str) -> int:
    if count > limit:
        raise InputError(f"{count:,} is over the limit of {limit:,} {what}; ask for fewer")
    return count


def _tap_count(typed: Any) -> Any:
    word = str(typed).strip().lower().removesuffix(".0")
    if word == "auto":
        return word
    if not word.isdecimal() or int(word) < 1:
        raise InputError(f"should be a whole number from 1, or auto, not {typed!r:.60}")
    return _at_most(int(word), MAX_TAPS, "taps")


class Taps(Model):
    """How arrivals are cut into taps."""

    bandwidth_hz: float | None = Field(
        None, gt=0, description="The modem's bandwidth: one tap per 1/bandwidth"
    )
    spacing: Annotated[Literal["fit"], BeforeValidator(_lower_case)] | None = Field(
        None, description="Stretch the paths over `count` taps, as papers do"
    )
    count: Annotated[
        int | Literal["auto"], PlainValidator(_tap_count, json_schema_input_type=int | Literal["auto"])
    ] = Field("auto", description="auto: as many as hold 99% of the energy")
    dynamic_range_db: float = Field(
        40.0, gt=0, le=300, description="Paths this far below the strongest are dropped"
    )
    truncate: bool = Field(False, description="Accept a count that holds under 99% of the energy")

    @model_validator(mode="after")
    def _one_spacing(self) -> Self:
        if (self.bandwidth_hz is None) == (self.spacing is None):
            raise InputError("give either bandwidth_hz (what a modem sees) or `spacing: fit` (as papers do)")
        if self.spacing and self.count in ("auto", 1):
            raise InputError("`spacing: fit` needs a count of 2 or more, such as `count: 64`")
        return self


class Beams(Model):
    """Bellhop's sampling, which is chosen and refined for you unless given."""

    count: int | None = Field(None, ge=2)
    step_m: float | None = Field(None, ge=0.001)

    @field_validator("count")
    @classmethod
    def _within_limit(cls, count: int | None) -> int | None:
        return count and _at_most(count, MAX_BEAMS, "beams")


class Ensemble(Model):
    """Many oceans, drawn uniformly from the stated ranges."""

    members: int = Field(ge=1)
    seed: int = Field(1, ge=0)
    vary: dict[str, Pair] = Field(min_length=1, description="Dotted key: [low, high]")

    @field_validator("members")
    @classmethod
    def _within_limit(cls, members: int) -> int:
        return _at_most(members, MAX_MEMBERS, "members")

    @field_validator("vary")
    @classmethod
    def _ordered(cls, vary: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        ordered = {key.strip().lower(): (min(ends), max(ends)) for key, ends in vary.items()}
        if len(ordered) < len(vary):
            raise InputError("a key is given twice; keep one")
        return ordered
