import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.drivers.pi.fakes import FakeLeds

SYSTEMD = Path(__file__).resolve().parents[2] / "systemd"
needs_systemd = pytest.mark.skipif(
    not (shutil.which("systemd-analyze") or os.environ.get("CI")), reason="needs systemd-analyze"
)


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@needs_systemd
def test_the_unit_verifies(tmp_path):
    """Moved to a scratch folder, since `verify` wants its programs to exist."""
    (tmp_path / "venv/bin").mkdir(parents=True)
    for program in ("leds.sh", "venv/bin/livegate"):
        (tmp_path / program).touch(0o755)
    unit = tmp_path / "livegate.service"
    unit.write_text((SYSTEMD / unit.name).read_text().replace("/opt/livegate", str(tmp_path)))
    done = analyze("verify", "--recursive-errors=no", unit)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@needs_systemd
def test_the_units_exposure_is_at_most_2_5():
    done = analyze("security", "--offline=true", "--threshold=25", SYSTEMD / "livegate.service")
    assert done.returncode == 0, done.stdout


def test_after_any_stop_our_leds_go_out_and_no_other_is_touched(tmp_path):
    leds = FakeLeds(tmp_path)
    (leds.folders["white"] / "activate").write_text("1\n")
    (leds.folders["nir0"] / "activate").unlink()  # its trigger was never chosen
    (tmp_path / "ACT").mkdir()
    subprocess.run(["sh", SYSTEMD / "leds.sh", "off"], env={"LED_CLASS": tmp_path}, check=True)
    assert leds.written("white", "activate") == leds.written("nir0", "brightness") == [0]
    assert not list((tmp_path / "ACT").iterdir())
