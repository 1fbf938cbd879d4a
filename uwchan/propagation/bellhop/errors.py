"""Failures of a run."""

from uwchan.core.errors import InputError


class EngineError(InputError):
    """Bellhop refused its input or failed. The message holds its own words."""


class TooManyRayPoints(EngineError):
    """The run was larger than pelagic allows, and would work as two."""
