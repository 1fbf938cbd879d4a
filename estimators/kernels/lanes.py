"""A Numba type for a few float64 values that are worked on at once: four, or eight when wide.

The automatic vectoriser spends most of a 64-tap loop on alias checks and remainders, and needs `fastmath`,
which removes NaN checks. These are LLVM's portable vectors, so they compile for any CPU. The operators
+ - * / take two `Lanes`, or one and a number, and a product fuses with the sum that follows it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from estimators.kernels.aligned import WIDTH

WIDE = 2 * WIDTH
# Elsewhere wide lanes take two registers each, and a loop runs out of them.
HAS_WIDE = "+avx512f" in (getattr(config, "CPU_FEATURES", None) or get_host_cpu_features())

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_FUSE = ("contract",)


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")


LANES, WIDE_LANES = Lanes(WIDTH), Lanes(WIDE)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.count))


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if isinstance(kind, Lanes):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_DOUBLES(None), number, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * width)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code generation for `emit(builder, *operands)`, with numbers spread over the lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        width = getattr(signature.return_type, "count", WIDTH)
        return emit(builder, *(_as_lanes(context, builder, *operand, width) for operand in operands))

    return generate


def _unary(emit: Callable[..., Any], result: Any = LANES) -> Any:
    return intrinsic(lambda _, value: (result(value), _lanewise(emit)))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, left, right: (LANES(left, right), _lanewise(emit)))


def _pointer(context: Any, builder: Any, signature: Any, values: Any, lanes: Lanes) -> Any:
    kind, (array, row, column) = signature.args[0], values[:3]
    array = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature, values, signature.return_type), align=8)


def _store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _pointer(context, builder, signature, values, value), align=8)

    return types.void(array, types.intp, types.intp, value), generate


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        pairs = combine(builder, value, _shuffle(builder, value, value, [2, 3, 0, 1]))
        return combine(builder, *(builder.extract_element(pairs, ir.IntType(32)(lane)) for lane in (0, 1)))

    return _unary(emit, types.float64)


def _interleaved_sum(first: list[int], second: list[int]) -> Any:
    return _binary(
        lambda builder, a, b: builder.fadd(*(_shuffle(builder, a, b, at) for at in (first, second)))
    )


def _fold(builder: Any, value: Any) -> Any:
    if value.type.count == WIDTH:
        return value
    return builder.fadd(*(_shuffle(builder, value, value, list(range(at, at + WIDTH))) for at in (0, WIDTH)))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _sqrt(builder: Any, value: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64"), [value]
    )


def _to_exponent(builder: Any, value: Any) -> Any:
    return builder.bitcast(builder.shl(builder.bitcast(value, _INTEGERS), _INTEGERS([52] * WIDTH)), _DOUBLES)


# array[row, column : column + WIDTH]
load: Any = intrinsic(lambda _, array, row, column: (LANES(array, types.intp, types.intp), _load))
# The same, into as many lanes as `like` has.
load_like: Any = intrinsic(
    lambda _, array, row, column, like: (like(array, types.intp, types.intp, like), _load)
)
count: Any = intrinsic(
    lambda _, like: (types.intp(like), lambda context, *_: context.get_constant(types.intp, like.count))
)
store: Any = intrinsic(_store)  # the reverse
splat = _unary(lambda _, value: value)  # a number in every lane
splat_wide = _unary(lambda _, value: value, WIDE_LANES)
fold = _unary(_fold)  # wide lanes as the sum of their halves; others as they are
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


def _result_type(left: Any, right: Any) -> Lanes | None:
    return next((kind for kind in (left, right) if isinstance(kind, Lanes)), None)


def _define(instruction: str, *operators: Any) -> None:
    generate = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))
    for symbol in operators:
        type_callable(symbol)(lambda _: _result_type)
        for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(symbol, *operands)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
