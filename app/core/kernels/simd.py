"""Vectors of `LANES` numbers, for use inside kernels.

LLVM maps a vector onto whatever registers the processor has. Left to vectorise plain loops, it
neither keeps a block of sums in registers nor finds a minimum together with its position.

A vector takes `+ - * /`, `<` and `==` with another vector or a number. Lanes never mix
except in `total`, `least` and `first_lane`, so results do not depend on the register width.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

LANES = 16

Vector = Any
_I32 = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, LANES))


def _pointer(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Return the address of `array[index]`, where the index is an integer or a tuple."""
    array_type, index_type = kinds[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        parts = [(values[1], index_type)]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    return cgutils.get_item_pointer(context, builder, array_type, array, index)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: _VectorType) -> Any:
    if isinstance(kind, _VectorType):
        return value
    empty = context.get_value_type(wanted)(None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), _I32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_I32, LANES)(None))


def _call(builder: Any, name: str, result: Any, *values: Any, flags: Any = ()) -> Any:
    """Call one of LLVM's intrinsics, which is named for the type of its last argument."""
    suffix = f"v{LANES}{values[-1].type.element.intrinsic_name}"
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values, fastmath=flags)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return the elements from `index` on. The caller sees that they all exist."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = _pointer(context, builder, signature.args, values)
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)

    return _VectorType(array.dtype)(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _pointer(context, builder, signature.args, values)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return types.none(array, index, _VectorType(array.dtype)), emit


def _gather(builder: Any, first: Any, first_index: Any, kind: Any) -> Any:
    """Plain loads, which beat AMD's gather instruction."""
    vector, first = ir.VectorType(kind, LANES)(None), builder.bitcast(first, kind.as_pointer())
    for lane in range(LANES):
        index = builder.zext(builder.load(builder.gep(first_index, [_I32(lane)])), ir.IntType(64))
        value = builder.load(builder.gep(first, [index], source_etype=kind), align=4, typ=kind)
        vector = builder.insert_element(vector, value, _I32(lane))
    return vector


@intrinsic
def gather(_: Any, array: Any, indices: Any, start: Any) -> Any:
    """Return `array[indices[start:start + LANES]]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(array)(context, builder, values[0]).data
        first_index = _pointer(context, builder, signature.args[1:], values[1:])
        return _gather(builder, first, first_index, context.get_value_type(array.dtype))

    return _VectorType(array.dtype)(array, indices, start), emit


@intrinsic
def gather_pairs(_: Any, pairs: Any, indices: Any, start: Any) -> Any:
    """As `gather` for both columns of an array of singles, with one load for each row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(pairs)(context, builder, values[0]).data
        first_index = _pointer(context, builder, signature.args[1:], values[1:])
        rows = _gather(builder, first, first_index, ir.DoubleType())
        cells = builder.bitcast(rows, ir.VectorType(ir.FloatType(), 2 * LANES))
        picks = (ir.VectorType(_I32, LANES)(list(range(c, 2 * LANES, 2))) for c in range(2))
        columns = [builder.shuffle_vector(cells, cells, pick) for pick in picks]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_VectorType(types.float32), 2)(pairs, indices, start), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing an element into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(
            _pointer(context, builder, signature.args, values), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.none(array, index), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """Return the vector with this number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], number, signature.return_type)

    return _VectorType(number)(number), emit


@intrinsic
def first_lanes(_: Any, count: Any) -> Any:
    """Return the mask that is true in the first `count` lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        limit = _as_vector(context, builder, values[0], count, _VectorType(types.int32))
        return builder.icmp_signed("<", limit.type(list(range(LANES))), limit)

    return _VectorType(types.boolean)(count), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    result = chosen if isinstance(chosen, _VectorType) else otherwise

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = zip(values[1:], (chosen, otherwise), strict=True)
        return builder.select(
            values[0], *(_as_vector(context, builder, *o, result) for o in options)
        )

    return result(mask, chosen, otherwise), emit


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """Return the first lane in which the mask is true, or `LANES` if there is none."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(LANES))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lane_of(_: Any, vector: Any, lane: Any) -> Any:
    return vector.dtype(vector, lane), lambda _, builder, __, values: builder.extract_element(
        *values
    )


def _unary(emit: Callable[[Any, Any], Any], *, reduces: bool = False) -> Any:
    def typed(_: Any, vector: Any) -> Any:
        result = vector.dtype if reduces else vector
        return result(vector), lambda _, builder, __, values: emit(builder, values[0])

    return intrinsic(typed)


def _binary(emit: Callable[[Any, Any, Any], Any], *, compares: bool = False) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, _VectorType) else right

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sides = zip(values, (left, right), strict=True)
            return emit(builder, *(_as_vector(context, builder, *side, vector) for side in sides))

        return (_VectorType(types.boolean) if compares else vector)(left, right), lower

    return intrinsic(typed)


def _define(symbol: Any, operation: Any) -> None:
    @overload(symbol, jit_options={"forceinline": True})
    def for_vectors(left, right):  # type: ignore[no-untyped-def]
        if isinstance(left, _VectorType) or isinstance(right, _VectorType):
            return lambda left, right: operation(left, right)
        return None


def _arithmetic(name: str) -> Any:
    # `contract` lets a product and a sum become one instruction.
    return _binary(lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"]))


def _comparison(symbol: str) -> Any:
    return _binary(lambda builder, a, b: builder.fcmp_ordered(symbol, a, b), compares=True)


def _sum_lanes(builder: Any, v: Any) -> Any:
    lane = v.type.element
    return _call(builder, "vector.reduce.fadd", lane, lane(-0.0), v, flags=["reassoc"])


sqrt = _unary(lambda builder, v: _call(builder, "sqrt", v.type, v))
_absolute = _unary(lambda builder, v: _call(builder, "fabs", v.type, v))
_floor = _unary(lambda builder, v: _call(builder, "floor", v.type, v))
_BITS = ir.VectorType(_I32, LANES)
_bits_as_number = _unary(lambda builder, v: builder.sitofp(builder.bitcast(v, _BITS), v.type))
_number_as_bits = _unary(lambda builder, v: builder.bitcast(builder.fptosi(v, _BITS), v.type))
total = _unary(_sum_lanes, reduces=True)
least = _unary(
    lambda builder, v: _call(builder, "vector.reduce.fmin", v.type.element, v, flags=["nnan"]),
    reduces=True,
)
_minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))

for _symbol, _operation in [
    (operator.add, _arithmetic("fadd")),
    (operator.iadd, _arithmetic("fadd")),
    (operator.sub, _arithmetic("fsub")),
    (operator.mul, _arithmetic("fmul")),
    (operator.truediv, _arithmetic("fdiv")),
    (operator.lt, _comparison("<")),
    (operator.eq, _comparison("==")),
    (min, _minimum),
    (max, _maximum),
]:
    _define(_symbol, _operation)


@overload(abs, jit_options={"forceinline": True})
def _abs_of_a_vector(vector):  # type: ignore[no-untyped-def]
    return (lambda vector: _absolute(vector)) if isinstance(vector, _VectorType) else None


@register_jitable(forceinline=True)
def rough_power(base: Vector, exponent: float) -> Vector:
    """Raise singles from 1e-15 to 1e15 to a power under 2, within 2% (Schraudolph, 1999).

    Read as an integer, a float is its logarithm drawn in straight pieces. A parabola bends each.
    """
    log = _bits_as_number(base) * 2.0**-23 - 127.0
    part = log - _floor(log)
    log = (log + 0.3466 * part * (1.0 - part)) * exponent
    part = log - _floor(log)
    return _number_as_bits((log - 0.3397 * part * (1.0 - part) + 127.0) * 2.0**23)
