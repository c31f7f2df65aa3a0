"""One cue's answer as a section of a page."""

from collections.abc import Sequence

from agent.events import Finding
from agent.report.page import Picture, Section, Table


def finding_section(heading: str, finding: Finding, charts: Sequence[Picture]) -> Section:
    said = finding.detail if finding.reason == "ok" else f"{finding.reason}: {finding.detail}"
    numbers = {"score": finding.score, "limit": finding.limit, **finding.body}
    known = {name: value for name, value in numbers.items() if value is not None}
    tables = [Table(list(known), [list(known.values())])] if known else []
    return Section(heading, [said, *tables, *charts], finding.outcome)
