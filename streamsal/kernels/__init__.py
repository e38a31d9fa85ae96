"""The numba kernels: arrays in, arrays out, no allocation and no I/O.

Three habits keep the loops vectorised. Arrays are contiguous and planar. An inner loop indexes
row views with its bare counter, so the compiler sees that no index is negative. Constants are cast
to the loop's own type, since numba widens bare numbers to 64 bits.
"""
