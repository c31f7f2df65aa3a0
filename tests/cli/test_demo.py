import json
import subprocess
import sys

import pytest


def livegate(*arguments, first="pass"):
    program = f"import sys; {first}; from agent.cli.main import main; main()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def seeded(seed):
    """The daemon takes no seed for its challenge, on purpose."""
    return f"import random, secrets; secrets.SystemRandom = lambda: random.Random({seed})"


@pytest.mark.thorough
def test_a_real_face_ends_in_a_verified_live_with_every_optional_setting_left_out(data):
    # The request takes a varying time to cross the broker, so the visitor may try again.
    for seed in range(3):
        done = livegate("demo", "--face", data / "face/live_p44.mp4", "--json", first=seeded(seed))
        assert done.returncode == 0, done.stderr
        (decision,) = map(json.loads, done.stdout.splitlines())
        if decision["result"] != "inconclusive":
            break
    assert list(decision) == ["v", "id", "ts", "result", "reason", "mode", "mac"]
    assert decision["result"] == "live"


def test_each_cue_and_the_decision_are_shown_for_a_fake():
    done = livegate("demo", "--scene", "print", first=seeded(0))
    assert done.returncode == 0, done.stderr
    assert all(
        words in done.stdout
        for words in ("print:", "required", "Cause: ", "Verified", "stays shut")
    )


@pytest.mark.parametrize(
    ("arguments", "first", "message"),
    [
        (["--scene", "lve"], "pass", "choose from live"),
        (["--face", "absent.mp4"], "pass", "absent.mp4"),
        ([], "sys.modules['amqtt.broker'] = None", "`demo` extra"),
    ],
)
def test_what_is_wrong_is_said_once(arguments, first, message):
    done = livegate("demo", *arguments, first=first)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
