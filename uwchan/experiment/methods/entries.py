"""An entry in an experiment's list of estimators."""

import itertools
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

import estimators
from uwchan.core.errors import InputError, suggest
from uwchan.core.inputs import Model, NamedFile, validate
from uwchan.core.limits import MAX_GRID_POINTS, MAX_TRIAL_TAPS
from uwchan.experiment.methods.own import check_own
from uwchan.experiment.methods.own_code import load


@dataclass(frozen=True)
class Reference:
    """A task's own method: no rival if it is told part of the answer. The report gives its `note`."""

    label: str
    note: str
    parameters: type[Model] | None = None
    is_rival: bool = False


@dataclass(frozen=True)
class Method:
    """An estimator with its parameters. `file` is set for a user's own class."""

    name: str
    file: Path | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    reference: Reference | None = None

    @property
    def is_reference(self) -> bool:
        return self.reference is not None

    @property
    def is_built_in(self) -> bool:
        return not self.file and not self.is_reference

    @property
    def full_name(self) -> str:
        return f"{self.file.name}:{self.name}" if self.file else self.name

    @cached_property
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
        return [replace(self, parameters=self.parameters | point, grid={}) for point in points]

    def resolved_parameters(self, length: int) -> dict[str, Any]:
        """The parameters, checked, with the defaults of a built-in estimator filled in."""
        if "length" in self.parameters:
            raise InputError("the length is always the channel's; remove `length`")
        if self.file:
            check_own(self.file, self.name, length, self.parameters)
        elif self.is_built_in:
            return estimators.parameters(self.name, length, **self.parameters)
        elif self.reference and self.reference.parameters:
            validate(self.reference.parameters, self.parameters, self.name)
        elif self.parameters:
            raise InputError(f"the {self.name} has no parameters; remove {', '.join(self.parameters)}")
        return self.parameters

    def valid_candidates(self, length: int) -> list["Method"]:
        """The candidates that can run at this length. If none can, the first one's fault is raised."""
        candidates = self.candidates()
        faults = [candidate.fault(length) for candidate in candidates]
        if all(faults):
            raise InputError(faults[0])
        return [candidate for candidate, fault in zip(candidates, faults, strict=True) if not fault]

    def check(self, length: int | None) -> None:
        """Refuse what is wrong at any length, and a method that cannot run at `length` if that is known."""
        if both := self.parameters.keys() & self.grid.keys():
            raise InputError(f"{min(both)} is both set and tuned; keep one")
        if (size := math.prod(map(len, self.grid.values()))) > MAX_GRID_POINTS:
            raise InputError(f"its grid has {size:,} points; keep it to {MAX_GRID_POINTS:,}")
        valid = {each.key for each in self.valid_candidates(length)} if length else set()
        for candidate in self.candidates():
            if candidate.key not in valid and candidate.fault(1):
                candidate.resolved_parameters(MAX_TRIAL_TAPS)

    def fault(self, length: int) -> str:
        """Why it cannot run at this length, or nothing."""
        try:
            self.resolved_parameters(length)
        except InputError as error:
            return str(error)
        return ""


def built_in_names(methods: Iterable[Method]) -> list[str]:
    return sorted({method.name for method in methods if method.is_built_in})


class Entry(Model):
    """An estimator. Every other key is one of its parameters."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(
        description="A built-in estimator, `oracle`, `bound`, `direct-RLS`, or your own as `file.py:Class`"
    )
    label: str | None = Field(None, min_length=1, description="Its name in figures, tables and the sweep")
    tune: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default_factory=dict, description="Values to try for each parameter, on separate seeds"
    )

    def method(self, folder: Path, references: Mapping[str, Reference]) -> Method:
        parameters = dict(self.model_extra or {})
        file, _, name = self.name.strip().rpartition(":")
        if file:
            return Method(name.strip(), _beside(folder, file.strip()), parameters, self.tune)
        known = {known.casefold(): known for known in [*estimators.names(), *references]}
        if name.endswith(".py"):
            raise InputError(f"name the class too, as in {name}:MyFilter")
        if name.casefold() not in known:
            raise InputError(f"unknown estimator {name!r}; {suggest(name, known.values())}")
        name = known[name.casefold()]
        return Method(name, None, _lower(parameters), _lower(self.tune), references.get(name))

    def label_for(self, method: Method, references: Mapping[str, Reference]) -> str:
        return (self.label or "").strip() or (
            references[method.name].label if method.is_reference else method.name
        )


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
