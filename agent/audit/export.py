"""The audit log as a CSV file: a row a check, with four columns for each cue."""

import csv
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from agent.audit.record import Record
from drivers.files import written

_COLUMNS = (
    *("time", "synchronised", "id", "door", "trigger", "mode", "result", "reason"),
    *("seconds", "delivered", "versions", "config"),
)
_CUE_COLUMNS = ("outcome", "reason", "score", "limit")


def export(records: Callable[[], Iterable[Record]], path: Path) -> int:
    """Returns the number of rows. The log is read twice, since it may not fit in memory."""
    cues = dict.fromkeys(cue.name for record in records() for cue in record.cues)
    header = [*_COLUMNS, *(f"{name}_{column}" for name in cues for column in _CUE_COLUMNS)]
    count = 0
    with written(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, header, extrasaction="ignore")
        writer.writeheader()
        for record in records():
            writer.writerow(_row(record))
            count += 1
    return count


def _row(record: Record) -> dict[str, object]:
    row = asdict(record) | {"time": record.when}
    for cue in record.cues:
        row |= {f"{cue.name}_{column}": getattr(cue, column) for column in _CUE_COLUMNS}
    return {name: _inert(value) for name, value in row.items()}


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
