"""What the tests see of the guest: its commands, its service and its LEDs' pins."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

CONFIG = Path("/etc/livegate/config.yaml")
# A controller has a processor of its own, so it takes none of the daemon's time.
ASK = ("nice", "-n19", "livegate", "ask", "--json", "--config", CONFIG)
GPIOS = {"nir0": 17, "nir1": 27, "nir2": 22, "nir3": 23, "white": 24}


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout or done.stderr


def eventually(look, within_s=60, every_s=0.5):
    until_s = time.monotonic() + within_s
    while not (found := look()):
        assert time.monotonic() < until_s, "it never happened"
        time.sleep(every_s)
    return found


def unit(name):
    return run("systemctl", "show", "--value", "--property", name, "livegate").strip()


def journal():
    return run("journalctl", "--unit", "livegate", "--output", "cat")


def edit(old, new):
    assert old in CONFIG.read_text()
    CONFIG.write_text(CONFIG.read_text().replace(old, new))


def plug_cameras():
    shutil.copy("virtual.yaml", "/usr/share/libcamera/pipeline/virtual/")
    run("modprobe", "vivid", "n_devs=1", "node_types=1", "num_inputs=1", "input_types=0")
    run("udevadm", "settle")


def lit():
    levels = int(Path("/sys/module/pins/parameters/levels").read_text())
    return {led for led, gpio in GPIOS.items() if levels >> gpio & 1}


def switched(since_s):
    """Each change of a pin, as the kernel logged it: time, LED and level."""
    leds, changes = {str(gpio): led for led, gpio in GPIOS.items()}, []
    log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        while True:
            match os.read(log, 8192).decode().partition(";")[2].split():
                case "pin", gpio, level, at_ns if int(at_ns) / 1e9 >= since_s:
                    changes.append((int(at_ns) / 1e9, leds[gpio], int(level)))
    os.close(log)
    return changes
