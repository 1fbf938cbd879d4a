"""An entry in an experiment's list of estimators."""

import itertools
import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

import estimators
from uwchan.core.errors import InputError, suggest
from uwchan.core.inputs import Model, NamedFile
from uwchan.experiment.channels import MAX_TAPS
from uwchan.experiment.own import check_own
from uwchan.experiment.own_code import load
from uwchan.experiment.setting import Setting

ORACLE = "oracle"
ORACLE_LABEL = "Oracle (a bound in Gaussian noise only)"
MAX_GRID = 1000


@dataclass(frozen=True)
class Method:
    """An estimator with its parameters. `file` is set for a user's own class."""

    name: str
    file: Path | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def is_built_in(self) -> bool:
        return self.file is None and self.name != ORACLE

    @property
    def full_name(self) -> str:
        return f"{self.file.name}:{self.name}" if self.file else self.name

    @property
    def key(self) -> str:
        """Equal for methods that would give equal numbers."""
        return json.dumps([self.name, self.file, sorted(self.parameters.items()), self.grid], default=str)

    def identity(self) -> list[object]:
        """All that decides its numbers, with a `Path` for each file."""
        return [replace(self, file=None).key, load(self.file).files if self.file else []]

    def candidates(self) -> list["Method"]:
        """A method for each point of the tuning grid, or just this one."""
        points = [
            dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())
        ]
        return [Method(self.name, self.file, self.parameters | point) for point in points]

    def resolved_parameters(self, length: int) -> dict[str, Any]:
        """The parameters, checked, with the defaults of a built-in estimator filled in."""
        if "length" in self.parameters:
            raise InputError("the length is always the channel's; remove `length`")
        if self.file:
            check_own(self.file, self.name, length, self.parameters)
        elif self.name != ORACLE:
            return estimators.parameters(self.name, length, **self.parameters)
        elif self.parameters:
            raise InputError(f"the oracle has no parameters; remove {', '.join(self.parameters)}")
        return self.parameters

    def planned_taps(self, setting: Setting) -> int:
        """A scenario's length is not known yet, so it is taken to hold the taps that OMP is to find."""
        counts = [self.parameters.get("nonzero"), *self.grid.get("nonzero", [])] if setting.scenarios else []
        return max([setting.planned_taps, *(min(each, MAX_TAPS) for each in counts if type(each) is int)])

    def check(self, length: int) -> None:
        if both := self.parameters.keys() & self.grid.keys():
            raise InputError(f"{min(both)} is both set and tuned; keep one")
        if (size := math.prod(map(len, self.grid.values()))) > MAX_GRID:
            raise InputError(f"its grid has {size:,} points; keep it to {MAX_GRID:,}")
        for candidate in self.candidates():
            candidate.resolved_parameters(length)


class Entry(Model):
    """An estimator. Every other key is one of its parameters."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(description="A built-in estimator, `oracle`, or your own as `file.py:Class`")
    label: str | None = Field(None, min_length=1, description="Its name in figures, tables and the sweep")
    tune: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default_factory=dict, description="Values to try for each parameter, on separate seeds"
    )

    def method(self, folder: Path) -> Method:
        parameters = dict(self.model_extra or {})
        file, _, name = self.name.strip().rpartition(":")
        if file:
            return Method(name.strip(), _beside(folder, file.strip()), parameters, self.tune)
        known = {known.casefold(): known for known in [*estimators.names(), ORACLE]}
        if name.endswith(".py"):
            raise InputError(f"name the class too, as in {name}:MyFilter")
        if name.casefold() not in known:
            raise InputError(f"unknown estimator {name!r}; {suggest(name, known.values())}")
        return Method(known[name.casefold()], None, _lower(parameters), _lower(self.tune))

    def label_for(self, method: Method) -> str:
        return (self.label or "").strip() or (ORACLE_LABEL if method.full_name == ORACLE else method.name)


def _lower(block: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in block.items()}


def _beside(folder: Path, file: str) -> Path:
    try:
        return TypeAdapter(NamedFile).validate_python(file, context={"folder": folder})
    except ValidationError as error:
        raise InputError(error.errors()[0]["ctx"]["error"]) from None


def _named(typed: Any) -> Any:
    return {"name": typed} if isinstance(typed, str) else typed


NamedEntry = Annotated[Entry, BeforeValidator(_named, json_schema_input_type=str | Entry)]
