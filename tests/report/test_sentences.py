"""Every number in a sentence is one of the figures that it cites. tests/benchmarks/datasheets.py tries all built-ins."""

import math

import pytest
import sentence_check

import snellen
from snellen.contracts.results import AlgorithmRecord, Citation, Provenance, Results, Section, Verdict

AT = {"zoom": 1.25, "angle": math.pi / 6}
ROWS = [
    snellen.Measurement(algorithm="a", study="s", metric=metric, condition=AT, n=14, **rest)
    for metric, rest in {
        "kept": {"value": 0.4312, "low": 0.37, "high": 0.495, "unit": "fraction"},
        "error": {"value": 1.84, "low": 1.5, "high": 2.3, "limit": 0.46, "unit": "px"},
    }.items()
]


def faults(sentence, *metrics, reason="", where=""):
    citations = [Citation(sentence, metric, AT) for metric in metrics]
    return sentence_check.faults(
        Results(
            provenance=Provenance(algorithms=[AlgorithmRecord(name="a")]),
            measurements=ROWS,
            verdicts=[
                Verdict(algorithm="a", study="s", claim="c", verdict="refuted", reason=reason, where=where)
            ],
            sections=[Section(algorithm="a", study="s", strengths=[sentence], citations=citations)],
        )
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "It keeps 43.1% (37.0% to 49.5%) at a zoom of ×1.25 and 30°, in 14 scenes.",
        "It loses 57% at about ×1.2.",
        "It is 1.8 px off, 4 times the limit of 0.46 px.",
    ],
)
def test_a_true_sentence_passes(sentence):
    assert not faults(
        sentence, "kept", "error", reason="It is 1.84 px (1.5 to 2.3), against a tolerance of 3."
    )


@pytest.mark.parametrize(
    ("sentence", "cited"),
    [
        ("It keeps 44%.", ["kept"]),
        ("It keeps 43%.", ["error"]),
        ("It keeps 43%.", []),
        ("It keeps some.", ["retention"]),
        ("It keeps 43% at a zoom of ×1.2.", ["kept"]),
        ("It is 1.84 px (0.46 to 2.3) off.", ["error"]),
        ("It is 5 times the limit.", ["error"]),
    ],
)
def test_a_false_one_is_caught(sentence, cited):
    assert faults(sentence, *cited)


def test_a_claim_is_decided_at_a_condition_that_was_tried():
    assert not faults("It keeps 43%.", "kept", where="at a zoom of ×1.25")
    assert faults("It keeps 43%.", "kept", where="at a zoom of ×3")


def test_a_claims_reason_is_checked_against_its_study():
    assert faults("It works.", reason="It is 1.9 px (1.5 to 2.3).")


@pytest.mark.parametrize(
    ("algorithm", "sources"),
    [
        ("harris", {"drawn", "sample"}),
        ("line-fit", {"drawn"}),
        ("derivative", {"drawn", "sample"}),
        ("fourier", {"drawn"}),
        ("depth-forest", {"drawn"}),
        ("descriptor-matcher", {"drawn", "sample"}),
        ("naive-bayes", {"drawn", "sample"}),
    ],
)
def test_a_built_ins_figures_give_its_sentences_and_name_their_source(algorithm, sources):
    datasheet = snellen.characterise(algorithm, effort="quick", jobs=1, progress=False)
    assert any(section.citations for section in datasheet.sections)
    assert sentence_check.faults(datasheet) == []
    assert {row.source for row in datasheet.measurements} == sources | {"machine"}
