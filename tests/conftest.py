import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
# Commands print the same, whatever terminal runs the tests.
os.environ.update(COLUMNS="80", LINES="25", TTY_COMPATIBLE="0")

import pytest
from hypothesis import HealthCheck, settings

from models.face import FaceModels

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The real recordings, which are not ours to ship."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real recordings in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def models():
    return FaceModels()
