"""Times OpenCV's FineGrained on request. It runs where `opencv-contrib-python-headless` is installed."""

import sys
import time

import cv2
import numpy as np

cv2.setNumThreads(1)
detector = cv2.saliency.StaticSaliencyFineGrained_create()
for line in sys.stdin:
    frames = np.load(line.strip())
    began = time.perf_counter()
    for frame in frames:
        detector.computeSaliency(frame)
    print((time.perf_counter() - began) / len(frames), flush=True)
