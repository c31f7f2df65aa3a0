"""A queue at the simulated door: one core serves visitor after visitor, on one clock."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from agent.challenge.schedule import draw
from agent.daemon.alerts import Alarm
from agent.engine.core import Core
from agent.events import Mode, Request, Verdict
from agent.study.simulated import Setup
from drivers.sim.conditions import Conditions
from drivers.sim.door import SimDoor
from models.face import FaceModels

TRIES = 2
_SCENES = {"live": 0.6, "live_glasses": 0.25, "live_queue": 0.15}  # and their shares
_READING_S = (1.0, 2.0)  # a result, before badging again or moving on
_CHANGEOVER_S = (1.2, 2.5)  # with nobody at the door


@dataclass(frozen=True)
class Served:
    seed: int
    scene: str
    conditions: Conditions
    verdicts: tuple[Verdict, ...]
    seconds: float  # until the next visitor appears


@dataclass(frozen=True)
class Summary:
    people: int
    in_at_once: int
    in_within_two_tries: int
    refused_by_cooldown: int
    errors: int  # people who met any, the cooldown included
    not_live: int
    alerts: int
    people_a_minute: float
    refusals: dict[str, int]  # of all tries, by result and reason
    causes: dict[str, int]  # and by cause

    @classmethod
    def of(cls, queue: Sequence[Served]) -> "Summary":
        def met(word: str) -> int:
            return sum(any(word in (v.result, v.reason) for v in one.verdicts) for one in queue)

        verdicts = [verdict for one in queue for verdict in one.verdicts]
        refusals = Counter(f"{v.result}/{v.reason}" for v in verdicts if v.result != "live")
        causes, alarm = Counter(v.cause.word for v in verdicts if v.cause), Alarm()
        return cls(
            people=len(queue),
            in_at_once=sum(one.verdicts[0].result == "live" for one in queue),
            in_within_two_tries=met("live"),
            refused_by_cooldown=met("cooldown"),
            errors=met("error"),
            not_live=met("not_live"),
            alerts=sum(alarm.see(verdict, verdict.at_s, 0) is not None for verdict in verdicts),
            people_a_minute=round(60 * len(queue) / sum(one.seconds for one in queue), 1),
            refusals=dict(refusals.most_common()),
            causes=dict(causes.most_common()),
        )


def serve(seeds: Sequence[int], conditions: Conditions, setup: Setup) -> Iterator[Served]:
    """Each visitor follows the display's advice, and badges once more if they are refused."""
    door = SimDoor("nobody", seeds[0], setup.rig, conditions=conditions)
    settings = setup.settings.model_copy(update={"trigger": "request"})
    core = Core(door, settings, FaceModels(setup.models), partial(draw, Random(seeds[0])))
    for seed in seeds:
        rng, began_s = Random(seed), door.now()
        door.enter(scene := _scene(rng), seed, conditions=conditions)
        drawn, verdicts = door.truth.conditions, list[Verdict]()
        _wait(core, door, door.request_at_s - door.now())
        while len(verdicts) < TRIES and not (verdicts and verdicts[-1].result == "live"):
            verdicts.append(_badge(core, door, settings.modes[0]))
            _wait(core, door, rng.uniform(*_READING_S))
        door.enter("nobody", seed)
        _wait(core, door, rng.uniform(*_CHANGEOVER_S))
        yield Served(seed, scene, drawn, tuple(verdicts), door.now() - began_s)


def _scene(rng: Random) -> str:
    return rng.choices([*_SCENES], [*_SCENES.values()])[0]


def _wait(core: Core, door: SimDoor, seconds: float) -> None:
    until_s = door.now() + seconds
    while door.now() < until_s:
        core.turn()


def _badge(core: Core, door: SimDoor, mode: Mode) -> Verdict:
    outputs = core.turn([Request(door.now(), "0" * 32, mode)])
    while not (verdicts := [output for output in outputs if isinstance(output, Verdict)]):
        outputs = core.turn()
    return verdicts[0]
