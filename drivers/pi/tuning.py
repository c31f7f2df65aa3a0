"""Copies of libcamera's tuning files with the adaptive steps switched off.

With exposure and white balance locked, the image processor still reshapes the tone curve and
re-estimates lens shading from each picture, so that one LED changes every other pixel.
"""

import json
from contextlib import suppress
from pathlib import Path

INSTALLED = Path("/usr/share/libcamera/ipa")
_STILL = {"rpi.contrast": {"ce_enable": 0}, "rpi.alsc": {"n_iter": 0}}


def write_still_tunings(folder: Path, installed: Path = INSTALLED) -> None:
    """Fill a folder for LIBCAMERA_IPA_CONFIG_PATH, which unlike `tuning=` serves two sensors."""
    for source in installed.glob("rpi/*/*.json"):
        with suppress(ValueError):  # then libcamera finds the original
            tuning = json.loads(source.read_bytes())
            for algorithms in tuning.get("algorithms", [tuning]):
                for name in algorithms.keys() & _STILL:
                    algorithms[name].update(_STILL[name])
            copy = folder / source.relative_to(installed)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(json.dumps(tuning))
