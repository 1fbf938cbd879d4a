"""Where and when a link is."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from uwchan.core.errors import InputError
from uwchan.core.inputs import Model
from uwchan.core.limits import MAX_RANGE_M
from uwchan.ocean.values import Pair
from uwchan.readers.grids.geodesic import Geodesic

# A typed range may be this share from the site's, as when it is rounded.
RANGE_SLACK = 0.01


def _on_earth(position: tuple[float, float]) -> tuple[float, float]:
    if abs(position[0]) > 90 or not -180 <= position[1] <= 360:
        raise InputError(f"{list(position)} is nowhere; give [latitude, longitude] in decimal degrees")
    return position


def _iso_date(typed: Any) -> str:
    try:
        moment = datetime.fromisoformat(text := str(typed).strip())
    except ValueError:
        raise InputError(
            f"{typed!r:.40} is not a date; write it as 2026-08-15, or 2026-08-15 06:00"
        ) from None
    if len(text) <= len("2026-08-15"):
        return moment.date().isoformat()
    return (moment.astimezone(UTC) if moment.tzinfo else moment).strftime("%Y-%m-%dT%H:%M:%S")


Position = Annotated[Pair, AfterValidator(_on_earth)]


class Site(Model):
    """The two ends on the globe. It gives the range, and the line along which grids are cut."""

    source: Position = Field(
        description="[latitude, longitude] in decimal degrees; south and west are negative"
    )
    receiver: Position = Field(description="[latitude, longitude]")
    date: Annotated[str, BeforeValidator(_iso_date)] | None = Field(
        None, description="Picks a grid's time step: 2026-08-15, perhaps with a time in UTC"
    )

    @cached_property
    def line(self) -> Geodesic:
        return Geodesic(self.source, self.receiver)

    @property
    def moment(self) -> datetime | None:
        """A bare day means just before noon, which is nearer to its own midnight than to the next."""
        if self.date is None:
            return None
        return datetime.fromisoformat(self.date if "T" in self.date else f"{self.date}T11:59")

    def attributes(self) -> dict[str, Any]:
        """For the channel dataset."""
        ends = {"source": self.source, "receiver": self.receiver}
        return {
            f"site_{end}_{name}": degrees
            for end, position in ends.items()
            for name, degrees in zip(("latitude", "longitude"), position, strict=True)
        } | ({"site_date": self.date} if self.date else {})

    def check_range(self, typed: float | list[float] | None) -> None:
        if isinstance(typed, float) and abs(typed - self.line.length_m) > RANGE_SLACK * self.line.length_m:
            raise InputError(
                f"{typed:g} m contradicts the site, whose ends are {self.line.length_m:,.0f} m apart; "
                f"remove it, or write [{typed:g}] for a receiver at that point of the site's line"
            )

    @model_validator(mode="after")
    def _within_reach(self) -> Self:
        if self.line.length_m > MAX_RANGE_M:
            raise InputError(
                f"its ends are {self.line.length_m:,.0f} m apart, over the limit of {MAX_RANGE_M:,} m; "
                "check the order and signs of each [latitude, longitude]"
            )
        return self
