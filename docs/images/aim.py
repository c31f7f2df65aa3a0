"""Photographs the aim page on a phone, for the manual. The face is simulated."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from agent.commissioning.aim import Viewfinder
from agent.commissioning.probe import Probe
from agent.web.aim import AimPage
from drivers.sim.door import SimDoor
from drivers.sim.faults import SimFault
from models.face import FaceModels

DOORS = ([], [SimFault("defocus", "nir", 3)], [SimFault("dead_led", "nir2")])
WIDTH, HEIGHT, GAP = 340, 600, 12


def photograph(page: Page, faults: list[SimFault]) -> Image.Image:
    door = SimDoor("live", 15, faults=faults, distance_mm=375)
    finder = Viewfinder(Probe(door, FaceModels()), flash=False)
    with closing(AimPage("127.0.0.1", 0)) as aim, ThreadPoolExecutor() as pool:
        pool.submit(aim.run, finder.view, finder.rest, 120)
        try:
            page.goto(aim.server.url)
            page.wait_for_selector(f"#banner:not(.wait):has-text('{'eye' if faults else 'Good'}')")
            return Image.open(io.BytesIO(page.screenshot()))
        finally:
            aim.done.set()


def main() -> None:
    strip = Image.new("RGB", (len(DOORS) * (WIDTH + GAP) - GAP, HEIGHT), "white")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        for number, faults in enumerate(DOORS):
            strip.paste(photograph(page, faults), (number * (WIDTH + GAP), 0))
    small = strip.quantize(128, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_name("aim.png"), optimize=True)


if __name__ == "__main__":
    main()
