"""The daemon as a process of its own, to be signalled, killed and starved.

Its cameras are simulated. Its schedules also go to the real LED process, which writes to plain
files in place of the kernel's. Orders come on standard input, one JSON list a line.
"""

import json
import logging
import os
import resource
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from agent.clock import WallClock
from agent.config.load import load
from agent.daemon.service import Service
from drivers.pi.ledger import Ledger
from drivers.pi.lights import PiLights
from drivers.rig import NIR_LEDS, Rig
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault
from drivers.sim.paced import Paced
from tests.daemon.sites import TINY

LEDS = (*NIR_LEDS, "white")


class Process:
    """The test's handle on it. Stands in for systemd's socket, too."""

    def __init__(self, site, rig="tiny", first_orders=()):
        self._leds = site.folder / "leds"
        for led in LEDS:
            (self._leds / led).mkdir(parents=True, exist_ok=True)
            for name in ("activate", "duration", "state"):
                (self._leds / led / name).write_text("")
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind("")  # the kernel picks an abstract name
        self.notices.settimeout(60)
        self.child = subprocess.Popen(
            [sys.executable, "-m", __name__, site.config, rig, json.dumps(first_orders)],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"NOTIFY_SOCKET": f"@{self.notices.getsockname()[1:].decode()}"},
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,  # a file would feel the full disk
            bufsize=0,
        )
        self.log = []
        threading.Thread(target=self.log.extend, args=(self.child.stderr,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.kill()
        self.child.wait()
        self.child.stdin.close()
        self.notices.close()

    def order(self, *words):
        self.child.stdin.write(json.dumps(words).encode() + b"\n")

    def switched(self, led):
        return (self._leds / led / "activate").read_text().split()

    def lit(self):
        return {led for led in LEDS if self.switched(led)[-1:] == ["1"]}

    def fill_disk(self, full):
        """From now on it can write no byte to any file, or can again."""
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.prlimit(self.child.pid, resource.RLIMIT_FSIZE, (0 if full else hard, hard))

    def resident_mb(self):
        pages = Path(f"/proc/{self.child.pid}/statm").read_text().split()[1]
        return int(pages) * resource.getpagesize() / 1e6


class WiredDoor(Paced):
    """Is its own `lights`: what the simulated LEDs play, the real LED process plays too."""

    def __init__(self, sim, folder):
        super().__init__(sim)
        self._sim = sim
        leds = {led: folder / "leds" / led for led in LEDS}
        self._real = PiLights(leds, Ledger(folder / "lights.json", "boot"), lambda event: None)

    @property
    def lights(self):
        return self

    def play(self, schedule):
        ahead_s = time.monotonic() - self.now()
        self._real.play(tuple(replace(step, at_s=step.at_s + ahead_s) for step in schedule))
        self._sim.lights.play(schedule)

    def cancel(self):
        self._real.cancel()
        self._sim.lights.cancel()

    def next_flash_s(self):
        # With room for the two clocks to drift before `play`.
        real_s = self._real.next_flash_s() - time.monotonic() + self.now() + 0.2
        return max(real_s, self._sim.lights.next_flash_s())

    def close(self):
        self._real.close()
        super().close()


def main(config, rig, first_orders):
    logging.basicConfig(level=logging.INFO, format="%(created)f %(message)s")
    sim, steps_s = SimDoor("nobody", 0, TINY if rig == "tiny" else Rig()), []

    def obey(verb, *words):
        if verb == "enter":
            sim.enter(*words)
        elif verb == "step":
            steps_s.append(*words)
        else:
            part, until_s = words
            sim.faults.add(SimFault(verb, part, end_s=sim.now() + until_s - time.monotonic()))

    def listen():
        for line in sys.stdin.buffer.raw:  # a buffer's lock would block the exit
            obey(*json.loads(line))
        service.stop()

    def open_door(_):
        for order in json.loads(first_orders):
            obey(*order)
        return WiredDoor(sim, Path(config).parent)

    clock = WallClock(lambda: time.time() + sum(steps_s), lambda: True)
    service = Service(lambda: load(Path(config)), open_door, simulated=True, clock=clock)
    service.obey_signals()
    threading.Thread(target=listen, daemon=True).start()
    sys.exit(0 if service.run() else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
