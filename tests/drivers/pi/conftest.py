import pytest

from tests.drivers.pi.fakes import FakeLeds


@pytest.fixture
def leds(tmp_path):
    return FakeLeds(tmp_path / "leds")
