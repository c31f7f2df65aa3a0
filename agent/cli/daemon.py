"""`run`."""

import logging
from pathlib import Path

import typer

from agent.cli.output import ConfigFile


def run(config: ConfigFile = Path("config.yaml")) -> None:
    """Run the door. SIGHUP reloads the config; exit status 1 asks for a restart."""
    from agent.config.load import load
    from agent.daemon.service import Service
    from agent.hardware import open_door

    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    service = Service(lambda: load(config), open_door, simulated=False)
    service.obey_signals()
    if not service.run():
        raise typer.Exit(1)
