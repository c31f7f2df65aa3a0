import inspect
import json
import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.events import Verdict
from agent.mqtt import verify
from agent.mqtt.verify import Asker, Decision, Listener, authentic
from agent.mqtt.wire import parse_request, sign
from tests.brokers import KEY
from tests.mqtt.test_wire import ID, VECTOR

NOW = 1798700000


def decision(id=ID, mode="full", result="live", ts=NOW, key=KEY, door="lab-1"):
    return sign(key, door, Verdict(id, mode, result, "ok", 0), ts)


def asked(mode="full"):
    asker = Asker(KEY, "lab-1")
    return asker, parse_request(asker.ask(mode, 100.0))[0]


def test_the_test_vector_is_authentic():
    assert authentic(KEY, "lab-1", VECTOR) == Decision(ID, NOW, "live", "ok", "full")


def test_the_file_runs_alone_on_the_standard_library(tmp_path):
    use = "print(Asker(bytes(32), 'lab-1').ask('full', 0))"
    (tmp_path / "alone.py").write_text(inspect.getsource(verify) + use)
    done = subprocess.run([sys.executable, "-IS", tmp_path / "alone.py"], capture_output=True)
    assert b'"mode":"full"' in done.stdout


def test_a_decision_cut_off_at_any_byte_is_ignored():
    asker, id = asked()
    whole = decision(id)
    assert not any(asker.answer(whole[:size], 101) for size in range(len(whole)))
    assert not any(asker.answer(whole[start:], 101) for start in range(1, len(whole)))
    assert asker.answer(whole, 101).result == "live"


@given(st.integers(0, len(VECTOR)), st.integers(0, 3), st.binary(max_size=3))
def test_no_edit_survives(at, removed, inserted):
    edited = VECTOR[:at] + inserted + VECTOR[at + removed :]
    assert bool(authentic(KEY, "lab-1", edited)) == (edited == VECTOR)


@given(
    st.booleans(),
    st.sampled_from(["full", "no_flash"]),
    st.sampled_from([KEY, bytes(32)]),
    st.sampled_from(["lab-1", "sim-lab-1"]),
    st.sampled_from([-1, 0, 11.99, 12, 500, float("nan")]),
)
def test_an_asker_needs_every_condition(own_id, mode, key, door, after_s):
    asker, id = asked()
    payload = decision(id if own_id else ID, mode, key=key, door=door)
    due = own_id and (mode, key, door) == ("full", KEY, "lab-1") and 0 <= after_s < 12
    assert bool(asker.answer(payload, 100 + after_s)) == due
    assert asker.answer(payload, 100 + after_s) is None


def test_badges_are_ignored_until_the_answer_or_the_time_out():
    asker, id = asked()
    assert asker.ask("full", 111) is None
    assert json.loads(asker.ask("full", 112))["id"] != id
    assert asker.answer(decision(id), 112.5) is None


def test_a_refusal_uses_the_id_up():
    asker, id = asked()
    assert asker.answer(decision(id, result="not_live"), 101).result == "not_live"
    assert asker.answer(decision(id), 102) is None


@given(
    st.sampled_from(["live", "not_live", "inconclusive", "error"]),
    st.sampled_from(["full", "no_flash"]),
    st.sampled_from(["lab-1", "lab-2"]),
    st.integers(-5, 5),
    st.sampled_from([-60, -1, 0, 1]),
)
def test_a_listener_needs_every_condition(result, mode, door, age_s, started_s):
    listener = Listener(KEY, "lab-1", NOW + started_s)
    payload = decision(mode=mode, result=result, door=door)
    due = (result, mode, door) == ("live", "full", "lab-1") and abs(age_s) <= 3 and started_s < 0
    assert listener.accepts(payload, NOW + age_s) == due
    assert not listener.accepts(payload, NOW + age_s)


def test_an_empty_key_is_an_error_and_not_a_key():
    with pytest.raises(ValueError, match="32 bytes"):
        authentic(b"", "lab-1", VECTOR)


@pytest.mark.parametrize("rule", [Asker, partial(Listener, started_s=0)])
def test_a_cut_off_key_stops_a_controller_at_its_start(rule):
    with pytest.raises(ValueError, match="32 bytes"):
        rule(KEY[:-1], "lab-1")
