"""Every check of a door, in the order in which a technician would mend things."""

from collections.abc import Callable, Iterator
from contextlib import closing

from agent.clock import WallClock
from agent.commissioning import system_checks
from agent.commissioning.led_checks import check_leds
from agent.commissioning.probe import BrokenPartError, Probe
from agent.commissioning.result import Result
from agent.commissioning.survey import Survey
from agent.config.schema import Config
from agent.engine.trained import read_trained_files
from drivers.door import CAMERAS, Door
from drivers.errors import InputError
from models.face import FaceModels
from models.weights import ModelError

_MAX_COUNTING_S = 40  # of lost frames: enough for the slowest camera allowed


def examine(
    config: Config, open_door: Callable[[Config], Door], *, flash: bool
) -> Iterator[Result]:
    yield from examine_hardware(config, open_door, flash=flash)
    yield system_checks.check_swap()
    yield system_checks.check_infrared_pulse(config)
    yield system_checks.check_calibration(config)
    yield system_checks.check_key(config)
    yield system_checks.check_clock(config, WallClock())
    yield from system_checks.check_broker(config)


def examine_hardware(
    config: Config, open_door: Callable[[Config], Door], *, flash: bool
) -> Iterator[Result]:
    models = None
    try:
        models = FaceModels(config.models)
        trained = read_trained_files(config.check)
        yield Result("models", "ok", "present, and their hashes hold")
        if trained.notice:
            yield Result("pulse parameters", "warn", trained.notice)
    except (InputError, ModelError) as error:
        yield Result("models", "fail", str(error))
    try:
        with closing(open_door(config)) as door:
            yield Result("hardware", "ok", "both cameras and the LEDs open")
            if models:
                yield from _optics(Survey(Probe(door, models)), config, flash=flash)
            else:  # without them nobody is kept from standing too near the LEDs
                yield Result("optics", "skip", "needs the models")
            yield system_checks.check_supply()  # while the cameras still draw current
    except InputError as error:
        part = error.part if isinstance(error, BrokenPartError) else None
        for line in str(error).splitlines():
            yield Result("hardware", "fail", line, part)
        yield system_checks.check_supply()


def _optics(survey: Survey, config: Config, *, flash: bool) -> Iterator[Result]:
    survey.fill()
    yield from (cameras := list(survey.cameras()))
    if any(result.status == "fail" for result in cameras):
        yield Result("leds", "skip", "needs both cameras")
        return
    yield from (exposure := list(survey.exposure()))
    flash &= all(result.status == "ok" for result in exposure)  # or the LED would get the blame
    yield (face := survey.face())
    if face.status == "ok" and all(led.status == "ok" for led in survey.infrared_leds()):
        yield from survey.focus("rgb")
        yield from survey.focus("nir")
        yield survey.eyes()
    else:
        yield Result("eyes", "skip", "needs one face and the NIR LEDs")
    yield from check_leds(survey, flash=flash, needs_steady=config.check.needs_infrared_pulse)
    for _ in range(_MAX_COUNTING_S):
        if len(list(survey.losses())) == len(CAMERAS):
            break
        survey.probe.rest(1.0)
    yield from survey.losses()
