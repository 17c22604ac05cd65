"""One algorithm's share of the results, as both the page and the terminal present it."""

from typing import Any

from attrs import frozen

from snellen.contracts.results import (
    AlgorithmRecord,
    Failure,
    Finding,
    Measurement,
    Results,
    Section,
    Skipped,
    Verdict,
)


@frozen
class Overview:
    algorithm: AlgorithmRecord
    measurements: list[Measurement]
    verdicts: list[Verdict]
    findings: list[Finding]
    failures: list[Failure]
    skipped: list[Skipped]
    sections: list[Section]

    @property
    def headlines(self) -> list[Measurement]:
        return [row for row in self.measurements if row.headline]

    @property
    def strengths(self) -> list[str]:
        return [text for section in self.sections for text in section.strengths]

    @property
    def weaknesses(self) -> list[str]:
        return [text for section in self.sections for text in section.weaknesses]

    @property
    def not_run(self) -> list[str]:
        """A sentence for each reason why studies were skipped."""
        studies: dict[str, list[str]] = {}
        for skipped in self.skipped:
            studies.setdefault(skipped.reason, []).append(skipped.study)
        return [f"{', '.join(names)}: {reason}" for reason, names in studies.items()]

    @property
    def failed_trials(self) -> int:
        return sum(failure.count for failure in self.failures)


def overviews(results: Results) -> list[Overview]:
    def own(records: list[Any], name: str) -> list[Any]:
        return [record for record in records if record.algorithm == name]

    tables: list[list[Any]] = [
        results.measurements,
        results.verdicts,
        results.findings,
        results.failures,
        results.skipped,
        results.sections,
    ]
    return [
        Overview(record, *(own(table, record.name) for table in tables))
        for record in results.provenance.algorithms
    ]
