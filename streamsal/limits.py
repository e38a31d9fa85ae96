"""The stated limits on what a job takes."""

from fractions import Fraction

MOST_PIXELS = 250_000_000
"""The largest frame: above 16K video and 200-megapixel pictures, and just within FFmpeg's reach."""
TOO_LARGE = f"larger than the limit of {MOST_PIXELS // 10**6} megapixels"
TIME_TOLERANCE = Fraction(1, 10_000)
"""A time given in decimals may miss a frame's by this much and still mean that frame."""
MOST_FOLLOWED = 200
"""Each followed thing has a label of eight bits."""
MOST_ZOOM = 10
MOST_THREADS = 16
"""The most that are used unasked. Beyond this, FFmpeg's codecs gain memory and no speed."""
