"""Sixteen float32 values as one number, for kernels.

LLVM maps the type onto whatever vector registers the CPU has. Each lane does plain IEEE
arithmetic, so the result is the same at any register width. Nothing here checks bounds, and
positions count through the array as if it were flat.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(result: Any, emit: Callable[..., Any], arity: int) -> Any:
    """A compiled function whose body is `emit(builder, *arguments)`.

    An array arrives as a pointer to its data, and a float as lanes that all hold it.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = []
        for kind, value in zip(signature.args, values, strict=True):
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            elif isinstance(kind, types.Float):
                single = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_FLOATS(None), single, _INT(0))
                value = builder.shuffle_vector(first, first, _INTS(None))
            elif isinstance(kind, types.Integer):
                value = context.cast(builder, value, kind, types.intp)
            arguments.append(value)
        return emit(builder, *arguments)

    typers = (
        lambda _, a: (result(a), generate),
        lambda _, a, b: (result(a, b), generate),
        lambda _, a, b, c: (result(a, b, c), generate),
        lambda _, a, b, c, d: (result(a, b, c, d), generate),
        lambda _, a, b, c, d: (result(a, b, c, d), generate),
    )
    return intrinsic(typers[arity - 1])


def _address(builder: Any, data: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), _FLOATS.as_pointer())


def _store(builder: Any, data: Any, position: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, position), align=4)


def _gather(builder: Any, data: Any, start: Any, index: Any, position: Any) -> Any:
    data, result = builder.gep(data, [start]), _FLOATS(None)
    for lane in range(WIDTH):
        row = builder.load(builder.gep(builder.gep(index, [position]), [_INT(lane)]))
        result = builder.insert_element(result, builder.load(builder.gep(data, [row])), _INT(lane))
    return result


def _pick(comparison: str) -> Any:
    return _operation(_lanes, lambda b, x, y: b.select(b.fcmp_ordered(comparison, x, y), x, y), 2)


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))


def _flags(builder: Any, mask: Any) -> Any:
    narrow = builder.trunc(mask, ir.IntType(WIDTH))
    return builder.bitcast(narrow, ir.VectorType(ir.IntType(1), WIDTH))


def _compare(comparison: str) -> Any:
    """Gives a mask: an integer whose bit i is set where the comparison holds in lane i."""
    return _operation(types.int64, lambda b, x, y: _mask(b, b.fcmp_ordered(comparison, x, y)), 2)


spread = _operation(_lanes, lambda _, value: value, 1)
load = _operation(_lanes, lambda b, data, at: b.load(_address(b, data, at), align=4), 2)
store = _operation(types.void, _store, 3)
gather = _operation(_lanes, _gather, 4)  # lane i holds data[start + index[position + i]]
smaller = _pick("<")
larger = _pick(">")
below = _compare("<")
at_most = _compare("<=")
unequal = _compare("!=")
where = _operation(_lanes, lambda b, mask, x, y: b.select(_flags(b, mask), x, y), 3)
lane_count = _operation(types.int64, lambda b, mask: b.ctpop(mask), 1)
first_lane = _operation(types.int64, lambda b, mask: b.cttz(mask, ir.IntType(1)(0)), 1)
# A float's bit pattern read as a number, and back: nearly a scaled logarithm and its inverse.
bits_as_number = _operation(_lanes, lambda b, x: b.sitofp(b.bitcast(x, _INTS), _FLOATS), 1)
number_as_bits = _operation(_lanes, lambda b, x: b.bitcast(b.fptosi(x, _INTS), _FLOATS), 1)


def _define(symbols: tuple[Any, ...], instruction: str) -> None:
    compute = _operation(_lanes, lambda builder, x, y: getattr(builder, instruction)(x, y), 2)

    def choose(left: Any, right: Any) -> Any:
        def apply(left: Any, right: Any) -> Any:
            return compute(left, right)

        return apply if _lanes in (left, right) else None

    for symbol in symbols:
        overload(symbol)(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")
