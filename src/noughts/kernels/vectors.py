"""Arithmetic on 64 numbers at a time, for kernels only.

Left to itself, the compiler fills at most half of each vector register. These
operations spell out the width in LLVM's terms, which it translates for any processor. Each returns
its signature, and a function that writes its instructions.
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
_SHORTS, _TOTALS = _Vector(ir.IntType(16), LANES), _Vector(_INT, LANES // 2)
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
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=2)

    return _OF_ARRAY[array.dtype](array, types.int64), write


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=2)

    return types.void(array, types.int64, _OF_ARRAY[array.dtype]), write


@_operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks for the cache line that holds an item, and does not wait for it."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        to_read, keep_near, is_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, to_read, keep_near, is_data])

    return types.void(array, types.int64), write


def _lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A whole number stands for a vector that is full of it."""
    if kind == _SHORTS:
        return value
    short = context.cast(builder, value, kind, types.int16)
    first = builder.insert_element(_SHORTS.full_of(0), short, _INT(0))
    return builder.shuffle_vector(first, first, _WIDE([0] * LANES))


def _define(symbol: Any, instruction: str) -> None:
    """Gives vectors one of Python's operators. A comparison leaves all of a lane's bits or none."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair = [
            _lanes(context, builder, *each) for each in zip(signature.args, values, strict=True)
        ]
        if instruction in ("==", "!=", ">", ">="):
            return builder.sext(builder.icmp_signed(instruction, *pair), _SHORTS.in_llvm)
        return getattr(builder, instruction)(*pair)

    type_callable(symbol)(lambda _: lambda one, other: _SHORTS if one == _SHORTS else None)
    for other in (_Vector, types.Integer):
        lower_builtin(symbol, _Vector, other)(write)


for _name, _instruction in {
    **{"add": "add", "sub": "sub", "and_": "and_", "or_": "or_", "xor": "xor"},
    **{"lshift": "shl", "rshift": "lshr", "eq": "==", "ne": "!=", "gt": ">", "ge": ">="},
}.items():
    _define(getattr(operator, _name), _instruction)


@_operation
def add_floats(_: Any, one: Any, other: Any) -> Any:
    return _FLOATS(_FLOATS, _FLOATS), lambda context, builder, __, values: builder.fadd(*values)


@_operation
def add_totals(_: Any, one: Any, other: Any) -> Any:
    return _TOTALS(_TOTALS, _TOTALS), lambda context, builder, __, values: builder.add(*values)


@_operation
def full(_: Any, number: Any) -> Any:
    return _SHORTS(number), lambda context, builder, __, values: _lanes(
        context, builder, number, *values
    )


@_operation
def any_set(_: Any, vector: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = _call(builder, f"llvm.vector.reduce.or.v{LANES}i16", ir.IntType(16), values)
        return builder.icmp_signed("!=", bits, bits.type(0))

    return types.boolean(_SHORTS), write


@_operation
def scaled(_: Any, fractions: Any, bounds: Any) -> Any:
    """From 0 to `bounds - 1`, where a lane's 16 bits are taken as a fraction."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.mul(*(builder.zext(each, _WIDE) for each in values))
        return builder.trunc(builder.lshr(products, _WIDE([16] * LANES)), _SHORTS.in_llvm)

    return _SHORTS(_SHORTS, _SHORTS), write


def _clipped(builder: Any, vector: Any, low: int, high: int) -> Any:
    for beyond, number in (("<", low), (">", high)):
        limit = vector.type([number] * vector.type.count)
        vector = builder.select(builder.icmp_signed(beyond, vector, limit), limit, vector)
    return vector


@_operation
def clip(_: Any, vector: Any, top: Any) -> Any:
    """From 0 to `top`, which must be a constant."""
    return _SHORTS(_SHORTS, top), lambda context, builder, signature, values: _clipped(
        builder, values[0], 0, top.literal_value
    )


def _add_products(builder: Any, totals: Any, *factors: Any) -> Any:
    """Multiplying into 32 bits and adding neighbours is one instruction a register on x86."""
    wide = builder.mul(*(builder.sext(each, _WIDE) for each in factors))
    even, odd = (_TOTALS.in_llvm(list(range(first, LANES, 2))) for first in range(2))
    pairs = builder.add(*(builder.shuffle_vector(wide, wide, lanes) for lanes in (even, odd)))
    return builder.add(totals, pairs)


@_operation
def add_squares(_: Any, totals: Any, vector: Any, weights: Any) -> Any:
    """Adds weight * number * number, of which the first product must fit 16 bits."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, vector, weights = values
        return _add_products(builder, totals, builder.mul(vector, weights), vector)

    return _TOTALS(_TOTALS, _SHORTS, _SHORTS), write


@_operation
def half_square(_: Any, vector: Any) -> Any:
    """Of numbers from 0 to 255, so that it fits."""
    return _SHORTS(_SHORTS), lambda context, builder, signature, values: builder.lshr(
        builder.mul(*values, *values), _SHORTS.full_of(1)
    )


@_operation
def add_pairs(_: Any, totals: Any, array: Any, index: Any, weights: Any) -> Any:
    """To each total, two numbers of an array, times its own pair of the weights."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, array, index, weights = values
        data = context.make_array(signature.args[1])(context, builder, array).data
        pair = builder.load(builder.bitcast(builder.gep(data, [index]), _INT.as_pointer()), align=2)
        first = builder.insert_element(_TOTALS.full_of(0), pair, _INT(0))
        pairs = builder.shuffle_vector(first, first, _TOTALS.full_of(0))
        return _add_products(builder, totals, builder.bitcast(pairs, _SHORTS.in_llvm), weights)

    return _TOTALS(_TOTALS, array, types.int64, _SHORTS), write


@_operation
def narrowed(_: Any, totals: Any, shift: Any) -> Any:
    """The totals twice over, shifted down by a constant and kept within 15 bits."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shifted = builder.ashr(values[0], _TOTALS.full_of(shift.literal_value))
        kept = _clipped(builder, shifted, -(2**14), 2**14)
        twice = builder.shuffle_vector(kept, kept, _WIDE([*range(LANES // 2)] * 2))
        return builder.trunc(twice, _SHORTS.in_llvm)

    return _SHORTS(_TOTALS, shift), write


@_operation
def no_products(_: Any) -> Any:
    return _TOTALS(), lambda *_: _TOTALS.full_of(0)


@_operation
def total(_: Any, totals: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.add.v{LANES // 2}i32", _INT, values)

    return types.int32(_TOTALS), write
