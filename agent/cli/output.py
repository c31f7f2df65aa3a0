"""What every command shares: the two consoles and the options that recur."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

# No markup, so that file names and other people's text stay text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
ConfigFile = Annotated[Path, typer.Option("--config", help="The door's settings.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", help="Also write an HTML page that shows why.")
]


def complain(error: Exception) -> None:
    err.print(f"livegate: {error}", soft_wrap=True)


def print_json(row: Mapping[str, object]) -> None:
    print(json.dumps(row, allow_nan=False), flush=True)
