"""`livegate models`."""

from pathlib import Path
from typing import Annotated

import typer

from agent.cli.output import out
from models import weights


def models(
    folder: Annotated[
        Path | None, typer.Option(help="Where to keep them. Default: the user's cache.")
    ] = None,
    wheel: Annotated[
        Path | None, typer.Option(help="Take them from this mediapipe wheel, with no download.")
    ] = None,
) -> None:
    """Fetch the face models and check their hashes."""
    folder = folder or weights.default_folder()
    if wheel:
        weights.unpack(wheel, folder)
    elif not weights.present(folder):
        weights.fetch(folder)
    out.print(f"The face models are in {folder}", soft_wrap=True)
