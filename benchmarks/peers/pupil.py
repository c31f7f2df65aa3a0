"""Runs in pupil-detectors' environment: the pupil in each grey picture of an .npz file."""

import json
import sys
import time

import numpy as np
from pupil_detectors import Detector2D

images, is_video = list(np.load(sys.argv[1]).values()), sys.argv[2] == "video"
detector, pupils, spent_s = None, [], 0.0
for image in images:
    if detector is None or not is_video:  # it starts from the last pupil that it saw
        detector = Detector2D({"pupil_size_max": min(image.shape)})
    began_s = time.process_time()
    ellipse = detector.detect(image)["ellipse"]
    spent_s += time.process_time() - began_s
    pupils.append([*ellipse["center"], float(np.sqrt(np.prod(ellipse["axes"])))])
print(json.dumps({"ms": 1000 * spent_s / len(images), "pupils": pupils}))
