"""`doctor`, `aim` and `calibrate`."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer
from rich.table import Table
from rich.text import Text

from agent.cli.output import ConfigFile, Json, err, out, print_json
from drivers.errors import InputError

if TYPE_CHECKING:
    from agent.config.schema import Config
    from agent.setup.result import Result
    from drivers.door import Door
    from drivers.sim.faults import SimFault

Sim = Annotated[
    str | None, typer.Option(metavar="SCENE", help="Try it on the simulated door, e.g. live.")
]
Faults = Annotated[
    list[str] | None,
    typer.Option(
        "--fault",
        metavar="KIND[:PART][=AMOUNT]",
        help="Break the simulated door, e.g. dead_led:nir2, stall:rgb, led_delay=0.02, flicker.",
    ),
]
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "skip": "dim"}
_SIMULATED_DISTANCE_MM = 375.0  # the technician stands where they are told


def doctor(
    config: ConfigFile = Path("config.yaml"),
    flash: Annotated[bool, typer.Option(help="Test the white LED, with one flash.")] = True,
    sim: Sim = None,
    faults: Faults = None,
    as_json: Json = False,
) -> None:
    """Test every part of a door, and say what to do about each that fails."""
    from agent.config.load import load
    from agent.setup.doctor import examine

    settings, opener = load(config), _opener(sim, faults)
    flash = flash and "full" in settings.check.modes
    warning = " The white LED will flash once." if flash else ""
    err.print(f"Have someone stand still 35-40 cm from the cameras for 20 s.{warning}")
    failed = False
    for result in examine(settings, opener, flash=flash):
        failed |= result.status == "fail"
        if as_json:
            print_json(asdict(result))
        else:
            out.print(_line(result))
    raise typer.Exit(int(failed))


def aim(
    config: ConfigFile = Path("config.yaml"),
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets a phone in, with a token in the address.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8350,
    minutes: Annotated[int, typer.Option(min=1, max=60, help="Close after this long.")] = 10,
    sim: Sim = None,
    faults: Faults = None,
) -> None:
    """Serve a page with both cameras' pictures, for aiming and focusing them."""
    from agent.config.load import load
    from agent.setup.aim import Viewfinder
    from agent.setup.aim_page import AimPage
    from agent.setup.probe import Probe
    from models.face import FaceModels

    settings = load(config)
    models = FaceModels(settings.models)
    with closing(_opener(sim, faults, paced=True)(settings)) as door, AimPage(host, port) as page:
        probe = Probe(door, models)
        out.print(f"Open {page.url}", soft_wrap=True)
        why = page.run(Viewfinder(probe).look, lambda: probe.rest(0.2), minutes * 60)
    out.print(f"Closed: {why}.")


def calibrate(
    config: ConfigFile = Path("config.yaml"),
    sim: Sim = None,
    faults: Faults = None,
    as_json: Json = False,
) -> None:
    """Measure LED timing, the LEDs' places and the geometry between the cameras, and save them."""
    from agent.config.load import load
    from agent.config.versioned import write_versioned
    from agent.setup.calibrate import calibrate as measure
    from agent.setup.calibrate import describe
    from agent.setup.probe import Probe
    from models.face import FaceModels

    settings = load(config, calibrated=False)
    models = FaceModels(settings.models)
    with closing(_opener(sim, faults)(settings)) as door:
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


def _line(result: "Result") -> Table:
    line = Table.grid(padding=(0, 1))
    for width in (4, 15, None):
        line.add_column(width=width, overflow="fold")
    line.add_row(Text(result.status, _COLOURS[result.status]), result.check, Text(result.detail))
    return line


def _opener(
    scene: str | None, faults: list[str] | None, *, paced: bool = False
) -> "Callable[[Config], Door]":
    if scene is None:
        from agent.hardware import open_door

        if faults:
            raise InputError("--fault needs --sim SCENE")
        return open_door
    from drivers.sim.door import SimDoor
    from drivers.sim.paced import Paced
    from drivers.sim.scenes import scene_named

    scene_named(scene)
    broken = [_fault(text) for text in faults or ()]

    def simulate(config: "Config") -> "Door":
        door = SimDoor(scene, 0, config.rig(), faults=broken, distance_mm=_SIMULATED_DISTANCE_MM)
        return Paced(door) if paced else door

    return simulate


def _fault(text: str) -> "SimFault":
    from pydantic import TypeAdapter, ValidationError

    from drivers.sim.faults import FaultKind, SimFault

    what, _, amount = text.partition("=")
    kind, _, part = what.partition(":")
    try:
        fault = TypeAdapter(SimFault).validate_python(
            {"kind": kind, "part": part or None, "amount": amount or None}
        )
        if fault.amount is None or 0 < fault.amount <= 20:
            return fault
    except ValidationError:
        pass
    raise InputError(
        f"--fault {text!r}: KIND is one of {', '.join(get_args(FaultKind))}; PART is rgb, nir or "
        "an LED; AMOUNT is above 0 and at most 20"
    )
