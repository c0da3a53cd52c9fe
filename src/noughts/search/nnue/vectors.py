"""Arithmetic on 64 whole numbers at a time, for kernels only.

Left to itself, the compiler fills half of each vector register in the value net's loops. These
operations spell out the width in LLVM's terms, which it translates for any processor. Each returns
its signature, and a function that writes its instructions.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
_INT = ir.IntType(32)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int, lanes: int) -> None:
        self.in_llvm = ir.VectorType(ir.IntType(bits), lanes)
        super().__init__(str(self.in_llvm))

    def full_of(self, number: int) -> Any:
        return self.in_llvm([number] * self.in_llvm.count)


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm))
_SHORTS, _TOTALS = _Vector(16, LANES), _Vector(32, LANES // 2)


def _operation(function: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(function))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), _SHORTS.in_llvm.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=2)

    return _SHORTS(array, types.int64), write


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=2)

    return types.void(array, types.int64, _SHORTS), write


@_operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks for the cache line that holds an item, and does not wait for it."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        to_read, keep_near, is_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, to_read, keep_near, is_data])

    return types.void(array, types.int64), write


@_operation
def add(_: Any, one: Any, other: Any) -> Any:
    return one(one, other), lambda _, builder, __, values: builder.add(*values)


@_operation
def subtract(_: Any, one: Any, other: Any) -> Any:
    return one(one, other), lambda _, builder, __, values: builder.sub(*values)


@_operation
def clip(_: Any, vector: Any, top: Any) -> Any:
    """From 0 to `top`, which must be a constant."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        clipped = values[0]
        for beyond, number in (("<", 0), (">", top.literal_value)):
            limit = _SHORTS.full_of(number)
            clipped = builder.select(builder.icmp_signed(beyond, clipped, limit), limit, clipped)
        return clipped

    return _SHORTS(_SHORTS, top), write


@_operation
def add_squares(_: Any, totals: Any, vector: Any, weights: Any) -> Any:
    """Adds weight * number * number, of which the first product must fit 16 bits.

    Multiplying into 32 bits and adding neighbours is one instruction a register on x86.
    """

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, vector, weights = values
        factors = builder.mul(vector, weights), vector
        wide = builder.mul(*(builder.sext(each, ir.VectorType(_INT, LANES)) for each in factors))
        even, odd = (_TOTALS.in_llvm(list(range(first, LANES, 2))) for first in range(2))
        pairs = builder.add(*(builder.shuffle_vector(wide, wide, lanes) for lanes in (even, odd)))
        return builder.add(totals, pairs)

    return _TOTALS(_TOTALS, _SHORTS, _SHORTS), write


@_operation
def no_products(_: Any) -> Any:
    return _TOTALS(), lambda *_: _TOTALS.full_of(0)


@_operation
def total(_: Any, totals: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.add.v{LANES // 2}i32", _INT, values)

    return types.int32(_TOTALS), write
