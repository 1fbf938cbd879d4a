"""The `figure` block of an experiment: how its result is shown. No trial depends on it."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from uwchan.core.errors import InputError, about, suggest
from uwchan.core.inputs import Model
from uwchan.core.limits import MAX_FIGURE_INCHES


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise InputError("give the lower limit first, and then a higher one")
    return limits


def _known_colour(typed: Any) -> Any:
    from matplotlib.colors import is_color_like, to_hex

    colour = typed.strip() if isinstance(typed, str) else typed
    if not is_color_like(colour):
        raise InputError(f'{typed!r} is no colour; give a name, or "#d55e00" with its quotes')
    return to_hex(colour)


Limits = Annotated[tuple[float, float], AfterValidator(_rising)]
Inches = Annotated[float, Field(ge=1, le=MAX_FIGURE_INCHES)]
Share = Annotated[float, Field(gt=0, lt=1)]


class Inset(Model):
    """A closer look at some samples, inside each panel of curves."""

    xlim: Limits
    ylim: Limits | None = Field(None, description="Fitted to the curves unless given")
    position: tuple[Share, Share, Share, Share] = Field(
        (0.54, 0.6, 0.4, 0.36), description="Left, bottom, width and height, as shares of the panel"
    )


class Look(Model):
    """How the figures look. Estimators are named as in `estimators`."""

    labels: dict[str, Annotated[str, Field(min_length=1)]] = Field(
        default_factory=dict, description="Other names for estimators, in figures and a paper's tables"
    )
    colours: dict[str, Annotated[str, BeforeValidator(_known_colour)]] = Field(default_factory=dict)
    xlim: Limits | None = Field(None, description="The samples that curves show")
    ylim: Limits | None = Field(None, description="For curves and the main metric, and its map's colours")
    size: tuple[Inches, Inches] | None = Field(None, description="Width and height in inches")
    inset: Inset | None = None

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, typed: Any) -> Any:
        if isinstance(typed, Mapping):
            typed = {"colours" if str(key).lower() == "colors" else key: each for key, each in typed.items()}
        return super()._match_keys(typed)  # type: ignore[operator]

    def by_label(self, methods: Mapping[str, str]) -> "Look":
        """With each estimator under its exact label. `methods` gives the name behind each label."""
        blocks = {}
        for key in ("labels", "colours"):
            with about(key):
                blocks[key] = {label_of(name, methods): each for name, each in getattr(self, key).items()}
        shown = [blocks["labels"].get(label, label) for label in methods]
        if len(set(shown)) < len(shown):
            raise InputError(f"labels: two estimators would be called {max(shown, key=shown.count)!r}")
        return self.model_copy(update=blocks)


def label_of(typed: str, methods: Mapping[str, str]) -> str:
    """The estimator that is meant: by its label in any letter case, or by a name that it alone has."""
    for names in ({label: label for label in methods}, methods):
        found = [label for label, name in names.items() if name.casefold() == typed.strip().casefold()]
        if len(found) == 1:
            return found[0]
    raise InputError(f"{typed!r} is not the label of one of the estimators; {suggest(typed, methods)}")
