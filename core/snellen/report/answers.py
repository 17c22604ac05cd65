"""What a study's section opens with: its answer, and the one or two charts that show it."""

from attrs import evolve, field, frozen

from snellen.contracts.exhibits import Chart
from snellen.contracts.results import Measurement, Section
from snellen.report.first_screen.eye_chart import Line, lines_of
from snellen.report.first_screen.remarks import claim_in_words, is_claimed
from snellen.report.first_screen.scorecard import Row, row_of
from snellen.report.overview import Overview

_OPEN_CHARTS = 2


@frozen
class Statement:
    grade: str
    text: str
    label: str = ""
    code: str = ""
    cited: list[Measurement] = field(factory=list)


@frozen
class Answer:
    statements: list[Statement]
    rows: list[Row]
    lines: list[Line]
    charts: list[Chart]
    other_charts: list[Chart]


def answer_of(overview: Overview, section: Section) -> Answer:
    figures = [row for row in overview.measurements if row.study == section.study]

    def cited(sentence: str) -> list[Measurement]:
        places = [(own.metric, own.condition) for own in section.citations if own.sentence == sentence]
        return [row for row in figures if (row.metric, row.condition) in places]

    statements = [
        Statement(
            own.verdict,
            own.reason,
            f"Its claim of {claim_in_words(own.claim)} is {overview.judged(own)}.",
            own.claim,
        )
        if is_claimed(own)
        else Statement("note", own.reason, f"It does not claim {claim_in_words(own.claim)}.")
        for own in overview.verdicts
        if own.study == section.study
    ]
    for grade, sentences in ("strength", section.strengths), ("weakness", section.weaknesses):
        statements += [Statement(grade, text, cited=cited(text)) for text in sentences]
    findings = [own for own in overview.other_findings if own.study == section.study]
    statements += [Statement("finding", own.message, code=own.code) for own in findings]
    lines = lines_of(overview, [section])
    # A sweep's chart bears its perturbation's name, so those of the most harmful ones come forward.
    harmful = [
        str(line.cells[0].figure.condition.get("perturbation", line.strip.name)).lower() for line in lines
    ]
    charts = sorted(section.charts, key=lambda c: [*harmful, c.title.lower()].index(c.title.lower()))
    rows = [row_of(overview, row) for row in figures if row.headline and row.value is not None]
    alike = [(row.name, row.gloss) for row in rows]
    rows = [
        evolve(row, gloss=str(row.figure.headline)) if alike.count((row.name, row.gloss)) > 1 else row
        for row in rows
    ]
    return Answer(statements, rows, lines, charts[:_OPEN_CHARTS], charts[_OPEN_CHARTS:])
