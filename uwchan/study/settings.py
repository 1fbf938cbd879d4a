"""The model of `data/config.yaml`."""

import re
from typing import Annotated, Any

from pydantic import Field, PositiveInt, field_validator

from uwchan.core.errors import InputError
from uwchan.core.inputs import Model


class DatasetCredit(Model):
    """What every channel file and archive says about who made it."""

    title: str | None = None
    creator: str | None = None
    institution: str | None = None
    license: str | None = None


class Settings(Model):
    name: str = "study"
    experiments: list[str] = Field(default=["comparison"])
    bellhop: str = "pelagic"
    dataset: DatasetCredit = DatasetCredit()
    trials: Annotated[PositiveInt | None, Field(description="Overrides every experiment's trials.")] = None

    @field_validator("name")
    @classmethod
    def _fits_a_file_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w .+-]{0,99}", name):
            raise InputError(f"{name!r} names the archive's file; use letters, digits, spaces and - _ . only")
        return name

    @field_validator("experiments", mode="before")
    @classmethod
    def _as_list(cls, typed: Any) -> Any:
        return [name.strip() for name in typed.split(",")] if isinstance(typed, str) else typed or []

    @field_validator("dataset", mode="before")
    @classmethod
    def _may_be_empty(cls, typed: Any) -> Any:
        return typed or {}
