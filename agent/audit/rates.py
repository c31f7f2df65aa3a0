"""How often checks end in each way."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from agent.audit.record import Record


@dataclass(frozen=True)
class Rate:
    result: str
    reason: str
    count: int
    share: float


def rates(records: Iterable[Record]) -> list[Rate]:
    """Each ending's share of all checks, the commonest first."""
    counts = Counter((record.result, record.reason) for record in records)
    return [Rate(*ending, count, count / counts.total()) for ending, count in counts.most_common()]
