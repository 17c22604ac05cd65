"""One algorithm's share of the results, as both the page and the terminal present it."""

from typing import Any

from attrs import field, frozen

from snellen.contracts.results import (
    RECORDS,
    AlgorithmRecord,
    Failure,
    Finding,
    Measurement,
    Metric,
    Results,
    Section,
    Skipped,
    Verdict,
)

_SCOPES = {"drawn": "in simulation", "sample": "on our samples", "yours": "on your data"}
_LEAK = "leak"  # the finding that puts every figure in doubt, and so is shown before any
# Parts of an algorithm's page that a sentence may link to as it does to a study, whose name has no space.
ABOUT, FAILURES, REMARKS, REQUIREMENTS = "its run", "its failures", "its remarks", "its requirements"


@frozen
class Requirement:
    text: str
    verdict: str
    sentence: str


@frozen
class Overview:
    algorithm: AlgorithmRecord
    measurements: list[Measurement]
    verdicts: list[Verdict]
    findings: list[Finding]
    failures: list[Failure]
    skipped: list[Skipped]
    sections: list[Section]
    references: list[Measurement] = field(factory=list)
    requirements: list[Requirement] = field(factory=list)

    def metric(self, row: Measurement) -> Metric:
        """That of ``row``, or a bare one if its study described none."""
        known = (metric for own in self.sections if own.study == row.study for metric in own.metrics)
        return next((own for own in known if own.name == row.metric), Metric(row.metric, "", row.unit))

    def reference(self, row: Measurement) -> Measurement | None:
        """The reference algorithm's figure for the same thing."""
        place = row.study, row.metric, row.condition
        alike = (own for own in self.references if (own.study, own.metric, own.condition) == place)
        return next((own for own in alike if own.scenes.keys() == row.scenes.keys()), None)

    def scope(self, verdict: Verdict) -> str:
        """Where a claim was judged, such as "in simulation". Two verdicts on it that differ never share this."""

        def source(own: Verdict) -> str:
            sources = {row.source for row in self.measurements if row.study == own.study} & _SCOPES.keys()
            return _SCOPES[sources.pop()] if len(sources) == 1 else ""

        own, rivals = source(verdict), [source(rival) for rival in self.rivals(verdict)]
        return f"in the {verdict.study} study" if rivals and own in ("", *rivals) else own

    def rivals(self, verdict: Verdict) -> list[Verdict]:
        """Other studies' verdicts on the same claim, where they differ."""
        return [own for own in self.verdicts if own.claim == verdict.claim and own.verdict != verdict.verdict]

    def judged(self, verdict: Verdict) -> str:
        """Such as "supported in simulation"."""
        return f"{verdict.verdict} {self.scope(verdict)}".strip()

    @property
    def leak(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.code == _LEAK), None)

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
    def other_findings(self) -> list[Finding]:
        """All but the :func:`leaks`."""
        return [finding for finding in self.findings if finding.code != _LEAK]

    @property
    def subsamples(self) -> list[str]:
        """A sentence for each part of the data that studies used in place of the whole."""
        studies: dict[str, list[str]] = {}
        for section in self.sections:
            studies.setdefault(section.subsample, []).append(section.study)
        return [f"{', '.join(names)}: {sentence}" for sentence, names in studies.items() if sentence]

    @property
    def not_run(self) -> list[str]:
        """A sentence for each reason why studies were skipped."""
        studies: dict[str, list[str]] = {}
        for skipped in self.skipped:
            studies.setdefault(skipped.reason, []).append(skipped.study)
        reasons = [f"{', '.join(names)}: {reason}" for reason, names in studies.items()]
        return reasons + [self.algorithm.reference_note] * bool(self.algorithm.reference_note)

    @property
    def failed_trials(self) -> int:
        return sum(failure.count for failure in self.failures)


def leaks(results: Results) -> list[str]:
    """Each suspected leak once, with the algorithms that it touches unless that is all of them."""
    touched: dict[str, dict[str, None]] = {}
    for finding in results.findings:
        if finding.code == _LEAK:
            touched.setdefault(finding.message, {})[finding.algorithm] = None
    count = len(results.provenance.algorithms)
    return [
        f"{_LEAK}: {message}" if len(names) >= count else f"{_LEAK} ({', '.join(names)}): {message}"
        for message, names in touched.items()
    ]


def overviews(results: Results) -> list[Overview]:
    def own(records: list[Any], name: str) -> list[Any]:
        return [record for record in records if record.algorithm == name]

    return [
        Overview(
            record,
            **{name: own(getattr(results, name), record.name) for name in RECORDS if name != "models"},
            references=[row for row in results.references if row.algorithm == record.reference],
            requirements=_requirements(results, record.name),
        )
        for record in results.provenance.algorithms
    ]


def _requirements(results: Results, algorithm: str) -> list[Requirement]:
    return [
        Requirement(entry["requirement"], entry["verdict"], sentence)
        for decision in results.decisions
        for entry, sentence in zip(decision.details.get("requirements", []), decision.sentences, strict=False)
        if entry["algorithm"] == algorithm
    ]
