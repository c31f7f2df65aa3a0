"""`watch`."""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.output import Json, err, out, print_json
from drivers.errors import InputError

if TYPE_CHECKING:
    from agent.config.network import MqttSettings
    from agent.mqtt.fleet import Fleet


def watch(
    config: Annotated[
        Path | None, typer.Option(help="Its mqtt block is used. Default: config.yaml, if present.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The broker, in place of a config.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Its port.")] = None,
    seconds: Annotated[
        float, typer.Option(min=0, help="Stop after this long, and print every door.")
    ] = math.inf,
    as_json: Json = False,
) -> None:
    """A live table of every door on the broker, the dead ones first."""
    from agent.mqtt.credentials import read_login
    from agent.mqtt.fleet import MOST_DOORS, TOPICS, Fleet
    from agent.mqtt.link import Link

    fleet, login = Fleet(), read_login(_broker(config, host, port))
    link = Link(
        login,
        f"watch-{secrets.token_hex(6)}",
        TOPICS,
        lambda heard: fleet.hear(heard.topic, heard.payload, heard.retained, time.monotonic()),
    )

    def ticks() -> Iterator[float]:
        until_s, problem = time.monotonic() + seconds, ""
        while (left_s := until_s - time.monotonic()) > 0:
            time.sleep(min(1.0, left_s))
            if link.problem != problem:
                problem = link.problem
                err.print(problem or "broker: connected again", soft_wrap=True)
            yield time.monotonic()

    with closing(link), suppress(KeyboardInterrupt):
        link.wait_online()
        (_print_changes if as_json else _show_table)(fleet, ticks())
    if fleet.ignored:
        err.print(f"Ignored {fleet.ignored} messages: malformed, or beyond {MOST_DOORS} doors.")


def _broker(config: Path | None, host: str | None, port: int | None) -> "MqttSettings":
    from pydantic import ValidationError

    from agent.config.load import load
    from agent.config.network import MqttSettings

    # A config's password never goes to a broker other than its own.
    if config and (host or port):
        raise InputError("give --config, or --host and --port, but not both")
    if config or (not (host or port) and Path("config.yaml").exists()):
        return load(config or Path("config.yaml"), calibrated=False).mqtt
    try:
        return MqttSettings.model_validate({"host": host or "localhost", "port": port})
    except ValidationError as error:
        raise InputError(f"--host: {host!r} is not a bare name or address") from error


def _show_table(fleet: "Fleet", ticks: Iterator[float]) -> None:
    from rich.live import Live

    from agent.cli.tables import fleet_table

    try:
        with Live(console=out, auto_refresh=False, transient=True) as live:
            for now_s in ticks:
                rows = max(1, out.height - 5)
                live.update(fleet_table(fleet.doors(now_s), now_s, rows), refresh=True)
    finally:
        out.print(fleet_table(fleet.doors(time.monotonic()), time.monotonic()))


def _print_changes(fleet: "Fleet", ticks: Iterator[float]) -> None:
    printed: dict[str, object] = {}
    for now_s in ticks:
        rows = {
            seen.door: {"door": seen.door, "condition": seen.condition(now_s)}
            | (seen.report.model_dump() if seen.report else {})
            for seen in fleet.doors(now_s)
        }
        for door, row in rows.items():
            if printed.get(door) != row:
                print_json(row)
        printed = dict(rows)
