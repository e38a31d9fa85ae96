"""A vector of numbers as a numba type, with arithmetic that works on all of its lanes at once.

LLVM splits a vector of any length among the registers that the processor has, so one kernel serves
SSE, AVX and NEON. A plain number beside a vector takes the type of its lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.datamodel.models import PrimitiveModel
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, register_model, type_callable

type Vector = Any
"""For annotations. A vector exists only inside kernels, where it takes operators, `min` and `max`."""

_FLOAT_FLAGS = ("nnan", "nsz", "contract")
"""Without LLVM's other liberties, a quotient or a root is exact on every processor."""

OFFSET = ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(VectorType)
class _Model(PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        vector = ir.VectorType(manager[kind.dtype].get_value_type(), kind.lanes)
        super().__init__(manager, kind, vector)  # type: ignore[no-untyped-call]


def shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
    return builder.shuffle_vector(first, second, lanes)


def as_vector(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(context.get_value_type(kind), ir.Undefined)
    number = context.cast(builder, value, given, kind.dtype)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return shuffle(builder, first, blank, [0] * kind.lanes)


def common_type(first: Any, second: Any) -> VectorType | None:
    """Of two like vectors, or of a vector and a number that its lanes can hold."""
    kind, other = (first, second) if isinstance(first, VectorType) else (second, first)
    if not isinstance(kind, VectorType):
        return None
    numbers = types.Number if isinstance(kind.dtype, types.Float) else types.Integer
    return kind if other == kind or isinstance(other, numbers) else None


def _compare(builder: Any, dtype: Any, sign: str, first: Any, second: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(sign, first, second, flags=_FLOAT_FLAGS)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(sign, first, second)


_COMPARISONS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}
_EXTREMES = {min: "<", max: ">"}
_INSTRUCTIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.truediv: "div",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}
_IN_PLACE = {operator.iadd: operator.add, operator.isub: operator.sub, operator.imul: operator.mul}


def combine(builder: Any, dtype: Any, operation: Any, first: Any, second: Any) -> Any:
    """Emit one operation on two vectors. Integers wrap, and `>>` shifts zeros in."""
    if operation in _COMPARISONS:
        return _compare(builder, dtype, _COMPARISONS[operation], first, second)
    if operation in _EXTREMES:
        return builder.select(_compare(builder, dtype, _EXTREMES[operation], first, second), first, second)
    name = _INSTRUCTIONS[_IN_PLACE.get(operation, operation)]
    if isinstance(dtype, types.Float):
        return getattr(builder, f"f{name}")(first, second, flags=_FLOAT_FLAGS)
    return getattr(builder, name)(first, second)


def _teach_numba(operation: Any) -> None:
    def result_type(first: Any, second: Any) -> VectorType | None:
        kind = common_type(first, second)
        return VectorType(types.boolean, kind.lanes) if kind and operation in _COMPARISONS else kind

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = common_type(*signature.args)
        assert kind
        pairs = zip(values, signature.args, strict=True)
        return combine(
            builder, kind.dtype, operation, *(as_vector(context, builder, *p, kind) for p in pairs)
        )

    type_callable(operation)(lambda _: result_type)
    for kinds in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(operation, *kinds)(emit)


for _operation in (*_INSTRUCTIONS, *_IN_PLACE, *_COMPARISONS, *_EXTREMES):
    _teach_numba(_operation)


def primitive(typer: Callable[..., Any]) -> Any:
    """`typer` takes its arguments' types, and returns the result's type and a function that emits code."""
    return intrinsic(prefer_literal=True)(typer)


def constant_of(kind: Any) -> int:
    if not isinstance(kind, types.IntegerLiteral):
        raise TypingError("A number of lanes must be a constant.")
    return int(kind.literal_value)


def convert(context: Any, builder: Any, value: Any, given: VectorType, dtype: Any) -> Any:
    """As C does it. Floats and integers meet at 32 bits, where processors have an instruction."""
    old, target = given.dtype, context.get_value_type(VectorType(dtype, given.lanes))
    if old == dtype:
        return value
    if isinstance(dtype, types.Float):
        return builder.sitofp(convert(context, builder, value, given, types.int32), target)
    if isinstance(old, types.Float):
        whole = VectorType(types.int32, given.lanes)
        return convert(context, builder, builder.fptosi(value, context.get_value_type(whole)), whole, dtype)
    if dtype.bitwidth < old.bitwidth:
        return builder.trunc(value, target)
    return (builder.sext if old.signed else builder.zext)(value, target)
