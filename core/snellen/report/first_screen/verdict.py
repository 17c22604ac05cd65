"""The verdict: what puts the figures in doubt, the algorithm's best point, and its worst."""

from collections.abc import Callable

from snellen.report import numbers
from snellen.report.first_screen.eye_chart import Line
from snellen.report.first_screen.remarks import claims
from snellen.report.first_screen.scorecard import Row, left_out
from snellen.report.first_screen.sentences import Part, Sentence, first_sentence, say, uncapitalised
from snellen.report.first_screen.standing import Standing
from snellen.report.overview import FAILURES, REQUIREMENTS, Overview

_LONGEST_WEAKNESS = 28  # words
_GOOD = 0.9  # of the way from chance to perfection, for figures that stand beside no reference


def alarm(overview: Overview) -> Sentence | None:
    """The gravest of: a broken contract, a leak, failed trials, a requirement not met and a refuted claim."""
    count = overview.failed_trials
    failed = Part(f"{count:,} trial{'s' * (count != 1)} failed", FAILURES, strong=True)
    if any(failure.kind == "contract" for failure in overview.failures):
        return say("It breaks its contract by returning malformed results: {failed}.", failed=failed)
    if breach := next((own for own in overview.findings if own.breach), None):
        broken, how = Part("breaks its contract", breach.study, strong=True), first_sentence(breach.brief)
        return say("It {broken}: {how}.", broken=broken, how=uncapitalised(how) or breach.code)
    if leak := overview.leak:
        return say(
            "A suspected {leak} may make every figure too good.", leak=Part("leak", leak.study, strong=True)
        )
    if count:
        return say(
            "{failed}" + (", which counts against it." if overview.measurements else "."), failed=failed
        )
    if unmet := [own for own in overview.requirements if own.verdict != "supported"]:
        worst = min(unmet, key=lambda own: own.verdict != "refuted")
        verb = "fails" if worst.verdict == "refuted" else "is not shown to meet"
        return say(
            "It {verb} your requirement “{text}”.",
            verb=Part(verb, REQUIREMENTS, strong=True),
            text=worst.text,
        )
    if refuted := [remark for remark in claims(overview) if remark.grade == "refuted"]:
        word = Part("refuted", refuted[0].study, strong=True)
        where = f" {refuted[0].where}".rstrip()
        return say("Its claim of {claim} is {word}{where}.", claim=refuted[0].text, word=word, where=where)
    return None


def _of(row: Row, template: str, **parts: str | Part | Sentence) -> Sentence:
    """A sentence that may use the row's ``name``, its ``figure``, the reference's (``theirs``) and its name."""
    conditional = row.ambiguous or row.gloss.startswith("under ")
    name = say(
        "{name} ({gloss})" if conditional else "{name}", name=Part(row.phrase, strong=True), gloss=row.gloss
    )
    theirs = row.standing.reference or row.figure
    return say(template, name=name, figure=row.figure, theirs=theirs, other=theirs.algorithm, **parts)


def _scored(rows: list[Row]) -> list[Row]:
    """Those that say how well it works, and not how fast."""
    return [row for row in rows if not row.standing.metric.timing and row.standing.metric.better != "neither"]


def _at_chance(rows: list[Row]) -> Row | None:
    """Its best try, if it is near chance wherever chance is known."""
    tried = [row for row in _scored(rows) if row.figure.chance is not None]
    if not tried or not all(row.standing.near_chance for row in tried):
        return None
    others = [row.standing for row in _scored(rows)]
    return None if any(own.at_limit or own.near_perfect for own in others) else tried[0]


def _fellows(row: Row, rows: list[Row]) -> list[Standing]:
    """The other figures of the same trial."""
    place = row.figure.study, row.figure.condition
    return [
        own.standing for own in rows if own is not row and (own.figure.study, own.figure.condition) == place
    ]


def _undermined(row: Row, rows: list[Row]) -> bool:
    """Whether a figure of the same trial spoils it, as many misses do a small error."""
    return any(own.share is not None and own.share < 0.5 for own in _fellows(row, rows))


def best(overview: Overview, rows: list[Row]) -> Sentence:
    """A strength only against the limit, the reference or a requirement."""
    if row := _at_chance(rows):
        template = "It does {word}: {figure} for {name}, where guessing gives {figure:chance}."
        return _of(row, template, word=Part("little or no better than chance", strong=True))
    if marked := [row for row in _scored(rows) if row.standing.metric.marks]:
        row = min(marked, key=lambda own: (False, None, True).index(own.standing.passes))
        verb = {True: "passes", False: "fails", None: "is borderline"}[row.standing.passes]
        mark = numbers.setting(row.standing.metric.marks[0], row.figure.unit)
        link = "but its interval reaches past" if row.standing.straddles else "against"
        template = "It {verb} on {name}: {figure}, {link} the usual pass mark of {mark}."
        return _of(row, template, verb=verb, link=link, mark=mark)
    working = [row for row in _scored(rows) if row.standing.praiseworthy and not _undermined(row, rows)]
    # A refuted claim takes nothing from a distance to the truth that was measured beside it.
    sound = [
        row
        for row in working
        if not row.disputed or (row.figure.source == "yours" and row.figure.unit == "px")
    ]
    ahead = sorted((row for row in sound if row.standing.outcome == "better"), key=lambda r: -r.standing.lead)
    if limited := [
        row for row in [*ahead, *sound] if row.standing.at_limit and row.standing.outcome != "worse"
    ]:
        row = limited[0]
        apart = (
            "."
            if row.figure.value == row.figure.limit
            else ", equal to the theoretical best ({figure:limit}) within measurement error."
        )
        endings = {"better": ", against {theirs} for {other}.", "tied": ", tied with {other}."}
        start = "It is as good as the data allows on {name}: {figure}"
        return _of(row, start + endings.get(row.standing.outcome or "", apart))
    if ahead:
        return _of(ahead[0], "It beats {other} on {name}: {figure} against {theirs}.")
    if overview.requirements and all(own.verdict == "supported" for own in overview.requirements):
        return say(
            "It {meets} that you set.", meets=Part("meets every requirement", REQUIREMENTS, strong=True)
        )
    for row in sorted(sound, key=lambda row: row.standing.metric.better != "higher"):
        # To miss nothing is no merit where the answers fall short of their limit, or of the reference's.
        spoilt = any(own.row.limit is not None or own.outcome == "worse" for own in _fellows(row, rows))
        if row.standing.near_perfect and row.standing.outcome != "worse" and not spoilt:
            tie = ", tied with {other}." if row.standing.outcome == "tied" else "."
            return _of(row, "It is near perfect on {name}: {figure}" + tie)
    return _without_strength(rows, sound, working)


def _without_strength(rows: list[Row], sound: list[Row], working: list[Row]) -> Sentence:
    for row in rows:
        if working and row.standing.metric.timing and row.standing.outcome == "better":
            return _of(row, "It is faster than {other}: {figure} against {theirs}.")
    for outcome, template in (
        ("tied", "It ties with {other} on {name}: {figure} against {theirs}."),
        ("unclear", "It is not yet clear if it leads {other} on {name}: {figure} against {theirs}."),
    ):
        for row in sound:
            if row.standing.outcome == outcome:
                return _of(row, template)
    for row in working:
        if row.standing.outcome == "better":  # beside a refuted claim, which the alarm has named
            return _of(row, "It leads {other} on {name}: {figure} against {theirs}.")
    if compared := [row for row in _scored(rows) if row.standing.outcome]:
        return _of(compared[0], "It has no clear strength against {other}.")
    if bounded := [row for row in _scored(rows) if row.figure.chance is not None and not row.standing.poor]:
        return _of(bounded[0], "It scores {figure} for {name}, where guessing gives {figure:chance}.")
    for row in (_scored(rows) or rows)[:1]:
        if row.standing.far_from_limit or row.standing.poor:
            return say("These figures show no strength.")
        if row.standing.tolerance:
            least, most = (numbers.setting(end, row.figure.unit) for end in row.standing.tolerance)
            return _of(row, f"It scores {{figure}} for {{name}}, where {least} to {most} is about right.")
        limit = "" if row.figure.limit is None else ", where the best possible is about {figure:limit}"
        if not limit and (ends := row.standing.ends):
            limit = f", where {numbers.setting(ends[1], row.figure.unit)} is perfect"
        return _of(
            row, "It scores {figure} for {name}" + (limit or ", with nothing to judge that against") + "."
        )
    return say("These studies gave no headline figure.")


def overall(rows: list[Row], alarmed: bool) -> tuple[str, str]:
    """The scorecard in a word or two, time aside, and whether that is "good", "bad" or "level"."""
    tones = [row.grade[1] for row in _scored(rows) if row.grade[0] or row.disputed] + ["bad"] * alarmed
    if "bad" in tones:
        return (
            ("Mixed", "level") if "good" in tones or 2 * tones.count("bad") < len(tones) else ("Weak", "bad")
        )
    if "good" in tones:
        return "Good", "good"
    if other := next((row.standing.reference for row in _scored(rows) if row.standing.outcome), None):
        return f"Much like {other.algorithm}", "level"
    shares = [share for row in _scored(rows) if (share := row.standing.share) is not None]
    return ("", "level") if not shares else ("Good", "good") if min(shares) >= _GOOD else ("Fair", "level")


def _weakest_row(rows: list[Row], shown: list[Row]) -> Sentence | None:
    """The gravest fault among ``rows``, but for one that the verdict on those ``shown`` has named already."""

    def worst_of(test: Callable[[Standing], bool], size: Callable[[Standing], float]) -> Row | None:
        failing = [row for row in _scored(rows) if test(row.standing) and row is not _at_chance(shown)]
        return min(failing, key=lambda row: size(row.standing), default=None)

    if row := worst_of(lambda own: own.near_chance, lambda own: own.share or 0):
        return _of(row, "It is near chance on {name}, at {figure}")
    if row := worst_of(lambda own: own.outcome == "worse", lambda own: own.lead):
        return _of(row, "It trails {other} on {name}, {figure} against {theirs}")
    if row := worst_of(lambda own: own.poor, lambda own: own.share or 0):
        return _of(row, "It is poor on {name}, at {figure}")
    if row := worst_of(lambda own: own.far_from_limit and own.outcome != "better", lambda own: -own.value):
        return _of(row, "It is far from the best on {name}, {figure} where {figure:limit} is possible")
    return None


def _weakest_changes(lines: list[Line]) -> Sentence:
    """The most harmful sweep, with any that the evidence cannot tell from it."""
    first, *others = lines
    tied = [line.strip.title for line in others if first.ties_with(line)]
    name = Part(uncapitalised(first.strip.title), strong=True)
    also = uncapitalised(tied[0]) if len(tied) == 1 else f"{len(tied)} other changes"
    return say("{name} ({also} may hurt as much)" if tied else "{name}", name=name, also=also)


def _on_a_part(line: Line, rows: list[Row]) -> str:
    """Why a sweep does not start from the scorecard's figure, where it was measured on fewer cases."""
    swept = line.telling.figure
    for whole in (row.figure for row in rows if row.figure.study != swept.study):
        alike = (whole.metric, whole.source) == (swept.metric, swept.source)
        if alike and whole.condition.items() <= swept.condition.items() and swept.n < whole.n:
            return f", on only {swept.n:,} of the test cases"
    return ""


def worst(overview: Overview, rows: list[Row], lines: list[Line]) -> Sentence | None:
    """Its worst figure, and the change that hurts it most. None if no study shows a weak point."""
    hurt = bool(lines) and lines[0].hurts and not _at_chance(rows)
    swept = [cell.figure for cell in lines[0].cells] if hurt else []

    def retold(row: Row) -> bool:
        """Whether the most harmful sweep says the same, and more exactly."""
        merely_poor = not row.standing.near_chance and row.standing.outcome != "worse"
        return row.figure in swept or (merely_poor and any(own.study == row.figure.study for own in swept))

    # A figure that is not on the scorecard cannot be checked at a glance, so it is the last resort.
    row = _weakest_row([own for own in rows if not retold(own) and not (hurt and own.disputed)], rows)
    row = row or (None if hurt else _weakest_row(left_out(overview, rows), rows))
    if hurt:
        line, change = lines[0], _weakest_changes(lines)
        if row:
            return say("{row}; the change that hurts it most is {change}.", row=row, change=change)
        fall = "from {before} to {after}{part}." if line.unchanged else "to {after}{part}."
        return say(
            "Its weakest point is {change}: {harm} " + fall,
            change=change,
            harm=line.harm,
            before=line.unchanged or "",
            after=line.telling.figure,
            part=_on_a_part(line, rows),
        )
    if row:
        return say("{row}.", row=row)
    if told := _told_by_a_study(overview):
        return told
    for slow in rows:
        if slow.standing.outcome == "worse":
            return _of(slow, "It trails {other} on {name}: {figure} against {theirs}.")
    if lines and not _at_chance(rows):
        return say("None of the changes that were tried is shown to hurt it.")
    return None


def _told_by_a_study(overview: Overview) -> Sentence | None:
    """The first weakness that a study put in few enough words, or else where to read of them."""
    graver = {finding.study for finding in overview.findings}  # as a weak slice is than an edge 2 px out
    sections = sorted(overview.sections, key=lambda own: own.study not in graver)
    told = [(own.study, first_sentence(text)) for own in sections for text in own.weaknesses]
    for study, text in told:
        if len(text.split()) <= _LONGEST_WEAKNESS:
            return say(
                "A {point}: {text}.",
                point=Part("weak point", study, strong=True),
                text=uncapitalised(text),
            )
    return (
        say("Its weak points are under {study}.", study=Part(told[0][0], told[0][0], strong=True))
        if told
        else None
    )
