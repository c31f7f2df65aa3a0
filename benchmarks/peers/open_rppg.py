"""Runs in open-rppg's environment. For each .npz path on standard input, one line of JSON."""

import json
import sys
import time

import numpy as np
import rppg

model = rppg.Model()
for line in sys.stdin:
    with np.load(line.rstrip("\n")) as clip:
        frames, times_s = clip["frames"], clip["times_s"]
    began_s = time.process_time()
    with model:
        for frame, at_s in zip(frames, times_s.tolist(), strict=True):
            model.update_frame(frame, at_s)
    found = model.hr(return_hrv=False) or {}
    ms = 1000 * (time.process_time() - began_s) / len(frames)
    score, bpm = (float(np.nan_to_num(found.get(key) or 0)) for key in ("SQI", "hr"))
    print(json.dumps({"score": score, "bpm": bpm, "ms": ms}), flush=True)
