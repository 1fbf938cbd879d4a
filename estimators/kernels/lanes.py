"""A Numba type for four float64 values in one SIMD register.

The automatic vectoriser spends most of a 64-tap loop on alias checks and remainders, and needs `fastmath`,
which removes NaN checks. These are LLVM's portable vectors, so they compile for any CPU. The operators
+ - * / take two `Lanes`, or one and a number, and a product fuses with the sum that follows it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from estimators.kernels.aligned import WIDTH

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_FUSE = ("contract",)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = Lanes()


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _DOUBLES)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), WIDTH)(order))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_DOUBLES(None), number, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * WIDTH)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation for `emit(builder, *operands)`, with numbers spread over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *operand) for operand in operands))

    return generate


def _unary(emit: Callable[..., Any], result: Any = LANES) -> Any:
    return intrinsic(lambda _, value: (result(value), _lanewise(emit)))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, left, right: (LANES(left, right), _lanewise(emit)))


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, (array, row, column) = signature.args[0], values[:3]
    array = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(pointer, _DOUBLES.as_pointer())


def _load(_: Any, array: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=8)

    return LANES(array, types.intp, types.intp), generate


def _store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _pointer(context, builder, signature, values), align=8)

    return types.void(array, types.intp, types.intp, LANES), generate


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        pairs = combine(builder, value, _shuffle(builder, value, value, [2, 3, 0, 1]))
        return combine(builder, *(builder.extract_element(pairs, ir.IntType(32)(lane)) for lane in (0, 1)))

    return _unary(emit, types.float64)


def _interleaved_sum(first: list[int], second: list[int]) -> Any:
    return _binary(
        lambda builder, a, b: builder.fadd(*(_shuffle(builder, a, b, at) for at in (first, second)))
    )


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _sqrt(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64"), [value]
    )


def _to_exponent(builder: Any, value: Any) -> Any:
    return builder.bitcast(builder.shl(builder.bitcast(value, _INTEGERS), _INTEGERS([52] * WIDTH)), _DOUBLES)


load: Any = intrinsic(_load)  # array[row, column : column + WIDTH]
store: Any = intrinsic(_store)  # array[row, column : column + WIDTH] = value
splat = _unary(lambda _, value: value)  # a number in every lane
total = _reduction(lambda builder, a, b: builder.fadd(a, b))  # the sum of the lanes
greatest = _reduction(_larger)  # the largest lane
# half_sums(pair_sums(a, b), pair_sums(c, d)) holds the totals of a, b, c and d.
pair_sums = _interleaved_sum([0, 4, 2, 6], [1, 5, 3, 7])
half_sums = _interleaved_sum([0, 1, 4, 5], [2, 3, 6, 7])
sqrt = _unary(_sqrt)
to_exponent = _unary(_to_exponent)  # the float whose exponent field is the value's lowest bits
maximum = _binary(_larger)
# (the last lane of the first, then all but the last lane of the second)
shift_in = _binary(lambda builder, a, b: _shuffle(builder, a, b, list(range(WIDTH - 1, 2 * WIDTH - 1))))


def _define(instruction: str, *operators: Any) -> None:
    generate = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))
    for symbol in operators:
        type_callable(symbol)(lambda _: lambda left, right: LANES if LANES in (left, right) else None)
        for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(symbol, *operands)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
