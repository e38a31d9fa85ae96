"""What light and cheap cameras do to a picture."""

import cv2
import numpy as np

from training.photographs import Bytes

_LEVELS = np.arange(256) / 255


def lit(image: Bytes, random: np.random.Generator) -> Bytes:
    """Under other light: darker or brighter, tinted, and with more or less colour."""
    saturation = 0 if random.random() < 0.04 else np.exp(random.normal(0, 0.25))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if random.random() < 0.08:
        mixing = mixing[random.permutation(3)]
    gains = np.exp(random.normal(0, 0.15) + random.normal(0, 0.05, (3, 1)))
    curve = 255 * _LEVELS ** np.exp(random.normal(0, 0.22))
    return cv2.LUT(cv2.transform(image, gains * mixing), np.rint(curve).astype(np.uint8))


def filmed(image: Bytes, random: np.random.Generator) -> Bytes:
    """`lit`, and sometimes dim, washed out, blurred or noisy."""
    image = lit(image, random)
    if random.random() < 0.15:
        contrast = random.uniform(0.25, 0.9)
        image = cv2.convertScaleAbs(image, alpha=contrast, beta=255 * (1 - contrast) * random.random() ** 3)
    if random.random() < 0.12:
        image = cv2.GaussianBlur(image, (5, 5), random.uniform(0.3, 1.3), sigmaY=random.uniform(0.3, 1))
    if random.random() < 0.15:
        noise = random.standard_normal(image.shape, np.float32) * random.uniform(1, 6)
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    return image
