from random import Random

import pytest

from agent.causes import Cause
from agent.daemon.alerts import Alarm
from agent.events import Verdict
from agent.mqtt.verify import authentic, authentic_alert
from tests.brokers import KEY, eventually
from tests.daemon.scripted import ScriptedDoor
from tests.daemon.sites import DOOR

ENDINGS = {
    "L": ("live", None),
    "N": ("not_live", Cause.WRONG_CODE),
    "M": ("inconclusive", Cause.NO_PULSE),
    "I": ("inconclusive", Cause.MOTION),
    "S": ("inconclusive", Cause.SLOW_CAMERA),
    "D": ("inconclusive", Cause.DAYLIGHT),
    "E": ("error", Cause.DARK_LED),
}


def alerts(story, every_s=20.0, roles=("glint",)):
    alarm, challenged = Alarm(), dict.fromkeys(roles, "required")
    verdicts = [
        Verdict("", "full", result, "", 0, roles=challenged, cause=cause)
        for result, cause in map(ENDINGS.get, story)
    ]
    found = [alarm.see(verdict, n * every_s, 0) for n, verdict in enumerate(verdicts)]
    return [(n + 1, one.alert, one.refusals) for n, one in enumerate(found) if one]


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("NN", []),
        ("NLLLLLNLLLLLN", [(13, "repeated_not_live", 3)]),
        ("NNNNNN", [(3, "repeated_not_live", 3), (6, "repeated_not_live", 3)]),
        ("IIILIINLII", [(10, "repeated_refusals", 8)]),
        ("IILIILII", []),
        ("ILILILILILILIL", []),
        ("MLMLML", [(5, "repeated_refusals", 3)]),
        ("MLLLLLLLLLMM", []),
        ("MLLLL" * 6, [(26, "repeated_refusals", 6)]),
        ("EEEEEEEE", []),
        ("SSSSSSSSDDDDDDDD", []),
    ],
)
def test_what_looks_like_an_attack(story, expected):
    assert alerts(story) == expected


def test_old_refusals_and_an_empty_doorway_raise_nothing():
    assert alerts("NNNNNN", every_s=301) == alerts("I" * 10, roles=()) == []


def test_a_busy_door_that_refuses_one_in_seven_who_then_tries_again_seldom_alerts():
    people = Random(1).choices(["L", "IL", "II"], [85, 7.5, 7.5], k=30000)
    assert len(alerts("".join(people), every_s=8)) <= 15


def test_an_alert_is_signed_counted_and_locks_nobody_out(site):
    with ScriptedDoor(site.config, result="not_live") as door:
        for _ in range(3):
            site.answer(site.request())
        (payload,) = eventually(lambda: site.on("alert"))
        door.result = "live"
        assert site.answer(site.request()) == "live/ok"
        door.reload()  # for a fresh report
        eventually(lambda: site.health()["counts"]["alerts"] == 1)
    assert authentic_alert(KEY, DOOR, payload).refusals == 3
    assert authentic_alert(bytes(32), DOOR, payload) is authentic(KEY, DOOR, payload) is None


def test_an_alert_raised_without_a_broker_is_sent_when_it_is_back(site):
    with ScriptedDoor(site.config, result="not_live") as door:
        site.answer(site.request())
        site.answer(site.request())
        door.result = None
        site.request()
        eventually(lambda: door.check)
        sent, publish = [], door.uplink.link.publish

        def noted(topic, *rest, **options):
            return publish(topic, *rest, **options) and not sent.append(topic)

        door.uplink.link.publish = noted
        site.broker.kill()
        eventually(lambda: not door.uplink.link.online)
        door.result = "not_live"
        eventually(lambda: not door.check)
        site.broker.start()
        eventually(lambda: f"livegate/{DOOR}/alert" in sent)
