"""The numba kernels: arrays in, arrays out, no allocation and no I/O.

Arrays are contiguous and planar. A grid is a plane whose sides are multiples of `vectors.LANES`, so
its loops have no remainder. Hot loops are written on `vectors`. Where a plain loop is left to the
compiler, it indexes row views with its bare counter and casts its constants, or it would not vectorise.
"""
