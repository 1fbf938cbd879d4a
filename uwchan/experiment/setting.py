"""What a trial draws: everything about an experiment but its estimators and its sweep."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from uwchan.core.errors import InputError, about, suggest
from uwchan.core.inputs import Model
from uwchan.experiment.channels import EVERY_SCENARIO, Channel, GivenTaps, RandomTaps
from uwchan.experiment.noises import LEVEL_KEYS, Noise, Stable
from uwchan.experiment.recording import Recording
from uwchan.experiment.signals import Input, White

MAX_TRIALS = 100_000
MAX_SAMPLES = 10_000_000
PAPER_TAPS, PAPER_TRIALS, PAPER_SAMPLES, PAPER_SNR_DB = 64, 200, 5000, 20.0
FEWEST_TRIALS = 8
SAMPLES_PER_TAP = 30
RECORDED_INPUT_SAMPLES = 100_000
STEADY_SAMPLES = 200


class Setting(Model):
    channel: Channel = Field(default_factory=lambda: {1: EVERY_SCENARIO})  # type: ignore[arg-type]
    drift: float = Field(0, ge=0, le=1, description="The taps' mean squared change a sample, over ‖h‖²")
    signals: Literal["real", "complex"] | None = Field(
        None, description="Complex, unless a recording is sent"
    )
    input: Input = Field(default_factory=White)
    noise: Noise = Field(default_factory=Stable)
    snr_db: Annotated[float, Field(ge=-100, le=200)] | Literal["absolute"] | None = Field(
        None, description="20, or `absolute` if the noise states its own level"
    )
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS, description="200 up to 64 taps, and fewer above")
    samples: int | None = Field(None, ge=2, le=MAX_SAMPLES, description="The larger of 5000 and 30 a tap")
    seed: int = Field(1, ge=0, lt=2**63)
    tuning_trials: int = Field(20, ge=1, le=MAX_TRIALS, description="Trials for each value of a `tune` grid")

    @field_validator("signals", "snr_db", "curve", mode="before", check_fields=False)
    @classmethod
    def _in_any_case(cls, typed: Any) -> Any:
        return typed.strip().lower() if isinstance(typed, str) else typed

    @property
    def scenarios(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(stage for stage in self.channel.values() if isinstance(stage, str)))

    @property
    def recordings(self) -> dict[str, Recording]:
        parts = {"input": self.input, "noise": self.noise}
        return {key: part for key, part in parts.items() if isinstance(part, Recording)}

    @property
    def is_complex(self) -> bool:
        if self.signals:
            return self.signals == "complex"
        sends_sound = isinstance(self.input, Recording) and self.input.carrier_hz is None
        return self._has_complex_taps() or not sends_sound

    @property
    def scaled_snr_db(self) -> float | None:
        """The SNR that each trial's noise is scaled to, or None if the noise keeps its own level."""
        if self.snr_db is None:
            return None if self.noise.model_fields_set & LEVEL_KEYS else PAPER_SNR_DB
        return None if self.snr_db == "absolute" else self.snr_db

    @property
    def planned_taps(self) -> int:
        """The filter's length as far as it is known before any scenario is built."""
        return max(_planned_taps(stage) for stage in self.channel.values())

    def samples_for(self, taps: int) -> int:
        if self.samples:
            return self.samples
        samples = max(self.channel) - 1 + max(PAPER_SAMPLES, SAMPLES_PER_TAP * taps)
        if isinstance(self.input, Recording):
            samples = max(samples, RECORDED_INPUT_SAMPLES)
        return min([samples, *(part.length(self.is_complex) for part in self.recordings.values())])

    def trials_for(self, taps: int) -> int:
        """Unless given, as many as cost what the papers' trials do."""
        cost = (taps / PAPER_TAPS) ** 2 * max(1, SAMPLES_PER_TAP * taps / PAPER_SAMPLES)
        return self.trials or min(PAPER_TRIALS, max(FEWEST_TRIALS, round(PAPER_TRIALS / cost)))

    def steady_samples(self, samples: int) -> int:
        """How many of a trial's last samples make its steady state. A recording may end in a pause."""
        return samples // 2 if isinstance(self.input, Recording) else min(STEADY_SAMPLES, samples // 2)

    def identity(self) -> dict[str, object]:
        """All that decides the draws, with defaults filled in and a `Path` for each file."""
        snr_db = "absolute" if self.scaled_snr_db is None else self.scaled_snr_db
        return self.model_dump() | {"snr_db": snr_db, "signals": "complex" if self.is_complex else "real"}

    def check(self, scenarios: Sequence[str]) -> None:
        """Refuse keys that are each valid but do not fit together."""
        for stage in self.channel.values():
            if isinstance(stage, str) and stage not in scenarios:
                raise InputError(f"channel: there is no scenario {stage!r}; {suggest(stage, scenarios)}")
            if isinstance(stage, RandomTaps) and (stage.random.nonzero or 0) > stage.random.length:
                raise InputError(f"channel.random.nonzero: lower it to the length, {stage.random.length}")
        if self._has_complex_taps() and not self.is_complex:
            raise InputError("signals: this channel's taps are complex; remove `signals: real`")
        samples = self.samples_for(self.planned_taps)
        for key, recording in self.recordings.items():
            with about(key):
                recording.check(self.is_complex)
            if (length := recording.length(self.is_complex)) < max(samples, 2):
                raise InputError(
                    f"{key}: {recording.file.name} gives only {length} samples; "
                    "lower `samples`, or use a longer recording"
                )
        if max(self.channel) > min(samples, MAX_SAMPLES):
            raise InputError(
                f"channel: a stage starts at {max(self.channel)}, after the end; raise `samples`"
            )

    def _has_complex_taps(self) -> bool:
        given = [stage for stage in self.channel.values() if isinstance(stage, GivenTaps)]
        return bool(self.scenarios) or any(imaginary for stage in given for _, imaginary in stage.taps)


def _planned_taps(stage: str | GivenTaps | RandomTaps) -> int:
    if isinstance(stage, str):
        return PAPER_TAPS
    return len(stage.taps) if isinstance(stage, GivenTaps) else stage.random.length
