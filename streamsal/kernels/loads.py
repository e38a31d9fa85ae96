"""Moving vectors to and from arrays, which must be C-contiguous.

An index is a tuple or a flat offset, and is never counted from the end. It names the first lane: the others
follow it in memory, past the end of a row if need be.
"""

from typing import Any

from numba import types
from numba.core import cgutils

from streamsal.kernels.compiling import inline
from streamsal.kernels.vector_type import (
    OFFSET,
    Vector,
    VectorType,
    constant_of,
    convert,
    primitive,
    shuffle,
)


def _locate(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[Any, Any]:
    """From an array and an index: the flat offset, and the array's parts."""
    assert kinds[0].layout == "C"
    array = context.make_array(kinds[0])(context, builder, values[0])
    if isinstance(kinds[1], types.Integer):
        return context.cast(builder, values[1], kinds[1], types.intp), array
    offset, sides = OFFSET(0), cgutils.unpack_tuple(builder, array.shape)
    for axis, index in enumerate(cgutils.unpack_tuple(builder, values[1])):
        index = context.cast(builder, index, kinds[1][axis], types.intp)
        offset = builder.add(builder.mul(offset, sides[axis]), index)
    return offset, array


def _address(context: Any, builder: Any, offset: Any, array: Any, lanes: Any) -> Any:
    if context.enable_boundscheck:
        for end in (offset, builder.add(offset, builder.sub(lanes, OFFSET(1)))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [offset], inbounds=True)


def _read(context: Any, builder: Any, offset: Any, array: Any, kind: VectorType) -> Any:
    address = _address(context, builder, offset, array, OFFSET(kind.lanes))
    return builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=1)


def _write(context: Any, builder: Any, offset: Any, array: Any, vector: Any) -> None:
    address = _address(context, builder, offset, array, OFFSET(vector.type.count))
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


@primitive
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`load(array, index, lanes)`, where `lanes` is a constant."""
    kind = VectorType(array.dtype, constant_of(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _read(context, builder, *_locate(context, builder, signature.args, values), kind)

    return kind(array, index, lanes), emit


@primitive
def load_padded(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """As `load`, but lanes outside the array are zero. At least one must be inside."""
    kind = VectorType(array.dtype, constant_of(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        offset, parts = _locate(context, builder, signature.args, values)
        end = builder.add(offset, OFFSET(kind.lanes))
        early, late = (
            builder.icmp_signed("<", offset, OFFSET(0)),
            builder.icmp_signed(">", end, parts.nitems),
        )
        padded = cgutils.alloca_once(builder, context.get_value_type(kind))
        with builder.if_else(builder.or_(early, late), likely=False) as (partly, wholly):
            with partly:
                first = builder.select(early, OFFSET(0), offset)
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


@inline
def load_checking(array: Any, index: Any, lanes: int, check: bool) -> Vector:
    """`load_padded` if `check`, or else `load`. A loop is much faster where that is a constant false."""
    return load_padded(array, index, lanes) if check else load(array, index, lanes)


@primitive
def gather(_: Any, array: Any, offsets: Any, run: Any) -> Any:
    """`gather(array, offsets, run)`: a constant `run` of values from each of a vector of flat offsets."""
    piece = VectorType(array.dtype, constant_of(run))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = context.make_array(array)(context, builder, values[0])
        places = (builder.extract_element(values[1], OFFSET(lane)) for lane in range(offsets.lanes))
        pieces = [_read(context, builder, builder.zext(place, OFFSET), parts, piece) for place in places]
        while len(pieces) > 1:
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [shuffle(builder, one, other, range(2 * one.type.count)) for one, other in pairs]
        return pieces[0]

    return VectorType(array.dtype, offsets.lanes * piece.lanes)(array, offsets, run), emit


@primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)`, converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = convert(context, builder, values[2], vector, array.dtype)
        _write(context, builder, *_locate(context, builder, signature.args, values), value)

    return types.none(array, index, vector), emit


@primitive
def store_first(_: Any, array: Any, index: Any, vector: Any, count: Any) -> Any:
    """As `store`, for no more lanes than a positive `count`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = convert(context, builder, values[2], vector, array.dtype)
        offset, parts = _locate(context, builder, signature.args, values)
        with builder.if_else(builder.icmp_signed(">=", values[3], OFFSET(vector.lanes)), likely=True) as ways:
            with ways[0]:
                _write(context, builder, offset, parts, value)
            with ways[1]:
                address = _address(context, builder, offset, parts, values[3])
                tail = cgutils.alloca_once_value(builder, value)
                cgutils.raw_memcpy(builder, address, tail, values[3], parts.itemsize)

    return types.none(array, index, vector, types.intp), emit
