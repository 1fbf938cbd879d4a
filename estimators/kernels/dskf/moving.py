"""The moving model: at every tap and half-way between taps, a bank of trackers in a frame that turns."""

from typing import Any

from estimators.kernels.aligned import WIDTH
from estimators.kernels.compiler import part
from estimators.kernels.dskf.state import (
    DOPPLER,
    EMPTY_WEIGHT,
    FIRST_TRACKER,
    GAIN,
    GRADIENT,
    GRADIENT_HALF,
    IS_TAP,
    LEVEL,
    LEVEL_RATE,
    MIXED,
    MOVING,
    PHASE,
    POWER,
    PRECISION,
    PULSE,
    RATE,
    REACH,
    SCORE,
    SPARE,
    TRACKER_SIZE,
    TRACKERS,
    TURN,
    TURNING,
    WEIGHT,
    State,
)
from estimators.kernels.lanes import load, maximum, splat, store, total
from estimators.kernels.vectors import clear, exp

RENEWAL = 8  # blocks from one weighing of the trackers to the next
_COUNT = len(TRACKERS)
# Two places share each path's evidence.
_TEMPERING = 0.5
# The chance that a place has changed its kind since the last weighing.
_SWITCH = 0.01
# The Doppler's means take this step at each weighing, and their reach falls by this factor with each tap.
_DOPPLER_STEP, _DOPPLER_SHARING = 1 / 16, 0.6


@part
def _add_between(state: State, source: Any, target: Any, offset: int) -> None:
    """Add the source as it is half a tap later, for an offset of 1, or half a tap earlier, for 0."""
    margined = state.margined
    for row in range(2):
        for j in range(0, source.shape[1], WIDTH):
            store(margined, row, REACH + j, load(source, row, j))
    for j in range(0, source.shape[1], WIDTH):
        real = imag = splat(0.0)
        for i in range(REACH):
            after, before = REACH + offset + j + i, REACH + offset + j - i - 1
            real += (load(margined, 0, after) + load(margined, 0, before)) * PULSE[i]
            imag += (load(margined, 1, after) + load(margined, 1, before)) * PULSE[i]
        is_tap = load(state.rows, IS_TAP, j)
        store(target, 0, j, load(target, 0, j) + real * is_tap)
        store(target, 1, j, load(target, 1, j) + imag * is_tap)


@part
def follow(state: State, usual: float, damper: float) -> None:
    """Give every tracker the block's measurement, and move it on to the middle of the next block."""
    vectors, rows, bank = state.vectors, state.rows, state.bank
    phase, turn = vectors[PHASE], vectors[TURN]
    clear(vectors[GRADIENT_HALF])
    _add_between(state, vectors[GRADIENT], vectors[GRADIENT_HALF], 1)
    for j in range(0, rows.shape[1], WIDTH):
        precision, doppler = load(rows, PRECISION, j), load(rows, DOPPLER, j)
        inverse = damper / maximum(precision, usual)
        cos, sin = load(phase, 0, j), load(phase, 1, j)
        next_cos = cos * load(turn, 0, j) - sin * load(turn, 1, j)
        next_sin = cos * load(turn, 1, j) + sin * load(turn, 0, j)
        store(phase, 0, j, next_cos)
        store(phase, 1, j, next_sin)
        for half in range(2):
            row = 2 * (j // WIDTH) + half
            real, imag = load(vectors[GRADIENT + half], 0, j), load(vectors[GRADIENT + half], 1, j)
            seen_real = real * cos + imag * sin + precision * load(bank, row, MIXED)
            seen_imag = imag * cos - real * sin + precision * load(bank, row, MIXED + WIDTH)
            level_real = level_imag = rate_real = rate_imag = splat(0.0)
            for tracker in range(_COUNT):
                at = FIRST_TRACKER + tracker * TRACKER_SIZE
                weight, score = load(bank, row, at + WEIGHT), load(bank, row, at + SCORE)
                real, real_rate, score = _step(bank, row, at, tracker, seen_real, precision, inverse, score)
                imag, imag_rate, score = _step(
                    bank, row, at + WIDTH, tracker, seen_imag, precision, inverse, score
                )
                store(bank, row, at + SCORE, score)
                level_real += weight * real
                level_imag += weight * imag
                rate_real += weight * real_rate
                rate_imag += weight * imag_rate
            store(bank, row, MIXED, level_real)
            store(bank, row, MIXED + WIDTH, level_imag)
            rate_real, rate_imag = rate_real - doppler * level_imag, rate_imag + doppler * level_real
            store(vectors[MOVING + half], 0, j, level_real * next_cos - level_imag * next_sin)
            store(vectors[MOVING + half], 1, j, level_real * next_sin + level_imag * next_cos)
            store(vectors[RATE + half], 0, j, rate_real * next_cos - rate_imag * next_sin)
            store(vectors[RATE + half], 1, j, rate_real * next_sin + rate_imag * next_cos)
    for vector in range(MOVING, RATE + 1, 2):
        _add_between(state, vectors[vector + 1], vectors[vector], 0)


@part
def _step(
    bank: Any, row: int, at: int, tracker: int, seen: Any, precision: Any, inverse: Any, score: Any
) -> Any:
    """A step of one tracker's real or imaginary part. `seen` is the measurement times its precision."""
    level, rate = load(bank, row, at + LEVEL), load(bank, row, at + LEVEL_RATE)
    surprise = seen - precision * level
    score += (seen + surprise) * level
    surprise *= inverse
    rate = rate * TRACKERS[tracker, 2] + surprise * TRACKERS[tracker, 1] - level * TRACKERS[tracker, 3]
    level = level + surprise * TRACKERS[tracker, 0] + rate
    store(bank, row, at + LEVEL, level)
    store(bank, row, at + LEVEL_RATE, rate)
    return level, rate, score


@part
def reweigh(state: State) -> None:
    """Weigh each place's trackers by their scores, and learn from all places how common each kind is."""
    rows, population = state.rows, state.population
    for kind in range(_COUNT + 1):
        store(population, kind, WIDTH, splat(0.0))
    for j in range(0, rows.shape[1], WIDTH):
        gain = turning = power = splat(0.0)
        for half in range(2):
            row = 2 * (j // WIDTH) + half
            _apply_scores(state, row, load(rows, IS_TAP, j))
            own_gain, own_turning, own_power = _allow_switches(state, row)
            gain, turning, power = gain + own_gain, turning + own_turning, power + own_power
        turning += load(rows, DOPPLER, j) * power
        store(rows, GAIN, j, gain)
        store(rows, TURNING, j, load(rows, TURNING, j) * (1 - _DOPPLER_STEP) + turning)
        store(rows, POWER, j, load(rows, POWER, j) * (1 - _DOPPLER_STEP) + power)
    for kind in range(_COUNT + 1):
        share = (total(load(population, kind, WIDTH)) + 1 / (_COUNT + 1)) / (2 * state.scalars.length + 1)
        population[kind, 0], population[kind, 1] = share, share / population[kind, 0]
    _share_doppler(state)


@part
def _apply_scores(state: State, row: int, is_tap: Any) -> None:
    """Bayes's rule, with the population's latest shares in place of those before."""
    bank, population = state.bank, state.population
    best = splat(0.0)
    for tracker in range(_COUNT):
        best = maximum(best, load(bank, row, FIRST_TRACKER + tracker * TRACKER_SIZE + SCORE))
    evidence = splat(0.0)
    for kind in range(_COUNT + 1):
        at = FIRST_TRACKER + kind * TRACKER_SIZE
        score = load(bank, row, at + SCORE) if kind < _COUNT else splat(0.0)
        at = at + WEIGHT if kind < _COUNT else EMPTY_WEIGHT
        weight = load(bank, row, at) * exp(maximum((score - best) * _TEMPERING, -100.0)) * population[kind, 1]
        store(bank, row, at, weight)
        evidence += weight
    each = 1.0 / evidence
    for kind in range(_COUNT + 1):
        at = FIRST_TRACKER + kind * TRACKER_SIZE + WEIGHT if kind < _COUNT else EMPTY_WEIGHT
        weight = load(bank, row, at) * each
        store(bank, row, at, weight)
        store(population, kind, WIDTH, load(population, kind, WIDTH) + weight * is_tap)


@part
def _allow_switches(state: State, row: int) -> Any:
    """Move a little weight to every tracker, with the mixed state. Returns its gain, turning and power."""
    bank, population = state.bank, state.population
    real = imag = real_rate = imag_rate = gain = splat(0.0)
    for tracker in range(_COUNT):
        at = FIRST_TRACKER + tracker * TRACKER_SIZE
        weight = load(bank, row, at + WEIGHT)
        real += weight * load(bank, row, at + LEVEL)
        imag += weight * load(bank, row, at + LEVEL + WIDTH)
        real_rate += weight * load(bank, row, at + LEVEL_RATE)
        imag_rate += weight * load(bank, row, at + LEVEL_RATE + WIDTH)
        gain += weight * TRACKERS[tracker, 0]
    mixed = real, imag, real_rate, imag_rate
    for tracker in range(_COUNT):
        at, arriving = FIRST_TRACKER + tracker * TRACKER_SIZE, _SWITCH * population[tracker, 0]
        weight = load(bank, row, at + WEIGHT) * (1 - _SWITCH) + arriving
        store(bank, row, at + WEIGHT, weight)
        store(bank, row, at + SCORE, splat(0.0))
        pull = arriving / weight
        for field in range(4):
            value = load(bank, row, at + field * WIDTH)
            store(bank, row, at + field * WIDTH, value + pull * (mixed[field] - value))
    empty = load(bank, row, EMPTY_WEIGHT) * (1 - _SWITCH) + _SWITCH * population[_COUNT, 0]
    store(bank, row, EMPTY_WEIGHT, empty)
    return gain, imag_rate * real - real_rate * imag, real * real + imag * imag


@part
def _share_doppler(state: State) -> None:
    """Each tap turns at the mean frequency of the power around it, so a path's tails turn with its peak."""
    rows, turn = state.rows, state.vectors[TURN]
    turning = power = 0.0
    for k in range(state.scalars.length):
        turning, power = (
            turning * _DOPPLER_SHARING + rows[TURNING, k],
            power * _DOPPLER_SHARING + rows[POWER, k],
        )
        rows[SPARE, k], rows[SPARE + 1, k] = turning, power
    turning = power = 0.0
    for k in range(state.scalars.length - 1, -1, -1):
        doppler = min(max((turning + rows[SPARE, k]) / (power + rows[SPARE + 1, k] + 1e-300), -1.0), 1.0)
        turning, power = (
            (turning + rows[TURNING, k]) * _DOPPLER_SHARING,
            (power + rows[POWER, k]) * _DOPPLER_SHARING,
        )
        # exp(j doppler), near enough, and exactly of unit size.
        size = 1 / (1 + doppler * doppler / 4)
        rows[DOPPLER, k], turn[0, k], turn[1, k] = doppler, 2 * size - 1, doppler * size
