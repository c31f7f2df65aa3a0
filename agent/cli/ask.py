"""`ask`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.output import ConfigFile, Json, err, out, plain
from agent.events import Mode


def ask(
    config: ConfigFile = Path("config.yaml"),
    mode: Annotated[Mode, typer.Option(help="no_flash leaves the white flash out.")] = "full",
    as_json: Json = False,
) -> None:
    """Request one check and verify the answer. Exit status 0 only for a verified `live`."""
    from agent.cli.tables import coloured
    from agent.config.load import load
    from agent.mqtt.controller import Controller
    from agent.mqtt.credentials import read_key, read_login
    from agent.mqtt.verify import ANSWER_WITHIN_S

    settings = load(config, calibrated=False)
    key, login = read_key(settings.mqtt.key_file), read_login(settings.mqtt)
    with closing(Controller(login, settings.door, key)) as controller:
        controller.link.wait_online()
        answer = controller.ask(mode, on_prompt=lambda word: err.print(f"> {plain(word, 16)}"))
    if answer is None:
        hint = "It is not online: is `livegate run` running, under this name?"
        if controller.status == "online":
            hint = "It is online: does the broker's ACL let this login write its `request`?"
        if controller.forged:
            hint = f"A decision came with a wrong MAC: is {settings.mqtt.key_file} its key?"
        waited = f"No verified answer from {settings.door} in {ANSWER_WITHIN_S:.0f} s."
        err.print(waited, hint, soft_wrap=True)
        raise typer.Exit(1)
    decision = answer.decision
    if as_json:
        print(answer.payload.decode())
    else:
        detail = plain(f"({decision.reason}), verified, id {decision.id}")
        out.print(coloured(decision.result), detail, soft_wrap=True)
    raise typer.Exit(0 if decision.result == "live" else 1)
