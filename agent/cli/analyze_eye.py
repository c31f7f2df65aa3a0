"""`analyze eye`, and `calibrate-print`, which reads the same pictures."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.output import Json, ReportFile, complain, err, out, print_json
from agent.cli.tables import plain
from drivers.errors import InputError

if TYPE_CHECKING:
    from agent.eye.grain import Grain
    from agent.eye.pictures import Picture
    from agent.eye.print_calibration import PrintCalibration
    from agent.report.eye import EyeLog


def eye(
    files: Annotated[list[str], typer.Argument(help="Near-infrared images or videos of one eye.")],
    calibration: Annotated[
        Path | None,
        typer.Option(help="From `livegate calibrate-print`, to judge the print scores."),
    ] = None,
    report: ReportFile = None,
    as_json: Json = False,
) -> None:
    """Find the pupil, the glints and any printer's halftone. A line for each frame."""
    from agent.eye.print_calibration import read_print_calibration
    from agent.report.eye import EyeLog
    from agent.report.page import prepare, write_page

    if report:
        prepare(report)
    limits = read_print_calibration(calibration) if calibration else None
    logs = []
    for file in files:
        log = EyeLog(file) if report else None
        try:
            _analyze(file, limits, log, as_json)
            logs.append(log)
        except InputError as error:
            complain(error)
    if report and logs:
        write_page(report, "Eyes", [log.section() for log in logs if log])
    if len(logs) < len(files):
        raise typer.Exit(2)


def _analyze(
    file: str, limits: "PrintCalibration | None", log: "EyeLog | None", as_json: bool
) -> None:
    from agent.eye.movement import BlinkCounter
    from agent.eye.pictures import measure_file

    blinks, number = BlinkCounter(), 0
    for number, picture in enumerate(measure_file(Path(file))):
        frame, found = picture.frame, picture.eye
        blinks.add(frame.at_s, found is not None)
        words = _words(picture, limits)
        if log:
            log.add(
                frame.at_s,
                frame.pixels,
                *((found.pupil, found.glints) if found else (None, ())),
                words,
            )
        if as_json:
            place = {"file": file, "frame": number, "t_s": round(frame.at_s, 3)}
            print_json({**place, **_row(picture, limits), "blinks": blinks.count})
        else:
            out.print(f"{plain(file)} {number}: {words}", soft_wrap=True)
    if number and not as_json:
        out.print(f"{plain(file)}: {number + 1} frames, blinks {blinks.count}", soft_wrap=True)


def calibrate_print(
    live: Annotated[Path, typer.Option(help="A folder of images of real eyes, one eye in each.")],
    printed: Annotated[Path, typer.Option(help="A folder of printed eyes, by the same camera.")],
    output: Annotated[Path, typer.Option(help="The JSON file to write.")],
) -> None:
    """Teach the print cue one camera, so that it can veto halftone prints."""
    from agent.config.versioned import write_versioned
    from agent.eye.print_calibration import VOTES_NEEDED, calibrate, read_print_calibration

    if output.exists():
        read_print_calibration(output)  # nothing but an earlier calibration is overwritten
    real, fake = list(_grains(live)), list(_grains(printed))
    learnt = calibrate(real, fake)
    write_versioned(output, learnt)
    caught = sum((learnt.votes(grain) or 0) >= VOTES_NEEDED for grain in fake)
    out.print(f"It vetoes {caught} of these {len(fake)} prints and none of {len(real)} real eyes.")
    out.print(f"To use it, set check.print_calibration to {output.absolute()}", soft_wrap=True)


def _grains(folder: Path) -> Iterator["Grain"]:
    from rich.progress import track

    from agent.eye.pictures import IMAGE_SUFFIXES, measure_file

    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    )
    if not paths:
        raise InputError(f"{folder}: not a folder with images in it")
    for path in track(paths, "Measuring", console=err, transient=True):
        grain = next(measure_file(path)).grain
        if grain and not grain.obstacle:
            yield grain
        else:
            why = grain.obstacle if grain else "no pupil"
            err.print(f"{plain(str(path))}: left out, {why}", soft_wrap=True)


def _row(picture: "Picture", limits: "PrintCalibration | None") -> dict[str, object]:
    found, grain = picture.eye, picture.grain
    if not (found and found.pupil and grain):
        return {"pupil": None, "iris_px": None, "glints": [], "faint": [], "print": None}
    return {
        "pupil": {name: round(value, 2) for name, value in found.pupil._asdict().items()},
        "iris_px": round(found.iris_px),
        "glints": [{"x": round(x, 2), "y": round(y, 2)} for x, y, _ in found.glints],
        "faint": [{"x": x, "y": y} for x, y, _ in found.faint],
        "print": {
            "fourier": [round(step, 4) for step in grain.fourier],
            "gradient": round(grain.gradient, 4),
            "morphology": round(grain.morphology, 4),
            "peaks": grain.peaks,
            "obstacle": grain.obstacle,
            "votes": limits.votes(grain) if limits else None,
        },
    }


def _words(picture: "Picture", limits: "PrintCalibration | None") -> str:
    found, grain = picture.eye, picture.grain
    if not (found and found.pupil and grain):
        return "no pupil"
    x, y, diameter = found.pupil
    votes = limits.votes(grain) if limits else None
    note = grain.obstacle if votes is None else f"{votes} of 3 detectors say printed"
    return (
        f"pupil {diameter:.1f} px at ({x:.1f}, {y:.1f}), glints {len(found.glints)}, "
        f"gradient {grain.gradient:.2f}, morphology {grain.morphology:.3f}, "
        f"halftone peaks {grain.peaks}{f' ({note})' if note else ''}"
    )
