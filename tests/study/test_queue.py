from itertools import cycle

import pytest

from agent.causes import Cause
from agent.events import Verdict
from agent.study import queue
from agent.study.queue import Served, Summary, serve
from agent.study.simulated import Setup
from drivers.sim.conditions import PLAIN, Conditions


def served(*answers):
    verdicts = tuple(Verdict("0", "full", *answer.split("/"), 0.0) for answer in answers)
    return Served(0, "live", PLAIN, verdicts, 10.0 * len(answers))


def test_the_summary_counts_people_and_every_refused_try():
    people = [
        served("live/ok"),
        served("inconclusive/glare", "live/ok"),
        served("inconclusive/glare", "error/cooldown"),
        served("live/ok"),
    ]
    refusals = {"inconclusive/glare": 2, "error/cooldown": 1}
    assert Summary.of(people) == Summary(4, 2, 3, 1, 1, 0, 0, 4.0, refusals, {})


def test_the_summary_counts_causes_and_the_alerts_that_they_would_raise():
    roles = {"pulse": "required"}
    mask = Verdict("0", "full", "inconclusive", "", 0.0, roles=roles, cause=Cause.NO_PULSE)
    summary = Summary.of([Served(0, "live", PLAIN, (mask, mask), 20.0)] * 2)
    assert (summary.alerts, summary.causes) == (1, {"no_pulse": 4})


def test_someone_too_short_for_the_picture_is_led_into_it(models):
    (one,) = serve([200], Conditions(height=-90), Setup())
    assert one.verdicts[0].cues["glint"].outcome == "pass"
    assert one.seconds > sum(verdict.check_s for verdict in one.verdicts) + 2


@pytest.mark.long
@pytest.mark.parametrize("mask", ["mask", "mask_spotlight", "mask_partial"])
def test_masks_between_bare_faces_raise_an_alert_within_five(monkeypatch, mask):
    monkeypatch.setattr(queue, "TRIES", 1)
    turns = cycle([mask, "live"])
    monkeypatch.setattr(queue, "_scene", lambda _: next(turns))
    visitors, so_far = serve(range(62_000, 62_009), PLAIN, Setup()), []
    while not (so_far and Summary.of(so_far).alerts):
        so_far.append(next(visitors))
    print(f"{mask}: an alert at mask {len(so_far[::2])}; {Summary.of(so_far).causes}")
    assert {one.verdicts[0].result for one in so_far[::2]} <= {"inconclusive", "not_live"}


@pytest.mark.long
def test_a_rough_queue_meets_no_error(models):
    summary = Summary.of(list(serve(range(20), Conditions(rough=True), Setup())))
    assert (summary.errors, summary.not_live) == (0, 0)
    assert summary.in_within_two_tries >= 17
