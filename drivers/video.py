"""Frames from a video file, upright and with their own times."""

from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from drivers.door import Camera, Frame
from drivers.errors import InputError

LARGEST_PIXELS = 8192 * 4320
_MISSING_S = 1.0  # containers only estimate their length, so a smaller shortfall is no damage


def read_video(path: Path, camera: Camera = "rgb") -> Generator[Frame, None, None]:
    """Every frame, one at a time. A file that is cut off raises InputError before the first."""
    length_s = _length_s(path)
    capture = _open(path, cv2.CAP_PROP_N_THREADS, 1)
    try:
        conversion = cv2.COLOR_BGR2RGB if camera == "rgb" else cv2.COLOR_BGR2GRAY
        last_s = -np.inf
        while (picture := capture.read()[1]) is not None:
            time_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if time_s > last_s:
                last_s = time_s
                yield Frame(camera, np.asarray(cv2.cvtColor(picture, conversion)), time_s, 0.0)
    finally:
        capture.release()
    if last_s < 0:
        raise InputError(f"{path}: no frame of this video can be decoded")
    if last_s < length_s - _MISSING_S:
        raise InputError(f"{path}: damaged, it cannot be decoded after {last_s:.1f} s")


def _length_s(path: Path) -> float:
    """From the packets, undecoded, held against what the file's header promises."""
    capture = _open(path, cv2.CAP_PROP_FORMAT, -1)
    fps, declared = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    count, last_s = 0, 0.0
    while capture.grab():
        count, last_s = count + 1, max(last_s, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    capture.release()
    if fps > 0 and max(count / fps, last_s) < declared / fps - _MISSING_S:
        raise InputError(f"{path}: cut off, it ends after {last_s:.1f} s of {declared / fps:.1f} s")
    return last_s


def _open(path: Path, *option: int) -> cv2.VideoCapture:
    try:
        with path.open("rb") as file:
            empty = not file.read(1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if empty:
        raise InputError(f"{path}: the file is empty")
    # An absolute path, so that no file's name is taken for a protocol.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, list(option))
    if not capture.isOpened():
        raise InputError(f"{path}: not a video, or cut off or damaged")
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4 ignores rotation tags by default
    pixels = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    if pixels > LARGEST_PIXELS:
        raise InputError(f"{path}: frames larger than 8K are not read")
    return capture
