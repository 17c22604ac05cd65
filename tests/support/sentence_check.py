"""Checks each number in a datasheet's sentences against the measurements that the sentence cites.

A number must be one of these, for a cited figure:

- its value, an end of its interval, its chance or its limit, as rounded; of a share, also its rest or its points;
- its number of scenes, or a part of its condition, exactly unless the sentence says "about";
- a constant in its metric's description, such as the 3 of "within 3 px";
- before "times" or the like, a ratio of two such values;
- before "is perfect", 0% or 100%.

"12% (9% to 15%)" must be one figure's. Of a claim's reason that cites nothing, only that form is checked, against
its study's figures, as the rest are tolerances and forecasts. Where a claim was decided must be a condition of its study.
"""

import itertools
import math
import re
from typing import NamedTuple

from snellen.report.first_screen.screen import FirstScreen
from snellen.report.first_screen.sentences import first_sentence
from snellen.report.overview import overviews

_DIGITS = r"[-−+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?"
_NUMBER = re.compile(rf"(?:(?<![\w.,-])|(?<=\d-)|(?<=\d×))({_DIGITS})([%°]?)")
_WITH_INTERVAL = re.compile(rf"(?<![\w.]){_DIGITS}[%°]?(?: [^\d\s(]+)? \({_DIGITS}[%°]? to {_DIGITS}[%°]?\)")
_COMPARED = re.compile(r" ?(times|×|less|more|fewer|lower|higher|of (the|its) (limit|bound))")
_ROUGHLY = re.compile(r"\b(about|roughly) (\S+ ){0,3}\S*$", re.IGNORECASE)
_SCALES = {"%": 100, "°": 180 / math.pi}
_EXACT = 0.005  # relative, as a level is written with three significant figures


class Written(NamedTuple):
    """A number in a sentence. ``half`` is half of its last digit's place."""

    text: str
    value: float
    half: float
    sign: str
    before: str
    after: str

    def rounds(self, value, unit):
        """Whether this is ``value``, or its size, in a form that suits ``unit``."""
        if value is None or not math.isfinite(value):
            return False
        scales = [_SCALES[self.sign]] * (self.sign != "°" or unit == "rad") if self.sign else []
        scales += [1] * (unit == self.sign or not (self.sign or unit == "rad"))
        scales += [100] * (
            unit == "fraction" and not self.sign and " points" in self.before[-24:] + self.after[:7]
        )
        signed = value if self.text[0] in "-−+" else abs(value)
        return any(abs(signed * scale - self.value) <= self.half * (1 + 1e-9) for scale in scales)

    def equals(self, level):
        slack = self.half if _ROUGHLY.search(self.before) else _EXACT * abs(self.value)
        return any(
            abs(level * scale - self.value) <= slack * (1 + 1e-9) for scale in (1, _SCALES.get(self.sign, 1))
        )


def numbers_in(text):
    for found in _NUMBER.finditer(text):
        digits = found[1].replace(",", "").replace("−", "-")
        mantissa, _, exponent = digits.partition("e")
        place = int(exponent or 0) - len(mantissa.partition(".")[2])
        sides = text[: found.start()], text[found.end() :]
        yield Written(found[0], float(digits), 10.0**place / 2, found[2], *sides)


def _values(row):
    values = [value for value in (row.value, row.low, row.high, row.chance, row.limit) if value is not None]
    return values + [1 - value for value in values if row.unit == "fraction"]


def _levels(overview, row):
    """What was set, and not measured: its scenes, its condition as stored and as shown, and its metric's constants."""
    metric, settings = overview.metric(row), list(row.condition.values())
    texts = [metric.meaning, metric.plain, metric.gloss, row.headline or "", row.unit, row.algorithm]
    for section in overview.sections:
        levels = (level for strip in section.strips for level in strip.levels)
        texts += [
            f"{own.label} {own.phrase}" for own in levels if own.condition.items() <= row.condition.items()
        ]
    texts += [value for value in settings if isinstance(value, str)]
    given = [value for value in settings if isinstance(value, int | float)]
    return [row.n, *given, *(written.value for text in texts for written in numbers_in(text))]


def _is_ratio(written, cited):
    values = [value for row in cited for value in (row.value, row.chance, row.limit) if value]
    ratios = [a / b for a, b in itertools.permutations(values, 2)]
    return any(
        written.rounds(own, "") for ratio in ratios for own in [ratio, *[1 - ratio] * (written.sign == "%")]
    )


def _broken_intervals(text, rows):
    for found in _WITH_INTERVAL.finditer(text):
        written = list(numbers_in(found[0]))
        if not any(
            all(map(Written.rounds, written, (row.value, row.low, row.high), [row.unit] * 3)) for row in rows
        ):
            yield found[0]


def unfounded(overview, text, cited):
    """The numbers in ``text`` that none of the ``cited`` measurements gives."""
    levels = [level for row in cited for level in _levels(overview, row)]
    return [*_broken_intervals(text, cited)] + [
        written.text
        for written in numbers_in(text)
        if not (
            any(written.rounds(value, row.unit) for row in cited for value in _values(row))
            or any(map(written.equals, levels))
            or (written.text == "95%" and re.match(r" (interval|confiden)", written.after))
            or (written.text in ("0%", "100%") and written.after.startswith(" is perfect"))
            or (_COMPARED.match(written.after) and _is_ratio(written, cited))
        )
    ]


def _section_faults(overview, section):
    rows = [row for row in overview.measurements if row.study == section.study]
    reasons = [verdict.reason for verdict in overview.verdicts if verdict.study == section.study]
    citing = {}
    for citation in section.citations:
        found = [row for row in rows if (row.metric, row.condition) == (citation.metric, citation.condition)]
        citing.setdefault(citation.sentence, []).extend(found)
        if not found:
            yield citation.sentence, [f"the unreported {citation.metric} at {citation.condition}"]
    for text in [*section.strengths, *section.weaknesses, *(citing.keys() & reasons)]:
        yield text, unfounded(overview, text, citing.get(text, []))
    for text in set(reasons) - citing.keys():
        yield text, list(_broken_intervals(text, rows))
    levels = [level for row in rows for level in _levels(overview, row)]
    for text in {verdict.where for verdict in overview.verdicts if verdict.study == section.study}:
        yield text, [written.text for written in numbers_in(text) if not any(map(written.equals, levels))]


def _verdict_faults(overview, provenance):
    screen = FirstScreen.of(overview, provenance)
    # These are checked in their sections, or are the user's own words.
    quoted = [first_sentence(text)[1:] for text in overview.weaknesses] + [
        r.text for r in overview.requirements
    ]
    quoted += [verdict.where.partition(",")[0] for verdict in overview.verdicts]
    for sentence in screen.verdict:
        stored = [*overview.measurements, *overview.references]
        faults = [f"the unreported {row.metric}" for row in sentence.cited if row not in stored]
        text = re.sub(
            rf"^{overview.failed_trials:,} trials? |: {overview.failed_trials:,} trials? ", " ", str(sentence)
        )
        text = re.sub(r"\d+ other changes may", "", text)
        for own in quoted:
            text = text.replace(own, "")
        yield str(sentence), faults + unfounded(overview, text, sentence.cited)


def faults(results):
    """A line for each sentence that has a number which its figures do not give."""
    lines = []
    for overview in overviews(results):
        parts = {section.study: _section_faults(overview, section) for section in overview.sections}
        for where, found in (parts | {"verdict": _verdict_faults(overview, results.provenance)}).items():
            name = overview.algorithm.name
            lines += [f"{name}, {where}: {', '.join(wrong)} in “{text}”" for text, wrong in found if wrong]
    return lines
