"""The state machine, on made-up measurements and cues that answer as they are told."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.causes import Cause
from agent.challenge.schedule import TIMING, draw
from agent.config.check import CheckSettings
from agent.cues.catalogue import CUES
from agent.engine.gate import Gate
from agent.engine.symptoms.glance import Glance
from agent.events import Finding, Prompt, Request, Tick, Verdict
from agent.perception.eye.sample import EyeSample
from agent.perception.face.sample import NoFace
from drivers.door import Edge, Fault
from drivers.light_limits import LightBudget
from drivers.rig import Rig
from tests.faces import face

REQUIRED = {
    "full": {"pulse", "infrared_pulse", "glint", "reflex", "flash", "relief", "same_head"},
    "no_flash": {"pulse", "infrared_pulse", "glint", "relief", "same_head"},
}
BOTH = ("full", "no_flash")


class Doorway:
    """A door, its lights and its visitor in one, at 20 frames a second."""

    rig = Rig()

    def __init__(self, **check):
        self.unreported = []  # the edge of a cancel
        self.lights, self.at_s, self.budget = self, 0.0, LightBudget()
        self.plays = 0
        self.steps, self.edges, self.outputs, self.metered = [], [], [], []
        self.answers, self.judged_tracks, self.dead = {}, set(), set()
        self.visitor, self.stalled, self.black = {}, set(), None
        cues = [replace(cue, judge=partial(self.judge, cue.name)) for cue in CUES]
        self.gate = Gate(self, CheckSettings(**check), partial(draw, Random(0)), cues)

    def judge(self, name, evidence):
        self.judged_tracks = {sample.track for sample in evidence.faces}
        answer = self.answers.get(name, ("pass", None))
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Finding):  # given at once
            return answer
        return (
            Finding(*answer) if answer and evidence.until_s >= evidence.challenge.done_s else None
        )

    def now(self):
        return self.at_s

    def meter(self, box):
        self.metered.append(box)

    def next_flash_s(self):
        return self.budget.next_flash_s()

    def play(self, schedule):
        self.budget.check(schedule)
        self.steps, self.plays = (
            list(schedule),
            self.plays + (len({step.lit for step in schedule}) > 2),
        )

    def cancel(self):
        self.steps = []
        self.edges.append(Edge(self.at_s, self.at_s, frozenset(), self.at_s))
        self.budget.record(self.edges[-1])
        self.unreported = [self.edges[-1]]

    def light(self, camera):
        lit = self.edges[-1].lit - self.dead if self.edges else ()
        return 0.001 + 0.1 * sum((led == "white") == (camera == "rgb") for led in lit)

    def feed(self, event):
        self.outputs += self.gate.step(event)

    def ask(self, name="a", mode="full"):
        self.feed(Request(self.at_s, name, mode))
        return self

    def wait(self, seconds):
        for _ in range(round(seconds * 20)):
            self.at_s += 0.05
            while self.unreported:
                self.feed(self.unreported.pop())
            while self.steps and self.steps[0].at_s <= self.at_s and "led" not in self.stalled:
                step = self.steps.pop(0)
                self.edges.append(Edge(step.at_s, step.at_s, step.lit, step.at_s))
                self.budget.record(self.edges[-1])
                self.feed(self.edges[-1])
            if "nir" not in self.stalled:
                self.feed(
                    Glance(
                        "nir", self.at_s, self.at_s, self.light("nir"), blank=self.black == "nir"
                    )
                )
                self.feed(EyeSample(self.at_s, self.at_s))
            if "rgb" not in self.stalled:
                self.feed(
                    Glance(
                        "rgb", self.at_s, self.at_s, self.light("rgb"), blank=self.black == "rgb"
                    )
                )
            if "rgb" in self.stalled:
                self.feed(Tick(self.at_s))
            elif isinstance(self.visitor, str):
                self.feed(NoFace(self.at_s, self.visitor))
            else:
                self.feed(face(self.at_s, **self.visitor))
        return self

    @property
    def verdicts(self):
        return [output for output in self.outputs if isinstance(output, Verdict)]

    @property
    def said(self):
        return [(verdict.result, verdict.reason) for verdict in self.verdicts]

    @property
    def prompts(self):
        return [output.word for output in self.outputs if isinstance(output, Prompt)]

    @property
    def dark(self):
        return not self.steps and not (self.edges and self.edges[-1].lit)

    def ever_lit(self, led):
        return any(led in edge.lit for edge in self.edges)


def test_someone_who_does_not_ask_gets_one_lead_in_and_no_more():
    door = Doorway().wait(25)
    assert (door.outputs, door.plays, door.ever_lit("white"), door.dark) == ([], 0, False, True)
    assert max(edge.at_s for edge in door.edges if edge.lit) < 10.2


@pytest.mark.parametrize(
    ("visitor", "setting"),
    [
        ("no_face", "always"),
        ({"spacing_px": 50}, "always"),
        ({"spacing_px": 220}, "always"),
        ({}, "never"),
    ],
)
def test_there_is_no_lead_in_without_need_or_too_near_the_leds(visitor, setting):
    door = Doorway(infrared_pulse=setting)
    door.visitor = visitor
    assert door.wait(3).edges == []


@pytest.mark.parametrize("mode", BOTH)
def test_a_person_who_passes_every_cue_is_live_and_the_lights_go_off(mode):
    door = Doorway(modes=BOTH).wait(1).ask(mode=mode).wait(11)
    assert door.said == [("live", "ok")]
    roles = door.verdicts[0].roles
    assert {name for name in roles if roles[name] == "required"} == REQUIRED[mode]
    assert door.ever_lit("white") == (mode == "full")
    assert door.prompts == ["look"]
    assert door.dark


@pytest.mark.parametrize("cue", sorted(REQUIRED["full"]))
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (("fail", Cause.WRONG_CODE), ("not_live", "failed")),
        (("unknown", Cause.GLARE), ("inconclusive", "glare")),
        (("unknown", Cause.BROKEN_LED), ("error", "led")),
        (None, ("inconclusive", "weak_signal")),
    ],
)
def test_one_required_cue_outweighs_all_the_others(cue, answer, said):
    door = Doorway()
    door.answers[cue] = answer
    assert door.wait(1).ask().wait(10).said == [said]


def test_a_supporting_cue_counts_only_when_the_config_requires_it():
    lenient, strict = Doorway(), Doorway(require=("eye_motion",))
    for door in (lenient, strict):
        door.answers["eye_motion"] = ("fail", Cause.WEAK_SIGNAL)
        door.wait(1).ask().wait(10)
    assert (lenient.said, strict.said) == ([("live", "ok")], [("not_live", "failed")])


def test_a_pulse_that_passed_earlier_is_not_remembered():
    door = Doorway()
    door.answers["same_head"] = ("unknown", Cause.MOTION)
    door.wait(1).ask().wait(6)
    door.answers = {"pulse": ("unknown", Cause.WEAK_SIGNAL)}
    assert door.wait(4).said == [("inconclusive", "weak_signal")]


@pytest.mark.parametrize(
    ("visitor", "reason"),
    [
        ("no_face", "face_lost"),
        ("multiple_faces", "multiple_faces"),
        ({"track": 2}, None),
        ({"locked": False}, None),
        ({"change": 0.3}, None),
        ({"spacing_px": 220}, "back"),
    ],
)
def test_a_break_costs_the_evidence_but_not_the_request(visitor, reason):
    back, gone = (Doorway().wait(1).ask().wait(0.3) for _ in range(2))
    back.visitor = gone.visitor = visitor
    assert back.wait(0.1).said == []
    back.visitor = {"track": 3}
    assert (back.wait(9).said, back.judged_tracks) == ([("live", "ok")], {3})
    assert (back.plays, len(back.verdicts[0].earlier)) == (2, 1)
    if reason:
        assert gone.wait(10).said == [("inconclusive", reason)]
        assert gone.dark


def test_breaking_the_track_again_and_again_buys_no_more_codes():
    door = Doorway().wait(1).ask()
    for door.visitor in ({"track": number} for number in range(2, 12)):
        door.wait(0.9)
    assert (door.said, door.plays) == ([("inconclusive", "face_lost")], TIMING.max_challenges)


@pytest.mark.parametrize(
    ("visitor", "word"),
    [({"spacing_px": 50}, "closer"), ({"spacing_px": 220}, "back"), ({"x": 600}, "right")],
)
def test_someone_out_of_position_is_prompted_and_not_challenged_until_they_move(visitor, word):
    door = Doorway()
    door.visitor = visitor
    door.wait(1).ask().wait(2)
    assert (door.prompts, door.plays) == ([word], 0)
    door.visitor = {}
    assert door.wait(8).said == [("live", "ok")]


def test_exposure_is_set_on_each_new_face_and_again_once_it_has_walked_up():
    door = Doorway()
    for visitor in ({"spacing_px": 50, "locked": False}, {"spacing_px": 50}, {}, {}, "no_face"):
        door.visitor = visitor
        door.wait(0.5)
    assert [box is not None for box in door.metered] == [True, True, False]


def test_an_empty_doorway_is_answered_by_the_deadline():
    door = Doorway()
    door.visitor = "no_face"
    assert door.wait(1).ask().wait(10).said == [("inconclusive", "no_face")]


@pytest.mark.parametrize(
    ("part", "faults"),
    [("rgb", {"camera", "camera:rgb"}), ("nir", {"camera", "camera:nir"}), ("led", {"led"})],
)
def test_a_part_that_goes_silent_is_an_error(part, faults):
    door = Doorway().wait(1).ask().wait(1)
    door.stalled = {part}
    assert door.wait(3).said == [("error", min(faults))]
    assert door.gate.faults == faults
    assert door.dark


@pytest.mark.parametrize("camera", ["rgb", "nir"])
def test_a_black_camera_is_named_before_anybody_asks_and_until_it_recovers(camera):
    door = Doorway()
    door.black = camera
    assert f"camera:{camera}" in door.wait(1).gate.faults
    assert door.ask().wait(1).said == [("error", "camera")]
    assert door.gate.faults == {"camera", f"camera:{camera}"}
    door.black = None
    assert not door.wait(0.1).gate.faults


def test_an_eye_camera_that_is_black_only_in_the_dark_still_serves():
    door = Doorway()
    door.black = "nir"
    door.wait(0.1).black = None
    door.ask().wait(8).black = "nir"
    assert (door.wait(2).said, door.gate.faults) == ([("live", "ok")], set())


@pytest.mark.parametrize("dead", [{"nir0"}, {"nir3"}, {"white"}, {"nir0", "nir1", "nir2", "nir3"}])
def test_dead_leds_are_named_until_they_are_seen_to_work(dead):
    door = Doorway()
    door.dead, door.answers = (
        dead,
        dict.fromkeys(("reflex", "flash"), ("unknown", Cause.WEAK_SIGNAL)),
    )
    assert door.wait(1).ask().wait(10).said == [("error", "led")]
    assert door.gate.faults == {"led", *(f"led:{led}" for led in dead)}
    door.dead, door.answers = set(), {}
    assert not door.ask().wait(10).gate.faults


def test_nobody_passes_while_an_led_is_dead_or_covered():
    door = Doorway()
    door.dead = {"nir2"}
    assert door.wait(1).ask().wait(10).said == [("error", "led")]


def test_a_screen_that_the_flash_does_not_brighten_is_no_fault_of_the_door():
    door = Doorway()
    door.dead, door.answers = (
        {"white"},
        dict.fromkeys(("reflex", "relief", "flash"), ("unknown", Cause.UNSTEADY_LIGHT)),
    )
    assert door.wait(1).ask().wait(10).said == [("inconclusive", "lighting")]
    assert not door.gate.faults


def test_a_degraded_camera_is_named_and_still_serves():
    door = Doorway().wait(3)  # its 20 frames a second are fewer than its rig's
    assert door.gate.health.degraded == {"slow:camera:rgb", "slow:camera:nir"}
    assert (door.ask().wait(11).said, door.gate.faults) == ([("live", "ok")], set())


def test_a_second_request_is_busy_and_a_mode_not_allowed_is_denied():
    door = Doorway().wait(1).ask("a").wait(1).ask("b").ask("c", "no_flash").wait(9)
    assert [(v.id, v.reason) for v in door.verdicts] == [
        ("b", "busy"),
        ("c", "mode_denied"),
        ("a", "ok"),
    ]


def test_the_gap_between_flashes_is_waited_out():
    door = Doorway().wait(1).ask("a")
    while not door.verdicts:
        door.wait(0.05)
    assert door.ask("b").wait(10).said == [("live", "ok")] * 2


def test_an_empty_budget_is_refused_without_a_challenge():
    door = Doorway()
    door.next_flash_s = lambda: 600.0
    assert door.wait(1).ask().wait(1).said == [("error", "light_limit")]
    assert door.plays == 0


def test_refusals_bring_a_cooldown_that_asking_does_not_extend():
    door = Doorway(attempts=2, cooldown_s=20)
    door.answers["glint"] = ("fail", Cause.WRONG_CODE)
    door.wait(1).ask().wait(8).ask().wait(8)
    assert door.ask().wait(10).ask().said[2:] == [("error", "cooldown")] * 2
    door.answers = {}
    assert door.wait(10).ask().wait(10).said[-1] == ("live", "ok")


def flashes(door):
    return sum("white" in b.lit - a.lit for a, b in pairwise(door.edges))


def unsure_of(cue, **check):
    door = Doorway(**check)
    door.answers[cue] = ("unknown", Cause.EYES_HIDDEN)
    door.wait(1).ask()
    while not (door.verdicts or door.plays == 2):
        door.wait(0.05)
    return door


def test_a_blink_in_the_first_challenge_brings_a_second():
    door = unsure_of("reflex")
    door.answers = {}
    assert door.wait(10).said == [("live", "ok")]
    assert flashes(door) == 2
    assert door.dark


def test_what_passed_in_the_first_challenge_does_not_count_in_the_second():
    door = unsure_of("reflex")
    door.answers = {"glint": ("unknown", Cause.GLARE)}
    assert door.wait(10).said == [("inconclusive", "glare")]
    assert flashes(door) == 2


@pytest.mark.parametrize("attempts", [1, 2, 3, 4])
def test_attempts_counts_refused_requests_and_1_allows_no_second_challenge(attempts):
    door = unsure_of("reflex", attempts=attempts).wait(10)
    while door.gate.state != "cooldown":
        door.ask().wait(10)
    assert len(door.verdicts) == attempts
    assert flashes(door) == (1 if attempts == 1 else 2 * attempts)


def serve(door, *answers):
    """One new visitor, who badges once for each answer of the glint cue."""
    door.visitor = "no_face"
    door.wait(2.5).visitor = {}
    for door.answers["glint"] in answers:
        known = len(door.wait(0.5).verdicts)
        door.ask()
        while len(door.verdicts) == known:
            door.wait(0.05)
    return door


PASSES, UNSURE, FAKE = ("pass", None), ("unknown", Cause.GLARE), ("fail", Cause.WRONG_CODE)


def test_bad_luck_in_a_queue_brings_no_cooldown():
    door = Doorway()
    for answers in [(UNSURE, PASSES), (UNSURE, UNSURE), (UNSURE, UNSURE), (UNSURE, PASSES)]:
        assert serve(door, *answers).gate.state != "cooldown"


def test_stepping_away_between_tries_does_not_escape_the_cooldown():
    door = Doorway()
    states = [serve(door, UNSURE).gate.state for _ in range(5)]
    assert states.index("cooldown") == 4


def test_an_accomplices_pass_does_not_wipe_a_fake_from_the_count():
    door = Doorway()
    for answer in (FAKE, PASSES, FAKE, PASSES, FAKE):
        serve(door, answer)
    assert door.gate.state == "cooldown"


@pytest.mark.parametrize("clock_restarts", [False, True])
def test_a_new_gate_inherits_the_cooldown(clock_restarts):
    old, new = serve(Doorway(), FAKE, FAKE, FAKE), Doorway()
    new.at_s = 0.0 if clock_restarts else old.at_s
    new.gate.inherit(old.gate)
    assert new.wait(14).ask().wait(7).ask().wait(10).said == [("error", "cooldown"), ("live", "ok")]


def test_a_spoilt_measurement_brings_a_second_challenge():
    door = Doorway()
    door.answers["same_head"] = Finding("unknown", Cause.WEAK_SIGNAL, spoilt=True)
    door.wait(1).ask()
    while door.plays < 2 and not door.verdicts:
        door.wait(0.05)
    door.answers = {}
    assert (door.wait(8).said, door.plays) == ([("live", "ok")], 2)


def test_a_shaded_eye_brings_the_prompt_and_time_to_follow_it():
    door = Doorway().wait(1).ask().wait(0.3)
    door.answers["glint"] = Finding("unknown", Cause.CAP, spoilt=True)
    assert door.wait(2).plays == 1
    door.answers = {}
    assert (door.wait(8).said, door.prompts) == ([("live", "ok")], ["look", "cap", "look"])


def test_a_cap_whose_removal_left_too_little_time_for_the_pulse_is_the_cause():
    door = Doorway().wait(1).ask().wait(0.3)
    door.answers["glint"] = Finding("unknown", Cause.CAP, spoilt=True)
    door.wait(2).answers = {"pulse": ("unknown", Cause.MOTION)}
    assert [verdict.cause for verdict in door.wait(9).verdicts] == [Cause.CAP]


def test_eyes_that_could_not_be_read_from_afar_are_asked_closer():
    door = Doorway()
    door.visitor, door.answers["glint"] = {"spacing_px": 87}, ("unknown", Cause.EYES_HIDDEN)
    assert door.wait(1).ask().wait(10).prompts == ["look", "closer", "look"]


def test_presence_serves_the_next_in_line_who_was_in_view_all_along():
    door = Doorway(trigger="presence").wait(8)
    door.visitor = {"track": 2, "spacing_px": 45}
    door.wait(3).visitor = {"track": 2}
    assert door.wait(8).said == [("live", "ok")] * 2


def test_a_fault_in_a_supporting_cue_costs_only_that_cue():
    door = Doorway()
    door.answers["purkinje"] = ZeroDivisionError()
    assert door.wait(1).ask().wait(10).said == [("live", "ok")]
    assert door.verdicts[0].cues["purkinje"].reason == "internal"
    door.answers["relief"] = ZeroDivisionError()
    with pytest.raises(ZeroDivisionError):
        door.ask().wait(10)


def test_an_aborted_check_releases_the_exposure():
    door = Doorway().wait(1).ask().wait(1)
    door.gate.abort()
    assert door.metered[-1] is None


def test_someone_who_is_ready_too_late_is_told_what_held_them_up():
    door = Doorway()
    door.visitor = {"spacing_px": 60}
    door.wait(1).ask().wait(8).visitor = {"locked": False}
    door.wait(0.5).visitor = {}
    assert door.wait(2).said == [("inconclusive", "closer")]


def test_advice_is_there_before_the_badge_and_in_mid_challenge_but_not_after_a_pass():
    door = Doorway()
    door.visitor = {"y": 400}
    assert (door.wait(1).gate.advice, door.prompts) == ("higher", [])
    door.visitor = {}
    door.wait(2).ask().wait(0.3).visitor = {"x": 400}
    assert door.wait(0.3).prompts == ["look", "right"]
    assert door.wait(8).said == [("live", "ok")]
    assert door.gate.advice is None


def test_a_word_to_move_is_repeated_until_it_is_followed():
    door = Doorway()
    door.visitor = {"spacing_px": 60}
    assert door.wait(1).ask().wait(6).prompts == ["closer"] * 3


def test_with_presence_nobody_has_to_ask_for_advice():
    door = Doorway(trigger="presence")
    door.visitor = {"spacing_px": 60}
    assert door.wait(2).prompts == ["closer"]


def test_a_late_badge_has_a_deadline_of_its_own():
    door = Doorway(trigger="presence")
    door.answers["pulse"] = ("unknown", Cause.WEAK_SIGNAL)
    door.wait(9.5).ask("badge").wait(2).answers = {}
    assert [(v.id, v.result) for v in door.wait(8).verdicts] == [("badge", "live")]


def test_a_refusal_comes_once_no_pass_is_possible_and_buys_a_fake_no_more_attempts():
    door = Doorway(attempts=3, cooldown_s=15)
    door.answers["reflex"] = ("unknown", Cause.NO_REFLEX)
    while door.wait(0.05).at_s < 300:
        if door.gate.state == "tracking":
            door.ask()
    assert door.verdicts[0].check_s < 7
    assert len(door.verdicts) <= 3 * (1 + 300 // (3 * 9 + 15))


def test_a_refusal_says_which_setting_would_have_let_it_in():
    def let_in_by(**answers):
        door = Doorway()
        door.answers = answers
        return door.wait(1).ask().wait(10).verdicts[0].let_in_by

    faint = Finding("unknown", Cause.WEAK_INFRARED_PULSE)
    assert let_in_by(infrared_pulse=faint) == "never"
    assert let_in_by(infrared_pulse=replace(faint, passes_relaxed=True)) == "relaxed"
    assert let_in_by(infrared_pulse=faint, pulse=("unknown", Cause.NO_PULSE)) is None


def test_a_fake_that_is_found_out_gets_no_second_challenge():
    door = Doorway()
    door.answers["glint"] = ("fail", Cause.WRONG_CODE)
    assert door.wait(1).ask().wait(10).plays == 1


def test_presence_checks_each_visitor_once():
    door = Doorway(trigger="presence").wait(25)
    assert door.said == [("live", "ok")]
    door.visitor = "no_face"
    door.wait(3).visitor = {"track": 2}
    assert door.wait(10).said == [("live", "ok")] * 2
    assert len({verdict.id for verdict in door.verdicts}) == 2


def test_presence_retries_are_bounded():
    door = Doorway(trigger="presence")
    door.answers["glint"] = ("unknown", Cause.GLARE)
    assert door.wait(60).said == [("inconclusive", "glare")] * 2


@pytest.mark.parametrize("modes", [BOTH, BOTH[::-1]])
@pytest.mark.parametrize("mode", BOTH)
def test_a_request_takes_over_a_presence_check(modes, mode):
    door = Doorway(trigger="presence", modes=modes).wait(0.8)
    assert door.gate.state == "checking"
    door.ask("badge", mode).wait(11)
    assert [(v.id, v.mode, v.result) for v in door.verdicts] == [("badge", mode, "live")]
    assert door.ever_lit("white") == (mode == "full")


ANSWERS = st.sampled_from(
    [("pass", None), ("fail", Cause.WRONG_CODE), ("unknown", Cause.GLARE), None]
)
VISITORS = st.sampled_from(["no_face", "multiple_faces", {}, {"track": 2}, {"locked": False}])
MOVES = st.one_of(
    st.tuples(st.just("wait"), st.sampled_from([0.05, 0.3, 1, 2, 4])),
    st.tuples(st.just("ask"), st.sampled_from(BOTH)),
    st.tuples(st.just("answer"), st.tuples(st.sampled_from([cue.name for cue in CUES]), ANSWERS)),
    st.tuples(st.just("visitor"), VISITORS),
    st.tuples(st.just("stall"), st.sets(st.sampled_from(["rgb", "nir", "led"]), max_size=1)),
    st.tuples(st.just("fault"), st.sampled_from(["camera", "led"])),
)


@settings(max_examples=80)
@given(st.sampled_from(["request", "presence"]), st.lists(MOVES, max_size=12))
def test_no_sequence_reaches_live_without_every_required_cue_on_one_track(trigger, moves):
    door, asked_s = Doorway(trigger=trigger, modes=BOTH), {}

    def wait(seconds):
        for _ in range(round(seconds * 20)):
            known = len(door.verdicts)
            for verdict in door.wait(0.05).verdicts[known:]:
                if verdict.result == "live":
                    assert all(verdict.cues[n].outcome == "pass" for n in REQUIRED[verdict.mode])
                    assert door.answers.get("pulse", ("pass",))[0] == "pass"
                    assert len(door.judged_tracks) == 1

    for number, (move, what) in enumerate([("wait", 1), ("ask", "full"), *moves, ("wait", 10)]):
        if move == "wait":
            wait(what)
        elif move == "ask":
            asked_s[str(number)] = door.at_s
            door.ask(str(number), what)
        elif move == "answer":
            door.answers[what[0]] = what[1]
        elif move == "fault":
            door.feed(Fault(door.at_s, what, "broken"))
        else:
            setattr(door, "stalled" if move == "stall" else move, what)
    answers = [verdict for verdict in door.verdicts if verdict.trigger == "request"]
    assert sorted(verdict.id for verdict in answers) == sorted(asked_s)
    assert all(verdict.at_s - asked_s[verdict.id] <= 10 for verdict in answers)
    assert door.wait(11).dark or door.wait(22).dark  # presence's second try, and a lead-in
