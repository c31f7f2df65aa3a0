"""`doctor`, `aim` and `calibrate`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from agent.cli.doors import ConditionWords, Faults, Sim, opener
from agent.cli.output import ConfigFile, Json, err, out, print_json

if TYPE_CHECKING:
    from agent.commissioning.result import Result
    from agent.config.schema import Config

Flash = Annotated[bool, typer.Option(help="Test the white LED, with one flash.")]
OptionalConfig = Annotated[
    Path | None,
    typer.Option(
        help="The door's settings.", show_default="config.yaml, which --sim can do without"
    ),
]
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "skip": "dim"}


def doctor(
    config: ConfigFile = Path("config.yaml"),
    flash: Flash = True,
    sim: Sim = None,
    faults: Faults = None,
    condition: ConditionWords = None,
    as_json: Json = False,
) -> None:
    """Test every part of a door, and say what to do about each that fails."""
    from agent.commissioning.doctor import examine
    from agent.config.load import load

    settings, open_door = load(config), opener(sim, faults, condition)
    flash = flash and "full" in settings.check.modes
    warning = " The white LED will flash once." if flash else ""
    err.print(f"Have someone stand still 35-40 cm from the cameras for 20 s.{warning}")
    failed = False
    for result in examine(settings, open_door, flash=flash):
        failed |= result.status == "fail"
        if as_json:
            print_json(asdict(result))
        else:
            out.print(_line(result))
    raise typer.Exit(int(failed))


def aim(
    config: OptionalConfig = None,
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets a phone in, with a token in the address.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8350,
    minutes: Annotated[int, typer.Option(min=1, max=60, help="Close after this long.")] = 10,
    flash: Flash = True,
    sim: Sim = None,
    faults: Faults = None,
    condition: ConditionWords = None,
) -> None:
    """Serve a page with both cameras' pictures, for aiming and focusing them."""
    from agent.commissioning.aim import Viewfinder
    from agent.commissioning.probe import Probe
    from agent.web.aim import AimPage
    from models.face import FaceModels

    settings = _settings(config, sim)
    models = FaceModels(settings.models)
    open_door = opener(sim, faults, condition, paced=True)
    with closing(open_door(settings)) as door, closing(AimPage(host, port)) as page:
        finder = Viewfinder(
            Probe(door, models),
            flash=flash and "full" in settings.check.modes,
            needs_steady=settings.check.needs_infrared_pulse,
        )
        out.print(f"Open {page.server.url}", soft_wrap=True)
        why = page.run(finder.view, finder.rest, minutes * 60)
    if (banner := page.banner) and not banner.aimed:
        out.print(f"Closed: {why}. Aiming is not finished: {banner.finding}. {banner.remedy}")
        raise typer.Exit(1)
    out.print(f"Closed: {why}. Once the banner has been green, run `livegate calibrate`.")


def calibrate(
    config: OptionalConfig = None,
    sim: Sim = None,
    faults: Faults = None,
    condition: ConditionWords = None,
    as_json: Json = False,
) -> None:
    """Measure LED timing, the LEDs' places and the geometry between the cameras, and save them."""
    from agent.commissioning.calibrate import calibrate as measure
    from agent.commissioning.calibrate import describe
    from agent.commissioning.probe import Probe
    from agent.config.versioned import write_versioned
    from models.face import FaceModels

    settings = _settings(config, sim, calibrated=False)
    models = FaceModels(settings.models)
    with closing(opener(sim, faults, condition)(settings)) as door:
        calibration = measure(Probe(door, models), settings, err.print)
    if as_json:
        print_json(calibration.model_dump(mode="json"))
    else:
        out.print(*describe(calibration, settings), sep="\n")
    if sim:
        err.print("Not saved, since the door was simulated.")
    else:
        write_versioned(settings.calibration_file, calibration)
        err.print(f"Saved {settings.calibration_file}", soft_wrap=True)


def _settings(path: Path | None, sim: str | None, *, calibrated: bool = True) -> "Config":
    """A simulated door needs no file, but takes one that is there."""
    from agent.config.load import load
    from agent.config.schema import Config

    if sim and path is None and not Path("config.yaml").exists():
        return Config(door="sim-1")
    return load(path or Path("config.yaml"), calibrated=calibrated)


def _line(result: "Result") -> Table:
    line = Table.grid(padding=(0, 1))
    for width in (4, 15, None):
        line.add_column(width=width, overflow="fold")
    line.add_row(Text(result.status, _COLOURS[result.status]), result.check, Text(result.detail))
    return line
