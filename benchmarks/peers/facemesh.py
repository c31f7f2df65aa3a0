"""Runs in MediaPipe's environment: CPU time for each RGB frame of an .npy file."""

import json
import sys
import time

import mediapipe
import numpy as np

frames = np.load(sys.argv[1])
with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
    mesh.process(frames[0])  # the first detection is left out, as it is for livegate
    began_s = time.process_time()
    found = sum(bool(mesh.process(frame).multi_face_landmarks) for frame in frames[1:])
    spent_s = time.process_time() - began_s
print(json.dumps({"ms": 1000 * spent_s / (len(frames) - 1), "found": found}))
