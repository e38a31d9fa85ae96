"""Making vectors, and working across their lanes. A number of lanes is a literal or a global constant."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from streamsal.kernels.vector_type import (
    OFFSET,
    Vector,
    VectorType,
    as_vector,
    combine,
    common_type,
    constant_of,
    convert,
    primitive,
    shuffle,
)

LANES = 8
"""Rows of the grid are whole vectors of this length."""
RUN = 16
"""Loops over a whole grid take this many cells at a time."""

THREE_VECTORS = 3 * LANES
"""The working pixels across one vector of cells."""


@primitive
def filled(_: Any, number: Any, lanes: Any) -> Any:
    """`filled(number, lanes)`, of the number's own type."""
    kind = VectorType(number, constant_of(lanes))
    return kind(number, lanes), lambda context, builder, _, values: as_vector(
        context, builder, values[0], number, kind
    )


@primitive
def counting(_: Any, lanes: Any) -> Any:
    """`counting(lanes)`: 0, 1, 2 and so on, as `int32`."""
    kind = VectorType(types.int32, constant_of(lanes))
    return kind(lanes), lambda context, *_: context.get_value_type(kind)(list(range(kind.lanes)))


@primitive
def converted(_: Any, vector: Any, dtype: Any) -> Any:
    """`converted(vector, dtype)`. Floats are rounded towards zero."""
    kind = VectorType(dtype.instance_type, vector.lanes)
    return kind(vector, dtype), lambda context, builder, _, values: convert(
        context, builder, values[0], vector, kind.dtype
    )


@primitive
def viewed(_: Any, vector: Any, dtype: Any) -> Any:
    """`viewed(vector, dtype)`: the same bits, in as many lanes as they fill."""
    new = dtype.instance_type
    kind = VectorType(new, vector.lanes * vector.dtype.bitwidth // new.bitwidth)
    return kind(vector, dtype), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(kind)
    )


@primitive
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`where(mask, chosen, other)`. One of the two may be a number."""
    kind = common_type(chosen, other)
    assert kind

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(as_vector(context, builder, *pair, kind) for pair in pairs))

    return kind(mask, chosen, other), emit


@primitive
def lanes_where(_: Any, mask: Any) -> Any:
    """`lanes_where(mask)`: a number with a bit for each lane in which a comparison holds, or 0."""
    return types.int64(mask), lambda _, builder, __, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.lanes)), OFFSET
    )


@primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    """`lowest_bit(bits)`: its place, which for `lanes_where` is the first such lane."""
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@primitive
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


@primitive
def picked(_: Any, vector: Any, places: Any) -> Any:
    """`picked(vector, places)`: lanes by number. Both have lanes of one width: 16 bytes, or 8 words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        feature, name = _PICKING[vector]
        if feature in context.codegen().magic_tuple()[2].split(","):
            return _call(builder, name, values)
        result = ir.Constant(values[0].type, ir.Undefined)
        for lane in map(OFFSET, range(vector.lanes)):
            found = builder.extract_element(values[0], builder.extract_element(values[1], lane))
            result = builder.insert_element(result, found, lane)
        return result

    return vector(vector, places), emit


@primitive
def every(_: Any, vector: Any, step: Any, first: Any) -> Any:
    """`every(vector, step, first)`: the lanes `[first::step]`, for constants."""
    order = range(constant_of(first), vector.lanes, constant_of(step))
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

    return primitive(shuffled)


def _folding(operation: Any) -> Callable[[Vector], Any]:
    def folded(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            (value,) = values
            while (half := value.type.count // 2) > 0:
                parts = (shuffle(builder, value, value, range(start, start + half)) for start in (0, half))
                value = combine(builder, vector.dtype, operation, *parts)
            return builder.extract_element(value, OFFSET(0))

        return vector.dtype(vector), emit

    return primitive(folded)


total, least, greatest = map(_folding, (operator.add, min, max))
"""Over the lanes of a vector whose length is a power of two."""


@primitive
def pair_products(_: Any, first: Any, second: Any) -> Any:
    """Multiply two vectors of `int16` and add each pair of neighbours, as `int32`: one step on x86."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.mul(*(convert(context, builder, one, first, types.int32) for one in values))
        return builder.add(
            *(shuffle(builder, products, products, range(one, first.lanes, 2)) for one in (0, 1))
        )

    return VectorType(types.int32, first.lanes // 2)(first, second), emit
