"""The Python examples as programs, through the example broker with its certificates and ACL."""

import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from agent.mqtt.wire import parse_request
from tests.brokers import EXAMPLES, KEY, MOSQUITTO, Spy, eventually
from tests.mqtt.test_verify import decision

REQUEST, DECISION = "livegate/lab-1/request", "livegate/lab-1/decision"


@pytest.fixture
def site(request):
    """The broker, the door's login, and the controller's TLS options."""
    if not MOSQUITTO:
        broker = request.getfixturevalue("broker")
        return broker, broker.login(), []
    broker = request.getfixturevalue("tls_broker")
    tls = ["--tls", *broker.files("controller-lab-1").values()]
    return broker, broker.login(**broker.files("lab-1")), tls


@contextmanager
def example(name, broker, *options):
    (key := broker.folder / "door.key").write_text(KEY.hex() + "\n")
    command = [sys.executable, EXAMPLES / name, "lab-1", "--key", key, *options]
    command += ["--host", "127.0.0.1", "--port", str(broker.port)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as program:
        try:
            assert program.stdout.readline() == "ready\n"
            yield program
        finally:
            program.terminate()


def test_the_controller_unlocks_once_for_the_badge_that_asked(site):
    broker, login, tls = site
    badges = ["--allow", "ann", "--allow", "bob"]
    with Spy(login, REQUEST) as door, example("controller.py", broker, *badges, *tls) as program:

        def badge(name):
            before = len(door.on("request"))
            print(name, file=program.stdin)
            return parse_request(eventually(lambda: door.on("request")[before:])[0])[0]

        print("eve", file=program.stdin)
        assert program.stdout.readline() == "unknown badge\n"
        first = badge("ann")
        print("bob", file=program.stdin)
        assert program.stdout.readline() == "ignore bob\n"
        for payload in (b"junk", decision(first), decision(first)):
            door.send(DECISION, payload)
        assert program.stdout.readline() == "unlock ann\n"
        second = badge("bob")
        program.stdin.close()  # as when badges are piped in
        for payload in (decision(first), decision(second, key=bytes(32))):
            door.send(DECISION, payload)
        door.send(DECISION, decision(second, result="not_live"))
        assert program.stdout.readline().startswith("refuse bob")
        assert program.wait(60) == 0


def test_the_listener_acts_once_on_a_fresh_pass(site):
    broker, login, tls = site
    with Spy(login, REQUEST) as door, example("listener.py", broker, *tls) as program:
        soon = time.time() + 2
        door.send(DECISION, decision("a" * 32, ts=soon - 60))
        door.send(DECISION, decision("b" * 32, ts=soon, result="not_live"))
        door.send(DECISION, decision("c" * 32, ts=soon))
        door.send(DECISION, decision("c" * 32, ts=soon))
        assert program.stdout.readline() == "live\n"
        broker.kill()
        broker.start()
        assert program.stdout.readline() == "ready\n"


def test_the_acl_keeps_each_door_to_its_own_topics(tls_broker):
    def client(user):
        return Spy(tls_broker.login(**tls_broker.files(user)), "livegate/#")

    with (
        client("lab-1") as door,
        client("lab-2") as other,
        client("watch") as watch,
        client("controller-lab-1") as controller,
    ):
        for name, stranger in (("other", other), ("watch", watch)):
            stranger.send(REQUEST, name)
            stranger.send(DECISION, name)
        door.send(REQUEST, "door")
        controller.send(DECISION, "controller")
        controller.send(REQUEST, "controller")
        door.send(DECISION, "door")
        door.send("livegate/lab-1/health", "door")
        assert eventually(lambda: door.on("request")) == [b"controller"]
        assert eventually(lambda: controller.on("decision")) == [b"door"]
        eventually(lambda: watch.on("health"))
        assert not watch.on("decision")
        assert not other.heard


@pytest.mark.parametrize("name", ["controller.py", "listener.py"])
@pytest.mark.parametrize("content", [None, "not hex", "00ff"])
def test_a_bad_key_is_named(tmp_path, name, content):
    key = tmp_path / "door.key"
    if content:
        key.write_text(content)
    command = [sys.executable, EXAMPLES / name, "lab-1", "--key", key]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "door.key" in done.stderr) == (2, True)
