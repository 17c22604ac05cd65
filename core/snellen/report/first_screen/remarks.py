"""Claims and findings, a line each."""

from attrs import frozen

from snellen.contracts.results import Finding, Verdict
from snellen.report.first_screen.sentences import first_sentence
from snellen.report.overview import Overview

_CLAIMS = {
    "covariance": "honest error bars",
    "variance": "honest error bars on its output",
    "orientation_variance": "honest error bars on angles",
    "probability": "honest probabilities",
    "max_error": "a threshold that meets your error limit",
    "min_precision": "a threshold that meets your precision",
    "min_recall": "a threshold that meets your recall",
    "complete": "a code that loses nothing",
}
_CLAIMS_OF = {"covariance": "honest error bars on the estimated {}", "invariant": "invariance to {}"}
_LABELS = {
    "supported": "Claim holds",
    "refuted": "Claim refuted",
    "inconclusive": "Too little data for claim",
}
_ORDER = ("refuted", "inconclusive", "supported")
_LONGEST_LINE = 16  # words


@frozen
class Remark:
    """``grade`` is a claim's verdict, or "finding". ``more`` is whether the study has more to say."""

    grade: str
    text: str
    study: str
    more: bool = False
    where: str = ""

    @property
    def label(self) -> str:
        return _LABELS.get(self.grade, "Finding")


def claim_in_words(*claims: str) -> str:
    """One claim as a phrase, or several of one family, such as "invariance to rotation, scale"."""
    family, _, subject = claims[0].partition(":")
    if subject and family in _CLAIMS_OF:
        return _CLAIMS_OF[family].format(", ".join(claim.partition(":")[2] for claim in claims))
    return _CLAIMS.get(claims[0]) or ", ".join(claims).replace("_", " ")


def is_claimed(verdict: Verdict) -> bool:
    """Results stored by 0.3.0 judge ``complete`` even without the ``decode`` that claims it."""
    return not verdict.reason.startswith("It has no decode()")


def claims(overview: Overview) -> list[Remark]:
    """The refuted first. Those of one family that fared alike share a line."""
    groups: dict[tuple[str, str, bool, str], list[Verdict]] = {}
    for own in sorted(overview.verdicts, key=lambda own: _ORDER.index(own.verdict)):
        if is_claimed(own):
            family, _, subject = own.claim.partition(":")
            scope = overview.scope(own) if overview.rivals(own) else ""
            groups.setdefault((own.verdict, family, bool(subject), scope), []).append(own)
    return [
        Remark(
            grade,
            claim_in_words(*dict.fromkeys(own.claim for own in group)),
            group[0].study,
            where=scope or group[0].where.partition(",")[0] * (len(group) == 1),
        )
        for (grade, _, _, scope), group in groups.items()
    ]


def _finding(finding: Finding) -> Remark:
    if finding.brief or len(finding.message.split()) <= _LONGEST_LINE:
        return Remark("finding", finding.brief or finding.message, finding.study)
    words = first_sentence(finding.message).partition(" (")[0].split()
    if len(words) > _LONGEST_LINE:
        words = " ".join(words).partition(": ")[0].split()
    ending = "…" if len(words) > _LONGEST_LINE else "."
    return Remark("finding", " ".join(words[:_LONGEST_LINE]) + ending, finding.study, more=True)


def remarks(overview: Overview) -> list[Remark]:
    """Refuted claims, then findings, then the other claims."""
    gravest_first = sorted(overview.other_findings, key=lambda finding: not finding.breach)
    findings = {(own := _finding(finding)).text: own for finding in gravest_first}
    return sorted([*findings.values(), *claims(overview)], key=lambda remark: remark.grade != "refuted")
