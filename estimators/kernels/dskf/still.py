"""The still model: the mean of each tap's measurements, under a sparse prior learned from all taps."""

from estimators.kernels.aligned import WIDTH
from estimators.kernels.compiler import part
from estimators.kernels.dskf.mixture import weigh
from estimators.kernels.dskf.state import (
    KEPT,
    MEAN_INVERSE,
    ORDER,
    SCALE,
    STILL,
    SUMS,
    TOTAL_PRECISION,
    VALUE,
    State,
)
from estimators.kernels.lanes import greatest, load, maximum, splat, store, total
from estimators.kernels.vectors import power_at

TINY = 1e-300  # keeps a tap that nothing has reached yet at zero


@part
def shrink(state: State, is_complex: bool) -> None:
    """Set the still estimate. How much of each mean is kept is renewed whenever the age has grown by 3%."""
    scalars, rows, values, sums = state.scalars, state.rows, state.tap_values, state.vectors[SUMS]
    if scalars.age >= scalars.shrink_age:
        scalars.shrink_age = scalars.age + scalars.age // 32
        most = kept = splat(0.0)
        for j in range(0, rows.shape[1], WIDTH):
            most = maximum(most, load(rows, TOTAL_PRECISION, j))
        unit = 1 / greatest(most)
        for j in range(0, rows.shape[1], WIDTH):
            precision = load(rows, TOTAL_PRECISION, j)
            store(values, VALUE, j, power_at(sums, j) / (precision + TINY))
            store(values, SCALE, j, precision * unit)
        weigh(state.tap_mixture, values, 1.0, 0.0, is_complex)
        for j in range(0, rows.shape[1], WIDTH):
            store(rows, KEPT, j, 1.0 - load(values, MEAN_INVERSE, j))
            kept += load(rows, KEPT, j)
        scalars.decided = total(kept) / (scalars.length + ORDER)
    for j in range(0, rows.shape[1], WIDTH):
        factor = load(rows, KEPT, j) / (load(rows, TOTAL_PRECISION, j) + TINY)
        for row in range(2):
            store(state.vectors[STILL], row, j, factor * load(sums, row, j))


@part
def restart(state: State, refit_age: int) -> None:
    """Forget every measurement."""
    scalars, rows = state.scalars, state.rows
    for j in range(0, rows.shape[1], WIDTH):
        store(rows, TOTAL_PRECISION, j, splat(0.0))
        for row in range(2):
            store(state.vectors[SUMS], row, j, splat(0.0))
    scalars.age = scalars.shrink_age = 0
    scalars.refit_age, scalars.first_log_level = refit_age, scalars.log_level
