import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.events import Verdict
from agent.mqtt.inbox import Inbox
from agent.mqtt.wire import check_name, parse_request, sign, topic
from drivers.errors import InputError
from tests.brokers import KEY

ID = "00112233445566778899aabbccddeeff"
VECTOR = (
    b'{"v":1,"id":"00112233445566778899aabbccddeeff","ts":1798700000,"result":"live",'
    b'"reason":"ok","mode":"full","mac":"139bd099b6f7fa8b988160e4ee3e47c7"}'
)
ids = st.text("0123456789abcdefABCDEF", min_size=32, max_size=32)
modes = st.sampled_from(["full", "no_flash"])
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.floats(0, 2) | st.text() | ids | modes,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def request(id=ID, mode="full", **more):
    return json.dumps({"v": 1, "id": id, "mode": mode} | more).encode()


def test_signing_gives_the_test_vector():
    assert sign(KEY, "lab-1", Verdict(ID, "full", "live", "ok", 0), 1798700000.9) == VECTOR


def test_the_longest_decision_fits_an_arduino_buffer():
    door = "d" * 32
    payload = sign(KEY, door, Verdict(ID, "no_flash", "inconclusive", "r" * 16, 0), 9e10)
    assert 5 + 2 + len(topic(door, "decision")) + len(payload) <= 256


@given(ids, modes, st.permutations(["v", "id", "mode"]), st.sampled_from([None, 0, 2]))
def test_a_request_is_read_in_any_order_and_spacing(id, mode, order, indent):
    fields = {"v": 1, "id": id, "mode": mode}
    payload = json.dumps({name: fields[name] for name in order}, indent=indent).encode()
    assert parse_request(payload) == (id, mode)


@given(st.binary(max_size=300) | values.map(lambda value: json.dumps(value).encode()))
def test_junk_is_never_a_request(payload):
    assert parse_request(payload) is None


@given(st.sampled_from(["v", "id", "mode"]), values)
def test_a_changed_field_is_accepted_only_if_it_is_valid(name, value):
    valid = {
        "v": json.dumps(value) == "1",
        "id": isinstance(value, str) and re.fullmatch("[0-9a-fA-F]{32}", value),
        "mode": value in ("full", "no_flash"),
    }
    assert bool(parse_request(request(**{name: value}))) == bool(valid[name])


@pytest.mark.parametrize(
    "payload",
    [
        b'{"v":1,"id":"%s"}' % ID.encode(),
        b'{"v":1,"id":"%s","mode":"no_flash","mode":"full"}' % ID.encode(),
        b'[["v",1],["id","%s"],["mode","full"]]' % ID.encode(),
        request(mode="noflash"),
        request(id=ID + "\n"),
        request(flash=False),
        request() + b" " * 256,
        request().decode().encode("utf-16"),
        b"[" * 256,
    ],
)
def test_near_misses_flash_nobody(payload):
    assert parse_request(payload) is None


def test_the_inbox_drops_and_counts():
    inbox = Inbox()
    inbox.offer(request(id="f" * 32), retained=True)
    for payload in (b"junk", request(), request(), request(id=ID.upper())):
        inbox.offer(payload, retained=False)
    assert [(one.at_s, one.id) for one in inbox.take(7.0)] == [(7.0, ID)]
    assert inbox.dropped == {"retained": 1, "malformed": 1, "repeated": 2, "overflow": 0}


def test_only_a_simulated_door_is_named_sim():
    check_name("sim-1", simulated=True)
    check_name("lab-1", simulated=False)
    with pytest.raises(InputError, match="must begin with sim-"):
        check_name("lab-1", simulated=True)
    with pytest.raises(InputError, match="must not begin with sim-"):
        check_name("sim-1", simulated=False)
