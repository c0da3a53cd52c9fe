"""Arithmetic on 64 numbers at a time, for kernels only.

Left to itself, the compiler fills at most half of each vector register. These operations spell out
the width in LLVM's terms, which it translates for any processor.

Each is a numba intrinsic: it is called with the types of its arguments, and returns its signature
and a function that writes its instructions. There are three types of vector: 64 shorts of 16 bits,
64 floats, and 32 totals of 32 bits.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64
_INT = ir.IntType(32)
_WIDE = ir.VectorType(_INT, LANES)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, lanes: int) -> None:
        self.in_llvm = ir.VectorType(element, lanes)
        super().__init__(str(self.in_llvm))

    def full_of(self, number: int) -> Any:
        return self.in_llvm([number] * self.in_llvm.count)


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm))
_SHORTS = _Vector(ir.IntType(16), LANES)
_TOTALS = _Vector(_INT, LANES // 2)
_FLOATS = _Vector(ir.FloatType(), LANES)
_OF_ARRAY = {types.int16: _SHORTS, types.float32: _FLOATS}


def _operation(function: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(function))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    kind = _OF_ARRAY[signature.args[0].dtype].in_llvm
    return builder.bitcast(builder.gep(array.data, [values[1]]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the vector that starts at this index of an array."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=2)

    return _OF_ARRAY[array.dtype](array, types.int64), write


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector into an array, from this index on."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=2)

    return types.void(array, types.int64, _OF_ARRAY[array.dtype]), write


@_operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line that holds an item, and do not wait for it."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        to_read, keep_near, is_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, to_read, keep_near, is_data])

    return types.void(array, types.int64), write


def _give_shorts_operator(symbol: Any, instruction: str) -> None:
    """Make one of Python's operators work lane by lane on two vectors of shorts."""

    def result_type(one: Any, other: Any) -> Any:
        return _SHORTS if one == other == _SHORTS else None

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)

    type_callable(symbol)(lambda context: result_type)
    lower_builtin(symbol, _Vector, _Vector)(write)


_give_shorts_operator(operator.add, "add")
_give_shorts_operator(operator.sub, "sub")


@_operation
def add_floats(_: Any, one: Any, other: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fadd(*values)

    return _FLOATS(_FLOATS, _FLOATS), write


@_operation
def add_totals(_: Any, one: Any, other: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(*values)

    return _TOTALS(_TOTALS, _TOTALS), write


def _clipped(builder: Any, vector: Any, low: int, high: int) -> Any:
    for beyond, number in (("<", low), (">", high)):
        limit = vector.type([number] * vector.type.count)
        vector = builder.select(builder.icmp_signed(beyond, vector, limit), limit, vector)
    return vector


@_operation
def clip(_: Any, vector: Any, top: Any) -> Any:
    """Keep each short from 0 to `top`, which must be a constant."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _clipped(builder, values[0], 0, top.literal_value)

    return _SHORTS(_SHORTS, top), write


def _add_products(builder: Any, totals: Any, *factors: Any) -> Any:
    """Multiply shorts into 32 bits, and add each two neighbours to a total, as x86 does at once."""
    wide = builder.mul(*(builder.sext(each, _WIDE) for each in factors))
    even, odd = (_TOTALS.in_llvm(list(range(first, LANES, 2))) for first in range(2))
    pairs = builder.add(*(builder.shuffle_vector(wide, wide, lanes) for lanes in (even, odd)))
    return builder.add(totals, pairs)


@_operation
def add_squares(_: Any, totals: Any, vector: Any, weights: Any) -> Any:
    """Add weight * short * short to the totals. The first product must fit 16 bits."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, vector, weights = values
        return _add_products(builder, totals, builder.mul(vector, weights), vector)

    return _TOTALS(_TOTALS, _SHORTS, _SHORTS), write


@_operation
def half_square(_: Any, vector: Any) -> Any:
    """Square and halve each short. It must be from 0 to 255, so that the result fits."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        squares = builder.mul(values[0], values[0])
        return builder.lshr(squares, _SHORTS.full_of(1))

    return _SHORTS(_SHORTS), write


@_operation
def add_pairs(_: Any, totals: Any, array: Any, index: Any, weights: Any) -> Any:
    """Add to each total the two shorts at this index, times that total's own two weights."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, array, index, weights = values
        data = context.make_array(signature.args[1])(context, builder, array).data
        # The two shorts are read as one number of 32 bits, which is copied into every lane.
        pair = builder.load(builder.bitcast(builder.gep(data, [index]), _INT.as_pointer()), align=2)
        first = builder.insert_element(_TOTALS.full_of(0), pair, _INT(0))
        pairs = builder.shuffle_vector(first, first, _TOTALS.full_of(0))
        return _add_products(builder, totals, builder.bitcast(pairs, _SHORTS.in_llvm), weights)

    return _TOTALS(_TOTALS, array, types.int64, _SHORTS), write


@_operation
def narrowed(_: Any, totals: Any, shift: Any) -> Any:
    """Turn the totals into shorts, twice over: shifted down by a constant, and within ±2**14."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shifted = builder.ashr(values[0], _TOTALS.full_of(shift.literal_value))
        kept = _clipped(builder, shifted, -(2**14), 2**14)
        twice = builder.shuffle_vector(kept, kept, _WIDE([*range(LANES // 2)] * 2))
        return builder.trunc(twice, _SHORTS.in_llvm)

    return _SHORTS(_TOTALS, shift), write


@_operation
def zero_totals(_: Any) -> Any:
    return _TOTALS(), lambda *_: _TOTALS.full_of(0)


@_operation
def total(_: Any, totals: Any) -> Any:
    """Add up all the lanes."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.add.v{LANES // 2}i32", _INT, values)

    return types.int32(_TOTALS), write
