"""Trials counted into tables, with the rates of ISO/IEC 30107-3."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from scipy.stats import spearmanr

from agent.audit.proportion import Proportion
from agent.study.evaluation.cases import Case
from agent.study.evaluation.halves import DECOYS, LAMP_DECOYS, Halves
from agent.study.evaluation.trials import CheckTrial, PulseTrial
from agent.web.page import Section, Table

Item = TypeVar("Item")
BPM_TOLERANCE = 3.0
MAX_LISTED = 200
_FIFTHS = ("palest", "second", "third", "fourth", "darkest")
_RATES = (
    "Accepted attacks are the APCER, and rejected living people the BPCER. Non-response is every "
    "other answer; it also leaves the door shut. Brackets are exact 95% bounds. Seconds count from "
    "the first sight of the face, for those accepted."
)
_HALVES = (
    "A mask must pass the pulse in both cameras; here each half is judged alone. Decoys are "
    "waveforms of any rate and phase, put to the infrared half in place of the colour camera's. "
    "Lamp decoys also add a pulsing 850 nm lamp to the frames. "
    "The halves' rates multiply if their scores are not correlated (Spearman)."
)
_TWINS = (
    "A twin is a live clip with its pulse taken out: the first frame's face colours, carried along "
    "the real head's path. It stands in for a mask: plain, shaken, under a pulsing room lamp, or "
    "under a pulsing spotlight. A painted clip has a known pulse added to its skin."
)


@dataclass(frozen=True)
class _Answer:
    case: Case
    word: str
    reason: str
    seconds: float

    @property
    def accepted(self) -> bool:
        return self.word in ("pass", "live")

    @property
    def rejected(self) -> bool:
        return self.word in ("fail", "not_live")

    @property
    def kind(self) -> str:
        """Living people's files are told apart by their footage."""
        group = self.case.group if self.case.bona_fide else ""
        return f"{self.case.kind}, {group}" if group else self.case.kind


def pulse_sections(trials: list[PulseTrial]) -> Iterator[Section]:
    for dataset, own in grouped(trials, lambda trial: trial.case.dataset).items():
        answers = [_Answer(t.case, t.outcome, t.reason, t.seconds) for t in own]
        blocks = [*_outcomes(answers), *_pulses_of_people(own), *_listed(answers)]
        yield Section(f"Pulse cue: {dataset}", blocks)


def check_sections(trials: list[CheckTrial]) -> Iterator[Section]:
    for title, own in grouped(trials, lambda t: f"{t.verdict.mode}: {t.case.dataset}").items():
        answers = list(map(_answer, own))
        wanting = [
            [kind, _tally(name for trial in those for name in _wanting(trial))]
            for kind, those in grouped(own, lambda trial: trial.case.kind).items()
        ]
        stops = Table(["kind", "required cues that answered and did not pass"], wanting)
        blocks = [
            *_outcomes(answers),
            stops,
            *_checks_of_people(own),
            *_halves(own),
            *_listed(answers),
        ]
        yield Section(f"Whole check, {title}", blocks)


def unread_section(complaints: Iterable[str]) -> Iterator[Section]:
    if rows := [[complaint] for complaint in dict.fromkeys(complaints)]:
        said = "These files are left out of every figure."
        yield Section("Files that could not be read", [said, Table(["file and cause"], rows)])


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _answer(trial: CheckTrial) -> _Answer:
    return _Answer(trial.case, trial.verdict.result, trial.verdict.reason, trial.verdict.seconds)


def _wanting(trial: CheckTrial) -> list[str]:
    cues, roles = trial.verdict.cues, trial.verdict.roles
    return [n for n, cue in cues.items() if roles[n] == "required" and cue.outcome != "pass"]


_OUTCOMES = ["accepted", "rejected", "non-response", "median s", "reasons"]


def _counted(answers: Sequence[_Answer]) -> list[object]:
    accepted = [answer.seconds for answer in answers if answer.accepted]
    silent = [answer.reason for answer in answers if not (answer.accepted or answer.rejected)]
    counts = len(accepted), sum(answer.rejected for answer in answers), len(silent)
    return [*(str(Proportion(n, len(answers))) for n in counts), _median(accepted), _tally(silent)]


def _outcomes(answers: list[_Answer]) -> Iterator[str | Table]:
    kinds = grouped(answers, lambda answer: answer.kind)
    apcer = {
        kind: Proportion(sum(answer.accepted for answer in own), len(own))
        for kind, own in kinds.items()
        if own[0].case.attack
    }
    living = [answer for answer in answers if answer.case.bona_fide]
    totals = [
        ["BPCER", str(Proportion(sum(a.rejected for a in living), len(living)))],
        ["bona fide not let in", str(Proportion(sum(not a.accepted for a in living), len(living)))],
    ]
    if apcer:
        worst = max(apcer, key=lambda kind: (apcer[kind].count / apcer[kind].of, -apcer[kind].of))
        totals.append([f"worst APCER ({worst})", str(apcer[worst])])
    yield _RATES
    if any(answer.case.derived for answer in answers):
        yield _TWINS
    yield Table(["kind", *_OUTCOMES], [[kind, *_counted(own)] for kind, own in kinds.items()])
    yield Table(["overall", "rate"], totals)


def _fifth(tone: float) -> str:
    return f"{_FIFTHS[min(int(tone * 5), 4)]} fifth of skin tones"


def _checks_of_people(trials: list[CheckTrial]) -> Iterator[Table]:
    """Simulated people by skin tone and by each condition that they met."""
    groups: dict[str, list[_Answer]] = {_fifth(tone / 5): [] for tone in range(5)}
    for trial in trials:
        if trial.tone is not None and trial.case.bona_fide:
            for name in (_fifth(trial.tone), *trial.conditions):
                groups.setdefault(name, []).append(_answer(trial))
    if rows := [[name, *_counted(own)] for name, own in groups.items() if own]:
        yield Table(["living people", *_OUTCOMES], rows)


def _halves(trials: list[CheckTrial]) -> Iterator[str | Table]:
    rows = []
    for kind, those in grouped(trials, lambda trial: trial.case.kind).items():
        if own := [trial.halves for trial in those if trial.halves]:
            colour = Proportion(sum(halves.colour_passed for halves in own), len(own))
            infrared = Proportion(sum(halves.infrared_passed for halves in own), len(own))
            decoys = Proportion(sum(halves.decoys_passed for halves in own), DECOYS * len(own))
            lamps = Proportion(sum(h.lamp_decoys_passed for h in own), LAMP_DECOYS * len(own))
            rows.append([kind, *map(str, (colour, infrared, decoys, lamps)), _correlation(own)])
    if rows:
        yield _HALVES
        alone = ["colour alone", "infrared alone", "decoys", "lamp decoys"]
        yield Table(["mask", *alone, "correlation"], rows)


def _correlation(own: list[Halves]) -> str | None:
    if len(own) < 10:
        return None
    found = spearmanr([h.colour_score for h in own], [h.infrared_sigmas for h in own])
    return f"{found.statistic:+.2f} (p = {found.pvalue:.2f})"


def _pulses_of_people(trials: list[PulseTrial]) -> Iterator[Table]:
    """Simulated people by skin tone, light and heart rate."""
    groups: dict[str, list[PulseTrial]] = {}
    for trial in trials:
        if (truth := trial.truth) and trial.case.bona_fide:
            rate = "under 60" if truth.bpm < 60 else "60-120" if truth.bpm < 120 else "over 120"
            light = "dim light" if truth.dim else "normal light"
            for name in ("all", light, _fifth(truth.tone), f"{rate} bpm"):
                groups.setdefault(name, []).append(trial)
    rows = []
    for name, group in sorted(groups.items()):
        passed = [trial for trial in group if trial.outcome == "pass"]
        close = sum(trial.rate_within(BPM_TOLERANCE) for trial in passed)
        rates = Proportion(len(passed), len(group)), Proportion(close, len(passed))
        rows.append([name, str(rates[0]), _median([t.seconds for t in passed]), str(rates[1])])
    if rows:
        yield Table(["living people", "pass", "median s", "rate within 3 bpm"], rows)


def _listed(answers: list[_Answer]) -> Iterator[Table]:
    """Every wrong answer, and every answer to a living person's file."""
    rows = [
        [answer.case.name, answer.case.kind, answer.word, answer.reason, round(answer.seconds, 1)]
        for answer in answers
        if (answer.case.bona_fide and (answer.rejected or answer.case.path))
        or (answer.accepted and not answer.case.bona_fide)
    ]
    if rows:
        yield Table(["case", "kind", "answer", "reason", "seconds"], rows[:MAX_LISTED])


def _median(values: Sequence[float]) -> float | None:
    return round(median(values), 1) if values else None


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{word} {count}" for word, count in Counter(words).most_common())
