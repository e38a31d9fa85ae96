"""Making vectors, moving them to and from arrays, and working across their lanes.

A number of lanes is a literal or a global constant. Arrays must be C-contiguous. An index is a tuple or a
flat offset, is never counted from the end, and names the first lane: the others follow it in memory, past the
end of a row if need be.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic

from streamsal.kernels.vector_type import (
    Vector,
    VectorType,
    as_vector,
    combine,
    common_type,
    shuffle,
)

LANES = 8
"""Rows of the grid are whole vectors of this length."""
RUN = 16
"""Loops over a whole grid take this many cells at a time."""

THREE_VECTORS = 3 * LANES
"""The working pixels across one vector of cells."""

_OFFSET = ir.IntType(64)


def _primitive(typer: Callable[..., Any]) -> Any:
    """`typer` takes its arguments' types, and returns the result's type and a function that emits code."""
    return intrinsic(prefer_literal=True)(typer)


def _constant(kind: Any) -> int:
    if not isinstance(kind, types.IntegerLiteral):
        raise TypingError("A number of lanes must be a constant.")
    return int(kind.literal_value)


def _locate(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[Any, Any]:
    """From an array and an index: the flat offset, and the array's parts."""
    assert kinds[0].layout == "C"
    array = context.make_array(kinds[0])(context, builder, values[0])
    if isinstance(kinds[1], types.Integer):
        return context.cast(builder, values[1], kinds[1], types.intp), array
    offset, sides = _OFFSET(0), cgutils.unpack_tuple(builder, array.shape)
    for axis, index in enumerate(cgutils.unpack_tuple(builder, values[1])):
        index = context.cast(builder, index, kinds[1][axis], types.intp)
        offset = builder.add(builder.mul(offset, sides[axis]), index)
    return offset, array


def _address(context: Any, builder: Any, offset: Any, array: Any, lanes: Any) -> Any:
    if context.enable_boundscheck:
        for end in (offset, builder.add(offset, builder.sub(lanes, _OFFSET(1)))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [offset], inbounds=True)


def _read(context: Any, builder: Any, offset: Any, array: Any, kind: VectorType) -> Any:
    address = _address(context, builder, offset, array, _OFFSET(kind.lanes))
    return builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=1)


def _write(context: Any, builder: Any, offset: Any, array: Any, vector: Any) -> None:
    address = _address(context, builder, offset, array, _OFFSET(vector.type.count))
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


def _convert(context: Any, builder: Any, value: Any, given: VectorType, dtype: Any) -> Any:
    """As C does it. Floats and integers meet at 32 bits, where processors have an instruction."""
    old, target = given.dtype, context.get_value_type(VectorType(dtype, given.lanes))
    if old == dtype:
        return value
    if isinstance(dtype, types.Float):
        return builder.sitofp(_convert(context, builder, value, given, types.int32), target)
    if isinstance(old, types.Float):
        whole = VectorType(types.int32, given.lanes)
        return _convert(context, builder, builder.fptosi(value, context.get_value_type(whole)), whole, dtype)
    if dtype.bitwidth < old.bitwidth:
        return builder.trunc(value, target)
    return (builder.sext if old.signed else builder.zext)(value, target)


@_primitive
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`load(array, index, lanes)`, where `lanes` is a constant."""
    kind = VectorType(array.dtype, _constant(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _read(context, builder, *_locate(context, builder, signature.args, values), kind)

    return kind(array, index, lanes), emit


@_primitive
def load_padded(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """As `load`, but lanes outside the array are zero. At least one must be inside."""
    kind = VectorType(array.dtype, _constant(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        offset, parts = _locate(context, builder, signature.args, values)
        end = builder.add(offset, _OFFSET(kind.lanes))
        early, late = (
            builder.icmp_signed("<", offset, _OFFSET(0)),
            builder.icmp_signed(">", end, parts.nitems),
        )
        padded = cgutils.alloca_once(builder, context.get_value_type(kind))
        with builder.if_else(builder.or_(early, late), likely=False) as (partly, wholly):
            with partly:
                first = builder.select(early, _OFFSET(0), offset)
                count = builder.sub(builder.select(late, parts.nitems, end), first)
                builder.store(context.get_value_type(kind)(None), padded)
                target = builder.gep(builder.bitcast(padded, parts.data.type), [builder.sub(first, offset)])
                source = _address(context, builder, first, parts, count)
                cgutils.raw_memcpy(builder, target, source, count, parts.itemsize)
                part = builder.load(padded), builder.block
            with wholly:
                whole = _read(context, builder, offset, parts, kind), builder.block
        result = builder.phi(whole[0].type)
        result.add_incoming(*whole)
        result.add_incoming(*part)
        return result

    return kind(array, index, lanes), emit


@_primitive
def gather(_: Any, array: Any, offsets: Any, run: Any) -> Any:
    """`gather(array, offsets, run)`: a constant `run` of values from each of a vector of flat offsets."""
    piece = VectorType(array.dtype, _constant(run))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = context.make_array(array)(context, builder, values[0])
        places = (builder.extract_element(values[1], _OFFSET(lane)) for lane in range(offsets.lanes))
        pieces = [_read(context, builder, builder.zext(place, _OFFSET), parts, piece) for place in places]
        while len(pieces) > 1:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [shuffle(builder, one, other, range(2 * one.type.count)) for one, other in pairs]
        return pieces[0]

    return VectorType(array.dtype, offsets.lanes * piece.lanes)(array, offsets, run), emit


@_primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)`, converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _convert(context, builder, values[2], vector, array.dtype)
        _write(context, builder, *_locate(context, builder, signature.args, values), value)

    return types.none(array, index, vector), emit


@_primitive
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """As `store`, for no more lanes than a positive `count`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _convert(context, builder, values[2], vector, array.dtype)
        offset, parts = _locate(context, builder, signature.args, values)
        with builder.if_else(
            builder.icmp_signed(">=", values[3], _OFFSET(vector.lanes)), likely=True
        ) as ways:
            with ways[0]:
                _write(context, builder, offset, parts, value)
            with ways[1]:
                address = _address(context, builder, offset, parts, values[3])
                tail = cgutils.alloca_once_value(builder, value)
                cgutils.raw_memcpy(builder, address, tail, values[3], parts.itemsize)

    return types.none(array, index, vector, types.intp), emit


@_primitive
def filled(_: Any, number: Any, lanes: Any) -> Any:
    """`filled(number, lanes)`, of the number's own type."""
    kind = VectorType(number, _constant(lanes))
    return kind(number, lanes), lambda context, builder, _, values: as_vector(
        context, builder, values[0], number, kind
    )


@_primitive
def counting(_: Any, lanes: Any) -> Any:
    """`counting(lanes)`: 0, 1, 2 and so on, as `int32`."""
    kind = VectorType(types.int32, _constant(lanes))
    return kind(lanes), lambda context, *_: context.get_value_type(kind)(list(range(kind.lanes)))


@_primitive
def converted(_: Any, vector: Any, dtype: Any) -> Any:
    """`converted(vector, dtype)`. Floats are rounded towards zero."""
    kind = VectorType(dtype.instance_type, vector.lanes)
    return kind(vector, dtype), lambda context, builder, _, values: _convert(
        context, builder, values[0], vector, kind.dtype
    )


@_primitive
def viewed(_: Any, vector: Any, dtype: Any) -> Any:
    """`viewed(vector, dtype)`: the same bits, in as many lanes as they fill."""
    new = dtype.instance_type
    kind = VectorType(new, vector.lanes * vector.dtype.bitwidth // new.bitwidth)
    return kind(vector, dtype), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(kind)
    )


@_primitive
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`where(mask, chosen, other)`. One of the two may be a number."""
    kind = common_type(chosen, other)
    assert kind

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(as_vector(context, builder, *pair, kind) for pair in pairs))

    return kind(mask, chosen, other), emit


@_primitive
def lanes_where(_: Any, mask: Any) -> Any:
    """`lanes_where(mask)`: a number with a bit for each lane in which a comparison holds, or 0."""
    return types.int64(mask), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.lanes)), _OFFSET
    )


@_primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    """`lowest_bit(bits)`: its place, which for `lanes_where` is the first such lane."""
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@_primitive
def root(_: Any, vector: Any) -> Any:
    """`root(vector)`: the square roots."""
    return vector(vector), lambda _, builder, __, values: _call(
        builder, f"llvm.sqrt.v{vector.lanes}f32", values
    )


_PICKING = {
    VectorType(types.uint8, 16): ("+ssse3", "llvm.x86.ssse3.pshuf.b.128"),
    VectorType(types.float32, 8): ("+avx2", "llvm.x86.avx2.permps"),
}
"""x86 has an instruction for `picked`, which LLVM does not always find by itself."""


def _call(builder: Any, name: str, values: Any) -> Any:
    """One of LLVM's own functions, which returns the type of its first argument."""
    form = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, form, name), values)


@_primitive
def picked(_: Any, vector: Any, places: Any) -> Any:
    """`picked(vector, places)`: lanes by number. Both have lanes of one width: 16 bytes, or 8 words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        feature, name = _PICKING[vector]
        if feature in context.codegen().magic_tuple()[2].split(","):
            return _call(builder, name, values)
        result = ir.Constant(values[0].type, ir.Undefined)
        for lane in map(_OFFSET, range(vector.lanes)):
            found = builder.extract_element(values[0], builder.extract_element(values[1], lane))
            result = builder.insert_element(result, found, lane)
        return result

    return vector(vector, places), emit


@_primitive
def every(_: Any, vector: Any, step: Any, first: Any) -> Any:
    """`every(vector, step, first)`: the lanes `[first::step]`, for constants."""
    order = range(_constant(first), vector.lanes, _constant(step))
    return VectorType(vector.dtype, len(order))(vector, step, first), lambda _, builder, __, values: shuffle(
        builder, values[0], values[0], order
    )


def shuffler(order: Iterable[int]) -> Callable[[Vector, Vector], Vector]:
    """A kernel part that takes these lanes from two vectors laid end to end."""
    lanes = list(order)

    def shuffled(_: Any, first: Any, second: Any) -> Any:
        kind = VectorType(first.dtype, len(lanes))
        return kind(first, second), lambda _, builder, __, values: shuffle(
            builder, values[0], values[1], lanes
        )

    return _primitive(shuffled)


def _folding(operation: Any) -> Callable[[Vector], Any]:
    def folded(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            (value,) = values
            while (half := value.type.count // 2) > 0:
                parts = (shuffle(builder, value, value, range(start, start + half)) for start in (0, half))
                value = combine(builder, vector.dtype, operation, *parts)
            return builder.extract_element(value, _OFFSET(0))

        return vector.dtype(vector), emit

    return _primitive(folded)


total, least, greatest = map(_folding, (operator.add, min, max))
"""Over the lanes of a vector whose length is a power of two."""


@_primitive
def pair_products(_: Any, first: Any, second: Any) -> Any:
    """Multiply two vectors of `int16` and add each pair of neighbours, as `int32`: one step on x86."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.mul(*(_convert(context, builder, one, first, types.int32) for one in values))
        return builder.add(
            *(shuffle(builder, products, products, range(one, first.lanes, 2)) for one in (0, 1))
        )

    return VectorType(types.int32, first.lanes // 2)(first, second), emit
