"""Optical flow between two small grey frames."""

from streamsal.kernels import flow, grids
from streamsal.kernels.arrays import Bytes, Floats, buffer


def pyramid_of(grey: Bytes) -> Floats:
    pyramid = buffer(flow.LEVELS, *(side + 2 * flow.MARGIN for side in grey.shape))
    flow.build_pyramid(grey, pyramid)
    return pyramid


def flow_between(now: Floats, earlier: Floats, passes: tuple[int, int, int]) -> Floats:
    """From two pyramids: how far across and down (2, H, W) from each pixel it lay in the earlier frame.

    `passes` are those over the full size, over half of it and over a quarter.
    """
    height, width = (side - 2 * flow.MARGIN for side in now.shape[1:])
    shifts, result = (
        buffer(flow.LEVELS, height // flow.STRIDE, width // flow.STRIDE, 2),
        buffer(2, height, width),
    )
    flow.search(now, earlier, passes, shifts, buffer(3, flow.PATCH, flow.PATCH))
    flow.densify(now[0], earlier[0], shifts[0], buffer(height, width), result)
    return result


def pulled(values: Floats | Bytes, shifts: Floats) -> Floats:
    """A grid of the earlier frame, moved along the flow to where things are now."""
    result = buffer(*values.shape)
    grids.pull(values, shifts, result)
    return result
