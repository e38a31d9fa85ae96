"""`--background`, as a picture of the frame's size."""

from contextlib import closing
from functools import lru_cache

import numpy as np

from streamsal.image.backdrops import covering
from streamsal.image.drawing import Colour
from streamsal.image.picture import Encoding, Picture
from streamsal.settings import BackgroundFile, ReadSettings
from streamsal.sources.normalise import conformed
from streamsal.sources.opening import open_source


@lru_cache(1)
def background_of(
    background: BackgroundFile | Colour, width: int, height: int, encoding: Encoding
) -> Picture:
    """It is shared, so nobody draws on it."""
    if isinstance(background, BackgroundFile):
        with closing(open_source(background.path, ReadSettings(max_frames=1, threads=1))) as source:
            picture = next(source.frames()).picture
    else:
        picture = Picture.from_bgr(np.full((height, width, 3), background, np.uint8))
    return conformed(covering(picture, width, height), width, height, encoding)
