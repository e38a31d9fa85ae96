"""Enclosure: how high a wall of colour parts each place from the frame's border."""

from streamsal.analysis.subject.curves import centre_weights
from streamsal.kernels import geodesic
from streamsal.kernels.arrays import Bytes, Floats, buffer


def barriers_of(lab: Bytes, centre_falloff: float) -> Floats:
    """In 8-bit Lab, summed over the channels of `lab` (3, H, W), and lower away from the centre.

    The bottom edge is left open, because people and most other subjects are cut off by it.
    """
    _, height, width = lab.shape
    barriers = buffer(height, width)
    geodesic.barriers(lab, buffer(3, height, width), buffer(3, width, height), barriers)
    barriers *= centre_weights(height, width, centre_falloff)
    return barriers
