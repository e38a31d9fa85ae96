"""Narrow a picture with the `seam-carving` package, and protect its subject with a soft map.

python examples/seam_carve.py samples/astronaut.jpg carved.png
"""

import sys

import cv2
import seam_carving

import streamsal

source, target = sys.argv[1:]
image = cv2.imread(source)
importance = streamsal.saliency(image, soft=True)
height, width = importance.shape
# The package takes a mask. A low threshold on the soft map keeps a margin around the subject.
carved = seam_carving.resize(image, (width * 3 // 4, height), keep_mask=importance > 64)
cv2.imwrite(target, carved)
